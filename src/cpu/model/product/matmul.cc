// Shares a batch of matrix products out between threads.
#include "cpu/model/model.h"
#include "cpu/model/product/stack.h"
#include "cpu/parallel.h"
#include "cpu/resources.h"

namespace tenfold::cpu {
namespace {

// If one b serves the whole batch, and the other operands' matrices follow each other as their rows
// do, the batch is one tall matrix. b is then packed once for many.
bool stack_rows(Product& product, const Operand& a, const Operand& b, const Operand* bias,
                const Operand& out) {
  Product tall = product;
  const std::array<std::pair<const Operand*, Matrix*>, 3> stacked{
      {{&a, &tall.a}, {bias, &tall.bias}, {&out, &tall.out}}};
  for (size_t axis = out.shape.size() - 2; axis-- > 0;) {
    if (out.shape[axis] == 1) continue;
    if (b.stride_along(axis, out) != 0) return false;
    for (const auto& [operand, matrix] : stacked) {
      if (operand == nullptr) continue;
      const int64_t stride = operand->stride_along(axis, out);
      if (tall.rows == 1) matrix->row_stride = stride;
      if (stride != matrix->row_stride * tall.rows) return false;
    }
    tall.rows *= out.shape[axis];
  }
  product = tall;
  return true;
}

// Lanes run along the columns, so a few long columns are better taken as rows.
Product with_long_rows(const Product& product) {
  if (product.columns > kFewRows / 2 || product.rows <= product.columns) return product;
  return {.a = product.b.transposed(),
          .b = product.a.transposed(),
          .bias = product.bias.transposed(),
          .out = product.out.transposed(),
          .rows = product.columns,
          .depth = product.depth,
          .columns = product.rows};
}

// The size of a task's part of one product.
struct Cut {
  int64_t rows;
  int64_t columns;
};

// Parts are the kernels' own blocks, or smaller until each of `workers` gets equally many.
Cut cut_for(const Product& product, int64_t workers) {
  constexpr int64_t kUnitBytes = 256;  // the widest panel
  const int64_t unit = kUnitBytes / size_of(computed_as(product.out.dtype));
  const int64_t units = divide_up(product.columns, unit);
  if (workers == 1) return {product.rows, product.columns};
  if (product.rows <= kSomeRows && units >= workers)
    return {product.rows, divide_up(units, workers) * unit};

  int64_t down = divide_up(product.rows, kBlockRows);
  int64_t across = divide_up(units, kBlockRowBytes / kUnitBytes);
  const auto is_uneven = [&] {
    return down * across % workers != 0 && down * across < 8 * workers;
  };
  while (is_uneven()) {
    const int64_t rows = product.rows / down;
    if (across < units && product.columns / across >= rows) {
      ++across;
    } else if (rows >= 4 * kFewRows) {
      ++down;
    } else {
      break;
    }
  }
  return {divide_up(product.rows, down), divide_up(units, across) * unit};
}

}  // namespace

void matmul(const Operand& a, const Operand& b, const Operand* bias, const Operand& out,
            const Context& context) {
  const auto product_at = [&](int64_t index) {
    return Product{.a = matrix_of(a, out, index),
                   .b = matrix_of(b, out, index),
                   .bias = bias != nullptr ? matrix_of(*bias, out, index) : Matrix{},
                   .out = matrix_of(out, out, index),
                   .rows = rows_of(out),
                   .depth = columns_of(a),
                   .columns = columns_of(out)};
  };
  Product first = product_at(0);
  const int64_t products =
      stack_rows(first, a, b, bias, out) ? 1 : out.count / (first.rows * first.columns);
  first = with_long_rows(first);

  const double cycles = cycles_of_product(first.rows, first.depth, first.columns);
  const int workers = threads_for(cycles * static_cast<double>(products), context);
  const Cut cut = cut_for(first, products >= 4 * workers || products % workers == 0 ? 1 : workers);
  const int64_t across = divide_up(first.columns, cut.columns);
  const int64_t parts = divide_up(first.rows, cut.rows) * across;
  const int64_t per_task = divide_up(products * parts, 64 * workers);

  const Multiply multiply = multiplier(out.dtype, choose_isa(context));
  const auto scratch = scratch_for(workers, kProductScratchBytes, context);
  parallel_for(
      context, workers, divide_up(products * parts, per_task), [&](int worker, int64_t task) {
        const int64_t end = std::min((task + 1) * per_task, products * parts);
        for (int64_t part = task * per_task; part < end; ++part) {
          const Product whole = part < parts ? first : with_long_rows(product_at(part / parts));
          const int64_t row = part % parts / across * cut.rows;
          const int64_t column = part % across * cut.columns;
          multiply(whole.part(row, std::min(cut.rows, whole.rows - row), column,
                              std::min(cut.columns, whole.columns - column)),
                   &scratch[worker * kProductScratchBytes]);
        }
      });
}

}  // namespace tenfold::cpu
