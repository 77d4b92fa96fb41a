// The sizes at which the schedule changes, chosen for an H100. No result depends on them. Tests
// shrink them, to cross every boundary with little data.
#pragma once

#include <cstdint>

namespace tenfold::gpu {

struct Tuning {
  int64_t leaf_length = 8;        // outputs this short take no tree; at most a leaf
  int64_t sequential_pieces = 2;  // a row this short is one thread's
  int64_t least_team = 2;         // of threads for a longer row, so that they share its cache lines
  int64_t team_steps = 8;         // a team doubles, up to a warp, before its threads take more
  int64_t groups = 4096;          // several waves of a large GPU, so that the last matters little
  int64_t few_groups = 256;       // fewer leave it idle, which is worse than any merging
  int64_t least_steps = 4;        // a thread with fewer would spend more on merging than on reading
  int64_t most_steps = 1024;      // at most kMostSteps
  int64_t most_states = 8192;     // that one group merges sooner than two more passes would
  int64_t least_columns = 32;     // in a group: a warp's
  int64_t least_bundles = 4;      // fewer side by side would leave most of each cache line unused
  int64_t least_lines = 16;       // the same for the lines of transposed axes
  int64_t least_split = 64;       // of such a line, to be worth a state; more than a leaf
  int64_t paged_run_bytes = 16384;  // the fingerprint's kernel needs runs this long to pay
  int64_t least_pages = 16;         // in one of its tasks
};

}  // namespace tenfold::gpu
