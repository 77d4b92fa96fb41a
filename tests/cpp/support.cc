#include "support.h"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <set>

#include "core/float_format.h"
#include "cpu/reduce/reduce.h"

namespace tenfold::testing {
namespace {

uint64_t random_float(DType dtype, Values values, Random& random) {
  const FloatFormat format(dtype);
  const uint64_t bits = random();
  const uint64_t sign = bits & (format.magnitude_mask + 1);
  const uint64_t fraction = bits & ((uint64_t{1} << format.fraction_bits) - 1);
  const uint64_t dice = random() % 64;
  if (values != Values::kNearOne && dice < 8) return sign;
  if (values != Values::kNearOne && dice < 16) return sign | random() % format.top;
  if (values == Values::kAnyBits && dice == 16)
    return sign | format.top | (fraction >> (bits & 63));
  return sign | (format.bias - dice % 2) << format.fraction_bits | fraction;
}

uint64_t random_integer(DType dtype, Values values, Random& random) {
  const uint64_t bits = random();
  if (dtype == DType::kBool) {  // mostly true, mostly false, or any byte
    return values == Values::kAnyBits ? bits & 0x81
                                      : (bits % 32 != 0) == (values == Values::kNearOne);
  }
  if (values == Values::kNearOne) return bits | 1;  // even factors would soon wrap a product to 0
  return random() % 8 == 0 ? 0 : bits;
}

// The elements in logical order, output by output: made without the planner.
std::vector<std::byte> rows_of(const Operand& x, AxisSet reduced) {
  std::vector<int64_t> offsets{0};
  for (const bool is_reduced : {false, true}) {
    for (size_t axis = 0; axis < x.shape.size(); ++axis) {
      if (reduced[axis] != is_reduced) continue;
      std::vector<int64_t> longer;
      for (const int64_t offset : offsets) {
        for (int64_t i = 0; i < x.shape[axis]; ++i) longer.push_back(offset + i * x.strides[axis]);
      }
      offsets = std::move(longer);
    }
  }
  const size_t bytes = size_of(x.dtype);
  std::vector<std::byte> rows(offsets.size() * bytes);
  for (size_t i = 0; i < offsets.size(); ++i) {
    std::memcpy(&rows[i * bytes], x.data + offsets[i], bytes);
  }
  return rows;
}

Operand operand_of(const Storage& storage, DType dtype, const Layout& layout) {
  Dims strides;
  for (const int64_t stride : layout.strides) strides.push_back(stride * size_of(dtype));
  return {{storage.data() + layout.offset * size_of(dtype), dtype, layout.shape, strides}, "x"};
}

struct Results {
  Results(Op op, DType dtype, const Options& options, const Dims& shape) {
    for (size_t i = 0; i < info(op).results.size(); ++i) {
      tensors.emplace_back(result_dtype(op, dtype, options, i), shape);
    }
    for (Tensor& tensor : tensors) views.push_back(tensor);
  }

  std::vector<Tensor> tensors;
  std::vector<MutableView> views;
};

size_t bytes_in(const Tensor& tensor) { return tensor.size() * size_of(tensor.dtype()); }

const std::set<std::string_view>& instruction_sets() {
  static const std::set<std::string_view> sets{
      active_isa({.isa = "baseline"}), active_isa({.isa = "avx2"}), active_isa({.isa = "avx512"})};
  return sets;
}

}  // namespace

Storage::Storage(DType dtype, int64_t count, Values values, Random& random, int misalignment) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t bytes = count * size_of(dtype) + misalignment;
  mapped_ = (bytes / page + 2) * page;
  mapping_ = static_cast<std::byte*>(
      mmap(nullptr, mapped_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(mapping_ + mapped_ - page, page, PROT_NONE);
  data_ = mapping_ + mapped_ - page - bytes;

  const int parts = kind_of(dtype) == Kind::kComplex ? 2 : 1;
  const DType part = real_of(dtype);
  for (int64_t i = 0; i < count * parts; ++i) {
    const uint64_t bits = is_inexact(dtype) ? random_float(part, values, random)
                                            : random_integer(dtype, values, random);
    std::memcpy(data_ + i * size_of(part), &bits, size_of(part));
  }
}

Storage::~Storage() { munmap(mapping_, mapped_); }

Layout Layout::contiguous(Sizes shape) {
  Sizes strides(shape.size());
  int64_t stride = 1;
  for (size_t i = shape.size(); i-- > 0; stride *= shape[i]) strides[i] = stride;
  return {std::move(shape), std::move(strides)};
}

Layout Layout::permuted(const Sizes& order) const {
  Layout result{{}, {}, offset};
  for (const int64_t axis : order) {
    result.shape.push_back(shape[axis]);
    result.strides.push_back(strides[axis]);
  }
  return result;
}

bool accepts(Op op, DType dtype) {
  return op != Op::kLogSumExp || kind_of(dtype) != Kind::kComplex;
}

void expect_reference_bits(Op op, DType dtype, const Storage& storage, const Layout& layout,
                           const Dims& axes, const Extras& extras) {
  if (!accepts(op, dtype)) return;
  const Operand x = operand_of(storage, dtype, layout);
  Options options{.axes = axes, .dtype = extras.result, .nan_policy = extras.nan_policy};
  std::optional<Operand> mask;
  if (extras.mask != nullptr) {
    mask = operand_of(*extras.mask, DType::kBool, extras.mask_layout);
    options.where = View{};  // the recipe asks only whether there is one
  }
  const AxisSet reduced = reduced_axes(x.shape, options);
  Results got(op, dtype, options, result_shape(x.shape, options));
  const int64_t outputs = got.tensors[0].size();
  Results want(op, dtype, options, {outputs});
  const Recipe recipe = make_recipe(op, dtype, got.views, x.count / outputs, options);

  const Dims matrix{outputs, recipe.length};
  const std::vector<std::byte> rows = rows_of(x, reduced);
  const std::vector<std::byte> flags = mask ? rows_of(*mask, reduced) : rows;
  const Operand flag_rows({flags.data(), DType::kBool, matrix}, "where");
  const bool want_accepted =
      cpu::reduce_sequentially(Plan(Operand({rows.data(), dtype, matrix}, "x"),
                                    mask ? &flag_rows : nullptr, 0b10, want.views, true),
                               recipe);

  const Plan plan(x, mask ? &*mask : nullptr, reduced, got.views, recipe.ordered());
  for (const std::string_view isa : instruction_sets()) {
    for (const int threads : {1, 2, 7}) {
      for (const cpu::Tuning& tuning : {cpu::Tuning{}, kTinyTuning}) {
        for (Tensor& tensor : got.tensors) std::memset(tensor.data(), 0xA5, bytes_in(tensor));
        const bool accepted = cpu::reduce(plan, recipe, {.threads = threads, .isa = isa}, tuning);
        for (size_t i = 0; i < got.tensors.size(); ++i) {
          const Tensor& tensor = got.tensors[i];
          ASSERT_TRUE(accepted == want_accepted &&
                      std::memcmp(tensor.data(), want.tensors[i].data(), bytes_in(tensor)) == 0)
              << info(op).name << "." << info(op).results[i].name << " of " << info(dtype).name
              << describe(x.shape) << " with strides " << describe(layout.strides) << " over "
              << describe(axes) << " to " << info(tensor.dtype()).name << ", mask strides "
              << describe(extras.mask_layout.strides) << ", NaN policy "
              << static_cast<int>(extras.nan_policy) << ", " << isa << ", " << threads
              << " threads, " << (tuning.tiny_elements == 0 ? "tiny" : "real") << " tuning";
        }
      }
    }
  }
}

}  // namespace tenfold::testing
