#include "array.h"

#include <stdexcept>

#include "arguments.h"
#include "devices.h"
#include "dlpack.h"
#include "numpy.h"
#include "torch.h"

namespace tenfold::python {
namespace {

nb::handle hooks;

bool is_large(DType dtype, const Dims& shape) {
  size_t bytes = size_of(dtype);
  for (const int64_t size : shape) bytes *= size;
  return bytes >= kLargeResultBytes;
}

}  // namespace

void set_hooks(nb::module_ module) { hooks = module.release(); }

nb::object hook(const char* name) {
  if (!hooks.is_valid()) throw std::logic_error("tenfold has not finished importing");
  return hooks.attr(name);
}

void refuse_read_only(const char* name) {
  throw Error(ErrorCode::kInvalidValue,
              std::string(name) + ": expected a writable array, got a read-only one");
}

bool import_plain_array(Array& array, nb::handle object, const char* name, Use use) {
  return import_numpy(array, object, name, use) || import_plain_torch(array, object, name, use);
}

void import_array(Array& array, nb::handle object, const char* name, Use use) {
  if (import_plain_array(array, object, name, use)) return;
  import_adapted(array, call_python(hook("adapt"), object, name, static_cast<int>(use)), name, use);
}

void import_adapted(Array& array, nb::handle adapted, const char* name, Use use) {
  const nb::object source = adapted[0];
  if (nb::isinstance<nb::tuple>(source)) {
    import_device_array(array, source, name, use);
  } else if (!import_numpy(array, source, name, use)) {
    import_dlpack(array, source, name, use);
    array.on_torch_threads = is_torch_tensor(source);
  }
  if (nb::object from_dlpack = adapted[1]; !from_dlpack.is_none()) {
    array.from_dlpack = std::move(from_dlpack);
  }
  if (const nb::object dtype = adapted[2]; !dtype.is_none()) array.dtype = parse_dtype(dtype);
}

nb::object import_unless_incomplete(Array& x, nb::handle object, Use use) {
  nb::object adapted = call_python(hook("unwrap"), object, "x", static_cast<int>(use));
  if (!adapted.attr("missing").is_none() || parse_flag(adapted.attr("is_lazy"))) return adapted;
  import_adapted(x, adapted, "x", use);
  return {};
}

bool import_mask(Array& mask, nb::handle where) {
  if (import_plain_array(mask, where, "where", Use::kSelect)) return false;
  const bool is_inverted = nb::isinstance(where, hook("Unless"));
  import_array(mask, is_inverted ? where.attr("flags") : nb::borrow(where), "where", Use::kSelect);
  return is_inverted;
}

nb::object export_like(const Array& like, std::unique_ptr<Tensor> tensor) {
  if (like.is_torch) return export_torch(std::move(tensor));
  if (like.from_dlpack.is_valid())
    return call_python(like.from_dlpack, export_dlpack(std::move(tensor)));
  return export_numpy(std::move(tensor));
}

void Result::allocate(const Array& like, DType dtype, const Dims& shape, MutableView& view) {
  void* data = scalar_.data();
  if (like.stream.is_valid()) {
    array_ = new_device_array(like, dtype, shape, &data);
    view.device = like.device;
  } else if (like.is_torch || like.from_dlpack.is_valid() || is_large(dtype, shape)) {
    tensor_ = std::make_unique<Tensor>(dtype, shape, Device{}, Context{});
    data = tensor_->data();
  } else if (!shape.empty()) {
    data = nullptr;
    array_ = new_numpy_array(dtype, shape, &data);
  }
  view.data = data;
  view.dtype = dtype;
  view.shape = shape;
}

nb::object Result::release(const Array& like, const MutableView& view) {
  if (tensor_) return export_like(like, std::move(tensor_));
  return array_.is_valid() ? std::move(array_) : new_numpy_scalar(view.dtype, view.data);
}

}  // namespace tenfold::python
