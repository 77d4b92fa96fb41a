// The reduction kernel: the tree of core/order.h, in whichever Shape the schedule chose.
//
// A Reader gives the Item of a piece of kOutputs adjacent outputs, merges two, and gives the
// Partial of one output. No merge takes a subtree that begins past the end, so nothing needs an
// identity.
#pragma once

#include "gpu/kernels/finish.h"

namespace tenfold::TENFOLD_TARGET {

template <class Reducer, class Reader>
struct TreeKernel {
  using Item = typename Reader::Item;

  // What one team reads.
  struct Span {
    int64_t output;
    Row row;
    int64_t begin;
    int length;
  };

  // The lanes of a team hold adjacent subtrees, but not always in their own order.
  struct Lane {
    int rank;      // of its subtree
    int distance;  // to the lane that holds that subtree's sibling
  };

  TENFOLD_DEVICE void operator()(const Thread& thread) const {
    const gpu::Shape& shape = job.shape;
    const int lane = thread.index & ((1 << shape.team_bits) - 1);
    const int slot = thread.index >> shape.team_bits & ((1 << shape.slot_bits) - 1);
    const int way = thread.index >> (shape.team_bits + shape.slot_bits);
    const int64_t split = shape.splits > 1 ? thread.group / shape.tiles : 0;
    const int64_t wanted =
        (((thread.group - split * shape.tiles) << shape.slot_bits) + slot) * Reader::kOutputs;
    const bool is_spare = wanted >= job.outputs;
    const int64_t output = is_spare ? 0 : wanted;

    const int64_t group_begin = (split << shape.way_bits) * shape.span;
    const Row row = row_of(output);
    const auto extent_of = [&](int64_t length) {
      return static_cast<int>(
          least_of<int64_t>(shape.span << shape.way_bits, length - least_of(length, group_begin)));
    };
    const int extent = is_spare ? 0 : extent_of(row.length);
    const int rest = extent - way * shape.span;
    const Span span{output, row, group_begin + way * shape.span, least_of(shape.span, rest)};
    Item item = reduce_span(thread, span, least_of(shape.span, extent_of(job.length)), lane);
    item = merge_ways(thread, item, way, lane == 0 ? rest : 0);
    if (lane == 0 && way == 0 && extent > 0) write(item, span, extent, split);
  }

  TENFOLD_DEVICE Row row_of(int64_t output) const {
    if (!Reader::kReadsGroups || job.groups == nullptr)
      return {job.kept.locate(output), output, 0, 0, job.elements, job.length};
    const int64_t group = job.groups[output / job.runs.width];
    const int64_t number = group * job.runs.width + output % job.runs.width;
    const int64_t start = job.runs.starts[group];
    const int64_t elements = job.runs.starts[group + 1] - start;
    return {job.kept.locate(number),
            number,
            group,
            start,
            elements,
            (elements + job.unit - 1) / job.unit};
  }

  // A team's span, in its first lane. `longest` is the same for the whole group.
  TENFOLD_DEVICE Item reduce_span(const Thread& thread, const Span& span, int longest,
                                  int lane) const {
    const int piece = job.shape.piece;
    const int stride = piece << job.shape.team_bits;
    Item stack[Reducer::kOrdered ? gpu::kStackLevels : 1];  // as a binary counter of the steps
    Item item{};
    TENFOLD_KEEP_LOOP
    for (int step = 0;; ++step) {
      const int at = step * stride + lane * piece;
      if (at < span.length) {
        const Item next = Reader::read(reducer, job, span.output, span.row, span.begin + at);
        item = Reducer::kOrdered || step == 0 ? next : Reader::merge(reducer, item, next);
      }
      // After the last step, it climbs until one lane has all that is left to merge.
      const bool last = (step + 1) * stride >= longest;
      const int top = Reducer::kOrdered ? longest : least_of(longest, stride);
      int held = Reducer::kOrdered ? step : 0;
      int level = 0;
      TENFOLD_KEEP_LOOP
      for (Lane place{lane, 1}; last ? piece << level < top : (held & 1) != 0; ++level) {
        const Item earlier = (held & 1) != 0 ? stack[level] : item;
        held >>= 1;
        const Array<Item, 2> pair = trade(thread, earlier, item, place);
        const int right = ((held << job.shape.team_bits | place.rank) * 2 + 1) * (piece << level);
        item = right < span.length ? Reader::merge(reducer, pair[0], pair[1]) : pair[0];
      }
      if (last) return item;
      if constexpr (Reducer::kOrdered) stack[level] = item;
    }
  }

  // Given two rounds of adjacent subtrees, gives each lane two siblings, and the place of their
  // parent. So two rounds share one shuffle and one merge, and no lane is idle.
  TENFOLD_DEVICE Array<Item, 2> trade(const Thread& thread, const Item& earlier, const Item& later,
                                      Lane& place) const {
    const int half = 1 << job.shape.team_bits >> 1;
    if (Reader::kOutputs > 1 || half == 0) return {earlier, later};
    const bool takes_later = (place.rank & 1) != 0;
    const Item other = exchanged(thread, chosen(takes_later, earlier, later), place.distance);
    place = {place.rank >> 1 | (takes_later ? half : 0),
             place.distance == half ? 1 : 2 * place.distance};
    return {chosen(takes_later, other, earlier), chosen(takes_later, later, other)};
  }

  // `rest` is how many of the group's elements there are from this way on.
  TENFOLD_DEVICE Item merge_ways(const Thread& thread, Item item, int way, int rest) const {
    Item* items = thread.template shared<Item>();
    const int threads_per_way = kGroupSize >> job.shape.way_bits;
    TENFOLD_KEEP_LOOP
    for (int gap = 1; gap < 1 << job.shape.way_bits; gap *= 2) {
      // Each way is written once, just before its left neighbour reads it.
      if ((way & (2 * gap - 1)) == gap) items[thread.index] = item;
      thread.barrier();
      if ((way & (2 * gap - 1)) == 0 && gap * job.shape.span < rest) {
        item = Reader::merge(reducer, item, items[thread.index + gap * threads_per_way]);
      }
    }
    return item;
  }

  TENFOLD_DEVICE void write(Item item, const Span& span, int count, int64_t split) const {
    auto* partials = static_cast<Partial<OneState<Reducer>>*>(job.partials_out);
    TENFOLD_KEEP_LOOP
    for (int i = 0; i < Reader::kOutputs && span.output + i < job.outputs; ++i) {
      const auto total = Reader::take_partial(item, count);
      if (partials != nullptr) {
        partials[(span.output + i) * job.shape.splits + split] = total;
      } else {
        Row row = span.row;
        row.number += i;
        row.output += i * job.kept.run_stride().output;
        finish<Reader::kReadsGroups>(reducer, job, total, row);
      }
    }
  }

  Reducer reducer;
  gpu::ReduceJob job;
};

}  // namespace tenfold::TENFOLD_TARGET
