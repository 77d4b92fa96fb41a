// Quantiles. Short slices are sorted across the lanes of a band, longer ones are copied and
// partitioned, and the longest are bracketed.
#include "cpu/select/brackets.h"

namespace tenfold::cpu {
namespace {

// Batcher's odd-even merge sort, without the comparators that reach past `length`. Returns how many
// it has. `network` may be null.
int64_t make_network(int64_t length, Comparator* network) {
  int64_t count = 0;
  for (int64_t sorted = 1; sorted < length; sorted *= 2) {
    for (int64_t first = 0; first + sorted < length; first += 2 * sorted) {
      const int64_t end = std::min(first + 2 * sorted, length);
      for (int64_t gap = sorted; gap > 0; gap /= 2) {
        for (int64_t run = first + (gap == sorted ? 0 : gap); run + gap < end; run += 2 * gap) {
          for (int64_t low = run; low < std::min(run + gap, end - gap); ++low, ++count) {
            if (network == nullptr) continue;
            network[count] = {static_cast<uint16_t>(low), static_cast<uint16_t>(low + gap)};
          }
        }
      }
    }
  }
  return count;
}

template <class Key>
class BandWorker {
 public:
  BandWorker(Arena& arena, const QuantileCall<Key>& call, int64_t tile_slices,
             std::span<const Comparator> network)
      : call_(call),
        network_(network),
        reader_(call, arena, tile_slices, call.plan.length, true),
        width_(call.select.band_width),
        // Several short bands have their results written together.
        together_(std::clamp(4096 / call.plan.length / width_, int64_t{1}, kBlock / width_) *
                  width_),
        bands_(arena.take<Key>(call.plan.length * together_)) {}

  void run(Stretch slices) {
    const int64_t length = call_.plan.length;
    reader_.load(slices, {0, length});
    const double* kept = reader_.count_kept();
    for (int64_t first = 0; first < slices.length; first += together_) {
      const int64_t count = std::min(together_, slices.length - first);
      Block<Key> counts;
      for (int64_t i = 0; i < count; i += width_) {
        call_.elements.to_band(call_.rule, reader_.column(first + i), reader_.column_pitch(),
                               length, bands_ + i * length, &counts[i]);
        call_.select.sort_band(bands_ + i * length, network_);
      }
      for (int64_t i = 0; i < count; ++i) {
        const int64_t own = kept != nullptr ? static_cast<int64_t>(kept[first + i]) : length;
        counts[i] = static_cast<Key>(call_.count_of(own, counts[i]));
      }
      for (size_t q = 0; q < call_.wanted.q.size(); ++q)
        pick(q, {slices.begin + first, count}, counts);
    }
  }

 private:
  void pick(size_t q, Stretch slices, const Block<Key>& counts) const {
    const Quantiles wanted = call_.wanted;
    const int64_t width = width_;
    Picks<Key> picks;
    for (int64_t first = 0; first < slices.length; first += width) {
      const Key* band = bands_ + first * call_.plan.length;
      const int64_t count = std::min(width, slices.length - first);
      if (std::count(&counts[first], &counts[first] + count, counts[first]) == count) {
        const Position at = position_of(wanted, wanted.q[q], counts[first]);
        std::copy_n(band + at.low * width, width, &picks.low[first]);
        std::copy_n(band + at.high() * width, width, &picks.high[first]);
        std::fill_n(&picks.weights[first], width, at.weight);
        continue;
      }
      for (int64_t i = 0; i < count; ++i) {
        const Position at = position_of(wanted, wanted.q[q], counts[first + i]);
        picks.set(first + i, {band[at.low * width + i], band[at.high() * width + i], at.weight});
      }
    }
    call_.write(q, slices, picks);
  }

  const QuantileCall<Key>& call_;
  std::span<const Comparator> network_;
  Reader reader_;
  int64_t width_;
  int64_t together_;
  Key* bands_;
};

template <class Key>
class CopyWorker {
 public:
  CopyWorker(Arena& arena, const QuantileCall<Key>& call, int64_t tile_slices)
      : call_(call),
        reader_(call, arena, tile_slices, call.plan.length),
        keys_(arena.take<Key>(call.plan.length + kPadding)),
        spare_(arena.take<Key>(call.plan.length + kPadding)),
        ranks_(arena, 2 * std::ssize(call.wanted.q)),
        found_(arena.take<Pick<Key>>(tile_slices * std::ssize(call.wanted.q))) {}

  void run(Stretch slices) {
    const size_t quantiles = call_.wanted.q.size();
    const int64_t length = call_.plan.length;
    reader_.load(slices, {0, length});
    const double* kept = reader_.count_kept();
    for (int64_t i = 0; i < slices.length; ++i) {
      const int64_t nans = call_.elements.to_keys(call_.rule, reader_.row(i), keys_);
      const int64_t count =
          call_.count_of(kept != nullptr ? static_cast<int64_t>(kept[i]) : length, nans);
      call_.want_ranks(count, ranks_);
      ranks_.select(call_.select, keys_, length, spare_);  // fillers and NaNs come after the ranks
      for (size_t q = 0; q < quantiles; ++q)
        found_[i * quantiles + q] = call_.pick(q, count, ranks_);
    }
    for (size_t q = 0; q < quantiles; ++q) {
      Picks<Key> picks;
      for (int64_t i = 0; i < slices.length; ++i) picks.set(i, found_[i * quantiles + q]);
      call_.write(q, slices, picks);
    }
  }

 private:
  const QuantileCall<Key>& call_;
  Reader reader_;
  Key* keys_;
  Key* spare_;
  Ranks<Key> ranks_;
  Pick<Key>* found_;
};

template <class Key>
bool quantiles_with(const Slices& slices, const Quantiles& wanted) {
  const QuantileCall<Key> call(slices, wanted);
  const Plan& plan = call.plan;
  const int64_t width = call.select.band_width;
  // With very many q, their windows would take more memory than a copy.
  if (plan.length > call.tuning.longest_copied * (1 + std::ssize(wanted.q) / 160)) {
    bracket_quantiles(call);
    return !call.has_nan;
  }
  const int threads = threads_for(static_cast<double>(plan.outputs) *
                                      static_cast<double>(2 * plan.length + 16 * wanted.q.size()),
                                  call.context);
  // A network's cost grows faster than a partition's, but it needs no transpose for columns.
  const int64_t longest_sorted = (call.panel() > 1 ? 1024 : 768) / sizeof(Key);
  if (plan.length <= longest_sorted && plan.outputs >= width) {
    const int64_t size = make_network(plan.length, nullptr);
    const Scratch<Comparator> network(size, call.context);
    make_network(plan.length, network.data());
    run_tiles<BandWorker<Key>>(call, threads, call.slices_of_band_tile(width, threads),
                               std::span<const Comparator>(network.data(), size));
  } else {
    const int64_t most = std::min(divide_up(plan.outputs, threads), kBlock);
    const int64_t per_slice = plan.length * call.bytes + std::ssize(wanted.q) * sizeof(Pick<Key>);
    const int64_t tile = std::max(call.panel(), call.tuning.tile_bytes / per_slice);
    run_tiles<CopyWorker<Key>>(call, threads, std::min(tile, most));
  }
  return !call.has_nan;
}

}  // namespace

bool quantiles(const Slices& slices, const Quantiles& wanted) {
  return size_of(slices.recipe.source) == 8 ? quantiles_with<int64_t>(slices, wanted)
                                            : quantiles_with<int32_t>(slices, wanted);
}

}  // namespace tenfold::cpu
