//! Reads a function's debug information, once it has been lowered. This leaves the RTL alone, and refuses
//! nothing: what it cannot read becomes a variable whose value is unknown.

mod assignments;
mod expression;

use base::{Block, IndexVec};
use debug::{Location, Marks, Node, Operand, Record, RecordKind, SourceBlock};
use rtl::{Origin, Type};
use smallvec::SmallVec;
use syntax::llvm::ast::Instruction;
use syntax::llvm::{Parse, SyntaxKind as K, Token, key};

use self::assignments::Assignments;
use self::expression::expression;
use crate::emit::Emitter;
use crate::parser::number;
use crate::scope::{Binding, Scope, State};
use crate::symbol::symbol_name;

type Elements<'a> = SmallVec<[&'a [Token]; 8]>;

/// `None` unless the definition has a `!dbg`.
pub(super) fn marks<'a>(parse: &'a Parse, scope: &Scope<'a>, emitter: &Emitter<'a>) -> Option<Marks> {
    Reader { text: parse.text(), scope, emitter }.marks(parse)
}

struct Reader<'r, 'a> {
    text: &'a str,
    scope: &'r Scope<'a>,
    emitter: &'r Emitter<'a>,
}

impl<'a> Reader<'_, 'a> {
    fn marks(&self, parse: &'a Parse) -> Option<Marks> {
        let text = parse.text();
        let subprogram = attachment(parse.header_tokens(), "!dbg", text)?;
        let mut marks = Marks {
            subprogram: Some(subprogram),
            locations: IndexVec::with_capacity(parse.instruction_count() + 1),
            ..Marks::default()
        };
        marks.locations.push(None);
        let mut assignments = Assignments::default();
        for (block, source) in parse.blocks().enumerate() {
            let first = marks.locations.next_idx();
            for instruction in source.instructions_and_records() {
                let origin = marks.locations.next_idx();
                if instruction.is_debug() {
                    self.record(instruction, first..origin, &mut marks.records, &mut assignments);
                } else {
                    marks.locations.push(attachment(instruction.tokens(), "!dbg", text).map(location));
                    assignments.note_instruction(self, instruction, origin);
                }
            }
            let successors = self.scope.flow.successors(Block::new(block)).map(Block::raw).collect();
            marks.blocks.push(SourceBlock { origins: first..marks.locations.next_idx(), successors });
        }
        assignments.resolve(&mut marks.records);
        Some(marks)
    }

    /// `earlier` are the instructions of its block that precede it.
    fn record(
        &self,
        instruction: Instruction<'a>,
        earlier: std::ops::Range<Origin>,
        records: &mut Vec<Record>,
        assignments: &mut Assignments,
    ) -> Option<()> {
        let (tokens, text) = (instruction.tokens(), self.text);
        let open = tokens.iter().position(|token| token.kind == K::OpenParen)?;
        let (name, mut fields) = (tokens[open.checked_sub(1)?].text(text), elements(&tokens[open..]));
        let (name, place) = match name.strip_prefix("#dbg_") {
            Some(name) => (name, node(fields.pop()?, text)?),
            None => (name.strip_prefix("@llvm.dbg.")?, attachment(tokens, "!dbg", text)?),
        };
        for field in fields.iter_mut().filter(|field| field[0].kind == K::MetadataType) {
            *field = &field[1..];
        }
        let record = |kind, variable, operands: &[Token], steps: &[Token]| {
            let (expression, is_understood) = expression(steps, text);
            Some(Record {
                before: earlier.end,
                kind,
                variable: node(variable, text)?,
                location: location(place.clone()),
                expression,
                operands: self.debug_operands(operands).filter(|_| is_understood).unwrap_or_default(),
                guards: Vec::new(),
            })
        };
        records.push(match (name, &fields[..]) {
            ("label", &[label]) => record(RecordKind::Label, label, &[], &[])?,
            ("value", &[value, variable, steps]) => record(RecordKind::Value, variable, value, steps)?,
            ("declare", &[address, variable, steps]) => {
                record(RecordKind::Declare, variable, address, steps)?
            }
            ("assign", &[value, variable, steps, link, address, address_steps]) => {
                let in_memory = record(RecordKind::Declare, variable, address, address_steps)?;
                assignments.note_record(records.len(), node(link, text)?, in_memory, earlier.start);
                record(RecordKind::Value, variable, value, steps)?
            }
            _ => return None,
        });
        Some(())
    }

    fn debug_operands(&self, tokens: &[Token]) -> Option<Vec<Operand>> {
        match tokens.split_first()? {
            (name, list) if name.text(self.text) == "!DIArgList" => {
                elements(list).iter().map(|operand| self.debug_operand(operand)).collect()
            }
            _ => Some(vec![self.debug_operand(tokens)?]),
        }
    }

    /// A type, and a value of it.
    fn debug_operand(&self, tokens: &[Token]) -> Option<Operand> {
        let text = self.text;
        let constant = |bits: u128, ty: Type| {
            let bits = bits & u128::MAX >> 128u32.checked_sub(ty.bits())?;
            Some(Operand::Constant(bits.to_be_bytes()[16 - ty.bytes() as usize..].into()))
        };
        let integer = |token: &Token| token.text(text).parse::<i128>().ok();
        let address = |token: &Token, offset| Operand::Address(symbol_name(&key(token.text(text))), offset);
        let is = |token: &Token, word| token.text(text) == word;
        match tokens {
            [.., name] if name.kind == K::LocalName => self.only_cell(name.text(text)).map(Operand::Cell),
            [_, name] if name.kind == K::GlobalName => Some(address(name, 0)),
            [_, value] if value.kind == K::Null => constant(0, self.emitter.rtl.word),
            [_, value] if matches!(value.kind, K::True | K::False) => {
                constant((value.kind == K::True).into(), Type::BOOL)
            }
            [ty, value] if ty.kind == K::IntType => {
                let bits = ty.text(text)[1..].parse().ok().filter(|bits| (1..=128).contains(bits))?;
                constant(integer(value)? as u128, Type::int(bits))
            }
            [ty, value] if value.kind == K::Float => {
                let floats = [K::HalfType, K::FloatType, K::DoubleType, K::Fp128Type];
                let ty = Type::scalar(rtl::Class::Float, 16 << floats.iter().position(|&it| it == ty.kind)?);
                constant(number::float(value.text(text), ty).ok()?, ty)
            }
            [_, cast, _, ty, value, _, _, _] if cast.kind == K::IntToPtr => {
                self.debug_operand(&[*ty, *value])
            }
            [_, opcode, .., open, element, _, _, base, _, _, offset, _]
                if (opcode.kind, open.kind, base.kind) == (K::GetElementPtr, K::OpenParen, K::GlobalName)
                    && is(element, "i8") =>
            {
                Some(address(base, integer(offset)? as i64))
            }
            _ => None,
        }
    }

    fn only_cell(&self, name: &'a str) -> Option<rtl::Cell> {
        let Binding::Value(id) = self.scope.lookup(name)? else { return None };
        let State::Defined(ty) = self.scope.values[id].state else { return None };
        ty.cell_type().and(self.emitter.locals.first_cell(id))
    }
}

fn location(node: Node) -> Location {
    Location { node, inlining: None }
}

/// The node that follows a name such as `!dbg`.
fn attachment(tokens: &[Token], name: &str, text: &str) -> Option<Node> {
    let is_name = |token: &Token| token.kind == K::MetadataName && token.text(text) == name;
    node(&tokens[tokens.iter().rposition(is_name)? + 1..], text)
}

/// The node that the tokens start with.
fn node(tokens: &[Token], text: &str) -> Option<Node> {
    let (name, rest) = tokens.split_first().filter(|(name, _)| name.kind == K::MetadataName)?;
    if let Ok(number) = name.text(text)[1..].parse() {
        return Some(Node::Numbered(number));
    }
    let mut depth = 0;
    let close = rest.iter().find(|token| {
        depth += nesting(token);
        depth <= 0
    });
    Some(Node::InPlace(text[name.range().cover(close?.range())].into()))
}

/// What lies between the commas of the group that the tokens start with. No element is empty.
fn elements(tokens: &[Token]) -> Elements<'_> {
    let (mut elements, mut start, mut depth) = (Elements::new(), 1, 0);
    for (position, token) in tokens.iter().enumerate() {
        depth += nesting(token);
        if depth <= 0 || depth == 1 && token.kind == K::Comma {
            elements.extend(tokens.get(start..position).filter(|element| !element.is_empty()));
            start = position + 1;
        }
        if depth <= 0 {
            break;
        }
    }
    elements
}

fn nesting(token: &Token) -> i32 {
    i32::from(token.kind.opens_group()) - i32::from(token.kind.closes_group())
}
