#include "core/layout.h"

namespace tenfold {
namespace {

[[noreturn, gnu::cold]] void refuse(std::string_view name, const std::string& problem,
                                    ErrorCode code = ErrorCode::kInvalidValue) {
  throw Error(code, std::string(name) + ": " + problem);
}

// Leaves room to multiply a count by an element size, and to round it up to a power of two.
constexpr int64_t kMaxCount = int64_t{1} << 58;

[[noreturn, gnu::cold, gnu::noinline]] void refuse_axis(int64_t axis, size_t rank) {
  throw Error(ErrorCode::kInvalidAxis, "axis " + std::to_string(axis) +
                                           " is out of bounds for array of dimension " +
                                           std::to_string(rank));
}

}  // namespace

std::string describe(std::span<const int64_t> shape) {
  std::string text = "(";
  for (size_t i = 0; i < shape.size(); ++i) {
    if (i > 0) text += ", ";
    text += std::to_string(shape[i]);
  }
  return text + (shape.size() == 1 ? ",)" : ")");
}

std::string describe(Device device) {
  if (device.type == DeviceType::kCpu) return "cpu";
  const std::string index = std::to_string(device.index);
  if (device.type == DeviceType::kCuda) return "cuda:" + index;
  if (device.type == DeviceType::kSycl) return "sycl:" + index;
  return "a device of DLPack type " + std::to_string(static_cast<int>(device.type));
}

void refuse_dtype_number(DType dtype, std::string_view name) {
  refuse(name, "no dtype has number " + std::to_string(static_cast<int>(dtype)),
         ErrorCode::kInvalidType);
}

int64_t element_count(std::span<const int64_t> shape, std::string_view name) {
  if (shape.size() > kMaxRank) {
    refuse(name, "expected at most 64 dimensions, got " + std::to_string(shape.size()));
  }
  int64_t nonzero = 1;
  bool empty = false;
  for (const int64_t size : shape) {
    if (size < 0) refuse(name, "expected no negative size, got shape " + describe(shape));
    empty |= size == 0;
    if (size > 0 && (__builtin_mul_overflow(nonzero, size, &nonzero) || nonzero > kMaxCount)) {
      refuse(name, "expected at most 2^58 elements, got shape " + describe(shape));
    }
  }
  return empty ? 0 : nonzero;
}

void detail::refuse_rank() { refuse("shape or axes", "expected at most 64 entries, got more"); }

void detail::check_element_count(std::span<const int64_t> shape, size_t count) {
  if (static_cast<size_t>(element_count(shape, "shape")) != count) {
    refuse("shape", describe(shape) + " does not hold " + std::to_string(count) + " elements");
  }
}

size_t checked_axis(std::span<const int64_t> shape, int64_t axis) {
  // As in NumPy and torch, a scalar takes axis 0 or -1.
  const auto rank = std::max<int64_t>(std::ssize(shape), 1);
  if (axis < -rank || axis >= rank) refuse_axis(axis, shape.size());
  return static_cast<size_t>(axis < 0 ? axis + rank : axis);
}

Dims row_major_strides(std::span<const int64_t> shape, int64_t element_bytes) {
  Dims strides = shape;
  int64_t stride = element_bytes;
  for (size_t i = shape.size(); i-- > 0; stride *= shape[i]) strides[i] = stride;
  return strides;
}

Operand::Operand(const View& view, std::string_view name)
    : data(static_cast<const std::byte*>(view.data)),
      dtype(view.dtype),
      device(view.device.type == DeviceType::kCpu ? Device{} : view.device),
      shape(view.shape.data(), view.shape.size()),  // one wide load would wait for both stores
      count(element_count(shape, name)),
      first(data),
      end(data) {
  check_dtype(dtype, name);
  if (view.byte_strides.empty()) {
    strides = row_major_strides(shape, size_of(dtype));
  } else if (view.byte_strides.size() == shape.size()) {
    strides = view.byte_strides;
  } else {
    refuse(name, "expected a stride for each size in " + describe(shape) + ", got " +
                     describe(view.byte_strides));
  }
  if (count == 0) {
    // Any strides will do for no elements, even ones that would overflow in a product.
    strides = row_major_strides(shape, size_of(dtype));
    return;
  }
  if (data == nullptr) refuse(name, "expected data, got a null pointer");

  constexpr int64_t kMaxReach = int64_t{1} << 56;  // more than any address space
  int64_t below = 0;
  int64_t above = size_of(dtype);
  bool fits = true;
  for (size_t i = 0; i < shape.size() && fits; ++i) {
    int64_t reach = 0;
    fits = !__builtin_mul_overflow(shape[i] - 1, strides[i], &reach) && reach <= kMaxReach &&
           reach >= -kMaxReach;
    if (fits) (reach < 0 ? below : above) += reach;
  }
  const auto address = reinterpret_cast<uintptr_t>(data);
  if (!fits || static_cast<uintptr_t>(-below) >= address ||
      static_cast<uintptr_t>(above) > UINTPTR_MAX - address) {
    refuse(name, "strides " + describe(strides) + " reach beyond the address space");
  }
  first += below;
  end += above;
}

void Operand::expect_beside(const Operand& x, std::string_view name) const {
  if (device == x.device) return;
  refuse(name, "expected data on " + describe(x.device) + ", got data on " + describe(device),
         ErrorCode::kUnsupportedDevice);
}

void check_broadcasts_to(std::span<const int64_t> shape, const Operand& array,
                         std::string_view name) {
  const auto fits = [](int64_t size, int64_t wanted) { return size == 1 || size == wanted; };
  if (array.shape.size() > shape.size() ||
      !std::ranges::equal(array.shape, shape.last(array.shape.size()), fits)) {
    throw Error(ErrorCode::kInvalidValue, std::string(name) +
                                              ": expected a shape that broadcasts to " +
                                              describe(shape) + ", got " + describe(array.shape));
  }
}

void check_beside(const Operand& array, const Operand& x, std::string_view name) {
  array.expect_beside(x, name);
  check_broadcasts_to(x.shape, array, name);
}

}  // namespace tenfold
