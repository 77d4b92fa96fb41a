#include "cpu/unique/dictionary.h"
#include "cpu/unique/sort.h"
#include "cpu/unique/strategies.h"

namespace tenfold::cpu {
namespace {

template <class T>
Keys keys_in(const Scratch<T>& array, int64_t count) {
  return {reinterpret_cast<const std::byte*>(array.data()), count,
          KeyFormat(dtype_of<T>(), 1, true)};
}

// Stores for each item the rank of its key among the distinct ones, and returns how many those
// are, or 0 if it gave up.
int64_t rank_keys(const Keys& keys, int64_t most_keys, uint32_t* ranks, const Team& team) {
  const Split split = team.split(keys.count);
  const int64_t slots_per_part = Dictionary::slots_for(most_keys);
  const Scratch<uint64_t> found(split.parts * most_keys, team.context);
  const Scratch<uint32_t> slots(split.parts * slots_per_part, team.context);
  const Scratch<int64_t> sizes(split.parts, team.context);
  std::atomic<bool> gave_up{false};
  team.run(split, [&](int64_t part, int64_t begin, int64_t end) {
    Dictionary dictionary(&found[part * most_keys], most_keys, &slots[part * slots_per_part]);
    Block<uint64_t> words;
    for_each_block(begin, end, [&](int64_t first, int64_t count) {
      if (gave_up.load(std::memory_order_relaxed)) return;
      team.kernels.read_codes(keys, first, count, Window(), words.data());
      if (!dictionary.number(words.data(), count, ranks + first)) gave_up = true;
    });
    sizes[part] = dictionary.size();
  });
  if (gave_up) return 0;

  // Each part has its own numbers. Sorting all their keys together gives each number its rank.
  int64_t total = 0;
  for (int64_t part = 0; part < split.parts; ++part) {
    std::memmove(&found[total], &found[part * most_keys], sizes[part] * sizeof(uint64_t));
    total += sizes[part];
  }
  const Scratch<int64_t>& starts = sizes;
  counts_to_starts(starts.data(), split.parts);
  const Keys distinct = keys_in(found, total);
  const Request request{.inverse = Dims{total}};
  Groups merged(distinct, request, team);
  group_by_sort(distinct, find_bounds(distinct, team), merged, team);

  team.run(split, [&](int64_t part, int64_t begin, int64_t end) {
    const int64_t* rank_of = data_of<int64_t>(merged.inverse) + starts[part];
    for (int64_t i = begin; i < end; ++i) ranks[i] = static_cast<uint32_t>(rank_of[ranks[i]]);
  });
  return merged.count;
}

}  // namespace

bool group_by_hash(const Keys& keys, int64_t most_keys, Groups& groups, const Team& team) {
  const Scratch<uint32_t> ranks(keys.count, team.context);
  const int64_t distinct = rank_keys(keys, most_keys, ranks.data(), team);
  if (distinct == 0) return false;
  Window window;
  window.last_code = static_cast<uint64_t>(distinct - 1);
  groups.do_without_keys();
  group_by_table(keys_in(ranks, keys.count), window, groups, team);
  return true;
}

}  // namespace tenfold::cpu
