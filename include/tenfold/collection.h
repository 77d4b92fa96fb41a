// Many tensors in one call. They may have any shapes and dtypes, but lie on one device.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tenfold/error.h"
#include "tenfold/reduce.h"

namespace tenfold {

// An error that one of the tensors has caused. Its message begins with `tensors[3]: `.
class MemberError : public Error {
 public:
  MemberError(size_t member, const Error& cause);

  size_t member() const noexcept { return member_; }
  std::string_view problem() const noexcept;  // the rest of the message

 private:
  size_t member_;
};

// Reduces each tensor whole, with the bits of the single call. The results of the first tensor come
// first. Of the options, it takes keepdims, dtype, nan_policy, correction and exact.
std::vector<Tensor> each(Op op, std::span<const View> tensors, const Options& options = {},
                         const Context& context = {});

std::vector<std::string> each_fingerprint(std::span<const View> tensors, uint64_t seed = 0,
                                          const Context& context = {});

// Whether reduce() gives one number for a collection: it does for sum, mean, min, max, absmax,
// norm1, norm2, any, all, count_nonzero and count. Sums, means and norms are then exact, so the
// number depends on neither the tensors' order nor how they are cut up. Of the options, it takes
// dtype, nan_policy and exact.
bool has_total(Op op);

// The type of that number. A float is float32 if every tensor is a float of at most 32 bits.
DType result_dtype(Op op, std::span<const View> tensors, const Options& options = {});

// For the Python extension; not part of the API.
namespace detail {

// Throws if an option is given that only one array can take.
void check_collection(const Options& options);

// Here `outs` are dense and new, and have the types and shapes of the results.
void each_into(Op op, std::span<const View> tensors, std::span<const MutableView> outs,
               const Options& options, const Context& context);
void total_into(Op op, std::span<const View> tensors, const MutableView& out,
                const Options& options, const Context& context);

// One process's share of a norm1 or norm2 that will be rounded to `dtype`. Unless it is found
// `exactly`, which is slow, it holds bounds on its sum.
using NormShare = std::vector<uint32_t>;
NormShare share_of_norm(Op op, std::span<const View> tensors, DType dtype, bool exactly,
                        const Context& context);
// A float64 whose cast to `dtype` is the norm. Empty if the bounds are too wide to tell.
std::optional<double> join_shares(Op op, std::span<const NormShare> shares, DType dtype);

}  // namespace detail
}  // namespace tenfold
