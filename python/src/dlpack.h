// Other frameworks' arrays in and out, through DLPack.
#pragma once

#include "array.h"

namespace tenfold::python {

void import_dlpack(Array& array, nb::handle object, const char* name, Use use);

// An object with __dlpack__.
nb::object export_dlpack(std::unique_ptr<Tensor> tensor);

// Takes a torch tensor through DLPack's C exchange table, many times faster than __dlpack__. False
// for anything else, and for a tensor that one of the rules in _arrays.py may apply to.
bool import_plain_torch(Array& array, nb::handle object, Use use);

// Only after import_plain_torch() has taken a tensor.
nb::object export_torch(std::unique_ptr<Tensor> tensor);

// Tells the two functions above about torch, once the caller has imported it.
void register_torch(nb::handle torch);

}  // namespace tenfold::python
