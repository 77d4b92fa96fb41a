#include "cpu/unique/sorted_groups.h"

#include <numeric>

namespace tenfold::cpu {

SortedGroups::SortedGroups(Segment sorted, const Team& team)
    : sorted_(sorted),
      team_(team),
      split_(team.split(sorted.count)),
      first_groups_(split_.parts, team.context) {
  team.run(split_, [&](int64_t part, int64_t begin, int64_t end) {
    int64_t heads = 0;
    for_each_block(begin, end, [&](int64_t first, int64_t count) {
      heads += std::accumulate(sorted.heads + first, sorted.heads + first + count, 0);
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
  const Segment sorted = sorted_;
  std::array<int64_t, kBlock + 1> heads;
  int64_t found = 0;
  const auto read = [sorted](int64_t i) { return std::pair(sorted.records[i], sorted.heads[i]); };
  in_batches(begin, begin + count, read, [&](int64_t i, std::pair<Record, uint8_t> item) {
    heads[found] = i;
    block.keys[found] = item.first;
    found += item.second;
  });
  block.count = found;
  if (found == 0) return begin;
  heads[found] = sorted.next_head(begin + count);
  for (int64_t i = 0; i < found; ++i) {
    block.first[i] = sorted.layout.position(block.keys[i]);
    block.keys[i] = sorted.layout.code(block.keys[i]);
  }
  for (int64_t i = 0; i < found; ++i) block.sizes[i] = heads[i + 1] - heads[i];
  return heads[0];
}

}  // namespace tenfold::cpu
