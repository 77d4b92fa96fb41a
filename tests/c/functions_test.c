// Each function gives the right result, and passes each option on.
#include <math.h>

#include "support.h"

static const float kMatrix[2][3] = {{1, -7, 3}, {4, 0, 6}};

static tenfold_tensor* reduced(tenfold_op op, tenfold_view x, tenfold_options options) {
  tenfold_tensor* result = NULL;
  options.struct_size = sizeof options;
  SUCCEEDS(tenfold_reduce(op, &x, &options, NULL, &result, 1));
  return result;
}

static void test_tables(void) {
  EXPECT(tenfold_op_count() == TENFOLD_ABSMAX_WITH_INDEX + 1 && TENFOLD_HASH_ORDERED == 22);
  tenfold_op_info info = {.struct_size = sizeof info};
  tenfold_op named = -1;
  for (tenfold_op op = 0; op < tenfold_op_count(); ++op) {
    SUCCEEDS(tenfold_describe_op(op, &info));
    SUCCEEDS(tenfold_op_named(info.name, &named));
    EXPECT(named == op && info.summary[strlen(info.summary) - 1] == '.');
    EXPECT((strlen(info.cudnn_mode) > 0) == (op <= 8));
    EXPECT(info.configurable == (op < TENFOLD_STATS || op > TENFOLD_HASH_ORDERED));
  }
  SUCCEEDS(tenfold_op_named("mul_NO_zeros", &named));
  EXPECT(named == 8);

  int32_t takes = -1;
  SUCCEEDS(tenfold_op_takes(TENFOLD_STATS, "where", &takes));
  EXPECT(takes == 1);
  SUCCEEDS(tenfold_op_takes(TENFOLD_STATS, "dtype", &takes));
  EXPECT(takes == 0);
  FAILS(TENFOLD_INVALID_VALUE, "option", tenfold_op_takes(TENFOLD_STATS, "axis", &takes));

  const char* name = NULL;
  SUCCEEDS(tenfold_describe_op(TENFOLD_STATS, &info));
  SUCCEEDS(tenfold_result_name(TENFOLD_STATS, info.result_count - 1, &name));
  EXPECT(info.result_count == TENFOLD_MAX_RESULTS && strcmp(name, "norm2") == 0);

  EXPECT(strcmp(tenfold_dtype_name(TENFOLD_BFLOAT16), "bfloat16") == 0);
  EXPECT(tenfold_dtype_size(TENFOLD_COMPLEX128) == 16);
  EXPECT(tenfold_has_back_end(TENFOLD_CPU) && tenfold_has_back_end(0) && !tenfold_has_back_end(99));
  EXPECT(strspn(tenfold_version(), "0123456789.") >= 5);
}

static void test_result_types_and_shapes(void) {
  tenfold_options options = {.struct_size = sizeof options, .axes = DIMS(-1, 0), .axis_count = 2};
  int64_t shape[3];
  int32_t rank = 0;
  SUCCEEDS(tenfold_result_shape(DIMS(2, 5, 7), 3, &options, shape, &rank));
  EXPECT(rank == 1 && shape[0] == 5);
  options.keepdims = 1;
  SUCCEEDS(tenfold_result_shape(DIMS(2, 5, 7), 3, &options, shape, &rank));
  EXPECT(rank == 3 && memcmp(shape, DIMS(1, 5, 1), sizeof shape) == 0);
  SUCCEEDS(tenfold_result_shape(DIMS(2, 5, 7), 3, NULL, NULL, &rank));
  EXPECT(rank == 0);

  tenfold_dtype dtype = -1;
  SUCCEEDS(tenfold_result_dtype(TENFOLD_ABSMAX, TENFOLD_INT8, NULL, 0, &dtype));
  EXPECT(dtype == TENFOLD_UINT8);
  SUCCEEDS(tenfold_result_dtype(TENFOLD_MAX_WITH_INDEX, TENFOLD_FLOAT16, NULL, 1, &dtype));
  EXPECT(dtype == TENFOLD_INT64);
}

static void test_options(void) {
  const tenfold_view x = VIEW(kMatrix, TENFOLD_FLOAT32, 2, 3);
  const tenfold_view mask = VIEW(ARRAY(uint8_t, 1, 0, 1), TENFOLD_BOOL, 3);
  const tenfold_view gaps = VIEW(ARRAY(float, 1, NAN, 3), TENFOLD_FLOAT32, 3);
  const tenfold_view cancelling = VIEW(ARRAY(float, 1e30F, 1, -1e30F), TENFOLD_FLOAT32, 3);
  const tenfold_options all = {0};
  const tenfold_options rows = {.axes = DIMS(1), .axis_count = 1};
  const tenfold_options none = {.axes = DIMS(1)};
  const tenfold_options columns = {.out_shape = DIMS(1, 3)};
  const tenfold_options masked = {.where = &mask};
  const tenfold_options wide = {.has_dtype = 1, .dtype = TENFOLD_FLOAT64};
  const tenfold_options sample = {.nan_policy = TENFOLD_NAN_OMIT, .correction = 1};
  const tenfold_options exact = {.exact = 1};
  EXPECT_TENSOR(reduced(TENFOLD_SUM, x, all), TENFOLD_FLOAT32, float, 7);
  EXPECT_TENSOR(reduced(TENFOLD_SUM, x, rows), TENFOLD_FLOAT32, float, -3, 10);
  EXPECT_TENSOR(reduced(TENFOLD_ABSMAX, x, none), TENFOLD_FLOAT32, float, 1, 7, 3, 4, 0, 6);
  EXPECT_TENSOR(reduced(TENFOLD_MAX, x, columns), TENFOLD_FLOAT32, float, 4, 0, 6);
  EXPECT_TENSOR(reduced(TENFOLD_PROD, x, masked), TENFOLD_FLOAT32, float, 72);
  EXPECT_TENSOR(reduced(TENFOLD_MEAN, x, wide), TENFOLD_FLOAT64, double, 7.0 / 6);
  EXPECT_TENSOR(reduced(TENFOLD_VAR, gaps, sample), TENFOLD_FLOAT32, float, 2);
  EXPECT_TENSOR(reduced(TENFOLD_SUM, cancelling, exact), TENFOLD_FLOAT32, float, 1);
}

static void test_groups_and_weights(void) {
  const tenfold_view x = VIEW(ARRAY(float, 1, 2, 3, 4), TENFOLD_FLOAT32, 4);
  const tenfold_view ids = VIEW(ARRAY(int32_t, 2, 0, -1, 2), TENFOLD_INT32, 4);
  const tenfold_view bounds = VIEW(ARRAY(uint8_t, 1, 1, 4), TENFOLD_UINT8, 3);
  const tenfold_view fill = VIEW(ARRAY(double, -5), TENFOLD_FLOAT64, 1);
  const tenfold_options by = {.by = &ids};
  const tenfold_options more = {.by = &ids, .groups = DIMS(4), .fill_value = &fill};
  const tenfold_options runs = {.offsets = &bounds, .weights = &x};
  EXPECT_TENSOR(reduced(TENFOLD_SUM, x, by), TENFOLD_FLOAT32, float, 2, 0, 5);
  EXPECT_TENSOR(reduced(TENFOLD_ARGMAX, x, by), TENFOLD_INT64, int64_t, 1, -1, 3);
  EXPECT_TENSOR(reduced(TENFOLD_MAX, x, more), TENFOLD_FLOAT32, float, 2, -5, 4, -5);
  EXPECT_TENSOR(reduced(TENFOLD_SUM, x, runs), TENFOLD_FLOAT32, float, 0, 29);
}

static void test_count_and_explain(void) {
  const tenfold_view x = VIEW(ARRAY(float, 1, NAN, 3, 4), TENFOLD_FLOAT32, 4);
  const tenfold_view mask = VIEW(ARRAY(int64_t, 256, 1, 0, -1), TENFOLD_INT64, 4);
  const tenfold_options all = {0};
  const tenfold_options masked = {.where = &mask};
  const tenfold_options both = {.where = &mask, .nan_policy = TENFOLD_NAN_OMIT};
  EXPECT_TENSOR(reduced(TENFOLD_COUNT, x, all), TENFOLD_INT64, int64_t, 4);
  EXPECT_TENSOR(reduced(TENFOLD_COUNT, x, masked), TENFOLD_INT64, int64_t, 3);
  EXPECT_TENSOR(reduced(TENFOLD_COUNT, x, both), TENFOLD_INT64, int64_t, 2);

  char line[TENFOLD_EXPLANATION_SIZE];
  const tenfold_options exact = {.struct_size = sizeof exact, .exact = 1};
  SUCCEEDS(tenfold_explain(TENFOLD_SUM, &x, &exact, NULL, line));
  EXPECT(strstr(line, "route: ") == line && strstr(line, "threads: 1") != NULL);
  FAILS(TENFOLD_INVALID_VALUE, "exact", tenfold_explain(TENFOLD_MAX, &x, &exact, NULL, line));
  FAILS(TENFOLD_INVALID_VALUE, "text", tenfold_explain(TENFOLD_SUM, &x, NULL, NULL, NULL));
}

static void test_strides_and_several_results(void) {
  tenfold_view transposed = VIEW(kMatrix, TENFOLD_FLOAT32, 3, 2);
  transposed.byte_strides = DIMS(4, 12);
  const tenfold_options rows = {.struct_size = sizeof rows, .axes = DIMS(1), .axis_count = 1};
  float values[3];
  int64_t indices[3];
  tenfold_mutable_view outs[] = {out_of(values + 2, TENFOLD_FLOAT32, DIMS(3), 1),
                                 out_of(indices, TENFOLD_INT64, DIMS(3), 1)};
  outs[0].byte_strides = DIMS(-4);
  SUCCEEDS(tenfold_reduce_into(TENFOLD_MAX_WITH_INDEX, &transposed, outs, 2, &rows, NULL));
  EXPECT(values[0] == 6 && values[1] == 0 && values[2] == 4);
  EXPECT(memcmp(indices, DIMS(1, 1, 1), sizeof indices) == 0);

  tenfold_tensor* extremes[2];
  tenfold_tensor* copy = NULL;
  SUCCEEDS(tenfold_reduce(TENFOLD_MINMAX, &transposed, NULL, NULL, extremes, 2));
  SUCCEEDS(tenfold_tensor_to_host(extremes[1], &copy));
  EXPECT_TENSOR(extremes[0], TENFOLD_FLOAT32, float, -7);
  EXPECT_TENSOR(extremes[1], TENFOLD_FLOAT32, float, 6);
  EXPECT_TENSOR(copy, TENFOLD_FLOAT32, float, 6);
}

// The strings are test vectors of docs/formats.md.
static void test_hashes(void) {
  const tenfold_view pair = VIEW(ARRAY(float, 1, 2), TENFOLD_FLOAT32, 2);
  const tenfold_view numbers = VIEW(ARRAY(double, 3.14159, 1.61803), TENFOLD_FLOAT64, 2);
  const tenfold_options all = {0};
  EXPECT_TENSOR(reduced(TENFOLD_HASH_XOR, numbers, all), TENFOLD_UINT64, uint64_t,
                9219082337818812418U);
  EXPECT_TENSOR(reduced(TENFOLD_HASH_ORDERED, pair, all), TENFOLD_UINT64, uint64_t,
                0x88ee1bf66fd2334bU);

  char text[TENFOLD_FINGERPRINT_SIZE];
  SUCCEEDS(tenfold_fingerprint(&pair, 1, NULL, text));
  EXPECT(strcmp(text, "tf1:5d7b98a2f978bab2") == 0);

  tenfold_shards* shards = NULL;
  const tenfold_view bytes = VIEW(pair.data, TENFOLD_UINT8, 8);
  SUCCEEDS(tenfold_shards_create_of_bytes(DIMS(2), 1, "float32", 8, 1, &shards));
  SUCCEEDS(tenfold_shards_add_run(shards, &bytes, 0, 0, NULL));
  memset(text, 0, sizeof text);
  SUCCEEDS(tenfold_shards_hexdigest(shards, text));
  EXPECT(strcmp(text, "tf1:5d7b98a2f978bab2") == 0);
  tenfold_shards_free(shards);
}

static void test_shards(void) {
  tenfold_shards* parts[3];
  for (int i = 0; i < 3; ++i) {
    SUCCEEDS(tenfold_shards_create(DIMS(2, 3), 2, TENFOLD_INT64, 0, parts + i));
  }
  const tenfold_view last_column = VIEW(DIMS(2, 5), TENFOLD_INT64, 2, 1);
  const tenfold_view first_run = VIEW(DIMS(0, 1), TENFOLD_INT64, 2);
  const tenfold_view narrow_run = VIEW(ARRAY(int8_t, 3, 4), TENFOLD_INT8, 2);
  SUCCEEDS(tenfold_shards_add_block(parts[0], &last_column, DIMS(0, 2), 0, NULL));
  SUCCEEDS(tenfold_shards_add_run(parts[1], &first_run, 0, 0, NULL));
  FAILS(TENFOLD_INVALID_TYPE, "block:", tenfold_shards_add_run(parts[2], &narrow_run, 3, 0, NULL));
  SUCCEEDS(tenfold_shards_add_run(parts[2], &narrow_run, 3, 1, NULL));

  char text[TENFOLD_FINGERPRINT_SIZE];
  uint64_t share[TENFOLD_SHARE_WORDS];
  SUCCEEDS(tenfold_shards_merge(parts[0], parts[1]));
  FAILS(TENFOLD_INVALID_VALUE, "expected each of 6", tenfold_shards_hexdigest(parts[0], text));
  SUCCEEDS(tenfold_shards_get_share(parts[2], share));
  SUCCEEDS(tenfold_shards_add_share(parts[0], share));
  SUCCEEDS(tenfold_shards_hexdigest(parts[0], text));
  EXPECT(strcmp(text, "tf1:dcd24920f4b471de") == 0);
  for (int i = 0; i < 3; ++i) tenfold_shards_free(parts[i]);
}

static void test_unique(void) {
  const tenfold_view ids = VIEW(ARRAY(int32_t, 20, 0, 10, 10, 0), TENFOLD_INT32, 5);
  tenfold_tensor* got[4];
  SUCCEEDS(tenfold_unique(&ids, NULL, NULL, got, got + 1, got + 2, got + 3));
  EXPECT_TENSOR(got[0], TENFOLD_INT32, int32_t, 0, 10, 20);
  EXPECT_TENSOR(got[1], TENFOLD_INT64, int64_t, 1, 2, 0);
  EXPECT_TENSOR(got[2], TENFOLD_INT64, int64_t, 2, 0, 1, 1, 0);
  EXPECT_TENSOR(got[3], TENFOLD_INT64, int64_t, 2, 2, 1);

  const tenfold_view rows = VIEW(ARRAY(int32_t, 5, 1, 2, 2, 5, 1), TENFOLD_INT32, 3, 2);
  const tenfold_unique_options first_rows = {
      .struct_size = sizeof first_rows, .has_axis = 1, .order = TENFOLD_ORDER_FIRST};
  SUCCEEDS(tenfold_unique(&rows, &first_rows, NULL, got, NULL, NULL, NULL));
  EXPECT_TENSOR(got[0], TENFOLD_INT32, int32_t, 5, 1, 2, 2);

  const tenfold_view nans = VIEW(ARRAY(float, NAN, NAN), TENFOLD_FLOAT32, 2);
  const tenfold_unique_options distinct = {.struct_size = sizeof distinct, .distinct_nans = 1};
  SUCCEEDS(tenfold_unique(&nans, &distinct, NULL, got, NULL, NULL, NULL));
  EXPECT_TENSOR(got[0], TENFOLD_FLOAT32, float, NAN, NAN);
  SUCCEEDS(tenfold_unique(&nans, NULL, NULL, got, NULL, NULL, NULL));
  EXPECT_TENSOR(got[0], TENFOLD_FLOAT32, float, NAN);

  SUCCEEDS(tenfold_get_unique_indices(&ids, 21, NULL, got, got + 1, got + 2, got + 3));
  EXPECT_TENSOR(got[0], TENFOLD_INT32, int32_t, 0, 10, 20, 0, 0);
  EXPECT_TENSOR(got[1], TENFOLD_INT32, int32_t, 3);
  EXPECT_TENSOR(got[2], TENFOLD_INT32, int32_t, 2, 2, 1, 0, 0);
  EXPECT_TENSOR(got[3], TENFOLD_INT32, int32_t, 1, 4, 2, 3, 0);
}

static void test_sparse(void) {
  // a has (1, 1) twice, (0, 1) and (0, 2). b has (1, 2), (1, 1) and (0, 1), given by rows.
  const tenfold_view a_indices = VIEW(DIMS(1, 0, 1, 0, 1, 1, 1, 2), TENFOLD_INT64, 2, 4);
  const tenfold_view a_values = VIEW(ARRAY(float, 1, 2, 3, 4), TENFOLD_FLOAT32, 4);
  const tenfold_view b_rows[] = {VIEW(DIMS(1, 1, 0), TENFOLD_INT64, 3),
                                 VIEW(DIMS(2, 1, 1), TENFOLD_INT64, 3)};
  const tenfold_view b_values = VIEW(ARRAY(float, 10, 20, 30), TENFOLD_FLOAT32, 3);
  const tenfold_coo a = {sizeof a, &a_indices, &a_values, DIMS(2, 3), 2, 0};
  const tenfold_coo b = {sizeof b, b_rows, &b_values, DIMS(2, 3), 2, 2};
  const tenfold_coo too_small = {sizeof a, &a_indices, &a_values, DIMS(2, 2), 2, 0};
  const tenfold_view dense = VIEW(kMatrix, TENFOLD_FLOAT32, 2, 3);
  SUCCEEDS(tenfold_sparse_check(&a, NULL));
  FAILS(TENFOLD_INVALID_VALUE, "COO.indices", tenfold_sparse_check(&too_small, NULL));

  tenfold_tensor* got[3];
  SUCCEEDS(tenfold_sparse_coalesce(&a, NULL, got, got + 1));
  EXPECT_TENSOR(got[0], TENFOLD_INT64, int64_t, 0, 0, 1, 1, 2, 1);
  EXPECT_TENSOR(got[1], TENFOLD_FLOAT32, float, 2, 4, 4);
  SUCCEEDS(tenfold_sparse_intersect(&a, &b, NULL, NULL, got, got + 1));
  EXPECT_TENSOR(got[0], TENFOLD_INT64, int64_t, 1, 0, 2);
  EXPECT_TENSOR(got[1], TENFOLD_INT64, int64_t, 2, 1, 1);

  SUCCEEDS(tenfold_sparse_hash_indices(&b, NULL, got + 2));
  const tenfold_view hashes = contents(got[2]);
  const tenfold_sparse_options options = {
      .struct_size = sizeof options, .b_hash = &hashes, .has_dtype = 1, .dtype = TENFOLD_FLOAT64};
  SUCCEEDS(tenfold_sparse_multiply(&a, &b, &options, NULL, got, got + 1));
  EXPECT_TENSOR(got[0], TENFOLD_INT64, int64_t, 0, 1, 1, 1);
  EXPECT_TENSOR(got[1], TENFOLD_FLOAT64, double, 60, 80);
  FAILS(TENFOLD_INVALID_VALUE, "b_hash", tenfold_sparse_mask(&b, &a, &options, NULL, got, got + 1));
  EXPECT_TENSOR(got[2], TENFOLD_INT64, int64_t, 5, 4, 1);

  SUCCEEDS(tenfold_sparse_multiply_dense(&b, &dense, NULL, NULL, got, got + 1));
  EXPECT_TENSOR(got[0], TENFOLD_INT64, int64_t, 0, 1, 1, 1, 1, 2);
  EXPECT_TENSOR(got[1], TENFOLD_FLOAT32, float, -210, 0, 60);
  SUCCEEDS(tenfold_sparse_mask(&a, &b, NULL, NULL, got, got + 1));
  EXPECT_TENSOR(got[0], TENFOLD_INT64, int64_t, 0, 1, 1, 1, 1, 2);
  EXPECT_TENSOR(got[1], TENFOLD_FLOAT32, float, 2, 4, 0);
  SUCCEEDS(tenfold_sparse_mask_dense(&dense, &a, NULL, NULL, got, got + 1));
  EXPECT_TENSOR(got[0], TENFOLD_INT64, int64_t, 0, 0, 1, 1, 2, 1);
  EXPECT_TENSOR(got[1], TENFOLD_FLOAT32, float, -7, 3, 0);

  SUCCEEDS(tenfold_sparse_align(&a, &b, 1, NULL, NULL, got, got + 1, got + 2));
  EXPECT_TENSOR(got[0], TENFOLD_INT64, int64_t, 0, 1, 1, 1, 1, 1);
  EXPECT_TENSOR(got[1], TENFOLD_FLOAT32, float, 2, 1, 3);
  EXPECT_TENSOR(got[2], TENFOLD_FLOAT32, float, 30, 20, 20);
}

static void test_mlir(void) {
  const tenfold_options options = {.struct_size = sizeof options, .axes = DIMS(1), .axis_count = 1};
  char* text = NULL;
  SUCCEEDS(tenfold_mlir_emit(TENFOLD_MAX, TENFOLD_FLOAT16, DIMS(TENFOLD_DYNAMIC, 64), 2, DIMS(1, 0),
                             &options, &text));
  EXPECT(strstr(text, "!torch.vtensor<[64,?],f16>) -> !torch.vtensor<[?],f16>") != NULL);
  EXPECT(strstr(text, "aten.amax") != NULL);
  tenfold_mlir_free(text);
  SUCCEEDS(tenfold_mlir_emit_for("vulkan", TENFOLD_MAX_WITH_INDEX, TENFOLD_INT8, DIMS(64), 1, NULL,
                                 NULL, &text));
  EXPECT(strstr(text, "--iree-hal-target-device=vulkan") != NULL);
  tenfold_mlir_free(text);
}

static void test_selection(void) {
  const tenfold_view x = VIEW(ARRAY(float, 1, 5, 5, 2, 8, 4), TENFOLD_FLOAT32, 2, 3);
  const tenfold_view kept = VIEW(ARRAY(uint8_t, 1, 0, 1), TENFOLD_BOOL, 3);
  const tenfold_options masked = {sizeof(masked), .where = &kept};
  const tenfold_options rows = {sizeof(rows), .axes = ARRAY(int64_t, 1), .axis_count = 1};
  const tenfold_options exact = {sizeof(exact), .exact = 1};
  const double q[] = {0.25, 1, 2};
  tenfold_tensor* y = NULL;
  tenfold_tensor* indices = NULL;
  SUCCEEDS(tenfold_top_k(&x, 2, -1, 0, NULL, NULL, &y, &indices));
  EXPECT_TENSOR(y, TENFOLD_FLOAT32, float, 5, 5, 8, 4);
  EXPECT_TENSOR(indices, TENFOLD_INT64, int64_t, 1, 2, 1, 2);
  SUCCEEDS(tenfold_top_k(&x, 2, 1, 1, &masked, NULL, &y, &indices));
  EXPECT_TENSOR(y, TENFOLD_FLOAT32, float, 1, 5, 2, 4);
  EXPECT_TENSOR(indices, TENFOLD_INT64, int64_t, 0, 2, 0, 2);
  SUCCEEDS(tenfold_quantile(&x, q, 2, TENFOLD_METHOD_LINEAR, &rows, NULL, &y));
  EXPECT_TENSOR(y, TENFOLD_FLOAT32, float, 3, 3, 5, 8);
  SUCCEEDS(tenfold_median(&x, TENFOLD_METHOD_HIGHER, &masked, NULL, &y));
  EXPECT_TENSOR(y, TENFOLD_FLOAT32, float, 4);
  FAILS(TENFOLD_INVALID_VALUE, "k: expected", tenfold_top_k(&x, 4, 1, 0, NULL, NULL, &y, &indices));
  FAILS(TENFOLD_INVALID_VALUE, "options: expected",
        tenfold_top_k(&x, 1, 1, 0, &rows, NULL, &y, &indices));
  FAILS(TENFOLD_INVALID_VALUE, "q: expected", tenfold_quantile(&x, q, 3, 0, NULL, NULL, &y));
  FAILS(TENFOLD_INVALID_VALUE, "q: expected", tenfold_quantile(&x, NULL, 1, 0, NULL, NULL, &y));
  FAILS(TENFOLD_INVALID_VALUE, "q_count: expected", tenfold_quantile(&x, q, -1, 0, NULL, NULL, &y));
  FAILS(TENFOLD_INVALID_VALUE, "method: expected", tenfold_median(&x, 256, NULL, NULL, &y));
  FAILS(TENFOLD_INVALID_VALUE, "options: expected", tenfold_median(&x, 0, &exact, NULL, &y));
}

static void test_compare(void) {
  const tenfold_view a = VIEW(ARRAY(float, 3, 4, 0, 2), TENFOLD_FLOAT32, 2, 2);
  const tenfold_view b = VIEW(ARRAY(int32_t, 3, 4, 8, 0), TENFOLD_INT32, 2, 2);
  const tenfold_view other = VIEW(ARRAY(int32_t, 3, 4), TENFOLD_INT32, 2);
  const tenfold_options rows = {
      .struct_size = sizeof rows, .axes = ARRAY(int64_t, 1), .axis_count = 1};
  const tenfold_options exact = {.struct_size = sizeof exact, .exact = 1};
  tenfold_tensor* found[TENFOLD_COMPARISON_FIELDS] = {0};
  SUCCEEDS(tenfold_compare(&a, &b, 0, 2, 1, &rows, NULL, found));
  EXPECT_TENSOR(found[TENFOLD_COMPARED_COUNT], TENFOLD_INT64, int64_t, 2, 2);
  EXPECT_TENSOR(found[TENFOLD_MISMATCH_COUNT], TENFOLD_INT64, int64_t, 0, 1);
  EXPECT_TENSOR(found[TENFOLD_FIRST_MISMATCH], TENFOLD_INT64, int64_t, -1, 0);
  EXPECT_TENSOR(found[TENFOLD_MAX_ABS], TENFOLD_FLOAT64, double, 0, 8);
  EXPECT_TENSOR(found[TENFOLD_MAX_ABS_INDEX], TENFOLD_INT64, int64_t, 0, 0);
  EXPECT_TENSOR(found[TENFOLD_MAX_REL], TENFOLD_FLOAT64, double, 0, 1);
  EXPECT_TENSOR(found[TENFOLD_MAX_REL_INDEX], TENFOLD_INT64, int64_t, 0, 0);
  EXPECT_TENSOR(found[TENFOLD_REL_L2], TENFOLD_FLOAT64, double, 0, 1.0307764064044151);
  EXPECT_TENSOR(found[TENFOLD_COSINE], TENFOLD_FLOAT64, double, 1, 0);
  EXPECT_TENSOR(found[TENFOLD_FLUSHED_COUNT], TENFOLD_INT64, int64_t, 0, 1);
  FAILS(TENFOLD_INVALID_VALUE, "b: expected",
        tenfold_compare(&a, &other, 0, 0, 1, NULL, NULL, found));
  FAILS(TENFOLD_INVALID_VALUE, "rtol: expected",
        tenfold_compare(&a, &b, -1, 0, 1, NULL, NULL, found));
  FAILS(TENFOLD_INVALID_VALUE, "options: expected",
        tenfold_compare(&a, &b, 0, 0, 1, &exact, NULL, found));
}

static void test_model(void) {
  const tenfold_view x = VIEW(ARRAY(float, 1, 3, 2, 2), TENFOLD_FLOAT32, 2, 2);
  const tenfold_view pair = VIEW(ARRAY(float, 2, 3), TENFOLD_FLOAT32, 2);
  const tenfold_view logits = VIEW(ARRAY(float, 5, -1000), TENFOLD_FLOAT32, 1, 2);
  const tenfold_view ids = VIEW(ARRAY(int32_t, 1), TENFOLD_INT32, 1);
  const tenfold_view first_only = VIEW(ARRAY(uint8_t, 1, 0), TENFOLD_BOOL, 2);
  const tenfold_view signs = VIEW(ARRAY(float, 4, -4), TENFOLD_FLOAT32, 2);
  const double no_scale = 0;
  tenfold_tensor* y = NULL;
  SUCCEEDS(tenfold_matmul(&x, &x, &pair, NULL, &y));
  EXPECT_TENSOR(y, TENFOLD_FLOAT32, float, 9, 12, 8, 13);
  SUCCEEDS(tenfold_attention(&x, &x, &x, NULL, 1, &no_scale, NULL, &y));
  EXPECT_TENSOR(y, TENFOLD_FLOAT32, float, 1, 3, 1.5F, 2.5F);
  SUCCEEDS(tenfold_attention(&x, &x, &x, &first_only, 0, NULL, NULL, &y));
  EXPECT_TENSOR(y, TENFOLD_FLOAT32, float, 1, 3, 1, 3);
  SUCCEEDS(tenfold_softmax(&logits, 0, NULL, &y));
  EXPECT_TENSOR(y, TENFOLD_FLOAT32, float, 1, 1);
  SUCCEEDS(tenfold_log_softmax(&logits, -1, NULL, &y));
  EXPECT_TENSOR(y, TENFOLD_FLOAT32, float, 0, -1005);
  SUCCEEDS(tenfold_token_logprobs(&logits, &ids, NULL, &y));
  EXPECT_TENSOR(y, TENFOLD_FLOAT32, float, -1005);
  SUCCEEDS(tenfold_entropy(&logits, NULL, &y));
  EXPECT_TENSOR(y, TENFOLD_FLOAT32, float, 0);
  SUCCEEDS(tenfold_rms_norm(&signs, &pair, 48, NULL, &y));
  EXPECT_TENSOR(y, TENFOLD_FLOAT32, float, 1, -1.5F);
  SUCCEEDS(tenfold_layer_norm(&pair, NULL, &signs, 0, NULL, &y));
  EXPECT_TENSOR(y, TENFOLD_FLOAT32, float, 3, -3);
  SUCCEEDS(tenfold_elementwise(TENFOLD_SIGMOID, &logits, NULL, &y));
  EXPECT_TENSOR(y, TENFOLD_FLOAT32, float, 0.993307149F, 0);
  SUCCEEDS(tenfold_pow(&x, &pair, NULL, &y));
  EXPECT_TENSOR(y, TENFOLD_FLOAT32, float, 1, 27, 4, 8);
  FAILS(TENFOLD_INVALID_VALUE, "function: expected", tenfold_elementwise(256, &x, NULL, &y));
  FAILS(TENFOLD_INVALID_VALUE, "result: expected", tenfold_entropy(&x, NULL, NULL));
}

int main(void) {
  test_tables();
  test_result_types_and_shapes();
  test_strides_and_several_results();
  test_hashes();
  test_shards();
  test_unique();
  test_sparse();
  test_selection();
  test_compare();
  test_model();
  test_mlir();
  test_options();
  test_groups_and_weights();
  test_count_and_explain();
  return 0;
}
