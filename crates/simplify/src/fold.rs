//! Writes known values in place of expressions, decides branches, and replaces loads whose values are at hand.
//!
//! Besides the facts that hold everywhere, it follows what cells and memory hold along each path that passes
//! no join, and what the branches on that path imply.

use base::{Block, IndexVec, index_vec};
use rtl::{Cell, Conversion, Effect, Exit, Expr, ExprData, ExprKind, Function, Type, UnaryOp};
use smallvec::SmallVec;

use crate::draft::Draft;
use crate::facts::Facts;
use crate::relations::{Making, Relations, Test};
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
    relations: Relations,
    /// One for each opaque value.
    makings: Vec<Making>,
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
        relations: Relations::default(),
        makings: Vec::new(),
        has_news: false,
    };
    let starts = graph.blocks().filter(|&block| facts.is_reached[block] && !follows_one(block));
    let mut pending: Vec<_> = starts.map(|block| (block, 0, Vec::new(), Relations::default())).collect();
    while let Some((block, mark, memory, relations)) = pending.pop() {
        folder.undo.drain(mark..).rev().for_each(|(cell, value)| folder.cells[cell] = value);
        (folder.memory, folder.relations) = (memory, relations);
        let test = folder.block(draft, block);
        for &next in graph.successors(block).iter().filter(|&&next| follows_one(next)) {
            let mut relations = folder.relations.clone();
            if let Some((test, if_passed)) = test {
                relations.learn(test, next == if_passed);
            }
            pending.push((next, folder.undo.len(), folder.memory.clone(), relations));
        }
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
    /// If it ends by branching on a test, gives that and where it goes if the test passes.
    fn block(&mut self, draft: &mut Draft, block: Block) -> Option<(Test, Block)> {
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
        if exit.effect() != Effect::Nothing {
            self.memory.clear();
            walk::exit_results(&draft.function, exit, |cell| self.set(cell, None));
        }
        match (exit, Making::of(last?, &self.makings)) {
            (Exit::Branch { .. }, Making::Either(test, [_, passed])) if self.remembers => {
                Some((test, value::destination(&draft.function, exit, Some(passed))?))
            }
            _ => None,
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
        for &part in draft.function.parts(&effect) {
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
                    draft.function.each_assigned(part, |cell| self.set(cell, None));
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
                let (function, data) = (&draft.function, draft.function.exprs[expr]);
                let value = value::operate(function, data, &operands);
                let value = value.unwrap_or_else(|| self.deduce(function, data, &operands));
                if operands.is_empty() {
                    return (expr, value);
                }
                value
            }
        };
        let is_replaced = !value.is_opaque() && walk::is_pure(&draft.function, expr);
        (is_replaced.then(|| value.spell(draft, ty)).flatten().unwrap_or(expr), value)
    }

    /// The value of an operator that its operands' values do not settle.
    fn deduce(&mut self, function: &Function, data: ExprData, operands: &Operands) -> Value {
        let making = self.making(function, data, operands).unwrap_or(Making::Unknown);
        let Making::Either(test, values) = making else { return self.opaque(making) };
        let passes =
            if values[0] == values[1] { Some(true) } else { self.relations.decide(test, &self.makings) };
        self.has_news |= passes.is_some();
        passes.map_or_else(|| self.opaque(making), |passes| values[usize::from(passes)])
    }

    fn making(&self, function: &Function, data: ExprData, operands: &Operands) -> Option<Making> {
        let first = (*operands.first()?)?;
        if let Making::Either(test, values) = Making::of(first, &self.makings) {
            let given = |value| {
                let mut operands = operands.clone();
                operands[0] = Some(value);
                value::operate(function, data, &operands).filter(|value| !value.is_opaque())
            };
            if let [Some(failed), Some(passed)] = values.map(given) {
                return Some(Making::Either(test, [failed, passed]));
            }
        }
        let small_type = |operand: Expr| Some(function.exprs[operand].ty).filter(|&ty| value::is_small(ty));
        match data.kind {
            ExprKind::Compare(condition, left, _) => {
                let test = Test { condition, ty: small_type(left)?, sides: [first, operands[1]?] };
                Some(Making::Either(test, [Value::Int(0), Value::Int(-1)]))
            }
            ExprKind::Convert(extension @ (Conversion::SignExtend | Conversion::ZeroExtend), operand) => {
                let from = small_type(operand).filter(|_| value::is_small(data.ty))?;
                let (least, most) = self.relations.range(first, from, &self.makings).into_inner();
                Some(match extension {
                    Conversion::ZeroExtend if least < 0 => Making::Between(0, i64::MAX >> (63 - from.bits())),
                    _ => Making::Between(least, most),
                })
            }
            ExprKind::Unary(UnaryOp::FAbs, _) => Some(Making::Magnitude),
            _ => None,
        }
    }

    fn load(&mut self, draft: &mut Draft, load: Expr, address: Value, is_plain: bool) -> (Expr, Value) {
        let ty = draft.ty(load);
        if !is_plain {
            self.memory.clear();
            return (load, self.opaque(Making::Unknown));
        }
        let known = self.memory.iter().find(|content| (content.address, content.ty) == (address, ty));
        let Some(&Content { value, holder, .. }) = known else {
            let value = self.opaque(Making::Unknown);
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
            let value = self.opaque(Making::Unknown);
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

    fn opaque(&mut self, making: Making) -> Value {
        self.makings.push(making);
        Value::Offset(Base::Opaque(self.makings.len() as u32 - 1), 0)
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
