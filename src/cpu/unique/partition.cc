#include "cpu/unique/partition.h"

#include "cpu/copy.h"
#include "cpu/unique/radix.h"

namespace tenfold::cpu {
namespace {

// A bucket of this many, and its spare, fit the nearest cache.
constexpr int64_t kBucketRecords = 2048;

// With more, the places being written no longer fit the cache and the page table's.
constexpr int kMostBucketBits = 10;
constexpr int kFewestBucketBits = 3;

bool is_worth_dealing(int64_t count, const Team& team) { return count >= team.grain; }

// The records of the first word of keys.
struct KeySource {
  const Record* read(int64_t begin, int64_t count, Record* room) const {
    kernels.read_codes(keys, begin, count, window, room);
    const RecordLayout local = layout;
    for (int64_t i = 0; i < count; ++i) room[i] = local.record(room[i], begin + i);
    return room;
  }

  const Keys& keys;
  Window window;
  RecordLayout layout;
  const KeyKernels& kernels;
};

struct ArraySource {
  const Record* read(int64_t begin, int64_t /*count*/, Record* /*room*/) const {
    return records + begin;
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
        bits_(std::min(code_bits, bits_for(segment.count))),
        shift_(segment.layout.position_bits + code_bits - bits_),
        count_(int64_t{1} << bits_),
        cursors_(split_.parts * count_, team.context) {}

  template <class Source>
  void deal(const Source& source) const {
    std::fill_n(cursors_.data(), split_.parts * count_, 0);
    for_each_record(source, [](int64_t& size, Record /*record*/) { ++size; });
    int64_t start = 0;
    for (int64_t bucket = 0; bucket < count_; ++bucket) {
      for (int64_t part = 0; part < split_.parts; ++part) {
        start += std::exchange(cursors_[part * count_ + bucket], start);
      }
    }
    for_each_record(source, [to = segment_.records](int64_t& cursor, Record record) {
      Record* place = to + cursor++;
      *place = record;
      // The processor cannot follow this many streams.
      __builtin_prefetch(reinterpret_cast<const char*>(place) + kCacheLine, 1);
    });
  }

  void sort(Record* spare) const {
    const SharedSpare shared(spare, segment_.count, team_);
    parallel_for(team_.context, shared.workers, count_, [&](int worker, int64_t index) {
      const Segment piece = bucket(index);
      if (piece.count <= shared.most_alone) sort_alone(piece, shared.of(worker), team_.kernels);
    });
    for (int64_t index = 0; index < count_; ++index) {
      const Segment piece = bucket(index);
      if (piece.count > shared.most_alone) sort_together(piece, spare, team_);
    }
  }

 private:
  static int bits_for(int64_t records) {
    const auto buckets = static_cast<uint64_t>((records - 1) / kBucketRecords);
    return std::clamp<int>(std::bit_width(buckets), kFewestBucketBits, kMostBucketBits);
  }

  // Calls visit with each record, and its part's cursor into its bucket.
  template <class Source, class Visit>
  void for_each_record(const Source& source, Visit visit) const {
    team_.run(split_, [&](int64_t part, int64_t begin, int64_t end) {
      Block<Record> room;
      for_each_block(begin, end, [&](int64_t first, int64_t count) {
        const Record* records = source.read(first, count, room.data());
        int64_t* cursors = &cursors_[part * count_];
        const int shift = shift_;
        const uint64_t mask = count_ - 1;
        const Visit local = visit;
#pragma GCC unroll 4
        for (int64_t i = 0; i < count; ++i) local(cursors[records[i] >> shift & mask], records[i]);
      });
    });
  }

  // Once dealt, the last part's cursors stand at the ends of the buckets.
  Segment bucket(int64_t index) const {
    const int64_t* ends = &cursors_[(split_.parts - 1) * count_];
    return segment_.part(index == 0 ? 0 : ends[index - 1], ends[index]);
  }

  Segment segment_;
  const Team& team_;
  Split split_;
  int bits_;
  int shift_;
  int64_t count_;
  Scratch<int64_t> cursors_;
};

}  // namespace

SharedSpare::SharedSpare(Record* spare, int64_t count, const Team& team)
    : data(spare),
      workers(static_cast<int>(team.split(count).parts)),
      share(count / workers),
      most_alone(std::min({share, std::max(count / 8, 4 * team.grain), kMostSortedAlone})) {}

void sort_first_word(const Keys& keys, Window window, Segment segment, Record* spare,
                     const Team& team) {
  const KeySource source{keys, window, segment.layout, team.kernels};
  if (!is_worth_dealing(segment.count, team)) {
    source.read(0, segment.count, segment.records);
    return sort_alone(segment, spare, team.kernels);
  }
  const Buckets buckets(segment, static_cast<int>(std::bit_width(window.last_code)), team);
  buckets.deal(source);
  buckets.sort(spare);
}

void sort_together(Segment segment, Record* spare, const Team& team) {
  // Dealing would hardly shrink a segment that one code dominates.
  if (!is_worth_dealing(segment.count, team) ||
      (segment.count <= kMostSortedAlone && find_dominant(segment) != nullptr)) {
    return sort_alone(segment, spare, team.kernels);
  }
  std::atomic<uint64_t> varying{0};
  team.share(segment.count, [&](int64_t begin, int64_t end) {
    varying |= team.kernels.varying_bits(segment.records + begin, end - begin) |
               (segment.records[begin] ^ segment.records[0]);
    std::copy(segment.records + begin, segment.records + end, spare + begin);
  });
  const auto code_bits = static_cast<int>(std::bit_width(segment.layout.code(varying)));
  if (code_bits == 0) {
    return team.kernels.mark_changes(segment.records, segment.count, segment.layout.position_bits,
                                     segment.heads);
  }
  const Buckets buckets(segment, code_bits, team);
  buckets.deal(ArraySource{spare});
  buckets.sort(spare);
}

}  // namespace tenfold::cpu
