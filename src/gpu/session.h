// One call's use of a queue: its scratch memory, and the lists of axes that it has put there.
#pragma once

#include <array>

#include "core/plan.h"
#include "core/rehearsal.h"
#include "gpu/queue.h"
#include "gpu/tuning.h"
#include "tenfold/tensor.h"

namespace tenfold::gpu {

class Session {
 public:
  Session(Device device, const Context& context, const Tuning& sizes = {})
      : tuning(sizes),
        queue_(open_queue(device, context)),
        allocator_(context.allocator != nullptr ? context.allocator : queue_.get()),
        is_real_(!is_rehearsal(context)) {}

  const KernelTable& kernels() const { return queue_->kernels(); }

  // These two do nothing in a rehearsal.
  template <class... Arguments>
  void launch(void (*kernel)(Queue&, const Arguments&...),
              const std::type_identity_t<Arguments>&... arguments) const {
    if (is_real_) kernel(*queue_, arguments...);
  }
  void copy_and_wait(void* to, const void* from, size_t bytes) const {
    if (is_real_) queue_->copy_and_wait(to, from, bytes);
  }

  // It lasts as long as the session, and as the work that the session has queued.
  template <class T = std::byte>
  T* scratch(int64_t count) {
    Buffer& buffer = buffers_.at(used_++);
    buffer = Buffer(static_cast<size_t>(count) * sizeof(T), allocator_);
    return reinterpret_cast<T*>(buffer.data());
  }

  // Calls `use`, and then gives back the scratch that it has taken.
  template <class Use>
  void with_own_scratch(const Use& use) {
    const size_t before = used_;
    use();
    while (used_ > before) buffers_.at(--used_) = Buffer();
  }

  Indexer indexer(AxisSpan axes);

  const Tuning tuning;

 private:
  std::shared_ptr<Queue> queue_;
  std::pmr::memory_resource* allocator_;
  bool is_real_;
  std::array<Buffer, 64> buffers_;
  size_t used_ = 0;
};

// Whether every address that the axes reach from `data` is a multiple of `bytes`.
bool is_aligned(const std::byte* data, AxisSpan axes, Role role, int64_t bytes);

// Whether the kernels can load each element, or each half of a 16-byte one, in one piece.
bool is_input_aligned(const Plan& plan, DType input);

}  // namespace tenfold::gpu
