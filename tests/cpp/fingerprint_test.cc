// The fingerprint's kernel and tiles, against its definition.
#include <gtest/gtest.h>

#include "cpu/hash/shard_sum.h"
#include "support.h"

namespace tenfold::testing {
namespace {

TEST(Fingerprint, EveryTilingInstructionSetAndThreadCountGivesTheDefinition) {
  Random random(1);
  for (int trial = 0; trial < 300; ++trial) {
    if (!has_its_turn()) continue;
    const RandomShard sample(random);
    const Shard shard = sample.shard(sample.storage.data());
    const uint64_t want = sample.sum_by_definition();
    for (const std::string_view isa : instruction_sets()) {
      for (const int threads : {1, 3}) {
        for (const cpu::Tuning& tuning : {cpu::Tuning{}, kTinyTuning}) {
          ASSERT_EQ(cpu::shard_sum(shard, sample.seed, {.threads = threads, .isa = isa}, tuning),
                    want)
              << "trial " << trial << ", " << isa << ", " << threads << " threads";
        }
      }
    }
  }
}

TEST(Fingerprint, ShardsAddUpThroughThePublicApi) {
  const std::vector<int16_t> whole{1, 2, 3, 4, 5, 6};
  const std::vector<int16_t> left{1, 4};
  const std::vector<int64_t> right{2, 3, 5, 6};
  Fingerprint first({2, 3}, DType::kInt16);
  Fingerprint second = first;
  first.update(view(left, {2, 1}), {0, 0});
  EXPECT_THROW(first.hexdigest(), Error);
  EXPECT_THROW(second.update(view(right, {2, 2}), {0, 1}), Error);
  second.update(view(right, {2, 2}), {0, 1}, Cast::kRound);
  first.merge(second);
  EXPECT_EQ(first.hexdigest(), fingerprint(view(whole, {2, 3})));

  const auto number = hash_tensor(view(whole, {2, 3}), {}, HashMode::kOrdered).item<uint64_t>();
  EXPECT_EQ(std::stoull(fingerprint(view(whole)).substr(4), nullptr, 16), number);
  EXPECT_EQ(hash_tensor(view(whole)).item<uint64_t>(), 7);
  EXPECT_THROW(hash_tensor(view(whole), {.dtype = DType::kInt64}), Error);
}

}  // namespace
}  // namespace tenfold::testing
