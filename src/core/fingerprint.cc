#include "core/fingerprint.h"

#include <array>
#include <charconv>

namespace tenfold {

uint64_t label_term(Keys keys, std::string_view type_name, std::span<const int64_t> shape) {
  __uint128_t total = 0;
  int64_t index = 0;
  const auto add = [&](std::string_view text) {
    for (const char byte : text) {
      total += __uint128_t{keys.label(index++)} * static_cast<uint8_t>(byte);
    }
  };
  add(type_name);
  add("[");
  for (size_t i = 0; i < shape.size(); ++i) {
    if (i > 0) add(",");
    std::array<char, 20> digits;
    add({digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), shape[i]).ptr});
  }
  add("]");
  return total % kPrime;
}

}  // namespace tenfold
