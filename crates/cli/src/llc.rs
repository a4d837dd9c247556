//! `resparc llc`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use db::RelocationModel;
use driver::gcc;
use driver::language::{Kind, Language};

use crate::flags::Flags;
use crate::output;
use crate::source::Source;

#[derive(Args)]
#[command(after_help = "As with llc, an option may start with one dash or two.")]
pub struct Llc {
    /// LLVM IR, as text or bitcode, or RTL
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Where to write [default: beside the input, or standard output]
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// What to write
    #[arg(long, value_enum, default_value_t = FileType::Asm)]
    filetype: FileType,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum FileType {
    Asm,
    Obj,
    Null,
}

impl Llc {
    pub fn run(self) -> Result<()> {
        let is_source =
            Language::of(&self.input).is_some_and(|it| matches!(it.kind, Kind::Source | Kind::Header));
        ensure!(!is_source, "`{}` is C or C++, which `resparc cc` compiles", self.input.display());
        let mut settings = self.flags.settings();
        settings.options.relocation_model.get_or_insert(RelocationModel::Static);
        // As llc's, its objects must link with lld.
        settings.options.features.insert_str(0, "+plain-got,");
        let path = self.output.clone().unwrap_or_else(|| self.default_output());
        output::spare_inputs([&path], [&self.input])?;
        let bytes =
            Source::read_ir(&self.input, &settings)?.compile(&settings, |db| match self.filetype {
                FileType::Asm => db.assembly().map(String::into_bytes),
                FileType::Obj | FileType::Null => db.object(),
            })?;
        if self.filetype == FileType::Null { Ok(()) } else { output::write(&path, &bytes) }
    }

    fn default_output(&self) -> PathBuf {
        let extension = if self.filetype == FileType::Asm { "s" } else { "o" };
        match self.input.extension() {
            _ if self.input == Path::new("-") => self.input.clone(),
            Some(old) if old == "ll" || old == "bc" || old == "rtl" => self.input.with_extension(extension),
            _ => self.input.with_added_extension(extension),
        }
    }
}

/// Gives each option the number of dashes that clap expects: two for a word, and one for a letter.
pub fn double_dashes(arguments: &mut [OsString]) {
    let mut is_value = false;
    for argument in arguments.iter_mut().take_while(|argument| *argument != "--") {
        let option = argument.to_str().and_then(|text| text.strip_prefix("--").or(text.strip_prefix('-')));
        let Some(option) = option.filter(|_| !std::mem::take(&mut is_value)) else {
            is_value = false;
            continue;
        };
        // Only these take values that may start with a dash.
        is_value = matches!(option, "o" | "mattr");
        let is_letter = matches!(option, "Og" | "Os" | "Oz")
            || option.starts_with('W')
            || option.strip_prefix('m').is_some_and(|name| gcc::Flag::machine(name).is_ok());
        let is_word = option.bytes().take_while(u8::is_ascii_alphabetic).count() > 1 && !is_letter;
        *argument = format!("{}{option}", if is_word { "--" } else { "-" }).into();
    }
}
