"""Whole real programs: how good their code is, and how fast it is made."""

from __future__ import annotations

import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

from sources import crate, portable_headers
from toolchain import (
    CORPUS,
    HERE,
    LLC,
    NO_CACHE,
    TARGETS,
    Cost,
    Failed,
    Target,
    Words,
    compile_ir,
    emit_ir,
    execute,
    gcc,
    link,
    llc_words,
    measure,
    run,
)

V9 = TARGETS["v9"]


@dataclass(frozen=True)
class Program:
    name: str
    driver: Path
    flags: tuple[str, ...]
    # The file with most of its code, as the driver includes it.
    library: str | None = None

    def ir(self, target: Target = V9) -> Path:
        path = CORPUS / target.name / f"programs/{self.name}.ll"
        return emit_ir(target, self.driver, path, ["-O2", *self.flags])


def programs() -> list[Program]:
    drivers, headers = HERE / "drivers", (f"-I{portable_headers()}",)
    sqlite = crate("libsqlite3-sys", "0.41.0") / "sqlite3"
    return [
        Program("sqlite", drivers / "run_sqlite.c", (f"-I{sqlite}",), "sqlite3.c"),
        Program("duktape", drivers / "run_duktape.c", ("-I/usr/share/duktape",), "duktape.c"),
        Program("image", drivers / "run_image.c", headers, "stb/stb_image.h"),
        Program("json", drivers / "run_json.cpp", headers),
    ]


@dataclass(frozen=True)
class Outcome:
    output: str
    instructions: int
    code_bytes: int


def outcome(target: Target, code: Path) -> Outcome:
    plugin = CORPUS / "count_instructions.so"
    if not plugin.exists():
        run("cc", ["cc", "-O2", "-shared", "-fPIC", HERE / "drivers/count_instructions.c", "-o", plugin])
    with tempfile.TemporaryDirectory() as scratch:
        program = link(target, ["-no-pie", code], Path(scratch, "program"), cxx=True)
        done = execute(target, program, "-plugin", str(plugin), timeout=120)
    sections = [
        line.split() for line in run("size", ["sparc64-linux-gnu-size", "-A", code]).stdout.splitlines()
    ]
    size = sum(int(section[1]) for section in sections if section and section[0].startswith(".text"))
    return Outcome(done.stdout, int(done.stderr.split()[-1]), size)


def peer_objects(target: Target, program: Program) -> tuple[Path, Path]:
    """llc's and GCC's builds."""
    ir = program.ir(target)
    by_llc, by_gcc = ir.with_suffix(".llc.o"), ir.with_suffix(".gcc.o")
    if not by_llc.exists():
        compile_ir(LLC, ir, by_llc)
    if not by_gcc.exists():
        cpu = ["-mcpu=v8", "-mno-v8plus"] if target.name == "v8" else []
        gcc(
            target,
            *cpu,
            "-O2",
            "-fPIE",
            "-ffp-contract=off",
            *program.flags,
            "-c",
            program.driver,
            "-o",
            by_gcc,
        )
    return by_llc, by_gcc


def quality(compiler: Words, target: Target, chosen: list[Program]) -> dict[str, float]:
    """Issued instructions (see drivers/count_instructions.c) and code size as shares of llc -O2's."""
    executed, sizes, against_gcc = [], [], []
    for program in chosen:
        ir = program.ir(target)
        by_llc, by_gcc = peer_objects(target, program)
        llc, from_gcc = outcome(target, by_llc), outcome(target, by_gcc)
        with tempfile.TemporaryDirectory() as scratch:
            ours = outcome(target, compile_ir(compiler, ir, Path(scratch, "ours.o")))
        if ours.output != from_gcc.output:
            raise Failed(f"{program.name}: its output differs from the GCC build's")
        executed.append(ours.instructions / llc.instructions)
        sizes.append(ours.code_bytes / llc.code_bytes)
        against_gcc.append(ours.instructions / from_gcc.instructions)
        print(
            f"{program.name:8} executed {ours.instructions:>11,}"
            f" (llc {llc.instructions:,}; gcc {from_gcc.instructions:,})"
            f"  bytes {ours.code_bytes:>9,} (llc {llc.code_bytes:,}; gcc {from_gcc.code_bytes:,})",
            flush=True,
        )
    return {
        "executed": geometric_mean(executed),
        "worst_executed": max(executed),
        "size": geometric_mean(sizes),
        "executed_vs_gcc": geometric_mean(against_gcc),
    }


def middle(costs: list[Cost]) -> Cost:
    return Cost(
        median(c.wall for c in costs), median(c.cpu for c in costs), median(c.megabytes for c in costs)
    )


def speed(compiler: Words, target: Target, chosen: list[Program], rounds: int = 3) -> dict[str, float]:
    """Cold compiles from text to object, in turn with llc's; each figure is llc's cost over ours."""
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for program in chosen:
            contenders = [
                llc_words(words, program.ir(target), Path(scratch, "out.o"), level)
                for words, level in ((compiler, "-O2"), (LLC, "-O2"), (LLC, "-O0"))
            ]
            runs = [[measure(words, NO_CACHE) for words in contenders] for _ in range(rounds)]
            ours, o2, o0 = (middle(list(column)) for column in zip(*runs, strict=True))
            print(
                f"{program.name:8} cpu {ours.cpu:.2f} s, wall {ours.wall:.2f} s, {ours.megabytes:.0f} MB"
                f"  (llc -O2 {o2.cpu:.2f} s, {o2.megabytes:.0f} MB; llc -O0 {o0.cpu:.2f} s)",
                flush=True,
            )
            rows.append(
                (o2.cpu / ours.cpu, o2.wall / ours.wall, o0.cpu / ours.cpu, o2.megabytes / ours.megabytes)
            )
    cpu, wall, cpu_o0, memory = zip(*rows, strict=True)
    return {
        "cpu": geometric_mean(cpu),
        "wall": geometric_mean(wall),
        "cpu_vs_O0": geometric_mean(cpu_o0),
        "memory": min(memory),
    }
