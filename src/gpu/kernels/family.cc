// Compiles the kernels of one family of reducers, TENFOLD_FAMILY, for one layer.
#include "gpu/kernels/bundle_reader.h"
#include "gpu/kernels/direct_reader.h"
#include "gpu/kernels/general_reader.h"
#include "gpu/kernels/leaf.h"
#include "gpu/kernels/state_reader.h"
#include "gpu/kernels/tree.h"

namespace tenfold::TENFOLD_TARGET {
namespace {

constexpr Family kThisFamily = Family::TENFOLD_FAMILY;

template <class Kernel>
void launch_job(gpu::Queue& queue, const Recipe& recipe, const gpu::ReduceJob& job) {
  launch(queue, job.shape.groups(), Kernel{decltype(Kernel::reducer)(recipe), job});
}

template <class Reducer, class Reader>
gpu::ReduceKernel tree_kernel(const char* loader) {
  return {launch_job<TreeKernel<Reducer, Reader>>, loader, Reader::kPiece, Reader::kOutputs};
}

template <class Format, class Reducer, bool kSkips>
void add_readers(gpu::ReduceKernels& kernels) {
  using Bundle = BundleReader<Format, Reducer, kSkips>;
  kernels.direct = tree_kernel<Reducer, DirectReader<Format, Reducer, kSkips>>("direct");
  if constexpr (Bundle::kPays) kernels.bundled = tree_kernel<Reducer, Bundle>("bundled");
}

// Skipping takes registers, so it has kernels of its own, where it is common enough to pay for
// them.
template <class Format, class Reducer>
constexpr bool kSkipsInPlace = sizeof(typename Format::Stored) > 1 && Reducer::kParts == 1 &&
                               (kThisFamily == Family::kSum || kThisFamily == Family::kMoments ||
                                kThisFamily == Family::kExtreme || kThisFamily == Family::kSearch ||
                                kThisFamily == Family::kLogSumExp);

template <class Format, class Reducer>
void add_plain_kernels(gpu::ReduceKernels& kernels, const Recipe& recipe) {
  if (!gpu::looks_at_each(recipe)) {
    add_readers<Format, Reducer, false>(kernels);
    kernels.leaf = {launch_job<LeafKernel<Format, Reducer>>, "leaf", kLeaf, 1};
  } else if constexpr (kSkipsInPlace<Format, Reducer>) {
    add_readers<Format, Reducer, true>(kernels);
  }
}

// For the narrow floats that a recipe most often casts to float32.
template <class Reducer>
void add_decoding_kernels(gpu::ReduceKernels& kernels, const Recipe& recipe) {
  using enum DType;
  if constexpr (kThisFamily == Family::kLogSumExp || kThisFamily == Family::kSearch) {
    if (recipe.input == kFloat16) add_plain_kernels<Float16, Reducer>(kernels, recipe);
    if (recipe.input == kBFloat16) add_plain_kernels<BFloat16, Reducer>(kernels, recipe);
  } else if constexpr (kThisFamily == Family::kSum) {
    if (recipe.input == kFloat8E4M3FN)
      add_plain_kernels<Minifloat<kFloat8E4M3FN>, Reducer>(kernels, recipe);
    if (recipe.input == kFloat8E5M2)
      add_plain_kernels<Minifloat<kFloat8E5M2>, Reducer>(kernels, recipe);
  }
}

struct FindKernels {
  template <class Format, class Reducer>
  gpu::ReduceKernels operator()(Format /*format*/, std::type_identity<Reducer> /*type*/) const {
    gpu::ReduceKernels kernels{};
    if constexpr (!std::is_same_v<Reducer, Search<int16_t, true>>) {  // see for_device()
      kernels.general =
          tree_kernel<Reducer, GeneralReader<kThisFamily, Format, Reducer>>("general");
      kernels.merging = tree_kernel<Reducer, StateReader<Reducer>>("states");
      kernels.state_bytes = sizeof(OneState<Reducer>);
      if (!recipe.converts()) add_plain_kernels<Format, Reducer>(kernels, recipe);
      if constexpr (std::is_same_v<Format, Plain<float>> ||
                    std::is_same_v<Reducer, Search<int32_t, true>>)
        add_decoding_kernels<Reducer>(kernels, recipe);
    }
    return kernels;
  }

  const Recipe& recipe;
};

}  // namespace

template <>
gpu::ReduceKernels family_kernels<kThisFamily>(const Recipe& recipe) {
  return with_reducer(FamilyTag<kThisFamily>{}, recipe, FindKernels{recipe});
}

}  // namespace tenfold::TENFOLD_TARGET
