// A sheet takes down a batch of leaves one by one, and then gives the state of them all. No leaf
// waits for a merge, and no merge for another of its level. A sheet has:
//
//   kWays                                   its ways, from pace.h; the last is Way::kAny
//   clear()
//   try_add<kWay>(reducer, line, x, judge)  enters a leaf, or refuses it, so that another way can
//   way_for(x)                              the way that will most likely accept x
//   join(reducer, lines, position)          for a power of two of lines

namespace tenfold::HWY_NAMESPACE {

using cpu::Way;

// The more lines, the less a join costs for each. But the sheets of a strip of columns must all
// stay in the second-level cache.
inline constexpr int kRowLines = 64;
inline constexpr int kColumnLines = 16;

// A way asks a judge whether all lanes of a mask are set, or whether all of some float64 sums of
// squares are below a power of two. This judge answers at once.
struct PromptJudge {
  template <class Mask>
  TENFOLD_INLINE bool operator()(Mask fits) const {
    return in_all_lanes(fits);
  }
  template <class W>
  TENFOLD_INLINE bool below(W squares, double limit) const {
    return in_all_lanes(squares < W::splat(limit));
  }
};

// This judge answers yes to every leaf, and gives the true answer once for the whole sheet. So no
// leaf waits for a branch.
template <class V>
class DeferredJudge {
 public:
  TENFOLD_INLINE DeferredJudge() : fits_(V::splat(0) == V::splat(0)), shares_(Wide::splat(0)) {}

  template <class Mask>
  TENFOLD_INLINE bool operator()(Mask fits) {
    fits_ = both(fits_, fits);
    return true;
  }

  // It tests the total of all the squares, which is stricter than needed but takes one instruction.
  template <class W>
  TENFOLD_INLINE bool below(W squares, double limit) {
    if constexpr (std::is_same_v<W, Wide>) {
      shares_ = exact_product_plus(squares, Wide::splat(1 / limit), shares_);
      return true;
    } else {
      return below(squares.lower() + squares.upper(), limit);
    }
  }

  TENFOLD_INLINE bool was_right() const {
    return in_all_lanes(fits_) && in_all_lanes(shares_ < Wide::splat(1));
  }

 private:
  using Wide = typename Stash<Leaf<V>>::WidePart;
  decltype(V{} == V{}) fits_;
  Wide shares_;
};

// For a way that converts to float64, which is quicker straight from memory.
template <class V>
TENFOLD_INLINE Stash<Leaf<V>> stashed(const Leaf<V>& x) {
  Stash<Leaf<V>> leaf;
  leaf.put(x);
  if (sizeof(typename V::Lane) == 4) leaf.flush();
  return leaf;
}

template <int kCount, class Reducer, class State>
TENFOLD_INLINE auto merge_run(const Reducer& reducer, const Stash<State>* states, int part) {
  if constexpr (kCount == 1) {
    return states->part(part);
  } else {
    return reducer.merge(merge_run<kCount / 2>(reducer, states, part),
                         merge_run<kCount / 2>(reducer, states + kCount / 2, part));
  }
}

// Uses the states up. It merges kAtOnce of them in registers, so that fewer levels wait for memory.
template <int kAtOnce, class Reducer, class State>
TENFOLD_INLINE State merge_by_level(const Reducer& reducer, Stash<State>* states, int count) {
  for (; count >= kAtOnce; count /= kAtOnce) {
#pragma GCC unroll 1
    for (int64_t i = 0; i < count / kAtOnce; ++i) {
      TENFOLD_UNROLL
      for (int part = 0; part < Stash<State>::kWideParts; ++part)
        states[i].put_part(part, merge_run<kAtOnce>(reducer, states + kAtOnce * i, part));
    }
  }
  if constexpr (kAtOnce > 2) return merge_by_level<kAtOnce / 2>(reducer, states, count);
  return states[0].get();
}

// For any reducer whose states hold no positions.
template <class Reducer, class V, int kLines>
class StateSheet {
 public:
  using State = typename Reducer::template State<V>;
  static constexpr std::array kWays{Way::kAny};

  void clear() {}

  TENFOLD_INLINE static Way way_for(const Leaf<V>& /*x*/) { return Way::kAny; }

  template <Way kWay>
  TENFOLD_INLINE bool try_add(const Reducer& reducer, int64_t line, const Leaf<V>& x,
                              auto&& /*judge*/) {
    states_[line].put(leaf_state(reducer, x, {0, kLeaf}));
    return true;
  }

  TENFOLD_INLINE State join(const Reducer& reducer, int lines, int64_t /*position*/) {
    constexpr int kAtOnce = kFamily == Family::kSum ? 4 : 2;  // the others are long
    return merge_by_level<kAtOnce>(reducer, states_, lines);
  }

 protected:
  Stash<State> states_[kLines];
};

// Reducers that have ways specialise this.
template <class Reducer, class V, int kLines>
class Sheet : public StateSheet<Reducer, V, kLines> {};

}  // namespace tenfold::HWY_NAMESPACE
