#include "cpu/select/reader.h"

#include "core/float_format.h"

namespace tenfold::cpu {

Input::Input(const Slices& slices)
    : Slices(slices), isa(choose_isa(context)), bytes(size_of(recipe.source)) {
  const AxisSpan reduced = plan.reduced.span();
  is_in_place = !recipe.prepares() && reduced.size() == 1 && reduced[0].stride[kInput] == bytes;
  rule = {.flip = kind_of(recipe.source) == Kind::kUnsigned ? lowest_key() : 0,
          .top = static_cast<int64_t>(FloatFormat(recipe.source).top),
          .nan = ~lowest_key()};
}

int64_t Input::panel() const {
  const int64_t spacing = plan.kept_as_read().back().stride[kInput];
  const bool interleaves = spacing < std::abs(plan.reduced.span().back().stride[kInput]);
  if (is_in_place || !interleaves) return 1;
  return std::clamp<int64_t>(4 * kCacheLine / std::max<int64_t>(spacing, 4), 1, plan.outputs);
}

int64_t Input::staged_length() const {
  // A wide panel gets a larger tile, since each slice's piece has a cost of its own.
  const int64_t length = tuning.tile_bytes / bytes / std::min<int64_t>(panel(), 16);
  return round_up(std::max<int64_t>(length, 1), kCacheLine);
}

int64_t Input::slices_of_band_tile(int64_t width, int threads) const {
  const int64_t fitting = tuning.tile_bytes / (plan.length * std::max(bytes, 4));
  return round_up(std::clamp<int64_t>(fitting, 1, divide_up(plan.outputs, threads)), width);
}

bool Input::keeps(int64_t slice, int64_t position) const {
  if (plan.mask == nullptr) return true;
  const std::byte* flag = plan.mask + offset_of(plan.kept_as_read(), kMask, slice) +
                          offset_of(plan.reduced.span(), kMask, position);
  return is_set(flag, plan.mask_bytes) != recipe.inverts_mask;
}

const std::byte* Input::element(int64_t slice, int64_t position) const {
  return plan.input + offset_of(plan.kept_as_read(), kInput, slice) +
         offset_of(plan.reduced.span(), kInput, position);
}

int64_t Input::highest_key() const { return is_inexact(recipe.source) ? rule.top : ~lowest_key(); }

Reader::Reader(const Input& input, Arena& arena, int64_t most_slices, int64_t most_elements,
               bool as_columns)
    : input_(input),
      stages_(as_columns || !input.is_in_place),
      stager_(input.plan, input.recipe, input.isa, arena,
              stages_ ? most_slices * most_elements : 0),
      // A band of columns may reach past the tile's last.
      stage_(arena.take(stages_ ? (most_slices * most_elements + kPadding) * input.bytes : 0)),
      kept_(input.recipe.masked ? arena.take<double>(most_slices) : nullptr),
      tile_{.outputs = {}, .elements = {}, .as_columns = as_columns} {}

void Reader::load(Stretch slices, Stretch elements) {
  tile_.outputs = slices;
  tile_.elements = elements;
  if (stages_) stager_.stage(stage_, tile_);
}

Run Reader::row(int64_t slice) const {
  const auto [begin, length] = tile_.elements;
  if (stages_) {
    return {.data = stage_ + slice * length * input_.bytes,
            .count = length,
            .limit = stage_ + (tile_.count() + kPadding) * input_.bytes};
  }
  return {.data = input_.element(tile_.outputs.begin + slice, begin),
          .count = length,
          .limit = input_.plan.input_end,
          .is_stream = true};
}

const double* Reader::count_kept() const {
  const Tallies tallies{.kept = kept_};
  tallies.clear(tile_.outputs.length);
  stager_.tally(tile_, tallies, 1);
  return kept_;
}

}  // namespace tenfold::cpu
