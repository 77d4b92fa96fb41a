// One number for all the elements of a collection.
#include <algorithm>

#include "core/float_format.h"
#include "ops/call.h"
#include "ops/collection/exact_total.h"
#include "ops/fit.h"
#include "ops/results.h"

namespace tenfold {
namespace {

// The operation that joins the members' own results, unless the total is an exact float.
std::optional<Op> joining(Op op) {
  using enum Op;
  for (const Op adds : {kSum, kMean, kNorm1, kNorm2, kCountNonzero, kCount}) {
    if (op == adds) return kSum;
  }
  for (const Op same : {kMin, kMax, kAbsMax, kAny, kAll}) {
    if (op == same) return op;
  }
  return std::nullopt;
}

// A type in which the collection would be one array, as far as the result's type can tell.
DType common_dtype(Op op, std::span<const View> tensors, const Options& options) {
  using enum DType;
  std::array<int, static_cast<size_t>(Kind::kComplex) + 1> widest{};  // of each kind, in bytes
  const auto bytes = [&](Kind kind) -> int& { return widest.at(static_cast<size_t>(kind)); };
  bool is_narrow = !tensors.empty();
  size_t last_uint64 = 0;
  for (size_t i = 0; i < tensors.size(); ++i) {
    DType dtype = tensors[i].dtype;
    about_member(i, [&] { check_dtype(dtype, "x"); });
    is_narrow &= is_inexact(dtype) && !holds_float64(dtype);
    if (op == Op::kAbsMax) dtype = result_dtype(op, dtype);
    bytes(kind_of(dtype)) = std::max(bytes(kind_of(dtype)), size_of(dtype));
    if (dtype == kUInt64) last_uint64 = i;
  }
  if (bytes(Kind::kComplex) > 0) return is_narrow ? kComplex64 : kComplex128;
  if (bytes(Kind::kFloat) > 0 || tensors.empty()) return is_narrow ? kFloat32 : kFloat64;
  const int unsigned_bytes = bytes(Kind::kUnsigned);
  if (bytes(Kind::kSigned) == 0) return dtype_with(Kind::kUnsigned, unsigned_bytes).value_or(kBool);
  if (const auto both =
          dtype_with(Kind::kSigned, std::max(bytes(Kind::kSigned), 2 * unsigned_bytes)))
    return *both;
  if (info(op).differentiable() && !is_inexact(result_dtype(op, kInt64, options))) {
    throw MemberError(last_uint64,
                      {ErrorCode::kInvalidType,
                       "expected no uint64 beside signed integers, as no integer type holds both. "
                       "Ask for a float dtype, or cast them."});
  }
  return kFloat64;
}

void check_total(Op op, const Options& options) {
  if (!has_total(op)) {
    throw Error(ErrorCode::kInvalidType, "x: expected one array, got a collection, which has no " +
                                             std::string(info(op).name) +
                                             ". Stack the arrays first, or see each().");
  }
  detail::check_collection(options);
  if (options.keepdims)
    throw Error(ErrorCode::kInvalidType, "keepdims: expected none, as a collection has no axes");
}

// Each member that has elements is reduced to `dtype`, and then those results are.
Tensor joined_results(Op op, const Collection& members, DType dtype, NanPolicy nan_policy) {
  const Context host = on_host(members.device(), members.context());
  std::pmr::vector<int64_t> places(host_memory(members.device(), members.context()));
  places.reserve(members.size());
  Dims shape{0};
  for (size_t i = 0; i < members.size(); ++i) {
    places.push_back(shape[0] * size_of(dtype));
    shape[0] += members.is_empty(i) ? 0 : 1;
  }
  Tensor results(dtype, shape, members.device(), members.context());
  const Options options{.dtype = dtype, .nan_policy = nan_policy};
  const auto work = [&](size_t member, const Context& context, const cpu::Tuning& tuning) {
    if (members.is_empty(member)) return;
    const MutableView out{
        static_cast<std::byte*>(results.data()) + places[member], dtype, {}, {}, members.device()};
    Call(op, members[member], options, context, tuning).run_into({&out, 1});
  };
  members.for_each(std::cref(work));
  if (members.device().type != DeviceType::kCpu) results = results.to_host();
  // A member of nothing but omitted NaNs has given a NaN.
  const bool omits = nan_policy == NanPolicy::kOmit;
  return reduce(joining(op).value(), results,
                {.nan_policy = omits ? nan_policy : NanPolicy::kPropagate}, host);
}

Tensor total_on_host(Op op, std::span<const View> tensors, const Options& options,
                     const Context& context) {
  check_total(op, options);
  const Collection members(tensors, context);
  const Context host = on_host(members.device(), context);
  const DType common = common_dtype(op, tensors, options);
  Call::check(op, {&members, real_of(common), {}}, options);  // which reads no element
  const DType dtype = result_dtype(op, common, options);
  const bool adds = joining(op) == Op::kSum && info(op).differentiable();
  if (adds && is_inexact(dtype)) {
    const std::array<double, 2> parts = exact_total(op, members, dtype, options.nan_policy);
    Tensor wide(parts_of(common) == 2 ? DType::kComplex128 : DType::kFloat64, {}, host.allocator);
    std::ranges::copy_n(parts.begin(), parts_of(common), static_cast<double*>(wide.data()));
    return cast_on_host(wide, dtype, host);
  }
  // Rounding keeps the order, so float extremes may be rounded at once, and are then rounded once.
  const DType own = result_dtype(op, common);
  const Tensor total =
      joined_results(op, members, is_inexact(own) ? dtype : own, options.nan_policy);
  if (!may_not_fit(info(op), common, dtype, INT64_MAX, false))
    return cast_on_host(total, dtype, host);
  return fitted(
      info(op), total, dtype, [](int64_t /*output*/) { return false; }, host);
}

}  // namespace

bool has_total(Op op) { return joining(op).has_value(); }

DType result_dtype(Op op, std::span<const View> tensors, const Options& options) {
  check_total(op, options);
  return result_dtype(op, common_dtype(op, tensors, options), options);
}

void detail::total_into(Op op, std::span<const View> tensors, const MutableView& out,
                        const Options& options, const Context& context) {
  deliver(Operand(out, "out"), total_on_host(op, tensors, options, context), context);
}

Tensor reduce(Op op, std::span<const View> tensors, const Options& options,
              const Context& context) {
  Tensor total(result_dtype(op, tensors, options), {}, Collection(tensors, context).device(),
               context);
  detail::total_into(op, tensors, total, options, context);
  return total;
}

}  // namespace tenfold
