// The norm of each row of a matrix and the matrix's fingerprint, through the C ABI.
#include <stdio.h>

#include "tenfold/c.h"

int main(void) {
  const float matrix[2][2] = {{3e20F, 4e20F}, {5, 12}};  // the first row's squares overflow
  const int64_t shape[] = {2, 2};
  const tenfold_view x = {
      .struct_size = sizeof x, .data = matrix, .shape = shape, .rank = 2, .dtype = TENFOLD_FLOAT32};

  float norms[2];
  const tenfold_mutable_view out = {.struct_size = sizeof out,
                                    .data = norms,
                                    .shape = shape,
                                    .rank = 1,
                                    .dtype = TENFOLD_FLOAT32};
  const int64_t axis = 1;
  const tenfold_options options = {.struct_size = sizeof options, .axes = &axis, .axis_count = 1};

  char fingerprint[TENFOLD_FINGERPRINT_SIZE];
  if (tenfold_reduce_into(TENFOLD_NORM2, &x, &out, 1, &options, NULL) != TENFOLD_OK ||
      tenfold_fingerprint(&x, 0, NULL, fingerprint) != TENFOLD_OK) {
    fprintf(stderr, "%s\n", tenfold_last_error());
    return 1;
  }
  printf("norms %g and %g of %s\n", norms[0], norms[1], fingerprint);
  return 0;
}
