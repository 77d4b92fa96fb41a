// The domain of a grouped reduction; see dense.h for what a domain does.
//
// A task has some outputs of neighbouring groups, or of one block of a group that is too long for a
// task. Short groups are sorted by length, a window at a time, so that equally long ones can fill
// the lanes of a panel as the rows of a matrix would. Runs of scalars need no sorting, if their
// reducer has a kernel for them.
#pragma once

#include <functional>
#include <vector>

#include "cpu/reduce/domain/schedule.h"
#include "cpu/reduce/sink/groups.h"

namespace tenfold::cpu {

class GroupDomain {
 public:
  using Sink = GroupWriter;
  using Take = std::function<void(const Share&)>;

  struct Room {
    static constexpr int64_t kGroups = 4096;  // in a window
    explicit Room(Arena& arena) : by_length(arena.take<int64_t>(kGroups)) {}
    int64_t* by_length;
  };

  GroupDomain(const Job& job, const Schedule& schedule, const Context& context);

  int64_t tasks() const { return chunks_ * (blocks_ + spans_); }
  int64_t blocks() const { return blocks_; }
  int64_t joins() const { return std::ssize(long_groups_); }
  Stretch blocks_of(int64_t join) const { return long_groups_[join].blocks; }
  Panel panel_of(int64_t join, Stretch outputs) const {
    return panel_of({&long_groups_[join].group, 1}, outputs);
  }

  template <class Visit>
  void for_each_share(int64_t index, Room room, const Visit& take) const {
    take_task(index, room, std::cref(take));
  }

 private:
  struct LongGroup {
    int64_t group;
    Stretch blocks;
  };

  static Panel panel_of(std::span<const int64_t> groups, Stretch outputs) {
    return {.first = outputs.begin,
            .count = std::ssize(groups) * outputs.length,
            .groups = groups,
            .width = outputs.length};
  }

  int64_t first_group_of(int64_t span) const;
  void take_task(int64_t index, Room room, const Take& take) const;
  void take_block(int64_t block, Stretch outputs, const Take& take) const;
  int64_t take_runs(Stretch groups, Stretch outputs, const Take& take) const;
  int64_t take_window(Stretch groups, Stretch outputs, Room room, const Take& take) const;

  const Job& job_;
  const Schedule& schedule_;
  const Groups& groups_;
  int64_t chunks_;
  int64_t spans_;  // of neighbouring groups, each with about as much to do
  int64_t blocks_ = 0;
  std::pmr::vector<LongGroup> long_groups_;
};

}  // namespace tenfold::cpu
