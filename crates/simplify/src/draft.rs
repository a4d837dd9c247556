//! A function while the passes work on it. They change it in place and leave garbage in its arenas.

use base::{Block, Frequency, IndexVec, List, index_vec, sign_extend};
use rtl::unit::Bindings;
use rtl::{
    Annotation, BinaryOp, BlockData, Cell, Effect, Exit, Expr, ExprData, ExprKind, Function, Inquiry, NoWrap,
    Origin, Statement, Subject, Type,
};

use crate::{History, Simplified, Source};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Draft {
    /// Has only the annotations that are on the whole of it.
    pub function: Function,
    pub bindings: Bindings,
    pub word: Type,
    pub roles: IndexVec<Cell, Role>,
    pub notes: IndexVec<Block, Notes>,
    pub inquiries: Vec<Inquiry>,
    /// The inquiries that are settled.
    pub answers: Vec<(Cell, i64)>,
    /// Sorted.
    pub kept_calls: Vec<Origin>,
    pub origins: usize,
    /// For each inlined copy that lies in no other, the weight of all that its call has become.
    pub growth: Vec<u32>,
    pub history: History,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    Temporary,
    /// Debug information may find an object through it, so it is assigned even if nothing reads it.
    Address,
    /// A piece of a promoted object. It is assigned even if nothing reads it.
    Variable,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Notes {
    pub frequency: Option<Frequency>,
    /// For its exit.
    pub weights: Option<Box<[u32]>>,
}

impl Draft {
    pub fn new(Source { mut function, bindings, hints, origins, platform }: Source) -> Draft {
        let (mut notes, mut others) = (index_vec![Notes::default(); function.blocks.len()], Vec::new());
        for (subject, annotation) in function.annotations.iter().cloned() {
            match (subject, annotation) {
                (Subject::Block(block), Annotation::ExecutionFreq(it)) => notes[block].frequency = Some(it),
                (Subject::Exit(block), Annotation::BranchProb(it)) => notes[block].weights = Some(it),
                (Subject::Function, annotation) => others.push((subject, annotation)),
                (_, annotation) => unreachable!("the passes would not keep to {annotation:?}"),
            }
        }
        function.annotations = others.into();

        let mut roles = index_vec![Role::Temporary; function.cells.count()];
        for statement in function.statements.items() {
            if let Effect::Assign(cell, value) = statement.effect
                && let ExprKind::Slot(_) = function.exprs[value].kind
            {
                roles[cell] = Role::Address;
            }
        }
        Draft {
            function,
            bindings,
            word: platform.word(),
            roles,
            notes,
            inquiries: hints.inquiries,
            answers: Vec::new(),
            kept_calls: hints.kept_calls,
            origins,
            growth: Vec::new(),
            history: History::default(),
        }
    }

    pub fn finish(self) -> Simplified {
        let Draft { mut function, bindings, notes, history, .. } = self;
        let mut annotations: Vec<_> = function.annotations.iter().cloned().collect();
        for (block, Notes { frequency, weights }) in notes.into_iter_enumerated() {
            annotations.extend(frequency.map(|it| (Subject::Block(block), Annotation::ExecutionFreq(it))));
            annotations.extend(weights.map(|it| (Subject::Exit(block), Annotation::BranchProb(it))));
        }
        function.annotations = annotations.into();
        Simplified { function, bindings, history }
    }

    /// Otherwise its objects stay in memory, all its loads stay, and it inlines only what must be.
    pub fn is_optimized(&self) -> bool {
        !self.function.annotations.has(Subject::Function, &Annotation::NoOptimization)
    }

    pub fn new_cell(&mut self, ty: Type, role: Role) -> Cell {
        self.roles.push(role);
        self.function.cells.new_cell(ty)
    }

    pub fn new_block(&mut self) -> Block {
        self.notes.push(Notes::default());
        let exit_origin = Origin::HEADER;
        self.function.blocks.push(BlockData { statements: List::EMPTY, exit: Exit::Unreachable, exit_origin })
    }

    /// Takes the statements out of the vector.
    pub fn fill(&mut self, block: Block, statements: &mut Vec<Statement>, exit: Exit, exit_origin: Origin) {
        let statements = self.function.statements.list(statements.drain(..));
        self.function.blocks[block] = BlockData { statements, exit, exit_origin };
    }

    pub fn jump_instead(&mut self, block: Block, target: Block) {
        self.function.blocks[block].exit = Exit::Jump(target);
        self.notes[block].weights = None;
    }

    /// For a block that nothing reaches, so that it counts as no other's predecessor.
    pub fn clear(&mut self, block: Block) {
        let data = &mut self.function.blocks[block];
        (data.statements, data.exit) = (List::EMPTY, Exit::Unreachable);
        self.notes[block] = Notes::default();
    }

    /// By its position in the pool.
    pub fn statement(&self, position: usize) -> Statement {
        self.function.statements.items()[position]
    }

    pub fn replace(&mut self, position: usize, effect: Effect) {
        self.function.statements.items_mut()[position].effect = effect;
    }

    pub fn ty(&self, expr: Expr) -> Type {
        self.function.exprs[expr].ty
    }

    pub fn kind(&self, expr: Expr) -> ExprKind {
        self.function.exprs[expr].kind
    }

    pub fn expr(&mut self, ty: Type, kind: ExprKind) -> Expr {
        self.function.exprs.push(ExprData { ty, kind })
    }

    pub fn read(&mut self, cell: Cell) -> Expr {
        self.expr(self.function.cells.ty(cell), ExprKind::Cell(cell))
    }

    /// Leaves out an operation with zero, which must be the operator's identity.
    pub fn with_constant(&mut self, op: BinaryOp, left: Expr, right: i64) -> Expr {
        if right == 0 {
            return left;
        }
        let ty = self.ty(left);
        let right = self.constant(ty, right as u128);
        self.expr(ty, ExprKind::Binary(op, NoWrap::NONE, left, right))
    }

    /// An integer of at most 128 bits, from the low bits.
    pub fn constant(&mut self, ty: Type, bits: u128) -> Expr {
        let kind = if ty.bits() <= 64 {
            ExprKind::Int(sign_extend(bits as i64, ty.bits()))
        } else {
            let bits = bits & u128::MAX >> (128 - ty.bits());
            ExprKind::Wide(self.function.limbs.list([bits as u64, (bits >> 64) as u64]))
        };
        self.expr(ty, kind)
    }
}
