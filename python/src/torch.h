// The quick way in and out for plain torch tensors. The package's adapter has the rules for the
// rest.
#pragma once

#include "array.h"

namespace tenfold::python {

// Tells the functions below about torch, once the caller has imported it. `internals` is the module
// tenfold._torch_internals.
void register_torch(nb::handle module, nb::handle internals);

bool is_torch_tensor(nb::handle object);

// False for anything else, and for a tensor that one of the adapter's rules may apply to.
bool import_plain_torch(Array& array, nb::handle object, const char* name, Use use);

// One that torch has allocated, on the CPU. Its strides count elements, and none means row-major.
nb::object new_torch_tensor(DType dtype, const Dims& shape, const Dims& strides, void** data);

// Only after import_plain_torch() has taken a tensor.
nb::object export_torch(std::unique_ptr<Tensor> tensor);

}  // namespace tenfold::python
