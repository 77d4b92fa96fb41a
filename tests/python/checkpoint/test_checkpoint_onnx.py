"""ONNX models, against what the onnx library reads from them."""

import huggingface_hub
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from checkpoint_support import (
    PIECE,
    assert_holds,
    assert_refused,
    names,
    save_as,
    save_onnx,
    stored_bytes,
)
from cli_support import error_of, json_of, rows_of, text_of
from tenfold.checkpoint import load

W = np.float32([[1, 2, 3], [4, 5, 6]])
TYPES = {name: n for name, n in TensorProto.DataType.items() if name not in ("UNDEFINED", "STRING")}


def dense(name, x=W):
    return numpy_helper.from_array(x, name)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.onnx"


@pytest.mark.parametrize("kind", TYPES.values(), ids=TYPES)
@pytest.mark.parametrize("shape", [(), (0, 2), (3, 7)])
def test_every_type_as_bytes_and_as_numbers(path, kind, shape):
    dtype = helper.tensor_dtype_to_np_dtype(kind)
    x = np.asarray(np.random.default_rng(0).integers(-9, 99, shape)).astype(dtype)
    stored = [dense("raw", x), helper.make_tensor("numbers", kind, shape, x.reshape(-1))]
    want = {tensor.name: numpy_helper.to_array(tensor) for tensor in stored}
    tensors = load(save_onnx(path, stored))
    assert len(tensors) == 2
    for tensor in tensors:
        assert (tensor.dtype, tensor.shape) == (dtype.name, shape)
        assert stored_bytes(tensor) == want[tensor.name].tobytes()


@pytest.mark.parametrize("name", [n for n in ("INT4", "INT64", "FLOAT6E2M3") if n in TYPES])
def test_a_long_tensor_that_is_decoded_in_pieces(path, name):
    dtype = helper.tensor_dtype_to_np_dtype(TYPES[name])
    x = np.random.default_rng(0).integers(-7, 7, 2 * PIECE + 3).astype(dtype)
    numbers = helper.make_tensor("numbers", TYPES[name], [200_001], x[:200_001])
    listed, raw = load(save_onnx(path, [dense("raw", x), numbers]))
    assert (stored_bytes(listed), stored_bytes(raw)) == (x[:200_001].tobytes(), x.tobytes())


def test_weights_outside_the_initializers(path):
    def constant(output, **value):
        return helper.make_node("Constant", [], [output], **value)

    branch = helper.make_graph([constant("deep", value=dense(""))], "g", [], [], [dense("w")])
    nodes = [
        constant("c", value=dense("")),
        constant("half", value_float=0.5),
        helper.make_node("If", ["x"], ["y"], then_branch=branch),
        helper.make_node("LinearRegressor", ["x"], ["z"], coefficients=[1.0, 2.0], targets=1),
    ]
    function = helper.make_function("d", "f", [], [], [constant("k", value=dense(""))], [])
    save_onnx(path, [dense("w")], nodes=nodes, functions=[function])
    want = dict.fromkeys(["c", "deep", "f/k", "w", "w#2"], W)
    want |= {"half": np.array(0.5, np.float32), "z.coefficients": np.float32([1, 2])}
    assert_holds(path, want)


def test_a_sparse_tensors_indices_get_no_tolerance(tmp_path):
    def save(index):
        parts = dense("w", W[0, :1]), dense("", np.int64([index])), [9000]
        return save_onnx(tmp_path / str(index), [], sparse=[helper.make_sparse_tensor(*parts)])

    rows = rows_of("diff", save(5000), save(5001), "--rtol", "1e-3", status=1)
    statuses = {name: row["status"] for name, row in rows.items()}
    assert statuses == {"w.indices": "different", "w.size": "equal", "w.values": "equal"}


def test_strings_are_hashed_and_need_no_check(tmp_path):
    a, b = (
        save_onnx(tmp_path / stem, [dense("w"), dense("s", np.array(words, object))])
        for stem, words in [("a", ["ab", "c"]), ("b", ["a", "bc"])]
    )
    assert json_of("check", a)["unchecked"] == ["s"]
    assert rows_of("diff", a, b, status=1)["s"]["status"] == "different"


@pytest.mark.parametrize("location", ["model.onnx_data", "weights.bin"])
def test_external_data(path, location):
    options = {"save_as_external_data": True, "location": location, "size_threshold": 0}
    save_onnx(path, [dense("a"), dense("b", W + 1)], **options)
    for source in (path, path.parent):
        assert_holds(source, {"a": W, "b": W + 1})
    (data := path.with_name(location)).write_bytes(data.read_bytes()[:-1])
    assert_refused(path, "'b': truncated")
    data.unlink()
    assert_refused(path, f"missing file of external data '{location}'")


@pytest.mark.parametrize("location", ["../secret", "/secret"])
def test_external_data_must_be_in_the_folder(path, location):
    onnx.external_data_helper.set_external_data(tensor := dense("w"), location)
    tensor.ClearField("raw_data")
    assert_refused(save_onnx(path, [tensor]), "is not a file in its folder")


def test_a_file_cut_anywhere_is_refused(tmp_path):
    content = (path := save_as("onnx", {"w": W}, tmp_path)).read_bytes()
    for length in range(len(content)):
        path.unlink()
        path.write_bytes(content[:length])
        error_of("check", path)


def test_a_tensor_that_is_not_as_declared(path):
    (short := dense("short")).dims[0] = 3
    assert_refused(save_onnx(path, [short]), r"'short': shape \(3, 3\) of float32 does not match")
    (new := dense("new")).data_type = 99
    assert_refused(save_onnx(path, [new, dense("w")]), "ONNX type 99 is unknown")
    text_of("check", path, "--exclude", "new")


@pytest.mark.network
def test_a_real_quantised_model():
    path = huggingface_hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx")
    want = {tensor.name: tensor for tensor in onnx.load(path).graph.initializer}
    assert set(want) <= set(names(path))
    for tensor in load("hf://Xenova/all-MiniLM-L6-v2/onnx/model_quantized.onnx", want.__contains__):
        assert stored_bytes(tensor) == numpy_helper.to_array(want[tensor.name]).tobytes()
