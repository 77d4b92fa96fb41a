// The parts of a whole model.
#include "tenfold/model.h"

#include "c/results.h"

using namespace tenfold;
using namespace tenfold::c;

static_assert(TENFOLD_GELU_TANH + 1 == kFunctionNames.size());

tenfold_status tenfold_matmul(const tenfold_view* a, const tenfold_view* b,
                              const tenfold_view* bias, const tenfold_context* context,
                              tenfold_tensor** result) {
  return give(context, result, [&](const Context& given) {
    return matmul(to_view(a, "a"), to_view(b, "b"), {to_optional_view(bias, "bias")}, given);
  });
}

tenfold_status tenfold_attention(const tenfold_view* q, const tenfold_view* k,
                                 const tenfold_view* v, const tenfold_view* mask, int causal,
                                 const double* scale, const tenfold_context* context,
                                 tenfold_tensor** result) {
  return give(context, result, [&](const Context& given) {
    return attention(to_view(q, "q"), to_view(k, "k"), to_view(v, "v"),
                     {.mask = to_optional_view(mask, "mask"),
                      .causal = causal != 0,
                      .scale = scale != nullptr ? std::optional(*scale) : std::nullopt},
                     given);
  });
}

tenfold_status tenfold_softmax(const tenfold_view* x, int64_t axis, const tenfold_context* context,
                               tenfold_tensor** result) {
  return give(context, result,
              [&](const Context& given) { return softmax(to_view(x, "x"), axis, given); });
}

tenfold_status tenfold_log_softmax(const tenfold_view* x, int64_t axis,
                                   const tenfold_context* context, tenfold_tensor** result) {
  return give(context, result,
              [&](const Context& given) { return log_softmax(to_view(x, "x"), axis, given); });
}

tenfold_status tenfold_token_logprobs(const tenfold_view* logits, const tenfold_view* ids,
                                      const tenfold_context* context, tenfold_tensor** result) {
  return give(context, result, [&](const Context& given) {
    return token_logprobs(to_view(logits, "logits"), to_view(ids, "ids"), given);
  });
}

tenfold_status tenfold_entropy(const tenfold_view* logits, const tenfold_context* context,
                               tenfold_tensor** result) {
  return give(context, result,
              [&](const Context& given) { return entropy(to_view(logits, "logits"), given); });
}

tenfold_status tenfold_rms_norm(const tenfold_view* x, const tenfold_view* weight, double eps,
                                const tenfold_context* context, tenfold_tensor** result) {
  return give(context, result, [&](const Context& given) {
    return rms_norm(to_view(x, "x"), {.weight = to_optional_view(weight, "weight"), .eps = eps},
                    given);
  });
}

tenfold_status tenfold_layer_norm(const tenfold_view* x, const tenfold_view* weight,
                                  const tenfold_view* bias, double eps,
                                  const tenfold_context* context, tenfold_tensor** result) {
  return give(context, result, [&](const Context& given) {
    return layer_norm(to_view(x, "x"),
                      {to_optional_view(weight, "weight"), to_optional_view(bias, "bias"), eps},
                      given);
  });
}

tenfold_status tenfold_elementwise(tenfold_function function, const tenfold_view* x,
                                   const tenfold_context* context, tenfold_tensor** result) {
  return give(context, result, [&](const Context& given) {
    return elementwise(static_cast<Function>(in_range(function, 0, TENFOLD_GELU_TANH, "function")),
                       to_view(x, "x"), given);
  });
}

tenfold_status tenfold_pow(const tenfold_view* x, const tenfold_view* y,
                           const tenfold_context* context, tenfold_tensor** result) {
  return give(context, result,
              [&](const Context& given) { return pow(to_view(x, "x"), to_view(y, "y"), given); });
}
