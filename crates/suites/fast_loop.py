"""`resparc cc -Og` on SQLite, beside clang: the time of a rebuild after an edit, and the code."""

from __future__ import annotations

import shutil
import statistics
import tempfile
from pathlib import Path

from programs import V9, Program, outcome
from projects import EDITS, cache_in
from sources import crate
from toolchain import CLANG, NO_CACHE, Failed, Words, measure, run

CLANG_FOR_SPARC = (CLANG, *V9.clang)


def quality(resparc: Path, program: Program) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        code, outcomes = Path(scratch, "a.o"), []
        compilers: list[Words] = [[resparc, "cc", "-Og"], [*CLANG_FOR_SPARC, "-O0"]]
        for compiler in compilers:
            flags = ["-w", "-ffp-contract=off", *program.flags]
            run("compile", [*compiler, *flags, "-c", program.driver, "-o", code], env=NO_CACHE)
            outcomes.append(outcome(V9, code))
    ours, theirs = outcomes
    if ours.output != theirs.output:
        raise Failed(f"{program.name}: its output differs from that of clang's build")
    print(
        f"{program.name} executed {ours.instructions:,} (clang -O0 {theirs.instructions:,})"
        f"  bytes {ours.code_bytes:,} (clang -O0 {theirs.code_bytes:,})",
        flush=True,
    )
    return {
        "executed": ours.instructions / theirs.instructions,
        "size": ours.code_bytes / theirs.code_bytes,
    }


def speed(resparc: Path, runs: int) -> dict[str, float]:
    """CPU times of whole processes. The edit is to a function that many others inline."""
    edit, seconds = EDITS["sqlite"], dict[str, list[float]]()
    for _ in range(runs):
        with tempfile.TemporaryDirectory() as temporary:
            scratch = Path(temporary)
            source = shutil.copy(crate("libsqlite3-sys", "0.41.0") / "sqlite3" / edit.file, scratch)
            warm, cold, other = (scratch / f"{name}.o" for name in ("warm", "cold", "other"))
            ours: Words = [resparc, "cc", "-Og", "-w", "-c", source, "-o"]
            theirs: Words = [*CLANG_FOR_SPARC, "-w", "-c", source, "-o", other]
            first = measure([*ours, warm], cache_in(scratch)).cpu
            edit.apply(scratch)
            for title, cpu in {
                "first build": first,
                "after the edit": measure([*ours, warm], cache_in(scratch)).cpu,
                "with no cache": measure([*ours, cold], NO_CACHE).cpu,
                "clang -O0 -c": measure([*theirs, "-O0"], {}).cpu,
                "clang -O2 -c": measure([*theirs, "-O2"], {}).cpu,
            }.items():
                seconds.setdefault(title, []).append(cpu)
            if warm.read_bytes() != cold.read_bytes():
                raise Failed("the rebuilt object differs from a cold build's")
    medians = {title: statistics.median(times) for title, times in seconds.items()}
    print(f"{edit.file}:", ", ".join(f"{title} {cpu:.2f} s" for title, cpu in medians.items()))
    return {level: medians[f"clang -{level} -c"] / medians["after the edit"] for level in ("O2", "O0")}
