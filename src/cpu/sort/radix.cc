#include "cpu/sort/radix.h"

#include <array>

#include "cpu/batches.h"
#include "cpu/sort/counting.h"

namespace tenfold::cpu {
namespace {

constexpr int64_t kMostInserted = 24;
constexpr int kMostDigitBits = 11;

// The first passes sort by this many more bits than it takes to count the records. Few records with
// different codes agree in all of those.
constexpr int kSurplusBits = 6;

using Counters = std::array<uint32_t, size_t{1} << kMostDigitBits>;

void insertion_sort(Record* records, int64_t count) {
  for (int64_t i = 1; i < count; ++i) {
    const Record record = records[i];
    int64_t hole = i;
    for (; hole > 0 && records[hole - 1] > record; --hole) records[hole] = records[hole - 1];
    records[hole] = record;
  }
}

void scatter(const Record* from, Record* to, int64_t count, Digit digit, Counters& counts) {
  counts_to_starts(counts.data(), digit.values());
  in_batches(
      0, count, elements_of(from),
      [&counts, digit](int64_t /*i*/, Record record) {
        return Placed{record, counts[digit.of(record)]++};
      },
      [to](int64_t /*i*/, Placed placed) { to[placed.index] = placed.record; });
}

// This is never inlined, so that its counters are off the stack while the caller recurses.
[[gnu::noinline]] void sort_by_digit(Record* records, Record* spare, int64_t count, Digit digit) {
  Counters counts;
  std::fill_n(counts.data(), digit.values(), 0);
  in_batches(0, count, elements_of(records), [&](int64_t i, Record record) {
    spare[i] = record;
    ++counts[digit.of(record)];
  });
  scatter(spare, records, count, digit, counts);
}

[[gnu::noinline]] void sort_by_halves(Record* records, Record* spare, int64_t count, Digit field) {
  const Digit low{field.shift, field.bits / 2};
  const Digit high{field.shift + low.bits, field.bits - low.bits};
  Counters low_counts;
  Counters high_counts;
  std::fill_n(low_counts.data(), low.values(), 0);
  std::fill_n(high_counts.data(), high.values(), 0);
  in_batches(0, count, elements_of(records), [&](int64_t /*i*/, Record record) {
    ++low_counts[low.of(record)];
    ++high_counts[high.of(record)];
  });
  scatter(records, spare, count, low, low_counts);
  scatter(spare, records, count, high, high_counts);
}

class Sorter {
 public:
  Sorter(RecordLayout layout, const KeyKernels& kernels) : layout_(layout), kernels_(kernels) {}

  // Sorts by as many of the top bits as tell most records apart, and then mends what is left.
  void sort(Record* records, Record* spare, int64_t count) const {
    if (count <= kMostInserted) return insertion_sort(records, count);
    const uint64_t varying = layout_.code(kernels_.varying_bits(records, count));
    if (varying == 0) return;
    const int low = layout_.position_bits + std::countr_zero(varying);
    const int high = layout_.position_bits + static_cast<int>(std::bit_width(varying));
    const int count_bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(count)));
    const int digit_bits = std::min(count_bits, kMostDigitBits);
    if (high - low <= digit_bits) return sort_by_digit(records, spare, count, {low, high - low});

    const int most_bits = std::min(2 * digit_bits - 2, count_bits + kSurplusBits + 2);
    if (high - low <= most_bits) return sort_by_halves(records, spare, count, {low, high - low});
    const int bits = std::min({2 * digit_bits, count_bits + kSurplusBits, high - low});
    sort_by_halves(records, spare, count, {high - bits, bits});
    if (high - bits > low) mend(records, spare, count, high - bits);
  }

  // The records with one code are in order already, so only the others need sorting.
  void sort_around(Record dominant, Record* records, Record* spare, int64_t count) const {
    const RecordLayout layout = layout_;
    int64_t kept = 0;
    in_batches(0, count, elements_of(records), [&](int64_t i, Record record) {
      spare[i - kept] = record;
      records[kept] = record;
      kept += layout.code(record ^ dominant) == 0;
    });
    const int64_t others = count - kept;
    sort(spare, records + kept, others);
    const int64_t below = std::lower_bound(spare, spare + others, dominant) - spare;
    std::memmove(records + below, records, static_cast<size_t>(kept) * sizeof(Record));
    std::copy_n(spare, below, records);
    std::copy(spare + below, spare + others, records + below + kept);
  }

 private:
  // Sorts each run that agrees from bit `sorted_from` up and is out of order below it.
  void mend(Record* records, Record* spare, int64_t count, int sorted_from) const {
    Record* const last = records + count;
    for (Record* at = records; (at = std::is_sorted_until(at, last)) != last;) {
      const uint64_t prefix = *at >> sorted_from;
      Record* begin = at;
      while (begin != records && begin[-1] >> sorted_from == prefix) --begin;
      while (at != last && *at >> sorted_from == prefix) ++at;
      sort(begin, spare, at - begin);
    }
  }

  RecordLayout layout_;
  const KeyKernels& kernels_;
};

}  // namespace

const Record* find_dominant(Segment segment) {
  constexpr int64_t kSamples = 16;
  if (segment.count < 16 * kSamples) return nullptr;
  const int64_t step = segment.count / kSamples;
  for (const int64_t candidate : {3, 8, 13}) {
    const Record* record = segment.records + candidate * step;
    int64_t votes = 0;
    for (int64_t i = 0; i < kSamples; ++i) {
      votes += segment.layout.code(segment.records[i * step] ^ *record) == 0;
    }
    if (2 * votes >= kSamples) return record;
  }
  return nullptr;
}

void sort_alone(Segment segment, Record* spare, const KeyKernels& kernels) {
  const Sorter sorter(segment.layout, kernels);
  const Record* dominant = find_dominant(segment);
  if (dominant == nullptr) {
    sorter.sort(segment.records, spare, segment.count);
  } else if (segment.layout.code(kernels.varying_bits(segment.records, segment.count)) != 0) {
    sorter.sort_around(*dominant, segment.records, spare, segment.count);
  }
  kernels.mark_changes(segment.records, segment.count, segment.layout.position_bits, segment.heads);
}

}  // namespace tenfold::cpu
