#include "c/boundary.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>

namespace tenfold::c {
namespace {

// Not a string, so that running out of memory can be reported too.
thread_local std::array<char, 1024> last_error{};

// No struct has padding, and no field crosses a word. So any number of words holds whole fields.
constexpr size_t kWord = 8;
constexpr size_t kLargestStruct = 1024;  // a larger size was never set

tenfold_status fail(tenfold_status status, const char* message) {
  std::snprintf(last_error.data(), last_error.size(), "%s", message);
  return status;
}

}  // namespace

void refuse(std::string_view name, const std::string& expected, const std::string& got,
            ErrorCode code) {
  throw Error(code, std::string(name) + ": expected " + expected + ", got " + got);
}

tenfold_status status_of_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return fail(static_cast<tenfold_status>(error.code()), error.what());
  } catch (const std::bad_alloc&) {
    return fail(TENFOLD_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return fail(TENFOLD_UNEXPECTED, error.what());
  } catch (...) {
    return fail(TENFOLD_UNEXPECTED, "an exception of unknown type");
  }
}

int32_t in_range(int32_t number, int32_t least, int32_t most, std::string_view name,
                 ErrorCode code) {
  if (number < least || number > most) {
    refuse(name, std::to_string(least) + " to " + std::to_string(most), std::to_string(number),
           code);
  }
  return number;
}

size_t size_of_struct(const void* callers, std::string_view name) {
  size_t size = 0;
  std::memcpy(&size, required(callers, name), sizeof(size));
  if (size == 0 || size % kWord != 0 || size > kLargestStruct) {
    refuse(name, "the struct's sizeof in struct_size", std::to_string(size));
  }
  return size;
}

void read_struct(void* ours, size_t our_size, const void* callers, std::string_view name) {
  const size_t size = size_of_struct(callers, name);
  const size_t shared = std::min(size, our_size);
  const auto* bytes = static_cast<const char*>(callers);
  if (std::any_of(bytes + shared, bytes + size, [](char byte) { return byte != 0; })) {
    refuse(name, "only fields that tenfold " TENFOLD_VERSION " has", "a newer one that is set");
  }
  std::memcpy(ours, callers, shared);
}

void write_struct(void* callers, const void* ours, size_t our_size, std::string_view name) {
  const size_t size = size_of_struct(callers, name);
  std::memset(callers, 0, size);
  std::memcpy(callers, ours, std::min(size, our_size));
  std::memcpy(callers, &size, sizeof(size));
}

}  // namespace tenfold::c

const char* tenfold_last_error() { return tenfold::c::last_error.data(); }
