// How selection reads its input: the keys of a call, and tiles of its slices.
#pragma once

#include "cpu/parallel.h"
#include "cpu/reduce/load/stager.h"
#include "cpu/select/kernels.h"
#include "cpu/select/select.h"
#include "cpu/workers.h"

namespace tenfold::cpu {

// What all threads know about a call's input.
struct Input : Slices {
  explicit Input(const Slices& slices);

  // How many slices to stage together, so that whole cache lines are used.
  int64_t panel() const;

  // How many elements of each of those to stage at a time.
  int64_t staged_length() const;
  // How many whole slices to stage at a time, for bands of this width.
  int64_t slices_of_band_tile(int64_t width, int threads) const;

  bool keeps(int64_t slice, int64_t position) const;  // whether the mask does
  const std::byte* element(int64_t slice, int64_t position) const;

  // The key of the greatest element that the type can hold, NaNs aside.
  int64_t highest_key() const;
  // No key is lower than this.
  int64_t lowest_key() const { return int64_t{-1} << (8 * bytes - 1); }

  Isa isa;
  int bytes;  // of an element
  bool is_in_place;
  KeyRule rule;  // ascending, with -0 below +0 and NaNs last
};

template <class Key>
struct KeyedInput : Input {
  explicit KeyedInput(const Slices& slices)
      : Input(slices),
        elements(element_kernels<Key>(recipe.source, isa)),
        keys(element_kernels<Key>(dtype_of<Key>(), isa)),
        select(select_kernels<Key>(isa)) {}

  const ElementKernels<Key>& elements;
  const ElementKernels<Key>& keys;  // these read keys as if they were elements
  const SelectKernels<Key>& select;
};

// One thread's tile. A skipped element is read as the recipe's filler.
class Reader {
 public:
  // A tile that is read in place may have more elements.
  Reader(const Input& input, Arena& arena, int64_t most_slices, int64_t most_elements,
         bool as_columns = false);

  void load(Stretch slices, Stretch elements);

  // These count slices from the tile's first.
  Run row(int64_t slice) const;
  const std::byte* column(int64_t slice) const { return stage_ + slice * input_.bytes; }
  int64_t column_pitch() const { return tile_.outputs.length * input_.bytes; }

  // Counts what `where` has kept of each slice. The list is null without a mask.
  const double* count_kept() const;

 private:
  const Input& input_;
  bool stages_;
  Stager stager_;
  std::byte* stage_;
  double* kept_;
  Tile tile_;
};

// Calls run(slices) of a thread's Worker for each tile. Workers are made from the input, the number
// of slices in a tile, and the arguments.
template <class Worker, class Call, class... Arguments>
void run_tiles(const Call& call, int threads, int64_t tile, const Arguments&... arguments) {
  const int64_t tiles = divide_up(call.plan.outputs, tile);
  const int64_t batch = divide_up(tiles, 16 * int64_t{threads});
  const Workers<Worker> workers(std::min<int64_t>(threads, tiles), call.context, call, tile,
                                arguments...);
  parallel_for(call.context, threads, divide_up(tiles, batch), [&](int worker, int64_t task) {
    const auto [first, count] = nth_stretch(task, batch, tiles);
    for (int64_t number = first; number < first + count; ++number)
      workers[worker].run(nth_stretch(number, tile, call.plan.outputs));
  });
}

}  // namespace tenfold::cpu
