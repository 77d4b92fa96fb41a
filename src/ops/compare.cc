// compare: checks the arguments, makes the results, and calls the CPU.
#include "cpu/compare/compare.h"

#include <algorithm>
#include <limits>

#include "ops/arguments.h"
#include "ops/results.h"

namespace tenfold {

using namespace arguments;

namespace {

// An infinite tolerance times a zero would be NaN.
double finite_tolerance(double given, std::string_view name) {
  if (!(given >= 0)) refuse(name, "a number that is not negative", shortest_text(given));
  return std::min(given, std::numeric_limits<double>::max());
}

Options reducing(const CompareOptions& options) {
  return {.axes = options.axes, .keepdims = options.keepdims};
}

template <size_t... kField>
Comparison new_comparison(const View& a, const View& b, const CompareOptions& options,
                          const Context& context, std::index_sequence<kField...> /*fields*/) {
  const Dims shape = detail::comparison_shape(a, b, options);
  std::array fields{Tensor(detail::kComparisonTypes[kField], shape, context.allocator)...};
  const std::array views{MutableView(fields[kField])...};
  detail::compare_into(a, b, options, false, {.fields = views}, context);
  return {std::move(fields[kField])...};
}

}  // namespace

Dims detail::comparison_shape(const View& a, const View& b, const CompareOptions& options) {
  on_cpu(a, "a");
  on_cpu(b, "b");
  if (!std::ranges::equal(a.shape, b.shape))
    refuse_shape("b", "a's shape " + describe(a.shape), b.shape);
  finite_tolerance(options.rtol, "rtol");
  finite_tolerance(options.atol, "atol");
  return result_shape(a.shape, reducing(options));
}

void detail::compare_into(const View& a_view, const View& b_view, const CompareOptions& options,
                          bool ranks_mismatches, ComparisonTargets targets,
                          const Context& context) {
  const auto outs = targets.fields;
  const Operand a(a_view, "a");
  const Operand b(b_view, "b");
  if (a.count == 0) {
    const auto of_nothing = cpu::Differences().finish(0);
    for (size_t i = 0; i < outs.size(); ++i) {
      fill_with_element(Operand(outs[i], "the result"),
                        reinterpret_cast<const std::byte*>(&of_nothing[i]), context);
    }
    return;
  }
  const Plan plan({.x = a, .weights = &b}, reduced_axes(a.shape, reducing(options)), outs, true);
  cpu::compare(plan, a.dtype, b.dtype,
               {.relative = finite_tolerance(options.rtol, "rtol"),
                .absolute = finite_tolerance(options.atol, "atol"),
                .equal_nan = options.equal_nan,
                .ranks_mismatches = ranks_mismatches},
               targets.sums, context);
}

Comparison compare(const View& a, const View& b, const CompareOptions& options,
                   const Context& context) {
  return new_comparison(a, b, options, context,
                        std::make_index_sequence<detail::kComparisonTypes.size()>());
}

}  // namespace tenfold
