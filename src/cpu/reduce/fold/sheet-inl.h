// A sheet takes down a batch of leaves one by one, and then gives the state of them all. No leaf
// waits for a merge, and no merge for another of its level. A sheet has:
//
//   kWays                               its ways, from pace.h; the last is Way::kAny
//   kLightWays                          so many of the first are too cheap to work on copies
//   clear()
//   try_add<kWay>(reducer, line, leaf)  enters leaf.get(), or refuses it
//   way_for(x)                          the way that will most likely accept x
//   join(reducer, lines, position)      for a power of two of lines

namespace tenfold::HWY_NAMESPACE {

using cpu::Way;

inline constexpr int kSheetLines = 32;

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
template <class Reducer, class V>
class StateSheet {
 public:
  using State = typename Reducer::template State<V>;
  static constexpr std::array kWays{Way::kAny};
  static constexpr size_t kLightWays = 0;

  void clear() {}

  TENFOLD_INLINE static Way way_for(const Leaf<V>& /*x*/) { return Way::kAny; }

  template <Way kWay, class Held>
  TENFOLD_INLINE bool try_add(const Reducer& reducer, int64_t line, const Held& leaf) {
    states_[line].put(leaf_state(reducer, leaf.get(), {0, kLeaf}));
    return true;
  }

  TENFOLD_INLINE State join(const Reducer& reducer, int lines, int64_t /*position*/) {
    return merge_by_level(reducer, states_, lines);
  }

 protected:
  Stash<State> states_[kSheetLines];
};

// Reducers that have ways specialise this.
template <class Reducer, class V>
class Sheet : public StateSheet<Reducer, V> {};

}  // namespace tenfold::HWY_NAMESPACE
