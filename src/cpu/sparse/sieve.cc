#include "cpu/sparse/sieve.h"

#include "cpu/sparse/pieces.h"

namespace tenfold::sparse {
namespace {

constexpr int64_t kKeysPerWord = 4;
constexpr int64_t kSamples = 256;

// A Bloom filter in which each key has three bits of one word.
struct Table {
  struct Probe {
    bool is_found() const { return (bits & ~*word) == 0; }

    uint64_t* word;
    uint64_t bits;
  };

  // Calls visit(first, count, probes) for batches of keys, a batch after fetching their words.
  template <class Visit>
  void look_up(const int64_t* keys, int64_t begin, int64_t end, Visit visit) const {
    const Table table = *this;
    std::array<std::array<Probe, kMarks>, 2> probes;
    for (int64_t first = begin, turn = 0; first < end + kMarks; first += kMarks, turn ^= 1) {
      for (int64_t i = 0; i < std::min(kMarks, end - first); ++i) {
        probes[turn][i] = table.probe(keys[first + i]);
        __builtin_prefetch(probes[turn][i].word);
      }
      const int64_t last = first - kMarks;
      if (last >= begin) visit(last, std::min(kMarks, end - last), probes[turn ^ 1].data());
    }
  }

  Probe probe(int64_t key) const {
    const uint64_t spread = static_cast<uint64_t>(key) * 0x9E3779B97F4A7C15;
    const uint64_t hash = (spread ^ spread >> 32) * 0xD6E8FEB86659FD93;
    return {words + ((hash >> 32) * size >> 32), kPatterns[(hash >> 22) % kPatterns.size()]};
  }

  // One load is quicker than three shifts.
  static constexpr std::array<uint64_t, 1024> kPatterns = [] {
    std::array<uint64_t, 1024> patterns{};
    uint64_t state = 1;
    for (uint64_t& pattern : patterns) {
      while (std::popcount(pattern) < 3) {
        state = state * 6364136223846793005 + 1442695040888963407;
        pattern |= uint64_t{1} << (state >> 58);
      }
    }
    return patterns;
  }();

  uint64_t* words;
  uint64_t size;  // below 2^32
};

// Threads that shared a table would pass its cache lines back and forth, so each fills its own.
// That takes two bytes a key for each, which limits their number.
constexpr int64_t kMostTables = 8;

cpu::Scratch<uint64_t> fill_table(const KeyList& list, int64_t size, const cpu::Team& team) {
  const cpu::Split split{list.count, std::min(team.split(list.count).parts, kMostTables)};
  cpu::Scratch<uint64_t> words(size * split.parts, team.context);
  team.run(split, [&](int64_t part, int64_t begin, int64_t end) {
    const Table table{&words[part * size], static_cast<uint64_t>(size)};
    std::fill_n(table.words, size, 0);
    table.look_up(list.keys, begin, end, [](int64_t /*first*/, int64_t count, auto* probes) {
      for (int64_t i = 0; i < count; ++i) *probes[i].word |= probes[i].bits;
    });
  });
  team.share(size, [&](int64_t begin, int64_t end) {
    for (int64_t part = 1; part < split.parts; ++part) {
      std::transform(&words[begin], &words[end], &words[part * size + begin], &words[begin],
                     std::bit_or());
    }
  });
  return words;
}

// Sieving costs about a third of what sorting does.
bool would_keep_most(const KeyList& list, const Table& table) {
  const int64_t samples = std::min(list.count, kSamples);
  int64_t kept = 0;
  for (int64_t i = 0; i < samples; ++i) {
    kept += table.probe(list.keys[i * (list.count / samples)]).is_found();
  }
  return 3 * kept > 2 * samples;
}

}  // namespace

void sieve(KeyList& list, const KeyList& other, const CpuBackend& backend) {
  const int64_t size = std::min<int64_t>(other.count / kKeysPerWord + 1, UINT32_MAX);
  const cpu::Scratch<uint64_t> words = fill_table(other, size, backend.team);
  const Table table{words.data(), static_cast<uint64_t>(size)};
  if (would_keep_most(list, table)) return;
  const int64_t* keys = list.keys;
  Columns kept = select_pairs(list.count, backend, [&](int64_t begin, int64_t end, Pair* out) {
    table.look_up(keys, begin, end, [&](int64_t first, int64_t count, auto* probes) {
      uint64_t marks = 0;
      for (int64_t i = 0; i < count; ++i) marks = 2 * marks + probes[i].is_found();
      for_each_mark(marks, count, [&](int i) { *out++ = {keys[first + i], first + i}; });
    });
    return out;
  });
  list.count = kept.count;
  list.own(std::move(kept.first));
  list.entries.positions = std::move(kept.second);
}

}  // namespace tenfold::sparse
