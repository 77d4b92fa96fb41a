// Test data, and the check that holds the kernels to the scalar reference.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "cpu/reduce/tuning.h"
#include "tenfold/tenfold.h"

namespace tenfold::testing {

using Random = std::mt19937_64;
using Sizes = std::vector<int64_t>;

enum class Values : uint8_t {
  kNearOne,  // keeps products in range, and makes each rounding show
  kWild,     // also zeros, and magnitudes from the whole range of the type
  kAnyBits,  // also NaNs and infinities
};

// Random elements that end where an unreadable page begins, so that a stray read is a crash.
class Storage {
 public:
  Storage(DType dtype, int64_t count, Values values, Random& random, int misalignment = 0);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  std::byte* data() const { return data_; }

 private:
  std::byte* mapping_;
  size_t mapped_;
  std::byte* data_;
};

struct Layout {
  static Layout contiguous(Sizes shape);
  Layout permuted(const Sizes& order) const;

  Sizes shape;
  Sizes strides;  // in elements, like the offset
  int64_t offset = 0;
};

// The smallest sizes that the schedule can work with.
inline constexpr cpu::Tuning kTinyTuning{.tiny_elements = 0,
                                         .bytes_per_worker = 1,
                                         .bytes_per_task = 512,
                                         .streams_from_bytes = 1024,
                                         .state_bytes = 1024,
                                         .stage_bytes = 1024,
                                         .slab_bytes = 16384};

struct Extras {
  std::optional<DType> result = {};
  NanPolicy nan_policy = NanPolicy::kPropagate;
  const Storage* mask = nullptr;  // of bools
  Layout mask_layout = {};        // of x's shape
};

// Expects the reference's bits on every instruction set that the machine has, with 1, 2 and 7
// threads, under the real tuning and the tiny one.
void expect_reference_bits(Op op, DType dtype, const Storage& storage, const Layout& layout,
                           const Dims& axes, const Extras& extras = {});

// Whether the operation takes this dtype.
bool accepts(Op op, DType dtype);

}  // namespace tenfold::testing
