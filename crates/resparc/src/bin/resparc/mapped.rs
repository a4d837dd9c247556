//! Reads a large input in place. On a virtual machine, copying SQLite's IR takes 15 ms, which is a fifth of its
//! rebuild, and mapping it takes 2 ms.
//!
//! A map follows what others write to the file. So only a build that runs once uses one, and it keeps nothing, not
//! even in the cache, unless the file is still as it was.

use std::fs::{File, Metadata};
use std::path::Path;

use db::MAX_FILE_BYTES;
use memmap2::Mmap;

/// A smaller file is read as fast.
const LEAST_BYTES: u64 = 1 << 20;

/// UTF-8 text.
pub struct Mapped {
    map: Mmap,
    file: File,
    metadata: Metadata,
}

impl Mapped {
    /// `None` leaves the file, and any fault in it, to plain reading.
    #[expect(unsafe_code, reason = "see the module's figures")]
    pub fn open(path: &Path) -> Option<Mapped> {
        // Opening a named pipe would use up its writer.
        let metadata =
            path.metadata().ok().filter(|it| (LEAST_BYTES..=MAX_FILE_BYTES).contains(&it.len()))?;
        let file = File::open(path).ok()?;
        // SAFETY: like any compiler that maps its input, this one asks that nobody write to it meanwhile.
        let map = unsafe { Mmap::map(&file) }.ok()?;
        let mapped = Mapped { map, file, metadata };
        (str::from_utf8(&mapped.map).is_ok() && mapped.is_unchanged()).then_some(mapped)
    }

    pub fn is_unchanged(&self) -> bool {
        let stamp = |metadata: &Metadata| (metadata.len(), metadata.modified().ok());
        self.file.metadata().is_ok_and(|now| stamp(&now) == stamp(&self.metadata))
    }
}

impl AsRef<str> for Mapped {
    #[expect(unsafe_code, reason = "each item's text comes this way, so it cannot be checked again")]
    fn as_ref(&self) -> &str {
        // SAFETY: `open` checked it.
        unsafe { str::from_utf8_unchecked(&self.map) }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::io::Write;

    use super::*;

    #[test]
    fn a_write_is_noticed_and_a_save_by_renaming_is_harmless() {
        let folder = tempfile::tempdir().unwrap();
        let (path, other, text) = (folder.path().join("a"), folder.path().join("b"), "é".repeat(1 << 20));
        fs::write(&path, &text).unwrap();
        let replaced = Mapped::open(&path).unwrap();
        fs::write(&other, text.to_uppercase()).unwrap();
        fs::rename(&other, &path).unwrap();
        assert!(replaced.is_unchanged() && replaced.as_ref() == text);

        let written = Mapped::open(&path).unwrap();
        File::options().append(true).open(&path).unwrap().write_all(b"\xff").unwrap();
        assert!(!written.is_unchanged() && Mapped::open(&path).is_none());
    }
}
