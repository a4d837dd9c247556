//! LLVM's own programs: clang makes IR of C and C++, and llvm-dis makes text of bitcode.

use std::sync::LazyLock;

use anyhow::Result;
use db::{Optimization, RelocationModel};

use crate::tool::{self, Tool};

pub static CLANG: LazyLock<Tool> = LazyLock::new(|| Tool {
    variable: "RESPARC_CLANG",
    names: vec!["clang-22".into(), "clang".into()],
    source: "Debian has it in the package clang-22",
    options: Vec::new(),
});

static LLVM_DIS: LazyLock<Tool> = LazyLock::new(|| Tool {
    variable: "RESPARC_LLVM_DIS",
    names: vec!["llvm-dis-22".into(), "llvm-dis".into()],
    source: "Debian has it in the package llvm-22",
    options: Vec::new(),
});

/// What clang is told for an optimisation level.
pub fn level_options(level: Optimization) -> &'static [&'static str] {
    match level {
        Optimization::O0 => &["-O0"],
        // At `-O0` clang would forbid inlining, and leave out the bodies of `extern inline` functions.
        Optimization::Og => &[
            "-O1",
            "-Xclang=-disable-llvm-passes",
            // A line's key instruction is mostly its store to a variable, which does not survive.
            "-gno-key-instructions",
            // Only clang's own optimiser would read what these leave out.
            "-Xclang=-disable-lifetime-markers",
            "-Xclang=-relaxed-aliasing",
            "-Xclang=-no-enable-noundef-analysis",
            // Loops then have no metadata, whose numbers a new loop would shift in every later function.
            "-fno-finite-loops",
            "-funroll-loops",
        ],
        Optimization::O1 => &["-O1"],
        Optimization::O2 => &["-O2"],
        Optimization::O3 => &["-O3"],
    }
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
