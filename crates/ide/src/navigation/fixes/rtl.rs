//! Fixes that only `.rtl` has.

use syntax::rtl::{Node, SyntaxKind as K, SyntaxNode, SyntaxToken};
use syntax::{Namespace, TextRange, view};

use super::{Edit, File, Fix, Kind, Role, declare};
use crate::navigation::resolve::{Occurrence, Scope, Space};

/// Adds what an unknown name needs.
pub(super) fn define_missing(
    file: File<'_>,
    item: usize,
    root: &SyntaxNode,
    unknown: &Occurrence<'_>,
) -> Option<Fix> {
    let (name, range) = (&file.text[unknown.range], unknown.range);
    let is_symbol = || file.find(Namespace::Symbol, &unknown.name.key).is_some();
    let is_cell = matches!(unknown.name.scope, Scope::Local(_, Space::Value)) && unknown.kind == Kind::Value;
    Some(match unknown.kind {
        Kind::Function => declare(file, item, unknown, format!("extern fn {name}")),
        Kind::Global(Namespace::Symbol) => declare(file, item, unknown, format!("extern data {name}")),
        Kind::Global(Namespace::Region) => declare(file, item, unknown, format!("region {name}")),
        Kind::Global(Namespace::Operator) if is_symbol() => Fix::replace(range, format!("call {name}")),
        _ if is_cell && unknown.role == Role::Write => {
            let ty = likely_type(root, range - file.items[item].range.start());
            Fix::replace(range, format!("{name}: {}", ty.as_deref().unwrap_or("word")))
        }
        _ if is_cell && is_symbol() => Fix::replace(range, format!("&{name}")),
        _ => return None,
    })
}

/// The type of the first word or number that shows one, in the value that is assigned to `place`.
fn likely_type(root: &SyntaxNode, place: TextRange) -> Option<String> {
    let place = root.covering_element(place).parent()?;
    let position = std::iter::successors(place.prev_sibling(), |node| node.prev_sibling()).count();
    let value = place.parent()?.parent()?.expressions().nth(position)?;
    let declared = |name: &str| {
        let mut bindings = root.descendants().filter(|node| matches!(node.kind(), K::Binding | K::Param));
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
pub(super) fn syntax_fixes(tree: &view::Item<'_>, root: &SyntaxNode) -> Vec<Fix> {
    let tokens = root.descendants_with_tokens().filter_map(|element| element.into_token());
    tokens.filter_map(|token| fix_token(&token, tree.in_file(token.text_range()))).collect()
}

fn fix_token(token: &SyntaxToken, range: TextRange) -> Option<Fix> {
    if token.kind() == K::AnnotationName {
        let name = Some(&token.text()[1..]).filter(|name| !name.contains('.'))?;
        let known = lower::rtl_text::nearest(name, lower::rtl_text::annotations().map(|(name, _)| name))?;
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
