#include "ops/partial/blocks.h"

#include "cpu/reduce/domain/members.h"
#include "cpu/resources.h"

namespace tenfold::partial {
namespace {

// A block of short slices has more bytes of states than of elements. So many outputs are read at a
// time, whose states are merged while they are in the cache.
constexpr int64_t kSlabOutputs = 8192;
constexpr int64_t kLongSlice = 128;

// A group with so many outputs is worth a tile of its own.
constexpr int64_t kWideGroup = 256;

void expect_given(bool is_given, bool is_wanted, const std::string& name, const char* option) {
  if (is_given == is_wanted) return;
  throw Error(ErrorCode::kInvalidValue, name + (is_wanted ? ": expected it" : ": expected none") +
                                            ", as the Partial was made " +
                                            (is_wanted ? "with " : "without ") + option);
}

}  // namespace

BlockReader::BlockReader(const Subject& subject, const Operand& x, const Dims& corner,
                         const BlockOptions& given, const Context& context)
    : subject_(subject),
      x_(x),
      context_(context),
      box_{{corner.begin(), corner.end()}, {x.shape.begin(), x.shape.end()}},
      reduced_sizes_(box_.along(subject.reduced).sizes),
      length_(element_count(reduced_sizes_, "block")) {
  const std::optional<int64_t>& groups = subject.options.groups;
  expect_given(given.by || given.offsets, groups.has_value(), given.offsets ? "offsets" : "by",
               "groups");
  expect_given(given.weights.has_value(), subject.options.weights.has_value(), "weights",
               "their dtype");
  if (groups && x.device.type != DeviceType::kCpu) {
    throw Error(
        ErrorCode::kUnsupportedDevice,
        "block: expected one on the CPU, as it has groups, got one on " + describe(x.device));
  }
  // An empty block is welcome even to an operation that refuses an empty tensor.
  Call::check(info(subject.op).needs_elements() ? Op::kAny : subject.op, x.view(),
              {.axes = subject.options.axes,
               .where = given.where,
               .weights = given.weights,
               .by = given.by,
               .groups = groups,
               .offsets = given.offsets});
  if (given.where) where_.emplace(*given.where, "where");
  if (given.weights) weights_.emplace(*given.weights, "weights");
  if (!groups || x.count == 0) return;
  ids_ = cpu::Scratch<int64_t>(length_, context);
  given.by ? read_ids(Operand(*given.by, "by")) : read_offsets(Operand(*given.offsets, "offsets"));
  count_members();
}

void BlockReader::read_ids(const Operand& by) {
  cpu::convert_array(reinterpret_cast<std::byte*>(ids_.data()), DType::kInt64, by, context_);
  const int64_t groups = subject_.options.groups.value_or(0);
  for (const int64_t id : std::span(ids_.data(), length_)) {
    if (id >= groups || (id < 0 && by.dtype == DType::kUInt64))
      cpu::refuse_id(std::to_string(static_cast<uint64_t>(id)), groups);
  }
}

void BlockReader::read_offsets(const Operand& offsets) {
  const cpu::Scratch<int64_t> starts =
      cpu::checked_offsets(offsets, subject_.slice.count(), context_);
  const int64_t first = box_.along(subject_.reduced).corner[0];
  const auto place_of = [&](int64_t group) {
    return ids_.data() + std::clamp<int64_t>(starts[group] - first, 0, length_);
  };
  std::fill_n(ids_.data(), length_, -1);
  for (int64_t group = 0; group + 1 < offsets.count; ++group)
    std::fill(place_of(group), place_of(group + 1), group);
}

void BlockReader::count_members() {
  const std::span ids(ids_.data(), length_);
  const int64_t last_group = std::ranges::max(ids);
  if (last_group < 0) return;
  first_group_ = std::ranges::min(ids, {}, [](int64_t id) { return static_cast<uint64_t>(id); });
  members_.resize(last_group + 1 - first_group_);
  for (const int64_t id : ids) {
    if (id >= 0) ++members_[id - first_group_];
  }
}

std::vector<BlockReader::Tile> BlockReader::tiles() const {
  if (x_.count == 0) return {};
  if (!subject_.options.groups) return {{subject_.outputs_of(box_, 0, 1)}};
  const auto tile = [&](int64_t first, int64_t groups) {
    return Tile{subject_.outputs_of(box_, first, groups), first, groups};
  };
  const int64_t present = std::ssize(members_) - std::ranges::count(members_, 0);
  if (present == 0) return {};
  // Each tile takes a pass over the ids, which must be few beside the elements.
  if (x_.count / length_ < std::max(kWideGroup, present))
    return {tile(first_group_, std::ssize(members_))};
  std::vector<Tile> each;
  for (int64_t i = 0; i < std::ssize(members_); ++i) {
    if (members_[i] > 0) each.push_back(tile(first_group_ + i, 1));
  }
  return each;
}

void BlockReader::for_each_slab(const Tile& tile,
                                const std::function<void(const Block&, int64_t)>& take) const {
  Block slab{subject_, x_.view(), box_, subject_.options, context_};
  slab.options.fill_value.reset();
  int64_t length = length_;
  cpu::Scratch<int64_t> ids;
  if (subject_.options.groups) {
    ids = cpu::Scratch<int64_t>(length_, context_);
    std::transform(ids_.data(), ids_.data() + length_, ids.data(), [&](int64_t id) {
      return id >= tile.first_group && id - tile.first_group < tile.groups ? id - tile.first_group
                                                                           : -1;
    });
    slab.options.by = {ids.data(), DType::kInt64, reduced_sizes_};
    slab.options.groups = tile.groups;
    length = members_[tile.first_group - first_group_];
  }

  AxisList kept;
  std::vector<size_t> axes;
  for (size_t i = 0; i < x_.shape.size(); ++i) {
    if (subject_.reduced[i]) continue;
    kept.add(x_.shape[i], 0, 0, 0);
    axes.push_back(i);
  }
  const int64_t outputs = x_.count / length_;
  const bool is_whole = outputs <= 2 * kSlabOutputs || length >= kLongSlice ||
                        length_ > kSlabOutputs || tile.groups > 1 ||
                        x_.device.type != DeviceType::kCpu;
  const auto visit = [&](int64_t first, size_t outer, int64_t size) {
    int64_t index = first;
    for (size_t k = axes.size(); k-- > 0; index /= x_.shape[axes[k]]) {
      slab.box.corner[axes[k]] = box_.corner[axes[k]] + index % x_.shape[axes[k]];
      slab.box.sizes[axes[k]] = k < outer ? 1 : k == outer ? size : x_.shape[axes[k]];
    }
    std::array<Dims, 3> strides;
    const auto part_of = [&](const Operand& array, Dims& steps) {
      const std::byte* data = array.data;
      for (size_t i = 0; i < x_.shape.size(); ++i) {
        steps.push_back(array.stride_along(i, x_));
        data += (slab.box.corner[i] - box_.corner[i]) * steps[i];
      }
      return View{data, array.dtype, slab.box.sizes, steps, array.device};
    };
    slab.x = part_of(x_, strides[0]);
    if (where_) slab.options.where = part_of(*where_, strides[1]);
    if (weights_) slab.options.weights = part_of(*weights_, strides[2]);
    take(slab, first);
  };
  if (is_whole) return visit(0, 0, axes.empty() ? 1 : x_.shape[axes[0]]);
  // Whole steps of an axis make the fewest boxes.
  int64_t unit = 1;
  for (size_t k = axes.size(); k > 0 && unit * x_.shape[axes[k - 1]] <= kSlabOutputs; --k)
    unit *= x_.shape[axes[k - 1]];
  const int64_t step = kSlabOutputs / unit * unit;
  for (int64_t first = 0; first < outputs; first += step)
    for_each_box(kept.span(), first, std::min(step, outputs - first), visit);
}

void BlockReader::for_each_absent(const Tile& tile,
                                  const std::function<void(int64_t, int64_t)>& take) const {
  if (tile.groups == 1) return;
  const int64_t inside = element_count(
      std::span(tile.outputs.sizes).subspan(subject_.options.axes.list()[0] + 1), "shape");
  for (int64_t run = 0, runs = tile.outputs.count() / inside; run < runs; ++run) {
    if (members_[run % tile.groups] == 0) take(run * inside, inside);
  }
}

}  // namespace tenfold::partial
