// Sums, means and norms. IREE adds in long chains, so they are made in a way that no order spoils.
#include <limits>

#include "mlir/schema.h"

namespace tenfold::mlir {
namespace {

// A float64 chain of n terms is within n * 2^-53 of the sum of their magnitudes.
constexpr int64_t kLongestChain = 4096;
constexpr int64_t kLongestChainForNarrowResults = int64_t{1} << 32;

// float64 would round the elements themselves. So each third of their bits is summed as an integer.
Term exact_total(const Reduction& call) {
  constexpr int kWidth = 22;
  constexpr int64_t kMask = (int64_t{1} << kWidth) - 1;
  const Term low = call.reduce(kSum, call.x & kMask);
  const Term middle = call.reduce(kSum, (call.x >> kWidth) & kMask) + (low >> kWidth);
  Term total = cast(call.reduce(kSum, call.x >> 2 * kWidth) + (middle >> kWidth), DType::kFloat64);
  for (const Term& digit : {middle, low}) {
    total = total * (kMask + 1) + cast(digit & kMask, DType::kFloat64);
  }
  return total;
}

// As float64.
Term count_kept(const Reduction& call) {
  Function& f = *call.x.function;
  if (!call.floats || !call.omits_nans) {
    const Value count = f.count(call.x, call.axes);
    return cast(f.apply("prim.NumToTensor.Scalar", {count}, DType::kInt64, {}), DType::kFloat64);
  }
  const Term one = f.literal(DType::kInt64, 1);
  return cast(call.reduce(kSum, call.skipping(one, 0)), DType::kFloat64);
}

// That of each result's largest finite float64, but such that its negative is normal too.
Term largest_exponent(const Reduction& call, const Floats& x) {
  const Term field = x.magnitude() >> kFloat64Bits.fraction_bits;
  const Term largest = call.reduce(kMax, where(x.magnitude() < kFloat64Bits.top, field, 0));
  return clamp(largest, 1, 2 * kFloat64Bits.bias - 1) - kFloat64Bits.bias;
}

// IREE would repeat a conversion in each pass over the terms, and then fail to compile it for a
// GPU. It does not look through views that have work between them.
Term stored(const Term& x) { return from_bits(with_bits(x).bits, x.dtype).values; }

bool is_exact_in_float64(const Schema& schema, DType dtype) {
  return !is_inexact(dtype) && size_of(dtype) <= (schema.op == Op::kNorm2 ? 1 : 2);
}

}  // namespace

Term add_precisely(const Reduction& call, std::string_view op, const Term& x) {
  if (!call.may_be_longer_than(kLongestChain)) return call.reduce(op, x);
  const Term terms = call.target == Target::kCpu ? x : stored(x);
  // Adding and then subtracting a number larger than any partial sum rounds each term to a grid on
  // which all those sums are exact. What that leaves over is too small for its errors to count.
  const Term bound = call.reduce(kSum, abs(terms));
  const Term is_finite = bound < std::numeric_limits<double>::infinity();
  const Term pivot = call.spread(where(is_finite, bound * 4, 0));
  const Term coarse = (terms + pivot) - pivot;
  const Term rest = call.reduce(op, terms - coarse);
  return call.reduce(op, coarse) + where(is_finite, rest, 0);
}

Results wrap_around(const Schema& schema, const Reduction& call) {
  const Term elements = schema.before(cast(call.x, DType::kInt64));
  return {cast(call.reduce(schema.reduction, elements), call.dtype)};
}

Results add_up(const Schema& schema, const Reduction& call) {
  if (!is_inexact(call.dtype)) return wrap_around(schema, call);
  const bool is_mean = schema.reduction == kMean;
  if (is_mean && call.x.dtype == DType::kInt64) {
    const Term total = exact_total(call);
    return {narrow(total / count_kept(call), call.dtype)};
  }

  // Narrower numbers, and their squares, can be summed within float64's range. Its own cannot.
  Term elements = call.skipping(call.wide(), 0);
  std::optional<Term> exponent;
  if (call.floats && call.x.dtype == DType::kFloat64) {
    exponent = largest_exponent(call, *call.floats);
    elements = elements * call.spread(power_of_two(*exponent * -1));
  }

  const bool counts = is_mean && call.omits_nans;
  const std::string_view op = counts ? kSum : schema.reduction;
  const bool needs_care = call.dtype == DType::kFloat64
                              ? !is_exact_in_float64(schema, call.x.dtype)
                              : call.length() > kLongestChainForNarrowResults;
  const Term terms = schema.before(elements);
  Term result = schema.after(needs_care ? add_precisely(call, op, terms) : call.reduce(op, terms));
  if (counts) result = result / count_kept(call);
  if (exponent) result = result * power_of_two(*exponent);
  return {narrow(result, call.dtype)};
}

}  // namespace tenfold::mlir
