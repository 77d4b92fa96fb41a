#include "ops/exact.h"

#include <algorithm>
#include <cmath>

#include "cpu/float_mode.h"
#include "cpu/reduce/reduce.h"
#include "cpu/reduce/unproved.h"
#include "gpu/reduce.h"
#include "gpu/unproved.h"
#include "ops/skipping.h"

namespace tenfold {

void for_each_exact_sum(
    const View& x, const Options& options, const Context& context,
    const std::function<void(int64_t output, int part, const LongSum& sum, int64_t kept)>& take) {
  const Operand input(x, "x");
  std::optional<Operand> where;
  if (options.where) check_mask(where.emplace(*options.where, "where"), input);
  const AxisSet reduced = reduced_axes(x.shape, options);
  const Dims shape = shape_after(x.shape, reduced, options);
  const int64_t outputs = element_count(shape, "x");
  const int parts = kind_of(x.dtype) == Kind::kComplex ? 2 : 1;
  if (input.count == 0) {
    for (int64_t i = 0; i < outputs * parts; ++i)
      take(i / parts, static_cast<int>(i % parts), {}, 0);
    return;
  }

  const DType wide = parts == 2 ? DType::kComplex128 : DType::kFloat64;
  std::array terms{Tensor(wide, shape, x.device, context), Tensor(wide, shape, x.device, context),
                   Tensor(DType::kInt64, shape, x.device, context)};
  const std::array<MutableView, 3> outs{terms[0], terms[1], terms[2]};
  const Recipe recipe = make_unrounded_recipe(x.dtype, input.count / outputs, options);
  const Plan plan(input, where ? &*where : nullptr, reduced, outs, recipe.ordered());

  const cpu::DefaultFloatMode mode;
  std::optional<gpu::Session> session;
  if (x.device.type != DeviceType::kCpu) session.emplace(x.device, context);
  if (!(session ? gpu::reduce(*session, plan, recipe) : cpu::reduce(plan, recipe, context)))
    refuse_nan();
  std::array<std::optional<Tensor>, 3> copies;
  const auto on_host = [&](size_t i) {
    return session ? copies[i].emplace(terms[i].to_host()).data() : terms[i].data();
  };
  const auto* high = static_cast<const double*>(on_host(0));
  const auto* low = static_cast<const double*>(on_host(1));
  const auto* kept = static_cast<const int64_t*>(on_host(2));

  if (std::any_of(high, high + outputs * parts, [](double value) { return std::isnan(value); })) {
    // A total's own count stops at its first NaN.
    const TakeTotal give = [&](int64_t output, int part, const LongTotal& total) {
      const int64_t number =
          (plan.address(0, output) - static_cast<std::byte*>(outs[0].data)) / size_of(wide);
      take(number, part, total.sum, kept[number]);
    };
    session ? gpu::total_unproved(*session, plan, recipe, give)
            : cpu::total_unproved(plan, recipe, context, give);
  }
  for (int64_t i = 0; i < outputs * parts; ++i) {
    if (std::isnan(high[i])) continue;
    LongSum sum;
    sum.add(high[i]);
    sum.add(low[i]);
    take(i / parts, static_cast<int>(i % parts), sum, kept[i / parts]);
  }
}

}  // namespace tenfold
