//! From a file's name to its IR, and from that to a product.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use db::{Database, Diagnostic, Retention};

use crate::cache;
use crate::diagnostics::Rejected;
use crate::flags::Flags;
use crate::input;
use crate::language::{Kind, Language};
use crate::llvm::{self, Notes};
use crate::summary::Summary;

/// Less text than this is not worth another thread.
const BYTES_PER_THREAD: usize = 32 << 10;

pub struct Source {
    path: PathBuf,
    /// For messages.
    name: String,
    text: String,
    language: db::Language,
}

impl Source {
    /// Reads IR, or has clang make it.
    pub fn load(path: &Path, flags: &Flags) -> Result<Source> {
        let mut notes = Notes::default();
        let source = Source::load_with_notes(path, flags, &mut notes);
        _ = anstream::stderr().write_all(&notes.messages);
        source
    }

    pub fn load_with_notes(path: &Path, flags: &Flags, notes: &mut Notes) -> Result<Source> {
        match Language::of(path) {
            None | Some(Language { kind: Kind::Ir(_), .. }) => Source::read_ir(path, flags),
            Some(language @ Language { kind: Kind::Source, .. }) => {
                Source::from_clang(path, llvm::clang(path, language, flags, notes)?)
            }
            Some(Language { kind: Kind::Header, .. }) => {
                bail!("`{}` is a header; name a file that includes it", path.display())
            }
            Some(_) => bail!("`{}` can only be linked: it is not LLVM IR, RTL, C or C++", path.display()),
        }
    }

    pub fn from_clang(path: &Path, ir: Vec<u8>) -> Result<Source> {
        Source::new(path, format!("{} (as IR)", path.display()), ir, db::Language::Llvm)
    }

    pub fn read_ir(path: &Path, flags: &Flags) -> Result<Source> {
        let language = match Language::of(path) {
            Some(Language { kind: Kind::Ir(language), .. }) => language,
            _ => flags.language.unwrap_or_default(),
        };
        Source::read(path, language)
    }

    pub fn read(path: &Path, language: db::Language) -> Result<Source> {
        let name = if path == Path::new("-") { "<stdin>".to_owned() } else { path.display().to_string() };
        let bytes = input::read(path).with_context(|| format!("cannot read `{name}`"))?;
        if bytes.starts_with(b"BC\xc0\xde") {
            let text = llvm::disassemble(&bytes).with_context(|| {
                format!("`{name}` is bitcode, which must first become text, as by `llvm-dis {name}`")
            })?;
            return Source::new(path, format!("{name} (as text)"), text, db::Language::Llvm);
        }
        Source::new(path, name, bytes, language)
    }

    fn new(path: &Path, name: String, bytes: Vec<u8>, language: db::Language) -> Result<Source> {
        refuse_utf16(&name, &bytes)?;
        match String::from_utf8(bytes) {
            Ok(text) => Ok(Source { path: path.to_owned(), name, text, language }),
            Err(error) => {
                let (valid, rest) = error.as_bytes().split_at(error.utf8_error().valid_up_to());
                let line = 1 + valid.iter().filter(|&&byte| byte == b'\n').count();
                let escape = if language == db::Language::Rtl { "\\x" } else { "\\" };
                bail!(
                    "`{name}` is not UTF-8 text: line {line} has the byte {0:#04x}; \
                     save it as UTF-8, and write such a byte in a string as `{escape}{0:02X}`",
                    rest[0]
                )
            }
        }
    }

    /// Compiles it once, on threads of its own.
    pub fn compile<T: Send>(
        self,
        flags: &Flags,
        product: impl FnOnce(&mut Database) -> Result<T, Vec<Diagnostic>> + Send,
    ) -> Result<T> {
        Ok(self.compile_with_summary(flags, product)?.0)
    }

    pub fn compile_with_summary<T: Send>(
        self,
        flags: &Flags,
        product: impl FnOnce(&mut Database) -> Result<T, Vec<Diagnostic>> + Send,
    ) -> Result<(T, Summary)> {
        let worthwhile = self.text.len() / BYTES_PER_THREAD;
        let threads = if worthwhile <= 1 { 1 } else { worthwhile.min(flags.jobs()) };
        db::thread_pool(threads)?.install(|| {
            let mut db = self.database(flags, Retention::OneShot);
            let product = self.compile_in(&mut db, product);
            // Freeing takes a while, and the process need not wait for it.
            rayon::spawn(|| drop(db));
            product
        })
    }

    pub fn database(&self, flags: &Flags, retention: Retention) -> Database {
        let debug_path = flags.debug.then(|| std::path::absolute(&self.path).ok()).flatten();
        cache::database(db::Options { debug_path, ..flags.options(self.language) }, retention, &self.path)
    }

    /// Compiles it on the current pool, as an edit of whatever the database held.
    pub fn compile_in<T>(
        self,
        db: &mut Database,
        product: impl FnOnce(&mut Database) -> Result<T, Vec<Diagnostic>>,
    ) -> Result<(T, Summary)> {
        db.set_text(self.text);
        let product = product(db);
        let summary = cache::settle(db, &self.path.to_string_lossy());
        Ok((product.map_err(|faults| Rejected::new(self.name, db.text(), faults))?, summary))
    }
}

/// It starts with its byte-order mark, or with letters whose other bytes are zero.
fn refuse_utf16(name: &str, bytes: &[u8]) -> Result<()> {
    let is_utf16 = matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [_, 0, _, 0, ..] | [0, _, 0, _, ..]);
    ensure!(!is_utf16, "`{name}` is UTF-16; save it as UTF-8");
    Ok(())
}
