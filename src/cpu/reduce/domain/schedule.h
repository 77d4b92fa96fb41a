// The sizes of the pieces that a job is cut into. None of them changes a result.
#pragma once

#include "cpu/reduce/domain/traits.h"
#include "tenfold/context.h"

namespace tenfold::cpu {

// Roughly how many bytes a plain sum would read in the time that the job takes.
int64_t effort(const Job& job);

// The most threads that the job gains from.
int workers_for(const Job& job, const Context& context, const Tuning& tuning);

int64_t task_count(const Job& job, int workers, const Tuning& tuning);

// Whether the input is too large for the cache, so that looking far ahead pays.
bool is_from_memory(const Job& job, int workers, const Tuning& tuning);

inline constexpr int64_t kMaxShortGroup = 128;

struct Schedule {
  Schedule(const Job& job, int threads, const Tuning& tuning);

  // Whether a panel cuts this many elements into kStreams subtrees and reads those side by side,
  // which fills the lanes and keeps memory busy.
  bool splits(const Panel& outputs, int64_t length) const {
    return outputs.streams == 1 && outputs.count <= split_outputs && length >= split_length;
  }

  // A task reduces `block` elements, a power of two unless it is all, for `chunk` outputs.
  int workers;
  int64_t chunk = 0;
  int64_t block = 0;

  int64_t panel = 1;  // the most outputs that are reduced side by side
  int64_t split_outputs = 0;
  int64_t split_length = 0;
  int64_t lanes = 0;  // the most that are in use at once

  int64_t stage = 0;  // elements of scratch for the loader
  int64_t slab = 0;   // elements of each output that are transposed at a time
  int64_t line = 1;   // and they may be rounded out to a multiple of this
  Lines lines;
  Repeats repeats;

  // For groups; see groups.h.
  int64_t width = 0;  // the most outputs of one group in a panel
  bool is_ragged = false;
  int64_t spans = 1;
  int64_t short_group = 0;  // groups of up to so many elements share panels
  int64_t window = 0;       // and are sorted by length among so many elements

  bool from_memory = false;
  bool beyond_caches = false;  // even the last level
  bool prefers_one_stream = false;
  bool in_one_stream = false;  // rows are fetched in the order of memory, and not as kStreams
  bool one_by_one = false;     // and each is reduced before the next

 private:
  void size_columns(const Job& job, const Traits& traits);
  void size_rows(const Job& job, const Traits& traits);
  void share_out(const Job& job, const Traits& traits);
  void size_groups(const Job& job, const Traits& traits);
  void size_stage(const Job& job, const Traits& traits);
};

}  // namespace tenfold::cpu
