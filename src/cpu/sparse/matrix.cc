// Most lines of a graph have a handful of entries, so no loop here branches at the end of one.
#include "cpu/sparse/matrix.h"

#include "sparse/compressed.h"

namespace tenfold::sparse {
namespace {

// How many of these indices are no greater than the one before, or -1 if one is out of range.
template <class Index>
int64_t count_stalls(const Index* indices, int64_t begin, int64_t end, uint64_t width) {
  using Word = std::make_unsigned_t<Index>;
  constexpr int kSign = std::numeric_limits<Index>::digits;
  const auto last = static_cast<Word>(std::min(width, uint64_t{1} << kSign) - 1);
  const auto* words = reinterpret_cast<const Word*>(indices);
  Word faults = begin == 0 && end > 0 ? words[0] | (last - words[0]) : 0;  // in the sign bit
  int64_t stalls = 0;
  cpu::for_each_block(std::max<int64_t>(begin, 1), end, [&](int64_t first, int64_t count) {
    Word some = 0;
    for (int64_t i = first; i < first + count; ++i) {
      faults |= words[i] | (last - words[i]);
      some += (words[i] - words[i - 1] - 1) >> kSign;
    }
    stalls += static_cast<int64_t>(some);
  });
  return faults >> kSign != 0 ? -1 : stalls;
}

// The same count for the first entries of some lines, where an index may rightly fall.
template <class Index>
int64_t count_new_starts(const Index* indices, const int64_t* offsets, int64_t begin, int64_t end,
                         int64_t entries) {
  int64_t stalls = 0;
  for (int64_t line = begin; line < end; ++line) {
    const int64_t at = std::clamp<int64_t>(offsets[line], 1, entries - 1);
    stalls += (at == offsets[line]) & (at < offsets[line + 1]) & (indices[at] <= indices[at - 1]);
  }
  return stalls;
}

}  // namespace

Matrix::Matrix(const CpuBackend& backend, const Side& side, const Lines& form)
    : lines(form.count),
      entries(side.coordinates.count),
      inner(side.coordinates.rows[form.inner_dim()]),
      offsets_(checked_offsets(backend, side, form)) {}

bool Matrix::is_coalesced(const cpu::Team& team) const {
  std::atomic<bool> is_in_range{true};
  std::atomic<int64_t> stalls{0};
  with_index_type(inner.bytes == 4, [&]<class Index>(Index /*type*/) {
    const auto* indices = reinterpret_cast<const Index*>(inner.data);
    const cpu::Split split = team.split(entries);
    const cpu::Split of_lines{entries > 1 ? lines : 0, split.parts};
    team.run(split, [&](int64_t part, int64_t begin, int64_t end) {
      const int64_t found = count_stalls(indices, begin, end, inner.size);
      if (found < 0) is_in_range = false;
      stalls += found - count_new_starts(indices, offsets(), of_lines.begin(part),
                                         of_lines.begin(part + 1), entries);
    });
  });
  return is_in_range && stalls == 0;
}

bool Matrix::has_pattern_of(const Matrix& other, const cpu::Team& team) const {
  if (inner.bytes != other.inner.bytes ||
      !std::equal(offsets(), offsets() + lines + 1, other.offsets())) {
    return false;
  }
  if (inner.data == other.inner.data || entries == 0) return true;
  std::atomic<bool> is_same{true};
  team.share(entries, [&](int64_t begin, int64_t end) {
    const int64_t skipped = begin * inner.bytes;
    if (std::memcmp(inner.data + skipped, other.inner.data + skipped,
                    (end - begin) * inner.bytes) != 0)
      is_same = false;
  });
  return is_same;
}

void Matrix::spell_out(int64_t first, int64_t count, int64_t line_step, int64_t index_step,
                       int64_t* __restrict to) const {
  if (count == 0) return;
  // Each line adds a step at its first entry, and so an empty one adds it at the next line's.
  const int64_t* starts = offsets();
  const int64_t first_line = bisect(lines, [&](int64_t i) { return starts[i + 1] <= first; });
  std::fill_n(to, count, 0);
  for (int64_t next = first_line + 1; starts[next] < first + count; ++next)
    to[starts[next] - first] += line_step;
  with_index_type(inner.bytes == 4, [=, row = inner]<class Index>(Index /*type*/) {
    const auto* indices = reinterpret_cast<const Index*>(row.data) + first;
    int64_t of_line = first_line * line_step;
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; ++i) {
      of_line += to[i];
      to[i] = of_line + row.in_range<int64_t>(indices[i]) * index_step;
    }
  });
}

}  // namespace tenfold::sparse
