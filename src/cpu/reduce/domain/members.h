// Finds the elements of each group, from ids or offsets that are on the CPU.
//
// Each of those is read once, and checked as it is copied, so they may change during the call.
#pragma once

#include "cpu/reduce/job.h"
#include "cpu/reduce/tuning.h"
#include "cpu/team.h"

namespace tenfold::cpu {

inline constexpr int64_t kMaxGroups = UINT32_MAX;  // that ids can name

// A copy of a vector of offsets. Throws if one falls, or lies outside `length` elements.
Scratch<int64_t> checked_offsets(const Operand& offsets, int64_t length, const Context& context,
                                 const Tuning& tuning = {});

[[noreturn]] void refuse_id(const std::string& id, int64_t groups);

inline bool gives_positions(const Recipe& recipe) {
  return std::ranges::any_of(recipe.results(), is_position, &Recipe::Result::field);
}

// A stable counting sort. Elements that are in no group come after all others.
class Members {
 public:
  // Throws if an id is `groups` or more.
  Members(const Operand& ids, int64_t groups, const Context& context, const Tuning& tuning = {});

  const int64_t* starts() const { return starts_.data(); }

  // Sets how the plan's groups are read: as runs if they are, through a list of positions, or if
  // an element has only a few bytes beside it, from a sorted copy.
  void arrange(Plan& plan, const Recipe& recipe, Groups& groups);

 private:
  template <class Visit>
  void with_codes(const Visit& visit) const;
  template <class Code>
  void count(const Operand& ids, Code* codes);
  template <size_t kBytes, class Put>
  void sort(std::byte* sorted, AxisSpan axes, Role role, const Put& put) const;
  int64_t pitch() const { return round_up(groups_ + 1, kCacheLine / sizeof(int64_t)); }
  const std::byte* sorted_copy(const Plan& plan, Role role, int bytes);

  Team team_;
  int64_t length_;
  int64_t groups_;
  Split split_;
  bool are_runs_ = false;
  Scratch<std::byte> codes_;  // each element's group, in as few bytes as will do
  Scratch<int64_t> places_;   // for each part, where its first element of each group goes; then a
                              // copy to count up
  Scratch<int64_t> starts_;
  Scratch<int64_t> positions_;
  std::array<Scratch<std::byte>, kRoles> copies_;
};

}  // namespace tenfold::cpu
