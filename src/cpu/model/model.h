// The CPU's side of tenfold/model.h. The arguments have been checked, and no result is empty.
#pragma once

#include <optional>

#include "core/layout.h"
#include "tenfold/model.h"

namespace tenfold::cpu {

// The type of the arithmetic for a result.
constexpr DType computed_as(DType dtype) {
  return dtype == DType::kFloat64 ? dtype : DType::kFloat32;
}

// In these two, the last two axes of each operand are a matrix.
void matmul(const Operand& a, const Operand& b, const Operand* bias, const Operand& out,
            const Context& context);

struct AttentionCall {
  const Operand& q;
  const Operand& k;
  const Operand& v;
  const Operand* mask;
  const Operand& out;
  std::optional<double> scale;
  int64_t first_reach;  // how many keys the first query may see; each later one sees one more
};
void attention(const AttentionCall& call, const Context& context);

struct RowsCall {
  detail::RowOp op;
  const Operand& x;
  size_t axis;
  const Operand& out;  // lacks the axis if a row gives one number
  const Operand* weight = nullptr;
  const Operand* bias = nullptr;
  double eps = 0;
  bool needs_a_logit = false;
  const int64_t* ids = nullptr;  // these three have an entry for each row
  std::byte* means = nullptr;
  std::byte* reciprocal_spreads = nullptr;
};
void map_rows(const RowsCall& call, const Context& context);

// x to the power y if there is no function. `out` is row-major.
void map_elements(std::optional<Function> function, const Operand& x, const Operand* y,
                  const Operand& out, const Context& context);

}  // namespace tenfold::cpu
