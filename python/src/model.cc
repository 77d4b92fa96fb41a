#include "model.h"

#include <nanobind/stl/string_view.h>

#include "arguments.h"
#include "torch.h"

namespace tenfold::python {

void NewArrays::follow_heads() {
  const Dims& strides = like_.byte_strides;
  has_heads_inside_ = for_torch_op_ && strides.size() == 4 && strides[1] < strides[2];
}

MutableView NewArrays::make(DType dtype, const Dims& shape) {
  Made& made = made_.at(count_++);
  made.shape = shape;
  if (!for_torch_op_) {
    made.result.allocate(like_, dtype, made.shape, made.view);
    return made.view;
  }
  if (has_heads_inside_ && shape.size() == 4) {
    made.strides = {shape[1] * shape[2] * shape[3], shape[3], shape[1] * shape[3], 1};
  }
  void* data = nullptr;
  made.tensor = new_torch_tensor(dtype, shape, made.strides, &data);
  for (size_t i = 0; i < made.strides.size(); ++i) made.strides[i] *= size_of(dtype);
  return {data, dtype, made.shape, made.strides};
}

void NewArrays::begin(double work) {
  if (work >= 16.0 * kElementsWorthTheGil) released_.emplace();
}

nb::object NewArrays::release() {
  released_.reset();
  const auto take = [this](Made& made) {
    return for_torch_op_ ? std::move(made.tensor) : made.result.release(like_, made.view);
  };
  if (count_ == 1) return take(made_[0]);
  return nb::make_tuple(take(made_[0]), take(made_[1]), take(made_[2]));
}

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
  NewArrays results(a, for_op);
  detail::matmul(a.view(), b.view(), {bias.if_given()}, results, a.context());
  return results.release();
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
  const auto number = std::ranges::find(kFunctionNames, name) - kFunctionNames.begin();
  const Argument x(object, "x", for_op);
  NewArrays results(x, for_op);
  detail::elementwise(static_cast<Function>(number), x.view(), results, x.context());
  return results.release();
}

nb::object call_pow(nb::handle x_object, nb::handle y_object, bool for_op) {
  const Argument x(x_object, "x", for_op);
  const Argument y(y_object, "y", for_op);
  const Array& like = x.shape.empty() && !x.on_torch_threads ? y : x;
  NewArrays results(like, for_op);
  detail::pow(x.view(), y.view(), results, like.context());
  return results.release();
}

}  // namespace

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
