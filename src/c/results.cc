#include "c/results.h"

namespace tenfold::c {

Results& Results::add(tenfold_tensor** to, std::optional<Tensor> tensor) {
  if (tensor) {
    auto handle = std::make_unique<tenfold_tensor>(tenfold_tensor{host_, std::move(*tensor)});
    handles_.emplace_back(to, std::move(handle));
  }
  return *this;
}

void Results::hand_over() noexcept {
  for (auto& [to, handle] : handles_) *to = handle.release();
}

}  // namespace tenfold::c

using namespace tenfold;
using namespace tenfold::c;

tenfold_status tenfold_tensor_view(const tenfold_tensor* tensor, tenfold_view* view) {
  return guarded([&] {
    const Tensor& held = required(tensor, "tensor")->tensor;
    tenfold_view filled{};
    filled.data = held.data();
    filled.shape = held.shape().data();
    filled.rank = static_cast<int32_t>(held.shape().size());
    filled.dtype = static_cast<tenfold_dtype>(held.dtype());
    filled.device_type = static_cast<tenfold_device_type>(held.device().type);
    filled.device_index = held.device().index;
    write(view, filled, "view");
  });
}

tenfold_status tenfold_tensor_to_host(const tenfold_tensor* tensor, tenfold_tensor** copy) {
  return guarded([&] {
    required(copy, "copy");
    Results(nullptr).add(copy, required(tensor, "tensor")->tensor.to_host()).hand_over();
  });
}

void tenfold_tensor_free(tenfold_tensor* tensor) { delete tensor; }
