//! The views of an LLVM tree. A sigil tells what most names are; `%x` may be a value, a block or a type, and its
//! neighbours tell which.

use rowan::Language;

use super::{Block, Form, Instruction, Item, Key, Kind, Meaning, Name, Node, Role, Scope, Space};
use crate::llvm::{self, Llvm, SyntaxKind as K, SyntaxNode};
use crate::{ItemKind, Namespace, TextRange, TextSize};

const TYPE: Meaning = Meaning::global(Namespace::Type);
const PARAMETER: Meaning = Meaning::local(Space::Value, Kind::Parameter);
const VALUE: Meaning = Meaning::local(Space::Value, Kind::Value);
const LABEL: Meaning = Meaning::local(Space::Value, Kind::Label);

type Token = (K, TextRange);

pub(super) fn blocks(item: &Item<'_>, root: &SyntaxNode) -> Vec<Block> {
    let block = |node: SyntaxNode| Block {
        label: label(&node).map(|token| without_colon(item.in_file(token))),
        range: item.in_file(node.text_range()),
        instructions: (node.children().filter(|child| child.kind() == K::InstructionNode))
            .map(|node| Instruction { range: item.in_file(node.text_range()), node: Node::Llvm(node) })
            .collect(),
    };
    root.children()
        .filter(|node| node.kind() == K::BodyNode)
        .flat_map(|body| body.children())
        .map(block)
        .collect()
}

pub(super) fn names<'a>(item: &Item<'a>, root: &SyntaxNode) -> Vec<Name<'a>> {
    let is_function = matches!(item.outline.kind, ItemKind::Function | ItemKind::Declaration);
    let header = root.first_child().unwrap_or_else(|| root.clone());
    let order = |range: TextRange| (range.start(), range.end());
    let mut collector = Collector { item, is_function, names: Vec::new(), next_number: 0 };
    for node in root.descendants() {
        let (tokens, mut operation) = (own_tokens(&node, item.range().start()), K::End);
        let start = item.in_file(node.text_range()).start();
        let first = collector.names.len();
        match node.kind() {
            K::BlockNode => collector.block(label(&node).map(|token| item.in_file(token)), start),
            K::InstructionNode => {
                operation = opcode(&tokens);
                if let [(K::LocalName, name), (K::Equals, _), ..] = tokens[..] {
                    collector.define(name, VALUE);
                } else if llvm::ast::has_value(operation, tokens.iter().map(|&(kind, _)| kind)) {
                    collector.imply(start, VALUE);
                }
            }
            _ if is_function && node == header => collector.parameters(&tokens),
            _ => {}
        }
        let definitions = first..collector.names.len();
        for (position, (_, range)) in tokens.iter().enumerate() {
            let defined = &collector.names[definitions.clone()];
            if defined.binary_search_by_key(&order(*range), |name| order(name.range)).is_err() {
                collector.names.extend(collector.classify(&tokens, position, operation));
            }
        }
    }
    collector.names.sort_by_key(|name| order(name.range));
    collector.names
}

/// Without trivia, and moved by `offset`. This reads the green node, as each red token would be an allocation.
pub(super) fn own_tokens(node: &SyntaxNode, offset: TextSize) -> Vec<Token> {
    let (green, mut end) = (node.green(), offset + node.text_range().start());
    let mut tokens = Vec::with_capacity(green.children().len());
    for child in green.children() {
        let (kind, range) = (Llvm::kind_from_raw(child.kind()), TextRange::at(end, child.text_len()));
        end = range.end();
        if child.as_token().is_some() && !matches!(kind, K::Whitespace | K::Comment) {
            tokens.push((kind, range));
        }
    }
    tokens
}

/// In a broken instruction, whatever stands in the opcode's place.
pub(super) fn opcode(instruction: &[Token]) -> K {
    let ([(K::LocalName, _), (K::Equals, _), operation @ ..] | operation) = instruction;
    operation.iter().map(|&(kind, _)| kind).find(|kind| !kind.is_tail_marker()).unwrap_or(K::End)
}

fn label(block: &SyntaxNode) -> Option<TextRange> {
    block.first_child_or_token().filter(|first| first.kind() == K::Label).map(|first| first.text_range())
}

fn without_colon(label: TextRange) -> TextRange {
    TextRange::new(label.start(), label.end() - TextSize::of(':'))
}

struct Collector<'i, 'a> {
    item: &'i Item<'a>,
    is_function: bool,
    names: Vec<Name<'a>>,
    /// That of the next local that has no name.
    next_number: u32,
}

impl<'a> Collector<'_, 'a> {
    fn parameters(&mut self, header: &[Token]) {
        let Some(name) = header.iter().position(|&(kind, _)| kind == K::GlobalName) else { return };
        let [(K::OpenParen, _), list @ ..] = &header[name + 1..] else { return };
        let (mut depth, mut first) = (0, 0);
        for (position, &(kind, _)) in list.iter().enumerate() {
            if depth == 0 && matches!(kind, K::Comma | K::CloseParen) {
                match list[first..position] {
                    [] | [(K::Ellipsis, _)] => {}
                    [_, .., (K::LocalName, name)] => self.define(name, PARAMETER),
                    [.., (_, last)] => self.imply(last.end(), PARAMETER),
                }
                first = position + 1;
            }
            depth += i32::from(kind.opens_group()) - i32::from(kind.closes_group());
            if depth < 0 {
                return;
            }
        }
    }

    fn block(&mut self, label: Option<TextRange>, start: TextSize) {
        let Some(label) = label else { return self.imply(start, LABEL) };
        let text = self.item.text;
        self.bind(Name::new(
            Key::of_label(&text[label]),
            without_colon(label),
            Form::Bare,
            Role::Definition,
            LABEL,
        ));

        // LLVM prints `; preds = %a, %b` after a label.
        let rest = text[label.end().into()..].trim_start_matches([' ', '\t']);
        let Some(list) = rest.strip_prefix("; preds = ") else { return };
        let line = list.split(['\n', '\r']).next().unwrap_or_default();
        for token in llvm::tokens(line).filter(|token| token.kind == K::LocalName) {
            let range = token.range() + (TextSize::of(text) - TextSize::of(list));
            self.names.push(self.item.name(range, Role::Remark, LABEL));
        }
    }

    fn define(&mut self, range: TextRange, meaning: Meaning) {
        self.bind(self.item.name(range, Role::Definition, meaning));
    }

    fn imply(&mut self, at: TextSize, meaning: Meaning) {
        let key = Key::Number(self.next_number);
        self.bind(Name::new(key, TextRange::empty(at), Form::Implied, Role::Definition, meaning));
    }

    fn bind(&mut self, definition: Name<'a>) {
        if let Key::Number(number) = definition.key {
            self.next_number = self.next_number.max(number.saturating_add(1));
        }
        self.names.push(definition);
    }

    /// Of a token that defines no local. Outside an instruction, the opcode is `End`.
    fn classify(&self, tokens: &[Token], position: usize, opcode: K) -> Option<Name<'a>> {
        let (item, (kind, range), before) = (self.item, tokens[position], &tokens[..position]);
        let (own_name, next) =
            (item.outline.name, tokens.get(position + 1).map_or(K::End, |&(kind, _)| kind));
        let meaning = match (kind, before) {
            (K::GlobalName, _) if next == K::OpenParen => Meaning::FUNCTION,
            (K::GlobalName, _) => Meaning::global(Namespace::Symbol),
            (K::ComdatName, _) => Meaning::global(Namespace::Comdat),
            (K::GroupName, _) => Meaning::global(Namespace::AttributeGroup),
            // Not `!dbg` or `!DILocation`, which are part of the grammar.
            (K::MetadataName, _)
                if range == own_name || matches!(Key::new(&item.text[range]), Key::Number(_)) =>
            {
                Meaning::global(Namespace::Metadata)
            }
            (
                K::LocalName,
                &[.., (K::OpenParen | K::UseListOrderBb, _), (K::GlobalName, owner), (K::Comma, _)],
            ) => Meaning {
                scope: Scope::Qualified { namespace: Namespace::Symbol, owner, space: Space::Value },
                ..LABEL
            },
            (K::LocalName, _) if self.is_function => percent_name(before, next, opcode),
            (K::LocalName, _) => TYPE,
            (K::Comdat, _)
                if next != K::OpenParen && item.outline.kind.namespace() == Some(Namespace::Symbol) =>
            {
                let key = Key::new(Some(&item.text[own_name]).filter(|name| !name.is_empty())?);
                return Some(Name::new(
                    key,
                    range,
                    Form::Implied,
                    Role::Read,
                    Meaning::global(Namespace::Comdat),
                ));
            }
            _ => return None,
        };
        let role = if range == own_name { Role::Definition } else { Role::Read };
        // A value looks like a type when the type before it is missing.
        Some(Name { fallback: (meaning == TYPE).then_some(VALUE), ..item.name(range, role, meaning) })
    }
}

/// What a `%` name must be, between these tokens.
fn percent_name(before: &[Token], next: K, opcode: K) -> Meaning {
    let previous = before.last().map_or(K::End, |&(kind, _)| kind);
    let has_second_operand = opcode.is_binary() || matches!(opcode, K::ICmp | K::FCmp);
    let follows_type = || {
        let mut operands = before.iter().rev().map(|&(kind, _)| kind).take_while(|&kind| kind != K::Equals);
        operands.any(|kind| kind.is_type() || matches!(kind, K::LocalName | K::OpenBrace))
    };
    match previous {
        K::LabelType => LABEL,
        _ if matches!(next, K::LocalName | K::GlobalName | K::Star) => TYPE,
        K::Comma if opcode == K::Phi && next == K::CloseBracket => LABEL,
        K::OpenBracket if opcode == K::Phi && next == K::Comma => VALUE,
        K::Comma if has_second_operand && matches!(next, K::Comma | K::End) => VALUE,
        K::Comma | K::X | K::To | K::Personality | K::Catch | K::Filter => TYPE,
        _ if previous.opens_group() => TYPE,
        // `within` and `from`, in exception handling for Windows.
        K::Word => VALUE,
        _ if follows_type() => VALUE,
        _ => TYPE,
    }
}
