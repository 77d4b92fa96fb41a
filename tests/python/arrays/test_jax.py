"""JAX arrays go in and come back, with the bits that NumPy's give."""

import dataclasses
import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import Mesh, NamedSharding, PartitionSpec

import tenfold
from support import DTYPES, OPS, assert_same_bits, call, sample
from tenfold import sparse

jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_num_cpu_devices", 2)


@pytest.fixture
def x64():
    with jax.enable_x64(True):
        yield


def assert_jax_with_bits(got, expected, label=""):
    assert isinstance(got, jax.Array), label
    assert_same_bits(np.asarray(got), np.asarray(expected), label)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype_and_operation(dtype, x64):
    for op in [*OPS, "argmax", "var", "hash_tensor"]:
        x = sample("sum", dtype, (6, 8))
        for axis in (None, 1):
            assert_jax_with_bits(call(op, jax.device_put(x), axis), call(op, x, axis), (op, axis))
    assert_jax_with_bits(tenfold.unique(jax.device_put(x)), tenfold.unique(x))
    assert tenfold.fingerprint(jax.device_put(x)) == tenfold.fingerprint(x)


def test_results_keep_64_bits_that_jax_would_cut():
    x = jnp.full(4, 2**30 + 1, jnp.int32)
    assert int(tenfold.sum(x)) == 2**32 + 4
    assert float(tenfold.mean(x)) == 2**30 + 1
    assert int(tenfold.hash_tensor(jnp.float32([1]))) == 0x3FF0 << 48
    assert float(tenfold.stats(jnp.float32([3e38, 3e38])).norm2) == pytest.approx(3e38 * 2**0.5)
    assert jnp.asarray(np.int64(1)).dtype == np.int32, "the caller's setting is untouched"


def test_indices_and_counts_are_int32_as_jax_s_own_are():
    x = jnp.float32([1, 7, 1])
    assert x[tenfold.argmax(x)] == 7
    values, inverse, counts = tenfold.unique(x, return_inverse=True, return_counts=True)
    assert_jax_with_bits(values[inverse], x)
    assert_jax_with_bits(counts + 1, np.int32([3, 2]))


def test_dtype_takes_jax_s_names():
    x = jnp.float32([1, 7, 2])
    assert_jax_with_bits(tenfold.argmax(x, dtype=jnp.int16), np.int16(1))
    assert_jax_with_bits(tenfold.sum(x, dtype=jnp.bfloat16), np.asarray(10, jnp.bfloat16))


def test_several_results_and_a_mask(x64):
    x = np.float32([[3, 1, 3], [math.nan, 0, 2]])
    pairs = [
        *zip(
            tenfold.max_with_index(jax.device_put(x), 1), tenfold.max_with_index(x, 1), strict=True
        ),
        *zip(tenfold.unique(jax.device_put(x), 1, 1, 1), tenfold.unique(x, 1, 1, 1), strict=True),
        (tenfold.sum(jax.device_put(x), 1, where=jax.device_put(x > 1)), np.float32([6, 2])),
        (tenfold.get_unique_indices(jnp.int32([5, 2, 5]), 6)[0], np.int32([2, 5, 0])),
    ]
    got, expected = tenfold.stats(jax.device_put(x), 0), tenfold.stats(x, 0)
    pairs += [(getattr(got, f.name), getattr(expected, f.name)) for f in dataclasses.fields(got)]
    for pair in pairs:
        assert_jax_with_bits(*pair)


def test_empty_arrays():
    assert_jax_with_bits(tenfold.sum(jnp.zeros((0, 3)), 0), np.zeros(3, np.float32))
    assert_jax_with_bits(tenfold.sum(jnp.zeros((0, 3)), 1), np.zeros(0, np.float32))


def test_sparse_tensors():
    a = sparse.COO(jnp.int32([[2, 0, 2]]), jnp.float32([1, 2, 3]), (4,))
    assert_jax_with_bits(sparse.multiply(a, a).to_dense(), np.float32([4, 0, 16, 0]))
    assert_jax_with_bits(sparse.hash_indices(a), np.int32([2, 0, 2]))


def test_a_type_that_has_only_a_fingerprint():
    x = np.ones(5, jnp.float8_e4m3fnuz)
    assert tenfold.fingerprint(jax.device_put(x)) == tenfold.fingerprint(x)
    with pytest.raises(TypeError, match=r"^x: expected one of the dtypes .* got float8_e4m3fnuz"):
        tenfold.sum(jax.device_put(x))


def test_an_array_is_read_in_place_and_can_be_donated_afterwards():
    x = jnp.ones(1000)
    assert tenfold._adapters.adapt(x, "x", 0).source.ctypes.data == x.unsafe_buffer_pointer()
    total = tenfold.sum(x)
    jax.jit(lambda a: a + 1, donate_argnums=0)(x)
    assert x.is_deleted()
    assert float(total) == 1000
    with pytest.raises(ValueError, match=r"^x: .* deleted"):
        tenfold.sum(x)


def test_a_result_stays_on_the_device_that_the_input_is_committed_to():
    second = jax.devices()[1]
    x = jax.device_put(np.float32([1, 2]), second)
    assert tenfold.sum(x).devices() == {second}
    assert (x + tenfold.sum(jnp.float32([3, 4]))).tolist() == [8, 9]


@pytest.mark.parametrize("split", [(), ("all",), (None, "all")], ids=str)
def test_an_array_on_several_devices(split):
    x = sample("sum", np.dtype(np.float32), (6, 8))
    sharding = NamedSharding(Mesh(jax.devices(), ["all"]), PartitionSpec(*split))
    spread = jax.device_put(x, sharding)
    means = tenfold.mean(spread, 0)
    assert_jax_with_bits(means, tenfold.mean(x, 0))
    assert_jax_with_bits(spread - means, x - tenfold.mean(x, 0))
    assert tenfold.fingerprint(spread) == tenfold.fingerprint(x)


@pytest.mark.parametrize("transform", [jax.jit, jax.grad, jax.vmap])
@pytest.mark.parametrize("function", [tenfold.sum, tenfold.unique, tenfold.fingerprint])
def test_a_tracer_is_refused(transform, function):
    with pytest.raises(TypeError, match=r"^x: expected a concrete JAX array.*pure_callback"):
        transform(lambda x: function(x))(jnp.ones((2, 3)))


def test_the_ways_to_call_it_under_jit():
    x = jnp.float32([3e20, 4e20])
    result = jax.ShapeDtypeStruct((), np.float32)
    assert jax.jit(lambda a: jax.pure_callback(tenfold.norm2, result, a))(x) == np.float32(5e20)
    assert jax.jit(lambda a: a * float(tenfold.count_nonzero(x)))(3.0) == 6


def test_a_jax_array_is_never_written():
    out = jnp.zeros(())
    with pytest.raises(ValueError, match=r"^out: expected a writable array"):
        tenfold.sum(jnp.ones(3), out=out)
    assert out == 0


def test_random_keys_are_refused():
    with pytest.raises(TypeError, match=r"^x: expected an array of numbers"):
        tenfold.sum(jax.random.key(0))
