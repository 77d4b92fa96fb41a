// The sum is exact in any order, so a shard is cut into tiles that suit its layout.
#include "cpu/hash/shard_sum.h"

#include <bit>
#include <cstdlib>
#include <optional>

#include "cpu/convert.h"
#include "cpu/copy.h"
#include "cpu/hash/run_sum.h"
#include "cpu/parallel.h"

namespace tenfold::cpu {
namespace {

constexpr int64_t kLongRunBytes = 256;

// Halves the axis that reaches furthest until a tile has at most `most` elements. A tile of a
// transpose so has long runs on both sides; those of the tensor, which cost more to begin, longer.
Dims tile_sizes(AxisSpan axes, int64_t most) {
  Dims sizes;
  for (const Axis& axis : axes) sizes.push_back(axis.size);
  const auto reach = [&](size_t i) {
    const auto stored = static_cast<double>(std::abs(axes[i].stride[kInput]));
    const auto logical = static_cast<double>(axes[i].stride[kOutput]);
    return static_cast<double>(sizes[i] - 1) *
           (stored > 0 ? std::min(8 * stored, logical) : logical);
  };
  while (element_count(sizes, "block") > most) {
    size_t furthest = 0;
    for (size_t i = 1; i < sizes.size(); ++i) furthest = reach(i) > reach(furthest) ? i : furthest;
    sizes[furthest] = static_cast<int64_t>(std::bit_floor<uint64_t>(sizes[furthest] - 1));
  }
  return sizes;
}

class Tiles {
 public:
  Tiles(const Shard& shard, const KeyTable& table, Isa isa, int workers, const Tuning& tuning)
      : shard_(shard), table_(table), isa_(isa), axes_(shard.axes.span()) {
    const int64_t bytes = size_of(shard.from);
    const Axis& run = axes_.back();
    in_place_ = shard.from == shard.to && (shard.count == 1 || run.stride[kInput] == bytes) &&
                (axes_.size() == 1 || run.size * bytes >= kLongRunBytes);
    const int64_t per_worker = divide_up(shard.count, workers);
    const int64_t most = in_place_ ? tuning.bytes_per_task : tuning.slab_bytes / 16;
    sizes_ = tile_sizes(axes_, std::clamp<int64_t>(most / bytes, 1, per_worker));
    elements_ = element_count(sizes_, "block");
  }

  int64_t count() const {
    int64_t product = 1;
    for (size_t i = 0; i < axes_.size(); ++i) product *= divide_up(axes_[i].size, sizes_[i]);
    return product;
  }

  int64_t scratch_bytes() const {
    const int64_t converted = shard_.from != shard_.to ? size_of(shard_.to) : 0;
    return in_place_ ? 0 : round_up(elements_ * (size_of(shard_.from) + converted), kCacheLine);
  }

  uint64_t sum(int64_t tile, std::byte* scratch) const {
    const std::byte* data = shard_.data;
    int64_t position = shard_.origin;
    Dims sizes = sizes_;
    Dims strides = sizes_;
    for (size_t i = axes_.size(); i-- > 0;) {
      const int64_t across = divide_up(axes_[i].size, sizes_[i]);
      const int64_t first = tile % across * sizes_[i];
      tile /= across;
      sizes[i] = std::min(sizes_[i], axes_[i].size - first);
      strides[i] = axes_[i].stride[kInput];
      data += first * strides[i];
      position += first * axes_[i].stride[kOutput];
    }
    if (in_place_) return sum_runs(data, position, sizes, strides);
    return sum_runs(gather(data, sizes, scratch), position, sizes,
                    row_major_strides(sizes, size_of(shard_.to)));
  }

 private:
  const std::byte* gather(const std::byte* data, const Dims& sizes, std::byte* scratch) const {
    const int bytes = size_of(shard_.from);
    const Dims dense = row_major_strides(sizes, bytes);
    Box box;
    for (size_t i = 0; i < sizes.size(); ++i)
      box.add({sizes[i], dense[i], axes_[i].stride[kInput]});
    box.copy(bytes, isa_, scratch, data);
    if (shard_.from == shard_.to) return scratch;
    std::byte* converted = scratch + elements_ * bytes;
    Converter(shard_.to, shard_.from, isa_)(converted, scratch, element_count(sizes, "block"));
    return converted;
  }

  uint64_t sum_runs(const std::byte* data, int64_t position, const Dims& sizes,
                    const Dims& strides) const {
    AxisList list;
    for (size_t i = 0; i < sizes.size(); ++i) {
      if (sizes[i] > 1) list.add(sizes[i], strides[i], 0, axes_[i].stride[kOutput]);
    }
    list.fold();
    const AxisSpan axes = list.span();
    const int64_t bytes = size_of(shard_.to);
    const bool adjacent =
        axes.back().stride[kInput] == bytes && axes.back().stride[kOutput] == bytes;
    const int64_t run = adjacent ? axes.back().size : 1;
    const RunSum run_sum = run_summer(isa_);
    __uint128_t total = 0;
    for (int64_t i = 0, count = list.count(); i < count; i += run) {
      total += run_sum(table_, data + offset_of(axes, kInput, i),
                       position + offset_of(axes, kOutput, i), run * bytes);
    }
    return total % kPrime;
  }

  const Shard& shard_;
  const KeyTable& table_;
  Isa isa_;
  AxisSpan axes_;
  bool in_place_;
  Dims sizes_;
  int64_t elements_;
};

}  // namespace

uint64_t shard_sum(const Shard& shard, uint64_t seed, const Context& context,
                   const Tuning& tuning) {
  std::optional<KeyTable> seeded;
  const KeyTable& table = seed == 0 ? KeyTable::unseeded() : seeded.emplace(seed);
  const auto workers = static_cast<int>(std::clamp<int64_t>(
      shard.count * size_of(shard.from) / tuning.bytes_per_worker, 1, thread_limit(context)));
  const Tiles tiles(shard, table, choose_isa(context), workers, tuning);
  const int64_t bytes = tiles.scratch_bytes();
  const Buffer scratch = bytes > 0 ? Buffer(bytes * workers, context.allocator) : Buffer();

  std::atomic<uint64_t> total{0};
  parallel_for(context, workers, tiles.count(), [&](int worker, int64_t tile) {
    const uint64_t sum = tiles.sum(tile, scratch.data() + worker * bytes);
    for (uint64_t seen = total; !total.compare_exchange_weak(seen, plus_modulo(seen, sum));) {
    }
  });
  return total;
}

}  // namespace tenfold::cpu
