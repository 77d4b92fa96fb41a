// The public reductions.
#include "tenfold/reduce.h"

#include "ops/call.h"
#include "ops/groups.h"
#include "ops/matrix.h"

namespace tenfold {

Dims result_shape(std::span<const int64_t> input, const Options& options) {
  element_count(input, "x");
  const AxisSet reduced = reduced_axes(input, options);
  if (!options.is_grouped()) return shape_after(input, reduced, options);
  check_grouping(input, reduced, options);
  return shape_after(input, reduced, options, group_count(options));
}

void reduce_into(Op op, const View& x, std::span<const MutableView> outs, const Options& options,
                 const Context& context) {
  if (try_reduce_matrix(op, x, outs, options, context)) return;
  if (options.index_dtype || outs.empty() || !gives_indices(info(op)) ||
      !is_index_dtype(outs.back().dtype)) {
    return Call(op, x, options, context).run_into(outs);
  }
  Options typed = options;
  typed.index_dtype = outs.back().dtype;
  Call(op, x, typed, context).run_into(outs);
}

Tensor reduce(Op op, const View& x, const Options& options, const Context& context) {
  return Call(op, x, options, context).run_as<Tensor>(std::make_index_sequence<1>());
}

std::string explain(Op op, const View& x, const Options& options, const Context& context) {
  return Call(op, x, options, context).explain();
}

MinMax minmax(const View& x, const Options& options, const Context& context) {
  return Call(Op::kMinMax, x, options, context).run_as<MinMax>(std::make_index_sequence<2>());
}

Found reduce_with_index(Op op, const View& x, const Options& options, const Context& context) {
  return Call(op, x, options, context).run_as<Found>(std::make_index_sequence<2>());
}

Stats stats(const View& x, const Options& options, const Context& context) {
  return Call(Op::kStats, x, options, context)
      .run_as<Stats>(std::make_index_sequence<kMaxResults>());
}

}  // namespace tenfold
