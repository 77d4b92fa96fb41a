// One pass bounds each member's sum. That nearly always shows how the total rounds, and otherwise
// the members that are in doubt are read again.
#include "ops/collection/exact_total.h"

#include <cmath>

#include "cpu/convert.h"
#include "cpu/float_mode.h"
#include "cpu/reduce/reduce.h"
#include "gpu/reduce.h"
#include "ops/call.h"
#include "ops/exact.h"

namespace tenfold {
namespace {

using Parts = std::array<double, 2>;

// The results of make_unrounded_recipe(). A real member leaves the second of each unset.
struct Estimate {
  Parts high;
  Parts low;
  std::array<int64_t, 2> kept;
  Parts doubt;
};

Tensor estimates_of(Op op, const Collection& members, DType dtype, const Options& options) {
  const Dims shape{static_cast<int64_t>(members.size() * sizeof(Estimate))};
  Tensor estimates(DType::kUInt8, shape, members.device(), members.context());
  const auto work = [&](size_t member, const Context& context, const cpu::Tuning& tuning) {
    const View& x = members[member];
    const Call call(op, x, options, context);
    if (members.is_empty(member)) return;
    const Recipe recipe = make_unrounded_recipe(op, x.dtype, dtype, true, call.length(), options);
    auto* to = static_cast<std::byte*>(estimates.data()) + member * sizeof(Estimate);
    std::array<MutableView, sizeof(Estimate) / sizeof(Parts)> outs;
    for (size_t i = 0; i < outs.size(); ++i)
      outs[i] = {to + i * sizeof(Parts), recipe.result_list[i].dtype, {}, {}, x.device};
    const Plan plan = call.plan(recipe, outs);
    if (x.device.type == DeviceType::kCpu) {
      if (cpu::reduce(plan, recipe, context, tuning).refused) refuse_nan();
    } else if (gpu::Session session(x.device, context); !gpu::reduce(session, plan, recipe)) {
      refuse_nan();
    }
  };
  members.for_each(std::cref(work));
  return members.device().type == DeviceType::kCpu ? std::move(estimates) : estimates.to_host();
}

// Each part of the total lies from `low` to `high`.
template <class Sum>
struct Bounds {
  [[gnu::noinline]] void add(Op op, const Collection& members, const Tensor& estimates,
                             const Options& options, bool exactly) {
    for (size_t member = 0; member < members.size(); ++member) {
      if (members.is_empty(member)) continue;
      const Estimate& each = static_cast<const Estimate*>(estimates.data())[member];
      const int parts = parts_of(members[member].dtype);
      const double doubt = std::max(each.doubt[0], each.doubt[parts - 1]);
      kept += each.kept[0];
      if (exactly ? doubt > 0 : std::isinf(doubt)) {
        const auto take = [&](int64_t /*output*/, int part, const Sum& sum) {
          low[part].merge(sum);
          high[part].merge(sum);
        };
        for_each_exact_sum<Sum>(op, members[member], options, members.context(), std::cref(take));
        continue;
      }
      for (int part = 0; part < parts; ++part) {
        for (const double term : {each.high[part], each.low[part], -each.doubt[part]})
          low[part].add(term);
        for (const double term : {each.high[part], each.low[part], each.doubt[part]})
          high[part].add(term);
      }
    }
  }

  // Empty if the two ends round differently.
  [[gnu::noinline]] std::optional<Parts> result(Op op, DType dtype) const {
    const DType real = real_of(dtype);
    const cpu::Converter round(real, DType::kFloat64, cpu::Isa::kBaseline);
    const auto rounded = [&](double value) {
      std::array<std::byte, sizeof(double)> bits{};
      round(bits.data(), reinterpret_cast<const std::byte*>(&value), 1);
      return std::pair(bits, value < 0);  // a format without infinities has one NaN for both
    };
    const int64_t count = op == Op::kMean ? kept : 1;
    Parts parts{};
    for (size_t i = 0; i < parts.size(); ++i) {
      parts[i] = low[i].finish(count, real);
      if (rounded(parts[i]) != rounded(high[i].finish(count, real))) return std::nullopt;
    }
    return parts;
  }

  std::array<Sum, 2> low;
  std::array<Sum, 2> high;
  int64_t kept = 0;
};

}  // namespace

Parts exact_total(Op op, const Collection& members, DType dtype, NanPolicy nan_policy) {
  const Options options{.nan_policy = nan_policy, .exact = true};
  const cpu::DefaultFloatMode mode;
  const Tensor estimates = estimates_of(op, members, dtype, options);
  return with_long_sum(addend_of(op), [&]<class Sum>(std::type_identity<Sum> /*type*/) {
    const auto found = [&](bool exactly) {
      Bounds<Sum> bounds;
      bounds.add(op, members, estimates, options, exactly);
      return bounds.result(op, dtype);
    };
    const std::optional<Parts> quick = found(false);
    return quick ? *quick : found(true).value();
  });
}

detail::NormShare detail::share_of_norm(Op op, std::span<const View> tensors, DType dtype,
                                        bool exactly, const Context& context) {
  const Collection members(tensors, context);
  const Options options{.exact = true};
  const cpu::DefaultFloatMode mode;
  const Tensor estimates = estimates_of(op, members, dtype, options);
  return with_long_sum(addend_of(op), [&]<class Sum>(std::type_identity<Sum> /*type*/) {
    Bounds<Sum> bounds;
    bounds.add(op, members, estimates, options, exactly);
    NormShare words;
    bounds.low[0].append_to(words);
    bounds.high[0].append_to(words);
    return words;
  });
}

std::optional<double> detail::join_shares(Op op, std::span<const NormShare> shares, DType dtype) {
  const cpu::DefaultFloatMode mode;
  const std::optional<Parts> parts =
      with_long_sum(addend_of(op), [&]<class Sum>(std::type_identity<Sum> /*type*/) {
        Bounds<Sum> bounds;
        for (std::span<const uint32_t> words : shares) {
          for (Sum* end : {bounds.low.data(), bounds.high.data()}) {
            const std::optional<Sum> sum = Sum::read_from(words);
            if (!sum) throw Error(ErrorCode::kInvalidValue, "shares: expected those of a norm");
            end->merge(*sum);
          }
        }
        return bounds.result(op, dtype);
      });
  return parts ? std::optional(parts->front()) : std::nullopt;
}

}  // namespace tenfold
