// The distinct elements or slices of a tensor.
#include "tenfold/unique.h"

#include "c/results.h"

using namespace tenfold;
using namespace tenfold::c;

tenfold_status tenfold_unique(const tenfold_view* x, const tenfold_unique_options* options,
                              const tenfold_context* context, tenfold_tensor** values,
                              tenfold_tensor** index, tenfold_tensor** inverse,
                              tenfold_tensor** counts) {
  return guarded([&] {
    required(values, "values");
    const tenfold_unique_options given = read_or_default(options, "options");
    if (given.has_axis == 0 && given.axis != 0) refuse("axis", "has_axis to be set with it", "0");
    UniqueOptions chosen{
        .return_index = index != nullptr,
        .return_inverse = inverse != nullptr,
        .return_counts = counts != nullptr,
        .equal_nan = given.distinct_nans == 0,
        .order = static_cast<UniqueOrder>(in_range(given.order, 0, TENFOLD_ORDER_FIRST, "order"))};
    if (given.has_axis != 0) chosen.axis = given.axis;

    Results made(context);
    Unique found = unique(to_view(x, "x"), chosen, made.context());
    made.add(values, std::move(found.values))
        .add(index, std::move(found.index))
        .add(inverse, std::move(found.inverse))
        .add(counts, std::move(found.counts))
        .hand_over();
  });
}

tenfold_status tenfold_get_unique_indices(const tenfold_view* linear_indices, int64_t max_indices,
                                          const tenfold_context* context, tenfold_tensor** unique,
                                          tenfold_tensor** length, tenfold_tensor** counts,
                                          tenfold_tensor** positions) {
  return guarded([&] {
    required(unique, "unique");
    required(length, "length");
    Results made(context);
    UniqueIndices found =
        get_unique_indices(to_view(linear_indices, "linear_indices"), max_indices,
                           {counts != nullptr, positions != nullptr}, made.context());
    made.add(unique, std::move(found.unique))
        .add(length, std::move(found.length))
        .add(counts, std::move(found.counts))
        .add(positions, std::move(found.positions))
        .hand_over();
  });
}
