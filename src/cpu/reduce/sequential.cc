// The scalar back end: core/order.h applied to each output in turn.
#include "cpu/convert.h"
#include "cpu/reduce/reduce.h"
#include "reducers/prelude.h"

#define TENFOLD_TARGET sequential
#include "reducers/all-inl.h"

namespace tenfold::sequential {
namespace {

constexpr int kWidestBytes = size_of(DType::kComplex128);

// Fetches the elements of one leaf, as the type that the reducer reads.
class LeafReader {
 public:
  LeafReader(const Plan& plan, const Recipe& recipe) : plan_(plan), recipe_(recipe) {}

  [[gnu::noinline]] void read(std::byte* to, const std::byte* row, int64_t begin, int count) const {
    if (!recipe_.converts()) return gather(to, row, begin, count);
    std::array<std::byte, size_t{kLeaf} * kWidestBytes> unconverted;
    gather(unconverted.data(), row, begin, count);
    cpu::Converter(recipe_.source, recipe_.input, cpu::Isa::kBaseline, recipe_.conversion)(
        to, unconverted.data(), count);
  }

 private:
  void gather(std::byte* to, const std::byte* row, int64_t begin, int count) const {
    std::array<const std::byte*, kLeaf> from;
    list_offsets(plan_.reduced.span(), begin, count, row, from.data(), 1);
    const auto copy = [&]<class T>(T /*of this size*/) {
      for (int i = 0; i < count; ++i) std::memcpy(to + i * sizeof(T), from[i], sizeof(T));
    };
    const int bytes = size_of(recipe_.input);
    bytes == kWidestBytes ? copy(Array<double, 2>{}) : with_width(bytes, copy);
  }

  const Plan& plan_;
  const Recipe& recipe_;
};

template <class T>
Scalar<T> decode(Plain<T> /*format*/, T stored) {
  return {stored};
}

template <DType kDType>
Scalar<float> decode(Minifloat<kDType> /*format*/, Stored<kDType> stored) {
  return decode_minifloat<kDType>(Scalar<int32_t>{stored});
}

template <class Format, class Reducer>
void reduce_each(const Plan& plan, const Recipe& recipe) {
  using V = Scalar<typename Reducer::Input>;
  const Reducer reducer(recipe);
  const LeafReader reader(plan, recipe);
  const cpu::Converter cast(recipe.result, recipe.value, cpu::Isa::kBaseline);
  for (int64_t output = 0; output < plan.outputs; ++output) {
    const std::byte* row = plan.input + offset_of(plan.kept.span(), kInput, output);
    const auto leaf = [&](int64_t begin, int count) {
      Leaf<typename Format::Stored, Reducer::kParts> stored{};
      reader.read(reinterpret_cast<std::byte*>(&stored), row, begin, count);
      Leaf<V, Reducer::kParts> x;
      for (int i = 0; i < x.kSize; ++i) x[i] = decode(Format{}, stored[i]);
      if (count < kLeaf) pad_leaf<Reducer, V>(reducer, x, count);
      return reducer.leaf(x);
    };
    const auto value = reducer.finish(reduce_in_order(reducer, leaf, 0, plan.length));
    cast(plan.output + offset_of(plan.kept.span(), kOutput, output),
         reinterpret_cast<const std::byte*>(&value), 1);
  }
}

}  // namespace
}  // namespace tenfold::sequential

namespace tenfold::cpu {

void reduce_sequentially(const Plan& plan, const Recipe& recipe) {
  const auto find = []<class Format, class Reducer>(Format, std::type_identity<Reducer>) {
    return &sequential::reduce_each<Format, Reducer>;
  };
  with_family(recipe.family, [&](auto family) {
    return sequential::with_reducer(family, recipe, find);
  })(plan, recipe);
}

}  // namespace tenfold::cpu
