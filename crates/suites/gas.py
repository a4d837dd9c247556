"""The SPARC cases of GNU as's own tests: each must give the bytes and relocations that GNU as makes of it."""

from __future__ import annotations

import re
from itertools import zip_longest
from pathlib import Path

from sources import unpacked
from toolchain import NO_CACHE, Failed, run

# Why resparc differs on purpose, by case.
EXCUSED = {
    "call-relax": "`-relax` is an option of GNU as",
    "call-relax-aout": "`-relax` is an option of GNU as",
    "splet": "SPARClet's own instructions are not built",
    "splet-2": "SPARClet's own instructions are not built",
}

# Fujitsu's unfused multiply-adds, a form whose third operand GNU as puts into the opcode, and constants
# that it makes negative.
LEFT_OUT = re.compile(
    r"^\s*(fn?um(add|sub)[sd]\s|faligndata(\s*%f\d+,){3}|c[wx]b\w+\s+%..,\s*(1[6-9]|[23]\d),).*", re.MULTILINE
)


def contents(path: Path) -> list[str]:
    """The sections, with the hardware capabilities, and their relocations."""
    dump = run("objdump", ["sparc64-linux-gnu-objdump", "-sr", path]).stdout
    parts = re.split(r"\n+(?=Contents of|RELOCATION)", dump)[1:]
    kept = (part for part in parts if not re.match(r"Contents of section \.(note|comment)", part))
    return sorted(
        "\n".join(sorted(" ".join(line.split()) for line in part.splitlines() if line)) for part in kept
    )


def as_module(text: str) -> str:
    escaped = (re.sub(r'["\\]|[^ -~]', lambda it: f"\\{ord(it[0]):02X}", line) for line in text.split("\n"))
    return "".join(f'module asm "{line}"\n' for line in escaped)


def check(resparc: Path, source: Path, flags: list[str], scratch: Path) -> None:
    theirs, ours, module = scratch / "theirs.o", scratch / "ours.o", scratch / "a.ll"
    text = LEFT_OUT.sub("", source.read_text(encoding="latin-1"))
    (scratch / "a.s").write_text(text, encoding="latin-1")
    narrow = ["-32"] * any(flag in ("-Aleon", "-Av8") for flag in flags)
    run("as", ["sparc64-linux-gnu-as", *narrow, *flags, scratch / "a.s", "-o", theirs])
    _, _, _, _, width, *_ = header = theirs.read_bytes()[:20]
    is_v9 = header[19] != 2 or any(re.match(r"-A(v9|v8plus|sparc[v4-6])", flag) for flag in flags)
    module.write_text(as_module(text))
    machine = [f"-march={'sparc64' if width == 2 else 'sparc'}", f"-mcpu={'m8' if is_v9 else 'gr740'}"]
    model = f"-relocation-model={'pic' if 'PIC' in ''.join(flags) else 'static'}"
    run("resparc", [resparc, "llc", *machine, model, "-filetype=obj", module, "-o", ours], env=NO_CACHE)
    if contents(theirs) == contents(ours):
        return
    # One may have filled in what the other leaves to the linker, or named a section for a symbol in it.
    emulation = "-melf64_sparc" if width == 2 else "-melf32_sparc"
    for path in (theirs, ours):
        options = [emulation, "--unresolved-symbols=ignore-all", "--noinhibit-exec", "-znoexecstack"]
        run("ld", ["sparc64-linux-gnu-ld", *options, path, "-o", path.with_suffix("")])
    linked = contents(theirs.with_suffix("")), contents(ours.with_suffix(""))
    for expected, found in zip_longest(*linked, fillvalue=""):
        if expected != found:
            lines = sorted(set(expected.splitlines()) ^ set(found.splitlines()))
            raise Failed("differs: " + " | ".join(lines[:4]))


def run_all(resparc: Path, scratch: Path) -> None:
    folder = unpacked("binutils", "/usr/src/binutils/binutils-2*.tar.xz", "gas/testsuite/gas/sparc")
    passed, failed = 0, 0
    for case in sorted(folder.glob("*.d")):
        settings = dict(re.findall(r"^#(\w+): *(.*)", case.read_text(), re.MULTILINE))
        source = folder / settings.get("source", case.stem + ".s")
        if case.stem in EXCUSED or "error_output" in settings or "error" in settings:
            continue
        try:
            check(resparc, source, settings.get("as", "").split(), scratch)
            passed += 1
        except Failed as failure:
            print(f"FAIL {case.stem}: {failure}")
            failed += 1
    print(f"gas: {passed} passed, {failed} failed, {len(EXCUSED)} left out")
    if failed or not passed:
        raise Failed("resparc and GNU as differ")
