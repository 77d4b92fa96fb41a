#include "support.h"

#include <cstring>

#include "cpu/reduce/reduce.h"
#include "gpu/reduce.h"

namespace tenfold::testing {
namespace {

size_t bytes_in(const View& x) { return element_count(x.shape, "x") * size_of(x.dtype); }

// The same call, wherever its data is.
struct Arguments {
  Arguments(const Sample& sample, const std::byte* data, const std::byte* mask, Device device)
      : strides(sample.layout.byte_strides(sample.dtype)),
        mask_strides(sample.extras.mask_layout.byte_strides(sample.flag)),
        x{data + sample.layout.offset * size_of(sample.dtype), sample.dtype, sample.layout.shape,
          strides, device},
        options{.axes = sample.axes,
                .dtype = sample.extras.result,
                .nan_policy = sample.extras.nan_policy,
                .invert_where = sample.extras.inverts_mask} {
    const Layout& flags = sample.extras.mask_layout;
    if (mask != nullptr) options.where = {mask, sample.flag, flags.shape, mask_strides, device};
    const Context context = device == Device{} ? Context{} : test_device()->context;
    for (size_t i = 0; i < info(sample.op).results.size(); ++i) {
      results.emplace_back(result_dtype(sample.op, x.dtype, options, i),
                           result_shape(x.shape, options), device, context);
    }
    outs.assign(results.begin(), results.end());
  }

  Dims strides;
  Dims mask_strides;
  View x;
  Options options;
  std::vector<Tensor> results;
  std::vector<MutableView> outs;
};

// The back end's own part of reduce_into, with a tuning if that is a device.
bool run_back_end(Op op, const Arguments& call, const gpu::Tuning& tuning) {
  const Operand x(call.x, "x");
  std::optional<Operand> mask;
  if (call.options.where) mask.emplace(*call.options.where, "where");
  const Recipe recipe =
      make_recipe(op, x.dtype, call.outs, x.count / call.results[0].size(), call.options);
  const Plan plan({.x = x, .where = mask ? &*mask : nullptr}, reduced_axes(x.shape, call.options),
                  call.outs, recipe.ordered());
  if (x.device == Device{}) return !cpu::reduce(plan, recipe, {}).refused;
  for (const MutableView& out : call.outs) {
    copy_to_device(out.data, std::vector<uint8_t>(bytes_in(out), 0xA5).data(), bytes_in(out));
  }
  gpu::Session session(x.device, test_device()->context, tuning);
  return gpu::reduce(session, plan, recipe);
}

}  // namespace

Tensor upload(const View& x) {
  Tensor copy(x.dtype, x.shape, test_device()->device, test_device()->context);
  copy_to_device(copy.data(), x.data, bytes_in(x));
  return copy;
}

Mirror::Mirror(const Storage& storage) : host(storage), data_(storage.data()) {
  if (test_device()->reads_host_memory) return;
  const size_t skew = reinterpret_cast<uintptr_t>(data_) % 64;
  const Dims shape{static_cast<int64_t>(skew + storage.bytes())};
  copy_ = upload({data_ - skew, DType::kUInt8, shape});
  data_ = static_cast<const std::byte*>(copy_->data()) + skew;
}

void expect_cpu_bits(const Sample& sample, const gpu::Tuning& tuning) {
  if (!accepts(sample.op, sample.dtype) || ::testing::Test::HasFailure()) return;
  std::optional<Mirror> mask;
  if (sample.extras.mask != nullptr) mask.emplace(*sample.extras.mask);
  const Arguments want(sample, sample.data.host.data(), mask ? mask->host.data() : nullptr, {});
  const Arguments got(sample, sample.data.data(), mask ? mask->data() : nullptr,
                      test_device()->device);

  const bool refused = !run_back_end(sample.op, want, tuning);
  const bool accepted = run_back_end(sample.op, got, tuning);
  for (size_t i = 0; i < got.results.size(); ++i) {
    const Tensor result = got.results[i].to_host();
    ASSERT_TRUE(
        accepted != refused &&
        (refused || std::memcmp(result.data(), want.results[i].data(), bytes_in(result)) == 0))
        << info(sample.op).name << "." << info(sample.op).results[i].name << " of "
        << info(sample.dtype).name << describe(sample.layout.shape) << " with strides "
        << describe(sample.layout.strides) << " over " << describe(sample.axes) << " to "
        << info(result.dtype()).name << ", mask strides "
        << describe(sample.extras.mask_layout.strides) << ", NaN policy "
        << static_cast<int>(sample.extras.nan_policy) << ", tuned for " << tuning.groups
        << " groups";
  }
}

}  // namespace tenfold::testing
