#include "cpu/reduce/preparer.h"

#include <bit>
#include <cstring>

#include "core/filler.h"
#include "core/result.h"
#include "reducers/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/reduce/preparer.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tenfold::HWY_NAMESPACE {
namespace {

// These are plain loops, which the compiler vectorises. The values are aligned, being in scratch.

template <class T>
TENFOLD_INLINE bool is_nan(T bits, uint64_t top) {
  return static_cast<T>(bits & std::numeric_limits<T>::max()) > static_cast<T>(top);
}

// Stops keeping the NaNs, and says whether it had kept any.
template <class T, int kParts>
bool drop_nans(const std::byte* __restrict values, uint8_t* __restrict keep, int64_t count,
               uint64_t top) {
  uint8_t found = 0;
  for (int64_t i = 0; i < count; ++i) {
    uint8_t nan = 0;
    for (int part = 0; part < kParts; ++part) {
      T bits;
      std::memcpy(&bits, values + (i * kParts + part) * sizeof(T), sizeof(T));
      nan |= is_nan(bits, top) ? 0xFF : 0;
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
      const T kept = keep[i] != 0 ? T{-1} : T{0};
      bits = static_cast<T>((bits & kept) | (fill[part] & ~kept));
      std::memcpy(at, &bits, sizeof(T));
    }
  }
}

// Both of those at once, for real elements with no mask and no conversion.
template <class T>
void replace_nans(std::byte* __restrict values, uint8_t* __restrict keep, int64_t count,
                  uint64_t top, const std::byte* filler) {
  T fill;
  std::memcpy(&fill, filler, sizeof(T));
  for (int64_t i = 0; i < count; ++i) {
    T bits;
    std::memcpy(&bits, values + i * sizeof(T), sizeof(T));
    const T kept = is_nan(bits, top) ? T{0} : T{-1};
    keep[i] = static_cast<uint8_t>(kept);
    bits = static_cast<T>((bits & kept) | (fill & ~kept));
    std::memcpy(values + i * sizeof(T), &bits, sizeof(T));
  }
}

cpu::Preparer::ReplaceNans nan_replacer(DType dtype) {
  return with_width(size_of(dtype), []<class T>(T /*width*/) { return &replace_nans<T>; });
}

cpu::Preparer::FindNans nan_finder(DType dtype) {
  if (dtype == DType::kComplex64) return drop_nans<int32_t, 2>;
  if (dtype == DType::kComplex128) return drop_nans<int64_t, 2>;
  return with_width(size_of(dtype), []<class T>(T /*width*/) { return &drop_nans<T, 1>; });
}

cpu::Preparer::Replace replacer(DType dtype) {
  if (dtype == DType::kComplex128) return replace_skipped<int64_t, 2>;
  return with_width(size_of(dtype), []<class T>(T /*width*/) { return &replace_skipped<T, 1>; });
}

}  // namespace
}  // namespace tenfold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "cpu/dispatch.h"

namespace tenfold {

cpu::Preparer::Preparer(const Recipe& recipe, Isa isa, std::atomic<bool>& refused)
    : recipe_(recipe),
      convert_(recipe.source, recipe.input, isa, recipe.conversion),
      refused_(refused) {
  if (recipe.nan_policy != NanPolicy::kPropagate) {
    find_nans_ = TENFOLD_FOR_ISA(isa, nan_finder)(recipe.input);
    top_ = FloatFormat(real_of(recipe.input)).top;
  }
  if (recipe.skips()) {
    replace_ = TENFOLD_FOR_ISA(isa, replacer)(recipe.source);
    filler_ = skipped_bytes(recipe);
    if (!recipe.masked && !recipe.converts() && kind_of(recipe.input) == Kind::kFloat) {
      replace_nans_ = TENFOLD_FOR_ISA(isa, nan_replacer)(recipe.input);
    }
  }
}

void cpu::Preparer::operator()(std::byte* to, const std::byte* gathered, uint8_t* keep,
                               int64_t count) const {
  if (replace_nans_ != nullptr) return replace_nans_(to, keep, count, top_, filler_.data());
  if (find_nans_ != nullptr) {
    if (!recipe_.masked) std::memset(keep, 1, static_cast<size_t>(count));
    if (find_nans_(gathered, keep, count, top_) && recipe_.nan_policy == NanPolicy::kRaise) {
      refused_.store(true, std::memory_order_relaxed);
    }
  }
  if (recipe_.converts()) convert_(to, gathered, count);
  if (replace_ != nullptr) replace_(to, keep, count, filler_.data());
}

void cpu::Preparer::fill(std::byte* to, int64_t count) const {
  const int bytes = size_of(recipe_.source);
  for (int64_t i = 0; i < count; ++i) std::memcpy(to + i * bytes, filler_.data(), bytes);
}

}  // namespace tenfold
#endif
