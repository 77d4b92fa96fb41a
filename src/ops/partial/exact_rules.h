// The rules whose results do not depend on the blocks or their order. See rule.h.
#pragma once

#include "core/long_sum.h"
#include "ops/exact.h"
#include "ops/partial/rule.h"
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

  std::vector<State> read(Block block) const {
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

// Float sums and means, and exact norms.
template <class Sum>
struct SumRule {
  struct State {
    int64_t kept = 0;
    std::vector<uint32_t> sums;  // of each part in turn, in its compact form
  };

  explicit SumRule(const Subject& subject)
      : parts(parts_of(subject.input)), result(real_of(subject.result())) {}

  static Sum take_sum(std::span<const uint32_t>& words) {
    const std::optional<Sum> sum = Sum::read_from(words);
    if (!sum) refuse_damaged("a sum in them is malformed");
    return *sum;
  }

  State nothing() const {
    State state;
    for (int part = 0; part < parts; ++part) Sum().append_to(state.sums);
    return state;
  }

  std::vector<State> read(const Block& block) const {
    std::vector<State> states(block.box.along(~block.subject.reduced).count());
    std::vector<uint32_t> words;
    const auto keep = [&](int64_t output, int part, const Sum& sum, int64_t kept) {
      State& state = states[output];
      state.kept = kept;
      words.clear();
      sum.append_to(words);
      state.sums.insert(part == 0 ? state.sums.begin() : state.sums.end(), words.begin(),
                        words.end());
    };
    for_each_exact_sum<Sum>(block.subject.op, block.x, block.options, block.context, keep);
    return states;
  }

  void merge(State& a, const State& b) const {
    std::span<const uint32_t> left = a.sums;
    std::span<const uint32_t> right = b.sums;
    std::vector<uint32_t> sums;
    sums.reserve(std::max(left.size(), right.size()));
    for (int part = 0; part < parts; ++part) {
      Sum sum = take_sum(left);
      sum.merge(take_sum(right));
      sum.append_to(sums);
    }
    add_count(a.kept, b.kept);
    a.sums = std::move(sums);
  }

  Value finish(const State& state, Field field) const {
    std::span<const uint32_t> words = state.sums;
    const int64_t count = field == Field::kMean ? state.kept : 1;
    const auto next = [&] { return count > 0 ? take_sum(words).finish(count, result) : kNaN; };
    if (parts == 1) return next();
    return Array<double, 2>{next(), next()};
  }

  static void save(const State& state, RecordWriter& record) {
    record.put(state.kept);
    record.put_words(state.sums);
  }

  State load(RecordReader& record) const {
    State state{record.take<int64_t>(), {}};
    for (int part = 0; part < parts; ++part) take_sum(record.rest()).append_to(state.sums);
    return state;
  }

  int parts;
  DType result;
};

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
  static constexpr int64_t kNoBlock = -2;

  explicit ExtremeRule(const Subject& subject)
      : op(subject.op == Op::kArgMin   ? Op::kMinWithIndex
           : subject.op == Op::kArgMax ? Op::kMaxWithIndex
                                       : subject.op),
        dtype(widest_of(result_dtype(op, subject.input))),
        order(recipe_for(subject)) {}

  State nothing() const { return {{}, kNoBlock}; }

  std::vector<State> read(Block block) const {
    block.options.dtype.reset();
    std::vector<Wanted> wanted(kEnds);
    for (int end = 0; end < kEnds; ++end) wanted[end] = {info(op).results[end].field, dtype};
    const bool indexed = kParts == 2 || operation(op).seeks;
    // Where all was skipped, a float's NaN must not win a merge, and an integer's far end must not
    // pass for one that was found.
    const bool counted = !indexed && block.x.dtype != DType::kBool && op != Op::kAbsMax;
    if (indexed) wanted.push_back({Field::kIndex, DType::kInt64});
    if (counted) wanted.push_back({Field::kKept, DType::kInt64});
    std::vector<State> states = read_fields<State>(op, block, wanted);
    if (indexed) locate(states, &State::index, block);
    if (counted) {
      for (State& state : states) state.index = state.index > 0 ? 0 : -1;
    }
    return states;
  }

  bool beats(const Element& later, const Element& earlier, bool least) const {
    if (!is_inexact(dtype)) {
      const uint64_t flip =
          (least ? ~uint64_t{0} : 0) ^ (dtype == DType::kInt64 ? reducers::kSignBit<uint64_t> : 0);
      return (later[0] ^ flip) > (earlier[0] ^ flip);
    }
    const auto entrant = [least](const Element& element, double place) {
      Array<Real, 3> parts{Real{0}, Real{0}, Real{place}};
      for (int i = 0; i < kParts; ++i) {
        parts[i] = Real{std::bit_cast<double>(element[i])} * Real{least ? -1.0 : 1.0};
      }
      return parts;
    };
    return order.winner(entrant(earlier, 0), entrant(later, 1))[2] == Real{1};
  }

  void merge(State& a, State b) const {
    if (b.index < a.index) std::swap(a, b);
    if (a.index < 0) {
      a = b;
      return;
    }
    for (int end = 0; end < kEnds; ++end) {
      const bool least = operation(op).seeks.value_or(op) == Op::kMin || end + 1 < kEnds;
      if (!beats(b.ends[end], a.ends[end], least)) continue;
      a.ends[end] = b.ends[end];
      a.index = b.index;
    }
  }

  Value finish(const State& state, Field field) const {
    if (field == Field::kIndex) return state.index;
    const Element& end = field == Field::kMax ? state.ends.back() : state.ends.front();
    return {dtype, end.front(), end.back()};
  }

  Op op;
  DType dtype;
  reducers::ComplexSearch order;
};

// The state is the sum of the fingerprint's terms for the elements.
struct OrderedHashRule {
  using State = uint64_t;

  explicit OrderedHashRule(const Subject& subject)
      : label(label_term(Keys(0), info(subject.input).name, Dims{subject.slice.count()})) {}

  State nothing() const { return 0; }

  // A block is not a run of its slices, so the ordered hash's own kernels cannot read it.
  std::vector<State> read(const Block& block) const {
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
    std::vector<State> states(kept.count());
    for (int64_t i = 0; i < std::ssize(states); ++i) {
      const View piece{x.data + offset_of(kept.span(), kInput, i), x.dtype, part.sizes, strides,
                       x.device};
      states[i] = slice.share_of(piece, corner, Cast::kRefuse, block.context).sum;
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
