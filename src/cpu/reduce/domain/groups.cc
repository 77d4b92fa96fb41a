#include "cpu/reduce/domain/groups.h"

#include <numeric>

#include "core/rehearsal.h"

namespace tenfold::cpu {
namespace {

// Writing a group's results takes as long as reading this many elements.
constexpr int64_t kGroupCost = 8;

}  // namespace

GroupDomain::GroupDomain(const Job& job, const Schedule& schedule, const Context& context)
    : job_(job),
      schedule_(schedule),
      groups_(*job.plan.groups),
      chunks_(divide_up(job.plan.outputs, schedule.chunk)),
      spans_(schedule.spans),
      long_groups_(context.allocator != nullptr ? context.allocator
                                                : std::pmr::new_delete_resource()) {
  const int64_t most_long = (job.plan.length - 1) / schedule.block;
  if (Rehearsal* rehearsal = Rehearsal::of(context)) {
    rehearsal->add(most_long * int64_t{sizeof(LongGroup)});
    blocks_ = most_long > 0 ? 2 * most_long + 1 : 0;
    return;
  }
  // Every group that is longer than a block has one of these places.
  const std::span starts(groups_.starts, groups_.count + 1);
  for (int64_t place = starts.front(); place < starts.back(); place += schedule.block) {
    const int64_t group = std::ranges::upper_bound(starts, place) - starts.begin() - 1;
    const int64_t blocks = divide_up(groups_.length_of(group), schedule.block);
    if (blocks == 1 || (joins() > 0 && long_groups_.back().group == group)) continue;
    long_groups_.reserve(most_long);
    long_groups_.push_back({.group = group, .blocks = {blocks_, blocks}});
    blocks_ += blocks;
  }
}

int64_t GroupDomain::first_group_of(int64_t span) const {
  const auto cost_before = [&](int64_t group) {
    return groups_.starts[group] - groups_.starts[0] + kGroupCost * group;
  };
  const int64_t wanted = divide_up(cost_before(groups_.count), spans_) * span;
  int64_t first = 0;
  for (int64_t step = floor_pow2(groups_.count); step > 0; step /= 2) {
    if (first + step <= groups_.count && cost_before(first + step - 1) < wanted) first += step;
  }
  return first;
}

void GroupDomain::take_task(int64_t index, Room room, const Take& take) const {
  const int64_t part = index / chunks_;
  const int64_t begin = index % chunks_ * schedule_.chunk;
  const int64_t end = std::min(begin + schedule_.chunk, job_.plan.outputs);
  const int64_t first_group = part < blocks_ ? 0 : first_group_of(part - blocks_);
  const int64_t end_group = part < blocks_ ? 0 : first_group_of(part - blocks_ + 1);
  for (Stretch outputs{begin, 0}; (outputs.begin += outputs.length) < end;) {
    outputs.length = std::min({schedule_.width, end - outputs.begin,
                               rest_of_run(job_.plan.kept_as_read(), outputs.begin)});
    if (part < blocks_) take_block(part, outputs, take);
    for (int64_t group = first_group; group < end_group;) {
      const Stretch some{group, std::min(Room::kGroups, end_group - group)};
      group = schedule_.is_ragged ? take_runs(some, outputs, take)
                                  : take_window(some, outputs, room, take);
    }
  }
}

void GroupDomain::take_block(int64_t block, Stretch outputs, const Take& take) const {
  const LongGroup& owner = *std::ranges::partition_point(long_groups_, [&](const LongGroup& each) {
    return each.blocks.begin + each.blocks.length <= block;
  });
  const int64_t begin = (block - owner.blocks.begin) * schedule_.block;
  take({panel_of({&owner.group, 1}, outputs),
        {begin, std::min(schedule_.block, groups_.length_of(owner.group) - begin)},
        block});
}

// Takes a ragged panel of these groups, and returns the next one.
int64_t GroupDomain::take_runs(Stretch groups, Stretch outputs, const Take& take) const {
  const auto next_long =
      std::ranges::lower_bound(long_groups_, groups.begin, {}, &LongGroup::group);
  int64_t count = std::min({groups.length, schedule_.panel, kMostRuns});
  if (next_long != long_groups_.end()) count = std::min(count, next_long->group - groups.begin);
  if (count == 0) return groups.begin + 1;
  Panel panel = panel_of({&groups.begin, 1}, outputs);
  panel.count = count;
  panel.is_ragged = true;
  take({panel, {0, schedule_.block}, Share::kWhole});
  return groups.begin + count;
}

// Takes as many of these groups as stay in cache together, and returns the next one.
int64_t GroupDomain::take_window(Stretch groups, Stretch outputs, Room room,
                                 const Take& take) const {
  const int64_t* starts = groups_.starts;
  const int64_t last_place = starts[groups.begin] + schedule_.window;
  const int64_t end = std::upper_bound(starts + groups.begin + 1,
                                       starts + groups.begin + groups.length, last_place) -
                      starts;

  // A counting sort, in which all the longer groups come last and keep their order.
  const int64_t longer = schedule_.short_group + 1;
  std::array<int32_t, kMaxShortGroup + 3> next{};
  for (int64_t group = groups.begin; group < end; ++group)
    ++next[std::min(groups_.length_of(group), longer) + 1];
  std::partial_sum(next.begin(), next.begin() + longer + 1, next.begin());
  for (int64_t group = groups.begin; group < end; ++group) {
    room.by_length[next[std::min(groups_.length_of(group), longer)]++] = group;
  }

  const int64_t together =
      std::max<int64_t>(std::min(schedule_.panel, Writer::kBatch) / outputs.length, 1);
  const std::span<const int64_t> sorted(room.by_length, end - groups.begin);
  for (int64_t done = 0, count = 0; done < std::ssize(sorted); done += count) {
    const int64_t length = groups_.length_of(sorted[done]);
    count = length < longer ? std::min(together, next[length] - done) : 1;
    Panel panel = panel_of(sorted.subspan(done, count), outputs);
    panel.upcoming = sorted.subspan(done + count);
    if (length <= schedule_.block) take({panel, {0, length}, Share::kWhole});
  }
  return end;
}

}  // namespace tenfold::cpu
