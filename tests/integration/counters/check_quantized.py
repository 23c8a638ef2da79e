"""Holds ptxsim's counters to their limits, on the quantised benchmark's products with 1024 by 1024 weights.

What a product reads is every byte that its kernel loads or copies from device memory, whether or not a cache has it:
the codes, the scales, x once for each tile, and the parts of a split depth. Its packed bytes are the codes and scales.
"""

from __future__ import annotations

import re
import sys

from counters import count, report

SIZE = 1024
PACKED_BITS = {"int4": 4 + 32 / 128, "nf4": 4 + 32 / 64}
MOST_READ = 1.1
MOST_BANK_FACTOR = 1.1


def check(program: str, name: str, rows: int, kernel: str, processors: int) -> bool:
    workload = f"quantized {name} bfloat16 {rows}x"
    totals = count(program, workload, SIZE, lambda found: re.search(kernel, found), SMS=processors)
    launches = max(totals["launches"], 1)
    weights = launches * SIZE**2
    read = totals["load_bytes"] / (weights * PACKED_BITS[name] / 8)
    banks = totals["shared_wavefronts"] / max(totals["shared_ideal"], 1)
    tensor = totals["tensor_flops"] / (2 * rows * weights)
    limits = {
        "tensor cores": tensor >= 1,
        "banks": banks <= MOST_BANK_FACTOR,
        "local": totals["local_accesses"] == 0,
        "bytes": rows > 1 or 1 <= read <= MOST_READ,
    }
    figures = f"reads {read:.3f} of its packed bytes, banks {banks:.3f}, tensor {tensor:.0%}"
    return report(f"{name}, {rows} rows, {processors} SMs", figures, limits)


def main() -> int:
    program = sys.argv[1]
    many = "hopper_quantized" if "hopper" in sys.argv[2:] else "quantized_tiles"
    # With an H100's 132 processors the depth is split.
    cases = [(1, "quantized_tiles", 132), (1, "quantized_tiles", 2), (64, "quantized_tiles", 4), (128, many, 4)]
    results = [check(program, name, *case) for name in PACKED_BITS for case in cases]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
