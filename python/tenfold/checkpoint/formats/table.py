"""The table of formats: what their files are called, how they start, and what reads them."""

import json
import re
from importlib import import_module
from typing import NamedTuple

from tenfold.checkpoint.errors import FormatError, blame
from tenfold.checkpoint.storage.files import File
from tenfold.checkpoint.tensors.tensor import Entry


class Format(NamedTuple):
    name: str
    suffixes: str = ""
    """A pattern. It finds the files in a folder, but their content decides how they are read."""
    magic: bytes = b"(?!)"
    """A pattern for the start of a file."""
    reader: str | None = None
    """The module whose `read` takes the file. It is imported only when needed, to start sooner."""
    is_export: bool = False
    """Whether models are converted to it for inference, and not trained in it."""
    advice: str = "convert it to safetensors"


_ZIP = rb"PK\x03\x04|PK\x05\x06"  # the second has no members
_UNPACK = "unpack it first"

# It starts with a 64-bit length, whose low bytes can spell any magic number, or "{". Its high
# bytes are zero, which those of text never are.
SAFETENSORS = Format("safetensors", "safetensors|sft", rb"....\0\0\0\0\{", "safetensors")
TORCH = Format(
    "torch",
    r"bin|(?:pt|pth|ckpt)(?:\.tar)?|tar|pkl|pickle|th|t7",
    rb"\x80[\x02-\x05]",
    "pytorch.legacy",
)
NPZ = Format("NumPy", "npz", _ZIP, "zips")
NPY = Format("NumPy", "npy", rb"\x93NUMPY", "npy")
# The version of its format, then one of the fields that may follow that.
ONNX = Format("ONNX", "onnx", rb"\x08[\x01-\x7f][\x12\x1a\x22\x28\x32\x3a\x42]", "onnx.model", True)
GGUF = Format("GGUF", "gguf", b"GGUF", "gguf", is_export=True)
OPENVINO = Format("OpenVINO", is_export=True)
JOBLIB = Format("joblib", "joblib")
INDEX = Format("a shard index")

# Of several copies of one model, the first in this order is read.
FORMATS = (
    SAFETENSORS,
    TORCH,
    NPZ,
    NPY,
    Format("TorchScript", "torchscript|jit|ptl|ot", _ZIP, "zips", is_export=True),
    ONNX,
    GGUF,
    OPENVINO,
    Format("torch.export", "pt2", is_export=True),
    Format("ExecuTorch", "pte", b"....ET[0-9]{2}", is_export=True),
    Format("TensorFlow Lite", "tflite", b"....TFL3", is_export=True),
    Format("TensorFlow", r"pb|data-\d{5}-of-\d{5}", is_export=True),
    Format("Core ML", "mlmodel", is_export=True),
    Format("TensorRT", "engine|plan", is_export=True),
    Format("ONNX Runtime", "ort", b"....ORTM", is_export=True),
    Format("GGML", "ggml", b"lmgg|fmgg|tjgg", is_export=True),
    Format("Keras or HDF5", "h5|hdf5|keras", rb"\x89HDF"),
    Format("Flax msgpack", "msgpack"),
    Format("Orbax", "ocdbt"),
    Format("Paddle", "pdparams|pdiparams"),
    JOBLIB,
    Format("tar, as NeMo and torch's oldest format use", "nemo", b".{257}ustar", advice=_UNPACK),
    Format("gzip", magic=rb"\x1f\x8b\x08", advice=_UNPACK),
    Format("Zstandard", magic=rb"\x28\xb5\x2f\xfd", advice=_UNPACK),
)
_SUFFIXED = [form for form in FORMATS if form.suffixes]
_SUFFIX = rf"(?i)\.(?:{'|'.join(f'({form.suffixes})' for form in _SUFFIXED)})\Z"
_CERTAIN = (
    (SAFETENSORS, SAFETENSORS.magic + b'"'),
    (TORCH, rb"PK\x03\x04.{26}[^/\0]+/data(\.pkl|/0)"),
    (TORCH, TORCH.magic + rb"(\x95.{8})?\x8a\x0a\x6c\xfc\x9c\x46"),
    (NPY, NPY.magic),
    (GGUF, GGUF.magic + rb"[\0-\x09]"),
)
# Files that are often mistaken for a checkpoint, and what to say about each.
_REFUSED = {
    "version https://git-lfs": "a Git LFS pointer, not the weights (run `git lfs pull`)",
    "<!doctype html": "a web page, not the weights (the download went wrong)",
    "<html": "a web page, not the weights (the download went wrong)",
}


def split_suffix(name: str) -> tuple[str, Format] | None:
    """The rest of a file's name, and the format that its suffix suggests."""
    if not (match := re.search(_SUFFIX, name)) or not match.lastindex:
        return None
    stem, form = name[: match.start()], _SUFFIXED[match.lastindex - 1]
    return stem, OPENVINO if form is TORCH and stem.startswith("openvino_") else form


def certain_format(start: bytes) -> Format | None:
    """For a file that may be anything. Many zip archives and pickles hold no tensors."""
    return next((form for form, magic in _CERTAIN if re.match(magic, start, re.DOTALL)), None)


def unreadable(form: Format) -> FormatError:
    return FormatError(f"its format is {form.name}, which tenfold cannot read ({form.advice})")


def identify(file: File) -> Format:
    if not (start := file.data[:512].tobytes()):
        raise FormatError("the file is empty")
    for form in FORMATS:
        if re.match(form.magic, start, re.DOTALL):
            return form
    text = start[:256].decode(json.detect_encoding(start), "replace").lstrip().lower()
    for opening, cause in _REFUSED.items():
        if text.startswith(opening):
            raise FormatError(cause)
    if "\0" not in text and text.startswith("{"):
        return INDEX
    if (named := split_suffix(file.path.name)) and named[1].reader is None:
        return named[1]
    is_text = "\0" not in text and "\N{REPLACEMENT CHARACTER}" not in text
    if (not is_text and start[8:].lstrip().startswith(b"{")) or not any(start[4:8]):
        return SAFETENSORS  # probably damaged: its reader can say how
    raise FormatError("not a safetensors file, a shard index, or a NumPy, torch, GGUF or ONNX file")


def read_tensors(file: File, form: Format | None = None) -> list[Entry]:
    with blame(file.path):
        form = form or identify(file)
        if form is INDEX:
            raise FormatError("JSON, but a shard must be a file of tensors")
        if form.reader is None:
            raise unreadable(form)
        entries: list[Entry] = import_module(f".{form.reader}", __package__).read(file)
        return entries
