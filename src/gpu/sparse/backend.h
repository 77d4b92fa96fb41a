// Thrust's part in a sparse call, on any of its systems. sparse/steps.h says what each member
// does, and gpu/unique/backend.h what a System is.
#pragma once

#include "gpu/sparse/values.h"
#include "gpu/unique/grouping.h"
#include "sparse/steps.h"

namespace tenfold::sparse {

template <class Test>
struct NoteFirst {
  TENFOLD_INLINE void operator()(int64_t i) const {
    if (!test(i)) return;
#ifdef __CUDA_ARCH__
    atomicMin(reinterpret_cast<long long*>(first), static_cast<long long>(i));
#else
    if (i < *first) *first = i;  // the host's system has one thread
#endif
  }
  Test test;
  int64_t* first;
};

struct FailsToRise {
  TENFOLD_INLINE bool operator()(int64_t i) const { return i > 0 && keys[i] <= keys[i - 1]; }
  const int64_t* keys;
};

struct CopyGroupKey {
  TENFOLD_INLINE void operator()(int64_t group) const {
    to[group] = from[groups.first(group) * words];
  }
  gpu::Groups<int64_t> groups;
  const int64_t* from;
  int64_t words;
  int64_t* to;
};

// Looks each of the fewer keys up among the others.
struct FindPartner {
  TENFOLD_INLINE void operator()(int64_t i) const {
    partners[i] = bisect(many_count, [&](int64_t j) { return many[j] < few[i]; });
    found[i] = partners[i] < many_count && many[partners[i]] == few[i];
  }
  const int64_t *few, *many;
  int64_t many_count;
  int64_t *partners, *found;
};

struct WriteMatch {
  TENFOLD_INLINE void operator()(int64_t i) const {
    const int64_t match = i == 0 ? 0 : found_so_far[i - 1];
    if (found_so_far[i] == match) return;
    few[match] = i;
    many[match] = partners[i];
  }
  const int64_t *partners, *found_so_far;
  int64_t *few, *many;
};

template <class System>
struct OnThrust : System {
  using System::System;

  // A device does not overcommit: an allocation that is too large fails.
  static int64_t most_bytes() { return int64_t{1} << 42; }

  template <class Body>
  void for_each(int64_t count, const Body& body) const {
    gpu::for_each_index(system(), count, body);
  }

  template <class Test>
  int64_t find(int64_t count, const Test& test) const {
    Tensor first = new_integers(*this, 1);
    for_each(1, Fill{integers(first), count});
    for_each(count, NoteFirst<Test>{test, integers(first)});
    return last_of(integers(first), 1);
  }

  void running_sum(int64_t* array, int64_t count) const {
    thrust::inclusive_scan(this->policy(), array, array + count, array, CappedSum());
  }

  Survey survey(const Coordinates& coordinates, int64_t* keys) const {
    const int64_t count = coordinates.count;
    const int64_t fault = find(count, WriteOffset{coordinates, 0, coordinates.rank, keys, 1});
    if (keys == nullptr && coordinates.rank == 1 && coordinates.rows[0].bytes == sizeof *keys &&
        coordinates.rows[0].is_array()) {
      return {fault, order_of(reinterpret_cast<const int64_t*>(coordinates.rows[0].data), count)};
    }
    return {fault, keys != nullptr ? order_of(keys, count) : Order::kAny};
  }

  void group(KeyList& list, int64_t words) const {
    if (std::exchange(list.order, Order::kDistinct) == Order::kDistinct) return;
    gpu::Grouping<int64_t> grouping(system(), {reinterpret_cast<const std::byte*>(list.keys),
                                               list.count, KeyFormat(DType::kUInt64, words, true)});
    list.count = last_of(grouping.groups.heads_so_far, list.count);
    Tensor distinct = new_integers(*this, list.count);
    for_each(list.count, CopyGroupKey{grouping.groups, list.keys, words, integers(distinct)});
    list.own(std::move(distinct));
    list.entries = {{}, std::move(grouping.starts), std::move(grouping.positions)};
  }

  Columns join(KeyList& a, KeyList& b, bool /*keeps_b*/) const {
    group(a, 1);
    group(b, 1);
    const bool is_swapped = b.count < a.count;
    const KeyList& few = is_swapped ? b : a;
    const KeyList& many = is_swapped ? a : b;
    Tensor partners = new_integers(*this, few.count);
    Tensor found = new_integers(*this, few.count);
    for_each(few.count,
             FindPartner{few.keys, many.keys, many.count, integers(partners), integers(found)});
    running_sum(integers(found), few.count);
    const int64_t count = last_of(integers(found), few.count);
    Columns matches{count, new_integers(*this, count), new_integers(*this, count)};
    for_each(few.count, WriteMatch{integers(partners), integers(found), integers(matches.first),
                                   integers(matches.second)});
    if (is_swapped) std::swap(matches.first, matches.second);
    return matches;
  }

  void write_values(const Source& source, const Source* factor, Tensor& result) const {
    const Source& second = factor != nullptr ? *factor : source;
    for_each(result.size(), WriteValue{{source, second},
                                       {Type(source.values.dtype), Type(second.values.dtype)},
                                       factor != nullptr ? 2 : 1,
                                       Type(result.dtype()),
                                       result.size() / result.shape()[0],
                                       static_cast<std::byte*>(result.data())});
  }

 private:
  const System& system() const { return *this; }

  // Zero if there is none. It waits for the device.
  int64_t last_of(const int64_t* array, int64_t count) const {
    int64_t last = 0;
    if (count > 0) this->read(&last, array + count - 1, sizeof last);
    return last;
  }

  Order order_of(const int64_t* keys, int64_t count) const {
    return find(count, FailsToRise{keys}) == count ? Order::kDistinct : Order::kAny;
  }
};

}  // namespace tenfold::sparse
