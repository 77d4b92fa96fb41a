// The scalar back end: core/order.h applied to each output in turn.
#include <optional>

#include "cpu/copy.h"
#include "cpu/reduce/found.h"
#include "cpu/reduce/preparer.h"
#include "cpu/reduce/reduce.h"
#include "reducers/prelude.h"

#define TENFOLD_TARGET sequential
#include "reducers/all-inl.h"

namespace tenfold::sequential {
namespace {

constexpr cpu::Isa kIsa = cpu::Isa::kBaseline;
constexpr size_t kWidestBytes = size_of(DType::kComplex128);

// Fetches one output's elements a leaf at a time, as the reducer reads them.
class LeafReader {
 public:
  LeafReader(const Plan& plan, const Recipe& recipe) : plan_(plan), recipe_(recipe) {
    if (recipe.prepares()) prepare_.emplace(recipe, kIsa, refused_);
  }

  void begin(int64_t output) {
    output_ = output;
    tally_ = {plan_.length, recipe_.skips() ? 0 : static_cast<double>(plan_.length),
              recipe_.skips() ? plan_.length : 0};
  }

  [[gnu::noinline]] void read(std::byte* to, Place place) {
    const int bytes = size_of(recipe_.input);
    if (!prepare_) return gather(to, kInput, plan_.input, bytes, place);

    std::array<std::byte, kLeaf * kWidestBytes> unconverted;
    std::array<uint8_t, kLeaf> keep;
    std::byte* gathered = recipe_.converts() ? unconverted.data() : to;
    gather(gathered, kInput, plan_.input, bytes, place);
    if (recipe_.masked)
      gather(reinterpret_cast<std::byte*>(keep.data()), kMask, plan_.mask, 1, place);
    (*prepare_)(to, gathered, keep.data(), place.count);
    for (int i = 0; i < place.count && recipe_.skips(); ++i) {
      if (keep[i] != 0)
        tally_ = {plan_.length, tally_.kept + 1, std::min(tally_.first, place.position + i)};
    }
  }

  Tally tally() const { return tally_; }
  bool refused() const { return refused_; }

 private:
  void gather(std::byte* to, Role role, const std::byte* data, int bytes, Place place) const {
    std::array<const std::byte*, kLeaf> from;
    list_offsets(plan_.reduced.span(), role, place.position, place.count,
                 data + offset_of(plan_.kept.span(), role, output_), from.data(), 1);
    cpu::with_element_size(bytes, [&](auto size) {
      for (int i = 0; i < place.count; ++i) std::memcpy(to + i * size, from[i], size);
    });
  }

  const Plan& plan_;
  const Recipe& recipe_;
  std::atomic<bool> refused_{false};
  std::optional<cpu::Preparer> prepare_;
  int64_t output_ = 0;
  Tally tally_{};
};

template <class Reducer, int kNumber = 0>
void finish(const Reducer& reducer, Field field, const OneState<Reducer>& state, Tally tally,
            std::byte* to) {
  constexpr auto kField = static_cast<Field>(kNumber);
  if constexpr (Gives<Reducer, kField>) {
    if (field == kField) {
      const auto value = reducer.finish(FieldTag<kField>{}, state, tally);
      std::memcpy(to, &value, sizeof(value));
      return;
    }
  }
  if constexpr (kNumber + 1 < kFields)
    finish<Reducer, kNumber + 1>(reducer, field, state, tally, to);
}

template <class Format, class Reducer>
void reduce_each(const Plan& plan, const Recipe& recipe, LeafReader& reader) {
  const Reducer reducer(recipe);
  const auto leaf = [&](int64_t begin, int count) {
    Leaf<typename Format::Stored, Reducer::kParts> stored{};
    reader.read(reinterpret_cast<std::byte*>(&stored), {begin, count});
    return state_of_stored<Format>(reducer, stored, {begin, count});
  };

  for (int64_t output = 0; output < plan.outputs; ++output) {
    reader.begin(output);
    const auto state = reduce_in_order(reducer, leaf, 0, plan.length);
    for (size_t i = 0; i < recipe.result_count; ++i) {
      const auto [field, value_type, dtype] = recipe.result_list[i];
      if (field == Field::kFound) continue;
      std::array<std::byte, kWidestBytes> value;
      finish(reducer, field, state, reader.tally(), value.data());
      cpu::Converter(dtype, value_type, kIsa)(plan.address(i, output), value.data(), 1);
      if (recipe.finds_values()) {
        int64_t index = 0;
        std::memcpy(&index, value.data(), sizeof(index));
        cpu::find_values(plan, recipe, kIsa, output, 1, &index, plan.address(0, output));
      }
    }
  }
}

}  // namespace
}  // namespace tenfold::sequential

namespace tenfold::cpu {

bool reduce_sequentially(const Plan& plan, const Recipe& recipe) {
  const auto find = []<class Format, class Reducer>(Format, std::type_identity<Reducer>) {
    return &sequential::reduce_each<Format, Reducer>;
  };
  sequential::LeafReader reader(plan, recipe);
  with_family(recipe.family, [&](auto family) {
    return sequential::with_reducer(family, recipe, find);
  })(plan, recipe, reader);
  return !reader.refused();
}

}  // namespace tenfold::cpu
