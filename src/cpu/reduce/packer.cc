#include "cpu/reduce/packer.h"

namespace tenfold::cpu {

Packer::Packer(const Job& job, Arena& arena) : job_(job) {
  const Schedule& schedule = job.schedule;
  const int64_t most = std::max(schedule.stage, schedule.slab * schedule.panel);
  unconverted_ = arena.take(job.recipe.converts() ? most * size_of(job.recipe.input) : 0);
}

void Packer::pack(std::byte* to, int64_t first_output, int64_t outputs, Stretch stretch) const {
  const Recipe& recipe = job_.recipe;
  if (!recipe.converts()) return gather(to, first_output, outputs, stretch);
  gather(unconverted_, first_output, outputs, stretch);
  const Converter convert(recipe.source, recipe.input, job_.isa, recipe.conversion);
  convert(to, unconverted_, outputs * stretch.length);
}

void Packer::gather(std::byte* to, int64_t first_output, int64_t outputs, Stretch stretch) const {
  const int bytes = size_of(job_.recipe.input);
  const CopyMatrix copy_matrix = matrix_copier(bytes, job_.isa);
  // The scratch is a row-major matrix of `major` by `minor` elements.
  AxisSpan major = job_.plan.kept.span();
  AxisSpan minor = job_.plan.reduced.span();
  Stretch rows{first_output, outputs};
  Stretch columns = stretch;
  if (job_.schedule.shape == Shape::kColumns) {
    std::swap(major, minor);
    std::swap(rows, columns);
  }
  const int64_t row_bytes = columns.length * bytes;

  for_each_box(major, rows.begin, rows.length, [&](int64_t row, size_t row_axis, int64_t height) {
    std::byte* row_to = to + (row - rows.begin) * row_bytes;
    const std::byte* row_from = job_.plan.input + offset_of(major, kInput, row);
    for_each_box(minor, columns.begin, columns.length, [&](int64_t column, size_t axis, int64_t width) {
      Box box;
      add_axes(box, major, kInput, row_axis, height, row_bytes);
      add_axes(box, minor, kInput, axis, width, bytes);
      box.copy(copy_matrix, row_to + (column - columns.begin) * bytes,
               row_from + offset_of(minor, kInput, column));
    });
  });
}

}  // namespace tenfold::cpu
