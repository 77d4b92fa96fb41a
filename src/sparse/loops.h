// The bodies of the loops that every back end runs in the same way.
#pragma once

#include "sparse/plan.h"

namespace tenfold::sparse {

// Returns whether an index is out of range. `keys` may be null.
struct WriteOffset {
  TENFOLD_INLINE bool operator()(int64_t position) const {
    const int64_t offset = coordinates.offset(position, first, last);
    if (keys != nullptr) keys[position * step] = offset;
    return offset == Coordinates::kOutOfRange;
  }
  Coordinates coordinates;
  int first, last;
  int64_t* keys;
  int64_t step;
};

struct WriteRanks {
  TENFOLD_INLINE void operator()(int64_t group) const {
    const Runs::Run run = runs[group];
    for (int64_t i = 0; i < run.size; ++i) ranks[runs.position(run.begin + i)] = group;
  }
  Runs runs;
  int64_t* ranks;
};

// Leaves in `faults` an entry of the match whose hash is not its offset, if there is one.
struct HasWrongHash {
  TENFOLD_INLINE bool operator()(int64_t match) const {
    const Runs::Run run = runs[match];
    for (int64_t i = 0; i < run.size; ++i) {
      faults[match] = runs.position(run.begin + i);
      if (coordinates.offset(faults[match]) != hashes[faults[match]]) return true;
    }
    return false;
  }
  Coordinates coordinates;
  IndexRow hashes;
  Runs runs;
  int64_t* faults;
};

struct Fill {
  TENFOLD_INLINE void operator()(int64_t i) const { to[i] = value; }
  int64_t* to;
  int64_t value;
};

struct Scatter {
  TENFOLD_INLINE void operator()(int64_t i) const { to[places[i]] = from[i]; }
  int64_t* to;
  const int64_t* places;
  const int64_t* from;
};

struct CappedSum {
  TENFOLD_INLINE int64_t operator()(int64_t a, int64_t b) const {
    return a + b < kMostPairs ? a + b : kMostPairs;
  }
};

struct CountPairs {
  TENFOLD_INLINE void operator()(int64_t match) const {
    const int64_t rows = a[match].size;
    const int64_t columns = b[match].size;
    counts[match] = rows > kMostPairs / columns ? kMostPairs : rows * columns;
  }
  Runs a, b;
  int64_t* counts;
};

struct WritePair {
  TENFOLD_INLINE void operator()(int64_t pair) const {
    // Every match has at least one pair, so a pair's match is at most `surplus` before it. Without
    // duplicates there is nothing to search.
    const int64_t least = pair > surplus ? pair - surplus : 0;
    const int64_t most = pair < matches ? pair : matches - 1;
    const int64_t match =
        least + bisect(most - least, [&](int64_t i) { return ends[least + i] <= pair; });
    const int64_t number = match == 0 ? pair : pair - ends[match - 1];
    const Runs::Run run = b[match];
    a_positions[pair] = a.position(a[match].begin + number / run.size);
    b_positions[pair] = b.position(run.begin + number % run.size);
  }
  Runs a, b;
  int64_t matches;
  int64_t surplus;      // how many more pairs there are than matches
  const int64_t* ends;  // where each match's pairs end
  int64_t *a_positions, *b_positions;
};

// Finds the byte offset of a match in a dense operand.
struct Locate {
  TENFOLD_INLINE void operator()(int64_t match) const {
    const int64_t position = runs.first(match);
    int64_t offset = 0;
    for (int dim = 0; dim < coordinates.rank; ++dim) {
      const IndexRow& row = coordinates.rows[dim];
      offset += row.in_range(row[position]) * strides[dim];
    }
    offsets[match] = offset;
  }
  Coordinates coordinates;
  Array<int64_t, kMaxRank> strides;
  Runs runs;
  int64_t* offsets;
};

template <class Index>
struct CopyIndex {
  TENFOLD_INLINE void operator()(int64_t match) const {
    to[match] = static_cast<Index>(row.in_range(row[runs.first(match)]));
  }
  // For the CPU to prefetch.
  const std::byte* source(int64_t match) const { return row.data + runs.first(match) * row.stride; }

  IndexRow row;
  Runs runs;
  Index* to;
};

}  // namespace tenfold::sparse
