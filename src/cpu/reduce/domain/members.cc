#include "cpu/reduce/domain/members.h"

#include <cstring>
#include <utility>

#include "core/rehearsal.h"
#include "cpu/reduce/domain/integers.h"

namespace tenfold::cpu {
namespace {

// A sorted copy of so little is no larger than a list of positions, or not by much.
constexpr int64_t kMostCopiedBytes = 16;

}  // namespace

Scratch<int64_t> checked_offsets(const Operand& offsets, int64_t length, const Context& context,
                                 const Tuning& tuning) {
  const int64_t count = offsets.count;
  const Team team = team_for(context, tuning);
  Scratch<int64_t> starts(count, team.context);
  if (is_rehearsal(context)) return starts;
  const Integers integers(offsets, team.isa);
  const Split split = team.split(count);
  std::atomic<bool> falls{false};
  team.run(split, [&](int64_t /*part*/, int64_t begin, int64_t end) {
    uint64_t signs = 0;
    uint64_t last = 0;
    for (int64_t at = begin; at < end; at += kNumbersAtOnce) {
      const int64_t some = std::min(kNumbersAtOnce, end - at);
      const std::byte* numbers = integers.read({at, some}, &starts[at]);
      int64_t* copy = &starts[at];
#pragma GCC unroll 8
      for (int64_t i = 0; i < some; ++i) {
        if (i % 8 == 0) {
          __builtin_prefetch(numbers + i * sizeof(int64_t) + kPageBytes);
          __builtin_prefetch(reinterpret_cast<std::byte*>(copy + i) + kPageBytes, 1);
        }
        copy[i] = load_once(numbers, i);
        const auto number = static_cast<uint64_t>(copy[i]);
        signs |= number | (number - std::exchange(last, number));
      }
    }
    if (static_cast<int64_t>(signs) < 0) falls = true;
  });
  for (int64_t part = 1; part < split.parts; ++part)
    falls = falls || starts[split.begin(part)] < starts[split.begin(part) - 1];
  if (!falls && starts[count - 1] <= length) return starts;

  int64_t at = 0;
  while (starts[at] >= (at > 0 ? starts[at - 1] : 0) && starts[at] <= length) ++at;
  const bool is_outside = starts[at] < 0 || starts[at] > length;
  throw Error(ErrorCode::kInvalidValue,
              "offsets: expected positions " +
                  (is_outside ? "from 0 to " + std::to_string(length) : "that never fall") +
                  ", got " + integers.text_of(starts[at]) +
                  (is_outside ? "" : " after " + std::to_string(starts[at - 1])) + " at index " +
                  std::to_string(at));
}

void refuse_id(const std::string& id, int64_t groups) {
  throw Error(ErrorCode::kInvalidValue,
              "by: expected ids below groups, which is " + std::to_string(groups) + ", got " + id);
}

template <class Visit>
void Members::with_codes(const Visit& visit) const {
  groups_ <= UINT16_MAX ? visit(reinterpret_cast<uint16_t*>(codes_.data()))
                        : visit(reinterpret_cast<uint32_t*>(codes_.data()));
}

Members::Members(const Operand& ids, int64_t groups, const Context& context, const Tuning& tuning)
    : team_(team_for(context, tuning)),
      length_(ids.count),
      groups_(groups),
      // Each part has two counters for each group, which should not outweigh the ids.
      split_{length_, std::min(team_.split(length_).parts, 2 + length_ / pitch())},
      codes_(length_ * (groups <= UINT16_MAX ? 2 : 4), team_.context),
      places_(2 * split_.parts * pitch(), team_.context),
      starts_(groups + 1, team_.context) {
  if (Rehearsal* rehearsal = Rehearsal::of(context)) {
    are_runs_ = rehearsal->guess();
    return;
  }
  with_codes([&](auto* codes) { count(ids, codes); });
  int64_t place = 0;
  for (int64_t group = 0; group <= groups; ++group) {
    starts_[group] = place;
    for (int64_t i = 0; i < split_.parts; ++i)
      place += std::exchange(places_[i * pitch() + group], place);
  }
}

template <class Code>
void Members::count(const Operand& ids, Code* codes) {
  Ids reader(ids, groups_, team_.isa);
  std::atomic<bool> falls{false};
  team_.run(split_, [&](int64_t part, int64_t begin, int64_t end) {
    int64_t* counts = &places_[part * pitch()];
    std::fill_n(counts, pitch(), 0);
    bool are_sorted = true;
    for (int64_t at = begin; at < end; at += kNumbersAtOnce) {
      const int64_t some = std::min(kNumbersAtOnce, end - at);
      reader.read(
          {at, some},
          [counts](int64_t /*i*/, uint64_t code) {
            ++counts[code];
            return static_cast<Code>(code);
          },
          [to = codes + at](int64_t i, Code code) { to[i] = code; });
      if (reader.is_refused()) return;
      are_sorted = are_sorted && std::is_sorted(codes + std::max(at - 1, begin), codes + at + some);
    }
    if (!are_sorted) falls = true;
  });
  reader.throw_if_refused();
  are_runs_ = !falls;
  for (int64_t part = 1; part < split_.parts; ++part)
    are_runs_ &= codes[split_.begin(part) - 1] <= codes[split_.begin(part)];
}

// Calls put(address, offset) for each element, with its entry in `sorted` and its offset along the
// axes.
template <size_t kBytes, class Put>
void Members::sort(std::byte* sorted, AxisSpan axes, Role role, const Put& shared_put) const {
  if (is_rehearsal(team_.context)) return;
  with_codes([&](const auto* all_codes) {
    team_.run(split_, [&](int64_t part, int64_t at, int64_t end) {
      // These are copies, so the compiler knows that no store changes them.
      const Put put = shared_put;
      const auto* codes = all_codes;
      std::byte* const to = sorted;
      const int64_t stride = axes.back().stride[role];
      int64_t* next = &places_[(split_.parts + part) * pitch()];
      std::copy_n(&places_[part * pitch()], pitch(), next);
      const auto take_all = [&](auto has_streams) {
        while (at < end) {
          const int64_t count = std::min(rest_of_run(axes, at), end - at);
          const int64_t offset = offset_of(axes, role, at);
          const auto* own = codes + at;
          const int64_t rest = end - at;
          const auto claim = [=](int64_t i) __attribute__((always_inline)) {
            const int64_t place = next[own[i]]++;
            if constexpr (has_streams) {
              __builtin_prefetch(to + place * kBytes + kCacheLine, 1);
            } else if (i + 4 * kLookAhead < rest) {
              // The groups have few elements each, or are so many that their counters miss the
              // cache.
              __builtin_prefetch(&next[own[i + 4 * kLookAhead]], 1);
              __builtin_prefetch(to + next[own[i + 2 * kLookAhead]] * kBytes, 1);
            }
            return place;
          };
          in_batches<kIdBatch>(0, count, claim, [=](int64_t i, int64_t place) {
            put(to + place * kBytes, offset + i * stride);
          });
          at += count;
        }
      };
      sizeof(*codes) == 2 && (end - at) / 16 > groups_ ? take_all(std::true_type())
                                                       : take_all(std::false_type());
    });
  });
}

const std::byte* Members::sorted_copy(const Plan& plan, Role role, int bytes) {
  copies_[role] = Scratch<std::byte>(plan.outputs * length_ * bytes, team_.context);
  for (int64_t output = 0; output < plan.outputs; ++output) {
    std::byte* to = &copies_[role][output * length_ * bytes];
    const std::byte* from = plan.data_of(role) + offset_of(plan.kept.span(), role, output);
    with_element_size(bytes, [&](auto size) {
      sort<size>(to, plan.reduced.span(), role, [=](std::byte* entry, int64_t offset) {
        std::memcpy(entry, from + offset, size);
      });
    });
  }
  return copies_[role].data();
}

void Members::arrange(Plan& plan, const Recipe& recipe, Groups& groups) {
  if (are_runs_ && plan.reduced.span().size() == 1) return;
  const bool copies = plan.outputs <= 4 && plan.outputs * size_of(recipe.input) <= kMostCopiedBytes;
  if (!copies || gives_positions(recipe)) {
    positions_ = Scratch<int64_t>(length_, team_.context);
    const Axis flat{.size = length_, .stride = {1}};
    sort<sizeof(int64_t)>(reinterpret_cast<std::byte*>(positions_.data()), {&flat, 1}, kInput,
                          [](std::byte* entry, int64_t position) {
                            std::memcpy(entry, &position, sizeof(position));
                          });
    groups.positions = positions_.data();
    groups.order = copies ? nullptr : groups.positions;
  }
  if (!copies) return;

  std::array<int64_t, kRoles> bytes{};
  std::array<const std::byte*, kRoles> data{};
  for (const Role role : {kInput, kMask, kWeights}) {
    if (plan.data_of(role) == nullptr) continue;
    bytes[role] = element_bytes_of(plan, recipe, role);
    data[role] = sorted_copy(plan, role, static_cast<int>(bytes[role]));
  }
  plan.read_copies(data, bytes);
}

}  // namespace tenfold::cpu
