// What the library says of itself: its tables, and its settings.
#include "c/arguments.h"
#include "c/numbers.h"
#include "tenfold/back_ends.h"

using namespace tenfold;
using namespace tenfold::c;

// The names in the tables are string literals, and so end in a zero.

const char* tenfold_version() { return TENFOLD_VERSION; }

size_t tenfold_dtype_size(tenfold_dtype dtype) {
  return dtype >= 0 && dtype < std::ssize(kDTypes) ? kDTypes[dtype].size : 0;
}

const char* tenfold_dtype_name(tenfold_dtype dtype) {
  return tenfold_dtype_size(dtype) > 0 ? kDTypes[dtype].name.data() : nullptr;
}

int32_t tenfold_op_count() { return static_cast<int32_t>(operations().size()); }

tenfold_status tenfold_describe_op(tenfold_op op, tenfold_op_info* info) {
  return guarded([&] {
    const OpInfo& entry = tenfold::info(to_op(op));
    tenfold_op_info filled{};
    filled.name = entry.name.data();
    filled.cudnn_mode = entry.cudnn_mode.data();
    filled.summary = entry.summary.data();
    filled.result_count = static_cast<int32_t>(entry.results.size());
    filled.configurable = entry.takes(Option::kDtype) && entry.takes(Option::kWhere) &&
                                  entry.takes(Option::kNanPolicy)
                              ? 1
                              : 0;
    write(info, filled, "info");
  });
}

tenfold_status tenfold_op_takes(tenfold_op op, const char* option, int32_t* takes) {
  return guarded([&] {
    const OpInfo& entry = info(to_op(op));
    const std::string_view wanted = required(option, "option");
    const std::span<const OptionInfo> all = options();
    const auto found = std::ranges::find(all, wanted, &OptionInfo::name);
    if (found == all.end()) refuse("option", "the name of an option", option);
    *required(takes, "takes") = entry.takes(found->option) ? 1 : 0;
  });
}

tenfold_status tenfold_op_named(const char* name, tenfold_op* op) {
  return guarded([&] {
    const std::string_view wanted = required(name, "name");
    const std::span<const OpInfo> all = operations();
    const auto found = std::ranges::find(all, wanted, &OpInfo::name);
    required(op, "op");
    try {
      *op = static_cast<tenfold_op>(found != all.end() ? found->op : cudnn_mode(wanted));
    } catch (const Error&) {
      refuse("name", "that of an operation or a cuDNN mode", name);
    }
  });
}

int tenfold_has_back_end(tenfold_device_type type) {
  return type == 0 || has_back_end(static_cast<DeviceType>(type)) ? 1 : 0;
}

tenfold_status tenfold_active_isa(const tenfold_context* context, const char** name) {
  return guarded([&] { *required(name, "name") = active_isa(Host(context).context()).data(); });
}

tenfold_status tenfold_get_num_threads(int32_t* threads) {
  return guarded([&] { *required(threads, "threads") = get_num_threads(); });
}

tenfold_status tenfold_set_num_threads(int32_t threads) {
  return guarded([&] { set_num_threads(threads); });
}
