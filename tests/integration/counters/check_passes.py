"""Holds the bytes that the single-pass kernels request to their models, and their other counts to the manual's."""

from __future__ import annotations

import re
import sys
from typing import NamedTuple

from counters import count, report

N = 2**20
WORD = 4
LANES = 32


class Model(NamedTuple):
    """The words that a workload must move for each element, and the factor that it may exceed them by."""

    workload: str
    words: int
    allowed: float


class Budget(NamedTuple):
    """The most instructions for each element, and the most wavefronts of shared memory for each 32."""

    workload: str
    instructions: float
    wavefronts: float


SORT_BUDGET = Budget("sort uint32 random", 430, 77)
BUDGETS = (Budget("inclusive_scan float", 25, 6), Budget("copy_if", 33, 1), Budget("reduce_by_key", 63, 7))
SORT = Model("sort uint32 random", 9, 1.2)
ALGORITHMS = (Model("inclusive_scan float", 2, 1.02), Model("transform_reduce float", 1, 1.01))
SCHEDULES = ({"SEED": 1}, {"SEED": 2}, {"SEED": 3, "RESIDENT": 3}, {"SEED": 4, "RESIDENT": 1})
ALONE = {"SMS": 1, "RESIDENT": 1}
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


def check_budget(program: str, budget: Budget) -> bool:
    """One team runs at a time, so none spins."""
    size = N // 4
    totals = count(program, budget.workload, size, lambda name: not re.search(NOT_THE_WORKLOAD, name), **ALONE)
    instructions, wavefronts = (LANES * totals[name] / size for name in ("warp_instructions", "shared_wavefronts"))
    limits = {"instructions": 0 < instructions <= budget.instructions, "wavefronts": wavefronts <= budget.wavefronts}
    return report(budget.workload, f"{instructions:.1f} instructions, {wavefronts:.1f} wavefronts", limits)


def main() -> int:
    sort, algorithm = sys.argv[1:]
    print("workload                 seed resident  of model  local")
    results = [check(sort, SORT, schedule) for schedule in SCHEDULES]
    results += [check(algorithm, model, schedule) for model in ALGORITHMS for schedule in SCHEDULES[::2]]
    results += [check_budget(sort, SORT_BUDGET), *(check_budget(algorithm, budget) for budget in BUDGETS)]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
