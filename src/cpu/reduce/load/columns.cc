// The loader's pieces for the column kernel.
#include "cpu/reduce/load/loader.h"

namespace tenfold::cpu {

Columns Loader::columns(const Source& source, const Panel& panel, Stretch stretch, int64_t done) {
  const int64_t position = stretch.begin + done;
  const int64_t rest = stretch.length - done;
  if (source.loading == Loading::kStaged) return staged_columns(panel, {position, rest});
  const bool is_grouped = !panel.groups.empty();
  if (is_grouped && (panel.groups.size() > 1 || job_.plan.groups->order != nullptr))
    return listed_columns(source, {position, rest});

  // What is left of the run, in whole leaves unless it is the end. Or else a single leaf, whose
  // rows may come from anywhere.
  const int64_t run = rest_of_run(source.reduced, position);
  const int64_t listed = std::min<int64_t>(rest, kLeaf);
  const Axis& kept = source.kept.back();
  const int64_t width = std::min(panel.count, kept.size);
  const int64_t row_bytes = width * element_bytes(kInput);
  const int64_t stride = source.reduced.back().stride[kInput];
  // One stream must stay well ahead of the leaf that is being read, and leaves a mask out.
  const bool takes_wide_rows = schedule_.prefers_one_stream && !job_.recipe.masked;
  const bool is_compact =
      stride == row_bytes && (takes_wide_rows ? stride <= 4 * kPageBytes : stride < kPageBytes);
  Columns columns{.operands = {},
                  .segment_count = panel.count / width,
                  .width = width,
                  .rows = run >= rest ? rest : std::max(listed, run - run % kLeaf),
                  .compact = is_compact,
                  .from_memory = schedule_.from_memory,
                  .beyond_caches = schedule_.beyond_caches,
                  // The hardware follows a long row well enough, but not eight short ones.
                  .prefetch = (row_bytes <= kPageBytes || is_compact) && schedule_.from_memory,
                  .in_one_stream = is_compact && schedule_.beyond_caches &&
                                   row_bytes >= (schedule_.prefers_one_stream ? 4 : 1) * kCacheLine,
                  .next_step = kLeaf * stride};

  for (const Role role : kOperands) {
    if (source.data[role] == nullptr) continue;
    if (is_grouped) {
      list_groups(source, role, 1, bases_[role]);
    } else if (columns.segment_count == 1) {
      bases_[role][0] = source.data[role] + offset_of(source.kept, role, panel.first);
    } else if (done == 0) {
      list_offsets(source.kept.first(source.kept.size() - 1), role, panel.first / width,
                   columns.segment_count, source.data[role], bases_[role], 1);
    }
    Columns::Operand& operand = columns.operands[role];
    operand.segments = bases_[role];
    operand.leaf_step = kLeaf * source.reduced.back().stride[role];
    operand.limit = source.limit[role];
    list_offsets(source.reduced, role, position, listed, int64_t{0}, operand.row_offsets.data(), 1);
    operand.keep_rows(listed);
  }

  if (job_.recipe.masked && kept.stride[kMask] == 0) {
    if (done == 0) {
      kept_rows_ = 0;
      first_kept_row_ = Tallies::kNoFirst;
    }
    mask_whole_rows(columns, panel, position);
    if (columns.rows == rest && source.loading == Loading::kRowMask) {
      if (tallies_.kept != nullptr)
        std::fill_n(tallies_.kept, width, static_cast<double>(kept_rows_));
      if (tallies_.first != nullptr) std::fill_n(tallies_.first, width, first_kept_row_);
    }
  }
  const bool ends_panel =
      columns.rows == rest &&
      stretch.length >= std::min(schedule_.block, job_.plan.length - stretch.begin);
  if (ends_panel && !is_grouped && columns.segment_count == 1 && width < kept.size) {
    // The next panel begins beside this one, at the top.
    const int64_t last_leaf = position + (columns.rows - 1) / kLeaf * kLeaf;
    columns.next_step = row_bytes + offset_of(source.reduced, kInput, stretch.begin) -
                        offset_of(source.reduced, kInput, last_leaf);
  }
  return columns;
}

Columns Loader::staged_columns(const Panel& panel, Stretch rest) {
  const int64_t rows = std::min(rest.length, schedule_.stage / panel.count / kLeaf * kLeaf);
  const int64_t row_bytes = panel.count * element_bytes(kInput);
  bases_[kInput][0] = copy({rest.begin, rows});
  Columns columns{
      .operands = {}, .width = panel.count, .rows = rows, .compact = row_bytes < kPageBytes};
  columns.operands[kInput].space_evenly(bases_[kInput], row_bytes, rows, nullptr);
  return columns;
}

// Cuts the piece short, to the leaves that the mask keeps whole. If there are none, it takes one
// leaf, and points each skipped row at a stand-in: a row of fillers, which is quicker to read than
// memory. A kernel that skips for itself is given rows of flags instead, all ones or all zeros.
void Loader::mask_whole_rows(Columns& columns, const Panel& panel, int64_t position) {
  const Plan& plan = job_.plan;
  const AxisSpan reduced = plan.reduced.span();
  const std::byte* mask = plan.mask + offset_of(plan.kept_as_read(), kMask, panel.first);
  if (!panel.groups.empty())
    mask += offset_of(reduced, kMask, plan.groups->starts[panel.groups[0]]);
  const Role replaced = job_.loading == Loading::kSkipping ? kMask : kInput;
  if (replaced == kMask) {
    bases_[kMask][0] = stage_[kMask];
    columns.operands[kMask].space_evenly(bases_[kMask], 0, kLeaf, nullptr);
  }

  const std::byte* flag = mask + offset_of(reduced, kMask, position);
  const int64_t run = std::min(columns.rows, rest_of_run(reduced, position));
  const auto keeps = [&](const std::byte* at) {
    return is_set(at, plan.mask_bytes) != job_.recipe.inverts_mask;
  };
  int64_t kept = 0;
  while (kept < run && keeps(flag + kept * reduced.back().stride[kMask])) ++kept;
  if (kept >= kLeaf) {
    columns.rows = kept - kept % kLeaf;
    kept_rows_ += columns.rows;
    first_kept_row_ = std::min(first_kept_row_, position);
    return;
  }

  columns.rows = std::min<int64_t>(columns.rows, kLeaf);
  std::array<const std::byte*, kLeaf> flags;
  list_offsets(reduced, kMask, position, columns.rows, mask, flags.data(), 1);
  const auto stand_in = static_cast<int64_t>(reinterpret_cast<uintptr_t>(stage_[kInput]) -
                                             reinterpret_cast<uintptr_t>(bases_[replaced][0]));
  for (int64_t k = 0; k < columns.rows; ++k) {
    if (keeps(flags[k])) {
      ++kept_rows_;
      first_kept_row_ = std::min(first_kept_row_, position + k);
    } else {
      columns.operands[replaced].row_offsets[k] = stand_in;
    }
  }
}

}  // namespace tenfold::cpu
