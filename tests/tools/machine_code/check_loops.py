"""Counts the main loops of GEMM's large tilings, in a test program that has them all, and holds each to a bound."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from check import parse_arguments
from images import Tools, read_kernels
from loops import main_turns


class LoopRule(NamedTuple):
    """A turn issues at most `most` instructions for each one of `arithmetic`, counting that one and ptxas's NOPs. A
    kernel on matrix instructions has four such loops, one for each pair of orders."""

    tiling: str
    arch: str
    arithmetic: str
    loops: int
    most: float


LOOP_RULES = (
    LoopRule("fma_engine<float>, 128, 128,", "sm_90", "FFMA", 1, 1 / 0.88),
    LoopRule("fma_engine<complex<float>>, 128, 64,", "sm_90", "FFMA", 1, 1 / 0.88),
    LoopRule("mma_engine<double, 8>, 128, 128,", "sm_90", "DMMA.*", 4, 6),
    LoopRule("mma_engine<complex<double>, 8>, 64, 64,", "sm_90", "DMMA.*", 4, 7),
    LoopRule("mma_engine<float, 8>, 128, 128,", "sm_90", "HMMA.*", 4, 4.5),
    LoopRule("ldmatrix_mma_engine<bfloat16>, 128, 128,", "sm_", "HMMA.*", 4, 3),
    LoopRule("mfma_engine<float, 4>, 128, 128,", "gfx942", "v_mfma.*", 4, 3),
    LoopRule("mfma_engine<complex<float>, 2>, 128, 64,", "gfx942", "v_mfma.*", 4, 3),
    LoopRule("mfma_engine<double, 2>, 128, 128,", "gfx942", "v_mfma.*", 4, 3.5),
    LoopRule("mfma_engine<complex<double>, 1>, 64, 64,", "gfx942", "v_mfma.*", 4, 4),
    LoopRule("mfma_engine<bfloat16, 4>, 128, 128,", "gfx942", "v_mfma.*", 4, 4.5),
)

# Those of the program for 8-bit types, which turn an operand by permutations unless it is contiguous in depth.
BYTE_LOOP_RULES = (
    LoopRule("byte_mma_engine<signed char>, 128, 128,", "sm_90", "IMMA.*", 4, 3.5),
    LoopRule("byte_mma_engine<float8_e4m3>, 128, 128,", "sm_90", "HMMA.*", 4, 4.5),
    LoopRule("byte_mfma_engine<signed char, 4>, 128, 128,", "gfx942", "v_mfma.*", 4, 6),
)


def loop_faults(arguments: argparse.Namespace) -> Iterator[str]:
    rules = BYTE_LOOP_RULES if str(arguments.program).endswith("_bytes") else LOOP_RULES
    for arch in arguments.archs:
        kernels = read_kernels(Tools(arguments.llvm, arguments.cuda), arguments.program, arch)
        names = [re.sub(r"\w+::", "", kernel.name) for kernel in kernels]
        for rule in (rule for rule in rules if arch.startswith(rule.arch)):
            found = [
                kernel
                for kernel, name in zip(kernels, names)
                if f"tiling<{rule.tiling}" in name and not kernel.reports_missing
            ]
            if not found:
                yield f"{arch}: {rule.tiling} is not in the program"
            for kernel in found:
                turns = main_turns(kernel.code, rule.arithmetic)[: rule.loops]
                counts = ", ".join(f"{turn.instructions} for {turn.arithmetic}" for turn in turns)
                print(
                    f"{arch}: {rule.tiling} {kernel.registers} registers; instructions for {rule.arithmetic}: {counts}"
                )
                if len(turns) < rule.loops or turns[-1].instructions > rule.most * turns[-1].arithmetic:
                    yield f"{arch}: {rule.tiling} has too long a main loop"


def main() -> int:
    faults = list(loop_faults(parse_arguments()))
    print("\n".join(faults))
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
