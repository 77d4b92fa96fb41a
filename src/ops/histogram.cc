// histogram: checks the arguments, and calls the CPU.
#include "cpu/histogram/histogram.h"

#include <cmath>

#include "ops/arguments.h"

namespace tenfold {

using namespace arguments;

detail::Histogram detail::histogram(const View& x, double low, double high,
                                    const Context& context) {
  const Operand operand = on_cpu(x, "x");
  if (kind_of(x.dtype) == Kind::kComplex) refuse_dtype("x", "real numbers", x.dtype);
  if (x.shape.size() != 1) refuse_shape("x", "one axis", x.shape);
  if (operand.count > 1 && !x.byte_strides.empty() && x.byte_strides[0] != size_of(x.dtype))
    refuse("x", "adjacent elements", "a stride of " + std::to_string(x.byte_strides[0]));
  if (!(std::isfinite(low) && std::isfinite(high) && low <= high)) {
    refuse("low and high", "finite numbers in order",
           shortest_text(low) + " and " + shortest_text(high));
  }
  return cpu::histogram(static_cast<const std::byte*>(x.data), x.dtype, operand.count, {low, high},
                        context);
}

}  // namespace tenfold
