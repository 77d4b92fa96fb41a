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
  for (int64_t leaf = 0; leaf < leaves; ++leaf) {
    const int64_t count = std::min<int64_t>(kLeaf, rows - leaf * kLeaf);
    for (int64_t segment = 0; segment < segments; ++segment) {
      const int64_t start = job_.plan.groups->starts[panel_.groups[segment]] + rest.begin;
      places.list_leaf(start + leaf * kLeaf, count, listed_ + (leaf * segments + segment) * kLeaf);
    }
  }
  const std::span list(listed_, leaves * segments * kLeaf);
  int64_t signs = 0;
  for (const int64_t offset : list) signs |= last_safe - offset;
  if (signs < 0) {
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
      const auto* positions =
          reinterpret_cast<const std::byte*>(groups.order + groups.starts[group]);
      for (int64_t line = 0; line < 3; ++line) __builtin_prefetch(positions + line * kCacheLine);
    }
  }
  // The kernel prefetches some leaves ahead, and so goes on into the groups that come next.
  const int64_t ahead = listed_bytes_ahead(row_bytes);
  const int64_t leaves_ahead = divide_up(ahead, row_bytes);
  const bool goes_on = rows == rest.length && std::ssize(panel_.upcoming) >= leaves_ahead;
  int64_t* beyond = listed_ + std::ssize(list);
  if (!goes_on) std::fill_n(beyond, leaves_ahead * kLeaf, list.back());
  for (int64_t i = 0; i < leaves_ahead && goes_on; ++i) {
    const int64_t* starts = job_.plan.groups->starts + panel_.upcoming[i];
    places.list_leaf(starts[0], starts[1] - starts[0], beyond + i * kLeaf);
  }
  for (int64_t i = 0; i < leaves_ahead * kLeaf && !is_prefetched_; ++i) {
    for (int64_t at = 0; at <= std::min(row_bytes, ahead); at += kCacheLine)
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
