// The functions of tenfold/model.h: check the arguments, make the results, and call the CPU.
#include "tenfold/model.h"

#include <cmath>
#include <string>

#include "cpu/model/model.h"
#include "cpu/scratch.h"

namespace tenfold {
namespace {

using detail::Destination;
using detail::RowOp;
using Shape = std::span<const int64_t>;

[[noreturn]] void refuse(std::string_view name, const std::string& expected, const std::string& got,
                         ErrorCode code = ErrorCode::kInvalidValue) {
  throw Error(code, std::string(name) + ": expected " + expected + ", got " + got);
}

[[noreturn]] void refuse_shape(std::string_view name, const std::string& expected, Shape shape) {
  refuse(name, expected, "shape " + describe(shape));
}

[[noreturn]] void refuse_dtype(std::string_view name, const std::string& expected, DType dtype) {
  refuse(name, expected, std::string(info(dtype).name), ErrorCode::kInvalidType);
}

bool is_float(DType dtype) { return kind_of(dtype) == Kind::kFloat && size_of(dtype) > 1; }

Operand on_cpu(const View& view, std::string_view name, size_t least_rank = 0) {
  Operand operand(view, name);
  if (operand.device.type != DeviceType::kCpu) {
    refuse(name, "data on the CPU", "data on " + describe(operand.device),
           ErrorCode::kUnsupportedDevice);
  }
  if (operand.shape.size() < least_rank) {
    refuse_shape(name, least_rank == 1 ? "at least one axis" : "at least two axes", operand.shape);
  }
  return operand;
}

Operand floats(const View& view, std::string_view name, size_t least_rank = 0) {
  Operand operand = on_cpu(view, name, least_rank);
  if (!is_float(operand.dtype)) {
    refuse_dtype(name, "float16, bfloat16, float32 or float64", operand.dtype);
  }
  return operand;
}

std::optional<Operand> floats_if_given(const std::optional<View>& view, std::string_view name) {
  return view ? std::optional(floats(*view, name)) : std::nullopt;
}

const Operand* pointer_to(const std::optional<Operand>& operand) {
  return operand ? &*operand : nullptr;
}

DType promoted(DType a, DType b) {
  if (a == b) return a;
  return a == DType::kFloat64 || b == DType::kFloat64 ? DType::kFloat64 : DType::kFloat32;
}

// The size of axis -1 - `from_end`, where one that is missing counts as 1.
int64_t size_at(Shape shape, size_t from_end) {
  return from_end < shape.size() ? shape[shape.size() - 1 - from_end] : 1;
}

// `b` belongs to the argument that an error blames.
Dims broadcast(Shape a, Shape b, std::string_view name, Shape whole_b) {
  Dims both;
  for (size_t i = std::max(a.size(), b.size()); i-- > 0;) {
    const int64_t left = size_at(a, i);
    const int64_t right = size_at(b, i);
    if (left != right && left != 1 && right != 1) {
      refuse_shape(name,
                   (b.size() < whole_b.size() ? "leading axes that broadcast with "
                                              : "a shape that broadcasts with ") +
                       describe(a),
                   whole_b);
    }
    both.push_back(left == 1 ? right : left);
  }
  return both;
}

void check_broadcasts_to(Shape shape, const Operand& operand, std::string_view name) {
  bool fits = operand.shape.size() <= shape.size();
  for (size_t i = 0; i < operand.shape.size(); ++i) {
    fits &= size_at(operand.shape, i) == 1 || size_at(operand.shape, i) == size_at(shape, i);
  }
  if (!fits) refuse_shape(name, "a shape that broadcasts to " + describe(shape), operand.shape);
}

Shape batch_of(Shape shape) {
  return shape.first(shape.size() - std::min<size_t>(shape.size(), 2));
}

Dims joined(Shape batch, std::initializer_list<int64_t> last) {
  Dims shape = batch;
  for (const int64_t size : last) shape.push_back(size);
  return shape;
}

// The shape must outlive it.
Operand make(Destination& destination, DType dtype, const Dims& shape) {
  element_count(shape, "the result");
  const MutableView made = destination.make(dtype, shape);
  return {View{made.data, dtype, shape, made.byte_strides}, "the result"};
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

template <class Call>
Tensor into_new_tensor(const Context& context, const Call& call) {
  struct NewTensor final : Destination {
    explicit NewTensor(const Context& given) : allocator(given.allocator) {}
    MutableView make(DType dtype, const Dims& shape) override {
      return tensor.emplace(dtype, shape, allocator);
    }
    std::pmr::memory_resource* allocator;
    std::optional<Tensor> tensor;
  } destination(context);
  call(destination);
  return std::move(*destination.tensor);
}

Tensor mapped_rows(RowOp op, const View& x, const detail::RowOptions& options,
                   const Context& context) {
  return into_new_tensor(context,
                         [&](Destination& to) { detail::map_rows(op, x, options, to, context); });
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

void detail::map_rows(RowOp op, const View& view, const RowOptions& options,
                      Destination& destination, const Context& context) {
  const bool gives_rows = op != RowOp::kTokenLogprobs && op != RowOp::kEntropy;
  const Operand x = floats(view, gives_rows ? "x" : "logits", 1);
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

void detail::elementwise(Function function, const View& view, Destination& destination,
                         const Context& context) {
  if (static_cast<size_t>(function) >= kFunctionNames.size()) {
    refuse("function", "a number below " + std::to_string(kFunctionNames.size()),
           std::to_string(static_cast<int>(function)));
  }
  const Operand x = floats(view, "x");
  const Dims shape = x.shape;
  const Operand out = make(destination, x.dtype, shape);
  if (out.count == 0) return;
  destination.begin(static_cast<double>(out.count) * 32);
  cpu::map_elements(function, x, nullptr, out, context);
}

void detail::pow(const View& x_view, const View& y_view, Destination& destination,
                 const Context& context) {
  const Operand x = is_inexact(on_cpu(x_view, "x").dtype) || !is_inexact(on_cpu(y_view, "y").dtype)
                        ? floats(x_view, "x")
                        : on_cpu(x_view, "x");
  const Operand y =
      is_inexact(on_cpu(y_view, "y").dtype) ? floats(y_view, "y") : on_cpu(y_view, "y");
  // Floats with axes decide the type, and failing that, floats without.
  const auto say = [](const Operand& operand) {
    return !is_float(operand.dtype) ? 0 : operand.shape.empty() ? 1 : 2;
  };
  const DType dtype =
      say(x) == say(y) ? promoted(x.dtype, y.dtype) : (say(x) > say(y) ? x : y).dtype;
  const Dims shape = broadcast(x.shape, y.shape, "y", y.shape);
  const Operand out = make(destination, dtype, shape);
  if (out.count == 0) return;
  destination.begin(static_cast<double>(out.count) * 32);
  cpu::map_elements(std::nullopt, x, &y, out, context);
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

Tensor elementwise(Function function, const View& x, const Context& context) {
  return into_new_tensor(context,
                         [&](Destination& to) { detail::elementwise(function, x, to, context); });
}

Tensor pow(const View& x, const View& y, const Context& context) {
  return into_new_tensor(context, [&](Destination& to) { detail::pow(x, y, to, context); });
}

}  // namespace tenfold
