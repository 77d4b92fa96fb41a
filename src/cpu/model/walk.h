// The axes of a call in their logical order, with neighbours joined where memory allows it.
#pragma once

#include "core/axes.h"

namespace tenfold::cpu {

class Walk {
 public:
  Walk() { axes_[0] = {1, {}}; }

  // Outermost first.
  void add(const Axis& axis) {
    if (axis.size == 1) return;
    Axis& last = axes_[rank_ - 1];
    bool joins = true;
    for (int role = 0; role < kRoles; ++role) {
      joins &= last.stride[role] == axis.stride[role] * axis.size;
    }
    if (joins || last.size == 1) {
      last = {last.size * axis.size, axis.stride};
    } else {
      axes_[rank_++] = axis;
    }
  }

  AxisSpan axes() const { return {axes_.data(), rank_}; }

 private:
  std::array<Axis, kMaxRank> axes_;
  size_t rank_ = 1;
};

}  // namespace tenfold::cpu
