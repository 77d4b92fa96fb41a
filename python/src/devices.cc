#include "devices.h"

#include <string>

#include "arguments.h"
#include "numpy.h"

namespace tenfold::python {
namespace {

enum Member : uint8_t {
  kOwner,
  kAddress,
  kDTypeName,
  kShape,
  kByteStrides,
  kWritable,
  kDeviceType,
  kDeviceIndex,
  kStream,
};

void* pointer_in(nb::handle number) { return reinterpret_cast<void*>(nb::cast<uintptr_t>(number)); }

void require_back_end(int type, const char* name) {
  try {
    tenfold::require_back_end(static_cast<DeviceType>(type));
  } catch (const Error& error) {
    throw Error(error.code(), std::string(name) + ": " + error.what());
  }
}

}  // namespace

void import_device_array(Array& array, nb::handle described, const char* name, Use use) {
  const auto get = [described](Member member) -> nb::object { return described[int{member}]; };
  const nb::str dtype_name(get(kDTypeName));
  const std::optional<DType> dtype = dtype_named(dtype_name.c_str());
  if (!dtype) refuse_dtype(name, dtype_name.c_str());
  if (use == Use::kWrite && !parse_flag(get(kWritable))) refuse_read_only(name);
  array.owner = get(kOwner);
  array.data = pointer_in(get(kAddress));
  array.dtype = *dtype;
  array.shape = parse_shape(get(kShape), name);
  array.byte_strides = parse_shape(get(kByteStrides), name);
  array.device = {static_cast<DeviceType>(parse_integer(get(kDeviceType), name, "a device")),
                  nb::cast<int32_t>(get(kDeviceIndex))};
  array.stream = get(kStream);
  array.stream_handle = pointer_in(array.stream.attr("handle"));
}

nb::object new_device_array(const Array& like, DType dtype, const Dims& shape, void** data) {
  nb::object result = call_python(like.stream.attr("empty"), as_tuple(shape),
                                  std::string(info(dtype).name).c_str());
  Array array;
  import_array(array, result, "the result", Use::kWrite);
  *data = array.data;
  return result;
}

nb::object export_result(const Array& like, std::optional<Tensor> tensor) {
  if (!tensor) return nb::none();
  if (!like.stream.is_valid())
    return export_like(like, std::make_unique<Tensor>(std::move(*tensor)));
  // The framework must own a result on a GPU, so that its allocator can follow it between streams.
  void* to = nullptr;
  nb::object array = new_device_array(like, tensor->dtype(), tensor->shape(), &to);
  const GilReleaseIfLarge released(like);
  detail::copy_on_device(to, *tensor, like.context());
  return array;
}

void expect_same_stream(const Array& array, const Array& x, const char* name) {
  if (array.stream.is_valid() && x.stream.is_valid() && array.device == x.device &&
      !array.stream.attr("identity").equal(x.stream.attr("identity"))) {
    throw Error(ErrorCode::kInvalidValue,
                std::string(name) + ": expected an array on x's stream or queue, got another's");
  }
}

void note_queued(const Array& x, nb::handle arrays) {
  call_python(x.stream.attr("note_queued"), arrays);
}

void add_devices(nb::module_& module) {
  module.def("has_back_end", [](int type) { return has_back_end(static_cast<DeviceType>(type)); });
  module.def("require_back_end", require_back_end);
}

}  // namespace tenfold::python
