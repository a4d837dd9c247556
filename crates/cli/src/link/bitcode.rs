//! Compiles the bitcode among a link's objects and archives, such as rustc leaves with `-C linker-plugin-lto`.

use std::borrow::Cow;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::thread;

use anyhow::{Context, Result};
use db::Retention;
use driver::settings::Settings;

use super::archive;
use crate::source::{BITCODE, Source};
use crate::summary::Summary;
use crate::{cache, diagnostics};

const ARCHIVE: &[u8] = b"!<arch>\n";

/// A file that is bitcode, or such a member of an archive.
struct Module<'a> {
    name: String,
    bytes: &'a [u8],
    object: Result<Vec<u8>>,
}

/// Puts a file of `scratch` in the place of each argument that holds bitcode.
pub fn replace(arguments: &mut [OsString], settings: &Settings, scratch: &Path) -> Result<Summary> {
    let files = arguments.iter_mut().filter_map(|word| Some((read(word.as_ref())?, word)));
    let (contents, paths): (Vec<_>, Vec<_>) = files.unzip();
    let parts = |bytes| archive::read(bytes).unwrap_or_else(|| vec![(String::new(), bytes)]);
    let members: Vec<_> = contents.iter().map(|bytes| parts(bytes)).collect();
    let mut modules = Vec::new();
    for (path, members) in paths.iter().zip(&members) {
        for (member, bytes) in members.iter().filter(|member| member.1.starts_with(BITCODE)) {
            let name = if member.is_empty() {
                path.display().to_string()
            } else {
                format!("{}({member})", path.display())
            };
            modules.push(Module { name, bytes, object: Ok(Vec::new()) });
        }
    }
    if modules.is_empty() {
        return Ok(Summary::default());
    }
    let summary = compile(&mut modules, settings)?;
    let mut objects = diagnostics::all(modules.into_iter().map(|module| module.object))?.into_iter();

    for (index, ((path, members), bytes)) in paths.into_iter().zip(members).zip(&contents).enumerate() {
        if members.iter().any(|member| member.1.starts_with(BITCODE)) {
            let mut compiled = |bytes: &[u8]| bytes.starts_with(BITCODE).then(|| objects.next()).flatten();
            let members = members
                .into_iter()
                .map(|(name, bytes)| (name, compiled(bytes).map_or(Cow::Borrowed(bytes), Cow::Owned)));
            let mut members: Vec<_> = members.collect();
            let product = if bytes.starts_with(ARCHIVE) {
                archive::write(&members)?.into()
            } else {
                members.remove(0).1
            };
            let name = Path::new(path).file_name().unwrap_or_default();
            let copy = scratch.join(format!("b{index}-{}", name.display()));
            fs::write(&copy, product).with_context(|| format!("cannot write `{}`", copy.display()))?;
            *path = copy.into();
        }
    }
    Ok(summary)
}

/// Only if it is bitcode or an archive. What cannot be read is left to the linker.
fn read(path: &Path) -> Option<Vec<u8>> {
    let mut start = [0; ARCHIVE.len()];
    path.is_file().then(|| File::open(path).ok()?.read_exact(&mut start).ok())??;
    (start.starts_with(BITCODE) || start == ARCHIVE).then(|| fs::read(path).ok())?
}

/// A module that has not changed is one entry of the cache. One that has still finds its other functions there.
fn compile(modules: &mut [Module], settings: &Settings) -> Result<Summary> {
    let (pool, products) = (db::thread_pool(settings.jobs())?, cache::Products::open());
    let (options, summary) =
        (format!("{:?}", settings.options_for(db::Language::Llvm)), Mutex::new(Summary::default()));
    let one = |Module { name, bytes, .. }: &Module| {
        products.remember(&("bitcode", &options, bytes), || {
            let source = Source::from_bitcode(&PathBuf::from(name), name, bytes)?;
            let compiled = pool.install(|| {
                let mut db = source.database(settings, Retention::OneShot);
                source.compile_in(&mut db, settings, |db| db.object())
            })?;
            compiled.warnings.print();
            if let Ok(mut sum) = summary.lock() {
                *sum += compiled.summary;
            }
            Ok(compiled.product)
        })
    };
    let mut order: Vec<_> = modules.iter_mut().collect();
    order.sort_by_key(|module| module.bytes.len());
    let queue = Mutex::new(order);
    // These threads only wait, for llvm-dis or for the pool, so their number limits the modules in memory.
    thread::scope(|scope| {
        for _ in 0..settings.jobs() {
            scope.spawn(|| {
                while let Some(module) = queue.lock().ok().and_then(|mut queue| queue.pop()) {
                    module.object = one(module);
                }
            });
        }
    });
    products.settle();
    Ok(summary.into_inner().unwrap_or_default())
}
