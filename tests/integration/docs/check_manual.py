"""Compiles the manual's C++, C and Fortran snippets, and checks its links, its index and its pages' order.

check_manual.py CXX CC FC FLAG...   the flags are for the C++ compiler, which is clang
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
HERE = Path(__file__).resolve().parent
PAGES = sorted((ROOT / "docs").rglob("*.md"))
TUTORIAL = ROOT / "docs/guide/tutorial.md"
INDEX = ROOT / "docs/reference/api.md"
NOT_FAMILIES = ("api", "unchecked", "waits")
SECTIONS = ["Calls", "Types", "Errors", "Cost and limits"]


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


def declared_in(namespace: str, cxx: list[str]) -> set[str]:
    """As clang would complete `namespace::`."""
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as source:
        print(f"#include <league/league.hpp>\n#include <league/mpi.hpp>\n{namespace}::", file=source, flush=True)
        place = f"-code-completion-at={source.name}:3:{len(namespace) + 3}"
        command = [*cxx, f"-I{ROOT / 'include'}", "-fsyntax-only", "-Xclang", place, source.name]
        listing = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return set(re.findall(r"^COMPLETION: (\w+)", listing, re.MULTILINE)) - {"detail", "mpi"}


def index_faults(cxx: list[str]) -> list[str]:
    headers = ROOT / "include/league"
    cpp = {str(path.relative_to(headers)) for pattern in ("*.hpp", "mpi/*.hpp") for path in headers.glob(pattern)}
    cpp |= declared_in("league", cxx) | {f"mpi::{name}" for name in declared_in("league::mpi", cxx)}
    c = {"c/league.h", "c/league.f90", *re.findall(r"\bleague_(\w+)", (headers / "c/league.h").read_text())}
    faults = []
    for declared, text in zip((cpp, c), INDEX.read_text().split("## [C and Fortran]")):
        listed = set(re.findall(r"`([\w:/]+(?:\.\w+)?)`", text)) - {"league_"}
        faults += [f"{INDEX} lacks {name}" for name in sorted(declared - listed)]
        faults += [f"{INDEX} has {name}, which is not declared" for name in sorted(listed - declared)]
    return faults


def page_faults() -> list[str]:
    faults = []
    for page in INDEX.parent.glob("*.md"):
        opening, *sections = re.split(r"^## (.*)", page.read_text(), flags=re.MULTILINE)
        if page.stem not in NOT_FAMILIES and ("```" not in opening or sections[::2] != SECTIONS):
            faults.append(f"{page} must have an example, and then the sections {SECTIONS}")
        if page != INDEX and f"]({page.name}" not in INDEX.read_text():
            faults.append(f"{INDEX} does not lead to {page.name}")
    result = (ROOT / "examples/tutorial/after.cpp").read_text()
    return faults + [
        f"{TUTORIAL}:{line} is not in after.cpp" for line, text in snippets(TUTORIAL, "cpp") if text not in result
    ]


def main() -> int:
    cxx, cc, fc, *flags = sys.argv[1:]
    cpp = '#include "context.hpp"\n' + "".join(
        f"namespace {page.stem.replace('-', '_')}_page {{ void snippets() {nested_blocks(page, 'cpp')} }}\n"
        for page in PAGES
        if snippets(page, "cpp") and page != TUTORIAL
    )
    page = ROOT / "docs/reference/c-and-fortran.md"
    c = "#include <league/c/league.h>\n#include <stdio.h>\n"
    c += f"void snippets(const double* host_keys, int64_t n) {nested_blocks(page, 'c')}\n"
    fortran = (ROOT / "include/league/c/league.f90").read_text()
    fortran += "".join(f"subroutine line_{line}\n{text}end\n" for line, text in snippets(page, "fortran"))
    compiler = [cxx, "-std=c++17", "-fopenmp", *flags]
    faults = [link for page in [*ROOT.glob("*.md"), *PAGES] for link in broken_links(page)]
    faults += index_faults(compiler) + page_faults()
    print(*faults, sep="\n")
    results = {
        "C++": compiles([*compiler, "-x", "c++"], cpp),
        "C": compiles([cc, "-std=c99", "-Werror", "-x", "c"], c),
        "Fortran": compiles([fc, "-ffree-form", "-x", "f95"], fortran),
        "links, index and pages": not faults,
    }
    print(results)
    return 0 if all(results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
