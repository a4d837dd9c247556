//! Checks that a function is well formed, in cell form or in SSA form. It takes linear time.
//!
//! The stages after RTL rely on these rules, and check none of them. None looks into a block that cannot run, and
//! so neither does this.

mod computations;
mod effects;
#[cfg(test)]
mod tests;

use base::{ControlFlow, IndexVec, List, Pool, index_vec};

pub(crate) use self::computations::{converts, sliced, unary_applies};
use crate::{
    Annotation, Block, Cell, Function, Op, Origin, Platform, Problem, Signature, Subject, Type, Value,
};

/// Reports the first fault, at the origin of the instruction that has it.
pub fn verify(function: &Function, platform: Platform) -> Result<(), Problem> {
    let at = |origin| move |message| Problem::new(origin, format!("malformed RTL: {message}"));
    check_blocks(function).map_err(at(Origin::HEADER))?;
    let mut verifier = Verifier {
        function,
        flow: function.flow(),
        word: platform.word(),
        places: index_vec![None; function.values.len()],
        is_claimed: vec![false; function.operands.len()],
    };
    verifier.header().and(verifier.annotations()).map_err(at(Origin::HEADER))?;
    // In this order, a definition comes before all that it dominates.
    for &block in function.flow().dominators.preorder() {
        let (params, mut previous) = (function.block_params(block), None);
        for (position, value) in params.iter().copied().chain(function.instructions(block)).enumerate() {
            let is_param = position < params.len();
            let checked = verifier.definition(block, value, is_param, previous);
            checked
                .map_err(|fault| at(function[value].origin)(format!("{fault} (in {value} of {block})")))?;
            previous = (!is_param).then_some(value);
        }
    }
    Ok(())
}

type Checked<T = ()> = Result<T, String>;

macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(format!($($message)+));
        }
    };
}
use require;

/// What must hold before the blocks can be walked.
fn check_blocks(function: &Function) -> Checked {
    require!(!function.blocks.is_empty(), "the function has no block");
    for (block, data) in function.blocks.iter_enumerated() {
        let listed = [items(&function.definitions, data.params)?, items(&function.definitions, data.body)?];
        for &value in listed.into_iter().flatten().chain([&data.exit]) {
            entry(&function.values, value)?;
        }
        function.edges(block).iter().try_for_each(|edge| entry(&function.blocks, edge.target).map(drop))?;
    }
    Ok(())
}

struct Verifier<'a> {
    function: &'a Function,
    flow: &'a ControlFlow,
    word: Type,
    /// The block of each value that has been checked. A constant has the entry.
    places: IndexVec<Value, Option<Block>>,
    /// For each entry of the pool of operands, whether a list has it.
    is_claimed: Vec<bool>,
}

impl<'a> Verifier<'a> {
    fn header(&self) -> Checked {
        let function = self.function;
        let (params, _) = self.signature(function.signature)?;
        self.same_types("the parameters", function.block_params(Block::ENTRY), &params)?;
        for &symbol in function.catch_types.iter().chain([&function.personality]).flatten() {
            entry(&function.symbols, symbol)?;
        }
        function.cells.names().try_for_each(|(_, value, _)| entry(&function.values, value).map(drop))
    }

    /// The types of the parameters and of the results.
    fn signature(&self, signature: Signature) -> Checked<(Vec<Type>, Vec<Type>)> {
        let fixed = signature.fixed.unwrap_or(0) as usize;
        require!(fixed <= signature.params.len(), "a signature has fewer than its {fixed} fixed parameters");
        let types = |list| -> Checked<Vec<Type>> {
            items(&self.function.params, list)?.iter().map(|param| storable(param.ty)).collect()
        };
        Ok((types(signature.params)?, types(signature.results)?))
    }

    fn annotations(&self) -> Checked {
        for (subject, annotation) in self.function.annotations.iter() {
            match *subject {
                Subject::Block(block) | Subject::Exit(block) => drop(entry(&self.function.blocks, block)?),
                Subject::Cell(cell) => drop(self.cell(cell)?),
                Subject::Function | Subject::Statement(_) => {}
            }
            let may_be_call = matches!(subject, Subject::Statement(_) | Subject::Exit(_));
            let (applies, _) = annotation.placement(*subject, may_be_call);
            let is_moved = matches!(annotation, Annotation::BranchProb(_) | Annotation::ExecutionFreq(_));
            require!(applies && !is_moved, "{annotation:?} does not apply to {subject:?}");
            if let Annotation::ReturnArg(cell) = *annotation {
                self.cell(cell)?;
            }
        }
        Ok(())
    }

    /// `previous` is the instruction before it in its block.
    fn definition(&mut self, block: Block, value: Value, is_param: bool, previous: Option<Value>) -> Checked {
        let data = self.function[value];
        require!(self.places[value].is_none(), "it is listed twice");
        let operands = self.uses(block, data.operands)?;
        let is_last = self.function.blocks[block].exit == value;
        require!(
            (data.op == Op::Param) == is_param && data.op.is_exit() == is_last,
            "{:?} is out of place",
            data.op
        );
        let ty = match (data.op, operands) {
            (Op::Param, []) => Ok(data.ty),
            (Op::Result(position), &[source]) => self.result(block, previous, source, position),
            _ if is_last => self.exit(block, data.op, operands).and(Ok(Type::NOTHING)),
            _ => self.instruction(data, operands),
        };
        same_type("the result", data.ty, ty?)?;
        self.places[value] = Some(block);
        Ok(())
    }

    /// Checks a list of values that the block uses after all of it that has been checked.
    fn uses(&mut self, block: Block, list: List<Value>) -> Checked<&'a [Value]> {
        let values = items(&self.function.operands, list)?;
        for (&value, position) in values.iter().zip(list.range()) {
            require!(
                !std::mem::replace(&mut self.is_claimed[position], true),
                "two lists of operands overlap"
            );
            let data = *entry(&self.function.values, value)?;
            if self.places[value].is_none() && data.op.is_constant() {
                same_type("a constant", data.ty, self.constant(data)?)?;
                self.places[value] = Some(Block::ENTRY);
            }
            let dominates =
                self.places[value].is_some_and(|place| self.flow.dominators.dominates(place, block));
            require!(dominates, "{value}, {:?}, does not dominate its use", data.op);
        }
        Ok(values)
    }

    fn cell(&self, cell: Cell) -> Checked<Type> {
        require!(cell.index() < self.function.cells.count(), "{cell} does not exist");
        Ok(self.function.cells.ty(cell))
    }

    fn expect(&self, what: &str, value: Value, expected: Type) -> Checked {
        same_type(what, self.function[value].ty, expected)
    }

    fn same_types(&self, what: &str, values: &[Value], expected: &[Type]) -> Checked {
        let found = || values.iter().map(|&value| self.function[value].ty);
        let agree = found().eq(expected.iter().copied());
        require!(agree, "expected {expected:?} for {what}, found {:?}", Vec::from_iter(found()));
        Ok(())
    }
}

fn entry<I: index_vec::Idx, T>(table: &IndexVec<I, T>, id: I) -> Checked<&T> {
    table.get(id).ok_or_else(|| format!("{id:?} does not exist"))
}

fn items<T>(pool: &Pool<T>, list: List<T>) -> Checked<&[T]> {
    pool.items().get(list.range()).ok_or_else(|| format!("the list {:?} is outside its pool", list.range()))
}

/// Condition codes have no form in memory or at calls.
fn storable(ty: Type) -> Checked<Type> {
    require!(ty != Type::NOTHING, "a value is missing");
    require!(ty.is_int() || ty.is_float(), "{ty} can be held only in a cell");
    Ok(ty)
}

fn same_type(what: &str, found: Type, expected: Type) -> Checked {
    require!(found == expected, "expected {expected} for {what}, found {found}");
    Ok(())
}

fn is_scalar_int(ty: Type) -> bool {
    ty.is_int() && !ty.is_vector() && ty != Type::NOTHING
}

fn is_sign_extended(value: i64, bits: u32) -> bool {
    bits >= 64 || matches!(value >> (bits - 1), 0 | -1)
}
