// Tensors on their way to the caller.
#pragma once

#include <memory>
#include <vector>

#include "c/arguments.h"

struct tenfold_tensor {
  std::shared_ptr<tenfold::c::Host> host;  // frees the tensor's memory, so must outlive it
  tenfold::Tensor tensor;
};

namespace tenfold::c {

// Holds a call's results until all have their handles, so that a failure writes and leaks none.
class Results {
 public:
  explicit Results(const tenfold_context* context) : host_(std::make_shared<Host>(context)) {}

  Context context() const { return host_->context(); }

  // `to` may be null if there is no tensor.
  Results& add(tenfold_tensor** to, std::optional<Tensor> tensor);
  void hand_over() noexcept;

 private:
  std::shared_ptr<Host> host_;
  std::vector<std::pair<tenfold_tensor**, std::unique_ptr<tenfold_tensor>>> handles_;
};

// For a call with one result, which call(context) gives.
template <class Call>
tenfold_status give(const tenfold_context* context, tenfold_tensor** result, const Call& call) {
  return guarded([&] {
    required(result, "result");
    Results made(context);
    made.add(result, call(made.context())).hand_over();
  });
}

}  // namespace tenfold::c
