#include "sparse.h"

#include <string>
#include <vector>

#include "arguments.h"
#include "devices.h"
#include "tenfold/sparse.h"

namespace tenfold::python {
namespace {

using sparse::detail::Call;
using sparse::detail::Outcome;
using sparse::detail::Strategy;
using sparse::detail::Task;
using sparse::detail::Tuning;

// Set only by tests, under the GIL.
Tuning next_tuning;
Strategy last_strategy{};

// Keeps an operand's arrays alive.
struct Imported {
  // `parts` is a Dense, Entries or Compressed of tenfold/sparse/_call.py.
  decltype(Call::operands)::value_type read(nb::handle parts, const char* name, Use use) {
    import_array(values, parts[0], name, use);
    if (nb::len(parts) == 1) return View(values.view());
    const nb::object given = parts[1];
    const bool has_rows = nb::isinstance<nb::tuple>(given);
    const std::string indices_name = std::string(name) + ".indices";
    indices.resize(has_rows ? nb::len(given) : 1);
    for (size_t i = 0; i < indices.size(); ++i) {
      import_array(indices[i], has_rows ? given[i] : given, indices_name.c_str(), Use::kRead);
      rows.push_back(indices[i].view());
    }
    shape = parse_shape(parts[2], "shape");
    if (nb::len(parts) > 3) {
      import_array(offsets, parts[3], (std::string(name) + ".offsets").c_str(), Use::kRead);
      return sparse::Compressed{offsets.view(), rows.at(0), values.view(), shape,
                                parse_flag(parts[4])};
    }
    if (has_rows) return sparse::Coo{{}, values.view(), shape, rows};
    return sparse::Coo{rows[0], values.view(), shape};
  }

  std::optional<View> read_hashes(nb::handle object, const char* name) {
    if (object.is_none()) return std::nullopt;
    import_array(hashes, object, name, Use::kRead);
    return hashes.view();
  }

  Array values;
  Array hashes;
  Array offsets;
  std::vector<Array> indices;
  std::vector<View> rows;
  Dims shape;
};

bool computes_with(Task task, size_t operand) {
  if (task == Task::kMask) return operand == 0;
  return task == Task::kCoalesce || task == Task::kMultiply || task == Task::kAlign;
}

// Returns the parts of an Outcome, as arrays like the values of the first sparse operand.
nb::tuple call_sparse(uint8_t task, const nb::tuple& operands, nb::handle a_hash, nb::handle b_hash,
                      nb::handle dtype, nb::handle distributive) {
  Call call{static_cast<Task>(task), {}};
  std::array<Imported, 2> imported;
  for (size_t i = 0; i < operands.size(); ++i) {
    const Use use = computes_with(call.task, i) ? Use::kDifferentiate : Use::kRead;
    call.operands.at(i) = imported.at(i).read(operands[i], call.name(i), use);
  }
  call.options = {.a_hash = imported[0].read_hashes(a_hash, "a_hash"),
                  .b_hash = imported[1].read_hashes(b_hash, "b_hash"),
                  .distributive = parse_flag(distributive)};
  if (!dtype.is_none()) call.options.dtype = parse_dtype(dtype);
  const Array& like = imported[imported[0].indices.empty() ? 1 : 0].values;
  for (size_t i = 0; i < operands.size(); ++i) {
    const auto& [values, hashes, offsets, indices, rows, shape] = imported[i];
    for (const Array* part : {&values, &hashes, &offsets})
      expect_same_stream(*part, like, call.name(i));
    for (const Array& row : indices) expect_same_stream(row, like, call.name(i));
  }

  Tuning tuning = next_tuning;
  Outcome outcome = [&] {
    const GilRelease released;  // even few entries can make many pairs
    return sparse::detail::run(call, like.context(), tuning);
  }();
  last_strategy = tuning.strategy;
  return nb::make_tuple(export_result(like, std::move(outcome.indices)),
                        export_result(like, std::move(outcome.first)),
                        export_result(like, std::move(outcome.second)), as_tuple(outcome.shape),
                        export_result(like, std::move(outcome.offsets)));
}

// Steers later calls, and returns the strategy of the last one. A grain of 0 is the usual one.
int steer_sparse(uint8_t strategy, uint32_t grain) {
  next_tuning = {.strategy = static_cast<Strategy>(strategy)};
  if (grain > 0) next_tuning.grain = grain;
  return static_cast<int>(last_strategy);
}

}  // namespace

void add_sparse(nb::module_& module) {
  constexpr auto kAny = nb::arg().none();
  module.def("sparse", call_sparse, nb::arg(), nb::arg(), kAny, kAny, kAny, kAny);
  module.def("steer_sparse", steer_sparse);
}

}  // namespace tenfold::python
