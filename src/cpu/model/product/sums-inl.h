// Where a product's chains are kept, and how they end. Included once per target.

namespace tenfold::HWY_NAMESPACE {

template <class T>
struct Workspace {
  static constexpr int64_t kColumns = cpu::kBlockRowBytes / sizeof(T);
  static constexpr int64_t kStagedStride = cpu::kBlockDepth + 16;  // no power of two

  explicit Workspace(std::byte* scratch)
      : a(reinterpret_cast<T*>(scratch)),
        b(a + cpu::kStagedRows * kStagedStride),
        sums(b + cpu::kBlockDepth * kColumns) {}

  T* a;
  T* b;
  T* sums;
};

// Where a block's chains are kept until they end.
template <class T>
struct Sums {
  Sums(const cpu::Product& block, T* scratch)
      : data(block.into_scratch ? reinterpret_cast<T*>(block.out.writable()) : scratch),
        stride(block.into_scratch ? block.out.row_stride / int64_t{sizeof(T)}
                                  : round_up(block.columns, Along<T>::kCount)) {}
  T* data;
  int64_t stride;
};

// Adds the bias to chains that have ended, rounds them and places them.
template <class T>
void finish(const cpu::Product& block, const T* sums, int64_t stride) {
  using V = Along<T>;
  constexpr int64_t kPiece = Workspace<T>::kColumns;
  if (block.into_scratch) return;
  alignas(64) std::array<T, kPiece> biases;
  alignas(64) std::array<std::byte, sizeof(biases)> rounded;
  const bool has_bias = block.bias.data != nullptr;
  with_format<T>(block.out.dtype, [&]<class Format>(Format) TENFOLD_LAMBDA {
    for (int64_t column = 0; column < block.columns; column += kPiece) {
      const int64_t count = std::min(kPiece, block.columns - column);
      for (int64_t row = 0; row < block.rows; ++row) {
        const Matrix bias = block.bias.from(row, column);
        if (has_bias && (row == 0 || bias.row_stride != 0)) {
          pack(biases.data(), 0, bias, 1, bias.column_stride == 0 ? 1 : count);
          if (bias.column_stride == 0) std::fill(biases.begin() + 1, biases.end(), biases[0]);
        }
        const Matrix out = block.out.from(row, column);
        std::byte* to = out.has_runs_in_rows() ? out.writable() : rounded.data();
        const T* from = sums + row * stride + column;
        each_vector<V>(count, [=, &biases](int64_t i, auto extent) TENFOLD_LAMBDA {
          V x = load_vector(from + i);
          store_floats<Format>(to, i, has_bias ? x + load_vector(&biases[i]) : x, extent);
        });
        for (int64_t i = 0; !out.has_runs_in_rows() && i < count; ++i) {
          std::memcpy(out.from(0, i).writable(), to + i * kSizeOf<Format>, kSizeOf<Format>);
        }
      }
    }
  });
}

}  // namespace tenfold::HWY_NAMESPACE
