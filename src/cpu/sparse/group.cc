// Sorts keys, and folds equal ones into runs.
#include "cpu/sort/sort.h"
#include "cpu/sort/survey.h"
#include "cpu/sparse/pieces.h"

namespace tenfold::sparse {
namespace {

// Each gives the distinct keys, and where their runs start.

Columns fold_ascending(const KeyList& list, const CpuBackend& backend) {
  const auto fold = [keys = list.keys](int64_t begin, int64_t end, Pair* out) {
    for (int64_t i = begin; i < end; ++i) {
      *out = {keys[i], i};
      out += i == 0 || keys[i] != keys[i - 1];
    }
    return out;
  };
  return select_pairs(list.count, backend, fold, 1);
}

Columns sort_and_fold(KeyList& list, int64_t words, const CpuBackend& backend) {
  const cpu::Team& team = backend.team;
  const ItemKeys keys{reinterpret_cast<const std::byte*>(list.keys), list.count,
                      KeyFormat(DType::kUInt64, words, true)};
  const cpu::SortedKeys sorted(keys, cpu::Window(find_bounds(keys, team)), team);
  Tensor positions = new_integers(backend, list.count);
  const auto fold = [&](int64_t begin, int64_t end, Pair* out) {
    const cpu::Segment segment = sorted.segment();
    const cpu::Window window = sorted.window();
    const bool holds_keys = sorted.holds_keys();
    const Runs unsorted = list.entries.runs();
    for (int64_t i = begin; i < end; ++i) {
      const int64_t place = segment.position(i);
      integers(positions)[i] = unsorted.position(place);
      const uint64_t code = segment.layout.code(segment.records[i]);
      *out = {holds_keys ? static_cast<int64_t>(window.word(code)) : list.keys[place * words], i};
      out += segment.heads[i];
    }
    return out;
  };
  Columns folded = select_pairs(list.count, backend, fold, 1);
  list.entries.positions = std::move(positions);
  return folded;
}

}  // namespace

void CpuBackend::group(KeyList& list, int64_t words) const {
  const Order order = std::exchange(list.order, Order::kDistinct);
  if (order == Order::kDistinct || list.count <= 1) return;
  Columns folded =
      order == Order::kAscending ? fold_ascending(list, *this) : sort_and_fold(list, words, *this);
  integers(folded.second)[folded.count] = list.count;
  if (folded.count < list.count) list.entries.starts = std::move(folded.second);
  list.count = folded.count;
  list.own(std::move(folded.first));
}

}  // namespace tenfold::sparse
