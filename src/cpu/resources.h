// Threads, scratch and staged arguments for the operations that are no reductions.
#pragma once

#include "core/layout.h"
#include "cpu/scratch.h"

namespace tenfold::cpu {

// How many threads are worth waking for about this many cycles of one core.
int threads_for(double cycles, const Context& context);

// That many bytes for each thread, one after the other.
Scratch<std::byte> scratch_for(int threads, int64_t bytes, const Context& context);

// Writes an array in row-major order and another dtype.
void convert_array(std::byte* to, DType dtype, const Operand& from, const Context& context);

}  // namespace tenfold::cpu
