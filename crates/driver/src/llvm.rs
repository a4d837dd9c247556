//! LLVM's own programs: clang makes IR of C and C++, and llvm-dis makes text of bitcode.

use std::sync::LazyLock;

use anyhow::Result;
use db::RelocationModel;

use crate::level::Level;
use crate::system::System;
use crate::tool::{self, Tool};

pub static CLANG: LazyLock<Tool> = LazyLock::new(|| Tool {
    variable: "RESPARC_CLANG",
    names: vec!["clang-22".into(), "clang".into()],
    source: "Debian has it in the package clang-22",
    options: Vec::new(),
});

pub static SCAN_DEPS: LazyLock<Tool> = LazyLock::new(|| Tool {
    variable: "RESPARC_CLANG_SCAN_DEPS",
    names: vec!["clang-scan-deps-22".into(), "clang-scan-deps".into()],
    source: "Debian has it in the package clang-tools-22",
    options: Vec::new(),
});

static LLVM_DIS: LazyLock<Tool> = LazyLock::new(|| Tool {
    variable: "RESPARC_LLVM_DIS",
    names: vec!["llvm-dis-22".into(), "llvm-dis".into()],
    source: "Debian has it in the package llvm-22",
    options: Vec::new(),
});

/// What optimises a C or C++ file.
#[derive(Clone)]
pub enum Optimizer {
    Own,
    /// As it makes the IR: the user asked for that, or the level is `-O0`.
    Clang,
    /// A second run of clang, on the IR and with these arguments, since only LLVM's passes split a coroutine.
    ForCoroutines(Vec<String>),
}

impl Optimizer {
    /// For the IR that clang made with [`Level::clang_options`].
    pub fn choose(ir: &[u8], system: &System, level: Level, clang_optimizes: bool) -> Optimizer {
        if clang_optimizes || level == Level::O0 {
            return Optimizer::Clang;
        }
        let line = |at: usize| &ir[memchr::memrchr(b'\n', &ir[..at]).map_or(0, |end| end + 1)..];
        if !memchr::memmem::find_iter(ir, " @llvm.coro.").any(|at| line(at).starts_with(b"declare ")) {
            return Optimizer::Own;
        }
        let rest = "-w -Qunused-arguments -fno-crash-diagnostics -S -emit-llvm -o - -x ir -".split(' ');
        let rest = level.clang_options(true).into_iter().chain(rest).map(String::from);
        Optimizer::ForCoroutines(system.clang_options().into_iter().chain(rest).collect())
    }

    /// The IR as the back end is to get it.
    pub fn finish(&self, ir: Vec<u8>) -> Result<Vec<u8>> {
        let Optimizer::ForCoroutines(arguments) = self else { return Ok(ir) };
        CLANG.output(|command| Ok(command.args(arguments).stdin(tool::as_input(&ir)?)))
    }
}

/// The name under which clang knows a V9.
pub fn processor(name: &str) -> &str {
    if matches!(name, "niagara7" | "m8") { "niagara4" } else { name }
}

pub fn relocation_option(model: RelocationModel) -> &'static str {
    match model {
        RelocationModel::Static => "-fno-pic",
        RelocationModel::Pic => "-fPIC",
    }
}

/// What clang is told for one of the back end's `-W` options. It takes no limit after `-Werror=`.
pub fn warning_options(name: &str) -> Vec<String> {
    match name.split('=').collect::<Vec<_>>()[..] {
        ["error", kind, limit] if !limit.is_empty() => {
            vec![format!("-W{kind}={limit}"), format!("-Werror={kind}")]
        }
        [verb @ ("error" | "no-error"), kind, _] => vec![format!("-W{verb}={kind}")],
        [kind, _] if kind.starts_with("no-") && kind != "no-error" => vec![format!("-W{kind}")],
        _ => vec![format!("-W{name}")],
    }
}

/// Notes in clang's IR the language that it was made from, by the name that `-x` takes.
pub fn with_language(mut ir: Vec<u8>, language: &str) -> Vec<u8> {
    ir.extend(lower::language_note(language.contains("++")).bytes());
    ir
}

pub fn disassemble(bitcode: &[u8]) -> Result<Vec<u8>> {
    LLVM_DIS.output(|command| Ok(command.stdin(tool::as_input(bitcode)?)))
}
