// Shares the values of a result out between threads, in tiles that fit the nearest cache.
#pragma once

#include <functional>

#include "cpu/sparse/backend.h"

namespace tenfold::sparse {

inline constexpr int64_t kTileElements = 512;

// Some columns of some rows of the result.
struct Tile {
  int64_t size() const { return rows * columns; }

  int64_t match, rows;
  int64_t column, columns;
};

// Visits tiles that cover the result. Each is whole rows, or part of one. Pass a std::cref, which
// needs no heap.
void for_each_tile(const Source& source, const Source* factor, const Tensor& result,
                   const cpu::Team& team, const std::function<void(Tile)>& visit);

}  // namespace tenfold::sparse
