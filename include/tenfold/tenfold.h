// All of the public API.
#pragma once

#include "tenfold/back_ends.h"
#include "tenfold/collection.h"
#include "tenfold/compare.h"
#include "tenfold/context.h"
#include "tenfold/dtype.h"
#include "tenfold/error.h"
#include "tenfold/hash.h"
#include "tenfold/mlir.h"
#include "tenfold/model.h"
#include "tenfold/operations.h"
#include "tenfold/partial.h"
#include "tenfold/reduce.h"
#include "tenfold/select.h"
#include "tenfold/tensor.h"
#include "tenfold/unique.h"
#include "tenfold/view.h"
