// Included once per target.

namespace tenfold::HWY_NAMESPACE {

// Vectors in memory. GCC would copy an Array in pieces of 16 bytes, and a whole vector that is then
// loaded has to wait for those.
template <class Vectors>
class Stash {
 public:
  using Item = typename Vectors::Item;
  // As many of its lanes as fit a register in float64.
  using WidePart = Lanes<double, std::min<int>(Item::kCount, kVectorBytes / sizeof(double))>;
  static constexpr int kWideParts = Item::kCount / WidePart::kCount;

  TENFOLD_INLINE void put(const Vectors& vectors) {
    TENFOLD_UNROLL
    for (int i = 0; i < Vectors::kSize; ++i) vectors[i].store(bytes_ + i * sizeof(Item));
  }
  TENFOLD_INLINE Vectors get() const {
    Vectors vectors;
    TENFOLD_UNROLL
    for (int i = 0; i < Vectors::kSize; ++i) vectors[i] = Item::load(bytes_ + i * sizeof(Item));
    return vectors;
  }

  // Converting straight from memory is quicker than from a register.
  TENFOLD_INLINE WidePart widened(int i, int part) const {
    using Narrow = As<typename Item::Lane, WidePart>;
    return widen<double>(Narrow::load(bytes_ + i * sizeof(Item) +
                                      part * sizeof(typename Item::Lane) * WidePart::kCount));
  }
  TENFOLD_INLINE As<double, Item> widened(int i) const {
    if constexpr (WidePart::kCount < Item::kCount) {
      return {widened(i, 0), widened(i, 1)};
    } else {
      return widened(i, 0);
    }
  }

  // These two are for float64 lanes.
  TENFOLD_INLINE Array<WidePart, Vectors::kSize> part(int part) const {
    Array<WidePart, Vectors::kSize> parts;
    TENFOLD_UNROLL
    for (int i = 0; i < Vectors::kSize; ++i) parts[i] = widened(i, part);
    return parts;
  }
  TENFOLD_INLINE void put_part(int part, Array<WidePart, Vectors::kSize> parts) {
    TENFOLD_UNROLL
    for (int i = 0; i < Vectors::kSize; ++i)
      parts[i].store(bytes_ + i * sizeof(Item) + part * sizeof(WidePart));
  }

  // Keeps the compiler from passing the vectors on in registers.
  TENFOLD_INLINE void flush() { asm("" : "+m"(bytes_)); }

 private:
  alignas(kVectorBytes) std::byte bytes_[sizeof(Vectors)];
};

}  // namespace tenfold::HWY_NAMESPACE
