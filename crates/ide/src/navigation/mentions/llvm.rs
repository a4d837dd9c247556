//! Names in LLVM IR. The sigil tells most; `%x` may be a value, a block or a type, and its neighbours tell which.

use rustc_hash::FxHashSet;
use syntax::llvm::{self, Parse, SyntaxKind as K, Token};
use syntax::{ItemKind, Namespace, TextRange, TextSize};

use super::{File, Form, Key, Kind, Mention, Name, Role, Scope, Space, spread_kinds};
use crate::navigation::LINE_ENDS;

const TYPE: Kind = Kind::Global(Namespace::Type);

pub(super) fn mentions(file: File<'_>, item: usize) -> Vec<Mention<'_>> {
    let range = file.items[item].range;
    let parse = llvm::parse(&file.text[range]);
    let mut finder =
        Finder { file, item, start: range.start(), found: Vec::new(), locals: FxHashSet::default(), next: 0 };
    if matches!(file.items[item].kind, ItemKind::Function | ItemKind::Declaration) {
        finder.parameters(parse.tokens());
        finder.definitions(&parse);
    }

    let (mut rest, definitions) = (parse.tokens(), finder.found.len());
    for instruction in parse.blocks().flat_map(|block| block.instructions_and_records()) {
        let tokens = instruction.tokens();
        let gap = rest.iter().take_while(|&&token| token != tokens[0]).count();
        finder.uses(&rest[..gap], K::End, definitions);
        finder.uses(tokens, instruction.opcode(), definitions);
        rest = &rest[gap + tokens.len()..];
    }
    finder.uses(rest, K::End, definitions);

    finder.found.sort_by_key(|mention| (mention.range.start(), mention.range.end()));
    spread_kinds(&mut finder.found);
    finder.found
}

struct Finder<'a> {
    file: File<'a>,
    item: usize,
    start: TextSize,
    /// The definitions of locals come first, in order.
    found: Vec<Mention<'a>>,
    locals: FxHashSet<Key<'a>>,
    /// The number of the next local that has no name.
    next: u32,
}

impl<'a> Finder<'a> {
    fn parameters(&mut self, tokens: &[Token]) {
        let Some(name) = tokens.iter().position(|token| token.kind == K::GlobalName) else { return };
        let [Token { kind: K::OpenParen, .. }, list @ ..] = &tokens[name + 1..] else { return };
        let (mut depth, mut first) = (0, 0);
        for (position, token) in list.iter().enumerate() {
            if depth == 0 && matches!(token.kind, K::Comma | K::CloseParen) {
                match list[first..position] {
                    [] | [Token { kind: K::Ellipsis, .. }] => {}
                    [_, .., name @ Token { kind: K::LocalName, .. }] => self.define(name, Kind::Parameter),
                    [.., last] => self.imply(last.range().end(), Kind::Parameter),
                }
                first = position + 1;
            }
            depth += i32::from(token.kind.opens_group()) - i32::from(token.kind.closes_group());
            if depth < 0 {
                return;
            }
        }
    }

    fn definitions(&mut self, parse: &Parse) {
        for block in parse.blocks() {
            match block.label() {
                Some(label) => self.define(label, Kind::Label),
                None => self.imply(block.head().start(), Kind::Label),
            }
            for instruction in block.instructions() {
                match instruction.result() {
                    Some(name) => self.define(name, Kind::Value),
                    None if instruction.has_value() => self.imply(instruction.range().start(), Kind::Value),
                    None => {}
                }
            }
        }
    }

    fn define(&mut self, token: Token, kind: Kind) {
        let range = token.range() + self.start;
        if token.kind == K::Label {
            let name = TextRange::new(range.start(), range.end() - TextSize::of(':'));
            self.bind(Key::of_label(&self.file.text[range]), name, kind, Form::Bare);
        } else {
            self.bind(self.file.key(range), range, kind, Form::Sigil('%'));
        }
    }

    fn imply(&mut self, at: TextSize, kind: Kind) {
        self.bind(Key::Number(self.next), TextRange::empty(at + self.start), kind, Form::Implied);
    }

    fn bind(&mut self, key: Key<'a>, range: TextRange, kind: Kind, form: Form) {
        if let Key::Number(number) = key {
            self.next = self.next.max(number.saturating_add(1));
        }
        self.locals.insert(key.clone());
        let name = Name { scope: self.own_scope(), key };
        self.found.push(Mention { name, range, role: Role::Definition, kind, form });
    }

    fn own_scope(&self) -> Scope {
        Scope::Local(self.item, Space::Value)
    }

    /// Reads one instruction, or with the opcode `End` a run of tokens outside any.
    fn uses(&mut self, tokens: &[Token], opcode: K, definitions: usize) {
        let own_name = self.file.items[self.item].name;
        for (position, token) in tokens.iter().enumerate() {
            let range = token.range() + self.start;
            let next = tokens.get(position + 1).map_or(K::End, |token| token.kind);
            let is_local_definition = || {
                self.found[..definitions].binary_search_by_key(&range.end(), |each| each.range.end()).is_ok()
            };
            let (scope, kind) = match token.kind {
                K::GlobalName if next == K::OpenParen => (Scope::File(Namespace::Symbol), Kind::Function),
                K::GlobalName => in_file(Namespace::Symbol),
                K::ComdatName => in_file(Namespace::Comdat),
                K::GroupName => in_file(Namespace::AttributeGroup),
                // Not `!dbg` or `!DILocation`, which are part of the grammar.
                K::MetadataName if range == own_name || matches!(self.file.key(range), Key::Number(_)) => {
                    in_file(Namespace::Metadata)
                }
                K::LocalName if !is_local_definition() || position == 0 && next != K::Equals => {
                    let Some(meaning) = self.percent_name(tokens, position, opcode) else { continue };
                    meaning
                }
                K::Comdat if next != K::OpenParen => {
                    self.implied_comdat(range);
                    continue;
                }
                K::Label => {
                    self.predecessors(range.end());
                    continue;
                }
                _ => continue,
            };
            let role = if range == own_name { Role::Definition } else { Role::Read };
            let form = Form::Sigil(self.file.text.as_bytes()[usize::from(range.start())].into());
            self.found.push(Mention {
                name: Name { scope, key: self.file.key(range) },
                range,
                role,
                kind,
                form,
            });
        }
    }

    fn percent_name(&self, tokens: &[Token], position: usize, opcode: K) -> Option<(Scope, Kind)> {
        let (before, key) = (&tokens[..position], self.file.key(tokens[position].range() + self.start));
        if let [
            ..,
            Token { kind: K::OpenParen | K::UseListOrderBb, .. },
            function,
            Token { kind: K::Comma, .. },
        ] = before
            && function.kind == K::GlobalName
        {
            let owner = self.file.find(Namespace::Symbol, &self.file.key(function.range() + self.start))?;
            return Some((Scope::Local(owner, Space::Value), Kind::Label));
        }
        let next = tokens.get(position + 1).map_or(K::End, |token| token.kind);
        let kind = match expected_kind(before, next, opcode) {
            // The type before it is missing.
            TYPE if self.locals.contains(&key) && self.file.find(Namespace::Type, &key).is_none() => {
                Kind::Value
            }
            _ if self.locals.is_empty() => TYPE,
            kind => kind,
        };
        Some(if kind == TYPE { in_file(Namespace::Type) } else { (self.own_scope(), kind) })
    }

    fn implied_comdat(&mut self, range: TextRange) {
        let item = &self.file.items[self.item];
        if matches!(self.file.item_kind(item), Some(Kind::Function | Kind::Global(Namespace::Symbol))) {
            let name = Name { scope: Scope::File(Namespace::Comdat), key: self.file.item_key(item) };
            self.found.push(Mention {
                name,
                range,
                role: Role::Read,
                kind: Kind::Global(Namespace::Comdat),
                form: Form::Implied,
            });
        }
    }

    /// LLVM prints `; preds = %a, %b` after a label.
    fn predecessors(&mut self, label_end: TextSize) {
        let rest = self.file.text[label_end.into()..].trim_start_matches([' ', '\t']);
        let Some(list) = rest.strip_prefix("; preds = ") else { return };
        let start = TextSize::of(self.file.text) - TextSize::of(list);
        let line = list.split(LINE_ENDS).next().unwrap_or_default();
        for token in llvm::tokens(line).filter(|token| token.kind == K::LocalName) {
            let range = token.range() + start;
            let name = Name { scope: self.own_scope(), key: self.file.key(range) };
            self.found.push(Mention {
                name,
                range,
                role: Role::Remark,
                kind: Kind::Label,
                form: Form::Sigil('%'),
            });
        }
    }
}

/// What a `%` name must be, between these tokens of an instruction.
fn expected_kind(before: &[Token], next: K, opcode: K) -> Kind {
    let previous = before.last().map_or(K::End, |token| token.kind);
    let has_second_operand = opcode.is_binary() || matches!(opcode, K::ICmp | K::FCmp);
    let follows_type = || {
        let mut operands = before.iter().rev().take_while(|token| token.kind != K::Equals);
        operands.any(|token| token.kind.is_type() || matches!(token.kind, K::LocalName | K::OpenBrace))
    };
    match previous {
        K::LabelType => Kind::Label,
        _ if matches!(next, K::LocalName | K::GlobalName | K::Star) => TYPE,
        K::Comma if opcode == K::Phi && next == K::CloseBracket => Kind::Label,
        K::OpenBracket if opcode == K::Phi && next == K::Comma => Kind::Value,
        K::Comma if has_second_operand && matches!(next, K::Comma | K::End) => Kind::Value,
        K::Comma | K::X | K::To | K::Personality | K::Catch | K::Filter => TYPE,
        _ if previous.opens_group() => TYPE,
        // `within` and `from`, in exception handling for Windows.
        K::Word => Kind::Value,
        _ if follows_type() => Kind::Value,
        _ => TYPE,
    }
}

fn in_file(namespace: Namespace) -> (Scope, Kind) {
    (Scope::File(namespace), Kind::Global(namespace))
}
