"""The benchmarks with `-g`: whether their DWARF is valid, and what it costs."""

from __future__ import annotations

import re
import tempfile
from pathlib import Path

from programs import V9, Program, middle
from toolchain import CORPUS, LLC, NO_CACHE, Failed, Words, compile_ir, emit_ir, llc_words, measure, run


def check(compiler: Words, program: Program) -> None:
    path = CORPUS / V9.name / f"programs/{program.name}-g.ll"
    ir = emit_ir(V9, program.driver, path, ["-O2", "-g", *program.flags])
    with tempfile.TemporaryDirectory() as scratch:
        code, edited, bare = (Path(scratch, name) for name in ("code.o", "edited.ll", "bare.ll"))
        run("strip", ["opt-22", "-strip-debug", "-S", ir, "-o", bare])
        without = instructions(compile_ir(compiler, bare, code))
        if instructions(compile_ir(compiler, ir, code)) != without:
            raise Failed(f"{program.name}: debug information changes its code")
        run(f"{program.name}: verify", ["llvm-dwarfdump-22", "--verify", "--quiet", code])

        cache = {"RESPARC_CACHE_DIR": str(Path(scratch, "cache"))}
        run("compile", llc_words(compiler, ir, code), env=cache)
        edited.write_text(re.sub(r"\bline: (\d+)", lambda line: f"line: {int(line[1]) + 1}", ir.read_text()))
        cold = middle([measure(llc_words(compiler, ir, code), NO_CACHE) for _ in range(3)])
        shifted = middle([measure(llc_words(compiler, edited, code), cache) for _ in range(3)])
        llc = measure(llc_words(LLC, ir, code), NO_CACHE)
    print(
        f"{program.name:8} valid; CPU cold {cold.cpu:.2f} s, {cold.megabytes:.0f} MB; lines shifted"
        f" {shifted.cpu:.2f} s  (llc -O2 {llc.cpu:.2f} s, {llc.megabytes:.0f} MB)",
        flush=True,
    )


def instructions(code: Path) -> str:
    return run("disassemble", ["llvm-objdump-22", "-dr", code]).stdout
