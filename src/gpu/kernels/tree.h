// The reduction kernel: the tree of core/order.h, in whichever Shape the schedule chose.
//
// No merge ever takes a subtree that begins past the end, so nothing needs an identity.
#pragma once

#include "gpu/kernels/finish.h"

namespace tenfold::TENFOLD_TARGET {

template <class Reducer, class Reader>
struct TreeKernel {
  using Item = typename Reader::Item;

  TENFOLD_DEVICE void operator()(const Thread& thread) const {
    const gpu::Shape& shape = job.shape;
    const int lane = thread.index & ((1 << shape.team_bits) - 1);
    const int slot = thread.index >> shape.team_bits & ((1 << shape.slot_bits) - 1);
    const int way = thread.index >> (shape.team_bits + shape.slot_bits);
    const int64_t split = shape.splits > 1 ? thread.group / shape.tiles : 0;
    const int64_t wanted = ((thread.group - split * shape.tiles) << shape.slot_bits) + slot;
    const int64_t output = least_of(wanted, job.outputs - 1);
    const Offsets row = job.kept.locate(output);

    const int64_t group_begin = (split << shape.way_bits) * shape.span;
    const int64_t rest = job.length - group_begin;
    // A spare slot begins at the end, and so reads nothing.
    const int64_t begin = wanted == output ? group_begin + way * shape.span : job.length;
    Item item = reduce_span(thread, output, row, begin + lane * shape.piece,
                            least_of(shape.span, rest), lane);
    item = merge_ways(thread, item, way, lane == 0 ? begin : job.length);
    if (lane != 0 || way != 0 || wanted != output) return;

    const auto total = Reader::as_partial(item, least_of(shape.span << shape.way_bits, rest));
    if (job.partials_out == nullptr) return finish(reducer, job, total, output, row.output);
    static_cast<Partial<OneState<Reducer>>*>(job.partials_out)[output * shape.splits + split] =
        total;
  }

  // A team's span, in its first lane. `extent` is the same for the whole group.
  TENFOLD_DEVICE Item reduce_span(const Thread& thread, int64_t output, const Offsets& row,
                                  int64_t first, int64_t extent, int lane) const {
    const int stride = job.shape.piece << job.shape.team_bits;
    Item total{};
    Item stack[Reducer::kOrdered ? gpu::kStackLevels : 1];  // as a binary counter of the steps
    int held = 0;
    TENFOLD_KEEP_LOOP
    for (int64_t done = 0; done < extent; done += stride) {
      const int64_t position = first + done;
      const bool inside = position < job.length;
      Item item{};
      if (inside) item = Reader::read(reducer, job, output, row, position);
      if constexpr (Reducer::kOrdered) {
        item = merge_team(thread, item, position);
        if (inside && lane == 0)
          total =
              push(stack, held++, item, done + stride >= extent || position + stride >= job.length);
      } else if (inside) {
        total = done == 0 ? item : Reader::merge(reducer, total, item);
      }
    }
    return Reducer::kOrdered ? total : merge_team(thread, total, first);
  }

  // After the last step, it goes on to join all the subtrees that are held, and returns the whole.
  TENFOLD_DEVICE Item push(Item* stack, int held, Item item, bool last) const {
    TENFOLD_KEEP_LOOP
    for (; last ? held != 0 : (held & 1) != 0; held >>= 1, ++stack) {
      if ((held & 1) != 0) item = Reader::merge(reducer, *stack, item);
    }
    if (!last) *stack = item;
    return item;
  }

  // Lanes but the first end up with nonsense.
  TENFOLD_DEVICE Item merge_team(const Thread& thread, Item item, int64_t position) const {
    TENFOLD_KEEP_LOOP
    for (int distance = 1; distance < 1 << job.shape.team_bits; distance *= 2) {
      const Item right = shuffled_down(thread, item, distance);
      if (position + distance * job.shape.piece < job.length) {
        item = Reader::merge(reducer, item, right);
      }
    }
    return item;
  }

  TENFOLD_DEVICE Item merge_ways(const Thread& thread, Item item, int way, int64_t begin) const {
    Item* items = thread.template shared<Item>();
    const int threads_per_way = kGroupSize >> job.shape.way_bits;
    TENFOLD_KEEP_LOOP
    for (int gap = 1; gap < 1 << job.shape.way_bits; gap *= 2) {
      // Each way is written once, just before its left neighbour reads it.
      if ((way & (2 * gap - 1)) == gap) items[thread.index] = item;
      thread.barrier();
      if ((way & (2 * gap - 1)) == 0 && begin + gap * job.shape.span < job.length) {
        item = Reader::merge(reducer, item, items[thread.index + gap * threads_per_way]);
      }
    }
    return item;
  }

  Reducer reducer;
  gpu::ReduceJob job;
};

}  // namespace tenfold::TENFOLD_TARGET
