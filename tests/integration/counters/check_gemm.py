"""Holds ptxsim's counters to their limits, on one aligned 512^3 product of the GEMM benchmark in each precision."""

from __future__ import annotations

import re
import sys

from counters import count, report

FLOPS = 2 * 512**3
LEAST_COALESCING = 0.95
MOST_BANK_FACTOR = 1.1
SECTOR_BYTES = 32
ON_TENSOR_CORES = {"float": False, "TF32": True, "double": True, "half": True, "bfloat16": True}
BYTE_TYPES = ("int8", "float8")  # in a benchmark of their own
NOT_THE_PRODUCT = "_probe|constant_source"  # the limits, and the fill that poisons the output
PROCESSORS = (4, 132)  # with an H100's 132 there are too few tiles, so the inner dimension may be split


def check(program: str, precision: str, processors: int) -> bool:
    totals = count(
        program, f"gemm {precision} 512", 512, lambda name: not re.search(NOT_THE_PRODUCT, name), SMS=processors
    )
    loads, stores = (totals[f"{use}_bytes"] / (SECTOR_BYTES * totals[f"{use}_sectors"]) for use in ("load", "store"))
    banks = totals["shared_wavefronts"] / totals["shared_ideal"]
    tensor, fma = totals["tensor_flops"] / FLOPS, totals["fma_flops"] / FLOPS
    limits = {
        "loads": loads >= LEAST_COALESCING,
        "stores": stores >= LEAST_COALESCING,
        "banks": banks <= MOST_BANK_FACTOR,
        "local": totals["local_accesses"] == 0,
        "arithmetic": tensor >= 1 if ON_TENSOR_CORES.get(precision, True) else tensor == 0 and fma >= 1,
    }
    missed = [name for name, is_met in limits.items() if not is_met]
    print(
        f"{precision:9}{processors:4}{loads:8.1%}{stores:8.1%}{banks:7.3f}{totals['local_accesses']:7}"
        f"{tensor:8.1%}{fma:8.1%}  {'FAILED: ' + ', '.join(missed) if missed else 'ok'}"
    )
    return not missed


def check_emulated(program: str) -> bool:
    """Two calls, whose 53 bits or more take at least 15 products each."""
    totals = count(program, "gemm_emulated double 128", 128, lambda name: re.search("residue|span_survey", name), SMS=4)
    products, fma = (totals[f"{unit}_flops"] / (2 * 2 * 128**3) for unit in ("tensor", "fma"))
    loads, stores = (totals[f"{use}_bytes"] / (SECTOR_BYTES * totals[f"{use}_sectors"]) for use in ("load", "store"))
    figures = f"{products:.1f} products on tensor cores, {fma:.3f} by FMA; loads {loads:.0%}, stores {stores:.0%}"
    return report(
        "emulated double",
        figures,
        {"tensor": products >= 15, "FMA": fma < 0.05, "local": totals["local_accesses"] == 0},
    )


def main() -> int:
    print("precision SMs   loads  stores  banks  local  tensor     FMA")
    results = [check(sys.argv[1], precision, processors) for precision in ON_TENSOR_CORES for processors in PROCESSORS]
    results += [check(sys.argv[2], precision, processors) for precision in BYTE_TYPES for processors in PROCESSORS]
    results.append(check_emulated(sys.argv[2]))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
