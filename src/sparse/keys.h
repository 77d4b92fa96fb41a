// What the steps of a sparse call hand each other.
#pragma once

#include <optional>

#include "sparse/entries.h"
#include "tenfold/tensor.h"

namespace tenfold::sparse {

inline int64_t* integers(Tensor& array) { return static_cast<int64_t*>(array.data()); }
inline int64_t* integers(std::optional<Tensor>& array) {
  return array ? integers(*array) : nullptr;
}

template <class Backend>
Tensor new_integers(const Backend& backend, int64_t count) {
  return backend.tensor(DType::kInt64, {count});
}

template <class Visit>
auto with_index_type(bool is_narrow, const Visit& visit) {
  return is_narrow ? visit(int32_t{}) : visit(int64_t{});
}

// Owns the arrays of some Runs.
struct Selection {
  Runs runs() { return {integers(groups), integers(starts), integers(positions)}; }

  std::optional<Tensor> groups, starts, positions;
};

enum class Order : uint8_t { kAny, kAscending, kDistinct };  // each implies those before it

// What a pass over an operand's indices finds.
struct Survey {
  int64_t fault;  // the first entry that is out of range, or else the number of entries
  Order order;
};

// Numbers, never negative, that compare as the indices of an operand's entries do. They may be the
// caller's own hashes, which another thread can change, so no address may rest on their order.
struct KeyList {
  void own(Tensor array) { keys = integers(storage.emplace(std::move(array))); }

  const int64_t* keys = nullptr;
  int64_t count = 0;
  Order order = Order::kAny;
  std::optional<Tensor> storage = {};
  Selection entries = {};  // that each key stands for
};

// Two arrays of int64, with at least `count` in each.
struct Columns {
  int64_t count;
  Tensor first;
  Tensor second;
};

}  // namespace tenfold::sparse
