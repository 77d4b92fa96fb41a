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
  const auto give_totals = [&](const auto& total_unproved) {
    total_unproved([&](int64_t output, int part, const LongTotal& total) {
      const int64_t offset = plan.address(0, output) - static_cast<std::byte*>(outs[0].data);
      take(offset / size_of(wide), part, total.sum, total.kept);
    });
  };

  const cpu::DefaultFloatMode mode;
  if (x.device.type == DeviceType::kCpu) {
    if (!cpu::reduce(plan, recipe, context)) refuse_nan();
    give_totals([&](const TakeTotal& to) { cpu::total_unproved(plan, recipe, context, to); });
  } else {
    gpu::Session session(x.device, context);
    if (!gpu::reduce(session, plan, recipe)) refuse_nan();
    Tensor high = terms[0].to_host();
    const std::span values(static_cast<const double*>(high.data()), outputs * parts);
    if (std::ranges::any_of(values, [](double value) { return std::isnan(value); })) {
      give_totals([&](const TakeTotal& to) { gpu::total_unproved(session, plan, recipe, to); });
    }
    terms = {std::move(high), terms[1].to_host(), terms[2].to_host()};
  }

  const auto* high = static_cast<const double*>(terms[0].data());
  const auto* low = static_cast<const double*>(terms[1].data());
  const std::span<const int64_t> kept = terms[2].values<int64_t>();
  for (int64_t i = 0; i < outputs * parts; ++i) {
    if (std::isnan(high[i])) continue;
    LongSum sum;
    sum.add(high[i]);
    sum.add(low[i]);
    take(i / parts, static_cast<int>(i % parts), sum, kept[i / parts]);
  }
}

}  // namespace tenfold
