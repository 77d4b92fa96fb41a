#include "model.h"

#include <nanobind/stl/string_view.h>

#include "arguments.h"
#include "new_arrays.h"

namespace tenfold::python {
namespace {

// An array that a call was given, or None. An op's kernel runs beneath autograd.
struct Argument : Array {
  Argument(nb::handle object, const char* name, bool for_torch_op, bool is_optional = false)
      : is_given(!is_optional || !object.is_none()) {
    if (is_given)
      import_array(*this, object, name, for_torch_op ? Use::kRead : Use::kDifferentiate);
  }
  std::optional<View> if_given() const {
    return is_given ? std::optional<View>(view()) : std::nullopt;
  }
  bool is_given;
};

nb::object call_matmul(nb::handle a_object, nb::handle b_object, nb::handle bias_object,
                       bool for_op) {
  const Argument a(a_object, "a", for_op);
  const Argument b(b_object, "b", for_op);
  const Argument bias(bias_object, "bias", for_op, true);
  return product_of(a, b, {bias.if_given()}, for_op);
}

nb::object call_attention(nb::handle q_object, nb::handle k_object, nb::handle v_object,
                          nb::handle mask_object, nb::handle causal, nb::handle scale,
                          bool from_first, bool for_op) {
  const Argument q(q_object, "q", for_op);
  const Argument k(k_object, "k", for_op);
  const Argument v(v_object, "v", for_op);
  const Argument mask(mask_object, "mask", for_op, true);
  AttentionOptions options{.mask = mask.if_given(), .causal = parse_flag(causal)};
  if (!scale.is_none()) options.scale = parse_number(scale, "scale");
  return attention_of(q, k, v, options, from_first, for_op);
}

nb::object call_softmax(nb::handle x, nb::handle axis, bool is_log, bool needs_a_logit,
                        bool for_op) {
  return mapped_rows(
      is_log ? detail::RowOp::kLogSoftmax : detail::RowOp::kSoftmax, Argument(x, "x", for_op),
      {.axis = parse_integer(axis, "axis", "an int"), .needs_a_logit = needs_a_logit}, for_op);
}

nb::object call_token_logprobs(nb::handle logits, nb::handle ids_object, bool for_op) {
  const Argument ids(ids_object, "ids", for_op);
  return mapped_rows(detail::RowOp::kTokenLogprobs, Argument(logits, "logits", for_op),
                     {.ids = ids.view()}, for_op);
}

nb::object call_entropy(nb::handle logits, bool for_op) {
  return mapped_rows(detail::RowOp::kEntropy, Argument(logits, "logits", for_op), {}, for_op);
}

nb::object call_norm(nb::handle x, nb::handle weight_object, nb::handle bias_object, nb::handle eps,
                     bool is_centred, bool with_moments, bool for_op) {
  const Argument weight(weight_object, "weight", for_op, true);
  const Argument bias(bias_object, "bias", for_op, true);
  return mapped_rows(is_centred ? detail::RowOp::kLayerNorm : detail::RowOp::kRmsNorm,
                     Argument(x, "x", for_op),
                     {.norm = {weight.if_given(), bias.if_given(), parse_number(eps, "eps")},
                      .with_moments = with_moments},
                     for_op);
}

nb::object call_elementwise(std::string_view name, nb::handle object, bool for_op) {
  return mapped_elements(function_named(name), Argument(object, "x", for_op), for_op);
}

nb::object call_pow(nb::handle x_object, nb::handle y_object, bool for_op) {
  const Argument x(x_object, "x", for_op);
  const Argument y(y_object, "y", for_op);
  const Array& like = x.shape.empty() && !x.on_torch_threads ? y : x;
  return power_of(like, x.view(), y.view(), for_op);
}

}  // namespace

nb::object product_of(const Array& a, const Array& b, const MatmulOptions& options, bool for_op) {
  NewArrays results(a, for_op);
  detail::matmul(a.view(), b.view(), options, results, a.context());
  return results.release();
}

nb::object attention_of(const Array& q, const Array& k, const Array& v,
                        const AttentionOptions& options, bool from_first, bool for_op) {
  NewArrays results(q, for_op);
  results.follow_heads();
  detail::attention(q.view(), k.view(), v.view(), options, from_first, results, q.context());
  return results.release();
}

nb::object mapped_rows(detail::RowOp op, const Array& x, const detail::RowOptions& options,
                       bool for_op) {
  NewArrays results(x, for_op);
  detail::map_rows(op, x.view(), options, results, x.context());
  return results.release();
}

nb::object mapped_elements(Function function, const Array& x, bool for_op) {
  NewArrays results(x, for_op);
  detail::elementwise(function, x.view(), results, x.context());
  return results.release();
}

nb::object power_of(const Array& like, const View& x, const View& y, bool for_op) {
  NewArrays results(like, for_op);
  detail::pow(x, y, results, like.context());
  return results.release();
}

Function function_named(std::string_view name) {
  return static_cast<Function>(std::ranges::find(kFunctionNames, name) - kFunctionNames.begin());
}

void add_model(nb::module_& module) {
  constexpr auto kAny = nb::arg().none();
  module.def("matmul", call_matmul, kAny, kAny, kAny, kAny);
  module.def("attention", call_attention, kAny, kAny, kAny, kAny, kAny, kAny, kAny, kAny);
  module.def("softmax", call_softmax, kAny, kAny, kAny, kAny, kAny);
  module.def("token_logprobs", call_token_logprobs, kAny, kAny, kAny);
  module.def("entropy", call_entropy, kAny, kAny);
  module.def("norm", call_norm, kAny, kAny, kAny, kAny, kAny, kAny, kAny);
  module.def("elementwise", call_elementwise, kAny, kAny, kAny);
  module.def("pow", call_pow, kAny, kAny, kAny);
}

}  // namespace tenfold::python
