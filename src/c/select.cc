// top_k and quantiles.
#include "tenfold/select.h"

#include "c/results.h"

using namespace tenfold;
using namespace tenfold::c;

namespace {

static_assert(TENFOLD_METHOD_MIDPOINT + 1 == kQuantileMethodNames.size());

Options selecting(const tenfold_options* options, const View& x, bool takes_axes) {
  Options given = to_options(options, x.shape.size());
  if (has_options_of_reductions(given) ||
      (!takes_axes && (!given.axes.is_all() || given.keepdims))) {
    refuse("options",
           takes_axes ? "only axes, keepdims, where and nan_policy" : "only where and nan_policy",
           "others");
  }
  return given;
}

QuantileOptions quantile_options(const tenfold_options* options, const View& x,
                                 tenfold_quantile_method method) {
  const Options given = selecting(options, x, true);
  return {
      .axes = given.axes,
      .keepdims = given.keepdims,
      .method = static_cast<QuantileMethod>(in_range(method, 0, TENFOLD_METHOD_MIDPOINT, "method")),
      .where = given.where,
      .nan_policy = given.nan_policy};
}

}  // namespace

tenfold_status tenfold_top_k(const tenfold_view* x, int64_t k, int64_t axis, int smallest,
                             const tenfold_options* options, const tenfold_context* context,
                             tenfold_tensor** values, tenfold_tensor** indices) {
  return guarded([&] {
    required(values, "values");
    required(indices, "indices");
    const View input = to_view(x, "x");
    const Options given = selecting(options, input, false);
    Results made(context);
    Found found = top_k(input, k,
                        {.axis = axis,
                         .smallest = smallest != 0,
                         .where = given.where,
                         .nan_policy = given.nan_policy},
                        made.context());
    made.add(values, std::move(found.values)).add(indices, std::move(found.indices)).hand_over();
  });
}

tenfold_status tenfold_quantile(const tenfold_view* x, const double* q, int64_t q_count,
                                tenfold_quantile_method method, const tenfold_options* options,
                                const tenfold_context* context, tenfold_tensor** result) {
  return give(context, result, [&](const Context& given) {
    if (q_count < 0) refuse("q_count", "at least 0", std::to_string(q_count));
    if (q_count > 0) required(q, "q");
    const View input = to_view(x, "x");
    return quantile(input, std::span(q, q_count), quantile_options(options, input, method), given);
  });
}

tenfold_status tenfold_median(const tenfold_view* x, tenfold_quantile_method method,
                              const tenfold_options* options, const tenfold_context* context,
                              tenfold_tensor** result) {
  return give(context, result, [&](const Context& given) {
    const View input = to_view(x, "x");
    return median(input, quantile_options(options, input, method), given);
  });
}
