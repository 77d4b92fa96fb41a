// What lets one function serve vector kernels, scalar code and GPU threads.
#pragma once

#ifdef __CUDACC__
#define TENFOLD_INLINE __host__ __device__ __forceinline__
#define TENFOLD_OUT_OF_LINE __host__ __device__ __noinline__
#define TENFOLD_UNROLL
#else
#define TENFOLD_INLINE inline __attribute__((always_inline))
#define TENFOLD_OUT_OF_LINE __attribute__((noinline))
// GCC keeps an array of vectors in registers only if its loops unroll early, and it is not const.
#define TENFOLD_UNROLL _Pragma("GCC unroll 32")
#endif

namespace tenfold {

// std::array, but usable in device code.
template <class T, int kCount>
struct Array {
  static constexpr int kSize = kCount;
  using Item = T;

  TENFOLD_INLINE T& operator[](int i) { return items[i]; }
  TENFOLD_INLINE const T& operator[](int i) const { return items[i]; }

  T items[kCount];
};

}  // namespace tenfold
