// What the code in this folder needs from Thrust, so that any of its systems can run it.
//
// A back end has these members, and all but read() only queue work:
//   policy()                an execution policy, whose temporary memory is a ThrustAllocator's
//   tensor(dtype, shape)    a new Tensor where that policy runs
//   read(to, from, bytes)   copies to the host
//   launch_for_each(count, visit)  optional: calls visit with each index
#pragma once

#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>

#include <memory_resource>

#include "tenfold/tensor.h"

#ifdef __CUDACC__
#define TENFOLD_LAMBDA __host__ __device__
#else
#define TENFOLD_LAMBDA
#endif

namespace tenfold::gpu {

struct ThrustAllocator {
  using value_type = char;
  static constexpr size_t kAlignment = 64;

  char* allocate(size_t bytes) const {
    return static_cast<char*>(resource->allocate(bytes, kAlignment));
  }
  void deallocate(char* data, size_t bytes) const { resource->deallocate(data, bytes, kAlignment); }

  std::pmr::memory_resource* resource;
};

template <class Backend, class Visit>
void for_each_index(const Backend& backend, int64_t count, Visit visit) {
  if constexpr (requires { backend.launch_for_each(count, visit); }) {
    backend.launch_for_each(count, visit);
  } else {
    thrust::for_each_n(backend.policy(), thrust::counting_iterator<int64_t>(0), count, visit);
  }
}

template <class T, class Backend>
Tensor new_array(const Backend& backend, int64_t count) {
  return backend.tensor(dtype_of<T>(), {count});
}

}  // namespace tenfold::gpu
