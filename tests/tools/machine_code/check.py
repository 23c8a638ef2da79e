"""Reads the machine code of league's kernels in a linked program, and reports what a tuned kernel must not have."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from images import Kernel, Tools, read_kernels

MATRIX = r"[HDI]G?MMA|v_mfma.*|v_wmma.*"
GLOBAL_WRITE = r"STG?|ATOMG?|REDG?|UTMASTG|(global|flat|buffer)_(store|atomic).*"
TRAP = r"BPT|s_trap"
WIDE_LOAD = r"LDG|global_load_(dwordx4|b128)"
GENERIC = r"LD|ST|ATOM|flat_.*"
TILES = r"(gemm|assign|knn)_tiles<.*"
ALLOWED_CALL = r"__cuda_sm.*"  # NVIDIA's division and roots


class Rule(NamedTuple):
    """Kernels whose name and GPU match hold each `required` opcode pattern and no `forbidden` one."""

    name: str
    required: tuple[str, ...]
    forbidden: tuple[str, ...] = ()
    arch: str = ""


RULES = (
    Rule(TILES + r"mma_engine", ("[HDIQ]MMA", "LDGSTS")),
    # Alone, ptxas's rounding to TF32 turns some NaNs into infinity before sm_90.
    Rule(TILES + r"::mma_engine<float", ("FMNMX",), arch="sm_8"),
    Rule(TILES + r"(ldmatrix|byte)_mma_engine", ("LDSM",)),
    Rule(TILES + r"mfma_engine", ("v_mfma.*",)),
    Rule(TILES + r"byte_mfma_engine<league::float8", ("v_mfma_f32_16x16x32_[fb][pf]8.*",), arch="gfx942"),
    Rule(TILES + r"\bfma_engine<(?!signed char)", ("FFMA|DFMA|v_(pk_)?fma.*",), (MATRIX,)),
    Rule(TILES + r"::mma_engine<double", (r"DMMA\.16x8x(8|16)",), arch="sm_90"),
    Rule(r"quantized_tiles<.*\bmma_weight_engine", ("HMMA", "LDGSTS", "PRMT"), (GENERIC,)),
    Rule(r"quantized_tiles<.*\bmfma_weight_engine", ("v_mfma.*", "v_perm_b32", WIDE_LOAD), (GENERIC,)),
    Rule(r"hopper_(gemm|attention|assign|quantized)<", ("[HIQ]GMMA", "UTMALDG", "SYNCS"), ("HMMA", "LDGSTS", "CALL")),
    # dq's terms are added in L2, and the scores' gradients reach shared memory by stmatrix.
    Rule(r"hopper_gradients<", ("HGMMA", "UTMALDG", "SYNCS", "REDG", "STSM"), ("HMMA", "LDGSTS", "CALL")),
    Rule(r"blocked_lu_kernel<\(isa\)1, (complex<)?double", ("DMMA", "LDGSTS")),
    Rule(r"blocked_lu_kernel<\(isa\)2", ("v_mfma.*",)),
    Rule(r"small_lu_kernel<", ("SHFL|ds_bpermute_b32",), (GENERIC,)),
    Rule(r"block_spmm<", ("HMMA|v_mfma.*",)),
    Rule(r"attention_tiling<1u", ("HMMA", "LDSM", "LDGSTS", "MUFU")),
    Rule(r"attention_tiling<2u", ("v_mfma.*", "v_exp_f32.*")),
    # Ballots, and counters that are known to be in shared memory.
    Rule(r"onesweep_kernel|team_sort_kernel", ("VOTE|v_cmp.*", "ATOMS|ds_add_rtn_u32"), ("MATCH|ATOM|flat_atomic.*",)),
    # Buckets are read in wide loads, and every access is known to be to device memory.
    Rule(r"table_kernel<.*paired_lookup", ("SHFL|ds_bpermute_b32", WIDE_LOAD), (GENERIC,)),
    Rule(
        r"table_kernel<.*paired_claim|store_pairs_kernel",
        ("ATOMG|global_atomic_cmpswap.*", "SHFL|ds_bpermute_b32", WIDE_LOAD),
        (GENERIC,),
    ),
)


GPU_REGION = re.compile(r"\bleague::detail::gpu::region<.*?unit<\d+ul>, (\d+)u, (.*?)(?:, unsigned long)*>\(int, ")
CPU_REGION = re.compile(r"\bleague::detail::cpu::region<")


def isa_of(arch: str) -> int:
    """The bits of league::detail::isa that an image has."""
    if arch == "sm_90a":
        return 1 | 8
    if arch.startswith("sm_"):
        return 1 if int(arch[3:]) >= 80 else 4
    return 2 if arch in ("gfx90a", "gfx940", "gfx941", "gfx942", "gfx950") else 4


def holds(kernel: Kernel, pattern: str) -> bool:
    return any(re.fullmatch(pattern, opcode) for opcode in kernel.opcodes)


def faults_of(arch: str, kernel: Kernel, is_meant_to_run: bool) -> Iterator[str]:
    # The launch leaves a few instructions in every kernel, so one is empty if it writes no device memory.
    if is_meant_to_run and (kernel.reports_missing or not holds(kernel, GLOBAL_WRITE)):
        yield "is empty"
    if not is_meant_to_run and not kernel.reports_missing and not holds(kernel, TRAP):
        yield "is not for this GPU, but would return as if it had run"
    if calls := sorted(name for name in kernel.calls if not re.fullmatch(ALLOWED_CALL, name)):
        yield "calls " + ", ".join(calls)
    if kernel.stack_bytes or kernel.spilled_registers:
        spilled = f", {kernel.spilled_registers} registers spilled" if kernel.spilled_registers else ""
        yield f"spills or has a stack ({kernel.stack_bytes} bytes{spilled})"
    if kernel.runs_wgmma_singly:
        yield "runs one wgmma at a time"
    # Two of its arguments may point to one array, so whatever a kernel loads after an acquire may be another team's.
    if kernel.stale_loads:
        yield f"has {kernel.stale_loads} non-coherent loads, of data that the same launch may write"
    for rule in RULES:
        if is_meant_to_run and arch.startswith(rule.arch) and re.search(rule.name, kernel.name):
            yield from (f"lacks {pattern}" for pattern in rule.required if not holds(kernel, pattern))
            yield from (f"holds {pattern}" for pattern in rule.forbidden if holds(kernel, pattern))


def check_image(arch: str, kernels: list[Kernel], verbose: bool) -> list[str]:
    faults = []
    running = 0
    for kernel in kernels:
        if region := GPU_REGION.search(kernel.name):
            name, is_meant_to_run = region[2], bool(int(region[1]) & isa_of(arch))
        elif CPU_REGION.search(kernel.name):
            name, is_meant_to_run = kernel.name, False
        else:
            if "6league6detail3gpu6region" in kernel.symbol:
                faults.append(f"{arch}: {kernel.name}: has a name that this check cannot read")
            continue
        name = re.sub(r"league::(detail::(gpu::)?)?|\(anonymous namespace\)::", "", name)
        running += is_meant_to_run
        faults += [f"{arch}: {name}: {fault}" for fault in faults_of(arch, kernel, is_meant_to_run)]
        if verbose and is_meant_to_run:
            print(f"{arch}: {kernel.registers:3} registers: {name}")
    if running == 0:
        faults.append(f"{arch}: the program holds no kernel of league's for this GPU")
    print(f"{arch}: {running} kernels, {len(faults)} faults")
    return faults


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--llvm", type=Path, required=True, help="the folder of llvm-objdump")
    parser.add_argument("--cuda", type=Path, required=True, help="the folder of cuobjdump and nvdisasm")
    parser.add_argument("--verbose", action="store_true", help="list each kernel's registers")
    parser.add_argument("program", type=Path)
    parser.add_argument("archs", nargs="+", help="such as sm_90a gfx942")
    return parser.parse_args()


def find_faults(arguments: argparse.Namespace) -> list[str]:
    tools = Tools(arguments.llvm, arguments.cuda)
    images = {arch: read_kernels(tools, arguments.program, arch) for arch in arguments.archs}
    faults = [fault for arch, kernels in images.items() for fault in check_image(arch, kernels, arguments.verbose)]
    # The host looks for the same names in every image.
    names = {kernel.symbol: kernel.name for kernels in images.values() for kernel in kernels}
    for arch, kernels in images.items():
        if kernels:
            faults += [f"{arch}: {names[symbol]}: is missing" for symbol in names.keys() - {k.symbol for k in kernels}]
    return faults


def main() -> int:
    faults = find_faults(parse_arguments())
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
