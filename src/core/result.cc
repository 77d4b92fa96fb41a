#include "core/result.h"

#include <string>
#include <utility>

#include "core/layout.h"
#include "core/operations.h"

namespace tenfold {
namespace {

constexpr DType total_of(DType dtype) {
  if (is_inexact(dtype)) return size_of(dtype) == 1 ? DType::kFloat32 : dtype;
  return kind_of(dtype) == Kind::kUnsigned ? DType::kUInt64 : DType::kInt64;
}

constexpr DType float_of(DType dtype) {
  return is_inexact(dtype) ? total_of(dtype) : DType::kFloat64;
}

// What NumPy promotes the two to, as far as a mean can tell. The weights are real.
DType common_type(DType input, DType weights) {
  using enum DType;
  if (!is_inexact(input) && !is_inexact(weights)) return kFloat64;
  const auto as_float = [](DType dtype, DType other) {
    if (is_inexact(dtype)) return real_of(dtype);
    return size_of(dtype) == 1 ? real_of(other) : size_of(dtype) == 2 ? kFloat32 : kFloat64;
  };
  DType narrow = as_float(input, weights);
  DType wide = as_float(weights, input);
  if (size_of(narrow) > size_of(wide)) std::swap(narrow, wide);
  const bool holds =
      narrow == wide || size_of(wide) >= 4 || (wide == kBFloat16 && size_of(narrow) == 1);
  const DType real = holds ? wide : kFloat32;
  return kind_of(input) == Kind::kComplex ? *dtype_with(Kind::kComplex, 2 * size_of(real)) : real;
}

[[gnu::noinline]] DType weighted_type(DType input, DType weights) {
  check_dtype(weights, "weights");
  if (kind_of(weights) == Kind::kComplex) {
    throw Error(ErrorCode::kInvalidType,
                "weights: expected a real dtype, got " + std::string(info(weights).name));
  }
  return float_of(common_type(input, weights));
}

constexpr DType apply(TypeRule rule, DType input) {
  switch (rule) {
    case TypeRule::kSame:
      return input;
    case TypeRule::kMagnitude:
      return kind_of(input) == Kind::kSigned ? *dtype_with(Kind::kUnsigned, size_of(input))
                                             : real_of(input);
    case TypeRule::kTotal:
      return total_of(input);
    case TypeRule::kRealTotal:
      return total_of(real_of(input));
    case TypeRule::kFloat:
      return float_of(input);
    case TypeRule::kRealFloat:
      return float_of(real_of(input));
    case TypeRule::kBool:
      return DType::kBool;
    case TypeRule::kFloat64:
      return DType::kFloat64;
    case TypeRule::kUInt64:
      return DType::kUInt64;
    case TypeRule::kInt64:
      break;
  }
  return DType::kInt64;
}

// By rule and input. Every call looks its type up twice.
constexpr auto kNaturalTypes = [] {
  std::array<std::array<DType, kDTypes.size()>, static_cast<size_t>(TypeRule::kUInt64) + 1> table{};
  for (size_t rule = 0; rule < table.size(); ++rule) {
    for (size_t input = 0; input < kDTypes.size(); ++input)
      table[rule][input] = apply(static_cast<TypeRule>(rule), static_cast<DType>(input));
  }
  return table;
}();

AxisSet axes_that_give(std::span<const int64_t> shape, std::span<const int64_t> out_shape) {
  AxisSet reduced;
  bool fits = out_shape.size() == shape.size();
  for (size_t i = 0; fits && i < shape.size(); ++i) {
    reduced[i] = out_shape[i] != shape[i];
    fits = !reduced[i] || out_shape[i] == 1;
  }
  if (!fits) {
    throw Error(ErrorCode::kInvalidValue, "out_shape: expected the rank of " + describe(shape) +
                                              ", with each size the same or 1, got " +
                                              describe(out_shape));
  }
  return reduced;
}

// These stay out of line, so that a tiny call does not make room for their strings.
[[noreturn, gnu::noinline]] void refuse_result(Op op) {
  throw Error(ErrorCode::kInvalidValue, "result: " + std::string(info(op).name) + " has only " +
                                            std::to_string(info(op).results.size()));
}

[[noreturn, gnu::noinline]] void refuse_complex(Op op, DType input) {
  throw Error(ErrorCode::kInvalidType, "x: " + std::string(info(op).name) +
                                           " expected a real dtype, got " +
                                           std::string(info(input).name));
}

[[noreturn, gnu::noinline]] void refuse_dtype(Op op, DType input, DType natural, DType given) {
  const char* expected = kind_of(natural) == Kind::kComplex ? "complex" : "float or complex";
  throw Error(ErrorCode::kInvalidType, "dtype: expected a " + std::string(expected) +
                                           " type for the " + std::string(info(op).name) + " of " +
                                           std::string(info(input).name) + ", got " +
                                           std::string(info(given).name));
}

[[gnu::noinline]] DType checked_index_dtype(DType dtype) {
  check_dtype(dtype, "index_dtype");
  if (is_index_dtype(dtype)) return dtype;
  throw Error(ErrorCode::kInvalidType,
              "index_dtype: expected int64, int32 or uint32, got " + std::string(info(dtype).name));
}

}  // namespace

DType result_dtype(Op op, DType input, const Options& options, size_t result) {
  check_dtype(input, "x");
  const std::span<const ResultInfo> results = info(op).results;
  if (result >= results.size()) refuse_result(op);
  if (kind_of(input) == Kind::kComplex && operation(op).of_complex == OfComplex::kRefused) {
    refuse_complex(op, input);
  }
  const DType natural = options.weights
                            ? weighted_type(input, options.weights->dtype)
                            : kNaturalTypes[static_cast<size_t>(results[result].type_rule)]
                                           [static_cast<size_t>(input)];
  if (results[result].field == Field::kIndex && (result > 0 || !options.dtype))
    return options.index_dtype ? checked_index_dtype(*options.index_dtype) : natural;
  if (!options.dtype) return natural;
  check_dtype(*options.dtype, "dtype");
  if (is_inexact(natural) && kind_of(*options.dtype) < kind_of(natural)) {
    refuse_dtype(op, input, natural, *options.dtype);
  }
  return *options.dtype;
}

Dims list_of(AxisSet axes, size_t rank) {
  Dims list;
  for (size_t i = 0; i < rank; ++i) {
    if (axes[i]) list.push_back(static_cast<int64_t>(i));
  }
  return list;
}

AxisSet reduced_axes(std::span<const int64_t> shape, const Options& options) {
  if (options.out_shape) {
    if (!options.axes.is_all()) {
      throw Error(ErrorCode::kInvalidValue, "out_shape: expected axis or out_shape, got both");
    }
    return axes_that_give(shape, *options.out_shape);
  }
  if (options.axes.is_all()) return AxisSet().set();

  AxisSet reduced;
  for (const int64_t axis : options.axes.list()) {
    const size_t index = checked_axis(shape, axis);
    if (reduced[index]) {
      throw Error(
          ErrorCode::kInvalidValue,
          "axis: expected each axis once, got a repeated one in " + describe(options.axes.list()));
    }
    reduced.set(index);
  }
  return reduced;
}

Dims shape_after(std::span<const int64_t> shape, AxisSet reduced, const Options& options,
                 int64_t groups) {
  Dims result;
  bool wants_groups = options.is_grouped();
  for (size_t i = 0; i < shape.size(); ++i) {
    if (!reduced[i]) {
      result.push_back(shape[i]);
    } else if (std::exchange(wants_groups, false)) {
      result.push_back(groups);
    } else if (options.keepdims || options.out_shape) {
      result.push_back(1);
    }
  }
  return result;
}

}  // namespace tenfold
