// Chooses a subject's rule, and applies it to each output.
#include "ops/partial/states.h"

#include "cpu/convert.h"
#include "cpu/float_mode.h"
#include "ops/partial/exact_rules.h"
#include "ops/partial/float_rules.h"

namespace tenfold::partial {
namespace {

template <class Rule>
class Table final : public States {
 public:
  using State = typename Rule::State;

  explicit Table(const Subject& subject) : rule_(subject) {}

  std::unique_ptr<States> clone() const override { return std::make_unique<Table>(*this); }

  void reset(int64_t outputs) override { states_.assign(outputs, rule_.nothing()); }

  void read(const Block& block) override {
    const cpu::DefaultFloatMode mode;
    read_in_mode(block);
  }

  void load(RecordReader& record, int64_t outputs) override {
    states_.clear();  // and no reserve(): the record may promise more than it holds
    for (int64_t i = 0; i < outputs; ++i) {
      if constexpr (Storable<State>) {
        states_.push_back(record.take<State>());
      } else {
        states_.push_back(rule_.load(record));
      }
    }
  }

  void merge(const States& other, const Embedding& place) override {
    const cpu::DefaultFloatMode mode;
    merge_in_mode(static_cast<const Table&>(other).states_, place);
  }

  void finish(Field field, Tensor& result) const override {
    const cpu::DefaultFloatMode mode;
    finish_in_mode(field, result);
  }

  void save(RecordWriter& record) const override {
    for (const State& state : states_) {
      if constexpr (Storable<State>) {
        record.put(state);
      } else {
        rule_.save(state, record);
      }
    }
  }

  size_t held_bytes() const override {
    size_t bytes = states_.capacity() * sizeof(State);
    if constexpr (!Storable<State>) {
      for (const State& state : states_) bytes += state.sums.capacity() * sizeof(uint32_t);
    }
    return bytes;
  }

 private:
  [[gnu::noinline]] void read_in_mode(const Block& block) { states_ = rule_.read(block); }

  [[gnu::noinline]] void merge_in_mode(const std::vector<State>& more, const Embedding& place) {
    for (int64_t i = 0; i < std::ssize(more); ++i) rule_.merge(states_[place(i)], more[i]);
  }

  [[gnu::noinline]] void finish_in_mode(Field field, Tensor& result) const {
    const DType dtype = rule_.finish(rule_.nothing(), field).dtype;
    const cpu::Converter cast(result.dtype(), dtype, cpu::Isa::kBaseline);
    auto* to = static_cast<std::byte*>(result.data());
    for (const State& state : states_) {
      const Value value = rule_.finish(state, field);
      cast(to, reinterpret_cast<const std::byte*>(value.words.data()), 1);
      to += size_of(result.dtype());
    }
  }

  Rule rule_;
  std::vector<State> states_;
};

template <class Rule>
std::unique_ptr<States> table(const Subject& subject) {
  return std::make_unique<Table<Rule>>(subject);
}

template <template <int...> class Rule, int... kOthers>
std::unique_ptr<States> table_by_parts(const Subject& subject) {
  return parts_of(subject.input) == 2 ? table<Rule<2, kOthers...>>(subject)
                                      : table<Rule<1, kOthers...>>(subject);
}

}  // namespace

std::unique_ptr<States> States::create(const Subject& subject) {
  const bool wraps = !is_inexact(subject.result());
  const Operation& row = operation(subject.op);
  switch (row.combine.value) {
    case Combine::kSum:
      return wraps ? table<IntegerRule>(subject) : table<SumRule<LongSum>>(subject);
    case Combine::kProduct:
      return wraps || subject.input == DType::kBool ? table<IntegerRule>(subject)
                                                    : table_by_parts<ProductRule>(subject);
    case Combine::kNorm1:
      if (subject.options.exact) return table<SumRule<LongSum>>(subject);
      return wraps ? table<IntegerRule>(subject) : table<Norm1Rule>(subject);
    case Combine::kNorm2:
      return subject.options.exact ? table<SumRule<SquareSum>>(subject) : table<Norm2Rule>(subject);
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
