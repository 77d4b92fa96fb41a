// What the host code needs from a layer, CUDA's or SYCL's. It knows nothing else about them.
#pragma once

#include <memory>
#include <memory_resource>

#include "gpu/jobs.h"
#include "tenfold/context.h"

namespace tenfold::gpu {

class Queue;

// The kernel of one reducer and one reader.
struct ReduceKernel {
  void (*launch)(Queue&, const Recipe&, const ReduceJob&);
  const char* loader;  // as explain() names it
  int piece;           // the elements of an output that a thread reads in a step
  int outputs;         // of each thread
};

struct ReduceKernels {
  // These three read aligned elements as they are. Where there is none, its `launch` is null.
  ReduceKernel leaf;  // for outputs of one leaf
  ReduceKernel direct;
  ReduceKernel bundled;  // several columns at once
  ReduceKernel general;  // reads anything
  ReduceKernel merging;  // reads partial states
  int state_bytes;
};

struct KernelTable {
  ReduceKernels (*reduce)(const Recipe&);
  void (*transfer)(Queue&, const TransferJob&);
  void (*put_level)(Queue&, const LevelJob&);
  void (*sum_pages)(Queue&, const PagesJob&);
  void (*sum_elements)(Queue&, const ElementsJob&);
  void (*unproved)(Queue&, const UnprovedJob&);
};

// The caller's stream on one device. As a memory resource it is ordered too: memory may be given
// back while work that uses it is still queued. Failures throw Error.
class Queue : public std::pmr::memory_resource {
 public:
  virtual const KernelTable& kernels() const = 0;

  // For one Tensor, which unlike scratch may outlive the call.
  virtual memory_resource* tensor_memory() { return this; }

  virtual void copy(void* to, const void* from, size_t bytes) = 0;

  // Copies to the host or from it, once the queued work is done. Nothing else waits for the device.
  virtual void copy_and_wait(void* to, const void* from, size_t bytes) = 0;

 private:
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

// Throws if the build has no layer for the device.
std::shared_ptr<Queue> open_queue(Device device, const Context& context);

// Each layer's own.
std::shared_ptr<Queue> open_cuda_queue(int index, void* stream);
std::shared_ptr<Queue> open_sycl_queue(void* queue);

}  // namespace tenfold::gpu
