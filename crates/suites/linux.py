"""Builds a small sparc64 Linux from Debian's source, unpatched, boots it, and times it beside GCC."""

from __future__ import annotations

import os
import subprocess
import time
from pathlib import Path

from sources import unpacked
from toolchain import SYSTEMS, Failed, links_to, run

# On top of `allnoconfig`.
OPTIONS = (
    "64BIT PRINTK TTY SERIAL_SUNSU SERIAL_SUNSU_CONSOLE PCI BLK_DEV_INITRD BINFMT_ELF POSIX_TIMERS FUTEX BUG "
    "KALLSYMS CC_OPTIMIZE_FOR_PERFORMANCE"
)
HEADER = "include/linux/sched.h"
EXPECTED = "init: children gave 72, killed by 9, fault 11"
# Inline assembly, fixed registers, and a file of assembly.
SLICE = ("arch/sparc/kernel/process_64.o", "arch/sparc/mm/tlb.o", "kernel/fork.o", "arch/sparc/lib/bzero.o")


class Kernel:
    def __init__(self, compiler: str, folder: Path, env: dict[str, str]) -> None:
        self.source = unpacked("linux", "/usr/src/linux-source-6.1.tar.xz")
        self.compiler, self.folder, self.env = compiler, folder, env
        folder.mkdir()
        options = folder / "options"
        options.write_text("".join(f"CONFIG_{name}=y\n" for name in OPTIONS.split()))
        self.make(f"KCONFIG_ALLCONFIG={options}", "allnoconfig")

    def make(self, *goals: str) -> float:
        """Gives the seconds that it took."""
        variables = [
            f"O={self.folder}",
            "ARCH=sparc64",
            "CROSS_COMPILE=sparc64-linux-gnu-",
            f"CC={self.compiler}",
        ]
        started = time.perf_counter()
        run(
            "make",
            ["make", "-s", f"-j{os.cpu_count()}", "-C", self.source, *variables, *goals],
            3600,
            self.env,
        )
        return time.perf_counter() - started

    def make_after_edit(self) -> float:
        """A new prototype, in a header that nearly every file includes."""
        header = self.source / HEADER
        text, facts = header.read_text(), header.stat()
        mark = "extern void scheduler_tick(void);"
        try:
            header.write_text(text.replace(mark, mark + "\nextern void scheduler_tock(void);"))
            return self.make("vmlinux")
        finally:
            header.write_text(text)
            os.utime(header, ns=(facts.st_atime_ns, facts.st_mtime_ns))

    def boot(self) -> None:
        init, listing, archive = self.folder / "init.elf", self.folder / "files", self.folder / "root.cpio"
        run("init", [self.compiler, "-O2", "-static", SYSTEMS / "init.c", "-o", init], env=self.env)
        listing.write_text(f"dir /dev 755 0 0\nnod /dev/console 600 0 0 c 5 1\nfile /init {init} 755 0 0\n")
        with archive.open("wb") as output:
            subprocess.run([self.folder / "usr/gen_init_cpio", listing], stdout=output, check=True)
        machine = [
            "qemu-system-sparc64",
            "-nographic",
            "-vga",
            "none",
            "-monitor",
            "none",
            "-nic",
            "none",
            "-no-reboot",
            "-m",
            "256",
        ]
        image = ["-kernel", str(self.folder / "vmlinux"), "-initrd", str(archive), "-append", "console=ttyS0"]
        words, log = ["timeout", "120", *machine, *image], []
        with subprocess.Popen(
            words, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, errors="replace"
        ) as qemu:
            for line in qemu.stdout or []:
                log.append(line.strip())
                if line.startswith("init:") or "Kernel panic" in line:
                    qemu.terminate()
                    break
        if log[-1:] != [EXPECTED]:
            raise Failed("the kernel did not boot:\n" + "\n".join(log[-30:]))
        print(log[-1], flush=True)


def check(resparc: Path, scratch: Path, is_quick: bool, is_timed: bool) -> None:
    env = links_to(resparc, scratch)
    ours = Kernel("resparc-cc", scratch / "ours", env)
    if is_quick:
        ours.make(*SLICE)
        print(f"linux: {len(SLICE)} files compiled")
        return
    cold = ours.make("vmlinux")
    ours.boot()
    if is_timed:
        print(
            f"resparc: cold {cold:.1f} s, after an edit to {HEADER} {ours.make_after_edit():.1f} s",
            flush=True,
        )
        theirs = Kernel("sparc64-linux-gnu-gcc", scratch / "theirs", env)
        cold = theirs.make("vmlinux")
        print(f"GCC: cold {cold:.1f} s, after the edit {theirs.make_after_edit():.1f} s")
