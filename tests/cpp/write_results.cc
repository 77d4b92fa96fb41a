// Rewrites tests/results.txt.
#include "results_table.h"

int main() { tenfold::testing::rewrite_table(); }
