// Sorts items and finds their groups, with nothing that makes the host wait. Thrust's own unique
// and reduce_by_key would, to return where their output ends.
#pragma once

#include <thrust/scan.h>
#include <thrust/sort.h>

#include "gpu/unique/pack.h"

namespace tenfold::gpu {

// Index is a type that can count the items.
template <class Index>
struct Groups {
  TENFOLD_INLINE Index count() const { return items == 0 ? 0 : heads_so_far[items - 1]; }
  TENFOLD_INLINE Index first(int64_t group) const { return positions[starts[group]]; }
  TENFOLD_INLINE Index size(int64_t group) const { return starts[group + 1] - starts[group]; }

  int64_t items;
  Index* positions;     // the stable argsort
  Index* heads_so_far;  // for each sorted item, its group plus one
  Index* starts;        // of each group among the sorted items, and then their end
};

// Sorts by the last word first. Key must hold a word. Leaves a 1 in heads_so_far where a group
// begins.
template <class Key, class Index, class Backend>
void sort_and_mark(const Backend& backend, ItemKeys items, Groups<Index> groups) {
  Tensor key_array = new_array<Key>(backend, items.count);
  auto* keys = static_cast<Key*>(key_array.data());
  Index* positions = groups.positions;
  for (int64_t word = items.format.words; word-- > 0;) {
    for_each_index(backend, items.count, [=] TENFOLD_LAMBDA(int64_t i) {
      if (word == items.format.words - 1) positions[i] = static_cast<Index>(i);
      keys[i] = static_cast<Key>(items.word(positions[i], word));
    });
    thrust::stable_sort_by_key(backend.policy(), keys, keys + items.count, positions);
  }
  for_each_index(backend, items.count, [=] TENFOLD_LAMBDA(int64_t i) {
    bool is_head = i == 0 || keys[i] != keys[i - 1];
    for (int64_t word = 1; word < items.format.words && !is_head; ++word) {
      is_head = items.word(positions[i], word) != items.word(positions[i - 1], word);
    }
    groups.heads_so_far[i] = is_head || items.equals_nothing(positions[i]);
  });
}

template <class Index, class Backend>
void find_groups(const Backend& backend, ItemKeys items, Groups<Index> groups) {
  if (items.count == 0) return;
  // Narrow keys halve the sort's passes. Each pair of types takes seconds to compile.
  using NarrowKey = std::conditional_t<sizeof(Index) == 4, uint32_t, uint64_t>;
  if (items.format.item_bytes <= 4) {
    sort_and_mark<NarrowKey>(backend, items, groups);
  } else {
    sort_and_mark<uint64_t>(backend, items, groups);
  }
  Index* heads = groups.heads_so_far;
  thrust::inclusive_scan(backend.policy(), heads, heads + items.count, heads);
  for_each_index(backend, items.count, [=] TENFOLD_LAMBDA(int64_t i) {
    if (i == 0 || heads[i] != heads[i - 1]) groups.starts[heads[i] - 1] = static_cast<Index>(i);
    if (i == groups.items - 1) groups.starts[heads[i]] = static_cast<Index>(groups.items);
  });
}

// Owns the arrays of the groups.
template <class Index>
struct Grouping {
  template <class Backend>
  Grouping(const Backend& backend, ItemKeys items)
      : positions(new_array<Index>(backend, items.count)),
        heads_so_far(new_array<Index>(backend, items.count)),
        starts(new_array<Index>(backend, items.count + 1)),
        groups{items.count, static_cast<Index*>(positions.data()),
               static_cast<Index*>(heads_so_far.data()), static_cast<Index*>(starts.data())} {
    find_groups(backend, items, groups);
  }

  Tensor positions;
  Tensor heads_so_far;
  Tensor starts;
  Groups<Index> groups;
};

}  // namespace tenfold::gpu
