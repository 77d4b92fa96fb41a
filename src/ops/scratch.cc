// scratch_size(): rehearses reduce_into() with the outputs that need the most.
#include "core/rehearsal.h"
#include "ops/call.h"
#include "ops/groups.h"

namespace tenfold {
namespace {

View placed(View array) {
  if (array.data == nullptr) array.data = Rehearsal::nowhere();
  return array;
}

// Replaces the arrays by addresses with no memory behind them. So ids that must be read are read
// first.
Options placed(Options options, Context context) {
  context.allocator = nullptr;
  if (options.by && !options.groups) options.groups = group_count(options, context);
  for (auto* array : {&options.where, &options.weights, &options.by, &options.offsets}) {
    if (*array) *array = placed(**array);
  }
  return options;
}

}  // namespace

size_t scratch_size(Op op, const View& x, const Options& options, const Context& context) {
  if (options.is_grouped() && x.device.type != DeviceType::kCpu) {
    throw Error(ErrorCode::kUnsupportedDevice,
                std::string(grouping_name(options)) +
                    ": scratch_size expected data on the CPU, got data on " + describe(x.device));
  }
  Options given = placed(options, context);
  Rehearsal rehearsal;
  Context rehearsing = context;
  rehearsing.allocator = &rehearsal;
  const auto rehearse = [&] {
    if (options.by && !options.groups) group_count(options, rehearsing);
    Call(op, placed(x), given, rehearsing).rehearse_into();
  };
  int64_t most = rehearsal.most_bytes(rehearse);
  for (const DType of_out : kIndexDTypes) {
    if (options.index_dtype || !gives_indices(info(op))) break;
    given.index_dtype = of_out;
    most = std::max(most, rehearsal.most_bytes(rehearse));
  }
  return most + Rehearsal::kAlignment;  // for a workspace that begins anywhere
}

}  // namespace tenfold
