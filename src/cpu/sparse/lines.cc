#include "cpu/sparse/lines.h"

#include "core/layout.h"
#include "cpu/sparse/matrix.h"
#include "cpu/sparse/merge.h"
#include "sparse/steps.h"

namespace tenfold::sparse {
namespace {

// The entries of both operands that are merged at a time, with their keys on the stack. A stretch
// may have many lines or part of one, so a long line is shared between threads too.
constexpr int64_t kMostInStretch = 4096;

Cut cut_after(int64_t entries, const Matrix& a, const Matrix& b) {
  const auto before = [&](int64_t line) { return a.offsets()[line] + b.offsets()[line]; };
  const int64_t line = bisect(a.lines, [&](int64_t i) { return before(i + 1) <= entries; });
  const Cut start{a.offsets()[line], b.offsets()[line]};
  if (line == a.lines) return start;
  const auto from = [](IndexRow row, int64_t position) {
    row.data += position * row.stride;
    return row;
  };
  const Cut cut =
      cut_after(entries - before(line), from(a.inner, start.first), from(b.inner, start.second),
                {a.offsets()[line + 1] - start.first, b.offsets()[line + 1] - start.second});
  return {start.first + cut.first, start.second + cut.second};
}

// Appends the matches between two cuts.
Pair* merge_stretch(const Matrix& a, const Matrix& b, Cut begin, Cut end, Pair* out) {
  const Cut counts{end.first - begin.first, end.second - begin.second};
  if (counts.first == 0 || counts.second == 0) return out;
  std::array<int64_t, kMostInStretch + 1> keys;
  const int64_t* a_keys = keys.data();
  const int64_t* b_keys = a_keys + counts.first;
  const auto width = static_cast<int64_t>(a.inner.size);
  a.spell_out(begin.first, counts.first, width, 1, keys.data());
  b.spell_out(begin.second, counts.second, width, 1, keys.data() + counts.first);

  std::array<Pair, kMostInStretch / 2 + 1> found;
  const auto room_at = [&](Cut cut) { return found.data() + std::min(cut.first, cut.second); };
  std::array<Cut, kLanes + 1> cuts{};
  std::array<Lane, kLanes> lanes;
  for (int k = 0; k < kLanes; ++k) {
    const int64_t after = (counts.first + counts.second) * (k + 1) / kLanes;
    cuts[k + 1] = no_earlier(cut_after(after, a_keys, b_keys, counts), cuts[k]);
    lanes[k] = {cuts[k], cuts[k + 1], room_at(cuts[k])};
  }
  merge_lanes(a_keys, b_keys, lanes);
  for (int k = 0; k < kLanes; ++k) {
    for (const Pair pair : std::span(room_at(cuts[k]), lanes[k].out))
      *out++ = {begin.first + pair.first, begin.second + pair.second};
  }
  return out;
}

Columns join(const Matrix& a, const Matrix& b, const CpuBackend& backend) {
  const int64_t all = a.entries + b.entries;
  const int64_t length = std::clamp<int64_t>(backend.team.grain / 4, 2, kMostInStretch);
  const cpu::Split stretches{divide_up(all, length), backend.team.split(all).parts};
  const cpu::Scratch<Cut> cuts(stretches.count + 1, backend.team.context);
  cuts[0] = {0, 0};
  for (int64_t k = 1; k <= stretches.count; ++k) {
    const Cut last = cuts[k - 1];
    const Cut cut = no_earlier(cut_after(std::min(k * length, all), a, b), last);
    // A stretch is longer only if another thread has changed the indices.
    cuts[k] = cut.first + cut.second - last.first - last.second <= length + 1 ? cut : last;
  }
  const Pieces pieces(std::min(a.entries, b.entries), stretches.parts, backend);
  backend.team.run(stretches, [&](int64_t part, int64_t begin, int64_t end) {
    Pair* const room = pieces.room(std::min(cuts[begin].first, cuts[begin].second));
    Pair* out = room;
    for (int64_t k = begin; k < end; ++k) out = merge_stretch(a, b, cuts[k], cuts[k + 1], out);
    pieces.close(part, room, out);
  });
  return pieces.collect();
}

// `positions` has those of the lead's entries that the result keeps, or is null for all.
template <class Index>
void write_pattern(const Matrix& lead, const int64_t* positions, int64_t count,
                   const CpuBackend& backend, Outcome& outcome) {
  const auto make = [&](std::optional<Tensor>& part, int64_t size) {
    return static_cast<Index*>(part.emplace(backend.tensor(dtype_of<Index>(), {size})).data());
  };
  Index* indices = make(outcome.indices, count);
  Index* offsets = make(outcome.offsets, lead.lines + 1);
  const int64_t* starts = lead.offsets();
  backend.team.share(lead.lines + 1, [=](int64_t begin, int64_t end) {
    if (positions == nullptr) return void(std::copy(starts + begin, starts + end, offsets + begin));
    int64_t kept = bisect(count, [&](int64_t i) { return positions[i] < starts[begin]; });
    for (int64_t line = begin; line < end; ++line) {
      while (kept < count && positions[kept] < starts[line]) ++kept;
      offsets[line] = static_cast<Index>(kept);
    }
  });
  if (positions != nullptr || lead.inner.bytes != sizeof(Index))
    return backend.for_each(count,
                            CopyIndex<Index>{lead.inner, {positions, nullptr, nullptr}, indices});
  // As CopyIndex does, but in vectors.
  using Word = std::make_unsigned_t<Index>;
  const auto last =
      static_cast<Word>(std::min<uint64_t>(lead.inner.size - 1, std::numeric_limits<Index>::max()));
  const auto* from = reinterpret_cast<const Word*>(lead.inner.data);
  backend.team.share(count, [=](int64_t begin, int64_t end) {
    std::transform(from + begin, from + end, indices + begin,
                   [last](Word index) { return static_cast<Index>(std::min(index, last)); });
  });
}

bool suits_lines(const CpuBackend& backend, const Plan& plan) {
  const std::optional<Lines>& form = plan.sides[plan.lead].lines;
  // The pairs of `intersect` come in the order of the rows.
  if (!form || plan.task == Task::kHash || (plan.task == Task::kIntersect && form->dim == 1) ||
      plan.words() > 1 || backend.strategy != detail::Strategy::kAutomatic) {
    return false;
  }
  return std::ranges::all_of(plan.sides, [&](const Side& side) {
    return !side.is_sparse || (side.lines && side.lines->dim == form->dim && !side.hashes &&
                               side.coordinates.rows[form->inner_dim()].is_array());
  });
}

class LineCall {
 public:
  LineCall(const CpuBackend& backend, const Plan& plan, const Matrix& lead)
      : backend_(backend), plan_(plan), lead_(lead), count_(lead.entries) {}

  // Without this, each entry of the lead is kept, and meets the other's at the same position.
  void match(const Matrix& a, const Matrix& b) {
    Columns found = join(a, b, backend_);
    if (plan_.task == Task::kMask) {
      matched_[0].groups = spread(backend_, found, count_);
      return;
    }
    count_ = found.count;
    matched_[0].groups = std::move(found.first);
    matched_[1].groups = std::move(found.second);
  }

  Outcome finish() {
    Outcome outcome{{}, {}, {}, plan_.shape};
    if (plan_.task == Task::kIntersect)
      return {{}, std::move(matched_[0].groups), std::move(matched_[1].groups), plan_.shape};
    if (!plan_.compressed_dim) return outcome;
    with_index_type(plan_.has_narrow_indices(count_), [&]<class Index>(Index /*type*/) {
      write_pattern<Index>(lead_, integers(matched_[plan_.lead].groups), count_, backend_, outcome);
    });
    const int dim = *plan_.compressed_dim;
    const Side& other = plan_.sides[1 - plan_.lead];
    const Places places{lead_, other.dense_strides[dim], other.dense_strides[1 - dim]};
    write_all_values(backend_, plan_, count_, outcome, [&](size_t i) {
      const Side& side = plan_.sides[i];
      return Source{side.values, matched_[i].runs(), side.is_sparse ? nullptr : &places};
    });
    return outcome;
  }

 private:
  const CpuBackend& backend_;
  const Plan& plan_;
  const Matrix& lead_;
  int64_t count_;  // of matches
  std::array<Selection, 2> matched_;
};

}  // namespace

std::optional<Outcome> run_by_lines(const CpuBackend& backend, const Plan& plan) {
  if (!suits_lines(backend, plan)) return std::nullopt;
  std::array<std::optional<Matrix>, 2> matrices;
  for (const size_t i : {0, 1}) {
    const Side& side = plan.sides[i];
    if (side.lines) matrices[i].emplace(backend, side, *side.lines);
  }
  const auto& [a, b] = matrices;
  const auto& lead = matrices[plan.lead];
  const auto& other = matrices[1 - plan.lead];
  if (!lead || !lead->is_coalesced(backend.team)) return std::nullopt;
  LineCall call(backend, plan, *lead);
  if (a && b && other && (plan.task == Task::kIntersect || !a->has_pattern_of(*b, backend.team))) {
    if (!other->is_coalesced(backend.team)) return std::nullopt;
    call.match(*a, *b);
  }
  backend.strategy = detail::Strategy::kLines;
  return call.finish();
}

}  // namespace tenfold::sparse
