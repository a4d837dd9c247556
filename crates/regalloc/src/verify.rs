//! Checks a function against the contract in [`function`](crate::function).

use std::fmt;

use base::{Block, Dominators, IndexVec, index_vec};

use crate::function::Recipe;
use crate::{Constraint, Function, Inst, Machine, Operand, Reg, Role, Value};

/// A mistake in the allocator or in the code that made its input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub inst: Inst,
    pub message: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.inst, self.message)
    }
}

impl std::error::Error for Fault {}

/// Returns a [`Fault`] at an instruction unless the condition holds.
macro_rules! require {
    ($condition:expr, $inst:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::Fault { inst: $inst, message: format!($($message)+) });
        }
    };
}
pub(crate) use require;

pub(crate) fn verify(function: &Function, machine: &Machine) -> Result<(), Fault> {
    require!(!function.blocks.is_empty(), Inst::new(0), "the function has no block");
    let mut next = Inst::new(0);
    for (block, data) in function.blocks.iter_enumerated() {
        require!(data.first == next, next, "the instruction is in no block");
        require!(data.first < data.end, next, "{block} has no terminator");
        next = data.end;
    }
    require!(next.index() == function.inst_count(), next, "the instruction is in no block");

    require!(
        function.graph().block_count() == function.blocks.len(),
        next,
        "the graph is another function's"
    );
    let mut operand_count = 0;
    for (inst, data) in function.insts.iter_enumerated() {
        require!(data.operands.range().start == operand_count, inst, "the operands are out of order");
        operand_count += data.operands.len();
        let is_plain = data.clobber_set == 0 && function.operands(inst).iter().all(|each| each.is_plain());
        require!(data.is_constrained != is_plain, inst, "`is_constrained` is wrong");
    }

    let mut verifier = Verifier {
        function,
        machine,
        dominators: Dominators::new(function.graph()),
        defined_in: index_vec![None; function.value_count()],
    };
    function.graph().blocks().try_for_each(|block| verifier.block(block))
}

struct Verifier<'a> {
    function: &'a Function,
    machine: &'a Machine,
    dominators: Dominators,
    defined_in: IndexVec<Value, Option<Block>>,
}

impl Verifier<'_> {
    fn block(&mut self, block: Block) -> Result<(), Fault> {
        let function = self.function;
        let (first, predecessors) = (function.first_inst(block), function.graph().predecessors(block));
        if block == Block::ENTRY {
            require!(predecessors.is_empty(), first, "the entry has a predecessor");
            require!(function.parameters(block).is_empty(), first, "the entry has parameters");
        } else {
            require!(
                predecessors.iter().any(|&from| from < block),
                first,
                "{block} comes after no predecessor"
            );
        }
        for &parameter in function.parameters(block) {
            self.define(parameter, block, first)?;
            require!(
                function.values[parameter].recipe == Recipe::None,
                first,
                "the parameter {parameter} is recomputable"
            );
        }
        for inst in function.insts(block) {
            let operands = function.operands(inst);
            for operand in operands.iter().filter(|operand| operand.is_use()) {
                self.read(operand.value, block, inst)?;
            }
            for operand in operands.iter().filter(|operand| !operand.is_use()) {
                self.define(operand.value, block, inst)?;
            }
            operands.iter().try_for_each(|&operand| self.operand(operand, block, inst))?;
        }
        self.edges(block)
    }

    fn define(&mut self, value: Value, block: Block, inst: Inst) -> Result<(), Fault> {
        require!(value.index() < self.function.value_count(), inst, "{value} was never made");
        let class = self.function.class(value);
        require!(
            self.machine.classes().any(|known| known == class),
            inst,
            "the machine lacks the class of {value}"
        );
        require!(self.defined_in[value].replace(block).is_none(), inst, "{value} is defined twice");
        Ok(())
    }

    fn read(&self, value: Value, block: Block, inst: Inst) -> Result<(), Fault> {
        let definition = self.defined_in.get(value).copied().flatten();
        let is_dominated = definition.is_some_and(|definition| self.dominators.dominates(definition, block));
        require!(is_dominated, inst, "no definition of {value} dominates this use");
        Ok(())
    }

    fn operand(&self, operand: Operand, block: Block, inst: Inst) -> Result<(), Fault> {
        let (function, value) = (self.function, operand.value);
        let operands = function.operands(inst);
        if !operand.is_use() && function.is_recomputable(value) {
            let is_plain = operands.len() == 1 && !function.insts[inst].is_constrained;
            require!(is_plain && inst != function.terminator(block), inst, "this cannot recompute {value}");
        }
        if !operand.is_use() && matches!(function.values[value].recipe, Recipe::Costly(_)) {
            let has_recipe = |input: &Operand| function.values[input.value].recipe != Recipe::None;
            let is_pure = function.clobbers(inst).is_empty() && inst != function.terminator(block);
            let has_inputs = operands.iter().filter(|other| other.is_use()).all(has_recipe);
            require!(is_pure && has_inputs, inst, "this cannot recompute {value}");
        }
        match operand.constraint {
            Constraint::Any => {}
            Constraint::Fixed(reg) => {
                let is_aligned = reg.0 % self.machine[function.class(value)].width == 0;
                require!(is_aligned && reg.index() < Reg::LIMIT, inst, "{reg:?} cannot hold {value}");
            }
            Constraint::Reuse(input) => {
                let fits =
                    |input: &Operand| input.is_use() && function.class(input.value) == function.class(value);
                require!(operand.role == Role::Def, inst, "only a plain definition can reuse an input");
                require!(
                    operands.get(usize::from(input)).is_some_and(fits),
                    inst,
                    "{value} reuses no input of its class"
                );
                let reusers = operands.iter().filter(|other| other.constraint == operand.constraint).count();
                require!(reusers == 1, inst, "operand {input} is reused twice");
            }
        }
        Ok(())
    }

    fn edges(&self, block: Block) -> Result<(), Fault> {
        let function = self.function;
        let (inst, arguments) = (function.terminator(block), function.arguments(block));
        let successors = function.graph().successors(block);
        if !function.ends_in_jump(block) {
            require!(arguments.is_empty(), inst, "only a jump can pass arguments");
            for &successor in successors {
                require!(!function.is_join(successor), inst, "only a jump can lead to the join {successor}");
            }
            return Ok(());
        }
        let parameters = function.parameters(successors[0]);
        require!(
            arguments.len() == parameters.len(),
            inst,
            "{} takes {} arguments",
            successors[0],
            parameters.len()
        );
        for (&argument, &parameter) in arguments.iter().zip(parameters) {
            let Some(argument) = argument else { continue };
            self.read(argument, block, inst)?;
            let class = function.values.get(parameter).map(|parameter| parameter.class);
            require!(
                Some(function.class(argument)) == class,
                inst,
                "{argument} and {parameter} differ in class"
            );
        }
        Ok(())
    }
}
