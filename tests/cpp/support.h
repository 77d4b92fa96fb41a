// The check that holds the CPU's kernels to the scalar reference.
#pragma once

#include <set>
#include <string>

#include "cpu/reduce/tuning.h"
#include "samples.h"

namespace tenfold::testing {

// Those that the machine has.
const std::set<std::string_view>& instruction_sets();

// The smallest sizes that the schedule can work with.
inline constexpr cpu::Tuning kTinyTuning{.tiny_elements = 0,
                                         .small_bytes = 0,
                                         .bytes_per_worker = 1,
                                         .waking_bytes = 0,
                                         .bytes_per_task = 512,
                                         .streams_from_bytes = 1024,
                                         .cached_bytes = 4096,
                                         .last_level_bytes = 16384,
                                         .state_bytes = 1024,
                                         .tile_bytes = 1024,
                                         .stage_bytes = 2048,
                                         .slab_bytes = 16384,
                                         .least_group = 8,
                                         .scattered_outputs = 4,
                                         .short_mask_bytes = 0,
                                         .wide_vector_bytes = 0};

// Always, unless TENFOLD_THIN_TESTS holds a number: then once in that many calls. The number should
// be a prime, so that every combination in a sweep comes round.
bool has_its_turn();

// Skips the next expect_reference_bits if thinning leaves it nothing to run, and says whether it
// did. A sweep then need not make the input.
bool pass_over_next_check();

// One way to run the kernels.
struct Setting {
  Context context;
  cpu::Tuning tuning;
};

// Every instruction set, with 1, 2 and 7 threads and both tunings, less those that thinning skips.
std::vector<Setting> settings_with_a_turn();

// Of the results under that setting, or else of the error's code.
std::string outcome_under(const Setting& setting, Op op, const View& x, const Options& options);

// Expects the reference's bits on every instruction set that the machine has, with 1, 2 and 7
// threads, under the real tuning and the tiny one.
void expect_reference_bits(Op op, DType dtype, const Storage& storage, const Layout& layout,
                           const Dims& axes, const Extras& extras = {});

}  // namespace tenfold::testing
