// One element of a result, with dtypes that are known only at run time.
#pragma once

#include "core/sparse_arithmetic.h"

namespace tenfold::sparse {

// Holds a value of any dtype.
using Number = Array<std::byte, sizeof(Complex)>;

template <DType kTo, DType kFrom>
inline constexpr bool kCastsTo = can_cast(kTo, kFrom);

template <DType kTo, DType kFrom>
TENFOLD_INLINE void cast_in_place(Number& x) {
  if constexpr (kCastsTo<kTo, kFrom>) {
    store_stored<kTo>(x.items, cast<kTo, kFrom>(load_stored<kFrom>(x.items)));
  }
}

// A dtype, and the widest of its kind, which device code cannot look up.
struct Type {
  explicit Type(DType narrow) : dtype(narrow), wide(widest_of(narrow)), bytes(size_of(narrow)) {}

  template <class Visit>
  TENFOLD_INLINE void with_wide(const Visit& visit) const {
    with_constant(wide, [&](auto constant) {
      if constexpr (decltype(constant)::value == kWidestOf<decltype(constant)::value>)
        visit(constant);
    });
  }

  DType dtype;
  DType wide;
  int bytes;
};

struct WriteValue {
  TENFOLD_INLINE void operator()(int64_t element) const {
    Array<Number, 2> numbers{};
    TENFOLD_KEEP_LOOP
    for (int i = 0; i < operands; ++i) numbers[i] = read(i, element / width, element % width);
    Number& x = numbers[0];
    if (operands == 2) {
      result.with_wide([&](auto wide) {
        constexpr DType kWide = decltype(wide)::value;
        store_stored<kWide>(
            x.items, times(load_stored<kWide>(x.items), load_stored<kWide>(numbers[1].items)));
      });
    }
    round(x, result);
    memcpy(to + element * result.bytes, x.items, result.bytes);
  }

  // The sum of a run, rounded to its own dtype and then to the result's, as the latter's wide type.
  TENFOLD_INLINE Number read(int operand, int64_t match, int64_t column) const {
    const Source& source = sources[operand];
    Number x{};
    with_constant(source.values.dtype, [&](auto own) {
      constexpr DType kOwn = decltype(own)::value;
      store_stored<kOwn>(x.items,
                         sum_of<kOwn>(source, source.runs[match], source.values.column(column)));
      cast_in_place<kWidestOf<kOwn>, kOwn>(x);
    });
    if (source.values.dtype == result.dtype) return x;
    round(x, types[operand]);
    with_constant(result.dtype, [&](auto narrow) {
      cast_in_place<kWidestOf<decltype(narrow)::value>, decltype(narrow)::value>(x);
    });
    return x;
  }

  // From the wide type of `from` to the result's dtype.
  TENFOLD_INLINE void round(Number& x, const Type& from) const {
    from.with_wide([&](auto wide) {
      with_constant(result.dtype, [&](auto narrow) {
        cast_in_place<decltype(narrow)::value, decltype(wide)::value>(x);
      });
    });
  }

  Array<Source, 2> sources;
  Array<Type, 2> types;
  int operands;
  Type result;
  int64_t width;  // of a row of the result
  std::byte* to;
};

}  // namespace tenfold::sparse
