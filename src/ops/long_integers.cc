#include "ops/long_integers.h"

#include <algorithm>
#include <cmath>

#include "core/rehearsal.h"
#include "cpu/float_mode.h"

namespace tenfold {
namespace {

__extension__ using Wide = unsigned __int128;
__extension__ using SignedWide = __int128;

// A result that is this close to the true one is within the promise, and keeps its released bits.
constexpr double kTolerance = 0.99e-10;

constexpr auto kFirstSums = std::to_array<Wanted>({{Field::kKept, DType::kInt64},
                                                   {Field::kCentre, DType::kFloat64},
                                                   {Field::kSquares, DType::kFloat64}});

size_t place_in_stats(Field field) {
  const std::span<const ResultInfo> results = info(Op::kStats).results;
  return std::ranges::find(results, field, &ResultInfo::field) - results.begin();
}

// Puts the exact value in place of each variance or standard deviation that was spoilt.
template <class FirstSums>
void settle(const Call& call, Tensor& result, const FirstSums& first_sums) {
  auto* spreads = static_cast<double*>(result.data());
  ExactSums exact(call);
  for (int64_t i = 0; i < result.size(); ++i) {
    if (!first_sums(i).is_in_doubt()) continue;
    const auto [count, centre, deviations, squares] = exact.of(i).recentred();
    const double divisor = count - call.options().correction;
    if (divisor <= 0) continue;
    const double variance = (squares - deviations * (deviations / count)) / divisor;
    const double spread = call.op().op == Op::kVar ? variance : std::sqrt(variance);
    if (std::abs(spreads[i] - spread) > kTolerance * spread) spreads[i] = spread;
  }
}

}  // namespace

// Rounding moves a number by up to 2^-53 of itself, so a spread of 2^-18 of the centre is enough.
// The rest of the margin is for a centre that is not quite the mean.
bool CentredSums::is_in_doubt() const {
  const double enough = centre * 0x1p-14;
  return std::abs(centre) >= 0x1p52 && squares < std::min(count * enough * enough, 0x1p126);
}

CentredSums CentredSums::recentred() const {
  const double step = std::round(deviations / count);
  const double rest = deviations - count * step;
  return {count, centre + step, rest, squares - step * (deviations + rest)};
}

// The totals wrap at 128 bits, which the sums of an output in doubt do not reach about its mean.
CentredSums ExactSums::of(int64_t output) {
  if (!totals_) totals_.emplace(call_.run_for_integer_totals());
  const auto word = [&](size_t i) -> Wide {
    return static_cast<const uint64_t*>((*totals_)[i].data())[output];
  };
  const Wide count = word(0);
  if (count == 0) return {};  // another thread has changed the mask
  const Wide total = word(1) << 64 | word(2);
  const Wide squares = word(3) << 64 | word(4);
  const Wide bias = call_.input() == DType::kInt64 ? Wide{1} << 63 : 0;
  const auto centre = static_cast<double>(static_cast<SignedWide>(total / count - bias));
  const Wide pivot = static_cast<Wide>(static_cast<SignedWide>(centre)) + bias;
  const Wide deviations = total - pivot * count;
  return {.count = static_cast<double>(count),
          .centre = centre,
          .deviations = static_cast<double>(static_cast<SignedWide>(deviations)),
          .squares = static_cast<double>(squares - pivot * (total + deviations))};
}

Tensors moments_of_long_integers(const Call& call) {
  const cpu::DefaultFloatMode mode;
  const bool is_stats = call.op().op == Op::kStats;
  Tensors results = is_stats ? call.run_for_own() : call.run_for_own(kFirstSums);
  if (is_rehearsal(call.context())) {
    call.run_for_integer_totals();
    return results;
  }
  Tensor& spreads = results[is_stats ? place_in_stats(Field::kStd) : 0];
  const auto counts = results[is_stats ? place_in_stats(Field::kCount) : 1].values<int64_t>();
  const auto centres = results[is_stats ? place_in_stats(Field::kMean) : 2].values<double>();
  const auto sizes = (is_stats ? spreads : results[3]).values<double>();
  settle(call, spreads, [&](int64_t i) -> CentredSums {
    const auto count = static_cast<double>(counts[i]);
    return {count, centres[i], 0, is_stats ? count * sizes[i] * sizes[i] : sizes[i]};
  });
  return results;
}

}  // namespace tenfold
