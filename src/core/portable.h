// What lets one function serve vector kernels, scalar code and GPU threads.
#pragma once

// A GPU has one lane, so its rare paths are short, and a call would cost it registers.
#if defined(__CUDACC__)
#define TENFOLD_INLINE __host__ __device__ __forceinline__
#define TENFOLD_OUT_OF_LINE TENFOLD_INLINE
#elif defined(SYCL_LANGUAGE_VERSION)
#define TENFOLD_INLINE inline __attribute__((always_inline))
#define TENFOLD_OUT_OF_LINE TENFOLD_INLINE
#else
#define TENFOLD_INLINE inline __attribute__((always_inline))
#define TENFOLD_OUT_OF_LINE __attribute__((noinline))
#endif

// Compilers keep an array in registers only if its loops unroll early; GCC, if it is not const.
#if defined(__CUDA_ARCH__) || defined(__SYCL_DEVICE_ONLY__)
#define TENFOLD_UNROLL _Pragma("unroll")
#define TENFOLD_KEEP_LOOP _Pragma("unroll 1")
#elif defined(__CUDACC__)
#define TENFOLD_UNROLL
#define TENFOLD_KEEP_LOOP
#else
#define TENFOLD_UNROLL _Pragma("GCC unroll 32")
#define TENFOLD_KEEP_LOOP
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
