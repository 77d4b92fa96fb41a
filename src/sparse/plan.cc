#include "sparse/plan.h"

#include "core/layout.h"
#include "reducers/prelude.h"

namespace tenfold::sparse {
namespace {

using Sizes = std::span<const int64_t>;
using std::to_string;

constexpr uint64_t kMostCells = uint64_t{1} << 63;

// Errors name the part of the operand. Building that name must not allocate.
class PartName {
 public:
  PartName(std::string_view operand, std::string_view part)
      : size_(operand.copy(text_.data(), operand.size())) {
    size_ += part.copy(text_.data() + size_, part.size());
  }
  operator std::string_view() const { return {text_.data(), size_}; }

 private:
  std::array<char, 24> text_;
  size_t size_;
};

[[noreturn, gnu::cold]] void refuse(std::string_view name, const std::string& expected,
                                    const std::string& got,
                                    ErrorCode code = ErrorCode::kInvalidValue) {
  throw Error(code, std::string(name) + ": expected " + expected + ", got " + got);
}

[[noreturn, gnu::cold]] void refuse_dtype(std::string_view name, std::string_view expected,
                                          DType got) {
  refuse(name, "dtype " + std::string(expected), std::string(info(got).name),
         ErrorCode::kInvalidType);
}

void expect_shape(std::string_view name, Sizes got, const Dims& expected, const char* reason) {
  if (std::ranges::equal(got, expected)) return;
  refuse(name, "shape " + describe(expected) + ", " + reason, describe(got));
}

// Whether `to` has every value of `from`.
bool holds(DType to, DType from) {
  const auto real = [](DType dtype) {
    return kind_of(dtype) == Kind::kComplex ? *dtype_with(Kind::kFloat, size_of(dtype) / 2) : dtype;
  };
  if (!can_cast(to, from)) return false;
  if (real(to) == real(from) || from == DType::kBool) return true;
  if (kind_of(to) == Kind::kUnsigned && kind_of(from) == Kind::kSigned) return false;
  // As in NumPy, float64 counts as holding any integer.
  return size_of(real(to)) > size_of(real(from)) || real(to) == DType::kFloat64;
}

// The smallest that holds both; of two such, the one of the lower kind.
DType promote(DType a, DType b) {
  const auto cost = [=](const DTypeInfo& x) {
    return holds(x.dtype, a) && holds(x.dtype, b) ? x.size : INT32_MAX;
  };
  return std::ranges::min_element(kDTypes, {}, cost)->dtype;
}

Operand read_integers(const View& view, std::string_view name, const Operand& anchor) {
  const Operand array(view, name);
  array.expect_beside(anchor, name);
  if (array.dtype != DType::kInt32 && array.dtype != DType::kInt64) {
    refuse_dtype(name, "int32 or int64", array.dtype);
  }
  return array;
}

void read_indices(Side& side, const Coo& coo, const Operand& anchor) {
  const PartName name(side.name, ".indices");
  const bool is_matrix = coo.rows.empty();
  const Operand first = read_integers(is_matrix ? coo.indices : coo.rows[0], name, anchor);
  if (first.shape.size() != (is_matrix ? 2 : 1)) {
    refuse(name, is_matrix ? "shape (sparse_dim, nnz)" : "rows of shape (nnz,)",
           describe(first.shape));
  }
  const size_t rank = is_matrix ? first.shape[0] : coo.rows.size();
  if (rank > coo.shape.size()) {
    refuse(name,
           "at most " + to_string(coo.shape.size()) + " rows for shape " + describe(coo.shape),
           to_string(rank));
  }
  Coordinates& result = side.coordinates;
  result.count = first.shape.back();
  result.rank = static_cast<int>(rank);
  for (int dim = 0; dim < result.rank; ++dim) {
    const Operand row = is_matrix ? first : Operand(coo.rows[dim], name);
    if (!is_matrix) expect_shape(name, row.shape, first.shape, "as in the first row");
    if (row.dtype != first.dtype) refuse_dtype(name, info(first.dtype).name, row.dtype);
    row.expect_beside(anchor, name);
    const int64_t offset = is_matrix && row.count > 0 ? dim * row.strides[0] : 0;
    result.rows[dim] = {row.data + offset, row.strides[row.shape.size() - 1],
                        static_cast<uint64_t>(coo.shape[dim]), size_of(row.dtype)};
  }
}

void read_indices(Side& side, const Compressed& matrix, const Operand& anchor) {
  if (matrix.shape.size() < 2)
    refuse(side.name, "rows and columns", "shape " + describe(matrix.shape));
  const int dim = matrix.by_columns ? 1 : 0;
  const int64_t lines = matrix.shape[dim];
  const PartName name(side.name, ".indices");
  const Operand inner = read_integers(matrix.inner_indices, name, anchor);
  if (inner.shape.size() != 1) refuse(name, "shape (nnz,)", describe(inner.shape));
  if (inner.dtype == DType::kInt32 && lines > INT32_MAX)
    refuse_dtype(name, "int64 for shape " + describe(matrix.shape), inner.dtype);
  const PartName offsets_name(side.name, ".offsets");
  const Operand offsets = read_integers(matrix.offsets, offsets_name, anchor);
  if (offsets.shape.size() != 1 || offsets.count - 1 != lines) {
    refuse(offsets_name,
           "one more than the " + to_string(lines) + (dim == 0 ? " rows" : " columns"),
           "shape " + describe(offsets.shape));
  }
  const auto row_of = [](const Operand& array, int64_t size) {
    return IndexRow{array.data, array.strides[0], static_cast<uint64_t>(size),
                    size_of(array.dtype)};
  };
  side.lines = {dim, lines, row_of(offsets, inner.count + 1)};
  side.coordinates.count = inner.count;
  side.coordinates.rank = 2;
  side.coordinates.rows[1 - dim] = row_of(inner, matrix.shape[1 - dim]);
  side.coordinates.rows[dim] = {nullptr, 0, static_cast<uint64_t>(lines), size_of(inner.dtype)};
}

// Returns its shape.
template <class Sparse>
Sizes read_sparse(Side& side, const Sparse& x, const Operand& anchor) {
  if (x.shape.size() > kMaxRank || std::ranges::any_of(x.shape, [](auto n) { return n < 0; })) {
    refuse(side.name, "at most 64 sizes, none negative", "shape " + describe(x.shape));
  }
  side.is_sparse = true;
  read_indices(side, x, anchor);
  Dims expected{side.coordinates.count};
  for (const int64_t size : x.shape.subspan(side.coordinates.rank)) expected.push_back(size);
  expect_shape(PartName(side.name, ".values"), x.values.shape, expected,
               "the number of indices and then the dense sizes");
  return x.shape;
}

Dims joint_shape(const std::array<Side, 2>& sides, Sizes a, Sizes b) {
  const auto mismatch = [&](const std::string& expected, const std::string& got) {
    refuse(sides[1].name, expected + ", as in " + sides[0].name, got);
  };
  const int rank = sides[0].coordinates.rank;
  if (a.size() != b.size()) mismatch("rank " + to_string(a.size()), to_string(b.size()));
  if (rank != sides[1].coordinates.rank) {
    mismatch(to_string(rank) + " sparse dimensions", to_string(sides[1].coordinates.rank));
  }
  if (!std::ranges::equal(a.first(rank), b.first(rank))) {
    mismatch("sparse shape " + describe(a.first(rank)), describe(b.first(rank)));
  }
  Dims shape = a;
  for (size_t i = rank; i < a.size(); ++i) {
    if (a[i] == 1) shape[i] = b[i];
    if (b[i] == 1 || b[i] == shape[i]) continue;
    mismatch("a dense shape that broadcasts with " + describe(a.subspan(rank)),
             describe(b.subspan(rank)));
  }
  return shape;
}

// The strides of `x` from axis `first` on, broadcast to the last sizes of `shape`.
Dims broadcast_strides(const Operand& x, size_t first, const Dims& shape, const char* name) {
  Dims strides;
  bool fits = x.shape.size() - first <= shape.size();
  for (size_t i = 0; i < shape.size(); ++i) {
    const size_t axis = x.shape.size() + i - shape.size();
    const bool repeats = shape.size() - i > x.shape.size() - first || x.shape[axis] == 1;
    fits &= repeats || x.shape[axis] == shape[i];
    strides.push_back(repeats || x.count == 0 ? 0 : x.strides[axis]);
  }
  if (!fits) refuse(name, "a shape that broadcasts to " + describe(shape), describe(x.shape));
  return strides;
}

void read_values(Side& side, const Operand& x, const Plan& plan) {
  const Dims strides = broadcast_strides(x, side.is_sparse ? 1 : 0, plan.shape, side.name);
  std::copy_n(strides.begin(), plan.sparse_rank, side.dense_strides.items);
  Values& values = side.values;
  values = {x.data, x.dtype, !side.is_sparse ? 1 : x.count > 0 ? x.strides[0] : 0, 1, {}};
  values.axes[0] = {1, size_of(x.dtype)};
  for (size_t i = plan.sparse_rank; i < plan.shape.size(); ++i) {
    const int64_t size = plan.shape[i];
    Values::Axis& last = values.axes[values.rank - 1];
    if (size == 1) continue;
    if (last.size == 1 || last.stride == size * strides[i]) {
      last = {last.size * size, strides[i]};
    } else {
      values.axes[values.rank++] = {size, strides[i]};
    }
  }
}

// Cuts the dimensions into groups whose offsets each fit one word of a key, and appends where each
// group ends. Returns the number of cells in the last group.
uint64_t cut_into_words(Sizes sizes, Dims& ends) {
  uint64_t cells = std::ranges::count(sizes, 0) > 0 ? 0 : 1;
  for (size_t dim = 0; dim < sizes.size() && cells > 0; ++dim) {
    if (cells > kMostCells / sizes[dim]) {
      ends.push_back(static_cast<int64_t>(dim));
      cells = 1;
    }
    cells *= sizes[dim];
  }
  ends.push_back(static_cast<int64_t>(sizes.size()));
  return cells;
}

void expect_one_word(const Plan& plan, const char* name) {
  if (plan.words() == 1) return;
  refuse(name, "a sparse shape of at most 2^63 cells, as hashes are int64",
         describe(Sizes(plan.shape).first(plan.sparse_rank)));
}

void read_hashes(Side& side, const View& view, uint64_t cells, const Operand& anchor) {
  if (!side.is_sparse) refuse(side.hash_name, "none for a dense operand", "an array");
  const Operand hashes(view, side.hash_name);
  hashes.expect_beside(anchor, side.hash_name);
  if (hashes.dtype != DType::kInt64) refuse_dtype(side.hash_name, "int64", hashes.dtype);
  expect_shape(side.hash_name, hashes.shape, {side.coordinates.count}, "a hash for each entry");
  side.hashes = {hashes.data, hashes.strides[0], cells, sizeof(int64_t)};
}

void choose_dtypes(Plan& plan, std::optional<DType> asked, size_t operands) {
  auto& [a, b] = plan.sides;
  if (asked) check_dtype(*asked, "dtype");
  if (!asked && plan.task == Task::kMultiply) asked = promote(a.values.dtype, b.values.dtype);
  for (Side& side : std::span(plan.sides).first(plan.task == Task::kMask ? 1 : operands)) {
    side.dtype = asked.value_or(side.values.dtype);
    if (can_cast(side.dtype, side.values.dtype)) continue;
    refuse("dtype", "a type that " + std::string(info(side.values.dtype).name) + " casts to",
           std::string(info(side.dtype).name), ErrorCode::kInvalidType);
  }
}

}  // namespace

Plan::Plan(const detail::Call& call)
    : task(call.task), distributive(task == Task::kAlign && call.options.distributive) {
  const size_t operands = task >= Task::kIntersect ? 2 : 1;
  const std::array coos{std::get_if<Coo>(&call.operands[0]), std::get_if<Coo>(&call.operands[1])};
  const std::array matrices{std::get_if<Compressed>(&call.operands[0]),
                            std::get_if<Compressed>(&call.operands[1])};
  const auto is_sparse = [&](size_t i) { return coos[i] != nullptr || matrices[i] != nullptr; };
  lead = task == Task::kMask || (!is_sparse(0) && operands == 2) ? 1 : 0;
  for (size_t i = 0; i < operands; ++i) {
    sides[i].name = call.name(i);
    sides[i].hash_name = i == 0 ? "a_hash" : "b_hash";
    if (is_sparse(i) || (i != lead && task != Task::kIntersect)) continue;
    refuse(call.name(i), "a sparse operand", "a dense one", ErrorCode::kInvalidType);
  }
  const auto values_of = [&](size_t i) {
    return Operand(coos[i] != nullptr       ? coos[i]->values
                   : matrices[i] != nullptr ? matrices[i]->values
                                            : std::get<View>(call.operands[i]),
                   sides[i].name);
  };
  const Operand anchor = values_of(lead);
  device = anchor.device;
  std::array<Sizes, 2> shapes;
  for (size_t i = 0; i < operands; ++i) {
    values_of(i).expect_beside(anchor, sides[i].name);
    if (coos[i] != nullptr) shapes[i] = read_sparse(sides[i], *coos[i], anchor);
    if (matrices[i] != nullptr) shapes[i] = read_sparse(sides[i], *matrices[i], anchor);
  }
  const std::optional<Lines>& form = sides[is_sparse(0) ? 0 : 1].lines;
  if (form && task >= Task::kCoalesce && task != Task::kIntersect) compressed_dim = form->dim;
  sparse_rank = sides[lead].coordinates.rank;
  shape = sides[1 - lead].is_sparse ? joint_shape(sides, shapes[0], shapes[1]) : Dims(shapes[lead]);
  element_count(values_shape(1), "the dense shape");
  const uint64_t cells = cut_into_words(Sizes(shape).first(sparse_rank), word_ends);
  if (task == Task::kHash) expect_one_word(*this, sides[0].name);
  for (size_t i = 0; i < operands; ++i) {
    read_values(sides[i], values_of(i), *this);
    if (const auto& hashes = i == 0 ? call.options.a_hash : call.options.b_hash) {
      expect_one_word(*this, sides[i].hash_name);
      read_hashes(sides[i], *hashes, cells, anchor);
    }
  }
  choose_dtypes(*this, call.options.dtype, operands);
}

Dims Plan::values_shape(int64_t count) const {
  Dims sizes{count};
  for (const int64_t size : Sizes(shape).subspan(sparse_rank)) sizes.push_back(size);
  return sizes;
}

bool Plan::has_narrow_indices(int64_t count) const {
  return sparse_rank > 0 && sides[lead].coordinates.rows[0].bytes == 4 &&
         (!compressed_dim || count <= INT32_MAX);
}

void refuse_index(const Side& side, int64_t position, int dim, int64_t index) {
  const std::string row = side.lines ? "" : to_string(dim) + ", ";
  refuse(std::string(side.name) + ".indices[" + row + to_string(position) + "]",
         "an index in [0, " + to_string(side.coordinates.rows[dim].size) + ")", to_string(index));
}

void refuse_offset(const Side& side, int64_t line, int64_t offset) {
  refuse(std::string(side.name) + ".offsets[" + to_string(line) + "]",
         "offsets that rise from 0 to " + to_string(side.coordinates.count), to_string(offset));
}

void refuse_hash(const Side& side, int64_t position, int64_t expected, int64_t hash) {
  refuse(std::string(side.hash_name) + "[" + to_string(position) + "]",
         to_string(expected) + ", the offset of that entry of " + side.name, to_string(hash));
}

void refuse_pairs(int64_t pairs, int64_t most_bytes) {
  throw Error(ErrorCode::kOutOfMemory,
              std::string("the operands have ") + (pairs < kMostPairs ? "" : "at least ") +
                  to_string(pairs) + " pairs of entries with equal indices, too many for " +
                  to_string(most_bytes) + " bytes of memory. Coalesce them first.");
}

}  // namespace tenfold::sparse
