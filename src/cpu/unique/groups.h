// The results that every strategy fills in.
#pragma once

#include <optional>

#include "core/unique_plan.h"
#include "cpu/sort/counting.h"
#include "cpu/team.h"

namespace tenfold::cpu {

// Which results to make. Positions go only with integer values, and with no inverse or firsts.
struct Request {
  std::optional<DType> values = {};
  Dims slice_shape = {};  // of each value
  bool first = false;
  bool counts = false;
  std::optional<Dims> inverse = {};  // its shape
  bool positions = false;
  bool padded = false;  // values and counts have an entry per item, and the counts are int32
};

// What a strategy knows of some groups that follow each other in sorted order.
struct GroupBlock {
  int64_t count = 0;
  Block<uint64_t> keys;  // needed unless Groups::needs_first()
  Block<int64_t> first;  // the position of the group's first item; needed otherwise
  Block<int64_t> sizes;
};

class Groups {
 public:
  Groups(const ItemKeys& items, const Request& request, const Team& team)
      : items_(items), request_(request), team_(team) {}

  const Request& request() const { return request_; }

  // Says that the blocks will come without keys.
  void do_without_keys() { has_keys_ = false; }

  bool needs_first() const { return request_.first || (request_.values && !decodes_keys()); }

  // Makes the tensors, and pads them.
  void allocate(int64_t groups);

  // Any thread may call this, for groups of its own.
  void put(int64_t first_group, const GroupBlock& block);

  int64_t count = 0;
  std::optional<Tensor> values;
  std::optional<Tensor> first;
  std::optional<Tensor> counts;
  std::optional<Tensor> inverse;    // int64, written by the strategy
  std::optional<Tensor> positions;  // int32, likewise

 private:
  bool decodes_keys() const { return has_keys_ && items_.format.is_one_integer(); }
  void pad(Tensor& tensor) const;

  const ItemKeys& items_;
  const Request& request_;
  const Team& team_;
  bool has_keys_ = true;
};

// A last stage for in_batches(), which takes an item's index in `positions`.
inline auto list_position(int32_t* positions) {
  return [positions](int64_t i, uint32_t index) {
    append(positions + index, static_cast<int32_t>(i));
  };
}

// Copies the items at these positions, one after another.
void gather_items(const ItemKeys& items, const int64_t* positions, int64_t count, std::byte* to);

// The shape of `count` values.
Dims stacked(int64_t count, const Dims& slice_shape);

}  // namespace tenfold::cpu
