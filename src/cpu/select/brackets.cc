// A sample of each slice says roughly where its ranks are, and a pass keeps the few keys that lie
// there. If they are too many, or a rank lies elsewhere, further passes close in on it.
#include "cpu/select/brackets.h"

#include <numeric>
#include <utility>

#include "cpu/select/windows.h"

namespace tenfold::cpu {
namespace {

// Enough passes to halve a range down to one key. More are needed only if the input keeps changing.
constexpr int kMostHalvings = 66;
constexpr int64_t kLeastCapacity = 64;

// What is known about one slice.
template <class Key>
struct Search {
  Search(Arena& arena, int64_t most_ranks)
      : windows(arena.take<Window<Key>>(Windows<Key>::kPerRank * most_ranks)),
        next(arena.take<Window<Key>>(Windows<Key>::kPerRank * most_ranks)),
        ranks(arena, most_ranks),
        is_found(arena.take<bool>(most_ranks)) {}

  Windows<Key> windows;  // none once all is found
  Windows<Key> next;
  Ranks<Key> ranks;
  bool* is_found;
  // The first pass counts these.
  int64_t kept = 0;
  int64_t nans = 0;
  int64_t count = 0;  // see QuantileCall::count_of()
};

struct Sizes {
  int64_t ranks;
  int64_t sample;
  int64_t panel;
  int64_t piece;
};

template <class Key>
class Worker {
 public:
  Worker(Arena& arena, const QuantileCall<Key>& call, Sizes sizes)
      : call_(call),
        sizes_(sizes),
        // Fillers and NaNs lie beyond all windows, and so do the elements that equal a filler.
        last_(static_cast<Key>(call.highest_key() - 1)),
        reader_(call, arena, sizes.panel, sizes.piece),
        sifter_(arena, call, sizes.piece),
        bracketer_(arena, call, sizes.ranks),
        sample_(arena.take<Key>(sizes.sample + kPadding)),
        spare_(arena.take<Key>(sizes.sample + kPadding)),
        in_cell_(arena, sizes.ranks),
        shares_(arena.take<double>(sizes.ranks)) {}

  // `shares` are the q in ascending order.
  void begin(Search<Key>& search, int64_t slice, std::span<const double> shares) {
    search.kept = call_.recipe.masked ? 0 : call_.plan.length;
    search.nans = 0;
    search.windows.clear();
    const Cell<Key> whole{
        .low = static_cast<Key>(call_.lowest_key()),
        .high = last_,
        .sample = sample_,
        .spare = spare_,
        .sampled = draw_sample(slice),
        .each = static_cast<double>(call_.plan.length) / static_cast<double>(sizes_.sample)};
    if (whole.sampled > 0) return bracketer_.open(whole, shares, search.windows);
    search.windows.add(whole.low, whole.high, static_cast<int64_t>(8 * whole.each));
  }

  // `searches[first]` is that of the first slice.
  void pass(const Workers<Search<Key>>& searches, int64_t first, Stretch slices, Stretch part,
            bool is_first) {
    bool is_needed = false;
    for (int64_t i = 0; i < slices.length; ++i)
      is_needed |= !searches[first + i].windows.all().empty();
    for (int64_t done = 0; done < part.length && is_needed; done += sizes_.piece) {
      reader_.load(slices, {part.begin + done, std::min(sizes_.piece, part.length - done)});
      const double* kept = is_first ? reader_.count_kept() : nullptr;
      for (int64_t i = 0; i < slices.length; ++i) {
        Search<Key>& search = searches[first + i];
        const int64_t nans = sifter_.sift(reader_.row(i), search.windows.all());
        if (kept != nullptr) std::atomic_ref(search.kept) += static_cast<int64_t>(kept[i]);
        if (is_first && nans > 0) std::atomic_ref(search.nans) += nans;
      }
    }
  }

  // Finds the ranks that the pass has pinned down, and opens windows for the others.
  void conclude(Search<Key>& search, int passes) {
    if (passes == 1) {
      search.count = call_.count_of(search.kept, search.nans);
      call_.want_ranks(search.count, search.ranks);
      search.ranks.settle();
      for (size_t i = 0; i < search.ranks.all().size(); ++i) search.ranks.set(i, last_);
      std::fill_n(search.is_found, search.ranks.all().size(), false);
    }
    if (search.windows.all().empty()) return;
    search.next.clear();
    Progress progress{.search = search, .halves = passes >= call_.tuning.sampled_passes};
    auto low = static_cast<Key>(call_.lowest_key());
    for (const Window<Key>& window : search.windows.all()) {
      if (window.low > low) look_into({.low = low, .high = window.low - 1}, window.gap, progress);
      const Cell<Key> cell{.low = window.low,
                           .high = window.high,
                           .sample = window.keys,
                           .spare = window.spare,
                           .sampled = window.sampled(),
                           .each = static_cast<double>(window.step)};
      look_into(cell, window.count, progress);
      low = window.high + 1;
    }
    look_into({.low = low, .high = last_ + 1}, search.count - progress.keys, progress);
    std::swap(search.windows, search.next);
  }

 private:
  // How far conclude() has come, from the lowest keys up.
  struct Progress {
    Search<Key>& search;
    bool halves;
    int64_t keys = 0;
    size_t ranks = 0;
  };

  // One element from each of as many equal stretches. Returns how many are kept, and no NaN.
  int64_t draw_sample(int64_t slice) {
    const int64_t length = call_.plan.length;
    const std::byte* first = call_.element(slice, 0);
    auto* drawn = reinterpret_cast<std::byte*>(spare_);
    int64_t count = 0;
    const int64_t stretch = length / sizes_.sample;
    const int64_t longer = length % sizes_.sample;
    uint64_t random = 0;
    for_each_block(0, sizes_.sample, [&](int64_t begin, int64_t size) {
      Block<const std::byte*> places;
      int64_t listed = 0;
      for (int64_t i = begin; i < begin + size; ++i) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        const auto within =
            static_cast<int64_t>((random >> 40) * static_cast<uint64_t>(stretch) >> 24);
        const int64_t at = i * stretch + std::min(i, longer) + within;
        if (call_.recipe.masked && !call_.keeps(slice, at)) continue;
        places[listed] = first + offset_of(call_.plan.reduced.span(), kInput, at);
        __builtin_prefetch(places[listed++]);
      }
      with_element_size(call_.bytes, [&](auto bytes) {
        for (int64_t i = 0; i < listed; ++i) std::memcpy(drawn + count++ * bytes, places[i], bytes);
      });
    });
    if (call_.recipe.input == DType::kBool)
      std::replace_if(
          drawn, drawn + count, [](std::byte b) { return b != std::byte{0}; }, std::byte{1});
    const Run run{.data = drawn, .count = count, .limit = drawn + count * call_.bytes};
    return call_.elements
        .sift(call_.rule, run, static_cast<Key>(call_.lowest_key()), last_ + 1, sample_)
        .inside;
  }

  // Deals with the ranks among the next `count` keys, which are those of the cell.
  void look_into(const Cell<Key>& cell, int64_t count, Progress& progress) {
    Search<Key>& search = progress.search;
    const std::span<const int64_t> ranks = search.ranks.all();
    const int64_t before =
        std::exchange(progress.keys, progress.keys + std::max<int64_t>(count, 0));
    const size_t first = progress.ranks;
    size_t open = 0;
    in_cell_.clear();
    for (size_t& i = progress.ranks; i < ranks.size() && ranks[i] < progress.keys; ++i) {
      in_cell_.want(ranks[i] - before);
      if (!search.is_found[i])
        shares_[open++] =
            (static_cast<double>(ranks[i] - before) + 0.5) / static_cast<double>(count);
    }
    if (open == 0) return;

    if (cell.low == cell.high || cell.sampled == count) {
      if (cell.low < cell.high) in_cell_.select(call_.select, cell.sample, count, cell.spare);
      for (size_t i = first; i < progress.ranks; ++i) {
        search.ranks.set(i, cell.low < cell.high ? in_cell_[ranks[i] - before] : cell.low);
        search.is_found[i] = true;
      }
    } else if (progress.halves) {
      search.next.add(cell.low, std::midpoint(cell.low, std::min(cell.high, last_)), count);
      search.next.add(cell.low, std::min(cell.high, last_), count);
    } else if (cell.sampled > 0) {
      bracketer_.open(cell, {shares_, open}, search.next);
    } else {
      search.next.add(cell.low, std::min(cell.high, last_), count);
    }
  }

  const QuantileCall<Key>& call_;
  Sizes sizes_;
  Key last_;
  Reader reader_;
  Sifter<Key> sifter_;
  Bracketer<Key> bracketer_;
  Key* sample_;
  Key* spare_;
  Ranks<Key> in_cell_;
  double* shares_;
};

// The memory of a batch's windows.
template <class Key>
class Store {
 public:
  Store(int64_t most_keys, const Context& context) : most_keys_(most_keys), context_(context) {}

  // Gives each window its room. If together they expect too many keys, each keeps a sample. Returns
  // false if there is no window.
  bool share_out(const Workers<Search<Key>>& searches, int64_t count) {
    const auto each_window = [&](const auto& visit) {
      for (int64_t i = 0; i < count; ++i) std::ranges::for_each(searches[i].windows.all(), visit);
    };
    double expected = 0;
    bool is_any = false;
    each_window([&](const Window<Key>& window) {
      expected += static_cast<double>(window.expected);
      is_any = true;
    });
    const auto step = static_cast<int64_t>(expected / static_cast<double>(most_keys_)) + 1;
    int64_t needed = 0;
    each_window([&](Window<Key>& window) {
      if (window.expected == 0) return;
      window.step = window.expected > kLeastCapacity ? step : 1;
      window.capacity = divide_up(window.expected, window.step) + kLeastCapacity;
      needed += 2 * (window.capacity + kPadding);
    });
    if (needed > size_) {
      memory_ = {};
      size_ = needed + needed / 8;
      memory_ = scratch_for(1, size_ * static_cast<int64_t>(sizeof(Key)), context_);
    }
    auto* next = reinterpret_cast<Key*>(memory_.data());
    each_window([&](Window<Key>& window) {
      if (window.capacity == 0) return;
      window.keys = std::exchange(next, next + window.capacity + kPadding);
      window.spare = std::exchange(next, next + window.capacity + kPadding);
    });
    return is_any;
  }

 private:
  int64_t most_keys_;
  const Context& context_;
  Scratch<std::byte> memory_;
  int64_t size_ = 0;
};

}  // namespace

template <class Key>
void bracket_quantiles(const QuantileCall<Key>& call) {
  const Plan& plan = call.plan;
  const Context& context = call.context;
  const auto length = static_cast<double>(plan.length);
  const int64_t quantiles = std::ssize(call.wanted.q);
  const Scratch<double> shares(quantiles, context);
  std::ranges::partial_sort_copy(call.wanted.q, std::span(shares.data(), quantiles));

  // A larger sample would cost more than its narrower brackets save.
  const double sample = std::min(std::pow(length, 2.0 / 3) / 4 + 1, 1e5);
  const Sizes sizes{.ranks = 2 * quantiles,
                    .sample = static_cast<int64_t>(sample),
                    .panel = call.panel(),
                    .piece = std::min(call.staged_length(), plan.length)};
  const int threads = threads_for(static_cast<double>(plan.outputs) * length / 2, context);
  const Workers<Worker<Key>> workers(threads, context, call, sizes);

  // The slices of a batch share their passes. It is best if their windows' keys stay in cache.
  const int64_t most_keys = call.tuning.bracket_bytes / static_cast<int64_t>(sizeof(Key));
  const double keys_of_slice =
      static_cast<double>(quantiles) * (5 * length / std::sqrt(sample) + 512);
  const auto fitting = static_cast<int64_t>(static_cast<double>(most_keys) / 8 / keys_of_slice);
  const int64_t panels = std::clamp<int64_t>(fitting / sizes.panel, 1, kBlock / sizes.panel);
  const int64_t batch = std::min(panels * sizes.panel, plan.outputs);
  const Workers<Search<Key>> searches(batch, context, sizes.ranks);
  Store<Key> store(std::max<int64_t>(most_keys, 1), context);

  for (int64_t first = 0; first < plan.outputs; first += batch) {
    const int64_t count = std::min(batch, plan.outputs - first);
    const int64_t own_panels = divide_up(count, sizes.panel);
    const int64_t part =
        round_up(divide_up(plan.length, divide_up(8 * int64_t{threads}, own_panels)), sizes.piece);
    const int64_t parts = divide_up(plan.length, part);
    parallel_for(context, threads, count, [&](int worker, int64_t i) {
      workers[worker].begin(searches[i], first + i, std::span(shares.data(), quantiles));
    });
    const int most_passes = call.tuning.sampled_passes + kMostHalvings;
    for (int passes = 1; passes <= most_passes && store.share_out(searches, count); ++passes) {
      parallel_for(context, threads, own_panels * parts, [&](int worker, int64_t task) {
        const auto [i, width] = nth_stretch(task / parts, sizes.panel, count);
        workers[worker].pass(searches, i, {first + i, width},
                             nth_stretch(task % parts, part, plan.length), passes == 1);
      });
      parallel_for(context, threads, count,
                   [&](int worker, int64_t i) { workers[worker].conclude(searches[i], passes); });
    }
    parallel_for(context, 1, quantiles, [&](int /*worker*/, int64_t q) {
      Picks<Key> picks;
      for (int64_t i = 0; i < count; ++i)
        picks.set(i, call.pick(q, searches[i].count, searches[i].ranks));
      call.write(q, {first, count}, picks);
    });
  }
}

template void bracket_quantiles(const QuantileCall<int32_t>& call);
template void bracket_quantiles(const QuantileCall<int64_t>& call);

}  // namespace tenfold::cpu
