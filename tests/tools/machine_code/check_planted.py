"""Passes if check.py reports each fault in planted.cpp on every architecture, and nothing else."""

import sys

from check import find_faults, parse_arguments
from check_loops import loop_faults

PLANTED = (
    "planted::empty: is empty",
    "planted::spills: spills or has a stack",
    "planted::calls_runtime: calls ",
    "planted::stale<true>: has 1 non-coherent loads",
    "planted::gemm_tiles<planted::mma_engine>: lacks [HDIQ]MMA",
    "planted::gemm_tiles<planted::mma_engine>: lacks LDGSTS",
)


def main() -> int:
    arguments = parse_arguments()
    faults = find_faults(arguments)
    expected = tuple(f"{arch}: {fault}" for arch in arguments.archs for fault in PLANTED)
    if "sm_90a" in arguments.archs:
        expected += (
            "sm_90a: planted::serialised: runs one wgmma at a time",
            "sm_90a: fma_engine<float>, 128, 128, has too long a main loop",
        )
        faults += [fault for fault in loop_faults(arguments) if not fault.endswith("is not in the program")]
    errors = [f"not reported: {start}" for start in expected if not any(f.startswith(start) for f in faults)]
    errors += [f"not planted: {fault}" for fault in faults if not fault.startswith(expected)]
    print("\n".join(errors or faults))
    return 1 if errors else 0


if __name__ == "__main__":
    sys.exit(main())
