#include "group_samples.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "core/layout.h"
#include "core/result.h"

namespace tenfold::testing {
namespace {

// Where each element of the chosen axes lies, in logical order, if `array` is broadcast to x.
Sizes offsets_along(const Operand& array, const Operand& x, AxisSet axes) {
  Sizes offsets{0};
  for (size_t axis = 0; axis < x.shape.size(); ++axis) {
    if (!axes[axis]) continue;
    // The strides of an empty array may be anything.
    const int64_t stride = x.count > 0 ? array.stride_along(axis, x) : 0;
    Sizes longer;
    for (const int64_t offset : offsets) {
      for (int64_t i = 0; i < x.shape[axis]; ++i) longer.push_back(offset + i * stride);
    }
    offsets = std::move(longer);
  }
  return offsets;
}

// Makes matrices with a row for each output, of some positions of the reduced axes.
class Picker {
 public:
  Picker(const View& array, const Operand& x, AxisSet reduced)
      : array_(array, "x"),
        rows_(offsets_along(array_, x, ~reduced)),
        columns_(offsets_along(array_, x, reduced)) {}

  // An empty group gets one column of zeros.
  Tensor operator()(const Sizes& positions) const {
    Tensor matrix(array_.dtype, {std::ssize(rows_), std::max<int64_t>(std::ssize(positions), 1)});
    const size_t size = size_of(array_.dtype);
    auto* to = static_cast<std::byte*>(matrix.data());
    std::fill_n(to, matrix.size() * size, std::byte{0});
    for (const int64_t row : rows_) {
      for (const int64_t position : positions)
        to = std::copy_n(array_.data + row + columns_[position], size, to);
    }
    return matrix;
  }

 private:
  Operand array_;
  Sizes rows_;
  Sizes columns_;
};

void place_indices(Tensor& indices, const Sizes& positions) {
  auto* numbers = static_cast<int64_t*>(indices.data());
  for (int64_t i = 0; i < indices.size(); ++i)
    numbers[i] = numbers[i] < 0 ? -1 : positions[numbers[i]];
}

}  // namespace

Membership members_by_ids(const Sizes& ids, int64_t groups) {
  Membership members(groups);
  for (int64_t i = 0; i < std::ssize(ids); ++i) {
    if (ids[i] >= 0) members.at(ids[i]).push_back(i);
  }
  return members;
}

Membership members_by_offsets(const Sizes& offsets) {
  Membership members;
  for (size_t i = 1; i < offsets.size(); ++i) {
    Sizes& run = members.emplace_back(offsets[i] - offsets[i - 1]);
    std::iota(run.begin(), run.end(), offsets[i - 1]);
  }
  return members;
}

std::vector<Tensor> by_plain_calls(Op op, const View& x, Options options,
                                   const Membership& members) {
  const OpInfo& entry = info(op);
  const Operand input(x, "x");
  const AxisSet reduced = reduced_axes(x.shape, options);
  const Picker values(x, input, reduced);
  const Picker flags(options.where.value_or(x), input, reduced);
  const Picker weights(options.weights.value_or(x), input, reduced);
  const std::optional<Number> fill = options.fill_value;

  Dims shape;
  int64_t inner = 1;  // the outputs after the axis of groups
  bool has_groups = false;
  for (size_t i = 0; i < x.shape.size(); ++i) {
    if (!reduced[i] && has_groups) inner *= x.shape[i];
    if (!reduced[i] || !has_groups || options.keepdims)
      shape.push_back(!reduced[i] ? x.shape[i] : has_groups ? 1 : std::ssize(members));
    has_groups |= reduced[i];
  }
  std::vector<Tensor> results;
  results.reserve(entry.results.size());
  for (size_t i = 0; i < entry.results.size(); ++i)
    results.emplace_back(result_dtype(op, x.dtype, options, i), shape);

  options.by = options.offsets = std::nullopt;
  options.groups.reset();
  options.fill_value.reset();
  options.axes = {1};
  options.keepdims = false;
  for (size_t group = 0; group < members.size(); ++group) {
    const Sizes& positions = members[group];
    const Tensor matrix = values(positions);
    const Tensor mask = flags(positions);
    const Tensor factors = weights(positions);
    const Dims no_columns{matrix.shape()[0], 0};
    const bool nothing = false;
    View group_x = matrix;
    Options plain = options;
    if (options.where) plain.where = mask;
    if (options.weights) plain.weights = factors;
    if (positions.empty()) {
      plain.invert_where = false;
      if (entry.takes(Option::kWhere)) plain.where = {&nothing, DType::kBool};
      if (!entry.takes(Option::kWhere)) group_x.shape = no_columns;
    }
    std::vector<Tensor> own = results_of(op, group_x, plain, {.threads = 1});
    const Tensor kept = count(group_x, {.axes = {1},
                                        .where = plain.where,
                                        .nan_policy = plain.nan_policy,
                                        .invert_where = plain.invert_where});
    for (size_t i = 0; i < own.size(); ++i) {
      const Field field = entry.results[i].field;
      const bool is_index = field == Field::kIndex || field == Field::kFirstNonfinite;
      if (is_index) place_indices(own[i], positions);
      const bool fills =
          fill && !is_index && !(op == Op::kStats && own[i].dtype() == DType::kInt64);
      const int64_t number = fills ? std::get<int64_t>(*fill) : 0;
      const Tensor filler = max({&number, DType::kInt64}, {.dtype = own[i].dtype()});
      const size_t size = size_of(own[i].dtype());
      for (int64_t k = 0; k < own[i].size(); ++k) {
        const void* from = fills && kept.values<int64_t>()[k] == 0
                               ? filler.data()
                               : static_cast<const std::byte*>(own[i].data()) + k * size;
        std::memcpy(static_cast<std::byte*>(results[i].data()) +
                        ((k / inner * members.size() + group) * inner + k % inner) * size,
                    from, size);
      }
    }
  }
  return results;
}

GroupedCall::GroupedCall(Op operation, DType dtype, const Wanted& wanted, Random& random)
    : op(operation),
      layout(wanted.layout ? *wanted.layout : Layout::any(random)),
      values(dtype, layout.stored, static_cast<Values>(below(3, random)), random),
      flags(DType::kBool, count_of(layout.shape), Values::kAnyBits, random),
      weights(DType::kFloat32, count_of(layout.shape), Values::kNearOne, random),
      strides_(layout.byte_strides(dtype)) {
  x = {values.data() + layout.offset * size_of(dtype), dtype, layout.shape, strides_};
  const auto rank = static_cast<int64_t>(layout.shape.size());
  const bool has_several = wanted.has_ids && below(3, random) == 0;
  const Dims axes = wanted.axes   ? *wanted.axes
                    : has_several ? axes_in(1 + below((1 << rank) - 1, random), rank)
                                  : Dims{below(rank, random)};
  options = {.axes = axes, .keepdims = below(4, random) == 0};
  int64_t length = 1;
  for (const int64_t axis : axes) {
    numbers_shape_.push_back(layout.shape[axis]);
    length *= layout.shape[axis];
  }
  draw_groups(wanted.has_ids, length, random);
  draw_options(wanted.may_weigh, random);
}

void GroupedCall::draw_groups(bool has_ids, int64_t length, Random& random) {
  // Runs of up to so many, beside which one may take half of the rest.
  const int64_t longest =
      std::array<int64_t, 6>{2, 10, 40, 200, 1 + length / 2, length}[below(6, random)];
  const bool is_uneven = below(3, random) == 0;
  Sizes offsets{below(4, random) == 0 ? below(1 + length / 4, random) : 0};
  while (offsets.back() < length && (offsets.size() < 3 || below(100, random) > 0) &&
         offsets.size() < 400) {
    const int64_t rest = length - offsets.back();
    offsets.push_back(offsets.back() + std::min(rest, is_uneven && below(10, random) == 0
                                                          ? rest / 2
                                                          : below(longest + 1, random)));
  }
  if (!has_ids) {
    numbers = offsets;
    options.offsets = {numbers.data(), DType::kInt64, numbers_shape_ = {std::ssize(numbers)}};
    members_ = members_by_offsets(numbers);
    return;
  }
  numbers.assign(length, -1 - below(2, random));
  for (size_t i = 1; i < offsets.size(); ++i)
    std::fill(numbers.begin() + offsets[i - 1], numbers.begin() + offsets[i], i - 1);
  if (below(4, random) > 0) std::shuffle(numbers.begin(), numbers.end(), random);
  options.by = {numbers.data(), DType::kInt64, numbers_shape_};
  if (below(2, random) == 0) options.groups = std::ssize(offsets);
  members_ = members_by_ids(
      numbers, options.groups.value_or(std::max<int64_t>(std::ranges::max(numbers) + 1, 0)));
}

void GroupedCall::draw_options(bool may_weigh, Random& random) {
  const OpInfo& entry = info(op);
  if (below(3, random) == 0) options.fill_value = below(2, random);
  if (entry.takes(Option::kWhere) && below(2, random) == 0) {
    const Extras extras = Extras::skipping(op, flags, layout.shape, random);
    options.nan_policy = extras.nan_policy;
    options.invert_where = extras.inverts_mask;
    if (extras.mask != nullptr)
      options.where = {flags.data(), DType::kBool, layout.shape,
                       mask_strides_ = extras.mask_layout.byte_strides(DType::kBool)};
  }
  if (entry.takes(Option::kCorrection)) options.correction = static_cast<double>(below(2, random));
  if (entry.takes(Option::kExact) && below(3, random) == 0) {
    options.exact = true;
  } else if (entry.takes(Option::kWeights) && may_weigh && below(2, random) == 0) {
    Layout of_weights = Layout::contiguous(layout.shape);
    for (int64_t& stride : of_weights.strides) stride *= below(2, random);
    options.weights = {weights.data(), DType::kFloat32, layout.shape,
                       weight_strides_ = of_weights.byte_strides(DType::kFloat32)};
  }
  if (entry.differentiable() && below(6, random) == 0)
    options.dtype = below(2, random) == 0 ? DType::kComplex128 : DType::kComplex64;
}

std::string GroupedCall::expected() const {
  return outcome_of([&] { return by_plain_calls(op, x, options, members_); });
}

std::string GroupedCall::description() const {
  const auto flag = [](bool is_set, const char* text) { return is_set ? text : ""; };
  return std::string(info(op).name) + " of " + std::string(info(x.dtype).name) +
         describe(layout.shape) + " with strides " + describe(layout.strides) + " over " +
         describe(options.axes.list()) + " in " + std::to_string(members_.size()) +
         (options.by ? " groups" : " runs") +
         (options.where ? ", mask strides " + describe(mask_strides_) : "") + ", NaN policy " +
         std::to_string(static_cast<int>(options.nan_policy)) +
         flag(options.weights.has_value(), ", weighted") + flag(options.exact, ", exact") +
         flag(options.fill_value.has_value(), ", filled") +
         flag(options.dtype.has_value(), ", cast");
}

}  // namespace tenfold::testing
