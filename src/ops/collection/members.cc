#include "ops/collection/members.h"

#include "core/layout.h"
#include "ops/results.h"

namespace tenfold {
namespace {

std::string blaming(size_t member, std::string_view message) {
  if (message.starts_with("x: ")) message.remove_prefix(3);
  return "tensors[" + std::to_string(member) + "]: " + std::string(message);
}

}  // namespace

MemberError::MemberError(size_t member, const Error& cause)
    : Error(cause.code(), blaming(member, cause.what())), member_(member) {}

std::string_view MemberError::problem() const noexcept {
  std::string_view message = what();
  message.remove_prefix(message.find(' ') + 1);
  return message;
}

Collection::Collection(std::span<const View> tensors, const Context& context)
    : tensors_(tensors), context_(context), bytes_(host_memory(device(), context)) {
  bytes_.reserve(tensors.size());
  for (const View& tensor : tensors) {
    about_member(bytes_.size(), [&] {
      const Operand x(tensor, "x");
      if (x.device != device()) {
        throw Error(ErrorCode::kInvalidValue, "expected data on " + describe(device()) +
                                                  ", as the first tensor's is, got data on " +
                                                  describe(x.device));
      }
      bytes_.push_back(x.count * size_of(x.dtype));
    });
  }
}

void Collection::for_each(const cpu::MemberWork& work) const {
  const auto blamed = [&](size_t member, const Context& context, const cpu::Tuning& tuning) {
    about_member(member, [&] { work(member, context, tuning); });
  };
  if (device().type == DeviceType::kCpu)
    return cpu::for_each_member(bytes_, context_, std::cref(blamed));
  for (size_t member = 0; member < size(); ++member) blamed(member, context_, cpu::kTuning);
}

void detail::check_collection(const Options& options) {
  const char* extra = !options.axes.is_all() ? "axis"
                      : options.out_shape    ? "out_shape"
                      : options.where        ? "where"
                      : options.weights      ? "weights"
                      : options.by           ? "by"
                      : options.offsets      ? "offsets"
                      : options.groups       ? "groups"
                      : options.fill_value   ? "fill_value"
                                             : nullptr;
  if (extra != nullptr) {
    throw Error(ErrorCode::kInvalidType, std::string(extra) +
                                             ": expected none for a collection, whose arrays are "
                                             "read whole. Stack the arrays first.");
  }
}

}  // namespace tenfold
