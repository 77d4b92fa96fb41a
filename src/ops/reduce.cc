// The public reductions: check the arguments, plan, and call the back end.
#include "tenfold/reduce.h"

#include <limits>
#include <string>

#include "core/plan.h"
#include "core/recipe.h"
#include "cpu/reduce/reduce.h"
#include "ops/results.h"

namespace tenfold {
namespace {

// A call whose input and options have been checked.
struct Call {
  Call(Op operation, const View& input, const Options& options)
      : op(operation),
        x(input, "x"),
        dtype(result_dtype(op, x.dtype, options)),
        reduced(reduced_axes(x.shape, options)),
        shape(shape_after(x.shape, reduced, options)) {
    for (size_t i = 0; i < x.shape.size(); ++i) length *= reduced[i] ? x.shape[i] : 1;
    if (length == 0 && info(op).of_nothing == OfNothing::kRefused) {
      throw Error(ErrorCode::kInvalidValue, "x: " + std::string(info(op).name) +
                                                " needs at least one element along the reduced "
                                                "axes, got shape " +
                                                describe(x.shape));
    }
  }

  Op op;
  Operand x;
  DType dtype;
  AxisSet reduced;
  Dims shape;
  int64_t length = 1;
};

void run(const Call& call, const Operand& out, const Context& context) {
  if (out.count == 0) return;
  const Recipe recipe = make_recipe(call.op, call.x.dtype, call.dtype, call.length);
  if (call.length == 0) return fill_result(out, info(call.op).of_nothing, recipe.value);
  cpu::reduce(Plan(call.x, call.reduced, out, recipe.ordered()), recipe, context);
}

Tensor run(const Call& call, const Context& context) {
  Tensor result(call.dtype, call.shape, context.allocator);
  run(call, Operand(result, "out"), context);
  return result;
}

}  // namespace

void reduce_into(Op op, View x, std::span<const MutableView> outs, const Options& options,
                 const Context& context) {
  const Call call(op, x, options);
  if (outs.size() != 1) {
    throw Error(ErrorCode::kInvalidValue,
                "out: expected 1 array, got " + std::to_string(outs.size()));
  }
  const Operand out(outs[0], "out");
  check_out(out, call.dtype, call.shape);
  if (!out.overlaps(call.x)) return run(call, out, context);
  copy_result(out, Operand(run(call, context), "out"));
}

Tensor reduce(Op op, View x, const Options& options, const Context& context) {
  return run(Call(op, x, options), context);
}

}  // namespace tenfold
