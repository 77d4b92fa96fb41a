"""Write the constants and polynomials of the element-wise functions.

Any change to what this prints changes results, so it is run by hand, and only for a new function.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from mpmath import mp  # type: ignore[import-untyped]

HEADER = Path(__file__).resolve().parent.parent / "src/cpu/model/functions/generated/coefficients.h"
EXP_SPAN = [-0.3467, 0.3467]
TAIL_ENDS = {"Narrow": 15, "Wide": 39}

mp.prec = 1400  # the largest float64 needs 1,200 bits of 2 / pi


def constant(value: Any, is_wide: bool = True) -> str:
    parts = [float(value), float(value - float(value))]
    return "{" + ", ".join(part.hex() for part in parts[: 1 + is_wide]) + "}"


def polynomial(name: str, function: Callable[[Any], Any], span: list[Any], bits: int) -> str:
    """The shortest Chebyshev fit whose relative error is below 2^-bits."""
    allowed = min(abs(function(end)) for end in span) / 2**bits
    with mp.workprec(200):
        fits = (mp.chebyfit(function, span, count, error=True) for count in range(3, 29))
        terms = next(terms for terms, error in fits if error < allowed)[::-1]
    reach = max(map(abs, span))
    large = [i for i, term in enumerate(terms) if abs(term) * reach**i / 2**53 > allowed]
    large_count = max(large, default=-1) + 1
    rows = "".join(f"    {constant(each, i < large_count)},\n" for i, each in enumerate(terms))
    return f"inline constexpr Polynomial k{name}{{{len(terms)}, {large_count}, {{{{\n{rows}}}}}}};"


def over_root(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """An odd function divided by x, as a function of x squared."""
    return lambda square: function(x := mp.sqrt(square) or mp.mpf(2) ** -300) / x


def expm1_over_x(x: Any) -> Any:
    return mp.hyp1f1(1, 2, x)


def tail(t: Any) -> Any:
    """The normal tail beyond x, times (x + 4) exp(x^2 / 2), where t = (x - 4) / (x + 4)."""
    x = 4 * (1 + t) / (1 - t)
    return mp.ncdf(-x) * mp.exp(x * x / 2) * (x + 4)


def half_pi_parts() -> Iterator[float]:
    """All but the last have 33 bits."""
    rest = mp.pi / 2
    for _ in range(3):
        with mp.workprec(33):
            part = +rest
        yield float(part)
        rest -= part
    yield float(rest)


def lines() -> Iterator[str]:
    gelu = 2 * mp.sqrt(2 / mp.pi)
    for name, value in {
        "LnTwo": mp.ln2,
        "Log2E": 1 / mp.ln2,
        "RootHalf": mp.sqrt(0.5),
        "HalfPi": mp.pi / 2,
        "GeluLinear": gelu,
        "GeluCubic": gelu * mp.mpf("0.044715"),
    }.items():
        yield f"inline constexpr Constant k{name}{constant(value)};"
    parts = ", ".join(map(float.hex, half_pi_parts()))
    yield f"inline constexpr std::array kHalfPiParts{{{parts}}};"
    words = (int(2 / mp.pi * 2 ** (64 * i)) % 2**64 for i in range(21))
    rows = "".join(f"    {word:#018x},\n" for word in words)
    yield f"inline constexpr std::array<uint64_t, 21> kTwoOverPi{{\n{rows}}};"

    yield polynomial("SingleExp", expm1_over_x, EXP_SPAN, 24)
    # A power multiplies the logarithm's error by up to 104, or 745 for float64.
    for width, bits, log_bits in (("Narrow", 28, 35), ("Wide", 57, 67)):
        end, eighth_turn = mp.mpf(TAIL_ENDS[width]), (mp.pi / 4 * 1.001) ** 2
        yield f"inline constexpr double k{width}TailEnd = {TAIL_ENDS[width]};"
        yield polynomial(f"{width}Exp", expm1_over_x, EXP_SPAN, bits)
        yield polynomial(f"{width}Log", over_root(lambda x: 2 * mp.atanh(x)), [0, 0.0295], log_bits)
        yield polynomial(f"{width}Sin", over_root(mp.sin), [0, eighth_turn], bits)
        yield polynomial(f"{width}Cos", lambda x: mp.cos(mp.sqrt(x)), [0, eighth_turn], bits)
        yield polynomial(f"{width}Erf", over_root(mp.erf), [0, 0.25], bits)
        yield polynomial(f"{width}Tail", tail, [-1, (end - 4) / (end + 4)], bits)


if __name__ == "__main__":
    HEADER.write_text(
        "// Written by scripts/fit_functions.py, which says what each polynomial stands for.\n"
        '#pragma once\n\n#include <cstdint>\n\n#include "cpu/model/functions/constant.h"\n\n'
        "// clang-format off\nnamespace tenfold::cpu {\n\n"
        + "\n".join(lines())
        + "\n\n}  // namespace tenfold::cpu\n"
    )
