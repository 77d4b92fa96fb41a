"""The cases, by group. A new group is a new entry; a new sort of case implements `Case`.

Except in `sizes` and `call`, the inputs of reductions take 100 to 300 MB, so that they come from
memory.
"""

from collections.abc import Mapping, Sequence

from .climate import DASK_CASES, XARRAY_CASES
from .contest import Case
from .frameworks import CASES as TORCH_CASES
from .groups import ByIds, InRuns, WeightedMaps
from .hashes import Hash
from .inputs import (
    Permuted,
    Sliced,
    far_from_zero,
    half_zeros,
    mostly_zeros,
    tiny,
    with_land_mask,
    with_nans,
)
from .mlir import Compiled
from .models import MODELS, PARTS
from .pairs import COLLECTION_CASES, COMPARE_CASES, WATCH_CASES
from .reduction import ExactReduction, Reduction
from .selection import CASES as SELECTION_CASES
from .selection import TopK
from .skipping import MaskedSum, OmittingNans, Pooling
from .sparse import CASES as SPARSE_CASES
from .summary import Summary
from .tiny import Tiny
from .unique import ID_CASES, ROW_CASES

TRANSPOSED = Permuted((1, 0))
NHWC_AS_NCHW = Permuted((0, 3, 1, 2))


def _everyday(dtype: str, shape: tuple[int, int]) -> list[Case]:
    """The README's table, which has the same calls for each type."""
    return [
        *(
            Reduction("rows", op, dtype, shape, 1)
            for op in ("sum", "norm2", "max", "argmax", "var")
        ),
        Reduction("columns", "mean", dtype, shape, 0),
        Summary("whole", dtype, shape, None),
        TopK("rows", dtype, shape, 8),
        Reduction("transposed", "sum", dtype, shape, None, TRANSPOSED),
    ]


# A shape is as stored. Axes count after the view, if there is one.
GROUPS: Mapping[str, Sequence[Case]] = {
    "everyday": [*_everyday("f32", (8_000, 4_096)), *_everyday("bf16", (16_000, 4_096))],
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
    "exact": [
        ExactReduction("float32", "sum", "f32", (6_000, 7_500), None),
        ExactReduction("float32, transposed", "sum", "f32", (6_000, 7_500), None, TRANSPOSED),
        ExactReduction("float64", "sum", "f64", (5_000, 4_500), None),
        ExactReduction("float64, transposed", "sum", "f64", (5_000, 4_500), None, TRANSPOSED),
        ExactReduction("columns", "mean", "f32", (6_000, 7_500), 0),
    ],
    "search": [
        Reduction("long row", "argmax", "f32", (36_000_000,), None),
        Reduction("3 classes", "argmax", "f32", (9_000_000, 3), 1),
        Reduction("60 classes", "argmin", "f32", (480_000, 60), 1),
        Reduction("classes in the middle", "argmax", "f32", (11, 19, 360, 360), 1),
        Reduction("logits", "argmax", "bf16", (340, 151_936), 1),
        Reduction("columns", "argmin", "f32", (9_000, 3_000), 0),
        Reduction("both extremes", "minmax", "f16", (10_000, 5_120), 1),
        Reduction("value and index", "max_with_index", "f32", (75_000, 365), 1),
    ],
    "stats": [
        Summary("whole", "bf16", (10_000, 5_120), None),
        Summary("rows", "f32", (17_000, 1_536), 1),
        Summary("columns", "f32", (17_000, 1_536), 0),
        Reduction("rows", "var", "f32", (22_000, 1_280), 1),
        Reduction("logits", "logsumexp", "f32", (540, 49_152), 1),
    ],
    "values": [
        Summary("with NaNs", "f32", (26_000_000,), None, with_nans),
        Summary("half zeros", "f32", (26_000_000,), None, half_zeros),
        Summary("distant mean", "f32", (26_000_000,), None, far_from_zero),
        Summary("99% zeros", "bf16", (10_000, 5_120), None, mostly_zeros),
        Reduction("half zeros", "var", "f32", (22_000, 1_280), 1, values=half_zeros),
        Reduction("distant mean", "var", "f64", (9_000, 1_800), 0, values=far_from_zero),
        Reduction("99% zeros", "norm2", "f32", (30_000, 1_024), 1, values=mostly_zeros),
        Reduction("tiny", "norm2", "f32", (30_000, 1_024), None, values=tiny),
    ],
    "hash": [
        Hash("long row", "xor", "f32", (45_000_000,), None),
        Hash("many rows", "xor", "bf16", (14_336, 5_120), 1),
        Hash("subnormals", "xor", "e4m3", (110_000_000,), None),
        Hash("many rows", "ordered", "f32", (12_000, 3_000), 1),
        Hash("columns", "ordered", "f32", (12_000, 3_000), 0),
        Hash("whole", "fingerprint", "bf16", (14_336, 5_120), None),
        Hash("transposed", "fingerprint", "f32", (6_000, 7_500), None, TRANSPOSED),
    ],
    "skipping": [
        Pooling("pooling, f32", "f32", (360, 200, 384)),
        Pooling("pooling, bf16", "bf16", (180, 300, 1_024)),
        MaskedSum("element mask", (13_000, 2_000), 1),
        OmittingNans("NaNs in rows", "mean", (13_000, 2_000), 1),
        OmittingNans("NaNs in columns", "max", (13_000, 2_000), 0),
        *(
            OmittingNans("maps with a land mask", op, (1_500, 96, 192), 0, with_land_mask)
            for op in ("mean", "std", "max")
        ),
    ],
    "groups": [
        ByIds("messages in a graph", "sum", (400_000, 96), 40_000),
        ByIds("messages in a graph", "max", (1_500_000, 16), 100_000),
        ByIds("months", "mean", (1_500, 96, 192), 12),
        ByIds("scalars", "sum", (8_000_000,), 500),
        ByIds("scalars", "sum", (8_000_000,), 700_000),
        InRuns("packed sequences", "mean", 800, 100, (768,)),
        InRuns("short runs", "sum", 2_000_000, 24),
        InRuns("long runs", "max", 40_000, 1_500),
        InRuns("two huge among tiny", "sum", 500_000, 3, huge=14_000_000),
        WeightedMaps("weights", (1_500, 96, 192)),
    ],
    "xarray": XARRAY_CASES,
    "dask": DASK_CASES,
    "select": SELECTION_CASES,
    "compare": COMPARE_CASES,
    "collections": COLLECTION_CASES,
    "watch": WATCH_CASES,
    "unique": ID_CASES,
    "unique-rows": ROW_CASES,
    "mlir": [
        Compiled("many rows", "sum", "f32", (32_768, 1_024), 1),
        Compiled("many rows", "norm2", "bf16", (14_336, 4_096), 1),
        Compiled("wide columns", "absmax", "f32", (4_096, 8_192), 0),
        Compiled("channels-last", "mean", "f16", (256, 48, 48, 96), (2, 3), NHWC_AS_NCHW),
        Compiled("logits", "argmax", "f32", (256, 128_256), 1),
    ],
    "sparse": SPARSE_CASES,
    "torch": TORCH_CASES,
    "parts": PARTS,
    "models": MODELS,
    "sizes": [
        Reduction("4 KiB", "sum", "f32", (1_100,), None),
        Reduction("240 KiB", "absmax", "f16", (120_000,), None),
        Reduction("220 KiB", "norm2", "f32", (150, 384), 1),
        Reduction("180 KiB", "var", "f32", (72, 640), 1),
        Reduction("300 KiB", "argmax", "bf16", (151_936,), None),
        Reduction("350 KiB", "sum", "f32", (90_000,), None),
        Reduction("380 KiB", "max", "f32", (300, 320), 0),
        Reduction("3 MiB", "sum", "f32", (800_000,), None),
        Reduction("3 MiB", "norm2", "f32", (400_000, 2), 1),
        Reduction("5 MiB", "min", "f64", (3, 220_000), 0),
        Reduction("12 MiB", "max", "f32", (3_000, 1_024), 1),
        Reduction("28 MiB", "mean", "f64", (2_400, 1_500), 0),
    ],
    "call": [
        Tiny("numpy", "sum", (12,), None),
        Tiny("numpy", "max", (5, 7), 1),
        Tiny("numpy", "mean", (6, 3), 0),
        Tiny("numpy", "argmax", (12,), None),
        Tiny("torch", "sum", (12,), None),
        Tiny("torch", "mean", (6, 3), 0),
        Tiny("torch", "argmax", (5, 7), 1),
    ],
}
