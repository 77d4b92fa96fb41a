// What the sort moves around.
#pragma once

#include <bit>
#include <cstdint>

#include "cpu/sort/window.h"

namespace tenfold::cpu {

// An item's code above its position. Records in ascending order are thus in stable order.
using Record = uint64_t;

// A field of bits in a record.
struct Digit {
  int64_t values() const { return int64_t{1} << bits; }
  uint64_t of(Record record) const { return record >> shift & (values() - 1); }

  int shift;
  int bits;
};

// A record, and where it is to go.
struct Placed {
  Record record;
  int64_t index;
};

struct RecordLayout {
  explicit RecordLayout(int64_t items)
      : position_bits(static_cast<int>(std::bit_width(static_cast<uint64_t>(items) | 1))) {}

  Window fit(const Window& window) const { return window.within(64 - position_bits); }

  Record record(uint64_t code, int64_t position) const {
    return code << position_bits | static_cast<uint64_t>(position);
  }
  uint64_t code(Record record) const { return record >> position_bits; }
  int64_t position(Record record) const {
    return static_cast<int64_t>(record & ((uint64_t{1} << position_bits) - 1));
  }

  int position_bits;
};

// Some records, and for each a byte that a sort sets to 1 at the head of each run of equal codes,
// and to 0 elsewhere. Before a sort, records with equal codes must be in order of position.
struct Segment {
  Segment part(int64_t begin, int64_t end) const {
    return {records + begin, heads + begin, end - begin, layout};
  }

  int64_t position(int64_t i) const { return layout.position(records[i]); }

  // The first head at `from` or after it, or else `count`.
  int64_t next_head(int64_t from) const {
    const void* found = std::memchr(heads + from, 1, static_cast<size_t>(count - from));
    return found != nullptr ? static_cast<const uint8_t*>(found) - heads : count;
  }

  Record* records;
  uint8_t* heads;
  int64_t count;
  RecordLayout layout;
};

}  // namespace tenfold::cpu
