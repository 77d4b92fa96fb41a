#include "gpu/transfer.h"

#include <cstring>

namespace tenfold::gpu {
namespace {

TransferJob transfer_into(Session& session, const Operand& out, const Dims& from_strides) {
  AxisList axes;
  for (size_t i = 0; i < out.shape.size(); ++i) {
    if (out.shape[i] > 1) axes.add(out.shape[i], from_strides[i], 0, out.strides[i]);
  }
  axes.fold();
  return transfer_to(session, axes.span(), {const_cast<std::byte*>(out.data), 1}, out.dtype,
                     out.dtype);
}

}  // namespace

TransferJob transfer_to(Session& session, AxisSpan axes, Plan::Target to, DType to_dtype,
                        DType from_dtype) {
  TransferJob job{};
  job.count = 1;
  for (const Axis& axis : axes) job.count *= axis.size;
  job.axes = session.indexer(axes);
  job.from_dtype = from_dtype;
  job.from_bytes = size_of(from_dtype);
  job.to = to.data;
  job.to_scale = to.scale;
  job.to_dtype = to_dtype;
  job.to_bytes = size_of(to_dtype);
  return job;
}

void fill(Session& session, const Operand& out, const std::byte* element) {
  TransferJob job = transfer_into(session, out, out.strides);
  std::memcpy(&job.constant, element, job.from_bytes);
  session.launch(session.kernels().transfer, job);
}

void copy(Session& session, const Operand& out, const Operand& from) {
  TransferJob job = transfer_into(session, out, from.strides);
  job.from = from.data;
  job.from_dtype = from.dtype;
  job.from_bytes = size_of(from.dtype);
  session.launch(session.kernels().transfer, job);
}

}  // namespace tenfold::gpu
