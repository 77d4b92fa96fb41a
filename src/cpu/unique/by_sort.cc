#include <numeric>

#include "cpu/unique/sort.h"
#include "cpu/unique/strategies.h"

namespace tenfold::cpu {
namespace {

// Of the groups whose heads lie in one block of records.
void describe_groups(Segment sorted, int64_t begin, int64_t count, Window window,
                     GroupBlock& block) {
  std::array<int64_t, kBlock + 1> starts;
  int64_t found = 0;
#pragma GCC unroll 4
  for (int64_t i = begin; i < begin + count; ++i) {
    starts[found] = i;
    found += sorted.heads[i];
  }
  block.count = found;
  if (found == 0) return;
  starts[found] = sorted.next_head(begin + count);
  for (int64_t i = 0; i < found; ++i) {
    const Record head = sorted.records[starts[i]];
    block.keys[i] = window.word(sorted.layout.code(head));
    block.first[i] = sorted.layout.position(head);
    block.sizes[i] = starts[i + 1] - starts[i];
  }
}

// `group` is the one that the record before the piece belongs to.
void write_inverse(Segment piece, int64_t group, int64_t* inverse) {
  constexpr int64_t kAhead = 32;
  for (int64_t i = 0; i < piece.count; ++i) {
    const Record ahead = piece.records[std::min(i + kAhead, piece.count - 1)];
    __builtin_prefetch(inverse + piece.layout.position(ahead), 1);
    group += piece.heads[i];
    inverse[piece.layout.position(piece.records[i])] = group;
  }
}

void write_positions(Segment piece, int32_t* positions) {
  for (int64_t i = 0; i < piece.count; ++i) {
    positions[i] = static_cast<int32_t>(piece.layout.position(piece.records[i]));
  }
}

}  // namespace

void group_by_sort(const Keys& keys, const Bounds& bounds, Groups& groups, const Team& team) {
  const SortedKeys sorted_keys(keys, bounds, team);
  const Segment sorted = sorted_keys.segment();
  if (sorted_keys.window() == nullptr) groups.do_without_keys();
  const Window window = sorted_keys.window() != nullptr ? *sorted_keys.window() : Window();

  const Split split = team.split(sorted.count);
  const Scratch<int64_t> first_groups(split.parts, team.context);
  team.run(split, [&](int64_t part, int64_t begin, int64_t end) {
    int64_t heads = 0;
    for_each_block(begin, end, [&](int64_t first, int64_t count) {
      heads += std::accumulate(sorted.heads + first, sorted.heads + first + count, uint16_t{0},
                               std::plus<uint16_t>());
    });
    first_groups[part] = heads;
  });
  groups.allocate(counts_to_starts(first_groups.data(), split.parts));

  int32_t* positions = data_of<int32_t>(groups.positions);
  int64_t* inverse = data_of<int64_t>(groups.inverse);
  team.run(split, [&](int64_t part, int64_t begin, int64_t end) {
    int64_t group = first_groups[part];
    if (inverse != nullptr) write_inverse(sorted.part(begin, end), group - 1, inverse);
    GroupBlock block;
    for_each_block(begin, end, [&](int64_t first, int64_t count) {
      if (positions != nullptr)
        write_positions(sorted.part(first, first + count), positions + first);
      describe_groups(sorted, first, count, window, block);
      groups.put(group, block);
      group += block.count;
    });
  });
}

}  // namespace tenfold::cpu
