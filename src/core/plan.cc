#include "core/plan.h"

#include <utility>

namespace tenfold {

void AxisList::follow_memory(std::array<int64_t, kRoles>& origin) {
  // Broadcast axes go outermost, so that a contiguous one can be innermost.
  const auto rank = [](const Axis& axis) { return static_cast<uint64_t>(axis.stride[kInput]) - 1; };
  for (size_t i = 0; i < size_; ++i) {
    Axis& axis = axes_[i];
    if (axis.stride[kInput] < 0) {
      for (size_t role = 0; role < kRoles; ++role) {
        origin[role] += (axis.size - 1) * axis.stride[role];
        axis.stride[role] = -axis.stride[role];
      }
    }
    // An insertion sort is stable and, unlike std::stable_sort, never allocates.
    for (size_t j = i; j > 0 && rank(axes_[j - 1]) < rank(axes_[j]); --j) {
      std::swap(axes_[j - 1], axes_[j]);
    }
  }
}

void AxisList::fold() {
  if (size_ == 0) add(1, 0, 0, 0);
  size_t last = 0;
  for (size_t i = 1; i < size_; ++i) {
    const Axis inner = axes_[i];
    bool continues = true;
    for (size_t role = 0; role < kRoles; ++role) {
      continues &= axes_[last].stride[role] == inner.size * inner.stride[role];
    }
    if (continues) {
      axes_[last] = {axes_[last].size * inner.size, inner.stride};
    } else {
      axes_[++last] = inner;
    }
  }
  size_ = last + 1;
}

void AxisList::shorten(int64_t most) {
  size_t first = size_ - 1;
  for (; first > 0 && most / axes_[first].size > 1; --first) most /= axes_[first].size;
  axes_[first].size = std::min(axes_[first].size, most);
  size_ -= first;
  for (size_t i = 0; i < size_; ++i) axes_[i] = axes_[first + i];
}

void AxisList::make_output_dense() {
  int64_t stride = 1;
  for (size_t i = size_; i-- > 0; stride *= axes_[i].size) axes_[i].stride[kOutput] = stride;
}

int64_t AxisList::count() const {
  int64_t product = 1;
  for (const Axis& axis : span()) product *= axis.size;
  return product;
}

Plan::Plan(const Inputs& inputs, AxisSet reduced_axes, std::span<const MutableView> outs,
           bool ordered)
    : groups(inputs.groups) {
  const Operand& x = inputs.x;
  const Operand* where = inputs.where;
  const MutableView& out = outs[0];
  const bool by_element = outs.size() > 1 || out.byte_strides.empty();
  const Dims out_strides = by_element ? row_major_strides(out.shape, 1) : Dims(out.byte_strides);
  const bool keepdims = out.shape.size() == x.shape.size();
  bool awaits_groups = groups != nullptr;
  for (size_t i = 0, out_axis = 0; i < x.shape.size(); ++i) {
    const bool is_reduced = reduced_axes[i];
    const auto stride_of = [&](const Operand* beside) {
      return beside != nullptr ? beside->stride_along(i, x) : 0;
    };
    if (x.shape[i] > 1) {
      (is_reduced ? reduced : kept)
          .add(x.shape[i], x.strides[i], stride_of(where), is_reduced ? 0 : out_strides[out_axis],
               stride_of(inputs.weights));
    }
    const bool holds_groups = is_reduced && std::exchange(awaits_groups, false);
    if (holds_groups) group_stride = out_strides[out_axis];
    if (keepdims || !is_reduced || holds_groups) ++out_axis;
  }

  std::array<int64_t, kRoles> origin{};
  kept.follow_memory(origin);
  if (!ordered && groups == nullptr) reduced.follow_memory(origin);
  count_and_fold();

  input = x.data + origin[kInput];
  input_end = x.end;
  mask = where != nullptr ? where->data + origin[kMask] : nullptr;
  mask_end = where != nullptr ? where->end : nullptr;
  mask_bytes = where != nullptr ? size_of(where->dtype) : 0;
  if (inputs.weights != nullptr) weights = inputs.weights->data + origin[kWeights];
  for (size_t i = 0; i < outs.size(); ++i) {
    const int64_t scale = by_element ? size_of(outs[i].dtype) : 1;
    targets[i] = {static_cast<std::byte*>(outs[i].data) + scale * origin[kOutput], scale};
  }
}

void Plan::count_and_fold() {
  kept.fold();
  reduced.fold();
  outputs = kept.count();
  length = reduced.count();
  if (kept.span().size() == 1) return;
  as_read_.clear();
  for (const Axis& axis : kept.span()) {
    as_read_.add(axis.size, axis.stride[kInput], axis.stride[kMask], 0, axis.stride[kWeights]);
  }
  as_read_.fold();
}

Plan Plan::corner(int64_t most_outputs, int64_t most_length) const {
  Plan part = *this;
  part.kept.shorten(most_outputs);
  part.reduced.shorten(most_length);
  part.count_and_fold();
  return part;
}

Plan Plan::of_lines(size_t outer, int64_t pitch, int64_t& first) const {
  Plan lines = *this;
  lines.kept.clear();
  lines.reduced.clear();
  int64_t step = outputs * pitch;
  for (const Axis& axis : kept.span()) {
    step /= axis.size;
    if (axis.size > 1) lines.kept.add(axis.size, axis.stride[kInput], 0, step);
  }
  step = length;
  for (size_t i = 0; const Axis& axis : reduced.span()) {
    step /= axis.size;
    const bool is_outer = i++ < outer;
    (is_outer ? lines.kept : lines.reduced)
        .add(axis.size, axis.stride[kInput], 0, is_outer ? step : 0);
  }
  std::array<int64_t, kRoles> origin{};
  lines.kept.follow_memory(origin);
  lines.count_and_fold();
  lines.input += origin[kInput];
  first = origin[kOutput];
  return lines;
}

Plan Plan::without_weights() const {
  Plan plain = *this;
  plain.weights = nullptr;
  plain.reduced.clear();
  for (const auto& [size, stride] : reduced.span())
    plain.reduced.add(size, stride[kInput], stride[kMask], 0);
  plain.count_and_fold();
  return plain;
}

Plan Plan::with_axis_of_groups() const {
  Plan whole = *this;
  whole.kept.clear();
  whole.kept.add(groups->count, 0, 0, group_stride);
  for (const auto& [size, stride] : kept.span()) {
    if (size > 1)
      whole.kept.add(size, stride[kInput], stride[kMask], stride[kOutput], stride[kWeights]);
  }
  whole.count_and_fold();
  return whole;
}

void Plan::read_copies(const std::array<const std::byte*, kRoles>& copies,
                       std::array<int64_t, kRoles> element_bytes) {
  const auto [x, flag, unused, weight] = element_bytes;
  input = copies[kInput];
  input_end = input + outputs * length * x;
  mask = copies[kMask];
  mask_end = mask + outputs * length * flag;
  weights = copies[kWeights];
  const AxisList before = kept;
  kept.clear();
  int64_t step = outputs * length;
  for (const Axis& axis : before.span()) {
    step /= axis.size;
    kept.add(axis.size, step * x, step * flag, axis.stride[kOutput], step * weight);
  }
  reduced.clear();
  reduced.add(length, x, flag, 0, weight);
  count_and_fold();
}

void Plan::make_outputs_dense() {
  kept.make_output_dense();
  count_and_fold();
}

}  // namespace tenfold
