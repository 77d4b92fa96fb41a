// Compressed operands for every back end: their offsets are checked, and can be expanded to
// indices.
#pragma once

#include "sparse/keys.h"
#include "sparse/plan.h"

namespace tenfold::sparse {

struct CopyOffset {
  TENFOLD_INLINE void operator()(int64_t line) const { to[line] = from[line]; }
  IndexRow from;
  int64_t* to;
};

struct IsWrongOffset {
  TENFOLD_INLINE bool operator()(int64_t line) const {
    const int64_t least = line == lines ? entries : line > 0 ? offsets[line - 1] : 0;
    return offsets[line] < least || offsets[line] > (line > 0 ? entries : 0);
  }
  const int64_t* offsets;
  int64_t lines;
  int64_t entries;
};

template <class Index>
struct WriteLine {
  TENFOLD_INLINE void operator()(int64_t line) const {
    const int64_t end = offsets[line + 1];
    for (int64_t i = offsets[line]; i < end; ++i) to[i] = static_cast<Index>(line);
  }
  const int64_t* offsets;
  Index* to;
};

template <class Index>
struct FindOffset {
  TENFOLD_INLINE void operator()(int64_t line) const {
    to[line] = static_cast<Index>(bisect(entries, [&](int64_t i) { return lines[i] < line; }));
  }
  const Index* lines;  // of each entry, in order
  int64_t entries;
  Index* to;
};

// A copy as int64, on which addresses may rest: no other thread can change it.
template <class Backend>
Tensor checked_offsets(const Backend& backend, const Side& side, const Lines& lines) {
  Tensor copy = new_integers(backend, lines.count + 1);
  backend.for_each(copy.size(), CopyOffset{lines.offsets, integers(copy)});
  const int64_t line =
      backend.find(copy.size(), IsWrongOffset{integers(copy), lines.count, side.coordinates.count});
  if (line == copy.size()) return copy;
  int64_t offset = 0;
  backend.read(&offset, integers(copy) + line, sizeof offset);
  refuse_offset(side, line, offset);
}

// Gives a compressed operand's coordinates the array that they lack, and returns it.
template <class Backend>
Tensor expand(const Backend& backend, Side& side, const Lines& lines) {
  Tensor offsets = checked_offsets(backend, side, lines);
  IndexRow& row = side.coordinates.rows[lines.dim];
  return with_index_type(row.bytes == 4, [&]<class Index>(Index /*type*/) {
    Tensor expanded = backend.tensor(dtype_of<Index>(), {side.coordinates.count});
    backend.for_each(lines.count,
                     WriteLine<Index>{integers(offsets), static_cast<Index*>(expanded.data())});
    row.data = static_cast<const std::byte*>(expanded.data());
    row.stride = row.bytes;
    return expanded;
  });
}

}  // namespace tenfold::sparse
