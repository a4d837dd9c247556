"""How long a new process takes to build a program again from the cache."""

from __future__ import annotations

import re
import tempfile
from pathlib import Path
from statistics import median

from programs import V9, Program
from toolchain import LLC, Failed, Words, compile_ir, emit_ir, llc_words, measure

ROUNDS = 3

# Put before all else, its strings, attributes and metadata take the first numbers, and clang shifts the rest.
PROLOGUE = (
    'void mark(const char *);\n__attribute__((cold)) void prologue(short *p) { mark(*p ? "on" : "off"); }\n'
)


def versions(program: Program, scratch: Path) -> dict[str, str]:
    """The program's IR, in the order in which it is built."""
    original = program.ir().read_text()
    header = scratch / "prologue.h"
    header.write_text(PROLOGUE)
    shifted = emit_ir(
        V9, program.driver, scratch / "shifted.ll", ["-O2", *program.flags, "-include", str(header)]
    )
    return {
        "first": original,
        "unchanged": original,
        "one_function": re.sub(r"(= add nsw i32 %\d+), 1\n", r"\1, 77\n", original, count=1),
        "renumbered": shifted.read_text(),
    }


def speed(compiler: Words, program: Program) -> dict[str, float]:
    """Each figure is the wall time of llc -O2 over ours."""
    figures = {}
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        ir, code = scratch / "program.ll", scratch / "program.o"
        llc = measure(llc_words(LLC, program.ir(), code), {}).wall
        for name, text in versions(program, scratch).items():
            ir.write_text(text)
            cold, walls = compile_ir(compiler, ir, code).read_bytes(), []
            for turn in range(ROUNDS):
                cache = {"RESPARC_CACHE_DIR": f"{scratch}/cache{turn}", "RESPARC_NO_CACHE": "0"}
                walls.append(measure(llc_words(compiler, ir, code), cache).wall)
                if code.read_bytes() != cold:
                    raise Failed(f"{program.name}, {name}: the object is not a cold build's")
            print(
                f"{program.name:8} {name:12} {median(walls) * 1000:5.0f} ms  (llc -O2 {llc:.2f} s)",
                flush=True,
            )
            figures[name] = llc / median(walls)
    return figures
