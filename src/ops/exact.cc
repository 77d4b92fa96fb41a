#include "ops/exact.h"

#include <algorithm>
#include <cmath>

#include "cpu/float_mode.h"
#include "cpu/reduce/reduce.h"
#include "cpu/reduce/unproved.h"
#include "gpu/reduce.h"
#include "gpu/unproved.h"
#include "ops/call.h"

namespace tenfold {

template <class Sum>
void for_each_exact_sum(Op op, const View& x, const Options& options, const Context& context,
                        const TakeSum<Sum>& take) {
  const Call call(op, x, options, context);
  const Dims& shape = call.result_shape();
  const int64_t outputs = element_count(shape, "x");
  const int parts = parts_of(x.dtype);
  if (outputs == 0 || call.length() == 0) {
    for (int64_t i = 0; i < outputs * parts; ++i)
      take(i / parts, static_cast<int>(i % parts), {}, 0);
    return;
  }

  const DType wide = parts == 2 ? DType::kComplex128 : DType::kFloat64;
  std::array terms{Tensor(wide, shape, x.device, context), Tensor(wide, shape, x.device, context),
                   Tensor(DType::kInt64, shape, x.device, context)};
  const std::array<MutableView, 3> outs{terms[0], terms[1], terms[2]};
  const Recipe recipe = make_unrounded_recipe(op, x.dtype, wide, false, call.length(), options);
  const Plan plan = call.plan(recipe, outs);

  const cpu::DefaultFloatMode mode;
  std::optional<gpu::Session> session;
  if (x.device.type != DeviceType::kCpu) session.emplace(x.device, context);
  if (session ? !gpu::reduce(*session, plan, recipe) : cpu::reduce(plan, recipe, context).refused)
    refuse_nan();
  std::array<std::optional<Tensor>, 3> copies;
  const auto on_host = [&](size_t i) {
    return session ? copies[i].emplace(terms[i].to_host()).data() : terms[i].data();
  };
  const auto* high = static_cast<const double*>(on_host(0));
  const auto* low = static_cast<const double*>(on_host(1));
  const auto* kept = static_cast<const int64_t*>(on_host(2));

  if (std::any_of(high, high + outputs * parts, [](double value) { return std::isnan(value); })) {
    // A total stops counting at its first NaN, so the count comes from the first pass.
    const TakeTotal<Sum> give = [&](int64_t output, int part, const LongTotal<Sum>& total) {
      const int64_t number =
          (plan.address(0, output) - static_cast<std::byte*>(outs[0].data)) / size_of(wide);
      take(number, part, total.sum, kept[number]);
    };
    session ? gpu::total_unproved(*session, plan, recipe, give)
            : cpu::total_unproved(plan, recipe, context, give);
  }
  for (int64_t i = 0; i < outputs * parts; ++i) {
    if (std::isnan(high[i])) continue;
    Sum sum;
    sum.add(high[i]);
    sum.add(low[i]);
    take(i / parts, static_cast<int>(i % parts), sum, kept[i / parts]);
  }
}

template void for_each_exact_sum(Op, const View&, const Options&, const Context&,
                                 const TakeSum<LongSum>&);
template void for_each_exact_sum(Op, const View&, const Options&, const Context&,
                                 const TakeSum<SquareSum>&);

}  // namespace tenfold
