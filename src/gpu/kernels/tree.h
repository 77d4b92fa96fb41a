// The reduction kernel: the tree of core/order.h, in whichever Shape the schedule chose.
//
// No merge takes a subtree that begins past the end, so nothing needs an identity.
//
// Each thread has a Reader of kOutputs adjacent outputs, with these members:
//
//   read(reducer, job, span, at)  the state of each output's piece, `at` elements into the span
//   take_kept()                   if it kSkips: what it has kept, of each output in turn
#pragma once

#include "gpu/kernels/finish.h"
#include "gpu/kernels/stack.h"

namespace tenfold::TENFOLD_TARGET {

template <class Reducer, class Reader>
struct TreeKernel {
  using Item = Array<OneState<Reducer>, Reader::kOutputs>;
  using Items = Stack<Item, Reducer::kOrdered ? gpu::kStackLevels : 1>;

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
    Reader reader;
    typename Items::Upper upper;
    Items stack(thread, upper);
    Item item =
        reduce_span(thread, reader, stack, span, least_of(shape.span, extent_of(job.length)), lane);
    item = merge_ways(thread, stack, item, way, lane == 0 ? rest : 0);

    TENFOLD_KEEP_LOOP
    for (int i = 0; i < Reader::kOutputs; ++i) {
      Kept kept{row.elements, 0};
      if constexpr (Reader::kSkips) {
        if (job.preparation.skips) kept = total_kept(thread, reader.take_kept(), way);
      }
      if (lane == 0 && way == 0 && extent > 0 && output + i < job.outputs)
        write(item[0], kept, span, i, split);
      // The others move up, so that no index is a variable.
      TENFOLD_UNROLL
      for (int k = 1; k < Reader::kOutputs; ++k) item[k - 1] = item[k];
    }
  }

  TENFOLD_DEVICE Item merge(Item a, const Item& b) const {
    TENFOLD_UNROLL
    for (int i = 0; i < Reader::kOutputs; ++i) a[i] = reducer.merge(a[i], b[i]);
    return a;
  }

  TENFOLD_DEVICE Kept merge(const Kept& a, const Kept& b) const { return merged(a, b); }

  TENFOLD_DEVICE Row row_of(int64_t output) const {
    if (job.groups == nullptr)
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

  // A team's span, in its first lane. `longest` is the same for the whole group. The stack works as
  // a binary counter of the steps.
  TENFOLD_DEVICE Item reduce_span(const Thread& thread, Reader& reader, Items& stack,
                                  const Span& span, int longest, int lane) const {
    constexpr int kPiece = Reader::kPiece;
    const int stride = kPiece << job.shape.team_bits;
    Item item{};
    TENFOLD_KEEP_LOOP
    for (int step = 0;; ++step) {
      const int at = step * stride + lane * kPiece;
      if (at < span.length) {
        const Item next = reader.read(reducer, job, span, at);
        item = Reducer::kOrdered || step == 0 ? next : merge(item, next);
      }
      // After the last step, it climbs until one lane has all that is left to merge.
      const bool last = (step + 1) * stride >= longest;
      const int top = Reducer::kOrdered ? longest : least_of(longest, stride);
      int held = Reducer::kOrdered ? step : 0;
      int level = 0;
      TENFOLD_KEEP_LOOP
      for (Lane place{lane, 1}; last ? kPiece << level < top : (held & 1) != 0; ++level) {
        const Item earlier = (held & 1) != 0 ? stack.get(level) : item;
        held >>= 1;
        const Array<Item, 2> pair = trade(thread, earlier, item, place);
        const int right = ((held << job.shape.team_bits | place.rank) * 2 + 1) * (kPiece << level);
        item = right < span.length ? merge(pair[0], pair[1]) : pair[0];
      }
      if (last) return item;
      if constexpr (Reducer::kOrdered) stack.put(level, item);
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
  template <class T, int kLevels>
  TENFOLD_DEVICE T merge_ways(const Thread& thread, Stack<T, kLevels>& stack, T item, int way,
                              int rest) const {
    const int threads_per_way = kGroupSize >> job.shape.way_bits;
    TENFOLD_KEEP_LOOP
    for (int gap = 1; gap < 1 << job.shape.way_bits; gap *= 2) {
      // Each way is written once, just before its left neighbour reads it.
      if ((way & (2 * gap - 1)) == gap) stack.put(0, item);
      thread.barrier();
      if ((way & (2 * gap - 1)) == 0 && gap * job.shape.span < rest) {
        item = merge(item, stack.get(0, gap * threads_per_way));
      }
    }
    return item;
  }

  // Counts need no order, so they stay out of the tree until now.
  TENFOLD_DEVICE Kept total_kept(const Thread& thread, Kept kept, int way) const {
    TENFOLD_KEEP_LOOP
    for (int distance = 1; distance < 1 << job.shape.team_bits; distance *= 2)
      kept = merged(kept, exchanged(thread, kept, distance));
    thread.barrier();  // the last merge may still be reading the same shared memory
    Stack<Kept, 1>::Upper none;
    Stack<Kept, 1> stack(thread, none);
    return merge_ways(thread, stack, kept, way, INT32_MAX);
  }

  TENFOLD_DEVICE void write(const OneState<Reducer>& state, const Kept& kept, const Span& span,
                            int column, int64_t split) const {
    if (job.partials_out.states != nullptr) {
      const int64_t at = (span.output + column) * job.shape.splits + split;
      static_cast<OneState<Reducer>*>(job.partials_out.states)[at] = state;
      if (job.preparation.skips) job.partials_out.kept[at] = kept;
      return;
    }
    Row row = span.row;
    row.number += column;
    row.output += column * job.kept.run_stride().output;
    finish(reducer, job, state, kept, row);
  }

  Reducer reducer;
  gpu::ReduceJob job;
};

}  // namespace tenfold::TENFOLD_TARGET
