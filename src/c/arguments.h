// C's arguments as those of the C++ API. `name` is the argument that an error blames.
#pragma once

#include "c/boundary.h"
#include "tenfold/reduce.h"

namespace tenfold::c {

Op to_op(tenfold_op op);
DType to_dtype(tenfold_dtype dtype, std::string_view name);
std::optional<DType> to_optional_dtype(int32_t has_dtype, tenfold_dtype dtype,
                                       std::string_view name = "dtype");

// Up to kMaxRank sizes, strides or axes.
std::span<const int64_t> to_span(const int64_t* values, int32_t count, std::string_view name);

View to_view(const tenfold_view* view, std::string_view name);
MutableView to_view(const tenfold_mutable_view* view, std::string_view name);
std::optional<View> to_optional_view(const tenfold_view* view, std::string_view name);

// `rank` is the input's, and so that of `out_shape`.
Options to_options(const tenfold_options* options, size_t rank);

// A context's callbacks, behind the interfaces that the C++ API takes.
class Host final : Executor, std::pmr::memory_resource {
 public:
  explicit Host(const tenfold_context* context);

  Context context();

 private:
  int concurrency() const override { return given_.concurrency; }
  void run(int count, tenfold_task task, void* closure) override;

  void* do_allocate(size_t bytes, size_t alignment) override;
  void do_deallocate(void* data, size_t bytes, size_t alignment) override;
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  tenfold_context given_;
};

// Whether any option is given besides axes, keepdims, where and nan_policy.
inline bool has_options_of_reductions(const Options& given) {
  return given.dtype || given.out_shape || given.correction != 0 || given.exact || given.weights ||
         given.is_grouped() || given.groups || given.fill_value;
}

}  // namespace tenfold::c
