// Random inputs, for the tests of every back end.
#pragma once

#include <random>
#include <vector>

#include "core/shard.h"
#include "guarded_bytes.h"
#include "tenfold/tenfold.h"

namespace tenfold::testing {

using Random = std::mt19937_64;
using Sizes = std::vector<int64_t>;

inline int64_t below(int64_t limit, Random& random) {
  return static_cast<int64_t>(random() % limit);
}

int64_t count_of(const Sizes& shape);

// The axes whose bits are set.
Dims axes_in(unsigned subset, size_t rank);

// Whether the operation takes this dtype.
bool accepts(Op op, DType dtype);

// That of the error that it throws, if any.
template <class Call>
std::optional<ErrorCode> code_of(const Call& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.code();
  }
  return std::nullopt;
}

enum class Values : uint8_t {
  kNearOne,  // keeps products in range, and makes each rounding show
  kWild,     // also zeros, and magnitudes from the whole range of the type
  kAnyBits,  // also NaNs and infinities
};

// The same on every platform. A change to these means a rewrite of the table of results.
void fill_randomly(std::span<std::byte> bytes, DType dtype, Values values, Random& random);

// Random elements that end where an unreadable page begins, so that a stray read is a crash.
class Storage : public GuardedBytes {
 public:
  Storage(DType dtype, int64_t count, Values values, Random& random, int misalignment = 0);
};

struct Layout {
  static Layout contiguous(Sizes shape);
  // Sliced, flipped, broadcast and permuted at random.
  static Layout any(Random& random);

  Layout permuted(const Sizes& order) const;
  Dims byte_strides(DType dtype) const;

  Sizes shape;
  Sizes strides;  // in elements, like the next two
  int64_t offset = 0;
  int64_t stored = 0;  // how many lie behind it
};

struct Extras {
  // A mask that is broadcast at random, a NaN policy if the operation takes one, or both.
  static Extras skipping(Op op, const Storage& mask, const Sizes& shape, Random& random);

  std::optional<DType> result = {};
  NanPolicy nan_policy = NanPolicy::kPropagate;
  const Storage* mask = nullptr;
  DType mask_dtype = DType::kBool;
  bool inverts_mask = false;
  Layout mask_layout = {};  // of x's shape
};

// A block of any dtype and layout, somewhere in a larger tensor.
struct RandomShard {
  explicit RandomShard(Random& random);

  // `copy` is the storage's data, or a copy of it.
  Shard shard(const std::byte* copy) const;
  uint64_t sum_by_definition() const;

  DType dtype;
  Layout layout;
  Storage storage;
  Sizes corner;
  Sizes whole;
  uint64_t seed;
};

}  // namespace tenfold::testing
