// The saved form of a Partial, which docs/clusters.md defines. People store it: a change takes a
// new version, and the old ones must still load.
#include "ops/partial/contents.h"

namespace tenfold {
namespace {

using partial::RecordReader;
using partial::RecordWriter;
using partial::refuse_damaged;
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
  options.exact = record.version() == partial::kExactNormVersion;
  const AxisSet reduced = record.take<uint64_t>();
  const Dims shape(take_list(record, record.take_at_most(kMaxRank)));
  options.axes = list_of(reduced, kMaxRank);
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
  RecordWriter record(contents_->subject.options.exact ? partial::kExactNormVersion : 1);
  put_subject(record, contents_->subject);
  record.put(contents_->elements);
  record.put(contents_->position_checksum);
  record.put(static_cast<uint64_t>(contents_->tiles.size()));
  for (const auto& [box, states] : contents_->tiles) {
    put_list(record, box.corner);
    put_list(record, box.sizes);
    states->save(record);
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
    std::unique_ptr<partial::States> states = partial::States::create(contents->subject);
    states->load(record, box.count());
    contents->add(box, std::move(states));
  }
  if (!record.rest().empty()) refuse_damaged("they go on after the last tile");
  return Partial(std::move(contents));
}

}  // namespace tenfold
