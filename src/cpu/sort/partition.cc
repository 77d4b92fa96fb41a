#include "cpu/sort/partition.h"

#include "cpu/sort/codes.h"
#include "cpu/sort/counting.h"
#include "cpu/sort/radix.h"

namespace tenfold::cpu {
namespace {

// A bucket of this many records fits the first-level cache, along with the room to sort it.
constexpr int64_t kBucketRecords = 2048;

// With more buckets than these bits give, the places being written overflow the cache and the TLB.
constexpr int kMostBucketBits = 10;
constexpr int kFewestBucketBits = 3;

bool is_worth_dealing(int64_t count, const Team& team) { return count >= team.grain; }

// Each source passes the records of a range through stages, as in_batches() does, or
// counts them by their top digit.
struct KeySource {
  template <class... Stages>
  void operator()(int64_t begin, int64_t end, Stages... stages) const {
    const auto to_record = [local = layout](int64_t i, uint64_t code) {
      return local.record(code, i);
    };
    for_each_code(keys, window, team, begin, end, to_record, stages...);
  }

  void count(int64_t begin, int64_t end, Digit digit, int64_t* sizes) const {
    for_each_code(keys, window.within(digit.bits), team, begin, end,
                  [sizes](int64_t /*i*/, uint64_t top) { ++sizes[top]; });
  }

  const ItemKeys& keys;
  Window window;
  RecordLayout layout;
  const Team& team;
};

struct ArraySource {
  template <class... Stages>
  void operator()(int64_t begin, int64_t end, Stages... stages) const {
    in_batches(begin, end, elements_of(records), stages...);
  }

  void count(int64_t begin, int64_t end, Digit digit, int64_t* sizes) const {
    (*this)(begin, end, [=](int64_t /*i*/, Record record) { ++sizes[digit.of(record)]; });
  }

  const Record* records;
};

// Deals by the highest of the codes' low `code_bits`; above those, all codes agree.
class Buckets {
 public:
  Buckets(Segment segment, int code_bits, const Team& team)
      : segment_(segment),
        team_(team),
        split_(team.split(segment.count)),
        digit_(top_digit(segment, code_bits)),
        count_(digit_.values()),
        cursors_(split_.parts * count_, team.context),
        ends_(split_.parts * count_, team.context) {}

  // Reads the source twice: to size the buckets, and to fill them. Returns false if it changed in
  // between. The records are then of no use, and may have spilled as far again past their end.
  template <class Source>
  bool deal(const Source& source) const {
    std::fill_n(cursors_.data(), split_.parts * count_, 0);
    with_cursors([&](int64_t begin, int64_t end, int64_t* sizes) {
      source.count(begin, end, digit_, sizes);
    });
    int64_t start = 0;
    for (int64_t bucket = 0; bucket < count_; ++bucket) {
      for (int64_t part = 0; part < split_.parts; ++part) {
        start += std::exchange(cursors_[part * count_ + bucket], start);
        ends_[part * count_ + bucket] = start;
      }
    }
    with_cursors([&](int64_t begin, int64_t end, int64_t* cursors) {
      const auto place = [cursors, digit = digit_](int64_t /*i*/, Record record) {
        return Placed{record, cursors[digit.of(record)]++};
      };
      source(begin, end, place, [to = segment_.records](int64_t /*i*/, Placed placed) {
        append(to + placed.index, placed.record);
      });
    });
    return std::equal(ends_.data(), ends_.data() + split_.parts * count_, cursors_.data());
  }

  void sort(Record* spare) const {
    const KeyKernels& kernels = key_kernels(team_.isa);
    const SharedSpare shared(spare, segment_.count, team_);
    parallel_for(team_.context, shared.workers, count_, [&](int worker, int64_t index) {
      const Segment piece = bucket(index);
      if (piece.count <= shared.most_alone) sort_alone(piece, shared.of(worker), kernels);
    });
    for (int64_t index = 0; index < count_; ++index) {
      const Segment piece = bucket(index);
      if (piece.count > shared.most_alone) sort_together(piece, spare, team_);
    }
  }

 private:
  static Digit top_digit(Segment segment, int code_bits) {
    const auto wanted = std::bit_width(static_cast<uint64_t>((segment.count - 1) / kBucketRecords));
    const int bits =
        std::min(code_bits, std::clamp<int>(wanted, kFewestBucketBits, kMostBucketBits));
    return {segment.layout.position_bits + code_bits - bits, bits};
  }

  // Calls task(begin, end, cursors) for each part, which has a cursor into each bucket.
  template <class Task>
  void with_cursors(const Task& task) const {
    team_.run(split_, [&](int64_t part, int64_t begin, int64_t end) {
      // The cursors are copied to the stack, where other threads' prefetches cannot evict them.
      std::array<int64_t, size_t{1} << kMostBucketBits> cursors;
      std::copy_n(&cursors_[part * count_], count_, cursors.data());
      task(begin, end, cursors.data());
      std::copy_n(cursors.data(), count_, &cursors_[part * count_]);
    });
  }

  // The last part's share of a bucket ends it.
  Segment bucket(int64_t index) const {
    const int64_t* ends = &ends_[(split_.parts - 1) * count_];
    return segment_.part(index == 0 ? 0 : ends[index - 1], ends[index]);
  }

  Segment segment_;
  const Team& team_;
  Split split_;
  Digit digit_;
  int64_t count_;
  Scratch<int64_t> cursors_;
  Scratch<int64_t> ends_;  // where each cursor should come to rest
};

}  // namespace

SharedSpare::SharedSpare(Record* spare, int64_t count, const Team& team)
    : data(spare),
      workers(static_cast<int>(team.split(count).parts)),
      share(count / workers),
      most_alone(std::min({share, std::max(count / 8, 4 * team.grain), kMostSortedAlone})) {}

void sort_first_word(const ItemKeys& keys, Window window, Segment segment, const Team& team) {
  const KeySource source{keys, window, segment.layout, team};
  Record* spare = segment.records + segment.count;
  if (is_worth_dealing(segment.count, team)) {
    const Buckets buckets(segment, static_cast<int>(std::bit_width(window.last_code)), team);
    if (buckets.deal(source)) return buckets.sort(spare);
  }
  // The keys are few, or another thread is writing them. This way reads each of them once.
  source(0, segment.count, [segment](int64_t i, Record record) { segment.records[i] = record; });
  sort_together(segment, spare, team);
}

void sort_together(Segment segment, Record* spare, const Team& team) {
  const KeyKernels& kernels = key_kernels(team.isa);
  // If most records have one code, dealing would only put them all in one bucket.
  if (!is_worth_dealing(segment.count, team) ||
      (segment.count <= kMostSortedAlone && find_dominant(segment) != nullptr)) {
    return sort_alone(segment, spare, kernels);
  }
  std::atomic<uint64_t> varying{0};
  team.share(segment.count, [&](int64_t begin, int64_t end) {
    varying |= kernels.varying_bits(segment.records + begin, end - begin) |
               (segment.records[begin] ^ segment.records[0]);
    std::copy(segment.records + begin, segment.records + end, spare + begin);
  });
  const auto code_bits = static_cast<int>(std::bit_width(segment.layout.code(varying)));
  if (code_bits == 0) {
    return kernels.mark_changes(segment.records, segment.count, segment.layout.position_bits,
                                segment.heads);
  }
  const Buckets buckets(segment, code_bits, team);
  buckets.deal(ArraySource{spare});
  buckets.sort(spare);
}

}  // namespace tenfold::cpu
