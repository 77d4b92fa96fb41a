// Takes arrays through an element-wise kernel, a piece at a time: gathered, widened and rounded.
#include "cpu/convert.h"
#include "cpu/model/functions/kernels.h"
#include "cpu/model/model.h"
#include "cpu/model/resources.h"
#include "cpu/model/walk.h"
#include "cpu/parallel.h"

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

}  // namespace

void map_elements(std::optional<Function> function, const Operand& x, const Operand* y,
                  const Operand& out, const Context& context) {
  Walk walk;
  for (size_t i = 0; i < out.shape.size(); ++i) {
    walk.add(
        {out.shape[i], {x.stride_along(i, out), 0, 0, y != nullptr ? y->stride_along(i, out) : 0}});
  }
  const Isa isa = choose_isa(context);
  const Reader first(x, walk.axes(), kInput, isa);
  const Reader second(y != nullptr ? *y : x, walk.axes(), kWeights, isa);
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
