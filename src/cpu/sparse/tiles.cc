#include "cpu/sparse/tiles.h"

#include "core/layout.h"

namespace tenfold::sparse {
namespace {

using Visit = std::function<void(Tile)>;

constexpr int64_t kTasksPerThread = 8;

// How a region is cut into tiles.
struct Grid {
  explicit Grid(Tile whole)
      : region(whole),
        columns(std::min(region.columns, kTileElements)),
        rows(kTileElements / columns),
        across(divide_up(region.columns, columns)),
        tiles(divide_up(region.rows, rows) * across) {}

  void visit(int64_t begin, int64_t end, const Visit& take) const {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t row = i / across * rows;
      const int64_t column = i % across * columns;
      take({region.match + row, std::min(rows, region.rows - row), region.column + column,
            std::min(columns, region.columns - column)});
    }
  }

  Tile region;
  int64_t columns, rows;
  int64_t across;
  int64_t tiles;
};

// In an embedding's gradient a few ids have most of the rows. So tasks get equal numbers of stored
// entries, and a run that is longer than that is cut by its columns, which keeps each sum in order.
void share_by_entries(const Source& source, const Source* factor, Tile all, const cpu::Team& team,
                      const Visit& visit) {
  const auto cost_of = [&](int64_t match) {
    return 1 + source.runs[match].size + (factor != nullptr ? factor->runs[match].size : 0);
  };
  int64_t total = 0;
  for (int64_t match = 0; match < all.rows; ++match) total += cost_of(match);
  const int64_t workers = team.split(total * std::min(all.columns, team.grain)).parts;
  const int64_t quota = divide_up(total, workers * kTasksPerThread);
  const int64_t line = cpu::kCacheLine / size_of(source.values.dtype);

  // Of any two neighbouring tasks, one has a full share of entries. That bounds their number.
  const cpu::Scratch<Tile> tasks(2 * workers * kTasksPerThread + 1, team.context);
  int64_t count = 0;
  int64_t begin = 0;
  int64_t cost = 0;
  const auto close = [&](int64_t end) {
    if (end > begin) tasks[count++] = {begin, end - begin, 0, all.columns};
    begin = end;
    cost = 0;
  };
  for (int64_t match = 0; match < all.rows; ++match) {
    const int64_t own = cost_of(match);
    if (own < 2 * quota || workers == 1) {
      if ((cost += own) >= quota) close(match + 1);
      continue;
    }
    close(match);
    // Narrow slices are slower to read, so there is at most one for each thread.
    const int64_t slice = round_up(divide_up(all.columns, std::min(own / quota, workers)), line);
    for (int64_t column = 0; column < all.columns; column += slice)
      tasks[count++] = {match, 1, column, std::min(slice, all.columns - column)};
    begin = match + 1;
  }
  close(all.rows);
  cpu::parallel_for(team.context, static_cast<int>(workers), count, [&](int /*worker*/, int64_t i) {
    const Grid grid(tasks[i]);
    grid.visit(0, grid.tiles, visit);
  });
}

}  // namespace

void for_each_tile(const Source& source, const Source* factor, const Tensor& result,
                   const cpu::Team& team, const Visit& visit) {
  const int64_t matches = result.shape()[0];
  const Tile all{0, matches, 0, result.size() / matches};
  const bool has_duplicates =
      source.runs.starts != nullptr || (factor != nullptr && factor->runs.starts != nullptr);
  // For scalars, counting the entries would take nearly as long as adding them.
  if (has_duplicates && all.columns > 1) return share_by_entries(source, factor, all, team, visit);
  const Grid grid(all);
  team.run({grid.tiles, std::min(grid.tiles, team.split(result.size()).parts)},
           [&](int64_t /*part*/, int64_t begin, int64_t end) { grid.visit(begin, end, visit); });
}

}  // namespace tenfold::sparse
