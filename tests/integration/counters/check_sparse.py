"""Holds ptxsim's counters to their limits, on the generated matrices of the SpMV and SpMM benchmarks."""

from __future__ import annotations

import re
import sys
from collections import Counter

from counters import count, report

SECTOR = 32
LANES = 32
SIDE = 26  # of the stencil: enough that a team of the merge path has many tiles for its one search
LEAST_USE = 0.9
MOST_CONFLICTS = 1.21  # CUB's, on a like stencil
LEAST_PACKING_USE = {"load": 0.7, "store": 0.3}  # a lane that walks a piece alone uses an eighth at most
MOST_SPMM_SHARE = 0.25  # of the bytes; blocks that are half full need an eighth of the rows of b
KERNELS = {"rows": r"row_spmv<.*, false>", "merge_path": "merge_spmv", "blocked": "blocked_spmv"}


def one_product(program: str, workload: str, kernel: str) -> Counter[str]:
    totals = count(program, workload, SIDE**3, re.compile(KERNELS[kernel]).search, SMS=1)
    return Counter({name: value // totals["launches"] for name, value in totals.items()})


def csr_bytes(side: int, unknowns: int = 1) -> int:
    return 12 * (3 * side - 2) ** 3 * unknowns**2 + 4 * side**3 * unknowns


def check_csr(program: str, kernel: str) -> bool:
    """A byte read twice and a sector partly used both lower the share. x takes at least a sector for a warp's load."""
    totals = one_product(program, "spmv constant x", kernel)
    use = csr_bytes(SIDE) / (SECTOR * (totals["load_sectors"] - (3 * SIDE - 2) ** 3 // LANES))
    conflicts = totals["shared_wavefronts"] / totals["shared_ideal"]
    limits = {
        "sectors": LEAST_USE <= use <= 1,
        "conflicts": conflicts <= MOST_CONFLICTS,
        "local": totals["local_accesses"] == 0,
    }
    return report(kernel, f"the matrix is {use:.1%} of the sectors that read it, conflicts {conflicts:.2f}", limits)


def check_blocked(program: str) -> bool:
    totals = one_product(program, "spmv 3x3 blocks", "blocked")
    share = totals["load_bytes"] / csr_bytes(6, 3)
    use = totals["load_bytes"] / (SECTOR * totals["load_sectors"])
    limits = {"bytes": share < 1, "sectors": use >= LEAST_USE, "local": totals["local_accesses"] == 0}
    return report("blocked", f"with x, {share:.2f} of CSR's bytes without it, {use:.1%} coalesced", limits)


def check_packing(program: str) -> bool:
    totals = count(program, "spmv 3x3 blocks", SIDE**3, re.compile("(measure|write)_pieces").search, SMS=1)
    uses = {use: totals[f"{use}_bytes"] / (SECTOR * totals[f"{use}_sectors"]) for use in LEAST_PACKING_USE}
    limits = {use: share >= LEAST_PACKING_USE[use] for use, share in uses.items()}
    return report("packing", f"loads use {uses['load']:.1%} of their sectors, stores {uses['store']:.1%}", limits)


def check_spmm(program: str) -> bool:
    blocks, path = (count(program, "spmm half", 1, re.compile(name).search) for name in ("block_spmm", "merge_spmm"))
    share = blocks["load_bytes"] / path["load_bytes"]
    limits = {"products": blocks["tensor_flops"] >= path["fma_flops"] > 0, "bytes": share <= MOST_SPMM_SHARE}
    return report("spmm", f"tensor cores read {share:.2f} of the CSR kernel's bytes", limits)


def main() -> int:
    spmv, spmm = sys.argv[1:]
    results = [check_csr(spmv, "rows"), check_csr(spmv, "merge_path"), check_blocked(spmv)]
    results += [check_packing(spmv), check_spmm(spmm)]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
