"""What the sweep found, as Markdown tables and as a chart."""

from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import geometric_mean

from ..report import duration
from .draw import Draw
from .race import Outcome

_WORST = 12
_FAMILIES = {"f64": "float32 and float64", "f32": "float32 and float64", "c64": "complex64"}


def _family(case: Draw) -> str:
    narrow = case.dtype in ("f16", "bf16", "e4m3")
    return "16- and 8-bit floats" if narrow else _FAMILIES.get(case.dtype, "integers and bool")


def _size(case: Draw) -> str:
    limits = {1 << 16: "under 64 KiB", 1 << 21: "64 KiB to 2 MiB", 1 << 25: "2 to 32 MiB"}
    return next((name for most, name in limits.items() if case.nbytes < most), "over 32 MiB")


def _order(case: Draw) -> str:
    return "a forced transpose" if case.forces_transpose else "no forced transpose"


def _groups(outcomes: Sequence[Outcome], key: Callable[[Draw], str]) -> dict[str, list[Outcome]]:
    names = sorted({key(outcome.case) for outcome in outcomes})
    return {name: [o for o in outcomes if key(o.case) == name] for name in names}


def print_summary(outcomes: Sequence[Outcome]) -> None:
    groups = {"**all**": list(outcomes)}
    for key in (_family, _size, lambda case: case.layout, _order, lambda case: case.values):
        groups |= _groups(outcomes, key)
    print("\n| cases | number | lead | ahead | least |\n| :-- | --: | --: | --: | --: |")
    for name, group in groups.items():
        leads = [outcome.lead for outcome in group]
        ahead = sum(lead > 1 for lead in leads) / len(leads)
        mean = geometric_mean(leads)
        print(f"| {name} | {len(leads)} | {mean:.2f}x | {ahead:.1%} | {min(leads):.2f}x |")

    print("\n| the worst | layout | tenfold | fastest peer | peer time | lead |")
    print("| :-- | :-- | --: | :-- | --: | --: |")
    for o in sorted(outcomes, key=lambda outcome: outcome.lead)[:_WORST]:
        layout = o.case.kind + (", forced" if o.case.forces_transpose else "")
        layout += "" if o.case.values == "noise" else f"; {o.case.values}"
        times = f"{duration(o.tenfold)} | {o.peer_name} | {duration(o.peer)}"
        print(f"| `{o.case.call}` | {layout} | {times} | {o.lead:.2f}x |")


def draw_chart(outcomes: Sequence[Outcome], path: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 4.2), layout="constrained")
    axes = figure.subplots()
    for (name, group), marker in zip(_groups(outcomes, _family).items(), "os^D", strict=False):
        sizes, leads = [o.case.nbytes for o in group], [o.lead for o in group]
        axes.loglog(sizes, leads, marker, markersize=3.5, alpha=0.75, label=name)
    axes.axhline(1, color="black", linewidth=0.8)
    axes.set_xticks([1 << n for n in (10, 15, 20, 25, 28)], ["1K", "32K", "1M", "32M", "256M"])
    axes.set_xticks([], minor=True)
    axes.yaxis.set_major_formatter("{x:g}x")
    axes.set(xlabel="bytes of input", ylabel="lead over the faster of torch and NumPy")
    axes.legend(loc="upper left")
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "tenfold"}):
        figure.savefig(path, metadata={"Date": None})
