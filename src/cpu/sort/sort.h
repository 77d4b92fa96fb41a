// A stable sort of keys of any width, which also finds the groups of equal items.
#pragma once

#include "cpu/sort/records.h"
#include "cpu/team.h"

namespace tenfold::cpu {

// Takes time linear in the size of the keys, and 17 bytes an item.
class SortedKeys {
 public:
  // The window is an exact one, of the first words.
  SortedKeys(const ItemKeys& keys, const Window& window, const Team& team);

  // The records give the items' positions in sorted order, and each head begins a group.
  Segment segment() const { return segment_; }

  // Whether the keys fit the records. If so, the window turns their codes back into keys.
  bool holds_keys() const { return holds_keys_; }
  const Window& window() const { return window_; }

  // Room for as many records, which the sort has finished with.
  Record* spare() const { return records_.data() + segment_.count; }

 private:
  Scratch<Record> records_;  // and then the spare room
  Scratch<uint8_t> heads_;
  Segment segment_;
  Window window_;
  bool holds_keys_;
};

}  // namespace tenfold::cpu
