#include "ops/results.h"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "core/fingerprint.h"
#include "cpu/convert.h"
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
  std::array<cpu::Extent, kMaxRank> extents;
  for (size_t i = 0; i < out.shape.size(); ++i) {
    extents[i] = {out.shape[i], out.strides[i], strides != nullptr ? (*strides)[i] : 0};
  }
  cpu::copy_in_parallel(std::span(extents).first(out.shape.size()), size_of(out.dtype), context,
                        const_cast<std::byte*>(out.data), from);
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
  if (out.count == 0) return;
  std::array<std::byte, size_of(DType::kComplex128)> element;
  if (result == OfNothing::kNaN || result == OfNothing::kMinusInfinity) {
    using Limits = std::numeric_limits<double>;
    const double number = result == OfNothing::kNaN ? Limits::quiet_NaN() : -Limits::infinity();
    const std::array<double, 2> parts{number, number};
    const DType value = recipe.results()[index].value;
    const DType from = kind_of(value) == Kind::kComplex ? DType::kComplex128 : DType::kFloat64;
    cpu::Converter(out.dtype, from, cpu::Isa::kBaseline)(
        element.data(), reinterpret_cast<const std::byte*>(parts.data()), 1);
  } else {
    int64_t number = result == OfNothing::kOne ? 1 : result == OfNothing::kMinusOne ? -1 : 0;
    if (result == OfNothing::kFingerprint) number = static_cast<int64_t>(mix(recipe.label));
    cpu::Converter(out.dtype, DType::kInt64, cpu::Isa::kBaseline)(
        element.data(), reinterpret_cast<const std::byte*>(&number), 1);
  }
  if (out.device.type == DeviceType::kCpu) return copy(out, element.data(), nullptr, context);
  gpu::Session session(out.device, context);
  gpu::fill(session, out, element.data());
}

void copy_result(const Operand& out, const Operand& from, const Context& context) {
  if (out.count == 0) return;
  if (out.device.type == DeviceType::kCpu) return copy(out, from.data, &from.strides, context);
  gpu::Session session(out.device, context);
  gpu::copy(session, out, from);
}

}  // namespace tenfold
