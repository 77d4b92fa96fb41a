// Extremes and searches. They compare integer keys, which put NaNs, zeros and subnormals in order.
#include <limits>

#include "core/operations.h"
#include "mlir/schema.h"

namespace tenfold::mlir {
namespace {

bool seeks_least(const Schema& schema) {
  return schema.reduction == kMin || schema.reduction == kArgMin;
}

// A key beyond those of all numbers. It is a NaN's, so a result that has it is a NaN.
int64_t far_key(const Floats& x, bool is_low) {
  const auto far = static_cast<int64_t>(x.format().magnitude_mask) - 1;
  return is_low ? -far : far;
}

// A NaN wins, or if it is omitted, loses to everything.
Term with_nans(const Schema& schema, const Reduction& call, const Floats& x, const Term& keys) {
  return where(x.is_nan(), far_key(x, seeks_least(schema) != call.omits_nans), keys);
}

// From bits to keys that put -0 below +0, and back again.
Term flip_negatives(const Term& bits, const FloatBits& format) {
  return bits ^ ((bits >> (8 * size_of(bits.dtype) - 1)) & format.magnitude_mask);
}

// Puts the bits of unsigned integers in signed order, and back again. They are not widened instead,
// since IREE fails to compile a search, or two passes, over what it has just widened.
Term flip_unsigned(const Term& bits, DType dtype) {
  return kind_of(dtype) == Kind::kSigned ? bits : bits ^ (INT64_MIN >> (64 - 8 * size_of(dtype)));
}

Term integer_keys(const Term& x) { return flip_unsigned(cast(x, signed_like(x.dtype)), x.dtype); }

// Whether each element has its result's key, a signed magnitude. No step is shared with the keys,
// or IREE would write that step to memory.
Term has_key(const Reduction& call, const Floats& x, const Term& key) {
  const FloatBits format = x.format();
  const Term magnitude = abs(key);
  const Term is_nan = magnitude > format.top;
  const Term bits = where(key < 0, magnitude | ~format.magnitude_mask, magnitude);
  const Term all_bits = key.function->literal(key.dtype, -1);
  const Term mask = where(is_nan | equal(key, 0), format.magnitude_mask, all_bits);
  const Term low = where(is_nan, format.top + 1, bits);
  const Term high = where(is_nan, format.magnitude_mask, bits);
  const Term seen = x.bits & call.spread(mask);
  const Term is_below = seen < call.spread(low);
  const Term is_above = seen > call.spread(high);
  // True only if it is neither, since it cannot be both.
  return equal(is_below, is_above);
}

Term integer_result(const Term& x, DType dtype) {
  return is_inexact(dtype) ? narrow(cast(x, DType::kFloat64), dtype) : cast(x, dtype);
}

Term result_from_bits(const Reduction& call, const Term& bits) {
  return convert(from_bits(bits, call.x.dtype), call.dtype);
}

Term result_from_integer_key(const Reduction& call, const Term& key) {
  return integer_result(cast(flip_unsigned(key, call.x.dtype), call.x.dtype), call.dtype);
}

// The same call on what the schema makes of each element before it compares them.
Reduction measured(const Schema& schema, Reduction call) {
  if (schema.before == same || kind_of(call.x.dtype) == Kind::kUnsigned) return call;
  if (call.floats) {
    call.floats->bits = schema.before(call.floats->signed_magnitude());
  } else {
    call.x = cast(schema.before(call.x), result_dtype(schema.op, call.x.dtype));
  }
  return call;
}

// Each element's index among those of its result.
Term positions(const Reduction& call) {
  Function& f = *call.x.function;
  const Value none = f.none();
  Term index = f.literal(DType::kInt64, 0);
  for (const int64_t axis : call.axes) {
    const Value size = f.size(call.x, axis);
    Term steps = f.apply("aten.arange", {size, f.scalar_type(DType::kInt64), none, none, none},
                         DType::kInt64, {call.x.shape[axis]});
    while (steps.shape.size() < call.x.shape.size() - axis) steps = unsqueeze(steps, 1);
    index = steps + f.apply("aten.mul.Scalar", {index, size}, DType::kInt64, index.shape);
  }
  return index;
}

}  // namespace

Results find_extreme(const Schema& schema, const Reduction& call) {
  if (!call.floats) {
    return {result_from_integer_key(call, call.reduce(schema.reduction, integer_keys(call.x)))};
  }
  const Floats& x = *call.floats;
  const Term keys = with_nans(schema, call, x, flip_negatives(x.bits, x.format()));
  return {result_from_bits(call, flip_negatives(call.reduce(schema.reduction, keys), x.format()))};
}

Results find_magnitude(const Schema& schema, const Reduction& call) {
  if (kind_of(call.x.dtype) == Kind::kUnsigned) return find_extreme(schema, call);
  const Term keys = call.floats ? call.skipping(call.floats->signed_magnitude(), 0) : call.x;
  const Term magnitudes = schema.before(keys);
  // The least integer's magnitude wraps to a negative number. One less wraps back, to the greatest.
  const Term found = call.reduce(schema.reduction, magnitudes - 1);
  // The greatest of nothing is the type's far end, where absmax gives 0.
  const Term greatest = where(found < 0, 0, found + 1);
  if (call.floats) return {result_from_bits(call, greatest)};
  return {integer_result(cast(greatest, result_dtype(schema.op, call.x.dtype)), call.dtype)};
}

Results find_index(const Schema& schema, const Reduction& of_elements) {
  const Reduction call = measured(schema, of_elements);
  const bool has_values = info(schema.op).results.size() > 1;
  // IREE compiles no search for a GPU, and a search gives no value.
  const bool can_search = call.target == Target::kCpu && !has_values;
  if (can_search && !call.floats) {
    return {integer_result(call.reduce(schema.reduction, integer_keys(call.x)), call.dtype)};
  }

  // One pass finds the extreme, and the next the first element that equals it. A search of the keys
  // themselves would be slower, since IREE would first write them all to memory.
  const Term keys = call.floats
                        ? with_nans(schema, call, *call.floats, call.floats->signed_magnitude())
                        : integer_keys(call.x);
  const Term best = call.reduce(seeks_least(schema) ? kMin : kMax, keys);
  const Term is_best =
      call.floats ? has_key(call, *call.floats, best) : equal(keys, call.spread(best));
  const auto or_nothing = [&](const Term& index) {
    if (!call.floats || !call.omits_nans) return index;
    return where(equal(best, far_key(*call.floats, !seeks_least(schema))), -1, index);
  };
  if (can_search) {
    const Term mark = call.x.function->literal(DType::kInt8, seeks_least(schema) ? -1 : 1);
    const Term index = call.reduce(schema.reduction, where(is_best, mark, 0));
    return {integer_result(or_nothing(index), call.dtype)};
  }

  // The index brings its element's sign with it, since the keys of the two zeros are equal.
  Term tagged = positions(call) << 1;
  if (has_values && call.floats) tagged = tagged | cast(call.floats->bits < 0, DType::kInt64);
  const Term first = call.reduce(kMin, where(is_best, tagged, std::numeric_limits<int64_t>::max()));
  const Term index = or_nothing(first >> 1);
  if (!has_values) return {integer_result(index, call.dtype)};
  if (!call.floats) return {result_from_integer_key(call, best), index};
  const Term sign = cast(first & 1, best.dtype) << (call.floats->format().width - 1);
  Term bits = abs(best) | sign;
  // If every element was omitted, the value so far is a NaN. absmax gives 0 there.
  if (call.omits_nans && !info(*operation(schema.op).seeks).needs_elements())
    bits = where(index < 0, 0, bits);
  return {result_from_bits(call, bits), index};
}

}  // namespace tenfold::mlir
