// What the rules for one output at a time share. table.cc makes a Rule of each, with vector loops.
// Such a rule is built from a Subject, and has these members:
//
//   State                 what is known of one output, in 64-bit words
//   nothing(), read(block)   as a Rule has them
//   merge(a, b)           adds b's elements to a's
//   finish(state, field)  one result, before its cast
//
// The arithmetic is the reducers', in scalar lanes. Their states may change, but these may not.
#pragma once

#include "ops/partial/rule.h"
#include "reducers/prelude.h"

#define TENFOLD_TARGET partial::reducers
#include "reducers/all-inl.h"
#undef TENFOLD_TARGET

namespace tenfold::partial {

// A real or a complex number.
template <int kParts>
using Parts = std::array<double, kParts>;

template <int kParts>
inline constexpr DType kPartsType = kParts == 2 ? DType::kComplex128 : DType::kFloat64;

struct Value {
  Value(DType type, uint64_t first, uint64_t second = 0) : dtype(type), words{first, second} {}
  Value(int64_t count) : Value(DType::kInt64, count) {}
  Value(double real) : Value(DType::kFloat64, std::bit_cast<uint64_t>(real)) {}
  Value(Array<double, 2> z)
      : Value(DType::kComplex128, std::bit_cast<uint64_t>(z[0]), std::bit_cast<uint64_t>(z[1])) {}

  DType dtype;
  std::array<uint64_t, 2> words;
};

// As much of a recipe as the reducers look at to merge and finish.
inline Recipe recipe_for(const Subject& subject) {
  Recipe recipe{};
  recipe.op = subject.op;
  recipe.input = subject.input;
  recipe.correction = subject.options.correction;
  recipe.result_list[0].dtype = real_of(subject.result());
  return recipe;
}

// A state for each output, whose first members are these fields. The others are zero.
template <class State>
States read_fields(Op op, const Block& block, const std::vector<Wanted>& wanted) {
  States states(Call(op, block.x, block.options, block.context).run_for(wanted));
  while (states.planes() < std::tuple_size_v<WordsOf<State>>) {
    states.append(Tensor(DType::kUInt64, {states.size()}));
    std::ranges::fill(states.plane(states.planes() - 1), 0);
  }
  return states;
}

// Makes indices that count through the block's reduced axes count through the tensor's.
inline void locate(std::span<uint64_t> indices, const Block& block) {
  const Box part = block.box.along(block.subject.reduced);
  const Embedding place(part, block.subject.slice.sizes);
  const bool is_one_run = place.run() == part.count();
  const int64_t origin = place(0);
  for (uint64_t& word : indices) {
    const auto index = static_cast<int64_t>(word);
    word = index < 0 ? index : is_one_run ? origin + index : place(index);
  }
}

// Counts come from outside, so their sum may wrap.
inline void add_count(int64_t& count, int64_t more) {
  count = (Scalar<int64_t>{count} + Scalar<int64_t>{more}).value;
}

}  // namespace tenfold::partial
