"""Write checkpoints with each format's own library, and look at what tenfold reads from them."""

import json
import warnings

import gguf
import huggingface_hub
import numpy as np
import onnx
import pytest
import safetensors.numpy
import torch
import torch.distributed.checkpoint

import tenfold
from tenfold.checkpoint import CheckpointError, load
from tenfold.checkpoint.measures.fingerprints import fingerprint_of

INDEX = "model.safetensors.index.json"
FIRST, SECOND = "model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"
PIECE = 2**20
"""Tensors longer than this are read in several pieces."""


class Calls:
    def __init__(self, function, *args):
        self.call = function, args

    def __call__(self):
        """pickle takes only what can be called as a function."""

    def __reduce__(self):
        return self.call


def save_gguf(path, tensors, *, prepare=lambda writer: None, **options):
    """A tensor is an array, or the bytes and type of a quantised one."""
    writer = gguf.GGUFWriter(path, "llama", **options)
    prepare(writer)
    for name, tensor in tensors.items():
        data, kind = tensor if isinstance(tensor, tuple) else (tensor, None)
        writer.add_tensor(name, data.copy(), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def _each(tensors, change):
    return {name: change(x) for name, x in tensors.items()}


def _fortran(x):
    return np.array(x, order="F")


def _big_endian(x):
    return x.astype(x.dtype.newbyteorder(">"))


def _save_pt(path, tensors, **options):
    torch.save(_each(tensors, torch.from_numpy), path, **options)


def _save_shards(path, tensors, **options):
    path.mkdir()
    size = sum(x.nbytes for x in tensors.values()) // 3
    tensors = _each(tensors, torch.from_numpy)
    huggingface_hub.save_torch_state_dict(tensors, path, max_shard_size=size, **options)


def _save_split_gguf(path, tensors):
    path.mkdir()
    save_gguf(path / "model.gguf", tensors, split_max_tensors=len(tensors) // 3 + 1)


def save_onnx(path, initializers, *, nodes=(), sparse=(), functions=(), **options):
    graph = onnx.helper.make_graph(nodes, "graph", [], [], initializers, sparse_initializer=sparse)
    model = onnx.helper.make_model(graph, functions=functions)
    onnx.save(model, path, format="protobuf", **options)
    return path


def _save_onnx(path, tensors, **options):
    initializers = [onnx.numpy_helper.from_array(x, name) for name, x in tensors.items()]
    save_onnx(path, initializers, **options)


def save_distributed(path, state):
    with warnings.catch_warnings(action="ignore"):  # that there is only one process
        torch.distributed.checkpoint.save(state, checkpoint_id=path, no_dist=True)
    return path


WRITERS = {
    "safetensors": lambda path, tensors: safetensors.numpy.save_file(tensors, path),
    "shards": _save_shards,
    "npz": lambda path, tensors: np.savez(path, **tensors),
    "compressed.npz": lambda path, tensors: np.savez_compressed(path, **tensors),
    "fortran.npz": lambda path, tensors: np.savez(path, **_each(tensors, _fortran)),
    "big-endian.npz": lambda path, tensors: np.savez(path, **_each(tensors, _big_endian)),
    "awkward.npz": lambda path, tensors: np.savez_compressed(
        path, **_each(tensors, lambda x: _fortran(_big_endian(x)))
    ),
    "pt": _save_pt,
    "strided.pt": lambda path, tensors: _save_pt(path, _each(tensors, _fortran)),
    "legacy.pt": lambda path, tensors: _save_pt(
        path, tensors, _use_new_zipfile_serialization=False
    ),
    "arrays.pt": lambda path, tensors: torch.save(tensors, path),
    "bin-shards": lambda path, tensors: _save_shards(path, tensors, safe_serialization=False),
    "gguf": save_gguf,
    "big-endian.gguf": lambda path, tensors: save_gguf(
        path, tensors, endianess=gguf.GGUFEndian.BIG
    ),
    "gguf-parts": _save_split_gguf,
    "onnx": _save_onnx,
    "external.onnx": lambda path, tensors: _save_onnx(
        path, tensors, save_as_external_data=True, location=f"{path.name}.data", size_threshold=0
    ),
    "distributed": lambda path, tensors: save_distributed(path, _each(tensors, torch.from_numpy)),
}


def save_as(form, tensors, folder, stem="model"):
    path = folder / f"{stem}.{form}"
    WRITERS[form](path, tensors)
    return path


def write_files(folder, files):
    """From each path to the names of its tensors, or to its text. The suffix picks the format."""
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.write_text(content)
        else:
            form = path.suffix[1:] if path.suffix[1:] in WRITERS else "pt"
            WRITERS[form](path, {key: np.ones(2, np.float32) for key in content})
    return folder


def index_of(**weight_map):
    return json.dumps({"metadata": {}, "weight_map": weight_map})


def names(source):
    return [tensor.name for tensor in load(source)]


def stored_bytes(tensor):
    return b"".join(tensor.pieces())


def assert_holds(source, want):
    """`source` has exactly these NumPy or torch arrays, bit for bit."""
    tensors = load(source)
    assert [tensor.name for tensor in tensors] == sorted(want)
    for tensor in tensors:
        x = want[tensor.name]
        dtype, data = _name_and_bytes(x)
        assert (tensor.dtype, tensor.shape) == (dtype, tuple(x.shape)), tensor.name
        assert stored_bytes(tensor) == data, tensor.name
        assert fingerprint_of(tensor) == tenfold.fingerprint(x), tensor.name
        assert tensor.array is None or tensor.array.tobytes() == data, tensor.name


def _name_and_bytes(x):
    if isinstance(x, np.ndarray):
        return x.dtype.name, x.astype(x.dtype.newbyteorder("<")).tobytes()
    flat = torch.empty(x.numel(), dtype=x.dtype)
    flat.view(x.shape).copy_(x.detach())
    return str(x.dtype).removeprefix("torch."), flat.view(torch.uint8).numpy().tobytes()


def read_through(source):
    return [stored_bytes(tensor) for tensor in load(source)]


def assert_refused(source, cause, culprit=None):
    with pytest.raises(CheckpointError, match=cause) as caught:
        read_through(source)
    assert str(caught.value).startswith(f"{culprit or source}: ")
    assert str(caught.value).isprintable()


def replace_once(path, old, new):
    content = path.read_bytes()
    assert content.count(old) == 1
    path.write_bytes(content.replace(old, new))
