"""Write the files that repeat the table of operations, or check that they are up to date."""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import generate_python

ROOT = Path(__file__).resolve().parent.parent
NOTICE = "// Written by `make generate` from src/core/operations.cc. Do not edit."
CXX_NAMES = {"std": "stddev"}  # `std` is taken

Table = dict[str, Any]


def read_table() -> Table:
    """Compile the table alone, since the library does not build while these files are stale."""
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    flags = ["-std=c++20", "-Werror=switch", "-Iinclude", "-Isrc"]
    sources = ["scripts/dump_operations.cc", "src/core/operations.cc"]
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "dump_operations"
        if subprocess.run(
            [*compiler, *flags, *sources, "-o", program], cwd=ROOT, check=False
        ).returncode:
            sys.exit("The table of operations does not compile.")
        table: Table = json.loads(subprocess.check_output([program]))
    return table


def enumerators() -> list[str]:
    """Those of `Op`, in order. C++20 has no way to ask for their names."""
    header = re.sub(r"//.*", "", (ROOT / "include/tenfold/operations.h").read_text())
    return re.findall(r"\w+", header.split("enum class Op : uint8_t {")[1].split("}")[0])


def c_name(operation: Table) -> str:
    return f"TENFOLD_{operation['name'].upper()}"


def c_enum(operations: list[Table]) -> str:
    numbers = ",\n".join(f"  {c_name(op)} = {number}" for number, op in enumerate(operations))
    return f"""\
// The numbers of the operations, for c.h. The first nine are cuDNN's modes.
{NOTICE}
#ifndef TENFOLD_GENERATED_C_OPERATIONS_H_
#define TENFOLD_GENERATED_C_OPERATIONS_H_

enum {{
{numbers}
}};

#endif  // TENFOLD_GENERATED_C_OPERATIONS_H_
"""


def c_checks(operations: list[Table]) -> str:
    checks = "\n".join(
        f"static_assert({c_name(op)} == static_cast<int>(Op::{enumerator}));"
        for op, enumerator in zip(operations, enumerators(), strict=True)
    )
    return f"""\
// Holds the C header's numbers for the operations to those of C++.
{NOTICE}
#pragma once

#include "tenfold/c.h"
#include "tenfold/operations.h"

namespace tenfold::c {{

{checks}

}}  // namespace tenfold::c
"""


def cxx_names(operations: list[Table]) -> str:
    # reduce.h declares minmax and stats by hand, and hash.h has the hashes.
    numbered = list(zip(operations, enumerators(), strict=True))
    names = "\n".join(
        f"inline constexpr Reduction<Op::{enumerator}> {CXX_NAMES.get(op['name'], op['name'])};"
        for op, enumerator in numbered
        if len(op["results"]) == 1 and not op["name"].startswith("hash_")
    )
    searches = "\n".join(
        f"inline constexpr WithIndex<Op::{enumerator}> {op['name']};"
        for op, enumerator in numbered
        if op["results"] == ["values", "indices"]
    )
    return f"""\
// The names of the operations. Include reduce.h, which defines their types, in place of this.
{NOTICE}
#pragma once

namespace tenfold {{

static_assert(kOpCount == {len(operations)}, "run `make generate`");

{names}

{searches}

}}  // namespace tenfold
"""


def files(table: Table) -> dict[Path, str]:
    operations = table["operations"]
    return {
        ROOT / "include/tenfold/generated/c_operations.h": c_enum(operations),
        ROOT / "include/tenfold/generated/reductions.h": cxx_names(operations),
        ROOT / "src/c/generated/numbers.h": c_checks(operations),
        **generate_python.files(table),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; fail if any is stale")
    check = parser.parse_args().check
    stale = {
        path: text
        for path, text in files(read_table()).items()
        if not path.exists() or path.read_text() != text
    }
    for path, text in stale.items():
        if check:
            print(f"{path.relative_to(ROOT)} is stale: run `make generate`", file=sys.stderr)
        else:
            path.write_text(text)
    return 1 if check and stale else 0


if __name__ == "__main__":
    sys.exit(main())
