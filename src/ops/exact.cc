#include "ops/exact.h"

#include <algorithm>
#include <cmath>

#include "cpu/float_mode.h"
#include "cpu/reduce/reduce.h"
#include "cpu/reduce/unproved.h"
#include "gpu/reduce.h"
#include "gpu/unproved.h"
#include "ops/results.h"
#include "reducers/prelude.h"

namespace tenfold {

template <class Sum>
Tensors exact_terms(Op op, const View& x, const Options& options, const Context& context,
                    const TakeSum<Sum>& take) {
  const Call call(op, x, options, context);
  const int parts = parts_of(x.dtype);
  const DType wide = parts == 2 ? DType::kComplex128 : DType::kFloat64;
  Tensors terms(host_memory(x.device, context));
  terms.reserve(3);
  for (const DType dtype : {DType::kInt64, wide, wide})
    terms.emplace_back(dtype, call.result_shape(), x.device, context);
  const std::array<MutableView, 3> outs{terms[1], terms[2], terms[0]};
  const Recipe recipe = make_unrounded_recipe(op, x.dtype, wide, false, call.length(), options);

  const cpu::DefaultFloatMode mode;
  Tensors copies;  // of the terms, if they are on a device
  const auto run = [&](const Plan& plan) {
    const auto give = [&](int64_t output, int part, const LongTotal<Sum>& total) {
      const std::byte* place =
          plan.address(0, output % plan.outputs) + plan.shift_of(0, output / plan.outputs);
      const int64_t number = (place - static_cast<std::byte*>(outs[0].data)) / size_of(wide);
      Tensors& on_host = copies.empty() ? terms : copies;
      static_cast<double*>(on_host[1].data())[number * parts + part] =
          total.sum.is_nan() ? kNaN : 0;
      static_cast<double*>(on_host[2].data())[number * parts + part] = 0;
      if (!total.sum.is_nan()) take(number, part, total.sum);
    };
    if (x.device.type == DeviceType::kCpu) {
      const cpu::Outcome outcome = cpu::reduce(plan, recipe, context);
      if (outcome.refused) refuse_nan();
      if (outcome.in_doubt) cpu::total_unproved<Sum>(plan, recipe, context, std::cref(give));
      return;
    }
    gpu::Session session(x.device, context);
    if (!gpu::reduce(session, plan, recipe)) refuse_nan();
    for (const Tensor& term : terms) copies.push_back(term.to_host());
    const std::span high(static_cast<const double*>(copies[1].data()), copies[1].size() * parts);
    if (std::ranges::any_of(high, [](double value) { return std::isnan(value); }))
      gpu::total_unproved<Sum>(session, plan, recipe, std::cref(give));
  };
  call.with_plan(recipe, outs, std::cref(run));
  return std::move(copies.empty() ? terms : copies);
}

template Tensors exact_terms(Op, const View&, const Options&, const Context&,
                             const TakeSum<LongSum>&);
template Tensors exact_terms(Op, const View&, const Options&, const Context&,
                             const TakeSum<SquareSum>&);

}  // namespace tenfold
