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

// Enters leaves until one is refused, and returns how many were accepted.
template <Way kWay, class Reducer, class Source, class Sheet>
TENFOLD_OUT_OF_LINE int enter_while_accepted(const Reducer reducer, const Source source,
                                             Entries<Sheet> entries, int count) {
  const auto steps = source.open();  // a copy, so the compiler knows that no store changes it
  const int64_t sheet_step = Source::kMayGoSideways && entries.sideways ? 1 : 0;
  Sheet* sheet = entries.sheet;
  int64_t line = entries.line;
  const int64_t first = source.first;
#pragma GCC unroll 1
  for (int64_t step = first; step < first + count;
       ++step, sheet += sheet_step, line += 1 - sheet_step) {
    if (!sheet->template try_add<kWay>(reducer, line, steps(step), Strict{})) [[unlikely]] {
      return static_cast<int>(step - first);
    }
  }
  return count;
}

template <size_t kIndex = 0, class Reducer, class Source, class Sheet>
TENFOLD_INLINE int enter_in_way(Way way, const Reducer& reducer, const Source source,
                                Entries<Sheet> entries, int count) {
  if constexpr (kIndex == Sheet::kWays.size()) {
    return 0;  // the reducer has its own plain way, and that has declined
  } else if (way == Sheet::kWays[kIndex] ||
             (way != Way::kPlain && Sheet::kWays[kIndex] == Way::kAny)) {
    return enter_while_accepted<Sheet::kWays[kIndex]>(reducer, source, entries, count);
  } else {
    return enter_in_way<kIndex + 1>(way, reducer, source, entries, count);
  }
}

template <class Reducer, class V, class Sheet>
TENFOLD_OUT_OF_LINE void enter_refused(const Reducer reducer, const Stash<Leaf<V>>& leaf,
                                       Entries<Sheet> entry, cpu::Pace& pace) {
  entry.sheet->template try_add<Way::kAny>(reducer, entry.line, leaf.get(), Strict{});
  const bool was_declined = Sheet::kWays[0] != Way::kPlain && pace.way() == Way::kPlain;
  if (was_declined || !pace.forgives()) pace.turn_to(Sheet::way_for(leaf.get()));
}

template <class Reducer, class Source, class Sheet>
TENFOLD_OUT_OF_LINE void enter_all(const Reducer reducer, Source source, Entries<Sheet> entries,
                                   int count, cpu::Pace& pace) {
  while (true) {
    if (Sheet::kWays[0] == Way::kPlain) pace.review();
    const int accepted = enter_in_way(pace.way(), reducer, source, entries, count);
    pace.took(accepted);
    if (accepted == count) return;
    Stash<decltype(source.again(0))> refused;
    refused.put(source.again(accepted));
    enter_refused(reducer, refused, entries.from(accepted), pace);
    if ((count -= accepted + 1) == 0) return;
    source.first += accepted + 1;
    entries = entries.from(accepted + 1);
  }
}

// Fills a whole sheet, and returns false if it must be cleared and filled again.
template <Way kWay, class Reducer, class Steps, class Sheet>
TENFOLD_OUT_OF_LINE bool enter_in_hope(const Reducer reducer, const Steps& all_steps, Sheet& sheet,
                                       int count) {
  const Steps steps = all_steps;
  Hopeful<LanesOf<Steps>> judge;
#pragma GCC unroll 1
  for (int64_t line = 0; line < count; ++line)
    sheet.template try_add<kWay>(reducer, line, steps(line), judge);
  return judge.was_right();
}

template <size_t kIndex = 0, class Reducer, class Steps, class Sheet>
TENFOLD_INLINE bool try_enter_in_hope(const Reducer& reducer, const Steps& steps, Sheet& sheet,
                                      int count, cpu::Pace& pace) {
  if constexpr (kIndex == Sheet::kWays.size()) {
    return false;
  } else {
    constexpr Way kWay = Sheet::kWays[kIndex];
    if constexpr (kWay == Way::kPlain || kWay == Way::kZeros || kWay == Way::kDistant ||
                  kWay == Way::kTiny) {
      if (pace.way() == kWay) {
        sheet.clear();
        const bool was_right = enter_in_hope<kWay>(reducer, steps, sheet, count);
        was_right ? pace.took(count) : pace.lose_hope();
        return was_right;
      }
    }
    return try_enter_in_hope<kIndex + 1>(reducer, steps, sheet, count, pace);
  }
}

// These two enter steps(0) to steps(count - 1), and take each step once.
template <class Reducer, class Steps, class Sheet>
TENFOLD_INLINE void enter_in_place(const Reducer& reducer, const Steps& steps,
                                   Entries<Sheet> entries, int count, cpu::Pace& pace) {
  enter_all(reducer, InPlace<Steps>{&steps, 0}, entries, count, pace);
}

// It takes a quarter longer, but the code of the ways is shared by all formats, loaders and
// kernels.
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
