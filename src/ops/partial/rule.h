// How an operation's states are made, merged and finished. Callers set the default float mode.
#pragma once

#include <memory>

#include "ops/partial/record.h"
#include "ops/partial/states.h"
#include "ops/partial/subject.h"

namespace tenfold::partial {

// A part of the subject's tensor that is not empty.
struct Block {
  const Subject& subject;
  View x;
  Box box;
  Options options;  // the subject's, with the block's arrays
  Context context;
};

class Rule {
 public:
  static std::unique_ptr<Rule> create(const Subject& subject);

  virtual ~Rule() = default;

  // The words of a state in which all was skipped. People store them: see docs/formats.md.
  virtual std::vector<uint64_t> nothing() const = 0;

  // The states of a block's outputs, from one pass of the usual kernels.
  virtual States read(const Block& block) const = 0;

  // Adds the elements of `count` of b's states to a's, wherever those elements lie.
  virtual void merge(States& a, int64_t first_of_a, const States& b, int64_t first_of_b,
                     int64_t count) const = 0;

  virtual void finish(const States& states, Field field, Tensor& result) const = 0;

  // Version 1 of the saved form has each output's words together.
  virtual void take_state(RecordReader& record, States& states, int64_t output) const {
    for (size_t i = 0; i < states.planes(); ++i) states.plane(i)[output] = record.take<uint64_t>();
  }

  // Throws unless loaded states have only long sums that this rule can read.
  virtual void check_long_sums(const States& states) const {
    if (!states.long_sums.empty()) refuse_damaged("a sum in them is malformed");
  }
};

// For float sums and means, and exact norms.
std::unique_ptr<Rule> create_sum_rule(const Subject& subject);

inline constexpr int64_t kBatch = 256;  // outputs whose results wait on the stack to be cast

}  // namespace tenfold::partial
