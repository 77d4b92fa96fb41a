"""`tenfold emit`: a reduction as a torch-dialect MLIR module."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import Any

from tenfold.mlir import emit


def add_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add(
        "op",
        metavar="OP",
        help="a cuDNN mode or its function (NORM2, absmax), or a search (argmax)",
    )
    add("--shape", type=_sizes, required=True, help="logical sizes, such as 8,?,64; ? is dynamic")
    add("--dtype", default="float32", help="the argument's type (float32)")
    add("--axis", type=_integers, help="the axes to reduce, such as 0,2 or --axis=-2,-1 (all)")
    add("--out-shape", type=_sizes, help="names the axes in place of --axis: each size kept, or 1")
    add("--keepdims", action="store_true", help="keep the reduced axes, with size 1")
    add("--permutation", type=_integers, help="the argument's order of the axes; 0,2,3,1 is NHWC")
    add("--result-dtype", help="the result's type, if not the usual one")
    add("--nan-policy", default="propagate", help="propagate or omit (propagate)")
    add("--target", default="cpu", help="what IREE will compile for: cpu, cuda or vulkan (cpu)")


def module_for(arguments: Namespace) -> str:
    return emit(
        int(arguments.op) if arguments.op.isdecimal() else arguments.op,
        arguments.shape,
        arguments.dtype,
        arguments.axis,
        keepdims=arguments.keepdims,
        permutation=arguments.permutation,
        out_shape=arguments.out_shape,
        result_dtype=arguments.result_dtype,
        nan_policy=arguments.nan_policy,
        target=arguments.target,
    )


def _integers(text: str, dynamic: tuple[str, ...] = ()) -> list[Any]:
    listed = text.strip("()[] ").removesuffix(",")
    items = [item.strip() for item in listed.split(",")] if listed else []
    try:
        return [None if item in dynamic else int(item) for item in items]
    except ValueError:
        raise ArgumentTypeError(f"expected integers between commas, got {text!r}") from None


def _sizes(text: str) -> list[int | None]:
    return _integers(text, dynamic=("?", "None"))
