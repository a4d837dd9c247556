//! From a file's name to its IR, and from that to a product.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use db::{Database, Diagnostic, Options, Retention};
use driver::language::{Kind, Language};
use driver::llvm::{self, Optimizer};
use driver::settings::Settings;
use frontend::Session;
use ide::c::Ir;

use crate::cache;
use crate::clang::{self, Notes};
use crate::diagnostics::{FrontEnd, Report};
use crate::input;
use crate::summary::Summary;

pub const BITCODE: &[u8] = b"BC\xc0\xde";

/// Less text than this is not worth another thread.
const BYTES_PER_THREAD: usize = 32 << 10;

pub struct Source {
    path: PathBuf,
    /// For messages.
    pub name: String,
    text: String,
    language: db::Language,
    /// What made the text, if the file is C or C++.
    pub front_end: Option<FrontEnd>,
}

pub struct Compiled<T> {
    pub product: T,
    pub summary: Summary,
    pub warnings: Report,
}

impl Source {
    /// Reads IR, or has clang make it.
    pub fn load(path: &Path, settings: &Settings) -> Result<Source> {
        let (mut session, mut notes) = (cache::session(Retention::OneShot), Notes::default());
        let source = Source::load_with_notes(path, settings, &mut session, &mut notes);
        _ = anstream::stderr().write_all(&notes.messages);
        cache::settle_session(&mut session);
        source
    }

    pub fn load_with_notes(
        path: &Path,
        settings: &Settings,
        session: &mut Session,
        notes: &mut Notes,
    ) -> Result<Source> {
        match settings.front_end.language.or(Language::of(path)) {
            None | Some(Language { kind: Kind::Ir(_), .. }) => Source::read_ir(path, settings),
            Some(language @ Language { kind: Kind::Source, .. }) => {
                let (ir, front_end) = clang::emit_ir(path, language, settings, session, notes)?;
                Source::from_clang(ir, language.name, front_end)
            }
            Some(Language { kind: Kind::Header, .. }) => {
                bail!("`{}` is a header; name a file that includes it", path.display())
            }
            Some(_) => bail!("`{}` can only be linked: it is not LLVM IR, RTL, C or C++", path.display()),
        }
    }

    /// `language` is as `-x` names it.
    pub fn from_clang(ir: Vec<u8>, language: &str, front_end: FrontEnd) -> Result<Source> {
        let ir = llvm::with_language(front_end.optimizer.finish(ir)?, language);
        let source =
            Source::new(&front_end.path, front_end.name().display().to_string(), ir, db::Language::Llvm)?;
        Ok(Source { front_end: Some(front_end), ..source })
    }

    pub fn read_ir(path: &Path, settings: &Settings) -> Result<Source> {
        let language = match Language::of(path) {
            Some(Language { kind: Kind::Ir(language), .. }) => language,
            _ => settings.options.language,
        };
        Source::read(path, language, settings)
    }

    pub fn read(path: &Path, language: db::Language, settings: &Settings) -> Result<Source> {
        let name = if path == Path::new("-") { "<stdin>".to_owned() } else { path.display().to_string() };
        let bytes = input::read(path, settings.jobs()).with_context(|| format!("cannot read `{name}`"))?;
        if bytes.starts_with(BITCODE) {
            return Source::from_bitcode(path, &name, &bytes);
        }
        Source::new(path, name, bytes, language)
    }

    pub fn from_bitcode(path: &Path, name: &str, bytes: &[u8]) -> Result<Source> {
        let text = llvm::disassemble(bytes).with_context(|| {
            format!("`{name}` is bitcode, which must first become text, as by `llvm-dis {name}`")
        })?;
        Source::new(path, format!("{name} (as text)"), text, db::Language::Llvm)
    }

    /// Adds a string to the section in which GCC records its options.
    pub fn record(&mut self, options: &[u8]) {
        let bytes: String = options.iter().map(|byte| format!("{byte}, ")).collect();
        let assembly = |quote| {
            format!(
                ".pushsection .GCC.command.line, {quote}MS{quote}, @progbits, 1; .byte {bytes}0; .popsection"
            )
        };
        self.text += &match self.language {
            db::Language::Llvm => format!("\nmodule asm \"{}\"\n", assembly("\\22")),
            db::Language::Rtl => format!("\nasm(\"{}\")\n", assembly("\\\"")),
        };
    }

    fn new(path: &Path, name: String, bytes: Vec<u8>, language: db::Language) -> Result<Source> {
        ensure!(!bytes.starts_with(b"\x7fELF"), "`{name}` is machine code, and not LLVM IR, RTL, C or C++");
        refuse_utf16(&name, &bytes)?;
        match String::from_utf8(bytes) {
            Ok(text) => Ok(Source { path: path.to_owned(), name, text, language, front_end: None }),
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

    /// Compiles it once, on threads of its own, as the last work of the process: the memory is never freed.
    pub fn compile<T: Send>(
        self,
        settings: &Settings,
        product: impl FnOnce(&mut Database) -> Result<T, Vec<Diagnostic>> + Send,
    ) -> Result<T> {
        let compiled = self.compile_once(settings, product, std::mem::forget)?;
        compiled.warnings.print();
        Ok(compiled.product)
    }

    /// Frees the memory, and leaves the warnings to the caller.
    pub fn compile_quietly<T: Send>(
        self,
        settings: &Settings,
        product: impl FnOnce(&mut Database) -> Result<T, Vec<Diagnostic>> + Send,
    ) -> Result<Compiled<T>> {
        // Freeing takes a while, and the process need not wait for it.
        self.compile_once(settings, product, |db| rayon::spawn(|| drop(db)))
    }

    fn compile_once<T: Send>(
        self,
        settings: &Settings,
        product: impl FnOnce(&mut Database) -> Result<T, Vec<Diagnostic>> + Send,
        dispose: fn(Database),
    ) -> Result<Compiled<T>> {
        let worthwhile = self.text.len() / BYTES_PER_THREAD;
        let threads = if worthwhile <= 1 { 1 } else { worthwhile.min(settings.jobs()) };
        db::thread_pool(threads)?.install(|| {
            let mut db = self.database(settings, Retention::OneShot);
            let product = self.compile_in(&mut db, settings, product);
            dispose(db);
            product
        })
    }

    pub fn database(&self, settings: &Settings, retention: Retention) -> Database {
        cache::database(self.options(settings), retention, &self.path)
    }

    pub fn options(&self, settings: &Settings) -> Options {
        let debug_path = settings.debug.then(|| std::path::absolute(&self.path).ok()).flatten();
        let options = settings.options_for(self.language);
        // clang gives the limit to each function itself, unless a pragma exempts it.
        let frame_limit = options.frame_limit.filter(|_| self.front_end.is_none());
        let optimize = options.optimize || matches!(self.optimizer(), Some(Optimizer::Own));
        Options { debug_path, frame_limit, optimize, ..options }
    }

    fn optimizer(&self) -> Option<&Optimizer> {
        self.front_end.as_ref().map(|front_end| &front_end.optimizer)
    }

    /// Compiles it on the current pool, as an edit of whatever the database held.
    pub fn compile_in<T>(
        self,
        db: &mut Database,
        settings: &Settings,
        product: impl FnOnce(&mut Database) -> Result<T, Vec<Diagnostic>>,
    ) -> Result<Compiled<T>> {
        let has_coroutines = matches!(self.optimizer(), Some(Optimizer::ForCoroutines(_)));
        db.set_text(self.text);
        let product = product(db);
        if let Some(step) = db.last_step() {
            report_last_step(&self.name, step);
        }
        let mut summary = cache::settle(db, &self.path.to_string_lossy());
        summary.with_coroutines.extend(has_coroutines.then(|| self.name.clone()));
        summary.front_end.extend(self.front_end.as_ref().map(|it| (self.name.clone(), it.work.clone())));
        let (mut found, options) = (db.take_warnings(), settings.warning_options());
        let product = product.map_err(|errors| found.extend(errors));
        let mut report = Report::new(self.name, db.text(), found, &options);
        if let Some(front_end) = self.front_end {
            front_end.locate(&mut report, Ir { text: db.text(), outline: db.outline() }, &options);
        }
        match product {
            Ok(product) if !report.is_fatal() => Ok(Compiled { product, summary, warnings: report }),
            _ => Err(report.into()),
        }
    }
}

/// Says where `--pass-limit` stopped the optimiser.
fn report_last_step(file: &str, (function, pass): (String, Option<String>)) {
    let place = pass.map_or(format!("at `{function}`, between functions"), |pass| {
        format!("after `{pass}` in `{function}`")
    });
    let line = format!("{file}: the optimiser stopped {place}").replace(char::is_control, "\u{fffd}") + "\n";
    _ = std::io::stderr().write_all(line.as_bytes());
}

/// It starts with its byte-order mark, or with letters whose other bytes are zero.
fn refuse_utf16(name: &str, bytes: &[u8]) -> Result<()> {
    let is_utf16 = matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [_, 0, _, 0, ..] | [0, _, 0, _, ..]);
    ensure!(!is_utf16, "`{name}` is UTF-16; save it as UTF-8");
    Ok(())
}
