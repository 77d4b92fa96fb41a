// bfloat16 products at twice the pace, with the same bits. Included once per target.
//
// AVX512_BF16 has an instruction that is two fused multiply-adds, of the upper halves of its lanes
// and then of the lower ones. But it flushes subnormals, so the packing rules those out.

#if HWY_TARGET == HWY_AVX3
namespace tenfold::HWY_NAMESPACE {

struct PairStep {
  using Format = Plain<float>;  // two bfloat16s travel as one of these
  static constexpr bool kFetches = false;
  TENFOLD_INLINE static Along<float> add(Along<float> a, Along<float> b, Along<float> sum) {
    __m512 raw = sum.raw.raw;  // given a member, GCC would keep all the sums in memory
    asm("vdpbf16ps %2, %1, %0" : "+v"(raw) : "v"(a.raw.raw), "v"(b.raw.raw));
    return {{raw}};
  }
};

// Products of numbers from 2^-56 up are multiples of 2^-126, and so are their rounded sums.
class SmallNumberWatch {
 public:
  TENFOLD_INLINE SmallNumberWatch() : least_(Halves::splat(UINT16_MAX)) {}

  TENFOLD_INLINE Along<float> seen(Along<uint32_t> pairs) {
    const Halves halves{hn::BitCast(Halves::Tag(), pairs.raw)};
    least_ = lesser(least_, shift_left<1>(halves) - Halves::splat(1));  // a zero wraps round
    return bits_as<float>(pairs);
  }
  TENFOLD_INLINE bool saw_none() const {
    return in_no_lane(least_ < Halves::splat(((127 - 56) << 8) - 1));
  }

 private:
  using Halves = Along<uint16_t>;
  Halves least_;
};

TENFOLD_INLINE Along<uint32_t> with_halves_swapped(Along<uint32_t> pairs) {
  return {hn::RotateRight<16>(pairs.raw)};
}

// Packs a and b with two steps of the depth in a lane. Both return false for a number that is too
// small, and the second for a layout that it cannot read in vectors.
struct PairPacker {
  using Step = PairStep;
  static constexpr int64_t kDepthPerStep = 2;

  static bool needs_staging(const Matrix& /*a*/) { return true; }

  static bool pack_a(float* to, int64_t to_stride, Matrix a, int64_t rows, int64_t depth) {
    using V = Along<uint32_t>;
    SmallNumberWatch watch;
    for (int64_t row = 0; row < rows; ++row, to += to_stride, a.data += a.row_stride) {
      each_vector<V>(depth / 2, [&](int64_t i, auto extent) TENFOLD_LAMBDA {
        __builtin_prefetch(a.data + kTileRows * a.row_stride + 4 * i, 0, 2);
        store_vector(to + i, watch.seen(with_halves_swapped(load_bits<V>(a.data + 4 * i, extent))));
      });
    }
    return watch.saw_none();
  }

  static bool pack_b(float* to, Matrix b, int64_t depth, int64_t columns) {
    using V = Along<float>;
    SmallNumberWatch watch;
    if (b.has_runs_in_columns() && depth / 2 >= kSquareDepth<Plain<float>>) {
      transpose_into<Plain<float>>(to, kPanel<float>, b, depth / 2, columns,
                                   [&](V x) TENFOLD_LAMBDA {
                                     return watch.seen(with_halves_swapped(bits_as<uint32_t>(x)));
                                   });
      return watch.saw_none();
    }
    if (!b.has_runs_in_rows()) return false;
    for (int64_t k = 0; k < depth; k += 2, to += kPanel<float>) {
      each_vector<V>(columns, [&](int64_t i, auto extent) TENFOLD_LAMBDA {
        auto first = bits_as<uint32_t>(load_floats<BFloat16>(b.from(k, 0).data, i, extent));
        auto second = bits_as<uint32_t>(load_floats<BFloat16>(b.from(k + 1, 0).data, i, extent));
        store_vector(to + i, watch.seen(first | shift_right<16>(second)));
      });
    }
    return watch.saw_none();
  }
};

// The manuals do not promise the order, so this checks it, on numbers whose sums round. Only on
// AMD's processors is the instruction known to be quicker than two others.
inline bool pairs_keep_the_chain() {
  if (!__builtin_cpu_is("amd") || !__builtin_cpu_supports("avx512bf16")) return false;
  using Bits = Along<uint32_t>;
  Bits state = lane_numbers<Bits>();
  const auto draw = [&state]() TENFOLD_LAMBDA {
    state = state * Bits::splat(0x9E3779B1) + Bits::splat(12345);
    state = state ^ shift_right<15>(state);
    return bits_as<float>((state & Bits::splat(0x87FF87FF)) | Bits::splat(0x38003800));
  };
  auto paired = Along<float>::splat(0);
  auto chain = paired;
  for (int step = 0; step < 64; ++step) {
    auto a = draw();
    auto b = draw();
    paired = PairStep::add(a, b, paired);
    chain = fused(half_of<BFloat16, 1>(a), half_of<BFloat16, 1>(b), chain);
    chain = fused(half_of<BFloat16, 0>(a), half_of<BFloat16, 0>(b), chain);
    if (!in_all_lanes(paired == chain)) return false;
  }
  return true;
}

inline bool suits_pairs(const cpu::Product& product) {
  static const bool kCan = pairs_keep_the_chain();
  const Matrix& a = product.a;
  const Matrix& b = product.b;
  return kCan && a.dtype == DType::kBFloat16 && b.dtype == DType::kBFloat16 &&
         product.depth % 2 == 0 && a.has_runs_in_rows();
}

}  // namespace tenfold::HWY_NAMESPACE
#endif
