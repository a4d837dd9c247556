"""Programs without a floating-point unit. Debian's libraries all use one, so resparc builds the routines."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path

from sources import soft_float_sources
from toolchain import HERE, NO_CACHE, SYSROOT, Target, Words, run

FLOAT = re.compile(r"\b(half|float|double|fp128)\b")


def library(resparc: Path, target: Target, flags: Words, folder: Path) -> Path:
    """libgcc's soft-fp, without the formats that the target lacks."""
    root, archive = soft_float_sources(), folder / "libsoft.a"
    lacking = "xf|hf" if target.name == "v9" else "xf|hf|ti"
    sources = [path for path in root.glob("libgcc/soft-fp/*.c") if not re.search(lacking, path.stem)]
    options = [
        *target.clang,
        *flags,
        "-O2",
        "-w",
        "--verify",
        f"-I{HERE / 'drivers'}",
        f"-I{root / 'include'}",
    ]
    run("soft-fp", ["env", "-C", folder, resparc, "cc", *options, "-c", *sources], env=NO_CACHE)
    run("ar", ["sparc64-linux-gnu-ar", "rcs", archive, *folder.glob("*.o")])
    return archive


def meets_hard_floats(ir: Path, code: Path) -> bool:
    """Whether a float goes to or comes from a library: in a call of the program's, or of an intrinsic's."""
    text = ir.read_text()
    outside = set(re.findall(r"^declare .*?@(?!llvm\.)([\w.]+)\(", text, re.MULTILINE))
    uses = (line for line in text.splitlines() if line.startswith("declare") or " call " in line)
    if any(FLOAT.search(line) and outside.intersection(re.findall(r"@([\w.]+)\(", line)) for line in uses):
        return True
    needed = symbols(code, "--undefined-only")
    return any(name in maths_library() or name.startswith("__powi") for name in needed)


@cache
def maths_library() -> set[str]:
    return symbols(Path(SYSROOT, "lib/libm.so.6"), "--dynamic", "--defined-only")


def symbols(path: Path, *options: str) -> set[str]:
    listing = run("nm", ["sparc64-linux-gnu-nm", "--just-symbols", *options, path]).stdout
    return {name.split("@")[0] for name in listing.split()}
