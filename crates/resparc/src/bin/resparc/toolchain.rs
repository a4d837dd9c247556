//! The outside programs, which do what is not a back end's job.

use std::ffi::OsString;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use anyhow::{Context, Result, bail, ensure};
use db::{Optimization, RelocationModel};

use crate::flags::Flags;

struct Tool {
    /// Names another program to use.
    variable: &'static str,
    /// In order of preference.
    names: &'static [&'static str],
    debian_package: &'static str,
}

const CLANG: Tool =
    Tool { variable: "RESPARC_CLANG", names: &["clang-22", "clang"], debian_package: "clang-22" };

const LLVM_DIS: Tool =
    Tool { variable: "RESPARC_LLVM_DIS", names: &["llvm-dis-22", "llvm-dis"], debian_package: "llvm-22" };

const GCC: Tool = Tool {
    variable: "RESPARC_LINKER",
    names: &["sparc64-linux-gnu-gcc"],
    debian_package: "g++-multilib-sparc64-linux-gnu",
};

const QEMU: Tool = Tool { variable: "RESPARC_QEMU", names: &["qemu-sparc64"], debian_package: "qemu-user" };

/// Where Debian's cross toolchain keeps the target's libraries.
const SYSROOT: &str = "/usr/sparc64-linux-gnu";

/// The IR of a C or C++ file.
pub fn clang(source: &Path, flags: &Flags) -> Result<Vec<u8>> {
    let level = flags.optimization.unwrap_or(Optimization::O2);
    let triple = flags.mtriple.as_deref().unwrap_or("sparc64-linux-gnu");
    CLANG.output(|command| {
        command.args(["-S", "-emit-llvm", "-o", "-", &format!("-{level:?}"), &format!("--target={triple}")]);
        command.args(flags.mcpu.iter().map(|cpu| format!("-mcpu={cpu}")));
        command.args(flags.relocation_model.map(|model| match model {
            RelocationModel::Static => "-fno-pic",
            RelocationModel::Pic => "-fPIC",
        }));
        command.arg(operand(source));
        Ok(())
    })
}

pub fn disassemble(bitcode: &[u8]) -> Result<Vec<u8>> {
    LLVM_DIS.output(|command| {
        let mut input = tempfile::tempfile()?;
        input.write_all(bitcode)?;
        input.rewind()?;
        command.stdin(input);
        Ok(())
    })
}

pub fn link(inputs: &[PathBuf], libraries: &[String], is_pic: bool, program: &Path) -> Result<()> {
    GCC.output(|command| {
        command.args(inputs.iter().map(|input| operand(input))).arg("-o").arg(program);
        // Assembly inputs may use any processor's instructions.
        command.arg("-Wa,-Av9d");
        command.args((!is_pic).then_some("-no-pie"));
        command.args(libraries.iter().map(|name| format!("-l{name}")));
        // IR does not say which language it came from.
        command.args(["-shared-libgcc", "-Wl,--as-needed", "-lstdc++", "-lm", "-latomic"]);
        Ok(())
    })?;
    Ok(())
}

pub fn execute(program: &Path, arguments: &[OsString]) -> Result<ExitStatus> {
    if cfg!(target_arch = "sparc64") {
        return Ok(Command::new(program).args(arguments).status()?);
    }
    QEMU.start(|command| {
        let sysroot = std::env::var_os("QEMU_LD_PREFIX").unwrap_or(SYSROOT.into());
        command.arg("-L").arg(sysroot).arg(program).args(arguments).status()
    })
}

/// Keeps a file's name from being read as an option or a response file.
fn operand(path: &Path) -> PathBuf {
    let is_ambiguous = matches!(path.as_os_str().as_encoded_bytes(), [b'-' | b'@', ..]);
    if is_ambiguous { Path::new(".").join(path) } else { path.to_owned() }
}

impl Tool {
    /// What it writes to standard output. Its messages go straight to the user.
    fn output(&self, prepare: impl Fn(&mut Command) -> io::Result<()>) -> Result<Vec<u8>> {
        let (program, output) = self.start(|command| {
            prepare(command)?;
            Ok((command.get_program().to_owned(), command.stderr(Stdio::inherit()).output()?))
        })?;
        ensure!(output.status.success(), "`{}` failed ({})", program.display(), output.status);
        Ok(output.stdout)
    }

    fn start<T>(&self, run: impl Fn(&mut Command) -> io::Result<T>) -> Result<T> {
        let Tool { variable, names, debian_package } = self;
        let names = std::env::var_os(variable)
            .map_or_else(|| names.iter().map(OsString::from).collect(), |name| vec![name]);
        for name in &names {
            match run(&mut Command::new(name)) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                result => return result.with_context(|| format!("cannot run `{}`", name.display())),
            }
        }
        bail!(
            "`{}` is not installed; Debian has it in the package {debian_package}, or {variable} can name another",
            names[0].display()
        )
    }
}
