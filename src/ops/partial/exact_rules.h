// The rules whose results do not depend on the blocks or their order. See scalar_rule.h.
#pragma once

#include "cpu/convert.h"
#include "ops/blanks.h"
#include "ops/partial/scalar_rule.h"
#include "tenfold/hash.h"

namespace tenfold::partial {

// The state is the result so far, in 64 bits.
struct IntegerRule {
  using State = uint64_t;

  explicit IntegerRule(const Subject& subject)
      : op(subject.op),
        combine(operation(op).combine),
        dtype(widest_of(result_dtype(op, subject.input))) {}

  bool multiplies() const { return combine == Combine::kMultiply || combine == Combine::kProduct; }

  State nothing() const { return multiplies() ? 1 : 0; }

  States read(Block block) const {
    block.options.dtype.reset();
    return read_fields<State>(op, block, {{info(op).results[0].field, dtype}});
  }

  void merge(State& a, State b) const {
    a = multiplies()               ? a * b
        : combine == Combine::kOr  ? a | b
        : combine == Combine::kXor ? a ^ b
                                   : a + b;
  }

  Value finish(State state, Field /*field*/) const { return {dtype, state}; }

  Op op;
  Combine combine;
  DType dtype;
};

// Conditions are masks of all ones or none, since a loop over bools is not vectorised.
inline int64_t mask_of(bool condition) { return -static_cast<int64_t>(condition); }
inline int64_t choose(int64_t mask, uint64_t yes, uint64_t no) {
  return static_cast<int64_t>((yes & mask) | (no & ~mask));
}

// Extremes and searches. minmax has two ends, the least and then the greatest.
template <int kParts, int kEnds>
struct ExtremeRule {
  using Element = std::array<uint64_t, kParts>;  // in the widest type of its kind
  struct State {
    std::array<Element, kEnds> ends;
    // -1 if every element was skipped. A search's index, or that of a complex NaN, since those
    // differ. Otherwise any number from 0 on.
    int64_t index;
  };

  explicit ExtremeRule(const Subject& subject)
      : op(subject.op == Op::kArgMin   ? Op::kMinWithIndex
           : subject.op == Op::kArgMax ? Op::kMaxWithIndex
                                       : subject.op),
        dtype(widest_of(result_dtype(op, subject.input))),
        order(recipe_for(subject)),
        if_float(mask_of(is_inexact(dtype))),
        if_unsigned(mask_of(!is_inexact(dtype) && dtype != DType::kInt64)),
        if_zeros_tie(mask_of(!order.orders_zeros)),
        if_least(mask_of(operation(op).seeks.value_or(op) == Op::kMin)) {
    const DType own = result_dtype(op, subject.input);
    const Blanks blanks = blanks_of(info(op), subject.input, own, {}, {});
    for (int end = 0; end < kEnds; ++end) {
      cpu::Converter(dtype, own, cpu::Isa::kBaseline)(
          reinterpret_cast<std::byte*>(&skipped.ends[end]), blanks[end].data(), 1);
    }
  }

  State nothing() const { return skipped; }

  States read(Block block) const {
    block.options.dtype.reset();
    std::vector<Wanted> wanted(kEnds);
    for (int end = 0; end < kEnds; ++end) wanted[end] = {info(op).results[end].field, dtype};
    const bool indexed = kParts == 2 || operation(op).seeks;
    // Where all was skipped, a float's NaN must not win a merge, and an integer's far end must not
    // pass for one that was found.
    const bool counted = !indexed && block.x.dtype != DType::kBool && op != Op::kAbsMax;
    if (indexed) wanted.push_back({Field::kIndex, DType::kInt64});
    if (counted) wanted.push_back({Field::kKept, DType::kInt64});
    States states = read_fields<State>(op, block, wanted);
    const std::span<uint64_t> indices = states.plane(kParts * kEnds);
    if (indexed) locate(indices, block);
    if (counted) {
      for (uint64_t& count : indices) count = count != 0 ? 0 : -1;
    }
    return states;
  }

  // Of real numbers, the one of greater rank wins.
  int64_t rank(uint64_t bits, int64_t least) const {
    const int64_t number = static_cast<int64_t>(bits) ^ (if_unsigned & INT64_MIN);
    const int64_t sign = mask_of((number & if_float) < 0);
    const int64_t key = ((number ^ (sign & INT64_MAX)) - (sign & if_zeros_tie)) ^ least;
    const bool is_nan = (number & if_float & INT64_MAX) > std::bit_cast<int64_t>(kInfinity);
    return choose(mask_of(is_nan), INT64_MAX, key);
  }

  int64_t beats(const Element& later, const Element& earlier, int64_t least) const {
    if constexpr (kParts == 1) return mask_of(rank(later[0], least) > rank(earlier[0], least));
    const auto entrant = [least](const Element& element, double place) {
      Array<Real, 3> parts{Real{0}, Real{0}, Real{place}};
      for (int i = 0; i < kParts; ++i) {
        parts[i] = Real{std::bit_cast<double>(element[i])} * Real{least ? -1.0 : 1.0};
      }
      return parts;
    };
    return mask_of(order.winner(entrant(earlier, 0), entrant(later, 1))[2] == Real{1});
  }

  void merge(State& a, const State& b) const {
    const int64_t b_is_first = mask_of(b.index < a.index);
    const int64_t both_have_one = mask_of((a.index | b.index) >= 0);
    int64_t takes_index = 0;
    TENFOLD_UNROLL
    for (int end = 0; end < kEnds; ++end) {
      const int64_t least = if_least | mask_of(end + 1 < kEnds);
      const int64_t wins = beats(b.ends[end], a.ends[end], least) |
                           (b_is_first & ~beats(a.ends[end], b.ends[end], least));
      const int64_t takes = choose(both_have_one, wins, mask_of(a.index < b.index));
      for (int i = 0; i < kParts; ++i)
        a.ends[end][i] = choose(takes, b.ends[end][i], a.ends[end][i]);
      takes_index |= takes;
    }
    a.index = choose(takes_index, b.index, a.index);
  }

  Value finish(const State& state, Field field) const {
    if (field == Field::kIndex) return state.index;
    const Element& end = field == Field::kMax ? state.ends.back() : state.ends.front();
    return {dtype, end.front(), end.back()};
  }

  Op op;
  DType dtype;
  reducers::ComplexSearch order;
  int64_t if_float, if_unsigned, if_zeros_tie, if_least;
  State skipped{{}, -1};
};

// The state is the sum of the fingerprint's terms for the elements.
struct OrderedHashRule {
  using State = uint64_t;

  explicit OrderedHashRule(const Subject& subject)
      : label(label_term(Keys(0), info(subject.input).name, Dims{subject.slice.count()})) {}

  State nothing() const { return 0; }

  // A block is not a run of its slices, so the ordered hash's own kernels cannot read it.
  States read(const Block& block) const {
    const Subject& subject = block.subject;
    const Operand x(block.x, "block");
    const Box part = block.box.along(subject.reduced);
    Dims strides;
    AxisList kept;
    for (size_t i = 0; i < x.shape.size(); ++i) {
      subject.reduced[i] ? strides.push_back(x.strides[i])
                         : kept.add(x.shape[i], x.strides[i], 0, 0);
    }
    kept.fold();
    const Fingerprint slice(Dims(subject.slice.sizes), x.dtype);
    const Dims corner(part.corner);
    States states(1, kept.count());
    for (int64_t i = 0; i < states.size(); ++i) {
      const View piece{x.data + offset_of(kept.span(), kInput, i), x.dtype, part.sizes, strides,
                       x.device};
      states.plane(0)[i] = slice.share_of(piece, corner, Cast::kRefuse, block.context).sum;
    }
    return states;
  }

  void merge(State& a, State b) const { a = plus_modulo(a, b); }

  Value finish(State state, Field /*field*/) const {
    return {DType::kUInt64, mix(plus_modulo(state, label))};
  }

  uint64_t label;
};

}  // namespace tenfold::partial
