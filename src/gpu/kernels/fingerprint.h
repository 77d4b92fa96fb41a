// The fingerprint's kernels.
#pragma once

#include "gpu/kernels/elements.h"

namespace tenfold::TENFOLD_TARGET {

TENFOLD_DEVICE void store_group_sum(const Thread& thread, Total total, uint64_t* sums) {
  Total* totals = thread.shared<Total>();
  TENFOLD_KEEP_LOOP
  for (int half = kGroupSize / 2; half > 0; half /= 2) {
    if (thread.index >= half && thread.index < 2 * half) totals[thread.index] = total;
    thread.barrier();
    if (thread.index < half) total = add_modulo(total, totals[thread.index + half]);
  }
  if (thread.index == 0) sums[thread.group] = total.value;
}

// A group reads a page at a time, so each thread keeps to four columns. It weighs their words by
// the pages' keys, and by its columns' keys only at the end: no table is needed.
struct PagesKernel {
  static constexpr int kColumns = kVectorBytes / kWordBytes;
  static constexpr int64_t kBytesPerPage = kPageWords * kWordBytes;
  static constexpr int kPagesInFlight = 4;
  static_assert(kGroupSize * kColumns == kPageWords && kProductsPerSum % kPagesInFlight == 0);
  using Words = Array<uint32_t, kColumns>;
  using Sums = Array<KeyedSum<Total>, kColumns>;

  TENFOLD_DEVICE void operator()(const Thread& thread) const {
    Sums sums;
    TENFOLD_KEEP_LOOP
    for (int64_t task = thread.group; task < job.tasks; task += job.groups) {
      add_task(sums, task, thread.index);
    }
    Total total{0};
    TENFOLD_UNROLL
    for (int k = 0; k < kColumns; ++k) {
      const uint64_t key = job.keys.column(thread.index * kColumns + k);
      total = add_modulo(total, times_key(sums[k].residue(), key));
    }
    store_group_sum(thread, total, job.sums);
  }

  TENFOLD_DEVICE void add_task(Sums& sums, int64_t task, int index) const {
    const int64_t run = task / job.tasks_per_run;
    const Offsets at = job.runs.locate(run);
    const int64_t origin = job.placed ? job.origin + at.output : 0;
    const std::byte* data = job.input + at.input;
    int64_t page = origin / kBytesPerPage + (task - run * job.tasks_per_run) * job.pages_per_task;
    const int64_t end =
        least_of(page + job.pages_per_task, (origin + job.run_bytes - 1) / kBytesPerPage + 1);
    TENFOLD_KEEP_LOOP
    for (int round = 1; page < end; ++round) {
      const int64_t offset = page * kBytesPerPage + index * kVectorBytes - origin;
      if (page + kPagesInFlight <= end && is_whole(data, offset, kPagesInFlight)) {
        Array<Vector, kPagesInFlight> vectors;
        TENFOLD_UNROLL
        for (int i = 0; i < kPagesInFlight; ++i) {
          vectors[i] = load_vector(data + offset + i * kBytesPerPage);
        }
        TENFOLD_UNROLL
        for (int i = 0; i < kPagesInFlight; ++i)
          add(sums, reinterpreted<Words>(vectors[i]), page++);
      } else {
        add(sums, load_words(data, offset), page++);
      }
      if (round % (kProductsPerSum / kPagesInFlight) == 0 || page == end) {
        TENFOLD_UNROLL
        for (int k = 0; k < kColumns; ++k) sums[k].carry();
      }
    }
  }

  TENFOLD_DEVICE bool is_whole(const std::byte* data, int64_t offset, int pages) const {
    return offset >= 0 && offset + (pages - 1) * kBytesPerPage + kVectorBytes <= job.run_bytes &&
           (reinterpret_cast<uintptr_t>(data) + offset) % kVectorBytes == 0;
  }

  // Zeros stand for bytes outside the run.
  TENFOLD_DEVICE Words load_words(const std::byte* data, int64_t offset) const {
    if (is_whole(data, offset, 1)) return reinterpreted<Words>(load_vector(data + offset));
    const bool aligned = (reinterpret_cast<uintptr_t>(data) + offset) % kWordBytes == 0;
    Words words{};
    TENFOLD_UNROLL
    for (int k = 0; k < kColumns; ++k, offset += kWordBytes) {
      if (aligned && offset >= 0 && offset + kWordBytes <= job.run_bytes) {
        words[k] = *reinterpret_cast<const uint32_t*>(data + offset);
        continue;
      }
      for (int byte = 0; byte < kWordBytes; ++byte) {
        if (offset + byte < 0 || offset + byte >= job.run_bytes) continue;
        words[k] |= static_cast<uint32_t>(data[offset + byte]) << 8 * byte;
      }
    }
    return words;
  }

  TENFOLD_DEVICE void add(Sums& sums, const Words& words, int64_t page) const {
    const uint64_t key = job.keys.page(page);
    TENFOLD_UNROLL
    for (int k = 0; k < kColumns; ++k) sums[k].add(Total{words[k]}, key);
  }

  gpu::PagesJob job;
};

struct ElementsKernel {
  TENFOLD_DEVICE void operator()(const Thread& thread) const {
    Total total{0};
    TENFOLD_KEEP_LOOP
    for (int64_t number = thread.group * kGroupSize + thread.index; number < job.count;
         number += job.groups * kGroupSize) {
      const Offsets at = job.axes.locate(number);
      Bits bits = load_element(job.input + at.input, job.from_bytes);
      if (job.from != job.to) bits = cast_element(job.to, job.from, bits);
      total = add_modulo(total, term_of(bits, job.origin + at.output));
    }
    store_group_sum(thread, total, job.sums);
  }

  // An element lies within one word, or is whole words of one page.
  TENFOLD_DEVICE Total term_of(Bits bits, int64_t position) const {
    const int64_t first = position / kWordBytes;
    bits[0] <<= 8 * (position % kWordBytes);
    KeyedSum<Total> sum;
    TENFOLD_KEEP_LOOP
    for (int k = 0; k * kWordBytes < job.to_bytes; ++k) {
      sum.add(Total{bits[0]}, job.keys.column(first % kPageWords + k));
      bits = {bits[0] >> 32 | bits[1] << 32, bits[1] >> 32};
    }
    sum.carry();
    return times_key(sum.residue(), job.keys.page(first / kPageWords));
  }

  gpu::ElementsJob job;
};

}  // namespace tenfold::TENFOLD_TARGET
