#include "cpu/unique/unique.h"

#include "cpu/copy.h"
#include "cpu/unique/choice.h"
#include "cpu/unique/first_seen.h"

namespace tenfold::cpu {
namespace {

// Copies a strided array that is not empty into row-major order.
void pack(const std::byte* from, DType dtype, const Dims& shape, const Dims& strides, std::byte* to,
          const Team& team) {
  const Dims packed = row_major_strides(shape, size_of(dtype));
  const int64_t parts = std::min(shape[0], team.split(element_count(shape, "x")).parts);
  team.run({shape[0], parts}, [&](int64_t /*part*/, int64_t begin, int64_t end) {
    Box box;
    for (size_t i = 0; i < shape.size(); ++i) {
      box.add({i == 0 ? end - begin : shape[i], packed[i], strides[i]});
    }
    box.copy(size_of(dtype), team.isa, to + begin * packed[0], from + begin * strides[0]);
  });
}

// The items where they are, or else in a copy.
class PackedItems {
 public:
  PackedItems(const UniquePlan& plan, const Team& team)
      : keys_{plan.data, plan.count, plan.format} {
    if (plan.is_packed()) return;
    copy_ = Scratch<std::byte>(plan.count * plan.format.item_bytes, team.context);
    pack(plan.data, plan.dtype, plan.shape, plan.strides, copy_.data(), team);
    keys_.data = copy_.data();
  }

  const ItemKeys& keys() const { return keys_; }

 private:
  ItemKeys keys_;
  Scratch<std::byte> copy_;
};

// Moves the first axis of the values to where it was in x.
Tensor restore_axis(Tensor values, const UniquePlan& plan, const Team& team) {
  if (plan.axis == 0) return values;
  Tensor result(plan.dtype, plan.values_shape(values.shape()[0]), team.context.allocator);
  Dims strides = row_major_strides(values.shape(), size_of(plan.dtype));
  for (size_t i = 0; i < plan.axis; ++i) std::swap(strides[i], strides[i + 1]);
  if (result.size() > 0) {
    pack(static_cast<const std::byte*>(values.data()), plan.dtype, result.shape(), strides,
         static_cast<std::byte*>(result.data()), team);
  }
  return result;
}

}  // namespace

Unique unique(const UniquePlan& plan, const UniqueOptions& options, const Context& context,
              detail::UniqueTuning& tuning) {
  const Team team(context, tuning.grain);
  const PackedItems items(plan, team);
  const bool sorted = options.order == UniqueOrder::kSorted;
  Request request{.slice_shape = plan.slice_shape,
                  .first = options.return_index || !sorted,
                  .counts = options.return_counts};
  if (sorted) request.values = plan.dtype;
  if (options.return_inverse) request.inverse = plan.inverse_shape;

  Groups groups(items.keys(), request, team);
  tuning.strategy = find_groups(items.keys(), tuning.strategy, groups, team);
  if (!sorted) order_by_first(items.keys(), plan.dtype, groups, team);
  if (!options.return_index) groups.first.reset();
  return {restore_axis(std::move(groups.values).value(), plan, team), std::move(groups.first),
          std::move(groups.inverse), std::move(groups.counts)};
}

UniqueIndices get_unique_indices(const UniquePlan& plan, const UniqueIndicesOptions& options,
                                 const Context& context, detail::UniqueTuning& tuning) {
  const Team team(context, tuning.grain);
  const PackedItems items(plan, team);
  const Request request{.values = plan.dtype,
                        .counts = options.compute_count,
                        .positions = options.compute_inverse_indices,
                        .padded = true};
  Groups groups(items.keys(), request, team);
  tuning.strategy = find_groups(items.keys(), tuning.strategy, groups, team);
  Tensor length(DType::kInt32, {1}, context.allocator);
  *static_cast<int32_t*>(length.data()) = static_cast<int32_t>(groups.count);
  return {std::move(groups.values).value(), std::move(length), std::move(groups.counts),
          std::move(groups.positions)};
}

}  // namespace tenfold::cpu
