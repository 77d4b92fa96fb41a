// The SYCL layer under the kernels; see kernels/prelude.h.
#pragma once

#include <algorithm>

#include "gpu/sycl/queue.h"

#define TENFOLD_TARGET on_sycl
#define TENFOLD_DEVICE TENFOLD_INLINE

namespace tenfold::on_sycl {

struct Thread {
  // The device chooses the size of its sub-groups. What must leave one goes through local memory.
  template <class Words>
  TENFOLD_DEVICE Words exchange(Words words, int distance) const {
    const sycl::sub_group lanes = item.get_sub_group();
    if (static_cast<size_t>(distance) < lanes.get_max_local_range()[0]) {
      TENFOLD_UNROLL
      for (int i = 0; i < Words::kSize; ++i) {
        words[i] = sycl::permute_group_by_xor(lanes, words[i], distance);
      }
      return words;
    }
    Words* all = shared<Words>();
    barrier();
    all[index] = words;
    barrier();
    return all[index ^ distance];
  }

  TENFOLD_DEVICE void barrier() const { sycl::group_barrier(item.get_group()); }

  template <class T>
  TENFOLD_DEVICE T* shared() const {
    return *sycl::ext::oneapi::group_local_memory_for_overwrite<T[gpu::kGroupSize]>(
        item.get_group());
  }

  int index;
  int64_t group;
  sycl::nd_item<1> item;
};

struct alignas(gpu::kVectorBytes) Vector {
  uint32_t words[gpu::kVectorBytes / sizeof(uint32_t)];
};

TENFOLD_DEVICE Vector load_vector(const std::byte* from) {
  return *reinterpret_cast<const Vector*>(from);
}

// No device has been at hand to show that a hint would pay.
TENFOLD_DEVICE void prefetch(const std::byte* /*address*/) {}

template <class Kernel>
struct Run {
  void operator()(sycl::nd_item<1> item) const {
    kernel(Thread{static_cast<int>(item.get_local_id(0)),
                  first_group + static_cast<int64_t>(item.get_group(0)), item});
  }

  Kernel kernel;
  int64_t first_group;
};

template <class Kernel>
void launch(gpu::Queue& queue, int64_t groups, const Kernel& kernel) {
  constexpr int64_t kMostGroups = INT32_MAX / gpu::kGroupSize;
  for (int64_t first = 0; first < groups; first += kMostGroups) {
    const auto threads =
        static_cast<size_t>(std::min(kMostGroups, groups - first) * gpu::kGroupSize);
    static_cast<Queue&>(queue).submit([&](sycl::handler& handler) {
      handler.parallel_for(sycl::nd_range<1>(threads, gpu::kGroupSize), Run<Kernel>{kernel, first});
    });
  }
}

}  // namespace tenfold::on_sycl
