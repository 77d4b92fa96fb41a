#include "compare.h"

#include "arguments.h"

namespace tenfold::python {
namespace {

nb::object call_compare(nb::handle a_object, nb::handle b_object, nb::handle axis, nb::handle rtol,
                        nb::handle atol, nb::handle equal_nan, nb::handle keepdims,
                        bool ranks_mismatches) {
  const CompareOptions options{.axes = axis.is_none() ? Axes() : Axes(parse_axes(axis)),
                               .keepdims = parse_flag(keepdims),
                               .rtol = parse_number(rtol, "rtol"),
                               .atol = parse_number(atol, "atol"),
                               .equal_nan = parse_flag(equal_nan)};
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
    detail::compare_into(a.view(), b.view(), options, ranks_mismatches, views, a.context());
  }
  nb::list fields;
  for (size_t i = 0; i < kFields; ++i) fields.append(results[i].release(a, views[i]));
  return fields;
}

}  // namespace

void add_compare(nb::module_& module) {
  constexpr auto kAny = nb::arg().none();
  module.def("compare", call_compare, kAny, kAny, kAny, kAny, kAny, kAny, kAny, kAny);
}

}  // namespace tenfold::python
