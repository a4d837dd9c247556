//! The rules for effects, their results, and exits.

use base::Block;
use rustc_hash::FxHashSet;

use super::{Checked, Verifier, entry, is_scalar_int, is_sign_extended, items, require, storable};
use crate::{
    AliasTag, AsmId, AsmOperand, CallId, Case, LandingId, Op, Primitive, Subject, Type, Value, ValueData,
};

impl Verifier<'_> {
    /// Returns the type that it must have.
    pub(super) fn instruction(&self, data: ValueData, operands: &[Value]) -> Checked<Type> {
        match (data.op, operands) {
            (Op::Read(cell), []) => return self.cell(cell),
            (Op::Load(_, tag), &[address]) => return self.access(address, tag, data.ty),
            (Op::Primitive(op), _) => return self.primitive(op, data.ty, operands),
            (Op::Nothing | Op::Control, []) => {}
            (Op::Assign(cell) | Op::Bind(cell), &[value]) => {
                self.expect("a cell", value, self.cell(cell)?)?
            }
            (Op::Store(_, tag), &[address, value]) => {
                _ = self.access(address, tag, self.function[value].ty)?
            }
            (Op::Call(call), _) => self.call(call, operands)?,
            (Op::Asm(asm), _) => {
                require!(self.asm(asm, operands)? == 0, "inline assembly that may jump is no exit")
            }
            (Op::Lifetime { slot, .. }, []) => drop(entry(&self.function.slots, slot)?),
            _ => return self.computation(data, operands),
        }
        Ok(Type::NOTHING)
    }

    pub(super) fn exit(&mut self, block: Block, op: Op, operands: &[Value]) -> Checked {
        let (function, edges) = (self.function, self.function.edges(block));
        let count = match (op, operands) {
            (Op::Jump, []) => 1,
            (Op::Branch, &[condition]) => self.expect("a condition", condition, Type::BOOL).and(Ok(2))?,
            (Op::Switch(cases), &[value]) => {
                self.switch(function[value].ty, items(&function.cases, cases)?, edges.len())?;
                edges.len().max(1)
            }
            (Op::ComputedJump, &[address]) => {
                self.expect("an address", address, self.word)?;
                edges.iter().map(|edge| edge.target).collect::<FxHashSet<_>>().len()
            }
            (Op::Invoke(call, landing), _) => {
                self.call(call, operands).and(self.landing(landing)).and(Ok(2))?
            }
            (Op::AsmGoto(asm), _) => 1 + self.asm(asm, operands)?,
            (Op::Return, _) => {
                let (_, results) = self.signature(function.signature)?;
                self.same_types("the returned values", operands, &results).and(Ok(0))?
            }
            (Op::Unreachable, []) => 0,
            _ => return Err(format!("{op:?} has {} operands", operands.len())),
        };
        require!(edges.len() == count, "{op:?} has {} edges for {count} targets", edges.len());

        for edge in edges {
            let (target, params) = (edge.target, function.block_params(edge.target));
            require!(target != Block::ENTRY, "an edge leads to the entry");
            require!(edge.weight.is_some() == edges[0].weight.is_some(), "only some edges have weights");
            let arguments = self.uses(block, edge.arguments)?;
            require!(arguments.len() == params.len(), "{target} gets {} arguments", arguments.len());
            for (&argument, &param) in arguments.iter().zip(params) {
                self.expect("an edge's argument", argument, function[param].ty)?;
            }
            if matches!(op, Op::Invoke(..) | Op::AsmGoto(_)) {
                let ways = self.flow.graph.predecessors(target).iter();
                let ways = ways.filter(|&&from| self.flow.dominators.is_reachable(from)).count();
                require!(ways == 1 && params.is_empty(), "{target} has parameters or another way in");
            }
        }
        Ok(())
    }

    /// Returns the type that it must have.
    pub(super) fn result(
        &self,
        block: Block,
        previous: Option<Value>,
        source: Value,
        position: u32,
    ) -> Checked<Type> {
        let (function, parent) = (self.function, self.flow.dominators.parent(block));
        let is_placed = match previous.map(|previous| (previous, function[previous].op)) {
            Some((previous, Op::Result(earlier))) => {
                earlier < position && function.operand(previous, 0) == source
            }
            Some((previous, _)) => previous == source,
            None => {
                function.blocks[parent].exit == source
                    && self.flow.graph.predecessors(block).contains(&parent)
            }
        };
        require!(is_placed, "result {position} of {source} is out of place");

        let position = position as usize;
        let ty = match function[source].op {
            Op::Call(call) | Op::Invoke(call, _)
                if let Some(root) = position.checked_sub(function.first_root(source, block)) =>
            {
                function.roots(call).get(root).map(|_| self.word)
            }
            Op::Invoke(..) if function.edges(parent)[1].target == block => {
                Some([self.word, Type::I32][position])
            }
            Op::Call(call) | Op::Invoke(call, _) => {
                let own = &function.params[function.calls[call].signature.results];
                let further = function.further_results(Subject::Statement(function[source].origin));
                let mut further = further.map(|cell| function.cells.ty(cell));
                own.get(position).map(|result| result.ty).or_else(|| further.nth(position - own.len()))
            }
            Op::Asm(asm) | Op::AsmGoto(asm) => function.asms[asm].outputs().nth(position),
            _ => None,
        };
        ty.ok_or_else(|| format!("{source} has no result {position}"))
    }

    fn access(&self, address: Value, tag: AliasTag, ty: Type) -> Checked<Type> {
        require!(tag.index() <= self.function.alias_paths.len(), "{tag} does not exist");
        self.expect("an address", address, self.word).and(storable(ty))
    }

    fn call(&self, call: CallId, operands: &[Value]) -> Checked {
        let (mut types, _) = self.signature(entry(&self.function.calls, call)?.signature)?;
        types.insert(0, self.word);
        if let Some(safepoint) = self.function.calls[call].safepoint {
            for &root in &entry(&self.function.safepoints, safepoint)?.roots {
                types.push(self.cell(root)?);
                require!(self.function.mark(root).is_some(), "the root {root} has no mark");
            }
        }
        self.same_types("a call's operands", operands, &types)
    }

    fn landing(&self, landing: LandingId) -> Checked {
        for index in entry(&self.function.landings, landing)?.catch_types() {
            require!((index as usize) < self.function.catch_types.len(), "catch type {index} does not exist");
        }
        Ok(())
    }

    /// Returns how many labels it has.
    fn asm(&self, asm: AsmId, values: &[Value]) -> Checked<usize> {
        let (operands, mut values) = (&entry(&self.function.asms, asm)?.operands, values.iter());
        let mut next = || values.next().copied().ok_or("inline assembly lacks an operand");
        for operand in operands {
            match *operand {
                AsmOperand::Input { .. } => drop(storable(self.function[next()?].ty)?),
                AsmOperand::Tied { output } => {
                    let is_output = matches!(operands.get(output as usize), Some(AsmOperand::Output { .. }));
                    require!(is_output, "an input is tied to operand {output}, which is no output");
                    storable(self.function[next()?].ty)?;
                }
                AsmOperand::Memory => self.expect("an address", next()?, self.word)?,
                AsmOperand::Output { .. } | AsmOperand::Label => {}
            }
        }
        require!(next().is_err(), "inline assembly has an operand too many");
        Ok(operands.iter().filter(|&operand| *operand == AsmOperand::Label).count())
    }

    fn primitive(&self, op: Primitive, ty: Type, operands: &[Value]) -> Checked<Type> {
        use Primitive::*;
        let (takes, gives) = op.types(self.word, ty);
        self.same_types("a primitive's operands", operands, &takes)?;
        match op {
            Atomic(..) | CompareSwap(_) => require!(is_scalar_int(ty), "{ty} has no atomic operations"),
            CopyMemory { inline: true, .. } | FillMemory { inline: true, .. } => {
                require!(
                    self.function.as_int(operands[2]).is_some(),
                    "an inline copy's length is no constant"
                );
            }
            _ => {}
        }
        gives.map_or(Ok(Type::NOTHING), storable)
    }

    fn switch(&self, ty: Type, cases: &[Case], edges: usize) -> Checked {
        require!(is_scalar_int(ty) && ty.bits() <= 64, "cannot switch on {ty}");
        let mut seen = FxHashSet::default();
        for &Case { value, edge } in cases {
            require!(is_sign_extended(value, ty.bits()), "case {value} is not sign-extended from {ty}");
            require!(seen.insert(value), "case {value} appears twice");
            require!((edge as usize) < edges, "case {value} has no edge");
        }
        Ok(())
    }
}
