//! A table of checksummed entries in SQLite, which many processes share and none relies on.
//!
//! Each thread of a build reads from a snapshot, and the build writes all that it made in one transaction.
//! A fault turns lookups into misses, and is reported once the build is over.
//!
//! No clock is needed to know what was least recently used. A row's id is its place in an endless log: a new
//! entry goes at the end and takes up its size, and an old one that is used again moves to the end.

#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{fs, io, mem, thread};

use db::{CacheError, Key};
use rusqlite::{Connection, ErrorCode, OptionalExtension, TransactionBehavior};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Another layout of the table needs another name.
const FILE_NAME: &str = "functions-1.sqlite";

const SCHEMA: &str = "
    PRAGMA auto_vacuum = FULL;
    PRAGMA journal_mode = WAL;
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS entries (place INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE, value BLOB NOT NULL);
    PRAGMA user_version = 1;
    COMMIT;";

/// How long to wait for other processes.
const PATIENCE: Duration = Duration::from_secs(5);

/// Ages are told apart to this fraction of the limit, so that most builds which change nothing write nothing.
const AGE_STEPS: u64 = 16;

/// Where the cache is, and on what terms.
#[derive(Clone, Debug)]
pub struct Cache {
    pub folder: PathBuf,
    /// In bytes.
    pub limit: u64,
    /// Differs between any two builds of the compiler whose code differs.
    pub compiler: Vec<u8>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub entries: u64,
    pub bytes: u64,
}

impl Cache {
    /// For the builds of one file. Nothing is opened before the first lookup.
    pub fn store(self) -> Box<dyn db::Store> {
        Box::new(Store { cache: self, state: Mutex::default() })
    }

    /// Creates nothing.
    pub fn usage(&self) -> Result<Usage, CacheError> {
        if !self.file().try_exists()? {
            return Ok(Usage::default());
        }
        let connection = self.connect()?;
        Ok(Usage {
            entries: number(&connection, "SELECT count(*) FROM entries").map_err(classify)?,
            bytes: size(&connection).map_err(classify)?,
        })
    }

    /// Removes the cache's own files and nothing else. A build that has them open goes on unharmed.
    pub fn clean(&self) -> io::Result<()> {
        ["-wal", "-shm", ""].into_iter().try_for_each(|suffix| {
            match fs::remove_file(self.folder.join(format!("{FILE_NAME}{suffix}"))) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
                result => result,
            }
        })
    }

    fn file(&self) -> PathBuf {
        self.folder.join(FILE_NAME)
    }

    fn connect(&self) -> Result<Connection, CacheError> {
        fs::create_dir_all(&self.folder)?;
        // SQLite would take a relative path that starts with `file:` for a URI.
        let (path, started) = (std::path::absolute(self.file())?, Instant::now());
        loop {
            match connect(&path, self.page_bytes()) {
                // SQLite does not wait by itself when two processes race to set a new file up.
                Err(error) if is_busy(&error) && started.elapsed() < PATIENCE => {
                    thread::sleep(Duration::from_millis(2));
                }
                result => return result.map_err(classify),
            }
        }
    }

    /// Large pages take fewer reads, but even an empty table has four of them.
    fn page_bytes(&self) -> u32 {
        if self.limit < 16 << 20 { 4 << 10 } else { 16 << 10 }
    }

    fn age_step(&self) -> i64 {
        (self.limit / AGE_STEPS) as i64 + 1
    }
}

fn connect(path: &Path, page_bytes: u32) -> rusqlite::Result<Connection> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(PATIENCE)?;
    // A power cut may then damage the file, which costs only time.
    connection.execute_batch("PRAGMA synchronous = OFF")?;
    if number(&connection, "PRAGMA user_version")? == 0 {
        connection.execute_batch(&format!("PRAGMA page_size = {page_bytes}; {SCHEMA}"))?;
    }
    Ok(connection)
}

/// One file's use of the cache.
struct Store {
    cache: Cache,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Those that no thread is reading. Another is opened when all are in use.
    snapshots: Vec<Snapshot>,
    /// The first, after which nothing more is read.
    fault: Option<CacheError>,
    added: Vec<(Key, Vec<u8>)>,
    /// Those that were used, and lie far enough back to be worth moving.
    renewed: Vec<Key>,
}

struct Snapshot {
    connection: Connection,
    end: i64,
}

impl Store {
    fn read(&self, key: Key) -> Option<Vec<u8>> {
        let idle = Some(lock(&self.state)).filter(|state| state.fault.is_none())?.snapshots.pop();
        let snapshot = idle.map_or_else(|| Snapshot::open(&self.cache), Ok);
        let found = snapshot.and_then(|snapshot| Ok((snapshot.row(key).map_err(classify)?, snapshot)));

        let mut state = lock(&self.state);
        let (row, snapshot) = found.map_err(|fault| _ = state.fault.get_or_insert(fault)).ok()?;
        let end = snapshot.end;
        state.snapshots.push(snapshot);
        let (place, bytes) = row?;
        if end.saturating_sub(place) > self.cache.age_step() {
            state.renewed.push(key);
        }
        Some(bytes)
    }
}

impl db::Store for Store {
    fn compiler(&self) -> &[u8] {
        &self.cache.compiler
    }

    fn limit(&self) -> u64 {
        self.cache.limit
    }

    fn get(&self, key: Key) -> Option<Vec<u8>> {
        let mut bytes = self.read(key)?;
        if let Some((value, sum)) = bytes.split_last_chunk()
            && checksum(key, value) == *sum
        {
            bytes.truncate(value.len());
            return Some(bytes);
        }
        lock(&self.state).fault.get_or_insert(CacheError::Damaged("an entry fails its checksum".to_owned()));
        None
    }

    fn put(&self, key: Key, mut value: Vec<u8>) {
        value.extend(checksum(key, &value));
        lock(&self.state).added.push((key, value));
    }

    /// A damaged file gives way to a new one.
    fn save(&self) -> Result<(), CacheError> {
        let State { snapshots, fault, added, renewed } = mem::take(&mut *lock(&self.state));
        let snapshot = snapshots.into_iter().next();
        let write = |snapshot: Option<Snapshot>| {
            let mut connection = snapshot.map_or_else(|| self.cache.connect(), Snapshot::close)?;
            write(&mut connection, &self.cache, &added, &renewed).map_err(classify)
        };
        let outcome = match fault {
            Some(fault) => {
                drop(snapshot);
                Err(fault)
            }
            None if added.is_empty() && renewed.is_empty() => Ok(()),
            None => write(snapshot),
        };
        if let Err(CacheError::Damaged(_)) = outcome {
            self.cache.clean()?;
            write(None)?;
        }
        outcome
    }
}

impl Snapshot {
    fn open(cache: &Cache) -> Result<Snapshot, CacheError> {
        let connection = cache.connect()?;
        // A build reads most pages once, and a small page cache saves the faults of fresh memory.
        connection.execute_batch("PRAGMA cache_size = -512; BEGIN").map_err(classify)?;
        Ok(Snapshot { end: end(&connection).map_err(classify)?, connection })
    }

    fn row(&self, key: Key) -> rusqlite::Result<Option<(i64, Vec<u8>)>> {
        let mut select = self.connection.prepare_cached("SELECT place, value FROM entries WHERE key = ?")?;
        select.query_row([key.to_le_bytes()], |row| row.try_into()).optional()
    }

    fn close(self) -> Result<Connection, CacheError> {
        self.connection.execute_batch("COMMIT; PRAGMA cache_size = -8192").map_err(classify)?;
        Ok(self.connection)
    }
}

fn write(
    connection: &mut Connection,
    cache: &Cache,
    added: &[(Key, Vec<u8>)],
    renewed: &[Key],
) -> rusqlite::Result<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let mut place = end(&transaction)?;
    for key in renewed {
        place = place.saturating_add(1);
        let mut renew = transaction.prepare_cached("UPDATE entries SET place = ? WHERE key = ?")?;
        renew.execute((place, key.to_le_bytes()))?;
    }
    for (key, bytes) in added {
        place = place.saturating_add(bytes.len() as i64);
        let mut insert = transaction.prepare_cached("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)")?;
        insert.execute((place, key.to_le_bytes(), bytes))?;
    }
    let drop_oldest = "DELETE FROM entries WHERE place < (SELECT min(place) FROM entries) + ?";
    while size(&transaction)? > cache.limit && transaction.execute(drop_oldest, [cache.age_step()])? > 0 {}
    transaction.commit()
}

fn end(connection: &Connection) -> rusqlite::Result<i64> {
    connection.query_row("SELECT coalesce(max(place), 0) FROM entries", [], |row| row.get(0))
}

/// Of the file, once the free pages have left it.
fn size(connection: &Connection) -> rusqlite::Result<u64> {
    let (pages, free) =
        (number(connection, "PRAGMA page_count")?, number(connection, "PRAGMA freelist_count")?);
    Ok(pages.saturating_sub(free) * number(connection, "PRAGMA page_size")?)
}

fn number(connection: &Connection, query: &str) -> rusqlite::Result<u64> {
    connection.query_row(query, [], |row| row.get(0)).map(i64::unsigned_abs)
}

/// It covers the key too, since a damaged index could lead to a sound entry of another function.
fn checksum(key: Key, value: &[u8]) -> [u8; 8] {
    xxh3_64_with_seed(value, key as u64).to_le_bytes()
}

fn is_busy(error: &rusqlite::Error) -> bool {
    error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
}

fn classify(error: rusqlite::Error) -> CacheError {
    use ErrorCode::*;
    match error.sqlite_error_code() {
        Some(
            PermissionDenied
            | DatabaseBusy
            | DatabaseLocked
            | OutOfMemory
            | ReadOnly
            | SystemIoFailure
            | DiskFull
            | CannotOpen
            | FileLockingProtocolFailed
            | TooBig,
        ) => CacheError::Unavailable(error.to_string()),
        // The statements are fixed, so any other complaint is about what the file holds.
        _ => CacheError::Damaged(error.to_string()),
    }
}

/// Nothing panics while it holds the lock, so what that guards is whole.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
