"""The geometry of the page's pictures, which its template draws in SVG."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

import numpy as np

from tenfold.checkpoint.tensors.element_types import Values

BINS, BAR_HEIGHT = 64, 24
WIDTH, HEIGHT = 600, 190  # of a chart, inside its axes

_COLOURS = 10  # page.css has these. The other kinds of tensor are grey.
_MOST_COLUMNS = 150
_MOST_LABELS = 24
_NUMBER = re.compile(r"[0-9]+")
_LAYER = re.compile(r"((?:.*?[./])??[0-9]+)[./](.*)", re.DOTALL)


class Mark(NamedTuple):
    name: str
    value: float | None
    size: int
    """The largest kinds of tensor get the colours."""


class Dot(NamedTuple):
    x: float
    y: float
    mark: Mark


class Series(NamedTuple):
    """The tensors that play one part in each layer, such as attn.q_proj.weight."""

    label: str
    colour: int | None
    dots: list[Dot]
    line: str

    @property
    def is_rest(self) -> bool:
        return self.colour is None


class Chart(NamedTuple):
    title: str
    series: list[Series]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def outline_of(counts: Values) -> str:
    """A histogram's path. The heights are logarithmic, so that a lone outlier shows."""
    heights = np.ceil(BAR_HEIGHT * np.log1p(counts) / np.log1p(max(counts.max(), 1)) - 1e-9)
    runs = groupby((BAR_HEIGHT - heights).astype(int).tolist())
    return f"M0 {BAR_HEIGHT}{''.join(f'V{y}h{len(list(run))}' for y, run in runs)}V{BAR_HEIGHT}"


def natural_order(name: str) -> str:
    """Puts layer 2 before layer 10."""
    return _NUMBER.sub(lambda number: number[0].zfill(12), name)


def chart_by_layer(title: str, marks: Iterable[Mark]) -> Chart:
    """On a logarithmic scale, which has no place for 0. Infinity is at the top."""
    placed = [(*_layer_and_part(m.name), m) for m in marks if m.value is not None and m.value > 0]
    layers = sorted({layer for layer, _, _ in placed}, key=natural_order)
    columns = min(len(layers), _MOST_COLUMNS)
    x_of = {
        layer: round((i * columns // len(layers) + 0.5) * WIDTH / columns, 1)
        for i, layer in enumerate(layers)
    }
    scale = _Scale.around(mark.value or 0 for _, _, mark in placed)

    sizes: Counter[str] = Counter()
    for _, part, mark in placed:
        if part is not None:
            sizes[part] += mark.size
    coloured = sorted(part for part, _ in sizes.most_common(_COLOURS))
    # Where tensors share a spot, as experts do, the greatest stands for them all.
    spots: dict[str | None, dict[float, Dot]] = {part: {} for part in (None, *coloured)}
    for layer, part, mark in sorted(placed, key=lambda each: each[2].value or 0):
        spots.get(part, spots[None])[x_of[layer]] = Dot(x_of[layer], scale.y(mark.value or 0), mark)

    series = []
    for part, by_x in spots.items():
        dots = [by_x[x] for x in sorted(by_x)]
        if part is not None:
            series.append(Series(part, coloured.index(part), dots, _line_through(dots)))
        elif dots:
            series.append(Series("others (the greatest)", None, dots, ""))
    labelled = layers[:: math.ceil(len(layers) / _MOST_LABELS) or 1]
    return Chart(title, series, [(x_of[layer], layer) for layer in labelled], scale.ticks())


def _layer_and_part(name: str) -> tuple[str, str | None]:
    """h.3.mlp.weight is mlp.weight of h.3. With no number in it, its module is its layer."""
    if match := _LAYER.fullmatch(name):
        return match[1], ".".join("*" if w.isdigit() else w for w in match[2].split("."))
    return name.rpartition(".")[0] or name, None


def _line_through(dots: list[Dot]) -> str:
    """It breaks between stacks of layers, such as an encoder and a decoder."""
    stacks = groupby(dots, lambda dot: _layer_and_part(dot.mark.name)[0].rstrip("0123456789"))
    return "".join("M" + " ".join(f"{dot.x} {dot.y}" for dot in stack) for _, stack in stacks)


class _Scale(NamedTuple):
    """The powers of ten at the two ends."""

    low: float
    high: float

    @staticmethod
    def around(values: Iterable[float]) -> "_Scale":
        powers = [math.log10(value) for value in values if value < math.inf] or [0.0]
        margin = max((max(powers) - min(powers)) / 16, 0.1)
        return _Scale(min(powers) - margin, max(powers) + margin)

    def y(self, value: float) -> float:
        return round(HEIGHT * max(self.high - math.log10(value), 0) / (self.high - self.low), 1)

    def ticks(self) -> list[tuple[float, str]]:
        span = self.high - self.low
        digits = (
            (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8) if span < 0.8 else (1, 2, 5) if span < 3 else (1,)
        )
        powers = range(math.floor(self.low), math.ceil(self.high), math.ceil(span / 8))
        values = (float(f"{digit}e{power}") for power in powers for digit in digits)
        return [
            (self.y(v), f"{v:g}") for v in values if v and self.low <= math.log10(v) <= self.high
        ]
