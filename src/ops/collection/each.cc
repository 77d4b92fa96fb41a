// A result for each tensor of a collection.
#include "ops/call.h"
#include "ops/collection/members.h"
#include "ops/matrix.h"
#include "tenfold/hash.h"

namespace tenfold {

void detail::each_into(Op op, std::span<const View> tensors, std::span<const MutableView> outs,
                       const Options& options, const Context& context) {
  const size_t results = info(op).results.size();
  const auto work = [&](size_t member, const Context& own, const cpu::Tuning& tuning) {
    const std::span its = outs.subspan(member * results, results);
    if (!try_reduce_matrix(op, tensors[member], its, options, own))
      Call(op, tensors[member], options, own, tuning).run_into(its);
  };
  Collection(tensors, context).for_each(std::cref(work));
}

std::vector<Tensor> each(Op op, std::span<const View> tensors, const Options& options,
                         const Context& context) {
  detail::check_collection(options);
  const size_t count = info(op).results.size();
  std::vector<Tensor> results;
  results.reserve(tensors.size() * count);
  for (size_t member = 0; member < tensors.size(); ++member) {
    about_member(member, [&] {
      const View& x = tensors[member];
      for (size_t i = 0; i < count; ++i) {
        results.emplace_back(result_dtype(op, x.dtype, options, i), result_shape(x.shape, options),
                             x.device, context);
      }
    });
  }
  const std::vector<MutableView> outs(results.begin(), results.end());
  detail::each_into(op, tensors, outs, options, context);
  return results;
}

std::vector<std::string> each_fingerprint(std::span<const View> tensors, uint64_t seed,
                                          const Context& context) {
  std::vector<std::string> texts(tensors.size());
  const auto work = [&](size_t member, const Context& own, const cpu::Tuning& /*tuning*/) {
    texts[member] = fingerprint(tensors[member], seed, own);
  };
  Collection(tensors, context).for_each(std::cref(work));
  return texts;
}

}  // namespace tenfold
