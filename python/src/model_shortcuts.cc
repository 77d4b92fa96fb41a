// Each of these serves only calls that torch would accept, and leaves the rest to Python's route.
#include "model_shortcuts.h"

#include <nanobind/stl/string_view.h>

#include "model.h"
#include "torch.h"
#include "torch_shortcut.h"

namespace tenfold::python {
namespace {

bool take(Array& array, const OpCall& call, size_t i) {
  return import_plain_torch(array, call[i], "x", call.use) && array.on_torch_threads;
}

bool take_like(Array& array, const Array& like, const OpCall& call, size_t i) {
  return take(array, call, i) && array.dtype == like.dtype;
}

// For an argument that may be None.
bool take_like(Array& array, const Array& like, const OpCall& call, size_t i,
               std::optional<View>& view) {
  if (call[i].is_none()) return true;
  if (!take_like(array, like, call, i)) return false;
  view = array.view();
  return true;
}

// torch gives the result of an element-wise op the order of its input.
bool is_row_major(const Array& x) {
  int64_t stride = size_of(x.dtype);
  for (size_t i = x.shape.size(); i-- > 0; stride *= x.shape[i]) {
    if (x.shape[i] > 1 && x.byte_strides[i] != stride) return false;
  }
  return true;
}

// `first` is where a is among the arguments. A bias comes before it.
nb::object serve_product(const OpCall& call, size_t rank, size_t first) {
  Array a;
  Array b;
  Array bias;
  MatmulOptions options;
  if (call.keyword_count() > 0 || !take(a, call, first) || !take_like(b, a, call, first + 1) ||
      (first > 0 && !take_like(bias, a, call, 0, options.bias)) || a.shape.size() != rank ||
      b.shape.size() != rank || (rank == 3 && a.shape[0] != b.shape[0])) {
    return {};
  }
  return product_of(a, b, options, true);
}

nb::object serve_linear(const OpCall& call) {
  Array x;
  Array weight;
  Array bias;
  MatmulOptions options;
  if (!take(x, call, 0) || !take_like(weight, x, call, 1) || weight.shape.size() != 2 ||
      !take_like(bias, x, call, 2, options.bias) || (options.bias && bias.shape.size() != 1)) {
    return {};
  }
  std::swap(weight.shape[0], weight.shape[1]);
  std::swap(weight.byte_strides[0], weight.byte_strides[1]);
  return product_of(x, weight, options, true);
}

// (query, key, value, attn_mask, dropout_p, is_causal, *, scale, enable_gqa)
nb::object serve_attention(const OpCall& call) {
  Array q;
  Array k;
  Array v;
  Array mask;
  if (!take(q, call, 0) || !take_like(k, q, call, 1) || !take_like(v, q, call, 2) ||
      q.shape.size() != 4 || k.shape.size() != 4 || v.shape.size() != 4 ||
      (!call[4].is_none() && nb::cast<double>(call[4]) != 0)) {
    return {};
  }
  if (!call.keyword("enable_gqa") && (k.shape[1] != q.shape[1] || v.shape[1] != q.shape[1]))
    return {};
  AttentionOptions options{.causal = call[5].ptr() == Py_True};
  if (const nb::handle scale = call.keyword("scale")) options.scale = nb::cast<double>(scale);
  if (!call[3].is_none()) {
    if (!take(mask, call, 3) || (mask.dtype != DType::kBool && mask.dtype != q.dtype)) return {};
    options.mask = mask.view();
  }
  return attention_of(q, k, v, options, true, true);
}

// (input, normalized_shape, weight, bias, eps, cudnn_enable)
nb::object serve_layer_norm(const OpCall& call) {
  Array x;
  Array weight;
  Array bias;
  NormOptions norm{.eps = call[4].is_none() ? 1e-5 : nb::cast<double>(call[4])};
  if (!take(x, call, 0) || x.shape.empty() || nb::len(call[1]) != 1 ||
      nb::cast<int64_t>(call[1][0]) != x.shape[x.shape.size() - 1] ||
      !take_like(weight, x, call, 2, norm.weight) || !take_like(bias, x, call, 3, norm.bias)) {
    return {};
  }
  return mapped_rows(detail::RowOp::kLayerNorm, x, {.norm = norm}, true);
}

// (self, dim, half_to_float)
nb::object serve_softmax(const OpCall& call, detail::RowOp op) {
  Array x;
  if (call[2].ptr() == Py_True || !take(x, call, 0)) return {};
  return mapped_rows(op, x, {.axis = nb::cast<int64_t>(call[1]), .needs_a_logit = true}, true);
}

nb::object serve_function(const OpCall& call, Function function) {
  Array x;
  if (const nb::handle approximate = call.keyword("approximate")) {
    if (nb::cast<std::string_view>(approximate) != "tanh") return {};
    function = Function::kGeluTanh;
  }
  if (!take(x, call, 0) || !is_row_major(x)) return {};
  return mapped_elements(function, x, true);
}

nb::object serve_pow(const OpCall& call) {
  Array x;
  double exponent = 0;
  if (!take(x, call, 0) || kind_of(x.dtype) != Kind::kFloat || !is_row_major(x) ||
      !nb::try_cast(call[1], exponent)) {
    return {};
  }
  if (x.shape.empty()) return {};  // the exponent would widen it
  return power_of(x, x.view(), {&exponent, DType::kFloat64}, true);
}

Serve server_of(std::string_view name) {
  using enum detail::RowOp;
  if (name == "mm") return [](const OpCall& call) { return serve_product(call, 2, 0); };
  if (name == "addmm") return [](const OpCall& call) { return serve_product(call, 2, 1); };
  if (name == "bmm") return [](const OpCall& call) { return serve_product(call, 3, 0); };
  if (name == "linear") return serve_linear;
  if (name == "scaled_dot_product_attention") return serve_attention;
  if (name == "layer_norm") return serve_layer_norm;
  if (name == "_softmax") return [](const OpCall& call) { return serve_softmax(call, kSoftmax); };
  if (name == "_log_softmax")
    return [](const OpCall& call) { return serve_softmax(call, kLogSoftmax); };
  if (name == "pow") return serve_pow;
  const Function function = function_named(name);
  return [function](const OpCall& call) { return serve_function(call, function); };
}

nb::object model_shortcut(std::string_view name, nb::object kernel, nb::handle keys) {
  return make_shortcut(name, server_of(name), std::move(kernel), keys);
}

bool is_complex(nb::handle operand) {
  static const nb::handle dtype = PyUnicode_InternFromString("dtype");
  static const nb::handle flag = PyUnicode_InternFromString("is_complex");
  if (!is_torch_tensor(operand)) return PyComplex_Check(operand.ptr());
  return operand.attr(dtype).attr(flag).ptr() == Py_True;
}

// For an op that is exact unless it is complex, or given an `alpha`. `proceed` is torch's own
// kernel.
nb::object guard_shortcut(std::string_view name, nb::object proceed, nb::object kernel,
                          nb::handle keys) {
  auto serve = [proceed = std::move(proceed)](const OpCall& call) -> nb::object {
    if (call.keyword("alpha") || std::ranges::any_of(call.arguments, is_complex)) return {};
    return call_python_with(proceed, call.arguments, call.names);
  };
  return make_shortcut(name, std::move(serve), std::move(kernel), keys);
}

}  // namespace

void add_model_shortcuts(nb::module_& module) {
  module.def("model_shortcut", model_shortcut);
  module.def("guard_shortcut", guard_shortcut);
}

}  // namespace tenfold::python
