// Chooses a subject's rule, and applies one that is written for a single output to whole planes.
#include "cpu/convert.h"
#include "ops/partial/exact_rules.h"
#include "ops/partial/float_rules.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/partial/table.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// These are plain loops, which the compiler vectorises for each instruction set.
HWY_BEFORE_NAMESPACE();
namespace tenfold::partial::HWY_NAMESPACE {
namespace {

template <class OfOne>
[[gnu::flatten]] void merge_lanes(const OfOne& shared, Lanes a, Lanes b, int64_t count) {
  using State = typename OfOne::State;
  const OfOne rule = shared;  // which no store can change
#ifndef __clang__
#pragma GCC ivdep
#endif
  for (int64_t i = 0; i < count; ++i) {
    auto state = a.get<State>(i);
    rule.merge(state, b.get<State>(i));
    a.set(i, state);
  }
}

template <class OfOne>
[[gnu::flatten]] void finish_lanes(const OfOne& rule, Lanes states, Field field, int64_t count,
                                   bool is_complex, uint64_t* __restrict to) {
  for (int64_t i = 0; i < count; ++i) {
    const Value value = rule.finish(states.get<typename OfOne::State>(i), field);
    to[is_complex ? 2 * i : i] = value.words[0];
    if (is_complex) to[2 * i + 1] = value.words[1];
  }
}

}  // namespace
}  // namespace tenfold::partial::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "cpu/dispatch.h"

namespace tenfold::partial {
namespace {

template <class OfOne>
class Table final : public Rule {
 public:
  explicit Table(const Subject& subject) : rule_(subject), isa_(cpu::choose_isa({})) {}

  std::vector<uint64_t> nothing() const override {
    using Words = WordsOf<typename OfOne::State>;
    static_assert(std::tuple_size_v<Words> < kMaxPlanes);  // which leaves one for a count
    const auto words = std::bit_cast<Words>(rule_.nothing());
    return {words.begin(), words.end()};
  }

  States read(const Block& block) const override { return rule_.read(block); }

  void merge(States& a, int64_t first_of_a, const States& b, int64_t first_of_b,
             int64_t count) const override {
    TENFOLD_FOR_ISA(isa_, merge_lanes<OfOne>)(rule_, a.from(first_of_a), b.from(first_of_b), count);
  }

  void finish(const States& states, Field field, Tensor& result) const override {
    const DType wide = rule_.finish(rule_.nothing(), field).dtype;
    const cpu::Converter cast(result.dtype(), wide, isa_);
    const auto finish_some = TENFOLD_FOR_ISA(isa_, finish_lanes<OfOne>);
    std::array<uint64_t, 2 * kBatch> values;
    for (int64_t first = 0; first < states.size(); first += kBatch) {
      const int64_t count = std::min(kBatch, states.size() - first);
      finish_some(rule_, states.from(first), field, count, parts_of(wide) == 2, values.data());
      cast(static_cast<std::byte*>(result.data()) + first * size_of(result.dtype()),
           reinterpret_cast<const std::byte*>(values.data()), count);
    }
  }

 private:
  OfOne rule_;
  cpu::Isa isa_;
};

template <class OfOne>
std::unique_ptr<Rule> table(const Subject& subject) {
  return std::make_unique<Table<OfOne>>(subject);
}

template <template <int...> class OfOne, int... kOthers>
std::unique_ptr<Rule> table_by_parts(const Subject& subject) {
  return parts_of(subject.input) == 2 ? table<OfOne<2, kOthers...>>(subject)
                                      : table<OfOne<1, kOthers...>>(subject);
}

}  // namespace

std::unique_ptr<Rule> Rule::create(const Subject& subject) {
  if (subject.options.weights) return table_by_parts<WeightedRule>(subject);
  if (subject.options.exact) return create_sum_rule(subject);
  const bool wraps = !is_inexact(subject.result());
  const Operation& row = operation(subject.op);
  switch (row.combine.value) {
    case Combine::kSum:
      return wraps ? table<IntegerRule>(subject) : create_sum_rule(subject);
    case Combine::kProduct:
      return wraps || subject.input == DType::kBool ? table<IntegerRule>(subject)
                                                    : table_by_parts<ProductRule>(subject);
    case Combine::kNorm1:
      return wraps ? table<IntegerRule>(subject) : table<Norm1Rule>(subject);
    case Combine::kNorm2:
      return table<Norm2Rule>(subject);
    case Combine::kOneExtreme:
      return row.of_complex == OfComplex::kMagnitude ? table<ExtremeRule<1, 1>>(subject)
                                                     : table_by_parts<ExtremeRule, 1>(subject);
    case Combine::kBothExtremes:
      return table_by_parts<ExtremeRule, 2>(subject);
    case Combine::kVariance:
      return table_by_parts<VarianceRule>(subject);
    case Combine::kLogSumExp:
      return table<LogSumExpRule>(subject);
    case Combine::kStats:
      return table<StatsRule>(subject);
    case Combine::kOrderedHash:
      return table<OrderedHashRule>(subject);
    case Combine::kAdd:
    case Combine::kMultiply:
    case Combine::kOr:
    case Combine::kXor:
      break;
  }
  return table<IntegerRule>(subject);
}

}  // namespace tenfold::partial
#endif
