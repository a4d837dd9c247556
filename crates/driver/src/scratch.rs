//! Temporary files, which Ctrl-C removes too.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::{fs, io, process};

use signal_hook::consts::SIGINT;
use tempfile::{Builder, NamedTempFile, TempDir};

pub fn folder() -> io::Result<TempDir> {
    noted(|| TempDir::with_prefix("resparc-"))
}

pub fn file() -> io::Result<NamedTempFile> {
    noted(|| NamedTempFile::with_prefix("resparc-"))
}

pub fn file_in(folder: &Path, permissions: fs::Permissions) -> io::Result<NamedTempFile> {
    noted(|| Builder::new().permissions(permissions).tempfile_in(folder))
}

/// Ends the process by the signal itself, so that a shell's loop stops too.
pub fn interrupt() -> ! {
    // The lock is held to the end, so no other thread makes another file.
    let paths = paths();
    for path in paths.iter() {
        _ = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    }
    _ = signal_hook::low_level::emulate_default_handler(SIGINT);
    process::exit(128 + SIGINT)
}

fn noted<T: AsRef<Path>>(make: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    static HANDLER: Once = Once::new();
    // It declines if the signal is ignored, as in a script's background job.
    HANDLER.call_once(|| _ = ctrlc::try_set_handler(|| interrupt()));
    let mut paths = paths();
    paths.retain(|path| path.exists());
    make().inspect(|made| paths.push(made.as_ref().to_owned()))
}

fn paths() -> MutexGuard<'static, Vec<PathBuf>> {
    static PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}
