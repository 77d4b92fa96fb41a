// NumPy arrays in and out, through NumPy's C API: ml_dtypes arrays export in no other way.
#pragma once

#include "array.h"

namespace tenfold::python {

void initialise_numpy();

// False unless the object is exactly an ndarray, in the machine's byte order.
bool import_numpy(Array& array, nb::handle object, const char* name, Use use);

// The whole call for a small NumPy array with no option but at most one axis, which is the
// commonest. Returns nothing for any other call.
nb::object try_small_numpy(const OpInfo& op, nb::handle x, nb::handle axis);

bool is_numpy_bool(nb::handle object);

// Over *data, or if that is null over new memory, whose address it stores there.
nb::object new_numpy_array(DType dtype, const Dims& shape, void** data);
nb::object export_numpy(std::unique_ptr<Tensor> tensor);
nb::object new_numpy_scalar(DType dtype, void* value);

// A TypeError that lists the dtypes.
[[noreturn]] void refuse_dtype(const char* name, const std::string& got);

}  // namespace tenfold::python
