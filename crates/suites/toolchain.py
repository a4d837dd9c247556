"""The outside tools: clang, llc, the cross linker and QEMU, and where their results are kept."""

from __future__ import annotations

import os
import re
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
CORPUS = Path(os.environ.get("RESPARC_SUITES_DIR", Path.home() / ".cache/resparc-suites"))
SYSTEMS = HERE.parent.parent / "testdata/systems"
SYSROOT = "/usr/sparc64-linux-gnu"
CLANG = "clang-22"
LLC = ["llc-22"]
NO_CACHE = {"RESPARC_NO_CACHE": "1"}

Words = Sequence[str | Path]


@dataclass(frozen=True)
class Target:
    name: str
    clang: tuple[str, ...]
    gcc: tuple[str, ...]
    qemu: tuple[str, ...]


TARGETS = {
    "v9": Target("v9", ("--target=sparc64-linux-gnu",), (), ("qemu-sparc64", "-L", SYSROOT)),
    "v8": Target(
        "v8",
        ("--target=sparc-linux-gnu", "-mcpu=v8", "-mno-v8plus", "-idirafter", f"{SYSROOT}/include"),
        ("-m32", "-static"),
        ("qemu-sparc32plus",),
    ),
}


class Failed(Exception):
    """A step failed; the message names the step and gives the start of what it printed."""


def run(
    step: str, words: Words, timeout: float = 300, env: dict[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    try:
        done = subprocess.run(
            [str(word) for word in words],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
            env={**os.environ, **(env or {})},
        )
    except subprocess.TimeoutExpired:
        raise Failed(f"{step}: no answer in {timeout} s") from None
    except OSError as error:
        raise Failed(f"{step}: {error}") from None
    if done.returncode:
        raise Failed(
            f"{step}: exit {done.returncode}: {' '.join((done.stderr or done.stdout).split())[:400]}"
        )
    return done


def expect_output(source: Path, printed: str) -> None:
    """What the source's `// output:` comments say."""
    if printed.splitlines() != re.findall(r"^// output: (.*)", source.read_text(), re.MULTILINE):
        raise Failed(f"{source.name} printed:\n{printed}")


def links_to(resparc: Path, scratch: Path, *others: str) -> dict[str, str]:
    """The environment of a user who has made the links, and has an empty cache."""
    folder = scratch / "bin"
    folder.mkdir()
    for name in ("resparc-cc", "resparc-c++", *others):
        (folder / name).symlink_to(resparc)
    return {"PATH": f"{folder}:{os.environ['PATH']}", "RESPARC_CACHE_DIR": str(scratch / "cache")}


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float


def measure(words: Words, env: dict[str, str]) -> Cost:
    """One whole-process run. `time` reports the memory, since a forked child inherits this process's peak."""
    started, before = time.perf_counter(), os.times()
    done = run("compile", ["/usr/bin/time", "-f", "%M", *words], env=env)
    wall, after = time.perf_counter() - started, os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Cost(wall, max(cpu, 0.01), int(done.stderr.split()[-1]) / 1024)


def emit_ir(target: Target, source: Path, ir: Path, flags: Words) -> Path:
    if not ir.exists():
        ir.parent.mkdir(parents=True, exist_ok=True)
        run(
            "clang",
            [CLANG, *target.clang, "-w", "-ffp-contract=off", *flags, "-S", "-emit-llvm", source, "-o", ir],
        )
    return ir


def llc_words(compiler: Words, ir: Path, output: Path, level: str = "-O2") -> Words:
    kind = "asm" if output.suffix == ".s" else "obj"
    return [*compiler, level, "-relocation-model=pic", f"-filetype={kind}", ir, "-o", output]


def compile_ir(compiler: Words, ir: Path, output: Path) -> Path:
    output.unlink(missing_ok=True)
    if any(str(word).startswith("-mcpu=") for word in compiler):
        # A function's own processor would override the option.
        text, ir = ir.read_text(), output.with_name("any-processor" + ir.suffix)
        ir.write_text(re.sub(r' "target-cpu"="[^"]*"| @cpu\([^)]*\)', "", text))
    run("compile", llc_words(compiler, ir, output), timeout=120, env=NO_CACHE)
    return output


def gcc(target: Target, *words: str | Path, cxx: bool = False) -> None:
    run("gcc", [f"sparc64-linux-gnu-{'g++' if cxx else 'gcc'}", *target.gcc, "-w", *words])


def link(target: Target, inputs: Words, program: Path, cxx: bool = False) -> Path:
    gcc(target, *inputs, "-o", program, "-lm", "-Wl,--as-needed", "-latomic", cxx=cxx)
    return program


def execute(
    target: Target, program: Path, *qemu_flags: str, timeout: float = 20
) -> subprocess.CompletedProcess[str]:
    return run("run", ["prlimit", "--core=0", *target.qemu, *qemu_flags, program], timeout=timeout)
