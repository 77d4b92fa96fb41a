// A stable sort of keys of any width, which also finds the groups of equal items.
#pragma once

#include "cpu/unique/records.h"
#include "cpu/unique/team.h"

namespace tenfold::cpu {

// Of the first word of each key.
Bounds find_bounds(const Keys& keys, const Team& team);

// Takes time linear in the size of the keys, and 17 bytes an item.
class SortedKeys {
 public:
  SortedKeys(const Keys& keys, const Bounds& bounds, const Team& team);

  // The records give the items' positions in sorted order, and each head begins a group.
  Segment segment() const { return segment_; }

  // Turns the records' codes back into keys; null if those were too wide for a record.
  const Window* window() const { return holds_keys_ ? &window_ : nullptr; }

  // Room for as many records, which the sort has finished with.
  Record* spare() const { return spare_.data(); }

 private:
  Scratch<Record> records_;
  Scratch<Record> spare_;
  Scratch<uint8_t> heads_;
  Segment segment_;
  Window window_;
  bool holds_keys_;
};

}  // namespace tenfold::cpu
