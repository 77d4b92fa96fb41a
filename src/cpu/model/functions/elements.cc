// Takes arrays through an element-wise kernel, a piece at a time: gathered, widened and rounded.
#include <cstring>
#include <numeric>

#include "core/plan.h"
#include "cpu/convert.h"
#include "cpu/model/functions/kernels.h"
#include "cpu/model/model.h"
#include "cpu/parallel.h"
#include "cpu/resources.h"

namespace tenfold::cpu {
namespace {

constexpr int64_t kPiece = 512;
using Piece = std::array<double, kPiece>;

class Reader {
 public:
  Reader(const Operand& array, AxisSpan axes, Role role, Isa isa)
      : array_(array),
        axes_(axes),
        role_(role),
        isa_(isa),
        widen_(DType::kFloat64, array.dtype, isa) {}

  // Pads the piece to whole steps.
  void read(Piece& piece, int64_t begin, int64_t count) const {
    auto* const to = reinterpret_cast<std::byte*>(piece.data());
    const int size = size_of(array_.dtype);
    const int64_t known = array_.count == 1 ? 1 : count;
    if (known == 1 || (axes_.back().stride[role_] == size && rest_of_run(axes_, begin) >= count)) {
      const std::byte* from = array_.data + offset_of(axes_, role_, begin);
      for (int64_t at = 0; at < known * size; at += kCacheLine) {
        __builtin_prefetch(from + 2 * kPiece * size + at);
      }
      widen_(to, from, known);
    } else {
      alignas(kCacheLine) std::array<std::byte, sizeof(Piece)> gathered;
      for_each_box(axes_, begin, count, [&](int64_t first, size_t outer, int64_t steps) {
        Box box;
        int64_t stride = size;
        for (size_t i = axes_.size(); i-- > outer; stride *= axes_[i].size) {
          box.add({i == outer ? steps : axes_[i].size, stride, axes_[i].stride[role_]});
        }
        box.copy(size, isa_, &gathered[(first - begin) * size],
                 array_.data + offset_of(axes_, role_, first));
      });
      widen_(to, gathered.data(), count);
    }
    std::fill(piece.begin() + known, piece.begin() + round_up(count, kFunctionStep), piece[0]);
  }

 private:
  const Operand& array_;
  AxisSpan axes_;
  Role role_;
  Isa isa_;
  Converter widen_;
};

// A 16-bit type has so few values that a large array is better served from a table of them all.
constexpr int64_t kTableSize = 1 << 16;

void look_up_run(std::byte* to, const std::byte* from, int64_t count, const uint16_t* table) {
  const auto look_up_some = [=](int64_t first, size_t bytes) {  // four at once, to save stores
    uint64_t keys = 0;
    uint64_t values = 0;
    std::memcpy(&keys, from + 2 * first, bytes);
    for (int shift = 0; shift < 64; shift += 16)
      values |= uint64_t{table[keys >> shift & 0xFFFF]} << shift;
    std::memcpy(to + 2 * first, &values, bytes);
  };
  int64_t done = 0;
  for (; done + 4 <= count; done += 4) look_up_some(done, 8);
  look_up_some(done, 2 * (count - done));
}

void look_up(Function function, const Operand& x, const Operand& out, const Context& context) {
  const Scratch<uint16_t> table(2 * kTableSize, context);
  std::iota(&table[kTableSize], &table[2 * kTableSize], uint16_t{0});
  const Dims shape{kTableSize};
  map_elements(function, Operand({&table[kTableSize], x.dtype, shape}, "x"), nullptr,
               Operand({table.data(), x.dtype, shape}, "the result"), context);
  const int workers = threads_for(static_cast<double>(x.count), context);
  parallel_for(context, workers, divide_up(x.count, kTableSize), [&](int /*worker*/, int64_t task) {
    const int64_t begin = task * kTableSize;
    look_up_run(const_cast<std::byte*>(out.data) + 2 * begin, x.data + 2 * begin,
                std::min(kTableSize, x.count - begin), table.data());
  });
}

}  // namespace

void map_elements(std::optional<Function> function, const Operand& x, const Operand* y,
                  const Operand& out, const Context& context) {
  AxisList all;
  for (size_t i = 0; i < out.shape.size(); ++i) {
    if (out.shape[i] == 1) continue;
    all.add(out.shape[i], x.stride_along(i, out), 0, 0, y != nullptr ? y->stride_along(i, out) : 0);
  }
  all.fold();
  const AxisSpan axes = all.span();
  const bool is_one_run = axes.size() == 1 && axes[0].stride[kInput] == 2;
  if (function && size_of(x.dtype) == 2 && is_one_run && x.count >= 3 * kTableSize) {
    return look_up(*function, x, out, context);
  }
  const Isa isa = choose_isa(context);
  const Reader first(x, axes, kInput, isa);
  const Reader second(y != nullptr ? *y : x, axes, kWeights, isa);
  const FunctionKernel kernel = function_kernel(function, out.dtype, isa);
  const Converter round(out.dtype, DType::kFloat64, isa);
  const int size = size_of(out.dtype);

  const int workers = threads_for(static_cast<double>(out.count) * (size == 8 ? 10 : 2), context);
  const int64_t per_task = round_up(divide_up(out.count, 4 * workers), kPiece);
  parallel_for(context, workers, divide_up(out.count, per_task), [&](int /*worker*/, int64_t task) {
    alignas(kCacheLine) Piece values;
    alignas(kCacheLine) Piece exponents;
    const int64_t end = std::min(out.count, (task + 1) * per_task);
    for (int64_t begin = task * per_task; begin < end; begin += kPiece) {
      const int64_t count = std::min(kPiece, end - begin);
      std::byte* const to = const_cast<std::byte*>(out.data) + begin * size;
      first.read(values, begin, count);
      if (y != nullptr && (y->count > 1 || begin == task * per_task)) {
        second.read(exponents, begin, count);
      }
      for (int64_t at = 0; at < count * size; at += kCacheLine) __builtin_prefetch(to + at, 1);
      kernel(values.data(), exponents.data(), round_up(count, kFunctionStep));
      round(to, reinterpret_cast<const std::byte*>(values.data()), count);
    }
  });
}

}  // namespace tenfold::cpu
