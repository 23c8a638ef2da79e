"""Runs a program's [hopper] tests under some seeds, and shows that they reach the Hopper kernel unless it is off."""

from __future__ import annotations

import os
import subprocess
import sys

from counters import report, run_counted


def launches(program: str, kernel: str, variables: dict[str, str]) -> int:
    return run_counted([program, "[hopper]"], "All tests passed", lambda name: kernel in name, variables)["launches"]


def refuses_other_values(program: str) -> bool:
    environment = {**os.environ, "LEAGUE_HOPPER": "off"}
    run = subprocess.run([program, "[hopper]"], env=environment, stdout=subprocess.PIPE, text=True)
    return "LEAGUE_HOPPER is 'off'; set it to 0 or 1" in " ".join(run.stdout.split())


def main() -> int:
    program, kernel, wanted, *seeds = sys.argv[1:]
    on = [launches(program, kernel, {"PTXSIM_SEED": seed, "PTXSIM_RACE": "1"}) for seed in seeds]
    off = launches(program, kernel, {"LEAGUE_HOPPER": "0"})
    limits = {"on": min(on) >= int(wanted), "off": off == 0, "other values": refuses_other_values(program)}
    return 0 if report(kernel, f"{on[0]} launches, and {off} when off", limits) else 1


if __name__ == "__main__":
    sys.exit(main())
