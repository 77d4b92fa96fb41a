// Reads any leaf, an element at a time: one that must be converted, say, or is not aligned.
#pragma once

#include "gpu/kernels/elements.h"

namespace tenfold::TENFOLD_TARGET {

struct Route {
  Conversion conversion = Conversion::kNone;
  DType to = DType::kBool;
};

// How a recipe may convert this input for a reducer of this family that reads kParts of Lane. The
// kernel has code for these pairs alone.
template <class Lane, int kParts>
constexpr Route route_from(DType from, Family family) {
  using enum DType;
  const bool complex = kind_of(from) == Kind::kComplex;
  const auto cast_if = [](bool wanted, DType to) {
    return wanted ? Route{Conversion::kCast, to} : Route{};
  };
  if (family == Family::kOrderedHash) return {};
  if (family == Family::kComplex) return cast_if(complex && sizeof(Lane) == 8, kComplex128);
  if (family == Family::kExact && (complex || kParts == 2)) {
    return cast_if(complex && kParts == 2, kComplex128);
  }
  if (family == Family::kSearch && sizeof(Lane) == 4)
    return cast_if(is_inexact(from) && size_of(from) == 2, kFloat32);
  if (family == Family::kXor || (family == Family::kSearch && !complex)) {
    return cast_if(from == kBool && sizeof(Lane) == 1, kUInt8);
  }
  if (family == Family::kInteger) {
    return std::is_same_v<Lane, uint64_t> ? cast_if(!is_inexact(from), kUInt64)
                                          : cast_if(complex && sizeof(Lane) == 1, kBool);
  }
  if (kParts == 2) return complex ? Route{} : Route{Conversion::kTwice, kComplex128};
  if (complex) return sizeof(Lane) == 8 ? Route{Conversion::kMagnitude, kFloat64} : Route{};
  // With a mask, stats casts even between equal types; see tells_nans_apart() in recipe.cc.
  const bool to_itself = family == Family::kStats;
  if (std::is_same_v<Lane, double>) return cast_if(from != kFloat64 || to_itself, kFloat64);
  const bool fits = size_of(from) <= (is_inexact(from) ? 2 : 1) || (from == kFloat32 && to_itself);
  return cast_if(std::is_same_v<Lane, float> && fits, kFloat32);
}

template <Family kFamily, class Format, class Reducer>
struct GeneralReader {
  using Lane = typename Format::Stored;
  using Element = Array<Lane, Reducer::kParts>;
  static constexpr int kOutputs = 1;
  static constexpr bool kSkips = true;
  static constexpr int kPiece = kLeaf;

  template <DType kFrom>
  static constexpr Route kRoute = route_from<Lane, Reducer::kParts>(kFrom, kFamily);

  static constexpr int kMostBytes = [] {
    int most = sizeof(Element);
    for (const DTypeInfo& from : kDTypes) {
      const Route route = route_from<Lane, Reducer::kParts>(from.dtype, kFamily);
      if (route.conversion != Conversion::kNone) most = std::max(most, from.size);
    }
    return most;
  }();

  TENFOLD_DEVICE Array<OneState<Reducer>, 1> read(const Reducer& reducer, const gpu::ReduceJob& job,
                                                  const Span& span, int at) {
    const gpu::Preparation& preparation = job.preparation;
    const Row& row = span.row;
    const Place place{span.begin + at, least_of(kLeaf, span.length - at)};
    Leaf<int64_t> inputs;
    Leaf<int64_t> flags;
    list_offsets(job, {row.start + place.position, place.count}, inputs, flags);
    Leaf<bool> keep = kept_by(job, row.mask, flags);
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf; ++i) keep[i] &= i < place.count;
    Leaf<Bits> elements =
        gather<kMostBytes>(job.input + row.input, inputs, preparation.bytes, preparation.aligned);
    if (preparation.looks_for_nans) drop_nans(preparation, elements, keep);
    if (preparation.converts) convert_all(preparation.input, elements);

    Leaf<Lane, Reducer::kParts> leaf;
    TENFOLD_UNROLL
    for (int i = kLeaf - 1; i >= 0; --i) {
      const Bits bits{keep[i] ? elements[i][0] : preparation.filler[0],
                      keep[i] ? elements[i][1] : preparation.filler[1]};
      const auto element = reinterpreted<Element>(bits);
      TENFOLD_UNROLL
      for (int part = 0; part < Reducer::kParts; ++part) {
        leaf[i * Reducer::kParts + part] = element[part];
      }
      if (keep[i]) kept = merged(kept, {1, kFindsFirst<Reducer> ? place.position + i : 0});
    }
    return {state_of_stored<Format>(reducer, leaf, place)};
  }

  TENFOLD_DEVICE Kept take_kept() const { return kept; }

  // Past the leaf's end, the last element repeats.
  TENFOLD_DEVICE static void list_offsets(const gpu::ReduceJob& job, Place place,
                                          Leaf<int64_t>& inputs, Leaf<int64_t>& flags) {
    const Indexer& reduced = job.reduced;
    Indexer::Spot spot = reduced.locate(place.position);
    if (spot.rest_of_run >= place.count && job.runs.order == nullptr) {
      TENFOLD_UNROLL
      for (int i = 0; i < kLeaf; ++i) {
        inputs[i] = spot.input;
        flags[i] = spot.mask;
        if (i + 1 < place.count) Indexer::advance(spot, reduced.run_stride(), 1);
      }
      return;
    }
    // Shifting each offset in keeps the lists in registers without unrolling the divisions.
    inputs = flags = {};
    TENFOLD_KEEP_LOOP
    for (int i = 0; i < kLeaf; ++i) {
      spot = reduced.locate(job.runs.position_of(place.position + least_of(i, place.count - 1)));
      inputs = joined(slice<1, kLeaf - 1>(inputs), Array<int64_t, 1>{spot.input});
      flags = joined(slice<1, kLeaf - 1>(flags), Array<int64_t, 1>{spot.mask});
    }
  }

  TENFOLD_DEVICE static void drop_nans(const gpu::Preparation& preparation,
                                       const Leaf<Bits>& elements, Leaf<bool>& keep) {
    const FloatFormat& format = preparation.format;
    bool found = false;
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf; ++i) {
      // The imaginary part, or 0.
      const uint64_t second = format.width == 64 ? elements[i][1] : elements[i][0] >> 32;
      const bool nan = (elements[i][0] & format.magnitude_mask) > format.top ||
                       (second & format.magnitude_mask) > format.top;
      found |= keep[i] && nan;
      keep[i] &= !nan;
    }
    if (found && preparation.refused != nullptr) *preparation.refused = 1;
  }

  TENFOLD_DEVICE static void convert_all(DType input, Leaf<Bits>& elements) {
    with_dtype(input, [&](auto dtype) {
      constexpr DType kFrom = decltype(dtype)::value;
      constexpr Conversion kConversion = kRoute<kFrom>.conversion;
      constexpr DType kTo = kRoute<kFrom>.to;
      if constexpr (kConversion != Conversion::kNone) {
        TENFOLD_UNROLL
        for (int i = 0; i < kLeaf; ++i) {
          elements[i] = reinterpreted<Bits>(
              convert<kTo, kFrom, kConversion>(reinterpreted<Stored<kFrom>>(elements[i])));
        }
      }
    });
  }

  Kept kept{0, Kept::kNowhere};
};

}  // namespace tenfold::TENFOLD_TARGET
