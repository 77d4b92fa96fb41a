// Softmax and its relatives: a maximum, and then a total of exponentials. Included once per target.

namespace tenfold::HWY_NAMESPACE {

using cpu::Row;

// kExpScale * e^gap, for a gap from -inf to 0. For float32 it takes half the operations of
// logsumexp's, which may not fuse any.
template <class V>
TENFOLD_INLINE V power_of(V gap) {
  if constexpr (sizeof(typename V::Lane) == 8) {
    return scaled_exp(gap);
  } else {
    constexpr int kBias = 127 + 60;
    constexpr auto kLn2High = static_cast<float>(kLn2);
    constexpr const cpu::Polynomial& kSeries = cpu::kSingleExp;
    gap = greater(gap, V::splat(-kBias * kLn2High));  // where the exponent's field becomes 0
    V window = fused(gap, V::splat(1 / kLn2High), V::splat(0x1p23 + kBias));
    V whole = window - V::splat(0x1p23 + kBias);
    V rest = fused(whole, V::splat(kLn2High - kLn2), fused(whole, V::splat(-kLn2High), gap));
    V series = V::splat(kSeries.terms[kSeries.count - 1].high);
    TENFOLD_UNROLL
    for (int i = kSeries.count - 2; i >= 0; --i)
      series = fused(series, rest, V::splat(kSeries.terms[i].high));
    return fused(series, rest, V::splat(1)) *
           bits_as<float>(shift_left<23>(bits_as<uint32_t>(window)));
  }
}

// Adds up numbers from 0 to kExpScale in fixed point, which is exact in any order. So zeros may
// stand anywhere, and the width of a vector does not matter. Each is cut into a high and a low
// part, whose last bit is 2^-44 of the scale for float32, and 2^-102 for float64.
template <class T>
class FixedTotal {
 public:
  using V = Along<T>;
  static constexpr int64_t kRoom = 64 * V::kCount;  // elements between two calls of carry()

  TENFOLD_INLINE FixedTotal() : high_(Bits::splat(0)), low_(Bits::splat(0)) {}

  // Added to a rounder, a number leaves its multiple of the rounder's last bit in the low bits.
  TENFOLD_INLINE void add(V x) {
    V high = x + V::splat(kHighRounder);
    V low = (x - (high - V::splat(kHighRounder))) + V::splat(kLowRounder);
    high_ = high_ + (bits_as<Lane>(high) - bits_as<Lane>(V::splat(kHighRounder)));
    low_ = low_ + (bits_as<Lane>(low) - bits_as<Lane>(V::splat(kLowRounder)));
  }

  TENFOLD_INLINE void carry() {
    total_ += lanes_total(high_) * kStep + lanes_total(low_);
    high_ = low_ = Bits::splat(0);
  }

  // In units of the scale, less a whole number. That keeps the precision of a total close to it.
  TENFOLD_INLINE double less(int whole) const {
    const __int128 rest = total_ - whole * kStep * kStep;
    // The parts convert exactly, and without a call, up to a total of 2^12 or so.
    constexpr double kUnit = 1 / static_cast<double>(kStep);
    return (static_cast<double>(static_cast<int64_t>(rest / (kStep * kSplit))) * kSplit +
            static_cast<double>(static_cast<int64_t>(rest % (kStep * kSplit))) * kUnit) *
           kUnit;
  }

 private:
  using Lane = Signed<sizeof(T)>;
  using Bits = Along<Lane>;
  static constexpr __int128 kStep = int64_t{1} << (sizeof(T) == 8 ? 51 : 22);
  static constexpr int kSplit = 1 << 11;
  static constexpr T kHighRounder = 2 * kExpScale;
  static constexpr T kLowRounder = 3 * kExpScale / static_cast<T>(kStep);

  TENFOLD_INLINE static __int128 lanes_total(Bits x) {
    auto wide = widen<int64_t>(x);
    if constexpr (sizeof(T) == 4) {
      return hn::GetLane(hn::SumOfLanes(Along<int64_t>::Tag(), (wide.low + wide.high).raw));
    } else {
      return hn::GetLane(hn::SumOfLanes(Along<int64_t>::Tag(), wide.raw));
    }
  }

  Bits high_;
  Bits low_;
  __int128 total_ = 0;
};

// The greatest of the vectors that it is shown, or NaN if they hold one.
template <class T>
class Greatest {
 public:
  using V = Along<T>;
  TENFOLD_INLINE Greatest() : best_(V::splat(-kInfinity)), nans_(V::splat(0)) {}

  TENFOLD_INLINE void see(V x, V y) {
    best_ = greater(best_, greater(x, y));
    nans_ = nans_ | either_is_nan(x, y);
  }
  // Adding 0 makes a zero positive, whichever one an instruction set prefers.
  TENFOLD_INLINE T value() const {
    return in_no_lane(nans_) ? hn::GetLane(hn::MaxOfLanes(typename V::Tag(), best_.raw)) + T{0}
                             : static_cast<T>(kNaN);
  }

 private:
  V best_;
  V nans_;
};

template <class Format>
TENFOLD_INLINE Computed<Format> greatest_of(const std::byte* row, int64_t length) {
  using V = Along<Computed<Format>>;
  Greatest<Computed<Format>> greatest;
  int64_t done = 0;
  for (; done + 2 * V::kCount <= length; done += 2 * V::kCount) {
    greatest.see(load_floats<Format>(row, done), load_floats<Format>(row, done + V::kCount));
  }
  each_vector<V>(length - done, [&](int64_t i, auto extent) TENFOLD_LAMBDA {
    V x = filled(load_floats<Format>(row, done + i, extent), extent, -kInfinity);
    greatest.see(x, x);
  });
  return greatest.value();
}

// Calls take(index, gap, power) for each vector, with how far it is below the greatest and
// kExpScale times the exponential of that. Adds up what it is given in `totals`, of which the first
// is that of the powers.
template <class Format, class T, int kTotals, class Take>
TENFOLD_INLINE void add_powers(const Row& row, T greatest, FixedTotal<T> (&totals)[kTotals],
                               const Take& take) {
  using V = Along<T>;
  const std::byte* const in = row.in;
  const std::byte* const next = row.next;
  const int64_t length = row.length;
  for (int64_t begin = 0; begin < length; begin += FixedTotal<T>::kRoom) {
    each_vector<V>(
        std::min(FixedTotal<T>::kRoom, length - begin), [&](int64_t i, auto extent) TENFOLD_LAMBDA {
          __builtin_prefetch(next + (begin + i) * kSizeOf<Format>, 0, 2);
          V gap = filled(load_floats<Format>(in, begin + i, extent), extent, -kInfinity) -
                  V::splat(greatest);
          V power = power_of(gap);
          totals[0].add(power);
          take(begin + i, gap, power);
        });
    TENFOLD_UNROLL
    for (int i = 0; i < kTotals; ++i) totals[i].carry();
  }
}

template <class Format, class T>
TENFOLD_INLINE T log_of_total(const Row& row, T greatest) {
  FixedTotal<T> totals[1];
  add_powers<Format>(row, greatest, totals, [](int64_t, Along<T>, Along<T>) TENFOLD_LAMBDA {});
  return static_cast<T>(log_one_plus({totals[0].less(1)}).value);
}

template <class Format, class T>
void fill_row(std::byte* out, int64_t length, T value) {
  each_vector<Along<T>>(length, [=](int64_t i, auto extent) TENFOLD_LAMBDA {
    store_floats<Format>(out, i, Along<T>::splat(value), extent);
  });
}

template <class Format, class T>
void softmax_of(const Row& row, T greatest) {
  using V = Along<T>;
  T* const powers = reinterpret_cast<T*>(row.scratch);
  std::byte* const out = row.out;
  FixedTotal<T> totals[1];
  add_powers<Format>(row, greatest, totals, [=](int64_t i, V /*gap*/, V power) TENFOLD_LAMBDA {
    __builtin_prefetch(out + i * kSizeOf<Format>, 1);
    store_vector(powers + i, power);
  });
  const V share = V::splat(static_cast<T>(1 / (kExpScale * totals[0].less(0))));
  each_vector<V>(row.length, [=](int64_t i, auto extent) TENFOLD_LAMBDA {
    store_floats<Format>(out, i, load_vector(powers + i) * share, extent);
  });
}

template <class Format, class T>
void log_softmax_of(const Row& row, T greatest) {
  using V = Along<T>;
  const V log_total = V::splat(log_of_total<Format>(row, greatest));
  each_vector<V>(row.length,
                 [=, in = row.in, out = row.out](int64_t i, auto extent) TENFOLD_LAMBDA {
                   V gap = load_floats<Format>(in, i, extent) - V::splat(greatest);
                   store_floats<Format>(out, i, gap - log_total, extent);
                 });
}

template <class Format, class T>
T token_logprob_of(const Row& row, T greatest, int64_t id) {
  const T logit = hn::GetLane(load_floats<Format>(row.in, id, Part{1}).raw);
  return (logit - greatest) - log_of_total<Format>(row, greatest);
}

// Each power times its distance from the greatest is below the scale too.
template <class Format, class T>
T entropy_of(const Row& row, T greatest) {
  using V = Along<T>;
  FixedTotal<T> totals[2];
  add_powers<Format>(row, greatest, totals, [&](int64_t /*index*/, V gap, V power) TENFOLD_LAMBDA {
    totals[1].add(power * lesser(absolute(gap), V::splat(1000)));  // not 0 times infinity
  });
  return static_cast<T>(log_one_plus({totals[0].less(1)}).value +
                        totals[1].less(0) / totals[0].less(0));
}

template <class Format>
void map_logits(const cpu::RowsCall& call, const Row& row) {
  using T = Computed<Format>;
  using enum detail::RowOp;
  const bool is_one_number = call.op == kTokenLogprobs || call.op == kEntropy;
  const auto give = [&](T value) TENFOLD_LAMBDA {
    is_one_number ? fill_row<Plain<T>>(row.out, 1, value)
                  : fill_row<Format>(row.out, row.length, value);
  };
  if (call.op == kTokenLogprobs && call.ids[row.index] < 0) return give(0);
  const T greatest = greatest_of<Format>(row.in, row.length);
  if (greatest == -kInfinity && !call.needs_a_logit) {
    return give(call.op == kSoftmax || call.op == kEntropy ? 0 : greatest);
  }
  if (!std::isfinite(greatest)) return give(kNaN);
  if (call.op == kSoftmax) return softmax_of<Format>(row, greatest);
  if (call.op == kLogSoftmax) return log_softmax_of<Format>(row, greatest);
  give(call.op == kEntropy ? entropy_of<Format>(row, greatest)
                           : token_logprob_of<Format>(row, greatest, call.ids[row.index]));
}

}  // namespace tenfold::HWY_NAMESPACE
