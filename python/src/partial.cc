#include "partial.h"

#include <nanobind/stl/string_view.h>
#include <pthread.h>

#include <mutex>
#include <shared_mutex>
#include <string>

#include "arguments.h"
#include "devices.h"
#include "gil.h"
#include "numpy.h"
#include "parameters.h"
#include "tenfold/partial.h"

namespace tenfold::python {
namespace {

// A fork waits until no thread is at work on any states. The child would otherwise have them half
// changed, and locked by a thread that it lacks. No holder needs the GIL, so the wait is short.
std::shared_mutex fork_gate;

void close_gate_during_forks() {
  const auto reopen_in_child = [] { new (&fork_gate) std::shared_mutex; };  // its owner has gone
  if (pthread_atfork([] { fork_gate.lock(); }, [] { fork_gate.unlock(); }, reopen_in_child) != 0) {
    throw std::bad_alloc();
  }
}

// Work on the states gives the GIL up, so that a lock must keep other threads out.
struct Guarded {
  explicit Guarded(Partial initial) : partial(std::move(initial)) {}

  template <class Work>
  auto locked(const Work& work) {
    const GilRelease released;
    return locked_without_gil(work);
  }

  template <class Work>
  auto locked_without_gil(const Work& work) {
    const std::shared_lock gate(fork_gate);
    const std::scoped_lock lock(mutex);
    return work();
  }

  Partial copy() {
    return locked([&] { return partial; });
  }

  Partial partial;
  std::mutex mutex;
};

Op parse_op(nb::handle name) {
  std::string names;
  for (const OpInfo& entry : operations()) {
    if (nb::isinstance<nb::str>(name) && name.equal(nb::cast(entry.name))) return entry.op;
    names.append(entry.name).append(", ");
  }
  throw Error(ErrorCode::kInvalidValue,
              "op: expected one of " + names + "got " + nb::repr(name).c_str());
}

void construct(Guarded* self, nb::handle op, nb::handle shape, nb::handle dtype,
               const nb::dict& named) {
  // Any option may be named, and the library refuses those that do not suit the operation. The
  // arrays come later, with each block.
  Signature signature{.name = "Partial", .takes = {}};
  signature.takes.set().reset(kX).reset(kMode).reset(kOut);
  for (const Option option : {Option::kWhere, Option::kWeights, Option::kBy, Option::kGroups,
                              Option::kOffsets, Option::kFillValue})
    signature.takes.reset(parameter_of(option));
  Options options;
  Dims out_shape;
  read_options(signature.bind(named), options, out_shape);
  new (self) Guarded({parse_op(op), parse_shape(shape, "shape"), parse_dtype(dtype), options});
}

void load(Guarded* self, const nb::bytes& saved) {
  const std::span bytes(static_cast<const std::byte*>(saved.data()), saved.size());
  const GilRelease released;
  new (self) Guarded(Partial::load(bytes));
}

void update(Guarded& self, nb::handle object, nb::handle offset, nb::handle where) {
  const Dims corner = parse_shape(offset, "offset");
  Array block;
  Array mask;
  std::optional<View> kept;
  import_array(block, object, "block",
               info(self.partial.op()).differentiable() ? Use::kDifferentiate : Use::kRead);
  if (!where.is_none()) {
    import_array(mask, where, "where", Use::kSelect);
    expect_same_stream(mask, block, "where");
    kept = mask.view();
  }
  const GilRelease released;
  Partial alone = self.partial.of_block(block.view(), corner, kept, block.context());
  self.locked_without_gil([&] { self.partial.merge(std::move(alone)); });
}

void merge(Guarded& self, Guarded& other) {
  Partial more = other.copy();
  self.locked([&] { self.partial.merge(std::move(more)); });
}

nb::list finish(Guarded& self) {
  nb::list results;
  for (Tensor& result : self.locked([&] { return self.partial.finish(); })) {
    results.append(result.shape().empty()
                       ? new_numpy_scalar(result.dtype(), result.data())
                       : export_numpy(std::make_unique<Tensor>(std::move(result))));
  }
  return results;
}

nb::bytes save(Guarded& self) {
  const std::vector<std::byte> saved = self.locked([&] { return self.partial.save(); });
  return nb::bytes(saved.data(), saved.size());
}

nb::list result_dtypes(const Guarded& self) {
  const Partial& partial = self.partial;
  nb::list names;
  for (size_t i = 0; i < info(partial.op()).results.size(); ++i) {
    names.append(info(result_dtype(partial.op(), partial.dtype(), partial.options(), i)).name);
  }
  return names;
}

}  // namespace

void add_partial(nb::module_& module) {
  close_gate_during_forks();
  const auto any = nb::arg().none();
  module.def(
      "name_of_mode", [](nb::handle mode) { return info(parse_mode(mode)).name; }, any);
  nb::class_<Guarded>(module, "Partial")
      .def("__init__", construct, any, any, any, nb::arg())
      .def("__init__", load)
      .def("__init__", [](Guarded* self, Guarded& other) { new (self) Guarded(other.copy()); })
      .def("update", update, any, any, any)
      .def("merge", merge)
      .def("finish", finish)
      .def("save", save)
      .def("held_bytes",
           [](Guarded& self) { return self.locked([&] { return self.partial.held_bytes(); }); })
      .def("op", [](const Guarded& self) { return info(self.partial.op()).name; })
      .def("shape", [](const Guarded& self) { return as_tuple(self.partial.shape()); })
      .def("dtype", [](const Guarded& self) { return info(self.partial.dtype()).name; })
      .def("axes", [](const Guarded& self) { return as_tuple(self.partial.options().axes.list()); })
      .def("result_dtypes", result_dtypes);
}

}  // namespace tenfold::python
