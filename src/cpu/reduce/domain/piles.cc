#include "cpu/reduce/domain/piles.h"

#include <numeric>
#include <utility>

#include "core/rehearsal.h"
#include "cpu/reduce/domain/integers.h"
#include "cpu/reduce/domain/traits.h"

namespace tenfold::cpu {
namespace {

// A pile may leave two pages nearly empty, so the average one should have several.
int64_t page_for(Split split, int64_t groups) {
  return floor_pow2(std::min(split.count / split.parts / (groups + 1) / 4, kKiB));
}

// Sorted ids need no copy at all. This is a guess, on which no result depends.
bool seem_sorted(const Operand& ids, Isa isa) {
  constexpr int64_t kSamples = 16;
  const Integers integers(ids, isa);
  std::array<int64_t, kSamples> samples;
  for (int64_t i = 0; i < kSamples; ++i) {
    int64_t room = 0;
    samples[i] = load_once(integers.read({ids.count / kSamples * i, 1}, &room), 0);
  }
  return std::ranges::is_sorted(samples, {}, [](int64_t id) { return static_cast<uint64_t>(id); });
}

}  // namespace

bool Piles::suit(const Operand& ids, const Plan& plan, const Recipe& recipe, const Context& context,
                 const Tuning& tuning) {
  if (plan.outputs > 1 || plan.reduced.span().size() > 1 || recipe.masked || recipe.weighs() ||
      gives_positions(recipe)) {
    return false;
  }
  const Team team = team_for(context, tuning);
  return page_for(team.split(ids.count), plan.groups->count) >= tuning.least_group &&
         !look_or_guess(context, [&] { return seem_sorted(ids, team.isa); });
}

Piles::Piles(const Operand& ids, Plan& plan, const Recipe& recipe, Groups& groups,
             const Context& context, const Tuning& tuning)
    : team_(team_for(context, tuning)),
      split_(team_.split(ids.count)),
      bytes_(size_of(recipe.input)),
      piles_(groups.count + 1),
      page_(page_for(split_, groups.count)),
      pages_(split_.begin(1) / page_ + 2 * piles_),
      elements_(split_.parts * pages_ * page_ * bytes_, team_.context),
      owners_(split_.parts * pages_, team_.context),
      ends_(split_.parts * round_up(piles_, kCacheLine), team_.context),
      pieces_(split_.parts * pages_, team_.context),
      starts_(piles_ + 1, team_.context) {
  groups.pieces = {pieces_.data(), 1};
  if (!is_rehearsal(context)) {
    with_element_size(static_cast<int>(bytes_), [&](auto size) { deal<size>(ids, plan); });
    groups.pieces = {pieces_.data(), static_cast<size_t>(list_pieces())};
  }
  groups.starts = starts_.data();
  plan.read_copies({elements_.data()}, {bytes_});
}

template <size_t kBytes>
void Piles::deal(const Operand& ids, const Plan& plan) {
  Ids reader(ids, piles_ - 1, team_.isa);
  team_.run(split_, [&](int64_t part, int64_t begin, int64_t end) {
    // These are copies, so the compiler knows that no store changes them.
    std::byte* const to = elements_.data();
    int64_t* const ends = ends_of(part);
    const int64_t page = page_;
    // Many piles grow slowly, and their next lines would only crowd the cache.
    const int64_t ahead = piles_ < 256 ? kCacheLine : kCacheLine / 4;
    const int64_t stride = plan.reduced.span()[0].stride[kInput];
    int64_t fresh = part * pages_;
    const auto begin_page = [&](int64_t pile) {
      owners_[fresh] = pile;
      __builtin_prefetch(to + (fresh + 2) * page * kBytes, 1);
      return fresh++ * page;
    };
    for (int64_t pile = 0; pile < piles_; ++pile) ends[pile] = begin_page(pile) + head_of(pile);
    for (int64_t at = begin; at < end && !reader.is_refused(); at += kNumbersAtOnce) {
      const std::byte* from = plan.input + at * stride;
      const auto claim =
          [ =, &begin_page ](int64_t i, uint64_t pile) __attribute__((always_inline)) {
        if (i % kIdBatch == 0) __builtin_prefetch(from + (i + kNumbersAtOnce / 2) * stride);
        const int64_t place = ends[pile];
        __builtin_prefetch(to + place * kBytes + ahead, 1);
        int64_t next = place + 1;
        if ((next & (page - 1)) == 0) [[unlikely]] {
          next = begin_page(static_cast<int64_t>(pile));
        }
        ends[pile] = next;
        return place;
      };
      reader.read({at, std::min(kNumbersAtOnce, end - at)}, claim, [=](int64_t i, int64_t place) {
        std::memcpy(to + place * kBytes, from + i * stride, kBytes);
      });
    }
    std::fill(&owners_[fresh], &owners_[(part + 1) * pages_], piles_);
  });
  reader.throw_if_refused();
}

// A counting sort of the pages. Returns how many are in use.
int64_t Piles::list_pieces() {
  const std::span owners(owners_.data(), split_.parts * pages_);
  const std::span next(starts_.data(), piles_ + 1);
  std::ranges::fill(next, 0);
  for (const int64_t pile : owners) ++next[pile];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), int64_t{0});
  for (int64_t part = 0; part < split_.parts; ++part) {
    for (int64_t i = 0, page = part * pages_; i < pages_ && owners[page] < piles_; ++i, ++page) {
      const int64_t pile = owners[page];
      const int64_t begin = page * page_ + (i < piles_ ? head_of(pile) : 0);
      const int64_t end = std::min((page + 1) * page_, ends_of(part)[pile]);
      pieces_[next[pile]++] = {.end = end - begin, .shift = begin};
    }
  }
  // So far a piece has its length and its position, and `next` has where each pile's pieces end.
  int64_t place = 0;
  int64_t done = 0;
  for (int64_t& start : next.first(piles_)) {
    for (const int64_t last = std::exchange(start, place); done < last; ++done) {
      pieces_[done].shift -= place;
      place = pieces_[done].end += place;
    }
  }
  return done;
}

}  // namespace tenfold::cpu
