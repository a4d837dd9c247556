//! From a file's name to its IR, and from that to a product.

use std::fs::File;
use std::io::{self, Read};
use std::num::NonZeroUsize;
use std::path::Path;

use anyhow::{Context, Result, bail};
use db::{Database, Diagnostic, MAX_FILE_BYTES, Retention};

use crate::flags::Flags;
use crate::report::Rejected;
use crate::{cache, toolchain};

/// Less text than this is not worth another thread.
const BYTES_PER_THREAD: usize = 32 << 10;

/// Only address space: pages are touched as nested types and constants need them.
pub const STACK_BYTES: usize = 32 << 20;

pub struct Source {
    /// For messages.
    name: String,
    text: String,
    language: db::Language,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    /// LLVM IR or RTL.
    Ir,
    C,
    Cxx,
    /// Assembly, an object or a library, which goes to the linker's driver as it is.
    Linked,
}

impl Language {
    pub fn of(path: &Path) -> Language {
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("c" | "i") => Language::C,
            Some("cc" | "cpp" | "cxx" | "C" | "ii") => Language::Cxx,
            Some("s" | "S" | "o" | "a" | "so") => Language::Linked,
            _ => Language::Ir,
        }
    }
}

impl Source {
    /// Reads IR, or has clang make it.
    pub fn load(path: &Path, flags: &Flags) -> Result<Source> {
        match Language::of(path) {
            Language::Ir => Source::read_ir(path, flags),
            Language::C | Language::Cxx => Source::new(
                format!("{} (as IR)", path.display()),
                toolchain::clang(path, flags)?,
                db::Language::Llvm,
            ),
            Language::Linked => {
                bail!("`{}` can only be linked: it is not LLVM IR, RTL, C or C++", path.display())
            }
        }
    }

    pub fn read_ir(path: &Path, flags: &Flags) -> Result<Source> {
        let name = if path == Path::new("-") { "<stdin>".to_owned() } else { path.display().to_string() };
        let bytes = read(path).with_context(|| format!("cannot read `{name}`"))?;
        if bytes.starts_with(b"BC\xc0\xde") {
            let text = toolchain::disassemble(&bytes).with_context(|| {
                format!("`{name}` is bitcode, which must first become text, as by `llvm-dis {name}`")
            })?;
            return Source::new(format!("{name} (as text)"), text, db::Language::Llvm);
        }
        let language = match path.extension().and_then(|extension| extension.to_str()) {
            Some("rtl") => db::Language::Rtl,
            Some("ll") => db::Language::Llvm,
            _ => flags.language.unwrap_or_default(),
        };
        Source::new(name, bytes, language)
    }

    fn new(name: String, bytes: Vec<u8>, language: db::Language) -> Result<Source> {
        match String::from_utf8(bytes) {
            Ok(text) => Ok(Source { name, text, language }),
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

    pub fn compile<T: Send>(
        self,
        flags: &Flags,
        product: impl FnOnce(&mut Database) -> Result<T, Vec<Diagnostic>> + Send,
    ) -> Result<T> {
        let cores = || std::thread::available_parallelism().ok();
        let threads = match self.text.len() / BYTES_PER_THREAD {
            0 | 1 => 1,
            worthwhile => worthwhile.min(flags.jobs.or_else(cores).map_or(1, NonZeroUsize::get)),
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build()?;
        pool.install(|| {
            let mut db =
                cache::database(flags.options(self.language), Retention::OneShot, self.name.as_ref());
            db.set_text(self.text);
            let product = product(&mut db);
            cache::settle(&mut db, &self.name);
            let product = product.map_err(|faults| Rejected::new(self.name, db.text(), faults).into());
            // Freeing takes a while, and the process need not wait for it.
            rayon::spawn(|| drop(db));
            product
        })
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let (reader, expected): (Box<dyn Read>, u64) = if path == Path::new("-") {
        (Box::new(io::stdin()), 0)
    } else {
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        (Box::new(file), length)
    };
    let mut bytes = Vec::new();
    if expected <= MAX_FILE_BYTES {
        bytes.reserve_exact(expected as usize + 1);
        reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    }
    if expected.max(bytes.len() as u64) > MAX_FILE_BYTES {
        bail!("it is larger than the limit of 4 GiB");
    }
    Ok(bytes)
}
