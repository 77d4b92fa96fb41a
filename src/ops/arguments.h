// What the CPU's operations that are no reductions share in checking arguments and making results.
#pragma once

#include <charconv>
#include <optional>
#include <string>

#include "core/layout.h"
#include "tenfold/detail/destination.h"
#include "tenfold/tensor.h"

namespace tenfold::arguments {

using detail::Destination;
using Shape = std::span<const int64_t>;

inline std::string shortest_text(double number) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), number).ptr};
}

[[noreturn]] inline void refuse(std::string_view name, const std::string& expected,
                                const std::string& got, ErrorCode code = ErrorCode::kInvalidValue) {
  throw Error(code, std::string(name) + ": expected " + expected + ", got " + got);
}

[[noreturn]] inline void refuse_shape(std::string_view name, const std::string& expected,
                                      Shape shape) {
  refuse(name, expected, "shape " + describe(shape));
}

[[noreturn]] inline void refuse_dtype(std::string_view name, const std::string& expected,
                                      DType dtype) {
  refuse(name, expected, std::string(info(dtype).name), ErrorCode::kInvalidType);
}

inline Operand on_cpu(const View& view, std::string_view name, size_t least_rank = 0) {
  Operand operand(view, name);
  if (operand.device.type != DeviceType::kCpu) {
    refuse(name, "data on the CPU", "data on " + describe(operand.device),
           ErrorCode::kUnsupportedDevice);
  }
  if (operand.shape.size() < least_rank) {
    refuse_shape(name, least_rank == 1 ? "at least one axis" : "at least two axes", operand.shape);
  }
  return operand;
}

// The shape must outlive it.
inline Operand make(Destination& destination, DType dtype, const Dims& shape) {
  element_count(shape, "the result");
  const MutableView made = destination.make(dtype, shape);
  return {View{made.data, dtype, shape, made.byte_strides}, "the result"};
}

class NewTensors final : public Destination {
 public:
  explicit NewTensors(const Context& context) : allocator_(context.allocator) {}

  MutableView make(DType dtype, const Dims& shape) override {
    return tensors_.at(count_++).emplace(dtype, shape, allocator_);
  }
  Tensor take(size_t index) { return std::move(tensors_.at(index).value()); }

 private:
  std::pmr::memory_resource* allocator_;
  std::array<std::optional<Tensor>, 2> tensors_;
  size_t count_ = 0;
};

template <class Call>
Tensor into_new_tensor(const Context& context, const Call& call) {
  NewTensors destination(context);
  call(destination);
  return destination.take(0);
}

}  // namespace tenfold::arguments
