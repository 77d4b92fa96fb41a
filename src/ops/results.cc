#include "ops/results.h"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "core/fingerprint.h"
#include "cpu/convert.h"
#include "cpu/float_mode.h"
#include "cpu/parallel_copy.h"
#include "gpu/transfer.h"

namespace tenfold {
namespace {

// Whether two elements may share memory: true unless each axis steps over all the faster ones.
bool may_alias_itself(const Operand& out) {
  struct Step {
    int64_t stride;
    int64_t size;
  };
  std::array<Step, kMaxRank> axes;
  size_t rank = 0;
  for (size_t i = 0; i < out.shape.size(); ++i) {
    if (out.shape[i] > 1) axes[rank++] = {std::abs(out.strides[i]), out.shape[i]};
  }
  if (rank > 1) std::ranges::sort(std::span(axes).first(rank), {}, &Step::stride);
  int64_t reach = size_of(out.dtype);
  for (const auto& [stride, size] : std::span(axes).first(rank)) {
    if (stride < reach) return true;
    reach += stride * (size - 1);
  }
  return false;
}

void copy(const Operand& out, const std::byte* from, const Dims* strides, const Context& context) {
  if (is_rehearsal(context)) return;
  std::array<cpu::Extent, kMaxRank> extents;
  for (size_t i = 0; i < out.shape.size(); ++i) {
    extents[i] = {out.shape[i], out.strides[i], strides != nullptr ? (*strides)[i] : 0};
  }
  cpu::copy_in_parallel(std::span(extents).first(out.shape.size()), size_of(out.dtype), context,
                        const_cast<std::byte*>(out.data), from);
}

void fill(const Operand& out, DType dtype, const void* value, const Context& context) {
  std::array<std::byte, size_of(DType::kComplex128)> element;
  cpu::Converter(out.dtype, dtype, cpu::Isa::kBaseline)(element.data(),
                                                        static_cast<const std::byte*>(value), 1);
  fill_with_element(out, element.data(), context);
}

}  // namespace

void check_out(const Operand& out, DType dtype, std::span<const int64_t> shape) {
  if (out.dtype != dtype) {
    throw Error(ErrorCode::kInvalidType, "out: expected dtype " + std::string(info(dtype).name) +
                                             ", got " + std::string(info(out.dtype).name));
  }
  if (!std::ranges::equal(out.shape, shape, std::equal_to())) {
    throw Error(ErrorCode::kInvalidValue,
                "out: expected shape " + describe(shape) + ", got " + describe(out.shape));
  }
  if (out.count > 1 && may_alias_itself(out)) {
    throw Error(ErrorCode::kInvalidValue,
                "out: expected elements that do not share memory, got byte strides " +
                    describe(out.strides) + " for shape " + describe(shape));
  }
}

// Results may interleave, as two columns of one table do. So only a clear clash is refused.
void check_apart(const Operand& out, const Operand& other_out) {
  if (out.overlaps(other_out) &&
      (out.data == other_out.data || (is_row_major(out) && is_row_major(other_out)))) {
    throw Error(ErrorCode::kInvalidValue, "out: expected arrays that do not share memory");
  }
}

bool is_row_major(const Operand& out) {
  const Dims dense = row_major_strides(out.shape, size_of(out.dtype));
  for (size_t i = 0; i < dense.size(); ++i) {
    if (out.shape[i] > 1 && out.strides[i] != dense[i]) return false;
  }
  return true;
}

void fill_result(const Operand& out, OfNothing result, const Recipe& recipe, size_t index,
                 const Context& context) {
  const auto fill_with_float = [&](double number) {
    const std::array<double, 2> parts{number, number};
    const bool is_complex = parts_of(recipe.results()[index].value) == 2;
    fill(out, is_complex ? DType::kComplex128 : DType::kFloat64, parts.data(), context);
  };
  switch (result) {
    case OfNothing::kZero:
    case OfNothing::kRefused:  // there are no outputs, or the call would not have come this far
      return fill_with_integer(out, 0, context);
    case OfNothing::kOne:
      return fill_with_integer(out, 1, context);
    case OfNothing::kMinusOne:
      return fill_with_integer(out, -1, context);
    case OfNothing::kFingerprint:
      return fill_with_integer(out, static_cast<int64_t>(mix(recipe.label)), context);
    case OfNothing::kNaN:
      return fill_with_float(std::numeric_limits<double>::quiet_NaN());
    case OfNothing::kMinusInfinity:
      return fill_with_float(-std::numeric_limits<double>::infinity());
  }
}

void fill_with_element(const Operand& out, const std::byte* element, const Context& context) {
  if (out.count == 0) return;
  if (out.device.type == DeviceType::kCpu) return copy(out, element, nullptr, context);
  gpu::Session session(out.device, context);
  gpu::fill(session, out, element);
}

void fill_with_integer(const Operand& out, int64_t number, const Context& context) {
  fill(out, DType::kInt64, &number, context);
}

std::string explain_fill(std::span<const int64_t> shape, Device device, const Context& context) {
  const int64_t count = element_count(shape, "out");
  if (count == 0) return "kernel: none, loader: none, threads: 1";
  const int64_t threads = device.type == DeviceType::kCpu ? cpu::copy_threads(count, context)
                                                          : round_up(count, gpu::kGroupSize);
  return "kernel: fill, loader: none, threads: " + std::to_string(threads);
}

void copy_result(const Operand& out, const Operand& from, const Context& context) {
  if (out.count == 0) return;
  if (out.device.type == DeviceType::kCpu) return copy(out, from.data, &from.strides, context);
  gpu::Session session(out.device, context);
  gpu::copy(session, out, from);
}

Tensor cast_on_host(const Tensor& from, DType dtype, const Context& context) {
  Tensor to(dtype, from.shape(), Device{}, context);
  if (to.size() == 0 || is_rehearsal(context)) return to;
  const cpu::DefaultFloatMode mode;
  cpu::Converter(dtype, from.dtype(), cpu::choose_isa(context))(
      static_cast<std::byte*>(to.data()), static_cast<const std::byte*>(from.data()), to.size());
  return to;
}

void deliver(const Operand& out, const Tensor& from, const Context& context) {
  if (out.count == 0) return;
  if (from.dtype() != out.dtype) {
    return deliver(out, cast_on_host(from, out.dtype, on_host(out.device, context)), context);
  }
  if (out.device.type == DeviceType::kCpu) return copy_result(out, Operand(from, "out"), context);
  Tensor copy(from.dtype(), from.shape(), out.device, context);
  gpu::Session(out.device, context)
      .copy_and_wait(copy.data(), from.data(), from.size() * size_of(from.dtype()));
  copy_result(out, Operand(copy, "out"), context);
}

}  // namespace tenfold
