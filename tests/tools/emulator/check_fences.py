"""Takes away each fence, ordered atomic and ordering barrier of the library in turn, and passes if a test then fails.

A barrier counts if its line has the comment `// orders:`. The tests are those with the tag [ordering].
"""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

ORDERING_CALL = re.compile(r"\b(fence|load_acquire|store_release|compare_and_swap)(<[\w:]+>)?\(")
DEFINITION = re.compile(r"\s*static\b")
WRAPPERS = ("gpu/arch/", "gpu/atomic.hpp")


def find_sites(library: Path) -> list[str]:
    sites = []
    for header in sorted(library.rglob("*.hpp")):
        name = header.relative_to(library).as_posix()
        if name.startswith(WRAPPERS):
            continue
        for number, line in enumerate(header.read_text().splitlines(), 1):
            code, _, comment = line.partition("//")
            is_call = ORDERING_CALL.search(code) and not DEFINITION.match(code)
            if is_call or (code.strip() and comment.startswith(" orders:")):
                sites.append(f"{name}:{number}")
    return sites


def run(program: Path, tests: str, **variables: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [program, "--abort", tests], env=os.environ | variables, capture_output=True, text=True, check=False
    )


def fails_without(program: Path, site: str, test: str) -> bool:
    result = run(program, re.sub(r"([\\,\[\]*~\"])", r"\\\1", test), LEAGUE_EMULATOR_REMOVE=site)
    return result.returncode != 0 and "FAILED" in result.stdout


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="the folder include/league")
    parser.add_argument("program", type=Path, help="the suite, built for the emulator")
    arguments = parser.parse_args()

    whole = run(arguments.program, "[ordering]", LEAGUE_EMULATOR_SITES="1")
    if whole.returncode != 0:
        print("The tests fail with nothing taken away:", whole.stdout, whole.stderr, sep="\n")
        return 1
    tests = defaultdict(list)
    for site, test in re.findall(r"^site\t(.*)\t(.*)$", whole.stdout, re.MULTILINE):
        tests[site].append(test)

    sites = find_sites(arguments.library)
    missed = 0
    for site in sites:
        failing = next((test for test in tests[site] if fails_without(arguments.program, site, test)), None)
        missed += failing is None
        if failing:
            print(f"{site}: needed by: {failing}", flush=True)
        elif tests[site]:
            print(f"{site}: MISSED: {len(tests[site])} tests reach it, and pass without it", flush=True)
        else:
            print(f"{site}: MISSED: no test with the tag [ordering] reaches it", flush=True)
    print(f"{len(sites)} sites, {missed} missed")
    return 1 if missed or not sites else 0


if __name__ == "__main__":
    sys.exit(main())
