#include "cpu/convert.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "reducers/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/convert.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
#define TENFOLD_TARGET HWY_NAMESPACE
#include "cpu/lanes-inl.h"
#include "reducers/cast-inl.h"

namespace tenfold::HWY_NAMESPACE {
namespace {

// Compilers make slow code of the narrow floats' selections. Returns how many it has done.
template <DType kFrom>
int64_t decode_vectors(std::byte* to, const std::byte* from, int64_t count) {
  using V = Lanes<float, kVectorBytes / sizeof(float)>;
  int64_t i = 0;
  for (; i + V::kCount <= count; i += V::kCount) {
    V x = decode_minifloat<kFrom>(
        widen<int32_t>(As<Stored<kFrom>, V>::load(from + i * size_of(kFrom))));
    select(x == x, x, V::splat(kNaN)).store(to + i * sizeof(float));
  }
  return i;
}

// A plain loop, which the compiler vectorises.
template <DType kTo, DType kFrom, Conversion kConversion>
void convert_run(std::byte* __restrict to, const std::byte* __restrict from, int64_t count) {
  int64_t i = 0;
  if constexpr (kTo == DType::kFloat32 && Element<kFrom>::kMinifloat)
    i = decode_vectors<kFrom>(to, from, count);
  for (; i < count; ++i) {
    const auto y = convert<kTo, kFrom, kConversion>(load_stored<kFrom>(from + i * size_of(kFrom)));
    store_stored<kTo>(to + i * size_of(kTo), y);
  }
}

// The pairs that recipes commonly need, and the two steps of all the others.
constexpr bool has_own_loop(DType to, DType from) {
  if (!can_cast(to, from)) return false;
  if (from == widest_of(from) || to == widest_of(from)) return true;
  if (kind_of(from) == Kind::kComplex) return true;
  if (to == from) return is_inexact(from);
  if (size_of(to) == 1 && size_of(from) == 1 && !is_inexact(to)) return true;  // bools
  return to == DType::kFloat64 || (to == DType::kFloat32 && size_of(from) <= 2);
}

template <size_t kPair>
constexpr cpu::Converter::Run cast_run() {
  constexpr auto kTo = static_cast<DType>(kPair / kDTypes.size());
  constexpr auto kFrom = static_cast<DType>(kPair % kDTypes.size());
  if constexpr (has_own_loop(kTo, kFrom)) {
    return convert_run<kTo, kFrom, Conversion::kCast>;
  } else {
    return nullptr;
  }
}

template <size_t kNumber>
constexpr cpu::Converter::Run twice_run() {
  constexpr auto kFrom = static_cast<DType>(kNumber);
  if constexpr (kind_of(kFrom) == Kind::kComplex) {
    return nullptr;
  } else {
    return convert_run<DType::kComplex128, kFrom, Conversion::kTwice>;
  }
}

template <size_t... kNumbers>
cpu::Converter::Run find_twice(DType from, std::index_sequence<kNumbers...> /*all*/) {
  static constexpr cpu::Converter::Run kRuns[] = {twice_run<kNumbers>()...};
  return kRuns[static_cast<size_t>(from)];
}

template <size_t... kPairs>
cpu::Converter::Run find_cast(size_t pair, std::index_sequence<kPairs...> /*all*/) {
  static constexpr cpu::Converter::Run kRuns[] = {cast_run<kPairs>()...};
  return kRuns[pair];
}

cpu::Converter::Run find_run(DType to, DType from, Conversion conversion) {
  if (conversion == Conversion::kTwice)
    return find_twice(from, std::make_index_sequence<kDTypes.size()>());
  if (conversion == Conversion::kMagnitude) {
    return from == DType::kComplex64
               ? convert_run<DType::kFloat64, DType::kComplex64, Conversion::kMagnitude>
               : convert_run<DType::kFloat64, DType::kComplex128, Conversion::kMagnitude>;
  }
  return find_cast(static_cast<size_t>(to) * kDTypes.size() + static_cast<size_t>(from),
                   std::make_index_sequence<kDTypes.size() * kDTypes.size()>());
}

}  // namespace
}  // namespace tenfold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "cpu/dispatch.h"

namespace tenfold {

cpu::Converter::Converter(DType to, DType from, Isa isa, Conversion conversion)
    : to_bytes_(size_of(to)), from_bytes_(size_of(from)) {
  if (conversion == Conversion::kNone || keeps_bits(to, from)) return;
  const auto find = TENFOLD_FOR_ISA(isa, find_run);
  first_ = find(to, from, conversion);
  if (first_ == nullptr) {
    first_ = find(widest_of(from), from, conversion);
    second_ = find(to, widest_of(from), conversion);
  }
}

void cpu::Converter::operator()(std::byte* to, const std::byte* from, int64_t count) const {
  if (first_ == nullptr) {
    std::memcpy(to, from, static_cast<size_t>(count * to_bytes_));
  } else if (second_ == nullptr) {
    first_(to, from, count);
  } else {
    constexpr int64_t kChunk = 256;
    std::array<std::byte, kChunk * sizeof(double)> wide;
    for (int64_t done = 0; done < count; done += kChunk) {
      const int64_t chunk = std::min(kChunk, count - done);
      first_(wide.data(), from + done * from_bytes_, chunk);
      second_(to + done * to_bytes_, wide.data(), chunk);
    }
  }
}

}  // namespace tenfold
#endif
