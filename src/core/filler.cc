#include "core/filler.h"

#include <bit>
#include <cstring>

#include "core/float_format.h"
#include "core/result.h"

namespace tenfold {
namespace {

static_assert(std::endian::native == std::endian::little);

// An integer is extended to 64 bits.
uint64_t bits_of(Filler filler, DType real) {
  const uint64_t sign = uint64_t{1} << (8 * size_of(real) - 1);
  if (filler == Filler::kZero) return 0;
  if (!is_inexact(real)) {
    const uint64_t lowest = kind_of(real) == Kind::kSigned ? -sign : 0;
    const uint64_t highest = lowest + (2 * sign - 1);
    return filler == Filler::kOne ? 1 : filler == Filler::kLowest ? lowest : highest;
  }
  const FloatFormat format(real);
  if (filler == Filler::kOne) return static_cast<uint64_t>(format.bias) << format.fraction_bits;
  if (filler == Filler::kMinusNaN) return sign | format.quiet_nan;
  return filler == Filler::kLowest ? sign | format.top : format.top;
}

// Filler::kHighestThenLowest is a pair, as Conversion::kTwice makes them.
std::array<std::byte, 16> filler_bytes(Filler filler, DType dtype) {
  const bool pair = filler == Filler::kHighestThenLowest;
  const DType real = pair && is_inexact(dtype) ? widest_of(dtype) : real_of(dtype);
  Filler second = filler == Filler::kMinusNaN ? filler : Filler::kZero;  // the imaginary part
  if (pair) second = Filler::kLowest;
  const std::array<uint64_t, 2> parts{bits_of(filler, real), bits_of(second, real)};

  std::array<std::byte, 16> bytes{};
  const size_t size = size_of(pair ? widest_of(dtype) : real);
  for (size_t i = 0; i < parts.size(); ++i) std::memcpy(&bytes[i * size], &parts[i], size);
  return bytes;
}

}  // namespace

std::array<std::byte, 16> skipped_bytes(const Recipe& recipe) {
  return filler_bytes(recipe.filler,
                      recipe.conversion == Conversion::kTwice ? recipe.input : recipe.source);
}

std::array<std::byte, 16> not_found_bytes(const Recipe& recipe) {
  return filler_bytes(is_inexact(recipe.input) ? Filler::kMinusNaN : recipe.filler, recipe.input);
}

}  // namespace tenfold
