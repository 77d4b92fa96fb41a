#include "cpu/unique/first_seen.h"

namespace tenfold::cpu {
namespace {

// A bit for each item that is the first of its group. Counting bits takes the place of a sort.
class FirstItems {
 public:
  FirstItems(int64_t items, const int64_t* first, int64_t groups, const Context& context)
      : words_(items / 64 + 1), bits_(words_, context), before_(words_, context) {
    std::fill_n(bits_.data(), words_, 0);
    for (int64_t i = 0; i < groups; ++i) bits_[first[i] >> 6] |= uint64_t{1} << (first[i] & 63);
    for (int64_t i = 0; i < words_; ++i) before_[i] = std::popcount(bits_[i]);
    counts_to_starts(before_.data(), words_);
  }

  int64_t rank(int64_t position) const {
    const uint64_t earlier = (uint64_t{1} << (position & 63)) - 1;
    return before_[position >> 6] + std::popcount(bits_[position >> 6] & earlier);
  }

  void list(int64_t* positions, const Team& team) const {
    team.share(words_, [&](int64_t begin, int64_t end) {
      int64_t* next = positions + before_[begin];
      for (int64_t i = begin; i < end; ++i) {
        for (uint64_t bits = bits_[i]; bits != 0; bits &= bits - 1) {
          *next++ = 64 * i + std::countr_zero(bits);
        }
      }
    });
  }

 private:
  int64_t words_;
  Scratch<uint64_t> bits_;
  Scratch<int64_t> before_;
};

}  // namespace

void order_by_first(const ItemKeys& items, DType dtype, Groups& groups, const Team& team) {
  std::pmr::memory_resource* allocator = team.context.allocator;
  int64_t* first = data_of<int64_t>(groups.first);
  const FirstItems first_items(items.count, first, groups.count, team.context);

  int64_t* ranks = first;  // for now
  team.share(groups.count, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) ranks[i] = first_items.rank(first[i]);
  });
  if (const int64_t* sorted = data_of<int64_t>(groups.counts)) {
    Tensor counts(DType::kInt64, {groups.count}, allocator);
    team.share(groups.count,
               [&, to = static_cast<int64_t*>(counts.data())](int64_t begin, int64_t end) {
                 for (int64_t i = begin; i < end; ++i) to[ranks[i]] = sorted[i];
               });
    groups.counts = std::move(counts);
  }
  if (int64_t* inverse = data_of<int64_t>(groups.inverse)) {
    team.share(items.count, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) inverse[i] = ranks[inverse[i]];
    });
  }

  first_items.list(first, team);
  groups.values.emplace(dtype, stacked(groups.count, groups.request().slice_shape), allocator);
  std::byte* values = data_of<std::byte>(groups.values);
  team.share(groups.count, [&](int64_t begin, int64_t end) {
    gather_items(items, first + begin, end - begin, values + begin * items.format.item_bytes);
  });
}

}  // namespace tenfold::cpu
