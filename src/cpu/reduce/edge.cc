#include "cpu/reduce/edge.h"

#include <algorithm>
#include <cstring>

namespace tenfold::cpu {
namespace {

constexpr size_t kWidestLoad = 128;  // a complex128 leaf, or two 512-bit vectors

}  // namespace

const std::byte* copy_up_to(const std::byte* limit, const std::byte* from, std::byte* to,
                            size_t bytes) {
  const size_t count = std::min<uintptr_t>(bytes, room_before(limit, from));
  std::memcpy(to, from, count);
  std::memset(to + count, 0, bytes - count);
  return to;
}

void columns_at_edge(decltype(Kernels::columns) kernel, const Recipe& recipe, const Columns& work,
                     const std::byte* first, size_t bytes, const Stack& stack) {
  std::array<std::byte, kLeaf * kWidestLoad> copy;
  const std::byte* segment = copy.data();
  Columns edge{&segment, 1,     1,      {}, 0, 0, std::min<int64_t>(work.rows, kLeaf),
               false,    false, nullptr};
  for (size_t k = 0; k < kLeaf; ++k) {
    edge.row_offsets[k] =
        copy_up_to(work.limit, first + work.row_offsets[k], &copy[k * bytes], bytes) - segment;
  }
  kernel(recipe, edge, stack);
}

void columns_leaf_by_leaf(decltype(Kernels::columns) kernel, const Recipe& recipe,
                          const Columns& work, const std::byte* first, int64_t leaves,
                          const Stack& stack) {
  kernel(recipe,
         {&first, 1, 1, work.row_offsets, work.furthest, work.leaf_step, leaves * kLeaf, false,
          false, nullptr},
         stack);
}

void rows_at_edge(decltype(Kernels::across_rows) kernel, const Recipe& recipe, const Rows& work,
                  int64_t first_row, int lanes, int64_t repeat, const Stack& stack) {
  const int64_t bytes = int64_t{kLeaf} * size_of(recipe.source);
  const int64_t offset = work.offset + repeat * work.step + work.length / kLeaf * bytes;
  std::array<std::byte, kLeaf * kWidestLoad> copy;
  std::array<const std::byte*, kMaxLanes> copies;
  for (int i = 0; i < lanes; ++i) {
    copies[i] = copy_up_to(work.limit, work.rows[first_row + i] + offset, &copy[i * bytes], bytes);
  }
  kernel(recipe, {copies.data(), lanes, 1, 0, 0, work.length % kLeaf, 0, nullptr}, stack);
}

}  // namespace tenfold::cpu
