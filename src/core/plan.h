// The planner: folds any layout into two short lists of axes, kept and reduced.
#pragma once

#include "core/axes.h"
#include "core/layout.h"
#include "core/result.h"

namespace tenfold {

class AxisList {
 public:
  AxisList() {}  // NOLINT(modernize-use-equals-default): leaves the unused entries untouched

  void push_back(const Axis& axis) { axes_[size_++] = axis; }

  // Makes the input strides positive and descending. Adds to `origin` how far the first element
  // moves in each array.
  void follow_memory(std::array<int64_t, kRoles>& origin);

  // Merges neighbours that step through every array as a single axis would.
  void fold();

  int64_t count() const;
  AxisSpan span() const { return {axes_.data(), size_}; }

 private:
  std::array<Axis, kMaxRank> axes_;
  size_t size_ = 0;
};

struct Plan {
  // For an input that is not empty. Unless `ordered`, reduced axes follow memory, as kept ones do.
  Plan(const Operand& x, AxisSet reduced_axes, const Operand& out, bool ordered);

  AxisList kept;
  AxisList reduced;
  int64_t outputs;
  int64_t length;  // elements per output
  const std::byte* input;
  const std::byte* input_end;  // nothing at or past it may be read
  std::byte* output;
};

}  // namespace tenfold
