#include "collection.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <deque>

#include "arguments.h"
#include "devices.h"

namespace tenfold::python {
namespace {

class Members {
 public:
  Members(nb::handle members, Use use) : members_(members) {
    const nb::object values = members.attr("values");
    const nb::tuple objects{nb::handle(values)};  // a copy, which no other thread can change
    views_.reserve(objects.size());
    held_.reserve(objects.size());
    for (const nb::handle object : objects) {
      try {
        add(object, use);
      } catch (const Error& error) {
        refuse(MemberError(views_.size(), error));
      }
    }
  }

  std::span<const View> views() const { return views_; }
  // An array of the member's kind, for making its results.
  const Array& like(size_t member) const { return *held_[member].like; }
  // Whose kind of array a total is, and whose threads or stream do the work.
  const Array& first() const { return kinds_.empty() ? none_ : kinds_.front(); }

  // Gives an error of the step the name that its member has for the caller.
  template <class Step>
  auto naming(const Step& step) const {
    try {
      return step();
    } catch (const MemberError& error) {
      refuse(error);
    }
  }

  // The same, for work(context) that needs no GIL.
  template <class Work>
  auto run(const Work& work) const {
    return naming([&] {
      const GilRelease released;
      return work(first().context());
    });
  }

  nb::object queued(nb::object results) const {
    if (!first().stream.is_valid()) return results;
    nb::list used;
    for (const Held& member : held_) used.append(member.owner);
    nb::isinstance<nb::list>(results) ? used.extend(results) : used.append(results);
    note_queued(first(), nb::tuple(used));
    return results;
  }

 private:
  struct Held {
    nb::object owner;
    const Array* like;
  };

  // An Array takes over a kilobyte, so one is kept only where the kind of array changes.
  void add(nb::handle object, Use use) {
    Array array;
    if (!import_plain_array(array, object, "x", use)) {
      const nb::object adapt = members_.attr("adapt");
      import_adapted(array, call_python(adapt, views_.size(), static_cast<int>(use)), "x", use);
    }
    expect_same_stream(array, first(), "x");
    views_.push_back(
        {array.data, array.dtype, kept(array.shape), kept(array.byte_strides), array.device});
    nb::object owner = array.owner;
    const auto kind = [](const Array& x) {
      return std::tuple(x.is_torch, x.from_dlpack.ptr(), x.stream.ptr());
    };
    if (kinds_.empty() || kind(array) != kind(kinds_.back())) kinds_.push_back(std::move(array));
    held_.push_back({std::move(owner), &kinds_.back()});
  }

  std::span<const int64_t> kept(std::span<const int64_t> dims) {
    int64_t* copy = std::pmr::polymorphic_allocator<int64_t>(&dims_).allocate(dims.size());
    return {copy, std::ranges::copy(dims, copy).out};
  }

  [[noreturn]] void refuse(const MemberError& error) const {
    const nb::str name(call_python(members_.attr("name"), error.member()));
    throw Error(error.code(), name.c_str() + std::string(": ").append(error.problem()));
  }

  nb::handle members_;
  std::deque<Array> kinds_;
  std::pmr::monotonic_buffer_resource dims_;
  std::vector<Held> held_;
  std::vector<View> views_;
  Array none_;
};

Use use_for(const OpInfo& op) { return op.differentiable() ? Use::kDifferentiate : Use::kRead; }

// The options that are arrays are not read, since a collection refuses them.
Options options_in(const Arguments& arguments, Dims& out_shape) {
  if (is_given(arguments[kOut]))
    throw Error(ErrorCode::kInvalidType, "out: expected None for a collection");
  Options options;
  read_options(arguments, options, out_shape);
  const auto unread = [&](Option option) {
    return is_given(arguments[parameter_of(option)]) ? std::optional(View{}) : std::nullopt;
  };
  options.where = unread(Option::kWhere);
  options.weights = unread(Option::kWeights);
  options.by = unread(Option::kBy);
  options.offsets = unread(Option::kOffsets);
  detail::check_collection(options);
  return options;
}

std::vector<std::string> fingerprints_of(nb::handle objects, uint64_t seed) {
  const Members members(objects, Use::kRead);
  return members.run(
      [&](const Context& context) { return each_fingerprint(members.views(), seed, context); });
}

Op norm_of_order(int order) { return order == 1 ? Op::kNorm1 : Op::kNorm2; }

detail::NormShare share_of_norm(int order, nb::handle objects, nb::handle dtype, bool exactly) {
  const Members members(objects, Use::kDifferentiate);
  const DType result = parse_dtype(dtype);
  return members.run([&](const Context& context) {
    return detail::share_of_norm(norm_of_order(order), members.views(), result, exactly, context);
  });
}

std::optional<double> join_shares(int order, const std::vector<detail::NormShare>& shares,
                                  nb::handle dtype) {
  return detail::join_shares(norm_of_order(order), shares, parse_dtype(dtype));
}

}  // namespace

nb::object total_of(const OpInfo& op, nb::handle objects, const Arguments& arguments) {
  Dims out_shape;
  const Options options = options_in(arguments, out_shape);
  const Members members(objects, use_for(op));
  const DType dtype = members.naming([&] { return result_dtype(op.op, members.views(), options); });
  const Dims shape;
  Result result;
  MutableView view;
  result.allocate(members.first(), dtype, shape, view);
  members.run([&](const Context& context) {
    detail::total_into(op.op, members.views(), view, options, context);
  });
  return members.queued(result.release(members.first(), view));
}

nb::object each_of(const OpInfo& op, const Arguments& arguments) {
  Dims out_shape;
  const Options options = options_in(arguments, out_shape);
  const Members members(arguments[kX], use_for(op));
  const size_t count = op.results.size();
  std::array<int64_t, kMaxRank> ones;
  ones.fill(1);
  std::vector<Result> results(members.views().size() * count);
  std::vector<MutableView> views(results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    const View& x = members.views()[i / count];
    const std::span shape =
        std::span<const int64_t>(ones).first(options.keepdims ? x.shape.size() : 0);
    members.naming([&] {
      try {
        results[i].allocate(members.like(i / count),
                            result_dtype(op.op, x.dtype, options, i % count), shape, views[i]);
      } catch (const Error& error) {
        throw MemberError(i / count, error);
      }
    });
    views[i].shape = shape;
  }
  members.run([&](const Context& context) {
    detail::each_into(op.op, members.views(), views, options, context);
  });
  nb::list all;
  for (size_t first = 0; first < results.size(); first += count) {
    const auto take = [&](size_t i) {
      return results[i].release(members.like(i / count), views[i]);
    };
    if (count == 1) {
      all.append(take(first));
      continue;
    }
    nb::list own;
    for (size_t i = first; i < first + count; ++i) own.append(take(i));
    all.append(nb::tuple(own));
  }
  return members.queued(all);
}

void add_collection(nb::module_& module) {
  module.def("each_fingerprint", fingerprints_of);
  module.def("share_of_norm", share_of_norm);
  module.def("join_shares", join_shares);
}

}  // namespace tenfold::python
