"""The cycles that a program would wait for operands, which QEMU does not show.

The model reads the disassembly of the linked program and shares nothing with the compiler. It issues one
instruction a cycle, in order, as soon as the registers that it reads are ready. Every load hits the cache and
every branch is predicted. Each block starts in the state that the block which ran before it leaves.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from attribution import Trace

PROCESSORS = ("ultrasparc3", "niagara2", "niagara4", "leon3")
PROCESSORS_OF = {"v9": PROCESSORS[:3], "v8": PROCESSORS[3:]}

# The first pattern that matches an instruction gives its latency on each processor. The rest take 1.
LATENCIES = {
    r"lds[bhw] ": (3, 3, 5, 2),
    r"ld": (2, 3, 5, 2),
    r"mov[a-z]+ ": (2, 1, 1, 1),
    r"mulx|[us]mul": (7, 5, 12, 5),
    r"[us]div": (72, 26, 35, 35),
    r"fdivs": (17, 19, 24, 16),
    r"fdivd": (20, 33, 37, 17),
    r"fsqrts": (20, 19, 24, 24),
    r"fsqrtd": (29, 33, 37, 25),
    r"fcmp": (5, 6, 11, 4),
    r"f(add|sub|s?mul|[sdix]to)": (4, 6, 11, 4),
    r"f(?!b|lush)": (3, 6, 11, 4),
}

REGISTER = re.compile(r"%(?:[goli][0-7]|[fs]p|fcc\d|f\d+|[ix]cc|y)\b")
ONLY_READS = re.compile(r"st|clr[bhx]? \[|cmp|tst|btst|f?b|jmp |call|ret|prefetch|t[a-z]+ ")
MODIFIES = re.compile(r"mov[a-z]+ |fmov[sd][a-z]+ |fmovr|inc|dec|cas|swap|\w+ %\w+$")
SETS_CODES = re.compile(r"cmp|tst|btst|(?!f?mov|b)\w+cc ")
READS_CODES = re.compile(r"(addc|subc)(cc)? |b(?!r|tst|[a ,])")
SHIFTS_WINDOW = re.compile(r"save|restore|rett|return")


@dataclass(frozen=True)
class Instruction:
    reads: frozenset[str]
    writes: frozenset[str]
    latencies: tuple[int, ...]
    shifts_window: bool


@cache
def parse(text: str) -> Instruction:
    named = ["%icc" if name == "%xcc" else name for name in REGISTER.findall(text)]
    reads, writes = set(named), set()
    if text.startswith("fcmp"):
        writes = {named[0] if named[0].startswith("%fcc") else "%fcc0"}
        reads -= writes
    elif text.startswith("fb") and not named:
        reads = {"%fcc0"}
    elif named and not ONLY_READS.match(text):
        writes = {named[-1]}
        if text.startswith(("clr", "fzero")) or not MODIFIES.match(text):
            reads = set(named[:-1])
    if SETS_CODES.match(text):
        writes.add("%icc")
    if READS_CODES.match(text):
        reads.add("%icc")
    matching = (cycles for pattern, cycles in LATENCIES.items() if re.match(pattern, text))
    latencies = next(matching, (1,) * len(PROCESSORS))
    return Instruction(
        frozenset(reads), frozenset(writes - {"%g0"}), latencies, bool(SHIFTS_WINDOW.match(text))
    )


def wait(
    instructions: Iterable[Instruction], ready: dict[str, int], now: int, processor: int
) -> tuple[int, int]:
    """Issues instructions from cycle `now` on. Returns the next free cycle, and the cycles spent waiting."""
    waited = 0
    for instruction in instructions:
        start = max([now, *(ready.get(register, 0) for register in instruction.reads)])
        waited, now = waited + start - now, start + 1
        if instruction.shifts_window:
            for register in [name for name in ready if name[1] in "oli" and name != "%icc"]:
                del ready[register]
        ready.update(dict.fromkeys(instruction.writes, start + instruction.latencies[processor]))
    return now, waited


@dataclass(frozen=True)
class Cycles:
    issuing: int
    waiting: list[int]


def measure(trace: Trace, processors: tuple[str, ...]) -> Cycles:
    """Shared libraries are left out."""

    @cache
    def block(addresses: range) -> list[Instruction]:
        return [parse(trace.listing[address][1]) for address in addresses if address in trace.listing]

    issuing, waiting = 0, [0] * len(processors)
    for before, after, runs in trace.edges:
        issuing += runs * len(block(after))
        for column, processor in enumerate(map(PROCESSORS.index, processors)):
            ready: dict[str, int] = {}
            now, _ = wait(block(before), ready, 0, processor)
            waiting[column] += runs * wait(block(after), ready, now, processor)[1]
    return Cycles(issuing, waiting)


def table(program: str, processors: tuple[str, ...], builds: dict[str, Cycles]) -> None:
    print(f"{program:10}{'executed':>14}", *(f"{f'stalls, {name}':>20}" for name in processors))
    for name, cycles in builds.items():
        print(f"  {name:8}{cycles.issuing:14,}", *(f"{count:20,}" for count in cycles.waiting), flush=True)
