// The public Partial: checks blocks, and finishes the results.
#include <cstring>
#include <string>
#include <utility>

#include "core/fingerprint.h"
#include "core/shard.h"
#include "cpu/float_mode.h"
#include "ops/blanks.h"
#include "ops/fit.h"
#include "ops/partial/contents.h"

namespace tenfold {
namespace {

void fill_empty(Tensor& result, std::span<const uint64_t> kept, const Number& number) {
  const Element fill = fill_as(result.dtype(), number);
  const size_t bytes = size_of(result.dtype());
  for (size_t i = 0; i < kept.size(); ++i) {
    if (kept[i] == 0)
      std::memcpy(static_cast<std::byte*>(result.data()) + i * bytes, fill.data(), bytes);
  }
}

}  // namespace

using partial::States;

Partial::Partial(std::unique_ptr<Contents> contents) : contents_(std::move(contents)) {}

Partial::Partial(Op op, const Dims& shape, DType dtype, const Options& options)
    : Partial(std::make_unique<Contents>(partial::Subject(op, shape, dtype, options))) {}

Partial::Partial(const Partial& other) : Partial(std::make_unique<Contents>(*other.contents_)) {}

Partial::Partial(Partial&& other) noexcept = default;
Partial::~Partial() = default;

Partial& Partial::operator=(Partial other) noexcept {
  contents_.swap(other.contents_);
  return *this;
}

Partial Partial::blank() const { return Partial(std::make_unique<Contents>(contents_->subject)); }

void Partial::add(const View& block, const Dims& offset, const BlockOptions& options,
                  const Context& context) {
  const partial::Subject& subject = contents_->subject;
  const Operand x(block, "block");
  if (x.dtype != subject.input) {
    throw Error(ErrorCode::kInvalidType, "block: expected dtype " +
                                             std::string(info(subject.input).name) + ", got " +
                                             std::string(info(x.dtype).name));
  }
  const Shard shard = Shard::at_corner(x, offset, subject.shape, x.dtype);
  const partial::BlockReader reader(subject, x, offset, options, context);
  if (x.count == 0) return;
  const auto add_to = [&](Contents& contents) {
    contents.count(x.count, shard.position_checksum(), [&] {
      for (const auto& tile : reader.tiles()) contents.add(reader, tile);
    });
  };
  active_isa(context);  // throws for one that is unknown
  // A block that may yet be refused, or that a device may fail on, is read aside first.
  if (subject.options.nan_policy != NanPolicy::kRaise && x.device.type == DeviceType::kCpu &&
      !contents_->tiles.empty()) {
    return add_to(*contents_);
  }
  Partial alone = blank();
  add_to(*alone.contents_);
  merge(std::move(alone));
}

void Partial::merge(const Partial& other) {
  if (&other == this) return merge(Partial(other));
  const Contents& more = *other.contents_;
  contents_->subject.expect_same(more.subject);
  contents_->count(more.elements, more.position_checksum, [&] {
    for (const auto& [box, states] : more.tiles) contents_->add(box, states);
  });
}

void Partial::merge(Partial&& other) {
  const std::unique_ptr<Contents> more = std::move(other.contents_);
  contents_->subject.expect_same(more->subject);
  contents_->count(more->elements, more->position_checksum, [&] {
    for (auto& [box, states] : more->tiles) contents_->add(box, std::move(states));
  });
}

std::vector<Tensor> Partial::finish() const {
  expect_each_once(element_count(shape(), "shape"), dtype(), contents_->elements,
                   contents_->position_checksum);
  return so_far();
}

std::vector<Tensor> Partial::so_far() const {
  const partial::Subject& subject = contents_->subject;
  if (contents_->elements == Contents::kSpoilt)
    throw Error(ErrorCode::kInvalidValue, "a call on this Partial has failed half way");
  const auto& tiles = contents_->tiles;
  std::optional<States> gathered;
  const bool is_gathered = tiles.size() == 1 && tiles.contains(subject.outputs);
  const States& states =
      is_gathered ? tiles.begin()->second : gathered.emplace(contents_->gathered());

  const auto finished = [&](Field field, DType dtype) {
    const cpu::DefaultFloatMode mode;
    Tensor result(dtype, subject.result_shape());
    contents_->rule->finish(states, field, result);
    return result;
  };
  std::optional<Tensor> indices;
  const auto is_empty = [&](int64_t output) {
    if (!indices) indices = finished(Field::kIndex, DType::kInt64);
    return indices->values<int64_t>()[output] < 0;
  };
  const OpInfo& op = info(subject.op);
  const bool checks_fit = subject.options.dtype && may_not_fit(op, subject.input, subject.result(),
                                                               subject.slice.count(), true);
  std::vector<Tensor> results;
  for (size_t i = 0; i < op.results.size(); ++i) {
    const DType dtype = subject.result(i);
    const DType own = checks_fit ? result_dtype(op.op, subject.input, {}, i) : dtype;
    Tensor result = finished(op.results[i].field, own);
    if (checks_fit) result = fitted(op, result, dtype, std::cref(is_empty), {});
    if (subject.options.fill_value && op.takes_fill(i))
      fill_empty(result, states.plane(states.planes() - 1), *subject.options.fill_value);
    results.push_back(std::move(result));
  }
  return results;
}

Op Partial::op() const { return contents_->subject.op; }
const Dims& Partial::shape() const { return contents_->subject.shape; }
DType Partial::dtype() const { return contents_->subject.input; }
const Options& Partial::options() const { return contents_->subject.options; }

size_t Partial::held_bytes() const {
  size_t bytes = sizeof(Contents);
  for (const auto& [box, states] : contents_->tiles) bytes += states.held_bytes();
  return bytes;
}

}  // namespace tenfold
