// From a quantile to the two ranks around it, and from their keys to the result.
#pragma once

#include <cmath>

#include "cpu/select/reader.h"

namespace tenfold::cpu {

// A place in a sorted slice: `weight` of the way from rank `low` to the next.
struct Position {
  int64_t high() const { return low + (weight > 0 ? 1 : 0); }

  int64_t low;
  double weight;  // NaN if the result is
};

// Among `count` elements, as NumPy has it. A slice with none has the far end, or NaN, at rank 0.
inline Position position_of(const Quantiles& wanted, double q, int64_t count) {
  if (count <= 0) return {0, std::numeric_limits<double>::quiet_NaN()};
  double place = q * static_cast<double>(count - 1);
  if (wanted.method == QuantileMethod::kLower) place = std::floor(place);
  if (wanted.method == QuantileMethod::kHigher) place = std::ceil(place);
  if (wanted.method == QuantileMethod::kNearest) place = std::nearbyint(place);
  const auto low = static_cast<int64_t>(place);
  const double weight = place - static_cast<double>(low);
  return {low, wanted.method == QuantileMethod::kMidpoint && weight > 0 ? 0.5 : weight};
}

// Asks for the keys at some ranks, in any order, and looks them up once they have been selected.
template <class Key>
class Ranks {
 public:
  Ranks(Arena& arena, int64_t most)
      : ranks_(arena.take<int64_t>(most)), found_(arena.take<Key>(most)) {}

  void clear() { count_ = 0; }
  void want(int64_t rank) { ranks_[count_++] = rank; }

  // Puts them in order, without repeats.
  std::span<const int64_t> settle() {
    std::sort(ranks_, ranks_ + count_);
    count_ = std::unique(ranks_, ranks_ + count_) - ranks_;
    return all();
  }
  std::span<const int64_t> all() const { return {ranks_, static_cast<size_t>(count_)}; }

  void select(const SelectKernels<Key>& kernels, Key* keys, int64_t count, Key* spare) {
    if (count_ > 0) kernels.select(keys, count, spare, settle(), found_);
  }
  void set(size_t index, Key key) { found_[index] = key; }

  Key operator[](int64_t rank) const {
    return found_[std::lower_bound(ranks_, ranks_ + count_, rank) - ranks_];
  }

 private:
  int64_t* ranks_;
  Key* found_;
  int64_t count_ = 0;
};

template <class Key>
struct Pick {
  Key low;
  Key high;
  double weight;
};

// For up to kBlock consecutive slices, and one q.
template <class Key>
struct Picks {
  void set(int64_t i, Pick<Key> pick) {
    low[i] = pick.low;
    high[i] = pick.high;
    weights[i] = pick.weight;
  }

  Block<Key> low;
  Block<Key> high;
  Block<double> weights;
};

template <class Key>
struct QuantileCall : KeyedInput<Key> {
  QuantileCall(const Slices& slices, const Quantiles& given);

  // How many elements a slice's quantiles are of: none if a NaN decides them.
  int64_t count_of(int64_t kept, int64_t nans) const {
    if (nans > 0 && this->nan_policy == NanPolicy::kRaise) has_nan = true;
    return nans > 0 && this->nan_policy != NanPolicy::kOmit ? 0 : kept - nans;
  }

  // Makes `ranks` those that all quantiles of `count` elements need.
  void want_ranks(int64_t count, Ranks<Key>& ranks) const {
    ranks.clear();
    for (size_t q = 0; q < wanted.q.size() && count > 0; ++q) {
      const Position at = position_of(wanted, wanted.q[q], count);
      ranks.want(at.low);
      ranks.want(at.high());
    }
  }

  // Once their keys have been found.
  Pick<Key> pick(size_t q, int64_t count, const Ranks<Key>& ranks) const {
    const Position at = position_of(wanted, wanted.q[q], count);
    const auto far_end = static_cast<Key>(this->highest_key());
    if (count <= 0) return {far_end, far_end, at.weight};
    return {ranks[at.low], ranks[at.high()], at.weight};
  }

  void write(size_t q, Stretch slices, const Picks<Key>& picks) const;

  const Quantiles& wanted;
  Converter widen;
  Converter round;
  mutable std::atomic<bool> has_nan = false;
};

extern template struct QuantileCall<int32_t>;
extern template struct QuantileCall<int64_t>;

}  // namespace tenfold::cpu
