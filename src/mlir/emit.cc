// Checks a description of a reduction, and lays its schema out between its argument and results.
#include <limits>

#include "core/integer_range.h"
#include "core/layout.h"
#include "core/result.h"
#include "mlir/schema.h"
#include "mlir/targets.h"
#include "mlir/types.h"

namespace tenfold::mlir {
namespace {

Dims physical_order(const Input& x) {
  const Dims all = list_of(AxisSet().set(), x.shape.size());
  if (x.permutation && !std::ranges::is_permutation(*x.permutation, all)) {
    throw Error(ErrorCode::kInvalidValue, "permutation: expected the axes " + describe(all) +
                                              " in any order, got " + describe(*x.permutation));
  }
  return x.permutation.value_or(all);
}

Dims inverse(const Dims& order) {
  Dims result = order;
  for (size_t i = 0; i < order.size(); ++i) result[order[i]] = static_cast<int64_t>(i);
  return result;
}

void check_options(const Options& options) {
  if (options.where) throw Error(ErrorCode::kInvalidValue, "where: a module takes no mask");
  if (options.weights) throw Error(ErrorCode::kInvalidValue, "weights: a module takes none");
  if (options.is_grouped() || options.groups || options.fill_value)
    throw Error(ErrorCode::kInvalidValue, "by: a module has no groups");
  if (narrows_indices(options))
    throw Error(ErrorCode::kInvalidValue, "index_dtype: a module takes none");
  if (options.exact) throw Error(ErrorCode::kInvalidValue, "exact: a module has no exact sums");
  if (options.nan_policy != NanPolicy::kPropagate && options.nan_policy != NanPolicy::kOmit) {
    throw Error(ErrorCode::kInvalidValue, "nan_policy: a module takes 'propagate' or 'omit'");
  }
}

// What a native call refuses for its length is refused now, or by the module if that is dynamic.
void check_length(const OpInfo& op, const Reduction& call) {
  const bool gives_index = op.results[0].field == Field::kIndex;
  const WideInteger last_index = integers_of(gives_index ? call.dtype : DType::kInt64).greatest;
  const std::string empty = std::string(op.name) + " has no result for a reduced axis of size 0";
  const std::string narrow = std::string(info(call.dtype).name) + " cannot hold every index";
  const Dims sizes = permuted(call.x.shape, call.axes);
  if (op.needs_elements() && std::ranges::count(sizes, 0) > 0) {
    throw Error(ErrorCode::kInvalidValue, "shape: " + empty);
  }
  if (call.length() - 1 > last_index) {
    throw Error(ErrorCode::kInvalidType, "result_dtype: " + narrow);
  }
  if (call.length() != kDynamic || !op.needs_elements()) return;
  Function& f = *call.x.function;
  const Value length = f.count(call.x, call.axes);
  f.require(length, "aten.gt.int", 0, empty);
  if (last_index < std::numeric_limits<int64_t>::max()) {
    f.require(length, "aten.le.int", static_cast<int64_t>(last_index) + 1, narrow);
  }
}

// IREE crashes on many operations of a tensor that is known to be empty.
Results of_nothing(const OpInfo& op, const Options& options, const Reduction& call) {
  Function& f = *call.x.function;
  Results results;
  for (size_t i = 0; i < op.results.size(); ++i) {
    const DType dtype = result_dtype(op.op, call.x.dtype, options, i);
    const FloatBits format = *float_bits(dtype);
    const OfNothing value = op.results[i].of_nothing;
    uint64_t bits = value == OfNothing::kNaN ? format.quiet_nan : 0;
    if (value == OfNothing::kOne) {
      bits = is_inexact(dtype) ? static_cast<uint64_t>(format.bias) << format.fraction_bits : 1;
    }
    if (kind_of(dtype) == Kind::kUnsigned) {  // IREE cannot fold such a constant
      results.push_back(cast(call.reduce(kSum, cast(call.x, DType::kInt64)) + bits, dtype));
      continue;
    }
    const Term each = f.literal(dtype, static_cast<int64_t>(bits));
    results.push_back(f.apply("aten.broadcast_to", {each, f.sizes(call.x, call.kept)}, dtype,
                              permuted(call.x.shape, call.kept)));
  }
  return results;
}

}  // namespace

std::string emit(Op op, const Input& x, const Options& options, Target target) {
  const Schema schema = schema_of(op);
  const std::string header = compile_command(target);
  check_input_dtype(x.dtype);
  check_options(options);
  count_of(x.shape);  // refuses a negative or huge size
  const Dims order = physical_order(x);
  const size_t rank = x.shape.size();
  const AxisSet reduced = reduced_axes(x.shape, options);
  const DType dtype = result_dtype(op, x.dtype, options);
  const bool omits_nans = options.nan_policy == NanPolicy::kOmit && is_inexact(x.dtype);
  check_result_dtype(op, x.dtype, dtype, omits_nans);

  // The dialect would take no axes for all of them, so a new one is reduced instead.
  const Dims axes = list_of(reduced, rank);
  const auto arrange = [&](const Term& stored) {
    const Term logical = permute(stored, inverse(order));
    return axes.empty() ? unsqueeze(logical, rank) : logical;
  };
  Function f;
  const Term argument = f.argument(x.dtype, permuted(x.shape, order));
  Reduction call{.x = arrange(argument),
                 .floats = {},
                 .axes = axes.empty() ? Dims{static_cast<int64_t>(rank)} : axes,
                 .kept = list_of(~reduced, rank),
                 .dtype = dtype,
                 .omits_nans = omits_nans,
                 .target = target};
  check_length(info(op), call);
  const bool is_empty = std::ranges::count(x.shape, 0) > 0;
  if (is_inexact(x.dtype) && !is_empty) call.floats = {call.x, arrange(with_bits(argument).bits)};

  Results results = is_empty ? of_nothing(info(op), options, call) : schema.method(schema, call);
  for (Term& result : results) {
    if (shape_after(x.shape, reduced, options) != result.shape) result = call.spread(result);
  }
  return header + f.module_returning(results);
}

}  // namespace tenfold::mlir
