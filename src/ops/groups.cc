#include "ops/groups.h"

#include "core/rehearsal.h"
#include "cpu/reduce/domain/members.h"
#include "ops/call.h"
#include "ops/results.h"

namespace tenfold {
namespace {

static_assert(cpu::kMaxGroups == UINT32_MAX, "the messages below name the limit");

[[noreturn]] void refuse(const std::string& message) {
  throw Error(ErrorCode::kInvalidValue, message);
}

Operand checked_integers(const Options& options) {
  if (options.by && options.offsets) refuse("by: expected by or offsets, got both");
  const std::string name = grouping_name(options);
  const Operand array(options.by ? *options.by : *options.offsets, name);
  // An empty list has no type of its own.
  if (array.count > 0 && (is_inexact(array.dtype) || array.dtype == DType::kBool)) {
    throw Error(ErrorCode::kInvalidType,
                name + ": expected an integer dtype, got " + std::string(info(array.dtype).name));
  }
  if (options.offsets && (array.shape.size() != 1 || array.count == 0)) {
    refuse("offsets: expected a vector of at least one position, got shape " +
           describe(array.shape));
  }
  return array;
}

int64_t one_past_greatest(const View& ids, const Context& context) {
  const Options whole;
  const Tensors found = Call(Op::kMax, ids, whole, context).run_for_own();
  const Tensor greatest =
      cast_on_host(found[0], widest_of(ids.dtype), on_host(ids.device, context));
  if (is_rehearsal(context)) return 0;
  const auto id = *static_cast<const uint64_t*>(greatest.data());
  if (greatest.dtype() == DType::kInt64 && static_cast<int64_t>(id) < 0) return 0;
  if (id >= cpu::kMaxGroups) refuse("by: expected ids below 2^32 - 1, got " + std::to_string(id));
  return static_cast<int64_t>(id) + 1;
}

}  // namespace

void check_grouping(std::span<const int64_t> shape, AxisSet reduced, const Options& options) {
  if (!options.is_grouped()) {
    if (options.groups) refuse("groups: expected by with it");
    if (options.fill_value) refuse("fill_value: expected by or offsets with it");
    return;
  }
  const Operand array = checked_integers(options);
  const std::string name = grouping_name(options);
  if (options.out_shape) refuse("out_shape: expected axis in its place, as " + name + " is given");
  Dims sizes;
  for (const int64_t axis : list_of(reduced, shape.size())) sizes.push_back(shape[axis]);
  if (sizes.empty() || (options.offsets && sizes.size() > 1)) {
    refuse(name + ": expected " + (options.by ? "at least" : "exactly") +
           " one reduced axis, got " + std::to_string(sizes.size()));
  }
  if (options.by && sizes != Dims(array.shape)) {
    refuse("by: expected shape " + describe(sizes) + ", as the reduced axes have, got " +
           describe(array.shape));
  }
}

int64_t group_count(const Options& options, const Context& context) {
  if (!options.is_grouped()) refuse("by: expected by or offsets, got neither");
  const Operand array = checked_integers(options);
  if (options.offsets) {
    if (options.groups.value_or(array.count - 1) != array.count - 1) {
      refuse("groups: expected " + std::to_string(array.count - 1) +
             ", as offsets has so many runs, got " + std::to_string(*options.groups));
    }
    return array.count - 1;
  }
  if (!options.groups) return array.count > 0 ? one_past_greatest(*options.by, context) : 0;
  if (*options.groups < 0 || *options.groups > cpu::kMaxGroups) {
    refuse("groups: expected 0 to 2^32 - 1, got " + std::to_string(*options.groups));
  }
  return *options.groups;
}

}  // namespace tenfold
