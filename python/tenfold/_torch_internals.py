"""Every use of torch's private API, so that a new release of torch is checked in one place.

Importing this changes nothing in torch.
"""

# mypy: allow-untyped-calls

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache, partial, wraps
from typing import Any, TypeVar

import torch

if torch.__version__ < "2.10.0.dev":
    raise ImportError(f"tenfold needs torch 2.10 or later, got {torch.__version__}")

from torch import Tensor
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import forward_ad
from torch.autograd.function import _SingleLevelFunction

Function = TypeVar("Function", bound=Callable[..., Any])

# The extension finds torch's threads through this library.
LIBRARY_PATH = os.fsencode(torch._C.__file__)


# Tensors


def stands_for_zeros(x: Tensor) -> bool:
    """Whether it is one of the tensors of zeros that autograd makes without any memory."""
    return x._is_zerotensor()


def memory_format_of(x: Tensor) -> torch.memory_format:
    return torch._prims_common.suggest_memory_format(x)


def stored_entries(x: Tensor) -> tuple[Tensor, Tensor]:
    """A COO tensor's values and indices. The public methods refuse one that is not coalesced."""
    return x._values(), x._indices()


def strided_shard_type() -> Any:
    """The placement that FSDP gives a dimension that tensor parallelism has already cut."""
    from torch.distributed.tensor.placement_types import _StridedShard

    return _StridedShard


def current_cuda_stream(index: int) -> int:
    """Its cudaStream_t. The public function takes longer than a kernel's launch."""
    return torch._C._cuda_getCurrentRawStream(index)


# Tracers and profilers

is_jit_tracing = torch._C._is_tracing
count_dispatch_modes = torch._C._len_torch_dispatch_stack
is_profiling = torch._C._autograd._profiler_enabled
check_value = torch._check_value  # of a condition that may hold symbolic sizes


def active_tracer() -> str | None:
    """The name of one that records real tensors, and so cannot tell a constant from a result."""
    if is_jit_tracing():
        return "torch.jit.trace"
    proxy_mode = torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.PROXY)
    return None if proxy_mode is None else "make_fx"


def never_traced(kernel: Function) -> Function:
    """After a graph break, torch.compile would try to trace a kernel that the dispatcher calls.

    `torch.compiler.disable` would cost seconds to import, and time in every call.
    """
    frames = torch._C._dynamo.eval_frame
    skip = frames._FrameAction.SKIP
    frames.set_code_exec_strategy(kernel.__code__, frames._FrameExecStrategy(skip, skip))
    return kernel


def break_graph() -> None:
    """Makes torch.compile run the code that calls this eagerly."""
    if torch.compiler.is_compiling():
        torch._dynamo.graph_break()


# The dispatcher

key_named = torch._C._dispatch_key_parse
bits_of = torch._C.DispatchKeySet.raw_repr
is_included = torch._C._dispatch_tls_is_dispatch_key_included  # in this thread's calls
set_included = torch._C._dispatch_tls_set_dispatch_key_included


def bits_named(*names: str) -> int:
    bits = 0
    for name in names:
        bits |= bits_of(torch._C.DispatchKeySet(key_named(name)))
    return bits


def bits_for_call_on(x: Tensor) -> int:
    return bits_of(torch._C._dispatch_keys(x) | torch._C._dispatch_tls_local_include_set())


def names_of_outs(overload: Any) -> list[str]:
    return [argument.name for argument in overload._schema.arguments if argument.is_out]


def names_of_ops() -> list[str]:
    return torch._C._dispatch_get_all_op_names()


@cache
def op_named(name: str) -> Any:
    return torch._library.utils.lookup_op(name)


def is_composite(name: str) -> bool:
    """Whether an op's only kernel for the CPU is one that calls other ops."""
    has_kernel = partial(torch._C._dispatch_has_kernel_for_dispatch_key, name)
    others = ("CPU", "CompositeExplicitAutograd", "CompositeExplicitAutogradNonFunctional")
    return has_kernel("CompositeImplicitAutograd") and not any(map(has_kernel, others))


def cpu_kernel_of(overload: Any) -> Callable[..., Any]:
    """Calling it runs no Python code."""
    has_own = torch._C._dispatch_has_kernel_for_dispatch_key(overload.name(), "CPU")
    return partial(overload._op_dk, key_named("CPU" if has_own else "CompositeExplicitAutograd"))


def selects_its_backend(name: str) -> bool:
    """Whether torch computes this op's keys a second time, which ignores any fallthrough."""
    return torch._C._dispatch_has_kernel_for_dispatch_key(name, "BackendSelect")


@cache
def _places_of_tensors(overload: Any) -> list[int]:
    arguments = enumerate(overload._schema.arguments)
    return [i for i, argument in arguments if isinstance(argument.type, torch.TensorType)]


@never_traced
def pass_on(overload: Any, keys: Any, /, *arguments: Any, **options: Any) -> Any:
    """Calls the next kernel. torch gives us numbers for some tensors, but does not take them."""
    given = list(arguments)
    for i in _places_of_tensors(overload):
        if i < len(given) and isinstance(number := given[i], int | float | complex):
            other: Any = next((each for each in arguments if isinstance(each, Tensor)), number)
            dtype = torch.result_type(other, number)
            if getattr(other, "ndim", 0) and dtype == other.dtype and not dtype.is_complex:
                dtype = torch.float64 if dtype.is_floating_point else torch.tensor(number).dtype
            given[i] = torch.tensor(number, dtype=dtype, device="cpu")
    return overload.redispatch(keys, *given, **options)


def decomposition_of(overload: Any) -> Any:
    """torch's own spelling of an op in simpler ones."""
    return torch._decomp.decomposition_table.get(overload)


def let_higher_order_ops_through(key: Any) -> None:
    """`torch.cond`, `flex_attention` and their like have a dispatcher of their own, in Python."""
    torch._ops._HIGHER_ORDER_OP_DEFAULT_FALLTHROUGH_DISPATCH_KEYS.append(key)
    for higher_order_op in torch._ops._higher_order_ops.values():
        higher_order_op.fallthrough(key)


# Autograd

FORWARD_LEVEL = "_current_level"  # an attribute of forward_ad, which the extension reads too

SingleLevelFunction = _SingleLevelFunction
allowing_single_level_functions = enable_single_level_autograd_function
are_transforms_active = torch._C._are_functorch_transforms_active
is_forward_mode_enabled = torch._C._is_fwd_grad_enabled
forward_mode = forward_ad._set_fwd_grad_enabled


def may_have_tangents() -> bool:
    return forward_ad._current_level >= 0


@never_traced
def call_below_autograd(overload: Any, keys: Any, /, *arguments: Any, **options: Any) -> Any:
    with torch._C._AutoDispatchBelowAutograd():
        return overload.redispatch(keys & torch._C._after_autograd_keyset, *arguments, **options)


def seeing_tangents() -> AbstractContextManager[Any]:
    """Autograd turns off a key that torch needs to tell whether a tensor has a tangent."""
    return torch._C._SetExcludeDispatchKeyGuard(torch._C.DispatchKey.ADInplaceOrView, False)


def wrap_recomputations(wrap: Callable[[Any], Any]) -> None:
    """From now on, as a checkpoint runs its function, it keeps `wrap(function)` for recomputing.

    torch saves its own modes for that, such as autocast, but has no hook for anyone else's.
    """
    from torch.utils.checkpoint import CheckpointFunction, _CheckpointFrame

    reentrant, other = CheckpointFunction.forward, _CheckpointFrame.__init__

    @wraps(reentrant)
    def forward(ctx: Any, function: Any, *arguments: Any) -> Any:
        return reentrant(ctx, wrap(function), *arguments)

    @wraps(other)
    def begin(frame: Any, recompute_fn: Any, *arguments: Any, **options: Any) -> None:
        other(frame, wrap(recompute_fn), *arguments, **options)

    CheckpointFunction.forward = staticmethod(forward)  # type: ignore[method-assign]
    _CheckpointFrame.__init__ = begin  # type: ignore[method-assign,assignment]
