// Dense reductions: their results, running them, and emitting them.
#include <cstring>

#include "c/results.h"
#include "tenfold/mlir.h"

using namespace tenfold;
using namespace tenfold::c;

namespace {

size_t to_result(Op op, int32_t result) {
  return in_range(result, 0, static_cast<int32_t>(info(op).results.size()) - 1, "result");
}

size_t to_result_count(Op op, int32_t count, std::string_view name) {
  const OpInfo& entry = info(op);
  if (count != std::ssize(entry.results)) {
    refuse(name, std::to_string(entry.results.size()) + " for " + std::string(entry.name),
           std::to_string(count));
  }
  return count;
}

}  // namespace

tenfold_status tenfold_result_name(tenfold_op op, int32_t result, const char** name) {
  return guarded([&] {
    *required(name, "name") = info(to_op(op)).results[to_result(to_op(op), result)].name.data();
  });
}

tenfold_status tenfold_result_dtype(tenfold_op op, tenfold_dtype input,
                                    const tenfold_options* options, int32_t result,
                                    tenfold_dtype* dtype) {
  return guarded([&] {
    *required(dtype, "dtype") = static_cast<tenfold_dtype>(result_dtype(
        to_op(op), to_dtype(input, "input"), to_options(options, 0), to_result(to_op(op), result)));
  });
}

tenfold_status tenfold_result_shape(const int64_t* input_shape, int32_t input_rank,
                                    const tenfold_options* options, int64_t* shape, int32_t* rank) {
  return guarded([&] {
    const std::span<const int64_t> input = to_span(input_shape, input_rank, "input_shape");
    const Dims sizes = result_shape(input, to_options(options, input.size()));
    required(rank, "rank");
    if (!sizes.empty()) std::ranges::copy(sizes, required(shape, "shape"));
    *rank = static_cast<int32_t>(sizes.size());
  });
}

tenfold_status tenfold_reduce_into(tenfold_op op, const tenfold_view* x,
                                   const tenfold_mutable_view* outs, int32_t out_count,
                                   const tenfold_options* options, const tenfold_context* context) {
  return guarded([&] {
    const Op operation = to_op(op);
    const View input = to_view(x, "x");
    const size_t count = to_result_count(operation, out_count, "out_count");
    std::array<MutableView, kMaxResults> views;
    for (size_t i = 0; i < count; ++i) views[i] = to_view(element(outs, i, "outs"), "outs");
    Host host(context);
    reduce_into(operation, input, std::span(views).first(count),
                to_options(options, input.shape.size()), host.context());
  });
}

tenfold_status tenfold_scratch_size(tenfold_op op, const tenfold_view* x,
                                    const tenfold_options* options, const tenfold_context* context,
                                    size_t* bytes) {
  return guarded([&] {
    const Op operation = to_op(op);
    const View input = to_view(x, "x");
    Host host(context);
    *required(bytes, "bytes") =
        scratch_size(operation, input, to_options(options, input.shape.size()), host.context());
  });
}

tenfold_status tenfold_reduce(tenfold_op op, const tenfold_view* x, const tenfold_options* options,
                              const tenfold_context* context, tenfold_tensor** results,
                              int32_t result_count) {
  return guarded([&] {
    const Op operation = to_op(op);
    const View input = to_view(x, "x");
    Options chosen = to_options(options, input.shape.size());
    const size_t count = to_result_count(operation, result_count, "result_count");
    required(results, "results");

    Results made(context);
    if (chosen.by) chosen.groups = group_count(chosen, made.context());
    const Dims shape = result_shape(input.shape, chosen);
    std::array<MutableView, kMaxResults> views;
    for (size_t i = 0; i < count; ++i) {
      const DType dtype = result_dtype(operation, input.dtype, chosen, i);
      Tensor tensor(dtype, shape, input.device, made.context());
      views[i] = {tensor.data(), dtype, shape, {}, input.device};
      made.add(results + i, std::move(tensor));
    }
    reduce_into(operation, input, std::span(views).first(count), chosen, made.context());
    made.hand_over();
  });
}

tenfold_status tenfold_explain(tenfold_op op, const tenfold_view* x, const tenfold_options* options,
                               const tenfold_context* context,
                               char text[TENFOLD_EXPLANATION_SIZE]) {
  return guarded([&] {
    const Op operation = to_op(op);
    const View input = to_view(x, "x");
    required(text, "text");
    Host host(context);
    const std::string line =
        explain(operation, input, to_options(options, input.shape.size()), host.context());
    text[line.copy(text, TENFOLD_EXPLANATION_SIZE - 1)] = '\0';
  });
}

tenfold_status tenfold_mlir_emit(tenfold_op op, tenfold_dtype dtype, const int64_t* shape,
                                 int32_t rank, const int64_t* permutation,
                                 const tenfold_options* options, char** text) {
  return tenfold_mlir_emit_for("cpu", op, dtype, shape, rank, permutation, options, text);
}

tenfold_status tenfold_mlir_emit_for(const char* target, tenfold_op op, tenfold_dtype dtype,
                                     const int64_t* shape, int32_t rank, const int64_t* permutation,
                                     const tenfold_options* options, char** text) {
  return guarded([&] {
    required(target, "target");
    required(text, "text");
    mlir::Input x{to_dtype(dtype, "dtype"), to_span(shape, rank, "shape")};
    if (permutation != nullptr) x.permutation = to_span(permutation, rank, "permutation");
    const std::string module =
        mlir::emit(to_op(op), x, to_options(options, x.shape.size()), mlir::target_named(target));
    *text = new char[module.size() + 1];
    std::memcpy(*text, module.c_str(), module.size() + 1);
  });
}

void tenfold_mlir_free(char* text) { delete[] text; }
