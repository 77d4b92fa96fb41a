#include "unique.h"

#include <string>

#include "arguments.h"
#include "devices.h"
#include "tenfold/unique.h"

namespace tenfold::python {
namespace {

using detail::UniqueTuning;

// Set only by tests, under the GIL.
UniqueTuning next_tuning;
detail::UniqueStrategy last_strategy{};

UniqueOrder parse_order(nb::handle order) {
  const auto is = [order](const char* name) {
    return PyUnicode_Check(order.ptr()) && PyUnicode_CompareWithASCIIString(order.ptr(), name) == 0;
  };
  if (is("sorted")) return UniqueOrder::kSorted;
  if (is("first")) return UniqueOrder::kFirst;
  throw Error(ErrorCode::kInvalidValue,
              std::string("order: expected 'sorted' or 'first', got ") + nb::repr(order).c_str());
}

template <class Call>
auto run(const Array& x, const Call& call) {
  UniqueTuning tuning = next_tuning;
  auto results = [&] {
    const GilReleaseIfLarge released(x);
    return call(tuning);
  }();
  last_strategy = tuning.strategy;
  return results;
}

template <class... Tensors>
nb::tuple export_all(const Array& like, Tensors&... tensors) {
  return nb::make_tuple(export_result(like, std::move(tensors))...);
}

nb::tuple call_unique(nb::handle object, nb::handle index, nb::handle inverse, nb::handle counts,
                      nb::handle axis, nb::handle equal_nan, nb::handle order) {
  UniqueOptions options{.return_index = parse_flag(index),
                        .return_inverse = parse_flag(inverse),
                        .return_counts = parse_flag(counts),
                        .equal_nan = parse_flag(equal_nan),
                        .order = parse_order(order)};
  if (!axis.is_none()) options.axis = parse_integer(axis, "axis", "None or an int");
  Array x;
  import_array(x, object, "x", Use::kDifferentiate);
  Unique found = run(x, [&](UniqueTuning& tuning) {
    return detail::unique(x.view(), options, x.context(), tuning);
  });
  return export_all(x, found.values, found.index, found.inverse, found.counts);
}

nb::tuple call_get_unique_indices(nb::handle object, nb::handle max_indices, nb::handle counts,
                                  nb::handle positions) {
  parse_integer(max_indices, "max_indices", "an int");
  const UniqueIndicesOptions options{parse_flag(counts), parse_flag(positions)};
  Array ids;
  import_array(ids, object, "linear_indices", Use::kRead);
  UniqueIndices found = run(ids, [&](UniqueTuning& tuning) {
    return detail::get_unique_indices(ids.view(), options, ids.context(), tuning);
  });
  return export_all(ids, found.unique, found.length, found.counts, found.positions);
}

// Steers later calls, and returns the strategy of the last one. A grain of 0 is the usual one.
int steer_unique(uint8_t strategy, uint32_t grain) {
  next_tuning = {.strategy = static_cast<detail::UniqueStrategy>(strategy)};
  if (grain > 0) next_tuning.grain = grain;
  return static_cast<int>(last_strategy);
}

}  // namespace

void add_unique(nb::module_& module) {
  constexpr auto kAny = nb::arg().none();
  module.def("unique", call_unique, kAny, kAny, kAny, kAny, kAny, kAny, kAny);
  module.def("get_unique_indices", call_get_unique_indices, kAny, kAny, kAny, kAny);
  module.def("steer_unique", steer_unique);
}

}  // namespace tenfold::python
