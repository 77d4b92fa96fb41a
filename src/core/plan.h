// The planner: folds any layout into two short lists of axes, kept and reduced.
#pragma once

#include "core/axes.h"
#include "core/groups.h"
#include "core/layout.h"
#include "core/result.h"

namespace tenfold {

class AxisList {
 public:
  AxisList() {}  // NOLINT(modernize-use-equals-default): leaves the unused entries untouched
  AxisList(const AxisList& other) : size_(other.size_) {
    std::ranges::copy(other.span(), axes_.begin());
  }
  AxisList& operator=(const AxisList&) = delete;

  void clear() { size_ = 0; }

  void add(int64_t size, int64_t input, int64_t mask, int64_t output, int64_t weights = 0) {
    axes_[size_++] = {size, {input, mask, output, weights}};
  }

  // Makes the input strides positive and descending. Adds to `origin` how far the first element
  // moves in each array.
  void follow_memory(std::array<int64_t, kRoles>& origin);

  // Merges neighbours that step through every array as a single axis would.
  void fold();

  // Keeps a box of at most this many from the start: the innermost axes, and part of one more.
  void shorten(int64_t most);

  // Gives the output the strides of a row-major array, in elements.
  void make_output_dense();

  int64_t count() const;
  AxisSpan span() const { return {axes_.data(), size_}; }

 private:
  uint32_t size_ = 0;  // first, so that it shares a cache line with a short list
  std::array<Axis, kMaxRank> axes_;
};

struct Plan {
  // A result's element lies at data + scale * offset. One result may have any strides; several must
  // be row-major, and then share strides that count elements.
  struct Target {
    std::byte* data;
    int64_t scale;
  };

  // What a call reads. The mask and the weights broadcast to x, and may be null.
  struct Inputs {
    const Operand& x;
    const Operand* where = nullptr;
    const Operand* weights = nullptr;
    const Groups* groups = nullptr;
  };

  // For an input that is not empty. Unless `ordered` or grouped, the reduced axes follow memory, as
  // the kept ones do.
  Plan(const Inputs& inputs, AxisSet reduced_axes, std::span<const MutableView> outs, bool ordered);

  // For one dense result, and an input in which each kind of axis has folded into one. No stride is
  // negative.
  Plan(const std::byte* x, const std::byte* end, const Axis& kept_axis, const Axis& reduced_axis,
       Target target)
      : outputs(kept_axis.size),
        length(reduced_axis.size),
        input(x),
        input_end(end),
        mask(nullptr),
        mask_end(nullptr),
        mask_bytes(0) {
    kept.add(outputs, kept_axis.stride[kInput], 0, 1);
    reduced.add(length, reduced_axis.stride[kInput], 0, 0);
    targets[0] = target;
  }

  std::byte* address(size_t result, int64_t output) const {
    return targets[result].data + targets[result].scale * offset_of(kept.span(), kOutput, output);
  }

  // How far a group's results lie from those of the first group.
  int64_t shift_of(size_t result, int64_t group) const {
    return targets[result].scale * group_stride * group;
  }

  int64_t outputs_of_all_groups() const {
    return groups != nullptr ? outputs * groups->count : outputs;
  }

  const std::byte* data_of(Role role) const {
    return role == kInput ? input : role == kMask ? mask : weights;
  }

  // The kept axes for those who only read. More of them fold if the result's layout is left out.
  AxisSpan kept_as_read() const { return kept.span().size() == 1 ? kept.span() : as_read_.span(); }

  // The first few outputs, over the first few of their elements.
  Plan corner(int64_t most_outputs, int64_t most_length) const;

  // The same elements, with the first `outer` reduced axes kept. An output's offset is then where
  // its first element comes, if the old outputs' elements are listed `pitch` apart: `first` plus
  // that. For a plan with no mask or weights.
  Plan of_lines(size_t outer, int64_t pitch, int64_t& first) const;

  // More of its axes may then fold.
  Plan without_weights() const;

  // The same with the groups as its outermost kept axis.
  Plan with_axis_of_groups() const;

  // Switches to a row-major copy of each array, which has a row for each output.
  void read_copies(const std::array<const std::byte*, kRoles>& copies,
                   std::array<int64_t, kRoles> element_bytes);

  // The results go side by side in the order of the kept axes, and strides count elements. Sets no
  // target.
  void make_outputs_dense();

  AxisList kept;
  AxisList reduced;
  int64_t outputs;  // of one group, if there are groups
  int64_t length;   // elements per output, in all of the groups
  const std::byte* input;
  const std::byte* input_end;  // nothing at or past it may be read
  const std::byte* mask;       // null if there is none
  const std::byte* mask_end;
  int mask_bytes;  // of one flag, which is set if any of those bytes is not 0
  const std::byte* weights = nullptr;
  const Groups* groups = nullptr;
  int64_t group_stride = 0;  // in the output
  std::array<Target, kMaxResults> targets;

 private:
  void count_and_fold();

  AxisList as_read_;
};

}  // namespace tenfold
