// The kernels for outputs of a few elements. Their states stay in registers until they are results.

namespace tenfold::HWY_NAMESPACE {

// Whether its results are floats, given as bits.
template <class Reducer>
inline constexpr bool kComparesFloats = false;
template <class T>
inline constexpr bool kComparesFloats<Range<T, true>> = true;
template <class T, Field kEnd>
inline constexpr bool kComparesFloats<FloatEnd<T, kEnd>> = true;
template <class T>
inline constexpr bool kComparesFloats<FloatAbsMax<T>> = true;

template <class Reducer, Field kField>
concept GivesVectors =
    requires(const Reducer& reducer,
             typename Reducer::template State<Across<typename Reducer::Input>> state) {
  reducer.finish(FieldTag<kField>{}, state, Tally{});
};

// Turns vectors of states into results of the input's type, or indices.
template <class Reducer>
class Finisher {
 public:
  TENFOLD_INLINE Finisher(const Recipe& recipe, const cpu::Few& work)
      : reducer(recipe),
        first_(recipe.result_list[0].field),
        results_(work.results),
        has_two_(recipe.result_count == 2),
        nan_(is_inexact(recipe.input) ? static_cast<Bits>(FloatFormat(recipe.input).quiet_nan) : 0),
        top_(is_inexact(recipe.input) ? static_cast<Bits>(FloatFormat(recipe.input).top)
                                      : kAllButSign<Bits>) {}

  template <class State>
  TENFOLD_INLINE void write(int64_t output, const State& state, int64_t length) const {
    using enum Field;
    const Tally tally{.length = length, .kept = static_cast<double>(length)};
    write_any_of<kValue, kMean, kNorm2, kVar, kStd, kMin, kMax, kAbsMax, kIndex>(output, state,
                                                                                 tally);
    if constexpr (GivesVectors<Reducer, kMin> && GivesVectors<Reducer, kMax>) {
      if (has_two_) store(results_[1], output, reducer.finish(FieldTag<kMax>{}, state, tally));
    }
  }

  Reducer reducer;

 private:
  using Input = typename Reducer::Input;
  using Bits = Signed<sizeof(Input)>;

  template <Field... kFields, class State>
  TENFOLD_INLINE void write_any_of(int64_t output, const State& state, Tally tally) const {
    constexpr bool kHasOne = (GivesVectors<Reducer, kFields> + ...) == 1;
    (write_if_wanted<kFields, kHasOne>(output, state, tally), ...);
  }

  template <Field kField, bool kIsOnly, class State>
  TENFOLD_INLINE void write_if_wanted(int64_t output, const State& state, Tally tally) const {
    if constexpr (GivesVectors<Reducer, kField>) {
      if (kIsOnly || first_ == kField)
        store(results_[0], output, reducer.finish(FieldTag<kField>{}, state, tally));
    }
  }

  // As a cast would, it makes every NaN the positive quiet one.
  template <class V>
  TENFOLD_INLINE void store(std::byte* results, int64_t output, V values) const {
    using Lane = typename V::Lane;
    if constexpr (std::is_same_v<Lane, double> && std::is_same_v<Input, float>) {
      store(results, output, narrow(values));
    } else {
      if constexpr (std::is_floating_point_v<Lane>) {
        values = select(is_nan(values), V::splat(kNaN), values);
      } else if constexpr (kComparesFloats<Reducer>) {
        values = select(is_nan(values, top_), V::splat(nan_), values);
      }
      values.store(results + output * sizeof(Lane));
    }
  }

  Field first_;
  std::array<std::byte*, 2> results_;
  bool has_two_;
  Bits nan_;
  Bits top_;
};

// The state of a leaf that has at most kMost elements.
template <int kMost, class Reducer, class V>
TENFOLD_INLINE auto state_of_few(const Reducer& reducer, const Leaf<V>& x, Place place) {
  if (place.count > kMost) __builtin_unreachable();
  if constexpr (kMost <= 4 && requires { reducer.short_leaf(x, kMost); }) {
    return reducer.short_leaf(x, place.count);
  } else {
    return padded_state(reducer, x, place);
  }
}

// Rows of kLength elements that lie back to back; or with kLeaf, any rows.
template <class V, int kLength>
TENFOLD_INLINE Leaf<V> load_short_rows(const std::byte* from, int64_t step) {
  using T = typename V::Lane;
  if constexpr (kLength == kLeaf) {
    return load_across<Plain<T>, V, 1>(StridedRows{from, step}, 0, kLeaf);
  } else if constexpr (kLength == 4) {
    return load_across<Plain<T>, V, 1>(StridedRows{from, 4 * sizeof(T)}, 0, 4);
  } else {
    Leaf<V> x{};
    if constexpr (kLength == 2) {
      x[0] = every_other<0>(V::load(from), V::load(from + sizeof(V)));
      x[1] = every_other<1>(V::load(from), V::load(from + sizeof(V)));
    } else {
      hn::LoadInterleaved3(typename V::Tag(), reinterpret_cast<const T*>(from), x[0].raw, x[1].raw,
                           x[2].raw);
    }
    return x;
  }
}

// The last vector overlaps the one before it.
template <class Reducer, int kLength>
TENFOLD_OUT_OF_LINE void finish_rows(const Recipe& recipe, const cpu::Few& all) {
  using V = Across<typename Reducer::Input>;
  const cpu::Few work = all;  // so the compiler knows that no store changes it
  const Finisher<Reducer> finisher(recipe, work);
  const int length = kLength < kLeaf ? kLength : static_cast<int>(recipe.length);
  for (int64_t next = 0; next < work.count; next += V::kCount) {
    const int64_t output = std::min(next, work.count - V::kCount);
    const std::byte* from = work.from + output * work.output_step;
    if (work.from_memory) prefetch_stream<kLength * sizeof(V)>(reinterpret_cast<uintptr_t>(from));
    finisher.write(
        output,
        state_of_few<kLength>(finisher.reducer, load_short_rows<V, kLength>(from, work.output_step),
                              {0, length}),
        length);
  }
}

template <class Reducer>
void reduce_few_in_rows(const Recipe& recipe, const cpu::Few& work) {
  using T = typename Reducer::Input;
  const bool is_dense = work.output_step == recipe.length * work.element_step &&
                        reinterpret_cast<uintptr_t>(work.from) % sizeof(T) == 0;
  if (is_dense && recipe.length == 2) return finish_rows<Reducer, 2>(recipe, work);
  if (is_dense && recipe.length == 3) return finish_rows<Reducer, 3>(recipe, work);
  if (is_dense && recipe.length == 4) return finish_rows<Reducer, 4>(recipe, work);
  finish_rows<Reducer, kLeaf>(recipe, work);
}

// The state of `count` rows of columns, from half of kMost up to kMost.
template <class V, int kMost, class Reducer>
TENFOLD_INLINE auto state_of_rows(const Reducer& reducer, const std::byte* from, int64_t step,
                                  Place place) {
  Leaf<V> x;
  TENFOLD_UNROLL
  for (int k = 0; k < kLeaf; ++k)
    x[k] = k < kMost && k < place.count ? V::load(from + k * step) : V::splat(0);
  return state_of_few<kMost>(reducer, x, place);
}

template <class Reducer, int kMost>
TENFOLD_OUT_OF_LINE void finish_columns(const Recipe& recipe, const cpu::Few& all) {
  using V = Along<typename Reducer::Input>;
  const cpu::Few work = all;
  const Finisher<Reducer> finisher(recipe, work);
  const Reducer& reducer = finisher.reducer;
  const int length = kMost == 2 ? 2 : static_cast<int>(recipe.length);
  const int64_t step = work.element_step;
  if (kMost <= kLeaf && length <= kMost / 2) __builtin_unreachable();
  for (int64_t next = 0; next < work.count; next += V::kCount) {
    const int64_t output = std::min(next, work.count - V::kCount);
    const std::byte* from = work.from + output * sizeof(typename V::Lane);
    if constexpr (kMost <= kLeaf) {
      finisher.write(output, state_of_rows<V, kMost>(reducer, from, step, {0, length}), length);
    } else {
      // The hardware prefetcher cannot follow so many rows.
      if (work.from_memory && output * sizeof(typename V::Lane) % cpu::kCacheLine == 0) {
        TENFOLD_UNROLL
        for (int k = 0; k < kMost; ++k) {
          if (k < length) __builtin_prefetch(from + k * step + 4 * cpu::kCacheLine);
        }
      }
      // Up to four leaves, as (a + b) + (c + d). The last may be partial.
      auto state = state_of_rows<V, kLeaf>(reducer, from, step, {0, kLeaf});
      auto third = state;
#pragma GCC unroll 1
      for (int done = kLeaf; done < length; done += kLeaf) {
        auto more = state_of_rows<V, kLeaf>(reducer, from + done * step, step,
                                            {done, std::min(kLeaf, length - done)});
        if (done == 3 * kLeaf) more = reducer.merge(third, more);
        if (done == 2 * kLeaf && length > 3 * kLeaf) {
          third = more;
        } else {
          state = reducer.merge(state, more);
        }
      }
      finisher.write(output, state, length);
    }
  }
}

template <class Reducer>
void reduce_few_in_columns(const Recipe& recipe, const cpu::Few& work) {
  if (recipe.length == 2) return finish_columns<Reducer, 2>(recipe, work);
  if (recipe.length <= 4) return finish_columns<Reducer, 4>(recipe, work);
  if (recipe.length <= kLeaf) return finish_columns<Reducer, kLeaf>(recipe, work);
  finish_columns<Reducer, cpu::kFewInColumn>(recipe, work);
}

}  // namespace tenfold::HWY_NAMESPACE
