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

// A way asks a judge whether all lanes of a mask are set.
struct Strict {
  template <class Mask>
  TENFOLD_INLINE bool operator()(Mask fits) const {
    return in_all_lanes(fits);
  }
};

// It says yes at once, and gives its verdict on a whole sheet. No leaf then waits for a branch.
template <class V>
class Hopeful {
 public:
  TENFOLD_INLINE Hopeful()
      : narrow_(V::splat(0) == V::splat(0)), wide_(Wide::splat(0) == Wide::splat(0)) {}

  template <class Mask>
  TENFOLD_INLINE bool operator()(Mask fits) {
    if constexpr (std::is_same_v<Mask, V>) {
      narrow_ = both(narrow_, fits);
    } else if constexpr (std::is_same_v<Mask, Wide>) {
      wide_ = both(wide_, fits);
    } else {
      wide_ = both(wide_, both(fits.lower(), fits.upper()));
    }
    return true;
  }

  TENFOLD_INLINE bool was_right() const { return in_all_lanes(narrow_) && in_all_lanes(wide_); }

 private:
  using Wide = typename Stash<Leaf<V>>::WidePart;
  V narrow_;
  Wide wide_;
};

// Uses the states up.
template <class Reducer, class State>
TENFOLD_INLINE State merge_by_level(const Reducer& reducer, Stash<State>* states, int count) {
  for (count /= 2; count > 0; count /= 2) {
#pragma GCC unroll 1
    for (int64_t i = 0; i < count; ++i) {
      TENFOLD_UNROLL
      for (int part = 0; part < Stash<State>::kWideParts; ++part) {
        states[i].put_part(part,
                           reducer.merge(states[2 * i].part(part), states[2 * i + 1].part(part)));
      }
    }
  }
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
    return merge_by_level(reducer, states_, lines);
  }

 protected:
  Stash<State> states_[kLines];
};

// Reducers that have ways specialise this.
template <class Reducer, class V, int kLines>
class Sheet : public StateSheet<Reducer, V, kLines> {};

}  // namespace tenfold::HWY_NAMESPACE
