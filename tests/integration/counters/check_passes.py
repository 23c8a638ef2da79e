"""Holds the bytes that a sort, a scan and a fused reduction request from device memory to those of their models."""

from __future__ import annotations

import re
import sys
from typing import NamedTuple

from counters import count

N = 2**20
WORD = 4


class Model(NamedTuple):
    """The words that a workload must move for each element, and the factor that it may exceed them by."""

    workload: str
    words: int
    allowed: float


SORT = Model("sort uint32 random", 9, 1.2)
ALGORITHMS = (Model("inclusive_scan float", 2, 1.02), Model("transform_reduce float", 1, 1.01))
SCHEDULES = ({"SEED": 1}, {"SEED": 2}, {"SEED": 3, "RESIDENT": 3}, {"SEED": 4, "RESIDENT": 1})
NOT_THE_WORKLOAD = "_probe|copy_elements"  # the limits, and the restoring of inputs and outputs


def check(program: str, model: Model, schedule: dict[str, int]) -> bool:
    totals = count(program, model.workload, N, lambda name: not re.search(NOT_THE_WORKLOAD, name), **schedule)
    ratio = (totals["load_bytes"] + totals["store_bytes"] + totals["atomic_bytes"]) / (model.words * WORD * N)
    is_met = 1 <= ratio <= model.allowed and totals["local_accesses"] == 0
    print(
        f"{model.workload:24}{schedule['SEED']:5}{schedule.get('RESIDENT', 'all'):>9}{ratio:10.3f}"
        f"{totals['local_accesses']:7}  {'ok' if is_met else 'FAILED'}"
    )
    return is_met


def main() -> int:
    sort, algorithm = sys.argv[1:]
    print("workload                 seed resident  of model  local")
    results = [check(sort, SORT, schedule) for schedule in SCHEDULES]
    results += [check(algorithm, model, schedule) for model in ALGORITHMS for schedule in SCHEDULES[::2]]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
