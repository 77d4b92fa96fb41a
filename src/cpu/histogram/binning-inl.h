// Turns elements into the bits of their bins, and counts those. Included once per target.

namespace tenfold::HWY_NAMESPACE {

inline constexpr int kBins = std::tuple_size_v<cpu::Histogram>;
inline constexpr int64_t kBinnedAtOnce = BitCounters::kBatch * Words::kCount;

// A place is from 0 to about kBins, or else is not finite and gets no bit.
TENFOLD_INLINE BinBits bits_of_bins(Along<float> place) {
  using Bins = Along<int32_t>;
  const Words one = Words::splat(1);
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  // These turn what is not finite into the least integer, and give 0 for a shift out of range.
#if HWY_TARGET == HWY_AVX3
  const Bins whole{{_mm512_cvttps_epi32(place.raw.raw)}};
  const auto bit = [&](Bins at) { return Words{{_mm512_sllv_epi32(one.raw.raw, at.raw.raw)}}; };
#else
  const Bins whole{{_mm256_cvttps_epi32(place.raw.raw)}};
  const auto bit = [&](Bins at) { return Words{{_mm256_sllv_epi32(one.raw.raw, at.raw.raw)}}; };
#endif
  const Bins bin = lesser(whole, Bins::splat(kBins - 1));
  return {bit(bin), bit(bin ^ Bins::splat(32))};
#else
  const Bins bin = lesser(Bins{hn::ConvertTo(Bins::Tag(), place.raw)}, Bins::splat(kBins - 1));
  const Words bit =
      if_else_zero(absolute(place) < Along<float>::splat(2 * kBins),
                   Words{hn::Shl(one.raw, bits_as<uint32_t>(bin & Bins::splat(31)).raw)});
  const Words low = if_else_zero(bin < Bins::splat(32), bit);
  return {low, bit ^ low};
#endif
}

// One batch of elements of a float dtype.
template <DType kDType>
class Binning {
  using Real = std::conditional_t<kDType == DType::kFloat64, double, float>;
  using Reals = As<Real, Words>;
  using Floats = Along<float>;

 public:
  TENFOLD_INLINE explicit Binning(cpu::BinRange range) {
    // A power of two keeps both the width of the range and its inverse finite.
    constexpr int kTop = std::numeric_limits<Real>::max_exponent;
    const double width = range.high - range.low;
    const int shift = width > std::ldexp(1.0, kTop - 16)   ? -32
                      : width < std::ldexp(1.0, 16 - kTop) ? 64
                                                           : 0;
    const double factor = width == 0 ? 0 : std::ldexp(1.0, shift);
    factor_ = static_cast<Real>(factor);
    low_ = static_cast<Real>(range.low * factor);
    bins_per_unit_ =
        static_cast<Real>(width == 0 ? 0 : kBins / (range.high * factor - range.low * factor));
  }

  TENFOLD_INLINE BinBits operator()(int vector) const {
    constexpr int kBytes = Words::kCount * size_of(kDType);
    constexpr int64_t kAhead = cpu::kPageBytes;
    const std::byte* from = batch + vector * kBytes;
    for (int line = 0; line < kBytes && vector * kBytes % cpu::kCacheLine == 0;
         line += cpu::kCacheLine)
      __builtin_prefetch(
          reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(from) + kAhead + line));
    const Reals offset = load(from) * Reals::splat(factor_) - Reals::splat(low_);
    return bits_of_bins(as_floats(offset * Reals::splat(bins_per_unit_)));
  }

  const std::byte* batch = nullptr;

 private:
  TENFOLD_INLINE static Reals load(const std::byte* from) {
    if constexpr (Element<kDType>::kMinifloat) {
      return load_elements<Minifloat<kDType>, Reals>(from);
    } else {
      return Reals::load(from);
    }
  }

  TENFOLD_INLINE static Floats as_floats(Reals x) {
    if constexpr (std::is_same_v<Real, double>) {
      return narrow(x);
    } else {
      return x;
    }
  }

  Real factor_;
  Real low_;
  Real bins_per_unit_;
};

// The elements are of kDType, or of an integer `dtype` that is converted to it.
template <DType kDType>
void count_as(const std::byte* data, DType dtype, int64_t count, cpu::BinRange range,
              cpu::Histogram& counts) {
  constexpr int64_t kMostCounted = BitCounters::kMostBatches * kBinnedAtOnce;
  const cpu::Converter convert(kDType, dtype, kTargetIsa);
  alignas(cpu::kCacheLine) std::array<std::byte, kBinnedAtOnce * size_of(kDType)> staged;
  Binning<kDType> binning(range);
  for (int64_t done = 0; done < count;) {
    BitCounters counters;
    for (const int64_t end = std::min(count, done + kMostCounted); done < end;
         done += kBinnedAtOnce) {
      const int64_t length = std::min(kBinnedAtOnce, end - done);
      binning.batch = data + done * size_of(dtype);
      if (dtype != kDType || length < kBinnedAtOnce) [[unlikely]] {
        convert(staged.data(), binning.batch, length);
        // In every float format, all ones is a NaN.
        std::fill(staged.begin() + length * size_of(kDType), staged.end(), std::byte{0xFF});
        binning.batch = staged.data();
      }
      counters.add_batch(binning);
    }
    counters.add_counts_to(counts);
  }
}

inline void count_in_bins(const std::byte* data, DType dtype, int64_t count, cpu::BinRange range,
                          cpu::Histogram& counts) {
  using enum DType;
  const auto kernel = dtype == kFloat16                          ? count_as<kFloat16>
                      : dtype == kBFloat16                       ? count_as<kBFloat16>
                      : dtype == kFloat8E4M3FN                   ? count_as<kFloat8E4M3FN>
                      : dtype == kFloat8E5M2                     ? count_as<kFloat8E5M2>
                      : dtype == kFloat32 || size_of(dtype) <= 2 ? count_as<kFloat32>
                                                                 : count_as<kFloat64>;
  kernel(data, dtype, count, range, counts);
}

}  // namespace tenfold::HWY_NAMESPACE
