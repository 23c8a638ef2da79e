"""The header, the Fortran module and the library have the same functions, and the first two the same constants."""

import re
import subprocess
import sys
from pathlib import Path


def main() -> int:
    folder, library = Path(sys.argv[1]), sys.argv[2]
    header = re.sub(r"/\*.*?\*/", "", (folder / "league.h").read_text(), flags=re.DOTALL)
    module = (folder / "league.f90").read_text()
    symbols = subprocess.run(["nm", "-D", "--defined-only", library], stdout=subprocess.PIPE, text=True, check=True)
    declared = set(re.findall(r"(league_\w+)\(", header))
    constant = r"(LEAGUE_\w+ = -?\d+)"
    differences = {
        "exported": declared ^ set(re.findall(r" [A-Z] (\w+)", symbols.stdout)),
        "in the module": declared ^ set(re.findall(r"(?:function|subroutine) (league_(?!check)\w+)", module)),
        "constants": set(re.findall(constant, header)) ^ set(re.findall(constant, module)),
    }
    print(len(declared), "functions; differences:", differences)
    return 0 if declared and not any(differences.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
