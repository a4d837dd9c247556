//! What clang is told, out of a command that comes with the folder and so cannot be trusted.
//!
//! Only the flags that the table of GCC's options marks for the [`Editor`] get through, and none of them runs or loads a
//! program, reads more flags or writes a file. Neither can a value: clang takes one that starts with `@` as a response
//! file, even where it was joined to its flag, so paths are made absolute and all else must start with a letter, a digit
//! or `_`.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use db::{Language, Options, Target, WarningOptions};
use driver::compile_commands::{named_triple, programs};
use driver::gcc::{self, Argument, Editor, Flag, Request};
use driver::level::Level;
use driver::llvm::relocation_option;
use driver::system::System;
use rtl::{Os, Platform};

use super::commands::Command;
use crate::language::Dialect;
use crate::settings::Settings;

pub struct Flags {
    pub arguments: Vec<String>,
    /// For the back end.
    pub options: Options,
    pub system: System,
    pub level: Level,
    pub clang_optimizes: bool,
    pub warnings: WarningOptions,
    pub is_for_sparc: bool,
    pub is_cxx: bool,
    /// How what is shown may differ from the real build.
    pub caveats: Vec<String>,
}

impl Flags {
    /// `guess` is the editor's. The settings override the command, except for the processor.
    pub fn new(command: &Command, file: Option<&Path>, guess: Dialect, settings: &Settings) -> Result<Flags> {
        let (flags, programs) = (flags(&command.words), programs(&command.words));
        // A command for another machine has options that are refused. Nothing that `request` names is run or passed on.
        let mut request = Request::default();
        flags.iter().for_each(|flag| _ = request.apply(flag));
        let written = &request.settings.options;
        let triple = written.triple.as_deref();
        let is_for_sparc = match triple {
            Some(triple) => triple.starts_with("sparc"),
            None => programs.iter().any(|name| name.starts_with("sparc") || name.starts_with("resparc")),
        };
        let triple = triple
            .or(named_triple(&programs))
            .filter(|triple| triple.starts_with("sparc") && is_word(triple));

        let by_name = file.filter(|&file| file != command.file).and_then(Dialect::of);
        let dialect = by_name.or(built_as(&request, &programs, &command.file)).unwrap_or(guess);
        let language = if dialect == Dialect::Cxx { "c++" } else { "c" };

        let mut options = settings.options(Language::Llvm);
        let is_users_system = options.triple.is_some();
        if is_for_sparc && !is_users_system {
            options.triple = triple.filter(|triple| lower::platform(triple).is_ok()).map(String::from);
            options.architecture.clone_from(&written.architecture);
        }
        let mut options = with_processor(options, &flags);
        let system = System::new(&options, None)?;
        let mut arguments = system.clang_options();
        // This runs the system's GCC, which the folder must not get to choose.
        if is_users_system && let Ok(headers) = system.header_options(language, &[]) {
            arguments.extend(headers.iter().map(|word| word.to_string_lossy().into()));
        }
        let before_command = arguments.len();
        arguments.extend(flags.iter().flat_map(|flag| allowed(flag, &command.directory, dialect)));
        arguments.extend(request.derived_options().map(String::from));
        arguments.extend(options.relocation_model.map(|model| relocation_option(model).into()));

        let warnings = request.settings.warning_options();
        arguments.extend(warnings.frame_limit.map(|bytes| format!("-Wframe-larger-than={bytes}")));

        let default = if command.words.is_empty() { Level::O2 } else { Level::O0 };
        let level = settings.level.or(request.settings.level).unwrap_or(default);
        let clang_optimizes = settings.clang_optimizes || request.settings.clang_optimizes;
        arguments.splice(
            before_command..before_command,
            level.clang_options(clang_optimizes).into_iter().map(String::from),
        );
        level.apply(&mut options);
        let included = request.include_folders().map(|folder| command.directory.join(folder));
        options.assembly_folders = [command.directory.clone()].into_iter().chain(included).collect();
        (options.no_unrolling, options.no_interposition) = (written.no_unrolling, written.no_interposition);
        if is_for_sparc {
            options.code_model = written.code_model;
            options.relocation_model = options.relocation_model.or(written.relocation_model);
            let reserved = written.features.split(',').filter(|feature| feature.starts_with("+reserve-"));
            options.features.extend(reserved.flat_map(|feature| [",", feature]));
        }
        Ok(Flags {
            caveats: caveats(command, &flags, &programs, dialect),
            arguments,
            options,
            system,
            level,
            clang_optimizes,
            warnings,
            is_for_sparc,
            is_cxx: dialect == Dialect::Cxx,
        })
    }
}

fn caveats(command: &Command, flags: &[Flag], programs: &[&str], dialect: Dialect) -> Vec<String> {
    let is_dropped = |flag: &&Flag| match flag.editor() {
        _ if !flag.is_supported() => flag.text().starts_with("-f") || flag.text().starts_with("-m"),
        Editor::Dropped => false,
        _ => allowed(flag, &command.directory, dialect).is_empty(),
    };
    let mut dropped: Vec<_> =
        flags.iter().filter(is_dropped).map(|flag| format!("`{}`", flag.text())).collect();
    dropped.extend(command.words.iter().filter(|word| word.starts_with('@')).map(|word| format!("`{word}`")));
    let is_ours = command
        .words
        .iter()
        .take(programs.len())
        .any(|word| driver::tool::is_resparc(word, &command.directory));
    let other = programs.last().filter(|_| !is_ours);
    let other =
        other.map(|name| format!("`{name}` builds this file, and what is shown is resparc's code for it"));
    other
        .into_iter()
        .chain(
            (!dropped.is_empty())
                .then(|| format!("what is shown is compiled without {}", dropped.join(", "))),
        )
        .collect()
}

fn built_as(request: &Request, programs: &[&str], file: &Path) -> Option<Dialect> {
    match &request.language {
        Some(language) => Some(if language.contains("++") { Dialect::Cxx } else { Dialect::C }),
        None if programs.iter().any(|name| name.contains("++")) => Some(Dialect::Cxx),
        None => Dialect::of(file),
    }
}

/// The settings, with as many of the command's choices of processor and features as make sense for SPARC.
fn with_processor(settings: Options, flags: &[Flag]) -> Options {
    let mut options = Options { features: String::new(), ..settings.clone() };
    for flag in flags {
        let mut changed = options.clone();
        flag.choose_machine(&mut changed);
        changed.architecture.clone_from(&settings.architecture);
        if changed != options && System::new(&changed, None).is_ok() {
            options = changed;
        }
    }
    let implied = gcc::implied_features(options.cpu.as_deref());
    Options { features: [implied, &options.features, &settings.features].join(","), ..options }
}

fn flags(words: &[String]) -> Vec<Flag> {
    // What these pass on is judged as if it stood alone.
    let words =
        words.iter().map(String::as_str).filter(|word| !matches!(*word, "-Xclang" | "-Xpreprocessor"));
    let words =
        words.flat_map(|word| word.strip_prefix("-Wp,").map_or(vec![word], |all| all.split(',').collect()));
    let flags = gcc::parse(words.map(OsString::from)).filter_map(|argument| match argument {
        Argument::Flag(flag) => Some(flag),
        Argument::File(_) => None,
    });
    flags.collect()
}

/// A flag as clang gets it, or nothing.
fn allowed(flag: &Flag, directory: &Path, dialect: Dialect) -> Vec<String> {
    let (name, text, value) = (flag.name, flag.text(), flag.value_text());
    let value = &*value;
    // `-I-` and `-isystem-after` are other options.
    let is_path = !value.is_empty() && (flag.takes_next_word() || !value.starts_with('-'));
    let is_allowed = match flag.editor() {
        Editor::Macro if value.starts_with(is_word_start) => return vec![format!("{name}{value}")],
        // The driver would load a precompiled header that it found beside this one.
        Editor::Header if is_path => {
            let path = directory.join(value);
            let is_searched = !path.exists() && value.starts_with(is_word_start);
            let path = if is_searched { value.into() } else { path.display().to_string() };
            return vec!["-Xclang".into(), name.into(), "-Xclang".into(), path];
        }
        Editor::FolderOrInSysroot if value.starts_with('=') => return vec![name.into(), value.into()],
        Editor::Folder | Editor::FolderOrInSysroot if is_path => {
            return vec![name.into(), directory.join(value).display().to_string()];
        }
        Editor::Standard => is_word(value) && value.contains("++") == (dialect == Dialect::Cxx),
        Editor::Processor => {
            is_word(value) && Target::new(Platform { word_bits: 64, os: Os::Linux }).with_cpu(value).is_ok()
        }
        Editor::Word if flag.takes_next_word() && value.split('=').all(is_word) => {
            return vec![format!("{name}={value}")];
        }
        Editor::Word => value.is_empty() || value.split('=').all(is_word),
        Editor::Dropped
        | Editor::Missed
        | Editor::Macro
        | Editor::Header
        | Editor::Folder
        | Editor::FolderOrInSysroot => false,
    };
    Vec::from_iter(is_allowed.then(|| text.trim_end_matches('=').into()))
}

fn is_word_start(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn is_word(text: &str) -> bool {
    text.starts_with(is_word_start) && text.chars().all(|each| is_word_start(each) || "-+.".contains(each))
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;

    fn flags_of(command: &str, built: &str, opened: &str) -> Flags {
        let mut entry = Command::default();
        (entry.words, entry.directory, entry.file) =
            (shlex::split(command).unwrap(), "/p".into(), built.into());
        let mut flags = Flags::new(&entry, Some(opened.as_ref()), Dialect::C, &Settings::default()).unwrap();
        // The system's macros have tests of their own.
        let system = System::new(&flags.options, None).unwrap().clang_options();
        flags.arguments.retain(|word| !(matches!(word.get(..2), Some("-D" | "-U")) && system.contains(word)));
        let level = flags.level.clang_options(false);
        flags.arguments.retain(|word| !level[1..].contains(&word.as_str()));
        flags
    }

    fn check(command: &str, expected: Expect) {
        expected.assert_eq(&flags_of(command, "/p/a.c", "/p/a.c").arguments.join(" "));
    }

    #[test]
    fn code_generation_includes_and_defines_are_taken() {
        check("", expect!["--target=sparc64-linux-gnu -O2"]);
        check(
            "cc -Iinc -I ../x -isystem/y --sysroot=root -D 'A=\"b c\"' -UB -Wp,-DC,-MD,deps -include config.h \
             -std=gnu11 -fno-strict-aliasing -fvisibility=hidden -fno-builtin-abs -mcpu=niagara4 -mno-vis -O3 -Os -c a.c",
            expect![[
                r#"--target=sparc64-linux-gnu -mcpu=niagara4 -Os -I /p/inc -I /p/../x -isystem /y --sysroot /p/root -DA="b c" -UB -DC -Xclang -include -Xclang config.h -std=gnu11 -fno-strict-aliasing -fvisibility=hidden -fno-builtin-abs -mno-vis"#
            ]],
        );
        check(
            "gcc -m32 -march=native -mavx2 -mtune=skylake -mcmodel=kernel --target=x86_64-linux -c a.c",
            expect!["--target=sparc64-linux-gnu -O0"],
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
            expect!["--target=sparc64-linux-gnu -O0 -I /p/@more -Xclang -include -Xclang /p/@more"],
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
        let language = |opened| {
            let flags = flags_of("c++ -std=c++20 -c a.cc", "/p/a.cc", opened);
            (flags.is_cxx, flags.arguments[1..].join(" "))
        };
        assert_eq!(
            ["/p/a.h", "/p/b.c"].map(language),
            [(true, "-O0 -std=c++20".into()), (false, "-O0".into())]
        );
    }
}
