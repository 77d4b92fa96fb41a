// What a Partial holds.
#pragma once

#include <map>

#include "ops/partial/states.h"
#include "tenfold/partial.h"

namespace tenfold {

struct Partial::Contents {
  explicit Contents(const partial::Subject& what) : subject(what) {}

  // For some of the subject's outputs.
  void add(const partial::Box& box, std::unique_ptr<partial::States> states);

  // The states of all of them, merged from every tile.
  std::unique_ptr<partial::States> gathered() const;

  const partial::Subject subject;
  // Of the blocks so far, as a Fingerprint keeps them.
  uint64_t elements = 0;
  uint64_t position_checksum = 0;
  // Blocks with the same outputs share a tile. Tiles may overlap.
  std::map<partial::Box, std::unique_ptr<partial::States>> tiles;
  int64_t held_outputs = 0;
};

}  // namespace tenfold
