"""Compiles the manual's C++, C and Fortran snippets, and checks its links.

check_manual.py CXX CC FC FLAG...   the flags are for the C++ compiler
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
HERE = Path(__file__).resolve().parent
PAGES = sorted((ROOT / "docs").glob("*.md"))


def snippets(page: Path, language: str) -> list[tuple[int, str]]:
    """Each one's first line, and its text."""
    text = page.read_text()
    blocks = re.finditer(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    return [(text.count("\n", 0, block.start(1)) + 1, block[1]) for block in blocks]


def nested_blocks(page: Path, language: str) -> str:
    """A snippet sees the names of those before it."""
    found = snippets(page, language)
    return "".join(f'{{\n#line {line} "{page}"\n{text}' for line, text in found) + "}" * len(found)


def compiles(command: list[str], source: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        full = [*command, f"-I{ROOT / 'include'}", f"-I{HERE}", "-fsyntax-only", "-"]
        return subprocess.run(full, input=source, text=True, cwd=folder, check=False).returncode == 0


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page: Path) -> list[str]:
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    broken = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{page}: there is no {path}#{anchor}")
    return broken


def main() -> int:
    cxx, cc, fc, *flags = sys.argv[1:]
    cpp = '#include "context.hpp"\n' + "".join(
        f"namespace {page.stem.replace('-', '_')}_page {{ void snippets() {nested_blocks(page, 'cpp')} }}\n"
        for page in PAGES
        if snippets(page, "cpp")
    )
    page = ROOT / "docs/c-and-fortran.md"
    c = "#include <league/c/league.h>\n#include <stdio.h>\n"
    c += f"void snippets(const double* host_keys, int64_t n) {nested_blocks(page, 'c')}\n"
    fortran = (ROOT / "include/league/c/league.f90").read_text()
    fortran += "".join(f"subroutine line_{line}\n{text}end\n" for line, text in snippets(page, "fortran"))
    broken = [link for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *PAGES] for link in broken_links(page)]
    print(*broken, sep="\n")
    results = {
        "C++": compiles([cxx, "-std=c++17", "-fopenmp", *flags, "-x", "c++"], cpp),
        "C": compiles([cc, "-std=c99", "-Werror", "-x", "c"], c),
        "Fortran": compiles([fc, "-ffree-form", "-x", "f95"], fortran),
        "links": not broken,
    }
    print(results)
    return 0 if all(results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
