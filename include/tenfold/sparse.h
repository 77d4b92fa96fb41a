// The entries that two sparse tensors share, and arithmetic on them.
//
// Operands may be in any order, and duplicates mean their sum. Results are coalesced, and keep
// explicit zeros. Entries that are not stored take no part, even against a NaN.
#pragma once

#include <optional>
#include <variant>

#include "tenfold/context.h"
#include "tenfold/tensor.h"
#include "tenfold/view.h"

namespace tenfold::sparse {

struct Coo {
  View indices = {};                    // [sparse_dim, nnz], of int32 or int64
  View values = {};                     // [nnz, dense sizes...]
  std::span<const int64_t> shape = {};  // the sparse sizes, then the dense ones
  std::span<const View> rows = {};      // in place of `indices`: an [nnz] for each sparse dimension
};

struct CooTensor {
  operator Coo() const { return {indices, values, shape}; }

  Tensor indices;
  Tensor values;
  Dims shape;
};

// A CSR matrix, or with `by_columns` a CSC one. Its rows, or its columns, are called lines.
struct Compressed {
  View offsets = {};                    // [lines + 1], which rise from 0 to nnz
  View inner_indices = {};              // [nnz]: each entry's place in its line
  View values = {};                     // [nnz, dense sizes...]
  std::span<const int64_t> shape = {};  // the numbers of rows and columns, then the dense sizes
  bool by_columns = false;
};

struct CompressedTensor {
  operator Compressed() const { return {offsets, inner_indices, values, shape, by_columns}; }

  Tensor offsets;
  Tensor inner_indices;
  Tensor values;
  Dims shape;
  bool by_columns;
};

struct Options {
  std::optional<View> a_hash = {};  // hash_indices() of the first operand, to skip that work
  std::optional<View> b_hash = {};
  std::optional<DType> dtype = {};  // what the values are cast to, once duplicates are summed
  bool distributive = false;        // align() and apply() pair duplicates instead of summing them
};

// Throws unless the parts fit together and every index is in range.
void check(const Coo& a, const Context& context = {});

// Sorts the entries by index, and sums duplicates in stored order.
CooTensor coalesce(const Coo& a, const Context& context = {});

// Each entry's row-major offset, as int64. Throws if the sparse shape has more than 2^63 cells.
Tensor hash_indices(const Coo& a, const Context& context = {});

// The entries stored in both. A dense operand is broadcast. Dtypes promote as in NumPy.
CooTensor multiply(const Coo& a, const Coo& b, const Options& options = {},
                   const Context& context = {});
CooTensor multiply(const Coo& a, const View& b, const Options& options = {},
                   const Context& context = {});

// `x` at every index stored in `pattern`, zeros included.
CooTensor mask(const Coo& x, const Coo& pattern, const Options& options = {},
               const Context& context = {});
CooTensor mask(const View& x, const Coo& pattern, const Options& options = {},
               const Context& context = {});

struct Positions {
  Tensor a;  // int64
  Tensor b;
};

// Every pair of entries with equal indices: by index, then by position in a, then in b.
Positions intersect(const Coo& a, const Coo& b, const Options& options = {},
                    const Context& context = {});

struct Aligned {
  CooTensor a;
  Tensor b_values;  // of the same shape as a's
};

// The values of both operands at the indices that they share.
Aligned align(const Coo& a, const Coo& b, const Options& options = {}, const Context& context = {});

// op(T, T) on the matched values, on the calling thread. For data on a device, use align().
template <class T, class Op>
CooTensor apply(Op op, const Coo& a, const Coo& b, Options options = {},
                const Context& context = {}) {
  using Result = std::remove_cvref_t<std::invoke_result_t<Op&, T, T>>;
  options.dtype = dtype_of<T>();
  Aligned matched = align(a, b, options, context);
  Tensor results(dtype_of<Result>(), matched.b_values.shape(), context.allocator);
  std::ranges::transform(matched.a.values.values<T>(), matched.b_values.values<T>(),
                         static_cast<Result*>(results.data()), op);
  matched.a.values = std::move(results);
  return options.distributive ? coalesce(matched.a, context) : std::move(matched.a);
}

// The same for compressed operands. A result has the form of the first one.
void check(const Compressed& a, const Context& context = {});
CompressedTensor coalesce(const Compressed& a, const Context& context = {});
CompressedTensor multiply(const Compressed& a, const Compressed& b, const Options& options = {},
                          const Context& context = {});
CompressedTensor multiply(const Compressed& a, const View& b, const Options& options = {},
                          const Context& context = {});
CompressedTensor mask(const Compressed& x, const Compressed& pattern, const Options& options = {},
                      const Context& context = {});
CompressedTensor mask(const View& x, const Compressed& pattern, const Options& options = {},
                      const Context& context = {});
Positions intersect(const Compressed& a, const Compressed& b, const Options& options = {},
                    const Context& context = {});

// For the bindings and the tests; not part of the API.
namespace detail {

enum class Task : uint8_t { kCheck, kHash, kCoalesce, kIntersect, kMultiply, kMask, kAlign };
enum class Strategy : uint8_t { kAutomatic, kMerge, kGallop, kHash, kLines };

// Steers the CPU back end. Nothing here changes a result.
struct Tuning {
  Strategy strategy = Strategy::kAutomatic;  // a join leaves here the one that ran
  int64_t grain = 16384;                     // entries that are worth a thread
};

struct Call {
  // What errors call an operand.
  const char* name(size_t operand) const {
    if (task == Task::kMask) return operand == 0 ? "x" : "pattern";
    const bool is_new = task == Task::kCheck && !std::holds_alternative<Compressed>(operands[0]);
    return is_new ? "COO" : operand == 0 ? "a" : "b";
  }

  Task task;
  std::array<std::variant<std::monostate, Coo, Compressed, View>, 2> operands;
  Options options = {};
};

// `first` and `second` are values, positions or hashes. With `offsets`, the indices are inner ones.
struct Outcome {
  std::optional<Tensor> indices, first, second;
  Dims shape;
  std::optional<Tensor> offsets = {};
};

Outcome run(const Call& call, const Context& context, Tuning& tuning);

}  // namespace detail
}  // namespace tenfold::sparse
