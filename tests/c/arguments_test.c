// Bad arguments get a status and a message, and structs of other versions are understood.
#include <math.h>
#include <pthread.h>

#include "support.h"

#define REFUSED(name, call) FAILS(TENFOLD_INVALID_VALUE, name ":", call)

static const float kValues[] = {1, 2, 3, 4};
static const int64_t kShape[] = {2, 2};
static const tenfold_view kX = {.struct_size = sizeof kX,
                                .data = kValues,
                                .shape = kShape,
                                .rank = 2,
                                .dtype = TENFOLD_FLOAT32};

static float total;

// Also checks that a failure writes nothing.
static tenfold_status sum(const void* x, const void* options, const tenfold_context* context) {
  const tenfold_mutable_view out = out_of(&total, TENFOLD_FLOAT32, NULL, 0);
  total = -1;
  const tenfold_status status = tenfold_reduce_into(TENFOLD_SUM, x, &out, 1, options, context);
  EXPECT(status == TENFOLD_OK || total == -1);
  return status;
}

// The sum, with one field of an argument changed.
#define WITH_X(field, value) (x = kX, x.field = (value), sum(&x, NULL, NULL))
#define WITH_OPTIONS(...) \
  sum(&kX, &(tenfold_options){.struct_size = sizeof(tenfold_options), __VA_ARGS__}, NULL)
#define WITH_CONTEXT(...) \
  sum(&kX, NULL, &(tenfold_context){.struct_size = sizeof(tenfold_context), __VA_ARGS__})

static void test_views(void) {
  tenfold_view x;
  REFUSED("x", sum(NULL, NULL, NULL));
  REFUSED("x", WITH_X(data, NULL));
  REFUSED("x", WITH_X(shape, NULL));
  REFUSED("x", WITH_X(shape, DIMS(2, -2)));
  REFUSED("x", WITH_X(rank, -1));
  REFUSED("x", WITH_X(rank, TENFOLD_MAX_RANK + 1));
  FAILS(TENFOLD_INVALID_TYPE, "x:", WITH_X(dtype, -1));
  FAILS(TENFOLD_INVALID_TYPE, "x:", WITH_X(dtype, 256 + TENFOLD_FLOAT32));
  FAILS(TENFOLD_INVALID_TYPE, "out:", WITH_X(dtype, TENFOLD_INT32));
  FAILS(TENFOLD_UNSUPPORTED_DEVICE, "x:", WITH_X(device_type, 3));
  SUCCEEDS(WITH_X(device_type, TENFOLD_CPU));
  EXPECT(tenfold_dtype_name(-1) == NULL && tenfold_dtype_size(TENFOLD_COMPLEX128 + 1) == 0);
}

static void test_options_and_contexts(void) {
  FAILS(TENFOLD_INVALID_AXIS, "axis 2", WITH_OPTIONS(.axes = DIMS(2), .axis_count = 1));
  REFUSED("axis", WITH_OPTIONS(.axes = DIMS(0, -2), .axis_count = 2));
  REFUSED("axes", WITH_OPTIONS(.axis_count = 1));
  REFUSED("axes", WITH_OPTIONS(.axes = DIMS(0), .axis_count = -1));
  REFUSED("out_shape", WITH_OPTIONS(.out_shape = DIMS(1, 3)));
  REFUSED("nan_policy", WITH_OPTIONS(.nan_policy = 256));
  REFUSED("dtype", WITH_OPTIONS(.dtype = TENFOLD_FLOAT64));
  FAILS(TENFOLD_INVALID_TYPE, "dtype:", WITH_OPTIONS(.has_dtype = 1, .dtype = 256));
  FAILS(TENFOLD_INVALID_TYPE, "where:", WITH_OPTIONS(.where = &kX));

  const tenfold_view nan = VIEW(ARRAY(float, 1, NAN), TENFOLD_FLOAT32, 2);
  const tenfold_options raise = {.struct_size = sizeof raise, .nan_policy = TENFOLD_NAN_RAISE};
  REFUSED("x", sum(&nan, &raise, NULL));

  REFUSED("threads", WITH_CONTEXT(.threads = -1));
  REFUSED("run", WITH_CONTEXT(.concurrency = 2));
  REFUSED("allocate", WITH_CONTEXT(.allocator = &total));
  REFUSED("isa", WITH_CONTEXT(.isa = "mmx"));
  REFUSED("threads", tenfold_set_num_threads(0));
}

static void test_numbers_out_of_range(void) {
  tenfold_tensor* got[2] = {NULL, NULL};
  tenfold_dtype dtype = -1;
  tenfold_op op = -1;
  tenfold_shards* shards = NULL;
  const char* name = NULL;
  char* text = NULL;
  const tenfold_unique_options order = {.struct_size = sizeof order, .order = 256};
  const tenfold_unique_options axis = {.struct_size = sizeof axis, .axis = 1};
  const tenfold_coo rows = {sizeof rows, &kX, &kX, kShape, 2, TENFOLD_MAX_RANK + 1};
  REFUSED("op", tenfold_reduce(-1, &kX, NULL, NULL, got, 1));
  REFUSED("op", tenfold_reduce(256, &kX, NULL, NULL, got, 1));
  REFUSED("result_count", tenfold_reduce(TENFOLD_MINMAX, &kX, NULL, NULL, got, 1));
  REFUSED("out_count", tenfold_reduce_into(TENFOLD_SUM, &kX, NULL, 1000, NULL, NULL));
  REFUSED("result", tenfold_result_dtype(TENFOLD_SUM, TENFOLD_INT8, NULL, 1, &dtype));
  REFUSED("result", tenfold_result_name(TENFOLD_SUM, -1, &name));
  REFUSED("name", tenfold_op_named("median", &op));
  REFUSED("order", tenfold_unique(&kX, &order, NULL, got, NULL, NULL, NULL));
  REFUSED("axis", tenfold_unique(&kX, &axis, NULL, got, NULL, NULL, NULL));
  REFUSED("a.row_count", tenfold_sparse_check(&rows, NULL));
  REFUSED("byte_count", tenfold_shards_create_of_bytes(kShape, 2, "Q4_0", -1, 0, &shards));
  REFUSED("op", tenfold_mlir_emit(TENFOLD_STATS, TENFOLD_FLOAT32, kShape, 2, NULL, NULL, &text));
  EXPECT(!got[0] && !got[1] && dtype == -1 && op == -1 && !shards && !name && !text);
}

static void test_null_pointers(void) {
  tenfold_tensor* got = NULL;
  tenfold_shards* shards = NULL;
  tenfold_view view = kX;
  int32_t number = 0;
  int64_t shape[2];
  uint64_t share[TENFOLD_SHARE_WORDS];
  char text[TENFOLD_FINGERPRINT_SIZE];
  const tenfold_options keep = {.struct_size = sizeof keep, .keepdims = 1};
  const tenfold_coo empty = {.struct_size = sizeof empty};
  REFUSED("outs", tenfold_reduce_into(TENFOLD_SUM, &kX, NULL, 1, NULL, NULL));
  REFUSED("results", tenfold_reduce(TENFOLD_SUM, &kX, NULL, NULL, NULL, 1));
  REFUSED("info", tenfold_describe_op(TENFOLD_SUM, NULL));
  REFUSED("name", tenfold_op_named(NULL, &number));
  REFUSED("op", tenfold_op_named("sum", NULL));
  REFUSED("name", tenfold_result_name(TENFOLD_SUM, 0, NULL));
  REFUSED("dtype", tenfold_result_dtype(TENFOLD_SUM, TENFOLD_INT8, NULL, 0, NULL));
  REFUSED("input_shape", tenfold_result_shape(NULL, 2, NULL, shape, &number));
  REFUSED("shape", tenfold_result_shape(kShape, 2, &keep, NULL, &number));
  REFUSED("rank", tenfold_result_shape(kShape, 2, NULL, shape, NULL));
  REFUSED("name", tenfold_active_isa(NULL, NULL));
  REFUSED("threads", tenfold_get_num_threads(NULL));
  REFUSED("tensor", tenfold_tensor_view(NULL, &view));
  REFUSED("tensor", tenfold_tensor_to_host(NULL, &got));
  REFUSED("text", tenfold_fingerprint(&kX, 0, NULL, NULL));
  char* module = NULL;
  REFUSED("target", tenfold_mlir_emit_for(NULL, TENFOLD_SUM, TENFOLD_FLOAT32, kShape, 2, NULL, NULL,
                                          &module));
  REFUSED("text", tenfold_mlir_emit(TENFOLD_SUM, TENFOLD_FLOAT32, kShape, 2, NULL, NULL, NULL));
  REFUSED("values", tenfold_unique(&kX, NULL, NULL, NULL, &got, NULL, NULL));
  REFUSED("length", tenfold_get_unique_indices(&kX, 0, NULL, &got, NULL, NULL, NULL));
  REFUSED("a", tenfold_sparse_check(NULL, NULL));
  REFUSED("a.values", tenfold_sparse_check(&empty, NULL));
  REFUSED("hashes", tenfold_sparse_hash_indices(&empty, NULL, NULL));
  REFUSED("values", tenfold_sparse_coalesce(&empty, NULL, &got, NULL));
  REFUSED("b_positions", tenfold_sparse_intersect(&empty, &empty, NULL, NULL, &got, NULL));
  REFUSED("b_values", tenfold_sparse_align(&empty, &empty, 0, NULL, NULL, &got, &got, NULL));

  REFUSED("shards", tenfold_shards_create(kShape, 2, TENFOLD_FLOAT32, 0, NULL));
  REFUSED("dtype_name", tenfold_shards_create_of_bytes(kShape, 2, NULL, 4, 0, &shards));
  SUCCEEDS(tenfold_shards_create(kShape, 2, TENFOLD_FLOAT32, 0, &shards));
  REFUSED("corner", tenfold_shards_add_block(shards, &kX, NULL, 0, NULL));
  REFUSED("shards", tenfold_shards_add_run(NULL, &kX, 0, 0, NULL));
  REFUSED("other", tenfold_shards_merge(shards, NULL));
  REFUSED("shards", tenfold_shards_get_share(NULL, share));
  REFUSED("share", tenfold_shards_add_share(shards, NULL));
  REFUSED("shards", tenfold_shards_hexdigest(NULL, text));
  tenfold_shards_free(shards);

  tenfold_shards_free(NULL);
  tenfold_tensor_free(NULL);
  tenfold_mlir_free(NULL);
  EXPECT(got == NULL);
}

static void test_struct_sizes(void) {
  tenfold_view x;
  REFUSED("x", WITH_X(struct_size, 0));
  REFUSED("x", WITH_X(struct_size, sizeof x - 1));
  REFUSED("x", WITH_X(struct_size, (size_t)1 << 40));

  // What lies beyond an older struct is neither read nor written.
  tenfold_options older = {.struct_size = offsetof(tenfold_options, nan_policy), .nan_policy = 99};
  SUCCEEDS(sum(&kX, &older, NULL));
  EXPECT(total == 10);
  tenfold_op_info info = {.struct_size = offsetof(tenfold_op_info, summary), .result_count = -1};
  SUCCEEDS(tenfold_describe_op(TENFOLD_MEAN, &info));
  EXPECT(strcmp(info.cudnn_mode, "AVG") == 0 && info.summary == NULL && info.result_count == -1);
  EXPECT(info.struct_size == offsetof(tenfold_op_info, summary));

  struct {
    tenfold_op_info known;
    int64_t added;
  } newer_info = {{.struct_size = sizeof newer_info}, 7};
  SUCCEEDS(tenfold_describe_op(TENFOLD_MINMAX, &newer_info.known));
  EXPECT(newer_info.known.result_count == 2 && newer_info.added == 0);

  float extremes[2];
  struct {
    tenfold_mutable_view known;
    int64_t added;
  } outs[] = {{out_of(extremes, TENFOLD_FLOAT32, NULL, 0), 0},
              {out_of(extremes + 1, TENFOLD_FLOAT32, NULL, 0), 0}};
  outs[0].known.struct_size = sizeof outs[0];
  REFUSED("outs", tenfold_reduce_into(TENFOLD_MINMAX, &kX, &outs[0].known, 2, NULL, NULL));
  outs[1].known.struct_size = sizeof outs[1];
  SUCCEEDS(tenfold_reduce_into(TENFOLD_MINMAX, &kX, &outs[0].known, 2, NULL, NULL));
  EXPECT(extremes[0] == 1 && extremes[1] == 4);
  outs[1].added = 1;
  REFUSED("outs", tenfold_reduce_into(TENFOLD_MINMAX, &kX, &outs[0].known, 2, NULL, NULL));
}

static void* fail_in_another_way(void* unused) {
  EXPECT(strcmp(tenfold_last_error(), "") == 0);
  REFUSED("threads", tenfold_set_num_threads(-1));
  return unused;
}

static void test_each_thread_has_its_own_error(void) {
  pthread_t other;
  REFUSED("x", sum(NULL, NULL, NULL));
  EXPECT(pthread_create(&other, NULL, fail_in_another_way, NULL) == 0);
  EXPECT(pthread_join(other, NULL) == 0);
  SUCCEEDS(sum(&kX, NULL, NULL));
  EXPECT(strcmp(tenfold_last_error(), "x: expected a pointer, got null") == 0);
}

int main(void) {
  test_views();
  test_options_and_contexts();
  test_numbers_out_of_range();
  test_null_pointers();
  test_struct_sizes();
  test_each_thread_has_its_own_error();
  return 0;
}
