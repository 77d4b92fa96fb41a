// Assertions and views for the tests in C. A failed assertion ends the program.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tenfold/c.h"

#define EXPECT(condition) expect((condition), __LINE__, #condition)
#define SUCCEEDS(call) EXPECT((call) == TENFOLD_OK)
#define FAILS(status, start_of_message, call) \
  EXPECT((call) == (status) &&                \
         strstr(tenfold_last_error(), start_of_message) == tenfold_last_error())

#define ARRAY(type, ...) ((type[]){__VA_ARGS__})
#define DIMS(...) ARRAY(int64_t, __VA_ARGS__)
#define COUNT(array) ((int32_t)(sizeof(array) / sizeof(*(array))))
#define VIEW(data, dtype, ...) view_of(data, dtype, DIMS(__VA_ARGS__), COUNT(DIMS(__VA_ARGS__)))

// Checks a tensor's elements, and frees it.
#define EXPECT_TENSOR(tensor, dtype, type, ...) \
  EXPECT(holds_then_free(tensor, dtype, ARRAY(type, __VA_ARGS__), sizeof(ARRAY(type, __VA_ARGS__))))

static inline void expect(int holds, int line, const char* text) {
  if (holds) return;
  fprintf(stderr, "line %d: %s\nthe last error: %s\n", line, text, tenfold_last_error());
  exit(1);
}

static inline tenfold_view view_of(const void* data, tenfold_dtype dtype, const int64_t* shape,
                                   int32_t rank) {
  return (tenfold_view){.struct_size = sizeof(tenfold_view),
                        .data = data,
                        .shape = shape,
                        .rank = rank,
                        .dtype = dtype};
}

static inline tenfold_mutable_view out_of(void* data, tenfold_dtype dtype, const int64_t* shape,
                                          int32_t rank) {
  const tenfold_view view = view_of(data, dtype, shape, rank);
  tenfold_mutable_view out;
  memcpy(&out, &view, sizeof out);
  return out;
}

static inline tenfold_view contents(const tenfold_tensor* tensor) {
  tenfold_view view = {.struct_size = sizeof view};
  SUCCEEDS(tenfold_tensor_view(tensor, &view));
  return view;
}

static inline int holds_then_free(tenfold_tensor* tensor, tenfold_dtype dtype, const void* expected,
                                  size_t expected_bytes) {
  const tenfold_view view = contents(tensor);
  size_t bytes = tenfold_dtype_size(dtype);
  for (int32_t i = 0; i < view.rank; ++i) bytes *= view.shape[i];
  const int same =
      view.dtype == dtype && bytes == expected_bytes && memcmp(view.data, expected, bytes) == 0;
  tenfold_tensor_free(tensor);
  return same;
}
