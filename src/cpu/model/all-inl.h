// What the kernels of this folder are written in. Included once per target.

#define TENFOLD_TARGET HWY_NAMESPACE
// clang-format off
#include "cpu/lanes-inl.h"
#include "cpu/halves-inl.h"
#include "cpu/transpose-inl.h"
#include "reducers/cast-inl.h"
#include "reducers/leaf-inl.h"
#include "reducers/product-inl.h"
#include "reducers/logsumexp-inl.h"
#include "cpu/reduce/load/elements-inl.h"
#include "cpu/model/floats-inl.h"
// clang-format on
