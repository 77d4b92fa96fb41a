// Reads the partial states that an earlier pass left.
#pragma once

#include "gpu/kernels/prelude.h"

namespace tenfold::TENFOLD_TARGET {

template <class Reducer>
struct StateReader {
  using State = OneState<Reducer>;
  static constexpr int kOutputs = 1;
  static constexpr bool kSkips = true;
  static constexpr int kPiece = sizeof(State) <= 16 ? 8 : 4;

  TENFOLD_DEVICE Array<State, 1> read(const Reducer& reducer, const gpu::ReduceJob& job,
                                      const Span& span, int at) {
    const int64_t first = span.output * job.length + span.begin + at;
    const int count = least_of(kPiece, span.length - at);
    if (job.preparation.skips) {
      TENFOLD_UNROLL
      for (int i = 0; i < kPiece; ++i) {
        if (i < count) kept = merged(kept, job.partials_in.kept[first + i]);
      }
    }
    const State* states = static_cast<const State*>(job.partials_in.states) + first;
    return {subtree<0, kPiece>(reducer, states, count)};
  }

  TENFOLD_DEVICE Kept take_kept() const { return kept; }

  // The loads depend on no branch, so that they are all in flight at once.
  template <int kFirst, int kCount>
  TENFOLD_DEVICE static State subtree(const Reducer& reducer, const State* states, int count) {
    if constexpr (kCount == 1) {
      return states[least_of(kFirst, count - 1)];
    } else {
      constexpr int kMiddle = kFirst + kCount / 2;
      const State left = subtree<kFirst, kCount / 2>(reducer, states, count);
      const State right = subtree<kMiddle, kCount / 2>(reducer, states, count);
      return chosen(kMiddle < count, reducer.merge(left, right), left);
    }
  }

  Kept kept{0, Kept::kNowhere};
};

}  // namespace tenfold::TENFOLD_TARGET
