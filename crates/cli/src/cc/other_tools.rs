//! What `cc` tells those who want to run its steps themselves: `-###`, and the scan that CMake runs before C++20.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use driver::gcc::{Goal, Input, Operand};
use driver::language::Kind;
use driver::llvm::{CLANG, SCAN_DEPS};
use driver::tool::Tool;

use super::{Cc, Driver};

impl Driver {
    /// As GCC writes them: on standard error, each after a space. resparc's own step is a comment.
    pub(super) fn print_commands(&self) -> Result<()> {
        let mut text = self.answer("--version".as_ref())?;
        let mut add = |mark: &str, words: Vec<OsString>| {
            let quoted = words.iter().map(|word| format!(" {:?}", word.to_string_lossy()));
            text.extend(format!("{mark}{}\n", quoted.collect::<String>()).bytes());
        };
        let with = |tool: &Tool, words: Vec<OsString>| [tool.start_of_command(), words].concat();
        let object =
            |input: &Input| if input.kind == Kind::Linked { input.path.clone() } else { input.renamed("o") };
        for input in self.request.inputs().filter(|input| input.kind != Kind::Linked) {
            let is_compiled =
                matches!(input.kind, Kind::Source | Kind::Ir(_)) && self.request.goal > Goal::FrontEnd;
            if !matches!(input.kind, Kind::Assembly | Kind::Ir(_)) {
                let action: &[&str] = match input.kind {
                    Kind::AssemblyWithMacros => &["-E"],
                    _ if is_compiled => &["-S", "-emit-llvm", "-o", "-"],
                    _ => &[],
                };
                add("", with(&CLANG, self.clang_arguments(input, action)?));
            }
            if is_compiled {
                add("# resparc compiles the IR of", vec![input.path.clone().into()]);
            }
            let is_assembled =
                if is_compiled { self.request.uses_gnu_as() } else { input.kind != Kind::Header };
            if is_assembled && self.request.goal >= Goal::Object {
                let path = if input.kind == Kind::Assembly { &input.path } else { &PathBuf::from("-") };
                add("", with(&self.system.gcc(false), self.assembler_arguments(input, path, &object(input))));
            }
        }
        if self.request.goal == Goal::Program {
            let operands = self.request.operands.iter().map(|operand| match operand {
                Operand::ForLinker(option) => option.clone(),
                Operand::Input(input) => object(input).into(),
            });
            let output = ["-o".into(), self.request.output.clone().unwrap_or("a.out".into()).into()];
            add("", with(&self.system.gcc(self.is_cxx), operands.chain(output).collect()));
        }
        Ok(io::stderr().write_all(&text)?)
    }

    fn clang_arguments(&self, input: &Input, action: &[&str]) -> Result<Vec<OsString>> {
        let (job, _) = self.job(input)?;
        let rest = action.iter().copied().chain(["-x", job.language]).map(OsString::from);
        Ok(job.options.into_iter().chain(rest).chain([job.path.into()]).collect())
    }
}

/// Takes clang-scan-deps's options, then `--` and a command of `resparc-c++`, in whose place it puts clang's.
pub fn scan_dependencies(mut arguments: Vec<OsString>) -> Result<()> {
    let Some(end) = arguments.iter().position(|word| word == "--") else {
        return SCAN_DEPS.run(|command| Ok(command.args(&arguments)));
    };
    let mut command = arguments.split_off(end + 1).into_iter();
    let compiler = command.next().context("no command follows `--`")?;
    let options = crate::name::compiler(&compiler).map(|(_, options)| options).unwrap_or_default();
    let driver = Cc { arguments: options.into_iter().chain(command).collect() }.driver(true)?;
    let input = driver.request.inputs().next().context("no input files")?;
    arguments.extend(CLANG.start_of_command());
    arguments.extend(driver.clang_arguments(input, &["-c"])?);
    arguments.extend(driver.request.output.iter().flat_map(|path| ["-o".into(), path.into()]));
    SCAN_DEPS.run(|command| Ok(command.args(&arguments)))
}
