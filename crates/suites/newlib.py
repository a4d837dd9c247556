"""Builds newlib for a LEON3 from Debian's source, and boots a program that uses it."""

from __future__ import annotations

import os
from pathlib import Path

from sources import unpacked
from toolchain import SYSTEMS, expect_output, links_to, run

COMPILER = "sparc-elf-gcc"
# newlib 3.3 predates clang's refusal of old C.
LENIENT = [
    f"-Wno-error={name}" for name in ("implicit-function-declaration", "implicit-int", "int-conversion")
]
BOARD = [
    "qemu-system-sparc",
    "-M",
    "leon3_generic",
    "-display",
    "none",
    "-monitor",
    "none",
    "-serial",
    "stdio",
]


def check(resparc: Path, scratch: Path, flags: list[str]) -> None:
    source = unpacked("newlib", "/usr/src/newlib/newlib-*.tar.xz")
    env = {**links_to(resparc, scratch, COMPILER), "RESPARC_LINKER": "sparc64-linux-gnu-gcc"}
    build, machine = scratch / "build", ["-mcpu=leon3", "-O2", "-nostdlibinc", *flags]
    build.mkdir()
    tools = [
        f"{tool.upper()}_FOR_TARGET=sparc64-linux-gnu-{tool}" for tool in ("ar", "as", "ranlib", "readelf")
    ]
    options = [
        "--target=sparc-elf",
        f"--prefix={scratch}",
        "--disable-multilib",
        "--enable-newlib-io-long-long",
    ]
    variables = [f"CC_FOR_TARGET={COMPILER}", f"CFLAGS_FOR_TARGET={' '.join(machine + LENIENT)}", *tools]
    run("configure", ["env", "-C", build, source / "configure", *options, *variables], env=env)
    for goal in ("all", "install"):
        run("make", ["make", "-s", f"-j{os.cpu_count()}", "-C", build, f"{goal}-target-newlib"], 3600, env)

    example, root, program = SYSTEMS.parent / "examples/leon3", scratch / "sparc-elf", scratch / "a.out"
    files = [example / name for name in ("ram.ld", "start.c", "console.c", "with_newlib.c")]
    library = ["-isystem", f"{root}/include", "-nostdlib", f"-L{root}/lib", "-lm", "-lc"]
    run("link", [COMPILER, *machine, "-T", *files, *library, "-o", program], env=env)
    expect_output(files[-1], run("boot", [*BOARD, "-kernel", program], 60).stdout)
    print("newlib: the program runs on a LEON3, built with", *machine)
