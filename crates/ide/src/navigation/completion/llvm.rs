//! Completion in LLVM IR: a sigil picks the namespace, and the tokens before it narrow that.

use syntax::Namespace;
use syntax::llvm::{self, SyntaxKind as K, Token};

use super::{Candidates, Kind, intrinsics};

const INTEGERS: [&str; 6] = ["i32", "i64", "i8", "i16", "i1", "i128"];
const ITEM_STARTS: [&str; 6] = ["define", "declare", "attributes", "target", "source_filename", "module"];
const INT_CONDITIONS: [&str; 10] = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
const FLOAT_CONDITIONS: [&str; 14] =
    ["oeq", "one", "olt", "ole", "ogt", "oge", "ord", "ueq", "une", "ult", "ule", "ugt", "uge", "uno"];

pub(super) fn complete(candidates: &mut Candidates<'_>, line: &str) {
    let mut before: Vec<Token> = llvm::tokens(line).collect();
    let rest = &line[before.last().map_or(0, |last| last.range().end().into())..];
    if rest.contains(';') {
        return;
    }
    let is_word = |token: &mut Token| {
        let is_sign = matches!(token.kind, K::Comma | K::Equals | K::Star);
        rest.is_empty() && !is_sign && !token.kind.opens_group() && !token.kind.closes_group()
    };
    let typed = before.pop_if(is_word).map_or("", |token| token.text(line));
    candidates.replace(typed);
    let before: Vec<K> = before.iter().map(|token| token.kind).collect();
    match typed.chars().next() {
        Some('%') => percent_names(candidates, &before),
        Some('@') => symbols(candidates),
        Some('$') => candidates.items(Namespace::Comdat, |_| true),
        Some('#') => candidates.items(Namespace::AttributeGroup, |_| true),
        Some('!') => candidates.items(Namespace::Metadata, |_| true),
        Some('a'..='z') => keywords(candidates, &before),
        Some(_) => {}
        None => {
            if !matches!(before[..], [] | [.., K::Equals | K::ICmp | K::FCmp]) && !expects_type(&before) {
                percent_names(candidates, &before);
            }
            keywords(candidates, &before);
        }
    }
}

fn expects_type(before: &[K]) -> bool {
    before.last().is_some_and(|&kind| kind.is_opcode() || kind.is_flag() || matches!(kind, K::X | K::To))
}

fn percent_names(candidates: &mut Candidates<'_>, before: &[K]) {
    let last_bracket = before.iter().rfind(|kind| matches!(kind, K::OpenBracket | K::CloseBracket));
    let in_phi = before.contains(&K::Phi) && last_bracket == Some(&K::OpenBracket);
    let wants_label = before.ends_with(&[K::LabelType]) || in_phi && before.ends_with(&[K::Comma]);
    if let Some(function) = candidates.enclosing().filter(|_| !expects_type(before)) {
        // Only a phi can use its own result.
        let (line, cursor) = (candidates.file.line_start(candidates.typed.end()), candidates.typed.end());
        candidates.locals(function, |local| {
            let is_result = local.kind == Kind::Value && (line..cursor).contains(&local.range.start());
            (local.kind == Kind::Label) == wants_label && (in_phi || !is_result)
        });
    }
    if !wants_label && !before.last().is_some_and(|kind| kind.is_type()) {
        candidates.items(Namespace::Type, |_| true);
    }
}

fn symbols(candidates: &mut Candidates<'_>) {
    candidates.items(Namespace::Symbol, |_| true);
    let declared = candidates.ranked.len();
    for intrinsic in intrinsics() {
        if candidates.ranked[..declared].iter().all(|(_, candidate)| candidate.label != intrinsic.name) {
            candidates.add(&intrinsic.name, Kind::BuiltIn, || {
                format!("{} ({})", intrinsic.result, intrinsic.params)
            });
        }
    }
}

fn keywords(candidates: &mut Candidates<'_>, before: &[K]) {
    let words =
        |accepts: fn(K) -> bool| K::keywords().filter(move |&(_, kind)| accepts(kind)).map(|(word, _)| word);
    match (before, candidates.enclosing()) {
        ([], None) => candidates.words(Kind::Keyword, ITEM_STARTS),
        ([] | [K::Label] | [.., K::LocalName, K::Equals], Some(_)) => {
            candidates.words(Kind::BuiltIn, words(|kind| kind.is_opcode() || kind.is_tail_marker()));
        }
        ([.., last], _) if last.is_tail_marker() => candidates.words(Kind::BuiltIn, ["call"]),
        ([.., K::ICmp], _) => candidates.words(Kind::Keyword, INT_CONDITIONS),
        ([.., K::FCmp], _) => candidates.words(Kind::Keyword, FLOAT_CONDITIONS),
        _ => {
            candidates.words(
                Kind::Global(Namespace::Type),
                INTEGERS.into_iter().chain(words(|kind| kind.is_type() && kind != K::ForeignType)),
            );
            candidates.words(Kind::Keyword, words(|kind| !kind.is_opcode() && !kind.is_type()));
        }
    }
}
