// The sink for the panels of a grouped call.
#pragma once

#include "cpu/reduce/sink/writer.h"

namespace tenfold::cpu {

class GroupWriter : Writer {
 public:
  GroupWriter(const Job& job, Arena& arena);

  // A panel of several groups has at most kBatch lanes. Empty groups have no states or tallies.
  void take(const Panel& panel, States states, Tallies tallies);

  // Prefetches where its results will go, which is otherwise a wait at every small panel.
  void expect(const Panel& panel) const;

  using Writer::in_doubt;

 private:
  void take_batch(const Panel& batch, States states, Tallies tallies);
  void find_elements(const Panel& batch) const;
  void make_results(size_t result, const Panel& batch, States states, Tallies tallies) const;
  void make_positions(const Panel& batch, const int64_t* list, int64_t* to) const;
  void write(size_t result, const Panel& batch, Tallies tallies) const;

  const Groups& groups_;
  Recipe recipe_;  // of the groups in hand, with indices as the reducer gives them
  int64_t* indices_;
  double* run_lengths_;         // of the ragged panel in hand
  bool has_empty_run_ = false;  // among those
};

}  // namespace tenfold::cpu
