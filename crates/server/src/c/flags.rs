//! What clang is told, out of a command that comes with the folder and so cannot be trusted.
//!
//! Only the flags that are listed here get through, and none of them runs or loads a program, reads more flags or
//! writes a file. Neither can a value: clang takes one that starts with `@` as a response file, even where it was
//! joined to its flag, so paths are made absolute and all else must start with a letter, a digit or `_`.

use std::path::Path;

use anyhow::Result;
use db::{Optimization, Options, RelocationModel, Target, WarningOptions};
use driver::llvm::level_options;
use driver::switch::{self, Switch};
use driver::system::System;
use rtl::{Os, Platform};

use super::commands::Command;
use crate::language::Dialect;

/// `-f` flags that change the language or the code. Each may also start with `no-`, or have a value.
const FEATURES: &str = "access-control align-functions aligned-allocation aligned-new asm associative-math \
    asynchronous-unwind-tables bracket-depth builtin char8_t check-new common constexpr-depth constexpr-steps \
    coroutines cx-limited-range cxx-exceptions delete-null-pointer-checks dollars-in-identifiers \
    elide-constructors exceptions fast-math finite-loops finite-math-only fp-contract freestanding gnu-keywords \
    gnu89-inline gnuc-version hosted inline inline-functions instrument-functions jump-tables \
    lax-vector-conversions math-errno merge-all-constants ms-extensions omit-frame-pointer operator-names \
    optimize-sibling-calls pack-struct pic PIC pie PIE reciprocal-math rtti semantic-interposition short-enums \
    short-wchar signed-char signed-zeros sized-deallocation slp-vectorize stack-protector stack-protector-all \
    stack-protector-strong strict-aliasing strict-enums strict-flex-arrays strict-overflow template-depth \
    threadsafe-statics tls-model trapv tree-vectorize trigraphs trivial-auto-var-init unroll-loops \
    unsafe-math-optimizations unsigned-char unwind-tables use-cxa-atexit vectorize visibility \
    visibility-inlines-hidden wrapv wrapv-pointer";

const FEATURE_FAMILIES: [&str; 2] = ["builtin-", "fixed-"];

/// SPARC's `-m` flags, which may also start with `no-`. A command for another machine has others.
const MACHINE: &str = "fpu fsmuld hard-float hard-quad-float popc soft-float soft-quad-float vis vis2 vis3";

const PLAIN: &str = "-ansi -nostdinc -nostdinc++ -pthread -trigraphs -undef -stdlib=libc++ -stdlib=libstdc++ \
    -mcmodel=medlow -mcmodel=medmid -mcmodel=medany";

const WITH_PATH: [&str; 8] =
    ["-I", "-isystem", "-iquote", "-idirafter", "-isysroot", "--sysroot", "-include", "-imacros"];

/// Flags whose next word is their value, and so no flag.
const WITH_VALUE: &str =
    "-D -U -x -target -o -MF -MT -MQ -MJ -Xassembler -Xlinker -Xanalyzer -mllvm -include-pch";

const LEVELS: [(&str, Optimization); 9] = [
    ("-O0", Optimization::O0),
    ("-O1", Optimization::O1),
    ("-O2", Optimization::O2),
    ("-O3", Optimization::O3),
    ("-O", Optimization::O1),
    ("-Og", Optimization::Og),
    ("-Os", Optimization::O2),
    ("-Oz", Optimization::O2),
    ("-Ofast", Optimization::O3),
];

pub struct Flags {
    pub arguments: Vec<String>,
    /// For the back end.
    pub options: Options,
    pub warnings: WarningOptions,
    pub is_for_sparc: bool,
    pub is_cxx: bool,
}

impl Flags {
    /// `guess` is the editor's. The settings' `options` override the command, except for the processor.
    pub fn new(command: &Command, file: Option<&Path>, guess: Dialect, options: Options) -> Result<Flags> {
        let (flags, programs) = (flags(&command.words), programs(&command.words));
        let triple = last(&flags, &["-target", "--target"]);
        let is_for_sparc = match triple {
            Some(triple) => triple.starts_with("sparc"),
            None => programs.iter().any(|name| name.starts_with("sparc") || name.starts_with("resparc")),
        };
        let named = programs.iter().find_map(|name| Some(name.rsplit_once('-')?.0));
        let triple = triple.or(named).filter(|triple| triple.starts_with("sparc") && is_word(triple));

        let by_name = file.filter(|&file| file != command.file).and_then(Dialect::of);
        let dialect = by_name.or(built_as(&flags, &programs, &command.file)).unwrap_or(guess);
        let language = if dialect == Dialect::Cxx { "c++" } else { "c" };

        let is_users_system = options.triple.is_some();
        let options = machine(options, triple, &flags, is_for_sparc);
        let system = System::new(&options, None)?;
        let mut arguments = system.clang_options();
        arguments.push(format!("-x{language}"));
        // This runs the system's GCC, which the folder must not get to choose.
        if is_users_system && let Ok(headers) = system.header_options(language, &[]) {
            arguments.extend(headers.iter().map(|word| word.to_string_lossy().into()));
        }
        arguments.extend(
            flags.iter().flat_map(|&(name, value)| allowed(name, value, &command.directory, dialect)),
        );
        arguments.extend(options.relocation_model.map(|model| match model {
            RelocationModel::Static => "-fno-pic".into(),
            RelocationModel::Pic => "-fPIC".into(),
        }));

        let warnings = warnings(&command.words);
        arguments.extend(warnings.frame_limit.map(|bytes| format!("-Wframe-larger-than={bytes}")));

        let (name, level) = level(options.optimization, &flags, command);
        let level_options = if level == Optimization::Og { level_options(level) } else { &[name] };
        arguments.extend(level_options.iter().map(|&option| option.into()));
        Ok(Flags {
            arguments,
            options: Options { optimization: Some(level), ..options },
            warnings,
            is_for_sparc,
            is_cxx: dialect == Dialect::Cxx,
        })
    }
}

/// A name, and its value or else an empty one.
type Flag<'a> = (&'a str, &'a str);

/// The compiler's name, after those of any wrappers.
fn programs(words: &[String]) -> Vec<&str> {
    let leading = words.iter().take_while(|word| !word.starts_with('-')).map(Path::new);
    leading.filter(|word| Dialect::of(word).is_none()).filter_map(|word| word.file_name()?.to_str()).collect()
}

fn last<'a>(flags: &[Flag<'a>], names: &[&str]) -> Option<&'a str> {
    flags.iter().rfind(|(name, _)| names.contains(name)).map(|&(_, value)| value)
}

fn built_as(flags: &[Flag], programs: &[&str], file: &Path) -> Option<Dialect> {
    match last(flags, &["-x"]) {
        Some(language) => Some(if language.contains("++") { Dialect::Cxx } else { Dialect::C }),
        None if programs.iter().any(|name| name.contains("++")) => Some(Dialect::Cxx),
        None => Dialect::of(file),
    }
}

fn warnings(words: &[String]) -> WarningOptions {
    let mut options = WarningOptions::default();
    options.are_silenced = words.iter().any(|word| word == "-w");
    words.iter().filter_map(|word| word.strip_prefix("-W")).for_each(|name| _ = options.apply(name));
    options
}

/// With the flag that asks for it.
fn level(setting: Option<Optimization>, flags: &[Flag], command: &Command) -> (&'static str, Optimization) {
    let chosen = LEVELS.into_iter().find(|&(_, level)| Some(level) == setting);
    let written = flags.iter().rev().find_map(|flag| LEVELS.into_iter().find(|level| level.0 == flag.0));
    let default =
        if command.words.is_empty() { ("-O2", Optimization::O2) } else { ("-O0", Optimization::O0) };
    chosen.or(written).unwrap_or(default)
}

/// The settings, with as many of the command's `-m` flags as make sense for SPARC.
fn machine(settings: Options, triple: Option<&str>, flags: &[Flag], is_for_sparc: bool) -> Options {
    let switches = flags.iter().filter_map(|&(name, value)| match name.strip_prefix("-m")? {
        "cpu" => Some(Switch::Cpu(value.into())),
        name => Switch::parse(name).ok(),
    });
    let (widths, others): (Vec<_>, Vec<_>) =
        switches.partition(|switch| matches!(switch, Switch::Architecture(_)));
    let mut options = Options { features: String::new(), ..settings.clone() };
    if options.triple.is_none() && is_for_sparc {
        options.triple = triple.filter(|triple| lower::platform(triple).is_ok()).map(String::from);
        widths.iter().for_each(|width| width.apply(&mut options));
    }
    for switch in others {
        let mut changed = options.clone();
        switch.apply(&mut changed);
        if System::new(&changed, None).is_ok() {
            options = changed;
        }
    }
    let implied = options.cpu.as_deref().and_then(switch::features_in_gcc).unwrap_or_default();
    Options { features: [implied, &options.features, &settings.features].join(","), ..options }
}

fn flags(words: &[String]) -> Vec<Flag<'_>> {
    // What these pass on is judged as if it stood alone.
    let words =
        words.iter().map(String::as_str).filter(|word| !matches!(*word, "-Xclang" | "-Xpreprocessor"));
    let mut words =
        words.flat_map(|word| word.strip_prefix("-Wp,").map_or(vec![word], |all| all.split(',').collect()));
    let mut flags = Vec::new();
    while let Some(word) = words.next() {
        let joined = WITH_PATH.iter().chain(&["-D", "-U", "-x"]).find_map(|&name| {
            let value = word.strip_prefix(name).filter(|value| !value.starts_with('-'))?;
            Some((name, if name == "--sysroot" { value.strip_prefix('=')? } else { value }))
        });
        flags.push(match joined {
            _ if WITH_PATH.contains(&word) || is_among(word, WITH_VALUE) => {
                (word, words.next().unwrap_or_default())
            }
            Some(flag) => flag,
            None if is_among(word, PLAIN) => (word, ""),
            None => word.split_once('=').unwrap_or((word, "")),
        });
    }
    flags
}

/// A flag as clang gets it, or nothing.
fn allowed(name: &str, value: &str, directory: &Path, dialect: Dialect) -> Vec<String> {
    let family =
        |prefix| name.strip_prefix(prefix).map(|rest: &str| rest.strip_prefix("no-").unwrap_or(rest));
    let is_feature = |feature: &str| {
        is_among(feature, FEATURES)
            || FEATURE_FAMILIES.iter().any(|family| feature.strip_prefix(family).is_some_and(is_word))
    };
    let is_allowed = match name {
        "-D" | "-U" if value.starts_with(is_word_start) => return vec![format!("{name}{value}")],
        // The driver would load a precompiled header that it found beside this one.
        "-include" | "-imacros" if !value.is_empty() => {
            let path = directory.join(value);
            let is_searched = !path.exists() && value.starts_with(is_word_start);
            let path = if is_searched { value.into() } else { path.display().to_string() };
            return vec!["-Xclang".into(), name.into(), "-Xclang".into(), path];
        }
        // Only the system's folder can be meant by a leading `=`.
        "-I" | "-isystem" if value.starts_with('=') => return vec![name.into(), value.into()],
        _ if WITH_PATH.contains(&name) && !value.is_empty() => {
            return vec![name.into(), directory.join(value).display().to_string()];
        }
        "-std" | "--std" => is_word(value) && value.contains("++") == (dialect == Dialect::Cxx),
        "-mtune" => {
            Target::new(Platform { word_bits: 64, os: Os::Linux }).with_cpu(value).is_ok() && is_word(value)
        }
        _ if family("-f").is_some_and(is_feature) => value.is_empty() || is_word(value),
        _ => {
            value.is_empty()
                && (is_among(name, PLAIN) || family("-m").is_some_and(|flag| is_among(flag, MACHINE)))
        }
    };
    Vec::from_iter(is_allowed.then(|| if value.is_empty() { name.into() } else { format!("{name}={value}") }))
}

fn is_word_start(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn is_word(text: &str) -> bool {
    text.starts_with(is_word_start) && text.chars().all(|each| is_word_start(each) || "-+.".contains(each))
}

fn is_among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|each| each == word)
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;

    fn flags_of(command: &str, built: &str, opened: &str) -> Flags {
        let mut entry = Command::default();
        (entry.words, entry.directory, entry.file) =
            (shlex::split(command).unwrap(), "/p".into(), built.into());
        let mut flags = Flags::new(&entry, Some(opened.as_ref()), Dialect::C, Options::default()).unwrap();
        // The system's macros have tests of their own.
        let system = System::new(&flags.options, None).unwrap().clang_options();
        flags.arguments.retain(|word| !(matches!(word.get(..2), Some("-D" | "-U")) && system.contains(word)));
        flags
    }

    fn check(command: &str, expected: Expect) {
        expected.assert_eq(&flags_of(command, "/p/a.c", "/p/a.c").arguments.join(" "));
    }

    #[test]
    fn code_generation_includes_and_defines_are_taken() {
        check("", expect!["--target=sparc64-linux-gnu -xc -O2"]);
        check(
            "cc -Iinc -I ../x -isystem/y --sysroot=root -D 'A=\"b c\"' -UB -Wp,-DC,-MD,deps -include config.h \
             -std=gnu11 -fno-strict-aliasing -fvisibility=hidden -fno-builtin-abs -mcpu=niagara4 -mno-vis -O3 -Os -c a.c",
            expect![[
                r#"--target=sparc64-linux-gnu -mcpu=niagara4 -xc -I /p/inc -I /p/../x -isystem /y --sysroot /p/root -DA="b c" -UB -DC -Xclang -include -Xclang config.h -std=gnu11 -fno-strict-aliasing -fvisibility=hidden -fno-builtin-abs -mno-vis -Os"#
            ]],
        );
        check(
            "gcc -m32 -march=native -mavx2 -mtune=skylake -mcmodel=kernel --target=x86_64-linux -c a.c",
            expect!["--target=sparc64-linux-gnu -xc -O0"],
        );
    }

    #[test]
    fn the_compilers_name_and_its_machine_flags_choose_the_target() {
        let target = |command| {
            let options = flags_of(command, "/p/a.c", "/p/a.c").options;
            let features: Vec<_> = options.features.split(',').filter(|name| !name.is_empty()).collect();
            format!("{} {} {features:?}", options.triple_over(None), options.cpu.as_deref().unwrap_or("-"))
        };
        expect![[r#"sparc-gaisler-elf leon3 ["+hasleoncasa", "+fix-gr712rc"]"#]]
            .assert_eq(&target("/opt/bin/sparc-gaisler-elf-gcc -mcpu=leon3 -mfix-gr712rc -c a.c"));
        expect![[r#"sparc-linux-gnu v8 ["+soft-float"]"#]]
            .assert_eq(&target("resparc-cc -mcpu=v8 -m32 -msoft-float -c a.c"));
        expect!["sparc64-linux-gnu - []"].assert_eq(&target("arm-none-eabi-gcc -m32 -mcpu=cortex-m4 -c a.c"));
    }

    #[test]
    fn nothing_else_gets_through() {
        check(
            "./cc @more -fplugin=p.so -fpass-plugin=p.so -Xclang -load -Xclang p.so -mllvm -O3 --config=x --config x -B. \
             -wrapper w -specs=s --gcc-toolchain=t -fuse-ld=l -o out -MD -MF -DX -MJ j -save-temps -ftime-trace -fmodules \
             -fprofile-instr-use=f -include-pch p -Xclang -include-pch -Xclang p -ivfsoverlay v -ffile-prefix-map=/=x \
             -D@more -U @more -std=@more -fvisibility=@more -mcpu=@more --target=sparc@/more -I@more -include @more",
            expect!["--target=sparc64-linux-gnu -xc -I /p/@more -Xclang -include -Xclang /p/@more -O0"],
        );
    }

    #[test]
    fn the_compiler_or_the_target_says_whether_it_is_for_sparc() {
        let is_for_sparc = |command| flags_of(command, "/p/a.c", "/p/a.c").is_for_sparc;
        let ours = [
            "ccache /x/sparc64-linux-gnu-gcc -c a.c",
            "resparc cc -c a.c",
            "clang -target sparcv9-sun-solaris",
        ];
        assert_eq!(ours.map(is_for_sparc), [true; 3]);
        assert_eq!(
            ["", "/resparc/gcc -DSPARC -Isparc -c a.c", "cc sparc.c -c"].map(is_for_sparc),
            [false; 3]
        );
    }

    #[test]
    fn a_header_has_the_language_of_the_entry_that_it_borrows() {
        let language =
            |opened| flags_of("c++ -std=c++20 -c a.cc", "/p/a.cc", opened).arguments[1..].join(" ");
        assert_eq!(["/p/a.h", "/p/b.c"].map(language), ["-xc++ -std=c++20 -O0", "-xc -O0"]);
    }
}
