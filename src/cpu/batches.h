// A loop for work that stores to addresses which it has only just loaded.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace tenfold::cpu {
namespace batches {

template <size_t... kLane, class T, class Stage, class... Later>
[[gnu::always_inline]] inline void pass_on(std::index_sequence<kLane...> lanes, int64_t first,
                                           const std::array<T, sizeof...(kLane)>& values,
                                           Stage& stage, Later&... later) {
  if constexpr (sizeof...(later) == 0) {
    (stage(first + int64_t{kLane}, values[kLane]), ...);
  } else {
    using Next = decltype(stage(first, values[0]));
    const std::array<Next, sizeof...(kLane)> next{stage(first + int64_t{kLane}, values[kLane])...};
    pass_on(lanes, first, next, later...);
  }
}

template <size_t... kLane, class Read, class... Stages>
[[gnu::always_inline]] inline void run(std::index_sequence<kLane...> lanes, int64_t first,
                                       Read& read, Stages&... stages) {
  const std::array<decltype(read(first)), sizeof...(kLane)> values{read(first + int64_t{kLane})...};
  pass_on(lanes, first, values, stages...);
}

}  // namespace batches

inline constexpr int64_t kBatch = 8;

// For each i in order, passes read(i) through each stage(i, value). A stage handles a whole batch
// before the next begins. A load may have to wait until every earlier store has its address, and
// this way it waits once a batch, which makes a counting sort up to twice as fast.
template <int64_t kSize = kBatch, class Read, class... Stages>
[[gnu::always_inline]] inline void in_batches(int64_t begin, int64_t end, Read read,
                                              Stages... stages) {
  for (; begin + kSize <= end; begin += kSize) {
    batches::run(std::make_index_sequence<kSize>(), begin, read, stages...);
  }
  for (; begin < end; ++begin) batches::run(std::index_sequence<0>(), begin, read, stages...);
}

// The usual `read`.
template <class T>
auto elements_of(const T* array) {
  return [array](int64_t i) { return array[i]; };
}

}  // namespace tenfold::cpu
