// A list of pairs that threads write in pieces, none knowing how long the others' will be.
#pragma once

#include "cpu/sparse/backend.h"

namespace tenfold::sparse {

struct Pair {
  int64_t first;
  int64_t second;
};

// A loop that keeps only some items shifts a mark for each into a word, and stores those
// afterwards. Storing as it goes would be slower: a load may wait until every earlier store has its
// address.
inline constexpr int64_t kMarks = 64;

// Calls visit(number) in order, for the marked ones of `count` items.
template <class Visit>
[[gnu::always_inline]] inline void for_each_mark(uint64_t marks, int64_t count, Visit visit) {
  for (marks <<= kMarks - count; marks != 0;) {
    const int number = std::countl_zero(marks);
    marks ^= uint64_t{1} << (kMarks - 1 - number);
    visit(number);
  }
}

class Pieces {
 public:
  Pieces(int64_t most_pairs, int64_t count, const CpuBackend& backend)
      : backend_(backend),
        count_(count),
        room_(most_pairs, backend.team.context),
        pieces_(count, backend.team.context) {}

  Pair* room(int64_t offset) const { return room_.data() + offset; }

  void close(int64_t piece, const Pair* begin, const Pair* end) const {
    pieces_[piece] = {begin, end - begin, 0};
  }

  // The second column gets room for `spare` more.
  Columns collect(int64_t spare = 0) const {
    int64_t total = 0;
    for (int64_t i = 0; i < count_; ++i) {
      pieces_[i].start = std::exchange(total, total + pieces_[i].size);
    }
    Columns columns{total, new_integers(backend_, total), new_integers(backend_, total + spare)};
    const cpu::Team& team = backend_.team;
    const auto workers = static_cast<int>(team.split(total).parts);
    cpu::parallel_for(team.context, workers, count_, [&](int /*worker*/, int64_t index) {
      const Piece piece = pieces_[index];
      int64_t* first = integers(columns.first) + piece.start;
      int64_t* second = integers(columns.second) + piece.start;
      for (int64_t i = 0; i < piece.size; ++i) {
        first[i] = piece.pairs[i].first;
        second[i] = piece.pairs[i].second;
      }
    });
    return columns;
  }

 private:
  struct Piece {
    const Pair* pairs;
    int64_t size;
    int64_t start;
  };

  const CpuBackend& backend_;
  int64_t count_;
  cpu::Scratch<Pair> room_;
  cpu::Scratch<Piece> pieces_;
};

// Joins what fill(begin, end, pairs) writes for parts of [0, count): at most a pair for each
// number. It returns the end of its pairs.
template <class Fill>
Columns select_pairs(int64_t count, const CpuBackend& backend, const Fill& fill,
                     int64_t spare = 0) {
  const cpu::Split split = backend.team.split(count);
  const Pieces pieces(count, split.parts, backend);
  backend.team.run(split, [&](int64_t part, int64_t begin, int64_t end) {
    pieces.close(part, pieces.room(begin), fill(begin, end, pieces.room(begin)));
  });
  return pieces.collect(spare);
}

}  // namespace tenfold::sparse
