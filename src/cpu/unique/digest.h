// Shortens a list of one-word keys by folding repeats into one entry, through hash tables.
#pragma once

#include "core/key_format.h"
#include "cpu/batches.h"
#include "cpu/team.h"

namespace tenfold::cpu {

// Each thread has a table in which a key replaces whatever was in its slot. That needs no probing,
// so no pattern of keys is slow, and hot keys are mostly there however many cold ones pass. A key
// that comes back after it was replaced gets another entry, later in the list.
class Digest {
 public:
  static constexpr int64_t kMostItems = INT32_MAX;

  // Gives up as soon as the items so far have needed more than `entries_per_item`.
  Digest(const ItemKeys& items, double entries_per_item, bool with_firsts, const Team& team);

  bool gave_up() const { return gave_up_; }

  // The keys of the entries, as uint64.
  ItemKeys keys() const;

  // For each entry, how many items it stands for, and the position of the first.
  uint32_t* weights() const { return weights_.data(); }
  const uint32_t* firsts() const { return firsts_.data(); }

  // Passes a pointer to each item's values[entry] through the stages, as in_batches() does. One
  // thread has all the items of an entry.
  template <class... Stages>
  void for_each_item(uint32_t* values, Stages... stages) const {
    team_.run(split_, [&](int64_t part, int64_t begin, int64_t end) {
      const auto read = [of_part = values + starts_[part], entries = entries_.data()](int64_t i) {
        return of_part + entries[i];
      };
      in_batches(begin, end, read, stages...);
    });
  }

 private:
  int64_t most_entries(int64_t items) const;
  void close_gaps();

  const Team& team_;
  double entries_per_item_;
  bool with_firsts_;
  Split split_;
  int64_t slots_;              // in each table
  int64_t room_;               // for the entries of each part
  Scratch<uint32_t> entries_;  // of each item, counted from the start of its part's
  Scratch<uint64_t> keys_;
  Scratch<uint32_t> weights_;
  Scratch<uint32_t> firsts_;
  Scratch<int64_t> starts_;  // of each part's entries
  int64_t count_ = 0;
  std::atomic<bool> gave_up_{false};
};

}  // namespace tenfold::cpu
