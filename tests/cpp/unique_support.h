// Inputs with many repeats, and the sweep that holds another back end to the CPU's results.
#pragma once

#include <functional>
#include <random>
#include <vector>

#include "tenfold/tenfold.h"

namespace tenfold::testing {

// Drawn from `distinct` random 64-bit values, each shifted right by `shift`.
std::vector<int64_t> random_ids(int64_t count, int64_t distinct, int shift, uint64_t seed = 0);

// Both are on the CPU.
void expect_same(const Unique& got, const Unique& want);
void expect_same(const UniqueIndices& got, const UniqueIndices& want);

// Each is given a view, and all of the memory that it points into. Its results are on the CPU.
using Memory = std::span<const std::byte>;
using FindUnique = std::function<Unique(View, Memory, const UniqueOptions&)>;
using FindIndices = std::function<UniqueIndices(View, Memory, const UniqueIndicesOptions&)>;

void expect_cpu_unique(const FindUnique& find);
void expect_cpu_indices(const FindIndices& find);

}  // namespace tenfold::testing
