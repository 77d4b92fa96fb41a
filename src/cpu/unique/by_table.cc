#include "cpu/sort/codes.h"
#include "cpu/unique/strategies.h"

namespace tenfold::cpu {
namespace {

// Each part of the items has tables of its own, so this many slots in all bound the memory.
constexpr int64_t kSlotsPerItem = 2;

// Enough parts for 32-bit counts, and beyond that one a thread, while their tables are not too big.
Split split_items(int64_t items, int64_t slots, const Team& team) {
  const int64_t wanted = std::min(team.split(items).parts, kSlotsPerItem * items / slots);
  return {items, std::max(wanted, items / UINT32_MAX + 1)};
}

class Table {
 public:
  Table(const ItemKeys& keys, Window window, Groups& groups, const Team& team)
      : keys_(keys),
        window_(window),
        groups_(groups),
        team_(team),
        slots_(static_cast<int64_t>(window.last_code) + 1),
        items_(split_items(keys.count, slots_, team)),
        pitch_(slots_ + (items_.parts > 1 ? kCacheLine : 0)),
        needs_first_(groups.needs_first()),
        counts_(items_.parts * pitch_, team.context),
        firsts_(needs_first_ ? items_.parts * pitch_ : 0, team.context),
        codes_(groups.request().positions ? keys.count : 0, team.context) {}

  void run() const {
    team_.run(items_,
              [this](int64_t part, int64_t begin, int64_t end) { tally(part, begin, end); });
    collect();
    if (int64_t* inverse = data_of<int64_t>(groups_.inverse)) {
      team_.share(keys_.count, [&](int64_t begin, int64_t end) {
        for_each_code(
            keys_, window_, team_, begin, end,
            [inverse, ranks = counts(0)](int64_t i, uint64_t code) { inverse[i] = ranks[code]; });
      });
    }
    if (int32_t* positions = data_of<int32_t>(groups_.positions)) {
      team_.run(items_, [&](int64_t part, int64_t begin, int64_t end) {
        in_batches(
            begin, end, elements_of(codes_.data()),
            [cursors = counts(part)](int64_t /*i*/, uint16_t code) { return cursors[code]++; },
            list_position(positions));
      });
    }
  }

 private:
  uint32_t* counts(int64_t part) const { return counts_.data() + part * pitch_; }
  uint32_t* firsts(int64_t part) const { return firsts_.data() + part * pitch_; }

  void tally(int64_t part, int64_t begin, int64_t end) const {
    uint32_t* count = counts(part);
    std::fill_n(count, slots_, 0);
    if (groups_.request().positions) {
      const auto keep = [codes = codes_.data()](int64_t i, uint64_t code) {
        return codes[i] = static_cast<uint16_t>(code);
      };
      return for_each_code(keys_, window_, team_, begin, end, keep,
                           [count](int64_t /*i*/, uint16_t code) { ++count[code]; });
    }
    if (!needs_first_) {
      return for_each_code(keys_, window_, team_, begin, end,
                           [count](int64_t /*i*/, uint64_t code) { ++count[code]; });
    }
    uint32_t* first = firsts(part);
    std::fill_n(first, slots_, UINT32_MAX);
    for_each_code(keys_, window_, team_, begin, end, [=](int64_t i, uint64_t code) {
      ++count[code];
      first[code] = std::min(first[code], static_cast<uint32_t>(i - begin));
    });
  }

  void add_up(int64_t slot, int64_t count, Block<int64_t>& sizes) const {
    std::copy_n(counts(0) + slot, count, sizes.data());
    for (int64_t part = 1; part < items_.parts; ++part) {
      const uint32_t* more = counts(part) + slot;
      for (int64_t i = 0; i < count; ++i) sizes[i] += more[i];
    }
  }

  // Makes a group of each slot that is not empty.
  void collect() const {
    const Split split = team_.split(slots_);
    const Scratch<int64_t> first_groups(split.parts, team_.context);
    const Scratch<int64_t> first_items(split.parts, team_.context);
    team_.run(split, [&](int64_t part, int64_t begin, int64_t end) {
      int64_t groups = 0;
      int64_t items = 0;
      Block<int64_t> sizes;
      for_each_block(begin, end, [&](int64_t slot, int64_t count) {
        add_up(slot, count, sizes);
        for (int64_t i = 0; i < count; ++i) {
          groups += sizes[i] != 0;
          items += sizes[i];
        }
      });
      first_groups[part] = groups;
      first_items[part] = items;
    });
    counts_to_starts(first_items.data(), split.parts);
    groups_.allocate(counts_to_starts(first_groups.data(), split.parts));

    team_.run(split, [&](int64_t part, int64_t begin, int64_t end) {
      int64_t group = first_groups[part];
      int64_t item = first_items[part];
      for_each_block(begin, end,
                     [&](int64_t slot, int64_t count) { collect_block(slot, count, group, item); });
    });
  }

  // Leaves in place of the counts what the last pass over the items looks up.
  void collect_block(int64_t slot, int64_t count, int64_t& group, int64_t& item) const {
    GroupBlock block;
    Block<int64_t> used;
    add_up(slot, count, block.sizes);
    int64_t found = 0;
    in_batches(0, count, elements_of(block.sizes.data()), [&](int64_t i, int64_t size) {
      used[found] = slot + i;
      block.sizes[found] = size;
      found += size != 0;
    });
    block.count = found;
    for (int64_t i = 0; i < found; ++i) block.keys[i] = window_.word(used[i]);
    if (needs_first_) find_firsts(used, block);
    groups_.put(group, block);

    if (groups_.inverse) {
      in_batches(0, found, elements_of(used.data()),
                 [group, ranks = counts(0)](int64_t i, int64_t code) {
                   ranks[code] = static_cast<uint32_t>(group + i);
                 });
    } else if (groups_.positions) {
      auto next = static_cast<uint32_t>(item);
      for (int64_t i = 0; i < found; ++i) {
        for (int64_t part = 0; part < items_.parts; ++part) {
          next += std::exchange(counts(part)[used[i]], next);
        }
      }
      item = next;
    }
    group += found;
  }

  void find_firsts(const Block<int64_t>& used, GroupBlock& block) const {
    std::fill_n(block.first.data(), block.count, INT64_MAX);
    for (int64_t part = 0; part < items_.parts; ++part) {
      const int64_t begin = items_.begin(part);
      for (int64_t i = 0; i < block.count; ++i) {
        const int64_t first = firsts(part)[used[i]];
        const int64_t if_absent = static_cast<int64_t>(first == UINT32_MAX) << 62;
        block.first[i] = std::min(block.first[i], begin + first + if_absent);
      }
    }
  }

  const ItemKeys& keys_;
  Window window_;
  Groups& groups_;
  const Team& team_;
  int64_t slots_;
  Split items_;
  int64_t pitch_;  // keeps the threads' tables off each other's cache lines
  bool needs_first_;
  Scratch<uint32_t> counts_;
  Scratch<uint32_t> firsts_;  // counted from the start of the part
  // Positions are listed from the codes that were counted. Keys that another thread has changed
  // since would overfill some lists, and leave holes in others.
  Scratch<uint16_t> codes_;
};

}  // namespace

void group_by_table(const ItemKeys& keys, Window window, Groups& groups, const Team& team) {
  Table(keys, window, groups, team).run();
}

}  // namespace tenfold::cpu
