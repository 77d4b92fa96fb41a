// The parts of a whole model: products, attention, softmax, norms and element-wise functions.
// They run on the CPU, on float16, bfloat16, float32 and float64. A row's result depends on that
// row and the weights alone. Narrow types compute in float32 or wider, and are rounded once.
#pragma once

#include <optional>

#include "tenfold/context.h"
#include "tenfold/detail/destination.h"
#include "tenfold/tensor.h"
#include "tenfold/view.h"

namespace tenfold {

struct MatmulOptions {
  std::optional<View> bias = {};  // broadcast to the result, and added before it is rounded
};

// As numpy.matmul. Each output is one chain of fused multiply-adds, in the order of the inner axis.
Tensor matmul(const View& a, const View& b, const MatmulOptions& options = {},
              const Context& context = {});

struct AttentionOptions {
  // Broadcast to (..., queries, keys). Floats are added to the scores. False, -inf and the lowest
  // number of the mask's type leave a key out.
  std::optional<View> mask = {};
  bool causal = false;               // lines the last query up with the last key
  std::optional<double> scale = {};  // 1 / sqrt(the size of a query)
};

// Of (..., heads, queries, size) with (..., heads, keys, size). k and v may have fewer heads, which
// are then shared by runs of q's. A query with no key left gives zeros.
Tensor attention(const View& q, const View& k, const View& v, const AttentionOptions& options = {},
                 const Context& context = {});

// A logit of -inf gives exactly 0, or -inf, and changes no other result.
Tensor softmax(const View& x, int64_t axis = -1, const Context& context = {});
Tensor log_softmax(const View& x, int64_t axis = -1, const Context& context = {});

// These two are over the last axis, and give float32 or float64. A negative id gives 0.
Tensor token_logprobs(const View& logits, const View& ids, const Context& context = {});
Tensor entropy(const View& logits, const Context& context = {});

struct NormOptions {
  std::optional<View> weight = {};
  std::optional<View> bias = {};
  double eps = 0;
};

// Over the last axis. The result has x's dtype.
Tensor rms_norm(const View& x, const NormOptions& options, const Context& context = {});
Tensor layer_norm(const View& x, const NormOptions& options, const Context& context = {});

// The element-wise functions of one argument. The numbers are permanent.
enum class Function : uint8_t {
  kExp,
  kExpm1,
  kLog,
  kLog1p,
  kLog2,
  kSqrt,
  kRsqrt,
  kSin,
  kCos,
  kTanh,
  kErf,
  kSigmoid,
  kSilu,
  kGelu,
  kGeluTanh,  // the approximation through tanh
};

inline constexpr auto kFunctionNames =
    std::to_array<std::string_view>({"exp", "expm1", "log", "log1p", "log2", "sqrt", "rsqrt", "sin",
                                     "cos", "tanh", "erf", "sigmoid", "silu", "gelu", "gelu_tanh"});

// These two are within 2 ulp.
Tensor elementwise(Function function, const View& x, const Context& context = {});
// One of them may be integers. An argument with no axes does not widen the other's float type.
Tensor pow(const View& x, const View& y, const Context& context = {});

// For the Python extension, which writes into its frameworks' memory; not part of the API.
namespace detail {

enum class RowOp : uint8_t {
  kSoftmax,
  kLogSoftmax,
  kTokenLogprobs,
  kEntropy,
  kRmsNorm,
  kLayerNorm
};

struct RowOptions {
  int64_t axis = -1;
  std::optional<View> ids = {};
  NormOptions norm = {};
  bool needs_a_logit = false;  // as in torch, a row of nothing but -inf gives NaNs
  bool with_moments = false;   // two more results: the means, and the reciprocals of the spreads
};

void matmul(const View& a, const View& b, const MatmulOptions& options, Destination& destination,
            const Context& context);
// With `from_first`, a causal call lines up the first query and key, as torch's does.
void attention(const View& q, const View& k, const View& v, const AttentionOptions& options,
               bool from_first, Destination& destination, const Context& context);
void map_rows(RowOp op, const View& x, const RowOptions& options, Destination& destination,
              const Context& context);
void elementwise(Function function, const View& x, Destination& destination,
                 const Context& context);
void pow(const View& x, const View& y, Destination& destination, const Context& context);

}  // namespace detail
}  // namespace tenfold
