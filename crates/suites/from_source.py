"""The optimiser beside LLVM's: whole programs from C, C++ and Rust to an object."""

from __future__ import annotations

import tempfile
from pathlib import Path
from statistics import geometric_mean

from programs import V9, Outcome, Program, outcome, programs
from sources import crate, emit_rust_ir, portable_headers
from toolchain import CLANG, CORPUS, HERE, LLC, NO_CACHE, Failed, Target, Words, compile_ir, measure


def all_programs() -> list[Program]:
    drivers, lz4 = HERE / "drivers", crate("lz4-sys", "1.11.1") / "liblz4/lib"
    return [
        *programs(),
        Program("numeric", drivers / "run_numeric.cpp", (f"-I{portable_headers() / 'eigen3'}",)),
        Program("compress", drivers / "run_compress.c", (f"-I{lz4}",)),
    ]


def compare(resparc: Path, target: Target, chosen: list[Program], flags: Words) -> dict[str, float]:
    """Cold builds: clang's CPU time over ours, and our issued instructions and code bytes over clang's."""
    rows: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        by_us, by_clang = Path(scratch, "ours.o"), Path(scratch, "clang.o")
        for program in chosen:
            words: Words = [*target.clang, "-w", "-ffp-contract=off", "-O2", *flags, *program.flags, "-c"]
            ours = measure([resparc, "cc", *words, program.driver, "-o", by_us], NO_CACHE).cpu
            theirs = measure([CLANG, *words, program.driver, "-o", by_clang], {}).cpu
            title = f"{program.name:8} cpu {ours:.2f} s (clang {theirs:.2f})"
            figures = code_ratios(title, outcome(target, by_us), outcome(target, by_clang))
            figures["speed of C++" if program.driver.suffix == ".cpp" else "speed of C"] = theirs / ours
            for name, value in figures.items():
                rows.setdefault(name, []).append(value)
    return {name: geometric_mean(values) for name, values in rows.items()}


def rust(resparc: Path) -> dict[str, float]:
    """A program with its standard library, as rustc's unoptimised IR, beside llc on rustc's optimised IR."""
    source, plain, optimized = HERE / "drivers/run_rust.rs", CORPUS / "rust-plain.ll", CORPUS / "rust-O2.ll"
    for ir in (plain, optimized):
        if not ir.exists():
            emit_rust_ir(source, ir, 2, runs_passes=ir == optimized)
    with tempfile.TemporaryDirectory() as scratch:
        by_us, by_llc = Path(scratch, "ours.o"), compile_ir(LLC, optimized, Path(scratch, "llc.o"))
        cpu = measure([resparc, "build", "-c", "--optimize", plain, "-o", by_us], NO_CACHE).cpu
        return code_ratios(f"rust     cpu {cpu:.2f} s", outcome(V9, by_us), outcome(V9, by_llc))


def code_ratios(title: str, ours: Outcome, theirs: Outcome) -> dict[str, float]:
    if ours.output != theirs.output:
        raise Failed(f"{title.split()[0]}: its output differs from that of LLVM's build")
    print(
        f"{title}  executed {ours.instructions:,} (LLVM {theirs.instructions:,})"
        f"  bytes {ours.code_bytes:,} (LLVM {theirs.code_bytes:,})",
        flush=True,
    )
    return {"executed": ours.instructions / theirs.instructions, "size": ours.code_bytes / theirs.code_bytes}
