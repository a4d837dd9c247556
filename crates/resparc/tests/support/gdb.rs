//! Runs a program under QEMU with gdb attached, through a socket beside the program.

use std::fs;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use super::{Outcome, outcome, qemu};

struct Emulator(Child);

impl Drop for Emulator {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// The script starts before the program's first instruction, and ends at its own first error.
pub fn debug(program: &Path, script: &str) -> Outcome {
    let (socket, commands) = (program.with_extension("socket"), program.with_extension("gdb"));
    _ = fs::remove_file(&socket);
    let mut qemu = qemu::emulator(program);
    qemu.arg("-g").args([&socket, program]).stdout(Stdio::null()).stderr(Stdio::null());
    let mut emulator = Emulator(qemu.spawn().expect("QEMU, which `just setup` installs"));
    while !socket.exists() {
        assert!(emulator.0.try_wait().unwrap().is_none(), "QEMU has ended");
        std::thread::sleep(Duration::from_millis(20));
    }

    let sysroot = qemu::sysroot(program).display().to_string();
    let settings = format!("set sysroot {sysroot}\nset remotetimeout 100\nset filename-display basename");
    fs::write(&commands, format!("{settings}\ntarget remote {}\n{script}", socket.display())).unwrap();
    let mut gdb = Command::new("timeout");
    outcome(gdb.args(["600", "gdb-multiarch", "-nx", "-batch", "-x"]).args([&commands, program]))
}
