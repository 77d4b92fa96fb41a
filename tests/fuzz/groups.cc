// Grouped reductions with ids and offsets of any type and layout, valid or not.
//
// A valid call must give the plain calls' results, and write nothing else. Any other must be
// refused, and write nothing at all.
#include <cstring>

#include "arrays.h"
#include "group_samples.h"
#include "host_resources.h"

namespace tenfold::testing {
namespace {

class FuzzedCall {
 public:
  explicit FuzzedCall(Choices& choices) : choices_(choices) {}

  void run() {
    x_.disturb(choices_);
    if (!x_.allocate() || !accepts(op_, x_.dtype)) return;
    fill_randomly(*x_.memory, x_.dtype, static_cast<Values>(choices_.below(3)), random_);
    choices_.one_in(2) ? choose_ids() : choose_offsets();
    if (choices_.one_in(3)) options_.fill_value = choices_.below(2);
    if (info(op_).takes(Option::kNanPolicy))
      options_.nan_policy = static_cast<NanPolicy>(choices_.of({0, 0, 1, 2}));
    const bool is_complex_norm =
        parts_of(x_.dtype) == 2 && (op_ == Op::kNorm1 || op_ == Op::kNorm2);
    options_.exact = info(op_).takes(Option::kExact) && !is_complex_norm && choices_.one_in(2);
    options_.keepdims = choices_.one_in(2);

    std::vector<Tensor> results;
    if (code_of([&] { results = by_plain_calls(op_, x_.view(), options_, members_); })) {
      is_valid_ = false;
      options_.nan_policy = NanPolicy::kOmit;  // just to learn the results' shapes
      results = by_plain_calls(op_, x_.view(), options_, members_);
      options_.nan_policy = NanPolicy::kRaise;
    }
    compare(results);
  }

 private:
  bool spoils() {
    const bool spoiled = choices_.one_in(24);
    is_valid_ &= !spoiled;
    return spoiled;
  }

  FuzzedArray choose_input() {
    Sizes shape(1 + choices_.below(3));
    for (int64_t& size : shape) size = choices_.of<int64_t>({1, 2, 3, 9, 16, 33, 0, 70, 300});
    return {kDTypes[choices_.below(kDTypes.size())].dtype, shape, choices_};
  }

  View store(const Sizes& numbers, const Sizes& shape) {
    const bool is_float = !numbers.empty() && spoils();
    FuzzedArray& array = numbers_.emplace(
        is_float ? DType::kFloat32 : choices_.of({DType::kInt16, DType::kInt32, DType::kInt64}),
        shape, choices_);
    array.allocate();
    const Sizes places = array.offsets();
    for (size_t i = 0; i < places.size(); ++i)
      std::memcpy(array.memory->data() + places[i], &numbers[i], array.element_bytes());
    return array.view();
  }

  void choose_ids() {
    const Dims axes = axes_in(1 + choices_.below((1 << x_.shape.size()) - 1), x_.shape.size());
    Sizes shape;
    for (const int64_t axis : axes) shape.push_back(x_.shape[axis]);
    const int64_t groups = choices_.of<int64_t>({1, 2, 7, 40, 0});
    Sizes ids(count_of(shape));
    for (int64_t& id : ids) id = below(groups + 1, random_) - 1;
    if (choices_.one_in(4)) std::ranges::sort(ids);
    members_ = members_by_ids(ids, groups);
    if (!ids.empty() && spoils())
      ids[below(std::ssize(ids), random_)] = groups + choices_.below(200);
    if (spoils()) shape.push_back(1);
    options_ = {.axes = axes, .by = store(ids, shape), .groups = groups};
  }

  void choose_offsets() {
    const int64_t axis = choices_.below(std::ssize(x_.shape));
    Sizes offsets(1 + choices_.below(30));
    for (int64_t& offset : offsets) offset = below(x_.shape[axis] + 1, random_);
    std::ranges::sort(offsets);
    members_ = members_by_offsets(offsets);
    const int64_t at = choices_.below(std::ssize(offsets));
    if (spoils())
      offsets[at] = choices_.one_in(2) ? x_.shape[axis] + 1 : at > 0 ? offsets[at - 1] - 1 : -1;
    options_ = {.axes = {axis}, .offsets = store(offsets, {std::ssize(offsets)})};
  }

  void compare(const std::vector<Tensor>& results) {
    std::vector<FuzzedArray> outs;
    for (const Tensor& result : results) {
      if (!outs.emplace_back(result.dtype(), Sizes(result.shape().begin(), result.shape().end()),
                             choices_)
               .allocate())
        return;
    }
    std::vector<MutableView> views;
    std::vector<std::vector<std::byte>> expected;
    for (size_t i = 0; i < outs.size(); ++i) {
      views.push_back(outs[i].view());
      expected.push_back(outs[i].memory_after(is_valid_ ? &results[i] : nullptr));
    }
    SerialExecutor executor;
    const Context context{.threads = static_cast<int>(choices_.below(6)), .executor = &executor};
    const auto call = choices_.one_in(3) ? reduce_on_the_heap : reduce_in_workspace;
    const auto code = code_of([&] { call(op_, x_.view(), views, options_, context); });
    require(is_valid_ != code.has_value(), "a call is refused exactly if it is invalid");
    for (size_t i = 0; i < outs.size(); ++i) {
      require(*outs[i].memory == expected[i],
              "the results are the plain calls', and nothing else is written");
    }
  }

  Choices& choices_;
  bool is_valid_ = true;
  Random random_{static_cast<uint64_t>(choices_.below(256))};
  const Op op_ = static_cast<Op>(choices_.below(std::ssize(operations())));
  FuzzedArray x_ = choose_input();
  std::optional<FuzzedArray> numbers_;
  Membership members_;
  Options options_;
};

}  // namespace
}  // namespace tenfold::testing

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  tenfold::testing::Choices choices({bytes, size});
  tenfold::testing::FuzzedCall(choices).run();
  return 0;
}
