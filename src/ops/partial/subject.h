// What a Partial reduces, and where a block lies in that.
#pragma once

#include <tuple>
#include <vector>

#include "core/plan.h"
#include "tenfold/reduce.h"

namespace tenfold::partial {

// A rectangular part of a tensor.
struct Box {
  static Box all_of(std::span<const int64_t> shape);

  int64_t count() const { return element_count(sizes, "shape"); }
  bool fits_in(std::span<const int64_t> shape) const;
  // Without the other axes.
  Box along(AxisSet axes) const;

  bool operator<(const Box& other) const {
    return std::tie(corner, sizes) < std::tie(other.corner, other.sizes);
  }

  std::vector<int64_t> corner;
  std::vector<int64_t> sizes;
};

// Turns a row-major index in a box that is not empty into one in the tensor around it.
class Embedding {
 public:
  Embedding(const Box& box, std::span<const int64_t> shape);

  int64_t operator()(int64_t index) const {
    return origin_ + offset_of(axes_.span(), kOutput, index);
  }

  // So many indices at a time are neighbours in the tensor too.
  int64_t run() const {
    return axes_.span().back().stride[kOutput] == 1 ? axes_.span().back().size : 1;
  }

 private:
  int64_t origin_ = 0;
  AxisList axes_;
};

// A checked reduction, with each option in one spelling.
struct Subject {
  Subject(Op operation, const Dims& whole, DType dtype, const Options& given);

  DType result(size_t index = 0) const { return result_dtype(op, input, options, index); }

  // The outputs of a part of the tensor. Some groups take the place of the lowest reduced axis.
  Box outputs_of(const Box& part, int64_t first_group, int64_t groups) const;
  Dims result_shape() const;

  // Throws, naming what differs.
  void expect_same(const Subject& other) const;

  Op op;
  Dims shape;
  DType input;
  Options options;  // without any array
  AxisSet reduced;
  Box outputs;  // all of them, along the kept axes and that of the groups
  Box slice;    // the elements of one, along the reduced axes
};

}  // namespace tenfold::partial
