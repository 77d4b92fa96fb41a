// The tree of core/order.h over states that kernels have left in memory. Whatever cuts an output's
// elements into subtrees, for streams, slabs or threads, joins their states here.
#pragma once

#include <bit>
#include <optional>

#include "cpu/reduce/job.h"

namespace tenfold::cpu {

// The states of a stretch, in `lanes` lanes. whole(stretch, depth) gives those of a subtree, or
// nothing to have it halved. While it works, `depth` earlier subtrees are waiting to be merged.
template <class Whole>
States join_in_order(const Job& job, int64_t lanes, Stretch stretch, const Whole& whole,
                     int depth = 0) {
  if (const std::optional<States> states = whole(stretch, depth)) return *states;
  const int64_t half = left_count(stretch.length);
  const States left = join_in_order(job, lanes, {stretch.begin, half}, whole, depth);
  const States right =
      join_in_order(job, lanes, {stretch.begin + half, stretch.length - half}, whole, depth + 1);
  job.kernels.merge(job.recipe, left, right, lanes);
  return left;
}

// Joins `count` subtrees whose states lie `step` bytes apart. Only the last may be a smaller one.
inline States join_subtrees(const Job& job, int64_t lanes, States first, int64_t step,
                            int64_t count) {
  return join_in_order(job, lanes, {0, count}, [&](Stretch some, int /*depth*/) {
    return some.length == 1 ? std::optional(first.from(some.begin * step)) : std::nullopt;
  });
}

// The same for many subtrees of one output, which lie in consecutive lanes. It uses them up, and as
// many spare lanes.
States join_lanes(const Job& job, States states, States spare, int64_t count);

void copy_states(const Job& job, States to, States from, int64_t lanes);
void copy_states(const Job& job, States to, States from, Extent outer, Extent inner);

// An empty stack for up to so many lanes and elements.
Stack take_stack(const Job& job, Arena& arena, int64_t lanes, int64_t length);

// Joins the subtrees that are left on a stack.
inline States collapse(const Job& job, int64_t lanes, const Stack& stack) {
  if (stack.leaves == 1) return stack.bottom;  // as in most tiny calls
  return join_in_order(job, lanes, {0, stack.leaves}, [&](Stretch some, int /*depth*/) {
    const auto leaves = static_cast<uint64_t>(some.length);
    return std::has_single_bit(leaves) ? std::optional(stack.level(std::countr_zero(leaves)))
                                       : std::nullopt;
  });
}

}  // namespace tenfold::cpu
