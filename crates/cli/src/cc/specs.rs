//! What `-specs=` does to a compile. GCC's driver reads the files: with `-###` it prints the commands that it would run,
//! and what the specs add to those becomes part of the command line.

use std::ffi::{OsStr, OsString};

use anyhow::{Result, bail, ensure};
use driver::gcc::{Flag, Words};
use driver::response;
use driver::tool::Tool;

/// What GCC would run for one file.
#[derive(Default)]
struct Commands {
    programs: Vec<OsString>,
    /// The compiler's options that come before the driver's own `-f` and `-m` ones, and so yield to them.
    early: Vec<Words>,
    late: Vec<Words>,
    assembler: Vec<Words>,
}

pub fn is_specs(option: &OsStr) -> bool {
    matches!(option.to_string_lossy().split('=').next(), Some("-specs" | "--specs"))
}

/// The options that do to a file of this language what the `given` ones do with their specs.
pub fn expand(gcc: &Tool, given: &[Words], language: &str) -> Result<Vec<Words>> {
    let plain: Vec<Words> = given.iter().filter(|words| !is_specs(&words[0])).cloned().collect();
    let (with, without) = (Commands::new(gcc, given, language)?, Commands::new(gcc, &plain, language)?);
    ensure!(
        with.programs == without.programs,
        "resparc does not support specs that change which programs compile"
    );
    let late: Vec<Words> = with.late.iter().filter(|words| !without.has(words)).cloned().collect();

    // The driver derives options from others, such as macros from `-mcpu=`. Those are not the specs' own doing.
    let derived = Commands::new(gcc, &[&plain[..], &late].concat(), language)?;
    let is_added = |words: &&Words| !without.has(words) && !derived.has(words);
    let for_assembler = with.assembler.iter().filter(is_added).flatten();
    let for_assembler = for_assembler.map(|word| vec!["-Xassembler".into(), word.clone()]);

    let removed: Vec<_> = without.all().filter(|words| derived.has(words) && !with.has(words)).collect();
    let kept = plain.iter().filter(|&words| !removed.iter().any(|each| joined(each) == joined(words)));
    if let Some(words) = removed.iter().find(|each| !plain.iter().any(|words| joined(each) == joined(words)))
    {
        bail!("resparc does not support specs that take away `{}`", words.join(" ".as_ref()).display());
    }
    Ok(with.early.iter().filter(is_added).chain(kept).chain(&late).cloned().chain(for_assembler).collect())
}

impl Commands {
    fn new(gcc: &Tool, options: &[Words], language: &str) -> Result<Commands> {
        let ask = |options: &[&Words]| {
            let (_, output) = gcc.start(|command| {
                command.args(options.iter().copied().flatten()).env("LC_ALL", "C");
                command.args(["-###", "-pipe", "-c", "-x", language, "/dev/null", "-o", "/dev/null"]).output()
            })?;
            anyhow::Ok(output)
        };
        let mut options: Vec<_> =
            options.iter().filter(|words| Flag::new(&words[0]).is_shown_to_gcc()).collect();
        let mut output = ask(&options)?;
        let errors = |log: &[u8]| {
            let log = String::from_utf8_lossy(log);
            log.lines()
                .filter_map(|line| line.split_once("error: "))
                .map(|(_, text)| text)
                .collect::<Vec<_>>()
                .join("; ")
        };
        if !output.status.success() {
            // It names the options that only clang knows, on which no spec can depend.
            let errors = errors(&output.stderr);
            options.retain(|words| !errors.contains(&format!("option '{}'", words[0].display())));
            output = ask(&options)?;
        }
        ensure!(output.status.success(), "GCC cannot apply `-specs=`: {}", errors(&output.stderr));

        let mut commands = Commands::default();
        for line in output.stderr.split(|&byte| byte == b'\n').filter(|line| line.starts_with(b" ")) {
            commands.add(response::split(line));
        }
        Ok(commands)
    }

    fn add(&mut self, command: Vec<OsString>) {
        let mut command = command.into_iter();
        let Some(program) = command.next() else { return };
        let is_compiler =
            program.to_string_lossy().rsplit('/').next().is_some_and(|name| name.starts_with("cc1"));
        self.programs.push(program);
        // Preprocessing alone has no `-dumpbase`.
        let boundary =
            if command.as_slice().contains(&"-dumpbase".into()) { "-dumpbase" } else { "/dev/null" };
        let mut list = if is_compiler { &mut self.early } else { &mut self.assembler };
        while let Some(option) = command.next() {
            if is_compiler && option == boundary {
                list = &mut self.late;
            }
            let name = option.to_string_lossy();
            let has_value = Flag::new(&option).takes_next_word()
                || name.starts_with("-imulti")
                || name.starts_with("-dump");
            list.push(std::iter::once(option).chain(has_value.then(|| command.next()).flatten()).collect());
        }
    }

    fn all(&self) -> impl Iterator<Item = &Words> {
        self.early.iter().chain(&self.late).chain(&self.assembler)
    }

    fn has(&self, words: &Words) -> bool {
        self.all().any(|each| each == words)
    }
}

/// The driver parts `-DX` into `-D X`.
fn joined(words: &Words) -> OsString {
    words.join("".as_ref())
}
