#include "hashes.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "arguments.h"

namespace tenfold::python {
namespace {

using Added = std::array<uint64_t, 3>;

std::string fingerprint_of(nb::handle object, uint64_t seed) {
  Array x;
  import_array(x, object, "x", Use::kRead);
  const GilReleaseIfLarge released(x);
  return fingerprint(x.view(), seed, x.context());
}

void construct(Fingerprint* self, std::string_view type_name, nb::handle shape,
               nb::handle stored_shape, nb::handle stored_dtype, uint64_t seed) {
  new (self) Fingerprint(type_name, parse_shape(shape, "shape"), parse_shape(stored_shape, "shape"),
                         parse_dtype(stored_dtype), seed);
}

// The block is hashed without the GIL, and added with it, so that threads can share one object.
void update(Fingerprint& self, nb::handle object, nb::handle offset, bool cast) {
  Array block;
  import_array(block, object, "block", Use::kRead);
  const auto share_at = [&](const auto& where) {
    const GilReleaseIfLarge released(block);
    return self.share_of(block.view(), where, cast ? Cast::kRound : Cast::kRefuse, block.context());
  };
  self.add(is_sequence(offset)
               ? share_at(parse_shape(offset, "offset"))
               : share_at(parse_integer(offset, "offset", "an int or a tuple of ints")));
}

}  // namespace

void add_hashes(nb::module_& module) {
  const auto any = nb::arg().none();
  module.def("fingerprint", fingerprint_of, any, nb::arg());
  nb::class_<Fingerprint>(module, "Fingerprint")
      .def("__init__", construct, nb::arg(), any, any, any, nb::arg())
      .def("update", update, any, any, nb::arg())
      .def("merge", &Fingerprint::merge)
      .def("hexdigest", &Fingerprint::hexdigest)
      .def("added", [](const Fingerprint& self) { return std::bit_cast<Added>(self.added()); })
      .def("add", [](Fingerprint& self, const Added& added) {
        self.add(std::bit_cast<Fingerprint::Share>(added));
      });
}

}  // namespace tenfold::python
