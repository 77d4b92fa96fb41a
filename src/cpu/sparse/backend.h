// The CPU's part in a sparse call. sparse/steps.h says what each member does.
#pragma once

#include <cstring>
#include <utility>

#include "cpu/copy.h"
#include "cpu/team.h"
#include "sparse/keys.h"
#include "sparse/loops.h"

namespace tenfold::sparse {

struct CpuBackend {
  Tensor tensor(DType dtype, const Dims& shape) const;
  static void read(void* to, const void* from, size_t bytes) { std::memcpy(to, from, bytes); }
  static int64_t most_bytes();

  template <class Body>
  void for_each(int64_t count, const Body& body) const {
    team.share(count, [&](int64_t begin, int64_t end) {
      const Body local = body;  // which no store can change
      for (int64_t i = begin; i < end; ++i) {
        if constexpr (requires { local.source(i); }) {
          __builtin_prefetch(local.source(std::min(i + cpu::kLookAhead, end - 1)));
        }
        local(i);
      }
    });
  }

  template <class Test>
  int64_t find(int64_t count, const Test& test) const {
    std::atomic<int64_t> first{count};
    team.share(count, [&](int64_t begin, int64_t end) {
      while (begin < end && !test(begin)) ++begin;
      if (begin < end) lower(first, begin);
    });
    return first;
  }

  template <class T>
  static void lower(std::atomic<T>& least, T value) {
    for (T seen = least; value < seen && !least.compare_exchange_weak(seen, value);) {
    }
  }

  static void running_sum(int64_t* array, int64_t count) {
    for (int64_t i = 1; i < count; ++i) array[i] = CappedSum()(array[i - 1], array[i]);
  }

  Survey survey(const Coordinates& coordinates, int64_t* keys) const;
  void group(KeyList& list, int64_t words) const;
  Columns join(KeyList& a, KeyList& b, bool keeps_b) const;
  void write_values(const Source& source, const Source* factor, Tensor& result) const;

  cpu::Team team;
  detail::Strategy& strategy;
};

Outcome run_on_cpu(const Plan& plan, const Context& context, detail::Tuning& tuning);

}  // namespace tenfold::sparse
