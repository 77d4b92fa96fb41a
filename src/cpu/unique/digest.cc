#include "cpu/unique/digest.h"

#include "cpu/sort/codes.h"

namespace tenfold::cpu {
namespace {

constexpr int64_t kFewestSlots = 4;
constexpr int64_t kMostSlots = int64_t{1} << 16;
constexpr int64_t kItemsPerSlot = 16;

// One multiplication would leave keys with certain strides crowding into a few slots.
constexpr uint64_t mix(uint64_t key) {
  key *= 0xD6E8FEB86659FD93;
  return (key ^ key >> 32) * 0x9E3779B97F4A7C15;
}

struct Slot {
  uint64_t key;
  uint32_t entry;
  uint32_t weight;  // so far
};

// Where one part's entries go.
struct EntryLists {
  uint64_t* keys;
  uint32_t* weights;
  uint32_t* firsts;  // or null
};

class HashTable {
 public:
  // An empty slot has a key that belongs in another, and an entry that is never used.
  HashTable(Slot* slots, int64_t count, EntryLists lists, uint32_t unused_entry)
      : slots_(slots),
        count_(count),
        shift_(64 - std::countr_zero(static_cast<uint64_t>(count))),
        lists_(lists) {
    static_assert(mix(0) == 0 && mix(1) > UINT64_MAX / kFewestSlots);
    std::fill_n(slots, count, Slot{0, unused_entry, 0});
    slots[0].key = 1;
  }

  int64_t entry_count() const { return next_entry_; }

  // Hits and misses come in no order that a branch could predict, so each has a loop of its own.
  void add(const ItemKeys& items, int64_t begin, int64_t count, uint32_t* entries,
           const Team& team) {
    Block<uint64_t> keys;
    Block<Slot*> places;
    for_each_code(items, Window(), team, begin, begin + count,
                  [&keys, &places, begin, slots = slots_, shift = shift_](int64_t i, uint64_t key) {
                    keys[i - begin] = key;
                    __builtin_prefetch(places[i - begin] = slots + (mix(key) >> shift), 1);
                  });

    Block<int64_t> missed;
    int64_t misses = 0;
    const auto look_up = [&](int64_t i) {
      entries[i] = places[i]->entry;
      return places[i]->key == keys[i];
    };
    in_batches(0, count, look_up, [&](int64_t i, bool hit) {
      missed[misses] = i;
      misses += !hit;
    });
    for (int64_t i = 0; i < count; ++i) places[i]->weight += places[i]->key == keys[i];

    Block<Slot> replaced;
    int64_t added = 0;
    for (int64_t k = 0; k < misses; ++k) {
      const int64_t i = missed[k];
      Slot& slot = *places[i];
      if (slot.key != keys[i]) {  // else an earlier miss has added it
        replaced[added++] = slot;
        replace(slot, keys[i], begin + i);
      }
      entries[i] = slot.entry;
      ++slot.weight;
    }
    in_batches(0, added, elements_of(replaced.data()),
               [this](int64_t /*i*/, Slot slot) { retire(slot); });
  }

  void flush() const {
    for (int64_t i = 0; i < count_; ++i) retire(slots_[i]);
  }

 private:
  void retire(const Slot& slot) const { lists_.weights[slot.entry] = slot.weight; }

  void replace(Slot& slot, uint64_t key, int64_t position) {
    slot = {key, static_cast<uint32_t>(next_entry_), 0};
    if (lists_.firsts != nullptr) lists_.firsts[next_entry_] = static_cast<uint32_t>(position);
    lists_.keys[next_entry_++] = key;
  }

  Slot* slots_;
  int64_t count_;
  int shift_;
  EntryLists lists_;
  int64_t next_entry_ = 0;
};

int64_t slots_for(int64_t items) {
  const auto wanted = std::bit_floor(static_cast<uint64_t>(items / kItemsPerSlot));
  return std::clamp(static_cast<int64_t>(wanted), kFewestSlots, kMostSlots);
}

}  // namespace

Digest::Digest(const ItemKeys& items, double entries_per_item, bool with_firsts, const Team& team)
    : team_(team),
      entries_per_item_(entries_per_item),
      with_firsts_(with_firsts),
      split_(team.split(items.count)),
      slots_(slots_for(split_.begin(1))),
      room_(most_entries(split_.begin(1)) + kBlock + 1),
      entries_(items.count, team.context),
      keys_(split_.parts * room_, team.context),
      weights_(split_.parts * room_, team.context),
      firsts_(with_firsts ? split_.parts * room_ : 0, team.context),
      starts_(split_.parts, team.context) {
  const Scratch<Slot> slots(split_.parts * slots_, team.context);
  team.run(split_, [&](int64_t part, int64_t begin, int64_t end) {
    const int64_t start = part * room_;
    HashTable table(&slots[part * slots_], slots_,
                    {&keys_[start], &weights_[start], with_firsts ? &firsts_[start] : nullptr},
                    static_cast<uint32_t>(room_ - 1));
    for (int64_t next = begin; next < end && !gave_up_;) {
      const int64_t count = std::min(kBlock, end - next);
      table.add(items, next, count, &entries_[next], team);
      next += count;
      if (table.entry_count() > most_entries(next - begin)) gave_up_ = true;
    }
    if (!gave_up_) table.flush();
    starts_[part] = table.entry_count();
  });
  if (!gave_up_) close_gaps();
}

ItemKeys Digest::keys() const {
  return {reinterpret_cast<const std::byte*>(keys_.data()), count_,
          KeyFormat(DType::kUInt64, 1, true)};
}

// A table that is still filling up misses more often.
int64_t Digest::most_entries(int64_t items) const {
  return slots_ / 4 + static_cast<int64_t>(entries_per_item_ * static_cast<double>(items));
}

// Turns each part's number of entries into its start.
void Digest::close_gaps() {
  for (int64_t part = 0; part < split_.parts; ++part) {
    const int64_t size = std::exchange(starts_[part], count_);
    const auto move = [&](auto* array) {
      if (part > 0) std::memmove(array + count_, array + part * room_, size * sizeof(*array));
    };
    move(keys_.data());
    move(weights_.data());
    if (with_firsts_) move(firsts_.data());
    count_ += size;
  }
}

}  // namespace tenfold::cpu
