#include "cpu/sort/survey.h"

#include "cpu/sort/kernels.h"

namespace tenfold::cpu {
namespace {

constexpr int64_t kSamples = 32;

bool is_much_narrower(const Window& window, const Window& than) {
  return window.last_code < than.last_code / 16;
}

Bounds sample_between(const ItemKeys& keys, const Bounds& outer, const Team& team) {
  std::array<uint64_t, kSamples> words;
  const Split split{keys.count, kSamples};
  for (int64_t i = 0; i < kSamples; ++i) words[i] = keys.word(split.begin(i), 0);
  return key_kernels(team.isa).bound_between(words.data(), kSamples, outer);
}

Bounds find_between(const ItemKeys& keys, const Bounds& outer, const Team& team) {
  const KeyKernels& kernels = key_kernels(team.isa);
  return merge_bounds(keys.count, team, [&](int64_t begin, int64_t end) {
    Bounds inner;
    Block<uint64_t> words;
    for_each_block(begin, end, [&](int64_t first, int64_t count) {
      kernels.read_codes(keys, first, count, Window(), words.data());
      inner.merge(kernels.bound_between(words.data(), count, outer));
    });
    return inner;
  });
}

}  // namespace

Bounds find_bounds(const ItemKeys& keys, const Team& team) {
  return merge_bounds(keys.count, team, [&](int64_t begin, int64_t end) {
    return key_kernels(team.isa).bound_keys(keys, begin, end - begin);
  });
}

Window narrowest_window(const ItemKeys& keys, const Bounds& bounds, const Team& team) {
  const Window whole(bounds);
  if (keys.count < std::max(team.grain, kSamples) ||
      whole.last_code < static_cast<uint64_t>(keys.count))
    return whole;
  const Bounds sample = sample_between(keys, bounds, team);
  if (!is_much_narrower(Window::around(sample, bounds), whole)) return whole;
  const Window narrow = Window::around(find_between(keys, bounds, team), bounds);
  return is_much_narrower(narrow, whole) ? narrow : whole;
}

}  // namespace tenfold::cpu
