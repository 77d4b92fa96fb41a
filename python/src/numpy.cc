#include "numpy.h"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>
#include <numpy/arrayscalars.h>

#include <string>

namespace tenfold::python {
namespace {

// Filled on first use, since some need ml_dtypes imported. The GIL guards it.
std::array<PyArray_Descr*, kDTypes.size()> descriptors{};

PyArray_Descr* descriptor_of(DType dtype) {
  PyArray_Descr*& known = descriptors[static_cast<size_t>(dtype)];
  if (known == nullptr) {
    nb::object found = call_python(hook("numpy_dtype"), std::string(info(dtype).name).c_str());
    known = reinterpret_cast<PyArray_Descr*>(found.release().ptr());
  }
  return known;
}

DType dtype_from(PyArray_Descr* descriptor, const char* name) {
  // Every type that we know has a number of its own, for as long as the process lives.
  static std::array<std::optional<DType>, 512> by_number;
  const auto number = static_cast<size_t>(descriptor->type_num);
  if (number < by_number.size() && by_number[number]) return *by_number[number];

  const nb::handle object(reinterpret_cast<PyObject*>(descriptor));
  const std::optional<DType> dtype = dtype_named(nb::str(object.attr("name")).c_str());
  if (!dtype) refuse_dtype(name, nb::str(object).c_str());
  if (number < by_number.size()) by_number[number] = dtype;
  return *dtype;
}

nb::object checked(PyObject* created) {
  if (created == nullptr) throw nb::python_error();
  return nb::steal(created);
}

}  // namespace

void initialise_numpy() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
}

void refuse_dtype(const char* name, const std::string& got) {
  std::string message = std::string(name) + ": expected one of the dtypes ";
  for (const DTypeInfo& entry : kDTypes) message.append(entry.name).append(", ");
  throw Error(ErrorCode::kInvalidType, message + "got " + got);
}

bool import_numpy(Array& array, nb::handle object, const char* name, Use use) {
  if (!PyArray_CheckExact(object.ptr())) return false;
  auto* source = reinterpret_cast<PyArrayObject*>(object.ptr());
  array.dtype = dtype_from(PyArray_DESCR(source), name);
  if (PyArray_ISBYTESWAPPED(source)) return false;
  if (use == Use::kWrite && !PyArray_ISWRITEABLE(source)) refuse_read_only(name);
  array.owner = nb::borrow(object);
  array.data = PyArray_DATA(source);
  for (int i = 0; i < PyArray_NDIM(source); ++i) {
    array.shape.push_back(PyArray_DIM(source, i));
    array.byte_strides.push_back(PyArray_STRIDE(source, i));
  }
  return true;
}

nb::object try_small_numpy(const OpInfo& op, nb::handle x, nb::handle axis) {
  if (!PyArray_CheckExact(x.ptr()) || op.results.size() != 1) return {};
  auto* array = reinterpret_cast<PyArrayObject*>(x.ptr());
  const auto rank = static_cast<size_t>(PyArray_NDIM(array));
  if (PyArray_ISBYTESWAPPED(array)) return {};
  // They are copied, since an allocation may run code that reshapes the array.
  Dims shape;
  Dims strides;
  const bool is_row_major = PyArray_IS_C_CONTIGUOUS(array);
  int64_t count = 1;
  for (size_t i = 0; i < rank; ++i) {
    shape.push_back(PyArray_DIM(array, i));
    if (!is_row_major) strides.push_back(PyArray_STRIDE(array, i));
    count *= std::max<int64_t>(shape[i], 1);
  }
  if (count >= kElementsWorthTheGil) return {};

  Options options;
  Dims kept;
  if (axis.is_valid() && !axis.is_none()) {
    int overflow = 1;
    const int64_t number =
        PyLong_CheckExact(axis.ptr()) ? PyLong_AsLongLongAndOverflow(axis.ptr(), &overflow) : 0;
    const auto index = static_cast<size_t>(number < 0 ? number + std::ssize(shape) : number);
    if (overflow != 0 || index >= rank) return {};
    options.axes = {number};
    for (size_t i = 0; i < rank; ++i) {
      if (i != index) kept.push_back(shape[i]);
    }
  }
  const View view{PyArray_DATA(array), dtype_from(PyArray_DESCR(array), "x"), shape, strides};
  alignas(16) std::array<std::byte, 16> scalar;
  MutableView out{kept.empty() ? scalar.data() : nullptr, result_dtype(op.op, view.dtype, options),
                  kept};
  nb::object result = kept.empty() ? nb::object() : new_numpy_array(out.dtype, kept, &out.data);
  reduce_into(op.op, view, {&out, 1}, options);
  return kept.empty() ? new_numpy_scalar(out.dtype, out.data) : std::move(result);
}

bool is_numpy_bool(nb::handle object) { return PyArray_IsScalar(object.ptr(), Bool); }

nb::object new_numpy_array(DType dtype, const Dims& shape, void** data) {
  std::array<npy_intp, kMaxRank> sizes;
  for (size_t i = 0; i < shape.size(); ++i) sizes[i] = shape[i];
  PyArray_Descr* descriptor = descriptor_of(dtype);
  Py_INCREF(reinterpret_cast<PyObject*>(descriptor));  // the call takes a reference
  nb::object array = checked(
      PyArray_NewFromDescr(&PyArray_Type, descriptor, static_cast<int>(shape.size()), sizes.data(),
                           nullptr, *data, *data != nullptr ? NPY_ARRAY_WRITEABLE : 0, nullptr));
  *data = PyArray_DATA(reinterpret_cast<PyArrayObject*>(array.ptr()));
  return array;
}

nb::object export_numpy(std::unique_ptr<Tensor> tensor) {
  void* data = tensor->data();
  nb::object array = new_numpy_array(tensor->dtype(), tensor->shape(), &data);
  nb::capsule owner(tensor.release(),
                    [](void* held) noexcept { delete static_cast<Tensor*>(held); });
  auto* result = reinterpret_cast<PyArrayObject*>(array.ptr());
  if (PyArray_SetBaseObject(result, owner.release().ptr()) != 0) throw nb::python_error();
  return array;
}

nb::object new_numpy_scalar(DType dtype, void* value) {
  return checked(PyArray_Scalar(value, descriptor_of(dtype), nullptr));
}

}  // namespace tenfold::python
