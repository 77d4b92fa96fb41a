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

// The two sources of leaves. open() gives steps that can stay in registers, and again(i) loads a
// leaf that has been reached before.
template <class Steps>
struct InPlace {
  static constexpr bool kMayGoSideways = Steps::kMayGoSideways;

  TENFOLD_INLINE Steps open() const { return *steps; }
  TENFOLD_INLINE auto again(int64_t step) const { return steps->again(first + step); }

  const Steps* steps;
  int64_t first;
};

template <class V>
struct Copies {
  static constexpr bool kMayGoSideways = true;

  TENFOLD_INLINE Copies open() const { return *this; }
  TENFOLD_INLINE Leaf<V> operator()(int64_t step) const { return leaves[step].get(); }
  TENFOLD_INLINE Leaf<V> again(int64_t step) const { return (*this)(first + step); }

  const Stash<Leaf<V>>* leaves;
  int64_t first = 0;
};

// Calls enter(sheet, line, x) for each leaf until that is false, and returns how often it was true.
template <class Source, class Sheet, class Enter>
TENFOLD_INLINE int for_each_entry(const Source& source, Entries<Sheet> entries, int count,
                                  const Enter& enter) {
  const auto steps = source.open();  // a copy, so the compiler knows that no store changes it
  const int64_t sheet_step = Source::kMayGoSideways && entries.sideways ? 1 : 0;
  Sheet* sheet = entries.sheet;
  int64_t line = entries.line;
  const int64_t first = source.first;
#pragma GCC unroll 1
  for (int64_t step = first; step < first + count;
       ++step, sheet += sheet_step, line += 1 - sheet_step) {
    if (!enter(*sheet, line, steps(step))) [[unlikely]] {
      return static_cast<int>(step - first);
    }
  }
  return count;
}

// The same, but each leaf is loaded a few turns early, and given as a stash. This is for a chain of
// loads, conversions and sums so long that the processor could not overlap enough of them.
template <class Source, class Sheet, class Enter>
TENFOLD_INLINE int for_each_stashed(const Source& source, Entries<Sheet> entries, int count,
                                    const Enter& enter) {
  constexpr int64_t kLead = 2;
  const auto steps = source.open();
  const int64_t sheet_step = Source::kMayGoSideways && entries.sideways ? 1 : 0;
  const int64_t first = source.first;
  Stash<decltype(steps(0))> leaves[2 * kLead];
#pragma GCC unroll 1
  for (int64_t step = -kLead; step < count; ++step) {
    if (step + kLead < count)
      leaves[(step + kLead) & (2 * kLead - 1)].put(steps(first + step + kLead));
    if (step >= 0 && !enter(entries.sheet[step * sheet_step],
                            entries.line + step * (1 - sheet_step), leaves[step & (2 * kLead - 1)]))
        [[unlikely]] {
      return static_cast<int>(step);
    }
  }
  return count;
}

// Enters leaves until one is refused, and returns how many were accepted.
template <Way kWay, class Reducer, class Source, class Sheet>
TENFOLD_INLINE int enter_as_judged(auto&& judge, const Reducer& reducer, const Source& source,
                                   Entries<Sheet> entries, int count) {
  if constexpr (kWay == Way::kTiny && sizeof(typename Reducer::Input) == 4) {
    const auto enter = [&](Sheet & sheet, int64_t line, const auto& leaf)
        __attribute__((always_inline)) {
      return sheet.try_tiny(line, leaf, judge);
    };
    return for_each_stashed(source, entries, count, enter);
  } else {
    const auto enter = [&](Sheet & sheet, int64_t line, const auto& x)
        __attribute__((always_inline)) {
      return sheet.template try_add<kWay>(reducer, line, x, judge);
    };
    return for_each_entry(source, entries, count, enter);
  }
}

template <Way kWay, class Reducer, class Source, class Sheet>
TENFOLD_OUT_OF_LINE int enter_while_accepted(const Reducer reducer, const Source source,
                                             Entries<Sheet> entries, int count) {
  return enter_as_judged<kWay>(PromptJudge{}, reducer, source, entries, count);
}

// Enters up to 64 leaves in the plain way, without a branch that a rare NaN would mispredict.
// Returns a bit for each that was refused. The last leaf has the lowest.
template <class Reducer, class Source, class Sheet>
TENFOLD_OUT_OF_LINE uint64_t enter_plainly(const Reducer reducer, const Source source,
                                           Entries<Sheet> entries, int count) {
  uint64_t accepted = UINT64_MAX;
  const auto enter = [&](Sheet & sheet, int64_t line, const auto& x)
      __attribute__((always_inline)) {
    accepted = 2 * accepted + sheet.template try_add<Way::kPlain>(reducer, line, x, PromptJudge{});
    return true;
  };
  for_each_entry(source, entries, count, enter);
  return ~accepted;
}

template <class Reducer, class Source, class Sheet>
TENFOLD_OUT_OF_LINE void enter_again(const Reducer reducer, const Source source,
                                     Entries<Sheet> entries, int count, uint64_t refused) {
  for (; refused != 0; refused &= refused - 1) {
    const int step = count - 1 - std::countr_zero(refused);
    const auto [sheet, line, sideways] = entries.from(step);
    const auto x = source.again(step);
    if (!sheet->template try_add<Way::kGaps>(reducer, line, x, PromptJudge{})) [[unlikely]] {
      sheet->template try_add<Way::kAny>(reducer, line, x, PromptJudge{});
    }
  }
}

template <class Sheet>
inline constexpr bool kHasPlainWay = Sheet::kWays[0] == Way::kPlain;

// For every way but the plain one.
template <size_t kIndex, class Reducer, class Source, class Sheet>
TENFOLD_INLINE int enter_in_way(Way way, const Reducer& reducer, const Source source,
                                Entries<Sheet> entries, int count) {
  constexpr Way kWay = Sheet::kWays[kIndex];
  if constexpr (kWay == Way::kAny) {
    return enter_while_accepted<kWay>(reducer, source, entries, count);
  } else {
    if constexpr (kWay != Way::kPlain) {
      if (way == kWay) return enter_while_accepted<kWay>(reducer, source, entries, count);
    }
    return enter_in_way<kIndex + 1>(way, reducer, source, entries, count);
  }
}

template <class Sheet, class V>
TENFOLD_OUT_OF_LINE void turn_for(const Stash<Leaf<V>>& leaf, cpu::Pace& pace) {
  pace.turn_to(Sheet::way_for(leaf.get()));
}

template <class Reducer, class V, class Sheet>
TENFOLD_OUT_OF_LINE void enter_refused(const Reducer reducer, const Stash<Leaf<V>>& leaf,
                                       Entries<Sheet> entry, cpu::Pace& pace) {
  entry.sheet->template try_add<Way::kAny>(reducer, entry.line, leaf.get(), PromptJudge{});
  if (pace.way() == Way::kPlain || !pace.forgives()) turn_for<Sheet>(leaf, pace);
}

// Enters at least one leaf, and returns how many.
template <class Reducer, class Source, class Sheet>
TENFOLD_INLINE int enter_some(const Reducer& reducer, const Source& source, Entries<Sheet> entries,
                              int count, cpu::Pace& pace) {
  Stash<decltype(source.again(0))> leaf;
  if constexpr (kHasPlainWay<Sheet>) {
    pace.review();
    if (pace.way() == Way::kPlain) {
      count = std::min(count, pace.outlook());
      const uint64_t refused = enter_plainly(reducer, source, entries, count);
      if (refused != 0) enter_again(reducer, source, entries, count, refused);
      if (!pace.took_plainly(count, std::popcount(refused))) {
        leaf.put(source.again(count - 1 - std::countr_zero(refused)));
        turn_for<Sheet>(leaf, pace);
      }
      return count;
    }
  }
  // For these reducers the plain way is try_batch(), which has already declined the leaves.
  const int accepted =
      pace.way() == Way::kPlain ? 0 : enter_in_way<0>(pace.way(), reducer, source, entries, count);
  pace.took(accepted);
  if (accepted == count) return count;
  leaf.put(source.again(accepted));
  enter_refused(reducer, leaf, entries.from(accepted), pace);
  return accepted + 1;
}

template <class Reducer, class Source, class Sheet>
TENFOLD_OUT_OF_LINE void enter_all(const Reducer reducer, Source source, Entries<Sheet> entries,
                                   int count, cpu::Pace& pace) {
  while (true) {
    const int done = enter_some(reducer, source, entries, count, pace);
    if ((count -= done) == 0) return;
    source.first += done;
    entries = entries.from(done);
  }
}

// Fills a whole sheet, and returns false if it must be cleared and filled again.
template <Way kWay, class Reducer, class Steps, class Sheet>
TENFOLD_OUT_OF_LINE bool enter_whole_sheet(const Reducer reducer, const Steps& steps, Sheet& sheet,
                                           int count) {
  DeferredJudge<LanesOf<Steps>> judge;
  return enter_as_judged<kWay>(judge, reducer, InPlace<Steps>{&steps, 0}, Entries<Sheet>{&sheet},
                               count) == count &&
         judge.was_right();
}

template <size_t kIndex = 0, class Reducer, class Steps, class Sheet>
TENFOLD_INLINE bool try_enter_whole_sheet(const Reducer& reducer, const Steps& steps, Sheet& sheet,
                                          int count, cpu::Pace& pace) {
  if constexpr (kIndex == Sheet::kWays.size()) {
    return false;
  } else {
    constexpr Way kWay = Sheet::kWays[kIndex];
    if constexpr (kWay == Way::kPlain || kWay == Way::kZeros || kWay == Way::kDistant ||
                  kWay == Way::kTiny) {
      if (pace.way() == kWay) {
        sheet.clear();
        const bool was_right = enter_whole_sheet<kWay>(reducer, steps, sheet, count);
        was_right ? pace.took(count) : pace.note_failed_sheet();
        return was_right;
      }
    }
    return try_enter_whole_sheet<kIndex + 1>(reducer, steps, sheet, count, pace);
  }
}

// These two enter steps(0) to steps(count - 1), and take each step once.
template <class Reducer, class Steps, class Sheet>
TENFOLD_INLINE void enter_in_place(const Reducer& reducer, const Steps& steps,
                                   Entries<Sheet> entries, int count, cpu::Pace& pace) {
  enter_all(reducer, InPlace<Steps>{&steps, 0}, entries, count, pace);
}

// Copies the leaves first. That takes a quarter longer, but lets all formats, loaders and kernels
// share one copy of the ways' code.
template <class Reducer, class Steps, class Sheet>
TENFOLD_OUT_OF_LINE void enter_copies(const Reducer reducer, const Steps& all_steps,
                                      Entries<Sheet> entries, int count, cpu::Pace& pace) {
  constexpr int kFew = 8;  // their prefetches all fit the processor's queue
  const Steps steps = all_steps;
  for (int done = 0; done < count; done += kFew) {
    const int some = std::min(count - done, kFew);
    Stash<Leaf<LanesOf<Steps>>> copies[kFew];
#pragma GCC unroll 1
    for (int64_t i = 0; i < some; ++i) copies[i].put(steps(done + i));
    enter_all(reducer, Copies<LanesOf<Steps>>{copies}, entries.from(done), some, pace);
  }
}

}  // namespace tenfold::HWY_NAMESPACE
