// What a Partial holds.
#pragma once

#include <map>

#include "ops/partial/blocks.h"

namespace tenfold {

struct Partial::Contents {
  static constexpr uint64_t kSpoilt = UINT64_MAX / 2;  // as the number of elements

  explicit Contents(const partial::Subject& what);

  // Adds to some of the subject's outputs.
  void add(const partial::Box& box, partial::States&& states);
  void add(const partial::Box& box, const partial::States& states);
  void add(const partial::BlockReader& reader, const partial::BlockReader::Tile& tile);

  // Calls `change`, and counts its elements. If it throws, finish() refuses what it has left.
  void count(uint64_t more, uint64_t checksum, const std::function<void()>& change);

  // The states of all the outputs, merged from every tile.
  partial::States gathered() const;

  const partial::Subject subject;
  const std::shared_ptr<const partial::Rule> rule;
  // With a fill_value, a state ends with one more word: how many elements were kept.
  const std::vector<uint64_t> nothing;
  // Of the blocks so far, as a Fingerprint keeps them.
  uint64_t elements = 0;
  uint64_t position_checksum = 0;
  // Blocks with the same outputs share a tile. Tiles may overlap.
  std::map<partial::Box, partial::States> tiles;
  int64_t held_outputs = 0;

 private:
  void clear(partial::States& states, int64_t first, int64_t count) const;
  void merge(partial::States& a, int64_t first_of_a, const partial::States& b, int64_t first_of_b,
             int64_t count) const;
};

}  // namespace tenfold
