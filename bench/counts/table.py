"""Prints the counts of the memory-bound kernels beside CUB's, for sm_90. docs/internals/counts.md has the method."""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "league"
TOOLS = Path(os.environ.get("LEAGUE_TOOLS", CACHE))
SIMULATOR = ROOT / "tests/tools/ptxsim/run"
PROCESSORS = 2  # few, so that each has many tiles, as it would with a large input on a whole GPU
SECTOR = 32
LANES = 32
LAUNCH = re.compile(r"team memory (\d+)\n(?:.*\n)*?.*Launching kernel (\S+) with \d+ blocks and (\d+) threads")
ENTRY = re.compile(r"__omp_offloading_[0-9a-f]+_[0-9a-f]+_(.*)_l\d+(?:_\d+)?$")
PRODUCT = r"(merge|row|blocked)_spmv"


class Row(NamedTuple):
    """Of league's kernels, those whose names match `kernels` are counted."""

    workload: str
    program: str
    size: int
    in_cub: bool = True
    kernels: str = ""


STREAMS = ("transform", "for_each", "reduce", "scan", "copy_if", "reduce_by_key", "segmented_reduce", "histogram")
ROWS = (
    *(Row(name, "streams", 2**20) for name in STREAMS),
    *(Row(name, "sort", 2**18) for name in ("sort_32", "sort_64", "sort_pairs_32", "sort_pairs_64")),
    Row("spmv_merge_path", "sparse", 2**20, True, PRODUCT),
    Row("spmv_rows", "sparse", 2**20, False, PRODUCT),
    Row("spmv_blocked", "sparse", 2**20, False, PRODUCT),
    Row("blocked_plan", "sparse", 2**20, False, f"^(?!.*{PRODUCT})"),
    Row("hash_insert", "hash", 2**17, False, "store_pairs_kernel"),
    Row("hash_find", "hash", 2**17, False, "paired_lookup"),
)


def output(*command: str | Path, given: str = "") -> str:
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True, check=True).stdout


def is_stale(program: Path, *sources: Path) -> bool:
    return not program.exists() or any(source.stat().st_mtime > program.stat().st_mtime for source in sources)


def build_league(name: str, folder: Path, include: Path) -> Path:
    program, sources = folder / name, (HERE / f"{name}.cpp", HERE / "program.cpp")
    if is_stale(program, *sources, *HERE.glob("*.hpp"), *include.rglob("*.hpp")):
        llvm = Path(output("llvm-config-19", "--libdir").strip())
        flags = "-std=c++17 -fopenmp -O3 -foffload-lto --offload-arch=sm_90 -Xcuda-ptxas -lineinfo -w"
        paths = (f"--cuda-path={TOOLS}/cuda", f"-I{include}", f"-L{llvm}", f"-Wl,-rpath,{llvm}")
        output("clang++-19", *flags.split(), *paths, "-Xarch_host", "-O0", "-c", sources[0], "-o", f"{program}.o")
        output("clang++-19", "-std=c++17", "-fopenmp", f"-I{include}", "-c", sources[1], "-o", f"{program}-main.o")
        output("clang++-19", *flags.split(), *paths, f"{program}.o", f"{program}-main.o", "-o", program)
        output(llvm.parent / "bin/clang-offload-packager", program, f"--image=arch=sm_90,file={program}.cubin")
    return program


def build_cub(folder: Path) -> Path:
    program, sources = folder / "cub", (HERE / "cub.cu", HERE / "runtime.cu")
    if is_stale(program, *sources, HERE / "inputs.hpp", ROOT / "bench/peers/cub.cu"):
        driver = output(SIMULATOR, "printenv", "LD_LIBRARY_PATH").strip().split(":")[0]
        nvcc = (f"{TOOLS}/nvcc/bin/nvcc", *"-std=c++17 -ccbin g++ -lineinfo -arch=sm_90".split())
        if is_stale(folder / "cub.o", sources[0], HERE / "inputs.hpp", ROOT / "bench/peers/cub.cu"):
            with tempfile.TemporaryDirectory(dir=folder) as kept:
                output(*nvcc, "--keep", f"--keep-dir={kept}", "-c", sources[0], "-o", folder / "cub.o")
                next(Path(kept).glob("*.cubin")).rename(f"{program}.cubin")
        output(*nvcc, "-x", "c++", "-c", sources[1], "-o", folder / "runtime.o")
        output("g++", folder / "cub.o", folder / "runtime.o", f"-L{driver}", "-lcuda", "-o", program)
    return program


def occupancy(program: Path, log: str, kernel: str) -> str:
    """The registers of a kernel that the log names, and the warps of it that one of an H100's processors holds."""
    launches = LAUNCH.findall(log)
    names = output("c++filt", given="\n".join(ENTRY.sub(r"\1", symbol) for _, symbol, _ in launches)).splitlines()
    dynamic, symbol, threads = next(launch for launch, name in zip(launches, names) if kernel.startswith(name))
    usage = output(TOOLS / "cuda/bin/cuobjdump", "-res-usage", f"{program}.cubin").split(f"Function {symbol}:")[1]
    registers, static = (int(re.findall(rf"{name}:(\d+)", usage)[0]) for name in ("REG", "SHARED"))
    warps = int(threads) // LANES
    by_registers = 4 * (16384 // (LANES * 8 * -(-registers // 8))) // warps
    # cuobjdump's figure includes the 1 KiB that the system takes, unless the kernel has no static memory.
    by_memory = 228 * 1024 // (int(dynamic) + max(static, 1024))
    return f"{registers} | {warps * min(by_registers, by_memory, 64 // warps, 32)}"


def figures(totals: Counter[str], elements: int) -> str:
    def used(*uses: str) -> str:
        sectors = max(sum(totals[f"{use}_sectors"] for use in uses), 1)
        return f"{sum(totals[f'{use}_bytes'] for use in uses) / (SECTOR * sectors):.0%}"

    moved = totals["load_bytes"] + totals["store_bytes"] + totals["atomic_bytes"]
    wavefronts = totals["shared_wavefronts"]
    cells = (
        f"{moved / elements:.1f}",
        used("load"),
        used("store", "atomic"),
        f"{LANES * wavefronts / elements:.1f}",
        f"{wavefronts / totals['shared_ideal']:.2f}" if wavefronts else "",
        f"{LANES * totals['warp_instructions'] / elements:.1f}",
    )
    return " | ".join(cells)


def measure(program: Path, row: Row, kernels: str, by_kernel: bool) -> str:
    counted: dict[str, Counter[str]] = {}
    with tempfile.NamedTemporaryFile("r") as stats:
        settings = {"PTXSIM_STATS": stats.name, "PTXSIM_SMS": str(PROCESSORS), "PTXSIM_ORDER": "rising"}
        environment = {**os.environ, **settings, "LIBOMPTARGET_INFO": "16", "CUB_IMAGE": f"{program}.cubin"}
        command = (str(SIMULATOR), str(program), row.workload, str(row.size))
        run = subprocess.run(command, env=environment, capture_output=True, text=True)
        if run.returncode != 0:
            sys.exit(f"{program.name} {row.workload} failed:\n{run.stderr[-1000:]}")
        for line in stats:
            counts, name = line.split(" kernel=")
            if re.search(kernels, name) and "ask_device" not in name:
                counted[name] = Counter({key: int(n) for key, n in re.findall(r"(\w+)=(\d+)(?= |$)", counts)})
    elements = int(run.stdout.split()[-1])
    for name, totals in counted.items() if by_kernel else ():
        short = re.sub(r"\w+::|.*?unit<\d+ul>, ", "", name)[:70]
        print(f"  {short}: {totals['launches']} launches | {figures(totals, elements)}", file=sys.stderr)
    longest = max(counted, key=lambda name: counted[name]["warp_instructions"])
    return f"{figures(sum(counted.values(), Counter[str]()), elements)} | {occupancy(program, run.stderr, longest)}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="?", default="", help="a regular expression; all by default")
    parser.add_argument("--build", type=Path, default=ROOT / "build/counts", help="the folder for the programs")
    parser.add_argument("--include", type=Path, default=ROOT / "include", help="another version of league's headers")
    parser.add_argument("--no-cub", action="store_true")
    parser.add_argument("--by-kernel", action="store_true", help="also print each kernel's share")
    arguments = parser.parse_args()
    arguments.build.mkdir(parents=True, exist_ok=True)
    print(
        "| Workload | By | Bytes | Loads use | Stores use | Wavefronts | Conflicts | Instructions | Registers | Warps |"
    )
    print("|---|---|" + "--:|" * 8)
    for row in (row for row in ROWS if re.search(arguments.workloads, row.workload)):
        program = build_league(row.program, arguments.build, arguments.include)
        print(f"| {row.workload} | league | {measure(program, row, row.kernels, arguments.by_kernel)} |", flush=True)
        if row.in_cub and not arguments.no_cub:
            print(f"| | CUB | {measure(build_cub(arguments.build), row, '', arguments.by_kernel)} |", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
