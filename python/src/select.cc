#include "select.h"

#include "arguments.h"
#include "new_arrays.h"

namespace tenfold::python {
namespace {

// x and its mask. An op's kernel runs beneath autograd.
struct Inputs {
  // Returns false if x has missing elements, which the package turns into a mask or NaNs.
  template <class Given>
  bool read(nb::handle object, nb::handle where, nb::handle nan_policy, bool for_op,
            Given& options) {
    const Use use = for_op ? Use::kRead : Use::kDifferentiate;
    options.nan_policy = parse_nan_policy(nan_policy);
    if (!import_plain_array(x, object, "x", use) &&
        import_unless_incomplete(x, object, use).is_valid())
      return false;
    if (!where.is_none()) {
      options.invert_where = import_mask(mask, where);
      options.where = mask.view();
    }
    return true;
  }

  Array x;
  Array mask;
};

nb::object call_top_k(nb::handle x, nb::handle k, nb::handle axis, nb::handle mode,
                      nb::handle where, nb::handle nan_policy, bool for_op) {
  constexpr auto kModes = std::to_array<std::string_view>({"largest", "smallest"});
  TopKOptions options{.axis = parse_integer(axis, "axis", "an int"),
                      .smallest = parse_choice(mode, "mode", kModes) == 1};
  const int64_t count = parse_integer(k, "k", "an int");
  Inputs inputs;
  if (!inputs.read(x, where, nan_policy, for_op, options)) return nb::none();
  NewArrays results(inputs.x, for_op);
  detail::top_k(inputs.x.view(), count, options, results, inputs.x.context());
  return results.release();
}

nb::object call_quantile(nb::handle x, nb::handle q_object, nb::handle axis, nb::handle method,
                         nb::handle keepdims, nb::handle where, nb::handle nan_policy,
                         bool gives_float64, bool for_op) {
  QuantileOptions options{
      .axes = axis.is_none() ? Axes() : Axes(parse_axes(axis)),
      .keepdims = parse_flag(keepdims),
      .method = static_cast<QuantileMethod>(parse_choice(method, "method", kQuantileMethodNames))};
  Inputs inputs;
  if (!inputs.read(x, where, nan_policy, for_op, options)) return nb::none();
  double share = 0;
  Array q;
  if (PyFloat_CheckExact(q_object.ptr())) {
    share = PyFloat_AsDouble(q_object.ptr());
    q.data = &share;
    q.dtype = DType::kFloat64;
  } else {
    import_array(q, q_object, "q", for_op ? Use::kRead : Use::kDifferentiate);
  }
  NewArrays results(inputs.x, for_op);
  detail::quantile(inputs.x.view(), q.view(), options, gives_float64, results, inputs.x.context());
  return results.release();
}

}  // namespace

void add_select(nb::module_& module) {
  constexpr auto kAny = nb::arg().none();
  module.def("top_k", call_top_k, kAny, kAny, kAny, kAny, kAny, kAny, kAny);
  module.def("quantile", call_quantile, kAny, kAny, kAny, kAny, kAny, kAny, kAny, kAny, kAny);
}

}  // namespace tenfold::python
