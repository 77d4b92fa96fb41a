#include "partial.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/string_view.h>
#include <pthread.h>

#include <forward_list>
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

  // For work that another thread need not wait for. Returns false if one is at work already.
  template <class Work>
  bool try_locked_without_gil(const Work& work) {
    const std::shared_lock gate(fork_gate);
    const std::unique_lock lock(mutex, std::try_to_lock);
    if (lock) work();
    return lock.owns_lock();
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
               const nb::dict& named, nb::handle weights_dtype) {
  // Any option may be named, and the library refuses those that do not suit the operation. The
  // arrays come later, with each block.
  Signature signature{.name = "Partial", .takes = {}};
  signature.takes.set().reset(kX).reset(kMode).reset(kOut);
  for (const Option option : {Option::kWhere, Option::kWeights, Option::kBy, Option::kOffsets})
    signature.takes.reset(parameter_of(option));
  Options options;
  Dims out_shape;
  read_options(signature.bind(named), options, out_shape);
  if (!weights_dtype.is_none()) options.weights = View{.dtype = parse_dtype(weights_dtype)};
  new (self) Guarded({parse_op(op), parse_shape(shape, "shape"), parse_dtype(dtype), options});
}

// `saved` is a vector of uint8.
void load(Guarded* self, nb::handle saved) {
  Array bytes;
  import_array(bytes, saved, "saved", Use::kRead);
  const GilRelease released;
  new (self) Guarded(Partial::load(
      {static_cast<const std::byte*>(bytes.data), static_cast<size_t>(bytes.shape[0])}));
}

void update(Guarded& self, nb::handle object, nb::handle offset, nb::handle where,
            nb::handle weights, nb::handle by, nb::handle offsets) {
  const Dims corner = parse_shape(offset, "offset");
  const Use use = info(self.partial.op()).differentiable() ? Use::kDifferentiate : Use::kRead;
  Array block;
  import_array(block, object, "block", use);
  std::forward_list<Array> arrays;
  const auto read = [&](nb::handle given, const char* name, Use its_use) -> std::optional<View> {
    if (given.is_none()) return std::nullopt;
    Array& array = arrays.emplace_front();
    import_array(array, given, name, its_use);
    expect_same_stream(array, block, name);
    return array.view();
  };
  const BlockOptions options{read(where, "where", Use::kSelect), read(weights, "weights", use),
                             read(by, "by", Use::kRead), read(offsets, "offsets", Use::kRead)};
  const auto add_to = [&](Partial& partial) {
    partial.add(block.view(), corner, options, block.context());
  };
  const GilRelease released;
  // A device's allocator may need the GIL, for which no holder of the lock may wait.
  if (block.device.type == DeviceType::kCpu &&
      self.try_locked_without_gil([&] { add_to(self.partial); }))
    return;
  Partial alone = self.partial.blank();
  add_to(alone);
  self.locked_without_gil([&] { self.partial.merge(std::move(alone)); });
}

void merge(Guarded& self, Guarded& other) {
  if (&self == &other) return self.locked([&] { self.partial.merge(other.partial); });
  const GilRelease released;
  const std::shared_lock gate(fork_gate);
  const std::scoped_lock both(self.mutex, other.mutex);
  self.partial.merge(other.partial);
}

nb::list finish(Guarded& self, bool is_whole) {
  nb::list results;
  for (Tensor& result :
       self.locked([&] { return is_whole ? self.partial.finish() : self.partial.so_far(); })) {
    results.append(result.shape().empty()
                       ? new_numpy_scalar(result.dtype(), result.data())
                       : export_numpy(std::make_unique<Tensor>(std::move(result))));
  }
  return results;
}

// As a read-only buffer, which a pickle can send with no further copy.
auto save(Guarded& self) {
  using Bytes = std::vector<std::byte>;
  auto saved = std::make_unique<Bytes>(self.locked([&] { return self.partial.save(); }));
  const nb::capsule owner(saved.get(),
                          [](void* bytes) noexcept { delete static_cast<Bytes*>(bytes); });
  const Bytes& owned = *saved.release();
  return nb::ndarray<nb::numpy, const uint8_t>(owned.data(), {owned.size()}, owner);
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
  module.def("limit_own_threads", detail::limit_own_threads);
  nb::class_<Guarded>(module, "Partial")
      .def("__init__", construct, any, any, any, nb::arg(), nb::arg("weights_dtype") = nb::none())
      .def("__init__", [](Guarded* self, Guarded& other) { new (self) Guarded(other.copy()); })
      .def("__init__", load)
      .def("update", update, any, any, any, any, any, any)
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
