"""Builds Rust projects with resparc as cargo's linker, runs them, and times rebuilds beside plain cargo."""

from __future__ import annotations

import shutil
import statistics
import time
from pathlib import Path

from sources import rust_library
from toolchain import SYSTEMS, Failed, expect_output, links_to, run

# Each with the crates of the standard library that it needs.
PROJECTS = {"bare": "core", "hosted": "std,panic_unwind"}
PLAIN = {"RUSTFLAGS": "", "CARGO_TARGET_SPARC64_UNKNOWN_LINUX_GNU_LINKER": "sparc64-linux-gnu-gcc"}
EDITS = 5


def cargo(project: Path, profile: str, env: dict[str, str], command: str = "build") -> tuple[float, str]:
    """Gives the seconds that it took, and what it printed. The standard library is built too."""
    words = ["cargo", command, "--quiet", f"--profile={profile}", f"-Zbuild-std={PROJECTS[project.name]}"]
    env = {**env, "RUSTC_BOOTSTRAP": "1", "__CARGO_TESTS_ONLY_SRC_ROOT": str(rust_library())}
    started = time.perf_counter()
    printed = run("cargo", ["env", "-C", project, *words], 1800, env).stdout
    return time.perf_counter() - started, printed


def rebuild(project: Path, profile: str, env: dict[str, str]) -> float:
    main, times = project / "src/main.rs", []
    text = main.read_text()
    if "depth - 1) + 1" not in text:
        raise Failed("the line to edit is gone")
    for turn in range(EDITS):
        main.write_text(text.replace("depth - 1) + 1", f"depth - 1) + {turn + 2}"))
        times.append(cargo(project, profile, env)[0])
    main.write_text(text)
    return statistics.median(times)


def check(resparc: Path, scratch: Path, is_quick: bool, is_timed: bool) -> None:
    env = links_to(resparc, scratch)
    shutil.copytree(SYSTEMS.parent / "examples/leon3", scratch / "examples/leon3")
    for name in ["bare"] if is_quick else PROJECTS:
        project = shutil.copytree(SYSTEMS / name, scratch / "systems" / name)
        own = {**env, "RESPARC_LINKER": "sparc64-linux-gnu-gcc"}
        for profile in ["release"] if is_quick or name == "bare" else ["release", "dev"]:
            cold = cargo(project, profile, own)[0]
            expect_output(project / "src/main.rs", cargo(project, profile, own, "run")[1])
            print(f"cargo: {name} runs, built with the {profile} profile", flush=True)
            if is_timed and name == "hosted":
                print(f"  resparc: cold {cold:.1f} s, after an edit {rebuild(project, profile, own):.2f} s")
                plain = {**PLAIN, "CARGO_TARGET_DIR": str(scratch / "plain")}
                cold = cargo(project, profile, plain)[0]
                again = rebuild(project, profile, plain)
                print(f"  plain cargo: cold {cold:.1f} s, after an edit {again:.2f} s")
