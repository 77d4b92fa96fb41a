// Softmax, its relatives and the norms: check the arguments, make the result, and call the CPU.
#include <cmath>

#include "cpu/resources.h"
#include "ops/model/arguments.h"

namespace tenfold {

using namespace model;

namespace {

using detail::RowOp;

// Each is read once, into this copy, so that another thread cannot move one out of range.
cpu::Scratch<int64_t> checked_ids(const View& view, Shape rows, int64_t length,
                                  const Context& context) {
  const Operand ids = on_cpu(view, "ids");
  const Kind kind = kind_of(ids.dtype);
  if (kind != Kind::kSigned && kind != Kind::kUnsigned) refuse_dtype("ids", "integers", ids.dtype);
  if (!std::ranges::equal(ids.shape, rows))
    refuse_shape("ids", "shape " + describe(rows), ids.shape);
  cpu::Scratch<int64_t> copy(ids.count, context);
  cpu::convert_array(reinterpret_cast<std::byte*>(copy.data()), DType::kInt64, ids, context);
  for (const int64_t id : std::span(copy.data(), ids.count)) {
    if (id >= length || (id < 0 && kind == Kind::kUnsigned)) {
      refuse("ids", "ids below " + std::to_string(length),
             std::to_string(static_cast<uint64_t>(id)));
    }
  }
  return copy;
}

std::optional<Operand> parameter(const std::optional<View>& view, std::string_view name,
                                 int64_t length) {
  std::optional<Operand> given = floats_if_given(view, name);
  if (given && !std::ranges::equal(given->shape, Dims{length})) {
    refuse_shape(name, "shape " + describe(Dims{length}), given->shape);
  }
  return given;
}

Tensor mapped_rows(RowOp op, const View& x, const detail::RowOptions& options,
                   const Context& context) {
  return into_new_tensor(context,
                         [&](Destination& to) { detail::map_rows(op, x, options, to, context); });
}

}  // namespace

void detail::map_rows(RowOp op, const View& x_view, const RowOptions& options,
                      Destination& destination, const Context& context) {
  const bool gives_rows = op != RowOp::kTokenLogprobs && op != RowOp::kEntropy;
  const Operand x = floats(x_view, gives_rows ? "x" : "logits", 1);
  const size_t axis = checked_axis(x.shape, options.axis);
  const int64_t length = x.shape[axis];
  const Dims rows = x.shape.first(x.shape.size() - 1);
  const auto weight = parameter(options.norm.weight, "weight", length);
  const auto bias = parameter(options.norm.bias, "bias", length);
  if (!(options.norm.eps >= 0) || std::isinf(options.norm.eps)) {
    refuse("eps", "a finite number that is not negative", std::to_string(options.norm.eps));
  }
  cpu::Scratch<int64_t> ids;
  if (op == RowOp::kTokenLogprobs) ids = checked_ids(options.ids.value(), rows, length, context);

  const DType computed = cpu::computed_as(x.dtype);
  const Dims shape = gives_rows ? Dims(x.shape) : rows;
  const Operand out = make(destination, gives_rows ? x.dtype : computed, shape);
  std::array<std::byte*, 2> moments{};
  for (size_t i = 0; options.with_moments && i < moments.size(); ++i) {
    moments[i] = static_cast<std::byte*>(destination.make(computed, joined(rows, {1})).data);
  }
  if (out.count == 0) return;
  destination.begin(static_cast<double>(x.count) * 16);
  cpu::map_rows({.op = op,
                 .x = x,
                 .axis = axis,
                 .out = out,
                 .weight = pointer_to(weight),
                 .bias = pointer_to(bias),
                 .eps = options.norm.eps,
                 .needs_a_logit = options.needs_a_logit,
                 .ids = ids.data(),
                 .means = moments[0],
                 .reciprocal_spreads = moments[1]},
                context);
}

Tensor softmax(const View& x, int64_t axis, const Context& context) {
  return mapped_rows(RowOp::kSoftmax, x, {.axis = axis}, context);
}

Tensor log_softmax(const View& x, int64_t axis, const Context& context) {
  return mapped_rows(RowOp::kLogSoftmax, x, {.axis = axis}, context);
}

Tensor token_logprobs(const View& logits, const View& ids, const Context& context) {
  return mapped_rows(RowOp::kTokenLogprobs, logits, {.ids = ids}, context);
}

Tensor entropy(const View& logits, const Context& context) {
  return mapped_rows(RowOp::kEntropy, logits, {}, context);
}

Tensor rms_norm(const View& x, const NormOptions& options, const Context& context) {
  return mapped_rows(RowOp::kRmsNorm, x, {.norm = options}, context);
}

Tensor layer_norm(const View& x, const NormOptions& options, const Context& context) {
  return mapped_rows(RowOp::kLayerNorm, x, {.norm = options}, context);
}

}  // namespace tenfold
