// One call of a dense reduction: checks its arguments, plans it, and hands it to a back end.
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "core/plan.h"
#include "core/recipe.h"
#include "cpu/reduce/tuning.h"

namespace tenfold {

// A field of a reducer, and the type to give it in.
struct Wanted {
  Field field;
  DType dtype;
};

// In memory from the call's allocator.
using Tensors = std::pmr::vector<Tensor>;

void check_mask(const Operand& where, const Operand& x);
void check_nan_policy(NanPolicy policy);
[[noreturn]] void refuse_nan();

// It borrows its arguments.
class Call {
 public:
  // Throws if the call would be refused before it reads x.
  Call(Op op, const View& x, const Options& options, const Context& context,
       const cpu::Tuning& tuning = cpu::kTuning);

  static void check(Op op, const View& x, const Options& options) {
    [[maybe_unused]] const Call checked(op, x, options, {});
  }

  void run_into(std::span<const MutableView> outs) const;

  // The same with the outputs that take the most memory, if the context is a Rehearsal's.
  void rehearse_into() const;

  // The results as the members of an aggregate.
  template <class Results, size_t... kIndex>
  Results run_as(std::index_sequence<kIndex...> /*results*/) const {
    expect_results(sizeof...(kIndex), "op");
    std::array results{allocate(kIndex)...};
    run(std::array<MutableView, sizeof...(kIndex)>{results[kIndex]...});
    return Results{std::move(results[kIndex])...};
  }

  // Gives up to kMaxResults fields of the reducer that the options select, for an x that is not
  // empty. A Partial is made of them. A field in the place that it has among the operation's
  // results is cast to the wanted dtype; any other must be wanted in the reducer's own type. They
  // come on the host. Complex input with weights gives one `part` at a time.
  Tensors run_for(std::span<const Wanted> wanted, int part = 0) const;

  // Likewise, the operation's results in the types that they have without a `dtype`, and then more.
  Tensors run_for_own(std::span<const Wanted> more = {}) const;

  // Likewise, the results of make_integer_totals_recipe().
  Tensors run_for_integer_totals() const;

  std::string explain() const;

  const OpInfo& op() const { return op_; }
  const Options& options() const { return options_; }
  const Context& context() const { return context_; }
  DType input() const { return x_.dtype; }
  const Dims& result_shape() const { return shape_; }
  int64_t length() const { return length_; }

  // For an x that is not empty.
  Plan plan(const Recipe& recipe, std::span<const MutableView> outs,
            const Groups* groups = nullptr) const {
    return {
        {.x = x_, .where = mask(), .weights = weights_ ? &*weights_ : nullptr, .groups = groups},
        reduced_,
        outs,
        recipe.ordered()};
  }

  // Calls `use` with the plan, groups and all, for an x that is not empty. Groups must be on the
  // CPU.
  void with_plan(const Recipe& recipe, std::span<const MutableView> outs,
                 const std::function<void(const Plan&)>& use) const;

 private:
  enum class Shortcut : uint8_t;

  const Operand* mask() const { return where_ ? &*where_ : nullptr; }
  DType dtype(size_t result) const { return result_dtype(op_.op, x_.dtype, options_, result); }
  Tensor allocate(size_t result) const { return {dtype(result), shape_, x_.device, context_}; }

  void expect_results(size_t count, const char* name) const {
    if (count != op_.results.size()) refuse_results(count, name);
  }
  [[noreturn]] void refuse_results(size_t count, const char* name) const;

  Shortcut shortcut() const;
  AxisSet repeats() const;
  // Calls `use` with the same call on one of each repeated slice.
  template <class Use>
  auto without_repeats(const Use& use) const;

  Recipe recipe_for(std::span<const MutableView> outs) const;
  bool may_not_fit(size_t result) const;
  bool checks_fit() const;
  bool rounds_integers() const;
  Tensors run_to_host(const Recipe& recipe, bool is_ordinary) const;
  void run(std::span<const MutableView> outs) const;
  void run_and_fit(std::span<const MutableView> outs) const;
  void run_and_narrow(std::span<const MutableView> outs) const;
  void run_on_long_integers(std::span<const MutableView> outs) const;
  void run_shortcut(Shortcut way, std::span<const MutableView> outs) const;
  void run_and_copy(std::span<const MutableView> outs) const;
  void run_back_end(const Recipe& recipe, std::span<const MutableView> outs) const;
  void run_on_cpu(const Plan& plan, const Recipe& recipe) const;
  void run_on_device(const Plan& plan, const Recipe& recipe) const;
  std::string explain_back_end() const;

  // These are in grouped_call.cc.
  void read_weights();
  int64_t read_groups();
  Options inner_options() const;  // for a call that must find as many groups as this one
  // Reads and checks the ids or offsets. Calls use(plan, groups, order on a device), with no plan
  // if there is nothing to reduce.
  template <class Use>
  auto with_groups(const Recipe& recipe, std::span<const MutableView> outs, const Use& use) const;
  void run_in_groups(const Recipe& recipe, std::span<const MutableView> outs) const;
  void run_by_parts(const MutableView& out) const;
  void run_and_fill(std::span<const MutableView> outs) const;
  std::string explain_groups(const Recipe& recipe, std::span<const MutableView> outs) const;

  const OpInfo& op_;
  const Options& options_;
  const Context& context_;
  const cpu::Tuning& tuning_;
  Operand x_;
  std::optional<Operand> where_;
  std::optional<Operand> weights_;
  std::optional<Operand> grouping_;  // the ids or the offsets
  AxisSet reduced_;
  int64_t groups_;
  Dims shape_;
  int64_t length_ = 1;  // elements per output
};

}  // namespace tenfold
