// compare.
#include "tenfold/compare.h"

#include "c/results.h"

using namespace tenfold;
using namespace tenfold::c;

static_assert(TENFOLD_COMPARISON_FIELDS == detail::kComparisonTypes.size());

tenfold_status tenfold_compare(const tenfold_view* a, const tenfold_view* b, double rtol,
                               double atol, int equal_nan, const tenfold_options* options,
                               const tenfold_context* context, tenfold_tensor** fields) {
  return guarded([&] {
    required(fields, "fields");
    const View actual = to_view(a, "a");
    const Options given = to_options(options, actual.shape.size());
    if (has_options_of_reductions(given) || given.where ||
        given.nan_policy != NanPolicy::kPropagate)
      refuse("options", "only axes and keepdims", "others");
    Results made(context);
    Comparison found = compare(actual, to_view(b, "b"),
                               {.axes = given.axes,
                                .keepdims = given.keepdims,
                                .rtol = rtol,
                                .atol = atol,
                                .equal_nan = equal_nan != 0},
                               made.context());
    for (Tensor* field :
         {&found.count, &found.mismatch_count, &found.first_mismatch, &found.max_abs,
          &found.max_abs_index, &found.max_rel, &found.max_rel_index, &found.rel_l2, &found.cosine,
          &found.flushed_count}) {
      made.add(fields++, std::move(*field));
    }
    made.hand_over();
  });
}
