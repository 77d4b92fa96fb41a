// The element-wise functions: check the arguments, make the result, and call the CPU.
#include "ops/model/arguments.h"

namespace tenfold {

using namespace model;

void detail::elementwise(Function function, const View& x_view, Destination& destination,
                         const Context& context) {
  if (static_cast<size_t>(function) >= kFunctionNames.size()) {
    refuse("function", "a number below " + std::to_string(kFunctionNames.size()),
           std::to_string(static_cast<int>(function)));
  }
  const Operand x = floats(x_view, "x");
  const Dims shape = x.shape;
  const Operand out = make(destination, x.dtype, shape);
  if (out.count == 0) return;
  destination.begin(static_cast<double>(out.count) * 32);
  cpu::map_elements(function, x, nullptr, out, context);
}

void detail::pow(const View& x_view, const View& y_view, Destination& destination,
                 const Context& context) {
  const Operand x = on_cpu(x_view, "x");
  const Operand y = on_cpu(y_view, "y");
  if (is_inexact(x.dtype) || !is_inexact(y.dtype)) floats(x_view, "x");
  if (is_inexact(y.dtype)) floats(y_view, "y");
  // Floats with axes decide the type, and failing that, floats without.
  const auto say = [](const Operand& operand) {
    return !is_float(operand.dtype) ? 0 : operand.shape.empty() ? 1 : 2;
  };
  const DType dtype =
      say(x) == say(y) ? promoted(x.dtype, y.dtype) : (say(x) > say(y) ? x : y).dtype;
  const Dims shape = broadcast(x.shape, y.shape, "y", y.shape);
  const Operand out = make(destination, dtype, shape);
  if (out.count == 0) return;
  destination.begin(static_cast<double>(out.count) * 32);
  cpu::map_elements(std::nullopt, x, &y, out, context);
}

Tensor elementwise(Function function, const View& x, const Context& context) {
  return into_new_tensor(context,
                         [&](Destination& to) { detail::elementwise(function, x, to, context); });
}

Tensor pow(const View& x, const View& y, const Context& context) {
  return into_new_tensor(context, [&](Destination& to) { detail::pow(x, y, to, context); });
}

}  // namespace tenfold
