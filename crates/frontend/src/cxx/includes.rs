//! Decides how many of a file's leading includes can be precompiled without changing anything that clang gives.

use anyhow::Result;
use memchr::{memchr_iter, memmem};
use xxhash_rust::xxh3::xxh3_128;

use crate::Job;
use crate::c::tokens::{Tokens, is_word};
use crate::clang::{self, Run};
use crate::files::Files;
use crate::memory::digest;
use crate::scan::{self, Marker, Scan};

/// It follows each leading include in the preprocessor's output, with the offset of that include's end.
const MARK: &str = "__resparc_includes_end_";

/// A precompiled header keeps what these do, or they do nothing past their own statement.
const KEPT_PRAGMAS: &str = "diagnostic system_header pack unroll nounroll loop ivdep omp warning message region \
    endregion once";

/// Those that hold `-Wunused-private-field`.
const PRIVATE_FIELD_GROUPS: [&str; 5] = ["all", "most", "unused", "unused-private-field", "everything"];

/// The directives at the start of the main file.
#[derive(Clone, Copy)]
pub struct Includes {
    pub end: usize,
    /// Of clang's identity, the files that it found and all that they gave.
    pub digest: u128,
}

/// The preprocessor shows the macros too.
pub fn start_scan(job: &Job, files: &Files) -> Result<Run> {
    let (text, mut marked, mut done, mut line) = (&files.texts[0], Vec::new(), 0, 1);
    for end in files.sources[0].outline.include_ends.iter().map(|&end| end as usize) {
        line += memchr_iter(b'\n', &text[done..end]).count();
        marked.extend(text[done..end].iter().chain(format!("{MARK}{end}\n#line {line}\n").as_bytes()));
        done = end;
    }
    marked.extend(&text[done..]);
    let mut plan = scan::plan(job, true);
    plan.add(["-dD"]);
    plan.replace(&job.path, &marked)?;
    plan.start()
}

impl Includes {
    /// `has_lines` says whether debug information names the files.
    pub fn longest(job: &Job, files: &Files, scan: &Scan, has_lines: bool) -> Option<Includes> {
        let options: Vec<_> = job.options.iter().map(|option| option.to_string_lossy()).collect();
        // Neither the stack of macros is kept, nor which macros were used.
        let uses_macro_state = memmem::find(&files.texts[0], b"pop_macro").is_some()
            || options.iter().any(|option| option.ends_with("unused-macros"));
        (!uses_macro_state && job.path.is_file()).then_some(())?;
        // clang gives a precompiled header's files absolute names.
        let shows_names =
            !job.is_buffer() && (has_lines || options.iter().any(|it| it.contains("-prefix-map=")));
        // It also forgets which private fields have no use yet.
        let checks_fields = checks_private_fields(&options, &scan.text);

        let text = &scan.text[..memmem::rfind(&scan.text, MARK.as_bytes())? + MARK.len()];
        let (mut longest, mut start, mut visibilities, mut is_system) = (None, 0, 0, false);
        for line in
            scan.text.split_inclusive(|&byte| byte == b'\n').take(memchr_iter(b'\n', text).count() + 1)
        {
            let mut words = Tokens::new(line, usize::from(line[0] == b'#'))
                .map(|(_, word)| word)
                .filter(|it| is_word(it));
            if let Some(end) = line.strip_prefix(MARK.as_bytes()) {
                let end = str::from_utf8(end).ok()?.trim().parse().ok()?;
                longest = if visibilities == 0 { Some((end, start)) } else { longest };
            } else if let Some(marker) = Marker::new(line) {
                is_system = marker.flags.contains(&b'3');
                if shows_names
                    && marker.header().is_some_and(|path| clang::absolute(&path).as_os_str() != path)
                {
                    break;
                }
            } else if line.starts_with(b"#pragma") {
                match words.find(|word| !matches!(*word, b"pragma" | b"GCC" | b"clang")).unwrap_or_default() {
                    b"visibility" => visibilities += if words.next() == Some(b"push") { 1 } else { -1 },
                    name if KEPT_PRAGMAS.split_whitespace().any(|it| it.as_bytes() == name) => {}
                    _ => break,
                }
            } else if checks_fields && !is_system && may_have_private_fields(line) {
                break;
            }
            start += line.len();
        }
        longest.map(|(end, length)| Includes {
            end,
            digest: digest(&(scan.identity, end, xxh3_128(&text[..length]))),
        })
    }
}

fn may_have_private_fields(line: &[u8]) -> bool {
    let mut last: &[u8] = b"";
    Tokens::new(line, 0).any(|(_, token)| {
        let before = std::mem::replace(&mut last, token);
        token == b"private" || token == b"class" && !matches!(before, b"<" | b"," | b"enum")
    })
}

fn checks_private_fields(options: &[impl AsRef<str>], text: &[u8]) -> bool {
    let turns_on = |option: &str| {
        let name = option.strip_prefix("-W").map(|name| name.strip_prefix("error=").unwrap_or(name));
        name.is_some_and(|name| PRIVATE_FIELD_GROUPS.contains(&name))
    };
    let options = || options.iter().map(AsRef::as_ref);
    let last = options().rfind(|&option| turns_on(option) || option == "-Wno-unused-private-field");
    let in_pragma = |at: usize| {
        let option = Tokens::new(text, at).map(|(_, token)| token).nth(2).unwrap_or_default();
        turns_on(String::from_utf8_lossy(option).trim_matches('"'))
    };
    let mut pragmas =
        ["diagnostic warning", "diagnostic error"].into_iter().flat_map(|it| memmem::find_iter(text, it));
    !options().any(|option| option == "-w") && (last.is_some_and(turns_on) || pragmas.any(in_pragma))
}
