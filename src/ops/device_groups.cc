#include "ops/device_groups.h"

#include <numeric>

#include "cpu/page_cache.h"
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

// With many groups, faulting new pages in would take longer than the device's work.
template <class T>
cpu::Scratch<T> on_warm_pages(int64_t count) {
  return {count, {.allocator = cpu::page_cache()}};
}

template <class T>
cpu::Scratch<T> first_of(const Tensor& tensor, int64_t count, const Context& context) {
  cpu::Scratch<T> values = on_warm_pages<T>(count);
  gpu::open_queue(tensor.device(), context)
      ->copy_and_wait(values.data(), tensor.data(), count * sizeof(T));
  return values;
}

}  // namespace

DeviceGroups DeviceGroups::of_offsets(const Operand& offsets, int64_t length,
                                      const Context& context) {
  const auto copy = first_of<int64_t>(widened(offsets, context), offsets.count, context);
  const DType dtype = offsets.dtype == DType::kUInt64 ? DType::kUInt64 : DType::kInt64;
  return {
      .starts = cpu::checked_offsets({{copy.data(), dtype, offsets.shape}, "offsets"}, length, {}),
      .order = {}};
}

DeviceGroups DeviceGroups::of_ids(const Operand& ids, int64_t groups, const Context& context) {
  DeviceGroups found{.starts = on_warm_pages<int64_t>(groups + 1), .order = {}};
  const std::span starts(found.starts.data(), groups + 1);
  std::ranges::fill(starts, 0);
  if (ids.count == 0) return found;
  const Tensor copy = widened(ids, context);
  const Dims flat{ids.count};
  UniqueIndices sorted =
      get_unique_indices({copy.data(), DType::kInt64, flat, {}, ids.device}, groups,
                         {.compute_count = true, .compute_inverse_indices = true}, context);
  const int64_t distinct = sorted.length.to_host().item<int32_t>();
  const auto values = first_of<int64_t>(sorted.unique, distinct, context);
  const auto counts = first_of<int32_t>(*sorted.counts, distinct, context);
  if (values[distinct - 1] >= groups) cpu::refuse_id(std::to_string(values[distinct - 1]), groups);
  if (values[0] < 0 && ids.dtype == DType::kUInt64)
    cpu::refuse_id(std::to_string(static_cast<uint64_t>(values[0])), groups);

  // Negative ids have been sorted first, and so come before the first group.
  for (int64_t i = 0; i < distinct; ++i) starts[std::max<int64_t>(values[i] + 1, 0)] += counts[i];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  found.order = std::move(sorted.positions);
  return found;
}

}  // namespace tenfold
