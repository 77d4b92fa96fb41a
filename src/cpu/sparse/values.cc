// Gathers, sums, casts and multiplies values, a tile at a time in the nearest cache.
#include "core/layout.h"
#include "core/result.h"
#include "cpu/convert.h"
#include "cpu/sparse/matrix.h"
#include "cpu/sparse/tiles.h"
#include "sparse/arithmetic.h"

namespace tenfold::sparse {
namespace {

constexpr int64_t kLinesAhead = 64;  // of rows that have been prefetched and not yet read
constexpr int64_t kRowsOfRun = 4;    // that are prefetched before the run's turn comes

// With fewer columns, adding them one by one is quicker.
constexpr int64_t kLeastRow = 8;

struct alignas(cpu::kCacheLine) TileBuffer {
  std::array<std::byte, kTileElements * sizeof(Complex)> bytes;
  std::byte* data() { return bytes.data(); }
};

[[gnu::always_inline]] inline void prefetch_row(const std::byte* row, int64_t bytes) {
  for (int64_t at = 0; at < bytes; at += cpu::kCacheLine) __builtin_prefetch(row + at);
  __builtin_prefetch(row + bytes - 1);  // few rows begin at the start of a line
}

template <DType kWord>
void add_words(std::byte* __restrict sums, const std::byte* __restrict terms, int64_t bytes) {
  for (int64_t at = 0; at < bytes; at += size_of(kWord))
    store_stored<kWord>(sums + at,
                        plus(load_stored<kWord>(sums + at), load_stored<kWord>(terms + at)));
}

template <DType kWide>
void multiply_tile(std::byte* __restrict a, const std::byte* __restrict b, int64_t count) {
  for (int64_t at = 0; at < count * size_of(kWide); at += size_of(kWide)) {
    store_stored<kWide>(a + at, times(load_stored<kWide>(a + at), load_stored<kWide>(b + at)));
    // Where the target has FMA, GCC's loop vectoriser fuses complex products against its options.
    if constexpr (kWide == DType::kComplex128) asm volatile("" ::: "memory");
  }
}

// Gives an operand's values for a tile, with their duplicates summed, in the operand's own dtype.
class Gatherer {
 public:
  Gatherer(const Source& source, const Tensor& result, cpu::Isa isa)
      : source_(source),
        matches_(result.shape()[0]),
        width_(result.size() / matches_),
        bytes_(size_of(source.values.dtype)),
        has_rows_(source.values.rank == 1 && source.values.axes[0].stride == bytes_),
        widen_(widest_of(source.values.dtype), source.values.dtype, isa),
        round_(source.values.dtype, widest_of(source.values.dtype), isa) {
    with_dtype(source.values.dtype, [this](auto own) {
      constexpr DType kDType = decltype(own)::value;
      const bool has_scalars = width_ == 1 && source_.runs.starts == nullptr;
      gather_ = has_scalars ? &Gatherer::pick<size_of(kDType)> : &Gatherer::sum<kDType>;
    });
  }

  // They are in `room`, unless they can be read where they lie.
  const std::byte* operator()(Tile tile, std::byte* room) const {
    const auto& [values, runs, places] = source_;
    if (places != nullptr) {
      std::array<int64_t, kTileElements> found;
      places->matrix.spell_out(tile.match, tile.rows, places->line_stride, places->index_stride,
                               found.data());
      tile.match = 0;
      (this->*gather_)({found.data(), nullptr, nullptr}, tile.rows, tile, room);
    } else if (runs.are_entries() && has_rows_ && values.entry_stride == width_ * bytes_) {
      return values.data + (tile.match * width_ + tile.column) * bytes_;
    } else {
      (this->*gather_)(runs, matches_, tile, room);
    }
    return room;
  }

 private:
  template <size_t kBytes>
  void pick(Runs runs, int64_t /*matches*/, Tile tile, std::byte* __restrict to) const {
    static constexpr std::array<std::byte, kBytes> kZero{};
    const std::byte* data = source_.values.data;
    const int64_t stride = source_.values.entry_stride;
    // The loop is so short that the processor has many of its loads under way by itself.
    for (int64_t i = 0; i < tile.rows; ++i) {
      const int64_t group = runs.groups != nullptr ? runs.groups[tile.match + i] : tile.match + i;
      std::memcpy(to + i * kBytes,
                  group == Runs::kNoGroup ? kZero.data() : data + runs.position(group) * stride,
                  kBytes);
    }
  }

  template <DType kDType>
  void sum(Runs runs, int64_t matches, Tile tile, std::byte* __restrict to) const {
    const Source source{source_.values, runs};
    const std::byte* first = source.values.column(tile.column);
    const int64_t row_bytes = tile.columns * size_of(kDType);
    const int64_t ahead = rows_ahead(row_bytes);
    for (int64_t match = tile.match; match < tile.match + tile.rows; ++match, to += row_bytes) {
      const Runs::Run later = runs[std::min(match + ahead, matches - 1)];
      for (int64_t i = 0; i < std::min(later.size, kRowsOfRun); ++i)
        prefetch_row(member(source, later, first, i), has_rows_ ? row_bytes : 1);
      const Runs::Run run = runs[match];
      if (has_rows_ && tile.columns > 1 && run.size == 1) {
        std::memcpy(to, member(source, run, first, 0), row_bytes);
        continue;
      }
      if (has_rows_ && tile.columns >= kLeastRow && run.size > 1 &&
          add_rows(run, first, tile.columns, to)) {
        continue;
      }
      for (int64_t i = 0; i < tile.columns; ++i) {
        const std::byte* column = i == 0 ? first : source.values.column(tile.column + i);
        store_stored<kDType>(to + i * size_of(kDType), sum_of<kDType>(source, run, column));
      }
    }
  }

  static int64_t rows_ahead(int64_t row_bytes) {
    return std::clamp<int64_t>(kLinesAhead / divide_up(row_bytes, cpu::kCacheLine), 2,
                               cpu::kLookAhead);
  }

  // What sum_of() gives for each column, but a row at a time. It returns false if float64 may have
  // overflowed on the way, which it leaves to sum_of().
  [[gnu::noinline]] bool add_rows(Runs::Run run, const std::byte* first, int64_t columns,
                                  std::byte* to) const {
    const DType dtype = source_.values.dtype;
    const int64_t wide_bytes = columns * size_of(widest_of(dtype));
    const int64_t ahead = rows_ahead(columns * bytes_);
    const auto add = is_inexact(dtype) ? add_words<DType::kFloat64> : add_words<DType::kUInt64>;
    for (int64_t i = kRowsOfRun; i < std::min(run.size, ahead + 1); ++i)
      prefetch_row(member(source_, run, first, i), columns * bytes_);
    TileBuffer sums, terms;
    widen_(sums.data(), member(source_, run, first, 0), columns);
    for (int64_t i = 1; i < run.size; ++i) {
      if (i + ahead < run.size)
        prefetch_row(member(source_, run, first, i + ahead), columns * bytes_);
      widen_(terms.data(), member(source_, run, first, i), columns);
      add(sums.data(), terms.data(), wide_bytes);
    }
    for (int64_t at = 0; real_of(dtype) == DType::kFloat64 && at < wide_bytes;
         at += sizeof(double)) {
      if (!is_finite(load_stored<DType::kFloat64>(sums.data() + at))) return false;
    }
    round_(to, sums.data(), columns);
    return true;
  }

  const Source& source_;
  int64_t matches_;
  int64_t width_;
  int64_t bytes_;
  bool has_rows_;  // whether the columns lie side by side
  cpu::Converter widen_;
  cpu::Converter round_;
  void (Gatherer::*gather_)(Runs, int64_t, Tile, std::byte*) const = nullptr;
};

// Gives the same in the result's dtype, or in the widest of its kind.
class Reader {
 public:
  Reader(const Source& source, const Tensor& result, cpu::Isa isa)
      : gather_(source, result, isa),
        is_promoted_(result.dtype() != source.values.dtype),
        cast_(result.dtype(), source.values.dtype, isa),
        widen_(widest_of(result.dtype()), result.dtype(), isa) {}

  void read(Tile tile, std::byte* to, TileBuffer& spare) const {
    cast_(to, gather_(tile, spare.data()), tile.size());
  }

  void read_wide(Tile tile, TileBuffer& to, TileBuffer& spare) const {
    if (is_promoted_) read(tile, spare.data(), to);
    widen_(to.data(), is_promoted_ ? spare.data() : gather_(tile, spare.data()), tile.size());
  }

 private:
  Gatherer gather_;
  bool is_promoted_;
  cpu::Converter cast_;
  cpu::Converter widen_;
};

}  // namespace

void CpuBackend::write_values(const Source& source, const Source* factor, Tensor& result) const {
  const DType dtype = result.dtype();
  const auto place_of = [&, width = result.size() / result.shape()[0]](Tile tile) {
    return static_cast<std::byte*>(result.data()) +
           (tile.match * width + tile.column) * size_of(dtype);
  };
  const Reader reader(source, result, team.isa);
  if (factor == nullptr) {
    const auto copy = [&](Tile tile) {
      TileBuffer spare;
      reader.read(tile, place_of(tile), spare);
    };
    return for_each_tile(source, factor, result, team, std::cref(copy));
  }
  const Reader factor_reader(*factor, result, team.isa);
  const cpu::Converter round(dtype, widest_of(dtype), team.isa);
  const auto multiply = !is_inexact(dtype)               ? multiply_tile<DType::kUInt64>
                        : kind_of(dtype) == Kind::kFloat ? multiply_tile<DType::kFloat64>
                                                         : multiply_tile<DType::kComplex128>;
  const auto write_products = [&](Tile tile) {
    TileBuffer a, b, spare;
    reader.read_wide(tile, a, spare);
    factor_reader.read_wide(tile, b, spare);
    multiply(a.data(), b.data(), tile.size());
    round(place_of(tile), a.data(), tile.size());
  };
  for_each_tile(source, factor, result, team, std::cref(write_products));
}

}  // namespace tenfold::sparse
