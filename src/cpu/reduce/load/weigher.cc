// The stager's pairs of a value and its weight. Both are 0 for an element that is skipped.
#include <cstring>

#include "cpu/reduce/load/stager.h"
#include "reducers/scalar_lanes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/reduce/load/weigher.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
#include "cpu/lanes-inl.h"

namespace tenfold::HWY_NAMESPACE {
namespace {

// Of a run in the input, whose weights lie side by side or are all one. The last vector overlaps
// the one before it.
template <class Value, class T, bool kShares>
void pair_run(std::byte* to, const std::byte* values, const std::byte* weights, int64_t count,
              bool omits, int64_t ahead) {
  using V = Along<T>;
  T first;
  std::memcpy(&first, weights, sizeof(T));
  const V shared = V::splat(first);
  const V may_skip = V::splat(0) < V::splat(omits ? 1 : 0);
  for (int64_t next = 0; next < count; next += V::kCount) {
    const int64_t at = std::min(next, count - V::kCount);
    __builtin_prefetch(values + next * sizeof(Value) + ahead);
    const V value = widen<T>(As<Value, V>::load(values + at * sizeof(Value)));
    const V weight = kShares ? shared : V::load(weights + at * sizeof(T));
    const V skips = both(may_skip, is_nan(value));
    hn::StoreInterleaved2(unless(skips, value).raw, unless(skips, weight).raw, typename V::Tag(),
                          reinterpret_cast<T*>(to) + 2 * at);
  }
}

// A plain loop, which the compiler vectorises. All of its arrays are in scratch, and so aligned.
template <class T, int kParts>
void pair_copies(std::byte* __restrict to, const std::byte* __restrict values,
                 const std::byte* __restrict weights, const uint8_t* __restrict keep,
                 int64_t count) {
  auto* pairs = reinterpret_cast<T*>(to);
  for (int64_t i = 0; i < count; ++i) {
    const T value = reinterpret_cast<const T*>(values)[kParts * i];
    const T weight = reinterpret_cast<const T*>(weights)[i];
    pairs[2 * i] = keep[i] != 0 ? value : 0;
    pairs[2 * i + 1] = keep[i] != 0 ? weight : 0;
  }
}

template <bool kShares>
auto* run_pairer(const Recipe& recipe) {
  if (recipe.input == DType::kFloat64) return &pair_run<double, double, kShares>;
  return recipe.weights == DType::kFloat64 ? &pair_run<float, double, kShares>
                                           : &pair_run<float, float, kShares>;
}

auto* find_run_pairer(const Recipe& recipe, bool shares) {
  return shares ? run_pairer<true>(recipe) : run_pairer<false>(recipe);
}

auto* find_pairer(const Recipe& recipe) {
  const bool is_complex = parts_of(recipe.input) == 2;
  if (recipe.source == DType::kComplex64)
    return is_complex ? &pair_copies<float, 2> : &pair_copies<float, 1>;
  return is_complex ? &pair_copies<double, 2> : &pair_copies<double, 1>;
}

}  // namespace
}  // namespace tenfold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "cpu/dispatch.h"

namespace tenfold {

// Goes from the input to the pairs in one step, if it has long runs that need no other.
bool cpu::Stager::try_weigh_in_place(std::byte* to, const Tile& tile) const {
  const AxisSpan kept = plan_.kept_as_read();
  const AxisSpan major = tile.as_columns ? plan_.reduced.span() : kept;
  const AxisSpan minor = tile.as_columns ? kept : plan_.reduced.span();
  const Stretch rows = tile.as_columns ? tile.elements : tile.outputs;
  const Stretch columns = tile.as_columns ? tile.outputs : tile.elements;
  constexpr int64_t kMostLanes = 16;
  const auto [size, stride] = minor.back();
  const bool is_plain = recipe_.weights == real_of(recipe_.source) &&
                        (recipe_.input == DType::kFloat32 || recipe_.input == DType::kFloat64) &&
                        !recipe_.masked && recipe_.nan_policy != NanPolicy::kRaise &&
                        tile.groups.empty();
  if (!is_plain || std::min(size, columns.length) < 2 * kMostLanes ||
      stride[kInput] != size_of(recipe_.input) ||
      (stride[kWeights] != 0 && stride[kWeights] != size_of(recipe_.weights))) {
    return false;
  }
  auto* pair = TENFOLD_FOR_ISA(isa_, find_run_pairer)(recipe_, stride[kWeights] == 0);
  const int64_t ahead = tile.as_columns ? 2 * major.back().stride[kInput] : kPageBytes / 2;
  const int64_t pair_bytes = size_of(recipe_.source);
  for (int64_t row = rows.begin; row < rows.begin + rows.length; ++row) {
    const std::byte* values = plan_.input + offset_of(major, kInput, row);
    const std::byte* weights = plan_.weights + offset_of(major, kWeights, row);
    for (int64_t at = columns.begin, end = at + columns.length, count = 0; at < end; at += count) {
      const int64_t rest = rest_of_run(minor, at);
      count = std::min(rest, end - at);
      // Less than a vector is cut from one that lies within the run.
      const int64_t taken = std::max(count, kMostLanes);
      const int64_t back = std::max<int64_t>(taken - rest, 0);
      alignas(kCacheLine) std::array<std::byte, kMostLanes * size_of(DType::kComplex128)> spare;
      pair(taken > count ? spare.data() : to, values + offset_of(minor, kInput, at - back),
           weights + offset_of(minor, kWeights, at - back), taken, recipe_.skips(), ahead);
      if (taken > count) std::memcpy(to, &spare[back * pair_bytes], count * pair_bytes);
      to += count * pair_bytes;
    }
  }
  return true;
}

// The values have been gathered, and the flags say which are kept if any are skipped.
void cpu::Stager::weigh(std::byte* to, const Tile& tile) const {
  const int64_t count = tile.count();
  const DType real = real_of(recipe_.source);
  const std::byte* values = gathered_;
  if (real_of(recipe_.input) != real) {
    std::byte* converted = spare_ + 2 * count * sizeof(double);
    convert_(converted, values, count * parts_of(recipe_.input));
    values = converted;
  }
  std::byte* weights = spare_;
  gather(kWeights, weights, tile);
  if (recipe_.weights != real) {
    weights += count * sizeof(double);
    Converter(real, recipe_.weights, isa_)(weights, spare_, count);
  }
  if (!recipe_.skips()) std::fill_n(keep_, count, 1);
  TENFOLD_FOR_ISA(isa_, find_pairer)
  (recipe_)(to, values + recipe_.part * size_of(real), weights, keep_, count);
}

}  // namespace tenfold
#endif
