// The states of some outputs, whatever the operation: a plane of 64-bit words for each member.
#pragma once

#include <bit>
#include <map>

#include "ops/call.h"

namespace tenfold::partial {

inline constexpr int kMaxPlanes = 12;

template <class State>
using WordsOf = std::array<uint64_t, sizeof(State) / 8>;

// Where the states from some output on lie.
struct Lanes {
  template <class State>
  [[gnu::always_inline]] State get(int64_t i) const {
    WordsOf<State> words;
#pragma GCC unroll 12
    for (size_t k = 0; k < words.size(); ++k) words[k] = planes[k][i];
    return std::bit_cast<State>(words);
  }

  template <class State>
  [[gnu::always_inline]] void set(int64_t i, const State& state) const {
    const auto words = std::bit_cast<WordsOf<State>>(state);
#pragma GCC unroll 12
    for (size_t k = 0; k < words.size(); ++k) planes[k][i] = words[k];
  }

  std::array<uint64_t*, kMaxPlanes> planes;
};

class States {
 public:
  // They are not initialised.
  States(size_t planes, int64_t outputs);
  // Of results on the host whose elements have one word, or two, which go to two planes.
  explicit States(Tensors columns);

  States(const States& other);
  States(States&& other) = default;
  States& operator=(States&& other) = default;

  int64_t size() const { return size_; }
  size_t planes() const { return planes_.size(); }
  std::span<uint64_t> plane(size_t number) const;
  Lanes from(int64_t output) const;
  size_t held_bytes() const;

  void append(Tensor column);
  // Overwrites as many as the other has. Those must have no long sums yet.
  void put(int64_t first, const States& other);

  // Calls change(state, output) for each.
  template <class State, class Change>
  void change_each(const Change& change) {
    const Lanes lanes = from(0);
    for (int64_t i = 0, count = size_; i < count; ++i) {
      auto state = lanes.get<State>(i);
      change(state, i);
      lanes.set(i, state);
    }
  }

  // What the planes of an exact sum cannot hold, for the few outputs that have any. The key is
  // 2 * output, plus 1 for an imaginary part, and the value is a long sum in its compact form.
  std::map<int64_t, std::vector<uint32_t>> long_sums;

 private:
  int64_t size_;
  mutable std::vector<Tensor> planes_;  // Lanes serve readers and writers alike
};

}  // namespace tenfold::partial
