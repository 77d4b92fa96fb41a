#include "mlir.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <cstring>

#include "arguments.h"

namespace tenfold::python {
namespace {

std::string utf8_of(nb::handle text) {
  const nb::bytes bytes(text.attr("encode")("utf-8", "replace"));
  return {bytes.c_str(), bytes.size()};
}

Op parse_op(nb::handle op) {
  if (!nb::isinstance<nb::str>(op)) {
    return cudnn_mode(parse_integer(op, "op", "a name or a cuDNN mode's number"));
  }
  return mlir::op_named(utf8_of(op));
}

Dims parse_sizes(nb::handle shape, const char* name) {
  if (!is_sequence(shape)) return parse_shape(shape, name);  // which refuses it
  nb::list sizes;
  for (const nb::handle size : shape) {
    if (!size.is_none() && parse_integer(size, name, "an int or None for each size") < 0) {
      throw Error(ErrorCode::kInvalidValue,
                  std::string(name) + ": expected no negative size (None is a dynamic one), got " +
                      nb::repr(shape).c_str());
    }
    sizes.append(size.is_none() ? nb::cast(mlir::kDynamic) : size);
  }
  return parse_shape(sizes, name);
}

std::string emit(nb::handle op, nb::handle shape, nb::handle dtype, nb::handle axis,
                 nb::handle keepdims, nb::handle permutation, nb::handle out_shape,
                 nb::handle result_type, nb::handle nan_policy, nb::handle target) {
  const Op parsed = parse_op(op);
  // NumPy would take None for float64.
  if (dtype.is_none()) throw Error(ErrorCode::kInvalidType, "dtype: expected a dtype, got None");
  mlir::Input x{parse_dtype(dtype), parse_sizes(shape, "shape")};
  if (!permutation.is_none()) x.permutation = parse_shape(permutation, "permutation");
  Options options{.keepdims = parse_flag(keepdims), .nan_policy = parse_nan_policy(nan_policy)};
  if (!result_type.is_none()) options.dtype = parse_dtype(result_type, "result_dtype");
  Dims out_sizes;
  if (!axis.is_none()) options.axes = parse_axes(axis);
  if (!out_shape.is_none()) options.out_shape = out_sizes = parse_sizes(out_shape, "out_shape");
  return mlir::emit(parsed, x, options, mlir::target_named(utf8_of(nb::str(target))));
}

// Lets `run` see any kind of array as an address, a dtype's name, a shape and strides. It returns
// each result's shape and bytes, which become arrays of that kind.
nb::list call(nb::handle op, nb::handle object, nb::handle result_type, nb::handle run) {
  const OpInfo& operation = info(parse_op(op));
  Array x;
  import_array(x, object, "x", operation.differentiable() ? Use::kDifferentiate : Use::kRead);
  if (x.device.type != DeviceType::kCpu) {
    throw Error(ErrorCode::kUnsupportedDevice, "x: expected an array on the CPU, got one on a GPU");
  }
  const nb::object returned =
      call_python(run, reinterpret_cast<uintptr_t>(x.data), info(x.dtype).name, as_tuple(x.shape),
                  as_tuple(x.byte_strides));
  Options options;
  if (!result_type.is_none()) options.dtype = parse_dtype(result_type, "result_dtype");
  nb::list results;
  for (size_t i = 0; i < operation.results.size(); ++i) {
    const nb::object pair = returned[i];
    Array bytes;
    import_array(bytes, pair[1], "result", Use::kRead);
    Result result;
    MutableView view;
    result.allocate(x, result_dtype(operation.op, x.dtype, options, i),
                    parse_shape(pair[0], "result"), view);
    if (bytes.shape[0] > 0) std::memcpy(view.data, bytes.data, bytes.shape[0]);
    results.append(result.release(x, view));
  }
  return results;
}

}  // namespace

void add_mlir(nb::module_& module) {
  const auto any = nb::arg().none();
  module.def("emit_mlir", emit, any, any, any, any, any, any, any, any, any, any);
  module.def("call_compiled", call, any, any, any, any);
}

}  // namespace tenfold::python
