// Hands each row to a kernel, through scratch if its elements do not lie side by side.
#include <cstring>

#include "core/plan.h"
#include "cpu/model/rows/kernels.h"
#include "cpu/parallel.h"
#include "cpu/resources.h"

namespace tenfold::cpu {
namespace {

constexpr int64_t kTaskBytes = 128 << 10;

// In the arithmetic's type, and padded with zeros.
Scratch<std::byte> staged_parameter(const Operand* given, DType dtype, int64_t bytes,
                                    const Context& context) {
  if (given == nullptr) return {};
  Scratch<std::byte> staged(bytes, context);
  std::memset(&staged[bytes - kCacheLine], 0, kCacheLine);
  convert_array(staged.data(), dtype, *given, context);
  return staged;
}

}  // namespace

void map_rows(const RowsCall& call, const Context& context) {
  const Operand& x = call.x;
  const bool gives_rows = call.out.shape.size() == x.shape.size();
  AxisList kept;
  for (size_t i = 0; i < x.shape.size(); ++i) {
    if (i != call.axis && x.shape[i] > 1)
      kept.add(x.shape[i], x.strides[i], 0, call.out.strides[i]);
  }
  kept.fold();
  const AxisSpan axes = kept.span();
  const int64_t rows = kept.count();
  const int64_t length = x.shape[call.axis];
  const int size = size_of(x.dtype);
  const int64_t row_bytes = length * size;
  const bool gathers = length > 1 && x.strides[call.axis] != size;
  const bool scatters = length > 1 && gives_rows && call.out.strides[call.axis] != size;

  const int workers = static_cast<int>(std::min<int64_t>(
      rows, threads_for(static_cast<double>(rows) * static_cast<double>(length + 200), context)));
  const int64_t per_task =
      std::min(divide_up(kTaskBytes, row_bytes + kCacheLine), divide_up(rows, workers));
  const DType computed = computed_as(x.dtype);
  const int64_t padded_bytes = round_up(length * size_of(computed), kCacheLine);
  const auto weight = staged_parameter(call.weight, computed, padded_bytes, context);
  const auto bias = staged_parameter(call.bias, computed, padded_bytes, context);
  const int64_t own_bytes = call.op == detail::RowOp::kSoftmax ? padded_bytes : 0;
  const int64_t bytes =
      own_bytes + (gathers || scatters ? round_up(per_task * row_bytes, kCacheLine) : 0);
  const auto scratch = scratch_for(workers, bytes, context);

  const Isa isa = choose_isa(context);
  const RowKernels& kernels = row_kernels(x.dtype, isa);
  const auto copy = [&](std::byte* to, const std::byte* from, Extent down, Extent along) {
    Box box;
    box.add(down);
    box.add(along);
    box.copy(size, isa, to, from);
  };
  parallel_for(context, workers, divide_up(rows, per_task), [&](int worker, int64_t task) {
    std::byte* const own = scratch.data() + worker * bytes;
    std::byte* const staged = own + own_bytes;  // a kernel may write the row that it reads
    const int64_t end = std::min(rows, (task + 1) * per_task);
    for (int64_t first = task * per_task, count = 0; first < end; first += count) {
      count = std::min(end - first, rest_of_run(axes, first));
      const std::byte* in = x.data + offset_of(axes, kInput, first);
      std::byte* out = const_cast<std::byte*>(call.out.data) + offset_of(axes, kOutput, first);
      const int64_t in_stride = axes.back().stride[kInput];
      const int64_t out_stride = axes.back().stride[kOutput];
      if (gathers)
        copy(staged, in, {count, row_bytes, in_stride}, {length, size, x.strides[call.axis]});
      for (int64_t i = 0; i < count; ++i) {
        const std::byte* row = gathers ? staged + i * row_bytes : in + i * in_stride;
        kernels.map(call, {.in = row,
                           .next = gathers || first + i + 1 == rows ? row : row + in_stride,
                           .out = scatters ? staged + i * row_bytes : out + i * out_stride,
                           .length = length,
                           .index = first + i,
                           .scratch = own,
                           .weight = weight.data(),
                           .bias = bias.data()});
      }
      if (scatters) {
        copy(out, staged, {count, out_stride, row_bytes},
             {length, call.out.strides[call.axis], size});
      }
    }
  });
}

}  // namespace tenfold::cpu
