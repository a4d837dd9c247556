//! Fixes that only `.rtl` has.

use syntax::rtl::{self, Node, SyntaxKind as K, SyntaxToken};
use syntax::{Namespace, TextRange};

use super::{Edit, File, Fix, Kind, Role, declare};
use crate::navigation::mentions::{Mention, Scope, Space};

/// Adds what an unknown name needs.
pub(super) fn supply(file: File<'_>, item: usize, unknown: &Mention<'_>) -> Option<Fix> {
    let (name, range) = (&file.text[unknown.range], unknown.range);
    let is_symbol = || file.find(Namespace::Symbol, &unknown.name.key).is_some();
    let is_cell = matches!(unknown.name.scope, Scope::Local(_, Space::Value)) && unknown.kind == Kind::Value;
    Some(match unknown.kind {
        Kind::Function => declare(file, item, unknown, format!("extern fn {name}")),
        Kind::Global(Namespace::Symbol) => declare(file, item, unknown, format!("extern data {name}")),
        Kind::Global(Namespace::Region) => declare(file, item, unknown, format!("region {name}")),
        Kind::Global(Namespace::Operator) if is_symbol() => Fix::replace(range, format!("call {name}")),
        _ if is_cell && unknown.role == Role::Write => Fix::replace(
            range,
            format!("{name}: {}", likely_type(file, item, range).as_deref().unwrap_or("word")),
        ),
        _ if is_cell && is_symbol() => Fix::replace(range, format!("&{name}")),
        _ => return None,
    })
}

/// The type of the first word or number that shows one, in the value that is assigned to `place`.
fn likely_type(file: File<'_>, item: usize, place: TextRange) -> Option<String> {
    let whole = file.items[item].range;
    let tree = rtl::parse(&file.text[whole]).syntax();
    let place = tree.covering_element(place - whole.start()).parent()?;
    let position = std::iter::successors(place.prev_sibling(), |node| node.prev_sibling()).count();
    let value = place.parent()?.parent()?.expressions().nth(position)?;
    let declared = |name: &str| {
        let mut bindings = tree.descendants().filter(|node| matches!(node.kind(), K::Binding | K::Param));
        bindings.find(|node| node.optional(K::Name).is_some_and(|own| own.text() == name))?.optional(K::Type)
    };
    value.descendants_with_tokens().filter_map(|element| element.into_token()).find_map(|token| {
        let text = token.text();
        match token.parent()?.kind() {
            K::ValueRef => declared(text).map(|ty| ty.to_string()),
            K::Memory | K::OperatorRef => text.split_once('.').map(|(_, ty)| ty.into()),
            K::Literal if token.kind() == K::Number => match text.rsplit_once('_') {
                Some((_, ty)) if ty.starts_with(['i', 'f']) && !text.starts_with("0x") => Some(ty.into()),
                _ => text.contains('.').then(|| "f64".into()),
            },
            _ => None,
        }
    })
}

/// Habits from C, and misspelled annotations.
pub(super) fn slips(file: File<'_>, item: usize) -> Vec<Fix> {
    let whole = file.items[item].range;
    let tree = rtl::parse(&file.text[whole]).syntax();
    let tokens = tree.descendants_with_tokens().filter_map(|element| element.into_token());
    tokens.filter_map(|token| slip(&token, token.text_range() + whole.start())).collect()
}

fn slip(token: &SyntaxToken, range: TextRange) -> Option<Fix> {
    if token.kind() == K::AnnotationName {
        let name = Some(&token.text()[1..]).filter(|name| !name.contains('.'))?;
        let known = lower::text::nearest(name, lower::text::annotations().map(|(name, _)| name))?;
        return (known != name).then(|| Fix::replace(range, format!("@{known}")));
    }
    let error = token
        .parent()
        .filter(|parent| parent.kind() == K::Error && parent.tokens().next().as_ref() == Some(token))?;
    match (token.kind(), error.prev_sibling()?.kind()) {
        (K::Equals, K::Transfer) => Some(Fix::replace(range, ":=")),
        (K::Equals, K::If | K::While) => Some(Fix::replace(range, "==")),
        (K::Semicolon, _) if error.tokens().count() == 1 => {
            Some(Fix { title: "Remove the `;`".into(), range, edit: Edit { range, text: String::new() } })
        }
        _ => None,
    }
}
