//! Compiles programs with the checkers on, links them with GCC's driver and runs them under QEMU.

mod signatures;
#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Trial};

use self::support::{RESPARC, directives, files, outcome, succeed, testdata};

#[derive(Clone, Copy)]
struct Configuration {
    level: &'static str,
    is_pic: bool,
    /// More of llc's.
    options: &'static str,
}

const CONFIGURATIONS: [Configuration; 5] = [
    Configuration { level: "-O0", is_pic: false, options: "" },
    Configuration { level: "-O0", is_pic: true, options: "" },
    Configuration { level: "-Og", is_pic: true, options: "" },
    Configuration { level: "-O2", is_pic: false, options: "" },
    Configuration { level: "-O2", is_pic: true, options: "" },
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
    let mut trials = vec![trial("shared_library".into(), shared_library)];
    for source in [files("run", &["c", "cpp", "ll", "rtl"]), files("examples", &["c", "ll", "rtl"])].concat()
    {
        for configuration in CONFIGURATIONS {
            let model = if configuration.is_pic { "pic" } else { "absolute" };
            let name =
                format!("run/{}{}-{model}", source.file_stem().unwrap().display(), configuration.level);
            let source = source.clone();
            trials.push(trial(name, move |scratch| program(&source, configuration, scratch)));
        }
    }
    for (label, options) in OPTIONS {
        for name in VARIED_PROGRAMS {
            trials.push(trial(format!("options/{label}-{name}"), move |scratch| {
                for is_pic in [false, true] {
                    let source = testdata("run").join(name).with_extension("c");
                    program(&source, Configuration { level: "-O2", is_pic, options }, scratch);
                }
            }));
        }
    }
    let seeds = std::env::var("SIGNATURE_SEEDS").map_or(12, |count| count.parse().unwrap());
    for seed in 0..seeds {
        trials.push(trial(format!("signatures/{seed}"), move |scratch| {
            let source = scratch.join("signatures.c");
            fs::write(&source, signatures::program(seed)).unwrap();
            program(&source, CONFIGURATIONS[seed as usize % CONFIGURATIONS.len()], scratch);
        }));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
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
                gcc()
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
    compile(&as_rtl(&ir, configuration, scratch), configuration, &printed);
    let differs = fs::read(&printed).unwrap() != fs::read(&object).unwrap();
    for code in [object, assembly].into_iter().chain(differs.then_some(printed)) {
        let program = code.with_added_extension("exe");
        let model: &[_] = if configuration.is_pic { &["-fPIE", "-pie"] } else { &["-fno-pie", "-no-pie"] };
        succeed(gcc().args(model).arg(&code).args(&companions).args(LIBRARIES).arg("-o").arg(&program));
        let run = outcome(&mut qemu(&program));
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

fn shared_library(scratch: &Path) {
    let (folder, configuration) =
        (testdata("library"), Configuration { level: "-O2", is_pic: true, options: "" });
    let [object, library, program] = ["library.o", "library.so", "host"].map(|name| scratch.join(name));
    compile(&ir(&folder.join("library.c"), configuration, &[], scratch), configuration, &object);
    succeed(gcc().args(["-shared", "-Wl,-z,text"]).arg(&object).arg("-o").arg(&library));
    succeed(gcc().arg("-rdynamic").arg(folder.join("host.c")).arg("-o").arg(&program));

    let host = fs::read_to_string(folder.join("host.c")).unwrap();
    let expected: Vec<_> = directives(&host, "output").collect();
    assert_eq!(succeed(qemu(&program).arg(&library)).lines().collect::<Vec<_>>(), expected);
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
    if configuration.level == "-Og" {
        clang.args(["-O1", "-Xclang", "-disable-llvm-passes"]);
    }
    clang.arg(if configuration.is_pic { "-fPIC" } else { "-fno-pic" }).args(flags);
    succeed(clang.arg("-I").arg(testdata("run")).arg(source).arg("-o").arg(&ir));
    ir
}

fn as_rtl(ir: &Path, configuration: Configuration, scratch: &Path) -> PathBuf {
    let (path, model) = (scratch.join("printed.rtl"), if configuration.is_pic { "pic" } else { "static" });
    let options = ["show", "--stage=rtl", configuration.level, "--relocation-model", model];
    let text = succeed(Command::new(RESPARC).args(options).arg(ir));
    fs::write(&path, text).unwrap();
    path
}

fn compile(ir: &Path, configuration: Configuration, code: &Path) {
    let mut llc = Command::new(RESPARC);
    llc.args(["llc", "-verify", configuration.level]).args(configuration.options.split_whitespace());
    llc.arg(if configuration.is_pic { "-relocation-model=pic" } else { "-relocation-model=static" });
    llc.arg(if code.extension() == Some("s".as_ref()) { "-filetype=asm" } else { "-filetype=obj" });
    succeed(llc.arg(ir).arg("-o").arg(code));
}

const LIBRARIES: [&str; 6] = ["-pthread", "-shared-libgcc", "-Wl,--as-needed", "-lstdc++", "-lm", "-latomic"];

/// clang's default processor has VIS, and GCC's has not.
fn gcc() -> Command {
    let mut command = Command::new("sparc64-linux-gnu-gcc");
    command.args(["-w", "-Wa,-Av9a,--fatal-warnings", "-Wl,--fatal-warnings", "-I"]).arg(testdata("run"));
    command
}

/// Wrong code may never end, or may dump core.
fn qemu(program: &Path) -> Command {
    let mut command = Command::new("prlimit");
    command.args(["--core=0", "timeout", "60", "qemu-sparc64", "-L", "/usr/sparc64-linux-gnu"]).arg(program);
    command
}
