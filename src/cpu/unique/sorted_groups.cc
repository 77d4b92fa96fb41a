#include "cpu/unique/sorted_groups.h"

#include <numeric>

namespace tenfold::cpu {

namespace {

constexpr uint64_t kEachByte = 0x0101010101010101;

// For each byte, the numbers of its set bits, a byte each.
constexpr auto kSetBits = [] {
  std::array<uint64_t, 256> lists{};
  for (size_t byte = 0; byte < lists.size(); ++byte) {
    for (uint64_t bit = 8; bit-- > 0;) {
      if ((byte >> bit & 1) != 0) lists[byte] = lists[byte] << 8 | bit;
    }
  }
  return lists;
}();

// Lists which of a block's flags are 1, eight at a time. It may write up to eight bytes past the
// list.
int64_t list_ones(const uint8_t* flags, int64_t count, uint8_t* list) {
  static_assert(kBlock <= 256 && std::endian::native == std::endian::little);
  int64_t found = 0;
  const auto read = [flags](int64_t eighth) {
    uint64_t bytes = 0;
    std::memcpy(&bytes, flags + 8 * eighth, 8);
    const uint64_t bits = bytes * 0x0102040810204080 >> 56;
    return std::pair(kSetBits[bits] + 8 * eighth * kEachByte, std::popcount(bits));
  };
  in_batches(0, count / 8, read, [&](int64_t /*eighth*/, std::pair<uint64_t, int> ones) {
    std::memcpy(list + found, &ones.first, 8);
    found += ones.second;
  });
  for (int64_t i = count / 8 * 8; i < count; ++i) {
    list[found] = static_cast<uint8_t>(i);
    found += flags[i];
  }
  return found;
}

}  // namespace

SortedGroups::SortedGroups(const SortedKeys& keys, const Team& team)
    : sorted_(keys.segment()),
      window_(keys.window()),
      team_(team),
      split_(team.split(sorted_.count)),
      first_groups_(split_.parts, team.context) {
  team.run(split_, [&](int64_t part, int64_t begin, int64_t end) {
    int64_t heads = 0;
    for_each_block(begin, end, [&](int64_t first, int64_t count) {
      heads += std::accumulate(sorted_.heads + first, sorted_.heads + first + count, uint16_t{0},
                               std::plus<uint16_t>());
    });
    first_groups_[part] = heads;
  });
  count_ = counts_to_starts(first_groups_.data(), split_.parts);
}

void SortedGroups::list_positions(int64_t begin, int64_t count, int32_t* positions) const {
  const Segment sorted = sorted_;
  for (int64_t i = begin; i < begin + count; ++i)
    positions[i] = static_cast<int32_t>(sorted.position(i));
}

int64_t SortedGroups::fill(int64_t begin, int64_t count, GroupBlock& block) const {
  const Segment piece = sorted_.part(begin, begin + count);
  std::array<uint8_t, kBlock + sizeof(uint64_t)> heads;
  const int64_t found = list_ones(piece.heads, count, heads.data());
  block.count = found;
  if (found == 0) return begin;

  const Window window = window_;
  for (int64_t i = 0; i < found; ++i) {
    const Record head = piece.records[heads[i]];
    block.keys[i] = window.word(piece.layout.code(head));
    block.first[i] = piece.layout.position(head);
  }
  for (int64_t i = 0; i + 1 < found; ++i)
    block.sizes[i] = static_cast<uint8_t>(heads[i + 1] - heads[i]);
  block.sizes[found - 1] = sorted_.next_head(begin + count) - (begin + heads[found - 1]);
  return begin + heads[0];
}

}  // namespace tenfold::cpu
