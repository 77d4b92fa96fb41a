// Reads ids and offsets, which another thread may be changing.
#pragma once

#include <cstring>
#include <string>

#include "cpu/batches.h"
#include "cpu/convert.h"
#include "cpu/reduce/domain/members.h"
#include "cpu/reduce/load/stager.h"
#include "cpu/reduce/tuning.h"
#include "cpu/team.h"

namespace tenfold::cpu {

inline constexpr int64_t kNumbersAtOnce = 1024;
inline constexpr int64_t kIdBatch = 4;  // the places of more would not stay in registers

// Reads an array of integers as a flat list of int64.
class Integers {
 public:
  Integers(const Operand& array, Isa isa) : array_(array), widen_(DType::kInt64, array.dtype, isa) {
    for (size_t i = 0; i < array.shape.size(); ++i) {
      if (array.shape[i] > 1) axes_.add(array.shape[i], array.strides[i], 0, 0);
    }
    axes_.fold();
  }

  // Up to kNumbersAtOnce of them, in `room` unless they can be read where they lie.
  const std::byte* read(Stretch some, int64_t* room) const {
    const AxisSpan axes = axes_.span();
    const int bytes = size_of(array_.dtype);
    auto* wide = reinterpret_cast<std::byte*>(room);
    std::array<std::byte, kNumbersAtOnce * sizeof(int32_t)> narrow;
    const std::byte* dense = array_.data + some.begin * bytes;
    if (axes.size() > 1 || axes[0].stride[kInput] != bytes) {
      std::byte* copy = bytes == sizeof(int64_t) ? wide : narrow.data();
      with_element_size(
          bytes, [&](auto size) { copy_elements<size>(copy, array_.data, axes, kInput, some); });
      dense = copy;
    }
    if (bytes == sizeof(int64_t)) return dense;
    widen_(wide, dense, some.length);
    return wide;
  }

  // A uint64 from 2^63 on has been read as a negative number.
  bool may_wrap() const { return array_.dtype == DType::kUInt64; }
  std::string text_of(int64_t number) const {
    return may_wrap() ? std::to_string(static_cast<uint64_t>(number)) : std::to_string(number);
  }

 private:
  const Operand& array_;
  Converter widen_;
  AxisList axes_;
};

inline Team team_for(const Context& context, const Tuning& tuning) {
  return {context, std::max<int64_t>(tuning.bytes_per_worker / 4, 1)};
}

// Loads a number once, even if another thread is writing it.
inline int64_t load_once(const std::byte* from, int64_t index) {
  int64_t number;
  std::memcpy(&number, from + index * sizeof(number), sizeof(number));
  asm("" : "+r"(number));
  return number;
}

// Turns ids into codes, for any number of threads. A code is the id, or `groups` for an element
// that is in no group.
class Ids {
 public:
  Ids(const Operand& ids, int64_t groups, Isa isa) : integers_(ids, isa), groups_(groups) {}

  // Passes up to kNumbersAtOnce codes through first(i, code), and what that returns through
  // second(i, value), in batches. `i` counts from the first of them. An id that is too large is
  // noted, and is in no group.
  template <class First, class Second>
  [[gnu::always_inline]] void read(Stretch some, First first, Second second) {
    std::array<int64_t, kNumbersAtOnce> room;
    const std::byte* numbers = integers_.read(some, room.data());
    const auto groups = static_cast<uint64_t>(groups_);
    const auto take = [ =, this ](int64_t i) __attribute__((always_inline)) {
      if (i % kIdBatch == 0) __builtin_prefetch(numbers + i * sizeof(int64_t) + kPageBytes);
      auto code = static_cast<uint64_t>(load_once(numbers, i));
      if (code >= groups) [[unlikely]] {
        if (static_cast<int64_t>(code) >= 0 || integers_.may_wrap()) refuse(code);
        code = groups;
      }
      return first(i, code);
    };
    in_batches<kIdBatch>(0, some.length, take, second);
  }

  bool is_refused() const { return is_refused_; }
  void throw_if_refused() const {
    if (is_refused_) refuse_id(integers_.text_of(refused_), groups_);
  }

 private:
  void refuse(uint64_t id) {
    if (!is_refused_.exchange(true)) refused_ = static_cast<int64_t>(id);
  }

  Integers integers_;
  int64_t groups_;
  std::atomic<bool> is_refused_{false};
  std::atomic<int64_t> refused_{0};
};

}  // namespace tenfold::cpu
