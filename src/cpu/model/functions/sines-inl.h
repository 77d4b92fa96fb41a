// The sine and the cosine. Included once per target.

namespace tenfold::HWY_NAMESPACE {

// Below this, a number of quarter turns times a part of pi / 2 is exact.
inline constexpr double kLargeAngle = 0x1p20;

// An angle as whole quarter turns, of which only the last two bits count, and a part of one.
struct Quarters {
  double whole;
  cpu::Constant part;
};

// Multiplies the significand by the 192 bits of 2 / pi that matter: earlier ones add whole turns.
inline Quarters quarters_of_large(double angle) {
  using Wide = unsigned __int128;
  const auto bits = std::bit_cast<uint64_t>(angle);
  const uint64_t significand = bits % (uint64_t{1} << 52) + (uint64_t{1} << 52);
  const int skipped = static_cast<int>(bits >> 52) - 1075 + 62;  // the table begins with 64 zeros
  const auto word = [skipped](int i) {
    const uint64_t* from = &cpu::kTwoOverPi[skipped / 64 + i];
    return static_cast<uint64_t>((Wide{from[0]} << 64 | from[1]) << skipped % 64 >> 64);
  };
  const Wide turns = (Wide{significand * word(0)} << 64) + Wide{significand} * word(1) +
                     (Wide{significand} * word(2) >> 64);
  const __int128 part = static_cast<__int128>(turns << 2) / 4;
  const auto high = static_cast<double>(part);
  const auto low = static_cast<double>(part - static_cast<__int128>(high));
  return {static_cast<double>((turns + (Wide{1} << 125)) >> 126),
          {high * 0x1p-126, low * 0x1p-126}};
}

// The sine of |x| and some more quarter turns.
template <class N, class V = PartOf<N>>
TENFOLD_INLINE V sine_after(V x, double quarters) {
  V size = absolute(x);
  V whole = nearest_whole(size * V::splat(1 / cpu::kHalfPi.high));
  N rest = lift<N>(size);
  for (const double part : cpu::kHalfPiParts) rest = rest - lift<N>(whole * V::splat(part));

  auto is_large = both(V::splat(kLargeAngle) < size, size < V::splat(kInfinity));
  if (!in_no_lane(is_large)) {
    std::array<std::array<double, V::kCount>, 3> lanes{};
    const auto bytes = [&lanes](int i) { return reinterpret_cast<std::byte*>(lanes[i].data()); };
    select(is_large, size, V::splat(kLargeAngle)).store(bytes(0));
    for (int i = 0; i < V::kCount; ++i) {
      const Quarters found = quarters_of_large(lanes[0][i]);
      lanes[0][i] = found.whole;
      lanes[1][i] = found.part.high;
      lanes[2][i] = found.part.low;
    }
    N part = lift<N>(V::load(bytes(1))) + lift<N>(V::load(bytes(2)));
    whole = select(is_large, V::load(bytes(0)), whole);
    rest = select(is_large, part * constant<N>(cpu::kHalfPi), rest);
  }

  using Bits = As<uint64_t, V>;
  Bits quadrant = bits_as<uint64_t>(whole + V::splat(kRounder + quarters));
  N square = rest * rest;
  V sine = rounded(rest * polynomial<N, cpu::kNarrowSin, cpu::kWideSin>(square));
  V cosine = rounded(polynomial<N, cpu::kNarrowCos, cpu::kWideCos>(square));
  return select((quadrant & Bits::splat(1)) == Bits::splat(0), sine, cosine) ^
         sign_of(bits_as<double>(shift_left<62>(quadrant)));
}

template <class N>
TENFOLD_INLINE PartOf<N> sin_of(PartOf<N> x) {
  return sine_after<N>(x, 0) ^ sign_of(x);
}

template <class N>
TENFOLD_INLINE PartOf<N> cos_of(PartOf<N> x) {
  return sine_after<N>(x, 1);
}

}  // namespace tenfold::HWY_NAMESPACE
