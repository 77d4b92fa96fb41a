// Finds how much memory a call can ask for, by making the call with this as its allocator.
//
// It gives out addresses with no memory behind them, so each step that would touch an array must
// look for a rehearsal and skip that part. A step whose way depends on the elements, or on the
// moment, asks for a guess. The call is repeated until it has gone every way.
#pragma once

#include <algorithm>
#include <typeinfo>
#include <vector>

#include "core/layout.h"
#include "tenfold/context.h"

namespace tenfold {

class Rehearsal final : public std::pmr::memory_resource {
 public:
  static constexpr int64_t kAlignment = 64;  // the most that a call asks for

  // Null if the call is real.
  static Rehearsal* of(const Context& context) {
    std::pmr::memory_resource* given = context.allocator;
    const bool is_one = given != nullptr && typeid(*given) == typeid(Rehearsal);
    return is_one ? static_cast<Rehearsal*>(given) : nullptr;
  }

  // Aligned for any kernel, and far from both ends of the address space.
  static std::byte* nowhere() { return reinterpret_cast<std::byte*>(uintptr_t{1} << 62); }

  // The most bytes that `call` asks for, over every combination of its guesses.
  template <class Call>
  int64_t most_bytes(const Call& call) {
    int64_t most = 0;
    while (true) {
      bytes_ = 0;
      guessed_ = 0;
      call();
      most = std::max(most, bytes_);
      while (!guesses_.empty() && guesses_.back()) guesses_.pop_back();
      if (guesses_.empty()) return most;
      guesses_.back() = true;
    }
  }

  bool guess() {
    if (guessed_ == guesses_.size()) guesses_.push_back(false);
    return guesses_[guessed_++];
  }

  // Counts a request. One for no bytes counts as one, as it does in real allocators.
  void add(int64_t bytes) {
    if (bytes < 0 || bytes > kMostBytes - bytes_)
      throw Error(ErrorCode::kOutOfMemory, "x: the call needs more memory than can be addressed");
    bytes_ += round_up(std::max<int64_t>(bytes, 1), kAlignment);
  }

 private:
  static constexpr int64_t kMostBytes = int64_t{1} << 56;

  void* do_allocate(size_t bytes, size_t /*alignment*/) override {
    add(static_cast<int64_t>(bytes));
    return nowhere();
  }
  void do_deallocate(void* /*data*/, size_t /*bytes*/, size_t /*alignment*/) override {}
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  int64_t bytes_ = 0;
  std::vector<bool> guesses_;
  size_t guessed_ = 0;
};

inline bool is_rehearsal(const Context& context) { return Rehearsal::of(context) != nullptr; }

// What `look` finds, or in a rehearsal a guess.
template <class Look>
bool look_or_guess(const Context& context, const Look& look) {
  Rehearsal* rehearsal = Rehearsal::of(context);
  return rehearsal != nullptr ? rehearsal->guess() : look();
}

}  // namespace tenfold
