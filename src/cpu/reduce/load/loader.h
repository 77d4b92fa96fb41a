// Tells the kernels where the next piece of a panel lies: in place if it can, and else in scratch.
#pragma once

#include "cpu/reduce/domain/schedule.h"
#include "cpu/reduce/load/stager.h"

namespace tenfold::cpu {

// The input, a part of it, or a copy in scratch.
struct Source {
  PerOperand<const std::byte*> data;  // null for a mask that the kernels do not read
  PerOperand<const std::byte*> limit = {};
  AxisSpan kept;
  AxisSpan reduced;
  Loading loading = Loading::kDirect;
  int64_t origin = 0;  // the position of its first element, or of a weighted group's
  bool is_input = false;
};

// Kernels read row pointers a vector at a time, so the list must go on to a whole one.
inline void pad_rows(const std::byte** rows, int64_t count, int64_t lanes) {
  for (int64_t i = count; (i & (lanes - 1)) != 0; ++i) rows[i] = rows[0];
}

inline constexpr int64_t kMostListed = kMaxRowPanel * kLeaf;  // rows at a time

class Loader {
 public:
  Loader(const Job& job, const Schedule& schedule, Arena& arena);

  // Begins a panel, with nothing tallied.
  Source begin(const Panel& panel);

  // Stages a stretch of each of the panel's outputs, and returns where the first one's lies.
  const std::byte* copy(Stretch stretch);

  // These two give the next piece of a stretch, of which `done` elements are done. A piece ends
  // within a leaf only at the end of the stretch, or for a reducer that needs no order.
  Columns columns(const Source& source, const Panel& panel, Stretch stretch, int64_t done);
  // It also gives the same piece of the stretches that follow this one, for `parts` in all.
  Rows rows(const Source& source, const Panel& panel, Stretch stretch, int64_t parts, int64_t done);
  // Comes before the first call of rows() for a stretch.
  void begin_rows(const Source& source, const Panel& panel);

  Tallies tallies() const { return tallies_; }
  bool refused() const { return stager_.refused(); }

 private:
  Tile tile_of(int64_t stream, Stretch stretch) const;
  void stage(std::byte* to, int64_t stream, Stretch stretch);
  void copy_rows(const Source& source, int64_t at, int64_t stream, Stretch piece);
  int64_t element_bytes(Role role) const { return role == kMask ? 1 : size_of(job_.recipe.source); }

  Columns staged_columns(const Panel& panel, Stretch rest);
  void mask_whole_rows(Columns& columns, const Panel& panel, int64_t position);

  // These two are in groups.cc.
  void list_groups(const Source& source, Role role, int64_t outputs, const std::byte** list) const;
  Columns listed_columns(const Source& source, Stretch rest);

  Rows list_rows(const Source& source, const Panel& panel,
                 PerOperand<const std::byte**> lists) const;
  Rows seam_of_runs(const Source& source, const Panel& panel, Stretch leaf);
  Rows copied_rows(const Source& source, const Panel& panel, Stretch piece);
  Rows rows_of_parts(const Source& source, const Panel& panel, Stretch first, int64_t spacing);
  bool makes_long_streams(const Source& source, const Panel& panel) const;
  int64_t prefetch_for(const Source& source, bool of_parts) const;

  const Job& job_;
  const Schedule& schedule_;
  Stager stager_;
  Tallies tallies_;
  Panel panel_{};
  Rows in_place_{};
  PerOperand<const std::byte**> bases_;  // where each output, or each segment of outputs, begins
  PerOperand<const std::byte**> rows_;
  PerOperand<std::byte*> stage_;
  int64_t* listed_;
  bool is_prefetched_ = false;  // the start of the next list
  std::byte* last_bytes_;       // a copy of the input's, which a kernel may read past
  // What a mask of whole rows has kept since the stretch began.
  int64_t kept_rows_ = 0;
  int64_t first_kept_row_ = 0;
};

}  // namespace tenfold::cpu
