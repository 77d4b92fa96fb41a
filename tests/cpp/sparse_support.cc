#include "sparse_support.h"

#include <gtest/gtest.h>

#include <list>

#include "core/layout.h"
#include "transcript.h"

namespace tenfold::testing {
namespace {

using sparse::detail::Call;
using sparse::detail::Task;

// The same seed makes the same call, wherever its arrays are placed.
class RandomCall {
 public:
  RandomCall(int seed, const Place& place) : random_(seed), place_(place) {
    call.task = static_cast<Task>(seed % (static_cast<int>(Task::kAlign) + 1));
    call.options.distributive = below(2) == 0;
    const bool has_matrices = below(3) == 0;
    const bool by_columns = below(2) == 0;
    const int64_t rank = has_matrices ? 2 : below(5);
    is_huge_ = rank > 1 && !has_matrices && below(4) == 0;
    for (int64_t dim = 0; dim < rank; ++dim)
      sizes_.push_back(1 + below(rank == 1 ? 400 : has_matrices ? 40 : 9));
    const int64_t dense_rank = below(3);
    const bool takes_dense = !is_huge_ && call.task >= Task::kMultiply && below(4) == 0;
    for (const size_t i : {0, 1}) {
      for (const int64_t size : sizes_) shapes_[i].push_back(size << (is_huge_ ? 40 : 0));
      for (int64_t dim = 0; dim < dense_rank; ++dim) {
        shapes_[i].push_back(below(3) == 0 && !(takes_dense && i == 1) ? 1 : 2 + 9 * dim);
      }
      if (takes_dense && i == 0) {
        call.operands[i] = random_values(shapes_[i]);
      } else if (has_matrices && below(6) > 0) {
        call.operands[i] = random_matrix(shapes_[i], by_columns != (below(6) == 0));
      } else {
        call.operands[i] =
            random_coo(shapes_[i], i == 0 ? call.options.a_hash : call.options.b_hash);
      }
    }
  }

  Call call{};

 private:
  int64_t below(int64_t limit) { return static_cast<int64_t>(random_() % limit); }

  View keep(const View& x) { return arrays_.emplace_back(place_(x)); }

  View random_values(const Dims& shape) {
    const DTypeInfo& type = kDTypes[below(kDTypes.size())];
    std::vector<uint8_t> bytes(element_count(shape, "shape") * type.size);
    for (uint8_t& byte : bytes) byte = below(3) == 0 ? random_() : 0x3C + below(8);
    return keep({bytes.data(), type.dtype, shape});
  }

  // Shuffled, sorted with duplicates, coalesced, or coalesced but for one swap.
  std::vector<int64_t> random_offsets() {
    std::vector<int64_t> offsets(below(8) == 0 ? below(3) : below(sizes_.empty() ? 20 : 300));
    for (int64_t& offset : offsets) offset = below(element_count(sizes_, "shape"));
    const int64_t order = below(4);
    if (order > 0) std::ranges::sort(offsets);
    if (order > 1) offsets.erase(std::unique(offsets.begin(), offsets.end()), offsets.end());
    if (order > 2 && !offsets.empty()) std::swap(offsets[below(std::ssize(offsets))], offsets[0]);
    return offsets;
  }

  void spoil_sometimes(std::vector<int64_t>& numbers) {
    constexpr std::array<int64_t, 6> kWrong{-1, INT64_MIN, INT64_MAX, int64_t{1} << 31, 0, 400};
    if (!numbers.empty() && below(12) == 0) numbers[below(std::ssize(numbers))] = kWrong[below(6)];
  }

  sparse::Coo random_coo(const Dims& shape, std::optional<View>& hashes) {
    std::vector<int64_t> offsets = random_offsets();
    const Dims indices_shape{std::ssize(sizes_), std::ssize(offsets)};
    std::vector<int64_t> indices(sizes_.size() * offsets.size());
    for (size_t i = 0; i < offsets.size(); ++i) {
      int64_t rest = offsets[i];
      for (size_t dim = sizes_.size(); dim-- > 0; rest /= sizes_[dim]) {
        indices[dim * offsets.size() + i] = rest % sizes_[dim] << (is_huge_ ? 40 : 0);
      }
    }
    spoil_sometimes(indices);
    spoil_sometimes(offsets);
    if (!is_huge_ && below(3) == 0) hashes = keep(view(offsets));
    return {keep_indices(indices, indices_shape), values_for(std::ssize(offsets), shape), shape};
  }

  // The second often has the pattern of the first.
  sparse::Compressed random_matrix(const Dims& shape, bool by_columns) {
    if (cells_.empty() || below(3) > 0) cells_ = random_offsets();
    const int64_t width = sizes_[by_columns ? 0 : 1];
    std::ranges::stable_sort(cells_, {}, [=](int64_t cell) { return cell / width; });
    std::vector<int64_t> offsets(sizes_[by_columns ? 1 : 0] + 1);
    std::vector<int64_t> inner;
    for (const int64_t cell : cells_) {
      inner.push_back(cell % width);
      for (int64_t& offset : std::span(offsets).subspan(cell / width + 1)) ++offset;
    }
    spoil_sometimes(offsets);
    spoil_sometimes(inner);
    return {keep_indices(offsets, {std::ssize(offsets)}), keep_indices(inner, {std::ssize(inner)}),
            values_for(std::ssize(inner), shape), shape, by_columns};
  }

  View keep_indices(const std::vector<int64_t>& indices, const Dims& shape) {
    const std::vector<int32_t> narrow(indices.begin(), indices.end());
    return is_huge_ || below(2) == 0 ? keep(view(indices, shape)) : keep(view(narrow, shape));
  }

  View values_for(int64_t entries, const Dims& shape) {
    Dims sizes{entries};
    for (size_t dim = sizes_.size(); dim < shape.size(); ++dim) sizes.push_back(shape[dim]);
    return random_values(sizes);
  }

  std::mt19937_64 random_;
  const Place& place_;
  bool is_huge_ = false;
  Dims sizes_;  // how many indices occur along each sparse dimension
  std::array<Dims, 2> shapes_;
  std::vector<int64_t> cells_;  // of the last matrix, counted along its lines
  std::list<Tensor> arrays_;
};

// All the bits of the outcome, or else the error.
std::string attempt(const RunSparse& run, const Call& call) {
  try {
    return "outcome " + transcript(run(call));
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace

RunSparse steered(sparse::detail::Strategy strategy, int64_t grain, const Context& context) {
  return [=](const Call& call) {
    sparse::detail::Tuning tuning{strategy, grain};
    return sparse::detail::run(call, context, tuning);
  };
}

void expect_like_a_merge(const RunSparse& run, int calls, const Place& place) {
  const RunSparse merge = steered(sparse::detail::Strategy::kMerge, 1, {.threads = 1});
  int refused = 0;
  for (int seed = 0; seed < calls; ++seed) {
    const std::string expected = attempt(merge, RandomCall(seed, copy_on_host).call);
    ASSERT_EQ(attempt(run, RandomCall(seed, place).call), expected) << "seed " << seed;
    refused += !expected.starts_with("outcome");
  }
  EXPECT_GT(refused, calls / 50);
  EXPECT_LT(refused, calls / 3);
}

}  // namespace tenfold::testing
