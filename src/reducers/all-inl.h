// Every reducer, in namespace tenfold::TENFOLD_TARGET; see prelude.h.
//
// Each family has a with_reducer(FamilyTag, recipe, visit), which calls visit(format, type) with
// the recipe's memory format and the std::type_identity of its reducer.

// clang-format off
#include "reducers/leaf-inl.h"
#include "reducers/cast-inl.h"
#include "reducers/stored-inl.h"
#include "reducers/sum-inl.h"
#include "reducers/weighted-inl.h"
#include "reducers/product-inl.h"
#include "reducers/extreme-inl.h"
#include "reducers/integer-inl.h"
#include "reducers/search-inl.h"
#include "reducers/moments-inl.h"
#include "reducers/census-inl.h"
#include "reducers/stats-inl.h"
#include "reducers/logsumexp-inl.h"
#include "reducers/complex-inl.h"
#include "reducers/exact-inl.h"
#include "reducers/modular-inl.h"
#include "reducers/hash-inl.h"
// clang-format on
