//! Completion in LLVM IR: a sigil picks the namespace, and the tokens before it narrow that.

use syntax::Namespace;
use syntax::llvm::{self, SyntaxKind as K, Token};

use super::{Kind, Offers, intrinsics};

const INTEGERS: [&str; 6] = ["i32", "i64", "i8", "i16", "i1", "i128"];
const ITEM_STARTS: [&str; 6] = ["define", "declare", "attributes", "target", "source_filename", "module"];
const INT_CONDITIONS: [&str; 10] = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
const FLOAT_CONDITIONS: [&str; 14] =
    ["oeq", "one", "olt", "ole", "ogt", "oge", "ord", "ueq", "une", "ult", "ule", "ugt", "uge", "uno"];

pub(super) fn complete(offers: &mut Offers<'_>, line: &str) {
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
    offers.replace(typed);
    let before: Vec<K> = before.iter().map(|token| token.kind).collect();
    match typed.chars().next() {
        Some('%') => percent_names(offers, &before),
        Some('@') => symbols(offers),
        Some('$') => offers.items(Namespace::Comdat, |_| true),
        Some('#') => offers.items(Namespace::AttributeGroup, |_| true),
        Some('!') => offers.items(Namespace::Metadata, |_| true),
        Some('a'..='z') => keywords(offers, &before),
        Some(_) => {}
        None => {
            if !matches!(before[..], [] | [.., K::Equals | K::ICmp | K::FCmp]) && !expects_type(&before) {
                percent_names(offers, &before);
            }
            keywords(offers, &before);
        }
    }
}

fn expects_type(before: &[K]) -> bool {
    before.last().is_some_and(|&kind| kind.is_opcode() || kind.is_flag() || matches!(kind, K::X | K::To))
}

fn percent_names(offers: &mut Offers<'_>, before: &[K]) {
    let last_bracket = before.iter().rfind(|kind| matches!(kind, K::OpenBracket | K::CloseBracket));
    let in_phi = before.contains(&K::Phi) && last_bracket == Some(&K::OpenBracket);
    let wants_label = before.ends_with(&[K::LabelType]) || in_phi && before.ends_with(&[K::Comma]);
    if let Some(function) = offers.enclosing().filter(|_| !expects_type(before)) {
        // Only a phi can use its own result.
        let (line, cursor) = (offers.file.line_start(offers.typed.end()), offers.typed.end());
        offers.locals(function, |local| {
            let is_result = local.kind == Kind::Value && (line..cursor).contains(&local.range.start());
            (local.kind == Kind::Label) == wants_label && (in_phi || !is_result)
        });
    }
    if !wants_label && !before.last().is_some_and(|kind| kind.is_type()) {
        offers.items(Namespace::Type, |_| true);
    }
}

fn symbols(offers: &mut Offers<'_>) {
    offers.items(Namespace::Symbol, |_| true);
    let declared = offers.ranked.len();
    for intrinsic in intrinsics() {
        if offers.ranked[..declared].iter().all(|(_, offer)| offer.label != intrinsic.name) {
            offers.offer(&intrinsic.name, Kind::BuiltIn, || {
                format!("{} ({})", intrinsic.result, intrinsic.params)
            });
        }
    }
}

fn keywords(offers: &mut Offers<'_>, before: &[K]) {
    let words =
        |accepts: fn(K) -> bool| K::keywords().filter(move |&(_, kind)| accepts(kind)).map(|(word, _)| word);
    match (before, offers.enclosing()) {
        ([], None) => offers.words(Kind::Keyword, ITEM_STARTS),
        ([] | [K::Label] | [.., K::LocalName, K::Equals], Some(_)) => {
            offers.words(Kind::BuiltIn, words(|kind| kind.is_opcode() || kind.is_tail_marker()));
        }
        ([.., last], _) if last.is_tail_marker() => offers.words(Kind::BuiltIn, ["call"]),
        ([.., K::ICmp], _) => offers.words(Kind::Keyword, INT_CONDITIONS),
        ([.., K::FCmp], _) => offers.words(Kind::Keyword, FLOAT_CONDITIONS),
        _ => {
            offers.words(
                Kind::Global(Namespace::Type),
                INTEGERS.into_iter().chain(words(|kind| kind.is_type() && kind != K::ForeignType)),
            );
            offers.words(Kind::Keyword, words(|kind| !kind.is_opcode() && !kind.is_type()));
        }
    }
}
