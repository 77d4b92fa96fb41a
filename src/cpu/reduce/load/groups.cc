// Lists the rows of groups, for the kernels that read them in place.
#include "cpu/reduce/kernels/edge.h"
#include "cpu/reduce/load/loader.h"
#include "cpu/reduce/load/places.h"

namespace tenfold::cpu {

// Lists where the first `outputs` of each of the panel's groups begin. The groups are runs.
void Loader::list_groups(const Source& source, Role role, int64_t outputs,
                         const std::byte** list) const {
  const Groups& groups = *job_.plan.groups;
  const std::byte* first = source.data[role] + offset_of(source.kept, role, panel_.first);
  const int64_t stride = source.reduced.back().stride[role];
  const int64_t spacing = source.kept.back().stride[role];
  for (int64_t i = 0; i < outputs; ++i, first += spacing) {
    for (size_t j = 0; j < panel_.groups.size(); ++j)
      list[j * outputs + i] = first + groups.starts[panel_.groups[j]] * stride;
  }
}

// As many leaves of each group as the list holds. There is no mask.
Columns Loader::listed_columns(const Source& source, Stretch rest) {
  const int64_t segments = std::ssize(panel_.groups);
  const int64_t rows = std::min(rest.length, kMostListed / kLeaf / segments * kLeaf);
  const int64_t leaves = divide_up(rows, kLeaf);
  const std::byte* first = source.data[kInput] + offset_of(source.kept, kInput, panel_.first);
  const int64_t row_bytes =
      round_up(panel_.width, job_.kernels.column_lanes) * element_bytes(kInput);
  const int64_t last_safe = source.limit[kInput] - first - row_bytes;
  const Places places(job_.plan, kInput);
  int64_t furthest = INT64_MIN;
  for (int64_t segment = 0; segment < segments; ++segment) {
    const int64_t start = job_.plan.groups->starts[panel_.groups[segment]] + rest.begin;
    for (int64_t leaf = 0; leaf < leaves; ++leaf) {
      int64_t* to = listed_ + (leaf * segments + segment) * kLeaf;
#pragma GCC unroll 8
      for (int64_t k = 0; k < kLeaf; ++k) {
        to[k] = places.at(start + std::min(leaf * kLeaf + k, rows - 1));
        furthest = std::max(furthest, to[k]);
      }
    }
  }
  const std::span list(listed_, leaves * segments * kLeaf);
  if (furthest > last_safe) {
    const int64_t from = std::max(last_safe, std::ranges::min(list));
    copy_up_to(source.limit[kInput], first + from, last_bytes_, 2 * row_bytes);
    const auto moved = static_cast<int64_t>(reinterpret_cast<uintptr_t>(last_bytes_) -
                                            reinterpret_cast<uintptr_t>(first + from));
    for (int64_t& offset : list) offset += offset > last_safe ? moved : 0;
  }
  // The rows that stream by push the positions out of the cache too.
  if (const Groups& groups = *job_.plan.groups; groups.order != nullptr) {
    for (const int64_t group : panel_.upcoming.first(
             std::min<size_t>(panel_.upcoming.size(), 2 * segments + kListedAhead))) {
      __builtin_prefetch(groups.order + groups.starts[group]);
      __builtin_prefetch(groups.order + groups.starts[group + 1] - 1);
    }
  }
  // The kernel prefetches some leaves ahead, and so goes on into the groups that come next.
  const int64_t ahead = listed_bytes_ahead(row_bytes);
  const int64_t leaves_ahead = divide_up(ahead, row_bytes);
  const bool goes_on = rows == rest.length && std::ssize(panel_.upcoming) >= leaves_ahead;
  for (int64_t i = 0; i < leaves_ahead * kLeaf; ++i) {
    const int64_t* starts = job_.plan.groups->starts + (goes_on ? panel_.upcoming[i / kLeaf] : 0);
    listed_[std::ssize(list) + i] =
        goes_on ? places.at(std::min(starts[0] + i % kLeaf, starts[1] - 1)) : list.back();
    for (int64_t at = 0; at <= std::min(row_bytes, ahead) && !is_prefetched_; at += kCacheLine)
      __builtin_prefetch(first + listed_[i] + at);
  }
  is_prefetched_ = goes_on;

  std::fill_n(bases_[kInput], segments, first);
  Columns columns{.operands = {},
                  .segment_count = segments,
                  .width = panel_.width,
                  .rows = rows,
                  .listed = listed_};
  columns.operands[kInput].space_evenly(bases_[kInput], 0, kLeaf, nullptr);
  return columns;
}

}  // namespace tenfold::cpu
