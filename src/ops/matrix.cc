#include "ops/matrix.h"

#include "cpu/reduce/reduce.h"
#include "ops/long_integers.h"

namespace tenfold {
namespace {

constexpr int64_t kMostElements = 1 << 14;

// They are tested without branches, which would show in the time of a tiny call.
bool has_no_options(const Options& options) {
  const auto none_of = [](auto... given) { return (static_cast<unsigned>(given) | ...) == 0; };
  return none_of(options.dtype.has_value(), options.where.has_value(),
                 options.out_shape.has_value(), options.keepdims, options.exact,
                 options.nan_policy != NanPolicy::kPropagate, options.correction != 0,
                 options.weights.has_value(), options.by.has_value(), options.offsets.has_value(),
                 options.groups.has_value(), options.fill_value.has_value(),
                 narrows_indices(options));
}

// The other operations have shortcuts, or steps that follow the back end.
bool needs_only_the_back_end(Op op, DType dtype) {
  const bool is_refused = parts_of(dtype) == 2 && operation(op).of_complex == OfComplex::kRefused;
  return !is_refused && op != Op::kCount && op != Op::kAny && op != Op::kAll &&
         !(is_long_integer(dtype) && operation(op).family == Family::kMoments) &&
         operation(op).results.size() == 1;
}

// Working a recipe out takes a twentieth of a tiny call, so each is made once. Null if the call
// needs more than the back end.
const Recipe* plain_recipe(Op op, DType dtype) {
  using Table = std::array<std::array<std::optional<Recipe>, kDTypes.size()>, kOpCount>;
  static const Table recipes = [] {
    Table table;
    for (const OpInfo& each : operations()) {
      for (const DTypeInfo& type : kDTypes) {
        if (!needs_only_the_back_end(each.op, type.dtype)) continue;
        const MutableView out{.dtype = result_dtype(each.op, type.dtype)};
        table[static_cast<size_t>(each.op)][static_cast<size_t>(type.dtype)] =
            make_recipe(each.op, type.dtype, {&out, 1}, kMostElements, {});
      }
    }
    return table;
  }();
  if (static_cast<size_t>(op) >= kOpCount || static_cast<size_t>(dtype) >= kDTypes.size())
    return nullptr;
  const auto& recipe = recipes[static_cast<size_t>(op)][static_cast<size_t>(dtype)];
  return recipe ? &*recipe : nullptr;
}

// The number of elements if it is small and row-major, and else 0.
int64_t count_if_plain(const View& x) {
  const bool has_strides = !x.byte_strides.empty();
  if (x.shape.empty() || x.shape.size() > kMaxRank ||
      (has_strides && x.byte_strides.size() != x.shape.size()))
    return 0;
  int64_t count = 1;
  for (size_t i = x.shape.size(); i-- > 0;) {
    if (x.shape[i] < 1 || x.shape[i] > kMostElements) return 0;
    if (has_strides && x.byte_strides[i] != count * size_of(x.dtype)) return 0;
    if ((count *= x.shape[i]) > kMostElements) return 0;
  }
  return count;
}

}  // namespace

bool try_reduce_matrix(Op op, const View& x, std::span<const MutableView> outs,
                       const Options& options, const Context& context) {
  if (outs.size() != 1 || !has_no_options(options)) return false;
  const Recipe* plain = plain_recipe(op, x.dtype);
  if (plain == nullptr) return false;
  const MutableView& out = outs[0];
  const int64_t count = count_if_plain(x);
  if (count == 0 || x.device.type != DeviceType::kCpu || out.device.type != DeviceType::kCpu ||
      x.data == nullptr || out.data == nullptr || !out.byte_strides.empty())
    return false;

  const int64_t bytes = size_of(x.dtype);
  std::span<const int64_t> kept_shape;
  bool by_columns = false;
  if (!options.axes.is_all()) {
    const auto& axes = options.axes.list();
    if (axes.size() != 1) return false;
    const int64_t last = std::ssize(x.shape) - 1;
    by_columns = axes[0] != last && axes[0] != -1;
    if (by_columns && axes[0] != 0) return false;
    kept_shape = x.shape.subspan(by_columns ? 1 : 0, last);
  }
  if (out.shape.size() != kept_shape.size()) return false;
  int64_t outputs = 1;
  for (size_t i = 0; i < kept_shape.size(); outputs *= kept_shape[i++]) {
    if (out.shape[i] != kept_shape[i]) return false;
  }
  const int64_t length = kept_shape.empty() ? count : by_columns ? x.shape.front() : x.shape.back();
  if (length == 1 || out.dtype != plain->result_list[0].dtype) return false;

  const auto* from = static_cast<const std::byte*>(x.data);
  auto* to = static_cast<std::byte*>(out.data);
  if (from < to + outputs * size_of(out.dtype) && to < from + count * bytes) return false;
  const Plan plan(from, from + count * bytes,
                  {outputs,
                   {outputs == 1 ? 0
                    : by_columns ? bytes
                                 : length * bytes}},
                  {length, {by_columns ? outputs * bytes : bytes}}, {to, size_of(out.dtype)});
  Recipe recipe = *plain;
  recipe.length = length;
  if (recipe.keyed()) recipe.label = label_of_slice(x.dtype, length);
  return !cpu::reduce(plan, recipe, context).refused;
}

}  // namespace tenfold
