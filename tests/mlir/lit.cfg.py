"""`lit tests/mlir` checks the text that `tenfold emit` prints."""

import glob
import os
import shlex
import shutil
import sys
from pathlib import Path

import lit.formats

config, lit_config = globals()["config"], globals()["lit_config"]  # lit provides them

# Debian keeps LLVM's tools in a folder for each version.
folders = [os.environ.get("PATH", ""), *glob.glob("/usr/lib/llvm-*/bin")]
file_check = shutil.which("FileCheck", path=os.pathsep.join(folders))
if file_check is None:
    lit_config.fatal("FileCheck is missing: install LLVM's tools (on Debian, llvm-14-tools)")

config.name = "tenfold"
config.suffixes = [".test"]
config.test_format = lit.formats.ShTest()
config.test_exec_root = str(Path(__file__).parents[2] / "build" / "lit")
if "PYTHONPATH" in os.environ:
    config.environment["PYTHONPATH"] = os.environ["PYTHONPATH"]
config.substitutions += [
    ("%emit", f"{shlex.quote(sys.executable)} -m tenfold emit"),
    ("FileCheck", shlex.quote(file_check)),
]
