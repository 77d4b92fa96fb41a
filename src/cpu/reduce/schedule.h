// Chooses the kernel shape for a plan, and the sizes of the pieces that it is cut into. No choice
// made here changes a result.
#pragma once

#include "core/plan.h"
#include "cpu/reduce/kernels.h"
#include "cpu/reduce/tuning.h"

namespace tenfold::cpu {

// Whether vectors load neighbouring outputs, or neighbouring elements of one output.
enum class Shape : uint8_t { kColumns, kRows };

// How a slab is reduced without a copy; see walker_lines.cc.
struct Lines {
  int64_t group = 0;  // 0 if it is not
  size_t axis = 0;    // the contiguous one, among the reduced axes
  int64_t length = 0;
  int64_t width = 0;   // the most lines in one call of the kernel
  int64_t states = 0;  // the most that a slab needs
};

struct Schedule {
  Schedule(const Plan& plan, const Recipe& recipe, const Kernels& kernels, int threads,
           const Tuning& tuning);

  Shape shape = Shape::kRows;
  bool packed = false;      // everything is first gathered into scratch, in the shape's layout
  bool masks_rows = false;  // columns are read in place, as the mask keeps or skips whole rows
  bool tiny_rows = false;   // they lie back to back, so short that neighbours make the best lanes
  // If the logical order runs across memory, this many elements of each output are transposed into
  // scratch at a time.
  int64_t slab = 0;
  Lines lines;

  bool from_memory = false;  // too large for the cache, so that looking far ahead pays

  // A panel is the outputs that are reduced side by side.
  int64_t panel = 1;
  bool spread = false;  // its outputs come from kStreams distant ranges
  // A panel with at most `split_outputs` cuts `split_length` elements or more into kStreams
  // subtrees, to fill the lanes and to keep memory busy.
  int64_t split_outputs = 0;
  int64_t split_length = 0;

  // A task reduces `block` elements, a power of two unless it is all, for `chunk` outputs.
  int workers = 1;
  int64_t chunk = 0;
  int64_t block = 0;

  int64_t lanes = 0;  // the most that are in use at once
  int64_t stage = 0;  // elements of scratch for packing

 private:
  struct Traits;
  void choose_shape(const Traits& traits);
  void try_lines(const Traits& traits);
  void size_columns(const Traits& traits);
  void size_rows(const Traits& traits);
  void share_out(const Traits& traits, int threads);
};

}  // namespace tenfold::cpu
