// The docstring of each operation's function, and then that of `reduce`.
// Written by `make generate` from src/core/operations.cc. Do not edit.
#pragma once

#include <array>

namespace tenfold::python {

inline constexpr std::array kDocstrings{
    R"doc(The sum. Integers wrap at 64 bits.

x: a NumPy array, a torch tensor, any DLPack or buffer object, or nested lists.
axis: None for all axes, an int or a tuple; () reduces nothing.
keepdims: keep the reduced axes, with size 1.
dtype: the result's type; a wider one widens the arithmetic.
out: an array (for two results, a tuple) of exactly the result's shape and dtype.
where: bools or integers, broadcast to x; elements where it is 0 are skipped.
nan_policy: 'omit' skips NaNs, and 'raise' raises ValueError on one.
exact: add without rounding, so that the result does not depend on the order.
weights: real numbers, broadcast to x, that multiply its elements; a mean divides by
    their sum.
by: integer ids with the shape of the reduced axes; gives a result for each group.
groups: how many groups there are; by default, the greatest id plus 1.
offsets: n + 1 positions along the axis, which never fall; gives a result for each run.
fill_value: the value of a group in which nothing was left.

>>> x = np.array([[3.0, -4.0], [0.0, 2.0]])
>>> tenfold.sum(x, axis=1).tolist()
[-1.0, 2.0])doc",
    R"doc(The product. Integers wrap at 64 bits.

x: a NumPy array, a torch tensor, any DLPack or buffer object, or nested lists.
axis: None for all axes, an int or a tuple; () reduces nothing.
keepdims: keep the reduced axes, with size 1.
dtype: the result's type; a wider one widens the arithmetic.
out: an array (for two results, a tuple) of exactly the result's shape and dtype.
where: bools or integers, broadcast to x; elements where it is 0 are skipped.
nan_policy: 'omit' skips NaNs, and 'raise' raises ValueError on one.
by: integer ids with the shape of the reduced axes; gives a result for each group.
groups: how many groups there are; by default, the greatest id plus 1.
offsets: n + 1 positions along the axis, which never fall; gives a result for each run.
fill_value: the value of a group in which nothing was left.

>>> x = np.array([[3.0, -4.0], [0.0, 2.0]])
>>> tenfold.prod(x, axis=1).tolist()
[-12.0, 0.0])doc",
    R"doc(The least element. NaN wins; -0 is below +0.

x: a NumPy array, a torch tensor, any DLPack or buffer object, or nested lists.
axis: None for all axes, an int or a tuple; () reduces nothing.
keepdims: keep the reduced axes, with size 1.
dtype: the result's type; a wider one widens the arithmetic.
out: an array (for two results, a tuple) of exactly the result's shape and dtype.
where: bools or integers, broadcast to x; elements where it is 0 are skipped.
nan_policy: 'omit' skips NaNs, and 'raise' raises ValueError on one.
by: integer ids with the shape of the reduced axes; gives a result for each group.
groups: how many groups there are; by default, the greatest id plus 1.
offsets: n + 1 positions along the axis, which never fall; gives a result for each run.
fill_value: the value of a group in which nothing was left.

>>> x = np.array([[3.0, -4.0], [0.0, 2.0]])
>>> tenfold.min(x, axis=1).tolist()
[-4.0, 0.0])doc",
    R"doc(The greatest element. NaN wins; -0 is below +0.

x: a NumPy array, a torch tensor, any DLPack or buffer object, or nested lists.
axis: None for all axes, an int or a tuple; () reduces nothing.
keepdims: keep the reduced axes, with size 1.
dtype: the result's type; a wider one widens the arithmetic.
out: an array (for two results, a tuple) of exactly the result's shape and dtype.
where: bools or integers, broadcast to x; elements where it is 0 are skipped.
nan_policy: 'omit' skips NaNs, and 'raise' raises ValueError on one.
by: integer ids with the shape of the reduced axes; gives a result for each group.
groups: how many groups there are; by default, the greatest id plus 1.
offsets: n + 1 positions along the axis, which never fall; gives a result for each run.
fill_value: the value of a group in which nothing was left.

>>> x = np.array([[3.0, -4.0], [0.0, 2.0]])
>>> tenfold.max(x, axis=1).tolist()
[3.0, 2.0])doc",
    R"doc(The greatest magnitude.

x: a NumPy array, a torch tensor, any DLPack or buffer object, or nested lists.
axis: None for all axes, an int or a tuple; () reduces nothing.
keepdims: keep the reduced axes, with size 1.
dtype: the result's type; a wider one widens the arithmetic.
out: an array (for two results, a tuple) of exactly the result's shape and dtype.
where: bools or integers, broadcast to x; elements where it is 0 are skipped.
nan_policy: 'omit' skips NaNs, and 'raise' raises ValueError on one.
by: integer ids with the shape of the reduced axes; gives a result for each group.
groups: how many groups there are; by default, the greatest id plus 1.
offsets: n + 1 positions along the axis, which never fall; gives a result for each run.
fill_value: the value of a group in which nothing was left.

>>> x = np.array([[3.0, -4.0], [0.0, 2.0]])
>>> tenfold.absmax(x, axis=1).tolist()
[4.0, 2.0])doc",
    R"doc(The arithmetic mean.

x: a NumPy array, a torch tensor, any DLPack or buffer object, or nested lists.
axis: None for all axes, an int or a tuple; () reduces nothing.
keepdims: keep the reduced axes, with size 1.
dtype: the result's type; a wider one widens the arithmetic.
out: an array (for two results, a tuple) of exactly the result's shape and dtype.
where: bools or integers, broadcast to x; elements where it is 0 are skipped.
nan_policy: 'omit' skips NaNs, and 'raise' raises ValueError on one.
exact: add without rounding, so that the result does not depend on the order.
weights: real numbers, broadcast to x, that multiply its elements; a mean divides by
    their sum.
by: integer ids with the shape of the reduced axes; gives a result for each group.
groups: how many groups there are; by default, the greatest id plus 1.
offsets: n + 1 positions along the axis, which never fall; gives a result for each run.
fill_value: the value of a group in which nothing was left.

>>> x = np.array([[3.0, -4.0], [0.0, 2.0]])
>>> tenfold.mean(x, axis=1).tolist()
[-0.5, 1.0])doc",
    R"doc(The sum of the magnitudes.

x: a NumPy array, a torch tensor, any DLPack or buffer object, or nested lists.
axis: None for all axes, an int or a tuple; () reduces nothing.
keepdims: keep the reduced axes, with size 1.
dtype: the result's type; a wider one widens the arithmetic.
out: an array (for two results, a tuple) of exactly the result's shape and dtype.
where: bools or integers, broadcast to x; elements where it is 0 are skipped.
nan_policy: 'omit' skips NaNs, and 'raise' raises ValueError on one.
exact: add without rounding, so that the result does not depend on the order.
by: integer ids with the shape of the reduced axes; gives a result for each group.
groups: how many groups there are; by default, the greatest id plus 1.
offsets: n + 1 positions along the axis, which never fall; gives a result for each run.
fill_value: the value of a group in which nothing was left.

>>> x = np.array([[3.0, -4.0], [0.0, 2.0]])
>>> tenfold.norm1(x, axis=1).tolist()
[7.0, 2.0])doc",
    R"doc(The Euclidean norm.

x: a NumPy array, a torch tensor, any DLPack or buffer object, or nested lists.
axis: None for all axes, an int or a tuple; () reduces nothing.
keepdims: keep the reduced axes, with size 1.
dtype: the result's type; a wider one widens the arithmetic.
out: an array (for two results, a tuple) of exactly the result's shape and dtype.
where: bools or integers, broadcast to x; elements where it is 0 are skipped.
nan_policy: 'omit' skips NaNs, and 'raise' raises ValueError on one.
exact: add without rounding, so that the result does not depend on the order.
by: integer ids with the shape of the reduced axes; gives a result for each group.
groups: how many groups there are; by default, the greatest id plus 1.
offsets: n + 1 positions along the axis, which never fall; gives a result for each run.
fill_value: the value of a group in which nothing was left.

>>> x = np.array([[3.0, -4.0], [0.0, 2.0]])
>>> tenfold.norm2(x, axis=1).tolist()
[5.0, 2.0])doc",
    R"doc(The product of the elements that are not zero.

x: a NumPy array, a torch tensor, any DLPack or buffer object, or nested lists.
axis: None for all axes, an int or a tuple; () reduces nothing.
keepdims: keep the reduced axes, with size 1.
dtype: the result's type; a wider one widens the arithmetic.
out: an array (for two results, a tuple) of exactly the result's shape and dtype.
where: bools or integers, broadcast to x; elements where it is 0 are skipped.
nan_policy: 'omit' skips NaNs, and 'raise' raises ValueError on one.
by: integer ids with the shape of the reduced axes; gives a result for each group.
groups: how many groups there are; by default, the greatest id plus 1.
offsets: n + 1 positions along the axis, which never fall; gives a result for each run.
fill_value: the value of a group in which nothing was left.

>>> x = np.array([[3.0, -4.0], [0.0, 2.0]])
>>> tenfold.prod_nonzero(x, axis=1).tolist()
[-12.0, 2.0])doc",
    R"doc(Whether any element is not zero.

x: a NumPy array, a torch tensor, any DLPack or buffer object, or nested lists.
axis: None for all axes, an int or a tuple; () reduces nothing.
keepdims: keep the reduced axes, with size 1.
dtype: the result's type; a wider one widens the arithmetic.
out: an array (for two results, a tuple) of exactly the result's shape and dtype.
where: bools or integers, broadcast to x; elements where it is 0 are skipped.
nan_policy: 'omit' skips NaNs, and 'raise' raises ValueError on one.
by: integer ids with the shape of the reduced axes; gives a result for each group.
groups: how many groups there are; by default, the greatest id plus 1.
offsets: n + 1 positions along the axis, which never fall; gives a result for each run.
fill_value: the value of a group in which nothing was left.

>>> x = np.array([[3.0, -4.0], [0.0, 2.0]])
>>> tenfold.any(x, axis=1).tolist()
[True, True])doc",
    R"doc(Whether no element is zero.

x: a NumPy array, a torch tensor, any DLPack or buffer object, or nested lists.
axis: None for all axes, an int or a tuple; () reduces nothing.
keepdims: keep the reduced axes, with size 1.
dtype: the result's type; a wider one widens the arithmetic.
out: an array (for two results, a tuple) of exactly the result's shape and dtype.
where: bools or integers, broadcast to x; elements where it is 0 are skipped.
nan_policy: 'omit' skips NaNs, and 'raise' raises ValueError on one.
by: integer ids with the shape of the reduced axes; gives a result for each group.
groups: how many groups there are; by default, the greatest id plus 1.
offsets: n + 1 positions along the axis, which never fall; gives a result for each run.
fill_value: the value of a group in which nothing was left.

>>> x = np.array([[3.0, -4.0], [0.0, 2.0]])
>>> tenfold.all(x, axis=1).tolist()
[True, False])doc",
    R"doc(How many elements are not zero.

x: a NumPy array, a torch tensor, any DLPack or buffer object, or nested lists.
axis: None for all axes, an int or a tuple; () reduces nothing.
keepdims: keep the reduced axes, with size 1.
dtype: the result's type; a wider one widens the arithmetic.
out: an array (for two results, a tuple) of exactly the result's shape and dtype.
where: bools or integers, broadcast to x; elements where it is 0 are skipped.
nan_policy: 'omit' skips NaNs, and 'raise' raises ValueError on one.
by: integer ids with the shape of the reduced axes; gives a result for each group.
groups: how many groups there are; by default, the greatest id plus 1.
offsets: n + 1 positions along the axis, which never fall; gives a result for each run.
fill_value: the value of a group in which nothing was left.

>>> x = np.array([[3.0, -4.0], [0.0, 2.0]])
>>> tenfold.count_nonzero(x, axis=1).tolist()
[2, 1])doc",
    R"doc(The index of the first NaN, else of the first least element; -1 if all are skipped.

x: a NumPy array, a torch tensor, any DLPack or buffer object, or nested lists.
axis: None for all axes, an int or a tuple; () reduces nothing.
keepdims: keep the reduced axes, with size 1.
dtype: the result's type; a wider one widens the arithmetic.
out: an array (for two results, a tuple) of exactly the result's shape and dtype.
where: bools or integers, broadcast to x; elements where it is 0 are skipped.
nan_policy: 'omit' skips NaNs, and 'raise' raises ValueError on one.
by: integer ids with the shape of the reduced axes; gives a result for each group.
groups: how many groups there are; by default, the greatest id plus 1.
offsets: n + 1 positions along the axis, which never fall; gives a result for each run.
fill_value: the value of a group in which nothing was left.

>>> x = np.array([[3.0, -4.0], [0.0, 2.0]])
>>> tenfold.argmin(x, axis=1).tolist()
[1, 0])doc",
    R"doc(The index of the first NaN, else of the first greatest element; -1 if all are skipped.

x: a NumPy array, a torch tensor, any DLPack or buffer object, or nested lists.
axis: None for all axes, an int or a tuple; () reduces nothing.
keepdims: keep the reduced axes, with size 1.
dtype: the result's type; a wider one widens the arithmetic.
out: an array (for two results, a tuple) of exactly the result's shape and dtype.
where: bools or integers, broadcast to x; elements where it is 0 are skipped.
nan_policy: 'omit' skips NaNs, and 'raise' raises ValueError on one.
by: integer ids with the shape of the reduced axes; gives a result for each group.
groups: how many groups there are; by default, the greatest id plus 1.
offsets: n + 1 positions along the axis, which never fall; gives a result for each run.
fill_value: the value of a group in which nothing was left.

>>> x = np.array([[3.0, -4.0], [0.0, 2.0]])
>>> tenfold.argmax(x, axis=1).tolist()
[0, 1])doc",
    R"doc((min, max), in one pass.

x: a NumPy array, a torch tensor, any DLPack or buffer object, or nested lists.
axis: None for all axes, an int or a tuple; () reduces nothing.
keepdims: keep the reduced axes, with size 1.
dtype: the result's type; a wider one widens the arithmetic.
out: an array (for two results, a tuple) of exactly the result's shape and dtype.
where: bools or integers, broadcast to x; elements where it is 0 are skipped.
nan_policy: 'omit' skips NaNs, and 'raise' raises ValueError on one.
by: integer ids with the shape of the reduced axes; gives a result for each group.
groups: how many groups there are; by default, the greatest id plus 1.
offsets: n + 1 positions along the axis, which never fall; gives a result for each run.
fill_value: the value of a group in which nothing was left.

>>> x = np.array([[3.0, -4.0], [0.0, 2.0]])
>>> pair = tenfold.minmax(x, axis=1)
>>> [each.tolist() for each in pair]
[[-4.0, 0.0], [3.0, 2.0]])doc",
    R"doc((values, indices): argmin's indices, and the elements at them.

x: a NumPy array, a torch tensor, any DLPack or buffer object, or nested lists.
axis: None for all axes, an int or a tuple; () reduces nothing.
keepdims: keep the reduced axes, with size 1.
dtype: the result's type; a wider one widens the arithmetic.
out: an array (for two results, a tuple) of exactly the result's shape and dtype.
where: bools or integers, broadcast to x; elements where it is 0 are skipped.
nan_policy: 'omit' skips NaNs, and 'raise' raises ValueError on one.
by: integer ids with the shape of the reduced axes; gives a result for each group.
groups: how many groups there are; by default, the greatest id plus 1.
offsets: n + 1 positions along the axis, which never fall; gives a result for each run.
fill_value: the value of a group in which nothing was left.

>>> x = np.array([[3.0, -4.0], [0.0, 2.0]])
>>> pair = tenfold.min_with_index(x, axis=1)
>>> [each.tolist() for each in pair]
[[-4.0, 0.0], [1, 0]])doc",
    R"doc((values, indices): argmax's indices, and the elements at them.

x: a NumPy array, a torch tensor, any DLPack or buffer object, or nested lists.
axis: None for all axes, an int or a tuple; () reduces nothing.
keepdims: keep the reduced axes, with size 1.
dtype: the result's type; a wider one widens the arithmetic.
out: an array (for two results, a tuple) of exactly the result's shape and dtype.
where: bools or integers, broadcast to x; elements where it is 0 are skipped.
nan_policy: 'omit' skips NaNs, and 'raise' raises ValueError on one.
by: integer ids with the shape of the reduced axes; gives a result for each group.
groups: how many groups there are; by default, the greatest id plus 1.
offsets: n + 1 positions along the axis, which never fall; gives a result for each run.
fill_value: the value of a group in which nothing was left.

>>> x = np.array([[3.0, -4.0], [0.0, 2.0]])
>>> pair = tenfold.max_with_index(x, axis=1)
>>> [each.tolist() for each in pair]
[[3.0, 2.0], [0, 1]])doc",
    R"doc(The variance: the sum of squared deviations over n - correction.

x: a NumPy array, a torch tensor, any DLPack or buffer object, or nested lists.
axis: None for all axes, an int or a tuple; () reduces nothing.
keepdims: keep the reduced axes, with size 1.
dtype: the result's type; a wider one widens the arithmetic.
out: an array (for two results, a tuple) of exactly the result's shape and dtype.
where: bools or integers, broadcast to x; elements where it is 0 are skipped.
nan_policy: 'omit' skips NaNs, and 'raise' raises ValueError on one.
correction: 1 for the sample variance.
by: integer ids with the shape of the reduced axes; gives a result for each group.
groups: how many groups there are; by default, the greatest id plus 1.
offsets: n + 1 positions along the axis, which never fall; gives a result for each run.
fill_value: the value of a group in which nothing was left.

>>> x = np.array([[3.0, -4.0], [0.0, 2.0]])
>>> tenfold.var(x, axis=1).tolist()
[12.25, 1.0])doc",
    R"doc(The standard deviation: the root of the variance, with n - correction as its divisor.

x: a NumPy array, a torch tensor, any DLPack or buffer object, or nested lists.
axis: None for all axes, an int or a tuple; () reduces nothing.
keepdims: keep the reduced axes, with size 1.
dtype: the result's type; a wider one widens the arithmetic.
out: an array (for two results, a tuple) of exactly the result's shape and dtype.
where: bools or integers, broadcast to x; elements where it is 0 are skipped.
nan_policy: 'omit' skips NaNs, and 'raise' raises ValueError on one.
correction: 1 for the sample variance.
by: integer ids with the shape of the reduced axes; gives a result for each group.
groups: how many groups there are; by default, the greatest id plus 1.
offsets: n + 1 positions along the axis, which never fall; gives a result for each run.
fill_value: the value of a group in which nothing was left.

>>> x = np.array([[3.0, -4.0], [0.0, 2.0]])
>>> tenfold.std(x, axis=1).tolist()
[3.5, 1.0])doc",
    R"doc(The logarithm of the sum of the exponentials.

x: a NumPy array, a torch tensor, any DLPack or buffer object, or nested lists.
axis: None for all axes, an int or a tuple; () reduces nothing.
keepdims: keep the reduced axes, with size 1.
dtype: the result's type; a wider one widens the arithmetic.
out: an array (for two results, a tuple) of exactly the result's shape and dtype.
where: bools or integers, broadcast to x; elements where it is 0 are skipped.
nan_policy: 'omit' skips NaNs, and 'raise' raises ValueError on one.
by: integer ids with the shape of the reduced axes; gives a result for each group.
groups: how many groups there are; by default, the greatest id plus 1.
offsets: n + 1 positions along the axis, which never fall; gives a result for each run.
fill_value: the value of a group in which nothing was left.

>>> x = np.array([[3.0, -4.0], [0.0, 2.0]])
>>> tenfold.logsumexp(x, axis=1).tolist()
[3.0009..., 2.1269...])doc",
    R"doc(Counts, extremes and moments, in one pass.)doc",
    R"doc(The xor of the elements, each widened to 64 bits.)doc",
    R"doc(The number in the fingerprint of each slice, flattened.)doc",
    R"doc(How many elements are not skipped.

x: a NumPy array, a torch tensor, any DLPack or buffer object, or nested lists.
axis: None for all axes, an int or a tuple; () reduces nothing.
keepdims: keep the reduced axes, with size 1.
dtype: the result's type; a wider one widens the arithmetic.
out: an array (for two results, a tuple) of exactly the result's shape and dtype.
where: bools or integers, broadcast to x; elements where it is 0 are skipped.
nan_policy: 'omit' skips NaNs, and 'raise' raises ValueError on one.
by: integer ids with the shape of the reduced axes; gives a result for each group.
groups: how many groups there are; by default, the greatest id plus 1.
offsets: n + 1 positions along the axis, which never fall; gives a result for each run.
fill_value: the value of a group in which nothing was left.

>>> x = np.array([[3.0, -4.0], [0.0, 2.0]])
>>> tenfold.count(x, axis=1).tolist()
[2, 2])doc",
    R"doc((values, indices): the greatest magnitudes, and where each first is.

x: a NumPy array, a torch tensor, any DLPack or buffer object, or nested lists.
axis: None for all axes, an int or a tuple; () reduces nothing.
keepdims: keep the reduced axes, with size 1.
dtype: the result's type; a wider one widens the arithmetic.
out: an array (for two results, a tuple) of exactly the result's shape and dtype.
where: bools or integers, broadcast to x; elements where it is 0 are skipped.
nan_policy: 'omit' skips NaNs, and 'raise' raises ValueError on one.
by: integer ids with the shape of the reduced axes; gives a result for each group.
groups: how many groups there are; by default, the greatest id plus 1.
offsets: n + 1 positions along the axis, which never fall; gives a result for each run.
fill_value: the value of a group in which nothing was left.

>>> x = np.array([[3.0, -4.0], [0.0, 2.0]])
>>> pair = tenfold.absmax_with_index(x, axis=1)
>>> [each.tolist() for each in pair]
[[4.0, 2.0], [1, 1]])doc",
    R"doc(Reduce by a cuDNN mode, given by name (in any case) or number.

x: a NumPy array, a torch tensor, any DLPack or buffer object, or nested lists.
mode: ADD, MUL, MIN, MAX, AMAX, AVG, NORM1, NORM2 or MUL_NO_ZEROS, or 0 to 8.
axis: None for all axes, an int or a tuple; () reduces nothing.
out_shape: names the axes in place of axis: x's rank, each size x's or 1.
keepdims: keep the reduced axes, with size 1.
dtype: the result's type; a wider one widens the arithmetic.
out: an array (for two results, a tuple) of exactly the result's shape and dtype.
where: bools or integers, broadcast to x; elements where it is 0 are skipped.
nan_policy: 'omit' skips NaNs, and 'raise' raises ValueError on one.
exact: add without rounding, so that the result does not depend on the order.
weights: real numbers, broadcast to x, that multiply its elements; a mean divides by
    their sum.
by: integer ids with the shape of the reduced axes; gives a result for each group.
groups: how many groups there are; by default, the greatest id plus 1.
offsets: n + 1 positions along the axis, which never fall; gives a result for each run.
fill_value: the value of a group in which nothing was left.

>>> x = np.array([[3.0, -4.0], [0.0, 2.0]])
>>> tenfold.reduce(x, "NORM2", axis=1).tolist()
[5.0, 2.0])doc",
};

}  // namespace tenfold::python
