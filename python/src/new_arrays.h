// The results of the operations that are no reductions.
#pragma once

#include "array.h"

namespace tenfold::python {

// Makes a call's results as arrays of the same kind as `like`, and gives the GIL up for its work.
class NewArrays final : public detail::Destination {
 public:
  NewArrays(const Array& like, bool for_torch_op) : like_(like), for_torch_op_(for_torch_op) {}

  // For attention, `like` being the queries: as in torch, the heads of a position stay together if
  // those of its query are.
  void follow_heads();

  MutableView make(DType dtype, const Dims& shape) override;
  void begin(double work) override;

  // A tuple if there are several.
  nb::object release();

 private:
  struct Made {
    Dims shape;
    Dims strides;
    MutableView view;
    Result result;
    nb::object tensor;
  };

  const Array& like_;
  bool for_torch_op_;
  bool has_heads_inside_ = false;
  std::array<Made, 3> made_;
  size_t count_ = 0;
  std::optional<GilRelease> released_;  // last, so that the GIL is back before the others go
};

}  // namespace tenfold::python
