"""Runs a program under ptxsim, and sums its counters."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable


def count(program: str, workload: str, size: int, is_counted: Callable[[str], object], **settings: int) -> Counter[str]:
    """A setting such as SMS=4 becomes PTXSIM_SMS."""
    options = ["--tiny", "--no-peers", f"--size={size}", f"--benchmark_filter=^{workload}"]
    variables = {f"PTXSIM_{name}": str(value) for name, value in settings.items()}
    return run_counted([program, *options], "right: league", is_counted, variables)


def run_counted(
    command: list[str], success: str, is_counted: Callable[[str], object], variables: dict[str, str]
) -> Counter[str]:
    """Over the kernels whose names are counted. Exits unless the command prints `success`."""
    totals: Counter[str] = Counter()
    with tempfile.NamedTemporaryFile("r") as stats:
        environment = {**os.environ, "PTXSIM_STATS": stats.name, **variables}
        run = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True)
        if run.returncode != 0 or success not in run.stdout:
            sys.exit(run.stdout)
        for line in stats:
            figures, kernel = line.split(" kernel=")
            if is_counted(kernel):
                totals.update({name: int(value) for name, value in re.findall(r"(\w+)=(\d+)(?= |$)", figures)})
    return totals


def report(name: str, figures: str, limits: dict[str, bool]) -> bool:
    """Prints one line, and returns whether every limit is met."""
    missed = [limit for limit, is_met in limits.items() if not is_met]
    print(f"{name}: {figures}: {'FAILED: ' + ', '.join(missed) if missed else 'ok'}")
    return not missed
