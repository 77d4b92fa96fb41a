// matmul against its chain in scalar code, and the other parts of a model against themselves: on
// every instruction set, on several threads, and with an unreadable page behind each input.
#include <gtest/gtest.h>

#include <cmath>
#include <cstring>

#include "cpu/convert.h"
#include "cpu/resources.h"
#include "support.h"
#include "transcript.h"

namespace tenfold::testing {
namespace {

constexpr std::array kFloats{DType::kFloat16, DType::kBFloat16, DType::kFloat32, DType::kFloat64};

// Random elements, in row-major order, transposed, or every other one and backwards.
struct Sample {
  Sample(DType type, const Sizes& sizes, Values values, Random& random)
      : dtype(type),
        shape(sizes),
        order(below(5, random) / 2),
        storage(dtype, count_of(sizes) * (order == 2 ? 2 : 1), values, random,
                static_cast<int>(below(8, random) == 0)),
        strides(row_major_strides(shape, size_of(dtype) * (order == 2 ? -2 : 1))) {
    const size_t last = sizes.size() - 1;
    if (order == 1 && last > 0) {
      strides[last - 1] = size_of(dtype);
      strides[last] = size_of(dtype) * shape[last - 1];
    }
  }

  operator View() const {
    const size_t first = order == 2 && storage.bytes() > 0 ? storage.bytes() - size_of(dtype) : 0;
    return {storage.data() + first, dtype, shape, strides};
  }

  template <class T>
  std::vector<T> values() const {
    std::vector<T> all(count_of({shape.begin(), shape.end()}));
    cpu::convert_array(reinterpret_cast<std::byte*>(all.data()), dtype_of<T>(), Operand(*this, "x"),
                       {});
    return all;
  }

  DType dtype;
  Dims shape;
  int64_t order;
  Storage storage;
  Dims strides;
};

template <class T>
Tensor chains(const Sample& a, const Sample& b, const Sample& bias) {
  const int64_t depth = b.shape[0];
  const int64_t columns = b.shape[1];
  const std::vector<T> left = a.values<T>();
  const std::vector<T> right = b.values<T>();
  const std::vector<T> last = bias.values<T>();
  std::vector<T> sums(a.shape[0] * columns);
  for (int64_t i = 0; i < std::ssize(sums); ++i) {
    for (int64_t k = 0; k < depth; ++k) {
      sums[i] = std::fma(left[i / columns * depth + k], right[k * columns + i % columns], sums[i]);
    }
    sums[i] += last[i % last.size()];
  }
  Tensor result(a.dtype, {a.shape[0], columns});
  cpu::Converter(a.dtype, dtype_of<T>(), cpu::Isa::kBaseline)(
      static_cast<std::byte*>(result.data()), reinterpret_cast<const std::byte*>(sums.data()),
      result.size());
  return result;
}

template <class Call>
void expect_everywhere(const std::string& expected, const Call& call) {
  for (const std::string_view isa : instruction_sets()) {
    for (const int threads : {1, 3}) {
      EXPECT_TRUE(transcript(call({.threads = threads, .isa = isa})) == expected)
          << isa << ", " << threads << " threads";
    }
  }
}

void expect_chains(const Sample& a, const Sample& b, const Sample& bias) {
  SCOPED_TRACE(::testing::Message()
               << info(a.dtype).name << describe(a.shape) << describe(a.strides)
               << describe(b.shape) << describe(b.strides));
  const Tensor expected =
      a.dtype == DType::kFloat64 ? chains<double>(a, b, bias) : chains<float>(a, b, bias);
  expect_everywhere(transcript(expected),
                    [&](const Context& context) { return matmul(a, b, {bias}, context); });
}

void expect_chains(DType dtype, int64_t rows, int64_t depth, int64_t columns, Values values,
                   Random& random) {
  const Sample a(dtype, {rows, depth}, values, random);
  const Sample b(dtype, {depth, columns}, values, random);
  const Sizes bias = below(2, random) == 0 ? Sizes{columns} : Sizes{rows, columns};
  if (has_its_turn()) expect_chains(a, b, Sample(dtype, bias, Values::kNearOne, random));
}

TEST(Model, AProductIsOneChainForEachOutput) {
  Random random(1);
  for (int i = 0; i < 1200; ++i) {
    const int64_t rows = 1 + below(i % 3 == 0 ? 40 : 9, random);
    const int64_t depth = 1 + below(70, random);
    const int64_t columns = 1 + below(90, random);
    expect_chains(kFloats[i % 4], rows, depth, columns, static_cast<Values>(i / 12 % 3), random);
  }
}

TEST(Model, BlocksChangeNoChain) {
  Random random(2);
  for (int i = 0; i < 16; ++i) {
    for (const auto [rows, depth, columns] :
         std::to_array<std::array<int64_t, 3>>({{2, 4200, 21},
                                                {7, 9, 4200},
                                                {11, 802, 70},
                                                {13, 70, 1100},
                                                {541, 6, 270},
                                                {67, 390, 9}})) {
      expect_chains(kFloats[i % 4], rows, depth, columns, Values::kNearOne, random);
    }
  }
}

// The instruction for pairs of bfloat16 would flush these sums, or the one subnormal factor.
TEST(Model, SubnormalsStayInBFloat16Chains) {
  Random random(3);
  for (const int exponent : {-56, -57, -60, -63, -70, -126, -127}) {
    for (int i = 0; i < 6; ++i) {
      const Sample a(DType::kBFloat16, {12, 64}, Values::kAnyBits, random);
      const Sample b(DType::kBFloat16, {64, 40}, Values::kAnyBits, random);
      const Sample bias(DType::kBFloat16, {40}, Values::kAnyBits, random);
      std::memset(bias.storage.data(), 0, bias.storage.bytes());
      for (const auto& [sample, power] :
           {std::pair(&a, exponent), {&b, exponent < -100 ? 9 : exponent}}) {
        for (size_t at = 0; at < sample->storage.bytes(); at += 2) {
          const auto bits = static_cast<uint16_t>((random() & 0x807F) | (127 + power) << 7);
          std::memcpy(sample->storage.data() + at, &bits, 2);
        }
      }
      expect_chains(a, b, bias);
    }
  }
}

TEST(Model, TheRestIsTheSameEverywhere) {
  Random random(4);
  const auto expect_one_result = [](const auto& call) {
    if (has_its_turn()) expect_everywhere(transcript(call({.isa = "baseline"})), call);
  };
  for (int i = 0; i < 120; ++i) {
    SCOPED_TRACE(i);
    const DType dtype = kFloats[i % 4];
    const auto values = static_cast<Values>(i / 4 % 3);
    const int64_t rows = 1 + below(20, random);
    const int64_t length = 1 + below(i % 7 == 0 ? 1500 : 70, random);
    const int64_t keys = 1 + below(40, random);
    const Sample x(dtype, {2, rows, length}, values, random);
    const Sample k(dtype, {keys, length}, values, random);
    const Sample weight(dtype, {length}, Values::kNearOne, random);
    const Sample mask(i % 5 < 2 ? DType::kBool : kFloats[i % 5 - 1], {rows, keys}, values, random);
    const NormOptions norm{weight, weight, i % 2 * 1e-5};
    const auto function = static_cast<Function>(i % kFunctionNames.size());
    expect_one_result([&](const Context& c) { return softmax(x, i % 3, c); });
    expect_one_result([&](const Context& c) { return log_softmax(x, -1, c); });
    expect_one_result([&](const Context& c) { return entropy(x, c); });
    expect_one_result([&](const Context& c) { return rms_norm(x, norm, c); });
    expect_one_result([&](const Context& c) { return layer_norm(x, norm, c); });
    expect_one_result([&](const Context& c) { return elementwise(function, x, c); });
    expect_one_result([&](const Context& c) { return pow(x, weight, c); });
    expect_one_result([&](const Context& c) { return attention(x, k, k, {mask, i % 3 == 0}, c); });
  }
}

}  // namespace
}  // namespace tenfold::testing
