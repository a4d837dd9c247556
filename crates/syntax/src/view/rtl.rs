//! The views of an `.rtl` tree, whose parser has told nearly all names apart.

use std::iter::successors;

use super::{Block, Instruction, Item, Kind, Meaning, Name, Node, Role, Scope, Space};
use crate::rtl::{Node as _, SyntaxKind as K, SyntaxNode, SyntaxToken};
use crate::{Namespace, TextRange};

const VALUE: Meaning = Meaning::local(Space::Value, Kind::Value);
const LABEL: Meaning = Meaning::local(Space::Label, Kind::Label);
const LANDING: Meaning = Meaning::local(Space::Landing, Kind::Label);
const CONTROL_DEPENDENCE: Meaning = Meaning::local(Space::ControlDependence, Kind::Value);

pub(super) fn blocks(item: &Item<'_>, root: &SyntaxNode) -> Vec<Block> {
    let block = |label: SyntaxNode| {
        let instructions: Vec<_> = successors(label.next_sibling(), SyntaxNode::next_sibling)
            .take_while(|node| node.kind() != K::Label)
            .map(|node| Instruction { range: item.in_file(node.text_range()), node: Node::Rtl(node) })
            .collect();
        let head = item.in_file(label.text_range());
        let range = instructions.last().map_or(head, |last| head.cover(last.range));
        Block {
            label: label.optional(K::Name).map(|name| item.in_file(name.text_range())),
            range,
            instructions,
        }
    };
    root.descendants().filter(|node| node.kind() == K::Label).map(block).collect()
}

pub(super) fn nested_braces(root: &SyntaxNode) -> impl Iterator<Item = SyntaxNode> {
    let within = root.children().flat_map(|child| child.descendants().skip(1));
    within.filter(|node| matches!(node.kind(), K::Block | K::Switch))
}

pub(super) fn contextual_keywords(root: &SyntaxNode) -> impl Iterator<Item = (TextRange, Kind)> {
    tokens(root).filter_map(|token| {
        let parent = token.parent()?;
        let kind = match (token.kind(), parent.kind()) {
            (K::AnnotationName, _) => Kind::Global(Namespace::Annotation),
            (K::Keyword, _) | (K::Word, K::Setting) => Kind::Keyword,
            (K::Word, K::Type) => Kind::Global(Namespace::Type),
            (K::Word, kind) if kind == K::OperatorRef || is_built_in_here(&parent, token.text()) => {
                Kind::BuiltIn
            }
            _ => return None,
        };
        Some((token.text_range(), kind))
    })
}

pub(super) fn names<'a>(item: &Item<'a>, root: &SyntaxNode) -> Vec<Name<'a>> {
    let name = |token: SyntaxToken| {
        let (range, parent) = (item.in_file(token.text_range()), token.parent()?);
        let mut name = if parent.kind() == K::Error {
            let (meaning, fallback) = guess(&token);
            Name { fallback, is_guess: true, ..item.name(range, Role::Read, meaning) }
        } else {
            let (role, meaning) = classify(item, &token, &parent)?;
            item.name(range, role, meaning)
        };
        if token.kind() == K::Register {
            name.meaning.kind = Kind::Register;
        }
        Some(name)
    };
    tokens(root)
        .filter(|token| matches!(token.kind(), K::Word | K::Quoted | K::Register))
        .filter_map(name)
        .collect()
}

/// `node` is the token's parent.
fn classify(item: &Item<'_>, token: &SyntaxToken, node: &SyntaxNode) -> Option<(Role, Meaning)> {
    let outer = node.parent()?;
    let qualified = |owner: SyntaxNode, space, kind| {
        let namespace = match owner.kind() {
            K::SymbolRef => Namespace::Symbol,
            K::OperatorRef => Namespace::Operator,
            _ => return None,
        };
        Some(Meaning {
            scope: Scope::Qualified { namespace, owner: item.in_file(owner.text_range()), space },
            kind,
        })
    };
    let is_address = outer.kind() == K::Address;
    let read = match node.kind() {
        _ if is_built_in_here(node, token.text()) => return None,
        K::Name => return Some((Role::Definition, defined_by(item, &outer)?)),
        K::ValueRef if is_place(node) => return Some((Role::Write, VALUE)),
        K::ValueRef => VALUE,
        K::LandingRef => LANDING,
        K::LabelRef => match outer.optional(K::SymbolRef).filter(|_| is_address) {
            Some(function) => qualified(function, Space::Label, Kind::Label)?,
            None => LABEL,
        },
        K::SymbolRef if is_address && outer.optional(K::LabelRef).is_none() => {
            Meaning::global(Namespace::Symbol)
        }
        K::SymbolRef => Meaning::FUNCTION,
        K::OperatorRef => Meaning::global(Namespace::Operator),
        K::ParamRef => qualified(outer.parent()?.parent()?.first_child()?, Space::Value, Kind::Parameter)?,
        K::Setting if previous(token)?.text() == "region" => Meaning::global(Namespace::Region),
        K::Tokens => match outer.first_token()?.text() {
            "@associated" => Meaning::global(Namespace::Symbol),
            "@return_arg" => return Some((Role::Write, VALUE)),
            "@pin" if token.kind() == K::Register => VALUE,
            "@ctrl_def" => return Some((Role::Definition, CONTROL_DEPENDENCE)),
            "@ctrl_use" => CONTROL_DEPENDENCE,
            _ => return None,
        },
        _ => return None,
    };
    Some((Role::Read, read))
}

fn defined_by(item: &Item<'_>, node: &SyntaxNode) -> Option<Meaning> {
    Some(match node.kind() {
        K::Item => match item.outline.kind.namespace()? {
            Namespace::Symbol if node.keyword("fn").is_some() => Meaning::FUNCTION,
            namespace => Meaning::global(namespace),
        },
        K::Param => Meaning::local(Space::Value, Kind::Parameter),
        K::Label | K::LabelExport => LABEL,
        K::Landing => LANDING,
        _ => VALUE,
    })
}

/// What a word after a syntax error may be, the likelier first.
fn guess(token: &SyntaxToken) -> (Meaning, Option<Meaning>) {
    match previous(token).as_ref().map_or("", SyntaxToken::text) {
        "call" => (Meaning::FUNCTION, None),
        "goto" | "unwind" => (LABEL, None),
        "&" => (VALUE, Some(Meaning::FUNCTION)),
        "&&" | "in" => (LABEL, Some(VALUE)),
        "region" => (Meaning::global(Namespace::Region), None),
        _ => (VALUE, Some(Meaning::global(Namespace::Operator))),
    }
}

/// Whether an `OperatorRef` or a `ValueRef` is a word of a landing's clauses or of an initialiser.
fn is_built_in_here(node: &SyntaxNode, word: &str) -> bool {
    let in_clause = || node.ancestors().any(|outer| matches!(outer.kind(), K::Landing | K::CatchTypes));
    let in_value = || node.ancestors().any(|outer| outer.kind() == K::Value);
    match node.kind() {
        K::OperatorRef => in_clause() || word == "zeros" && in_value(),
        K::ValueRef => matches!(word, "any" | "cleanup") && in_clause() && !is_place(node),
        _ => false,
    }
}

fn is_place(node: &SyntaxNode) -> bool {
    node.parent().is_some_and(|parent| {
        parent.kind() == K::Places || parent.keyword("out").or_else(|| parent.keyword("early_out")).is_some()
    })
}

fn tokens(root: &SyntaxNode) -> impl Iterator<Item = SyntaxToken> {
    root.descendants_with_tokens().filter_map(|element| element.into_token())
}

fn previous(token: &SyntaxToken) -> Option<SyntaxToken> {
    let mut before = successors(token.prev_sibling_or_token(), |each| each.prev_sibling_or_token());
    before.find(|each| !each.kind().is_trivia())?.into_token()
}
