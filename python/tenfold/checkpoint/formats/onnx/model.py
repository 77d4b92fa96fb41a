"""Find the tensors of an ONNX model: initializers, and constants, in any graph or function."""

from collections import deque
from collections.abc import Iterable
from dataclasses import replace

from tenfold.checkpoint.errors import FormatError
from tenfold.checkpoint.formats.names import UniqueNames
from tenfold.checkpoint.limits import check_tensor_count
from tenfold.checkpoint.storage.files import File
from tenfold.checkpoint.tensors.tensor import Entry

from .fields import Attribute, Function, Graph, Model, Node, Training
from .protobuf import Field, Reader
from .tensors import TensorReader

_FIRST_WITH_OPSETS = 3


def read(file: File) -> list[Entry]:
    return _Search(file).run()


class _Search:
    def __init__(self, file: File) -> None:
        self._reader = Reader(file.data)
        self._tensors = TensorReader(file, self._reader)
        self._graphs = deque[Field]()  # a queue, since they may nest deeper than Python's stack
        self._entries: list[Entry] = []
        self._names = UniqueNames()

    def run(self) -> list[Entry]:
        model = self._reader.message(slice(0, self._reader.data.size), Model)
        # The operator sets follow the graph, so this also finds a file cut between two fields.
        needs_opsets = self._reader.integer(model, Model.VERSION) >= _FIRST_WITH_OPSETS
        if Model.GRAPH not in model or (needs_opsets and Model.OPSETS not in model):
            raise FormatError("truncated or damaged: the ONNX model lacks its graph or its opsets")
        self._graphs += model[Model.GRAPH]
        for training in model.get(Model.TRAINING, ()):
            for graphs in self._reader.message(training, Training).values():
                self._graphs += graphs
        self._search_graphs()
        for field in model.get(Model.FUNCTIONS, ()):
            function = self._reader.message(field, Function)
            name = self._reader.text(function, Function.NAME)
            self._search_attributes(function.get(Function.ATTRIBUTES, ()), name)
            self._search_nodes(function.get(Function.NODES, ()), f"{name}/")
            self._search_graphs()
        return self._entries

    def _search_graphs(self) -> None:
        while self._graphs:
            graph = self._reader.message(self._graphs.popleft(), Graph)
            for field in graph.get(Graph.INITIALIZERS, ()):
                self._add(self._tensors.dense(field))
            for field in graph.get(Graph.SPARSE_INITIALIZERS, ()):
                self._add(*self._tensors.sparse(field))
            self._search_nodes(graph.get(Graph.NODES, ()), "")

    def _search_nodes(self, nodes: Iterable[Field], prefix: str) -> None:
        for field in nodes:
            node = self._reader.message(field, Node)
            if attributes := node.get(Node.ATTRIBUTES):
                output = prefix + self._reader.text(node, Node.OUTPUTS, 0)
                is_constant = self._reader.text(node, Node.OPERATOR) == "Constant"
                self._search_attributes(attributes, output, is_constant=is_constant)

    def _search_attributes(
        self, attributes: Iterable[Field], owner: str, *, is_constant: bool = False
    ) -> None:
        for field in attributes:
            parts = self._reader.message(field, Attribute)
            label = self._reader.text(parts, Attribute.NAME)
            name = owner if is_constant else f"{owner}.{label}"
            for number, values in parts.items():
                match number:
                    case Attribute.GRAPH | Attribute.GRAPHS:
                        self._graphs += values
                    case Attribute.TENSOR | Attribute.TENSORS:
                        for value in values:
                            self._add(self._tensors.dense(value, name))
                    case Attribute.SPARSE | Attribute.SPARSES:
                        for value in values:
                            self._add(*self._tensors.sparse(value, name))
                    case Attribute.FLOATS:  # where linear models and trees keep their weights
                        self._add(self._tensors.floats(name, values))
                    case Attribute.FLOAT if is_constant:
                        self._add(self._tensors.floats(name, values[-1:], shape=()))

    def _add(self, *entries: Entry) -> None:
        for entry in entries:
            name = self._names.claim(entry.name)
            self._entries.append(entry if name is entry.name else replace(entry, name=name))
        check_tensor_count(len(self._entries))
