// Random grouped calls, and their results by definition: a plain call on a copy of each group.
#pragma once

#include "samples.h"
#include "transcript.h"

namespace tenfold::testing {

// The positions of each group's elements, in order.
using Membership = std::vector<Sizes>;

Membership members_by_ids(const Sizes& ids, int64_t groups);
Membership members_by_offsets(const Sizes& offsets);

// `options` are the grouped call's, with arrays on the host and a `fill_value` of 0 or 1, if any.
std::vector<Tensor> by_plain_calls(Op op, const View& x, Options options,
                                   const Membership& members);

// Its groups are short, long, uneven or empty, and it may skip elements or weigh them.
class GroupedCall {
 public:
  struct Wanted {
    bool has_ids;
    bool may_weigh = true;
    std::optional<Layout> layout = {};
    std::optional<Dims> axes = {};
  };

  GroupedCall(Op op, DType dtype, const Wanted& wanted, Random& random);

  // The transcript of its results, or the code of its error.
  std::string expected() const;
  std::string description() const;

  const Op op;
  const Layout layout;
  const Storage values, flags, weights;
  View x;
  Options options;
  Sizes numbers;  // the ids or the offsets

 private:
  void draw_groups(bool has_ids, int64_t length, Random& random);
  void draw_options(bool may_weigh, Random& random);

  Dims strides_, mask_strides_, weight_strides_, numbers_shape_;
  Membership members_;
};

// For comparing with GroupedCall::expected(). `run` gives the results.
template <class Run>
std::string outcome_of(const Run& run) {
  std::string text;
  const auto code = code_of([&] {
    for (const Tensor& result : run()) text += transcript(result);
  });
  return code ? "error " + std::to_string(static_cast<int>(*code)) : text;
}

}  // namespace tenfold::testing
