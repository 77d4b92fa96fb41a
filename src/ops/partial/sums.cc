// Exact sums. The planes are the count, then a high term for each part, and then a low one.
// Ordinary numbers always add up to two such terms, and whatever else is left over goes to a long
// sum.
#include "cpu/convert.h"
#include "ops/exact.h"
#include "ops/partial/scalar_rule.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/partial/sums.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// These are plain loops, which the compiler vectorises for each instruction set.
HWY_BEFORE_NAMESPACE();
namespace tenfold::partial::HWY_NAMESPACE {
namespace {

HWY_INLINE Real real_in(uint64_t word) { return {std::bit_cast<double>(word)}; }

// Returns whether anything is left over. `rest` gets two terms of that for each output.
bool add_terms(uint64_t* __restrict high, uint64_t* __restrict low, const uint64_t* more_high,
               const uint64_t* more_low, int64_t count, double* __restrict rest) {
  uint64_t left_over = 0;
  for (int64_t i = 0; i < count; ++i) {
    const auto highs = reducers::exact_sum_of(real_in(high[i]), real_in(more_high[i]));
    const auto lows = reducers::exact_sum_of(real_in(low[i]), real_in(more_low[i]));
    const auto both = reducers::exact_sum_of(lows.value, highs.error);
    // Nothing else matters beside an infinity or a NaN.
    const uint64_t kept = std::fabs(highs.value.value) < kInfinity ? ~uint64_t{0} : 0;
    const uint64_t first = std::bit_cast<uint64_t>(lows.error.value) & kept;
    const uint64_t second = std::bit_cast<uint64_t>(both.error.value) & kept;
    high[i] = std::bit_cast<uint64_t>(highs.value.value);
    low[i] = std::bit_cast<uint64_t>(both.value.value) & kept;
    rest[i] = std::bit_cast<double>(first);
    rest[kBatch + i] = std::bit_cast<double>(second);
    left_over |= first | second;
  }
  return left_over << 1 != 0;
}

// The sums over their counts, or over 1 without `divides`, for those that have no low term. A
// result that will be rounded again is rounded to odd. The others are marked as in doubt.
void divide_terms(const uint64_t* counts, const uint64_t* high, const uint64_t* low, int64_t count,
                  bool divides, bool is_narrow, uint64_t* __restrict to) {
  constexpr uint64_t kBias = std::bit_cast<uint64_t>(0x1p52);
  const uint64_t of_count = divides ? ~uint64_t{0} : 0;
  for (int64_t i = 0; i < count; ++i) {
    const uint64_t kept = (counts[i] & of_count) | (1 & ~of_count);
    const Real divisor = real_in(kept | kBias) - Real{0x1p52};  // few processors convert in vectors
    const Real total = real_in(high[i]) + Real{0};
    const Real mean = total / divisor;
    const auto product = reducers::exact_product_of(mean, divisor);
    const Real rest = total - product.value - product.error;
    const auto bits = std::bit_cast<int64_t>(mean.value);
    const int64_t odd = (bits + ((bits ^ std::bit_cast<int64_t>(rest.value)) >> 63)) | 1;
    const bool is_inexact = is_narrow & (std::fabs(rest.value) > 0);
    const bool is_tiny = (total.value != 0) & (std::fabs(total.value) < 0x1p-800);
    const bool is_settled = (low[i] << 1 == 0) & (kept >> 52 == 0) & !is_tiny;
    to[i] = !is_settled ? kInDoubtBits : is_inexact ? odd : bits;
  }
}

}  // namespace
}  // namespace tenfold::partial::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "cpu/dispatch.h"

namespace tenfold::partial {
namespace {

template <class Sum>
class SumRule final : public Rule {
 public:
  explicit SumRule(const Subject& subject)
      : parts_(parts_of(subject.input)),
        result_(real_of(subject.result())),
        reducer_(recipe_for(subject)),
        isa_(cpu::choose_isa({})) {}

  std::vector<uint64_t> nothing() const override { return std::vector<uint64_t>(1 + 2 * parts_); }

  States read(const Block& block) const override {
    States rests(0, 0);
    const auto keep = [&](int64_t output, int part, const Sum& sum) {
      spill(rests, 2 * output + part, sum);
    };
    States states(exact_terms<Sum>(block.subject.op, block.x, block.options, block.context, keep));
    states.long_sums = std::move(rests.long_sums);
    return states;
  }

  void merge(States& a, int64_t first_of_a, const States& b, int64_t first_of_b,
             int64_t count) const override {
    const auto add = TENFOLD_FOR_ISA(isa_, add_terms);
    std::array<double, 2 * kBatch> rest;
    for (int64_t done = 0; done < count; done += kBatch) {
      const int64_t some = std::min(kBatch, count - done);
      const auto to = a.from(first_of_a + done).planes;
      const auto from = b.from(first_of_b + done).planes;
      std::transform(to[0], to[0] + some, from[0], to[0], std::plus());
      for (int part = 0; part < parts_; ++part) {
        const int high = 1 + part;
        const int low = high + parts_;
        if (!add(to[high], to[low], from[high], from[low], some, rest.data())) continue;
        for (int64_t i = 0; i < some; ++i) {
          if (rest[i] == 0 && rest[kBatch + i] == 0) continue;
          spill(a, 2 * (first_of_a + done + i) + part, sum_of(rest[i], rest[kBatch + i]));
        }
      }
    }
    for (const auto& [key, words] : long_sums_in(b, first_of_b, count))
      spill(a, key + 2 * (first_of_a - first_of_b), unpacked(words));
  }

  void finish(const States& states, Field field, Tensor& result) const override {
    const cpu::Converter cast(result.dtype(), parts_ == 2 ? DType::kComplex128 : DType::kFloat64,
                              isa_);
    std::array<uint64_t, kBatch> of_part;
    std::array<uint64_t, 2 * kBatch> values;
    for (int64_t first = 0; first < states.size(); first += kBatch) {
      const int64_t count = std::min(kBatch, states.size() - first);
      for (int part = 0; part < parts_; ++part) {
        finish_part(states, field, first, count, part,
                    parts_ == 1 ? values.data() : of_part.data());
        for (int64_t i = 0; i < count && parts_ == 2; ++i) values[2 * i + part] = of_part[i];
      }
      cast(static_cast<std::byte*>(result.data()) + first * size_of(result.dtype()),
           reinterpret_cast<const std::byte*>(values.data()), count);
    }
  }

  // There it is the count, and a long sum for each part.
  void take_state(RecordReader& record, States& states, int64_t output) const override {
    for (size_t i = 1; i < states.planes(); ++i) states.plane(i)[output] = 0;
    states.plane(0)[output] = record.take<uint64_t>();
    for (int part = 0; part < parts_; ++part)
      states.long_sums[2 * output + part] = record.take_long_sum();
  }

  void check_long_sums(const States& states) const override {
    for (const auto& [key, words] : states.long_sums) {
      if (key < 0 || key / 2 >= states.size() || key % 2 >= parts_)
        refuse_damaged("a sum in them is of no output");
      unpacked(words);
    }
  }

 private:
  static Sum unpacked(std::span<const uint32_t> words) {
    const std::optional<Sum> sum = Sum::read_from(words);
    if (!sum) refuse_damaged("a sum in them is malformed");
    return *sum;
  }

  static Sum sum_of(double first, double second) {
    Sum sum;
    sum.add(first);
    sum.add(second);
    return sum;
  }

  static void spill(States& states, int64_t key, Sum sum) {
    if (const auto found = states.long_sums.find(key); found != states.long_sums.end())
      sum.merge(unpacked(found->second));
    std::vector<uint32_t> words;
    sum.append_to(words);
    states.long_sums[key] = std::move(words);
  }

  static auto long_sums_in(const States& states, int64_t first, int64_t count) {
    struct Range {
      auto begin() const { return first; }
      auto end() const { return last; }
      decltype(states.long_sums)::const_iterator first, last;
    };
    return Range{states.long_sums.lower_bound(2 * first),
                 states.long_sums.lower_bound(2 * (first + count))};
  }

  // Each way takes the outputs that the quicker ones have left in doubt.
  void finish_part(const States& states, Field field, int64_t first, int64_t count, int part,
                   uint64_t* to) const {
    const auto planes = states.from(first).planes;
    const uint64_t* highs = planes[1 + part];
    const uint64_t* lows = planes[1 + parts_ + part];
    if constexpr (Sum::kHoldsSquares) {
      std::fill_n(to, count, kInDoubtBits);
    } else {
      TENFOLD_FOR_ISA(isa_, divide_terms)
      (planes[0], highs, lows, count, field == Field::kMean, reducer_.narrow, to);
    }
    const auto by_long_sum = [&](int64_t i, Sum sum) {
      sum.merge(sum_of(std::bit_cast<double>(highs[i]), std::bit_cast<double>(lows[i])));
      const int64_t divisor = field == Field::kMean ? static_cast<int64_t>(planes[0][i]) : 1;
      return std::bit_cast<uint64_t>(divisor > 0 ? sum.finish(divisor, result_) : kNaN);
    };
    for (int64_t i = 0; i < count; ++i) {
      if (to[i] != kInDoubtBits) continue;
      const double value = by_terms(field, std::bit_cast<double>(highs[i]),
                                    std::bit_cast<double>(lows[i]), planes[0][i]);
      to[i] = std::isnan(value) ? by_long_sum(i, {}) : std::bit_cast<uint64_t>(value);
    }
    for (const auto& [key, words] : long_sums_in(states, first, count)) {
      if (key % 2 == part) to[key / 2 - first] = by_long_sum(key / 2 - first, unpacked(words));
    }
  }

  // NaN if the reducer cannot prove how it rounds.
  double by_terms(Field field, double high, double low, uint64_t count) const {
    const Array<Real, 3> state{Real{high}, Real{low}, Real{0}};
    if (field == Field::kNorm2) return reducer_.finish(FieldTag<Field::kNorm2>{}, state, {});
    if (field != Field::kMean) return reducer_.finish(FieldTag<Field::kValue>{}, state, {});
    if (count >> 52 != 0) return kNaN;
    return reducer_.finish(FieldTag<Field::kMean>{}, state, {.kept = static_cast<double>(count)});
  }

  int parts_;
  DType result_;
  reducers::Exact64 reducer_;
  cpu::Isa isa_;
};

}  // namespace

std::unique_ptr<Rule> create_sum_rule(const Subject& subject) {
  return with_long_sum(addend_of(subject.op), [&]<class Sum>(std::type_identity<Sum> /*type*/) {
    return std::unique_ptr<Rule>(std::make_unique<SumRule<Sum>>(subject));
  });
}

}  // namespace tenfold::partial
#endif
