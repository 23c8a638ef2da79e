"""Holds ptxsim's counters to their limits, on one head of 1024 in the attention benchmark."""

from __future__ import annotations

import re
import sys
from typing import NamedTuple

from counters import count

LENGTH = 1024
MOST_BANK_FACTOR = 1.1
LEAST_STORED_SHARE = 0.95  # of the sectors that are written
MOST_FMA_SHARE = 0.02  # of the products' operations; the softmax and the backward pass's row sums use some


class Variant(NamedTuple):
    """The products of length^2 by dim that a workload's kernels must make on tensor cores."""

    name: str
    kernels: str
    least_products: float
    most_products: float


VARIANTS = (
    Variant("attention", "attention_kernel|hopper_attention", 2, 2),
    Variant("attention causal", "attention_kernel|hopper_attention", 1, 2 * 0.6),
    Variant("attention backward", "gradient_kernel", 7, 7),
)


def check(program: str, variant: Variant, dim: int) -> bool:
    workload = f"{variant.name} bfloat16 d{dim}"
    totals = count(program, workload, LENGTH, lambda name: re.search(variant.kernels, name), SMS=4)
    products = totals["tensor_flops"] / (2 * LENGTH**2 * dim)
    banks = totals["shared_wavefronts"] / totals["shared_ideal"]
    limits = {
        "products": variant.least_products <= products <= variant.most_products,
        "FMA": totals["fma_flops"] <= MOST_FMA_SHARE * totals["tensor_flops"],
        "banks": banks <= MOST_BANK_FACTOR,
        "stores": totals["store_bytes"] >= LEAST_STORED_SHARE * 32 * totals["store_sectors"],
        "local": totals["local_accesses"] == 0,
    }
    missed = [name for name, is_met in limits.items() if not is_met]
    print(
        f"{workload:34}{products:9.3f}{banks:7.3f}{totals['local_accesses']:7}"
        f"  {'FAILED: ' + ', '.join(missed) if missed else 'ok'}"
    )
    return not missed


def main() -> int:
    print(f"{'workload':34} products  banks  local")
    results = [check(sys.argv[1], variant, dim) for variant in VARIANTS for dim in (64, 128)]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
