#include "core/result.h"

#include <string>

#include "core/layout.h"
#include "core/operations.h"

namespace tenfold {
namespace {

DType total_of(DType dtype) {
  if (is_inexact(dtype)) return size_of(dtype) == 1 ? DType::kFloat32 : dtype;
  return kind_of(dtype) == Kind::kUnsigned ? DType::kUInt64 : DType::kInt64;
}

DType float_of(DType dtype) { return is_inexact(dtype) ? total_of(dtype) : DType::kFloat64; }

DType apply(TypeRule rule, DType input) {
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

}  // namespace

DType result_dtype(Op op, DType input, const Options& options, size_t result) {
  check_dtype(input, "x");
  const std::span<const ResultInfo> results = info(op).results;
  if (result >= results.size()) refuse_result(op);
  if (kind_of(input) == Kind::kComplex && operation(op).of_complex == OfComplex::kRefused) {
    refuse_complex(op, input);
  }
  const DType natural = apply(results[result].type_rule, input);
  if (!options.dtype || (result > 0 && results[result].field == Field::kIndex)) return natural;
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

  // As in NumPy and torch, a scalar takes axis 0 or -1.
  const auto rank = std::max<int64_t>(std::ssize(shape), 1);
  AxisSet reduced;
  for (const int64_t axis : options.axes.list()) {
    if (axis < -rank || axis >= rank) {
      throw Error(ErrorCode::kInvalidAxis, "axis " + std::to_string(axis) +
                                               " is out of bounds for array of dimension " +
                                               std::to_string(shape.size()));
    }
    const auto index = static_cast<size_t>(axis < 0 ? axis + rank : axis);
    if (reduced[index]) {
      throw Error(
          ErrorCode::kInvalidValue,
          "axis: expected each axis once, got a repeated one in " + describe(options.axes.list()));
    }
    reduced.set(index);
  }
  return reduced;
}

Dims shape_after(std::span<const int64_t> shape, AxisSet reduced, const Options& options) {
  Dims result;
  for (size_t i = 0; i < shape.size(); ++i) {
    if (!reduced[i]) {
      result.push_back(shape[i]);
    } else if (options.keepdims || options.out_shape) {
      result.push_back(1);
    }
  }
  return result;
}

Dims result_shape(std::span<const int64_t> input, const Options& options) {
  element_count(input, "x");
  return shape_after(input, reduced_axes(input, options), options);
}

}  // namespace tenfold
