#include "call.h"

#include <algorithm>
#include <forward_list>
#include <string>

#include "arguments.h"
#include "collection.h"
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

// The arrays of an `out` argument, one for each result.
struct Outs {
  Outs(const OpInfo& op, const Array& x, nb::handle out) : count(op.results.size()) {
    const bool is_tuple = nb::isinstance<nb::tuple>(out);
    if (count > 1 && (!is_tuple || nb::len(out) != count)) {
      throw Error(is_tuple ? ErrorCode::kInvalidValue : ErrorCode::kInvalidType,
                  "out: expected a tuple of " + std::to_string(count) + " arrays for " +
                      std::string(op.name));
    }
    objects = count > 1 ? nb::borrow<nb::tuple>(out) : nb::make_tuple(out);
    for (size_t i = 0; i < count; ++i) {
      import_array(arrays[i], objects[i], "out", Use::kWrite);
      expect_same_stream(arrays[i], x, "out");
      views[i] = arrays[i].view();
    }
  }

  size_t count;
  nb::tuple objects;
  std::array<Array, kMaxResults> arrays;
  std::array<MutableView, kMaxResults> views;
};

nb::object into_out(const OpInfo& op, const Array& x, Options& options, nb::handle out) {
  const Outs outs(op, x, out);
  options.index_dtype = DType::kInt64;  // as in NumPy, `out` does not choose a result's type
  run(op.op, x, std::span(outs.views).first(outs.count), options);
  for (size_t i = 0; i < outs.count; ++i) {
    if (outs.arrays[i].from_dlpack.is_valid()) call_python(hook("note_written"), outs.objects[i]);
  }
  return nb::borrow(out);
}

// What a call reads.
struct Inputs {
  Inputs() {}  // NOLINT(modernize-use-equals-default): see Dims

  // Returns false if x is a collection. So it does if x is lazy or has missing elements, and the
  // package then takes the call over.
  bool read(const OpInfo& op, const Arguments& arguments) {
    read_options(arguments, options, out_shape);
    const Use use = op.differentiable() ? Use::kDifferentiate : Use::kRead;
    if (!import_plain_array(x, arguments[kX], "x", use)) {
      members = call_python(hook("members_if_collection"), arguments[kX]);
      if (is_given(members)) return false;
      unwrapped = import_unless_incomplete(x, arguments[kX], use);
      if (unwrapped.is_valid()) return false;
    }
    if (const nb::handle where = arguments[parameter_of(Option::kWhere)]; is_given(where)) {
      options.invert_where = import_mask(mask, where);
      expect_same_stream(mask, x, "where");
      options.where = mask.view();
    }
    const auto given = [&](Option option) { return is_given(arguments[parameter_of(option)]); };
    if (given(Option::kWeights) || given(Option::kBy) || given(Option::kOffsets))
      read_groups_and_weights(op, arguments, use);
    return true;
  }

  [[gnu::noinline]] void read_groups_and_weights(const OpInfo& op, const Arguments& arguments,
                                                 Use use) {
    const auto read = [&](Option option, Use its_use) -> std::optional<View> {
      const nb::handle object = arguments[parameter_of(option)];
      if (!is_given(object)) return std::nullopt;
      const char* name = tenfold::options()[static_cast<size_t>(option)].name.data();
      Array& array = others.emplace_front();
      import_array(array, object, name, its_use);
      expect_same_stream(array, x, name);
      return array.view();
    };
    options.weights = read(Option::kWeights, use);
    options.by = read(Option::kBy, Use::kRead);
    options.offsets = read(Option::kOffsets, Use::kRead);
    // As in NumPy, a Python number does not widen an array of floats.
    PyObject* weights = arguments[parameter_of(Option::kWeights)].ptr();
    if (options.weights && (PyFloat_CheckExact(weights) || PyLong_Check(weights)) &&
        !options.dtype && op.takes(Option::kWeights)) {
      options.dtype = result_dtype(Op::kMean, x.dtype);
    }
    if (options.by && !options.groups) {
      const GilReleaseIfLarge released(x);
      options.groups = group_count(options, x.context());
    }
  }

  [[gnu::cold]] nb::object hand_over(const char* name, const OpInfo& op,
                                     Arguments arguments) const {
    arguments[kX] = arguments[kMode] = {};
    return call_python(hook(name), nb::str(op.name.data(), op.name.size()), unwrapped,
                       by_name(arguments));
  }

  Options options;
  Dims out_shape;
  Array x;
  Array mask;
  std::forward_list<Array> others;
  nb::object unwrapped;  // an _adapters.Adapted, if the package takes the call over
  nb::object members;    // a _members.Members, if x is a collection
};

}  // namespace

nb::object new_results(const OpInfo& op, const Array& x, const Options& options) {
  return op.results.size() == 1 ? into_new_arrays<1>(op, x, options)
                                : into_new_arrays<kMaxResults>(op, x, options);
}

nb::object call(const OpInfo& op, const Arguments& arguments) {
  Inputs inputs;
  if (!inputs.read(op, arguments)) {
    return is_given(inputs.members) ? total_of(op, inputs.members, arguments)
                                    : inputs.hand_over("reduce_incomplete", op, arguments);
  }
  const Array& x = inputs.x;
  nb::object results = is_given(arguments[kOut]) ? into_out(op, x, inputs.options, arguments[kOut])
                                                 : new_results(op, x, inputs.options);
  if (x.stream.is_valid()) {
    nb::list used(nb::make_tuple(x.owner, results));
    if (inputs.options.where) used.append(inputs.mask.owner);
    for (const Array& other : inputs.others) used.append(other.owner);
    note_queued(x, nb::tuple(used));
  }
  return results;
}

std::string explain_call(const OpInfo& op, const Arguments& arguments) {
  Inputs inputs;
  if (!inputs.read(op, arguments)) {
    if (is_given(inputs.members))
      throw Error(ErrorCode::kInvalidType, "x: expected one array to explain, got a collection");
    return nb::str(inputs.hand_over("explain_incomplete", op, arguments)).c_str();
  }
  const Array& x = inputs.x;
  std::string text = explain(op.op, x.view(), inputs.options, x.context());
  if (is_given(arguments[kOut])) {
    const Outs outs(op, x, arguments[kOut]);
    const Dims shape = result_shape(x.shape, inputs.options);
    for (size_t i = 0; i < outs.count; ++i) {
      if (outs.arrays[i].dtype != result_dtype(op.op, x.dtype, inputs.options, i)) {
        throw Error(ErrorCode::kInvalidType, "out: expected the result's dtype");
      }
      if (!std::ranges::equal(outs.arrays[i].shape, shape)) {
        throw Error(ErrorCode::kInvalidValue, "out: expected the result's shape");
      }
    }
  }
  return text;
}

}  // namespace tenfold::python
