// Cuts a comparison into tasks, and brings the two operands to the kernel.
#include "cpu/compare/compare.h"

#include "cpu/parallel.h"
#include "cpu/reduce/load/stager.h"
#include "cpu/reduce/tuning.h"
#include "cpu/workers.h"

namespace tenfold::cpu {
namespace {

constexpr std::array kOperands{kInput, kWeights};
constexpr int64_t kConverted = 2 * kPairBlock;  // elements at a time, in the nearest cache

// An output's blocks are added up in segments, which threads can share. Their length is part of the
// order of the sums, so it follows from the output's alone.
int64_t segment_length(int64_t length) {
  constexpr int64_t kMostSegments = 256;
  return static_cast<int64_t>(
      std::bit_ceil<uint64_t>(std::max(divide_up(length, kMostSegments), 32 * kPairBlock)));
}

struct Layout {
  Layout(const Plan& planned, DType a, DType b, const Context& context)
      : plan(planned),
        isa(choose_isa(context)),
        dtypes{a, b},
        reading(choose_pair_kernel(a, b, isa)),
        segment(segment_length(plan.length)),
        segments(divide_up(plan.length, segment)) {
    recipe.input = recipe.source = a;
    recipe.weights = b;
    const AxisSpan reduced = plan.reduced.span();
    int64_t tile_bytes = 64 * kKiB;
    bool interleaves = false;
    for (size_t i = 0; i < kOperands.size(); ++i) {
      const int64_t step = std::abs(reduced.back().stride[kOperands[i]]);
      const int64_t spacing = std::abs(plan.kept_as_read().back().stride[kOperands[i]]);
      is_in_place[i] = plan.length == 1 || (reduced.size() == 1 &&
                                            reduced[0].stride[kOperands[i]] == size_of(dtypes[i]));
      interleaves |= !is_in_place[i] && spacing < step;
      // A transpose should use all of each cache line that it touches.
      if (step >= kCacheLine) tile_bytes = 512 * kKiB;
    }
    const int64_t elements = tile_bytes / std::max(size_of(a), size_of(b));
    panel = std::clamp<int64_t>(elements / plan.length, interleaves ? 64 : 1, 256);
    panel = std::min(panel, plan.outputs);
    const bool copies = !is_in_place[0] || !is_in_place[1];
    tile = copies ? std::min(round_up(elements / panel, kPairBlock), plan.length) : plan.length;
  }

  const Plan& plan;
  Isa isa;
  std::array<DType, 2> dtypes;
  PairReading reading;
  int64_t segment;
  int64_t segments;
  Recipe recipe{};  // as much as the stager needs to gather both
  std::array<bool, 2> is_in_place{};
  int64_t panel;  // outputs that are read together
  int64_t tile;   // and elements of each
};

// One thread's loader of both operands: in place, or gathered, and converted if need be.
class Worker {
 public:
  Worker(Arena& arena, const Layout& layout, const Tolerance& tolerance)
      : layout_(layout),
        tolerance_(tolerance),
        stager_(layout.plan, layout.recipe, layout.isa, arena, 0),
        convert_{Converter(layout.reading.dtypes[0], layout.dtypes[0], layout.isa),
                 Converter(layout.reading.dtypes[1], layout.dtypes[1], layout.isa)},
        open_(arena.take<Differences>(layout.panel)),
        totals_(arena.take<Differences>(layout.panel)) {
    for (size_t i = 0; i < kOperands.size(); ++i) {
      const int64_t copied = layout.is_in_place[i] ? 0 : layout.panel * layout.tile;
      gathered_[i] = arena.take(copied * size_of(layout.dtypes[i]));
      converted_[i] = arena.take(converts(i) ? kConverted * size_of(layout.reading.dtypes[i]) : 0);
    }
  }

  // Calls take(output, segment, tally) for each segment of these elements, in order.
  template <class Take>
  void read(Stretch outputs, Stretch elements, const Take& take) {
    const Plan& plan = layout_.plan;
    const int64_t end = elements.begin + elements.length;
    for (int64_t begin = elements.begin; begin < end; begin += layout_.tile) {
      const Tile tile{.outputs = outputs, .elements = {begin, std::min(layout_.tile, end - begin)}};
      for (size_t i = 0; i < kOperands.size(); ++i) {
        if (!layout_.is_in_place[i]) stager_.gather(kOperands[i], gathered_[i], tile);
      }
      for (int64_t row = 0; row < outputs.length; ++row) {
        for (int64_t at = begin, count = 0; at < begin + tile.elements.length; at += count) {
          const int64_t within = at & (layout_.segment - 1);
          count = std::min(layout_.segment - within, begin + tile.elements.length - at);
          if (converts(0) || converts(1)) count = std::min(count, kConverted);
          if (within == 0) open_[row] = {};
          layout_.reading.kernel(
              tolerance_,
              {load(0, tile, row, {at, count}), load(1, tile, row, {at, count}), at, count},
              open_[row], wariness_);
          if (within + count == layout_.segment || at + count == plan.length)
            take(outputs.begin + row, at - within, open_[row]);
        }
      }
    }
  }

  Differences* totals() const { return totals_; }

 private:
  bool converts(size_t operand) const {
    return layout_.reading.dtypes[operand] != layout_.dtypes[operand];
  }

  const std::byte* load(size_t operand, const Tile& tile, int64_t row, Stretch some) const {
    const Plan& plan = layout_.plan;
    const Role role = kOperands[operand];
    const int64_t bytes = size_of(layout_.dtypes[operand]);
    const std::byte* from =
        layout_.is_in_place[operand]
            ? plan.data_of(role) + offset_of(plan.kept_as_read(), role, tile.outputs.begin + row) +
                  some.begin * bytes
            : gathered_[operand] +
                  (row * tile.elements.length + some.begin - tile.elements.begin) * bytes;
    if (!converts(operand)) return from;
    convert_[operand](converted_[operand], from, some.length);
    return converted_[operand];
  }

  const Layout& layout_;
  const Tolerance& tolerance_;
  Stager stager_;
  std::array<Converter, 2> convert_;
  Differences* open_;  // the segment that each output of the panel is in
  Differences* totals_;
  std::array<std::byte*, 2> gathered_{};
  std::array<std::byte*, 2> converted_{};
  int wariness_ = 0;
};

[[gnu::noinline]] void write(const Plan& plan, detail::ComparisonSums* sums, int64_t output,
                             const Differences& tally) {
  const int64_t offset = offset_of(plan.kept.span(), kOutput, output) * sizeof(int64_t);
  const auto fields = tally.finish(plan.length);
  for (size_t i = 0; i < fields.size(); ++i)
    std::memcpy(plan.targets[i].data + offset, &fields[i], sizeof(int64_t));
  for (size_t i = 0; sums != nullptr && i < kProducts; ++i) {
    sums[output].values[i] = tally.sums[i].value;
    sums[output].exponents[i] = tally.sums[i].exponent;
  }
}

}  // namespace

void compare(const Plan& plan, DType a, DType b, const Tolerance& tolerance,
             detail::ComparisonSums* sums, const Context& context) {
  constexpr double kCyclesPerOutput = 150;
  const Layout layout(plan, a, b, context);
  const int threads = threads_for(
      static_cast<double>(plan.outputs) * (static_cast<double>(plan.length) + kCyclesPerOutput),
      context);
  const Workers<Worker> workers(threads, context, layout, tolerance);
  const int64_t panels = divide_up(plan.outputs, layout.panel);
  const int64_t tasks = 8 * int64_t{threads};

  if (threads == 1 || layout.segments == 1 || panels >= 2 * int64_t{threads}) {
    const int64_t batch = divide_up(panels, tasks);
    return parallel_for(context, threads, divide_up(panels, batch), [&](int id, int64_t task) {
      const auto [first, count] = nth_stretch(task, batch, panels);
      for (int64_t panel = first; panel < first + count; ++panel) {
        const Stretch outputs = nth_stretch(panel, layout.panel, plan.outputs);
        workers[id].read(outputs, {0, plan.length},
                         [&](int64_t output, int64_t begin, const Differences& tally) {
                           Differences& total = workers[id].totals()[output - outputs.begin];
                           begin == 0 ? void(total = tally) : total.merge(tally);
                           if (begin + layout.segment >= plan.length)
                             write(plan, sums, output, total);
                         });
      }
    });
  }

  const Scratch<Differences> table(plan.outputs * layout.segments, context);
  const int64_t length = layout.segment * divide_up(layout.segments, divide_up(tasks, panels));
  parallel_for(
      context, threads, panels * divide_up(plan.length, length), [&](int id, int64_t task) {
        workers[id].read(nth_stretch(task % panels, layout.panel, plan.outputs),
                         nth_stretch(task / panels, length, plan.length),
                         [&](int64_t output, int64_t begin, const Differences& tally) {
                           table[output * layout.segments + begin / layout.segment] = tally;
                         });
      });
  parallel_for(context, 1, plan.outputs, [&](int /*id*/, int64_t output) {
    Differences* row = &table[output * layout.segments];
    for (int64_t i = 1; i < layout.segments; ++i) row->merge(row[i]);
    write(plan, sums, output, *row);
  });
}

}  // namespace tenfold::cpu
