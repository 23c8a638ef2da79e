"""Includes point downward, no two families include each other, and a family chooses its device in run.hpp."""

import graphlib
import re
import sys
from pathlib import Path

LEVELS = {"core": 0, "gpu": 1, "cpu": 1, "io": 2, "kernels": 2, "public": 3, "mpi": 4, "c": 4}


def part_of(header: str) -> tuple[str, str]:
    """Its layer, and its family."""
    folders = header.split("/")[:-1] or ["mpi" if header == "mpi.hpp" else "public"]
    return folders[0], "/".join(folders[: 2 if folders[0] == "kernels" else 1])


def main() -> int:
    root = Path(sys.argv[1])
    uses: dict[str, set[str]] = {}
    faults = []
    for header in root.rglob("*.hpp"):
        layer, family = part_of(str(header.relative_to(root)))
        if layer in ("public", "kernels", "mpi") and header.name != "run.hpp" and "is_gpu()" in header.read_text():
            faults.append(f"{header} chooses a device")
        for included in re.findall(r"#include <league/(.*)>", header.read_text()):
            other_layer, other_family = part_of(included)
            if other_layer != layer and LEVELS[other_layer] >= LEVELS[layer]:
                faults.append(f"{header} includes {included}")
            elif other_family != family:
                uses.setdefault(family, set()).add(other_family)
    print(*faults, sep="\n")
    print("upward:", *graphlib.TopologicalSorter(uses).static_order())  # it throws at a cycle
    return 0 if uses and not faults else 1


if __name__ == "__main__":
    sys.exit(main())
