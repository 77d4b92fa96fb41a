#include "torch.h"

#include "arguments.h"
#include "devices.h"
#include "dlpack.h"

namespace tenfold::python {
namespace {

// References that last as long as the process.
struct Torch {
  const ExchangeTable* table = nullptr;
  nb::handle tensor_type;
  nb::handle parameter_type;
  nb::handle is_grad_enabled;
  nb::handle is_jit_tracing;
  nb::handle count_dispatch_modes;
  nb::handle refuse_tracers;
  nb::handle cuda_stream;
  nb::handle empty;
  nb::handle empty_strided;
  nb::handle cpu;
  nb::handle dtype_and_device;  // the names of two keywords
  std::array<nb::handle, kDTypes.size()> dtypes;
  nb::handle forward_ad;
  nb::handle forward_level;  // this and the rest are attribute names
  nb::handle requires_grad;
  nb::handle is_neg;
  nb::handle untyped_storage;
  nb::handle data_ptr;
  nb::handle nbytes;
} torch;

nb::handle intern(const char* name) { return PyUnicode_InternFromString(name); }

bool is_true(nb::handle object) { return object.ptr() == Py_True; }

bool may_record_gradient(nb::handle tensor) {
  return (is_true(tensor.attr(torch.requires_grad)) && is_true(torch.is_grad_enabled())) ||
         nb::cast<int>(torch.forward_ad.attr(torch.forward_level)) >= 0;
}

// Null if torch refuses the call, which the adapter will then explain.
nb::object try_method(nb::handle object, nb::handle name) {
  nb::object result =
      nb::steal(PyObject_VectorcallMethod(name.ptr(), std::array{object.ptr()}.data(), 1, nullptr));
  if (!result.is_valid()) PyErr_Clear();
  return result;
}

// A storage can be shrunk or freed under its tensors, and some never had any memory.
bool holds(nb::handle storage, const Array& array) {
  const nb::object address = try_method(storage, torch.data_ptr);
  if (!address.is_valid()) return false;
  const auto begin = nb::cast<uintptr_t>(address);
  const auto bytes = nb::cast<uintptr_t>(storage.attr(torch.nbytes)());
  uintptr_t reach = reinterpret_cast<uintptr_t>(array.data) - begin;
  if (begin == 0 || reach > bytes || array.byte_strides.size() != array.shape.size()) return false;
  for (size_t i = 0; i < array.shape.size(); ++i) {
    reach += static_cast<uintptr_t>(array.shape[i] - 1) * array.byte_strides[i];
  }
  return reach < bytes && bytes - reach >= static_cast<uintptr_t>(size_of(array.dtype));
}

}  // namespace

void register_torch(nb::handle module, nb::handle internals) {
  find_torch_threads(nb::cast<nb::bytes>(internals.attr("LIBRARY_PATH")).c_str());
  const auto keep = [](nb::object object) { return object.release(); };
  const nb::object capsule = module.attr("Tensor").attr("__dlpack_c_exchange_api__");
  const auto* table =
      static_cast<const ExchangeTable*>(PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
  if (table == nullptr) throw nb::python_error();
  while (table != nullptr && table->version.major != 1) table = table->older;
  torch = {.table = table != nullptr && table->borrow != nullptr ? table : nullptr,
           .tensor_type = keep(module.attr("Tensor")),
           .parameter_type = keep(module.attr("nn").attr("Parameter")),
           .is_grad_enabled = keep(module.attr("is_grad_enabled")),
           .is_jit_tracing = keep(internals.attr("is_jit_tracing")),
           .count_dispatch_modes = keep(internals.attr("count_dispatch_modes")),
           .refuse_tracers = keep(hook("refuse_tracers")),
           .cuda_stream = keep(hook("torch_cuda_stream")),
           .empty = keep(module.attr("empty")),
           .empty_strided = keep(module.attr("empty_strided")),
           .cpu = keep(module.attr("device")("cpu")),
           .dtype_and_device = keep(nb::make_tuple(intern("dtype"), intern("device"))),
           .dtypes = {},
           .forward_ad = keep(module.attr("autograd").attr("forward_ad")),
           .forward_level = keep(internals.attr("FORWARD_LEVEL")),
           .requires_grad = intern("requires_grad"),
           .is_neg = intern("is_neg"),
           .untyped_storage = intern("untyped_storage"),
           .data_ptr = intern("data_ptr"),
           .nbytes = intern("nbytes")};
  for (const DTypeInfo& entry : kDTypes) {
    torch.dtypes[static_cast<size_t>(entry.dtype)] = keep(module.attr(entry.name.data()));
  }
}

bool is_torch_tensor(nb::handle object) {
  return torch.tensor_type.is_valid() && nb::isinstance(object, torch.tensor_type);
}

bool import_plain_torch(Array& array, nb::handle object, const char* name, Use use) {
  if (torch.table == nullptr || use == Use::kWrite ||
      !(object.type().is(torch.tensor_type) || object.type().is(torch.parameter_type))) {
    return false;
  }
  if (is_true(torch.is_jit_tracing()) || nb::cast<int>(torch.count_dispatch_modes()) > 0) {
    call_python(torch.refuse_tracers, name);
  }
  if (use == Use::kDifferentiate && may_record_gradient(object)) return false;
  if (is_true(object.attr(torch.is_neg)())) return false;

  // Holding the tensor would not do: `weight.data = new` in another thread frees its old memory.
  nb::object storage = try_method(object, torch.untyped_storage);
  if (!storage.is_valid() || !borrow_through(*torch.table, array, object)) return false;
  if (kind_of(array.dtype) == Kind::kComplex || !holds(storage, array)) {
    array.shape = array.byte_strides = Dims();
    return false;
  }
  array.owner = std::move(storage);
  if (array.device.type == DeviceType::kCuda) {
    set_stream(array, call_python(torch.cuda_stream, array.device.index));
  } else {
    array.is_torch = array.on_torch_threads = true;
  }
  return true;
}

nb::object new_torch_tensor(DType dtype, const Dims& shape, const Dims& strides, void** data) {
  const nb::tuple sizes = as_tuple(shape);
  const nb::tuple steps = as_tuple(strides);
  const size_t skipped = strides.empty() ? 1 : 0;
  const std::array values{sizes.ptr(), strides.empty() ? sizes.ptr() : steps.ptr(),
                          torch.dtypes[static_cast<size_t>(dtype)].ptr(), torch.cpu.ptr()};
  nb::object tensor = call_python_with(strides.empty() ? torch.empty : torch.empty_strided,
                                       {&values[skipped], 2 - skipped}, torch.dtype_and_device);
  *data = reinterpret_cast<void*>(nb::cast<uintptr_t>(tensor.attr(torch.data_ptr)()));
  return tensor;
}

nb::object export_torch(std::unique_ptr<Tensor> tensor) {
  return export_through(*torch.table, std::move(tensor));
}

}  // namespace tenfold::python
