//! Finds a file through which to compile a header, since most have code only where they are included.

use std::fs;
use std::path::{Path, PathBuf};

use crate::language::{self, Dialect};

/// A large project has too many files to read them all.
const MOST_READ: usize = 300;

/// Of the files that include the header themselves, the first that asks for an implementation, as the users of a
/// single-header library do, or else the first.
pub fn choose<'a>(header: &Path, files: impl Iterator<Item = &'a Path>) -> Option<&'a Path> {
    let name = header.file_name().filter(|_| language::is_header(header))?;
    let includes = |line: &str| {
        let operand =
            line.trim_start().strip_prefix('#').and_then(|rest| rest.trim_start().strip_prefix("include"));
        let path = operand.and_then(|operand| operand.split(['"', '<', '>']).nth(1));
        path.is_some_and(|path| Path::new(path).file_name() == Some(name))
    };
    let sources = files.filter(|file| file.is_file() && !language::is_header(file)).take(MOST_READ);
    let includers = sources.filter_map(|file| {
        let text = String::from_utf8_lossy(&fs::read(file).ok()?).into_owned();
        let before = text.lines().position(includes)?;
        let implements =
            text.lines().take(before).any(|line| line.contains("define") && line.contains("IMPL"));
        Some((file, implements))
    });
    includers.min_by_key(|&(_, implements)| !implements).map(|(file, _)| file)
}

/// The C and C++ files beside a header, its namesake first.
pub fn neighbours(header: &Path) -> Vec<PathBuf> {
    let entries = header.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    let mut files: Vec<_> =
        entries.map(|entry| entry.path()).filter(|path| Dialect::of(path).is_some()).collect();
    files.sort_by_key(|file| (file.file_stem() != header.file_stem(), file.clone()));
    files
}
