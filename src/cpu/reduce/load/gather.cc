// Copies the elements of groups to scratch, for the stager.
#include <array>
#include <cstring>
#include <utility>

#include "cpu/copy.h"
#include "cpu/reduce/load/places.h"
#include "cpu/reduce/load/stager.h"
#include "cpu/reduce/tuning.h"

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

// Copies some places from the pieces that hold them. Returns the end of the copy.
std::byte* copy_pieces(std::byte* to, const std::byte* from, std::span<const Groups::Piece> pieces,
                       Stretch some, int64_t bytes) {
  const int64_t end = some.begin + some.length;
  auto piece = std::ranges::upper_bound(pieces, some.begin, {}, &Groups::Piece::end);
  for (int64_t place = some.begin; place < end; place = piece++->end) {
    // The hardware cannot guess the next piece, which is often the next group's.
    if (const auto next = piece + 1; next != pieces.end()) {
      for (int64_t at = piece->end * bytes; at < next->end * bytes; at += kCacheLine)
        __builtin_prefetch(from + next->shift * bytes + at);
    }
    to = std::copy_n(from + (place + piece->shift) * bytes,
                     (std::min(piece->end, end) - place) * bytes, to);
  }
  return to;
}

}  // namespace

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
      if (const Groups& groups = *plan_.groups; !groups.pieces.empty()) {
        to = copy_pieces(to, first, groups.pieces, {groups.starts[group] + begin, length}, size);
        continue;
      }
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
