//! Compiles programs with the checkers on, links them with GCC's driver and runs them under QEMU.

mod driver;
mod signatures;
#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Trial};

use self::signatures::Abi;
use self::support::{RESPARC, directives, files, outcome, qemu, succeed, testdata};

#[derive(Clone, Copy)]
struct Configuration {
    level: &'static str,
    /// Whether resparc's optimiser runs, in place of clang's.
    optimizes: bool,
    is_pic: bool,
    /// The processor, for 32-bit code.
    narrow: Option<&'static str>,
    /// More of llc's.
    options: &'static str,
}

const PLAIN: Configuration =
    Configuration { level: "-O2", optimizes: false, is_pic: false, narrow: None, options: "" };
const V8: Configuration = Configuration { narrow: Some("v8"), ..PLAIN };

const CONFIGURATIONS: [Configuration; 7] = [
    Configuration { level: "-Os", optimizes: true, ..PLAIN },
    Configuration { level: "-O0", is_pic: true, ..PLAIN },
    Configuration { level: "-Og", is_pic: true, ..PLAIN },
    PLAIN,
    Configuration { optimizes: true, is_pic: true, ..PLAIN },
    Configuration { level: "-O0", ..V8 },
    Configuration { is_pic: true, ..V8 },
];

/// Programs take these in turn, or all of them if `ALL_PROCESSORS` is set.
const PROCESSORS: [Configuration; 5] = [
    Configuration { level: "-Og", is_pic: true, narrow: Some("leon"), ..PLAIN },
    Configuration { optimizes: true, narrow: Some("v7"), ..PLAIN },
    Configuration { is_pic: true, narrow: Some("v9"), ..PLAIN },
    Configuration { level: "-Os", optimizes: true, narrow: Some("ut699"), ..PLAIN },
    Configuration { narrow: Some("leon3"), options: "-mfix-gr712rc -mfix-ut700", ..PLAIN },
];

/// Each is tried on [`VARIED_PROGRAMS`], as absolute and as position-independent code.
const OPTIONS: [(&str, &str); 4] = [
    ("small", "-code-model=small -frame-pointer=all -mattr=-vis"),
    ("large", "-code-model=large -function-sections -data-sections"),
    ("popc", "-mattr=+popc,+vis2 -frame-pointer=non-leaf"),
    ("reserved", "-mattr=+reserve-g1,+reserve-g2,+reserve-g3,+reserve-g4,+reserve-l0,+reserve-l5"),
];
const VARIED_PROGRAMS: [&str; 3] = ["intrinsic_integers", "switches", "thread_locals"];

fn main() -> ExitCode {
    let mut trials = Vec::new();
    for configuration in [PLAIN, V8].map(|plain| Configuration { is_pic: true, ..plain }) {
        let name = format!("shared_library{}", configuration.name());
        trials.push(trial(name, move |scratch| shared_library(configuration, scratch)));
    }
    let sources = [files("run", &["c", "cpp", "ll", "rtl"]), files("examples", &["c", "ll", "rtl"])].concat();
    let step = if std::env::var_os("ALL_PROCESSORS").is_some() { 1 } else { PROCESSORS.len() };
    for (index, source) in sources.into_iter().enumerate() {
        let processors = PROCESSORS.into_iter().skip(index % step).step_by(step);
        for configuration in CONFIGURATIONS.into_iter().chain(processors).filter(|each| each.suits(&source)) {
            let name = format!("run/{}{}", source.file_stem().unwrap().display(), configuration.name());
            let source = source.clone();
            trials.push(trial(name, move |scratch| program(&source, configuration, scratch)));
        }
    }
    for (label, options) in OPTIONS {
        for name in VARIED_PROGRAMS {
            trials.push(trial(format!("options/{label}-{name}"), move |scratch| {
                for is_pic in [false, true] {
                    let source = testdata("run").join(name).with_extension("c");
                    program(&source, Configuration { is_pic, options, ..PLAIN }, scratch);
                }
            }));
        }
    }
    let seeds = std::env::var("SIGNATURE_SEEDS").map_or(20, |count| count.parse().unwrap());
    for (seed, configuration) in (0..seeds).zip(CONFIGURATIONS.into_iter().chain(PROCESSORS).cycle()) {
        let width = if configuration.narrow.is_some() { 32 } else { 64 };
        trials.push(trial(format!("signatures/{width}/{seed}"), move |scratch| {
            let source = scratch.join("signatures.c");
            let abi = if configuration.narrow.is_some() { Abi::V8 } else { Abi::V9 };
            fs::write(&source, signatures::program(seed, abi)).unwrap();
            program(&source, configuration, scratch);
        }));
    }
    trials.extend(driver::trials(seeds / 2));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

impl Configuration {
    fn name(self) -> String {
        let cpu = self.narrow.map(|cpu| format!("-m32-{cpu}")).unwrap_or_default();
        let optimizer = if self.optimizes { "-optimize" } else { "" };
        format!("{}{optimizer}-{}{cpu}", self.level, if self.is_pic { "pic" } else { "absolute" })
    }

    fn suits(self, source: &Path) -> bool {
        let width = if self.narrow.is_some() { "32-bit" } else { "64-bit" };
        directives(&fs::read_to_string(source).unwrap(), "only").all(|only| only == width)
    }

    fn choices(self) -> Vec<String> {
        let machine = self.narrow.into_iter().flat_map(|cpu| ["-m32".into(), format!("-mcpu={cpu}")]);
        machine.chain(self.optimizes.then(|| "--optimize".into())).collect()
    }

    /// What makes GNU as refuse the instructions that the processor lacks. clang's 64-bit default has VIS.
    fn instruction_set(self) -> &'static str {
        match self.narrow {
            None => "-Wa,-Av9a",
            Some("v7") => "-Wa,-Av7",
            Some("v9") => "-Wa,-Av8plus",
            Some(_) => "-Wa,-Av8",
        }
    }
}

/// A failure leaves its files in `target/tmp`.
fn trial(name: String, test: impl FnOnce(&Path) + Send + 'static) -> Trial {
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR")).join(&name);
    Trial::test(name, move || {
        fs::create_dir_all(&scratch)?;
        test(&scratch);
        Ok(fs::remove_dir_all(&scratch)?)
    })
}

/// The source's comments say what it must print, as an object, through GNU as, and through its printed RTL.
fn program(source: &Path, configuration: Configuration, scratch: &Path) {
    let text = fs::read_to_string(source).unwrap();
    let expected: String = directives(&text, "output").map(|line| format!("{line}\n")).collect();
    let status = directives(&text, "status").next().map_or(0, |status| status.parse().unwrap());
    let flags: Vec<_> = directives(&text, "flags").flat_map(str::split_whitespace).collect();
    assert!(!expected.is_empty(), "{} expects no output", source.display());

    let companions: Vec<_> = directives(&text, "companion")
        .map(|name| {
            let object = scratch.join(name).with_extension("gcc.o");
            succeed(
                gcc(configuration)
                    .args(["-O1", "-DCOMPANION", "-c"])
                    .arg(source.with_file_name(name))
                    .arg("-o")
                    .arg(&object),
            );
            object
        })
        .collect();
    let ir = ir(source, configuration, &flags, scratch);
    let [object, assembly, printed] = ["code.o", "code.s", "printed.o"].map(|name| scratch.join(name));
    compile(&ir, configuration, &object);
    compile(&ir, configuration, &assembly);
    compile(
        &as_rtl(&ir, configuration, scratch),
        Configuration { optimizes: false, ..configuration },
        &printed,
    );
    let differs = fs::read(&printed).unwrap() != fs::read(&object).unwrap();
    for code in [object, assembly].into_iter().chain(differs.then_some(printed)) {
        let program = code.with_added_extension("exe");
        let model: &[_] = if configuration.is_pic { &["-fPIE", "-pie"] } else { &["-fno-pie", "-no-pie"] };
        let mut gcc = gcc(configuration);
        gcc.arg(configuration.instruction_set());
        succeed(gcc.args(model).arg(&code).args(&companions).args(LIBRARIES).arg("-o").arg(&program));
        let run = outcome(qemu::emulator(&program).arg(&program));
        assert!(
            (run.status, &run.stdout) == (Some(status), &expected),
            "{} gave {:?} and printed:\n{}{}\nIt should give {status} and print:\n{expected}",
            program.display(),
            run.status,
            run.stdout,
            run.stderr
        );
    }
}

fn shared_library(configuration: Configuration, scratch: &Path) {
    let folder = testdata("library");
    let [object, library, program] = ["library.o", "library.so", "host"].map(|name| scratch.join(name));
    compile(&ir(&folder.join("library.c"), configuration, &[], scratch), configuration, &object);
    succeed(gcc(configuration).args(["-shared", "-Wl,-z,text"]).arg(&object).arg("-o").arg(&library));
    succeed(gcc(configuration).arg("-rdynamic").arg(folder.join("host.c")).arg("-o").arg(&program));

    let host = fs::read_to_string(folder.join("host.c")).unwrap();
    let expected: Vec<_> = directives(&host, "output").collect();
    assert_eq!(
        succeed(qemu::emulator(&program).args([&program, &library])).lines().collect::<Vec<_>>(),
        expected
    );
}

fn ir(source: &Path, configuration: Configuration, flags: &[&str], scratch: &Path) -> PathBuf {
    if source.extension().is_some_and(|extension| extension == "ll" || extension == "rtl") {
        return source.to_owned();
    }
    let ir = scratch.join("input.ll");
    let mut clang = Command::new("clang-22");
    clang.args([
        "--target=sparc64-linux-gnu",
        "-S",
        "-emit-llvm",
        "-w",
        "-ffp-contract=off",
        configuration.level,
    ]);
    if configuration.narrow.is_some() {
        // With no processor in the IR, the back end's holds.
        clang.args(["-m32", "-Xclang=-target-cpu", "-Xclang="]);
    }
    if configuration.level == "-Og" {
        clang.arg("-O1");
    }
    if configuration.level == "-Og" || configuration.optimizes {
        clang.args(["-Xclang", "-disable-llvm-passes"]);
    }
    clang.arg(if configuration.is_pic { "-fPIC" } else { "-fno-pic" }).args(flags);
    succeed(clang.arg("-I").arg(testdata("run")).arg(source).arg("-o").arg(&ir));
    ir
}

fn as_rtl(ir: &Path, configuration: Configuration, scratch: &Path) -> PathBuf {
    let (path, model) = (scratch.join("printed.rtl"), if configuration.is_pic { "pic" } else { "static" });
    let options = ["show", "--stage=rtl", configuration.level, "--relocation-model", model];
    let text = succeed(Command::new(RESPARC).args(options).args(configuration.choices()).arg(ir));
    fs::write(&path, text).unwrap();
    path
}

fn compile(ir: &Path, configuration: Configuration, code: &Path) {
    let mut llc = Command::new(RESPARC);
    llc.args(["llc", "-verify", configuration.level]).args(configuration.options.split_whitespace());
    llc.args(configuration.choices());
    llc.arg(if configuration.is_pic { "-relocation-model=pic" } else { "-relocation-model=static" });
    llc.arg(if code.extension() == Some("s".as_ref()) { "-filetype=asm" } else { "-filetype=obj" });
    succeed(llc.arg(ir).arg("-o").arg(code));
}

const LIBRARIES: [&str; 6] = ["-pthread", "-shared-libgcc", "-Wl,--as-needed", "-lstdc++", "-lm", "-latomic"];

fn gcc(configuration: Configuration) -> Command {
    let mut command = Command::new("sparc64-linux-gnu-gcc");
    command.args(["-w", "-Wa,--fatal-warnings", "-Wl,--fatal-warnings", "-I"]).arg(testdata("run"));
    command.args(configuration.narrow.map(|_| "-m32"));
    command
}
