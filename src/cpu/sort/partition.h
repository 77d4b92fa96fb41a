// Sorts records on all threads: one pass deals them into buckets that then stay in cache.
#pragma once

#include "cpu/sort/records.h"
#include "cpu/team.h"

namespace tenfold::cpu {

// Divides room for a segment's records between the threads that sort pieces of it alone.
struct SharedSpare {
  SharedSpare(Record* spare, int64_t count, const Team& team);

  Record* of(int worker) const { return data + worker * share; }

  Record* data;
  int workers;
  int64_t share;
  int64_t most_alone;  // a longer piece needs all of the room, and gains from all of the threads
};

// Fills the segment with the sorted records of the first word of all keys. Room for as many records
// again must follow the segment's.
void sort_first_word(const ItemKeys& keys, Window window, Segment segment, const Team& team);

// `spare` has room for as many records as the segment.
void sort_together(Segment segment, Record* spare, const Team& team);

}  // namespace tenfold::cpu
