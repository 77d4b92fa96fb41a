// No kernel reads before or after its data: each array begins or ends at an unreadable page.
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstring>
#include <list>

#include "core/layout.h"
#include "sparse_support.h"
#include "support.h"
#include "transcript.h"

namespace tenfold::testing {
namespace {

// Around every size of vector, leaf and page.
constexpr auto kLengths =
    std::to_array<int64_t>({1, 2, 3, 5, 8, 9, 17, 31, 33, 63, 130, 257, 1025});

class GuardPage : public ::testing::TestWithParam<Edge> {
 protected:
  // A copy of a row-major view, at the page.
  View guarded(View x) {
    const size_t bytes = element_count(x.shape, "x") * size_of(x.dtype);
    std::byte* copy = copies_.emplace_back(bytes, GetParam()).data();
    if (bytes > 0) std::memcpy(copy, x.data, bytes);
    x.data = copy;
    return x;
  }

  // Expects call(x, where, context) to give at the page what it gives on the heap. Both arrays are
  // matrices with `length` columns or rows, forwards and backwards.
  template <class Call>
  void sweep(DType dtype, const Call& call) {
    for (const int64_t length : kLengths) {
      const int64_t width = std::array{1, 3, 8, 19}[below(4, random_)];
      const Dims count{length * width};
      std::vector<std::byte> values(count[0] * size_of(dtype));
      std::vector<std::byte> flags(count[0]);
      fill_randomly(values, dtype, Values::kWild, random_);
      fill_randomly(flags, DType::kBool, Values::kAnyBits, random_);
      const std::array<View, 2> on_heap{
          {{values.data(), dtype, count}, {flags.data(), DType::kBool, count}}};
      const std::array at_page{guarded(on_heap[0]), guarded(on_heap[1])};

      const Layout rows = Layout::contiguous({width, length});
      const Layout backwards{rows.shape, {-length, -1}, count[0] - 1};
      for (const Layout& layout :
           {rows, Layout::contiguous({length, width}), rows.permuted({1, 0}), backwards}) {
        if (!has_its_turn()) continue;
        const auto run = [&](std::array<View, 2> arrays, const Context& context) {
          const std::array strides{layout.byte_strides(dtype), layout.byte_strides(DType::kBool)};
          for (const size_t i : {0, 1}) {
            const auto* data = static_cast<const std::byte*>(arrays[i].data);
            arrays[i] = {data + layout.offset * size_of(arrays[i].dtype), arrays[i].dtype,
                         layout.shape, strides[i]};
          }
          return call(arrays[0], arrays[1], context);
        };
        const std::string want = run(on_heap, {});
        for (const std::string_view isa : instruction_sets()) {
          ASSERT_TRUE(run(at_page, {.isa = isa}) == want)
              << info(dtype).name << describe(layout.shape) << " with strides "
              << describe(layout.strides) << ", " << isa;
        }
      }
      copies_.clear();
    }
  }

  Random random_{static_cast<uint64_t>(GetParam())};
  std::list<GuardedBytes> copies_;
};

// The system refuses to read where a load would crash.
TEST_P(GuardPage, IsWhereItShouldBe) {
  const GuardedBytes bytes(100, GetParam());
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  EXPECT_EQ(write(ends[1], bytes.data(), 100), 100);
  EXPECT_EQ(write(ends[1], bytes.data() + (GetParam() == Edge::kStart ? -1 : 100), 1), -1);
  for (const int end : ends) close(end);
}

TEST_P(GuardPage, ReductionsHashesAndMasks) {
  for (const DTypeInfo& type : kDTypes) {
    for (const OpInfo& op : operations()) {
      if (!accepts(op.op, type.dtype)) continue;
      SCOPED_TRACE(op.name);
      sweep(type.dtype, [&](const View& x, const View& where, const Context& context) {
        std::string text;
        for (const Axes& axes : {Axes{0}, Axes{1}, Axes()}) {
          text += transcript_of(op.op, x, {.axes = axes}, context);
          if (!op.takes(Option::kWhere)) continue;
          text += transcript_of(op.op, x, {.axes = axes, .where = where}, context);
          if (op.op == Op::kSum)
            text += transcript_of(op.op, x, {.axes = axes, .exact = true}, context);
        }
        return text;
      });
    }
  }
}

TEST_P(GuardPage, Fingerprints) {
  for (const DTypeInfo& type : kDTypes) {
    sweep(type.dtype, [&](const View& x, const View& /*where*/, const Context& context) {
      const Fingerprint wider({x.shape[0], x.shape[1] + 5}, DType::kComplex64);
      return fingerprint(x, 0, context) +
             std::to_string(wider.share_of(x, {0, 3}, Cast::kRound, context).sum);
    });
  }
}

TEST_P(GuardPage, Unique) {
  using enum detail::UniqueStrategy;
  for (const DTypeInfo& type : kDTypes) {
    sweep(type.dtype, [&](const View& x, const View& /*where*/, const Context& context) {
      std::string text = transcript(unique(x, {.return_counts = true, .axis = 0}, context));
      for (const auto strategy : {kTable, kHash, kSort}) {
        detail::UniqueTuning tuning{strategy};
        text += transcript(detail::unique(x, {.return_inverse = true}, context, tuning));
      }
      if (type.dtype != DType::kInt32 && type.dtype != DType::kInt64) return text;
      const View last_row{
          static_cast<const std::byte*>(x.data) + (x.shape[0] - 1) * x.byte_strides[0], x.dtype,
          x.shape.last(1), x.byte_strides.last(1)};
      const View first_row{x.data, x.dtype, last_row.shape, last_row.byte_strides};
      for (const View& ids : {first_row, last_row}) {
        text += transcript(get_unique_indices(ids, 0, {true, true}, context));
      }
      return text;
    });
  }
}

TEST_P(GuardPage, Sparse) {
  using enum sparse::detail::Strategy;
  for (const std::string_view isa : instruction_sets()) {
    for (const auto strategy : {kMerge, kGallop, kHash}) {
      const auto at_the_page = [&](sparse::detail::Call call) {
        copies_.clear();
        for (auto& operand : call.operands) {
          if (auto* dense = std::get_if<View>(&operand)) *dense = guarded(*dense);
          if (auto* coo = std::get_if<sparse::Coo>(&operand)) {
            *coo = {guarded(coo->indices), guarded(coo->values), coo->shape};
          }
        }
        for (auto* hashes : {&call.options.a_hash, &call.options.b_hash}) {
          if (hashes->has_value()) *hashes = guarded(**hashes);
        }
        return steered(strategy, 64, {.threads = 2, .isa = isa})(call);
      };
      expect_like_a_merge(at_the_page, 200);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, GuardPage, ::testing::Values(Edge::kStart, Edge::kEnd),
                         [](const auto& test) {
                           return test.param == Edge::kStart ? "before" : "after";
                         });

}  // namespace
}  // namespace tenfold::testing
