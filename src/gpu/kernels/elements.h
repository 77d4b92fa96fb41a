// Loads and casts of elements whose dtype is known only at run time.
#pragma once

#include "gpu/kernels/prelude.h"

namespace tenfold::TENFOLD_TARGET {

template <class T, int kCount>
TENFOLD_DEVICE void gather_as(Array<Bits, kCount>& to, int half, const std::byte* from,
                              const Array<int64_t, kCount>& offsets) {
  TENFOLD_UNROLL
  for (int i = 0; i < kCount; ++i) to[i][half] = *reinterpret_cast<const T*>(from + offsets[i]);
}

// Elements of up to kMostBytes. If `aligned`, they are so to their size, or to eight bytes.
template <int kMostBytes, int kCount>
TENFOLD_DEVICE Array<Bits, kCount> gather(const std::byte* from,
                                          const Array<int64_t, kCount>& offsets, int bytes,
                                          bool aligned) {
  Array<Bits, kCount> elements{};
  if (!aligned) {
    TENFOLD_KEEP_LOOP
    for (int byte = bytes - 1; byte >= 0; --byte) {
      TENFOLD_UNROLL
      for (int i = 0; i < kCount; ++i) {
        Bits& bits = elements[i];
        if constexpr (kMostBytes > 8) bits[1] = bits[1] << 8 | bits[0] >> 56;
        bits[0] = bits[0] << 8 | static_cast<uint8_t>(from[offsets[i] + byte]);
      }
    }
  } else if (kMostBytes == 1 || bytes == 1) {
    gather_as<uint8_t>(elements, 0, from, offsets);
  } else if (kMostBytes == 2 || bytes == 2) {
    gather_as<uint16_t>(elements, 0, from, offsets);
  } else if (kMostBytes == 4 || bytes == 4) {
    gather_as<uint32_t>(elements, 0, from, offsets);
  } else {
    gather_as<uint64_t>(elements, 0, from, offsets);
    if (kMostBytes > 8 && bytes > 8) gather_as<uint64_t>(elements, 1, from + 8, offsets);
  }
  return elements;
}

TENFOLD_DEVICE Bits load_element(const std::byte* from, int bytes) {
  return gather<sizeof(Bits), 1>(from, {0}, bytes, is_aligned(from, bytes))[0];
}

// Whether the mask, if there is one, keeps each element. It reads a byte at a time, which suits any
// width and alignment and takes few registers.
template <int kCount, class Job>
TENFOLD_DEVICE Array<bool, kCount> kept_by(const Job& job, int64_t row,
                                           const Array<int64_t, kCount>& offsets) {
  Array<bool, kCount> keep;
  TENFOLD_UNROLL
  for (int i = 0; i < kCount; ++i) keep[i] = job.mask == nullptr;
  TENFOLD_KEEP_LOOP
  for (int byte = 0; byte < job.mask_bytes; ++byte) {
    TENFOLD_UNROLL
    for (int i = 0; i < kCount; ++i) keep[i] |= job.mask[row + byte + offsets[i]] != std::byte{0};
  }
  TENFOLD_UNROLL
  for (int i = 0; i < kCount; ++i) keep[i] ^= job.inverts_mask;
  return keep;
}

// At any alignment.
TENFOLD_DEVICE void store_element(std::byte* to, int bytes, Bits bits) {
  if (bytes == 4 && is_aligned(to, bytes)) return store<uint32_t>(to, bits[0]);
  if (bytes == 8 && is_aligned(to, bytes)) return store<uint64_t>(to, bits[0]);
  for (int byte = 0; byte < bytes; ++byte) {
    to[byte] = static_cast<std::byte>(bits[0]);
    bits = {bits[0] >> 8 | bits[1] << 56, bits[1] >> 8};
  }
}

template <DType kTo, DType kFrom>
inline constexpr bool kCanCast = can_cast(kTo, kFrom);

// Through the widest type of the source's kind, which holds it exactly. That keeps the code short.
TENFOLD_DEVICE Bits cast_element(DType to, DType from, const Bits& element) {
  Bits wide{};
  DType widest{};
  with_dtype(from, [&](auto dtype) {
    constexpr DType kFrom = decltype(dtype)::value;
    widest = kWidestOf<kFrom>;
    wide =
        reinterpreted<Bits>(cast<kWidestOf<kFrom>, kFrom>(reinterpreted<Stored<kFrom>>(element)));
  });
  Bits result{};
  with_dtype(widest, [&](auto source) {
    constexpr DType kFrom = decltype(source)::value;
    if constexpr (kFrom == kWidestOf<kFrom>) {
      with_dtype(to, [&](auto target) {
        constexpr DType kTo = decltype(target)::value;
        if constexpr (kCanCast<kTo, kFrom>) {
          result = reinterpreted<Bits>(cast<kTo, kFrom>(reinterpreted<Stored<kFrom>>(wide)));
        }
      });
    }
  });
  return result;
}

}  // namespace tenfold::TENFOLD_TARGET
