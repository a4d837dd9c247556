"""Outside test suites. A case counts only where its IR passes through llc, so a failure is the back end's."""

from __future__ import annotations

import hashlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import generators
import soft_float
from sources import emit_rust_ir, gcc_tests
from toolchain import (
    CORPUS,
    HERE,
    LLC,
    NO_CACHE,
    TARGETS,
    Failed,
    Target,
    Words,
    compile_ir,
    emit_ir,
    execute,
    gcc,
    link,
    run,
)

OLD_C = (
    "-std=gnu89",
    "-fcommon",
    "-fwrapv",
    "-Wno-int-conversion",
    "-Wno-incompatible-pointer-types",
    "-Wno-incompatible-function-pointer-types",
    "-Wno-return-type",
    "-Wno-return-mismatch",
)


@dataclass(frozen=True)
class Case:
    name: str
    source: Path
    flags: tuple[str, ...]
    built_by_gcc: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Route:
    """How a case becomes a program."""

    suffix: str = ".o"
    through_rtl: bool = False
    # The routines that stand in for a floating-point unit.
    soft_floats: Path | None = None
    # A folder for copies of the code.
    keep: Path | None = None


class Unsuitable(Exception):
    """The case cannot pass by this route, whatever the back end does."""


# These pass through llc by chance. docs/testing.md gives the reasons.
CHANCY = {"torture/921202-1-O2", "torture/alloca-1-O0", "torture/return-addr-O0", "torture/return-addr-O2"}


def runnable(folder: Path, pattern: str) -> list[Path]:
    return [
        path
        for path in sorted(folder.glob(pattern))
        if re.search(r"dg-do\s+run", path.read_text(errors="replace"))
    ]


def torture() -> Iterator[Case]:
    folder = gcc_tests("gcc.c-torture/execute")
    for source in sorted([*folder.glob("*.c"), *folder.glob("ieee/*.c")]):
        name = str(source.relative_to(folder).with_suffix("")).replace("/", "-")
        for level in ("-O0", "-O2"):
            yield Case(f"torture/{name}{level}", source, (*OLD_C, level))


def abi() -> Iterator[Case]:
    """Caller and callee in two files: one is compiled by the back end under test, the other by GCC."""
    for main in sorted(gcc_tests("gcc.dg/compat").glob("*_main.c")):
        stem = main.name.removesuffix("_main.c")
        for ours, theirs in (("x", "y"), ("y", "x")):
            others = (main, main.with_name(f"{stem}_{theirs}.c"))
            yield Case(f"abi/{stem}_{ours}", main.with_name(f"{stem}_{ours}.c"), (*OLD_C, "-O2"), others)


def exceptions() -> Iterator[Case]:
    for source in runnable(gcc_tests("g++.dg/eh"), "*.C"):
        for level in ("-O0", "-O2"):
            yield Case(f"exceptions/{source.stem}{level}", source, ("-std=gnu++14", level))


def csmith(seeds: range) -> Iterator[Case]:
    folder = CORPUS / "csmith"
    folder.mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        source = folder / f"{seed}.c"
        if not source.exists():
            run(
                "csmith",
                ["env", "-C", folder, "csmith", "--no-packed-struct", "--seed", str(seed), "-o", source],
            )
        level = ("-O0", "-O1", "-O2")[seed % 3]
        yield Case(f"csmith/{seed}{level}", source, ("-I/usr/include/csmith", *OLD_C[2:], level))


def generated(name: str, seeds: range) -> Iterator[Case]:
    """The text's digest is in each name, so that nothing that is kept outlives a change to its generator."""
    folder = CORPUS / name
    folder.mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        text = generators.text(name, seed)
        stem = f"{seed}-{hashlib.sha256(text.encode()).hexdigest()[:8]}"
        source = folder / (stem + generators.GENERATORS[name][1])
        if not source.exists():
            source.write_text(text)
        yield Case(f"{name}/{stem}-O2", source, ("-O2",))


def rust() -> Iterator[Case]:
    source = HERE / "drivers/run_rust.rs"
    for level in (1, 3):
        case = Case(f"rust/{source.stem}-O{level}", source, ())
        if not (ir := ir_path(TARGETS["v9"], case)).exists():
            emit_rust_ir(source, ir, level)
        yield case


def ir_path(target: Target, case: Case) -> Path:
    return CORPUS / target.name / f"{case.name}.ll"


def as_rtl(resparc: str | Path, ir: Path, output: Path) -> Path:
    shown = run("show", [resparc, "show", "--stage=rtl", "--relocation-model=pic", ir], env=NO_CACHE)
    output.write_text(shown.stdout)
    return output


def output_of(compiler: Words, target: Target, case: Case, route: Route, timeout: float) -> str:
    ir = emit_ir(target, case.source, ir_path(target, case), case.flags)
    others = [ir.with_name(f"{source.stem}.gcc.o") for source in case.built_by_gcc]
    with tempfile.TemporaryDirectory() as scratch:
        for source, built in zip(case.built_by_gcc, others, strict=True):
            if not built.exists():
                partial = built.with_suffix(f".{Path(scratch).name}")
                gcc(target, "-O1", "-fcommon", "-c", source, "-o", partial)
                partial.replace(built)
        text = as_rtl(compiler[0], ir, Path(scratch, "case.rtl")) if route.through_rtl else ir
        code = compile_ir(compiler, text, Path(scratch, "case" + route.suffix))
        return link_and_run(target, case, route, [code, *others], timeout)


def output_from_source(resparc: Path, flags: Words, target: Target, case: Case, route: Route) -> str:
    """The level in `flags` overrides the case's own."""
    with tempfile.TemporaryDirectory() as scratch:
        code = Path(scratch, "case.o")
        options = [*target.clang, "-w", "-ffp-contract=off", *case.flags, *flags, "--verify"]
        run("compile", [resparc, "cc", *options, "-c", case.source, "-o", code], env=NO_CACHE)
        return link_and_run(target, case, route, [code], 60)


def link_and_run(target: Target, case: Case, route: Route, inputs: list[Path], timeout: float) -> str:
    """The first input is the code under test, in a folder of its own."""
    code = inputs[0]
    if route.keep:
        shutil.copy(code, route.keep / (case.name.replace("/", "-") + code.suffix))
    if code.suffix == ".o" and (target.name == "v8" or route.soft_floats):
        listing = run("objdump", ["sparc64-linux-gnu-objdump", "-d", code]).stdout
        if target.name == "v8" and "\tunknown" in listing:
            raise Failed("the object holds an instruction that its kind of processor lacks")
        if route.soft_floats and re.search(r"%f\d", listing):
            raise Failed("the object uses a floating-point register")
    if route.soft_floats:
        if len(inputs) > 1 or soft_float.meets_hard_floats(ir_path(target, case), code):
            raise Unsuitable
        inputs = [code, route.soft_floats]
    program = link(target, ["-Wa,-Av9d", *inputs], code.with_name("case"), cxx=case.source.suffix != ".c")
    return execute(target, program, timeout=timeout).stdout


def whole_programs(cases: list[Case]) -> list[Case]:
    """One for each C or C++ program that stands alone."""
    alone = [case for case in cases if case.source.suffix != ".rs" and not case.built_by_gcc]
    return list({case.source: case for case in reversed(alone)}.values())[::-1]


def expected_from_source(target: Target, case: Case) -> str | None:
    """A program can tell that it is optimised, so it counts only if it prints the same at `-O0` and `-O2`."""
    stem = case.name.removesuffix(case.flags[-1])
    levels = [case.flags[-1]] if case.name.startswith("csmith/") or is_generated(case) else ["-O0", "-O2"]
    twins = [replace(case, name=stem + level, flags=(*case.flags[:-1], level)) for level in levels]
    outputs = {expected_output(target, twin) for twin in twins}
    return outputs.pop() if len(outputs) == 1 else None


def is_generated(case: Case) -> bool:
    return case.name.split("/")[0] in generators.GENERATORS


def output_of_gcc(target: Target, case: Case, flags: Words, timeout: float) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        program = link(target, [*flags, case.source], Path(scratch, "case"), cxx=case.source.suffix != ".c")
        return execute(target, program, timeout=timeout).stdout


def second_opinion(target: Target, case: Case, timeout: float) -> str:
    """GCC's build where the output is a checksum; otherwise llc again, to weed out addresses and times."""
    if not case.name.startswith("csmith/"):
        return output_of([*LLC, "--regalloc=basic"], target, case, Route(), timeout)
    return output_of_gcc(target, case, [case.flags[0]], timeout)


def expected_output(target: Target, case: Case) -> str | None:
    """What the case prints through llc; None where it fails there or a second opinion differs."""
    if case.name in CHANCY:
        return None
    record = ir_path(target, case).with_suffix(".expected")
    record.parent.mkdir(parents=True, exist_ok=True)
    if not record.exists() and is_generated(case):
        # Our own programs have no excuse, so none is skipped.
        record.write_text(json.dumps(output_of_gcc(target, case, [], 60)))
    elif not record.exists():
        patience = 20 if case.source.suffix == ".rs" else 2
        try:
            output: str | None = output_of(LLC, target, case, Route(), timeout=patience)
            if output and output != second_opinion(target, case, 3 * patience):
                output = None
        except Failed:
            output = None
        record.write_text(json.dumps(output))
    recorded: str | None = json.loads(record.read_text())
    return recorded


def check(target: Target, cases: list[Case], output: Callable[[Case], str], from_source: bool) -> bool:
    def verdict(case: Case) -> str | None:
        expected = (expected_from_source if from_source else expected_output)(target, case)
        if expected is None:
            return None
        try:
            problem = "" if output(case) == expected else "wrong output"
        except Unsuitable:
            return None
        except Failed as failure:
            problem = str(failure)
        if problem:
            print(f"FAIL {case.source if from_source else ir_path(target, case)}: {problem}", flush=True)
        return problem

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        verdicts = list(pool.map(verdict, cases))
    passed, skipped = verdicts.count(""), verdicts.count(None)
    failed = len(verdicts) - passed - skipped
    print(f"{passed} passed, {failed} failed, {skipped} skipped")
    return passed > 0 and failed == 0
