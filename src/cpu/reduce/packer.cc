#include "cpu/reduce/packer.h"

namespace tenfold::cpu {

namespace {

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

Packer::Packer(const Job& job, Arena& arena) : job_(job) {
  const Schedule& schedule = job.schedule;
  const Recipe& recipe = job.recipe;
  const int64_t most = std::max(schedule.stage, schedule.slab * schedule.panel);
  unconverted_ = arena.take(recipe.converts() ? most * size_of(recipe.input) : 0);
  keep_ = arena.take<uint8_t>(recipe.prepares() ? most : 0);
  tallies_ = arena.take_tallies(recipe.tallies ? schedule.panel : 0);
}

void Packer::begin(const Panel& panel) {
  panel_ = panel;
  if (job_.recipe.tallies) tallies_.set(panel.lanes(), 0, job_.plan.length);
}

void Packer::pack(std::byte* to, int64_t stream, Stretch stretch) const {
  const Recipe& recipe = job_.recipe;
  const Stretch outputs{panel_.first + stream * panel_.spacing, panel_.count};
  std::byte* gathered = recipe.converts() ? unconverted_ : to;
  gather(kInput, gathered, outputs, stretch);
  if (recipe.masked) gather(kMask, reinterpret_cast<std::byte*>(keep_), outputs, stretch);
  if (recipe.prepares()) job_.preparer(to, gathered, keep_, outputs.length * stretch.length);
  if (recipe.tallies) tally(stream, stretch);
}

void Packer::tally(int64_t stream, Stretch stretch) const {
  const bool by_rows = job_.schedule.shape == Shape::kRows;
  double* kept = tallies_.kept() + stream;
  if (by_rows) {
    for (int64_t i = 0; i < panel_.count; ++i) {
      const uint8_t* keep = keep_ + i * stretch.length;
      int32_t count = 0;
      for (int64_t k = 0; k < stretch.length; ++k) count += keep[k] != 0 ? 1 : 0;
      kept[i * panel_.streams] += count;
    }
  } else {
    count_columns(keep_, stretch.length, panel_.count, kept);
  }
  if (job_.recipe.family != Family::kSearch) return;

  // Pieces come in any order, but once an output has a first, few are early enough to matter.
  for (int64_t i = 0; i < panel_.count; ++i) {
    int64_t& first = tallies_.first()[i * panel_.streams + stream];
    for (int64_t k = 0; k < stretch.length && stretch.begin + k < first; ++k) {
      if (keep_[by_rows ? i * stretch.length + k : k * panel_.count + i] != 0)
        first = stretch.begin + k;
    }
  }
}

void Packer::tally_rows(int64_t kept, int64_t first) const {
  if (job_.recipe.tallies) tallies_.set(panel_.count, kept, first);
}

void Packer::gather(Role role, std::byte* to, Stretch outputs, Stretch stretch) const {
  const int bytes = role == kMask ? 1 : size_of(job_.recipe.input);
  const std::byte* data = role == kMask ? job_.plan.mask : job_.plan.input;
  // The scratch is a row-major matrix of `major` by `minor` elements.
  AxisSpan major = job_.plan.kept_as_read();
  AxisSpan minor = job_.plan.reduced.span();
  Stretch rows = outputs;
  Stretch columns = stretch;
  if (job_.schedule.shape == Shape::kColumns) {
    std::swap(major, minor);
    std::swap(rows, columns);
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
                   box.copy(bytes, job_.isa, row_to + (column - columns.begin) * bytes,
                            row_from + offset_of(minor, role, column));
                 });
  });
}

}  // namespace tenfold::cpu
