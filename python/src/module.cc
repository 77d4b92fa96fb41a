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

nb::object reduce(uint8_t number, nb::handle x, nb::handle axis, nb::handle keepdims,
                  nb::handle dtype, nb::handle out, nb::handle out_shape) {
  const auto op = static_cast<Op>(number);
  Options options{.axes = parse_axes(axis), .keepdims = parse_flag(keepdims)};
  if (!dtype.is_none()) options.dtype = parse_dtype(dtype);
  Dims kept_shape;
  if (!out_shape.is_none()) options.out_shape = kept_shape = parse_shape(out_shape, "out_shape");

  Array input;
  import_array(input, x, "x", info(op).differentiable() ? Use::kDifferentiate : Use::kRead);
  if (out.is_none()) {
    Result result(input, result_dtype(op, input.dtype, options), result_shape(input.shape, options));
    run(op, input, {&result.view(), 1}, options);
    return result.release();
  }
  Array target;
  import_array(target, out, "out", Use::kWrite);
  const MutableView view = target.view();
  run(op, input, {&view, 1}, options);
  if (target.from_dlpack.is_valid()) array_rule("note_written")(out);
  return nb::borrow(out);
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
  module.def("reduce", reduce, nb::arg(), any, any, any, any, any, any);
  module.def("cudnn_mode", find_mode, any);
  module.def("set_num_threads", set_threads, any);
  module.def("get_num_threads", get_num_threads);
  module.def("active_isa", [] { return active_isa(); });
  module.def("register_torch", register_torch);
}

}  // namespace
}  // namespace tenfold::python

NB_MODULE(_core, module) { tenfold::python::define(module); }
