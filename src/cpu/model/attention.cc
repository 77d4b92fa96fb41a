// Attention, for a block of queries at a time: their scores, one true maximum for each, and then
// the weighted sum as a chain over the keys. A masked key adds an exact zero to that chain and to
// the total of the weights, so it changes nothing, wherever it stands.
#include <cmath>
#include <cstring>

#include "cpu/convert.h"
#include "cpu/model/model.h"
#include "cpu/model/product/stack.h"
#include "cpu/model/rows/kernels.h"
#include "cpu/parallel.h"
#include "cpu/resources.h"

namespace tenfold::cpu {
namespace {

constexpr int64_t kMostQueries = 132;
constexpr int64_t kScoreBytesPerThread = 4 << 20;
constexpr int64_t kScoreBytesInAll = 32 << 20;

class Attention {
 public:
  Attention(const AttentionCall& call, const Context& context)
      : call_(call),
        isa_(choose_isa(context)),
        computed_(computed_as(call.out.dtype)),
        multiply_(multiplier(computed_, isa_)),
        kernels_(row_kernels(call.out.dtype, isa_)),
        queries_(rows_of(call.out)),
        keys_(rows_of(call.k)),
        width_(columns_of(call.out)),
        // An odd number of cache lines, so that the rows of a tile do not evict each other.
        score_stride_((divide_up(keys_ * size_of(computed_), kCacheLine) | 1) * kCacheLine),
        sum_stride_(round_up(width_ * size_of(computed_), kCacheLine)) {}

  void run(const Context& context) {
    const int64_t heads = call_.out.count / (queries_ * width_);
    const double cycles = cycles_of_product(queries_, columns_of(call_.q) + width_ + 24, keys_);
    const int workers = threads_for(cycles * static_cast<double>(heads), context);
    const int64_t room = std::min(kScoreBytesPerThread, kScoreBytesInAll / workers);
    const int64_t most = std::clamp<int64_t>(room / (score_stride_ + sum_stride_), 1, kMostQueries);
    const int64_t wanted = std::max(divide_up(queries_, most), divide_up(workers, heads));
    block_ = std::min(round_up(divide_up(queries_, wanted), kTileRows), std::min(most, queries_));
    const int64_t blocks = divide_up(queries_, block_);

    const int64_t mask_bytes = round_up(keys_ * 8, kCacheLine);
    const int64_t bytes =
        kProductScratchBytes + block_ * (score_stride_ + sum_stride_) + 2 * mask_bytes;
    const auto scratch = scratch_for(workers, bytes, context);
    parallel_for(context, workers, heads * blocks, [&](int worker, int64_t task) {
      Space space{.product = &scratch[worker * bytes]};
      space.scores = space.product + kProductScratchBytes;
      space.sums = space.scores + block_ * score_stride_;
      space.mask = space.sums + block_ * sum_stride_;
      space.gathered_mask = space.mask + mask_bytes;
      // Later queries see more keys, so they go first.
      attend(task / blocks, (blocks - 1 - task % blocks) * block_, space);
    });
  }

 private:
  struct Space {
    std::byte* product;
    std::byte* scores = nullptr;
    std::byte* sums = nullptr;
    std::byte* mask = nullptr;
    std::byte* gathered_mask = nullptr;
  };

  int64_t reach_of(int64_t query) const {
    return std::clamp<int64_t>(call_.first_reach + query, 0, keys_);
  }

  // A row of the mask as the kernel reads it: bytes, or the arithmetic's floats.
  MaskRow mask_row(const Matrix& mask, int64_t query, int64_t keys, const Space& space) const {
    if (mask.data == nullptr || keys == 0) return {};
    const std::byte* row = mask.from(query, 0).data;
    if (!mask.has_runs_in_rows()) {
      Box box;
      box.add({keys, size_of(mask.dtype), mask.column_stride});
      box.copy(size_of(mask.dtype), isa_, space.gathered_mask, row);
      row = space.gathered_mask;
    }
    if (mask.dtype == DType::kBool) return {.flags = row};
    if (mask.dtype != computed_) {
      Converter(computed_, mask.dtype, isa_)(space.mask, row, keys);
      row = space.mask;
    }
    return {.addends = row, .lowest = lowest_of(mask.dtype)};
  }

  static double lowest_of(DType dtype) {
    if (dtype == DType::kFloat16) return -0x1.ffcp15;
    if (dtype == DType::kBFloat16) return -0x1.fep127;
    return dtype == DType::kFloat32 ? -0x1.fffffep127 : -0x1.fffffffffffffp1023;
  }

  // Out of line, so that all its arithmetic is done in the float mode of a task.
  [[gnu::noinline]] void attend(int64_t head, int64_t first, const Space& space) const {
    const int64_t rows = std::min(block_, queries_ - first);
    const int64_t keys = reach_of(first + rows - 1);
    const Matrix mask = call_.mask != nullptr ? matrix_of(*call_.mask, call_.out, head) : Matrix{};
    const Matrix scores{space.scores, computed_, score_stride_, size_of(computed_)};
    const Matrix sums{space.sums, computed_, sum_stride_, size_of(computed_)};
    multiply_({.a = matrix_of(call_.q, call_.out, head).from(first, 0),
               .b = matrix_of(call_.k, call_.out, head).transposed(),
               .out = scores,
               .rows = rows,
               .depth = columns_of(call_.q),
               .columns = keys,
               .into_scratch = true},
              space.product);

    const auto size = static_cast<double>(std::max<int64_t>(columns_of(call_.q), 1));
    const double scale = call_.scale.value_or(1 / std::sqrt(size));
    std::array<double, kMostQueries> shares;
    for (int64_t row = 0; row < rows; ++row) {
      const int64_t reach = reach_of(first + row);
      shares[row] = kernels_.weigh_scores(scores.from(row, 0).writable(), reach, keys, scale,
                                          mask_row(mask, first + row, reach, space));
    }

    const Product weighted{.a = scores,
                           .b = matrix_of(call_.v, call_.out, head),
                           .out = sums,
                           .rows = rows,
                           .depth = keys,
                           .columns = width_,
                           .into_scratch = true};
    multiply_(weighted, space.product);
    const Matrix out = matrix_of(call_.out, call_.out, head).from(first, 0);
    for (int64_t row = 0; row < rows; ++row) {
      const auto place = [&] {
        return kernels_.place_scaled(out.from(row, 0).writable(), sums.from(row, 0).data, width_,
                                     shares[row]);
      };
      if (place() || shares[row] != shares[row]) continue;
      sum_without_masked(weighted.part(row, 1, 0, width_), space);
      place();
    }
  }

  // A NaN may have come from 0 times a masked value. This goes over the runs of other keys only.
  void sum_without_masked(const Product& weighted, const Space& space) const {
    const auto is_masked = [&](int64_t key) {  // only then is a weight's sign set
      return (weighted.a.from(0, key + 1).data[-1] & std::byte{0x80}) != std::byte{0};
    };
    std::memset(weighted.out.writable(), 0, sum_stride_);
    for (int64_t begin = 0; begin < weighted.depth; ++begin) {
      Product run = weighted;
      run.a = weighted.a.from(0, begin);
      run.b = weighted.b.from(begin, 0);
      run.continues = true;
      for (run.depth = 0; begin < weighted.depth && !is_masked(begin); ++begin) ++run.depth;
      if (run.depth > 0) multiply_(run, space.product);
    }
  }

  const AttentionCall& call_;
  Isa isa_;
  DType computed_;
  Multiply multiply_;
  const RowKernels& kernels_;
  int64_t queries_;
  int64_t keys_;
  int64_t width_;
  int64_t score_stride_;
  int64_t sum_stride_;
  int64_t block_ = 0;  // queries
};

}  // namespace

void attention(const AttentionCall& call, const Context& context) {
  Attention(call, context).run(context);
}

}  // namespace tenfold::cpu
