#include "cpu/reduce/load/skipper.h"

#include <cstring>
#include <limits>

#include "core/filler.h"
#include "core/result.h"
#include "cpu/copy.h"
#include "reducers/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/reduce/load/skipper.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
#include "cpu/reduce/load/skip-inl.h"

namespace tenfold::HWY_NAMESPACE {
namespace {

// These are plain loops, which the compiler vectorises. The values are aligned, being in scratch.

template <class T, int kParts>
bool drop_nans(const std::byte* __restrict values, uint8_t* __restrict keep, int64_t count,
               uint64_t top) {
  uint8_t found = 0;
  for (int64_t i = 0; i < count; ++i) {
    uint8_t nan = 0;
    for (int part = 0; part < kParts; ++part) {
      T bits;
      std::memcpy(&bits, values + (i * kParts + part) * sizeof(T), sizeof(T));
      nan |= is_nan(Scalar<T>{bits}, static_cast<T>(top)) ? 0xFF : 0;
    }
    found |= keep[i] & nan;
    keep[i] &= ~nan;
  }
  return found != 0;
}

template <class T, int kParts>
void replace_skipped(std::byte* __restrict values, const uint8_t* __restrict keep, int64_t count,
                     const std::byte* filler) {
  T fill[kParts];
  std::memcpy(fill, filler, sizeof(fill));
  for (int64_t i = 0; i < count; ++i) {
    for (int part = 0; part < kParts; ++part) {
      std::byte* at = values + (i * kParts + part) * sizeof(T);
      T bits;
      std::memcpy(&bits, at, sizeof(T));
      const T kept = is_masked_out(Scalar<uint8_t>{keep[i]}) ? T{0} : T{-1};
      bits = static_cast<T>((bits & kept) | (fill[part] & ~kept));
      std::memcpy(at, &bits, sizeof(T));
    }
  }
}

template <class T>
void replace_nans(std::byte* __restrict values, uint8_t* __restrict keep, int64_t count,
                  uint64_t top, const std::byte* filler) {
  T fill;
  std::memcpy(&fill, filler, sizeof(T));
  for (int64_t i = 0; i < count; ++i) {
    T bits;
    std::memcpy(&bits, values + i * sizeof(T), sizeof(T));
    const T kept = is_nan(Scalar<T>{bits}, static_cast<T>(top)) ? T{0} : T{-1};
    keep[i] = static_cast<uint8_t>(kept);
    bits = static_cast<T>((bits & kept) | (fill & ~kept));
    std::memcpy(values + i * sizeof(T), &bits, sizeof(T));
  }
}

cpu::Skipper::ReplaceNans nan_replacer(DType dtype) {
  return with_width(size_of(dtype), []<class T>(T /*width*/) { return &replace_nans<T>; });
}

cpu::Skipper::DropNans nan_dropper(DType dtype) {
  if (dtype == DType::kComplex64) return drop_nans<int32_t, 2>;
  if (dtype == DType::kComplex128) return drop_nans<int64_t, 2>;
  return with_width(size_of(dtype), []<class T>(T /*width*/) { return &drop_nans<T, 1>; });
}

cpu::Skipper::Replace replacer(DType dtype) {
  if (dtype == DType::kComplex128) return replace_skipped<int64_t, 2>;
  return with_width(size_of(dtype), []<class T>(T /*width*/) { return &replace_skipped<T, 1>; });
}

}  // namespace
}  // namespace tenfold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "cpu/dispatch.h"

namespace tenfold {

cpu::Skipper::Skipper(const Recipe& recipe, Isa isa) {
  if (recipe.nan_policy != NanPolicy::kPropagate) {
    drop_nans_ = TENFOLD_FOR_ISA(isa, nan_dropper)(recipe.input);
    top_ = FloatFormat(real_of(recipe.input)).top;
  }
  if (!recipe.skips()) return;
  replace_ = TENFOLD_FOR_ISA(isa, replacer)(recipe.source);
  filler_ = skipped_bytes(recipe);
  if (!recipe.masked && !recipe.converts() && kind_of(recipe.input) == Kind::kFloat) {
    replace_nans_ = TENFOLD_FOR_ISA(isa, nan_replacer)(recipe.input);
  }
}

void cpu::fill_with_filler(const Recipe& recipe, std::byte* to, int64_t count) {
  const auto filler = skipped_bytes(recipe);
  with_element_size(size_of(recipe.source), [&](auto size) {
    for (int64_t i = 0; i < count; ++i) std::memcpy(to + i * size, filler.data(), size);
  });
}

}  // namespace tenfold
#endif
