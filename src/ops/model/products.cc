// matmul() and attention(): check the arguments, make the result, and call the CPU.
#include <cmath>

#include "ops/model/arguments.h"

namespace tenfold {

using namespace model;

namespace {

Shape batch_of(Shape shape) {
  return shape.first(shape.size() - std::min<size_t>(shape.size(), 2));
}

// Gives an operand of matmul the axes of length 1 that a vector's matrix has. `shape` holds its new
// shape from then on.
void add_axes(Operand& operand, Dims& shape, bool lacks_rows, bool lacks_columns) {
  if (!lacks_rows && !lacks_columns) return;
  const Dims old_strides = operand.strides;
  const size_t rank = operand.shape.size();
  const size_t rows_at = lacks_columns ? rank : rank - std::min<size_t>(rank, 1);
  operand.strides = {};
  const auto append = [&](int64_t size, int64_t stride) {
    shape.push_back(size);
    operand.strides.push_back(stride);
  };
  for (size_t i = 0; i <= rank; ++i) {
    if (lacks_rows && i == rows_at) append(1, 0);
    if (i < rank) append(operand.shape[i], old_strides[i]);
  }
  if (lacks_columns) append(1, 0);
  operand.shape = shape;
}

// The batch of k or v, with as many heads as q if it shares its own between them.
Dims batch_with_shared_heads(const Operand& array, const Operand& q, std::string_view name) {
  Dims batch = batch_of(array.shape);
  const int64_t heads = size_at(q.shape, 2);
  const int64_t own = size_at(array.shape, 2);
  if (heads <= 1 || own <= 1) return batch;
  if (heads % own != 0) {
    refuse_shape(name, "a number of heads that divides q's " + std::to_string(heads), array.shape);
  }
  batch[batch.size() - 1] = heads;
  return batch;
}

}  // namespace

void detail::matmul(const View& a_view, const View& b_view, const MatmulOptions& options,
                    Destination& destination, const Context& context) {
  Operand a = floats(a_view, "a", 1);
  Operand b = floats(b_view, "b", 1);
  std::optional<Operand> bias = floats_if_given(options.bias, "bias");
  const bool lacks_rows = a.shape.size() == 1;
  const bool lacks_columns = b.shape.size() == 1;
  const int64_t depth = a.shape.back();
  if (size_at(b.shape, lacks_columns ? 0 : 1) != depth) {
    refuse_shape("b", std::to_string(depth) + " rows, as a has shape " + describe(a.shape),
                 b.shape);
  }
  Dims shape = broadcast(batch_of(a.shape), batch_of(b.shape), "b", b.shape);
  if (!lacks_rows) shape.push_back(size_at(a.shape, 1));
  if (!lacks_columns) shape.push_back(b.shape.back());
  if (bias) check_broadcasts_to(shape, *bias, "bias");

  Operand out = make(destination, promoted(a.dtype, b.dtype), shape);
  if (out.count == 0) return;
  destination.begin(static_cast<double>(out.count) * static_cast<double>(depth));
  std::array<Dims, 4> shapes;
  add_axes(a, shapes[0], lacks_rows, false);
  add_axes(b, shapes[1], false, lacks_columns);
  add_axes(out, shapes[2], lacks_rows, lacks_columns);
  if (bias) add_axes(*bias, shapes[3], lacks_rows, lacks_columns);
  cpu::matmul(a, b, pointer_to(bias), out, context);
}

void detail::attention(const View& q_view, const View& k_view, const View& v_view,
                       const AttentionOptions& options, bool from_first, Destination& destination,
                       const Context& context) {
  const Operand q = floats(q_view, "q", 2);
  const Operand k = floats(k_view, "k", 2);
  const Operand v = floats(v_view, "v", 2);
  const int64_t queries = size_at(q.shape, 1);
  const int64_t keys = size_at(k.shape, 1);
  const int64_t size = q.shape.back();
  if (k.shape.back() != size) {
    refuse_shape("k", "a last axis of " + std::to_string(size) + ", as q has", k.shape);
  }
  if (size_at(v.shape, 1) != keys) {
    refuse_shape("v", std::to_string(keys) + " rows, one for each key", v.shape);
  }
  Dims batch = broadcast(batch_of(q.shape), batch_with_shared_heads(k, q, "k"), "k", k.shape);
  batch = broadcast(batch, batch_with_shared_heads(v, q, "v"), "v", v.shape);
  const auto mask = options.mask ? std::optional(on_cpu(*options.mask, "mask")) : std::nullopt;
  if (mask && mask->dtype != DType::kBool && !is_float(mask->dtype)) {
    refuse_dtype("mask", "bool, or floats of 16 bits or more", mask->dtype);
  }
  if (mask) check_broadcasts_to(joined(batch, {queries, keys}), *mask, "mask");
  if (options.scale && !std::isfinite(*options.scale)) {
    refuse("scale", "a finite number", std::to_string(*options.scale));
  }

  const Dims shape = joined(batch, {queries, v.shape.back()});
  const Operand out = make(destination, promoted(promoted(q.dtype, k.dtype), v.dtype), shape);
  if (out.count == 0) return;
  destination.begin(static_cast<double>(out.count) * static_cast<double>(keys) * 2);
  const int64_t causal_reach = from_first ? 1 : keys - queries + 1;
  cpu::attention({.q = q,
                  .k = k,
                  .v = v,
                  .mask = pointer_to(mask),
                  .out = out,
                  .scale = options.scale,
                  .first_reach = options.causal ? causal_reach : keys},
                 context);
}

Tensor matmul(const View& a, const View& b, const MatmulOptions& options, const Context& context) {
  return into_new_tensor(context,
                         [&](Destination& to) { detail::matmul(a, b, options, to, context); });
}

Tensor attention(const View& q, const View& k, const View& v, const AttentionOptions& options,
                 const Context& context) {
  return into_new_tensor(
      context, [&](Destination& to) { detail::attention(q, k, v, options, false, to, context); });
}

}  // namespace tenfold
