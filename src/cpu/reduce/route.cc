#include "cpu/reduce/route.h"

#include <cstdlib>
#include <optional>

#include "cpu/reduce/domain/traits.h"
#include "cpu/reduce/fold/feed.h"
#include "reducers/prelude.h"

namespace tenfold::cpu {
namespace {

struct Choice {
  Route route;
  Loading loading;
};

const Kernels& kernels_for(const Recipe& recipe, Isa isa) {
  return *with_family(recipe.family, [&]<Family kFamily>(FamilyTag<kFamily>) {
    return &family_kernels<kFamily>(recipe, isa);
  });
}

// Whether the results are indices or of the input's type, and are all that the call wants.
bool has_own_types(const Recipe& recipe) {
  using enum Field;
  const auto [field, value, dtype] = recipe.result_list[0];
  if (recipe.result_count == 2) {
    return field == kMin && recipe.result_list[1].field == kMax && dtype == recipe.input &&
           recipe.result_list[1].dtype == dtype && dtype != DType::kBool;
  }
  if (recipe.result_count != 1) return false;
  if (field == kIndex) return dtype == DType::kInt64;
  return field == operation(recipe.op).results[0].field && field != kCount && field != kAny &&
         field != kAll && dtype != DType::kBool &&
         (dtype == recipe.input || keeps_bits(dtype, recipe.input));
}

std::optional<Choice> choose_few(const Plan& plan, const Recipe& recipe, const Kernels& kernels) {
  if (plan.length > kFewInColumn || plan.length < 2 || plan.reduced.span().size() > 1 ||
      recipe.prepares())
    return std::nullopt;
  const int bytes = size_of(recipe.input);
  const Axis& kept = plan.kept_as_read().back();
  const int64_t spacing = kept.stride[kInput];
  // A broadcast axis is left to the fold, which adds its repeats by doubling.
  if (plan.length > kLeaf && plan.reduced.span()[0].stride[kInput] == 0) return std::nullopt;
  // Rows that lie whole pages apart compete for one set of the cache, which holds only so many.
  const bool compete = plan.length > 12 && plan.reduced.span()[0].stride[kInput] % kPageBytes == 0;
  const bool in_columns = kernels.few_in_columns != nullptr && !compete && spacing == bytes &&
                          kept.size >= kernels.column_lanes;
  const bool in_rows = kernels.few_in_rows != nullptr &&
                       plan.reduced.span()[0].stride[kInput] == bytes && plan.length <= kFewInRow &&
                       spacing > 0 && spacing <= kCacheLine && kept.size >= kernels.row_lanes;
  if (!(in_columns || in_rows) || !has_own_types(recipe)) return std::nullopt;
  return Choice{in_columns ? Route::kFewInColumns : Route::kFewInRows, Loading::kDirect};
}

std::optional<Choice> choose_small(const Plan& plan, const Recipe& recipe, const Kernels& kernels,
                                   const Tuning& tuning) {
  if (plan.outputs > kSmallOutputs || kernels.planes > kSmallPlanes || recipe.weighs())
    return std::nullopt;
  const int bytes = size_of(recipe.input);
  if (plan.kept.span().size() == 1 && plan.reduced.span().size() == 1 && !recipe.prepares() &&
      plan.length <= tuning.small_bytes &&
      plan.outputs * plan.length * bytes * recipe.cost <= tuning.small_bytes) {
    // The stack has few levels. A row that is read along its length takes one, however long it is.
    const bool fits = plan.length <= kSmallLength;
    if (plan.reduced.span()[0].stride[kInput] == bytes) {
      if (fits || choose_row_kernel(kernels, recipe, plan.outputs, plan.length, true) !=
                      RowKernel::kAcross) {
        return Choice{Route::kSmallRows, Loading::kDirect};
      }
    } else if (fits && plan.kept.span()[0].stride[kInput] == bytes) {
      return Choice{Route::kSmallColumns, Loading::kDirect};
    }
  }
  if (plan.outputs * plan.length > tuning.tiny_elements) return std::nullopt;
  return Choice{Route::kSmallRows, Loading::kStaged};
}

// The same recipe, for kernels that read the input's own type.
Recipe unconverted(Recipe recipe) {
  recipe.conversion = Conversion::kNone;
  recipe.source = recipe.input;
  return recipe;
}

// The kernels that skip in registers, or null if they cannot follow this recipe. They need no
// conversion to serve both ends of minmax, or to set the NaNs of stats apart from its filler.
const Kernels* skipping_kernels(const Recipe& recipe, Isa isa, Recipe& adapted) {
  if (!recipe.skips() || recipe.nan_policy == NanPolicy::kRaise ||
      kind_of(recipe.input) != Kind::kFloat || size_of(recipe.input) == 1) {
    return nullptr;
  }
  if (recipe.family == Family::kInteger && recipe.tallies) return nullptr;  // those do not tally
  const bool twice = recipe.conversion == Conversion::kTwice;
  if (recipe.converts() && !twice && recipe.family != Family::kStats) return nullptr;
  adapted = unconverted(recipe);
  if (twice) {
    adapted.filler = Filler::kHighest;
    for (Recipe::Result& result : adapted.result_list) {
      if (result.field == Field::kMin || result.field == Field::kMax) result.value = recipe.input;
    }
  }
  return kernels_for(adapted, isa).skipping;
}

// The kernels that widen the input in registers where the recipe converts it, or null.
const Kernels* narrow_kernels(const Recipe& recipe, const Kernels& kernels) {
  if (!recipe.converts() || recipe.masked || recipe.nan_policy != NanPolicy::kPropagate)
    return nullptr;
  const auto index = std::ranges::find(kNarrowFloats, recipe.input) - kNarrowFloats.begin();
  return index < std::ssize(kNarrowFloats) ? kernels.narrow[index] : nullptr;
}

// Whether a kernel can load the mask beside the elements, as it moves along this axis.
bool mask_lies_along(const Axis& axis, const Traits& t) {
  if (!t.recipe.masked) return true;
  const int64_t extent = t.plan.mask_end - t.plan.mask;
  const bool is_ragged = extent < t.tuning.short_mask_bytes && axis.size % 16 != 0;
  return t.plan.mask_bytes == 1 && axis.stride[kMask] == 1 && !is_ragged;
}

Loading loading_of_columns(const Traits& t, bool can_skip) {
  if (!t.recipe.prepares()) return Loading::kDirect;
  const bool whole_rows = t.masks_whole_rows();
  if (whole_rows && !t.recipe.converts() && t.recipe.nan_policy == NanPolicy::kPropagate) {
    return Loading::kRowMask;
  }
  return can_skip && (whole_rows || mask_lies_along(t.kept, t)) ? Loading::kSkipping
                                                                : Loading::kStaged;
}

// Whether copying the runs costs less than a call of the kernel for each. A wide panel shares those
// calls out. There are more of them if a run ends within a leaf, or if its streams are out of step.
bool has_short_runs(const Traits& t) {
  const bool is_ragged = t.recipe.ordered() && t.run.size % kLeaf != 0;
  if (t.plan.outputs >= kShort) return is_ragged && t.run.size < 3 * kLeaf;
  if (is_ragged && t.run.size < kLeastSplit) return true;
  const bool is_in_step =
      t.recipe.ordered() && (t.run.size < kLeastSplit || std::has_single_bit<uint64_t>(t.run.size));
  return t.run.size < (is_in_step ? 2 : 12) * kKiB / t.plan.outputs / t.bytes;
}

Choice choose_rows(const Traits& t, bool can_skip) {
  const bool many_outputs = t.plan.outputs >= kShort;
  if (t.one_run) {
    // Rows of a few narrow elements part into columns more quickly than they transpose.
    if (t.bytes <= 2 && t.run.size <= 4 && many_outputs && t.kept.size >= kShort &&
        t.kept.stride[kInput] == t.run.size * t.bytes) {
      return {Route::kColumns, Loading::kStaged};
    }
  } else {
    // As columns, long outputs that lie far apart would each give a few bytes at a time.
    const int64_t next_run = std::abs(t.plan.reduced.span().rbegin()[1].stride[kInput]);
    const bool lie_apart =
        t.plan.length >= kKiB && next_run > 0 && next_run < std::abs(t.kept.stride[kInput]);
    if (many_outputs && t.run.size < kLeaf)
      return {lie_apart ? Route::kRows : Route::kColumns, Loading::kStaged};
    if (has_short_runs(t)) return {Route::kRows, Loading::kStaged};
  }
  if (t.recipe.prepares() && !(can_skip && mask_lies_along(t.run, t))) {
    return {Route::kRows, Loading::kStaged};
  }
  constexpr int64_t kShortRowBytes = 64;
  const int64_t spacing = t.kept.stride[kInput];
  const bool is_short =
      t.one_run && spacing > 0 && std::max(spacing, t.plan.length * t.bytes) <= kShortRowBytes;
  return {is_short ? Route::kShortRows : Route::kRows,
          t.recipe.prepares() ? Loading::kSkipping : Loading::kDirect};
}

// Slabs are quickest if a cache line's worth of whole lines stays in the second-level cache.
Choice choose_transposed(const Traits& t) {
  // Short outputs are copied anyway, and as columns they need no second transpose in the kernel.
  if (t.plan.length < 2 * kShort && t.plan.outputs >= kShort)
    return {Route::kColumns, Loading::kStaged};
  const Lines lines = t.lines();
  const int64_t slab_bytes = t.line() * kCacheLine;
  if (t.run.size >= kLeaf) {
    // Threads that shared out long lines would each read a part of every row in memory.
    const Strands strands = t.strands_in_place();
    const int64_t row_bytes = strands.width * t.bytes;
    const bool is_one_stream = t.run.stride[kInput] == row_bytes;
    if ((row_bytes >= 48 || is_one_stream) &&
        row_bytes * strands.piece >= 32 * t.tuning.least_group &&
        slab_bytes >= t.tuning.slab_bytes / 2 &&
        (row_bytes < 2 * kKiB || lines.slab < t.plan.length / 4)) {
      return {Route::kStrands, Loading::kDirect};
    }
    // Each call of the kernel must have enough to do.
    const int64_t line_bytes = lines.width * t.bytes;
    if (line_bytes >= 48 && line_bytes * lines.group >= t.tuning.tile_bytes / 3)
      return {Route::kLines, Loading::kDirect};
  }
  const bool in_strands = slab_bytes > t.tuning.slab_bytes / 2 && t.strands().outer > 0;
  return {in_strands ? Route::kStrands : Route::kSlabs, Loading::kStaged};
}

// No axis can be read in place. The copy has the layout that suits the kernels, unless the other is
// much quicker to make.
Route choose_layout_of_copy(const Traits& t, bool has_channels) {
  if (t.kept_is_closer()) return Route::kColumns;
  if (t.run.stride[kInput] == 2 * t.bytes && t.run.size >= 2 * kLeaf && !has_channels)
    return Route::kRows;  // every other element is copied in vectors
  if (t.plan.length < kShort) return Route::kColumns;
  if (!has_channels) return Route::kRows;
  const AxisSpan kept = t.plan.kept_as_read();
  const bool next_is_closer =
      t.plan.outputs >= kShort && kept.size() > 1 && kept.rbegin()[1].size >= kLeaf &&
      std::abs(kept.rbegin()[1].stride[kInput]) < std::abs(t.run.stride[kInput]);
  return next_is_closer ? Route::kColumns : Route::kChannels;
}

Choice choose_for_groups(const Traits& t, bool can_skip) {
  const bool is_listed = !t.plan.groups->are_runs();
  const int64_t row_bytes = t.kept.size * t.bytes;
  if (t.kept_dense && row_bytes >= 32) {
    // The kernel's list of rows is for the input alone.
    return {Route::kColumns,
            is_listed && t.recipe.masked ? Loading::kStaged : loading_of_columns(t, can_skip)};
  }
  if (t.run_dense && !is_listed) {
    if (!t.recipe.prepares()) return {Route::kRows, Loading::kDirect};
    if (can_skip && mask_lies_along(t.run, t)) return {Route::kRows, Loading::kSkipping};
  }
  return {t.kept_is_closer() ? Route::kColumns : Route::kRows, Loading::kStaged};
}

Choice choose_scheduled(const Traits& t, bool can_skip) {
  if (t.plan.groups != nullptr) return choose_for_groups(t, can_skip);
  const Loading of_columns = loading_of_columns(t, can_skip);
  const bool has_channels = t.has_channels(of_columns == Loading::kStaged);
  if (t.kept_dense && !has_channels) return {Route::kColumns, of_columns};
  if (t.slab() > 0) return choose_transposed(t);
  if (t.run_dense) return choose_rows(t, can_skip);
  return {choose_layout_of_copy(t, has_channels), Loading::kStaged};
}

[[gnu::always_inline]] inline Job choose_for(const Plan& plan, const Recipe& recipe,
                                             const Kernels& kernels, Isa isa, const Tuning& tuning,
                                             Recipe& adapted) {
  const Kernels* skipping = nullptr;
  std::optional<Choice> choice;
  if (plan.groups == nullptr) {
    choice = choose_few(plan, recipe, kernels);
    if (!choice) choice = choose_small(plan, recipe, kernels, tuning);
  }
  if (!choice) {
    skipping = skipping_kernels(recipe, isa, adapted);
    choice =
        choose_scheduled({.plan = plan, .recipe = recipe, .kernels = kernels, .tuning = tuning},
                         skipping != nullptr);
  }
  const bool skips = choice->loading == Loading::kSkipping;
  return {.plan = plan,
          .recipe = skips ? adapted : recipe,
          .kernels = skips ? *skipping : kernels,
          .isa = isa,
          .route = choice->route,
          .loading = choice->loading};
}

// Whether vectors of 64 bytes would be mostly empty, or take longer to join than they save.
bool suits_narrow_vectors(const Plan& plan, const Recipe& recipe, const Tuning& tuning) {
  // Only the narrower kernels have its table; see all_kernels() in kernels/family.cc.
  if (recipe.family == Family::kLogSumExp && !is_inexact(recipe.input)) return true;
  const int64_t bytes = size_of(recipe.source);
  const int64_t least = tuning.wide_vector_bytes;
  const int64_t count = plan.outputs * plan.length;
  if (count <= least && count * bytes * recipe.cost <= least) return true;
  const Axis& kept = plan.kept_as_read().back();
  if (kept.stride[kInput] == size_of(recipe.input)) {
    return kept.size * bytes <= std::min<int64_t>(least, 32);
  }
  const int64_t run = plan.reduced.span().back().size;
  // A scan of narrow elements is quicker with wide vectors in cache, but slower from memory.
  if (recipe.family == Family::kSearch) {
    return least > 0 && bytes <= 2 && run > 32 && run <= 128 &&
           count > tuning.last_level_bytes / bytes;
  }
  // Extremes are bound by their loads, and each wide one that is not aligned takes two cache lines.
  return recipe.family == Family::kExtreme && run * bytes < std::min(least, kAlignedRowBytes);
}

}  // namespace

Job choose_route(const Plan& plan, const Recipe& recipe, Isa isa, const Tuning& tuning,
                 Recipe& adapted) {
  if (isa == Isa::kAvx512 && suits_narrow_vectors(plan, recipe, tuning)) isa = narrower_than(isa);
  const Kernels& kernels = kernels_for(recipe, isa);
  if (const Kernels* narrow = narrow_kernels(recipe, kernels)) [[unlikely]] {
    adapted = unconverted(recipe);
    return choose_for(plan, adapted, *narrow, isa, tuning, adapted);
  }
  const bool has_integers = kernels.of_integers != nullptr && !is_inexact(recipe.input);
  return choose_for(plan, recipe, has_integers ? *kernels.of_integers : kernels, isa, tuning,
                    adapted);
}

}  // namespace tenfold::cpu
