// What the functions of tenfold/model.h share in checking arguments.
#pragma once

#include "cpu/model/model.h"
#include "ops/arguments.h"

namespace tenfold::model {

using namespace arguments;

inline bool is_float(DType dtype) { return kind_of(dtype) == Kind::kFloat && size_of(dtype) > 1; }

inline Operand floats(const View& view, std::string_view name, size_t least_rank = 0) {
  Operand operand = on_cpu(view, name, least_rank);
  if (!is_float(operand.dtype)) {
    refuse_dtype(name, "float16, bfloat16, float32 or float64", operand.dtype);
  }
  return operand;
}

inline std::optional<Operand> floats_if_given(const std::optional<View>& view,
                                              std::string_view name) {
  return view ? std::optional(floats(*view, name)) : std::nullopt;
}

inline const Operand* pointer_to(const std::optional<Operand>& operand) {
  return operand ? &*operand : nullptr;
}

inline DType promoted(DType a, DType b) {
  if (a == b) return a;
  return a == DType::kFloat64 || b == DType::kFloat64 ? DType::kFloat64 : DType::kFloat32;
}

// The size of axis -1 - `from_end`, where one that is missing counts as 1.
inline int64_t size_at(Shape shape, size_t from_end) {
  return from_end < shape.size() ? shape[shape.size() - 1 - from_end] : 1;
}

// `b` belongs to the argument that an error blames.
inline Dims broadcast(Shape a, Shape b, std::string_view name, Shape whole_b) {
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

inline Dims joined(Shape batch, std::initializer_list<int64_t> last) {
  Dims shape = batch;
  for (const int64_t size : last) shape.push_back(size);
  return shape;
}

}  // namespace tenfold::model
