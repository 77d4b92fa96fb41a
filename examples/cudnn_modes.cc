// Each of cuDNN's modes, described as cuDNN does it: an input shape, an output shape and a mode.
// The description is run and checked against a plain loop. Name a mode on the command line to see
// the same description as MLIR.
#include <cmath>
#include <cstdio>
#include <numeric>
#include <string>
#include <vector>

#include "tenfold/tenfold.h"

namespace {

constexpr int64_t kBatch = 2;
constexpr int64_t kChannels = 3;
constexpr int64_t kWidth = 4;

double reference(std::string_view mode, const std::vector<float>& slice) {
  double total = mode.starts_with("MUL") ? 1 : mode.starts_with('M') ? slice[0] : 0;
  for (const double x : slice) {
    if (mode == "ADD") total += x;
    if (mode == "MUL" || (mode == "MUL_NO_ZEROS" && x != 0)) total *= x;
    if (mode == "MIN") total = std::min(total, x);
    if (mode == "MAX") total = std::max(total, x);
    if (mode == "AMAX") total = std::max(total, std::abs(x));
    if (mode == "AVG") total += x / static_cast<double>(slice.size());
    if (mode == "NORM1") total += std::abs(x);
    if (mode == "NORM2") total = std::hypot(total, x);
  }
  return total;
}

bool agrees(std::string_view mode, const std::vector<float>& x, std::span<const float> y) {
  for (int64_t channel = 0; channel < kChannels; ++channel) {
    std::vector<float> slice;
    for (int64_t i = 0; i < std::ssize(x); ++i) {
      if (i / kWidth % kChannels == channel) slice.push_back(x[i]);
    }
    const double expected = reference(mode, slice);
    if (!(std::abs(y[channel] - expected) <= 1e-6 * std::abs(expected))) return false;
  }
  return true;
}

}  // namespace

int main(int argc, char** argv) try {
  const tenfold::Dims x_shape{kBatch, kChannels, kWidth};
  const tenfold::Dims y_shape{1, kChannels, 1};
  const tenfold::Options options{.out_shape = y_shape};
  if (argc > 1) {
    const tenfold::Op op = tenfold::cudnn_mode(argv[1]);
    std::fputs(tenfold::mlir::emit(op, {tenfold::DType::kFloat32, x_shape}, options).c_str(),
               stdout);
    return 0;
  }

  std::vector<float> x(kBatch * kChannels * kWidth);
  std::iota(x.begin(), x.end(), -14.0F);  // negatives, and a zero
  int wrong = 0;
  for (const tenfold::OpInfo& op : tenfold::operations()) {
    if (op.cudnn_mode.empty()) continue;
    const tenfold::Tensor y = tenfold::reduce(op.op, tenfold::view(x, x_shape), options);
    const bool right = y.shape() == y_shape && agrees(op.cudnn_mode, x, y.values<float>());
    std::printf("%-12s", std::string(op.cudnn_mode).c_str());
    for (const float value : y.values<float>()) std::printf(" %10g", value);
    std::puts(right ? "  ok" : "  WRONG");
    wrong += right ? 0 : 1;
  }
  return wrong;
} catch (const tenfold::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
