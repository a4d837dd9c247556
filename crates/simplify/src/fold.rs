//! Writes known values in place of expressions, decides branches, and replaces loads whose values are at hand.
//!
//! Besides the facts that hold everywhere, it follows what cells and memory hold along each path that passes no join.

use base::{Block, IndexVec, index_vec};
use rtl::{Cell, Effect, Expr, ExprData, ExprKind, Type};
use smallvec::SmallVec;

use crate::draft::Draft;
use crate::facts::Facts;
use crate::value::{self, Base, Operands, Value};
use crate::walk;

/// How many places in memory are remembered, which bounds the work for each access.
const REMEMBERED: usize = 12;

/// What is known to be in memory.
#[derive(Clone, Copy)]
struct Content {
    address: Value,
    ty: Type,
    value: Value,
    /// It had the value once, and may still.
    holder: Option<Cell>,
}

struct Folder<'a> {
    facts: &'a Facts,
    cells: IndexVec<Cell, Option<Value>>,
    undo: Vec<(Cell, Option<Value>)>,
    /// The oldest first.
    memory: Vec<Content>,
    remembers: bool,
    opaque_values: u32,
    has_news: bool,
}

/// Tells whether it found something that the facts lacked, so that new ones may be better.
pub(crate) fn fold(draft: &mut Draft, facts: &Facts) -> bool {
    for block in draft.function.blocks.indices() {
        let (function, exit) = (&draft.function, draft.function.blocks[block].exit);
        if !facts.is_reached[block] {
            draft.clear(block);
        } else if let Some(tested) = value::tested(exit) {
            let value = value::evaluate(function, tested, &mut |cell| facts.value(cell));
            decide(draft, block, value);
        }
    }

    let graph = draft.function.graph();
    let follows_one = |block| block != Block::ENTRY && graph.predecessors(block).len() == 1;
    let mut folder = Folder {
        facts,
        cells: index_vec![None; draft.function.cells.count()],
        undo: Vec::new(),
        memory: Vec::new(),
        remembers: draft.is_optimized(),
        opaque_values: 0,
        has_news: false,
    };
    let starts = graph.blocks().filter(|&block| facts.is_reached[block] && !follows_one(block));
    let mut pending: Vec<_> = starts.map(|block| (block, 0, Vec::new())).collect();
    while let Some((block, mark, memory)) = pending.pop() {
        folder.undo.drain(mark..).rev().for_each(|(cell, value)| folder.cells[cell] = value);
        folder.memory = memory;
        folder.block(draft, block);
        let next = graph.successors(block).iter().filter(|&&next| follows_one(next));
        pending.extend(next.map(|&next| (next, folder.undo.len(), folder.memory.clone())));
    }
    folder.has_news
}

/// Makes a jump of a test whose value is known.
fn decide(draft: &mut Draft, block: Block, value: Option<Value>) -> bool {
    let (function, exit) = (&draft.function, draft.function.blocks[block].exit);
    let is_pure = |_: &Block| value::tested(exit).is_some_and(|tested| walk::is_pure(function, tested));
    let target = value::destination(function, exit, value).filter(is_pure);
    target.inspect(|&target| draft.jump_instead(block, target)).is_some()
}

impl Folder<'_> {
    fn block(&mut self, draft: &mut Draft, block: Block) {
        for position in draft.function.blocks[block].statements.range() {
            let effect = self.effect(draft, draft.statement(position).effect);
            draft.replace(position, effect);
        }
        let mut last = None;
        walk::exit(draft, block, &mut |draft: &mut Draft, expr| {
            let (expr, value) = self.expr(draft, expr);
            last = Some(value);
            expr
        });
        self.has_news |= decide(draft, block, last);
        let exit = draft.function.blocks[block].exit;
        if walk::effect_of(exit) != Effect::Nothing {
            self.memory.clear();
            walk::exit_results(&draft.function, exit, |cell| self.set(cell, None));
        }
    }

    fn effect(&mut self, draft: &mut Draft, effect: Effect) -> Effect {
        let mut values = SmallVec::<[Value; 4]>::new();
        let effect = walk::effect(draft, effect, &mut |draft: &mut Draft, expr| {
            let (expr, value) = self.expr(draft, expr);
            values.push(value);
            expr
        });
        let mut rest = &values[..];
        for &part in walk::parts(&draft.function, &effect) {
            match part {
                Effect::Nothing => {}
                Effect::Assign(cell, _) => {
                    self.assign(cell, rest[0]);
                    rest = &rest[1..];
                }
                Effect::Store { value, access, .. } if access.is_plain() => {
                    let holder = if let ExprKind::Cell(cell) = draft.kind(value) { Some(cell) } else { None };
                    let content = Content { address: rest[0], ty: draft.ty(value), value: rest[1], holder };
                    self.memory.retain(|other| is_apart(other, &content));
                    self.remember(content);
                    rest = &rest[2..];
                }
                Effect::Store { .. } => {
                    self.memory.clear();
                    rest = &rest[2..];
                }
                _ => {
                    self.memory.clear();
                    walk::results(&draft.function, part, |cell| self.set(cell, None));
                }
            }
        }
        effect
    }

    fn expr(&mut self, draft: &mut Draft, expr: Expr) -> (Expr, Value) {
        let ExprData { ty, kind } = draft.function.exprs[expr];
        let mut operands = Operands::new();
        let value = match kind {
            ExprKind::Cell(cell) => self.read(cell),
            _ => {
                walk::operands(draft, expr, &mut |draft: &mut Draft, operand| {
                    let (operand, value) = self.expr(draft, operand);
                    operands.push(Some(value));
                    operand
                });
                if let (ExprKind::Load(_, access), &[Some(address)]) = (kind, &operands[..]) {
                    return self.load(draft, expr, address, access.is_plain());
                }
                let value = value::operate(&draft.function, draft.function.exprs[expr], &operands);
                let value = value.unwrap_or_else(|| self.opaque());
                if operands.is_empty() {
                    return (expr, value);
                }
                value
            }
        };
        let is_replaced = !value.is_opaque() && walk::is_pure(&draft.function, expr);
        (is_replaced.then(|| value.spell(draft, ty)).flatten().unwrap_or(expr), value)
    }

    fn load(&mut self, draft: &mut Draft, load: Expr, address: Value, is_plain: bool) -> (Expr, Value) {
        let ty = draft.ty(load);
        if !is_plain {
            self.memory.clear();
            return (load, self.opaque());
        }
        let known = self.memory.iter().find(|content| (content.address, content.ty) == (address, ty));
        let Some(&Content { value, holder, .. }) = known else {
            let value = self.opaque();
            self.remember(Content { address, ty, value, holder: None });
            return (load, value);
        };
        if !walk::is_pure(&draft.function, load) {
            return (load, value);
        }
        self.has_news |= !value.is_opaque();
        let holder = holder.filter(|&cell| self.cells[cell] == Some(value));
        (value.spell(draft, ty).or_else(|| Some(draft.read(holder?))).unwrap_or(load), value)
    }

    fn remember(&mut self, content: Content) {
        if self.memory.len() == REMEMBERED {
            self.memory.remove(0);
        }
        self.memory.extend(self.remembers.then_some(content));
    }

    fn read(&mut self, cell: Cell) -> Value {
        self.facts.value(cell).or(self.cells[cell]).unwrap_or_else(|| {
            let value = self.opaque();
            self.set(cell, Some(value));
            value
        })
    }

    fn assign(&mut self, cell: Cell, value: Value) {
        self.set(cell, Some(value));
        if let Some(loaded) = self.memory.last_mut().filter(|last| last.value == value) {
            loaded.holder.get_or_insert(cell);
        }
    }

    fn set(&mut self, cell: Cell, value: Option<Value>) {
        self.undo.push((cell, std::mem::replace(&mut self.cells[cell], value)));
    }

    fn opaque(&mut self) -> Value {
        self.opaque_values += 1;
        Value::Offset(Base::Opaque(self.opaque_values), 0)
    }
}

/// Two symbols may be names for one object.
fn is_apart(first: &Content, second: &Content) -> bool {
    match (first.address, second.address) {
        (Value::Offset(base, start), Value::Offset(other, other_start)) if base == other => {
            // Only the low half counts, so that this holds for words of either size.
            let distance = other_start.wrapping_sub(start) as u32;
            distance >= first.ty.bytes() && distance.wrapping_neg() >= second.ty.bytes()
        }
        (Value::Offset(base, _), Value::Offset(other, _)) => matches!(
            (base, other),
            (Base::Slot(_), Base::Slot(_) | Base::Symbol(_)) | (Base::Symbol(_), Base::Slot(_))
        ),
        _ => false,
    }
}
