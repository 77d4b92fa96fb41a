// Sparse calls of any task, strategy and layout, some with wrong indices, hashes or shapes.
//
// A valid call must give what a std::map gives. An invalid one must be refused, except that a hash
// in range may stand in for a wrong index or hide a match: then it need only stay in bounds.
#include <cstring>
#include <list>
#include <map>

#include "arrays.h"
#include "host_resources.h"
#include "tenfold/sparse.h"

namespace tenfold::testing {
namespace {

using sparse::detail::Outcome;
using sparse::detail::Task;

// Values are small whole numbers, which each of these types adds and multiplies exactly.
template <class Visit>
void with_type(DType dtype, const Visit& visit) {
  if (dtype == DType::kInt32) return visit(int32_t{});
  if (dtype == DType::kInt64) return visit(int64_t{});
  if (dtype == DType::kFloat32) return visit(float{});
  visit(double{});
}

Sizes numbers_in(const std::optional<Tensor>& tensor) {
  Sizes numbers;
  if (!tensor) return numbers;
  with_type(tensor->dtype(), [&]<class T>(T /*type*/) {
    for (const T number : tensor->values<T>()) numbers.push_back(static_cast<int64_t>(number));
  });
  return numbers;
}

struct Entries {
  // The sum of those at these positions, in a column of the result.
  int64_t sum(const Sizes& positions, int64_t column) const {
    int64_t total = 0;
    for (const int64_t position : positions) total += values[position * width + column % width];
    return total;
  }

  std::map<Sizes, Sizes> positions;  // by index
  Sizes values;
  int64_t width = 1;  // of the dense dimension
  Sizes hashes;
};

struct Expected {
  std::vector<Sizes> indices;
  Sizes first, second;
};

class FuzzedCall {
 public:
  explicit FuzzedCall(Choices& choices) : choices_(choices) {
    call_.task = static_cast<Task>(choices_.below(static_cast<int>(Task::kAlign) + 1));
    call_.options.distributive = choices_.one_in(2);
    for (int64_t& size : sizes_) {
      size = choices_.one_in(8) ? choices_.extreme() : choices_.of({3, 1, 2, 7, 40, 500, 0});
      must_refuse_ |= size < 0;
      cells_ = std::min(cells_ * std::max<int64_t>(size, 0), kTooManyCells);
    }
    must_refuse_ |= call_.task == Task::kHash && cells_ == kTooManyCells;
    const bool is_binary = call_.task >= Task::kIntersect;
    if (call_.task >= Task::kMultiply && choices_.one_in(4)) {
      dense_side_ = call_.task == Task::kMask ? 0 : choices_.below(2);
    }
    for (int64_t side = 0; side < (is_binary ? 2 : 1); ++side) {
      side == dense_side_ ? choose_dense(side) : choose_sparse(side, is_binary);
    }
  }

  void run() {
    sparse::detail::Tuning tuning{static_cast<sparse::detail::Strategy>(choices_.below(4)),
                                  choices_.of({16384, 1, 8, 64})};
    SerialExecutor executor;
    // The default allocator rounds sizes up, which would hide an overrun.
    const Context context{.threads = static_cast<int>(choices_.below(6)),
                          .executor = &executor,
                          .allocator = std::pmr::new_delete_resource(),
                          .isa = choices_.of({"", "baseline"})};
    Outcome outcome;
    const auto code = code_of([&] { outcome = sparse::detail::run(call_, context, tuning); });
    require(code || !must_refuse_, "an invalid call is refused");
    require(!code || must_refuse_ || is_misled_, "a valid call is accepted");
    if (code) return;

    const Sizes indices = numbers_in(outcome.indices);
    const size_t count = outcome.indices ? outcome.indices->shape()[1] : 0;
    for (size_t i = 0; i < indices.size(); ++i) {
      require(indices[i] >= 0 && indices[i] < sizes_[i / count],
              "the result's indices are in range");
    }
    if (is_misled_) return;
    const Expected expected = reference();
    require(count == expected.indices.size(), "the number of entries is the reference's");
    for (size_t i = 0; i < indices.size(); ++i) {
      require(indices[i] == expected.indices[i % count][i / count],
              "the indices are the reference's");
    }
    require(numbers_in(outcome.first) == expected.first &&
                numbers_in(outcome.second) == expected.second,
            "the values are the reference's");
  }

 private:
  static constexpr __int128_t kTooManyCells = (__int128_t{1} << 63) + 1;

  View store(const Sizes& numbers, DType dtype, const Sizes& shape) {
    FuzzedArray& array = arrays_.emplace_back(dtype, shape, choices_);
    require(array.allocate(), "the fuzzer's arrays are small");
    with_type(dtype, [&]<class T>(T /*type*/) {
      array.scatter(std::vector<T>(numbers.begin(), numbers.end()).data());
    });
    return array.view();
  }

  View choose_values(Entries& entries, Sizes shape) {
    entries.values.resize(count_of(shape) * entries.width);
    for (int64_t& value : entries.values) value = below(7, random_) - 3;
    if (has_dense_dim_) shape.push_back(entries.width);
    return store(entries.values,
                 choices_.of({DType::kFloat32, DType::kFloat64, DType::kInt32, DType::kInt64}),
                 shape);
  }

  // It varies along the last sparse dimension if that is short, and is broadcast along the rest.
  void choose_dense(int64_t side) {
    const bool varies = !sizes_.empty() && sizes_.back() >= 0 && sizes_.back() <= 500;
    sides_[side].width = width_;
    call_.operands[side] = choose_values(sides_[side], varies ? Sizes{sizes_.back()} : Sizes{});
  }

  // They crowd the two ends of each dimension, so that even huge shapes have matches.
  std::vector<Sizes> choose_indices(int64_t limit) {
    const bool has_room = std::ranges::all_of(sizes_, [](int64_t size) { return size > 0; });
    std::vector<Sizes> indices(has_room ? choices_.below(256) >> choices_.below(6) : 0);
    for (Sizes& index : indices) {
      for (const int64_t whole : sizes_) {
        const int64_t size = std::min(whole, limit);
        const int64_t step = below(size <= 500 ? size : 3, random_);
        index.push_back(below(2, random_) == 0 ? step : size - 1 - step);
      }
    }
    const int64_t order = choices_.below(4);
    if (order > 0) std::ranges::sort(indices);
    if (order > 1) indices.erase(std::unique(indices.begin(), indices.end()), indices.end());
    if (order > 2 && !indices.empty())
      std::swap(indices[0], indices[choices_.below(std::ssize(indices))]);
    return indices;
  }

  void choose_sparse(int64_t side, bool may_have_hashes) {
    Entries& entries = sides_[side];
    const DType index_dtype = choices_.of({DType::kInt64, DType::kInt32});
    const std::vector<Sizes> indices =
        choose_indices(index_dtype == DType::kInt32 ? INT32_MAX : INT64_MAX);
    const int64_t count = std::ssize(indices);
    Sizes rows(sizes_.size() * count);
    for (int64_t i = 0; i < count; ++i) {
      entries.positions[indices[i]].push_back(i);
      uint64_t offset = 0;
      for (size_t dim = 0; dim < sizes_.size(); ++dim) {
        rows[dim * count + i] = indices[i][dim];
        offset = offset * sizes_[dim] + indices[i][dim];
      }
      entries.hashes.push_back(static_cast<int64_t>(offset));
    }

    const bool has_hashes = may_have_hashes && choices_.one_in(3);
    if (!rows.empty() && choices_.one_in(8)) {
      const int64_t at = below(std::ssize(rows), random_);
      const int64_t size = sizes_[at / count];
      rows[at] = choices_.one_in(2) ? size : choices_.extreme();
      if (index_dtype == DType::kInt32) rows[at] = static_cast<int32_t>(rows[at]);
      if (rows[at] >= 0 && rows[at] < size) rows[at] = -1;
      (has_hashes ? is_misled_ : must_refuse_) = true;
    }
    if (has_hashes)
      (side == 0 ? call_.options.a_hash : call_.options.b_hash) = choose_hashes(entries.hashes);

    sparse::Coo coo;
    if (!sizes_.empty() && choices_.one_in(4)) {
      for (size_t dim = 0; dim < sizes_.size(); ++dim) {
        const auto first = rows.begin() + dim * count;
        rows_[side].push_back(store({first, first + count}, index_dtype, {count}));
      }
      coo.rows = rows_[side];
    } else {
      coo.indices = store(rows, index_dtype, {std::ssize(sizes_), count});
    }
    const bool may_broadcast = may_have_hashes && dense_side_ < 0 && side == narrow_side_;
    entries.width = may_broadcast ? 1 : width_;
    const bool has_a_value_too_many = choices_.one_in(64);
    must_refuse_ |= has_a_value_too_many;
    coo.values = choose_values(entries, {count + (has_a_value_too_many ? 1 : 0)});
    shapes_[side] = sizes_;
    if (has_dense_dim_) shapes_[side].push_back(entries.width);
    coo.shape = shapes_[side];
    call_.operands[side] = coo;
  }

  View choose_hashes(Sizes hashes) {
    must_refuse_ |= cells_ == kTooManyCells;
    while (!hashes.empty() && choices_.one_in(4)) {
      int64_t& hash = hashes[below(std::ssize(hashes), random_)];
      hash = choices_.one_in(2) ? choices_.extreme() : hashes[below(std::ssize(hashes), random_)];
      is_misled_ = true;
    }
    for (const int64_t hash : hashes) must_refuse_ |= hash < 0 || hash >= cells_;
    return store(hashes, DType::kInt64, {std::ssize(hashes)});
  }

  Sizes positions_of(const Sizes& index, int64_t side) const {
    const Entries& entries = sides_[side];
    if (side == dense_side_) return {std::ssize(entries.values) > width_ ? index.back() : 0};
    const auto found = entries.positions.find(index);
    return found == entries.positions.end() ? Sizes{} : found->second;
  }

  void add_entry(Expected& expected, const Sizes& index, const Sizes& a, const Sizes& b) const {
    expected.indices.push_back(index);
    for (int64_t column = 0; column < width_; ++column) {
      const int64_t factor = call_.task == Task::kMultiply ? sides_[1].sum(b, column) : 1;
      expected.first.push_back(sides_[0].sum(a, column) * factor);
      if (call_.task == Task::kAlign) expected.second.push_back(sides_[1].sum(b, column));
    }
  }

  Expected reference() const {
    const Task task = call_.task;
    if (task <= Task::kHash) return {{}, task == Task::kHash ? sides_[0].hashes : Sizes{}, {}};
    Expected expected;
    const Entries& lead = sides_[task == Task::kMask || dense_side_ == 0 ? 1 : 0];
    for (const auto& [index, positions] : lead.positions) {
      const Sizes a = positions_of(index, 0);
      const Sizes b = positions_of(index, 1);
      if (task == Task::kIntersect || (task == Task::kAlign && call_.options.distributive)) {
        for (const int64_t i : a) {
          for (const int64_t j : b) {
            if (task == Task::kAlign) {
              add_entry(expected, index, {i}, {j});
            } else {
              expected.first.push_back(i);
              expected.second.push_back(j);
            }
          }
        }
      } else if (task == Task::kCoalesce || task == Task::kMask || (!a.empty() && !b.empty())) {
        add_entry(expected, index, a, b);
      }
    }
    return expected;
  }

  Choices& choices_;
  Random random_{static_cast<uint64_t>(choices_.below(256))};
  Sizes sizes_ = Sizes(choices_.of({2, 1, 3, 4, 0}));  // the sparse ones
  const bool has_dense_dim_ = choices_.one_in(2);
  const int64_t width_ = has_dense_dim_ ? choices_.of({3, 1, 0, 9}) : 1;
  const int64_t narrow_side_ = choices_.below(4) - 2;  // if any: its dense size is 1
  int64_t dense_side_ = -1;
  __int128_t cells_ = 1;
  bool must_refuse_ = false;
  bool is_misled_ = false;
  sparse::detail::Call call_{};
  std::array<Entries, 2> sides_;
  std::array<Sizes, 2> shapes_;
  std::array<std::vector<View>, 2> rows_;
  std::list<FuzzedArray> arrays_;
};

}  // namespace
}  // namespace tenfold::testing

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  tenfold::testing::Choices choices({bytes, size});
  tenfold::testing::FuzzedCall(choices).run();
  return 0;
}
