// Plain loops, which the compiler vectorises for each instruction set.
#include "cpu/sort/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/sort/kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu {
namespace HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// The first word of item i, for the kinds of item that have a loop of their own, and for the rest.
template <class Bits>
struct IntegerKey {
  Bits operator()(int64_t i) const { return format.integer_key(KeyFormat::part<Bits>(data, i)); }
  const std::byte* data;
  KeyFormat format;
};

template <class Bits>
struct FloatKey {
  Bits operator()(int64_t i) const { return format.float_key(KeyFormat::part<Bits>(data, i)); }
  const std::byte* data;
  KeyFormat format;
};

struct BoolKey {
  uint8_t operator()(int64_t i) const { return data[i] != std::byte{0}; }
  const std::byte* data;
};

template <class Bits>
struct AnyKey {
  uint64_t operator()(int64_t i) const {
    return format.word<Bits>(data + i * format.item_bytes, 0);
  }
  const std::byte* data;
  KeyFormat format;
};

template <class Bits, class Loop>
auto with_key_of(const std::byte* data, const KeyFormat& format, const Loop& loop) {
  if (format.is_one_integer()) return loop(IntegerKey<Bits>{data, format});
  if (format.item_bytes != sizeof(Bits)) return loop(AnyKey<Bits>{data, format});
  if (format.kind == Kind::kBool) return loop(BoolKey{data});
  return loop(FloatKey<Bits>{data, format});
}

template <class Loop>
auto with_key(const ItemKeys& keys, int64_t begin, const Loop& loop) {
  return with_bits(keys.format, [&]<class Bits>(Bits /*zero*/) {
    return with_key_of<Bits>(keys.item(begin), keys.format, loop);
  });
}

struct BoundLoop {
  // Reading several distant parts at once gets more of the memory's bandwidth, and their
  // comparisons do not wait for each other.
  template <class Key>
  Bounds operator()(Key key) const {
    using Bits = decltype(key(0));
    Bits least = key(count - 1);
    Bits greatest = least;
    Bits in_any = least;
    Bits in_all = least;
    const int64_t half = count / 2;
    for (int64_t i = 0; i < half; ++i) {
      const Bits a = key(i);
      const Bits b = key(half + i);
      const Bits low = a < b ? a : b;
      const Bits high = a < b ? b : a;
      least = low < least ? low : least;
      greatest = high > greatest ? high : greatest;
      in_any |= a | b;
      in_all &= a & b;
    }
    return {least, greatest, in_any, in_all};
  }
  int64_t count;
};

// Window::code() without outliers. Its bound is one instruction in lanes of 32 bits, and up to four
// in wider ones, so the common keys have loops that bound it that way.
struct ReadLoop {
  template <class Key>
  void operator()(Key key) const {
    uint64_t* __restrict to = codes;
    Window local = window;
    local.has_outliers = false;  // lets the compiler drop the test from the loop
    const int shift = local.shift + local.dropped;
    const auto last_low = static_cast<uint32_t>(std::min<uint64_t>(local.last_code, UINT32_MAX));
    const int64_t end = count;
    int64_t i = 0;
    if constexpr (sizeof(key(0)) <= 4) {
      const auto base = static_cast<uint32_t>(local.base);
      for (; i < end; ++i) to[i] = std::min<uint32_t>((key(i) - base) >> shift, last_low);
    } else if constexpr (std::is_same_v<Key, IntegerKey<uint64_t>>) {
      // Each half is bounded by itself. Codes that are too wide for a table keep only their width.
      const hn::ScalableTag<uint64_t> words;
      const hn::Repartition<uint32_t, decltype(words)> halves;
      const hn::Repartition<uint8_t, decltype(words)> bytes;
      const auto base = hn::Set(words, key.format.integer_key(local.base));
      const auto last = hn::BitCast(halves, hn::Set(words, local.last_code | last_low));
      for (const int64_t lanes = hn::Lanes(words); i + lanes <= end; i += lanes) {
        const auto raw = hn::LoadU(bytes, reinterpret_cast<const uint8_t*>(key.data) + 8 * i);
        const auto code = hn::ShiftRightSame(hn::Sub(hn::BitCast(words, raw), base), shift);
        hn::StoreU(hn::BitCast(words, hn::Min(hn::BitCast(halves, code), last)), words, to + i);
      }
    }
    for (; i < end; ++i) to[i] = local.code(key(i));
  }
  int64_t count;
  const Window& window;
  uint64_t* codes;
};

Bounds bound_keys(const ItemKeys& keys, int64_t begin, int64_t count) {
  return count == 0 ? Bounds() : with_key(keys, begin, BoundLoop{count});
}

void read_codes(const ItemKeys& keys, int64_t begin, int64_t count, const Window& window,
                uint64_t* codes) {
  const Window local = window;
  with_key(keys, begin, ReadLoop{count, local.has_outliers ? Window() : local, codes});
  if (!local.has_outliers) return;
  for (int64_t i = 0; i < count; ++i) codes[i] = local.code(codes[i]);
}

struct Word {
  uint64_t operator()(int64_t i) const { return words[i]; }
  const uint64_t* words;
};

Bounds bound_words(const uint64_t* words, int64_t count) {
  return count == 0 ? Bounds() : BoundLoop{count}(Word{words});
}

Bounds bound_between(const uint64_t* words, int64_t count, const Bounds& outer) {
  Bounds inner;
  for (int64_t i = 0; i < count; ++i) {
    const uint64_t skip =
        -static_cast<uint64_t>((words[i] == outer.least) | (words[i] == outer.greatest));
    inner.merge({words[i] | skip, words[i] & ~skip, words[i] & ~skip, words[i] | skip});
  }
  return inner;
}

uint64_t varying_bits(const uint64_t* words, int64_t count) {
  uint64_t varying = 0;
  for (int64_t i = 0; i < count; ++i) varying |= words[i] ^ words[0];
  return varying;
}

void mark_changes(const uint64_t* __restrict words, int64_t count, int low_bits,
                  uint8_t* __restrict marks) {
  if (count > 0) marks[0] = 1;
  for (int64_t i = 1; i < count; ++i) marks[i] = (words[i] ^ words[i - 1]) >> low_bits != 0;
}

const KeyKernels& kernels() {
  static constexpr KeyKernels kKernels{bound_keys,    read_codes,   bound_words,
                                       bound_between, varying_bits, mark_changes};
  return kKernels;
}

}  // namespace
}  // namespace HWY_NAMESPACE
}  // namespace tenfold::cpu
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "cpu/dispatch.h"

namespace tenfold::cpu {

const KeyKernels& key_kernels(Isa isa) { return TENFOLD_FOR_ISA(isa, kernels)(); }

}  // namespace tenfold::cpu
#endif
