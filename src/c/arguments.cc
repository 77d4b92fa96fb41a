#include "c/arguments.h"

namespace tenfold::c {
namespace {

Device to_device(tenfold_device_type type, int32_t index, std::string_view name) {
  if (type == 0 || type == TENFOLD_CPU) return {};
  if (type != TENFOLD_CUDA && type != TENFOLD_SYCL) {
    refuse(name, "a device_type of TENFOLD_CPU, TENFOLD_CUDA or TENFOLD_SYCL", std::to_string(type),
           ErrorCode::kUnsupportedDevice);
  }
  if (index < 0) refuse(name, "a device_index of 0 or more", std::to_string(index));
  return {static_cast<DeviceType>(type), index};
}

template <class Result, class Given>
Result read_view(const Given* callers, std::string_view name) {
  const Given view = read(callers, name);
  const std::span<const int64_t> shape = to_span(view.shape, view.rank, name);
  return {view.data,
          to_dtype(view.dtype, name),
          shape,
          {view.byte_strides, view.byte_strides != nullptr ? shape.size() : 0},
          to_device(view.device_type, view.device_index, name)};
}

// What aligned_alloc takes.
size_t whole_units(size_t bytes, size_t alignment) {
  return ((std::max<size_t>(bytes, 1) - 1) / alignment + 1) * alignment;
}

}  // namespace

Op to_op(tenfold_op op) { return static_cast<Op>(in_range(op, 0, tenfold_op_count() - 1, "op")); }

DType to_dtype(tenfold_dtype dtype, std::string_view name) {
  if (tenfold_dtype_size(dtype) == 0) {
    refuse(name, "the number of a dtype", std::to_string(dtype), ErrorCode::kInvalidType);
  }
  return static_cast<DType>(dtype);
}

std::span<const int64_t> to_span(const int64_t* values, int32_t count, std::string_view name) {
  if (count < 0 || count > TENFOLD_MAX_RANK) {
    refuse(name, "0 to 64 dimensions", std::to_string(count));
  }
  if (count > 0 && values == nullptr) {
    refuse(name, "an array of " + std::to_string(count) + " integers", "null");
  }
  return {values, static_cast<size_t>(count)};
}

View to_view(const tenfold_view* view, std::string_view name) {
  return read_view<View>(view, name);
}

MutableView to_view(const tenfold_mutable_view* view, std::string_view name) {
  return read_view<MutableView>(view, name);
}

std::optional<View> to_optional_view(const tenfold_view* view, std::string_view name) {
  if (view == nullptr) return std::nullopt;
  return to_view(view, name);
}

Options to_options(const tenfold_options* options, size_t rank) {
  const tenfold_options given = read_or_default(options, "options");
  Options result{.keepdims = given.keepdims != 0,
                 .where = to_optional_view(given.where, "where"),
                 .nan_policy = static_cast<NanPolicy>(
                     in_range(given.nan_policy, 0, TENFOLD_NAN_RAISE, "nan_policy")),
                 .correction = given.correction,
                 .exact = given.exact != 0,
                 .weights = to_optional_view(given.weights, "weights"),
                 .by = to_optional_view(given.by, "by"),
                 .offsets = to_optional_view(given.offsets, "offsets")};
  if (given.groups != nullptr) result.groups = *given.groups;
  if (given.fill_value != nullptr)
    result.fill_value = number_in(to_view(given.fill_value, "fill_value"), "fill_value");
  if (given.axes != nullptr || given.axis_count != 0) {
    result.axes = Dims(to_span(given.axes, given.axis_count, "axes"));
  }
  if (given.out_shape != nullptr) result.out_shape = std::span(given.out_shape, rank);
  result.dtype = to_optional_dtype(given.has_dtype, given.dtype);
  result.index_dtype = to_optional_dtype(given.has_index_dtype, given.index_dtype, "index_dtype");
  return result;
}

std::optional<DType> to_optional_dtype(int32_t has_dtype, tenfold_dtype dtype,
                                       std::string_view name) {
  if (has_dtype != 0) return to_dtype(dtype, name);
  if (dtype != 0) refuse(name, "has_" + std::string(name) + " to be set with it", "0");
  return std::nullopt;
}

Host::Host(const tenfold_context* context) : given_(read_or_default(context, "context")) {
  in_range(given_.threads, 0, INT32_MAX, "threads");
  if (given_.run != nullptr) in_range(given_.concurrency, 1, INT32_MAX, "concurrency");
  if (given_.executor != nullptr || given_.concurrency != 0) required(given_.run, "run");
  if (given_.allocate != nullptr || given_.deallocate != nullptr || given_.allocator != nullptr) {
    required(given_.allocate, "allocate");
    required(given_.deallocate, "deallocate");
  }
}

Context Host::context() {
  return {.threads = given_.threads,
          .executor = given_.run != nullptr ? this : nullptr,
          .allocator = given_.allocate != nullptr ? this : nullptr,
          .isa = given_.isa != nullptr ? given_.isa : "",
          .stream = given_.stream};
}

void Host::run(int count, tenfold_task task, void* closure) {
  given_.run(given_.executor, count, task, closure);
}

void* Host::do_allocate(size_t bytes, size_t alignment) {
  void* data = given_.allocate(given_.allocator, whole_units(bytes, alignment), alignment);
  if (data == nullptr) throw std::bad_alloc();
  if (reinterpret_cast<uintptr_t>(data) % alignment != 0) {
    do_deallocate(data, bytes, alignment);
    refuse("allocate", "memory aligned to " + std::to_string(alignment) + " bytes", "other");
  }
  return data;
}

void Host::do_deallocate(void* data, size_t bytes, size_t alignment) {
  given_.deallocate(given_.allocator, data, whole_units(bytes, alignment), alignment);
}

}  // namespace tenfold::c
