// One element of a result, with dtypes that are known only at run time.
#pragma once

#include "sparse/arithmetic.h"

namespace tenfold::sparse {

// Holds a value of any dtype, in its first bytes.
using Number = Array<uint64_t, 2>;

template <DType kDType>
TENFOLD_INLINE Stored<kDType> value_of(const Number& x) {
  return load_stored<kDType>(reinterpret_cast<const std::byte*>(&x));
}

template <DType kDType>
TENFOLD_INLINE Number number_of(Stored<kDType> value) {
  Number x{};
  store_stored<kDType>(reinterpret_cast<std::byte*>(&x), value);
  return x;
}

template <DType kTo, DType kFrom>
inline constexpr bool kCastsTo = can_cast(kTo, kFrom);

template <DType kTo, DType kFrom>
TENFOLD_INLINE void cast_in_place(Number& x) {
  if constexpr (kCastsTo<kTo, kFrom>) x = number_of<kTo>(cast<kTo, kFrom>(value_of<kFrom>(x)));
}

// A dtype, and the widest of its kind, which device code cannot look up.
struct Type {
  explicit Type(DType narrow) : dtype(narrow), wide(widest_of(narrow)), bytes(size_of(narrow)) {}

  template <class Visit>
  TENFOLD_INLINE void with_wide(const Visit& visit) const {
    with_dtype(wide, [&](auto constant) {
      if constexpr (decltype(constant)::value == kWidestOf<decltype(constant)::value>)
        visit(constant);
    });
  }

  DType dtype;
  DType wide;
  int bytes;
};

// Inlining these would make the kernel several times as long, and slow to compile.
#ifdef __CUDACC__
#define TENFOLD_CALLED __host__ __device__ __noinline__ inline
#else
#define TENFOLD_CALLED inline
#endif

TENFOLD_CALLED Number widened(Number x, DType from) {
  with_dtype(from, [&](auto narrow) {
    cast_in_place<kWidestOf<decltype(narrow)::value>, decltype(narrow)::value>(x);
  });
  return x;
}

// `x` is of the wide type of `from`.
TENFOLD_CALLED Number rounded(Number x, Type from, DType to) {
  from.with_wide([&](auto wide) {
    with_dtype(
        to, [&](auto narrow) { cast_in_place<decltype(narrow)::value, decltype(wide)::value>(x); });
  });
  return x;
}

#undef TENFOLD_CALLED

struct WriteValue {
  TENFOLD_INLINE void operator()(int64_t element) const {
    Array<Number, 2> numbers{};
    TENFOLD_KEEP_LOOP
    for (int i = 0; i < operands; ++i) numbers[i] = read(i, element / width, element % width);
    Number x = numbers[0];
    if (operands == 2) {
      result.with_wide([&](auto wide) {
        constexpr DType kWide = decltype(wide)::value;
        x = number_of<kWide>(times(value_of<kWide>(x), value_of<kWide>(numbers[1])));
      });
    }
    x = rounded(x, result, result.dtype);
    memcpy(to + element * result.bytes, &x, result.bytes);
  }

  // The sum of a run, rounded to its own dtype and then to the result's, as the latter's wide type.
  TENFOLD_INLINE Number read(int operand, int64_t match, int64_t column) const {
    const Source& source = sources[operand];
    const Type own = types[operand];
    const Runs::Run run = source.runs[match];
    const std::byte* first = source.values.column(column);
    Number x{};
    with_dtype(own.dtype, [&](auto constant) {
      constexpr DType kOwn = decltype(constant)::value;
      x = number_of<kOwn>(sum_of<kOwn>(source, run, first));
    });
    if (own.dtype != result.dtype) x = rounded(widened(x, own.dtype), own, result.dtype);
    return widened(x, result.dtype);
  }

  Array<Source, 2> sources;
  Array<Type, 2> types;
  int operands;
  Type result;
  int64_t width;  // of a row of the result
  std::byte* to;
};

}  // namespace tenfold::sparse
