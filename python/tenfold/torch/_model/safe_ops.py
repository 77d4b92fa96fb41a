"""The ops that `reproducible()` leaves to torch, because their bits cannot depend on the batch, the
threads or the instruction set. An op that is neither here nor routed is reported.

A name stands for all its overloads, and for its in-place form.
"""


def words(*texts: str) -> frozenset[str]:
    return frozenset(" ".join(texts).split())


_VIEWS = """
    _conj _fw_primal _make_dual _reshape_alias _unsafe_view alias as_strided detach diagonal expand
    lift_fresh permute select slice split split_with_sizes squeeze t transpose unbind unfold
    unsafe_split unsafe_split_with_sizes unsqueeze view view_as_complex view_as_real
"""

_MAKERS = """
    _efficientzerotensor _lazy_clone _new_zeros_with_same_feature_meta empty empty_like
    empty_permuted empty_strided eye fill full full_like lift_fresh_copy new_empty new_empty_strided
    new_full new_ones new_zeros ones ones_like resize resize_as scalar_tensor set tril_indices
    triu_indices zero zeros zeros_like
"""

_MOVES = """
    _chunk_cat _local_scalar_dense _reshape_copy _to_copy _unsafe_index _unsafe_masked_index
    _upsample_nearest_exact1d _upsample_nearest_exact2d _upsample_nearest_exact3d block_diag cat
    channel_shuffle clone complex constant_pad_nd copy diag_embed diagonal_backward diagonal_scatter
    embedding flip gather im2col index index_copy index_fill index_select masked_fill masked_scatter
    masked_scatter_backward masked_select narrow_copy nonzero nonzero_static pixel_shuffle
    pixel_unshuffle reflection_pad1d reflection_pad2d reflection_pad3d repeat repeat_interleave
    replication_pad1d replication_pad2d replication_pad3d roll rot90 select_backward select_scatter
    slice_backward slice_scatter split_with_sizes_copy stack take tril triu upsample_nearest1d
    upsample_nearest2d upsample_nearest3d where
"""

_CHOICES = """
    _assert_async _assert_scalar _assert_tensor_metadata _cummax_helper _cummin_helper
    _has_same_storage_numel _is_all_true _is_any_true _unique _unique2 adaptive_max_pool2d
    adaptive_max_pool3d allclose bucketize ceil clamp clamp_max clamp_min copysign cummax cummin eq
    equal floor fmax fmin ge gt hardshrink hardshrink_backward hardtanh hardtanh_backward heaviside
    histc is_pinned is_same_size is_set_to isin isinf isnan isneginf isposinf kthvalue le
    logical_and logical_not logical_or logical_xor lt max_pool2d_with_indices
    max_pool3d_with_indices maximum minimum mode nan_to_num ne neg relu searchsorted sign signbit
    threshold threshold_backward trunc unique_consecutive unique_dim
"""

# One exactly rounded operation, or integers.
_ARITHMETIC = """
    __and__ __iand__ __ilshift__ __ior__ __irshift__ __ixor__ __lshift__ __or__ __rshift__ __xor__
    bitwise_and bitwise_left_shift bitwise_not bitwise_or bitwise_right_shift bitwise_xor frac
    leaky_relu leaky_relu_backward round
"""

# Each output adds its terms one by one, in their order.
_CHAINS = """
    adaptive_max_pool2d_backward avg_pool2d avg_pool2d_backward bincount col2im cumsum
    embedding_dense_backward max_pool2d_with_indices_backward max_pool3d_with_indices_backward
    reflection_pad1d_backward reflection_pad2d_backward replication_pad1d_backward
    replication_pad2d_backward unfold_backward upsample_nearest1d_backward
    upsample_nearest2d_backward
"""

# These only call other ops, which are judged in their turn.
_WRAPPERS = """
    _native_batch_norm_legit_no_training _unsafe_index_put add arange div index_put linspace mul
    rsub sub
"""

SAFE = words(_VIEWS, _MAKERS, _MOVES, _CHOICES, _ARITHMETIC, _CHAINS, _WRAPPERS)

# Overloads of those that do more.
EXCEPTIONS = words(
    """
    add.Tensor add.out add_.Tensor sub.Tensor sub.out sub_.Tensor arange.start_out
    mul.Tensor mul.out mul_.Tensor div.Tensor div.out div_.Tensor div.Tensor_mode div.out_mode
    div_.Tensor_mode linspace.out
    """
)

SAFE_ON_REALS = frozenset(["abs", "cumprod", "mul", "reciprocal", "sgn"])
SAFE_ON_INTEGERS = frozenset(["floor_divide", "fmod", "gcd", "lcm", "nansum", "remainder"])

# Reductions that are safe even where tenfold declines them: they choose or count, or are chains.
SAFE_REDUCTIONS = words(
    "all amax amin aminmax any argmax argmin count_nonzero max min scatter_add",
    "median nanmedian topk _unique _unique2 unique_dim",
)

# Namespaces whose ops are tenfold's, only call others, or compute nothing.
SAFE_NAMESPACES = frozenset(["tenfold", "prims", "prim", "profiler"])
