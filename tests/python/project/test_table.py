"""Every front end has each operation of the library's table, with that operation's options."""

import dataclasses
import importlib
import inspect

import pytest
import torch

import tenfold
import tenfold.distributed
import tenfold.torch
from manual import ROOT
from sharding_support import EVERY_OP
from tenfold._table import OPERATIONS
from tenfold.torch._derivatives import RULES

every_operation = pytest.mark.parametrize("op", OPERATIONS.values(), ids=OPERATIONS)


def function_of(module, op):
    return getattr(module, "hash_tensor" if op.name.startswith("hash_") else op.name)


def keywords_of(function):
    parameters = inspect.signature(function).parameters.values()
    return {each.name: each.default for each in parameters if each.kind == each.KEYWORD_ONLY}


@every_operation
def test_plain_and_distributed_functions_take_the_tables_options(op):
    keywords = keywords_of(function_of(tenfold, op))
    assert set(keywords) - {"keepdims", "out", "mode"} == set(op.options)
    assert ("out" in keywords) == ("dtype" in keywords)
    assert keywords_of(function_of(tenfold.distributed, op)) == keywords


@every_operation
def test_torch_functions_have_the_defaults_of_their_ops(op):
    schema = getattr(torch.ops.tenfold, op.name).default._schema
    keywords = keywords_of(function_of(tenfold.torch, op))
    keywords.pop("mode", None)
    assert {
        each.name: each.default_value for each in schema.arguments[3:]
    }.items() <= keywords.items()
    assert set(keywords) == set(op.options) - {"nan_policy", "exact"}
    general = getattr(torch.ops.tenfold, f"{op.name}_general").default._schema
    assert set(keywords) <= {each.name for each in general.arguments}
    assert len(schema.returns) == len(op.results)


def test_released_schemas_are_unchanged():
    """Exported programs name the ops and their arguments."""
    first = "Tensor x, int[1]? dim=None, bool keepdim=False"
    typed = f"{first}, *, ScalarType? dtype=None"
    for name, rest in {
        "sum": f"({typed}) -> Tensor",
        "var": f"({typed}, float correction=1.) -> Tensor",
        "max_with_index": f"({typed}) -> (Tensor values, Tensor indices)",
        "hash_xor": f"({first}) -> Tensor",
    }.items():
        assert str(getattr(torch.ops.tenfold, name).default._schema) == f"tenfold::{name}{rest}"


def test_each_differentiable_operation_has_a_derivative():
    assert set(RULES) == {name for name, op in OPERATIONS.items() if op.differentiable}


def test_the_record_has_the_results_of_stats():
    assert tuple(f.name for f in dataclasses.fields(tenfold.Stats)) == OPERATIONS["stats"].results


def test_the_tests_of_sharding_cover_the_table():
    assert sorted(EVERY_OP) == sorted(OPERATIONS)


def test_the_benchmark_covers_the_table(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    swept = importlib.import_module("bench.sweep.draw").OPS
    peers = importlib.import_module("bench.peers")
    assert set(peers._TORCH) == set(peers._NUMPY) == set(swept)
    assert set(OPERATIONS) ^ set(swept) == {
        *("stats", "hash_xor", "hash_ordered"),  # these have groups of their own
        *("min_with_index", "absmax_with_index"),  # they have the kernels of max_with_index
        "prod_nonzero",  # no peer has it
        "count",  # the sweep skips no elements, so there is nothing to count
    }
