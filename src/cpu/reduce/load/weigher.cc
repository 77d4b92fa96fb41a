// The stager's pairs of a value and its weight. Both are 0 for an element that is skipped.
#include <cstring>

#include "cpu/reduce/load/stager.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/reduce/load/weigher.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tenfold::HWY_NAMESPACE {
namespace {

// These are plain loops, which the compiler vectorises.

template <class T>
T load(const std::byte* from, int64_t index) {
  T value;
  std::memcpy(&value, from + index * sizeof(T), sizeof(T));
  return value;
}

template <class T>
void store_pair(std::byte* to, int64_t index, bool keeps, T value, T weight) {
  auto* pair = reinterpret_cast<T*>(to) + 2 * index;
  pair[0] = keeps ? value : 0;
  pair[1] = keeps ? weight : 0;
}

// Of a run in the input, whose weights lie side by side or are all one.
template <class Value, class T, bool kShares>
void pair_run(std::byte* __restrict to, const std::byte* __restrict values,
              const std::byte* __restrict weights, int64_t count, bool omits) {
  for (int64_t at = 0; at < count * int64_t{sizeof(Value)}; at += cpu::kCacheLine)
    __builtin_prefetch(values + at + cpu::kPageBytes / 2);
  for (int64_t i = 0; i < count; ++i) {
    const T value = load<Value>(values, i);
    store_pair(to, i, (value == value) | !omits, value, load<T>(weights, kShares ? 0 : i));
  }
}

template <class T, int kParts>
void pair_copies(std::byte* __restrict to, const std::byte* __restrict values,
                 const std::byte* __restrict weights, const uint8_t* __restrict keep,
                 int64_t count) {
  for (int64_t i = 0; i < count; ++i)
    store_pair(to, i, keep[i] != 0, load<T>(values, kParts * i), load<T>(weights, i));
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
  const auto [size, stride] = minor.back();
  const bool is_plain = recipe_.weights == real_of(recipe_.source) &&
                        (recipe_.input == DType::kFloat32 || recipe_.input == DType::kFloat64) &&
                        !recipe_.masked && recipe_.nan_policy != NanPolicy::kRaise &&
                        tile.groups.empty();
  if (!is_plain || std::min(size, columns.length) < 32 ||
      stride[kInput] != size_of(recipe_.input) ||
      (stride[kWeights] != 0 && stride[kWeights] != size_of(recipe_.weights))) {
    return false;
  }
  auto* pair = TENFOLD_FOR_ISA(isa_, find_run_pairer)(recipe_, stride[kWeights] == 0);
  for (int64_t row = rows.begin; row < rows.begin + rows.length; ++row) {
    const std::byte* values = plan_.input + offset_of(major, kInput, row);
    const std::byte* weights = plan_.weights + offset_of(major, kWeights, row);
    for (int64_t at = columns.begin, end = at + columns.length, count = 0; at < end; at += count) {
      count = std::min(rest_of_run(minor, at), end - at);
      pair(to, values + offset_of(minor, kInput, at), weights + offset_of(minor, kWeights, at),
           count, recipe_.skips());
      to += count * size_of(recipe_.source);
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
