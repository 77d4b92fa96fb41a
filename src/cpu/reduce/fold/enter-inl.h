// Enters a run of leaves on sheets, in the way that the pace says.

namespace tenfold::HWY_NAMESPACE {

// Where the leaves go: down one sheet, or on the same line of neighbouring sheets.
template <class Sheet>
struct Entries {
  Entries from(int steps) const {
    return sideways ? Entries{sheet + steps, line, true} : Entries{sheet, line + steps, false};
  }

  Sheet* sheet;
  int line = 0;
  bool sideways = false;
};

template <class V>
struct InRegisters {
  TENFOLD_INLINE Leaf<V> get() const { return x; }
  Leaf<V> x;
};

// The two sources of leaves. Code for copies is shared by all formats, loaders and kernels.
template <class Steps>
struct InPlace {
  TENFOLD_INLINE auto operator[](int64_t i) const {
    return InRegisters<LanesOf<Steps>>{steps(first + i)};
  }
  Steps steps;
  int64_t first;
};
template <class V>
using Copies = const Stash<Leaf<V>>*;

template <class Source>
inline constexpr bool kMayGoSideways = true;
template <class Steps>
inline constexpr bool kMayGoSideways<InPlace<Steps>> = requires(Steps steps) {
  steps.sideways;
};

// Enters leaves until one is refused, and returns how many were accepted.
template <Way kWay, class Reducer, class Source, class Sheet>
TENFOLD_OUT_OF_LINE int enter_while_accepted(const Reducer reducer, const Source& source,
                                             Entries<Sheet> entries, int count) {
  const Source leaves = source;  // so the compiler knows that no store to a sheet changes it
  const int64_t sheet_step = kMayGoSideways<Source> && entries.sideways ? 1 : 0;
  Sheet* sheet = entries.sheet;
  int64_t line = entries.line;
#pragma GCC unroll 1
  for (int64_t i = 0; i < count; ++i, sheet += sheet_step, line += 1 - sheet_step) {
    if (!sheet->template try_add<kWay>(reducer, line, leaves[i])) [[unlikely]] {
      return static_cast<int>(i);
    }
  }
  return count;
}

// Whether the way is among the sheet's first `count`.
template <class Sheet>
bool has_way(Way way, size_t count) {
  return std::count(Sheet::kWays.begin(), Sheet::kWays.begin() + count, way) > 0;
}

// The same for a way among the sheet's first kCount.
template <size_t kCount, size_t kIndex = 0, class Reducer, class Source, class Sheet>
TENFOLD_INLINE int enter_in_way(Way way, const Reducer& reducer, const Source& source,
                                Entries<Sheet> entries, int count) {
  constexpr Way kWay = Sheet::kWays[kIndex];
  if constexpr (kIndex + 1 < kCount) {
    if (way != kWay) return enter_in_way<kCount, kIndex + 1>(way, reducer, source, entries, count);
  }
  return enter_while_accepted<kWay>(reducer, source, entries, count);
}

template <class Reducer, class V, class Sheet>
TENFOLD_OUT_OF_LINE void enter_copies(const Reducer reducer, Copies<V> leaves,
                                      Entries<Sheet> entries, int count, cpu::Pace& pace) {
  constexpr size_t kWays = Sheet::kWays.size();
  for (int done = 0; done < count;) {
    if (has_way<Sheet>(pace.way(), kWays)) {
      const int more =
          enter_in_way<kWays>(pace.way(), reducer, leaves + done, entries.from(done), count - done);
      pace.took(more);
      done += more;
      if (done == count) return;
    }
    Way way = Sheet::way_for(leaves[done].get());
    while (enter_in_way<kWays>(way, reducer, leaves + done, entries.from(done), 1) == 0)
      way = Way::kAny;
    pace.turn_to(way);
    ++done;
  }
}

// Enters steps(0) to steps(count - 1). Unless it may read in place, it loads each of them once.
template <bool kMayReadInPlace, class Reducer, class Steps, class Sheet>
TENFOLD_OUT_OF_LINE void enter_leaves(const Reducer reducer, const Steps& all_steps,
                                      Entries<Sheet> entries, int count, cpu::Pace& pace) {
  using V = LanesOf<Steps>;
  constexpr size_t kLight = kMayReadInPlace ? Sheet::kLightWays : 0;
  constexpr int kFew = 8;  // their prefetches all fit the processor's queue
  for (int done = 0; done < count;) {
    // Any other sheet leaves plain leaves to the reducer's quick batches.
    if (Sheet::kWays[0] == Way::kPlain) pace.review();
    int some = std::min(count - done, kFew);
    if constexpr (kLight > 0) {
      if (has_way<Sheet>(pace.way(), kLight)) {
        const int most = pace.allows(count - done);
        const int more = enter_in_way<kLight>(pace.way(), reducer, InPlace<Steps>{all_steps, done},
                                              entries.from(done), most);
        pace.took(more);
        done += more;
        if (more == most) continue;
        some = 1;
      }
    }
    const Steps steps = all_steps;
    Stash<Leaf<V>> copies[kFew];
    some = pace.allows(some);
#pragma GCC unroll 1
    for (int64_t i = 0; i < some; ++i) copies[i].put(steps(done + i));
    enter_copies<Reducer, V>(reducer, copies, entries.from(done), some, pace);
    done += some;
  }
}

}  // namespace tenfold::HWY_NAMESPACE
