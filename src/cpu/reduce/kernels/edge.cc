#include "cpu/reduce/kernels/edge.h"

#include <algorithm>
#include <cstring>

namespace tenfold::cpu {
namespace {

constexpr size_t kWidestLoad = 128;  // a complex128 leaf, or two 512-bit vectors

using Copies = PerOperand<std::array<std::byte, kLeaf * kWidestLoad>>;

int64_t element_bytes(const Recipe& recipe, Role role) {
  return role == kMask ? 1 : size_of(recipe.source);
}

const std::byte* address_of(ColumnSpot spot, const Recipe& recipe, const Columns& work, Role role) {
  const Columns::Operand& operand = work.operands[role];
  return operand.segments[spot.segment] + spot.leaf * operand.leaf_step +
         spot.column * element_bytes(recipe, role);
}

}  // namespace

const std::byte* copy_up_to(const std::byte* limit, const std::byte* from, std::byte* to,
                            size_t bytes) {
  const size_t count = std::min<uintptr_t>(bytes, room_before(limit, from));
  std::memcpy(to, from, count);
  std::memset(to + count, 0, bytes - count);
  return to;
}

void columns_at_edge(Kernels::OnColumns kernel, const Recipe& recipe, const Columns& work,
                     ColumnSpot spot, int lanes, const Stack& stack) {
  Copies copies;
  const PerOperand<const std::byte*> segments{copies[kInput].data(), copies[kMask].data()};
  Columns edge{.operands = {},
               .width = work.width - spot.column,
               .rows = std::min<int64_t>(work.rows, kLeaf)};
  for (const Role role : kOperands) {
    const Columns::Operand& from = work.operands[role];
    if (from.segments == nullptr) continue;
    const int64_t bytes = element_bytes(recipe, role);
    const std::byte* first = address_of(spot, recipe, work, role);
    for (size_t k = 0; k < kLeaf; ++k) {
      copy_up_to(from.limit, first + from.row_offsets[k], &copies[role][k * lanes * bytes],
                 lanes * bytes);
    }
    edge.operands[role].space_evenly(&segments[role], lanes * bytes, kLeaf, nullptr);
  }
  kernel(recipe, edge, stack);
}

int64_t leaves_within_limits(const Recipe& recipe, const Columns& work, int lanes) {
  int64_t leaves = work.rows / kLeaf;
  for (const Role role : kOperands) {
    const Columns::Operand& operand = work.operands[role];
    const int64_t bytes = round_up(work.width, lanes) * element_bytes(recipe, role);
    for (int64_t i = 0; i < work.segment_count && operand.segments != nullptr; ++i) {
      const uintptr_t room = room_before(operand.limit, operand.segments[i] + operand.furthest);
      leaves = steps_within(room, bytes, operand.leaf_step, leaves);
    }
  }
  return leaves;
}

void rows_at_edge(Kernels::OnRows kernel, const Recipe& recipe, const Rows& work, int64_t first_row,
                  int lanes, int64_t repeat, const Stack& stack) {
  Copies copies;
  PerOperand<std::array<const std::byte*, kMaxLanes>> lists;
  Rows edge;
  edge.count = lanes;
  edge.length = work.length % kLeaf;
  for (const Role role : kOperands) {
    const Rows::Operand& from = work.operands[role];
    if (from.rows == nullptr) continue;
    const int64_t bytes = kLeaf * element_bytes(recipe, role);
    const int64_t offset = from.offset + repeat * from.step + work.length / kLeaf * bytes;
    for (int i = 0; i < lanes; ++i) {
      const bool is_spare = first_row + i >= work.count;
      lists[role][i] = is_spare ? lists[role][0]
                                : copy_up_to(from.limit, from.rows[first_row + i] + offset,
                                             &copies[role][i * bytes], bytes);
    }
    edge.operands[role].rows = lists[role].data();
  }
  kernel(recipe, edge, stack);
}

}  // namespace tenfold::cpu
