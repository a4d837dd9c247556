//! Finds the macros that the file's pieces of assembly share, and reads the files that they include. Both are inputs, so
//! that a function's code still follows from its own RTL.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use rtl::AsmContext;
use salsa::Setter;
use sparc::assembler::shared::{self, MARKS};
use syntax::{ItemKind, Language, TextRange, llvm};

use super::{Database, File};
use crate::input::Settings;

/// The assembler stores no more.
const MOST_FILE_BYTES: u64 = 256 << 20;

impl Database {
    /// Each place where a file that assembly includes is sought.
    pub fn included_files(&self) -> Vec<PathBuf> {
        self.assembly_context().files.iter().flat_map(|(name, _)| places(self.options(), name)).collect()
    }

    /// Only if the file had anything to share, or the changed text has.
    pub(super) fn refresh_assembly(&mut self, file: &File, changed: TextRange) {
        let settings = Settings::get(self);
        if *settings.assembly(self) != AsmContext::default() || has_marks(&file.text[changed]) {
            let context = context(self.options(), file);
            if context != *settings.assembly(self) {
                settings.set_assembly(self).to(context);
            }
        }
    }
}

pub(super) fn context(options: &crate::Options, file: &File) -> AsmContext {
    if !has_marks(&file.text) {
        return AsmContext::default();
    }
    let (mut module, mut texts) = (String::new(), Vec::new());
    for item in &file.outline {
        let text = &file.text[item.range];
        match item.kind {
            ItemKind::Assembly => {
                module.extend(strings(options.language, text).into_iter().map(|line| line + "\n"))
            }
            ItemKind::Function if text.contains("asm") => {
                texts.extend(
                    strings(options.language, text).iter().map(|template| template.replace("$$", "$")),
                );
            }
            _ => {}
        }
    }
    texts.push(module);
    shared::context(texts, |name| {
        let is_fit = |facts: std::fs::Metadata| facts.is_file() && facts.len() <= MOST_FILE_BYTES;
        std::fs::read(places(options, name).find(|path| path.metadata().is_ok_and(is_fit))?).ok()
    })
}

fn places(options: &crate::Options, name: &[u8]) -> impl Iterator<Item = PathBuf> {
    options.assembly_folders.iter().map(|folder| folder.join(OsStr::from_bytes(name)))
}

fn has_marks(text: &str) -> bool {
    MARKS.iter().any(|mark| memchr::memmem::find(text.as_bytes(), mark.as_bytes()).is_some())
}

fn strings(language: Language, text: &str) -> Vec<String> {
    let decoded: Vec<Vec<u8>> = match language {
        Language::Llvm => {
            let quoted = llvm::tokens(text).filter(|token| token.kind == llvm::SyntaxKind::Quoted);
            quoted.map(|token| llvm::unescape(token.text(text)).into()).collect()
        }
        Language::Rtl => {
            let quoted =
                syntax::rtl::tokens(text).filter(|&(kind, _)| kind == syntax::rtl::SyntaxKind::Quoted);
            quoted.filter_map(|(_, range)| syntax::rtl::unescape(&text[range]).ok()).collect()
        }
    };
    decoded.iter().map(|bytes| String::from_utf8_lossy(bytes).into()).collect()
}
