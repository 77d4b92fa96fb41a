#include "compare.h"

#include <nanobind/stl/array.h>

#include "arguments.h"

namespace tenfold::python {
namespace {

nb::list fields_of(nb::handle a_object, nb::handle b_object, const CompareOptions& options,
                   bool ranks_mismatches, detail::ComparisonSums* sums) {
  Array a;
  Array b;
  import_array(a, a_object, "a", Use::kRead);
  import_array(b, b_object, "b", Use::kRead);
  const Dims shape = detail::comparison_shape(a.view(), b.view(), options);
  constexpr size_t kFields = detail::kComparisonTypes.size();
  std::array<Result, kFields> results;
  std::array<MutableView, kFields> views;
  for (size_t i = 0; i < kFields; ++i)
    results[i].allocate(a, detail::kComparisonTypes[i], shape, views[i]);
  {
    const GilReleaseIfLarge released(a);
    detail::compare_into(a.view(), b.view(), options, ranks_mismatches,
                         {.fields = views, .sums = sums}, a.context());
  }
  nb::list fields;
  for (size_t i = 0; i < kFields; ++i) fields.append(results[i].release(a, views[i]));
  return fields;
}

nb::list call_compare(nb::handle a, nb::handle b, nb::handle axis, nb::handle rtol, nb::handle atol,
                      nb::handle equal_nan, nb::handle keepdims, bool ranks_mismatches) {
  const CompareOptions options{.axes = axis.is_none() ? Axes() : Axes(parse_axes(axis)),
                               .keepdims = parse_flag(keepdims),
                               .rtol = parse_number(rtol, "rtol"),
                               .atol = parse_number(atol, "atol"),
                               .equal_nan = parse_flag(equal_nan)};
  return fields_of(a, b, options, ranks_mismatches, nullptr);
}

// The fields, the values of the sums, and their exponents.
nb::tuple compare_with_sums(nb::handle a, nb::handle b) {
  detail::ComparisonSums sums;
  const nb::list fields = fields_of(a, b, {}, false, &sums);
  return nb::make_tuple(fields, sums.values, sums.exponents);
}

}  // namespace

void add_compare(nb::module_& module) {
  constexpr auto kAny = nb::arg().none();
  module.def("compare", call_compare, kAny, kAny, kAny, kAny, kAny, kAny, kAny, kAny);
  module.def("compare_with_sums", compare_with_sums);
}

}  // namespace tenfold::python
