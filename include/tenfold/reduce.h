// Dense reductions.
#pragma once

#include <optional>
#include <span>

#include "tenfold/context.h"
#include "tenfold/operations.h"
#include "tenfold/tensor.h"
#include "tenfold/view.h"

namespace tenfold {

// All axes by default; otherwise those listed. Negative ones count from the end.
class Axes {
 public:
  Axes() {}  // NOLINT(modernize-use-equals-default): see Dims
  Axes(std::initializer_list<int64_t> axes) : list_(axes), all_(false) {}
  Axes(const Dims& axes) : list_(axes), all_(false) {}

  static Axes none() { return Dims(); }

  bool is_all() const { return all_; }
  const Dims& list() const { return list_; }

 private:
  Dims list_;
  bool all_ = true;
};

struct Options {
  Axes axes = {};
  bool keepdims = false;
  // The result's type. A wider one widens the arithmetic too; the input is never rounded first.
  std::optional<DType> dtype = {};
  // cuDNN's way to name the axes, in place of `axes`: each size is the input's or 1.
  std::optional<std::span<const int64_t>> out_shape = {};
};

// What a call returns. They throw if the call would be refused for its types or axes.
DType result_dtype(Op op, DType input, const Options& options = {});
Dims result_shape(std::span<const int64_t> input, const Options& options = {});

// Writes into one view per result, each of exactly the result's dtype and shape. They may be
// strided and may overlap x. A call that throws writes nothing.
void reduce_into(Op op, View x, std::span<const MutableView> outs, const Options& options = {},
                 const Context& context = {});

Tensor reduce(Op op, View x, const Options& options = {}, const Context& context = {});

// sum(x, options, context) is reduce(Op::kSum, x, options, context), and so on.
template <Op kOp>
struct Reduction {
  Tensor operator()(View x, const Options& options = {}, const Context& context = {}) const {
    return reduce(kOp, x, options, context);
  }
};

inline constexpr Reduction<Op::kSum> sum;
inline constexpr Reduction<Op::kProd> prod;
inline constexpr Reduction<Op::kMin> min;
inline constexpr Reduction<Op::kMax> max;
inline constexpr Reduction<Op::kAbsMax> absmax;
inline constexpr Reduction<Op::kMean> mean;
inline constexpr Reduction<Op::kNorm1> norm1;
inline constexpr Reduction<Op::kNorm2> norm2;
inline constexpr Reduction<Op::kProdNonzero> prod_nonzero;
inline constexpr Reduction<Op::kAny> any;
inline constexpr Reduction<Op::kAll> all;
inline constexpr Reduction<Op::kCountNonzero> count_nonzero;

}  // namespace tenfold
