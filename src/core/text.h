// Compares the names that callers type.
#pragma once

#include <algorithm>
#include <string_view>

namespace tenfold {

// For ASCII names, whatever the locale.
inline bool equal_in_any_case(std::string_view a, std::string_view b) {
  const auto upper = [](char c) { return c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c; };
  return std::ranges::equal(a, b, {}, upper, upper);
}

}  // namespace tenfold
