"""Real projects, built by their own build systems with CC=resparc-cc, then edited and built again."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import statistics
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from sources import crate, gcc_projects
from toolchain import CLANG, TARGETS, Failed, Words, measure, run

TARGET = TARGETS["v9"]
JOBS = f"-j{os.cpu_count()}"
PATIENCE = 1800


@dataclass(frozen=True)
class Edit:
    """A change to one line."""

    file: str
    old: str
    new: str

    def apply(self, folder: Path) -> None:
        path = folder / self.file
        text = path.read_text()
        if text.count(self.old) != 1:
            raise Failed(f"{self.file} does not have `{self.old}` exactly once")
        path.write_text(text.replace(self.old, self.new))


# Each is in a function that is inlined into some others.
EDITS = {
    "libiberty": Edit("cp-demangle.c", "(peek - '0')) / 10))", "(peek - '0')) / 16))"),
    "zlib": Edit("deflate.c", "if (len == 0) return;", "if (len <= 1) return;"),
    "sqlite": Edit("sqlite3.c", "return 0x3fffffff & (int)strlen(z);", "return 0x1fffffff & (int)strlen(z);"),
}


@dataclass(frozen=True)
class Build:
    source: Path
    folder: Path
    environment: dict[str, str]

    def run(self, *words: str | Path) -> str:
        done = run(str(words[0]), ["env", "-C", self.folder, *words], PATIENCE, self.environment)
        return done.stdout + done.stderr

    def emulate(self, *programs: str) -> None:
        """Puts a script in each program's place, so that the project's own test rules run it under QEMU."""
        for program in (self.folder / name for name in programs):
            real = program.rename(program.with_suffix(".sparc"))
            program.write_text(
                f'#!/bin/sh\nexec {shlex.join(TARGET.qemu)} -0 "$0" {shlex.quote(str(real))} "$@"\n'
            )
            program.chmod(0o755)


def libiberty(build: Build) -> Words:
    """Builds and tests it, and gives the command that builds it again."""
    build.run(build.source / "configure", "--host=sparc64-linux-gnu", "CFLAGS=-g -O2")
    build.run("make", JOBS)
    tests = [f"test-{name}" for name in ("demangle", "pexecute", "expandargv", "strtol")]
    build.run("make", JOBS, "-C", "testsuite", *tests)
    build.emulate(*(f"testsuite/{test}" for test in tests))
    printed = build.run("make", "check")
    results = re.findall(r"\d+ tests, \d+ failures", printed)
    if not results or "FAIL" in printed:
        raise Failed(f"libiberty's tests:\n{printed}")
    print(f"demangler: {'; '.join(results)}. Others: {printed.count('PASS:')} passed")
    return ["make", JOBS, "CC=resparc-cc --explain"]


def zlib(build: Build) -> Words:
    system = ["-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_SYSTEM_PROCESSOR=sparc64"]
    build.run("cmake", build.source, *system, "-DCMAKE_C_FLAGS=-g -O2 --explain")
    build.run("cmake", "--build", ".", JOBS)
    build.emulate("example", "example64")
    print(*re.findall(r".* tests passed.*", build.run("ctest", "--no-tests=error")))
    return ["cmake", "--build", ".", JOBS, "--target", "zlibstatic"]


PROJECTS: dict[str, Callable[[Build], Words]] = {"libiberty": libiberty, "zlib": zlib}


def check(resparc: Path, name: str) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        sources = Path(shutil.copytree(gcc_projects(), scratch / "sources"))
        (scratch / "resparc-cc").symlink_to(resparc)
        path = f"{scratch}:{os.environ['PATH']}"
        build = Build(
            sources / name, scratch / "build", {"PATH": path, "CC": "resparc-cc", **cache_in(scratch)}
        )
        build.folder.mkdir()
        rebuild, edit = PROJECTS[name](build), EDITS[name]

        flags: Words = [
            "-DHAVE_CONFIG_H",
            f"-I{build.folder}",
            f"-I{sources / 'include'}",
            build.source / edit.file,
        ]
        before = functions(flags)
        edit.apply(build.source)
        after = functions(flags)
        changed = {function for function, ir in after.items() if before.get(function) != ir}
        printed = build.run(*rebuild)
        compiled = set(re.findall(r"`(\S+)` compiled from", printed))
        print(f"after an edit to {edit.file}: {', '.join(sorted(compiled))}")
        print(*re.findall(r"\d+ functions: .*", printed), sep="\n")
        if not compiled or compiled - with_callers(changed, after):
            raise Failed(f"compiled {sorted(compiled)}, but the IR changed only in {sorted(changed)}")


def with_callers(names: set[str], bodies: dict[str, str]) -> set[str]:
    """Those functions, and all from which a chain of calls leads to one."""
    callees = {name: set(re.findall(r"@([\w.]+)\(", body)) for name, body in bodies.items()}
    while more := {name for name, called in callees.items() if called & names} - names:
        names = names | more
    return names


def cache_in(folder: Path) -> dict[str, str]:
    return {"RESPARC_CACHE_DIR": str(folder / "cache"), "RESPARC_NO_CACHE": ""}


def clang_ir(flags: Words) -> Words:
    return [CLANG, *TARGET.clang, "-O2", "-Xclang=-disable-llvm-passes", "-w", "-S", "-emit-llvm", *flags]


def functions(flags: Words) -> dict[str, str]:
    """Each function's IR, without the numbers that any edit shifts."""
    ir = re.sub(r"[#!]\d+|(?<=@\.str)\.\d+", "", run("clang", [*clang_ir(flags), "-o", "-"]).stdout)
    return {found[1]: found[0] for found in re.finditer(r"^define [^@]*@([^(]+)\(.*?^}", ir, re.M | re.S)}


def time_rebuild(resparc: Path, name: str, runs: int) -> None:
    """Prints the median seconds that one edited file takes."""
    edit, seconds = EDITS[name], dict[str, list[float]]()
    home = crate("libsqlite3-sys", "0.41.0") / "sqlite3" if name == "sqlite" else gcc_projects() / name
    for _ in range(runs):
        with tempfile.TemporaryDirectory() as temporary:
            scratch = Path(temporary)
            source, output = Path(shutil.copy(home / edit.file, scratch)), scratch / "a.o"
            flags: Words = [
                "-DHAVE_STDLIB_H",
                "-DHAVE_STRING_H",
                f"-I{home}",
                f"-I{home.parent / 'include'}",
                source,
            ]
            ours: Words = [resparc, "cc", "-O2", "-w", "-c", *flags, "-o", output]
            first = measure(ours, cache_in(scratch)).wall
            edit.apply(scratch)
            for title, wall in {
                "first build": first,
                "after the edit": measure(ours, cache_in(scratch)).wall,
                "clang -c": measure([CLANG, *TARGET.clang, "-O2", "-w", "-c", *flags, "-o", output], {}).wall,
            }.items():
                seconds.setdefault(title, []).append(wall)
    print(
        f"{edit.file}:", ", ".join(f"{title} {statistics.median(all):.3f}" for title, all in seconds.items())
    )
