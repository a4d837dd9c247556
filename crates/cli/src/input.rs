//! Reads an input whole, so that what others write to it later cannot reach the compiler.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Result, ensure};
use db::MAX_FILE_BYTES;

/// `-` is standard input.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    if path == Path::new("-") {
        return read_within_limit(io::stdin(), 0);
    }
    let file = File::open(path)?;
    read_unchanged(&file, &file)
}

/// A write during the read would leave parts of two versions.
fn read_unchanged(file: &File, reader: impl Read) -> Result<Vec<u8>> {
    let stamp = |metadata: &Metadata| (metadata.len(), metadata.modified().ok());
    let before = file.metadata()?;
    let bytes = read_within_limit(reader, before.len())?;
    ensure!(
        !before.is_file() || stamp(&before) == stamp(&file.metadata()?),
        "it changed while it was being read"
    );
    Ok(bytes)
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
    fn a_write_during_the_read_is_refused_and_a_save_by_renaming_is_harmless() {
        let folder = tempfile::tempdir().unwrap();
        let (path, other) = (folder.path().join("a"), folder.path().join("b"));
        let read_during = |change: &dyn Fn()| {
            fs::write(&path, "old text").unwrap();
            let file = File::open(&path).unwrap();
            read_unchanged(&file, (&file).take(3).chain(Midway(change)).chain(&file))
        };
        let written = read_during(&|| fs::write(&path, "new and longer").unwrap());
        assert_eq!(written.unwrap_err().to_string(), "it changed while it was being read");
        let renamed =
            read_during(&|| fs::write(&other, "new").and_then(|()| fs::rename(&other, &path)).unwrap());
        assert_eq!(renamed.unwrap(), b"old text");
    }
}
