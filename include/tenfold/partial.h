// A reduction in progress, which takes its tensor block by block. docs/clusters.md has the rules.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "tenfold/reduce.h"

namespace tenfold {

// Blocks may come in any order, and from any device or process. It holds a small state, in the
// host's heap, for each output that they have touched. A call that is refused changes nothing.
class Partial {
 public:
  // For a tensor of this shape and dtype. A mask goes with its block, not in the options. Float
  // sums and means are always exact.
  Partial(Op op, const Dims& shape, DType dtype, const Options& options = {});

  Partial(const Partial& other);
  Partial(Partial&& other) noexcept;
  Partial& operator=(Partial other) noexcept;
  ~Partial();

  // Adds the rectangular block whose corner is `offset`. `where` is broadcast to the block. For a
  // block on a device, it waits for the stream.
  void update(const View& block, const Dims& offset, const std::optional<View>& where = {},
              const Context& context = {}) {
    merge(of_block(block, offset, where, context));
  }

  // The same reduction of that block alone. Threads may call it at once, even during a merge.
  Partial of_block(const View& block, const Dims& offset, const std::optional<View>& where = {},
                   const Context& context = {}) const;

  // Adds the other's blocks. Throws unless it has the same operation, tensor and options.
  void merge(Partial other);

  // The operation's results, on the CPU. Throws unless each element was added once.
  std::vector<Tensor> finish() const;

  // Any later release can load what this one saves. Damaged bytes throw.
  std::vector<std::byte> save() const;
  static Partial load(std::span<const std::byte> saved);

  Op op() const;
  const Dims& shape() const;
  DType dtype() const;
  const Options& options() const;  // with the axes listed in order, and the result's dtype named
  size_t held_bytes() const;

 private:
  struct Contents;
  explicit Partial(std::unique_ptr<Contents> contents);

  std::unique_ptr<Contents> contents_;
};

}  // namespace tenfold
