#include "cpu/compare/differences.h"

#include <algorithm>
#include <bit>
#include <limits>

namespace tenfold::cpu {
namespace {

// The same number, with an even exponent and a value whose square is in range.
Scaled moderate(Scaled x) {
  if (x.value == 0 || (std::fabs(x.value) > 0x1p-400 && std::fabs(x.value) < 0x1p400)) return x;
  const int shift = std::ilogb(x.value) & ~1;
  return {std::ldexp(x.value, -shift), x.exponent + shift};
}

double times_power_of_two(double value, int exponent) {
  return exponent == 0 ? value : std::ldexp(value, exponent);
}

double relative_norm(Scaled gaps, Scaled b) {
  if (gaps.value == 0) return 0;
  return times_power_of_two(std::sqrt(gaps.value / b.value), (gaps.exponent - b.exponent) / 2);
}

double cosine(Scaled cross, Scaled a, Scaled b) {
  if (a.value == 0 || b.value == 0) return std::numeric_limits<double>::quiet_NaN();
  return std::clamp(times_power_of_two(cross.value / std::sqrt(a.value * b.value),
                                       cross.exponent - (a.exponent + b.exponent) / 2),
                    -1.0, 1.0);
}

}  // namespace

void Scaled::add_unlike(Scaled other) {
  if (other.value == 0) return;
  if (value == 0 || exponent < other.exponent) std::swap(*this, other);
  value += std::ldexp(other.value, other.exponent - exponent);
}

std::array<int64_t, detail::kComparisonTypes.size()> Differences::finish(int64_t count) const {
  const auto bits = [](double value) { return std::bit_cast<int64_t>(value); };
  const Scaled b = moderate(sums[kSquaresOfB]);
  return {count,
          mismatches,
          first_mismatch,
          bits(std::max(absolute.value, 0.0)),
          absolute.index,
          bits(std::max(relative.value, 0.0)),
          relative.index,
          bits(relative_norm(moderate(sums[kGapSquares]), b)),
          bits(cosine(moderate(sums[kCrossProducts]), moderate(sums[kSquaresOfA]), b)),
          flushed};
}

}  // namespace tenfold::cpu
