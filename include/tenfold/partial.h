// A reduction in progress, which takes its tensor block by block. docs/clusters.md has the rules.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "tenfold/reduce.h"

namespace tenfold {

// The arrays that go with one block.
struct BlockOptions {
  std::optional<View> where = {};    // broadcast to the block
  std::optional<View> weights = {};  // likewise
  std::optional<View> by = {};       // an id for each reduced position of the block
  std::optional<View> offsets = {};  // the whole tensor's
};

// Blocks may come in any order, and from any device or process. It holds a small state, in the
// host's heap, for each output that they have touched. A call that is refused changes nothing.
class Partial {
 public:
  // For a tensor of this shape and dtype. Arrays go with their blocks, and not in the options.
  // There, `groups` makes it grouped, and `weights` weighted: a View of which only the dtype is
  // read. Float sums and means without weights are always exact.
  Partial(Op op, const Dims& shape, DType dtype, const Options& options = {});

  Partial(const Partial& other);
  Partial(Partial&& other) noexcept;
  Partial& operator=(Partial other) noexcept;
  ~Partial();

  // Adds the rectangular block whose corner is `offset`. For a block on a device, which can have no
  // groups or weights, it waits for the stream.
  void add(const View& block, const Dims& offset, const BlockOptions& options,
           const Context& context = {});

  // The same with at most a mask.
  void update(const View& block, const Dims& offset, const std::optional<View>& where = {},
              const Context& context = {}) {
    add(block, offset, {.where = where}, context);
  }

  // The same reduction with no blocks. Threads may call it at once, even during a merge.
  Partial blank() const;

  // Likewise, of that block alone.
  Partial of_block(const View& block, const Dims& offset, const std::optional<View>& where = {},
                   const Context& context = {}) const {
    Partial alone = blank();
    alone.update(block, offset, where, context);
    return alone;
  }

  // Adds the other's blocks. Throws unless it has the same operation, tensor and options.
  void merge(const Partial& other);
  void merge(Partial&& other);

  // The operation's results, on the CPU. Throws unless each element was added once.
  std::vector<Tensor> finish() const;

  // The same without that check: an element that has not been added counts as skipped.
  std::vector<Tensor> so_far() const;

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
