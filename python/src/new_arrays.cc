#include "new_arrays.h"

#include "torch.h"

namespace tenfold::python {

void NewArrays::follow_heads() {
  const Dims& strides = like_.byte_strides;
  has_heads_inside_ = for_torch_op_ && strides.size() == 4 && strides[1] < strides[2];
}

MutableView NewArrays::make(DType dtype, const Dims& shape) {
  Made& made = made_.at(count_++);
  made.shape = shape;
  if (!for_torch_op_) {
    made.result.allocate(like_, dtype, made.shape, made.view);
    return made.view;
  }
  if (has_heads_inside_ && shape.size() == 4) {
    made.strides = {shape[1] * shape[2] * shape[3], shape[3], shape[1] * shape[3], 1};
  }
  void* data = nullptr;
  made.tensor = new_torch_tensor(dtype, shape, made.strides, &data);
  for (size_t i = 0; i < made.strides.size(); ++i) made.strides[i] *= size_of(dtype);
  return {data, dtype, made.shape, made.strides};
}

void NewArrays::begin(double work) {
  if (work >= 16.0 * kElementsWorthTheGil) released_.emplace();
}

nb::object NewArrays::release() {
  released_.reset();
  const auto take = [this](Made& made) {
    return for_torch_op_ ? std::move(made.tensor) : made.result.release(like_, made.view);
  };
  if (count_ == 1) return take(made_[0]);
  if (count_ == 2) return nb::make_tuple(take(made_[0]), take(made_[1]));
  return nb::make_tuple(take(made_[0]), take(made_[1]), take(made_[2]));
}

}  // namespace tenfold::python
