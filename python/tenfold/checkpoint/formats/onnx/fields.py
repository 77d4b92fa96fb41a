"""The numbers of the fields that tenfold reads, in each message of onnx.proto."""

from enum import IntEnum


class Model(IntEnum):
    VERSION, GRAPH, OPSETS, TRAINING, FUNCTIONS = 1, 7, 8, 20, 25


class Training(IntEnum):
    INITIALIZATION, ALGORITHM = 1, 2


class Function(IntEnum):
    NAME, NODES, ATTRIBUTES = 1, 7, 11


class Graph(IntEnum):
    NODES, INITIALIZERS, SPARSE_INITIALIZERS = 1, 5, 15


class Node(IntEnum):
    OUTPUTS, OPERATOR, ATTRIBUTES = 2, 4, 5


class Attribute(IntEnum):
    NAME, FLOAT, TENSOR, GRAPH, SPARSE = 1, 2, 5, 6, 22
    FLOATS, TENSORS, GRAPHS, SPARSES = 7, 10, 11, 23


class Dense(IntEnum):
    SIZES, TYPE, NAME, RAW, EXTERNAL, IS_EXTERNAL = 1, 2, 8, 9, 13, 14
    FLOATS, INT32S, STRINGS, INT64S, DOUBLES, UINT64S = 4, 5, 6, 7, 10, 11


class Sparse(IntEnum):
    VALUES, INDICES, SIZES = 1, 2, 3


class Pair(IntEnum):
    KEY, VALUE = 1, 2
