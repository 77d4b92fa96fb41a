// Arithmetic on terms, so that a formula reads as one. Each operator writes an operation.
#pragma once

#include <concepts>
#include <variant>

#include "mlir/function.h"

namespace tenfold::mlir {

// A term, or a number that takes the dtype of the term beside it.
class Operand {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Operand(Term term) : value_(std::move(term)) {}
  Operand(double number) : value_(number) {}
  Operand(std::integral auto number) : value_(static_cast<int64_t>(number)) {}
  // NOLINTEND(google-explicit-constructor)

  const Term* term() const { return std::get_if<Term>(&value_); }
  Term beside(const Term& other) const;

 private:
  std::variant<Term, double, int64_t> value_;
};

// These broadcast. Integers are signed, and floats are float64.
Term operator+(const Term& a, const Operand& b);
Term operator-(const Term& a, const Operand& b);
Term operator*(const Term& a, const Operand& b);
Term operator/(const Term& a, const Operand& b);
Term operator&(const Term& a, const Operand& b);
Term operator|(const Term& a, const Operand& b);
Term operator^(const Term& a, const Operand& b);
Term operator<<(const Term& a, const Operand& b);
Term operator>>(const Term& a, const Operand& b);
Term operator<(const Term& a, const Operand& b);
Term operator>(const Term& a, const Operand& b);
Term equal(const Term& a, const Operand& b);
Term unequal(const Term& a, const Operand& b);
Term abs(const Term& x);
Term sqrt(const Term& x);
Term clamp(const Term& x, int64_t low, int64_t high);
// One of `yes` and `no` must be a term.
Term where(const Term& condition, const Operand& yes, const Operand& no);

constexpr DType signed_like(DType dtype) { return *dtype_with(Kind::kSigned, size_of(dtype)); }

// As a C cast, but not from uint64 to a float. IREE flushes a subnormal float here; floats.h has
// conversions that do not.
Term cast(const Term& x, DType dtype);
// The same bits. IREE fuses nothing across this, so keep it to arguments and results if you can.
Term view(const Term& x, DType dtype);

Term permute(const Term& x, const Dims& order);
Term unsqueeze(const Term& x, size_t axis);
// Merges `count` axes into one.
Term flatten(const Term& x, int64_t first, int64_t count);

// Size i of the result is size order[i] of `shape`.
Dims permuted(const Dims& shape, const Dims& order);
// Dynamic if any size is.
int64_t count_of(const Dims& shape);

}  // namespace tenfold::mlir
