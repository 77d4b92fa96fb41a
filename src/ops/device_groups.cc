#include "ops/device_groups.h"

#include <numeric>

#include "cpu/reduce/domain/members.h"
#include "gpu/transfer.h"
#include "tenfold/unique.h"

namespace tenfold {
namespace {

// A dense copy, which no other thread can change.
Tensor widened(const Operand& integers, const Context& context) {
  Tensor copy(DType::kInt64, integers.shape, integers.device, context);
  gpu::Session session(integers.device, context);
  gpu::copy(session, Operand(copy, "by"), integers);
  return copy;
}

template <class T>
std::vector<T> first_of(const Tensor& tensor, int64_t count, const Context& context) {
  std::vector<T> values(count);
  gpu::open_queue(tensor.device(), context)
      ->copy_and_wait(values.data(), tensor.data(), count * sizeof(T));
  return values;
}

}  // namespace

DeviceGroups DeviceGroups::of_offsets(const Operand& offsets, int64_t length,
                                      const Context& context) {
  const Tensor copy = widened(offsets, context).to_host();
  const DType dtype = offsets.dtype == DType::kUInt64 ? DType::kUInt64 : DType::kInt64;
  const auto starts =
      cpu::checked_offsets({{copy.data(), dtype, copy.shape()}, "offsets"}, length, {});
  return {.starts = {starts.data(), starts.data() + offsets.count}, .order = {}};
}

DeviceGroups DeviceGroups::of_ids(const Operand& ids, int64_t groups, const Context& context) {
  DeviceGroups found{.starts = std::vector<int64_t>(groups + 1), .order = {}};
  if (ids.count == 0) return found;
  const Tensor copy = widened(ids, context);
  const Dims flat{ids.count};
  UniqueIndices sorted =
      get_unique_indices({copy.data(), DType::kInt64, flat, {}, ids.device}, groups,
                         {.compute_count = true, .compute_inverse_indices = true}, context);
  const int64_t distinct = sorted.length.to_host().item<int32_t>();
  const auto values = first_of<int64_t>(sorted.unique, distinct, context);
  const auto counts = first_of<int32_t>(*sorted.counts, distinct, context);
  if (values.back() >= groups) cpu::refuse_id(std::to_string(values.back()), groups);
  if (values.front() < 0 && ids.dtype == DType::kUInt64)
    cpu::refuse_id(std::to_string(static_cast<uint64_t>(values.front())), groups);

  // Negative ids have been sorted first, and so come before the first group.
  for (int64_t i = 0; i < distinct; ++i)
    found.starts[std::max<int64_t>(values[i] + 1, 0)] += counts[i];
  std::partial_sum(found.starts.begin(), found.starts.end(), found.starts.begin());
  found.order = std::move(sorted.positions);
  return found;
}

}  // namespace tenfold
