// top_k and quantiles: check the arguments, make the results, and call the CPU.
#include "ops/select.h"

#include "cpu/resources.h"
#include "ops/arguments.h"
#include "ops/call.h"

namespace tenfold {

using namespace arguments;

namespace {

Operand real_on_cpu(const View& view, std::string_view name, size_t least_rank = 0) {
  Operand operand = on_cpu(view, name, least_rank);
  if (kind_of(operand.dtype) == Kind::kComplex) refuse_dtype(name, "a real dtype", operand.dtype);
  return operand;
}

// The input and what is skipped of it, checked.
class Selected {
 public:
  // The search's filler is what stands for a skipped element.
  template <class Given>
  Selected(Op search, const View& view, size_t least_rank, const Given& given)
      : x(real_on_cpu(view, "x", least_rank)),
        nan_policy_(is_inexact(x.dtype) ? given.nan_policy : NanPolicy::kPropagate) {
    check_nan_policy(given.nan_policy);
    if (given.where) check_mask(where_.emplace(*given.where, "where"), x);
    const MutableView index{.dtype = DType::kInt64};
    recipe_ = make_recipe(search, x.dtype, {&index, 1}, 0,
                          {.where = given.where, .invert_where = given.invert_where});
    recipe_.filler = operation(search).filler.value;  // top_k needs it without a mask too
  }

  // Calls run(slices), which returns false for a NaN that is not allowed.
  template <class Run>
  void over(AxisSet axes, std::span<const MutableView> outs, bool ordered, const Context& context,
            const cpu::SelectTuning& tuning, const Run& run) const {
    const Plan plan({.x = x, .where = where_ ? &*where_ : nullptr}, axes, outs, ordered);
    if (!run(cpu::Slices{plan, recipe_, nan_policy_, context, tuning})) refuse_nan();
  }

  const Operand x;

 private:
  NanPolicy nan_policy_;
  std::optional<Operand> where_;
  Recipe recipe_;
};

// Each is read once, into this copy, so that another thread cannot move one out of range.
cpu::Scratch<double> checked_q(const Operand& q, const Context& context) {
  cpu::Scratch<double> copy(q.count, context);
  cpu::convert_array(reinterpret_cast<std::byte*>(copy.data()), DType::kFloat64, q, context);
  for (const double each : std::span(copy.data(), q.count)) {
    if (!(each >= 0 && each <= 1)) refuse("q", "numbers from 0 to 1", shortest_text(each));
  }
  return copy;
}

DType quantile_dtype(DType input, QuantileMethod method) {
  const bool interpolates =
      method == QuantileMethod::kLinear || method == QuantileMethod::kMidpoint;
  return interpolates || is_inexact(input) ? result_dtype(Op::kMean, input) : input;
}

MutableView make_view(Destination& destination, DType dtype, const Dims& shape) {
  element_count(shape, "the result");
  return {destination.make(dtype, shape).data, dtype, shape};
}

}  // namespace

void top_k_tuned(const View& x_view, int64_t k, const TopKOptions& options,
                 Destination& destination, const Context& context,
                 const cpu::SelectTuning& tuning) {
  const Selected input(options.smallest ? Op::kArgMin : Op::kArgMax, x_view, 1, options);
  const Operand& x = input.x;
  const size_t axis = checked_axis(x.shape, options.axis);
  if (k < 0 || k > x.shape[axis]) {
    refuse("k", "0 to " + std::to_string(x.shape[axis]) + ", the length of the axis",
           std::to_string(k));
  }
  Dims shape = x.shape;
  shape[axis] = k;
  const std::array outs{make_view(destination, x.dtype, shape),
                        make_view(destination, DType::kInt64, shape)};
  if (k == 0 || x.count == 0) return;
  destination.begin(16.0 * static_cast<double>(x.count));
  input.over(AxisSet().set(axis), outs, true, context, tuning, [&](const cpu::Slices& slices) {
    return cpu::top_k(slices, k, row_major_strides(shape, 1)[axis]);
  });
}

void quantile_tuned(const View& x_view, const View& q_view, const QuantileOptions& options,
                    bool gives_float64, Destination& destination, const Context& context,
                    const cpu::SelectTuning& tuning) {
  const Selected input(Op::kArgMin, x_view, 0, options);
  const Operand& x = input.x;
  const Operand q = real_on_cpu(q_view, "q");
  const cpu::Scratch<double> shares = checked_q(q, context);
  if (static_cast<size_t>(options.method) >= kQuantileMethodNames.size()) {
    refuse("method", "linear, lower, higher, nearest or midpoint",
           std::to_string(static_cast<int>(options.method)));
  }
  const Options reducing{.axes = options.axes, .keepdims = options.keepdims};
  const AxisSet axes = reduced_axes(x.shape, reducing);
  const Dims slices = shape_after(x.shape, axes, reducing);
  if (q.shape.size() + slices.size() > kMaxRank)
    refuse_shape("q", "a shape that gives a result of at most 64 axes", q.shape);
  Dims shape = q.shape;
  for (const int64_t size : slices) shape.push_back(size);
  const DType dtype = gives_float64 ? DType::kFloat64 : quantile_dtype(x.dtype, options.method);
  for (size_t i = 0; i < x.shape.size() && !is_inexact(dtype); ++i) {
    if (axes[i] && x.shape[i] == 0)
      refuse_shape("x", "at least one integer along the reduced axes to pick from", x.shape);
  }

  const MutableView whole = make_view(destination, dtype, shape);
  if (element_count(shape, "the result") == 0) return;
  if (x.count == 0) {
    const double nan = std::numeric_limits<double>::quiet_NaN();
    const Dims repeats = row_major_strides(shape, 0);
    return cpu::convert_array(static_cast<std::byte*>(whole.data), dtype,
                              {View{&nan, DType::kFloat64, shape, repeats}, "x"}, context);
  }
  destination.begin(16.0 * static_cast<double>(x.count));
  const MutableView first{whole.data, dtype, slices};
  input.over(axes, {&first, 1}, false, context, tuning, [&](const cpu::Slices& all) {
    return cpu::quantiles(
        all, {.q = std::span(shares.data(), q.count), .method = options.method, .dtype = dtype});
  });
}

void detail::top_k(const View& x, int64_t k, const TopKOptions& options, Destination& destination,
                   const Context& context) {
  top_k_tuned(x, k, options, destination, context, {});
}

void detail::quantile(const View& x, const View& q, const QuantileOptions& options,
                      bool gives_float64, Destination& destination, const Context& context) {
  quantile_tuned(x, q, options, gives_float64, destination, context, {});
}

Found top_k(const View& x, int64_t k, const TopKOptions& options, const Context& context) {
  NewTensors results(context);
  detail::top_k(x, k, options, results, context);
  return {.values = results.take(0), .indices = results.take(1)};
}

Tensor quantile(const View& x, double q, const QuantileOptions& options, const Context& context) {
  return into_new_tensor(context, [&](Destination& to) {
    detail::quantile(x, {&q, DType::kFloat64, {}}, options, false, to, context);
  });
}

Tensor quantile(const View& x, std::span<const double> q, const QuantileOptions& options,
                const Context& context) {
  const Dims shape{std::ssize(q)};
  return into_new_tensor(context, [&](Destination& to) {
    detail::quantile(x, {q.data(), DType::kFloat64, shape}, options, false, to, context);
  });
}

Tensor median(const View& x, const QuantileOptions& options, const Context& context) {
  return quantile(x, 0.5, options, context);
}

}  // namespace tenfold
