// Where the elements of groups lie: for the kernels that read them in place, and for the stager.
#include <cstring>
#include <utility>

#include "cpu/reduce/kernels/edge.h"
#include "cpu/reduce/load/loader.h"

namespace tenfold::cpu {
namespace {

// Copies `count` elements from each of the listed rows.
template <size_t kBytes>
void copy_rows(std::byte* to, std::span<const std::byte* const> rows, int64_t count,
               int64_t stride) {
  const int64_t row_bytes = count * static_cast<int64_t>(kBytes);
  const bool is_dense = stride == kBytes;
  // The hardware cannot guess the next row, nor get up to speed within a short one.
  const int64_t wanted = is_dense ? std::min(row_bytes, kKiB) : 1;
  const int64_t ahead =
      std::min<int64_t>(std::ssize(rows), std::clamp<int64_t>(4 * kKiB / wanted, 4, 24));
  const auto prefetch = [&](const std::byte* row) {
    for (int64_t at = 0; at < wanted; at += kCacheLine) __builtin_prefetch(row + at);
    __builtin_prefetch(row + wanted - 1);
  };
  std::ranges::for_each(rows.first(ahead), prefetch);
  for (int64_t i = 0; i < std::ssize(rows); ++i, to += row_bytes) {
    if (i + ahead < std::ssize(rows)) prefetch(rows[i + ahead]);
    copy_run<kBytes>(to, rows[i], count, stride);
  }
}

// The offset of a group's element along the reduced axes.
class Places {
 public:
  Places(const Plan& plan, Role role)
      : starts_(plan.groups->starts),
        order_(plan.groups->order),
        axes_(plan.reduced.span()),
        stride_(axes_[0].stride[role]),
        role_(role) {}

  int64_t at(int64_t place) const {
    const int64_t position = order_ != nullptr ? order_[place] : place;
    return axes_.size() == 1 ? position * stride_ : offset_of(axes_, role_, position);
  }
  int64_t operator()(int64_t group, int64_t element) const { return at(starts_[group] + element); }

  // How many of a group's elements follow each other from this one on, as those of a region do.
  int64_t run_from(int64_t group, int64_t element, int64_t most) const {
    if (order_ == nullptr) return most;
    const int64_t* positions = order_ + starts_[group] + element;
    most = std::min(most, rest_of_run(axes_, positions[0]));
    int64_t count = 1;
    while (count < most && positions[count] == positions[0] + count) ++count;
    return count;
  }

 private:
  const int64_t* starts_;
  const int64_t* order_;
  AxisSpan axes_;
  int64_t stride_;
  Role role_;
};

}  // namespace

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
  const int64_t ahead = std::min(kListedBytesAhead, (kListedAhead - 1) * row_bytes);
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

void Stager::gather_groups(Role role, std::byte* to, const Tile& tile) const {
  const AxisSpan kept = plan_.kept_as_read();
  const std::byte* first = plan_.data_of(role) + offset_of(kept, role, tile.outputs.begin);
  const int64_t spacing = kept.back().stride[role];
  const int64_t width = tile.outputs.length / std::ssize(tile.groups);
  const int64_t begin = tile.elements.begin;
  const int64_t length = tile.elements.length;
  const int64_t stride = plan_.reduced.span().back().stride[role];
  const Places places(plan_, role);
  with_element_size(element_bytes_of(plan_, recipe_, role), [&](auto size) {
    if (tile.as_columns) {
      std::array<const std::byte*, 512> rows;
      size_t count = 0;
      const auto flush = [&] {
        copy_rows<size>(to, {rows.data(), count}, width, spacing);
        to += std::exchange(count, 0) * width * size;
      };
      for (int64_t element = begin; element < begin + length; ++element) {
        for (const int64_t group : tile.groups) {
          rows[count++] = first + places(group, element);
          if (count == rows.size()) flush();
        }
      }
      return flush();
    }
    for (const int64_t group : tile.groups) {
      for (int64_t done = 0, count = 0; done < length; done += count) {
        std::byte* corner = to + done * size;
        count = places.run_from(group, begin + done, length - done);
        if (count >= kLeaf || plan_.groups->order == nullptr) {
          const std::byte* from = first + places(group, begin + done);
          for (int64_t i = 0; i < width; ++i, from += spacing) {
            // The same run of the next outputs comes soon.
            for (int64_t at = 0; at < count * stride && width > 1 && stride == size;
                 at += kCacheLine)
              __builtin_prefetch(from + width * spacing + at, 0, 2);
            copy_run<size>(corner + i * length * size, from, count, stride);
          }
          continue;
        }
        std::array<int64_t, 64> offsets;
        count = std::min(length - done, count > 1 ? count : std::ssize(offsets));
        for (int64_t k = 0; k < count; ++k) offsets[k] = places(group, begin + done + k);
        for (int64_t i = 0; i < width; ++i) {
          std::byte* row = corner + i * length * size;
          const std::byte* from = first + i * spacing;
#pragma GCC unroll 4
          for (int64_t k = 0; k < count; ++k) std::memcpy(row + k * size, from + offsets[k], size);
        }
      }
      to += width * length * size;
    }
  });
}

}  // namespace tenfold::cpu
