//! The rules for statements and exits.

use base::List;

use super::{
    Checked, Verifier, entry, is_scalar_int, is_sign_extended, items, require, same_type, same_types,
    storable,
};
use crate::{
    AsmId, AsmOperand, CallId, Case, Cell, Effect, Exit, Expr, ExprKind, LandingId, Primitive, Type,
};

impl Verifier<'_> {
    pub(super) fn effect(&mut self, effect: Effect) -> Checked {
        match effect {
            Effect::Nothing => Ok(()),
            Effect::Assign(cell, value) => same_type("an assignment", self.tree(value)?, self.cell(cell)?),
            Effect::Store { address, value, .. } => {
                self.address(address)?;
                storable(self.tree(value)?).map(drop)
            }
            Effect::Parallel(effects) => self.parallel(items(&self.function.effects, effects)?),
            Effect::Call(call) => self.call(call),
            Effect::Asm(asm) => self.asm(asm, false),
            Effect::Primitive { op, results, arguments } => self.primitive(op, results, arguments),
        }
    }

    pub(super) fn exit(&mut self, exit: Exit) -> Checked {
        let function = self.function;
        match exit {
            Exit::Jump(target) => self.block(target),
            Exit::Branch { condition, taken, otherwise } => {
                same_type("a condition", self.tree(condition)?, Type::BOOL)?;
                self.block(taken).and(self.block(otherwise))
            }
            Exit::Switch { value, cases, default } => {
                self.switch(value, items(&function.cases, cases)?).and(self.block(default))
            }
            Exit::ComputedJump { address, targets } => {
                self.address(address)?;
                items(&function.block_lists, targets)?.iter().try_for_each(|&target| self.block(target))
            }
            Exit::Invoke { call, normal, unwind, landing } => {
                self.call(call).and(self.block(normal)).and(self.block(unwind)).and(self.landing(landing))
            }
            Exit::AsmGoto { asm, fallthrough } => self.asm(asm, true).and(self.block(fallthrough)),
            Exit::Return(values) => {
                let (_, results) = self.signature(function.signature)?;
                same_types("the returned values", &self.trees(values)?, &results)
            }
            Exit::Unreachable => Ok(()),
        }
    }

    fn parallel(&mut self, effects: &[Effect]) -> Checked {
        let mut assigned = Vec::with_capacity(effects.len());
        for &effect in effects {
            match effect {
                Effect::Assign(cell, _) => assigned.push(cell),
                Effect::Store { .. } => {}
                _ => return Err("only assignments and stores can happen in parallel".into()),
            }
            self.effect(effect)?;
        }
        repeated(assigned).map_or(Ok(()), |cell| Err(format!("{cell} is assigned twice at once")))
    }

    fn call(&mut self, call: CallId) -> Checked {
        let call = entry(&self.function.calls, call)?;
        let (params, results) = self.signature(call.signature)?;
        self.address(call.callee)?;
        same_types("a call's arguments", &self.trees(call.arguments)?, &params)?;
        same_types("a call's results", &self.results(call.results)?, &results)
    }

    fn landing(&self, landing: LandingId) -> Checked {
        let landing = entry(&self.function.landings, landing)?;
        same_type("an exception", self.cell(landing.exception)?, self.word)?;
        same_type("a selector", self.cell(landing.selector)?, Type::I32)?;
        for index in landing.catch_types() {
            require!((index as usize) < self.function.catch_types.len(), "catch type {index} does not exist");
        }
        Ok(())
    }

    fn asm(&mut self, asm: AsmId, ends_block: bool) -> Checked {
        let operands = &entry(&self.function.asms, asm)?.operands;
        for operand in operands {
            match *operand {
                AsmOperand::Input { value, .. } => drop(self.tree(value)?),
                AsmOperand::Tied { output, value } => {
                    let is_output = matches!(operands.get(output as usize), Some(AsmOperand::Output { .. }));
                    require!(is_output, "an input is tied to operand {output}, which is no output");
                    self.tree(value)?;
                }
                AsmOperand::Output { cell, .. } => drop(self.cell(cell)?),
                AsmOperand::Memory { address } => self.address(address)?,
                AsmOperand::Label(target) => {
                    require!(ends_block, "inline assembly that may jump to {target} does not end its block");
                    self.block(target)?;
                }
            }
        }
        Ok(())
    }

    fn primitive(&mut self, op: Primitive, results: List<Cell>, arguments: List<Expr>) -> Checked {
        use Primitive::*;
        let (result_types, argument_types) = (self.results(results)?, self.trees(arguments)?);
        let word = self.word;
        let value = result_types.first().copied().unwrap_or(word);
        let (takes, gives) = op.types(word, storable(value)?);
        same_types(&format!("the arguments of {op:?}"), &argument_types, &takes)?;
        same_types(&format!("the results of {op:?}"), &result_types, gives.as_slice())?;
        match op {
            Atomic(..) | CompareSwap(_) => require!(is_scalar_int(value), "{value} has no atomic operations"),
            CopyMemory { inline: true, .. } | FillMemory { inline: true, .. } => {
                let count = self.function.exprs[self.function.expr_lists[arguments][2]];
                require!(matches!(count.kind, ExprKind::Int(_)), "an inline copy's length is no constant");
            }
            _ => {}
        }
        Ok(())
    }

    fn switch(&mut self, value: Expr, cases: &[Case]) -> Checked {
        let ty = self.tree(value)?;
        require!(is_scalar_int(ty) && ty.bits() <= 64, "cannot switch on {ty}");
        for &Case { value, target } in cases {
            require!(is_sign_extended(value, ty.bits()), "case {value} is not sign-extended from {ty}");
            self.block(target)?;
        }
        let values = cases.iter().map(|case| case.value).collect();
        repeated(values).map_or(Ok(()), |value| Err(format!("case {value} appears twice")))
    }

    fn address(&mut self, address: Expr) -> Checked {
        same_type("an address", self.tree(address)?, self.word)
    }

    fn trees(&mut self, list: List<Expr>) -> Checked<Vec<Type>> {
        items(&self.function.expr_lists, list)?.iter().map(|&expr| self.tree(expr)).collect()
    }

    fn results(&self, list: List<Cell>) -> Checked<Vec<Type>> {
        self.cell_types(items(&self.function.cell_lists, list)?)
    }
}

fn repeated<T: Copy + Ord>(mut values: Vec<T>) -> Option<T> {
    values.sort_unstable();
    values.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0])
}
