"""Takes the linked GPU images out of a program, and describes each kernel from its disassembly."""

from __future__ import annotations

import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from loops import Code, read_gcn, read_sass
from scalar_loads import count_stale_loads

REACHES_STACK = re.compile(r"scratch_|buffer_(load|store)|src_private_base|s_swappc")
ENTRY = re.compile(r"__omp_offloading_[0-9a-f]+_[0-9a-f]+_(.*)_l\d+(?:_\d+)?$")
KERNEL_IS_MISSING = "0x7fe17fe3"
DEVICE_SCOPE = r"\bMEMBAR\.\w+\.(GPU|SYS)|\bLDG?\.\S*STRONG\.(GPU|SYS)"
PACKAGERS = ("llvm-offload-binary", "clang-offload-packager")  # its names in LLVM 22 and 19


@dataclass(frozen=True)
class Tools:
    llvm: Path
    cuda: Path


@dataclass
class Kernel:
    symbol: str
    code: Code
    opcodes: set[str]
    calls: set[str]
    registers: int
    stack_bytes: int
    reports_missing: bool  # it holds gpu::kernel_is_missing
    stale_loads: int  # non-coherent loads of data, which may follow a fence or an atomic load at device scope
    spilled_registers: int = 0  # AMD's count; on NVIDIA a spill shows as stack
    runs_wgmma_singly: bool = False  # what ptxas notes as "serialized": each one ends a group, and is waited for
    name: str = ""  # the function around the target region, demangled


def output(*command: str | Path, given: str = "") -> str:
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True, check=True).stdout


def split_by_heading(heading: str, text: str) -> dict[str, str]:
    """Maps the heading's one group to the text up to the next heading, for the headings that name kernels."""
    parts = re.split(heading, text, flags=re.MULTILINE)
    return {symbol: body for symbol, body in zip(parts[1::2], parts[2::2]) if ENTRY.match(symbol)}


def read_nvidia(tools: Tools, image: Path) -> list[Kernel]:
    usage = split_by_heading(r"^ Function (\S+):$", output(tools.cuda / "cuobjdump", "-res-usage", image))
    code = split_by_heading(r"^\s+\.section\s+\.text\.([^,]+),", output(tools.cuda / "nvdisasm", "-c", image))
    kernels = []
    for symbol, body in code.items():
        resources = dict(re.findall(r"(\w+):(\w+)", usage[symbol]))
        stack = resources["STACK"]  # UNKNOWN if it recurses or calls through a pointer
        opcodes = re.findall(r"^\s+/\*[0-9a-f]+\*/\s+(?:@\S+ )?([A-Z]\w*)", body, re.MULTILINE)
        wgmmas = re.findall(r"\bHGMMA\b.*;", body)
        kernels.append(
            Kernel(
                symbol,
                read_sass(body),
                opcodes={*opcodes, *re.findall(r"\bDMMA\.\w+", body)},
                calls={name or "a pointer" for name in re.findall(r"\bCALL\S* (?:`\((?!\.L)(\S+)\)|R\d)", body)},
                registers=int(resources["REG"]),
                stack_bytes=int(resources["LOCAL"]) + (int(stack) if stack.isdigit() else 1),
                reports_missing=KERNEL_IS_MISSING in body,
                # ptxas may move such a load above a fence, so its place says nothing.
                stale_loads=len(re.findall(r"\bLDG\.\S*CONSTANT", body)) if re.search(DEVICE_SCOPE, body) else 0,
                runs_wgmma_singly=bool(wgmmas) and all("gsb0" in line for line in wgmmas),
            )
        )
    return kernels


def read_amd(tools: Tools, image: Path) -> list[Kernel]:
    notes = output(tools.llvm / "llvm-readelf", "--notes", image)
    entries = [dict(re.findall(r"^    \.(\w+): +(\S+)$", entry, re.MULTILINE)) for entry in notes.split("\n  - .")]
    usage = {entry["name"]: entry for entry in entries if "name" in entry}
    code = split_by_heading(r"^[0-9a-f]+ <(\S+)>:$", output(tools.llvm / "llvm-objdump", "-d", image))
    kernels = []
    for symbol, body in code.items():
        resources = usage[symbol]
        opcodes = set(re.findall(r"^\t(\w+)", body, re.MULTILINE))
        # The compiler may keep a slot for scalar registers that it then spills to lanes. Nothing reaches such a frame.
        frame = int(resources["private_segment_fixed_size"]) if REACHES_STACK.search(body) else 0
        kernels.append(
            Kernel(
                symbol,
                read_gcn(body),
                opcodes,
                calls={"a function"} if "s_swappc_b64" in opcodes else set(),
                registers=int(resources["vgpr_count"]),
                stack_bytes=frame + (resources["uses_dynamic_stack"] == "true"),
                reports_missing=KERNEL_IS_MISSING in body,
                stale_loads=count_stale_loads(body),
                # Scalar registers spill into a vector register's lanes, which touches no memory.
                spilled_registers=int(resources["vgpr_spill_count"]),
            )
        )
    return kernels


def read_kernels(tools: Tools, program: Path, arch: str) -> list[Kernel]:
    with tempfile.TemporaryDirectory() as folder:
        image = Path(folder) / "image"
        packager = next(path for name in PACKAGERS if (path := tools.llvm / name).exists())
        output(packager, program, f"--image=arch={arch},file={image}")
        if not image.exists():
            return []
        kernels = read_nvidia(tools, image) if arch.startswith("sm_") else read_amd(tools, image)
    mangled = "\n".join(ENTRY.sub(r"\1", kernel.symbol) for kernel in kernels)
    for kernel, name in zip(kernels, output(tools.llvm / "llvm-cxxfilt", given=mangled).splitlines()):
        kernel.name = re.sub(r"tuned_[0-9a-f]+::", "", name)
    return kernels
