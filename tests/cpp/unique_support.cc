#include "unique_support.h"

#include <gtest/gtest.h>

#include <cstring>

#include "core/layout.h"

namespace tenfold::testing {
namespace {

const Tensor* if_any(const std::optional<Tensor>& tensor) { return tensor ? &*tensor : nullptr; }

void expect_same(const Tensor* got, const Tensor* want, const char* name) {
  SCOPED_TRACE(name);
  ASSERT_EQ(got != nullptr, want != nullptr);
  if (got == nullptr || want == nullptr) return;
  ASSERT_EQ(got->dtype(), want->dtype());
  ASSERT_EQ(describe(got->shape()), describe(want->shape()));
  EXPECT_EQ(std::memcmp(got->data(), want->data(), want->size() * size_of(want->dtype())), 0);
}

// Most parts are zeros, extremes or NaNs of either sign, so that even slices repeat.
std::vector<std::byte> special_parts(DType dtype, int64_t count, std::mt19937_64& random) {
  const int bytes = size_of(dtype) / parts_of(dtype);
  const uint64_t sign = uint64_t{1} << (8 * bytes - 1);
  const std::array<uint64_t, 8> parts{0, 0, 0, sign, sign - 1, ~uint64_t{0}, 1, random()};
  std::vector<std::byte> memory(count * size_of(dtype));
  for (size_t at = 0; at < memory.size(); at += bytes) {
    const uint64_t part = random() % 8 == 0 ? random() : parts[random() % parts.size()];
    std::memcpy(&memory[at], &part, bytes);
  }
  return memory;
}

// Calls visit with the array as it is, and with every other element, backwards and unaligned.
template <class Visit>
void in_two_layouts(DType dtype, const Dims& shape, Memory memory, const Visit& visit) {
  visit(View{memory.data(), dtype, shape}, memory);
  std::vector<std::byte> spread(2 * memory.size() + 1);
  const size_t bytes = size_of(dtype);
  for (size_t at = 0; at < memory.size(); at += bytes) {
    std::memcpy(&spread[spread.size() - bytes - 2 * at], &memory[at], bytes);
  }
  const Dims strides = row_major_strides(shape, -2 * size_of(dtype));
  const size_t last = memory.empty() ? 0 : spread.size() - bytes;
  visit(View{&spread[last], dtype, shape, strides}, spread);
}

}  // namespace

std::vector<int64_t> random_ids(int64_t count, int64_t distinct, int shift, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<int64_t> pool(distinct);
  for (int64_t& id : pool) id = static_cast<int64_t>(random()) >> shift;
  std::vector<int64_t> ids(count);
  for (int64_t& id : ids) id = pool[random() % distinct];
  return ids;
}

void expect_same(const Unique& got, const Unique& want) {
  expect_same(&got.values, &want.values, "values");
  expect_same(if_any(got.index), if_any(want.index), "index");
  expect_same(if_any(got.inverse), if_any(want.inverse), "inverse");
  expect_same(if_any(got.counts), if_any(want.counts), "counts");
}

void expect_same(const UniqueIndices& got, const UniqueIndices& want) {
  expect_same(&got.unique, &want.unique, "unique");
  expect_same(&got.length, &want.length, "length");
  expect_same(if_any(got.counts), if_any(want.counts), "counts");
  expect_same(if_any(got.positions), if_any(want.positions), "positions");
}

void expect_cpu_unique(const FindUnique& find) {
  const std::vector<std::pair<Dims, std::optional<int64_t>>> cases{
      {{}, {}},         {{0}, {}},     {{1}, 0},      {{5000}, {}},
      {{7, 9, 5}, {}},  {{900, 1}, 0}, {{900, 3}, 0}, {{2, 700}, -1},
      {{2, 300, 2}, 1}, {{40, 11}, 0}, {{5, 0}, 0},   {{0, 5}, 0}};
  std::mt19937_64 random(1);
  for (const DTypeInfo& type : kDTypes) {
    for (const auto& [shape, axis] : cases) {
      const std::vector<std::byte> parts =
          special_parts(type.dtype, element_count(shape, "x"), random);
      for (int variant = 0; variant < 4; ++variant) {
        SCOPED_TRACE(std::string(type.name) + describe(shape) + std::to_string(variant));
        const auto often = [&] { return random() % 4 != 0; };
        const UniqueOptions options{often(),          often(),
                                    often(),          axis,
                                    variant % 2 == 0, static_cast<UniqueOrder>(variant / 2)};
        in_two_layouts(type.dtype, shape, parts, [&](const View& x, Memory memory) {
          expect_same(find(x, memory, options), unique(x, options));
        });
      }
    }
  }
}

void expect_cpu_indices(const FindIndices& find) {
  int variant = 0;
  for (const int64_t count : {0, 1, 2, 1000, 70'001}) {
    for (const int64_t distinct : {1, 50, 1'000'000}) {
      const std::vector<int64_t> wide = random_ids(count, distinct, 0, count);
      const std::vector<int32_t> narrow(wide.begin(), wide.end());
      const auto check = [&](const View& ids, Memory memory) {
        SCOPED_TRACE(std::to_string(count) + " of " + std::to_string(distinct));
        const UniqueIndicesOptions options{variant % 3 != 0, variant % 5 != 0};
        ++variant;
        expect_same(find(ids, memory, options), get_unique_indices(ids, 10, options));
      };
      in_two_layouts(DType::kInt64, {count}, std::as_bytes(std::span(wide)), check);
      in_two_layouts(DType::kInt32, {count}, std::as_bytes(std::span(narrow)), check);
    }
  }
}

}  // namespace tenfold::testing
