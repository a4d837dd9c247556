"""Third-party sources, which `just setup` installs by package name, unpacked outside the repository."""

from __future__ import annotations

import json
import shutil
from functools import cache
from pathlib import Path

from toolchain import CORPUS, run


def gcc_tests(folder: str) -> Path:
    """One folder of GCC's test suite, from Debian's gcc-12-source."""
    root = CORPUS / "gcc"
    path = root / "gcc/testsuite" / folder
    if not path.exists():
        unpack_gcc(root, f"gcc/testsuite/{folder}")
    return path


def gcc_projects() -> Path:
    """libiberty and zlib, beside what they need from the top of GCC's tree."""
    root = CORPUS / "projects"
    if not (root / "zlib").exists():
        scripts = (
            "config.guess",
            "config.sub",
            "config-ml.in",
            "install-sh",
            "mkinstalldirs",
            "move-if-change",
        )
        unpack_gcc(root, "libiberty", "zlib", "include", "config", *scripts)
    return root


def soft_float_sources() -> Path:
    root = CORPUS / "soft-fp"
    if not (root / "include").exists():
        unpack_gcc(root, "libgcc/soft-fp", "include/longlong.h")
    return root


def unpack_gcc(root: Path, *members: str) -> None:
    unpack("/usr/src/gcc-12/gcc-12*.tar.xz", root, *members)


def unpacked(name: str, archive: str, member: str = "") -> Path:
    """A source package's archive, or one folder of it."""
    if not (CORPUS / name / member).exists():
        unpack(archive, CORPUS / name, *filter(None, [member]))
    return CORPUS / name / member


def unpack(pattern: str, root: Path, *members: str) -> None:
    archive = next(Path("/").glob(pattern.lstrip("/")))
    root.mkdir(parents=True, exist_ok=True)
    options = ["--strip-components=1", "--wildcards", "--no-wildcards-match-slash"]
    run("tar", ["tar", "xf", archive, "-C", root, *options, *(f"*/{member}" for member in members)])


@cache
def crate(name: str, version: str) -> Path:
    """The folder in which cargo unpacked a crate."""
    project = CORPUS / "crates" / name
    project.mkdir(parents=True, exist_ok=True)
    (project / "lib.rs").touch()
    (project / "Cargo.toml").write_text(
        f'[workspace]\n[package]\nname="corpus"\nedition="2021"\n[lib]\npath="lib.rs"\n[dependencies]\n{name}="={version}"\n'
    )
    listing = run(
        "cargo", ["cargo", "metadata", "--format-version=1", "--manifest-path", project / "Cargo.toml"]
    ).stdout
    return next(Path(p["manifest_path"]).parent for p in json.loads(listing)["packages"] if p["name"] == name)


def portable_headers() -> Path:
    """Header-only libraries, apart from the host's own libc headers."""
    folder = CORPUS / "include"
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("stb", "nlohmann", "xxhash.h", "eigen3"):
        if not (folder / name).is_symlink():
            (folder / name).symlink_to(Path("/usr/include") / name)
    return folder


def rust_library() -> Path:
    """The standard library's source: rustup's `rust-src` component, or else conda-forge's package."""
    within = "lib/rustlib/src/rust/library"
    own = Path(run("rustc", ["rustc", "--print", "sysroot"]).stdout.strip(), within)
    if own.exists():
        return own
    prefix = CORPUS / "rust-src"
    if not prefix.exists():
        version = run("rustc", ["rustc", "--version"]).stdout.split()[1]
        step = "installing rust-src (or run `rustup component add rust-src`)"
        run(step, ["micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", f"rust-src={version}"])
    return prefix / within


def emit_rust_ir(source: Path, ir: Path, opt_level: int, runs_passes: bool = True) -> None:
    """One module that holds a Rust program and the standard library, compiled for sparc64 by rustc."""
    project = CORPUS / "rust" / ir.stem
    project.mkdir(parents=True, exist_ok=True)
    (project / "Cargo.toml").write_text(
        f'[workspace]\n[package]\nname="program"\nedition="2021"\n[[bin]]\nname="program"\npath="{source}"\n'
        f'[profile.release]\nlto="fat"\ncodegen-units=1\nopt-level={opt_level}\n'
    )
    run(
        "cargo",
        [
            "cargo",
            "rustc",
            "--release",
            "--manifest-path",
            project / "Cargo.toml",
            "--target-dir",
            project / "target",
            "-Zbuild-std=std,panic_unwind",
            "--target=sparc64-unknown-linux-gnu",
            "--",
            "--emit=llvm-ir,link",
        ],
        900,
        {
            "RUSTC_BOOTSTRAP": "1",
            "RUSTFLAGS": "" if runs_passes else "-Cno-prepopulate-passes",
            "__CARGO_TESTS_ONLY_SRC_ROOT": str(rust_library()),
            "CARGO_TARGET_SPARC64_UNKNOWN_LINUX_GNU_LINKER": "sparc64-linux-gnu-gcc",
        },
    )
    ir.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(next(project.glob("target/**/program-*.ll")), ir)
