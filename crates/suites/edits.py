"""Edits real C and C++ at random. Each build from the cache must give just what a cold one does."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from random import Random

from mutations import mutate
from sources import crate, gcc_projects, portable_headers
from toolchain import CORPUS, HERE, NO_CACHE, Failed

EDITS_PER_SEED = 25

OPTIONS = [
    "-O2 -g -Wall",
    "-O2 -w",
    "-O0 -g -Wall -Wextra",
    "-Os -g -fPIC -w -ffunction-sections -fdata-sections",
    "-Og -g -gdwarf-4 -ffile-prefix-map={folder}=/src -fdiagnostics-color",
    "-O1 -Wall -Wextra -D_FORTIFY_SOURCE=2 -fcommon",
]

EXPLANATION = re.compile(r"(?m)^(?:main\.\w+: (?:`|clang).*|[\d,]+ functions?: .*)\n")


@dataclass(frozen=True)
class Subject:
    """The first file is the main one. It and the others are copied, and take the edits."""

    files: tuple[Path, ...]
    options: tuple[str, ...] = ()


def subjects() -> dict[str, Subject]:
    drivers, gcc, stb = HERE / "drivers", gcc_projects(), Path("/usr/include/stb")
    libiberty = (
        "-DHAVE_STDLIB_H",
        "-DHAVE_STRING_H",
        "-DSTDC_HEADERS",
        f"-I{gcc}/libiberty",
        f"-I{gcc}/include",
    )
    sqlite, duktape = crate("libsqlite3-sys", "0.41.0") / "sqlite3", Path("/usr/share/duktape")
    return {
        "demangle": Subject((gcc / "libiberty/cp-demangle.c", gcc / "include/demangle.h"), libiberty),
        "image": Subject((stb / "stb_image.h",), ("-DSTB_IMAGE_IMPLEMENTATION",)),
        "truetype": Subject((stb / "stb_truetype.h",), ("-DSTB_TRUETYPE_IMPLEMENTATION",)),
        "vorbis": Subject((stb / "stb_vorbis.h",)),
        "words": Subject((drivers / "words.cpp", drivers / "words.h")),
        "duktape": Subject((duktape / "duktape.c", duktape / "duktape.h", duktape / "duk_config.h")),
        "json": Subject((drivers / "run_json.cpp",), (f"-I{portable_headers()}",)),
        "sqlite": Subject((drivers / "run_sqlite.c", sqlite / "sqlite3.c")),
    }


# The large ones come up less often.
ROTATION = ["demangle", "image", "truetype", "vorbis", "words"] * 4 + ["duktape", "json", "sqlite"]


@dataclass(frozen=True)
class Build:
    status: int
    messages: str
    rule: bytes | None
    object: bytes | None


def build(resparc: Path, folder: Path, words: list[str], environment: dict[str, str]) -> tuple[Build, str]:
    """Also gives what `--explain` says of the front end."""
    outputs = [folder / "main.d", folder / "main.o"]
    for output in outputs:
        output.unlink(missing_ok=True)
    done = subprocess.run(
        [resparc, "cc", "--explain", "-MD", "-c", *words],
        cwd=folder,
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        errors="surrogateescape",
    )
    rule, code = (output.read_bytes() if output.exists() else None for output in outputs)
    work = re.search(r"(?m)^main\.\w+: (clang .*)", done.stderr)
    summary = re.sub(r"\d+ of its \d+|`\w+` changed", "some", work[1]) if work else "it does not compile"
    return Build(done.returncode, EXPLANATION.sub("", done.stderr), rule, code), summary


def follow(resparc: Path, seed: int, count: int, folder: Path) -> Counter[str]:
    random, name = Random(seed), ROTATION[seed % len(ROTATION)]
    subject = subjects()[name]
    main = folder / ("main.cpp" if subject.files[0].suffix == ".cpp" else "main.c")
    paths = [main, *(folder / file.name for file in subject.files[1:])]
    texts = [file.read_text(errors="surrogateescape") for file in subject.files]
    options = OPTIONS[seed % len(OPTIONS)].format(folder=folder).split()
    words = [*options, "-I.", *subject.options, main.name]
    warm = {"RESPARC_CACHE_DIR": str(folder / "cache"), "RESPARC_NO_CACHE": ""}

    history, tally, kind = [texts], Counter[str](), "none"
    for step in range(count + 1):
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text, errors="surrogateescape")
        (built, work), (cold, _) = (build(resparc, folder, words, it) for it in (warm, NO_CACHE))
        tally[work] += step > 0
        if built != cold:
            kept = CORPUS / f"edits/{seed}"
            shutil.copytree(folder, kept, dirs_exist_ok=True)
            for path, text in zip(paths, history[-1], strict=True):
                (kept / f"{path.name}.before").write_text(text, errors="surrogateescape")
            parts = [part for part, value in vars(built).items() if value != getattr(cold, part)]
            raise Failed(
                f"seed {seed}, {name}, edit {step} ({kind}; {work}): {parts} differ. See {kept}: {words}"
            )
        if built.status == 0:
            history.append(texts)
        elif step == 0:
            raise Failed(f"seed {seed}: {name} does not compile: {built.messages[:400]}")

        if random.random() < 0.1:
            kind, texts = "undo", random.choice(history[-4:])
            continue
        texts = list(history[-1])
        while texts == history[-1]:
            for _ in range(random.choice([1, 1, 1, 2, 3])):
                [index] = random.choices(range(len(texts)), [len(text) for text in texts])
                kind, texts[index] = mutate(random, texts[index])
    return tally


def check(resparc: Path, first_seed: int, count: int) -> bool:
    """Makes `count` edits in all, and prints how each was built."""

    def one(seed: int) -> Counter[str] | None:
        left = count - (seed - first_seed) * EDITS_PER_SEED
        with tempfile.TemporaryDirectory() as folder:
            try:
                return follow(resparc, seed, min(left, EDITS_PER_SEED), Path(folder))
            except Failed as failure:
                print(failure, flush=True)
                return None

    subjects()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        tallies = list(pool.map(one, range(first_seed, first_seed - (-count // EDITS_PER_SEED))))
    total = sum((tally for tally in tallies if tally), Counter[str]())
    for work, times in total.most_common():
        print(f"{times:5}  {work}")
    print(f"{total.total()} edits equal a cold build; {tallies.count(None)} seeds failed")
    return None not in tallies
