//! `resparc cache`, and the cache that the environment gives every other command.

use std::env;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::Once;

use anyhow::{Context, Result, anyhow};
use bytesize::ByteSize;
use clap::Subcommand;
use db::{CacheError, Database, Options, Retention, Store};
use frontend::Session;
use store::Cache;
use xxhash_rust::xxh3::Xxh3Default;

use crate::summary::{Summary, grouped};
use crate::{diagnostics, output};

const DEFAULT_LIMIT: ByteSize = ByteSize::gib(1);

#[derive(Subcommand)]
pub enum Command {
    /// Print where the cache is, and how full
    Stats,
    /// Empty the cache
    Clean,
}

impl Command {
    pub fn run(self) -> Result<()> {
        let cache = configured()?;
        let folder = cache.folder.display();
        match self {
            Command::Clean => cache.clean().with_context(|| format!("cannot empty the cache in `{folder}`")),
            Command::Stats => {
                let usage = cache.usage().with_context(|| format!("cannot read the cache in `{folder}`"))?;
                let state = if is_off() { " (turned off by RESPARC_NO_CACHE)" } else { "" };
                let (entries, size, limit) =
                    (grouped(usage.entries), ByteSize(usage.bytes), ByteSize(cache.limit));
                output::print(format!(
                    "folder   {folder}{state}\nentries  {entries}\nsize     {size} of {limit}\n"
                ))
            }
        }
    }
}

/// `source` is the file as the user knows it, by which [`settle`] finds the build to compare with.
pub fn database(options: Options, retention: Retention, source: &Path) -> Database {
    let source = std::path::absolute(source).unwrap_or_else(|_| source.to_owned());
    Database::accounted(options, retention, store(), &source)
}

/// For a file of C or C++.
pub fn session(retention: Retention) -> Session {
    match store() {
        None if retention == Retention::OneShot => Session::default(),
        store => Session::new(store),
    }
}

fn store() -> Option<Box<dyn Store>> {
    let usable = || configured().map_err(|error| warn(&format!("the cache is not used: {error:#}"))).ok();
    if is_off() { None } else { usable().map(Cache::store) }
}

/// The cache, for whole files that follow from a key and this build of the compiler alone.
pub struct Products(Option<Box<dyn Store>>);

impl Products {
    pub fn open() -> Products {
        Products(store())
    }

    pub fn remember(&self, key: &impl Hash, make: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
        let Some(store) = &self.0 else { return make() };
        let mut hasher = Xxh3Default::new();
        (store.compiler(), key).hash(&mut hasher);
        let key = hasher.digest128();
        store.get(key).map_or_else(|| make().inspect(|bytes| store.put(key, bytes.clone())), Ok)
    }

    pub fn settle(self) {
        self.0.and_then(|store| store.save().err()).iter().for_each(warn_of);
    }
}

/// Saves the work since the last call, which is worth doing after a failed build too.
pub fn settle(db: &mut Database, name: &str) -> Summary {
    let account = db.settle();
    account.fault.iter().for_each(warn_of);
    Summary::new(name, account)
}

/// Waits until the front end has saved its work.
pub fn settle_session(session: &mut Session) {
    session.settle().err().iter().for_each(warn_of);
}

fn warn_of(fault: &CacheError) {
    if let Ok(Cache { folder, .. }) = configured() {
        let state = match fault {
            CacheError::Damaged(_) => "was damaged, and has been emptied",
            CacheError::Unavailable(_) => "cannot be used",
        };
        warn(&format!("the cache in `{}` {state}: {fault}", folder.display()));
    }
}

fn configured() -> Result<Cache> {
    let folder = variable("RESPARC_CACHE_DIR").map(PathBuf::from);
    let folder = folder.or_else(|| Some(dirs::cache_dir()?.join("resparc")));
    let limit = variable("RESPARC_CACHE_SIZE").map_or(Ok(DEFAULT_LIMIT), |size| {
        let size = size.to_string_lossy();
        size.parse().map_err(|_| anyhow!("RESPARC_CACHE_SIZE is `{size}`, and not a size such as `500MiB`"))
    })?;
    Ok(Cache {
        folder: folder.context("there is no home folder; set RESPARC_CACHE_DIR")?,
        limit: limit.as_u64(),
        compiler: buildid::build_id().context("this program was linked without a build id")?.to_vec(),
    })
}

fn is_off() -> bool {
    variable("RESPARC_NO_CACHE").is_some_and(|value| value != "0")
}

fn variable(name: &str) -> Option<std::ffi::OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

/// Once in a process, however many files meet the fault.
fn warn(message: &str) {
    static WARNED: Once = Once::new();
    WARNED.call_once(|| diagnostics::warning(message));
}
