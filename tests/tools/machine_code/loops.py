"""Finds the main loop of a kernel, and what one turn of it issues."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple


class Instruction(NamedTuple):
    opcode: str
    target: str  # the label that it may jump to
    falls_through: bool


class Code(NamedTuple):
    instructions: list[Instruction]
    labels: dict[str, int]

    def successors(self, place: int) -> list[int]:
        _, target, falls_through = self.instructions[place]
        following = [place + 1] if falls_through and place + 1 < len(self.instructions) else []
        return following + ([self.labels[target]] if target in self.labels else [])


class Turn(NamedTuple):
    """The longest path once round a loop."""

    instructions: int
    arithmetic: int


def read_sass(disassembly: str) -> Code:
    code = Code([], {})
    for label, guard, opcode, operands in re.findall(
        r"^(\.L\w+):|^\s+/\*[0-9a-f]+\*/\s+(@\S+ )?([A-Z][\w.]*)(.*);", disassembly, re.MULTILINE
    ):
        if label:
            code.labels[label] = len(code.instructions)
            continue
        target = re.search(r"`\((\.L\w+)\)", operands) if opcode.startswith("BRA") else None
        ends = opcode.startswith(("BRA", "EXIT", "RET")) and not guard and not re.search(r"\bU?[PR]\d+,", operands)
        code.instructions.append(Instruction(opcode, target[1] if target else "", not ends))
    return code


def read_gcn(disassembly: str) -> Code:
    code = Code([], {})
    for opcode, operands, text in re.findall(r"^\t(\w+)(.*?)// ([0-9A-F]+):", disassembly, re.MULTILINE):
        address, target = int(text, 16), ""
        if opcode.startswith(("s_branch", "s_cbranch")):
            target = str(address + 4 + 4 * ((int(operands) + 0x8000) % 0x10000 - 0x8000))
        code.labels[str(address)] = len(code.instructions)
        code.instructions.append(Instruction(opcode, target, opcode not in ("s_branch", "s_setpc_b64", "s_endpgm")))
    return code


def back_edges(code: Code) -> tuple[set[tuple[int, int]], list[int]]:
    """The edges that close loops, and the instructions in an order in which all other edges lead forward."""
    edges: set[tuple[int, int]] = set()
    finished: list[int] = []
    is_open = {0: True}
    stack = [(0, iter(code.successors(0)))]
    while stack:
        place, rest = stack[-1]
        if (following := next(rest, None)) is None:
            is_open[place] = False
            finished.append(stack.pop()[0])
        elif following not in is_open:
            is_open[following] = True
            stack.append((following, iter(code.successors(following))))
        elif is_open[following]:
            edges.add((place, following))
    return edges, finished[::-1]


def main_turns(code: Code, arithmetic: str) -> list[Turn]:
    """A turn of each loop that holds the most arithmetic, the leanest first. An inner loop counts once."""
    is_arithmetic = cache(lambda opcode: re.fullmatch(arithmetic, opcode) is not None)
    edges, order = back_edges(code)
    turns = []
    for head in {head for _, head in edges}:
        longest = {head: Turn(0, 0)}
        closed = []
        for place in order[order.index(head) :]:
            if place not in longest:
                continue
            before = longest[place]
            through = Turn(before.instructions + 1, before.arithmetic + is_arithmetic(code.instructions[place].opcode))
            for following in code.successors(place):
                if (place, following) not in edges:
                    longest[following] = max(through, longest.get(following, through))
                elif following == head:
                    closed.append(through)
        turns.append(max(closed))
    most = max((turn.arithmetic for turn in turns), default=0)
    # An outer loop may pass through two inner ones.
    main = [turn for turn in turns if 2 * turn.arithmetic >= most > 0]
    return sorted(main, key=lambda turn: turn.instructions / turn.arithmetic)
