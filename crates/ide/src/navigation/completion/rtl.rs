//! Completion in `.rtl`: the word or sign before the cursor says what may follow it.

use syntax::Namespace;
use syntax::rtl::{self, MODIFIERS};

use super::{Candidates, Kind};
use crate::navigation::resolve::{Key, Occurrence, Scope, Space};

const TYPES: [&str; 10] = ["i64", "word", "i32", "i16", "i8", "i1", "i128", "f64", "f32", "f128"];
const ITEMS: [&str; 10] =
    ["fn", "data", "operator", "region", "target", "source", "asm", "constructors", "destructors", "retain"];
const STATEMENTS: [&str; 16] = [
    "if",
    "while",
    "break",
    "continue",
    "goto",
    "call",
    "return",
    "switch",
    "cell",
    "slot",
    "asm",
    "unreachable",
    "nothing",
    "landing",
    "personality",
    "catch_types",
];
const WITHIN_STATEMENTS: [&str; 7] = ["call", "goto", "else", "unwind", "true", "false", "undefined"];
const OPTIONS: [&str; 15] = [
    "align",
    "volatile",
    "region",
    "relaxed",
    "acquire",
    "release",
    "acq_rel",
    "seq_cst",
    "tail",
    "must_tail",
    "returns_twice",
    "pure",
    "clobbers",
    "inline",
    "write",
];

pub(super) fn complete(candidates: &mut Candidates<'_>, line: &str) {
    if ends_in_comment_or_string(line) {
        return;
    }
    let stem = without_last_word(line);
    let stem = stem.strip_suffix(['@', '%']).filter(|rest| !ends_with_operand(rest)).unwrap_or(stem);
    let (typed, before) = (&line[stem.len()..], stem.trim_end());
    candidates.replace(typed);
    let (previous, function) = (&before[without_last_word(before).len()..], candidates.enclosing());
    let locals = |candidates: &mut Candidates<'_>, item: Option<usize>, space| {
        let is_wanted =
            |local: &Occurrence<'_>| matches!(local.name.scope, Scope::Local(_, own) if own == space);
        item.into_iter().for_each(|item| candidates.locals(item, is_wanted));
    };
    let after_prefix =
        |sign| stem.strip_suffix(sign).is_some_and(|rest: &str| starts_operand(rest.trim_end()));
    let after_semicolon = before.rfind(';').is_some_and(|at| !before[at..].contains([')', ']']));

    match previous {
        _ if typed.starts_with(|c: char| c.is_ascii_digit()) => {}
        _ if typed.starts_with('@') => lower::rtl_text::annotations().for_each(|(name, example)| {
            candidates.add(&format!("@{name}"), Kind::Global(Namespace::Annotation), || example.into())
        }),
        _ if typed.starts_with('%') || before.ends_with("@pin(") => {
            candidates.words(Kind::Register, registers())
        }
        _ if before.ends_with("@ctrl_use(") => locals(candidates, function, Space::ControlDependence),
        _ if let Some(owner) = before.strip_suffix("::") => {
            let key = Key::Text(owner.as_bytes()[without_last_word(owner).len()..].into());
            locals(candidates, candidates.file.find(Namespace::Symbol, &key), Space::Label);
        }
        _ if after_prefix("&&") => locals(candidates, function, Space::Label),
        _ if after_prefix("&") => candidates.items(Namespace::Symbol, |_| true),
        "goto" | "unwind" | "in" | "label" => locals(candidates, function, Space::Label),
        "by" => locals(candidates, function, Space::Landing),
        "call" => candidates.items(Namespace::Symbol, |kind| kind == Kind::Function),
        "region" if after_semicolon => candidates.items(Namespace::Region, |_| true),
        "fn" | "data" | "operator" | "region" | "cell" | "slot" => {}
        _ if after_semicolon => candidates.words(Kind::Keyword, OPTIONS),
        _ if expects_type(before, previous) => candidates.words(Kind::Global(Namespace::Type), TYPES),
        _ if function.is_none() && before.split_whitespace().all(|word| MODIFIERS.contains(&word)) => {
            candidates.words(Kind::Keyword, ITEMS.iter().chain(&MODIFIERS));
        }
        _ if function.is_none() => candidates.words(Kind::BuiltIn, TYPES.iter().chain(&["zeros"])),
        _ => {
            locals(candidates, function, Space::Value);
            candidates
                .words(Kind::Keyword, if before.is_empty() { &STATEMENTS[..] } else { &WITHIN_STATEMENTS });
            operators(candidates, typed);
        }
    }
}

/// An operator that takes a type is offered with each, once its dot is typed.
fn operators(candidates: &mut Candidates<'_>, typed: &str) {
    candidates.items(Namespace::Operator, |_| true);
    for (name, takes_type) in [("mem".into(), true)].into_iter().chain(lower::rtl_text::built_in_operators())
    {
        if takes_type && typed.split_once('.').is_some_and(|(stem, _)| stem == name) {
            candidates.words(Kind::BuiltIn, TYPES.map(|ty| format!("{name}.{ty}")));
        } else {
            candidates.words(Kind::BuiltIn, [name]);
        }
    }
}

fn registers() -> impl Iterator<Item = String> {
    let integers = "loig".chars().flat_map(|bank| (0..8).map(move |number| format!("%{bank}{number}")));
    let floats = (0..32).chain((32..64).step_by(2)).map(|number| format!("%f{number}"));
    integers.chain(["%sp", "%fp", "%y"].map(String::from)).chain(floats)
}

fn expects_type(before: &str, previous: &str) -> bool {
    // Not the colon of a choice, or of a named argument.
    let is_header = before.split_whitespace().any(|word| matches!(word, "fn" | "operator" | "landing"));
    let is_binding = before.ends_with(':') && !before.contains('?') && (is_header || !before.contains('('));
    is_binding || before.ends_with("->") || matches!(previous, "immediate" | "operand")
}

fn without_last_word(text: &str) -> &str {
    text.trim_end_matches(rtl::is_name_char)
}

fn ends_with_operand(text: &str) -> bool {
    text.ends_with(|c| rtl::is_name_char(c) || matches!(c, ')' | ']'))
}

fn starts_operand(before: &str) -> bool {
    let word = &before[without_last_word(before).len()..];
    !ends_with_operand(before) || STATEMENTS.contains(&word)
}

fn ends_in_comment_or_string(line: &str) -> bool {
    let (mut quote, mut characters) = (None, line.chars());
    while let Some(c) = characters.next() {
        match (quote, c) {
            (None, '/') if characters.as_str().starts_with('/') => return true,
            (None, '"' | '\'') => quote = Some(c),
            (Some(_), '\\') => _ = characters.next(),
            _ if quote == Some(c) => quote = None,
            _ => {}
        }
    }
    quote.is_some()
}
