#include "call.h"

#include <string>

#include "arguments.h"
#include "devices.h"

namespace tenfold::python {
namespace {

void run(Op op, const Array& x, std::span<const MutableView> outs, const Options& options) {
  const GilReleaseIfLarge released(x);
  reduce_into(op, {x.data, x.dtype, x.shape, x.byte_strides, x.device}, outs, options, x.context());
}

// kMost bounds the number of results, so that the usual call sets only one up.
template <size_t kMost>
nb::object into_new_arrays(const OpInfo& op, const Array& x, const Options& options) {
  const Dims shape = result_shape(x.shape, options);
  std::array<Result, kMost> results;
  std::array<MutableView, kMost> views;
  const size_t count = op.results.size();
  for (size_t i = 0; i < count; ++i) {
    results[i].allocate(x, result_dtype(op.op, x.dtype, options, i), shape, views[i]);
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
                "out: expected a tuple of " + std::to_string(count) + " arrays for " +
                    std::string(op.name));
  }
  const nb::tuple objects = count > 1 ? nb::borrow<nb::tuple>(out) : nb::make_tuple(out);
  std::array<Array, kMaxResults> targets;
  std::array<MutableView, kMaxResults> views;
  for (size_t i = 0; i < count; ++i) {
    import_array(targets[i], objects[i], "out", Use::kWrite);
    expect_same_stream(targets[i], x, "out");
    views[i] = targets[i].view();
  }
  run(op.op, x, std::span(views).first(count), options);
  for (size_t i = 0; i < count; ++i) {
    if (targets[i].from_dlpack.is_valid()) hook("note_written")(objects[i]);
  }
  return nb::borrow(out);
}

bool is_given(nb::handle argument) { return argument.is_valid() && !argument.is_none(); }

}  // namespace

nb::object new_results(const OpInfo& op, const Array& x, const Options& options) {
  return op.results.size() == 1 ? into_new_arrays<1>(op, x, options)
                                : into_new_arrays<kMaxResults>(op, x, options);
}

nb::object call(const OpInfo& op, const Arguments& arguments) {
  Options options;
  Dims out_shape;
  if (is_given(arguments[kAxis])) options.axes = parse_axes(arguments[kAxis]);
  if (is_given(arguments[kOutShape])) {
    options.out_shape = out_shape = parse_shape(arguments[kOutShape], "out_shape");
  }
  if (is_given(arguments[kKeepdims])) options.keepdims = parse_flag(arguments[kKeepdims]);
  if (is_given(arguments[kDtype])) options.dtype = parse_dtype(arguments[kDtype]);
  if (arguments[kNanPolicy].is_valid())
    options.nan_policy = parse_nan_policy(arguments[kNanPolicy]);
  if (arguments[kCorrection].is_valid())
    options.correction = parse_number(arguments[kCorrection], "correction");
  if (is_given(arguments[kExact])) options.exact = parse_flag(arguments[kExact]);

  Array x;
  Array mask;
  const Use use = op.differentiable() ? Use::kDifferentiate : Use::kRead;
  if (!import_plain_array(x, arguments[kX], "x", use)) {
    if (is_dask_array(arguments[kX])) return {};
    import_array(x, arguments[kX], "x", use);
  }
  if (is_given(arguments[kWhere])) {
    import_array(mask, arguments[kWhere], "where", Use::kRead);
    expect_same_stream(mask, x, "where");
    options.where = mask.view();
  }
  nb::object results = is_given(arguments[kOut]) ? into_out(op, x, options, arguments[kOut])
                                                 : new_results(op, x, options);
  if (x.stream.is_valid()) {
    note_queued(x, nb::make_tuple(x.owner, options.where ? mask.owner : nb::none(), results));
  }
  return results;
}

}  // namespace tenfold::python
