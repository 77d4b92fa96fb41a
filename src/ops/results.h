// Checks and fills the arrays that results go into.
#pragma once

#include "core/layout.h"
#include "core/recipe.h"
#include "core/rehearsal.h"

namespace tenfold {

void check_out(const Operand& out, DType dtype, std::span<const int64_t> shape);

void check_apart(const Operand& out, const Operand& other_out);

bool is_row_major(const Operand& out);

// Writes the result of reducing no elements, cast from the type that the reducer would give.
void fill_result(const Operand& out, OfNothing result, const Recipe& recipe, size_t index,
                 const Context& context);

// Writes this number everywhere, cast to `out`'s dtype.
void fill_with_integer(const Operand& out, int64_t number, const Context& context);

// The same with an element of that dtype.
void fill_with_element(const Operand& out, const std::byte* element, const Context& context);

// The kernel, loader and threads of those, as explain() gives them.
std::string explain_fill(std::span<const int64_t> shape, Device device, const Context& context);

// Between arrays of one dtype, or on a device of any two. `from` has strides for `out`'s shape.
void copy_result(const Operand& out, const Operand& from, const Context& context);

// For the host's share of a call on this device. A device's allocator is of no use there.
inline Context on_host(Device device, const Context& context) {
  return device.type == DeviceType::kCpu || is_rehearsal(context) ? context : Context{};
}

// For containers, which need real memory even in a rehearsal.
inline std::pmr::memory_resource* host_memory(Device device, const Context& context) {
  std::pmr::memory_resource* given = on_host(device, context).allocator;
  return given != nullptr && !is_rehearsal(context) ? given : std::pmr::get_default_resource();
}

// A copy of a tensor that is on the host, in another dtype.
Tensor cast_on_host(const Tensor& from, DType dtype, const Context& context);

// Writes a result that was finished on the host to an `out` of its shape, on any device.
void deliver(const Operand& out, const Tensor& from, const Context& context);

}  // namespace tenfold
