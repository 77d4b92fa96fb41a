#include "cpu/reduce/load/stager.h"

namespace tenfold::cpu {
namespace {

// Up to this many elements, a plain loop is quicker than planning the copy.
constexpr int64_t kFewElements = 128;

void count_columns(const uint8_t* keep, int64_t rows, int64_t columns, double* kept) {
  constexpr int64_t kWidth = 512;
  constexpr int64_t kHeight = 255;  // as many as a byte can count
  for (int64_t left = 0; left < columns; left += kWidth) {
    const int64_t width = std::min(kWidth, columns - left);
    for (int64_t top = 0; top < rows; top += kHeight) {
      std::array<uint8_t, kWidth> counts{};
      for (int64_t row = top; row < std::min(rows, top + kHeight); ++row) {
        const uint8_t* flags = keep + row * columns + left;
        for (int64_t i = 0; i < width; ++i) counts[i] += flags[i] != 0 ? 1 : 0;
      }
      for (int64_t i = 0; i < width; ++i) kept[left + i] += counts[i];
    }
  }
}

}  // namespace

Stager::Stager(const Plan& plan, const Recipe& recipe, Isa isa, Arena& arena, int64_t most_elements)
    : plan_(plan),
      recipe_(recipe),
      isa_(isa),
      convert_(recipe.weighs() ? real_of(recipe.source) : recipe.source,
               recipe.weighs() ? real_of(recipe.input) : recipe.input, isa,
               recipe.weighs() ? Conversion::kCast : recipe.conversion),
      skipper_(recipe, isa) {
  const int input_bytes = recipe.converts() ? size_of(recipe.input) : 0;
  const int mask_bytes = plan.mask_bytes > 1 ? plan.mask_bytes : 0;
  gathered_ = arena.take(most_elements * std::max(input_bytes, mask_bytes));
  keep_ = arena.take<uint8_t>(recipe.prepares() ? most_elements : 0);
  spare_ = arena.take(recipe.weighs() ? 4 * sizeof(double) * most_elements : 0);
}

void Stager::stage(std::byte* to, const Tile& tile) {
  if (recipe_.weighs() && try_weigh_in_place(to, tile)) return;
  const int64_t count = tile.count();
  auto* flags = reinterpret_cast<std::byte*>(keep_);
  if (plan_.mask_bytes == 1) gather(kMask, flags, tile);
  if (plan_.mask_bytes > 1) {
    gather(kMask, gathered_, tile);
    Converter(DType::kBool, *dtype_with(Kind::kUnsigned, plan_.mask_bytes), isa_)(flags, gathered_,
                                                                                  count);
  }
  if (recipe_.inverts_mask) {
    std::transform(keep_, keep_ + count, keep_, [](uint8_t flag) { return flag == 0; });
  }
  std::byte* elements = recipe_.converts() ? gathered_ : to;
  gather(kInput, elements, tile);

  if (skipper_.replaces_nans()) return skipper_.replace_nans(to, keep_, count);
  if (recipe_.nan_policy != NanPolicy::kPropagate) {
    if (!recipe_.masked) std::fill_n(keep_, count, 1);
    refused_ |=
        skipper_.drop_nans(elements, keep_, count) && recipe_.nan_policy == NanPolicy::kRaise;
  }
  if (recipe_.weighs()) return weigh(to, tile);
  if (recipe_.converts()) convert_(to, elements, count);
  if (recipe_.skips()) skipper_.replace_skipped(to, keep_, count);
}

void Stager::tally(const Tile& tile, Tallies tallies, int64_t step) const {
  if (tallies.kept == nullptr) return;
  const int64_t outputs = tile.outputs.length;
  const auto [begin, length] = tile.elements;
  if (tile.as_columns) count_columns(keep_, length, outputs, tallies.kept);
  for (int64_t i = 0; i < outputs && !tile.as_columns; ++i) {
    const uint8_t* keep = keep_ + i * length;
    int32_t count = 0;
    for (int64_t k = 0; k < length; ++k) count += keep[k] != 0 ? 1 : 0;
    tallies.kept[i * step] += count;
  }
  // Finds each output's first kept element. Tiles come in any order, but the search stops at the
  // earliest that is known, so most tiles need no look.
  for (int64_t i = 0; i < outputs && tallies.first != nullptr; ++i) {
    int64_t& first = tallies.first[i * step];
    for (int64_t k = 0; k < length && begin + k < first; ++k) {
      if (keep_[tile.as_columns ? k * outputs + i : i * length + k] != 0) first = begin + k;
    }
  }
}

void Stager::gather(Role role, std::byte* to, const Tile& tile) const {
  if (!tile.groups.empty()) return gather_groups(role, to, tile);
  const int bytes = element_bytes_of(plan_, recipe_, role);
  const std::byte* data = plan_.data_of(role);
  // The scratch is a row-major matrix, whose rows step along the `major` axes.
  AxisSpan major = plan_.kept_as_read();
  AxisSpan minor = plan_.reduced.span();
  Stretch rows = tile.outputs;
  Stretch columns = tile.elements;
  if (tile.as_columns) {
    std::swap(major, minor);
    std::swap(rows, columns);
  }
  if (tile.count() <= kFewElements) {
    return with_element_size(bytes, [&](auto size) {
      for (int64_t row = rows.begin; row < rows.begin + rows.length; ++row)
        to = copy_elements<size>(to, data + offset_of(major, role, row), minor, role, columns);
    });
  }

  const int64_t row_bytes = columns.length * bytes;
  for_each_box(major, rows.begin, rows.length, [&](int64_t row, size_t row_axis, int64_t height) {
    std::byte* row_to = to + (row - rows.begin) * row_bytes;
    const std::byte* row_from = data + offset_of(major, role, row);
    for_each_box(minor, columns.begin, columns.length,
                 [&](int64_t column, size_t axis, int64_t width) {
                   Box box;
                   add_axes(box, major, role, row_axis, height, row_bytes);
                   add_axes(box, minor, role, axis, width, bytes);
                   box.copy(bytes, isa_, row_to + (column - columns.begin) * bytes,
                            row_from + offset_of(minor, role, column));
                 });
  });
}

}  // namespace tenfold::cpu
