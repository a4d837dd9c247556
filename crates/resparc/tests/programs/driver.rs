//! Calls between GCC's code and that of `resparc cc`, for the 32-bit systems. Debian's GCC stands in for each
//! system's own, and both objects run as one Linux program.

use std::fs;
use std::path::Path;
use std::process::Command;

use libtest_mimic::Trial;

use crate::signatures::{self, Abi};
use crate::support::{RESPARC, directives, qemu, succeed, testdata};
use crate::{LIBRARIES, V8, gcc, trial};

/// resparc's options, and GCC's.
type System = (&'static str, &'static str);

const BARE_METAL: System = ("--target=sparc-unknown-elf -mcpu=leon3", "-mlong-double-64");
const SYSTEMS: [System; 3] = [
    BARE_METAL,
    ("--target=sparc-rtems6", "-mlong-double-64"),
    ("--target=sparc-linux-gnu", "-mlong-double-128"),
];
const LEVELS: [&str; 4] = ["-O2", "-Og -g", "-O0 -g", "-O1 -fstack-protector-all"];

pub fn trials(seeds: u64) -> Vec<Trial> {
    let mut trials = Vec::new();
    for ((seed, system), level) in (0..seeds).zip(SYSTEMS.into_iter().cycle()).zip(LEVELS.into_iter().cycle())
    {
        trials.push(trial(format!("signatures/driver/{seed}"), move |scratch| {
            let source = scratch.join("signatures.c");
            fs::write(&source, signatures::program(seed, Abi::V8FromDriver)).unwrap();
            both_ways(&source, system, level, scratch);
        }));
    }
    for level in LEVELS {
        trials.push(trial(format!("abi/short_long_double{}", &level[..3]), move |scratch| {
            both_ways(&testdata("abi").join("short_long_double.cpp"), BARE_METAL, level, scratch);
        }));
    }
    trials
}

fn both_ways(source: &Path, (ours, gccs): System, level: &str, scratch: &Path) {
    let [object, program] = ["code.o", "program"].map(|name| scratch.join(name));
    let mut cc = Command::new(RESPARC);
    cc.env("RESPARC_LINKER", "sparc64-linux-gnu-gcc")
        .args(["cc", "--verify", "-w", "-c", "-I"])
        .arg(testdata("run"));
    succeed(cc.args(ours.split(' ')).args(level.split(' ')).arg(source).arg("-o").arg(&object));
    let mut gcc = gcc(V8);
    // Only Linux keeps the canary beside the thread pointer. Any constant will do for the others.
    gcc.args([gccs, "-O1", "-DCOMPANION", "-no-pie", "-Wl,--defsym=__stack_chk_guard=main"]);
    succeed(gcc.arg(source).arg(&object).args(LIBRARIES).arg("-o").arg(&program));

    let text = fs::read_to_string(source).unwrap();
    let printed = succeed(qemu::emulator(&program).arg(&program));
    assert!(printed.lines().eq(directives(&text, "output")), "{} printed:\n{printed}", program.display());
}
