//! The heads of functions and operators, for a name or for a call that is being typed.

use std::ops::Range;

use syntax::{Language, Namespace, TextRange, TextSize, llvm, rtl};

use super::resolve::Scope;
use super::search::Target;
use super::{File, Kind};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    /// Without a sigil, quotes or escapes.
    pub name: String,
    /// The head as it is written, on one line.
    pub label: String,
    /// Bytes of the label.
    pub parameters: Vec<Range<usize>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    Open,
    Close,
    Comma,
    Other,
}

/// That of the name under the cursor, and where that name is.
pub fn signature(file: File<'_>, at: TextSize) -> Option<(TextRange, Signature)> {
    let occurrence = Target::at(file, at)?.occurrence;
    let Scope::File(namespace) = occurrence.name.scope else { return None };
    Some((occurrence.range, of_item(file, file.find(namespace, &occurrence.name.key)?)?))
}

/// That of the innermost call around the cursor, and which argument the cursor is in. The call need not be closed.
pub fn signature_help(file: File<'_>, at: TextSize) -> Option<(Signature, usize)> {
    let item = &file.items[file.items.partition_point(|item| item.range.start() < at).checked_sub(1)?];
    let start = if file.language == Language::Llvm { file.line_start(at) } else { item.range.start() };
    // For each open bracket, the token before it and the commas since.
    let (mut open, mut previous) = (Vec::new(), TextRange::default());
    for (mark, range) in marks(file, TextRange::new(start, at)) {
        match mark {
            Mark::Open => open.push(((&file.text[range] == "(").then_some(previous), 0)),
            Mark::Close => _ = open.pop(),
            Mark::Comma => open.last_mut().into_iter().for_each(|(_, commas)| *commas += 1),
            Mark::Other => {}
        }
        previous = range;
    }
    open.into_iter().rev().find_map(|(callee, commas)| {
        let name = &file.text[callee.filter(|&callee| callee != item.name && !callee.is_empty())?];
        (file.language == Language::Rtl || name.starts_with('@')).then_some(())?;
        let key = syntax::view::key(file.language, name);
        let callee = file.find(Namespace::Symbol, &key).or_else(|| file.find(Namespace::Operator, &key))?;
        let signature = of_item(file, callee)?;
        let rest = signature.parameters.iter().position(|range| &signature.label[range.clone()] == "...");
        Some((signature, rest.map_or(commas, |rest| rest.min(commas))))
    })
}

fn of_item(file: File<'_>, position: usize) -> Option<Signature> {
    let item = &file.items[position];
    matches!(file.item_kind(item)?, Kind::Function | Kind::Global(Namespace::Operator)).then_some(())?;
    let (mut label, mut parameters) = (String::new(), Vec::new());
    let (mut end, mut depth, mut first, mut is_closed) = (item.range.start(), 0, None, false);
    for (mark, range) in marks(file, item.range) {
        let (word, is_after_name) = (&file.text[range], range.start() >= item.name.end());
        // Only RTL has its results last.
        let is_body = is_closed && file.language == Language::Llvm || matches!(word, "{" | "=");
        if is_after_name && depth == 0 && is_body {
            break;
        }
        if is_after_name && !is_closed && depth == 1 && matches!(mark, Mark::Comma | Mark::Close) {
            parameters.extend(first.take().map(|first| first..label.len()));
            is_closed = mark == Mark::Close;
        }
        label.extend((end < range.start()).then_some(' '));
        if is_after_name && !is_closed && depth > 0 && mark != Mark::Comma {
            first.get_or_insert(label.len());
        }
        label += word;
        depth += i32::from(mark == Mark::Open) - i32::from(mark == Mark::Close);
        end = range.end();
    }
    let name = String::from_utf8_lossy(&file.item_key(item).into_bytes()).into_owned();
    Some(Signature { name, label, parameters })
}

fn marks(file: File<'_>, within: TextRange) -> impl Iterator<Item = (Mark, TextRange)> {
    let text = &file.text[within];
    let ranges: Box<dyn Iterator<Item = TextRange>> = match file.language {
        Language::Llvm => Box::new(llvm::tokens(text).map(llvm::Token::range)),
        Language::Rtl => Box::new(rtl::tokens(text).map(|(_, range)| range)),
    };
    ranges.map(move |range| {
        let mark = match (&text[range], file.language) {
            ("(" | "[" | "{", _) | ("<", Language::Llvm) => Mark::Open,
            (")" | "]" | "}", _) | (">", Language::Llvm) => Mark::Close,
            (",", _) => Mark::Comma,
            _ => Mark::Other,
        };
        (mark, range + within.start())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::navigation::fixture::Fixture;

    /// With the active parameter in guillemets.
    fn help(fixture: Fixture) -> Option<String> {
        let (Signature { mut label, parameters, .. }, active) =
            signature_help(fixture.file(), fixture.cursor)?;
        if let Some(range) = parameters.get(active) {
            label.replace_range(range.clone(), &format!("«{}»", &label[range.clone()]));
        }
        Some(label)
    }

    #[test]
    fn a_call_in_llvm_ir() {
        let help = |call: &str| {
            let head = "declare i32 @g({ i8, i8 } %a, ; first\n  ptr byval(i64) %b, ...) nounwind";
            help(Fixture::llvm(&format!("{head}\ndefine void @f() {{\n  {call}\n  ret void\n}}")))
        };
        let label = |marked: &str| Some(format!("declare i32 @g({marked})"));
        assert_eq!(help("call i32 @g(‸"), label("«{ i8, i8 } %a», ptr byval(i64) %b, ..."));
        assert_eq!(
            help("call i32 @g({ i8, i8 } { i8 1, i8 2 }, ‸)"),
            label("{ i8, i8 } %a, «ptr byval(i64) %b», ...")
        );
        assert_eq!(
            help("call i32 @g(a, b, c, <2 x i8> <i8 1, ‸"),
            label("{ i8, i8 } %a, ptr byval(i64) %b, «...»")
        );
        assert_eq!(help("call i32 @g(a, b) ‸"), None);
    }

    #[test]
    fn a_call_or_an_operator_in_rtl() {
        let help = |line: &str| {
            let heads = "extern fn put(text: word, n: i64) -> i32\noperator half(x: i64) -> i64 = x >> 1";
            help(Fixture::rtl(&format!("{heads}\nfn f(a: i64) {{\n  {line}\n}}")))
        };
        assert_eq!(help("call put(\",(\",\n a < (‸").unwrap(), "extern fn put(text: word, «n: i64») -> i32");
        assert_eq!(help("call put(half(‸").unwrap(), "operator half(«x: i64») -> i64");
        assert_eq!(help("a := (‸"), None);
    }
}
