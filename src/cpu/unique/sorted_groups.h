// Reads sorted records as groups, on all threads.
#pragma once

#include "cpu/batches.h"
#include "cpu/sort/sort.h"
#include "cpu/unique/groups.h"

namespace tenfold::cpu {

class SortedGroups {
 public:
  SortedGroups(const SortedKeys& keys, const Team& team);

  int64_t count() const { return count_; }

  // Calls visit(first group, first record, block) for all groups. A block has keys only if the
  // records hold them. Also lists the records' positions unless that is null, which saves a pass
  // over them.
  template <class Visit>
  void describe(int32_t* positions, const Visit& visit) const {
    team_.run(split_, [&](int64_t part, int64_t begin, int64_t end) {
      int64_t group = first_groups_[part];
      GroupBlock block;
      for_each_block(begin, end, [&](int64_t first, int64_t count) {
        if (positions != nullptr) list_positions(first, count, positions);
        const int64_t head = fill(first, count, block);
        if (block.count > 0) visit(group, head, block);
        group += block.count;
      });
    });
  }

  // Stores each record's group at its position.
  template <class T>
  void write_inverse(T* inverse) const {
    team_.run(split_, [&](int64_t part, int64_t begin, int64_t end) {
      const Segment piece = sorted_.part(begin, end);
      int64_t group = first_groups_[part] - 1;
      const auto read = [&](int64_t i) {
        __builtin_prefetch(inverse + piece.position(std::min(i + kLookAhead, piece.count - 1)), 1);
        group += piece.heads[i];
        return std::pair(inverse + piece.position(i), static_cast<T>(group));
      };
      in_batches(0, piece.count, read,
                 [](int64_t /*i*/, auto store) { *store.first = store.second; });
    });
  }

 private:
  void list_positions(int64_t begin, int64_t count, int32_t* positions) const;

  // With the groups whose heads are among these records. Returns the first of those heads.
  int64_t fill(int64_t begin, int64_t count, GroupBlock& block) const;

  Segment sorted_;
  Window window_;
  const Team& team_;
  Split split_;
  Scratch<int64_t> first_groups_;  // of each part
  int64_t count_;
};

}  // namespace tenfold::cpu
