//! Reads an input whole, so that what others write to it later cannot reach the compiler.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::OnceLock;

use anyhow::{Result, ensure};
use db::MAX_FILE_BYTES;
use rayon::prelude::*;

/// Less than this is not worth another thread.
const BYTES_PER_THREAD: u64 = 2 << 20;

/// Small enough to stay in the processor's cache on its way through the stack.
const BLOCK_BYTES: usize = 16 << 10;

/// `-` is standard input.
pub fn read(path: &Path, most_threads: usize) -> Result<Vec<u8>> {
    if path == Path::new("-") {
        return read_within_limit(io::stdin(), 0);
    }
    let file = File::open(path)?;
    read_unchanged(&file, |length| {
        let threads = most_threads.min((length / BYTES_PER_THREAD) as usize);
        if threads <= 1 || length > MAX_FILE_BYTES {
            return read_within_limit(&file, length);
        }
        Ok(db::thread_pool(threads)?.install(|| read_in_parallel(&file, length as usize))?)
    })
}

/// A write during the read would leave parts of two versions. `read` takes the length to expect.
fn read_unchanged(file: &File, read: impl FnOnce(u64) -> Result<Vec<u8>>) -> Result<Vec<u8>> {
    let stamp = |metadata: &Metadata| (metadata.len(), metadata.modified().ok());
    let before = file.metadata()?;
    let bytes = read(before.len());
    ensure!(
        !before.is_file() || stamp(&before) == stamp(&file.metadata()?),
        "it changed while it was being read"
    );
    bytes
}

/// Most of a read's time goes to the page faults of fresh memory. Collecting blocks shares those among the threads,
/// which clearing a buffer first would not.
fn read_in_parallel(file: &File, length: usize) -> io::Result<Vec<u8>> {
    let fault = OnceLock::new();
    let blocks = (0..length.div_ceil(BLOCK_BYTES)).into_par_iter().map(|index| {
        let (mut block, start) = ([0; BLOCK_BYTES], index * BLOCK_BYTES);
        if let Err(error) = file.read_exact_at(&mut block[..BLOCK_BYTES.min(length - start)], start as u64) {
            _ = fault.set(error);
        }
        block
    });
    let mut bytes = blocks.collect::<Vec<_>>().into_flattened();
    bytes.truncate(length);
    fault.into_inner().map_or(Ok(bytes), Err)
}

fn read_within_limit(reader: impl Read, expected: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if expected <= MAX_FILE_BYTES {
        bytes.reserve_exact(expected as usize + 1);
        reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    }
    ensure!(expected.max(bytes.len() as u64) <= MAX_FILE_BYTES, "it is larger than the limit of 4 GiB");
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// Acts when the read reaches it.
    struct Midway<F>(F);

    impl<F: Fn()> Read for Midway<F> {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            self.0();
            Ok(0)
        }
    }

    #[test]
    fn a_parallel_read_gives_every_byte_or_fails() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a");
        for length in [2 * BYTES_PER_THREAD as usize, 2 * BYTES_PER_THREAD as usize + 5] {
            let bytes: Vec<_> = (0..length).map(|index| (index % 251) as u8).collect();
            fs::write(&path, &bytes).unwrap();
            assert!(read(&path, 2).unwrap() == bytes);
            assert!(read_in_parallel(&File::open(&path).unwrap(), length + 1).is_err());
        }
    }

    #[test]
    fn a_write_during_the_read_is_refused_and_a_save_by_renaming_is_harmless() {
        let folder = tempfile::tempdir().unwrap();
        let (path, other) = (folder.path().join("a"), folder.path().join("b"));
        let read_during = |change: &dyn Fn()| {
            fs::write(&path, "old text").unwrap();
            let file = File::open(&path).unwrap();
            let reader = (&file).take(3).chain(Midway(change)).chain(&file);
            read_unchanged(&file, |length| read_within_limit(reader, length))
        };
        let written = read_during(&|| fs::write(&path, "new and longer").unwrap());
        assert_eq!(written.unwrap_err().to_string(), "it changed while it was being read");
        let renamed =
            read_during(&|| fs::write(&other, "new").and_then(|()| fs::rename(&other, &path)).unwrap());
        assert_eq!(renamed.unwrap(), b"old text");
    }
}
