//! Through a link, the program acts as what the link's name says.

use std::ffi::{OsStr, OsString};
use std::path::Path;

/// The arguments that stand for the name, after the program's own.
pub fn arguments(program: &OsStr) -> Vec<OsString> {
    match parts(program) {
        Some(("resparc", "llc")) => vec!["llc".into()],
        _ if program.as_encoded_bytes().ends_with(b"clang-scan-deps") => {
            vec!["clang-scan-deps".into(), "--".into()]
        }
        _ => compiler(program)
            .into_iter()
            .flat_map(|(command, options)| [vec![command.into()], options].concat())
            .collect(),
    }
}

/// For a name such as `resparc-cc`, `g++` or `sparc-rtems6-gcc`: the subcommand, and the options that the name implies.
pub fn compiler(program: &OsStr) -> Option<(&'static str, Vec<OsString>)> {
    let (prefix, name) = parts(program)?;
    let command = match name {
        "cc" | "gcc" => "cc",
        "c++" | "g++" => "c++",
        _ => return None,
    };
    let triple = prefix.strip_suffix("-resparc").unwrap_or(prefix);
    Some((command, Vec::from_iter(triple.starts_with("sparc").then(|| format!("--target={triple}").into()))))
}

/// The prefix and the tool, without any version after them.
fn parts(program: &OsStr) -> Option<(&str, &str)> {
    let name = Path::new(program).file_name()?.to_str()?;
    let name =
        name.trim_end_matches(|character: char| character.is_ascii_digit() || ".-".contains(character));
    Some(name.rsplit_once('-').unwrap_or(("", name)))
}
