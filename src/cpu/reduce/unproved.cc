#include "cpu/reduce/unproved.h"

#include <utility>

#include "cpu/convert.h"
#include "cpu/copy.h"
#include "cpu/parallel.h"
#include "cpu/reduce/load/stager.h"

namespace tenfold::cpu {
namespace {

constexpr int64_t kChunk = 256;
constexpr int64_t kSlots = 32;  // totals that are worked on at once
constexpr int64_t kElementsPerTask = 1 << 14;

// Reads strided results as the widest type of their kind, a chunk at a time.
class Widener {
 public:
  Widener(DType dtype, Isa isa)
      : bytes_(size_of(dtype)),
        convert_(widest_of(dtype), dtype, isa),
        gather_(matrix_copier(bytes_, isa)) {}

  const uint64_t* operator()(const std::byte* from, int64_t stride, int64_t count) {
    if (stride != bytes_) {
      gather_(gathered_.data(), from, {1, 0, 0}, {count, bytes_, stride});
      from = gathered_.data();
    }
    convert_(reinterpret_cast<std::byte*>(wide_.data()), from, count);
    return wide_.data();
  }

 private:
  int bytes_;
  Converter convert_;
  CopyMatrix gather_;
  std::array<std::byte, kChunk * size_of(DType::kComplex128)> gathered_;
  std::array<uint64_t, 2 * kChunk> wide_;
};

bool any_nan(const uint64_t* doubles, int64_t count) {
  constexpr FloatFormat kDouble = kFormat<DType::kFloat64>;
  uint64_t borrows = 0;
  for (int64_t i = 0; i < count; ++i)
    borrows |= kDouble.top - (doubles[i] & kDouble.magnitude_mask);
  return borrows > kDouble.magnitude_mask;
}

struct Wanted {
  int64_t group;
  int64_t output;
  int part;
};

template <class Sum>
class SecondPass {
 public:
  using Total = LongTotal<Sum>;

  SecondPass(const Plan& plan, const Recipe& recipe, const Context& context)
      : plan_(plan),
        recipe_(recipe),
        widening_(recipe),
        context_(context),
        isa_(choose_isa(context)) {
    widening_.source = widest_of(recipe.input);
    widening_.conversion = widening_.source == recipe.input ? Conversion::kNone : Conversion::kCast;
  }

  template <class Take>
  void run(const Take& take) const {
    const DefaultFloatMode mode;
    const DType dtype = recipe_.results()[0].dtype;
    const int64_t words = size_of(widest_of(dtype)) / sizeof(uint64_t);
    const AxisSpan kept = plan_.kept.span();
    const int64_t stride = kept.back().stride[kOutput] * plan_.targets[0].scale;
    const int parts = parts_of(recipe_.input);
    Widener widen(dtype, isa_);
    std::array<Wanted, kSlots> wanted;
    size_t count = 0;
    for (int64_t number = 0, chunk = 0; number < plan_.outputs_of_all_groups(); number += chunk) {
      const int64_t group = number / plan_.outputs;
      const int64_t first = number % plan_.outputs;
      chunk = std::min(kChunk, rest_of_run(kept, first));
      const uint64_t* results =
          widen(plan_.address(0, first) + plan_.shift_of(0, group), stride, chunk);
      if (!any_nan(results, chunk * words) || length_of(group) == 0) continue;
      for (int64_t i = 0; i < chunk * words; ++i) {
        if (!any_nan(results + i, 1)) continue;
        if (i % words < parts)
          wanted[count++] = {group, first + i / words, static_cast<int>(i % words)};
        if (count == kSlots) add_up({wanted.data(), std::exchange(count, 0)}, take);
      }
    }
    if (count > 0) add_up({wanted.data(), count}, take);
  }

 private:
  int64_t length_of(int64_t group) const {
    return plan_.groups != nullptr ? plan_.groups->length_of(group) : plan_.length;
  }

  template <class Take>
  void add_up(std::span<const Wanted> wanted, const Take& take) const {
    const int64_t count = std::ssize(wanted);
    int64_t longest = 0;
    for (const Wanted& each : wanted) longest = std::max(longest, length_of(each.group));
    const int64_t ways = std::min(kSlots / count, divide_up(longest, kElementsPerTask));
    const int64_t span = divide_up(longest, ways);
    const int workers = span >= kElementsPerTask / count / 2 ? thread_limit(context_) : 1;
    std::array<Total, kSlots> totals;
    // A NaN among the elements is the usual cause, and is far quicker to look for than a sum.
    std::array<std::atomic<bool>, kSlots> has_nan{};
    for (const bool nans_only : {true, false}) {
      if (nans_only && (longest <= kChunk || !may_keep_nans())) continue;
      parallel_for(context_, workers, count * ways, [&](int /*worker*/, int64_t task) {
        if (has_nan[task / ways]) return;
        const int64_t begin = task % ways * span;
        const Wanted sum = wanted[task / ways];
        totals[task] =
            total_of(sum, begin, std::min(begin + span, length_of(sum.group)), nans_only);
        if (totals[task].sum.is_nan()) has_nan[task / ways] = true;
      });
    }
    for (int64_t i = 0; i < count; ++i) {
      for (int64_t way = 1; way < ways; ++way) totals[i * ways].merge(totals[i * ways + way]);
      const Total& total = totals[i * ways];
      const bool is_blank = plan_.groups != nullptr && total.kept == 0 && !total.sum.is_nan();
      if (!is_blank)
        take(wanted[i].group * plan_.outputs + wanted[i].output, wanted[i].part, total);
    }
  }

  bool may_keep_nans() const {
    return is_inexact(recipe_.input) && recipe_.nan_policy == NanPolicy::kPropagate;
  }

  // With `nans_only`, it leaves out the chunks that have none.
  Total total_of(Wanted wanted, int64_t begin, int64_t end, bool nans_only) const {
    const Addend addend = addend_of(recipe_.op);
    const Kind kind = kind_of(recipe_.input);
    const int words = parts_of(recipe_.input);
    alignas(kCacheLine) std::array<std::byte, Stager::most_bytes(kChunk)> scratch;
    Arena arena(scratch.data());
    Stager stager(plan_, widening_, isa_, arena, kChunk);
    std::array<uint64_t, 2 * kChunk> wide;
    Total total;
    for (; begin < end && !total.sum.is_nan(); begin += kChunk) {
      const Tile tile{.outputs = {wanted.output, 1},
                      .elements = {begin, std::min(kChunk, end - begin)},
                      .groups = {&wanted.group, plan_.groups != nullptr ? 1U : 0U}};
      stager.stage(reinterpret_cast<std::byte*>(wide.data()), tile);
      if (nans_only && !any_nan(wide.data(), tile.count() * words)) continue;
      for (int64_t i = 0; i < tile.count() * words; i += words) {
        total.take(addend, kind, wide[i], wide[i + words - 1], wanted.part, false);
      }
      // The skipped elements have been taken as zeros.
      if (!recipe_.skips()) continue;
      double kept = 0;
      stager.tally(tile, {.kept = &kept}, 1);
      total.kept -= tile.count() - static_cast<int64_t>(kept);
    }
    return total;
  }

  const Plan& plan_;
  const Recipe& recipe_;
  Recipe widening_;  // stages elements as the widest type of their kind
  const Context& context_;
  Isa isa_;
};

}  // namespace

template <class Sum>
void total_unproved(const Plan& plan, const Recipe& recipe, const Context& context,
                    const TakeTotal<Sum>& take) {
  SecondPass<Sum>(plan, recipe, context).run(take);
}
template void total_unproved(const Plan&, const Recipe&, const Context&, const TakeTotal<LongSum>&);
template void total_unproved(const Plan&, const Recipe&, const Context&,
                             const TakeTotal<SquareSum>&);

void settle_unproved(const Plan& plan, const Recipe& recipe, const Context& context) {
  const DType real = real_of(recipe.results()[0].dtype);
  const Converter round(real, DType::kFloat64, Isa::kBaseline);
  const auto write = [&](int64_t output, int part, const auto& total) {
    const double value = total.sum.finish(recipe.op == Op::kMean ? total.kept : 1, real);
    round(plan.address(0, output % plan.outputs) + plan.shift_of(0, output / plan.outputs) +
              part * size_of(real),
          reinterpret_cast<const std::byte*>(&value), 1);
  };
  with_long_sum(addend_of(recipe.op), [&]<class Sum>(std::type_identity<Sum> /*type*/) {
    SecondPass<Sum>(plan, recipe, context).run(write);
  });
}

}  // namespace tenfold::cpu
