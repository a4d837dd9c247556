"""Seeds for the targets in crates/fuzz, made from the project's own test programs."""

from __future__ import annotations

import re
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from hashlib import sha1
from pathlib import Path

from toolchain import CLANG, HERE, NO_CACHE, TARGETS, Failed, Words, run

# Small inputs run fastest, and their mutants are the likeliest to stay valid.
MOST_BYTES = 4000

# IR as the optimiser gets it.
RAW = ("-Xclang", "-disable-llvm-passes")

# What would tie a function to one machine, or only takes up room.
NEEDLESS = re.compile(r'^(?:target |source_filename|;).*\n|"target-(?:cpu|features)"="[^"]*"', re.MULTILINE)


def write_seeds(resparc: Path, folder: Path) -> None:
    """A folder for each target. An input's last byte chooses the options, and 0xFF starts an edit."""
    with ThreadPoolExecutor() as pool:
        split = [text for texts in pool.map(functions, files("*.c")) for text in texts]
        raw = [text for texts in pool.map(partial(functions, flags=RAW), files("*.c")) for text in texts]
        printed = [text for text in pool.map(partial(as_rtl, resparc), split[::3]) if text]
    llvm = split + [path.read_text() for path in files("*.ll")]
    rtl = printed + [path.read_text() for path in files("*.rtl")]
    seeds = {
        "llvm_parser": (llvm, b""),
        "rtl_parser": (rtl, b""),
        "lowering": (llvm + rtl, b"\0"),
        "pipeline": (llvm + rtl, b"\0"),
        "edits": (llvm + rtl, b"\0\xff\x03\x04\0\0 "),
        "optimizer": (raw + rtl + llvm[::3], b"\x80"),
        "c_outline": ([path.read_text()[: MOST_BYTES - 1] for path in files("*.c") + files("*.h")], b""),
        "assembler": ([path.read_text() for path in files("*.s")] + list(templates(llvm)), b"\0"),
    }
    optimized = [(target, (raw + (llvm + rtl)[::3], b"\x80")) for target in ("lowering", "pipeline")]
    optimized += [("edits", (raw[::3], b"\x80" + seeds["edits"][1][1:]))]
    for target, (texts, ending) in [*seeds.items(), *optimized]:
        (folder / target).mkdir(parents=True, exist_ok=True)
        for seed in (text.encode() + ending for text in texts if len(text) < MOST_BYTES):
            (folder / target / sha1(seed).hexdigest()).write_bytes(seed)


def files(pattern: str) -> list[Path]:
    return sorted((HERE.parents[1] / "testdata").rglob(pattern))


def functions(source: Path, flags: Words = ()) -> list[str]:
    """Each function of a C file, as a module of its own. Files that need more options give none."""
    texts = []
    with tempfile.TemporaryDirectory() as scratch, suppress(Failed):
        ir = Path(scratch, "whole.ll")
        run("clang", [CLANG, *TARGETS["v9"].clang, "-O1", *flags, "-w", "-S", "-emit-llvm", source, "-o", ir])
        for name in re.findall(r"^define .*?@(\w+)\(", ir.read_text(), re.MULTILINE)[:24]:
            text = run("extract", ["llvm-extract-22", "-S", f"--func={name}", ir]).stdout
            texts.append(NEEDLESS.sub("", text))
    return texts


def as_rtl(resparc: Path, text: str) -> str | None:
    with tempfile.NamedTemporaryFile("w", suffix=".ll") as ir, suppress(Failed):
        print(text, file=ir, flush=True)
        return run("show", [resparc, "show", "--stage", "rtl", ir.name], env=NO_CACHE).stdout
    return None


def templates(modules: list[str]) -> Iterator[str]:
    for text in modules:
        statements = re.findall(r'(?<!module) asm (?:\w+ )*"([^"]*)"', text)
        module = "\n".join(re.findall(r'^module asm "([^"]*)"', text, re.MULTILINE))
        for template in (*statements, module):
            yield re.sub(r"\\([0-9A-F]{2})", lambda escape: chr(int(escape[1], 16)), template)


if __name__ == "__main__":
    write_seeds(*map(Path, sys.argv[1:]))
