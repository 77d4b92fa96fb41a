#include "ops/blanks.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <sstream>

#include "core/integer_range.h"
#include "cpu/convert.h"
#include "cpu/float_mode.h"
#include "ops/call.h"

namespace tenfold {
namespace {

using Complex = std::complex<double>;

Element converted(const void* from, DType type, DType dtype) {
  const cpu::DefaultFloatMode mode;
  Element element{};
  cpu::Converter(dtype, type, cpu::Isa::kBaseline)(element.data(),
                                                   static_cast<const std::byte*>(from), 1);
  return element;
}

// Whether each part is as finite as it was before it was rounded.
bool survives(const Element& rounded, DType dtype, Complex number) {
  const auto back = std::bit_cast<Complex>(converted(rounded.data(), dtype, DType::kComplex128));
  const auto is_alike = [](double a, double b) {
    return std::isfinite(a) == std::isfinite(b) && std::isnan(a) == std::isnan(b);
  };
  return is_alike(back.real(), number.real()) && is_alike(back.imag(), number.imag());
}

template <std::integral T>
std::optional<Element> try_fill(DType dtype, T number) {
  const Element element = converted(&number, dtype_of<T>(), dtype);
  const bool fits = is_inexact(dtype) ? survives(element, dtype, 0)
                                      : integers_of(dtype).contains(WideInteger{number});
  return fits ? std::optional(element) : std::nullopt;
}

std::optional<Element> try_fill(DType dtype, Complex number) {
  const double real = number.real();
  const bool is_complex = kind_of(dtype) == Kind::kComplex;
  if (!is_complex && number.imag() != 0) return std::nullopt;
  if (!is_inexact(dtype)) {
    if (real != std::trunc(real) || real < -0x1p63 || real >= 0x1p64) return std::nullopt;
    return real < 0 ? try_fill(dtype, static_cast<int64_t>(real))
                    : try_fill(dtype, static_cast<uint64_t>(real));
  }
  const Element element =
      converted(&number, is_complex ? DType::kComplex128 : DType::kFloat64, dtype);
  return survives(element, dtype, number) ? std::optional(element) : std::nullopt;
}

template <class T>
T as(const Element& element) {
  T value;
  std::memcpy(static_cast<void*>(&value), element.data(), sizeof(T));
  return value;
}

}  // namespace

Number number_in(const View& array, std::string_view name) {
  const Operand given(array, name);
  if (given.count != 1 || given.device.type != DeviceType::kCpu) {
    throw Error(ErrorCode::kInvalidValue,
                std::string(name) + ": expected one number on the CPU, got shape " +
                    describe(given.shape) + " on " + describe(given.device));
  }
  const DType widest = widest_of(given.dtype);
  const Element wide = converted(given.data, given.dtype, widest);
  if (widest == DType::kInt64) return as<int64_t>(wide);
  if (widest == DType::kUInt64) return as<uint64_t>(wide);
  return widest == DType::kFloat64 ? Number(as<double>(wide)) : as<Complex>(wide);
}

Element fill_as(DType dtype, const Number& number) {
  return std::visit(
      [&](auto value) {
        if (const std::optional<Element> fill = try_fill(dtype, value)) return *fill;
        std::ostringstream text;
        text << "fill_value: expected a number that " << info(dtype).name << " can hold, got "
             << value;
        throw Error(ErrorCode::kInvalidValue, text.str());
      },
      number);
}

Blanks blanks_of(const OpInfo& op, DType input, DType dtype,
                 const std::optional<Number>& fill_value, const Context& context) {
  // The plain call on one element that is skipped, or on none if the operation cannot skip.
  const Element zeros{};
  const bool skips = op.takes(Option::kWhere);
  const Dims shape{skips ? 1 : 0};
  Options options;
  if (skips) options.where = {zeros.data(), DType::kBool};
  if (op.takes(Option::kDtype)) options.dtype = dtype;

  Blanks blanks{};
  std::array<MutableView, kMaxResults> outs;
  for (size_t i = 0; i < op.results.size(); ++i)
    outs[i] = {blanks[i].data(), result_dtype(op.op, input, options, i)};
  Call(op.op, {zeros.data(), input, shape}, options, context)
      .run_into(std::span(outs).first(op.results.size()));
  for (size_t i = 0; i < op.results.size() && fill_value; ++i) {
    if (op.takes_fill(i)) blanks[i] = fill_as(outs[i].dtype, *fill_value);
  }
  return blanks;
}

}  // namespace tenfold
