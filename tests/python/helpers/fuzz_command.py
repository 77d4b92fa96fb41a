"""Runs the command on damaged copies of files, in a process that may hang or run out of memory."""

import faulthandler
import json
import random
import traceback
import warnings
from collections import Counter

from cli_support import call
from mutations import mutate
from process_support import memory_limit

COMMANDS = [
    ["stats", "{case}"],
    ["hash", "{case}", "--json"],
    ["check", "{case}", "--fits", "int4"],
    ["check", "{case}", "--fits", "int4", "--underflow", "--dequantize", "--group-by", "1"],
    ["report", "{case}", "{sample}", "-o", "{folder}/report.html", "--group-by", "1"],
    ["dups", "{case}", "--sort", "shape"],
    ["diff", "{case}", "{sample}", "--atol", "1"],
]
MANIFEST_COMMANDS = [["verify", "{folder}/model.safetensors", "{case}", "--sort", "shape"]]


def fault_of(argv):
    """The exit status, and what is wrong with how the command ended."""
    try:
        status, out, err = call(*argv)
    except Exception:
        return None, traceback.format_exc(limit=-3)
    if status == 2:
        is_clear = not out and err.count("\n") == 1 and "out of memory" not in err
        return status, None if is_clear and err.startswith("tenfold: /") else err
    return status, None if status in (0, 1) and not err else f"status {status}: {err}"


def fuzz(samples, cases, seed):
    """Prints the faults, whose files are kept, and how often each sample was read and refused."""
    warnings.simplefilter("error")
    faults, outcomes = {}, {sample.name: Counter() for sample in samples}
    for sample in samples:
        content, case = sample.read_bytes(), sample.with_name("case")
        commands = MANIFEST_COMMANDS if sample.name == "manifest" else COMMANDS
        names = {"case": case, "sample": sample, "folder": sample.parent}
        commands = [[word.format(**names) for word in command] for command in commands]
        case.write_bytes(content)
        assert all(fault_of(argv) in [(0, None), (1, None)] for argv in commands), sample
        for number in range(cases):
            case.unlink()  # the last one may still be mapped
            case.write_bytes(mutate(content, random.Random(f"{seed} {sample.name} {number}")))
            faulthandler.dump_traceback_later(120, exit=True)
            with memory_limit(2**28):
                status, fault = fault_of(commands[number % len(commands)])
            outcomes[sample.name]["refused" if status == 2 else "read"] += 1
            if fault and fault not in faults:
                kept = case.with_name(f"fault-{sample.name}-{number}")
                kept.write_bytes(case.read_bytes())
                faults[fault] = str(kept)
    print(json.dumps({"faults": faults, "outcomes": outcomes}))
