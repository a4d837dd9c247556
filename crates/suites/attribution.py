"""Where a program's issued instructions go: by function and by opcode, beside llc's and GCC's builds."""

from __future__ import annotations

import re
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from toolchain import CORPUS, HERE, Target, execute, link, run

WEIGHTS = {"mulx": 4, "umul": 4, "smul": 4, "udivx": 30, "sdivx": 30, "udiv": 30, "sdiv": 30}
ROWS = 24


@dataclass(frozen=True)
class Line:
    function: str
    address: int
    text: str
    issued: int

    @property
    def opcode(self) -> str:
        name, _, operands = self.text.partition(" ")
        if re.match(r"f?b(?!tst)", name):
            return "jump" if name.split(",")[0] in ("b", "ba") else "branch"
        if name == "clr" and "[" not in operands or name == "mov" and not operands.strip().startswith("%"):
            return "mov constant"
        if name in ("sra", "srl") and re.search(r", (0|%g0),", operands):
            return f"{name} 0"
        return f"{name} frame" if re.search(r"\[ %[fs]p", operands) else name


@dataclass(frozen=True)
class Trace:
    """One run of a program."""

    # By address, each instruction's function and text. Shared libraries are left out.
    listing: dict[int, tuple[str, str]]
    # The addresses of two blocks, and how often the second ran straight after the first.
    edges: list[tuple[range, range, int]]


def trace(target: Target, code: Path) -> Trace:
    plugin = CORPUS / "count_edges.so"
    if not plugin.exists():
        run("cc", ["cc", "-O2", "-shared", "-fPIC", HERE / "drivers/count_edges.c", "-o", plugin])
    with tempfile.TemporaryDirectory() as scratch:
        program = link(target, ["-no-pie", code], Path(scratch, "program"), cxx=True)
        report = execute(target, program, "-plugin", str(plugin), timeout=120).stderr
        options = ["-d", "--no-show-raw-insn", "--architecture=sparc:v9b"]
        dump = run("objdump", ["sparc64-linux-gnu-objdump", *options, program]).stdout
    edges = []
    for numbers in re.findall(r"^edge (.*)$", report, re.MULTILINE):
        before, before_length, after, after_length, count = map(int, numbers.split())
        edges.append(
            (range(before, before + 4 * before_length, 4), range(after, after + 4 * after_length, 4), count)
        )
    listing, function = {}, ""
    for row in dump.splitlines():
        if header := re.fullmatch(r"[0-9a-f]+ <(.*)>:", row):
            function = header[1]
        elif found := re.fullmatch(r" *([0-9a-f]+):\s+(.*)", row):
            listing[int(found[1], 16)] = (function, " ".join(found[2].split()))
    return Trace(listing, edges)


def measure(trace: Trace) -> list[Line]:
    """Weighs instructions as drivers/count_instructions.c does."""
    runs: Counter[int] = Counter()
    for _, block, count in trace.edges:
        for address in block:
            runs[address] += count

    lines, annulled_runs = [], 0
    for address, (function, text) in trace.listing.items():
        name = text.split()[0]
        issued = max(runs[address] * WEIGHTS.get(name, 1), annulled_runs)
        annulled_runs = runs[address] if ",a" in name and not name.startswith("b,") else 0
        lines.append(Line(function, address, text, issued))
    return lines


def tables(builds: dict[str, list[Line]]) -> None:
    table("issued", builds, lambda line: line.function, lambda line: line.issued)
    table("issued", builds, lambda line: line.opcode, lambda line: line.issued)
    table("in the code", builds, lambda line: line.opcode, lambda _: 1)


def table(
    title: str, builds: dict[str, list[Line]], key: Callable[[Line], str], amount: Callable[[Line], int]
) -> None:
    totals: list[Counter[str]] = [Counter() for _ in builds]
    for total, lines in zip(totals, builds.values(), strict=True):
        for line in lines:
            total[key(line)] += amount(line)
    print(f"\n{title:44}", *(f"{name:>12}" for name in builds))
    for name, _ in (totals[0] | totals[1]).most_common(ROWS):
        print(f"{name[:44]:44}", *(f"{total[name]:12,}" for total in totals))
    print(f"{'all':44}", *(f"{total.total():12,}" for total in totals))


def annotate(builds: dict[str, list[Line]], function: str) -> None:
    for name, lines in builds.items():
        print(f"\n== {name}")
        for line in lines:
            if line.function == function:
                print(
                    f"{line.issued or '':>10} {line.address:7x}  {re.sub(r' <[^>]*[+]0x.*', '', line.text)}"
                )
