#include "cpu/unique/dictionary.h"

#include <cmath>

namespace tenfold::cpu {
namespace {

// Few keys then miss their first slot, and each that does is a mispredicted branch.
constexpr int64_t kSlotsPerKey = 8;
constexpr int64_t kFirstSlots = 4096;

constexpr int64_t kFreeProbes = 1024;
constexpr int64_t kProbesPerKey = 2;

// Folding first keeps keys that are a multiple of anything apart from falling into step.
uint64_t mix(uint64_t key) {
  key *= 0x9E3779B97F4A7C15;
  return (key ^ key >> 32) * Dictionary::kMultiplier;
}

}  // namespace

int64_t Dictionary::slots_for(int64_t most_keys) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(most_keys * kSlotsPerKey)));
}

Dictionary::Dictionary(uint64_t* keys, int64_t most_keys, uint32_t* slots)
    : keys_(keys), most_keys_(most_keys), slots_(slots), probes_left_(kFreeProbes) {
  resize(std::min(kFirstSlots, slots_for(most_keys)));
}

bool Dictionary::number(const uint64_t* keys, int64_t count, uint32_t* numbers) {
  probes_left_ += kProbesPerKey * count;
  for (int64_t i = 0; i < count; ++i) {
    const uint32_t entry = slots_[mix(keys[i]) >> shift_];
    if (entry != 0 && keys_[entry - 1] == keys[i]) [[likely]] {
      numbers[i] = entry - 1;
    } else if (!find_or_add(keys[i], numbers[i])) {
      return false;
    }
  }
  return true;
}

bool Dictionary::find_or_add(uint64_t key, uint32_t& number) {
  uint64_t slot = mix(key) >> shift_;
  for (; slots_[slot] != 0; slot = next_slot(slot)) {
    number = slots_[slot] - 1;
    if (keys_[number] == key) return probes_left_ >= 0;
  }
  if (size_ == most_keys_ || probes_left_ < 0) return false;
  number = static_cast<uint32_t>(size_);
  keys_[size_++] = key;
  slots_[slot] = number + 1;
  return size_ * kSlotsPerKey <= slot_count_ || resize(2 * slot_count_);
}

bool Dictionary::resize(int64_t slots) {
  slot_count_ = slots;
  shift_ = 64 - std::countr_zero(static_cast<uint64_t>(slots));
  std::fill_n(slots_, slots, 0);
  for (int64_t i = 0; i < size_ && probes_left_ >= 0; ++i) {
    uint64_t slot = mix(keys_[i]) >> shift_;
    while (slots_[slot] != 0) slot = next_slot(slot);
    slots_[slot] = static_cast<uint32_t>(i + 1);
  }
  return probes_left_ >= 0;
}

uint64_t Dictionary::next_slot(uint64_t slot) {
  --probes_left_;
  return (slot + 1) & (slot_count_ - 1);
}

int64_t estimate_distinct(const Keys& keys, const Team& team) {
  // Enough that a few dozen pairs match if each key occurs sixteen times.
  const auto samples = static_cast<int64_t>(2 * std::sqrt(static_cast<double>(keys.count)));
  const int64_t step = keys.count / samples;
  const Scratch<uint64_t> sample(samples, team.context);
  for (int64_t i = 0; i < samples; ++i) {
    const auto jitter = static_cast<int64_t>((mix(i) >> 32) * step >> 32);  // defeats periods
    team.kernels.read_codes(keys, i * step + jitter, 1, Window(), &sample[i]);
  }

  const Scratch<uint64_t> distinct(samples, team.context);
  const Scratch<uint32_t> slots(Dictionary::slots_for(samples), team.context);
  const Scratch<uint32_t> numbers(samples, team.context);
  Dictionary dictionary(distinct.data(), samples, slots.data());
  if (!dictionary.number(sample.data(), samples, numbers.data())) return keys.count;

  // Chao's estimator, from how many keys were seen once and twice.
  const std::span seen(sample.data(), static_cast<size_t>(dictionary.size()));
  std::ranges::fill(seen, 0);
  for (int64_t i = 0; i < samples; ++i) ++seen[numbers[i]];
  const int64_t once = std::ranges::count(seen, 1);
  return dictionary.size() + once * (once - 1) / (2 * (std::ranges::count(seen, 2) + 1));
}

}  // namespace tenfold::cpu
