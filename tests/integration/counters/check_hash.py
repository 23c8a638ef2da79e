"""Holds the sectors that a hash map's find and insert touch to those of their models."""

from __future__ import annotations

import sys
from typing import NamedTuple

from counters import count

N = 2**16
KEY_SECTORS = 8 / 32  # of reading the keys themselves


class Model(NamedTuple):
    """The most buckets and overflow bytes that a key may read on average. Each is a sector, as is a value."""

    workload: str
    value_sectors: int
    buckets: float
    overflows: float


# A present key reads the overflow byte of each bucket that it passes. An absent one reads that of each full bucket,
# and goes on only where its bit is set.
FINDS = (
    Model("find 50%", 1, 1.06, 0.06),
    Model("find 90%", 1, 1.45, 0.45),
    Model("miss 50%", 0, 1.02, 0.18),
    Model("miss 90%", 0, 1.25, 0.92),
)
MOST_SWAPS = 1.02  # for each insert, with the few that another thread wins
OVERFLOWS_SET = {"insert 50%": 0.05, "insert 90%": 0.38}  # at most one atomic for each bucket that is passed
LEAST_INSERT_USE = {"insert 50%": 0.85, "insert 90%": 0.7}  # of the sectors read; buckets read by lone lanes give 0.55


def check_find(program: str, model: Model, seed: int) -> bool:
    totals = count(program, model.workload, N, lambda name: "paired_lookup" in name, SEED=seed)
    sectors = totals["load_sectors"] / N - KEY_SECTORS
    is_met = 0.99 <= sectors - model.value_sectors <= model.buckets + model.overflows and totals["local_accesses"] == 0
    print(f"{model.workload:12}{seed:5}{sectors:9.2f}  {'ok' if is_met else 'FAILED'}")
    return is_met


def check_insert(program: str, workload: str, seed: int) -> bool:
    """Keys with no copies take one launch, about one swap each, and one request for their first bucket."""
    totals = count(program, workload, N, lambda name: "store_pairs_kernel" in name, SEED=seed)
    atomics = totals["atomic_sectors"] / N
    is_met = totals["launches"] == 1 and 0.99 <= atomics <= MOST_SWAPS + OVERFLOWS_SET[workload]
    use = totals["load_bytes"] / (32 * totals["load_sectors"])
    is_met = is_met and use >= LEAST_INSERT_USE[workload]
    figures = f"{totals['launches']} launch, {atomics:.3f} atomics, {use:.1%} of sectors used"
    print(f"{workload:12}{seed:5}  {figures}  {'ok' if is_met else 'FAILED'}")
    return is_met


def main() -> int:
    (program,) = sys.argv[1:]
    print("workload     seed  sectors")
    results = [check_find(program, model, seed) for model in FINDS for seed in (1, 2)]
    results += [check_insert(program, workload, seed) for workload in OVERFLOWS_SET for seed in (1, 2)]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
