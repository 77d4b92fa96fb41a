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
// clang-format off
#include "cpu/lanes-inl.h"
#include "cpu/halves-inl.h"
#include "reducers/cast-inl.h"
// clang-format on

namespace tenfold::HWY_NAMESPACE {
namespace {

// Compilers make slow code of the narrow floats' selections. Returns how many it has done.
template <DType kFrom>
int64_t decode_vectors(std::byte* to, const std::byte* from, int64_t count) {
  using V = Along<float>;
  int64_t i = 0;
  for (; i + V::kCount <= count; i += V::kCount) {
    V x = decode_minifloat<kFrom>(
        widen<int32_t>(As<Stored<kFrom>, V>::load(from + i * size_of(kFrom))));
    select(x == x, x, V::splat(kNaN)).store(to + i * sizeof(float));
  }
  return i;
}

// Rounding to odd at 13 bits makes the step through float32 harmless. Returns how many it has done.
template <DType kTo>
int64_t encode_vectors(std::byte* to, const std::byte* from, int64_t count) {
  using Wide = As<uint64_t, Along<float>>;
  constexpr uint64_t kDropped = (uint64_t{1} << 40) - 1;
  int64_t i = 0;
  for (; i + Wide::kCount <= count; i += Wide::kCount) {
    Wide wide = Wide::load(from + i * sizeof(double));
    auto odd = bits_as<double>((wide | ((wide & Wide::splat(kDropped)) + Wide::splat(kDropped))) &
                               Wide::splat(~kDropped));
    encode_halves<kTo>(narrow(odd)).store(to + i * size_of(kTo));
  }
  return i;
}

// Before AVX-512, no instruction does it. Each half is put in a float64 exactly, so that only their
// sum rounds. Returns how many it has done.
template <bool kSigned>
int64_t long_integers_to_doubles(std::byte* to, const std::byte* from, int64_t count) {
  using V = Along<uint64_t>;
  using Doubles = As<double, V>;
  constexpr double kBias = kSigned ? 0x1p63 : 0;
  int64_t i = 0;
  for (; i + V::kCount <= count; i += V::kCount) {
    V x = V::load(from + i * sizeof(double));
    Doubles high =
        bits_as<double>(shift_right<32>(x) ^ bits_as<uint64_t>(Doubles::splat(0x1p84 + kBias)));
    Doubles low =
        bits_as<double>((x & V::splat(UINT32_MAX)) | bits_as<uint64_t>(Doubles::splat(0x1p52)));
    (high - Doubles::splat(0x1p84 + kBias + 0x1p52) + low).store(to + i * sizeof(double));
  }
  return i;
}

// A plain loop, which the compiler vectorises.
template <DType kTo, DType kFrom, Conversion kConversion>
void convert_run(std::byte* __restrict to, const std::byte* __restrict from, int64_t count) {
  int64_t i = 0;
  if constexpr (kTo == DType::kFloat32 && Element<kFrom>::kMinifloat)
    i = decode_vectors<kFrom>(to, from, count);
  if constexpr (kFrom == DType::kFloat64 && Element<kTo>::kMinifloat && size_of(kTo) == 2)
    i = encode_vectors<kTo>(to, from, count);
  if constexpr (kTo == DType::kFloat64 && (kFrom == DType::kInt64 || kFrom == DType::kUInt64))
    i = long_integers_to_doubles<kFrom == DType::kInt64>(to, from, count);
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
