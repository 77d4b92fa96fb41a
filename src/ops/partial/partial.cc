// The public Partial: checks blocks, and keeps the states of their outputs in tiles.
#include <string>
#include <utility>

#include "core/fingerprint.h"
#include "core/shard.h"
#include "ops/call.h"
#include "ops/fit.h"
#include "ops/partial/contents.h"

namespace tenfold {

using partial::Box;
using partial::States;

void Partial::Contents::add(const Box& box, std::unique_ptr<States> states) {
  if (const auto same = tiles.find(box); same != tiles.end()) {
    return same->second->merge(*states, {Box::all_of(box.sizes), box.sizes});
  }
  tiles.emplace(box, std::move(states));
  held_outputs += box.count();
  // Blocks that are out of line with each other would otherwise pile tiles up without bound.
  if (held_outputs <= 2 * subject.outputs.count()) return;
  std::unique_ptr<States> all = gathered();
  tiles.clear();
  tiles.emplace(subject.outputs, std::move(all));
  held_outputs = subject.outputs.count();
}

std::unique_ptr<States> Partial::Contents::gathered() const {
  std::unique_ptr<States> all = States::create(subject);
  all->reset(subject.outputs.count());
  for (const auto& [box, states] : tiles) all->merge(*states, {box, subject.outputs.sizes});
  return all;
}

Partial::Partial(std::unique_ptr<Contents> contents) : contents_(std::move(contents)) {}

Partial::Partial(Op op, const Dims& shape, DType dtype, const Options& options)
    : Partial(std::make_unique<Contents>(partial::Subject(op, shape, dtype, options))) {}

Partial::Partial(const Partial& other)
    : Partial(std::make_unique<Contents>(other.contents_->subject)) {
  contents_->elements = other.contents_->elements;
  contents_->position_checksum = other.contents_->position_checksum;
  for (const auto& [box, states] : other.contents_->tiles) contents_->add(box, states->clone());
}

Partial::Partial(Partial&& other) noexcept = default;
Partial::~Partial() = default;

Partial& Partial::operator=(Partial other) noexcept {
  contents_.swap(other.contents_);
  return *this;
}

Partial Partial::of_block(const View& block, const Dims& offset, const std::optional<View>& where,
                          const Context& context) const {
  const partial::Subject& subject = contents_->subject;
  const Operand x(block, "block");
  if (x.dtype != subject.input) {
    throw Error(ErrorCode::kInvalidType, "block: expected dtype " +
                                             std::string(info(subject.input).name) + ", got " +
                                             std::string(info(x.dtype).name));
  }
  const Shard shard = Shard::at_corner(x, offset, subject.shape, x.dtype);
  // An empty block is welcome even to an operation that refuses an empty tensor.
  Call::check(info(subject.op).needs_elements() ? Op::kAny : subject.op, block, {.where = where});

  auto alone = std::make_unique<Contents>(subject);
  if (x.count > 0) {
    const Box box{{offset.begin(), offset.end()}, {x.shape.begin(), x.shape.end()}};
    Options options = subject.options;
    options.where = where;
    std::unique_ptr<States> states = States::create(subject);
    states->read({subject, block, box, options, context});
    alone->add(box.along(~subject.reduced), std::move(states));
    alone->elements = x.count;
    alone->position_checksum = shard.position_checksum();
  }
  return Partial(std::move(alone));
}

void Partial::merge(Partial other) {
  const std::unique_ptr<Contents> more = std::move(other.contents_);
  contents_->subject.expect_same(more->subject);
  // Counted last, so that finish() refuses what a lack of memory has left half merged.
  const uint64_t elements = std::exchange(contents_->elements, UINT64_MAX / 2);
  for (auto& [box, states] : more->tiles) contents_->add(box, std::move(states));
  contents_->elements = elements + more->elements;
  contents_->position_checksum = plus_modulo(contents_->position_checksum, more->position_checksum);
}

std::vector<Tensor> Partial::finish() const {
  const auto& [subject, elements, position_checksum, tiles, held_outputs] = *contents_;
  expect_each_once(element_count(subject.shape, "shape"), subject.input, elements,
                   position_checksum);
  const bool is_gathered = tiles.size() == 1 && tiles.contains(subject.outputs);
  const std::unique_ptr<States> gathered = is_gathered ? nullptr : contents_->gathered();
  const States& states = is_gathered ? *tiles.begin()->second : *gathered;

  const Dims shape = result_shape(subject.shape, subject.options);
  const auto finished = [&](Field field, DType dtype) {
    Tensor result(dtype, shape);
    states.finish(field, result);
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
    results.push_back(checks_fit ? fitted(op, result, dtype, std::cref(is_empty), {})
                                 : std::move(result));
  }
  return results;
}

Op Partial::op() const { return contents_->subject.op; }
const Dims& Partial::shape() const { return contents_->subject.shape; }
DType Partial::dtype() const { return contents_->subject.input; }
const Options& Partial::options() const { return contents_->subject.options; }

size_t Partial::held_bytes() const {
  size_t bytes = sizeof(Contents);
  for (const auto& [box, states] : contents_->tiles) bytes += states->held_bytes();
  return bytes;
}

}  // namespace tenfold
