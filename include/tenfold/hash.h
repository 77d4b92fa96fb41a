// Tensor hashes. docs/hashes.md defines them.
#pragma once

#include <string>
#include <string_view>

#include "tenfold/reduce.h"

namespace tenfold {

enum class HashMode : uint8_t {
  kXor,      // torch.hash_tensor's
  kOrdered,  // the number in the fingerprint of each slice, flattened
};

// Gives uint64. Takes no dtype, where or nan_policy.
inline Tensor hash_tensor(const View& x, const Options& options = {},
                          HashMode mode = HashMode::kXor, const Context& context = {}) {
  return reduce(mode == HashMode::kXor ? Op::kHashXor : Op::kHashOrdered, x, options, context);
}

// "tf1:" and 16 hex digits, which depend on the dtype, the shape and each element's bits.
std::string fingerprint(const View& x, uint64_t seed = 0, const Context& context = {});

// Whether a block of another dtype is refused, or rounded on the fly.
enum class Cast : bool { kRefuse, kRound };

// Builds the same string from shards, in any order.
class Fingerprint {
 public:
  // What some blocks add. It is plain data, and may come from another process.
  struct Share {
    uint64_t sum = 0;
    uint64_t position_checksum = 0;
    uint64_t elements = 0;
  };

  Fingerprint(const Dims& shape, DType dtype, uint64_t seed = 0);

  // For a type that tenfold lacks. Blocks are parts of its bytes, read as a row-major tensor of
  // `stored_shape` and `stored_dtype`.
  Fingerprint(std::string_view type_name, const Dims& shape, const Dims& stored_shape,
              DType stored_dtype, uint64_t seed = 0);

  // `offset` is the corner of a rectangular block, or the flat index at which a run begins.
  void update(const View& block, const Dims& offset, Cast cast = Cast::kRefuse,
              const Context& context = {}) {
    add(share_of(block, offset, cast, context));
  }
  void update(const View& block, int64_t offset, Cast cast = Cast::kRefuse,
              const Context& context = {}) {
    add(share_of(block, offset, cast, context));
  }

  // Throws unless the other has the same type, shape and seed.
  void merge(const Fingerprint& other);

  // Throws unless each element was added once.
  std::string hexdigest() const;

  // update() in two steps, of which many threads may take the first at once.
  Share share_of(const View& block, const Dims& offset, Cast cast = Cast::kRefuse,
                 const Context& context = {}) const;
  Share share_of(const View& block, int64_t offset, Cast cast = Cast::kRefuse,
                 const Context& context = {}) const;
  void add(const Share& share);

  const Share& added() const { return added_; }

 private:
  Dims shape_;  // these two are as stored
  DType dtype_;
  uint64_t seed_;
  uint64_t label_;
  Share added_;
};

}  // namespace tenfold
