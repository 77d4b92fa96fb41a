// Which elements of the reduced axes make up each group of a grouped call.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tenfold/operations.h"

namespace tenfold {

// The bytes of one, of any dtype.
using Element = std::array<std::byte, 16>;

// Each result of a group in which nothing was left.
using Blanks = std::array<Element, kMaxResults>;

// The elements are thought of as sorted by group, and a group is a run of those places. All of it
// has been checked, and is the call's own copy.
struct Groups {
  // The places from the end of the piece before. Each lies at a position `shift` further on.
  struct Piece {
    int64_t end;
    int64_t shift;
  };

  bool are_runs() const { return order == nullptr && pieces.empty(); }
  int64_t length_of(int64_t group) const { return starts[group + 1] - starts[group]; }

  int64_t count = 0;
  const int64_t* starts = nullptr;  // count + 1 places, on the host
  // For each place, the position along the plan's reduced axes; null if it is the place itself.
  const int64_t* order = nullptr;
  std::span<const Piece> pieces = {};  // or these, for a copy that has a single output
  // The order in the caller's x, of which the plan may have a sorted copy.
  const int64_t* positions = nullptr;
  Blanks blanks = {};
  bool fills = false;  // if not, only a group with no elements at all takes the blanks
};

constexpr bool is_position(Field field) {
  return field == Field::kIndex || field == Field::kFirstNonfinite;
}

}  // namespace tenfold
