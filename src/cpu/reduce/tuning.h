// The sizes at which the route or the schedule changes. Tests shrink them, to cross every boundary
// with little data.
#pragma once

#include <cstdint>
#include <optional>

namespace tenfold::cpu {

inline constexpr int64_t kKiB = 1024;

struct Tuning {
  // A call needs no schedule up to tiny_elements of any kind, or small_bytes that are read in
  // place. Bytes count for more in a costly operation, which gains from a second thread sooner.
  int64_t tiny_elements = 128;
  int64_t small_bytes = 192 * kKiB;
  // Less than this is finished before a second thread could begin.
  int64_t bytes_per_worker = 128 * kKiB;
  // Less than this is finished before a sleeping thread could wake.
  int64_t waking_bytes = 3072 * kKiB;
  int64_t bytes_per_task = 4096 * kKiB;     // keeps each of a task's streams long
  int64_t streams_from_bytes = 256 * kKiB;  // less is probably in cache, and needs only one stream
  // A worker's share of the input needs no prefetching up to this.
  int64_t cached_bytes = 1024 * kKiB;
  // The same for eight streams, which the hardware follows.
  int64_t last_level_bytes = 32 * 1024 * kKiB;
  // Whether to read larger input as one stream. Unless this is set, only a Zen 5 does.
  std::optional<bool> prefers_one_stream = std::nullopt;
  int64_t state_bytes = 64 * kKiB;  // one level of a wide panel's stack
  // These two are powers of two. The first stays in the nearest cache, and the second in the next.
  int64_t tile_bytes = 32 * kKiB;
  int64_t stage_bytes = 256 * kKiB;
  int64_t slab_bytes = 2048 * kKiB;
  int64_t least_group = 64;  // the elements in a subtree of a strand
  // Results are transposed afterwards if neighbouring ones are computed this many outputs apart.
  int64_t scattered_outputs = 256;
  // A shorter mask is staged if loads would keep meeting its end, since each then needs a copy.
  int64_t short_mask_bytes = 256;
  // Up to this size, a call gains nothing from AVX-512. With 0, narrow columns stay on AVX-512 too.
  int64_t wide_vector_bytes = 8 * kKiB;
};

inline constexpr Tuning kTuning;

}  // namespace tenfold::cpu
