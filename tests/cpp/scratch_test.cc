// scratch_size() on calls that are too large for the fuzzers: those that take threads and the heap.
#include <gtest/gtest.h>

#include <numeric>

#include "host_resources.h"
#include "samples.h"
#include "support.h"
#include "transcript.h"

namespace tenfold::testing {
namespace {

using Sizes = std::vector<int64_t>;

std::string transcript_of_all(const std::vector<Tensor>& results) {
  std::string all;
  for (const Tensor& result : results) all += transcript(result);
  return all;
}

class RandomCall {
 public:
  explicit RandomCall(uint64_t seed) : random_(seed) {
    for (int64_t left = int64_t{1} << (13 + pick(8)), rank = 1 + pick(3); rank > 0; --rank) {
      const int64_t size = rank == 1 ? left : std::min(left, (1 + pick(3)) << pick(9));
      shape_.insert(shape_.begin() + pick(std::ssize(shape_) + 1), size + pick(2));
      left = std::max<int64_t>(left / size, 1);
    }
    choose_input();
    Sizes axes;
    for (int64_t axis = 0; axis < std::ssize(shape_); ++axis) {
      if (pick(3) > 0) axes.push_back(axis), reduced_.push_back(shape_[axis]);
    }
    options_.axes = axes;
    choose_options();
    if (!axes.empty() && info(op_).takes(Option::kBy) && pick(3) == 0) choose_groups();
  }

  // Returns false if the call is refused for what it asks.
  bool runs_in_its_workspace() {
    SerialExecutor executor;
    const Context context{.threads = static_cast<int>(1 + pick(8)),
                          .executor = pick(2) == 0 ? &executor : nullptr};
    std::vector<Tensor> results;
    if (code_of([&] { results = results_of(op_, x_, options_, context); })) return false;
    const std::string expected = transcript_of_all(results);
    for (Tensor& result : results)
      std::memset(result.data(), 1, result.size() * size_of(result.dtype()));
    const std::vector<MutableView> outs(results.begin(), results.end());
    EXPECT_NO_THROW(reduce_in_workspace(op_, x_, outs, options_, context))
        << explain(op_, x_, options_, context);
    EXPECT_TRUE(transcript_of_all(results) == expected);
    return true;
  }

 private:
  int64_t pick(int64_t limit) { return below(limit, random_); }

  void choose_input() {
    const DType dtype = pick(2) == 0 ? DType::kFloat32 : kDTypes[pick(kDTypes.size())].dtype;
    Sizes order(shape_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random_);
    strides_.resize(shape_.size());
    int64_t bytes = size_of(dtype);
    for (const int64_t axis : order) {
      if (pick(12) > 0) strides_[axis] = std::exchange(bytes, bytes * shape_[axis]);
    }
    bytes_.resize(bytes);
    fill_randomly(bytes_, dtype, static_cast<Values>(pick(3)), random_);
    x_ = {bytes_.data(), dtype, shape_, strides_};
  }

  void choose_options() {
    const OpInfo& op = info(op_);
    const std::span last = std::span(shape_).last(1);
    flags_.resize(last[0]);
    for (uint8_t& flag : flags_) flag = pick(4);
    const View flags{flags_.data(), DType::kUInt8, last};
    if (op.takes(Option::kWhere) && pick(4) == 0) options_.where = flags;
    if (op.takes(Option::kWeights) && pick(2) == 0) options_.weights = flags;
    if (op.takes(Option::kNanPolicy)) options_.nan_policy = static_cast<NanPolicy>(pick(5) / 2);
    if (op.takes(Option::kDtype) && pick(5) == 0)
      options_.dtype = kDTypes[pick(kDTypes.size())].dtype;
    options_.exact = op.takes(Option::kExact) && !options_.weights && pick(2) == 0;
    if (pick(3) == 0) options_.index_dtype = pick(2) == 0 ? DType::kInt32 : DType::kUInt32;
  }

  void choose_groups() {
    const int64_t length = element_count(reduced_, "x");
    const int64_t groups = std::min(1 + pick(int64_t{1} << pick(12)), length);
    const bool has_ids = reduced_.size() > 1 || pick(3) > 0;
    numbers_.resize(has_ids ? length : groups + 1);
    const int64_t limit = has_ids ? groups : length + 1;
    for (int64_t& number : numbers_) number = pick(1 + pick(limit));
    if (!has_ids || pick(3) == 0) std::ranges::sort(numbers_);
    if (!has_ids) reduced_ = {groups + 1};
    (has_ids ? options_.by : options_.offsets) = {numbers_.data(), DType::kInt64, reduced_};
    if (pick(2) == 0) options_.groups = groups;
    if (pick(3) == 0) options_.fill_value = 1;
  }

  Random random_;
  const Op op_ = pick(4) == 0 ? Op::kMean : static_cast<Op>(pick(kOpCount));
  Sizes shape_, strides_, reduced_, numbers_;
  std::vector<std::byte> bytes_;
  std::vector<uint8_t> flags_;
  View x_;
  Options options_;
};

TEST(Scratch, IsEnoughForLargeCallsOfAnyKind) {
  int calls = 0;
  int accepted = 0;
  for (int seed = 0; seed < 1500; ++seed) {
    if (!has_its_turn()) continue;
    SCOPED_TRACE(seed);
    ++calls;
    accepted += RandomCall(seed).runs_in_its_workspace();
  }
  EXPECT_GT(accepted, calls / 2);
}

TEST(Scratch, IsKnownBeforeTheDataAndDoesNotGrowWithIt) {
  const Dims shape{int64_t{1} << 30, 256};
  const View x{nullptr, DType::kBFloat16, shape};
  const Options options{.axes = {0}, .where = View{nullptr, DType::kBool, shape}};
  for (const Op op : {Op::kSum, Op::kStd, Op::kAbsMaxWithIndex, Op::kAny}) {
    EXPECT_LT(scratch_size(op, x, options, {.threads = 4}), 4 << 20) << info(op).name;
  }
  const Dims rows{1 << 20};
  const View ids{nullptr, DType::kInt32, rows};
  const View values{nullptr, DType::kFloat32, rows};
  EXPECT_LT(scratch_size(Op::kSum, values, {.by = ids, .groups = 100}, {.threads = 4}), 8 << 20);
  EXPECT_EQ(code_of([&] { scratch_size(Op::kSum, values, {.by = ids}); }),
            ErrorCode::kInvalidValue);
}

TEST(Scratch, RefusesWhatTheCallWouldOrNoMachineHas) {
  const Dims shape{int64_t{1} << 56, 2};
  const Dims strides{0, 4};
  const View x{nullptr, DType::kFloat32, shape, strides};
  EXPECT_EQ(code_of([&] { scratch_size(Op::kSum, x, {.axes = {2}}); }), ErrorCode::kInvalidAxis);
  EXPECT_EQ(code_of([&] { scratch_size(Op::kSum, x, {.axes = {1}}); }), ErrorCode::kOutOfMemory);
}

}  // namespace
}  // namespace tenfold::testing
