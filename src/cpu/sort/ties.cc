#include "cpu/sort/ties.h"

#include "core/layout.h"
#include "cpu/batches.h"
#include "cpu/sort/partition.h"
#include "cpu/sort/radix.h"
#include "cpu/sort/survey.h"

namespace tenfold::cpu {
namespace {

// Threads take several slices each, since one may hold many more ties than the next.
constexpr int64_t kSlicesPerWorker = 8;

// A segment, cut only at heads, so that threads never share a run.
class Slices {
 public:
  Slices(Segment segment, int workers, const Team& team)
      : segment_(segment),
        context_(team.context),
        workers_(workers),
        split_{segment.count, workers == 1 ? 1 : workers * kSlicesPerWorker},
        starts_(split_.parts + 1, context_) {
    starts_[0] = 0;
    for (int64_t i = 1; i <= split_.parts; ++i) {
      starts_[i] = segment.next_head(std::max(starts_[i - 1], split_.begin(i)));
    }
  }

  // Calls visit(worker, slice) for each.
  template <class Visit>
  void run(const Visit& visit) const {
    parallel_for(context_, workers_, split_.parts, [&](int worker, int64_t i) {
      visit(worker, segment_.part(starts_[i], starts_[i + 1]));
    });
  }

 private:
  Segment segment_;
  const Context& context_;
  int workers_;
  Split split_;
  Scratch<int64_t> starts_;
};

// One look at one word of the items that are still tied.
class Round {
 public:
  Round(const ItemKeys& keys, int64_t word, Segment segment, Record* spare, const Team& team)
      : keys_(keys),
        word_(word),
        layout_(segment.layout),
        team_(team),
        kernels_(key_kernels(team.isa)),
        spare_(spare, segment.count, team),
        long_runs_(segment.count / spare_.most_alone, team.context) {
    Slices(segment, spare_.workers, team).run([this](int worker, Segment slice) {
      check(slice, spare_.of(worker));
    });
    for (int64_t i = 0; i < long_run_count_; ++i) sort_long_run(long_runs_[i]);
  }

  bool found_ties() const { return found_ties_; }

  // Whether the items that are still tied agree in the whole word.
  bool was_exact() const { return was_exact_; }

 private:
  // Most ties are true duplicates, so this only compares neighbours, and sorts where they differ.
  void check(Segment slice, Record* spare) {
    const auto is_tied = [slice](int64_t i) {
      return (slice.heads[i] & (i + 1 < slice.count ? slice.heads[i + 1] : 1)) ^ 1;
    };
    Block<int64_t> tied;
    Block<uint64_t> words;
    uint64_t previous = 0;
    int64_t settled = 0;
    bool found_ties = false;
    for (int64_t next = 0; next < slice.count; next = std::max(next, settled)) {
      int64_t count = 0;
      const int64_t begin = std::exchange(next, std::min(next + kBlock, slice.count));
      in_batches(begin, next, is_tied, [&](int64_t i, int keep) {
        tied[count] = i;
        count += keep;
      });
      for (int64_t i = 0; i < count; ++i) words[i] = slice.records[tied[i]];
      found_ties |= count > 0;
      gather(words.data(), count, words.data());
      for (int64_t i = 0; i < count; previous = words[i++]) {
        const bool is_follower = slice.heads[tied[i]] == 0;
        const bool differs = (words[i] != previous) & is_follower;
        if (differs && tied[i] >= settled) settled = sort_run_at(slice, tied[i], spare);
      }
    }
    if (found_ties) found_ties_ = true;
  }

  // Returns the end of the run.
  int64_t sort_run_at(Segment slice, int64_t member, Record* spare) {
    const int64_t end = slice.next_head(member);
    while (slice.heads[member] == 0) --member;
    const Segment run = slice.part(member, end);
    if (run.count > spare_.most_alone) {
      long_runs_[long_run_count_++] = run;
    } else {
      gather(run.records, run.count, spare);
      recode(run, spare, window_for(kernels_.bound_words(spare, run.count)));
      sort_alone(run, spare, kernels_);
    }
    return end;
  }

  void sort_long_run(Segment run) {
    uint64_t* words = spare_.data;
    const Window window =
        window_for(merge_bounds(run.count, team_, [&](int64_t begin, int64_t end) {
          gather(run.records + begin, end - begin, words + begin);
          return kernels_.bound_words(words + begin, end - begin);
        }));
    team_.share(run.count, [&](int64_t begin, int64_t end) {
      recode(run.part(begin, end), words + begin, window);
    });
    sort_together(run, spare_.data, team_);
  }

  Window window_for(const Bounds& bounds) {
    const Window window = layout_.fit(Window(bounds));
    if (!window.is_exact() && was_exact_) was_exact_ = false;
    return window;
  }

  // The two arrays may be the same.
  void gather(const Record* records, int64_t count, uint64_t* words) const {
    const ItemKeys keys = keys_;
    const RecordLayout layout = layout_;
    const int64_t word = word_;
    with_bits(keys.format, [&]<class Bits>(Bits /*zero*/) {
      for_each_block(0, count, [&](int64_t begin, int64_t size) {
        for (int64_t i = begin; i < begin + size; ++i) {
          __builtin_prefetch(keys.item(layout.position(records[i])) + word * sizeof(uint64_t));
        }
        for (int64_t i = begin; i < begin + size; ++i) {
          words[i] = keys.format.word<Bits>(keys.item(layout.position(records[i])), word);
        }
      });
    });
  }

  static void recode(Segment run, const uint64_t* words, Window window) {
    for (int64_t i = 0; i < run.count; ++i) {
      run.records[i] =
          run.layout.record(window.code(words[i]), run.layout.position(run.records[i]));
    }
  }

  const ItemKeys& keys_;
  int64_t word_;
  RecordLayout layout_;
  const Team& team_;
  const KeyKernels& kernels_;
  SharedSpare spare_;
  Scratch<Segment> long_runs_;
  std::atomic<int64_t> long_run_count_{0};
  std::atomic<bool> found_ties_{false};
  std::atomic<bool> was_exact_{true};
};

void separate_nans(const ItemKeys& keys, Segment segment, const Team& team) {
  const Slices slices(segment, static_cast<int>(team.split(segment.count).parts), team);
  slices.run([&](int /*worker*/, Segment slice) {
    for (int64_t head = 0, end = 0; head < slice.count; head = end) {
      end = slice.next_head(head + 1);
      if (end > head + 1 && keys.equals_nothing(slice.position(head))) {
        std::fill(slice.heads + head, slice.heads + end, 1);
      }
    }
  });
}

}  // namespace

void break_ties(const ItemKeys& keys, int64_t word, Segment segment, Record* spare,
                const Team& team) {
  // Each round settles as many bits as fit a record. Only keys that keep changing could need more.
  const int64_t most_rounds = divide_up(64, 64 - segment.layout.position_bits);
  for (; word < keys.format.words; ++word) {
    for (int64_t rounds = 0; rounds < most_rounds; ++rounds) {
      const Round round(keys, word, segment, spare, team);
      if (!round.found_ties()) return;
      if (round.was_exact()) break;
    }
  }
  if (!keys.format.equal_nan) separate_nans(keys, segment, team);
}

}  // namespace tenfold::cpu
