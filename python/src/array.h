// Any Python array as a view, and results as the caller's kind of array.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>

#include "gil.h"
#include "tenfold/tenfold.h"
#include "torch_threads.h"

namespace tenfold::python {

namespace nb = nanobind;

// What a call does with an array. The numbers are those of _adapters.Use.
enum class Use : uint8_t { kRead, kDifferentiate, kWrite, kSelect };

struct Array {
  MutableView view() const { return {data, dtype, shape, byte_strides, device}; }
  Context context() const {
    return on_torch_threads ? torch_context()
                            : Context{.allocator = scratch.get(), .stream = stream_handle};
  }

  nb::object owner;  // keeps the memory alive
  void* data = nullptr;
  DType dtype = DType::kBool;
  Dims shape;
  Dims byte_strides;
  Device device;
  nb::object stream;  // an _adapters.device.Stream, if it is on a GPU
  void* stream_handle = nullptr;
  std::unique_ptr<std::pmr::memory_resource> scratch;  // the framework's, if it follows the stream
  bool is_torch = false;
  bool on_torch_threads = false;
  nb::object from_dlpack;  // makes the caller's kind of array; unset for NumPy's
};

// `name` is the argument that an error blames.
void import_array(Array& array, nb::handle object, const char* name, Use use);

// The quick part of that: false unless it is a plain NumPy array or torch tensor.
bool import_plain_array(Array& array, nb::handle object, const char* name, Use use);

// The last part of it, from an _adapters.Adapted.
void import_adapted(Array& array, nb::handle adapted, const char* name, Use use);

// The slow part for an x that may have missing elements or be lazy. If it is either, this returns
// its _adapters.Adapted for the package to deal with, and otherwise nothing.
nb::object import_unless_incomplete(Array& x, nb::handle object, Use use);

// For `where`. Returns whether its flags mark the elements to skip, as an _incomplete.Unless's do.
bool import_mask(Array& mask, nb::handle where);

[[noreturn]] void refuse_read_only(const char* name);

// The module tenfold._hooks holds the rules that are written in Python, such as those for unusual
// arrays. The package sets it on import, and hook() finds one of its functions.
void set_hooks(nb::module_ module);
nb::object hook(const char* name);

// For fewer, giving the GIL up and taking it back can cost more than the work.
inline constexpr int64_t kElementsWorthTheGil = 16384;

// A call on a device may wait for work that needs the GIL.
class GilReleaseIfLarge {
 public:
  explicit GilReleaseIfLarge(const Array& array) {
    double count = 1;
    for (const int64_t size : array.shape) count *= static_cast<double>(std::max<int64_t>(size, 1));
    if (count >= kElementsWorthTheGil || array.stream.is_valid()) released_.emplace();
  }

 private:
  std::optional<GilRelease> released_;
};

// Hands a tensor over, without a copy, as an array of the same kind as `like`.
nb::object export_like(const Array& like, std::unique_ptr<Tensor> tensor);

// A new result, of the same kind as `like`.
class Result {
 public:
  // The shape must outlive the view.
  void allocate(const Array& like, DType dtype, const Dims& shape, MutableView& view);
  nb::object release(const Array& like, const MutableView& view);

 private:
  nb::object array_;
  std::unique_ptr<Tensor> tensor_;
  alignas(16) std::array<std::byte, 16> scalar_;
};

}  // namespace tenfold::python
