// The element types, and the facts about each.
#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

// On Arm, GCC 12 describes the type to C++, but has it only in C.
#if defined(__FLT16_MANT_DIG__) && (!defined(__aarch64__) || defined(__clang__) || __GNUC__ >= 13)
#define TENFOLD_HAS_FLOAT16 1
#endif

namespace tenfold {

// The numbers are permanent.
enum class DType : uint8_t {
  kBool,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUInt8,
  kUInt16,
  kUInt32,
  kUInt64,
  kFloat8E4M3FN,
  kFloat8E5M2,
  kFloat16,
  kBFloat16,
  kFloat32,
  kFloat64,
  kComplex64,
  kComplex128,
};

enum class Kind : uint8_t { kBool, kSigned, kUnsigned, kFloat, kComplex };

struct DTypeInfo {
  DType dtype;
  std::string_view name;  // as NumPy, ml_dtypes and torch spell it
  Kind kind;
  int size;  // in bytes
};

inline constexpr auto kDTypes = std::to_array<DTypeInfo>({
    {DType::kBool, "bool", Kind::kBool, 1},
    {DType::kInt8, "int8", Kind::kSigned, 1},
    {DType::kInt16, "int16", Kind::kSigned, 2},
    {DType::kInt32, "int32", Kind::kSigned, 4},
    {DType::kInt64, "int64", Kind::kSigned, 8},
    {DType::kUInt8, "uint8", Kind::kUnsigned, 1},
    {DType::kUInt16, "uint16", Kind::kUnsigned, 2},
    {DType::kUInt32, "uint32", Kind::kUnsigned, 4},
    {DType::kUInt64, "uint64", Kind::kUnsigned, 8},
    {DType::kFloat8E4M3FN, "float8_e4m3fn", Kind::kFloat, 1},
    {DType::kFloat8E5M2, "float8_e5m2", Kind::kFloat, 1},
    {DType::kFloat16, "float16", Kind::kFloat, 2},
    {DType::kBFloat16, "bfloat16", Kind::kFloat, 2},
    {DType::kFloat32, "float32", Kind::kFloat, 4},
    {DType::kFloat64, "float64", Kind::kFloat, 8},
    {DType::kComplex64, "complex64", Kind::kComplex, 8},
    {DType::kComplex128, "complex128", Kind::kComplex, 16},
});

constexpr const DTypeInfo& info(DType dtype) { return kDTypes[static_cast<size_t>(dtype)]; }
constexpr int size_of(DType dtype) { return info(dtype).size; }
constexpr Kind kind_of(DType dtype) { return info(dtype).kind; }
constexpr bool is_inexact(DType dtype) { return kind_of(dtype) >= Kind::kFloat; }
// How many real numbers make an element.
constexpr int parts_of(DType dtype) { return kind_of(dtype) == Kind::kComplex ? 2 : 1; }

constexpr std::optional<DType> dtype_named(std::string_view name) {
  for (const DTypeInfo& entry : kDTypes) {
    if (entry.name == name) return entry.dtype;
  }
  return std::nullopt;
}

// The integer or complex type of this size in bytes; for floats, the IEEE one.
constexpr std::optional<DType> dtype_with(Kind kind, int size) {
  if (kind == Kind::kFloat && size == 1) return std::nullopt;
  for (const DTypeInfo& entry : kDTypes) {
    if (entry.kind == kind && entry.size == size) return entry.dtype;
  }
  return std::nullopt;
}

template <class T>
constexpr DType dtype_of() {
  if constexpr (std::is_same_v<T, bool>) {
    return DType::kBool;
  } else if constexpr (std::is_integral_v<T>) {
    return *dtype_with(std::is_signed_v<T> ? Kind::kSigned : Kind::kUnsigned, sizeof(T));
  } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
    return *dtype_with(Kind::kFloat, sizeof(T));
#ifdef TENFOLD_HAS_FLOAT16
  } else if constexpr (std::is_same_v<T, _Float16>) {
    return DType::kFloat16;
#endif
  } else {
    static_assert(std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>,
                  "tenfold has no dtype for this type: fill in a View by hand");
    return *dtype_with(Kind::kComplex, sizeof(T));
  }
}

}  // namespace tenfold
