"""Holds ptxsim's counters to their limits, on one head of 1024 in the attention benchmark.

Usage: check_attention.py PROGRAM [hopper], where the second argument says that Hopper's kernels must run.
"""

from __future__ import annotations

import re
import sys
from typing import NamedTuple

from counters import count, report

LENGTH = 1024
KEY_BLOCKS = LENGTH // 128  # of Hopper's backward kernel
PAGED_LENGTH = 1000  # which ends inside a page
MOST_PAGED_READS = 1.05  # of contiguous attention's
MOST_BANK_FACTOR = 1.1
LEAST_STORED_SHARE = 0.95  # of the sectors that are written
MOST_FMA_SHARE = 0.02  # of the products' operations; the softmax and the backward pass's row sums use some


class Variant(NamedTuple):
    """The products of length^2 by dim that a workload's kernels must make on tensor cores."""

    name: str
    dims: tuple[int, ...]
    kernels: str
    least_products: float
    most_products: float
    added_terms: int = 0  # of dq, in L2: one for each block of keys but the first and the last


MMA_VARIANTS = (
    Variant("attention", (64, 128), "attention_kernel", 2, 2),
    Variant("attention causal", (64, 128), "attention_kernel", 1, 2 * 0.6),
    Variant("attention backward", (64, 128), "gradient_kernel", 7, 7),
)
HOPPER_VARIANTS = (
    Variant("attention", (64, 128, 256), "hopper_attention", 2, 2),
    Variant("attention causal", (64, 128, 256), "hopper_attention", 1, 2 * 0.6),
    Variant("attention backward", (64, 128), "hopper_gradients|query_terms_kernel", 5, 5, KEY_BLOCKS - 2),
)


def check(program: str, variant: Variant, dim: int) -> bool:
    workload = f"{variant.name} bfloat16 d{dim}"
    totals = count(program, workload, LENGTH, lambda name: re.search(variant.kernels, name), SMS=4)
    products = totals["tensor_flops"] / (2 * LENGTH**2 * dim)
    banks = totals["shared_wavefronts"] / max(totals["shared_ideal"], 1)
    limits = {
        "products": variant.least_products <= products <= variant.most_products,
        "FMA": totals["fma_flops"] <= MOST_FMA_SHARE * totals["tensor_flops"],
        "banks": banks <= MOST_BANK_FACTOR,
        "stores": totals["store_bytes"] >= LEAST_STORED_SHARE * 32 * totals["store_sectors"],
        "terms of dq": totals["atomic_bytes"] // (4 * LENGTH * dim) == variant.added_terms,
        "local": totals["local_accesses"] == 0,
    }
    missed = [name for name, is_met in limits.items() if not is_met]
    print(
        f"{workload:34}{products:9.3f}{banks:7.3f}{totals['local_accesses']:7}"
        f"  {'FAILED: ' + ', '.join(missed) if missed else 'ok'}"
    )
    return not missed


def check_layout(program: str, kernel: str, workload: str, layout: str) -> bool:
    """The workload also runs on padded operands. Packed ones leave out the padding's work, and so read less."""
    mine, padded = (
        count(program, workload, PAGED_LENGTH, re.compile(f"{kernel}.*{x}_layout").search, SMS=4)
        for x in (layout, "padded")
    )
    reads, sectors = (mine[name] / max(padded[name], 1) for name in ("load_bytes", "load_sectors"))
    products = mine["tensor_flops"] / max(padded["tensor_flops"], 1)
    limits = {
        "reads": 0 < reads <= MOST_PAGED_READS and sectors <= MOST_PAGED_READS,
        "products": 0 < products <= MOST_PAGED_READS,
        "FMA": mine["fma_flops"] <= MOST_FMA_SHARE * mine["tensor_flops"],
        "banks": mine["shared_wavefronts"] <= MOST_BANK_FACTOR * mine["shared_ideal"],
        "local": mine["local_accesses"] == 0,
    }
    return report(
        workload, f"{reads:.3f} of the bytes, {sectors:.3f} of the sectors, {products:.3f} of the products", limits
    )


def main() -> int:
    print(f"{'workload':34} products  banks  local")
    variants = HOPPER_VARIANTS if sys.argv[2:] == ["hopper"] else MMA_VARIANTS
    results = [check(sys.argv[1], variant, dim) for variant in variants for dim in variant.dims]
    kernel = variants[0].kernels
    for workload in ("decode bfloat16 d128 p16", "decode bfloat16 d64 p256", "prefill bfloat16 d128 p16"):
        results.append(check_layout(sys.argv[1], kernel, f"attention paged {workload}", "paged"))
    results.append(check_layout(sys.argv[1], kernel, "attention packed bfloat16 d64", "packed"))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
