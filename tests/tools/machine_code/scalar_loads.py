"""Finds AMD's scalar loads of data that may follow an acquire, which does not invalidate the scalar cache.

Those of kernel arguments and constants are told apart by where their addresses come from.
"""

from __future__ import annotations

import re
from typing import NamedTuple

SCALAR_LOAD = re.compile(r"s_(buffer_)?load_")
ACQUIRE = re.compile(r"buffer_(inv sc1|wbinvl1|gl1_inv)|(global|flat)_load.* (glc|sc1)\b")
NO_ACQUIRE_YET = "no acquire yet"  # among the registers
KEEPS_POINTER = re.compile(r"s_(mov_b|add_[ui]|addc_u|add_co_)")
WRITES_NOTHING = re.compile(r"s_(cmp|bitcmp|cbranch|setpc)")
WRITES_SECOND = re.compile(r"v_(\w+_co_|mad_[ui]64|div_scale)")


class Instruction(NamedTuple):
    opcode: str
    operands: list[str]
    address: int


def registers(operand: str) -> list[str]:
    if match := re.fullmatch(r"s\[(\d+):(\d+)\]", operand):
        return [f"s{number}" for number in range(int(match[1]), int(match[2]) + 1)]
    return ["vcc_lo", "vcc_hi"] if operand == "vcc" else [operand]


def written(instruction: Instruction) -> set[str]:
    count = 0 if WRITES_NOTHING.match(instruction.opcode) else 2 if WRITES_SECOND.match(instruction.opcode) else 1
    return {name for operand in instruction.operands[:count] for name in registers(operand)}


def argument_pointers(code: list[Instruction]) -> frozenset[str]:
    """The registers that are a load's base, or are moved or spilled as a pair, before anything writes them."""
    found: set[str] = set()
    changed: set[str] = set()
    spilled: set[str] = set()
    for instruction in code:
        is_moved_pair = instruction.opcode == "s_mov_b64" and instruction.operands[1].startswith("s[")
        if SCALAR_LOAD.match(instruction.opcode) or is_moved_pair:
            found |= set(registers(instruction.operands[1])) - changed
        if instruction.opcode == "v_writelane_b32":
            spilled |= {instruction.operands[1]} - changed
        changed |= written(instruction)
    pairs = ({"s0", "s1"}, {"s2", "s3"}, {"s4", "s5"})
    return frozenset(found.union(*(pair for pair in pairs if pair <= spilled)))


def after(instruction: Instruction, constant: frozenset[str]) -> frozenset[str]:
    """`constant` holds the registers that point to arguments or constants, and the vector lanes that they spill to."""
    opcode, operands, _ = instruction
    if ACQUIRE.match(" ".join([opcode, *operands])):
        return constant - {NO_ACQUIRE_YET}
    targets = written(instruction)
    if opcode == "v_writelane_b32":
        targets, is_constant = {f"{operands[0]}.{operands[2]}"}, operands[1] in constant
    elif opcode == "v_readlane_b32":
        is_constant = f"{operands[1]}.{operands[2]}" in constant
    elif KEEPS_POINTER.match(opcode):
        is_constant = any(constant.issuperset(registers(source)) for source in operands[1:])
    else:
        is_constant = opcode == "s_getpc_b64"
    return constant | targets if is_constant else constant - targets


def count_stale_loads(disassembly: str) -> int:
    code = [
        Instruction(opcode, re.split(r",? +", operands.strip()), int(address, 16))
        for opcode, operands, address in re.findall(r"^\t(\w+)(.*?)// ([0-9A-F]+):", disassembly, re.MULTILINE)
    ]
    places = {instruction.address: place for place, instruction in enumerate(code)}
    before: dict[int, frozenset[str]] = {}  # on every path to each instruction
    paths = [(0, argument_pointers(code) | {NO_ACQUIRE_YET})]
    while paths:
        place, constant = paths.pop()
        while place < len(code) and not (place in before and before[place] <= constant):
            constant = before[place] = constant & before.get(place, constant)
            opcode, operands, address = code[place]
            if opcode.startswith(("s_branch", "s_cbranch")):
                words = (int(operands[0]) + 0x8000) % 0x10000 - 0x8000
                paths.append((places[address + 4 + 4 * words], constant))
            elif opcode == "s_setpc_b64" and place >= 3 and code[place - 3].opcode == "s_getpc_b64":  # a long branch
                offset = (int(code[place - 2].operands[2], 0) + 2**31) % 2**32 - 2**31
                paths.append((places[code[place - 2].address + offset], constant))
            if opcode in ("s_branch", "s_setpc_b64", "s_endpgm"):
                break
            constant = after(code[place], constant)
            place += 1
    return sum(
        not constant.issuperset(registers(code[place].operands[1]))
        for place, constant in before.items()
        if SCALAR_LOAD.match(code[place].opcode) and NO_ACQUIRE_YET not in constant
    )
