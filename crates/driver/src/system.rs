//! The system that a program is for: what clang must be told of it, and which GCC assembles and links for it.

mod macros;

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitStatus};

use anyhow::{Context, Result, anyhow, ensure};
use db::{Options, Target};
use rtl::Os;
use sparc::isa::Features;

use crate::llvm;
use crate::tool::Tool;

/// Where Debian's cross toolchain keeps the target's libraries.
const SYSROOT: &str = "/usr/sparc64-linux-gnu";

/// A feature that only one of GCC's options implies, and that option.
const LIBRARY_OPTIONS: [(Features, &str); 6] = [
    (Features::SOFT_FLOAT, "-msoft-float"),
    (Features::FLAT, "-mflat"),
    (Features::FIX_INTEGER_LOADS, "-mfix-ut699"),
    (Features::FIX_TN0010, "-mfix-ut700"),
    (Features::FIX_TN0011, "-mfix-gr712rc"),
    (Features::FIX_AT697F, "-mfix-at697f"),
];

#[derive(Clone)]
pub struct System {
    pub triple: String,
    /// The one that was asked for, or else the one that the system's compilers assume.
    pub cpu: Option<String>,
    pub target: Target,
}

impl System {
    /// `own` is the triple of the input, if it has one.
    pub fn new(options: &Options, own: Option<&str>) -> Result<System> {
        let named = |triple: &str| db::named_platform(triple).map_err(|message| anyhow!(message));
        // `-m32` would hide another machine's name.
        options.triple.as_deref().map(named).transpose()?;
        let triple = options.triple_over(own);
        let platform = named(&triple)?;
        let is_v8_plus = platform.os == Os::Linux && platform.word_bits == 32;
        let cpu = options.cpu.clone().or(is_v8_plus.then(|| "v9".into()));
        let target = Target::new(platform).with_cpu(cpu.as_deref().unwrap_or_default());
        let target = target.and_then(|target| target.with_features(&options.features));
        let target = target.map_err(|message| anyhow!(message))?;
        ensure!(
            !(target.is_64_bit() && target.has(Features::LONG_DOUBLE_64)),
            "`-mlong-double-64` is only for 32-bit code"
        );
        Ok(System { triple, cpu, target })
    }

    /// A triple that is only an architecture, as in IR that people type, counts too.
    pub fn is_linux(&self) -> bool {
        self.target.platform.os == Os::Linux || self.triple.split('-').skip(1).all(|part| part == "unknown")
    }

    pub fn is_embedded(&self) -> bool {
        matches!(self.target.platform.os, Os::None | Os::Rtems) && !self.is_linux()
    }

    /// Whether `long double` is only as wide as `double`.
    fn has_short_long_double(&self) -> bool {
        let is_usual = !self.target.is_64_bit() && !self.is_linux();
        self.target.has(Features::LONG_DOUBLE_64) || is_usual && !self.target.has(Features::LONG_DOUBLE_128)
    }

    /// What makes clang's IR and macros agree with the system's GCC.
    pub fn clang_options(&self) -> Vec<String> {
        let has = |feature| self.target.has(feature);
        let mut options = vec![format!("--target={}", self.triple)];
        let mut add = |is_wanted: bool, words: &str| {
            options.extend(words.split(' ').filter(|_| is_wanted).map(String::from));
        };
        // For RTEMS, clang would not search its own headers.
        let architecture = if self.target.is_64_bit() { "sparc64" } else { "sparc" };
        add(self.target.platform.os == Os::Rtems, &format!("--target={architecture}-unknown-elf"));
        add(self.is_embedded(), "-nostdlibinc");
        add(self.is_embedded() && self.target.is_64_bit(), "-fshort-wchar");
        add(self.has_short_long_double(), "-Xclang=-mlong-double-64");
        add(has(Features::LONG_DOUBLE_128), "-Xclang=-mlong-double-128");
        add(has(Features::SOFT_FLOAT), "-msoft-float");
        if has(Features::V9) {
            add(
                self.cpu.is_some(),
                &format!("-mcpu={}", llvm::processor(self.cpu.as_deref().unwrap_or_default())),
            );
        } else {
            // clang lacks some of the names. Functions that name no processor get the back end's.
            add(true, "-Xclang=-target-cpu -Xclang=");
        }
        options.extend(self.macro_options());
        options
    }

    /// Options that add the C and C++ libraries' headers, where clang cannot find them itself. It fails
    /// without the system's GCC, but freestanding code can do without.
    pub fn header_options(&self, language: &str, sysroot: &[OsString]) -> Result<Vec<OsString>> {
        if !self.is_embedded() {
            return Ok(Vec::new());
        }
        let language = if language.contains("++") { "-xc++" } else { "-xc" };
        let ask = |gcc: &mut Command| {
            gcc.args(sysroot).args(["-E", "-v", language, "-"]).env("LC_ALL", "C").output()
        };
        let log = self.gcc(false).start(ask).context("the C library's headers were not searched")?.1.stderr;
        let log = String::from_utf8_lossy(&log);
        let lines = log.lines().skip_while(|line| !line.starts_with("#include <...>")).skip(1);
        let folders = lines.map_while(|line| line.strip_prefix(' ')).map(Path::new);
        // clang has its own counterparts of GCC's headers.
        let is_gccs =
            |folder: &Path| ["stddef.h", "syslimits.h"].iter().any(|name| folder.join(name).exists());
        let folders = folders.filter(|folder| !is_gccs(folder));
        Ok(folders.flat_map(|folder| ["-idirafter".into(), folder.into()]).collect())
    }

    /// As [`System::header_options`], but for what the user's options for clang rule out.
    pub fn headers_under(
        &self,
        options: &[OsString],
        language: &str,
        sysroot: &[OsString],
    ) -> Result<Vec<OsString>> {
        let has = |name: &str| options.iter().any(|option| option == name);
        if has("-nostdinc") || has("-nostdlibinc") {
            return Ok(Vec::new());
        }
        self.header_options(if has("-nostdinc++") { "c" } else { language }, sysroot)
    }

    /// The driver, with the options that choose its libraries and what its assembler takes.
    pub fn gcc(&self, is_cxx: bool) -> Tool {
        let (variable, driver) =
            if is_cxx { ("RESPARC_CXX_LINKER", "g++") } else { ("RESPARC_LINKER", "gcc") };
        let (prefixes, source) = if self.is_linux() {
            (vec!["sparc64-linux-gnu".into()], "Debian has it in the package g++-multilib-sparc64-linux-gnu")
        } else if self.target.platform.os == Os::Rtems {
            (self.prefixes(), "the RTEMS Source Builder and Gaisler's RCC provide it")
        } else if self.is_embedded() {
            (self.prefixes(), "a GCC for bare metal, such as Gaisler's BCC, provides it")
        } else {
            (self.prefixes(), "a cross GCC for that system provides it")
        };
        let names = prefixes.iter().map(|prefix| format!("{prefix}-{driver}").into()).collect();
        Tool { variable, names, source, options: self.gcc_options() }
    }

    /// How toolchains spell the triple: without the parts that say nothing, as given, or with Gaisler's name.
    fn prefixes(&self) -> Vec<String> {
        let mut parts: Vec<_> =
            self.triple.split('-').filter(|part| !["unknown", "none"].contains(part)).collect();
        if parts.len() == 1 {
            parts.push("elf");
        }
        let mut prefixes = vec![parts.join("-"), self.triple.clone()];
        if let ["sparc", system] = parts[..] {
            prefixes.push(format!("sparc-gaisler-{system}"));
        }
        prefixes
    }

    fn gcc_options(&self) -> Vec<String> {
        let has = |feature| self.target.has(feature);
        // Assembly may use the instructions of any processor of its generation.
        let mut options = vec![if has(Features::V9) { "-Wa,-Av9m8" } else { "-Wa,-Aleon" }];
        options.extend((!self.target.is_64_bit()).then_some("-m32"));
        if self.is_embedded() {
            options.extend(["-fno-pic", "-no-pie"]);
            options.extend(self.library_options());
        }
        let cpu = self.is_embedded().then(|| self.family()).flatten().map(|name| format!("-mcpu={name}"));
        options.into_iter().map(String::from).chain(cpu).collect()
    }

    /// GCC's options, beside the processor, with which a program's libraries must have been built too.
    pub fn library_options(&self) -> impl Iterator<Item = &'static str> {
        LIBRARY_OPTIONS.iter().filter(|option| self.target.has(option.0)).map(|option| option.1)
    }

    /// The name under which GCC keeps the processor's libraries. It knows none of the chips by name.
    fn family(&self) -> Option<&str> {
        let has = |feature| self.target.has(feature);
        let name = self.cpu.as_deref().filter(|name| *name != "generic")?;
        Some(match name {
            "leon" | "leon2" | "at697f" | "ut699" => "leon",
            _ if has(Features::LEON) && has(Features::MUL_DIV) => "leon3",
            _ => name,
        })
    }

    /// Under QEMU, unless this machine is a SPARC.
    pub fn execute(&self, program: &Path, arguments: &[OsString]) -> Result<ExitStatus> {
        if cfg!(target_arch = "sparc64") {
            return Ok(Command::new(program).args(arguments).status()?);
        }
        Ok(self.emulator().start(|command| command.arg(program).args(arguments).status())?.1)
    }

    fn emulator(&self) -> Tool {
        let sysroot = std::env::var("QEMU_LD_PREFIX").unwrap_or(SYSROOT.into());
        let mut options = vec!["-L".into(), sysroot.clone()];
        // Programs name the 32-bit loader in /lib, where Debian's cross toolchain has no link to it.
        let loader = format!("{sysroot}/lib32/ld-linux.so.2");
        options.extend((!self.target.is_64_bit() && Path::new(&loader).exists()).then_some(loader));
        let name = if self.target.is_64_bit() { "qemu-sparc64" } else { "qemu-sparc32plus" };
        let source = "Debian has it in the package qemu-user";
        Tool { variable: "RESPARC_QEMU", names: vec![name.into()], source, options }
    }
}
