// Gathers, sums, casts and multiplies values, a tile at a time in the nearest cache.
#include "core/layout.h"
#include "cpu/convert.h"
#include "cpu/sparse/backend.h"
#include "sparse/arithmetic.h"

namespace tenfold::sparse {
namespace {

constexpr int64_t kTileElements = 512;

// How much of a later match to prefetch.
constexpr int64_t kRowsOfRun = 4;
constexpr int64_t kLinesOfRow = 8;

using TileBuffer = std::array<std::byte, kTileElements * sizeof(Complex)>;

// Whole rows of the result, or part of one.
struct Tile {
  int64_t size() const { return rows * columns; }

  int64_t match, rows;
  int64_t column, columns;
  int64_t matches;  // in the result
};

[[gnu::always_inline]] inline void prefetch_row(const Source& source, int64_t match,
                                                const std::byte* column, int64_t bytes) {
  const Runs::Run run = source.runs[match];
  for (int64_t i = 0; i < std::min(run.size, kRowsOfRun); ++i) {
    const std::byte* row = member(source, run, column, i);
    for (int64_t at = 0; at < std::min(bytes, kLinesOfRow * cpu::kCacheLine);
         at += cpu::kCacheLine) {
      __builtin_prefetch(row + at);
    }
  }
}

template <DType kDType>
void sum_tile(const Source& source, Tile tile, std::byte* __restrict to) {
  constexpr int64_t kBytes = size_of(kDType);
  const Values& values = source.values;
  const std::byte* first = values.column(tile.column);
  const int64_t row_bytes = tile.columns * kBytes;
  const bool has_rows = tile.columns > 1 && values.rank == 1 && values.axes[0].stride == kBytes;
  const int64_t ahead =
      cpu::kLookAhead / std::min(divide_up(row_bytes, cpu::kCacheLine), kLinesOfRow);
  for (int64_t match = tile.match; match < tile.match + tile.rows; ++match, to += row_bytes) {
    prefetch_row(source, std::min(match + ahead, tile.matches - 1), first, row_bytes);
    const Runs::Run run = source.runs[match];
    if (has_rows && run.size == 1) {
      std::memcpy(to, member(source, run, first, 0), row_bytes);
      continue;
    }
    for (int64_t i = 0; i < tile.columns; ++i) {
      const std::byte* column = i == 0 ? first : values.column(tile.column + i);
      store_stored<kDType>(to + i * kBytes, sum_of<kDType>(source, run, column));
    }
  }
}

template <DType kWide>
void multiply_tile(std::byte* __restrict a, const std::byte* __restrict b, int64_t count) {
  for (int64_t at = 0; at < count * size_of(kWide); at += size_of(kWide)) {
    store_stored<kWide>(a + at, times(load_stored<kWide>(a + at), load_stored<kWide>(b + at)));
    // Where the target has FMA, GCC's loop vectoriser fuses complex products against its options.
    if constexpr (kWide == DType::kComplex128) asm volatile("" ::: "memory");
  }
}

class Reader {
 public:
  Reader(const Source& source, DType dtype, cpu::Isa isa)
      : source_(source),
        is_promoted_(dtype != source.values.dtype),
        cast_(dtype, source.values.dtype, isa),
        widen_(widest_of(dtype), dtype, isa) {
    with_dtype(source.values.dtype, [this](auto own) { sum_ = sum_tile<decltype(own)::value>; });
  }

  void read(Tile tile, std::byte* to, TileBuffer& spare) const {
    sum_(source_, tile, spare.data());
    cast_(to, spare.data(), tile.size());
  }

  void read_wide(Tile tile, TileBuffer& to, TileBuffer& spare) const {
    if (is_promoted_) {
      read(tile, spare.data(), to);
    } else {
      sum_(source_, tile, spare.data());
    }
    widen_(to.data(), spare.data(), tile.size());
  }

 private:
  const Source& source_;
  bool is_promoted_;
  void (*sum_)(const Source&, Tile, std::byte*) = nullptr;
  cpu::Converter cast_;
  cpu::Converter widen_;
};

// Calls visit(tile, its place in the result).
template <class Visit>
void for_each_tile(Tensor& result, const cpu::Team& team, const Visit& visit) {
  const int64_t matches = result.shape()[0];
  const int64_t width = result.size() / matches;
  const int64_t columns = std::min(width, kTileElements);
  const int64_t rows = kTileElements / columns;
  const int64_t across = divide_up(width, columns);
  const int64_t tiles = divide_up(matches, rows) * across;
  const cpu::Split split{tiles, std::min(tiles, team.split(result.size()).parts)};
  team.run(split, [&](int64_t /*part*/, int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t match = i / across * rows;
      const int64_t column = i % across * columns;
      visit(Tile{match, std::min(rows, matches - match), column, std::min(columns, width - column),
                 matches},
            static_cast<std::byte*>(result.data()) +
                (match * width + column) * size_of(result.dtype()));
    }
  });
}

}  // namespace

void CpuBackend::write_values(const Source& source, const Source* factor, Tensor& result) const {
  const DType dtype = result.dtype();
  const Reader reader(source, dtype, team.isa);
  if (factor == nullptr) {
    return for_each_tile(result, team, [&](Tile tile, std::byte* to) {
      alignas(cpu::kCacheLine) TileBuffer spare;
      reader.read(tile, to, spare);
    });
  }
  const Reader factor_reader(*factor, dtype, team.isa);
  const cpu::Converter round(dtype, widest_of(dtype), team.isa);
  const auto multiply = !is_inexact(dtype)               ? multiply_tile<DType::kUInt64>
                        : kind_of(dtype) == Kind::kFloat ? multiply_tile<DType::kFloat64>
                                                         : multiply_tile<DType::kComplex128>;
  for_each_tile(result, team, [&](Tile tile, std::byte* to) {
    alignas(cpu::kCacheLine) TileBuffer a, b, spare;
    reader.read_wide(tile, a, spare);
    factor_reader.read_wide(tile, b, spare);
    multiply(a.data(), b.data(), tile.size());
    round(to, a.data(), tile.size());
  });
}

}  // namespace tenfold::sparse
