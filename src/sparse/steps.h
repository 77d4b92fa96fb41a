// The steps of every sparse call: indices to keys, keys to matches, and matches to a result.
//
// A back end has these members:
//   tensor(dtype, shape), read(to, from, bytes), most_bytes()     its memory
//   for_each(count, body)
//   find(count, test)           the least number that passes, or else `count`
//   running_sum(array, count)   in place, with CappedSum
//   survey(coordinates, keys)   writes the offsets, unless `keys` is null
//   group(list, words)          sorts keys of so many words, and folds equal ones into a run
//   join(a, b, keeps_b)         groups both, and gives the groups with equal keys, in order. It may
//                               drop keys that match nothing, but none of b's if `keeps_b`.
//   write_values(source, factor, tensor)    the sums of the runs, times the factor's unless null
#pragma once

#include "sparse/compressed.h"
#include "sparse/keys.h"
#include "sparse/loops.h"

namespace tenfold::sparse {

// For each of the `count` groups of b, the group of a that it matches, if any.
template <class Backend>
Tensor spread(const Backend& backend, Columns& found, int64_t count) {
  Tensor groups = new_integers(backend, count);
  backend.for_each(count, Fill{integers(groups), Runs::kNoGroup});
  backend.for_each(found.count,
                   Scatter{integers(groups), integers(found.second), integers(found.first)});
  return groups;
}

// The values of an outcome with `count` entries. source_of(i) tells where operand i has its own.
template <class Backend, class SourceOf>
void write_all_values(const Backend& backend, const Plan& plan, int64_t count, Outcome& outcome,
                      const SourceOf& source_of) {
  const auto values = [&](size_t i) {
    Tensor result = backend.tensor(plan.sides[i].dtype, plan.values_shape(count));
    if (result.size() == 0) return result;
    const auto factor = source_of(1);
    backend.write_values(source_of(i), plan.task == Task::kMultiply ? &factor : nullptr, result);
    return result;
  };
  outcome.first = values(0);
  if (plan.task == Task::kAlign) outcome.second = values(1);
}

template <class Backend>
class Steps {
 public:
  Steps(const Backend& backend, const Plan& plan) : backend_(backend), plan_(plan) {}

  Outcome run() {
    Outcome outcome{{}, {}, {}, plan_.shape};
    if (plan_.task == Task::kCheck || plan_.task == Task::kHash) {
      outcome.first = read_indices();
      return outcome;
    }
    match();
    for (const size_t side : {0, 1}) check_hashes(side);
    if (plan_.task == Task::kIntersect || plan_.distributive) pair_duplicates();
    if (plan_.task == Task::kIntersect) {
      return {{}, std::move(matched_[0].groups), std::move(matched_[1].groups), plan_.shape};
    }
    if (plan_.task != Task::kCoalesce && !other().is_sparse) locate_in_dense();
    with_index_type(plan_.has_narrow_indices(count_), [&]<class Index>(Index /*type*/) {
      if (!plan_.compressed_dim) {
        outcome.indices = indices<Index>({plan_.sparse_rank, count_}, 0, plan_.sparse_rank);
        return;
      }
      const int dim = *plan_.compressed_dim;
      outcome.indices = indices<Index>({count_}, 1 - dim, 1);
      outcome.offsets = offsets<Index>(dim);
    });
    write_all_values(backend_, plan_, count_, outcome, [&](size_t i) {
      return Source{plan_.sides[i].values, matched_[i].runs()};
    });
    return outcome;
  }

 private:
  const Side& lead() const { return plan_.sides[plan_.lead]; }
  const Side& other() const { return plan_.sides[1 - plan_.lead]; }
  Tensor array(int64_t count) const { return new_integers(backend_, count); }

  // A CSC result is in the order of its columns, and so must its keys be.
  bool is_by_columns() const { return plan_.compressed_dim == 1; }
  Coordinates in_key_order(const Side& side) const {
    Coordinates coordinates = side.coordinates;
    if (is_by_columns()) std::swap(coordinates.rows[0], coordinates.rows[1]);
    return coordinates;
  }

  int64_t fetch(IndexRow row, int64_t position) const {
    std::array<std::byte, sizeof(int64_t)> copy{};
    backend_.read(copy.data(), row.data + position * row.stride, row.bytes);
    row.data = copy.data();
    return row[0];
  }

  static IndexRow row_of(const int64_t* keys, int64_t limit = 0) {
    return {reinterpret_cast<const std::byte*>(keys), sizeof *keys, static_cast<uint64_t>(limit),
            sizeof *keys};
  }

  // Throws if there is such an entry: either one of its indices or its hash is wrong.
  void refuse_entry(const Side& side, int64_t position) const {
    if (position == side.coordinates.count) return;
    uint64_t offset = 0;
    for (int dim = 0; dim < side.coordinates.rank; ++dim) {
      const IndexRow& row = side.coordinates.rows[dim];
      const int64_t index = fetch(row, position);
      if (!row.allows(index)) refuse_index(side, position, dim, index);
      offset = offset * row.size + index;
    }
    const auto expected = static_cast<int64_t>(offset);
    const int64_t hash = side.hashes ? fetch(*side.hashes, position) : expected;
    if (hash != expected) refuse_hash(side, position, expected, hash);
    throw Error(ErrorCode::kInvalidValue,
                std::string(side.name) + ": its indices or hashes changed during the call");
  }

  std::optional<Tensor> read_indices() const {
    // Broadcast or empty arrays can have more entries than any call could take, or check in a day.
    if (lead().coordinates.count > backend_.most_bytes()) {
      throw Error(ErrorCode::kOutOfMemory,
                  std::string(lead().name) + ": " + std::to_string(lead().coordinates.count) +
                      " entries are too many for " + std::to_string(backend_.most_bytes()) +
                      " bytes of memory");
    }
    std::optional<Tensor> hashes;
    if (plan_.task == Task::kHash) hashes = array(lead().coordinates.count);
    if (plan_.words() > 1) {
      write_words(lead(), nullptr);
    } else {
      refuse_entry(lead(), backend_.survey(lead().coordinates, integers(hashes)).fault);
    }
    return hashes;
  }

  void write_words(const Side& side, int64_t* keys) const {
    for (int64_t word = 0; word < plan_.words(); ++word) {
      const WriteOffset write{in_key_order(side),
                              word == 0 ? 0 : static_cast<int>(plan_.word_ends[word - 1]),
                              static_cast<int>(plan_.word_ends[word]),
                              keys != nullptr ? keys + word : nullptr, plan_.words()};
      refuse_entry(side, backend_.find(side.coordinates.count, write));
    }
  }

  // Where offsets do not fit a word, an entry's key is its rank among those of both operands.
  Tensor rank_entries() const {
    const int64_t count = plan_.sides[0].coordinates.count + plan_.sides[1].coordinates.count;
    KeyList all{.count = count};
    Tensor words = backend_.tensor(DType::kInt64, {count, plan_.words()});
    int64_t* next = integers(words);
    for (const Side& side : plan_.sides) {
      if (side.coordinates.count > 0) write_words(side, next);
      next += side.coordinates.count * plan_.words();
    }
    all.own(std::move(words));
    backend_.group(all, plan_.words());
    Tensor ranks = array(count);
    backend_.for_each(all.count, WriteRanks{all.entries.runs(), integers(ranks)});
    return ranks;
  }

  // Order is always measured, so a tensor that is falsely marked as coalesced does no harm.
  KeyList keys_of(const Side& side, std::optional<IndexRow> known) const {
    KeyList list{.count = side.coordinates.count};
    if (known && known->is_array()) {
      list.keys = reinterpret_cast<const int64_t*>(known->data);
    } else {
      list.own(array(list.count));
    }
    const Survey survey =
        backend_.survey(known ? Coordinates{list.count, 1, {{*known}}} : in_key_order(side),
                        integers(list.storage));
    refuse_entry(side, survey.fault);
    list.order = survey.order;
    return list;
  }

  void match() {
    std::optional<Tensor> ranks;
    if (plan_.words() > 1) ranks = rank_entries();
    std::array<KeyList, 2> lists;
    for (const size_t i : {0, 1}) {
      const Side& side = plan_.sides[i];
      if (!side.is_sparse) continue;
      const int64_t before = i == 0 ? 0 : plan_.sides[0].coordinates.count;
      lists[i] =
          keys_of(side, ranks ? row_of(integers(ranks) + before, ranks->size()) : side.hashes);
      // Hashes count along rows. They have been checked, but are of no more use.
      if (side.hashes && is_by_columns()) lists[i] = keys_of(side, std::nullopt);
    }
    const bool keeps_lead = plan_.task == Task::kMask || !other().is_sparse;
    if (keeps_lead) backend_.group(lists[plan_.lead], 1);
    count_ = lists[plan_.lead].count;
    if (other().is_sparse) {
      Columns found = backend_.join(lists[0], lists[1], keeps_lead);
      if (keeps_lead) {
        lists[0].entries.groups = spread(backend_, found, count_);
      } else {
        take(std::move(found), lists[0].entries, lists[1].entries);
      }
    }
    for (const size_t i : {0, 1}) matched_[i] = std::move(lists[i].entries);
  }

  void take(Columns groups, Selection& a, Selection& b) {
    count_ = groups.count;
    a.groups = std::move(groups.first);
    b.groups = std::move(groups.second);
  }

  // The caller's hashes have stood in for the indices so far. This checks that the two agree, for
  // the entries that reach the result.
  void check_hashes(size_t i) {
    const Side& side = plan_.sides[i];
    if (!side.hashes) return;
    Tensor faults = array(count_);
    const int64_t match = backend_.find(
        count_, HasWrongHash{side.coordinates, *side.hashes, matched_[i].runs(), integers(faults)});
    if (match < count_) refuse_entry(side, fetch(row_of(integers(faults)), match));
  }

  // Makes a match of each pair of stored entries.
  void pair_duplicates() {
    const Runs a = matched_[0].runs();
    const Runs b = matched_[1].runs();
    Tensor ends = array(count_);
    backend_.for_each(count_, CountPairs{a, b, integers(ends)});
    backend_.running_sum(integers(ends), count_);
    const int64_t pairs = count_ == 0 ? 0 : fetch(row_of(integers(ends)), count_ - 1);
    if (pairs > count_ && pairs > backend_.most_bytes() / bytes_per_pair()) {
      refuse_pairs(pairs, backend_.most_bytes());
    }
    Columns positions{pairs, array(pairs), array(pairs)};
    backend_.for_each(pairs, WritePair{a, b, count_, pairs - count_, integers(ends),
                                       integers(positions.first), integers(positions.second)});
    matched_ = {};
    take(std::move(positions), matched_[0], matched_[1]);
  }

  int64_t bytes_per_pair() const {
    constexpr int64_t kPositions = 2 * sizeof(int64_t);
    if (plan_.task == Task::kIntersect) return kPositions;
    int64_t values = size_of(plan_.sides[0].dtype) + size_of(plan_.sides[1].dtype);
    for (const int64_t size : plan_.values_shape(1))
      values *= std::min(size, kMostPairs / (values + 1));
    return kPositions + plan_.sparse_rank * int64_t{sizeof(int64_t)} + values;
  }

  void locate_in_dense() {
    int64_t* offsets = integers(matched_[1 - plan_.lead].groups.emplace(array(count_)));
    backend_.for_each(count_, Locate{lead().coordinates, other().dense_strides,
                                     matched_[plan_.lead].runs(), offsets});
  }

  template <class Index>
  Tensor indices(const Dims& shape, int first_dim, int dims) {
    Tensor result = backend_.tensor(dtype_of<Index>(), shape);
    for (int i = 0; i < dims; ++i) {
      backend_.for_each(count_, CopyIndex<Index>{lead().coordinates.rows[first_dim + i],
                                                 matched_[plan_.lead].runs(),
                                                 static_cast<Index*>(result.data()) + i * count_});
    }
    return result;
  }

  template <class Index>
  Tensor offsets(int dim) {
    const Tensor lines = indices<Index>({count_}, dim, 1);
    Tensor result = backend_.tensor(dtype_of<Index>(), {plan_.shape[dim] + 1});
    backend_.for_each(result.size(), FindOffset<Index>{static_cast<const Index*>(lines.data()),
                                                       count_, static_cast<Index*>(result.data())});
    return result;
  }

  const Backend& backend_;
  const Plan& plan_;
  int64_t count_ = 0;  // of matches
  std::array<Selection, 2> matched_;
};

template <class Backend>
Outcome run_steps(const Backend& backend, const Plan& plan) {
  if (!plan.sides[0].lines && !plan.sides[1].lines) return Steps(backend, plan).run();
  Plan expanded = plan;
  std::array<std::optional<Tensor>, 2> arrays;
  for (const size_t i : {0, 1}) {
    Side& side = expanded.sides[i];
    if (side.lines) arrays[i] = expand(backend, side, *side.lines);
  }
  return Steps(backend, expanded).run();
}

}  // namespace tenfold::sparse
