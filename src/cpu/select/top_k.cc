// top_k. Short slices go across the lanes of a band. Longer ones are scanned against a threshold.
#include <bit>
#include <cmath>

#include "core/filler.h"
#include "core/float_format.h"
#include "cpu/select/best.h"
#include "reducers/prelude.h"

namespace tenfold::cpu {
namespace {

// The elements whose maxima are found at once. Their keys must stay in the nearest cache.
constexpr int64_t kChunkBytes = 16384;
constexpr int64_t kLargestGroup = 256;

template <class Key>
struct Call : KeyedInput<Key> {
  Call(const Slices& slices, int64_t wanted, int64_t result_step)
      : KeyedInput<Key>(slices),
        k(wanted),
        step(result_step),
        filler(skipped_bytes(slices.recipe)),
        nothing(not_found_bytes(slices.recipe)),
        format(slices.recipe.input == DType::kBool
                   ? FloatBits{.magnitude_mask = 0xFF, .quiet_nan = 1}
                   : FloatFormat(slices.recipe.input)) {
    const bool is_float = is_inexact(this->recipe.source);
    if (this->recipe.seeks_least()) this->rule.flip ^= is_float ? this->lowest_key() : -1;
    if (this->nan_policy == NanPolicy::kOmit) this->rule.nan = this->lowest_key();
    this->rule.ties_zeros = true;
    floor =
        static_cast<Key>(is_float && this->recipe.masked ? -this->rule.top : this->lowest_key());
  }

  int64_t k;
  int64_t step;
  std::array<std::byte, 16> filler;
  std::array<std::byte, 16> nothing;
  FloatBits format;  // a NaN is written as the positive quiet one, and likewise a set bool as 1
  // What is skipped has a key at or below this, so the scans take only those above it.
  Key floor;
  mutable std::atomic<bool> has_nan = false;
};

// From `at` on, or the slice's length. A mask that allows a few tokens of a vocabulary is mostly
// zeros, which are passed over a cache line at a time.
int64_t next_kept(const Input& input, int64_t slice, int64_t at) {
  static constexpr std::array<std::byte, kCacheLine> kNone{};
  const Plan& plan = input.plan;
  if (plan.mask_bytes == 1 && plan.reduced.span()[0].stride[kMask] == 1 &&
      !input.recipe.inverts_mask) {
    const std::byte* flags = plan.mask + offset_of(plan.kept_as_read(), kMask, slice);
    while (at + kCacheLine <= plan.length && std::memcmp(flags + at, kNone.data(), kCacheLine) == 0)
      at += kCacheLine;
  }
  while (at < plan.length && !input.keeps(slice, at)) ++at;
  return at;
}

// Appends the first elements that are kept, and yet have the filler's value. Returns the new count.
template <class Key>
int64_t add_lowest(const Call<Key>& call, int64_t slice, int64_t* positions, int64_t count) {
  const bool is_bool = call.recipe.input == DType::kBool;
  if (is_inexact(call.recipe.input) && !call.recipe.masked) return count;
  for (int64_t at = 0; count < call.k && (at = next_kept(call, slice, at)) < call.plan.length;
       ++at) {
    const std::byte* element = call.element(slice, at);
    const std::byte truth{is_set(element, 1)};  // which is how the loaders read a bool
    if (std::memcmp(is_bool ? &truth : element, call.filler.data(), call.bytes) == 0)
      positions[count++] = at;
  }
  return count;
}

// Writes a slice's results, given the positions of those above the floor, best first.
template <class Key>
void place(const Call<Key>& call, int64_t slice, int64_t* positions, int64_t count) {
  const Plan& plan = call.plan;
  if (count < call.k) count = add_lowest(call, slice, positions, count);
  const std::byte* row = call.element(slice, 0);
  const int64_t stride = plan.reduced.span()[0].stride[kInput];
  const int64_t step = call.step;
  std::byte* values = plan.address(0, slice);
  auto* indices = reinterpret_cast<int64_t*>(plan.address(1, slice));
  const FloatBits format = call.format;
  // With nothing skipped, some are missing only if the input has changed meanwhile.
  const int64_t no_index = call.recipe.masked || call.nan_policy == NanPolicy::kOmit ? -1 : 0;
  bool has_nan = false;
  with_width(call.bytes, [&, k = call.k]<class Signed>(Signed /*width*/) {
    for (int64_t i = 0; i < k; ++i) {
      std::make_unsigned_t<Signed> bits;
      std::memcpy(&bits, i < count ? row + positions[i] * stride : call.nothing.data(),
                  sizeof(bits));
      if ((bits & format.magnitude_mask) > format.top) {
        bits = static_cast<decltype(bits)>(format.quiet_nan);
        has_nan |= i < count;
      }
      std::memcpy(values + i * step * sizeof(bits), &bits, sizeof(bits));
      indices[i * step] = i < count ? positions[i] : no_index;
    }
  });
  if (has_nan && call.nan_policy == NanPolicy::kRaise) call.has_nan = true;
}

// Finds the best of each column of a band k times over, and strikes it out each time.
template <class Key>
class BandWorker {
 public:
  BandWorker(Arena& arena, const Call<Key>& call, int64_t tile_slices)
      : call_(call),
        reader_(call, arena, tile_slices, call.plan.length, true),
        band_(arena.take<Key>(call.plan.length * call.select.band_width)),
        positions_(arena.take<int64_t>(call.k * call.select.band_width)) {}

  void run(Stretch slices) {
    const int64_t length = call_.plan.length;
    const int64_t width = call_.select.band_width;
    const int64_t k = call_.k;
    reader_.load(slices, {0, length});
    for (int64_t first = 0; first < slices.length; first += width) {
      std::array<Key, kPadding> found;
      std::array<int64_t, kPadding> counts{};
      call_.elements.to_band(call_.rule, reader_.column(first), reader_.column_pitch(), length,
                             band_, found.data());
      for (int64_t round = 0; round < k; ++round) {
        call_.select.find_in_band(band_, length, call_.floor, found.data());
        for (int64_t i = 0; i < width; ++i) {
          if (found[i] < 0) continue;
          band_[found[i] * width + i] = call_.floor;
          positions_[i * k + counts[i]++] = found[i];
        }
      }
      for (int64_t i = 0; i < std::min(width, slices.length - first); ++i)
        place(call_, slices.begin + first + i, positions_ + i * k, counts[i]);
    }
  }

 private:
  const Call<Key>& call_;
  Reader reader_;
  Key* band_;
  int64_t* positions_;
};

// Scans a part of each slice of a panel.
template <class Key>
class ScanWorker {
 public:
  ScanWorker(Arena& arena, const Call<Key>& call, int64_t panel, int64_t piece)
      : call_(call),
        piece_(piece),
        reader_(call, arena, panel, piece),
        contest_(arena, call, call.k),
        groups_(arena, contest_),
        maxima_(arena.take<Key>(kChunkBytes / call.bytes + kPadding)),
        spare_(arena.take(kChunkBytes)),
        best_(arena.take<Best<Key>>(panel)) {
    for (int64_t i = 0; i < panel; ++i) {
      const Best<Key> best(arena, contest_);
      if (arena.has_memory()) new (best_ + i) Best<Key>(best);
    }
  }

  void run(Stretch slices) {
    scan_part(slices, {0, call_.plan.length});
    for (int64_t i = 0; i < slices.length; ++i) finish(i, slices.begin + i);
  }

  void scan_part(Stretch slices, Stretch part) {
    for (int64_t i = 0; i < slices.length; ++i) best_[i].reset(call_.floor);
    for (int64_t done = 0; done < part.length; done += piece_) {
      reader_.load(slices, {part.begin + done, std::min(piece_, part.length - done)});
      for (int64_t i = 0; i < slices.length; ++i) scan(best_[i], reader_.row(i), part.begin + done);
    }
  }

  void merge(int64_t i, const ScanWorker& later) { best_[i].offer(contest_, later.best_[i]); }

  void finish(int64_t i, int64_t slice) {
    int64_t* positions = best_[i].sort(contest_).positions;
    place(call_, slice, positions, best_[i].count());
  }

 private:
  // The best k elements lie in the k groups of elements with the best maxima. Finding maxima takes
  // the same time whatever the order of the values, and then few elements are left to look at.
  void scan(Best<Key>& best, const Run& run, int64_t first) {
    const auto part = [&](int64_t at, int64_t count, bool is_stream) {
      return Run{run.data + at * call_.bytes, count, run.limit, is_stream};
    };
    const auto offer = [&](int64_t at, int64_t count, bool is_stream) {
      best.offer(contest_, call_.elements, call_.rule, call_.bytes, part(at, count, is_stream),
                 first + at);
    };
    if (run.count < 32 * call_.k || run.count < 256) return offer(0, run.count, run.is_stream);

    // Smaller groups mean more maxima to choose among, and larger ones more elements to read again.
    const auto balanced = static_cast<uint64_t>(std::sqrt(run.count / call_.k));
    const int64_t group = std::min<int64_t>(std::bit_floor(2 * balanced), kLargestGroup);
    const int64_t whole = run.count & -std::max(group, kCacheLine);
    groups_.reset(best.threshold());
    for (int64_t at = 0, count = 0; at < whole; at += count) {
      count = std::min(kChunkBytes / call_.bytes, whole - at);
      call_.elements.maxima(call_.rule, part(at, count, run.is_stream), group, maxima_, spare_);
      groups_.offer(contest_, call_.keys, {}, sizeof(Key), run_of(maxima_, count / group),
                    at / group);
    }
    const Key least = groups_.cut(contest_);
    if (least > best.threshold()) best.raise_threshold(least - 1);

    const auto& [maxima, numbers] = groups_.entries();
    for (int64_t i = 0; i < groups_.count(); ++i) {
      const Run soon = part(numbers[std::min(i + 8, groups_.count() - 1)] * group, group, false);
      for (int64_t at = 0; at < group * call_.bytes; at += kCacheLine)
        __builtin_prefetch(soon.data + at);
      if (maxima[i] > best.threshold()) offer(numbers[i] * group, group, false);
    }
    offer(whole, run.count - whole, false);
  }

  const Call<Key>& call_;
  int64_t piece_;
  Reader reader_;
  Contest<Key> contest_;
  Best<Key> groups_;
  Key* maxima_;
  std::byte* spare_;
  Best<Key>* best_;
};

template <class Key>
void run_scans(const Call<Key>& call, int threads) {
  const Plan& plan = call.plan;
  const int64_t panel = call.panel();
  const int64_t panels = divide_up(plan.outputs, panel);
  // Too few panels are cut into parts, each of which must be worth its own k candidates.
  const int64_t most_parts =
      panels >= 4 * threads ? 1 : threads / std::gcd<int64_t>(threads, panels);
  const int64_t part = round_up(
      divide_up(plan.length, std::clamp<int64_t>(plan.length / (16 * call.k), 1, most_parts)),
      kCacheLine);
  const int64_t parts = divide_up(plan.length, part);
  const int64_t piece = call.is_in_place ? part : std::min(part, call.staged_length());
  if (parts == 1) return run_tiles<ScanWorker<Key>>(call, threads, panel, piece);

  // Each task of a round has a worker of its own, which holds its candidates until they are merged.
  const int64_t at_once = std::min(std::max<int64_t>(threads / parts, 1), panels);
  const Workers<ScanWorker<Key>> workers(at_once * parts, call.context, call, panel, piece);
  for (int64_t first = 0; first < panels; first += at_once) {
    const int64_t count = std::min(at_once, panels - first);
    parallel_for(call.context, threads, count * parts, [&](int /*worker*/, int64_t task) {
      workers[task].scan_part(nth_stretch(first + task / parts, panel, plan.outputs),
                              nth_stretch(task % parts, part, plan.length));
    });
    parallel_for(call.context, threads, count, [&](int /*worker*/, int64_t number) {
      const Stretch slices = nth_stretch(first + number, panel, plan.outputs);
      ScanWorker<Key>& worker = workers[number * parts];
      for (int64_t i = 0; i < slices.length; ++i) {
        for (int64_t later = 1; later < parts; ++later)
          worker.merge(i, workers[number * parts + later]);
        worker.finish(i, slices.begin + i);
      }
    });
  }
}

template <class Key>
bool top_k_with(const Slices& slices, int64_t k, int64_t step) {
  const Call<Key> call(slices, k, step);
  const Plan& plan = call.plan;
  const int64_t width = call.select.band_width;
  const double cycles = static_cast<double>(plan.outputs) *
                        (static_cast<double>(plan.length) * call.bytes / 16 + 40.0 * k + 20);
  const int threads = threads_for(cycles, call.context);
  const bool suits_bands =
      plan.length <= 512 && plan.length * k <= 200 * width && 2 * plan.outputs >= width;
  suits_bands ? run_tiles<BandWorker<Key>>(call, threads, call.slices_of_band_tile(width, threads))
              : run_scans(call, threads);
  return !call.has_nan;
}

}  // namespace

bool top_k(const Slices& slices, int64_t k, int64_t step) {
  return size_of(slices.recipe.source) == 8 ? top_k_with<int64_t>(slices, k, step)
                                            : top_k_with<int32_t>(slices, k, step);
}

}  // namespace tenfold::cpu
