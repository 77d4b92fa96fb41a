// Dense reductions.
#pragma once

#include <complex>
#include <optional>
#include <span>
#include <string>
#include <variant>

#include "tenfold/context.h"
#include "tenfold/operations.h"
#include "tenfold/tensor.h"
#include "tenfold/view.h"

namespace tenfold {

// All axes by default; otherwise those listed. Negative ones count from the end.
class Axes {
 public:
  Axes() {}  // NOLINT(modernize-use-equals-default): see Dims
  Axes(std::initializer_list<int64_t> axes) : list_(axes), all_(false) {}
  Axes(const Dims& axes) : list_(axes), all_(false) {}
  template <detail::Integers Range>
  Axes(const Range& axes) : list_(axes), all_(false) {}

  static Axes none() { return Dims(); }

  bool is_all() const { return all_; }
  const Dims& list() const { return list_; }

 private:
  Dims list_;
  bool all_ = true;
};

enum class NanPolicy : uint8_t { kPropagate, kOmit, kRaise };

using Number = std::variant<int64_t, uint64_t, double, std::complex<double>>;

// The one element of an array on the CPU. `name` is the argument that an error blames.
Number number_in(const View& array, std::string_view name);

struct Options {
  Axes axes = {};
  bool keepdims = false;
  // The type of the result, or of the values beside indices. A wider one widens the arithmetic too;
  // the input is never rounded first.
  std::optional<DType> dtype = {};
  // cuDNN's way to name the axes, in place of `axes`: each size is the input's or 1.
  std::optional<std::span<const int64_t>> out_shape = {};
  std::optional<View> where = {};  // bools or integers, broadcast to x: 0 skips an element
  NanPolicy nan_policy = NanPolicy::kPropagate;
  double correction = 0;      // var and std divide by n - correction
  bool exact = false;         // sum, mean and the norms add without rounding, in any order
  bool invert_where = false;  // `where` marks the elements to skip, as a mask of missing ones does
  std::optional<View> weights = {};  // of sum and mean: real numbers, broadcast to x

  // With `by` or `offsets`, the lowest reduced axis stays, and has an entry for each group. That is
  // the result of the plain call on the group's elements.
  std::optional<View> by = {};  // an id for each reduced position; a negative one is in no group
  std::optional<int64_t> groups = {};     // how many; by default, the greatest id plus 1
  std::optional<View> offsets = {};       // n + 1 positions along one axis, which bound n runs
  std::optional<Number> fill_value = {};  // for the values of a group in which nothing was left

  // The type of the indices of a search: int64, int32 or uint32. By default it is that of the view
  // that reduce_into() writes them to, and otherwise int64.
  std::optional<DType> index_dtype = {};

  bool is_grouped() const { return by || offsets; }
};

// What a call returns. They throw if the call would be refused for its types or axes.
DType result_dtype(Op op, DType input, const Options& options = {}, size_t result = 0);
Dims result_shape(std::span<const int64_t> input, const Options& options = {});

// How many groups the options ask for. Given `by` without `groups`, this reads the ids, as
// result_shape() then does.
int64_t group_count(const Options& options, const Context& context = {});

// Writes into one view per result, each of exactly the result's dtype and shape. They may be
// strided and may overlap x. A call that throws writes nothing.
void reduce_into(Op op, const View& x, std::span<const MutableView> outs,
                 const Options& options = {}, const Context& context = {});

// For an operation with one result. As a template, it leaves `{}` to mean an empty span.
template <class = void>
void reduce_into(Op op, const View& x, const MutableView& out, const Options& options = {},
                 const Context& context = {}) {
  reduce_into(op, x, std::span(&out, 1), options, context);
}

// The most that reduce_into() asks of the context's allocator, whatever the elements and outputs
// are. It is the sum of all requests with their padding, so the allocator need never free. It reads
// no element but the ids of `by` without `groups`, and takes null for data that is not there yet.
size_t scratch_size(Op op, const View& x, const Options& options = {}, const Context& context = {});

// For an operation with one result.
Tensor reduce(Op op, const View& x, const Options& options = {}, const Context& context = {});

// One number for all the elements of a collection; see collection.h.
Tensor reduce(Op op, std::span<const View> tensors, const Options& options = {},
              const Context& context = {});

// One line that names the route, kernel, loader and threads that the call would use. It checks the
// arguments as the call would, but reads no element. The wording may change in any release.
std::string explain(Op op, const View& x, const Options& options = {}, const Context& context = {});

// sum(x, options, context) is reduce(Op::kSum, x, options, context), and so on.
template <Op kOp>
struct Reduction {
  Tensor operator()(const View& x, const Options& options = {}, const Context& context = {}) const {
    return reduce(kOp, x, options, context);
  }
  Tensor operator()(std::span<const View> tensors, const Options& options = {},
                    const Context& context = {}) const {
    return reduce(kOp, tensors, options, context);
  }
};

struct MinMax {
  Tensor min, max;
};

struct Found {
  Tensor values, indices;
};

// The float64 members describe the finite elements; for complex input, their magnitudes.
struct Stats {
  Tensor count, nan_count, inf_count, zero_count, first_nonfinite;  // int64
  Tensor min, max, absmax, mean, stddev, norm2;                     // float64
};

MinMax minmax(const View& x, const Options& options = {}, const Context& context = {});

// For an operation that gives values and indices.
Found reduce_with_index(Op op, const View& x, const Options& options = {},
                        const Context& context = {});

// max_with_index(x) is reduce_with_index(Op::kMaxWithIndex, x), and so on.
template <Op kOp>
struct WithIndex {
  Found operator()(const View& x, const Options& options = {}, const Context& context = {}) const {
    return reduce_with_index(kOp, x, options, context);
  }
};

// Takes no dtype or nan_policy. An element that `where` skips is in none of the counts.
Stats stats(const View& x, const Options& options = {}, const Context& context = {});

}  // namespace tenfold

// It names each operation, and so comes last.
#include "tenfold/generated/reductions.h"
