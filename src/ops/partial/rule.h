// What the rules share. A rule is built from a Subject, and has these members:
//
//   State                 what is known of one output. People store it: see docs/clusters.md.
//   nothing()             the state of no elements
//   read(block)           the states of a block's outputs, from one pass of the usual kernels
//   merge(a, b)           adds b's elements to a's, wherever they lie
//   finish(state, field)  one result, before its cast
//   save(), load()        unless the state is stored as it lies in memory
//
// The arithmetic is the reducers', in scalar lanes. Their states may change, but these may not.
#pragma once

#include "ops/call.h"
#include "ops/partial/states.h"
#include "reducers/prelude.h"

#define TENFOLD_TARGET partial::reducers
#include "reducers/all-inl.h"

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
  recipe.correction = subject.options.correction;
  return recipe;
}

// A state for each output, whose first members are these fields. The others are zero.
template <class State>
std::vector<State> read_fields(Op op, const Block& block, const std::vector<Wanted>& wanted) {
  std::vector<State> states;
  size_t offset = 0;
  for (const Tensor& column : Call(op, block.x, block.options, block.context).run_for(wanted)) {
    states.resize(column.size());
    const size_t words = size_of(column.dtype()) / sizeof(uint64_t);
    const auto* from = static_cast<const std::byte*>(column.data());
    for (State& state : states) {
      for (size_t i = offset; i < offset + words; ++i, from += sizeof(uint64_t)) {
        std::memcpy(reinterpret_cast<std::byte*>(&state) + i * sizeof(uint64_t), from,
                    sizeof(uint64_t));
      }
    }
    offset += words;
  }
  return states;
}

// Makes an index that counts through the block's reduced axes count through the tensor's.
template <class State>
void locate(std::vector<State>& states, int64_t State::*index, const Block& block) {
  const Embedding place(block.box.along(block.subject.reduced), block.subject.slice.sizes);
  for (State& state : states) {
    if (state.*index >= 0) state.*index = place(state.*index);
  }
}

// Counts come from outside, so their sum may wrap.
inline void add_count(int64_t& count, int64_t more) {
  count = (Scalar<int64_t>{count} + Scalar<int64_t>{more}).value;
}

}  // namespace tenfold::partial
