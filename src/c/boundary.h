// The rules of the C ABI: statuses for exceptions, null pointers, and structs that carry their
// size. In these functions, `name` is the argument that an error blames.
#pragma once

#include <string>
#include <string_view>

#include "tenfold/c.h"
#include "tenfold/error.h"

namespace tenfold::c {

[[noreturn]] void refuse(std::string_view name, const std::string& expected, const std::string& got,
                         ErrorCode code = ErrorCode::kInvalidValue);

// Keeps the message of the exception that is being handled.
tenfold_status status_of_exception() noexcept;

template <class Body>
tenfold_status guarded(const Body& body) noexcept {
  try {
    body();
    return TENFOLD_OK;
  } catch (...) {
    return status_of_exception();
  }
}

template <class T>
T* required(T* pointer, std::string_view name) {
  if (pointer == nullptr) refuse(name, "a pointer", "null");
  return pointer;
}

int32_t in_range(int32_t number, int32_t least, int32_t most, std::string_view name,
                 ErrorCode code = ErrorCode::kInvalidValue);

size_t size_of_struct(const void* callers, std::string_view name);
void read_struct(void* ours, size_t our_size, const void* callers, std::string_view name);
void write_struct(void* callers, const void* ours, size_t our_size, std::string_view name);

// Fields that an older caller lacks are zero. Those that a newer one has in addition must be.
template <class Struct>
Struct read(const Struct* callers, std::string_view name) {
  Struct ours{};
  read_struct(&ours, sizeof(ours), callers, name);
  return ours;
}

template <class Struct>
Struct read_or_default(const Struct* callers, std::string_view name) {
  return callers != nullptr ? read(callers, name) : Struct{};
}

// Fills as much as the caller's struct has room for, and zeroes the fields that only it has.
template <class Struct>
void write(Struct* callers, const Struct& ours, std::string_view name) {
  write_struct(callers, &ours, sizeof(ours), name);
}

// The caller's array has the stride of the caller's struct.
template <class Struct>
const Struct* element(const Struct* array, size_t index, std::string_view name) {
  const size_t stride = size_of_struct(array, name);
  const auto* found = reinterpret_cast<const char*>(array) + index * stride;
  if (const size_t size = size_of_struct(found, name); size != stride) {
    refuse(name, "a struct_size of " + std::to_string(stride) + " in each", std::to_string(size));
  }
  return reinterpret_cast<const Struct*>(found);
}

}  // namespace tenfold::c
