// tenfold._core: a thin layer over the C++ API. _core.pyi has its types.
#include <nanobind/stl/string_view.h>

#include <optional>

#include "arguments.h"
#include "dlpack.h"
#include "numpy.h"

namespace tenfold::python {
namespace {

// Below this, giving the GIL up and taking it back can cost more than the reduction.
constexpr double kElementsWorthTheGil = 16384;

bool is_large(const Dims& shape) {
  double count = 1;
  for (const int64_t size : shape) count *= static_cast<double>(std::max<int64_t>(size, 1));
  return count >= kElementsWorthTheGil;
}

void run(Op op, const Array& x, std::span<const MutableView> outs, const Options& options) {
  std::optional<nb::gil_scoped_release> released;
  if (is_large(x.shape)) released.emplace();
  reduce_into(op, x.view(), outs, options);
}

// kMost bounds the number of results, so that the usual call sets only one up.
template <size_t kMost>
nb::object into_new_arrays(const OpInfo& op, const Array& x, const Options& options) {
  const Dims shape = result_shape(x.shape, options);
  std::array<Result, kMost> results;
  std::array<MutableView, kMost> views;
  const size_t count = op.results.size();
  for (size_t i = 0; i < count; ++i) {
    views[i] = results[i].allocate(x, result_dtype(op.op, x.dtype, options, i), shape);
  }
  run(op.op, x, std::span(views).first(count), options);
  if (count == 1) return results[0].release(x, views[0]);
  nb::list all;
  for (size_t i = 0; i < count; ++i) all.append(results[i].release(x, views[i]));
  return nb::tuple(all);
}

nb::object into_out(const OpInfo& op, const Array& x, const Options& options, nb::handle out) {
  const size_t count = op.results.size();
  if (count > 1 && (!nb::isinstance<nb::tuple>(out) || nb::len(out) != count)) {
    throw Error(nb::isinstance<nb::tuple>(out) ? ErrorCode::kInvalidValue : ErrorCode::kInvalidType,
                "out: expected a tuple of " + std::to_string(count) + " arrays for " + std::string(op.name));
  }
  const nb::tuple objects = count > 1 ? nb::borrow<nb::tuple>(out) : nb::make_tuple(out);
  std::array<Array, kMaxResults> targets;
  std::array<MutableView, kMaxResults> views;
  for (size_t i = 0; i < count; ++i) {
    import_array(targets[i], objects[i], "out", Use::kWrite);
    views[i] = targets[i].view();
  }
  run(op.op, x, std::span(views).first(count), options);
  for (size_t i = 0; i < count; ++i) {
    if (targets[i].from_dlpack.is_valid()) array_rule("note_written")(objects[i]);
  }
  return nb::borrow(out);
}

nb::object reduce(uint8_t number, nb::handle x, nb::handle axis, nb::handle keepdims,
                  nb::handle dtype, nb::handle out, nb::handle where, nb::handle nan_policy,
                  nb::handle correction, nb::handle out_shape) {
  const OpInfo& op = info(static_cast<Op>(number));
  Options options;
  parse_axes(axis, options.axes);
  options.keepdims = parse_flag(keepdims);
  options.nan_policy = parse_nan_policy(nan_policy);
  options.correction = parse_number(correction, "correction");
  if (!dtype.is_none()) options.dtype = parse_dtype(dtype);
  Dims kept_shape;
  if (!out_shape.is_none()) options.out_shape = kept_shape = parse_shape(out_shape, "out_shape");

  Array input;
  Array mask;
  import_array(input, x, "x", op.differentiable() ? Use::kDifferentiate : Use::kRead);
  if (!where.is_none()) {
    import_array(mask, where, "where", Use::kRead);
    options.where = mask.view();
  }
  if (!out.is_none()) return into_out(op, input, options, out);
  return op.results.size() == 1 ? into_new_arrays<1>(op, input, options)
                                : into_new_arrays<kMaxResults>(op, input, options);
}

void raise_in_python(const Error& error) {
  nb::object type = nb::borrow(PyExc_ValueError);
  if (error.code() == ErrorCode::kInvalidType) type = nb::borrow(PyExc_TypeError);
  if (error.code() == ErrorCode::kOutOfMemory) type = nb::borrow(PyExc_MemoryError);
  if (error.code() == ErrorCode::kInvalidAxis) {
    type = nb::module_::import_("numpy.exceptions").attr("AxisError");
  }
  PyErr_SetString(type.ptr(), error.what());
}

nb::dict describe_operations() {
  nb::dict described;
  for (const OpInfo& entry : operations()) {
    described[nb::cast(entry.name)] = nb::make_tuple(static_cast<int>(entry.op), entry.summary);
  }
  return described;
}

int find_mode(nb::handle mode) {
  const Op op = nb::isinstance<nb::str>(mode)
                    ? cudnn_mode(nb::cast<std::string_view>(mode))
                    : cudnn_mode(parse_integer(mode, "mode", "a cuDNN mode's name or number"));
  return static_cast<int>(op);
}

void set_threads(nb::handle threads) {
  const int64_t count = parse_integer(threads, "threads", "an int");
  set_num_threads(static_cast<int>(std::clamp<int64_t>(count, INT32_MIN, INT32_MAX)));
}

void define(nb::module_& module) {
  initialise_numpy();
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      raise_in_python(error);
    }
  });
  module.attr("version") = TENFOLD_VERSION;
  module.attr("operations") = describe_operations();
  const auto any = nb::arg().none();
  module.def("reduce", reduce, nb::arg(), any, any, any, any, any, any, any, any, any);
  module.def("cudnn_mode", find_mode, any);
  module.def("set_num_threads", set_threads, any);
  module.def("get_num_threads", get_num_threads);
  module.def("active_isa", [] { return active_isa(); });
  module.def("register_torch", register_torch);
}

}  // namespace
}  // namespace tenfold::python

NB_MODULE(_core, module) { tenfold::python::define(module); }
