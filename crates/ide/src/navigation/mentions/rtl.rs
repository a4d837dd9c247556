//! Names in `.rtl`. The parser has told nearly all of them apart.

use rustc_hash::FxHashSet;
use syntax::rtl::{Node, SyntaxKind as K, SyntaxNode, SyntaxToken};
use syntax::{Namespace, TextRange};

use super::{File, Form, Kind, Mention, Name, Role, Scope, Space, spread_kinds};

type Meaning = (Scope, Kind, Role);

pub(in crate::navigation) fn rtl_mentions<'a>(
    file: File<'a>,
    item: usize,
    tree: &SyntaxNode,
) -> Vec<Mention<'a>> {
    let finder = Finder { file, item };
    let tokens = tree.descendants_with_tokens().filter_map(|element| element.into_token());
    let (mut found, mut passed_over) = (Vec::new(), Vec::new());
    let mut defined = FxHashSet::default();
    for token in tokens.filter(|token| matches!(token.kind(), K::Word | K::Quoted | K::Register)) {
        let Some(parent) = token.parent() else { continue };
        if parent.kind() == K::Error {
            passed_over.push(token);
        } else if let Some(meaning) = finder.meaning(&token, &parent) {
            let mut mention = finder.mention(&token, meaning);
            // A cell's type may be written again.
            if mention.role == Role::Definition && !defined.insert(mention.name.clone()) {
                mention.role = Role::Write;
            }
            found.push(mention);
        }
    }
    for token in passed_over {
        let exists = |mention: &Mention<'_>| match mention.name.scope {
            Scope::File(namespace) => file.find(namespace, &mention.name.key).is_some(),
            Scope::Local(..) => defined.contains(&mention.name),
        };
        found.extend(
            finder.guesses(&token).into_iter().map(|guess| finder.mention(&token, guess)).find(exists),
        );
    }
    found.sort_by_key(|mention| mention.range.start());
    spread_kinds(&mut found);
    found
}

/// Whether an `OperatorRef` or a `ValueRef` is a word of the language.
pub(in crate::navigation) fn is_built_in(node: &SyntaxNode, word: &str) -> bool {
    let in_clause = || node.ancestors().any(|outer| matches!(outer.kind(), K::Landing | K::CatchTypes));
    let in_value = || node.ancestors().any(|outer| outer.kind() == K::Value);
    match node.kind() {
        K::OperatorRef => lower::text::is_built_in(word) || in_clause() || word == "zeros" && in_value(),
        K::ValueRef => matches!(word, "any" | "cleanup") && in_clause() && !is_place(node),
        _ => false,
    }
}

fn is_place(node: &SyntaxNode) -> bool {
    node.parent().is_some_and(|parent| {
        parent.kind() == K::Places || parent.keyword("out").or_else(|| parent.keyword("early_out")).is_some()
    })
}

fn previous(token: &SyntaxToken) -> Option<SyntaxToken> {
    let mut before =
        std::iter::successors(token.prev_sibling_or_token(), |each| each.prev_sibling_or_token());
    before.find(|each| !each.kind().is_trivia())?.into_token()
}

struct Finder<'a> {
    file: File<'a>,
    item: usize,
}

impl<'a> Finder<'a> {
    fn mention(&self, token: &SyntaxToken, (scope, kind, role): Meaning) -> Mention<'a> {
        let range = self.place(token.text_range());
        let kind = if token.kind() == K::Register { Kind::Register } else { kind };
        Mention { name: Name { scope, key: self.file.key(range) }, range, role, kind, form: Form::Bare }
    }

    fn place(&self, range: TextRange) -> TextRange {
        range + self.file.items[self.item].range.start()
    }

    fn local(&self, space: Space, role: Role) -> Meaning {
        let kind = if matches!(space, Space::Label | Space::Landing) { Kind::Label } else { Kind::Value };
        (Scope::Local(self.item, space), kind, role)
    }

    fn meaning(&self, token: &SyntaxToken, node: &SyntaxNode) -> Option<Meaning> {
        let outer = node.parent()?;
        Some(match node.kind() {
            _ if is_built_in(node, token.text()) => return None,
            K::Name => match outer.kind() {
                K::Item => {
                    let item = &self.file.items[self.item];
                    (Scope::File(item.kind.namespace()?), self.file.item_kind(item)?, Role::Definition)
                }
                K::Param => (Scope::Local(self.item, Space::Value), Kind::Parameter, Role::Definition),
                K::Label | K::LabelExport => self.local(Space::Label, Role::Definition),
                K::Landing => self.local(Space::Landing, Role::Definition),
                _ => self.local(Space::Value, Role::Definition),
            },
            K::ValueRef => self.local(Space::Value, if is_place(node) { Role::Write } else { Role::Read }),
            K::LandingRef => self.local(Space::Landing, Role::Read),
            K::LabelRef => match outer.optional(K::SymbolRef).filter(|_| outer.kind() == K::Address) {
                Some(function) => {
                    (Scope::Local(self.owner(&function)?, Space::Label), Kind::Label, Role::Read)
                }
                None => self.local(Space::Label, Role::Read),
            },
            K::SymbolRef => {
                let is_function = outer.kind() != K::Address || outer.optional(K::LabelRef).is_some();
                let kind = if is_function { Kind::Function } else { Kind::Global(Namespace::Symbol) };
                (Scope::File(Namespace::Symbol), kind, Role::Read)
            }
            K::OperatorRef => read_of(Namespace::Operator),
            K::ParamRef => {
                let callee = outer.parent()?.parent()?.first_child()?;
                (Scope::Local(self.owner(&callee)?, Space::Value), Kind::Parameter, Role::Read)
            }
            K::Setting if previous(token)?.text() == "region" => read_of(Namespace::Region),
            K::Tokens => match outer.first_token()?.text() {
                "@associated" => read_of(Namespace::Symbol),
                "@return_arg" => self.local(Space::Value, Role::Write),
                "@pin" if token.kind() == K::Register => self.local(Space::Value, Role::Read),
                "@ctrl_def" => self.local(Space::ControlDependence, Role::Definition),
                "@ctrl_use" => self.local(Space::ControlDependence, Role::Read),
                _ => return None,
            },
            _ => return None,
        })
    }

    /// The item that a `SymbolRef` or an `OperatorRef` names.
    fn owner(&self, node: &SyntaxNode) -> Option<usize> {
        let namespace = match node.kind() {
            K::SymbolRef => Namespace::Symbol,
            K::OperatorRef => Namespace::Operator,
            _ => return None,
        };
        self.file.find(namespace, &self.file.key(self.place(node.text_range())))
    }

    /// What a word after a syntax error may be, the likeliest first.
    fn guesses(&self, token: &SyntaxToken) -> Vec<Meaning> {
        let (value, label) = (self.local(Space::Value, Role::Read), self.local(Space::Label, Role::Read));
        let symbol = (Scope::File(Namespace::Symbol), Kind::Function, Role::Read);
        match previous(token).as_ref().map_or("", SyntaxToken::text) {
            "call" => vec![symbol],
            "goto" | "unwind" => vec![label],
            "&" => vec![value, symbol],
            "&&" | "in" => vec![label, value],
            "region" => vec![read_of(Namespace::Region)],
            _ => vec![value, read_of(Namespace::Operator)],
        }
    }
}

fn read_of(namespace: Namespace) -> Meaning {
    (Scope::File(namespace), Kind::Global(namespace), Role::Read)
}
