// Sorts scalars into large groups in one pass, where members.h would take two.
//
// Each thread deals its elements onto a pile for each group. Nothing has been counted, so a pile
// grows by a page at a time, and a group ends up in pieces.
#pragma once

#include "cpu/reduce/job.h"
#include "cpu/reduce/tuning.h"
#include "cpu/team.h"

namespace tenfold::cpu {

class Piles {
 public:
  static bool suit(const Operand& ids, const Plan& plan, const Recipe& recipe,
                   const Context& context, const Tuning& tuning);

  // Makes the plan read the piles, and sets its groups. Throws if an id is too large.
  Piles(const Operand& ids, Plan& plan, const Recipe& recipe, Groups& groups,
        const Context& context, const Tuning& tuning);

 private:
  template <size_t kBytes>
  void deal(const Operand& ids, const Plan& plan);
  int64_t list_pieces();

  // Piles that began alike would all compete for one set of the cache.
  int64_t head_of(int64_t pile) const { return pile * kCacheLine / bytes_ % page_; }
  int64_t* ends_of(int64_t part) const { return &ends_[part * round_up(piles_, kCacheLine)]; }

  Team team_;
  Split split_;
  int64_t bytes_;  // of an element
  int64_t piles_;  // of each part; the last is for elements that are in no group
  int64_t page_;   // in elements
  int64_t pages_;  // the most that a part can need
  Scratch<std::byte> elements_;
  Scratch<int64_t> owners_;  // each page's pile, or piles_ for none
  Scratch<int64_t> ends_;    // where each pile's next element goes
  Scratch<Groups::Piece> pieces_;
  Scratch<int64_t> starts_;
};

}  // namespace tenfold::cpu
