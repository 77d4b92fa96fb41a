#include "transcript.h"

namespace tenfold::testing {
namespace {

std::string listed(const Dims& shape) {
  std::string text;
  for (const int64_t size : shape) text.append(" ").append(std::to_string(size));
  return text + ":";
}

template <class... Parts>
std::string of_each(const Parts&... parts) {
  std::string text;
  ((text += parts ? transcript(*parts) : "none"), ...);
  return text;
}

}  // namespace

std::string transcript(const Tensor& tensor) {
  const Tensor copy = tensor.to_host();
  std::string text = std::string(info(copy.dtype()).name) + listed(copy.shape());
  return text.append(static_cast<const char*>(copy.data()), copy.size() * size_of(copy.dtype()));
}

std::string transcript(const Unique& found) {
  return transcript(found.values) + of_each(found.index, found.inverse, found.counts);
}

std::string transcript(const UniqueIndices& found) {
  return transcript(found.unique) + transcript(found.length) +
         of_each(found.counts, found.positions);
}

std::string transcript(const sparse::detail::Outcome& outcome) {
  return listed(outcome.shape) + of_each(outcome.indices, outcome.first, outcome.second) +
         (outcome.offsets ? transcript(*outcome.offsets) : "");
}

std::vector<Tensor> results_of(Op op, const View& x, const Options& options,
                               const Context& context) {
  std::vector<Tensor> results;
  results.reserve(kMaxResults);
  for (size_t i = 0; i < info(op).results.size(); ++i) {
    results.emplace_back(result_dtype(op, x.dtype, options, i), result_shape(x.shape, options),
                         x.device, context);
  }
  reduce_into(op, x, std::vector<MutableView>(results.begin(), results.end()), options, context);
  return results;
}

std::string transcript_of(Op op, const View& x, const Options& options, const Context& context) {
  try {
    std::string text;
    for (const Tensor& result : results_of(op, x, options, context)) text += transcript(result);
    return text;
  } catch (const Error& error) {
    return "error " + std::to_string(static_cast<int>(error.code()));
  }
}

std::string transcript(const Comparison& found) {
  std::string text;
  for (const Tensor* field :
       {&found.count, &found.mismatch_count, &found.first_mismatch, &found.max_abs,
        &found.max_abs_index, &found.max_rel, &found.max_rel_index, &found.rel_l2, &found.cosine,
        &found.flushed_count}) {
    text += transcript(*field);
  }
  return text;
}

}  // namespace tenfold::testing
