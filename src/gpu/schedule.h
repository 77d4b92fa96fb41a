// Chooses how a group's threads share a reduction out.
#pragma once

#include "gpu/jobs.h"
#include "gpu/tuning.h"

namespace tenfold::gpu {

// Whether neighbouring threads should read neighbouring elements of one output, or one element of
// neighbouring outputs.
enum class Direction : uint8_t { kRows, kColumns };

struct Work {
  static constexpr int64_t kAnyLength = INT64_MAX;

  Direction direction;
  int64_t outputs;
  int64_t length;
  int piece;
  bool split_to_fill;  // whether another pass is worth it, to keep the whole device busy
  int64_t longest_split = kAnyLength;  // if a single step allows it
};

Shape choose_shape(const Work& work, const Tuning& tuning);

}  // namespace tenfold::gpu
