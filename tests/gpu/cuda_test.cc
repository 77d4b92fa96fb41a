// What only CUDA has.
#include <cuda_runtime_api.h>

#include "support.h"

namespace tenfold::testing {
namespace {

class Cuda : public OnDevice {};

// Capture fails if a call waits, or uses another stream or memory that is not stream-ordered.
TEST_F(Cuda, CallsCanBeCapturedInAGraph) {
  auto* stream = static_cast<cudaStream_t>(context().stream);
  std::vector<float> values(1 << 20, 1);
  Tensor x = upload(view(values));
  Tensor total(DType::kFloat32, {}, device(), context());
  Tensor index(DType::kInt64, {}, device(), context());

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  reduce_into(Op::kSum, x, std::array<MutableView, 1>{total}, {}, context());
  reduce_into(Op::kArgMax, x, std::array<MutableView, 1>{index}, {}, context());
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  ASSERT_EQ(cudaGraphInstantiate(&runnable, graph), cudaSuccess);

  for (const int64_t turn : {1, 2}) {
    values[turn * 1000] += static_cast<float>(turn);
    copy_to_device(x.data(), values.data(), values.size() * sizeof(float));
    ASSERT_EQ(cudaGraphLaunch(runnable, stream), cudaSuccess);
    EXPECT_EQ(total.to_host().item<float>(), sum(view(values)).item<float>());
    EXPECT_EQ(index.to_host().item<int64_t>(), turn * 1000);
  }
  cudaGraphExecDestroy(runnable);
  cudaGraphDestroy(graph);
}

// This one runs without a driver too.
TEST(CudaFailure, AMissingDeviceIsAnException) {
  const std::array<float, 1> one{};
  EXPECT_EQ(code_of([&] {
              sum(view(one).on({DeviceType::kCuda, 1000}));
            }),
            ErrorCode::kDeviceFailure);
  EXPECT_EQ(sum(view(one)).item<float>(), 0);
}

}  // namespace
}  // namespace tenfold::testing
