// A fuzzer's input, read as a series of decisions.
#pragma once

#include <cstdio>
#include <cstdlib>

#include "samples.h"

namespace tenfold::testing {

// Once the bytes run out every choice is the first, so that is the ordinary one.
class Choices {
 public:
  explicit Choices(std::span<const uint8_t> bytes) : bytes_(bytes) {}

  // For a limit of up to 256.
  int64_t below(int64_t limit) {
    if (bytes_.empty()) return 0;
    const int64_t choice = bytes_.front() % limit;
    bytes_ = bytes_.subspan(1);
    return choice;
  }

  bool one_in(int64_t odds) { return below(odds) == odds - 1; }

  template <class T>
  T of(std::initializer_list<T> options) {
    return options.begin()[below(std::ssize(options))];
  }

  // Beside a power of two, of either sign.
  int64_t extreme() {
    uint64_t number = uint64_t{1} << of({63, 62, 61, 60, 58, 56, 40, 32, 31, 29, 8, 0});
    number += below(3) - 1;
    return static_cast<int64_t>(one_in(2) ? -number : number);
  }

 private:
  std::span<const uint8_t> bytes_;
};

// The fuzzer saves the input that aborts.
inline void require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "Broken promise: %s\n", promise);
  std::abort();
}

}  // namespace tenfold::testing
