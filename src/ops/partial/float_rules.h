// The rules that round as they merge. See scalar_rule.h.
#pragma once

#include <functional>

#include "ops/long_integers.h"
#include "ops/partial/scalar_rule.h"

namespace tenfold::partial {

// No part of this sum can leave the range unless the whole does.
struct Norm1Rule {
  using State = double;

  explicit Norm1Rule(const Subject& /*subject*/) {}

  State nothing() const { return 0; }

  States read(const Block& block) const {
    return read_fields<State>(Op::kNorm1, block, {{Field::kValue, DType::kFloat64}});
  }

  void merge(State& a, State b) const { a += b; }
  Value finish(State state, Field /*field*/) const { return state; }
};

// The sums of the products and of the weights.
template <int kParts>
struct WeightedRule {
  using Unbounded = reducers::Unbounded;
  struct State {
    Unbounded weights;
    std::array<Unbounded, kParts> products;
  };

  explicit WeightedRule(const Subject& /*subject*/) {}

  State nothing() const { return {}; }

  States read(const Block& block) const {
    const auto wanted = std::to_array<Wanted>({{Field::kWeight, DType::kFloat64},
                                               {Field::kWeightExponent, DType::kFloat64},
                                               {Field::kSignificand, DType::kFloat64},
                                               {Field::kExponent, DType::kFloat64}});
    const Call call(block.subject.op, block.x, block.options, block.context);
    States states(call.run_for(wanted));
    if constexpr (kParts == 2) {
      for (Tensor& column : call.run_for(std::span(wanted).last(2), 1))
        states.append(std::move(column));
    }
    return states;
  }

  static Unbounded sum(Unbounded a, Unbounded b) {
    const double plain = a.value + b.value;
    if (a.exponent == b.exponent && std::abs(plain) < kInfinity) return {plain, a.exponent};
    if (a.value == 0 || b.value == 0 || !std::isfinite(a.value) || !std::isfinite(b.value))
      return {plain, a.value == 0 ? b.exponent : a.exponent};
    const double exponent =
        std::max(a.exponent + std::logb(a.value), b.exponent + std::logb(b.value));
    return {reducers::quotient_of(a, {1, exponent}) + reducers::quotient_of(b, {1, exponent}),
            exponent};
  }

  void merge(State& a, const State& b) const {
    a.weights = sum(a.weights, b.weights);
    for (int i = 0; i < kParts; ++i) a.products[i] = sum(a.products[i], b.products[i]);
  }

  Value finish(const State& state, Field field) const {
    const Unbounded divisor = field == Field::kMean ? state.weights : Unbounded{1, 0};
    const auto quotient = [&](Unbounded total) {
      return divisor.value == 0                   ? kNaN
             : total.exponent == divisor.exponent ? (total.value + 0.0) / divisor.value
                                                  : reducers::quotient_of(total, divisor);
    };
    if constexpr (kParts == 1) return quotient(state.products[0]);
    return Array<double, 2>{quotient(state.products.front()), quotient(state.products.back())};
  }
};

template <int kParts>
struct ProductRule {
  struct State {
    Parts<kParts> significand;
    double exponent;
  };
  using Reducer =
      std::conditional_t<kParts == 2, reducers::ComplexProduct<double>, reducers::Product<double>>;

  explicit ProductRule(const Subject& subject) : reducer(recipe_for(subject)) {}

  static Array<Real, kParts + 1> lanes(const State& state) {
    Array<Real, kParts + 1> all;
    for (int i = 0; i < kParts; ++i) all[i] = {state.significand[i]};
    all[kParts] = {state.exponent};
    return all;
  }

  State nothing() const { return {{1}, 0}; }

  States read(const Block& block) const {
    return read_fields<State>(
        block.subject.op, block,
        {{Field::kSignificand, kPartsType<kParts>}, {Field::kExponent, DType::kFloat64}});
  }

  void merge(State& a, const State& b) const {
    const auto product = reducer.merge(lanes(a), lanes(b));
    for (int i = 0; i < kParts; ++i) a.significand[i] = product[i].value;
    a.exponent = product[kParts].value;
  }

  Value finish(const State& state, Field /*field*/) const {
    return reducer.finish(FieldTag<Field::kValue>{}, lanes(state), {});
  }

  Reducer reducer;
};

// The result is greatest + log(1 + rest).
struct LogSumExpRule {
  struct State {
    double greatest;
    double rest;
  };

  explicit LogSumExpRule(const Subject& subject) : reducer(recipe_for(subject)) {}

  static Array<Real, 2> lanes(State state) { return {Real{state.greatest}, Real{state.rest}}; }

  State nothing() const { return {-kInfinity, 0}; }

  // A block counts as one element, its result.
  States read(const Block& block) const {
    return read_fields<State>(Op::kLogSumExp, block, {{Field::kValue, DType::kFloat64}});
  }

  void merge(State& a, State b) const {
    const auto [greatest, rest] = reducer.merge(lanes(a), lanes(b)).items;
    a = {greatest.value, rest.value};
  }

  Value finish(State state, Field /*field*/) const {
    return reducer.finish(FieldTag<Field::kValue>{}, lanes(state), {});
  }

  reducers::LogSumExp<double> reducer;
};

// Of `count` numbers y, each an element times the unit: the sums of y - centre and of its square.
template <int kParts>
struct Moments {
  using Reducer = reducers::Moments<double>;

  static void ask_for(std::vector<Wanted>& wanted) {
    wanted.push_back({Field::kKept, DType::kInt64});
    for (const Field field : {Field::kUnit, Field::kCentre, Field::kDeviations, Field::kSquares}) {
      wanted.push_back({field, kPartsType<kParts>});
    }
  }

  // A merge takes the lesser unit, and this is the greatest.
  static Moments nothing() {
    Moments none{};
    none.unit.fill(0x1p600);
    return none;
  }

  Reducer::Sums<Real> sums(int part = 0) const {
    return Reducer::sums_of(Real{static_cast<double>(count)}, Real{centre[part]},
                            Real{deviations[part]}, Real{squares[part]}, Real{unit[part]});
  }

  void merge(const Moments& other) {
    for (int part = 0; part < kParts; ++part) {
      const auto both = Reducer::merge_sums(sums(part), other.sums(part));
      unit[part] = Reducer::moment<Field::kUnit>(both);
      centre[part] = Reducer::moment<Field::kCentre>(both);
      deviations[part] = Reducer::moment<Field::kDeviations>(both);
      squares[part] = Reducer::moment<Field::kSquares>(both);
    }
    add_count(count, other.count);
  }

  // These three are for long integers, whose unit is 1 unless all of them are 0.
  CentredSums centred() const {
    return {static_cast<double>(count), centre[0], deviations[0], squares[0]};
  }

  void set(const CentredSums& sums) {
    centre[0] = sums.centre;
    deviations[0] = sums.deviations;
    squares[0] = sums.squares;
  }

  Moments for_variance_of(DType input) const {
    Moments moved = *this;
    if (is_long_integer(input) && centred().is_in_doubt()) moved.set(centred().recentred());
    return moved;
  }

  int64_t count;
  Parts<kParts> unit;
  Parts<kParts> centre;
  Parts<kParts> deviations;
  Parts<kParts> squares;
};

// Makes exact those moments of a block that rounding its integers may have spoilt.
template <class State, class MomentsOf>
void settle_long_integers(States& states, const Block& block, MomentsOf moments_of) {
  if (!is_long_integer(block.x.dtype)) return;
  const Call call(block.subject.op, block.x, block.options, block.context);
  ExactSums exact(call);
  states.change_each<State>([&](State& state, int64_t output) {
    auto& moments = std::invoke(moments_of, state);
    if (moments.count > 0 && moments.centred().is_in_doubt()) moments.set(exact.of(output));
  });
}

// Moments about a centre of 0.
struct Norm2Rule {
  struct State {
    double unit;
    double squares;
  };

  explicit Norm2Rule(const Subject& /*subject*/) {}

  static Moments<1> moments(State state) { return {0, {state.unit}, {}, {}, {state.squares}}; }
  static State state_of(const Moments<1>& sums) { return {sums.unit[0], sums.squares[0]}; }

  State nothing() const { return state_of(Moments<1>::nothing()); }

  States read(const Block& block) const {
    States states = read_fields<State>(
        Op::kNorm2, block,
        {{Field::kUnit, DType::kFloat64}, {Field::kSignificand, DType::kFloat64}});
    states.change_each<State>(
        [](State& state, int64_t /*output*/) { state.squares *= state.squares; });
    return states;
  }

  void merge(State& a, State b) const {
    Moments<1> both = moments(a);
    both.merge(moments(b));
    a = state_of(both);
  }

  Value finish(State state, Field /*field*/) const { return std::sqrt(state.squares) / state.unit; }
};

// The squares are NaN if an element was not finite.
template <int kParts>
struct VarianceRule {
  using State = Moments<kParts>;
  using Reducer =
      std::conditional_t<kParts == 2, reducers::ComplexVariance, reducers::Variance<double>>;

  explicit VarianceRule(const Subject& subject)
      : input(subject.input), reducer(recipe_for(subject)) {}

  State nothing() const { return State::nothing(); }

  States read(const Block& block) const {
    std::vector<Wanted> wanted;
    State::ask_for(wanted);
    States states = read_fields<State>(block.subject.op, block, wanted);
    settle_long_integers<State>(states, block, std::identity());
    return states;
  }

  void merge(State& a, const State& b) const { a.merge(b); }

  static auto lanes(const State& state) {
    if constexpr (kParts == 2) {
      return reducers::joined(state.sums(0), state.sums(1));
    } else {
      return state.sums();
    }
  }

  Value finish(const State& state, Field field) const {
    const Tally tally{.length = state.count, .kept = static_cast<double>(state.count)};
    const auto sums = lanes(state.for_variance_of(input));
    return field == Field::kVar ? reducer.finish(FieldTag<Field::kVar>{}, sums, tally)
                                : reducer.finish(FieldTag<Field::kStd>{}, sums, tally);
  }

  DType input;
  Reducer reducer;
};

struct StatsRule {
  struct State {
    int64_t nans;
    int64_t infinities;
    int64_t zeros;
    int64_t first_nonfinite;
    double least;  // these three are of the finite elements
    double greatest;
    Moments<1> finite;
  };
  using Reducer = reducers::Statistics<double>;

  explicit StatsRule(const Subject& subject) : input(subject.input), reducer(recipe_for(subject)) {}

  State nothing() const { return {0, 0, 0, -1, kNaN, kNaN, Moments<1>::nothing()}; }

  States read(const Block& block) const {
    std::vector<Wanted> wanted{
        {Field::kNanCount, DType::kInt64},  {Field::kInfCount, DType::kInt64},
        {Field::kZeroCount, DType::kInt64}, {Field::kFirstNonfinite, DType::kInt64},
        {Field::kMin, DType::kFloat64},     {Field::kMax, DType::kFloat64}};
    Moments<1>::ask_for(wanted);
    States states = read_fields<State>(Op::kStats, block, wanted);
    locate(states.plane(offsetof(State, first_nonfinite) / sizeof(uint64_t)), block);
    settle_long_integers<State>(states, block, &State::finite);
    return states;
  }

  static Scalar<int64_t> key(double x) { return reducers::float_key(bits_as<int64_t>(Real{x})); }

  void merge(State& a, const State& b) const {
    add_count(a.nans, b.nans);
    add_count(a.infinities, b.infinities);
    add_count(a.zeros, b.zeros);
    // Read as unsigned, -1 comes after every index.
    a.first_nonfinite = std::min<uint64_t>(a.first_nonfinite, b.first_nonfinite);
    if (b.finite.count == 0) return;
    const bool first = a.finite.count == 0;
    if (first || key(b.least) < key(a.least)) a.least = b.least;
    if (first || key(a.greatest) < key(b.greatest)) a.greatest = b.greatest;
    a.finite.merge(b.finite);
  }

  // Each element that was kept is a NaN, an infinity or finite.
  static int64_t count_of(const State& state) {
    int64_t kept = state.finite.count;
    add_count(kept, state.nans);
    add_count(kept, state.infinities);
    return kept;
  }

  template <Field kField>
  double derive(const State& state) const {
    Reducer::Census<Real> census{};
    census[reducers::kLeast] = bits_as<double>(key(state.least));
    census[reducers::kGreatest] = bits_as<double>(key(state.greatest));
    const Moments<1> finite =
        kField == Field::kStd ? state.finite.for_variance_of(input) : state.finite;
    return reducer.finish(FieldTag<kField>{}, reducers::joined(finite.sums(), census), {});
  }

  Value finish(const State& state, Field field) const {
    switch (field) {
      case Field::kCount:
        return count_of(state);
      case Field::kNanCount:
        return state.nans;
      case Field::kInfCount:
        return state.infinities;
      case Field::kZeroCount:
        return state.zeros;
      case Field::kFirstNonfinite:
        return state.first_nonfinite;
      case Field::kMin:
        return state.least;
      case Field::kMax:
        return state.greatest;
      case Field::kAbsMax:
        return derive<Field::kAbsMax>(state);
      case Field::kMean:
        return derive<Field::kMean>(state);
      case Field::kStd:
        return derive<Field::kStd>(state);
      default:
        return derive<Field::kNorm2>(state);
    }
  }

  DType input;
  Reducer reducer;
};

}  // namespace tenfold::partial
