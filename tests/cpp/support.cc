#include "support.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "cpu/reduce/reduce.h"
#include "group_samples.h"
#include "ops/call.h"
#include "reference.h"

namespace tenfold::testing {
namespace {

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
  const Dims strides = layout.byte_strides(dtype);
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

int thinning() {
  static const char* const text = std::getenv("TENFOLD_THIN_TESTS");
  return text != nullptr ? std::max(std::stoi(text), 1) : 1;
}

int turns = 0;  // how often has_its_turn has been asked

}  // namespace

std::vector<Setting> settings_with_a_turn() {
  std::vector<Setting> settings;
  for (const std::string_view isa : instruction_sets()) {
    for (const int threads : {1, 2, 7}) {
      for (cpu::Tuning tuning : {cpu::Tuning{}, kTinyTuning}) {
        if (!has_its_turn()) continue;
        tuning.prefers_one_stream = threads == 2;  // both ways, whatever the processor
        settings.push_back({.context = {.threads = threads, .isa = isa}, .tuning = tuning});
      }
    }
  }
  return settings;
}

std::string outcome_under(const Setting& setting, Op op, const View& x, const Options& options) {
  return outcome_of([&] {
    const Call call(op, x, options, setting.context, setting.tuning);
    Results results(op, x.dtype, options, call.result_shape());
    for (Tensor& tensor : results.tensors)
      std::fill_n(static_cast<std::byte*>(tensor.data()), bytes_in(tensor), std::byte{0xA5});
    call.run_into(results.views);
    return std::move(results.tensors);
  });
}

const std::set<std::string_view>& instruction_sets() {
  static const std::set<std::string_view> sets{
      active_isa({.isa = "baseline"}), active_isa({.isa = "avx2"}), active_isa({.isa = "avx512"})};
  return sets;
}

bool has_its_turn() { return turns++ % thinning() == 0; }

bool pass_over_next_check() {
  const int before = turns;
  if (settings_with_a_turn().empty()) return true;
  turns = before;
  return false;
}

void expect_reference_bits(Op op, DType dtype, const Storage& storage, const Layout& layout,
                           const Dims& axes, const Extras& extras) {
  if (!accepts(op, dtype)) return;
  const std::vector<Setting> settings = settings_with_a_turn();
  if (settings.empty()) return;
  const Operand x = operand_of(storage, dtype, layout);
  Options options{.axes = axes, .dtype = extras.result, .nan_policy = extras.nan_policy};
  std::optional<Operand> mask;
  if (extras.mask != nullptr) {
    mask = operand_of(*extras.mask, extras.mask_dtype, extras.mask_layout);
    options.where = View{};  // the recipe asks only whether there is one
    options.invert_where = extras.inverts_mask;
  }
  const AxisSet reduced = reduced_axes(x.shape, options);
  Results got(op, dtype, options, result_shape(x.shape, options));
  const int64_t outputs = got.tensors[0].size();
  Results want(op, dtype, options, {outputs});
  const Recipe recipe = make_recipe(op, dtype, got.views, x.count / outputs, options);

  const std::vector<std::byte> rows = rows_of(x, reduced);
  const std::vector<std::byte> flags = mask ? rows_of(*mask, reduced) : std::vector<std::byte>();
  const bool want_accepted = reduce_by_definition(
      {.elements = rows, .flags = flags, .flag_bytes = size_of(extras.mask_dtype)}, recipe,
      want.views);

  const Plan plan({.x = x, .where = mask ? &*mask : nullptr}, reduced, got.views, recipe.ordered());
  for (const auto& [context, tuning] : settings) {
    for (Tensor& tensor : got.tensors) std::memset(tensor.data(), 0xA5, bytes_in(tensor));
    const bool accepted = !cpu::reduce(plan, recipe, context, tuning).refused;
    for (size_t i = 0; i < got.tensors.size(); ++i) {
      const Tensor& tensor = got.tensors[i];
      const bool same = std::memcmp(tensor.data(), want.tensors[i].data(), bytes_in(tensor)) == 0;
      // The results of a refused call mean nothing.
      ASSERT_TRUE(accepted == want_accepted && (same || !accepted))
          << info(op).name << "." << info(op).results[i].name << " of " << info(dtype).name
          << describe(x.shape) << " with strides " << describe(layout.strides) << " over "
          << describe(axes) << " to " << info(tensor.dtype()).name << ", mask strides "
          << describe(extras.mask_layout.strides) << ", NaN policy "
          << static_cast<int>(extras.nan_policy) << ", " << context.isa << ", " << context.threads
          << " threads, " << (tuning.tiny_elements == 0 ? "tiny" : "real") << " tuning";
    }
  }
}

}  // namespace tenfold::testing
