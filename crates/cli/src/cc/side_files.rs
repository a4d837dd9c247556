//! The files that a linker writes beside its output. It links into a scratch folder, so that a failure leaves the earlier
//! output intact, but these must go by the real output's name.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::output;
use driver::response;

pub struct SideFiles<'a> {
    output: &'a Path,
    /// Where the rule for make is wanted, and where the linker writes it.
    rule: Option<(PathBuf, PathBuf)>,
    map: Option<PathBuf>,
}

impl<'a> SideFiles<'a> {
    /// Takes the options for the linker's driver.
    pub fn new<'o>(options: impl Iterator<Item = &'o OsString>, output: &'a Path, scratch: &Path) -> Self {
        let own = linkers_own(options);
        // The linker takes `@NAME` as it stands if there is no such file.
        let options = response::expand(own.clone(), &mut |path| std::fs::read(path)).unwrap_or(own);
        let rule = last_value(&options, "dependency-file").map(|path| (path, scratch.join("rule")));
        let map = last_value(&options, "Map").and_then(|path| named_after(&path, output));
        SideFiles { output, rule, map }
    }

    /// They come last, and so win.
    pub fn options(&self) -> Vec<OsString> {
        let rule = self.rule.iter().map(|(_, written)| ("--dependency-file=", written));
        let files = rule.chain(self.map.iter().map(|path| ("-Map=", path)));
        files
            .flat_map(|(name, path)| {
                ["-Xlinker".into(), [name.as_ref(), path.as_os_str()].join(OsStr::new(""))]
            })
            .collect()
    }

    /// After a link that succeeded. The rule leaves out the scratch folder's objects, which make would find missing.
    pub fn write(&self, scratch: &Path) -> Result<()> {
        let Some((path, written)) = &self.rule else { return Ok(()) };
        let (rule, folder) = (fs::read(written)?, scratch.file_name().unwrap_or_default().as_bytes());
        let mut text = escaped(self.output);
        text.push(b':');
        // Each file has a line in the rule, and then an empty rule of its own.
        let is_lasting = |line: &&[u8]| !line.windows(folder.len()).any(|part| part == folder);
        let lines = rule.split_inclusive(|&byte| byte == b'\n').skip(1).filter(is_lasting);
        text.extend(b" \\\n".iter().chain(lines.flatten()));
        output::write(path, &text)
    }
}

/// What `-Wl,` and `-Xlinker` pass on.
fn linkers_own<'o>(mut options: impl Iterator<Item = &'o OsString>) -> Vec<OsString> {
    let mut own = Vec::new();
    while let Some(option) = options.next() {
        if option == "-Xlinker" {
            own.extend(options.next().cloned());
        } else if let Some(list) = option.as_bytes().strip_prefix(b"-Wl,") {
            own.extend(list.split(|&byte| byte == b',').map(|word| OsStr::from_bytes(word).into()));
        }
    }
    own
}

/// A linker's option starts with one dash or two, and its value follows `=` or is the next argument.
fn last_value(options: &[OsString], name: &str) -> Option<PathBuf> {
    options.iter().enumerate().rev().find_map(|(position, option)| {
        let option = option.as_bytes().strip_prefix(b"-")?;
        match option.strip_prefix(b"-").unwrap_or(option).strip_prefix(name.as_bytes())? {
            [] => options.get(position + 1).map(PathBuf::from),
            rest => Some(OsStr::from_bytes(rest.strip_prefix(b"=")?).into()),
        }
    })
}

/// GNU ld names a map after the output if it is given a folder, or a name with `%`.
fn named_after(map: &Path, output: &Path) -> Option<PathBuf> {
    let bytes = map.as_os_str().as_bytes();
    let Some(mark) = bytes.iter().position(|&byte| byte == b'%') else {
        return map.is_dir().then(|| Some(map.join(output.file_name()?).with_added_extension("map")))?;
    };
    let rest = if mark + 1 == bytes.len() { b".map" } else { &bytes[mark + 1..] };
    Some(OsString::from_vec([&bytes[..mark], output.as_os_str().as_bytes(), rest].concat()).into())
}

/// As make reads a target.
fn escaped(path: &Path) -> Vec<u8> {
    let escape = |&byte: &u8| match byte {
        b' ' | b'#' => vec![b'\\', byte],
        b'$' => vec![byte, byte],
        _ => vec![byte],
    };
    path.as_os_str().as_bytes().iter().flat_map(escape).collect()
}
