"""Passes if a program has a kernel of for_each that keeps eight loads in flight, which ptxsim cannot count."""

import re
import sys

from check import parse_arguments
from images import Kernel, Tools, read_kernels

LEAST_LOADS = 8


def loads_in_flight(kernel: Kernel) -> int:
    """The most loads from device memory that follow each other with no store or jump between them."""
    most = run = 0
    for opcode, target, _ in kernel.code.instructions:
        ends_run = target or re.match(r"STG|global_store", opcode)
        run = 0 if ends_run else run + bool(re.match(r"LDG|global_load", opcode))
        most = max(most, run)
    return most


def main() -> int:
    arguments = parse_arguments()
    missed = False
    for arch in arguments.archs:
        kernels = read_kernels(Tools(arguments.llvm, arguments.cuda), arguments.program, arch)
        loads = max((loads_in_flight(kernel) for kernel in kernels if "for_each_kernel<" in kernel.name), default=0)
        print(f"{arch}: {loads} loads in flight")
        missed = missed or loads < LEAST_LOADS
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
