// The saved form of a Partial, which docs/formats.md defines. People store it: a change takes a
// new version, and the old ones must still load.
#include "ops/partial/contents.h"

namespace tenfold {
namespace {

using partial::RecordReader;
using partial::RecordWriter;
using partial::refuse_damaged;
using partial::States;
using partial::Subject;

void put_list(RecordWriter& record, std::span<const int64_t> numbers) {
  for (const int64_t number : numbers) record.put(number);
}

std::vector<int64_t> take_list(RecordReader& record, size_t count) {
  std::vector<int64_t> numbers(count);
  for (int64_t& number : numbers) number = record.take<int64_t>();
  return numbers;
}

void put_subject(RecordWriter& record, const Subject& subject) {
  record.put(static_cast<uint64_t>(subject.op));
  record.put(static_cast<uint64_t>(subject.input));
  record.put(static_cast<uint64_t>(subject.result()));
  record.put(static_cast<uint64_t>(subject.options.nan_policy));
  record.put(static_cast<uint64_t>(subject.options.keepdims));
  record.put(subject.options.correction);
  record.put(static_cast<uint64_t>(subject.reduced.to_ullong()));
  record.put(static_cast<uint64_t>(subject.shape.size()));
  put_list(record, subject.shape);

  const Options& options = subject.options;
  record.put(static_cast<uint64_t>(options.exact));
  record.put(static_cast<uint64_t>(options.weights.has_value()));
  record.put(options.groups.value_or(-1));
  record.put(static_cast<uint64_t>(options.fill_value ? options.fill_value->index() + 1 : 0));
  if (options.fill_value) std::visit([&](auto number) { record.put(number); }, *options.fill_value);
}

// Version 1 has none of these.
void take_later_options(RecordReader& record, Options& options) {
  options.exact = record.take_at_most(1) != 0;
  if (record.take_at_most(1) != 0) options.weights = View{.dtype = DType::kBool};
  if (const auto groups = record.take<int64_t>(); groups != -1) options.groups = groups;
  const uint64_t kind = record.take_at_most(std::variant_size_v<Number>);
  if (kind == 1) options.fill_value = record.take<int64_t>();
  if (kind == 2) options.fill_value = record.take<uint64_t>();
  if (kind == 3) options.fill_value = record.take<double>();
  if (kind == 4) options.fill_value = record.take<std::complex<double>>();
}

void put_states(RecordWriter& record, const States& states) {
  for (size_t i = 0; i < states.planes(); ++i) record.put_bytes(std::as_bytes(states.plane(i)));
  record.put(static_cast<uint64_t>(states.long_sums.size()));
  for (const auto& [key, words] : states.long_sums) {
    record.put(key);
    record.put_bytes(std::as_bytes(std::span(words)));
  }
}

States take_states(RecordReader& record, const partial::Rule& rule, size_t planes,
                   int64_t outputs) {
  // Check that the bytes are there before allocating for the size that they claim.
  record.expect(outputs, sizeof(uint64_t));
  States states(planes, outputs);
  if (record.version() == 1) {
    for (int64_t i = 0; i < outputs; ++i) rule.take_state(record, states, i);
  } else {
    for (size_t i = 0; i < planes; ++i) record.take_bytes(std::as_writable_bytes(states.plane(i)));
    for (auto sums = record.take<uint64_t>(); sums > 0; --sums) {
      const auto key = record.take<int64_t>();
      states.long_sums[key] = record.take_long_sum();
    }
  }
  rule.check_long_sums(states);
  return states;
}

Subject take_subject(RecordReader& record) {
  const auto op = static_cast<Op>(record.take_at_most(operations().size() - 1));
  const auto input = static_cast<DType>(record.take_at_most(kDTypes.size() - 1));
  const auto result = static_cast<DType>(record.take_at_most(kDTypes.size() - 1));
  Options options;
  if (info(op).takes(Option::kDtype)) options.dtype = result;
  options.nan_policy =
      static_cast<NanPolicy>(record.take_at_most(static_cast<uint64_t>(NanPolicy::kRaise)));
  options.keepdims = record.take_at_most(1) != 0;
  options.correction = record.take<double>();
  const AxisSet reduced = record.take<uint64_t>();
  const Dims shape(take_list(record, record.take_at_most(kMaxRank)));
  options.axes = list_of(reduced, kMaxRank);
  if (record.version() > 1) take_later_options(record, options);
  try {
    Subject subject(op, shape, input, options);
    if (subject.result() == result && subject.reduced == reduced &&
        subject.options.exact == options.exact)
      return subject;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it would blame other arguments
  }
  refuse_damaged("they describe no valid reduction");
}

}  // namespace

std::vector<std::byte> Partial::save() const {
  RecordWriter record(held_bytes() +
                      contents_->tiles.size() * (2 * shape().size() + 1) * sizeof(int64_t));
  put_subject(record, contents_->subject);
  record.put(contents_->elements);
  record.put(contents_->position_checksum);
  record.put(static_cast<uint64_t>(contents_->tiles.size()));
  for (const auto& [box, states] : contents_->tiles) {
    put_list(record, box.corner);
    put_list(record, box.sizes);
    put_states(record, states);
  }
  return record.sealed();
}

Partial Partial::load(std::span<const std::byte> saved) {
  RecordReader record(saved);
  auto contents = std::make_unique<Contents>(take_subject(record));
  const std::vector<int64_t>& outputs = contents->subject.outputs.sizes;
  contents->elements = record.take<uint64_t>();
  contents->position_checksum = record.take<uint64_t>();
  for (auto tiles = record.take<uint64_t>(); tiles > 0; --tiles) {
    const partial::Box box{take_list(record, outputs.size()), take_list(record, outputs.size())};
    if (!box.fits_in(outputs) || box.count() == 0) {
      refuse_damaged("a tile in them is no part of the result");
    }
    contents->add(box, take_states(record, *contents->rule, contents->nothing.size(), box.count()));
  }
  if (!record.is_done()) refuse_damaged("they go on after the last tile");
  return Partial(std::move(contents));
}

}  // namespace tenfold
