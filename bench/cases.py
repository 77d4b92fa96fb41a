"""The cases, by group. A new group is a new entry; a new sort of case implements `Case`.

Inputs take 100 to 300 MB, so that they come from memory and not from a cache.
"""

from collections.abc import Mapping, Sequence

from .contest import Case
from .inputs import Permuted, Sliced
from .reduction import Reduction

TRANSPOSED = Permuted((1, 0))
NHWC_AS_NCHW = Permuted((0, 3, 1, 2))

# A shape is as stored. Axes count after the view, if there is one.
GROUPS: Mapping[str, Sequence[Case]] = {
    "contiguous": [
        Reduction("long row", "sum", "f32", (50_000_000,), None),
        Reduction("long row", "norm2", "f64", (25_000_000,), None),
        Reduction("long row", "absmax", "e4m3", (110_000_000,), None),
        Reduction("many rows", "norm2", "bf16", (14_336, 5_120), 1),
        Reduction("many rows", "max", "f32", (65_536, 768), 1),
        Reduction("many rows", "sum", "i8", (40_000, 3_000), 1),
        Reduction("short rows", "norm2", "f32", (12_000_000, 3), 1),
        Reduction("short rows", "absmax", "f16", (2_000_000, 32), 1),
        Reduction("wide columns", "sum", "f32", (5_000, 11_008), 0),
        Reduction("wide columns", "min", "i32", (12_000, 3_500), 0),
        Reduction("narrow columns", "mean", "f32", (7_000_000, 6), 0),
        Reduction("NCHW", "mean", "f16", (96, 192, 60, 60), (0, 2, 3)),
        Reduction("NHWC", "norm1", "bf16", (100, 80, 80, 96), (0, 1, 2)),
    ],
    "layout": [
        Reduction("transposed", "sum", "f32", (6_000, 7_500), None, TRANSPOSED),
        Reduction("transposed", "absmax", "bf16", (5_120, 13_824), None, TRANSPOSED),
        Reduction("transposed", "mean", "f64", (3_000, 7_000), 1, TRANSPOSED),
        Reduction("transposed", "norm2", "f16", (24_000, 2_560), 0, TRANSPOSED),
        Reduction("channels-last", "mean", "f32", (150, 48, 48, 96), (0, 2, 3), NHWC_AS_NCHW),
        Reduction("channels-last", "max", "f16", (400, 28, 28, 192), (2, 3), NHWC_AS_NCHW),
        Reduction("channels-last", "sum", "i8", (40, 720, 1_280, 3), (0, 2, 3), NHWC_AS_NCHW),
        Reduction("NCHW, small maps", "norm2", "f32", (250, 960, 14, 14), (0, 2, 3)),
        Reduction("blocks", "absmax", "e4m3", (56, 128, 120, 128), (1, 3)),
        Reduction("sliced", "sum", "f32", (30_000, 2_304), 1, Sliced(768, 2_304)),
        Reduction("sliced", "max", "i32", (10_000, 5_000), 0, Sliced(1, 4_998)),
        Reduction("sliced", "norm1", "f32", (9_000, 6_000), 1, Sliced(0, 6_000, step=2)),
    ],
}
