// What the reducers need from outside.
//
// The -inl.h files here have no include guard. A back end includes this file, defines
// TENFOLD_TARGET as a namespace, and includes all-inl.h once for each of its targets: a template
// compiled for one instruction set could not inline the lane operations of another.
//
// A reducer is a trivially copyable object, built from a Recipe, with these members:
//
//   Input, kParts     the lane type that it reads, and how many make an element (complex: 2)
//   kOrdered          whether the order of the elements matters
//   State<V>          an Array of lanes of one type: what is known about some consecutive elements
//   pad(first, part)  the identity: what stands for an element missing from a leaf that begins
//                     with `first`
//   leaf(x)           the state of kLeaf elements; or leaf(x, place), if it needs to know more
//   short_leaf(x, count)  optional: the same for a constant count of at most 4, and x unpadded
//   try_batch(leaves, state)  optional: a quicker way to the state of kQuickBatch whole leaves. It
//                     may decline. leaves(i) loads one, and leaves.totals(term) adds the terms of
//                     each. With Leaves::kJoinsAsItLoads, that takes less time than loading them,
//                     and so does leaves.half_products(i).
//   mixed_leaf(x)     optional, if not ordered: a state whose lanes, merged, give that of all of x
//   mixed_batch(leaves)  optional: the same for kQuickBatch whole leaves
//   merge(a, b)       the state of a's elements followed by b's
//   moved(state, n)   if the state holds positions: the same, n elements later
//   lanes_moved(state, distances)  optional: that for vectors, each lane by its own distance
//   finish(FieldTag, state, tally)  one result of one output, as the bits of its value type. A
//                     template also gives vectors of results that share a tally.
//
// Lambdas and implicit constructors do not take on the target, so they must not touch lanes.
// Reducers use no exceptions, no allocation, and only exactly rounded arithmetic.
#pragma once

#include <cstddef>
#include <cstring>
#include <utility>

#include "core/fingerprint.h"
#include "core/float_format.h"
#include "core/order.h"
#include "core/recipe.h"
#include "reducers/scalar_lanes.h"

namespace tenfold {

template <class V, int kParts = 1>
using Leaf = Array<V, kLeaf * kParts>;

inline constexpr int kQuickBatch = 4;

using Real = Scalar<double>;

inline constexpr double kInfinity = __builtin_inf();
inline constexpr double kNaN = __builtin_nan("");
// What an exact sum gives if it cannot prove its rounding. It is a plain NaN once it is cast.
inline constexpr uint64_t kInDoubtBits = 0x7FF8'0000'0000'0D0B;

// Where a leaf begins, and how many of its elements are real.
struct Place {
  int64_t position;
  int count;
};

// What the driver has counted for one output.
struct Tally {
  int64_t length = 0;  // all of its elements, with those that were skipped
  double kept = 0;     // those that were not skipped
  // The position of the first kept element. A search needs it if all kept ones tie with the filler.
  int64_t first = 0;
};

template <Field kField>
struct FieldTag {};

// How elements lie in memory. A reducer reads them as they are, or through widening to float32.
template <class T>
struct Plain {
  using Stored = T;
};
template <DType kDType>
struct Minifloat {
  using Stored = Unsigned<size_of(kDType)>;
};
using Float16 = Minifloat<DType::kFloat16>;
using BFloat16 = Minifloat<DType::kBFloat16>;

// Calls visit with a value of the signed integer type of this many bytes.
template <class Visit>
auto with_width(int bytes, const Visit& visit) {
  if (bytes == 1) return visit(int8_t{});
  if (bytes == 2) return visit(int16_t{});
  return bytes == 4 ? visit(int32_t{}) : visit(int64_t{});
}

// Calls visit with the dtype as a constant.
template <size_t kNumber = 0, class Visit>
TENFOLD_INLINE void with_dtype(DType dtype, const Visit& visit) {
  constexpr auto kDType = static_cast<DType>(kNumber);
  if (dtype == kDType) {
    visit(std::integral_constant<DType, kDType>());
  } else if constexpr (kNumber + 1 < std::tuple_size_v<decltype(kDTypes)>) {
    with_dtype<kNumber + 1>(dtype, visit);
  }
}

// An inexact value never becomes one of a lower kind, except as a truth value.
constexpr bool can_cast(DType to, DType from) {
  if (kind_of(from) == Kind::kComplex && to == DType::kBool) return true;
  return !is_inexact(from) || kind_of(to) >= kind_of(from);
}

// Whether a cast from a reducer's value is a plain copy.
constexpr bool keeps_bits(DType to, DType from) {
  return !is_inexact(to) && !is_inexact(from) && to != DType::kBool && from != DType::kBool &&
         size_of(to) == size_of(from);
}

template <Family kFamily>
struct FamilyTag {};

template <class Visit>
auto with_family(Family family, const Visit& visit) {
  switch (family) {
    case Family::kSum:
      return visit(FamilyTag<Family::kSum>{});
    case Family::kProduct:
      return visit(FamilyTag<Family::kProduct>{});
    case Family::kComplex:
      return visit(FamilyTag<Family::kComplex>{});
    case Family::kExtreme:
      return visit(FamilyTag<Family::kExtreme>{});
    case Family::kSearch:
      return visit(FamilyTag<Family::kSearch>{});
    case Family::kMoments:
      return visit(FamilyTag<Family::kMoments>{});
    case Family::kStats:
      return visit(FamilyTag<Family::kStats>{});
    case Family::kLogSumExp:
      return visit(FamilyTag<Family::kLogSumExp>{});
    case Family::kXor:
      return visit(FamilyTag<Family::kXor>{});
    case Family::kOrderedHash:
      return visit(FamilyTag<Family::kOrderedHash>{});
    case Family::kExact:
      return visit(FamilyTag<Family::kExact>{});
    case Family::kWeighted:
      return visit(FamilyTag<Family::kWeighted>{});
    case Family::kInteger:
      break;
  }
  return visit(FamilyTag<Family::kInteger>{});
}

}  // namespace tenfold
