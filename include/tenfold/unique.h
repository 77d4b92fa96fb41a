// The distinct elements or slices of a tensor.
#pragma once

#include <optional>

#include "tenfold/context.h"
#include "tenfold/tensor.h"
#include "tenfold/view.h"

namespace tenfold {

enum class UniqueOrder : uint8_t { kSorted, kFirst };

struct UniqueOptions {
  bool return_index = false;
  bool return_inverse = false;
  bool return_counts = false;
  std::optional<int64_t> axis = {};  // compares whole slices along it, in place of elements
  bool equal_nan = true;             // as in NumPy, a slice that holds a NaN equals no other
  UniqueOrder order = UniqueOrder::kSorted;
};

// The last three are int64, and set only if asked for.
struct Unique {
  Tensor values;
  std::optional<Tensor> index;    // where each value first occurs
  std::optional<Tensor> inverse;  // which value each element or slice is
  std::optional<Tensor> counts;
};

// As numpy.unique. Zeros are equal, NaNs sort last, and a value has its first occurrence's bits.
// On a CUDA device it waits once, to learn the size of the results.
Unique unique(const View& x, const UniqueOptions& options = {}, const Context& context = {});

struct UniqueIndicesOptions {
  bool compute_count = false;
  bool compute_inverse_indices = false;
};

// All but `length` are as long as the input.
struct UniqueIndices {
  Tensor unique;                    // sorted, then zeros
  Tensor length;                    // int32 of shape [1]: how many are distinct
  std::optional<Tensor> counts;     // int32, then zeros
  std::optional<Tensor> positions;  // int32: the stable argsort
};

// As FBGEMM's get_unique_indices_with_inverse, for up to 2^31 - 1 ids of type int32 or int64.
// `max_indices` is a hint, and changes no result. On a CUDA device it only queues the work.
UniqueIndices get_unique_indices(const View& linear_indices, int64_t max_indices,
                                 const UniqueIndicesOptions& options = {},
                                 const Context& context = {});

// For the tests and the Python extension; not part of the API.
namespace detail {

enum class UniqueStrategy : uint8_t { kAutomatic, kTable, kHash, kSort };

// Steers the CPU back end. Nothing here changes a result.
struct UniqueTuning {
  UniqueStrategy strategy = UniqueStrategy::kAutomatic;  // the call leaves here the one that ran
  int64_t grain = 16384;                                 // items that are worth a thread
};

Unique unique(const View& x, const UniqueOptions& options, const Context& context,
              UniqueTuning& tuning);
UniqueIndices get_unique_indices(const View& linear_indices, const UniqueIndicesOptions& options,
                                 const Context& context, UniqueTuning& tuning);

// Queues a copy into memory that a framework owns, on the same GPU.
void copy_on_device(void* to, const Tensor& from, const Context& context);

}  // namespace detail
}  // namespace tenfold
