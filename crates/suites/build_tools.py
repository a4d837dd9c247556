"""Builds small projects with Meson, CMake and sccache, as the manual says to."""

from __future__ import annotations

import json
import socket
import sys
from pathlib import Path

from toolchain import CORPUS, SYSTEMS, TARGETS, Failed, execute, expect_output, links_to, run

PROJECT = SYSTEMS / "tools"
CMAKE = "cmake>=3.28,<5"
CROSS_FILE = """[binaries]
c = 'resparc-cc'
ar = 'sparc64-linux-gnu-ar'

[host_machine]
system = 'linux'
cpu_family = 'sparc64'
cpu = 'sparc64'
endian = 'big'
"""


def expect_program(source: str, program: Path) -> None:
    expect_output(PROJECT / source, execute(TARGETS["v9"], program).stdout)


def meson(build: Path, env: dict[str, str]) -> None:
    cross_file = build.with_suffix(".ini")
    cross_file.write_text(CROSS_FILE)
    run("meson", ["meson", "setup", "--cross-file", cross_file, build, PROJECT], env=env)
    run("ninja", ["ninja", "-C", build], env=env)
    expect_program("in_c.c", build / "in_c")


def cmake(build: Path, env: dict[str, str]) -> None:
    """Debian's is too old to scan for modules."""
    tools = CORPUS / "cmake"
    if not (tools / "bin/cmake").exists():
        run("venv", [sys.executable, "-m", "venv", tools])
        run("pip", [tools / "bin/pip", "install", CMAKE])
    options = ["-GNinja", "-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_SYSTEM_PROCESSOR=sparc64"]
    run(
        "cmake",
        [tools / "bin/cmake", *options, "-S", PROJECT, "-B", build],
        env={**env, "CXX": "resparc-c++"},
    )
    run("ninja", ["ninja", "-C", build], env=env)
    expect_program("in_cxx.cpp", build / "in_cxx")


def sccache(build: Path, env: dict[str, str]) -> None:
    build.mkdir()
    env = {**env, "SCCACHE_DIR": str(build / "cache"), "SCCACHE_SERVER_PORT": str(free_port())}
    code = build / "in_c.o"
    try:
        for _ in range(2):
            code.unlink(missing_ok=True)
            run("sccache", ["sccache", "resparc-cc", "-O2", "-c", PROJECT / "in_c.c", "-o", code], env=env)
        figures = json.loads(
            run("sccache", ["sccache", "--show-stats", "--stats-format=json"], env=env).stdout
        )
    finally:
        run("sccache", ["sccache", "--stop-server"], env=env)
    if sum(figures["stats"]["cache_hits"]["counts"].values()) != 1:
        raise Failed("sccache: the second compile was no hit")
    run("link", ["resparc-cc", code, "-o", build / "in_c"], env=env)
    expect_program("in_c.c", build / "in_c")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def check(resparc: Path, scratch: Path) -> None:
    env = links_to(resparc, scratch, "resparc-clang-scan-deps")
    for tool in (meson, cmake, sccache):
        tool(scratch / tool.__name__, env)
        print(f"{tool.__name__}: the program runs", flush=True)
