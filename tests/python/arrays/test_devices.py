"""What a CPU build does with a device array. tests/gpu has the builds that take one."""

import sys
from types import SimpleNamespace

import pytest

import tenfold

pytestmark = pytest.mark.skipif(tenfold.info()["devices"] != ["cpu"], reason="needs a CPU build")


class CuPyArray:
    pass


class SyclArray:
    __sycl_usm_array_interface__ = __array_namespace__ = None


@pytest.mark.parametrize(("kind", "name"), [(CuPyArray, "CUDA"), (SyclArray, "SYCL")])
@pytest.mark.parametrize("call", [tenfold.sum, tenfold.fingerprint])
def test_says_how_to_get_a_build_that_can(monkeypatch, kind, name, call):
    monkeypatch.setitem(sys.modules, "cupy", SimpleNamespace(ndarray=CuPyArray))
    with pytest.raises(ValueError, match=rf"x: .*pip install \. -C cmake.define.TENFOLD_{name}=ON"):
        call(kind())
