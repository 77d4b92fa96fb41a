// The tensors of one call on a collection, checked, and the way to visit them on any device.
#pragma once

#include <vector>

#include "cpu/reduce/domain/collection.h"
#include "tenfold/collection.h"

namespace tenfold {

// Runs the step, and blames the member for its error.
template <class Step>
auto about_member(size_t member, const Step& step) {
  try {
    return step();
  } catch (const Error& error) {
    throw MemberError(member, error);
  }
}

class Collection {
 public:
  Collection(std::span<const View> tensors, const Context& context);

  size_t size() const { return tensors_.size(); }
  const View& operator[](size_t member) const { return tensors_[member]; }
  bool is_empty(size_t member) const { return bytes_[member] == 0; }
  Device device() const { return tensors_.empty() ? Device{} : tensors_[0].device; }
  const Context& context() const { return context_; }

  // On a device, the members are queued in order.
  void for_each(const cpu::MemberWork& work) const;

 private:
  std::span<const View> tensors_;
  const Context& context_;
  std::pmr::vector<int64_t> bytes_;
};

}  // namespace tenfold
