//! What only the text of a C file tells: the places of declarations and of file-scope assembly, which debug information
//! leaves out, and the pragmas about warnings.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use db::{Treatment, Warning};
use rustc_hash::FxHashMap;
use syntax::{TextRange, TextSize};

use super::Site;
use super::text::tokens;

/// The preprocessor's output. A source file will do too, as far as its macros hide nothing.
pub struct Preprocessed {
    text: String,
    /// Those outside directives.
    tokens: Vec<TextRange>,
    files: Vec<PathBuf>,
    rows: Vec<Row>,
    pragmas: FxHashMap<(PathBuf, u32), Pragmas>,
    first_mentions: OnceCell<FxHashMap<String, TextSize>>,
}

/// A line that is no directive.
struct Row {
    range: TextRange,
    /// A position in `files`.
    file: usize,
    line: u32,
}

/// Those in force.
type Pragmas = FxHashMap<Warning, Treatment>;

impl Preprocessed {
    /// `path` holds until a line marker names another.
    pub fn new(path: &Path, text: String) -> Preprocessed {
        let (mut files, mut rows, mut pragmas) =
            (vec![Site::new(path).file], Vec::new(), FxHashMap::default());
        let (mut start, mut line, mut in_force, mut pushed) =
            (TextSize::new(0), 0_u32, Pragmas::default(), Vec::new());
        for row in text.split_inclusive('\n') {
            let range = TextRange::at(start, TextSize::of(row));
            (start, line) = (range.end(), line.saturating_add(1));
            let Some(directive) = row.trim_start().strip_prefix('#') else {
                let file = files.len() - 1;
                if !in_force.is_empty() && !row.trim().is_empty() {
                    pragmas.entry((files[file].clone(), line)).or_insert_with(|| in_force.clone());
                }
                rows.push(Row { range, file, line });
                continue;
            };
            match tokens(directive).into_iter().map(|token| &directive[token]).collect::<Vec<_>>()[..] {
                [number, file, ..]
                    if let Some((next, file)) = number.parse::<u32>().ok().zip(string(file)) =>
                {
                    files.push(Site::new(Path::new(&*String::from_utf8_lossy(&file))).file);
                    line = next.saturating_sub(1);
                }
                ["pragma", "GCC" | "clang", "diagnostic", "push"] => pushed.push(in_force.clone()),
                ["pragma", "GCC" | "clang", "diagnostic", "pop"] => {
                    in_force = pushed.pop().unwrap_or_default()
                }
                ["pragma", "GCC" | "clang", "diagnostic", verb, option] => {
                    let treatment = match verb {
                        "ignored" => Treatment::Ignore,
                        "warning" => Treatment::Warn,
                        _ => Treatment::Fail,
                    };
                    let warning = option.trim_matches('"').strip_prefix("-W").and_then(Warning::named);
                    in_force.extend(warning.map(|warning| (warning, treatment)));
                }
                _ => {}
            }
        }
        let mut tokens = tokens(&text);
        tokens.retain(|token| row_at(&rows, token.start()).is_some());
        Preprocessed { text, tokens, files, rows, pragmas, first_mentions: OnceCell::new() }
    }

    /// What `#pragma GCC diagnostic` asks for at a site.
    pub fn pragma(&self, warning: Warning, site: &Site) -> Option<Treatment> {
        self.pragmas.get(&(site.file.clone(), site.line))?.get(&warning).copied()
    }

    pub(super) fn first_mention(&self, name: &str) -> Option<Site> {
        let mentions = self.first_mentions.get_or_init(|| {
            self.tokens.iter().rev().map(|&token| (self.text[token].to_owned(), token.start())).collect()
        });
        Some(Site { name: Some(name.into()), ..self.site(*mentions.get(name)?)? })
    }

    /// The sites of a module's lines of assembly, as far as they can be found. clang joins the file's `asm`
    /// declarations in order.
    pub(super) fn assembly_sites(&self, lines: &[Vec<u8>]) -> Vec<Site> {
        let mut sites = Vec::new();
        for index in self.file_scope_assembly() {
            // Each line with the literal that it starts in.
            let (mut own, mut is_open): (Vec<(Vec<u8>, TextSize)>, _) = (Vec::new(), false);
            let literals = self.tokens[index + 2..].iter();
            for (bytes, start) in
                literals.map_while(|&token| Some((string(&self.text[token])?, token.start())))
            {
                for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
                    own.extend((!is_open).then(|| (Vec::new(), start)));
                    is_open = !piece.ends_with(b"\n");
                    let last = own.len() - 1;
                    own[last].0.extend(piece.strip_suffix(b"\n").unwrap_or(piece));
                }
            }
            if own.iter().map(|(line, _)| line).eq(lines[sites.len()..].iter().take(own.len())) {
                sites.extend(own.iter().filter_map(|&(_, start)| self.site(start)));
            }
        }
        sites
    }

    /// The position of each `asm` that starts a declaration, and so is neither a statement nor a symbol's name.
    fn file_scope_assembly(&self) -> Vec<usize> {
        let word = |index: usize| self.tokens.get(index).map_or("", |&token| &self.text[token]);
        let (mut found, mut depth, mut start) = (Vec::new(), 0_usize, 0);
        for index in 0..self.tokens.len() {
            match word(index) {
                "asm" | "__asm" | "__asm__" if depth == 0 && index == start && word(index + 1) == "(" => {
                    found.push(index)
                }
                // The braces of a namespace and of `extern "C"` do not count.
                "{" if depth == 0 && (start..index).any(|at| word(at) == "namespace") => {}
                "{" if depth == 0 && word(index.wrapping_sub(1)).starts_with('"') => {}
                "{" => depth += 1,
                "}" => depth = depth.saturating_sub(1),
                _ => {}
            }
            if matches!(word(index), ";" | "{" | "}" | "__extension__") {
                start = index + 1;
            }
        }
        found
    }

    /// Macros have moved the columns.
    fn site(&self, offset: TextSize) -> Option<Site> {
        let row = row_at(&self.rows, offset)?;
        Some(Site { line: row.line, ..Site::new(&self.files[row.file]) })
    }
}

fn row_at(rows: &[Row], offset: TextSize) -> Option<&Row> {
    rows.get(rows.partition_point(|row| row.range.end() <= offset)).filter(|row| row.range.contains(offset))
}

/// The bytes of a string literal. `None` for any other token.
fn string(token: &str) -> Option<Vec<u8>> {
    if let Some(raw) = token.strip_prefix("R\"") {
        return Some(raw.split_once('(')?.1.rsplit_once(')')?.0.into());
    }
    let (mut rest, mut bytes) = (token.strip_prefix('"')?.strip_suffix('"')?, Vec::new());
    while let Some((before, escape)) = rest.split_once('\\') {
        bytes.extend(before.bytes());
        let (digits, radix, most) = escape.strip_prefix('x').map_or((escape, 8, 3), |hex| (hex, 16, 2));
        let count = digits.chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
        if count > 0 {
            bytes.push(u8::from_str_radix(&digits[..count], radix).ok()?);
            rest = &digits[count..];
        } else {
            let (letter, after) = escape.split_at_checked(1)?;
            let control = "abtnvfr".find(letter).map(|position| 7 + position as u8);
            bytes.extend((letter != "\n").then(|| control.unwrap_or(letter.as_bytes()[0])));
            rest = after;
        }
    }
    bytes.extend(rest.bytes());
    Some(bytes)
}
