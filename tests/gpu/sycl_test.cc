// What only SYCL has.
#include "tenfold/sycl.h"

#include <future>

#include "support.h"

namespace tenfold::testing {
namespace {

TEST(Sycl, KeepsItsPlaceInAQueueThatIsOutOfOrder) {
  sycl::queue queue;
  constexpr int64_t kCount = 1 << 22;
  auto* data = sycl::malloc_device<float>(kCount, queue);
  for (const float value : {1.0F, 2.0F, 3.0F}) {
    queue.fill(data, value, kCount);
    const Tensor total = sum(view(std::span(data, kCount)).on(kSyclDevice), {}, on(queue));
    queue.fill(data, 0.0F, kCount);
    EXPECT_EQ(total.to_host().item<float>(), value * kCount);
  }
  queue.wait();
  sycl::free(data, queue);
}

TEST(Sycl, ReturnsWhileTheDeviceIsStillBusy) {
  sycl::queue queue{sycl::property::queue::in_order()};
  constexpr int64_t kCount = 1 << 20;
  auto* data = sycl::malloc_shared<float>(kCount + 1, queue);
  std::fill_n(data, kCount, 1.0F);
  const Dims scalar;
  const std::array<MutableView, 1> out{{{data + kCount, DType::kFloat32, scalar, {}, kSyclDevice}}};

  std::promise<void> go;
  std::future_status released{};
  queue.submit([&](sycl::handler& handler) {
    handler.host_task([&] { released = go.get_future().wait_for(std::chrono::seconds(60)); });
  });
  reduce_into(Op::kSum, view(std::span(data, kCount)).on(kSyclDevice), out, {}, on(queue));
  go.set_value();
  queue.wait_and_throw();
  EXPECT_EQ(released, std::future_status::ready);
  EXPECT_EQ(data[kCount], kCount);
  sycl::free(data, queue);
}

TEST(Sycl, NeedsAQueue) {
  const std::array<float, 1> one{};
  EXPECT_EQ(code_of([&] { sum(view(one).on(kSyclDevice)); }), ErrorCode::kInvalidValue);
}

}  // namespace
}  // namespace tenfold::testing
