//! The emulator that suits a program.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

const SYSROOT: &str = "/usr/sparc64-linux-gnu";

/// It still needs the program's name, after any more options. Wrong code may never end, or may dump core.
pub fn emulator(program: &Path) -> Command {
    let name = if is_32_bit(program) { "qemu-sparc32plus" } else { "qemu-sparc64" };
    let mut command = Command::new("prlimit");
    command.args(["--core=0", "--cpu=120", name, "-L"]).arg(sysroot(program));
    command
}

/// Debian's has no link to the 32-bit loader where programs look for it.
pub fn sysroot(program: &Path) -> PathBuf {
    if !is_32_bit(program) {
        return SYSROOT.into();
    }
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("sysroot32");
    fs::create_dir_all(&root).unwrap();
    for name in ["lib", "lib32"] {
        // Another test may have been first.
        _ = symlink(Path::new(SYSROOT).join("lib32"), root.join(name));
    }
    root
}

fn is_32_bit(program: &Path) -> bool {
    let mut start = [0; 5];
    File::open(program).and_then(|mut file| file.read_exact(&mut start)).unwrap();
    start == *b"\x7fELF\x01"
}
