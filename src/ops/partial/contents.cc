// Keeps the states of a Partial's outputs in tiles.
#include "ops/partial/contents.h"

#include <utility>

#include "core/fingerprint.h"
#include "cpu/float_mode.h"

namespace tenfold {
namespace {

using partial::Block;
using partial::Box;
using partial::States;

std::vector<uint64_t> nothing_of(const partial::Subject& subject, const partial::Rule& rule) {
  std::vector<uint64_t> words = rule.nothing();
  if (subject.options.fill_value) words.push_back(0);
  return words;
}

Tensor count_kept(const Block& block) {
  const Options& given = block.options;
  const Options options{.axes = given.axes,
                        .where = given.where,
                        .nan_policy = given.nan_policy,
                        .by = given.by,
                        .groups = given.groups};
  return reduce(Op::kCount, block.x, options, block.context);
}

}  // namespace

Partial::Contents::Contents(const partial::Subject& what)
    : subject(what), rule(partial::Rule::create(subject)), nothing(nothing_of(subject, *rule)) {}

void Partial::Contents::clear(States& states, int64_t first, int64_t count) const {
  for (size_t i = 0; i < nothing.size(); ++i)
    std::ranges::fill(states.plane(i).subspan(first, count), nothing[i]);
}

void Partial::Contents::merge(States& a, int64_t first_of_a, const States& b, int64_t first_of_b,
                              int64_t count) const {
  rule->merge(a, first_of_a, b, first_of_b, count);
  if (!subject.options.fill_value) return;
  uint64_t* kept = a.plane(a.planes() - 1).data() + first_of_a;
  std::transform(kept, kept + count, b.plane(b.planes() - 1).data() + first_of_b, kept,
                 std::plus());
}

void Partial::Contents::add(const Box& box, const States& states) {
  const auto same = tiles.find(box);
  if (same == tiles.end()) return add(box, States(states));
  const cpu::DefaultFloatMode mode;
  merge(same->second, 0, states, 0, states.size());
}

void Partial::Contents::add(const Box& box, States&& states) {
  if (tiles.contains(box)) return add(box, std::as_const(states));
  tiles.emplace(box, std::move(states));
  held_outputs += box.count();
  // Blocks that are out of line with each other would otherwise pile tiles up without bound.
  if (held_outputs <= 2 * subject.outputs.count()) return;
  States all = gathered();
  tiles.clear();
  tiles.emplace(subject.outputs, std::move(all));
  held_outputs = subject.outputs.count();
}

void Partial::Contents::add(const partial::BlockReader& reader,
                            const partial::BlockReader::Tile& tile) {
  const cpu::DefaultFloatMode mode;
  const auto held = tiles.find(tile.outputs);
  std::optional<States> fresh;
  reader.for_each_slab(tile, [&](const Block& slab, int64_t first) {
    States states = rule->read(slab);
    if (subject.options.fill_value) states.append(count_kept(slab));
    reader.for_each_absent(tile, [&](int64_t at, int64_t count) { clear(states, at, count); });
    if (held != tiles.end()) return merge(held->second, first, states, 0, states.size());
    if (!fresh) fresh.emplace(nothing.size(), tile.outputs.count());
    fresh->put(first, states);
  });
  if (fresh) add(tile.outputs, std::move(*fresh));
}

void Partial::Contents::count(uint64_t more, uint64_t checksum,
                              const std::function<void()>& change) {
  const uint64_t before = std::exchange(elements, kSpoilt);
  change();
  elements = before == kSpoilt || more == kSpoilt ? kSpoilt : before + more;
  position_checksum = plus_modulo(position_checksum, checksum);
}

States Partial::Contents::gathered() const {
  const cpu::DefaultFloatMode mode;
  States all(nothing.size(), subject.outputs.count());
  clear(all, 0, all.size());
  for (const auto& [box, states] : tiles) {
    const partial::Embedding place(box, subject.outputs.sizes);
    for (int64_t i = 0; i < states.size(); i += place.run())
      merge(all, place(i), states, i, place.run());
  }
  return all;
}

}  // namespace tenfold
