// Lists one layer's kernels, and compiles those that belong to no reducer.
#include "core/layout.h"
#include "gpu/kernels/fingerprint.h"
#include "gpu/kernels/transfer.h"
#include "gpu/kernels/unproved.h"

namespace tenfold::TENFOLD_TARGET {
namespace {

gpu::ReduceKernels find_kernels(const Recipe& recipe) {
  return with_family(recipe.family, [&]<Family kFamily>(FamilyTag<kFamily> /*family*/) {
    if constexpr (kFamily == Family::kWeighted) {
      return gpu::ReduceKernels{};  // Call refuses weights on a device
    } else {
      return family_kernels<kFamily>(recipe);
    }
  });
}

void transfer(gpu::Queue& queue, const gpu::TransferJob& job) {
  launch(queue, divide_up(job.count, kGroupSize), TransferKernel{job});
}

void put_level(gpu::Queue& queue, const gpu::LevelJob& job) { launch(queue, 1, LevelKernel{job}); }

void sum_pages(gpu::Queue& queue, const gpu::PagesJob& job) {
  launch(queue, job.groups, PagesKernel{job});
}

void sum_elements(gpu::Queue& queue, const gpu::ElementsJob& job) {
  launch(queue, job.groups, ElementsKernel{job});
}

void unproved(gpu::Queue& queue, const gpu::UnprovedJob& job) {
  with_long_sum(job.addend, [&]<class Sum>(std::type_identity<Sum> /*type*/) {
    launch(queue, divide_up(job.count * job.ways, kGroupSize), UnprovedKernel<LongTotal<Sum>>{job});
  });
}

}  // namespace

const gpu::KernelTable& Queue::kernels() const {
  static constexpr gpu::KernelTable kTable{find_kernels, transfer,     put_level,
                                           sum_pages,    sum_elements, unproved};
  return kTable;
}

}  // namespace tenfold::TENFOLD_TARGET
