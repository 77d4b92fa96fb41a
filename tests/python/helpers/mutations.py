"""Random damage to a file's bytes, or to its structure behind intact lengths and checksums."""

import io
import json
import pickle
import pickletools
import re
import zipfile

SIZES = [0, 1, 2, 3, 7, 8, 64, 65, 255, 2**16, 2**31 - 1, 2**32, 2**58, 2**59, 2**63 - 1, 2**63]
SIZES += [-1, 2**64 - 1]
WORDS = ["", "F4", "F64", "F6_E2M3", "BOOL", "C64", "X[1]", "\ud800", "\0", "a\nb", "é" * 600, "."]
VALUES = [*SIZES, *WORDS, None, True, 1.5, float("nan"), {}, [], [[]], [0, 2**60], [1] * 65]
NPY_PARTS = ["True", "False", "None", "()", "(0,)", "(0, 2**60)", "-1", "{[]}", "(" * 300, "''"]
NPY_PARTS += map(repr, ["|V0", "<U0", "|O", "T", ">f16", ">c32", ">M8[s]", ">U2", "|b1", "2f4"])
NPY_PARTS += ["[]", "('>f2', (2,))", "[('a', '>i2', (2,))]", "[('', '|V4')]", "[('a', '|O')]"]
GLOBALS = [
    *(f"torch\n{name}" for name in ("Size", "UntypedStorage", "QUInt4x2Storage", "bits16")),
    *(f"torch\n{name}" for name in ("complex32", "complex128", "bool", "int4", "int\x7f")),
    *(f"torch._utils\n_rebuild_{name}" for name in ("tensor", "parameter", "nested_tensor")),
    "torch.storage\n_load_from_bytes",
    "numpy.core.numeric\n_frombuffer",
]
OPCODES = [opcode.code.encode("latin1") for opcode in pickletools.opcodes]
OPCODES += [b"c" + name.encode() + b"\n" for name in GLOBALS]
PICKLED = [pickle.dumps(x, 2)[2:-1] for x in [*SIZES, *SIZES, 2**20_000, None, True, 1.5, ()]]
PICKLED += [pickle.dumps(word, 2)[2:-3] for word in WORDS]  # without its note in the memo


def mutate(data, random):
    if random.random() < 0.3:
        return _bytes(data, random)
    if data.startswith(b"PK"):
        return _archive(data, random)
    if data.startswith(b"\x80") and data[8:9] != b"{":
        return _pickle(data, random)
    if data.startswith(b"\x93NUMPY\x01"):
        return _header(data, 8, 2, _npy_text, random)
    if data[4:9] == b"\0\0\0\0{":
        return _header(data, 0, 8, _json, random)
    return (_json if data.startswith(b"{") else _bytes)(data, random)


def _bytes(data, random):
    data = bytearray(data)
    for _ in range(random.choice([1, 1, 2, 5])):
        at, other = (random.randrange(len(data) + 1) for _ in range(2))
        width = random.choice([1, 2, 4, 8])
        size = (random.choice(SIZES) % 256**width).to_bytes(width, "little")
        length, new = random.choice(
            [
                *[(width, size)] * 4,
                *[(1, random.randbytes(1))] * 3,
                (width, data[other : other + width]),
                (0, data[other : other + 40]),
                (width, b""),
                (len(data), b""),
            ]
        )
        data[at : at + length] = new
    return bytes(data)


def _header(data, start, width, change, random):
    """For text that follows its length."""
    text = start + width
    end = text + int.from_bytes(data[start:text], "little")
    new = change(data[text:end], random)
    return data[:start] + len(new).to_bytes(width, "little") + new + data[end:]


def _json(text, random):
    root = json.loads(text)
    for _ in range(random.choice([1, 1, 2])):
        parent, key = random.choice(list(_places(root)) or [(root, "")])
        value = json.loads(json.dumps(random.choice(VALUES)))  # a copy, which may be changed next
        if key in parent and isinstance(parent, dict) and random.random() < 0.2:
            parent[str(value)] = parent.pop(key)
        else:
            parent[key] = value
    return json.dumps(root).encode()


def _places(node):
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield node, key
            yield from _places(node[key])


def _npy_text(text, random):
    values = re.finditer(rb"'[<>|].*?'|\(.*?\)|\d+|True|False", text)
    start, end = random.choice(list(values)).span()
    return text[:start] + str(random.choice(NPY_PARTS + SIZES)).encode() + text[end:]


def _archive(data, random):
    method = random.choice([zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(result, "w", method) as new:
        names = old.namelist()
        victim = random.choice(names + [name for name in names if name.endswith(".pkl")] * 50)
        for name in names:
            new.writestr(name, mutate(old.read(name), random) if name == victim else old.read(name))
    return result.getvalue()


def _pickle(data, random):
    """Changes whole opcodes, in any of the pickles that the data starts with."""
    file, starts, constants = io.BytesIO(data), [], []
    try:
        while data.startswith(b"\x80", file.tell()):
            for opcode, _, start in pickletools.genops(file):
                if not opcode.stack_before and len(opcode.stack_after) == 1:
                    constants.append(len(starts))
                starts.append(start)
    except ValueError:  # a storage that only looks like a pickle
        return _bytes(data, random)
    steps = [data[a:b] for a, b in zip(starts, [*starts[1:], file.tell()], strict=True)]
    for _ in range(random.choice([1, 1, 2, 3])):
        if constants and random.random() < 0.8:  # which leaves the pickle itself valid
            other = steps[random.choice(constants)]
            steps[random.choice(constants)] = random.choice([other, random.choice(PICKLED)])
        else:
            steps[random.randrange(len(steps))] = random.choice(OPCODES + steps)
    return b"".join(steps) + data[file.tell() :]
