// The mean and the maximum of each colour of a batch of images, read in place.
#include <cstdint>
#include <cstdio>
#include <vector>

#include "tenfold/tenfold.h"

int main() try {
  constexpr int64_t kImages = 8;
  constexpr int64_t kSide = 256;
  std::vector<uint8_t> pixels;
  for (int64_t i = 0; i < kImages * kSide * kSide; ++i) {
    pixels.insert(pixels.end(), {static_cast<uint8_t>(i % 256), static_cast<uint8_t>(i % 128), 7});
  }

  const auto images = tenfold::view(pixels, {kImages, kSide, kSide, 3});
  const tenfold::Tensor mean = tenfold::mean(images, {.axes = {0, 1, 2}});
  const tenfold::Tensor max = tenfold::max(images, {.axes = {0, 1, 2}});
  for (size_t channel = 0; channel < 3; ++channel) {
    std::printf("channel %zu: mean %g, max %d\n", channel, mean.values<double>()[channel],
                max.values<uint8_t>()[channel]);
  }
} catch (const tenfold::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
