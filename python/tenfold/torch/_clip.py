"""Gradient clipping by a norm that does not depend on how the gradients are sharded."""

import math
import warnings
from collections.abc import Callable, Iterable, Iterator
from types import GeneratorType
from typing import Any

import torch
from torch import Tensor

from tenfold import _core, _model, _reductions, sparse
from tenfold._adapters.torch import is_dtensor
from tenfold._members import Members
from tenfold._torch_internals import never_traced

# What a process knows of some gradients that lie together.
Read = Callable[[Members], list[Any]]


@never_traced
def clip_grad_norm_(
    parameters: Tensor | Iterable[Tensor],
    max_norm: float,
    norm_type: float | str = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Tensor:
    """As `torch.nn.utils.clip_grad_norm_`, with the same bits for any order and any sharding.

    The norm is a plain tensor: float32, or float64 if a gradient is. A sparse gradient counts as
    its dense form. With DTensors, each rank of their meshes must make the call.

    >>> weight = torch.zeros(2, requires_grad=True)
    >>> weight.grad = torch.tensor([3.0, 4.0])
    >>> tenfold.torch.clip_grad_norm_([weight], 1.0), weight.grad
    (tensor(5.), tensor([0.6000, 0.8000]))
    """
    listed = [parameters] if isinstance(parameters, Tensor) else list(parameters)
    if not listed and isinstance(parameters, GeneratorType):
        warnings.warn("parameters: the generator is empty, so nothing is clipped", stacklevel=2)
    with_gradients = {i: each for i, each in enumerate(listed) if each.grad is not None}
    if not with_gradients:
        return torch.tensor(0.0)
    groups: dict[Any, dict[int, Any]] = {}
    for i, parameter in with_gradients.items():
        groups.setdefault(_place_of(parameter.grad), {})[i] = parameter
    gradients = [
        Members("parameters", list(group), [each.grad for each in group.values()])
        for group in groups.values()
    ]
    kinds = {gradient.dtype.to_real() for group in gradients for gradient in group.values}
    dtype = torch.float64 if torch.float64 in kinds else torch.float32
    with torch.no_grad():
        value = _norm(gradients, float(norm_type), dtype)
    norm = torch.tensor(value, dtype=dtype)
    if error_if_nonfinite and not norm.isfinite():
        raise RuntimeError(
            f"parameters: the gradients' norm of order {norm_type} is non-finite ({value}), so "
            "they cannot be clipped. With error_if_nonfinite=False they are scaled all the same."
        )
    if not float(max_norm) / (norm + 1e-6) >= 1:  # otherwise torch's factor is 1
        for place, group in groups.items():
            # torch's kernels for lists take dense tensors only.
            in_lists = foreach if place[0] == torch.strided else False
            torch.nn.utils.clip_grads_with_norm_(list(group.values()), max_norm, norm, in_lists)
    return norm.to(gradients[0].values[0].device)


def _place_of(gradient: Any) -> Any:
    """Gradients with the same one can be read, exchanged and scaled together."""
    if type(gradient) is Tensor or not is_dtensor(gradient):
        return gradient.layout, gradient.device
    return gradient.layout, gradient.device_mesh, gradient.placements


def _norm(gradients: list[Members], order: float, dtype: torch.dtype) -> float:
    def gathered(read: Read) -> list[Any]:
        return [part for group in gradients for part in _from_all_shards(group, read)]

    def exact(
        power: int, result: torch.dtype, terms: Callable[[Members], Iterable[Members]]
    ) -> float:
        def shares(exactly: bool) -> list[Any]:
            return gathered(
                lambda own: [
                    _core.share_of_norm(power, some, result, exactly) for some in terms(own)
                ]
            )

        # Every rank has the same shares, so all agree on whether to read again.
        quick = _core.join_shares(power, shares(False), result)
        return float(_core.join_shares(power, shares(True), result) if quick is None else quick)

    if order == 2:
        return exact(2, dtype, lambda own: [_real(own, torch.view_as_real)])
    if order == 1:
        return exact(1, dtype, lambda own: [_real(own, _magnitudes)])
    if order == math.inf:
        greatest = gathered(lambda own: [float(_reductions.absmax(own.values, dtype="float64"))])
        return float(_reductions.max([*greatest, 0.0]))
    if order == -math.inf:
        least = gathered(lambda own: [float(x.abs().min()) for x in own.values if x.numel()])
        least += [0.0 for group in gradients for x in group.values if _omits_zeros(x)]
        return float(_reductions.min([*least, math.inf]))
    if order == 0:  # in torch, how many of the tensors are not all zeros
        return len(set(gathered(lambda own: [key for key, x in own.items() if x.any()])))
    total = exact(1, torch.float64, lambda own: _powers(own, order))
    return float(_model.pow(total, 1 / order))


def _from_all_shards(group: Members, read: Read) -> list[Any]:
    if not is_dtensor(group.values[0]):
        return read(group._replace(values=[_elements(each) for each in group.values]))
    from tenfold.distributed import _mesh  # not at the top, because it imports torch.distributed

    return _mesh.read_shards(group.values, lambda shards: read(group._replace(values=shards)))


def _elements(gradient: Tensor) -> Tensor:
    """All that may be other than zero."""
    is_dense = gradient.layout == torch.strided
    return gradient if is_dense else sparse.coalesce(gradient).values()


def _omits_zeros(gradient: Tensor) -> bool:
    return _elements(gradient).numel() < gradient.numel()


def _real(own: Members, of_complex: Callable[[Tensor], Tensor]) -> Members:
    values = [of_complex(x.resolve_conj()) if x.is_complex() else x for x in own.values]
    return own._replace(values=values)


def _magnitudes(x: Tensor) -> Tensor:
    """In float64. torch's own, of complex numbers, may round differently at an array's end."""
    magnitudes: Tensor = _reductions.absmax(x, (), dtype="float64")
    return magnitudes


def _powers(own: Members, order: float) -> Iterator[Members]:
    """One gradient at a time, since each needs a copy."""
    for key, x in own.items():
        yield Members(own.argument, [key], [_model.pow(_magnitudes(x).cpu(), order)])
