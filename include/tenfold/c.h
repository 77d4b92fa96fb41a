// The C ABI, for C99 and later, C++ and foreign function interfaces. docs/c.md has its rules:
//
// - Every number here is permanent.
// - A struct begins with its size: set that to sizeof, and zero the fields that you do not use.
//   Zero is always the default, and a null `options` or `context` has all the defaults.
// - A function that fails returns a status other than TENFOLD_OK, and has written nothing.
#ifndef TENFOLD_C_H_
#define TENFOLD_C_H_

#include <stddef.h>
#include <stdint.h>

#include "generated/c_operations.h"

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-use-using)

// Errors

typedef int32_t tenfold_status;
enum {
  TENFOLD_OK = 0,
  TENFOLD_INVALID_VALUE = 1,
  TENFOLD_INVALID_AXIS = 2,  // out of range; a repeated axis is an invalid value
  TENFOLD_INVALID_TYPE = 3,
  TENFOLD_UNSUPPORTED_DEVICE = 4,
  TENFOLD_OUT_OF_MEMORY = 5,
  TENFOLD_DEVICE_FAILURE = 6,
  TENFOLD_UNEXPECTED = -1
};

// The message of this thread's last failed call, or "". The next failure overwrites it.
const char* tenfold_last_error(void);

// Views

enum { TENFOLD_MAX_RANK = 64, TENFOLD_MAX_RESULTS = 11 };

typedef int32_t tenfold_dtype;
enum {
  TENFOLD_BOOL = 0,
  TENFOLD_INT8 = 1,
  TENFOLD_INT16 = 2,
  TENFOLD_INT32 = 3,
  TENFOLD_INT64 = 4,
  TENFOLD_UINT8 = 5,
  TENFOLD_UINT16 = 6,
  TENFOLD_UINT32 = 7,
  TENFOLD_UINT64 = 8,
  TENFOLD_FLOAT8_E4M3FN = 9,
  TENFOLD_FLOAT8_E5M2 = 10,
  TENFOLD_FLOAT16 = 11,
  TENFOLD_BFLOAT16 = 12,
  TENFOLD_FLOAT32 = 13,
  TENFOLD_FLOAT64 = 14,
  TENFOLD_COMPLEX64 = 15,
  TENFOLD_COMPLEX128 = 16
};

// Null, and 0 bytes, if there is no such dtype.
const char* tenfold_dtype_name(tenfold_dtype dtype);
size_t tenfold_dtype_size(tenfold_dtype dtype);

// The numbers are DLPack's. 0 means the CPU too.
typedef int32_t tenfold_device_type;
enum { TENFOLD_CPU = 1, TENFOLD_CUDA = 2, TENFOLD_SYCL = 14 };

// A tensor in someone else's memory.
typedef struct tenfold_view {
  size_t struct_size;
  const void* data;
  const int64_t* shape;         // `rank` sizes
  const int64_t* byte_strides;  // `rank` strides, or null for row-major order
  int32_t rank;
  tenfold_dtype dtype;
  tenfold_device_type device_type;
  int32_t device_index;
} tenfold_view;

typedef struct tenfold_mutable_view {
  size_t struct_size;
  void* data;
  const int64_t* shape;
  const int64_t* byte_strides;
  int32_t rank;
  tenfold_dtype dtype;
  tenfold_device_type device_type;
  int32_t device_index;
} tenfold_mutable_view;

// Where and with what a call runs

typedef void (*tenfold_task)(void* closure, int index);

typedef struct tenfold_context {
  size_t struct_size;
  int32_t threads;  // at most this many; 0 means `concurrency`, or tenfold_get_num_threads()

  // The host's thread pool. `run` calls task(closure, i) once for each i in [0, count), in any
  // order and on any threads, and returns when all have ended. Tasks do not wait for each other.
  int32_t concurrency;  // how many tasks it can run at once
  void (*run)(void* executor, int count, tenfold_task task, void* closure);
  void* executor;

  // The host's memory; for data on a device, that device's, in the stream's order. `bytes` is a
  // positive multiple of `alignment`. `allocate` returns null if it fails.
  void* (*allocate)(void* allocator, size_t bytes, size_t alignment);
  void (*deallocate)(void* allocator, void* data, size_t bytes, size_t alignment);
  void* allocator;

  const char* isa;  // caps the instruction set, as TENFOLD_ISA does
  void* stream;     // for data on a device: a cudaStream_t, or a sycl::queue's address
} tenfold_context;

const char* tenfold_version(void);
int tenfold_has_back_end(tenfold_device_type type);
tenfold_status tenfold_active_isa(const tenfold_context* context, const char** name);
tenfold_status tenfold_get_num_threads(int32_t* threads);
tenfold_status tenfold_set_num_threads(int32_t threads);

// Results that own their memory

// Row-major. The allocator and the stream of the call that made it must outlive it.
typedef struct tenfold_tensor tenfold_tensor;

// Set view->struct_size first. What the view points to lasts until the tensor is freed.
tenfold_status tenfold_tensor_view(const tenfold_tensor* tensor, tenfold_view* view);
// A copy on the CPU. It waits for the stream.
tenfold_status tenfold_tensor_to_host(const tenfold_tensor* tensor, tenfold_tensor** copy);
// Like the other functions that free, it takes null.
void tenfold_tensor_free(tenfold_tensor* tensor);

// Reductions and hashes

typedef int32_t tenfold_op;  // such as TENFOLD_SUM; generated/c_operations.h lists them

// The strings last as long as the process.
typedef struct tenfold_op_info {
  size_t struct_size;
  const char* name;
  const char* cudnn_mode;  // "" if cuDNN has none
  const char* summary;
  int32_t result_count;
  int32_t configurable;  // whether it takes all of dtype, where and nan_policy
} tenfold_op_info;

// The operations are numbered from 0 to one less than this.
int32_t tenfold_op_count(void);
// Set info->struct_size first.
tenfold_status tenfold_describe_op(tenfold_op op, tenfold_op_info* info);
// Whether it takes the option of this name: "dtype", "where", "nan_policy", "correction" or
// "exact".
tenfold_status tenfold_op_takes(tenfold_op op, const char* option, int32_t* takes);
// By its name, or by its cuDNN mode's in any case.
tenfold_status tenfold_op_named(const char* name, tenfold_op* op);

typedef int32_t tenfold_nan_policy;
enum { TENFOLD_NAN_PROPAGATE = 0, TENFOLD_NAN_OMIT = 1, TENFOLD_NAN_RAISE = 2 };

typedef struct tenfold_options {
  size_t struct_size;
  const int64_t* axes;  // null for all; otherwise `axis_count` of them, and so maybe none
  int32_t axis_count;
  int32_t keepdims;
  const int64_t* out_shape;   // in place of `axes`: a size for each of x's, the same or 1
  const tenfold_view* where;  // bools or integers, broadcast to x: 0 skips an element
  int32_t has_dtype;
  tenfold_dtype dtype;  // of the result, or of the values beside indices
  tenfold_nan_policy nan_policy;
  int32_t exact;                // sum and mean are correctly rounded
  double correction;            // var and std divide by n - correction
  const tenfold_view* weights;  // of sum and mean: real numbers, broadcast to x
  // With `by` or `offsets`, the lowest reduced axis stays, and has an entry for each group.
  const tenfold_view* by;  // an id for each reduced position; a negative one is in no group
  const int64_t* groups;  // how many; null for the greatest id plus 1, which takes a pass over them
  const tenfold_view* offsets;  // n + 1 positions along one axis, which bound n runs
  // One number on the CPU, of any dtype, for the values of a group in which nothing was left.
  const tenfold_view* fill_value;
  // Of a search's indices: TENFOLD_INT64, TENFOLD_INT32 or TENFOLD_UINT32. By default it is that of
  // the view that tenfold_reduce_into writes them to, and otherwise TENFOLD_INT64.
  int32_t has_index_dtype;
  tenfold_dtype index_dtype;
} tenfold_options;

// What a call returns. `result` counts from 0, and `shape` needs room for `input_rank` sizes.
tenfold_status tenfold_result_name(tenfold_op op, int32_t result, const char** name);
tenfold_status tenfold_result_dtype(tenfold_op op, tenfold_dtype input,
                                    const tenfold_options* options, int32_t result,
                                    tenfold_dtype* dtype);
tenfold_status tenfold_result_shape(const int64_t* input_shape, int32_t input_rank,
                                    const tenfold_options* options, int64_t* shape, int32_t* rank);

// Writes into one view per result, each of exactly the result's dtype and shape. They may be
// strided and may overlap x.
tenfold_status tenfold_reduce_into(tenfold_op op, const tenfold_view* x,
                                   const tenfold_mutable_view* outs, int32_t out_count,
                                   const tenfold_options* options, const tenfold_context* context);

// The most that tenfold_reduce_into asks of the context's allocator, whatever the elements and
// outputs are: the sum of all requests, with their padding. Data that is not there yet may be null.
tenfold_status tenfold_scratch_size(tenfold_op op, const tenfold_view* x,
                                    const tenfold_options* options, const tenfold_context* context,
                                    size_t* bytes);

// Makes one tensor per result.
tenfold_status tenfold_reduce(tenfold_op op, const tenfold_view* x, const tenfold_options* options,
                              const tenfold_context* context, tenfold_tensor** results,
                              int32_t result_count);

// One line that names the route, kernel, loader and threads that the call would use. It reads no
// element. The line ends in a zero, and is cut short if it does not fit.
enum { TENFOLD_EXPLANATION_SIZE = 512 };
tenfold_status tenfold_explain(tenfold_op op, const tenfold_view* x, const tenfold_options* options,
                               const tenfold_context* context, char text[TENFOLD_EXPLANATION_SIZE]);

// Fingerprints

// Of "tf1:", 16 hex digits and a terminating zero.
enum { TENFOLD_FINGERPRINT_SIZE = 21 };

tenfold_status tenfold_fingerprint(const tenfold_view* x, uint64_t seed,
                                   const tenfold_context* context,
                                   char text[TENFOLD_FINGERPRINT_SIZE]);

// Builds the same string from blocks, in any order. It serves one thread at a time.
typedef struct tenfold_shards tenfold_shards;

tenfold_status tenfold_shards_create(const int64_t* shape, int32_t rank, tenfold_dtype dtype,
                                     uint64_t seed, tenfold_shards** shards);
// For a type that tenfold lacks. Blocks are flat uint8 runs of its `byte_count` bytes.
tenfold_status tenfold_shards_create_of_bytes(const int64_t* shape, int32_t rank,
                                              const char* dtype_name, int64_t byte_count,
                                              uint64_t seed, tenfold_shards** shards);
void tenfold_shards_free(tenfold_shards* shards);

// Adds a rectangular block, whose corner has a position for each of its axes, or a flat run. A
// block of another dtype is refused, unless `cast` rounds it on the fly.
tenfold_status tenfold_shards_add_block(tenfold_shards* shards, const tenfold_view* block,
                                        const int64_t* corner, int cast,
                                        const tenfold_context* context);
tenfold_status tenfold_shards_add_run(tenfold_shards* shards, const tenfold_view* block,
                                      int64_t offset, int cast, const tenfold_context* context);
// Fails unless the other has the same type, shape and seed.
tenfold_status tenfold_shards_merge(tenfold_shards* shards, const tenfold_shards* other);

// The blocks added so far as plain numbers, which another process can add to its own.
enum { TENFOLD_SHARE_WORDS = 3 };
tenfold_status tenfold_shards_get_share(const tenfold_shards* shards,
                                        uint64_t share[TENFOLD_SHARE_WORDS]);
tenfold_status tenfold_shards_add_share(tenfold_shards* shards,
                                        const uint64_t share[TENFOLD_SHARE_WORDS]);

// Fails unless each element was added once.
tenfold_status tenfold_shards_hexdigest(const tenfold_shards* shards,
                                        char text[TENFOLD_FINGERPRINT_SIZE]);

// Unique

typedef int32_t tenfold_unique_order;
enum { TENFOLD_ORDER_SORTED = 0, TENFOLD_ORDER_FIRST = 1 };

typedef struct tenfold_unique_options {
  size_t struct_size;
  int32_t has_axis;
  int32_t axis;           // compares whole slices along it, in place of elements
  int32_t distinct_nans;  // NumPy's equal_nan=False
  tenfold_unique_order order;
} tenfold_unique_options;

// As numpy.unique. `index`, `inverse` and `counts` are int64, and computed unless they are null.
tenfold_status tenfold_unique(const tenfold_view* x, const tenfold_unique_options* options,
                              const tenfold_context* context, tenfold_tensor** values,
                              tenfold_tensor** index, tenfold_tensor** inverse,
                              tenfold_tensor** counts);

// As FBGEMM's get_unique_indices_with_inverse. `counts` and `positions` may be null.
tenfold_status tenfold_get_unique_indices(const tenfold_view* linear_indices, int64_t max_indices,
                                          const tenfold_context* context, tenfold_tensor** unique,
                                          tenfold_tensor** length, tenfold_tensor** counts,
                                          tenfold_tensor** positions);

// Sparse intersection

typedef struct tenfold_coo {
  size_t struct_size;
  const tenfold_view* indices;  // [sparse_dim, nnz], of int32 or int64
  const tenfold_view* values;   // [nnz, dense sizes...]
  const int64_t* shape;         // the sparse sizes, then the dense ones
  int32_t rank;
  int32_t row_count;  // if not 0, `indices` is this many views: an [nnz] for each sparse dimension
} tenfold_coo;

typedef struct tenfold_sparse_options {
  size_t struct_size;
  const tenfold_view* a_hash;  // the first operand's hashed indices, to skip that work
  const tenfold_view* b_hash;
  int32_t has_dtype;
  tenfold_dtype dtype;  // what the values are cast to, once duplicates are summed
} tenfold_sparse_options;

// Fails unless the parts fit together and every index is in range.
tenfold_status tenfold_sparse_check(const tenfold_coo* a, const tenfold_context* context);
// Each entry's row-major offset, as int64.
tenfold_status tenfold_sparse_hash_indices(const tenfold_coo* a, const tenfold_context* context,
                                           tenfold_tensor** hashes);
// The int64 positions of every pair of entries with equal indices.
tenfold_status tenfold_sparse_intersect(const tenfold_coo* a, const tenfold_coo* b,
                                        const tenfold_sparse_options* options,
                                        const tenfold_context* context,
                                        tenfold_tensor** a_positions, tenfold_tensor** b_positions);

// These give a coalesced tensor, with the operands' sparse sizes and the dense sizes of `values`.
tenfold_status tenfold_sparse_coalesce(const tenfold_coo* a, const tenfold_context* context,
                                       tenfold_tensor** indices, tenfold_tensor** values);
tenfold_status tenfold_sparse_multiply(const tenfold_coo* a, const tenfold_coo* b,
                                       const tenfold_sparse_options* options,
                                       const tenfold_context* context, tenfold_tensor** indices,
                                       tenfold_tensor** values);
tenfold_status tenfold_sparse_multiply_dense(const tenfold_coo* a, const tenfold_view* b,
                                             const tenfold_sparse_options* options,
                                             const tenfold_context* context,
                                             tenfold_tensor** indices, tenfold_tensor** values);
tenfold_status tenfold_sparse_mask(const tenfold_coo* x, const tenfold_coo* pattern,
                                   const tenfold_sparse_options* options,
                                   const tenfold_context* context, tenfold_tensor** indices,
                                   tenfold_tensor** values);
tenfold_status tenfold_sparse_mask_dense(const tenfold_view* x, const tenfold_coo* pattern,
                                         const tenfold_sparse_options* options,
                                         const tenfold_context* context, tenfold_tensor** indices,
                                         tenfold_tensor** values);

// The values of both operands at the indices that they share, for a kernel of your own.
// `distributive` pairs duplicates instead of summing them.
tenfold_status tenfold_sparse_align(const tenfold_coo* a, const tenfold_coo* b, int distributive,
                                    const tenfold_sparse_options* options,
                                    const tenfold_context* context, tenfold_tensor** indices,
                                    tenfold_tensor** a_values, tenfold_tensor** b_values);

// Selection, as tenfold/select.h describes it. Of the options, these take `where` and `nan_policy`,
// and the quantiles also `axes` and `keepdims`.

tenfold_status tenfold_top_k(const tenfold_view* x, int64_t k, int64_t axis, int smallest,
                             const tenfold_options* options, const tenfold_context* context,
                             tenfold_tensor** values, tenfold_tensor** indices);

typedef int32_t tenfold_quantile_method;
enum {
  TENFOLD_METHOD_LINEAR = 0,
  TENFOLD_METHOD_LOWER = 1,
  TENFOLD_METHOD_HIGHER = 2,
  TENFOLD_METHOD_NEAREST = 3,
  TENFOLD_METHOD_MIDPOINT = 4,
};

// The result has a first axis with an entry for each q.
tenfold_status tenfold_quantile(const tenfold_view* x, const double* q, int64_t q_count,
                                tenfold_quantile_method method, const tenfold_options* options,
                                const tenfold_context* context, tenfold_tensor** result);
tenfold_status tenfold_median(const tenfold_view* x, tenfold_quantile_method method,
                              const tenfold_options* options, const tenfold_context* context,
                              tenfold_tensor** result);

// Compares a with the reference b, as tenfold/compare.h describes it. Of the options, it takes
// `axes` and `keepdims`. It fills an array of TENFOLD_COMPARISON_FIELDS handles, in this order.

enum {
  TENFOLD_COMPARED_COUNT = 0,
  TENFOLD_MISMATCH_COUNT = 1,
  TENFOLD_FIRST_MISMATCH = 2,
  TENFOLD_MAX_ABS = 3,
  TENFOLD_MAX_ABS_INDEX = 4,
  TENFOLD_MAX_REL = 5,
  TENFOLD_MAX_REL_INDEX = 6,
  TENFOLD_REL_L2 = 7,
  TENFOLD_COSINE = 8,
  TENFOLD_FLUSHED_COUNT = 9,
  TENFOLD_COMPARISON_FIELDS = 10,
};

tenfold_status tenfold_compare(const tenfold_view* a, const tenfold_view* b, double rtol,
                               double atol, int equal_nan, const tenfold_options* options,
                               const tenfold_context* context, tenfold_tensor** fields);

// The parts of a whole model, as tenfold/model.h describes them. `bias`, `mask`, `scale` and
// `weight` may be null.

tenfold_status tenfold_matmul(const tenfold_view* a, const tenfold_view* b,
                              const tenfold_view* bias, const tenfold_context* context,
                              tenfold_tensor** result);
tenfold_status tenfold_attention(const tenfold_view* q, const tenfold_view* k,
                                 const tenfold_view* v, const tenfold_view* mask, int causal,
                                 const double* scale, const tenfold_context* context,
                                 tenfold_tensor** result);
tenfold_status tenfold_softmax(const tenfold_view* x, int64_t axis, const tenfold_context* context,
                               tenfold_tensor** result);
tenfold_status tenfold_log_softmax(const tenfold_view* x, int64_t axis,
                                   const tenfold_context* context, tenfold_tensor** result);
tenfold_status tenfold_token_logprobs(const tenfold_view* logits, const tenfold_view* ids,
                                      const tenfold_context* context, tenfold_tensor** result);
tenfold_status tenfold_entropy(const tenfold_view* logits, const tenfold_context* context,
                               tenfold_tensor** result);
tenfold_status tenfold_rms_norm(const tenfold_view* x, const tenfold_view* weight, double eps,
                                const tenfold_context* context, tenfold_tensor** result);
tenfold_status tenfold_layer_norm(const tenfold_view* x, const tenfold_view* weight,
                                  const tenfold_view* bias, double eps,
                                  const tenfold_context* context, tenfold_tensor** result);

typedef int32_t tenfold_function;
enum {
  TENFOLD_EXP = 0,
  TENFOLD_EXPM1 = 1,
  TENFOLD_LOG = 2,
  TENFOLD_LOG1P = 3,
  TENFOLD_LOG2 = 4,
  TENFOLD_SQRT = 5,
  TENFOLD_RSQRT = 6,
  TENFOLD_SIN = 7,
  TENFOLD_COS = 8,
  TENFOLD_TANH = 9,
  TENFOLD_ERF = 10,
  TENFOLD_SIGMOID = 11,
  TENFOLD_SILU = 12,
  TENFOLD_GELU = 13,
  TENFOLD_GELU_TANH = 14,
};

tenfold_status tenfold_elementwise(tenfold_function function, const tenfold_view* x,
                                   const tenfold_context* context, tenfold_tensor** result);
tenfold_status tenfold_pow(const tenfold_view* x, const tenfold_view* y,
                           const tenfold_context* context, tenfold_tensor** result);

// MLIR

enum { TENFOLD_DYNAMIC = -1 };  // a size that is known only at run time

// A torch-dialect module for the CPU. `permutation` is null, or the order of the logical axes in
// the argument. Of the options it takes axes, keepdims, out_shape, dtype and nan_policy.
tenfold_status tenfold_mlir_emit(tenfold_op op, tenfold_dtype dtype, const int64_t* shape,
                                 int32_t rank, const int64_t* permutation,
                                 const tenfold_options* options, char** text);
// The same for a `target`: "cpu", "cuda" or "vulkan".
tenfold_status tenfold_mlir_emit_for(const char* target, tenfold_op op, tenfold_dtype dtype,
                                     const int64_t* shape, int32_t rank, const int64_t* permutation,
                                     const tenfold_options* options, char** text);
void tenfold_mlir_free(char* text);

// NOLINTEND(modernize-use-using)

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // TENFOLD_C_H_
