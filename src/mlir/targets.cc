#include "mlir/targets.h"

#include <array>

namespace tenfold::mlir {
namespace {

struct TargetInfo {
  Target target;
  std::string_view name;
  std::string_view flags;
};

// Hoisting would store the indices of a whole row in the compiled module.
constexpr std::string_view kSharedFlags =
    "--iree-input-type=torch --iree-input-demote-f64-to-f32=false "
    "--iree-opt-const-expr-hoisting=false";

constexpr auto kTargets = std::to_array<TargetInfo>({
    {Target::kCpu, "cpu",
     "--iree-hal-target-device=local --iree-hal-local-target-device-backends=llvm-cpu "
     "--iree-llvmcpu-target-cpu=host"},
    // IREE's usual way to spread a reduction over threads fails on many shapes and types.
    {Target::kCuda, "cuda",
     "--iree-hal-target-device=cuda "
     "--iree-codegen-llvmgpu-use-reduction-vector-distribution=false"},
    // Only a named device has 64-bit types.
    {Target::kVulkan, "vulkan", "--iree-hal-target-device=vulkan --iree-vulkan-target=ampere"},
});

[[noreturn]] void refuse_target(const std::string& got) {
  std::string message = "target: expected one of ";
  for (const TargetInfo& entry : kTargets) message.append(entry.name).append(", ");
  throw Error(ErrorCode::kInvalidValue, message + "got " + got);
}

}  // namespace

Target target_named(std::string_view name) {
  const auto* found = std::ranges::find(kTargets, name, &TargetInfo::name);
  if (found == kTargets.end()) refuse_target(std::string("'").append(name).append("'"));
  return found->target;
}

std::string compile_command(Target target) {
  const auto* found = std::ranges::find(kTargets, target, &TargetInfo::target);
  if (found == kTargets.end()) refuse_target(std::to_string(static_cast<int>(target)));
  return std::string("// iree-compile ").append(kSharedFlags).append(" ").append(found->flags) +
         "\n";
}

}  // namespace tenfold::mlir
