// A hash table that numbers 64-bit keys in the order in which it first sees them.
#pragma once

#include <span>

#include "cpu/unique/team.h"

namespace tenfold::cpu {

// It grows inside memory that it is given, so a task can use one.
class Dictionary {
 public:
  static int64_t slots_for(int64_t most_keys);

  Dictionary(uint64_t* keys, int64_t most_keys, uint32_t* slots);

  // Returns false, and is then of no more use, if it overflows or if the keys collide so often
  // that it would take more than linear time.
  bool number(const uint64_t* keys, int64_t count, uint32_t* numbers);

  int64_t size() const { return size_; }

  // The keys whose products with this are small all want the first slot.
  static constexpr uint64_t kMultiplier = 0xD6E8FEB86659FD93;

 private:
  bool find_or_add(uint64_t key, uint32_t& number);
  bool resize(int64_t slots);
  uint64_t next_slot(uint64_t slot);

  uint64_t* keys_;
  int64_t most_keys_;
  uint32_t* slots_;  // a number plus one, or zero
  int64_t size_ = 0;
  int64_t slot_count_ = 0;
  int shift_ = 0;
  int64_t probes_left_;
};

// Guesses from a sample how many distinct first words there are. Skew makes it guess too low.
int64_t estimate_distinct(const Keys& keys, const Team& team);

}  // namespace tenfold::cpu
