"""The wall time of whole projects under their own build systems, beside clang and clang with ccache."""

from __future__ import annotations

import os
import shlex
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from projects import EDITS, JOBS, TARGET, Build, cache_in
from sources import crate, gcc_projects
from toolchain import CLANG, Words

# Each release of Lua, and the version of the crate that has it.
LUA = {"5.4.4": "544.0.1", "5.4.6": "546.0.2", "5.4.7": "547.0.0", "5.4.8": "548.1.2"}

LUA_MAKEFILE = """\
CFLAGS = -g -O2 -MMD -DLUA_USE_LINUX
all: $(patsubst %.c,%.o,$(wildcard *.c))
-include *.d
"""

# A project prepares each build, and then gives its title and its command.
Steps = Iterator[tuple[str, Words]]


def header_edits(header: Path, command: Words) -> Steps:
    for title, added in (("comment in a header", "/* Edited. */"), ("declaration in it", "int added(void);")):
        header.write_text(f"{header.read_text()}{added}\n")
        yield title, command


def libiberty(build: Build) -> Steps:
    shutil.copytree(gcc_projects(), build.source)
    build.run(build.source / "libiberty/configure", "--host=sparc64-linux-gnu", "CFLAGS=-g -O2")
    yield "cold", ["make", JOBS]
    EDITS["libiberty"].apply(build.source / "libiberty")
    yield "one line", ["make", JOBS]
    yield from header_edits(build.source / "include/ansidecl.h", ["make", JOBS])


def zlib(build: Build) -> Steps:
    shutil.copytree(gcc_projects() / "zlib", build.source)
    system = ["-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_SYSTEM_PROCESSOR=sparc64"]
    build.run("cmake", build.source, *system, "-DCMAKE_C_FLAGS=-g -O2")
    command = ["make", JOBS, "zlibstatic"]
    yield "cold", command
    EDITS["zlib"].apply(build.source)
    yield "one line", command
    yield from header_edits(build.source / "zlib.h", command)


def lua(build: Build) -> Steps:
    """As a checkout would, each release rewrites only the files that differ."""
    (build.folder / "Makefile").write_text(LUA_MAKEFILE)
    for step, (release, version) in enumerate(LUA.items()):
        for file in (crate("lua-src", version) / f"lua-{release}").glob("*.[ch]"):
            copy = build.folder / file.name
            if not copy.exists() or copy.read_bytes() != file.read_bytes():
                copy.write_bytes(file.read_bytes())
        yield f"to {release}" if step else f"cold, {release}", ["make", JOBS]
    yield from header_edits(build.folder / "lua.h", ["make", JOBS])


PROJECTS: dict[str, Callable[[Build], Steps]] = {"libiberty": libiberty, "zlib": zlib, "lua": lua}


def seconds(compiler: Words, name: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as temporary:
        scratch, times = Path(temporary), {}
        script = scratch / "compiler"
        script.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, compiler))} "$@"\n')
        script.chmod(0o755)
        caches = {"CCACHE_DIR": str(scratch / "ccache"), **cache_in(scratch)}
        build = Build(scratch / "source", scratch / "build", {"CC": str(script), **caches})
        build.folder.mkdir()
        for title, command in PROJECTS[name](build):
            # ccache does not trust a file from the second in which it runs.
            time.sleep(1.1)
            started = time.perf_counter()
            build.run(*command)
            times[title] = time.perf_counter() - started
        return times


def compare(resparc: Path, name: str) -> None:
    clang = [CLANG, *TARGET.clang]
    compilers: dict[str, Words] = {
        "resparc": [resparc, "cc"],
        "clang": clang,
        "ccache clang": ["ccache", *clang],
    }
    columns = {title: seconds(compiler, name) for title, compiler in compilers.items()}
    print(f"{f'seconds on {os.cpu_count()} cores':24}", *(f"{title:>13}" for title in columns))
    for step in columns["resparc"]:
        print(f"{step:24}", *(f"{times[step]:13.2f}" for times in columns.values()), flush=True)
