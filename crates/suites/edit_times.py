"""How long a new `resparc cc` takes after an edit inside one function, beside `clang -c`."""

from __future__ import annotations

import re
import shutil
import tempfile
from pathlib import Path
from statistics import geometric_mean, median

from programs import V9, Program
from toolchain import CLANG, NO_CACHE, Failed, Words, measure

# Before a function's last statement, or else at the start of `main`.
SITE = re.compile(r"(?m)^(?=(?:\t| {2,4})return \w+;\n\})|(?<=^int main\(\) \{\n)")
EDITS, TRIES = 3, 30


def compare(resparc: Path, chosen: list[Program], flags: Words) -> dict[str, float]:
    """clang's wall time over ours."""
    rows: dict[str, list[float]] = {}
    for program in chosen:
        with tempfile.TemporaryDirectory() as scratch:
            changed, added, clang = seconds(resparc, program, flags, Path(scratch))
        print(
            f"{program.name:8} changed {changed:.2f} s, added {added:.2f} s (clang {clang:.2f})", flush=True
        )
        language = "C++" if program.driver.suffix == ".cpp" else "C"
        rows.setdefault(f"a changed line of {language}", []).append(clang / changed)
        rows.setdefault(f"an added line of {language}", []).append(clang / added)
    return {name: geometric_mean(values) for name, values in rows.items()}


def seconds(resparc: Path, program: Program, flags: Words, scratch: Path) -> tuple[float, float, float]:
    """After a line has changed, after one was added, and for clang."""
    # The copy comes first on the include path.
    copy = scratch / (program.library or program.driver.name)
    folders = [program.driver.parent, *(Path(flag.removeprefix("-I")) for flag in program.flags)]
    originals = (folder / copy.relative_to(scratch) for folder in folders)
    copy.parent.mkdir(exist_ok=True)
    shutil.copy(next(path for path in originals if path.exists()), copy)
    main, warm, cold = program.driver if program.library else copy, scratch / "warm.o", scratch / "cold.o"
    words: Words = [*V9.clang, "-w", "-O2", *flags, f"-I{scratch}", *program.flags, "-c", main, "-o"]

    def build(text: str) -> float:
        copy.write_text(text, errors="surrogateescape")
        wall = measure([resparc, "cc", *words, warm], {"RESPARC_CACHE_DIR": str(scratch / "cache")}).wall
        measure([resparc, "cc", *words, cold], NO_CACHE)
        if warm.read_bytes() != cold.read_bytes():
            raise Failed(f"{program.name}: the object after an edit differs from a cold build's")
        return wall

    text, changed, added = copy.read_text(errors="surrogateescape"), list[float](), list[float]()
    build(text)
    for turn in range(1, TRIES):
        sites = [site.start() for site in SITE.finditer(text)]
        site, before = sites[turn * 37 * len(sites) // 100 % len(sites)], warm.read_bytes()
        text = f"{text[:site]}{{ volatile int changed = {turn}; }}{text[site:]}"
        wall = build(text)
        # The preprocessor may have dropped that line.
        if warm.read_bytes() != before:
            changed.append(wall)
            text = f"{text[:site]}{{ volatile int added = {turn}; }}\n{text[site:]}"
            added.append(build(text))
        if len(changed) == EDITS:
            return median(changed), median(added), measure([CLANG, *words, cold], {}).wall
    raise Failed(f"{program.name}: the edits do not change its object")
