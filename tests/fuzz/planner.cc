// Dense reductions of any shape, strides, axes, mask and outs, valid or not.
//
// A valid call must give what the same elements give as the rows of a plain matrix, and write
// nothing else, even in a workspace of exactly scratch_size(). Any other must be refused, and write
// nothing at all.
#include <cstring>

#include "arrays.h"
#include "host_resources.h"
#include "transcript.h"

namespace tenfold::testing {
namespace {

// The sum or argmax of a row of int16, for a reference that is not the library at all.
void check_with_a_loop(Op op, std::span<const std::byte> row, const std::byte* flags, int64_t got) {
  int64_t total = 0;
  int64_t greatest = INT64_MIN;
  int64_t index = -1;
  for (int64_t i = 0; i < std::ssize(row) / 2; ++i) {
    if (flags != nullptr && flags[i] == std::byte{0}) continue;
    int16_t value;
    std::memcpy(&value, &row[2 * i], sizeof value);
    total += value;
    if (value > greatest) greatest = value, index = i;
  }
  require(got == (op == Op::kSum ? total : index), "the result is that of a plain loop");
}

class FuzzedCall {
 public:
  explicit FuzzedCall(Choices& choices) : choices_(choices) {
    x_.disturb(choices_);
    admit(x_);
    fill_randomly(*x_.memory, is_valid_ ? x_.dtype : DType::kUInt8, any_values(), random_);
    choose_axes();
    choose_options();
    if (choices_.one_in(3)) choose_mask();
    choose_outs();
  }

  void run() {
    if (is_valid_ && is_too_large_) return;
    std::vector<Tensor> results;
    const bool accepted = is_valid_ && !code_of([&] { results = reference(); });

    std::vector<MutableView> views;
    std::vector<std::vector<std::byte>> expected;
    for (size_t i = 0; i < outs_.size(); ++i) {
      views.push_back(outs_[i].view());
      expected.push_back(outs_[i].memory_after(accepted ? &results[i] : nullptr));
    }
    SerialExecutor executor;
    const Context context{.threads = static_cast<int>(choices_.below(6)), .executor = &executor};
    const auto call = choices_.one_in(3) ? reduce_on_the_heap : reduce_in_workspace;
    const auto code = code_of([&] { call(op_, x_.view(), views, options_, context); });
    require(accepted || code, "an invalid call is refused");
    require(!accepted || !code, "a valid call is accepted");
    for (size_t i = 0; i < outs_.size(); ++i) {
      const std::vector<std::byte>& got = *outs_[i].memory;
      require(std::memcmp(got.data(), expected[i].data(), got.size()) == 0,
              "the results are the reference's, and nothing else is written");
    }
  }

 private:
  bool spoils() {
    const bool spoiled = choices_.one_in(64);
    is_valid_ &= !spoiled;
    return spoiled;
  }

  void admit(FuzzedArray& array) {
    is_valid_ &= array.is_valid();
    is_too_large_ |= !array.allocate();
  }

  Values any_values() { return static_cast<Values>(choices_.below(3)); }
  DType any_dtype() { return static_cast<DType>(choices_.below(kDTypes.size() + 1)); }

  FuzzedArray choose_input() {
    const DType dtype = choices_.one_in(4) ? DType::kInt16 : any_dtype();
    Sizes shape(choices_.below(7));
    for (int64_t& size : shape) {
      size = choices_.of<int64_t>({2, 3, 1, 1, 4, 5, 7, 8, 16, 24, 33, 64, 0, -1, -2, -3});
      if (size == -1) size = choices_.below(256);
      if (size == -2) size = 256 * choices_.below(128) + 255;
      if (size == -3) size = choices_.one_in(2) ? choices_.extreme() : 9;
    }
    if (choices_.one_in(32)) shape.resize(63 + choices_.below(3), 1);
    return {dtype, shape, choices_};
  }

  void choose_axes() {
    const int64_t rank = std::ssize(x_.shape);
    const int64_t way = choices_.below(8);
    const bool by_shape = way == 7;
    Sizes axes;
    for (int64_t axis = 0; axis < rank; ++axis) {
      const bool is_reduced = way == 0 || choices_.one_in(2);
      (is_reduced ? reduced_ : kept_).push_back(axis);
      if (is_reduced)
        axes.insert(choices_.one_in(2) ? axes.begin() : axes.end(), axis - rank * (way % 2));
      kept_shape_.push_back(is_reduced ? 1 : x_.shape[axis]);
    }
    options_.keepdims = choices_.one_in(2);
    result_shape_ = kept_shape_;
    if (!options_.keepdims && !by_shape) result_shape_ = sizes_of(kept_);
    if (by_shape) {
      if (spoils()) kept_shape_.push_back(1);
      options_.out_shape = kept_shape_;
    } else if (way > 0) {
      const int64_t extra = choices_.one_in(64) ? choices_.extreme() : 0;
      if (extra < -64 || extra > 64) axes.push_back(extra), is_valid_ = false;
      if (!axes.empty() && spoils()) axes.push_back(axes.front());
      // Too many axes are refused as soon as they are listed.
      if (code_of([&] { options_.axes = Dims(axes); })) options_.axes = {INT64_MAX};
    }
  }

  // Whether these suit the operation is left to the reference's call.
  void choose_options() {
    if (choices_.one_in(8)) options_.dtype = any_dtype();
    if (choices_.one_in(4)) options_.nan_policy = static_cast<NanPolicy>(choices_.of({1, 1, 2, 3}));
    if (choices_.one_in(16)) options_.correction = static_cast<double>(choices_.extreme());
    if (choices_.one_in(8))
      options_.index_dtype = choices_.of({DType::kInt32, DType::kUInt32, DType::kInt8});
    options_.exact = choices_.one_in(op_ == Op::kSum || op_ == Op::kMean ? 2 : 64);
  }

  void choose_mask() {
    const int64_t dropped = choices_.below(std::ssize(x_.shape) + 1);
    Sizes shape(x_.shape.begin() + dropped, x_.shape.end());
    for (int64_t& size : shape) size = choices_.one_in(4) ? 1 : size;
    if (!shape.empty() && spoils()) shape.back() = x_.shape.back() == 2 ? 3 : 2;
    const DType flag = choices_.of({DType::kBool, DType::kUInt8, DType::kInt16, DType::kInt64});
    FuzzedArray& mask = mask_.emplace(spoils() ? DType::kFloat32 : flag, shape, choices_);
    mask.disturb(choices_);
    admit(mask);
    fill_randomly(*mask.memory, DType::kBool, any_values(), random_);
    options_.where = mask.view();
  }

  void choose_outs() {
    is_valid_ &= op_ <= operations().back().op;
    const size_t count = is_valid_ ? info(op_).results.size() + (spoils() ? 1 : 0) : 1;
    for (size_t i = 0; i < count; ++i) {
      DType dtype = DType::kInt64;
      is_valid_ &= !code_of([&] { dtype = result_dtype(op_, x_.dtype, options_, i); });
      if (spoils()) dtype = dtype == DType::kInt8 ? DType::kUInt8 : DType::kInt8;
      Sizes shape = result_shape_;
      if (spoils()) shape.push_back(1);
      FuzzedArray& out = outs_.emplace_back(dtype, shape, choices_);
      if (!out.is_empty() && !shape.empty() && shape[0] > 1 && spoils()) {
        out.strides[0] = 0;
        out.is_row_major = false;
      }
      admit(out);
    }
    // The first may lie in the input or the mask.
    const auto& shared = mask_ && choices_.one_in(2) ? mask_->memory : x_.memory;
    const int64_t room = std::ssize(*shared) - std::ssize(*outs_[0].memory);
    if (room < 0 || !choices_.one_in(4)) return;
    outs_[0].memory = shared;
    outs_[0].origin += room * choices_.below(5) / 4;
  }

  Sizes sizes_of(const Sizes& axes) const {
    Sizes sizes;
    for (const int64_t axis : axes) sizes.push_back(x_.shape[axis]);
    return sizes;
  }

  static FuzzedArray broadcast(FuzzedArray mask, const Sizes& shape) {
    for (size_t i = 0; i < mask.shape.size(); ++i) mask.strides[i] *= mask.shape[i] == 1 ? 0 : 1;
    mask.strides.insert(mask.strides.begin(), shape.size() - mask.shape.size(), 0);
    mask.shape = shape;
    return mask;
  }

  std::vector<Tensor> reference() const {
    Sizes order = kept_;
    order.insert(order.end(), reduced_.begin(), reduced_.end());
    const Dims matrix{count_of(sizes_of(kept_)), count_of(sizes_of(reduced_))};
    const std::vector<std::byte> rows = x_.gather(x_.offsets(order));
    std::vector<std::byte> flags;
    Options options = options_;
    options.axes = {1};
    options.out_shape.reset();
    if (mask_) {
      const std::vector<std::byte> wide = mask_->gather(broadcast(*mask_, x_.shape).offsets(order));
      flags.resize(wide.size() / size_of(mask_->dtype));
      for (size_t i = 0; i < wide.size(); ++i) flags[i / size_of(mask_->dtype)] |= wide[i];
      options.where = {flags.data(), DType::kBool, matrix};
    }
    std::vector<Tensor> results =
        results_of(op_, {rows.data(), x_.dtype, matrix}, options, {.threads = 1});
    if (x_.dtype == DType::kInt16 && !options.dtype && (op_ == Op::kSum || op_ == Op::kArgMax)) {
      for (int64_t i = 0; i < matrix[0]; ++i) {
        check_with_a_loop(op_, std::span(rows).subspan(2 * i * matrix[1], 2 * matrix[1]),
                          mask_ ? flags.data() + i * matrix[1] : nullptr,
                          results[0].values<int64_t>()[i]);
      }
    }
    return results;
  }

  Choices& choices_;
  bool is_valid_ = true;
  bool is_too_large_ = false;
  Random random_{static_cast<uint64_t>(choices_.below(256))};
  const Op op_ = static_cast<Op>(choices_.below(std::ssize(operations()) + 1));
  FuzzedArray x_ = choose_input();
  Sizes kept_, reduced_;  // axes
  Sizes kept_shape_;      // with a 1 for each reduced axis
  Sizes result_shape_;
  Options options_;
  std::optional<FuzzedArray> mask_;
  std::vector<FuzzedArray> outs_;
};

}  // namespace
}  // namespace tenfold::testing

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  tenfold::testing::Choices choices({bytes, size});
  tenfold::testing::FuzzedCall(choices).run();
  return 0;
}
