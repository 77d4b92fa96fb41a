// Where the elements of each group lie in memory.
#pragma once

#include <algorithm>

#include "core/groups.h"
#include "core/order.h"
#include "core/plan.h"

namespace tenfold::cpu {

// The offset of a group's element along the reduced axes.
class Places {
 public:
  Places(const Plan& plan, Role role)
      : starts_(plan.groups->starts),
        order_(plan.groups->order),
        axes_(plan.reduced.span()),
        stride_(axes_[0].stride[role]),
        role_(role) {}

  int64_t at(int64_t place) const {
    const int64_t position = order_ != nullptr ? order_[place] : place;
    return axes_.size() == 1 ? position * stride_ : offset_of(axes_, role_, position);
  }
  // The same for a leaf of `count` places. Its last one stands in for those that it lacks.
  void list_leaf(int64_t place, int64_t count, int64_t* __restrict to) const {
    const auto list = [&](const auto& offset_at) {
#pragma GCC unroll 8
      for (int64_t k = 0; k < kLeaf; ++k) to[k] = offset_at(place + std::min(k, count - 1));
    };
    if (axes_.size() > 1) return list([&](int64_t each) { return at(each); });
    if (order_ == nullptr) return list([&](int64_t each) { return each * stride_; });
    list([&](int64_t each) { return order_[each] * stride_; });
  }
  int64_t operator()(int64_t group, int64_t element) const { return at(starts_[group] + element); }

  // How many of a group's elements follow each other from this one on, as those of a region do.
  int64_t run_from(int64_t group, int64_t element, int64_t most) const {
    if (order_ == nullptr) return most;
    const int64_t* positions = order_ + starts_[group] + element;
    most = std::min(most, rest_of_run(axes_, positions[0]));
    int64_t count = 1;
    while (count < most && positions[count] == positions[0] + count) ++count;
    return count;
  }

 private:
  const int64_t* starts_;
  const int64_t* order_;
  AxisSpan axes_;
  int64_t stride_;
  Role role_;
};

}  // namespace tenfold::cpu
