// Where a thread keeps the subtrees that wait for their siblings, one for each level.
#pragma once

#include "gpu/kernels/prelude.h"

namespace tenfold::TENFOLD_TARGET {

// What a thread stores in its own memory ends up in the device's main memory, and takes bandwidth
// from the input. So the lowest levels, which see nearly all of the stores, are in shared memory.
template <class Item, int kLevels>
class Stack {
  using Words = WordsOf<Item>;
  static constexpr int kSharedBytes = 160;  // for each thread; a group may have 48 KiB in all
  static constexpr int kShared =
      std::clamp<int>(kSharedBytes / sizeof(Words), 1, std::min(kLevels, 5));

 public:
  using Upper = Array<Item, std::max(1, kLevels - kShared)>;

  // The upper levels are apart, since an object with a variable index stays in memory as a whole.
  TENFOLD_DEVICE Stack(const Thread& thread, Upper& upper)
      : words_(reinterpret_cast<uint32_t*>(thread.shared<Array<Words, kShared>>()) + thread.index),
        upper_(upper) {}

  TENFOLD_DEVICE void put(int level, const Item& item) {
    if (kLevels > kShared && level >= kShared) {
      upper_[level - kShared] = item;
      return;
    }
    const auto words = reinterpreted<Words>(item);
    TENFOLD_UNROLL
    for (int i = 0; i < Words::kSize; ++i) words_[offset(level, i)] = words[i];
  }

  // Level 0 can also be read from the thread that is `distance` further on.
  TENFOLD_DEVICE Item get(int level, int distance = 0) const {
    if (kLevels > kShared && level >= kShared) return upper_[level - kShared];
    Words words;
    TENFOLD_UNROLL
    for (int i = 0; i < Words::kSize; ++i) words[i] = words_[offset(level, i) + distance];
    return reinterpreted<Item>(words);
  }

 private:
  // Neighbouring threads have neighbouring words, which lie in different banks.
  TENFOLD_DEVICE static int offset(int level, int word) {
    return (level * Words::kSize + word) * kGroupSize;
  }

  uint32_t* words_;
  Upper& upper_;
};

}  // namespace tenfold::TENFOLD_TARGET
