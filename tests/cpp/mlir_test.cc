// What only C++ can ask of the emitter. tests/mlir has the text, and Python runs it.
#include "tenfold/mlir.h"

#include <gtest/gtest.h>

#include "samples.h"

namespace tenfold::mlir {
namespace {

using testing::code_of;

TEST(Mlir, EmitsTheModesAndTheSearchesOnly) {
  for (const OpInfo& op : operations()) {
    if (!op.cudnn_mode.empty() || op.name.starts_with("arg") || op.name.ends_with("_with_index")) {
      EXPECT_EQ(op_named(op.name), op.op);
      EXPECT_NE(emit(op.op, {.shape = {4}}).find("func.func @main"), std::string::npos);
    } else {
      EXPECT_EQ(code_of([&] { op_named(op.name); }), ErrorCode::kInvalidValue);
      EXPECT_EQ(code_of([&] { emit(op.op, {.shape = {4}}); }), ErrorCode::kInvalidValue);
    }
  }
}

TEST(Mlir, OutShapeNamesTheAxes) {
  const Input x{.shape = {kDynamic, kDynamic, 3, 4}};
  const Dims out_shape{kDynamic, 1, 3, 1};
  EXPECT_EQ(emit(Op::kNorm2, x, {.out_shape = out_shape}),
            emit(Op::kNorm2, x, {.axes = {1, 3}, .keepdims = true}));
}

TEST(Mlir, RefusesWhatAModuleWouldIgnore) {
  for (const Options& options : {Options{.exact = true}, Options{.where = View{}},
                                 Options{.nan_policy = NanPolicy::kRaise}}) {
    EXPECT_EQ(code_of([&] { emit(Op::kSum, {.shape = {4}}, options); }), ErrorCode::kInvalidValue);
  }
}

TEST(Mlir, StartsWithTheCommandForItsTarget) {
  const std::string text = emit(Op::kSum, {.shape = {4}}, {}, target_named("cuda"));
  EXPECT_TRUE(text.starts_with("// iree-compile "));
  EXPECT_LT(text.find("--iree-hal-target-device=cuda"), text.find('\n'));
  EXPECT_EQ(code_of([] { target_named("abacus"); }), ErrorCode::kInvalidValue);
}

TEST(Mlir, RefusesANegativeSize) {
  EXPECT_EQ(code_of([] { emit(Op::kSum, {.shape = {-2}}); }), ErrorCode::kInvalidValue);
}

}  // namespace
}  // namespace tenfold::mlir
