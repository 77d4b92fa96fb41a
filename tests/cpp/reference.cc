#include "reference.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/filler.h"
#include "cpu/convert.h"
#include "cpu/float_mode.h"
#include "reducers/prelude.h"

#define TENFOLD_TARGET reference
#include "reducers/all-inl.h"

namespace tenfold::reference {
namespace {

constexpr cpu::Isa kIsa = cpu::Isa::kBaseline;

// Writes the wanted fields of the state of a row, whose elements are as the reducer reads them.
using Reduce = void (*)(const Recipe&, const std::byte* row, Tally,
                        std::span<std::byte* const> by_field);

template <class Reducer, int kNumber = 0>
void finish(const Reducer& reducer, const OneState<Reducer>& state, Tally tally,
            std::span<std::byte* const> by_field) {
  constexpr auto kField = static_cast<Field>(kNumber);
  if constexpr (Gives<Reducer, kField>) {
    if (by_field[kNumber] != nullptr) {
      const auto value = reducer.finish(FieldTag<kField>{}, state, tally);
      std::memcpy(by_field[kNumber], &value, sizeof(value));
    }
  }
  if constexpr (kNumber + 1 < kFields)
    finish<Reducer, kNumber + 1>(reducer, state, tally, by_field);
}

template <class Format, class Reducer>
void reduce_row(const Recipe& recipe, const std::byte* row, Tally tally,
                std::span<std::byte* const> by_field) {
  const Reducer reducer(recipe);
  const auto leaf = [&](int64_t begin, int count) {
    Leaf<typename Format::Stored, Reducer::kParts> stored{};
    constexpr size_t kBytes = sizeof(stored) / kLeaf;
    std::memcpy(&stored, row + begin * kBytes, count * kBytes);
    return state_of_stored<Format>(reducer, stored, {begin, count});
  };
  finish(reducer, reduce_in_order(reducer, leaf, 0, tally.length), tally, by_field);
}

Reduce row_reducer(const Recipe& recipe) {
  const auto find = []<class Format, class Reducer>(Format, std::type_identity<Reducer>) {
    return Reduce{&reduce_row<Format, Reducer>};
  };
  return with_family(recipe.family,
                     [&](auto family) { return with_reducer(family, recipe, find); });
}

// Which elements the mask and the NaN policy keep. Returns false on a NaN that is refused.
bool find_kept(const testing::Matrix& matrix, const Recipe& recipe, std::vector<bool>& kept) {
  const size_t count = kept.size();
  for (size_t i = 0; i < count && !matrix.flags.empty(); ++i) {
    uint64_t flag = 0;
    std::memcpy(&flag, &matrix.flags[i * matrix.flag_bytes], matrix.flag_bytes);
    kept[i] = recipe.inverts_mask ? flag == 0 : flag != 0;
  }
  if (recipe.nan_policy == NanPolicy::kPropagate) return true;
  const size_t parts = parts_of(recipe.input);
  std::vector<double> wide(count * parts);
  cpu::Converter(widest_of(recipe.input), recipe.input, kIsa)(
      reinterpret_cast<std::byte*>(wide.data()), matrix.elements.data(), std::ssize(kept));
  bool found = false;
  for (size_t i = 0; i < wide.size(); ++i) {
    if (!std::isnan(wide[i]) || !kept[i / parts]) continue;
    found = true;
    kept[i / parts] = false;
  }
  return !found || recipe.nan_policy == NanPolicy::kOmit;
}

}  // namespace
}  // namespace tenfold::reference

namespace tenfold::testing {

bool reduce_by_definition(const Matrix& matrix, const Recipe& recipe,
                          std::span<const MutableView> outs) {
  using reference::kIsa;
  const cpu::DefaultFloatMode mode;
  const int64_t count = std::ssize(matrix.elements) / size_of(recipe.input);
  std::vector<bool> kept(count, true);
  const bool accepted = reference::find_kept(matrix, recipe, kept);

  const int64_t bytes = size_of(recipe.source);
  std::vector<std::byte> read(count * bytes);
  cpu::Converter(recipe.source, recipe.input, kIsa, recipe.conversion)(
      read.data(), matrix.elements.data(), count);
  const auto filler = skipped_bytes(recipe);
  const auto nothing = not_found_bytes(recipe);
  const reference::Reduce reduce_row = reference::row_reducer(recipe);

  for (int64_t output = 0; output * recipe.length < count; ++output) {
    const int64_t begin = output * recipe.length;
    Tally tally{.length = recipe.length, .first = recipe.length};
    for (int64_t i = recipe.length - 1; i >= 0; --i) {
      if (kept[begin + i]) {
        tally.kept += 1;
        tally.first = i;
      } else {
        std::memcpy(&read[(begin + i) * bytes], filler.data(), bytes);
      }
    }
    std::array<std::array<std::byte, sizeof(filler)>, kMaxResults> values;
    std::array<std::byte*, kFields> by_field{};
    for (size_t i = 0; i < outs.size(); ++i) {
      by_field[static_cast<size_t>(recipe.result_list[i].field)] = values[i].data();
    }
    reduce_row(recipe, &read[begin * bytes], tally, by_field);
    if (recipe.finds_values()) {
      int64_t index = 0;
      std::memcpy(&index, values[1].data(), sizeof(index));
      const int size = size_of(recipe.input);
      std::memcpy(values[0].data(),
                  index < 0 ? nothing.data() : &matrix.elements[(begin + index) * size], size);
    }
    for (size_t i = 0; i < outs.size(); ++i) {
      const auto [field, value, dtype] = recipe.result_list[i];
      cpu::Converter(dtype, value, kIsa)(
          static_cast<std::byte*>(outs[i].data) + output * size_of(dtype), values[i].data(), 1);
    }
  }
  return accepted;
}

}  // namespace tenfold::testing
