//! Checks that a function is well formed: ids in range, types that agree, and expressions that are trees.
//!
//! The stages after RTL rely on all three, and check none of them.

mod effects;
mod exprs;

use base::{IndexVec, List, Pool, index_vec};

pub(crate) use self::exprs::{converts, sliced, unary_applies};
use crate::{Annotation, Block, Cell, Expr, Function, Origin, Platform, Problem, Signature, Subject, Type};

/// Reports the first fault, at the origin of the statement that holds it.
pub fn verify(function: &Function, platform: Platform) -> Result<(), Problem> {
    let used = index_vec![false; function.exprs.len()];
    let mut verifier = Verifier { function, word: platform.word(), used, pending: Vec::new() };
    let at = |origin| move |message| Problem::new(origin, format!("malformed RTL: {message}"));
    verifier.header().map_err(at(Origin::HEADER))?;
    for block in &function.blocks {
        for statement in items(&function.statements, block.statements).map_err(at(block.exit_origin))? {
            verifier.effect(statement.effect).map_err(at(statement.origin))?;
        }
        verifier.exit(block.exit).map_err(at(block.exit_origin))?;
    }
    verifier.annotations().map_err(at(Origin::HEADER))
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

struct Verifier<'a> {
    function: &'a Function,
    word: Type,
    used: IndexVec<Expr, bool>,
    /// The expressions of the current tree that are still to be checked.
    pending: Vec<Expr>,
}

impl Verifier<'_> {
    fn header(&self) -> Checked {
        let function = self.function;
        require!(!function.blocks.is_empty(), "the function has no block");
        let (params, _) = self.signature(function.signature)?;
        same_types("the parameters", &self.cell_types(&function.param_cells)?, &params)?;
        for &symbol in function.catch_types.iter().chain([&function.personality]).flatten() {
            entry(&function.symbols, symbol)?;
        }
        Ok(())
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
                Subject::Block(block) | Subject::Exit(block) => self.block(block)?,
                Subject::Cell(cell) => drop(self.cell(cell)?),
                Subject::Function | Subject::Statement(_) => {}
            }
            let may_be_call = matches!(subject, Subject::Statement(_) | Subject::Exit(_));
            let (applies, _) = annotation.placement(*subject, may_be_call);
            require!(applies, "{annotation:?} does not apply to {subject:?}");
            match (*subject, annotation) {
                (Subject::Exit(block), Annotation::BranchProb(weights)) => {
                    let mut successors = Vec::new();
                    self.function.successors(block, &mut successors);
                    let (weights, successors) = (weights.len(), successors.len());
                    require!(
                        weights == successors,
                        "{block} has {weights} weights for {successors} successors"
                    );
                }
                (_, &Annotation::ReturnArg(cell)) => drop(self.cell(cell)?),
                _ => {}
            }
        }
        Ok(())
    }

    fn block(&self, block: Block) -> Checked {
        entry(&self.function.blocks, block).map(drop)
    }

    fn cell(&self, cell: Cell) -> Checked<Type> {
        require!(cell.index() < self.function.cells.count(), "{cell} does not exist");
        Ok(self.function.cells.ty(cell))
    }

    fn cell_types(&self, cells: &[Cell]) -> Checked<Vec<Type>> {
        cells.iter().map(|&cell| self.cell(cell)).collect()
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
    require!(ty.is_int() || ty.is_float(), "{ty} can be held only in a cell");
    Ok(ty)
}

fn same_type(what: &str, found: Type, expected: Type) -> Checked {
    require!(found == expected, "expected {expected} for {what}, found {found}");
    Ok(())
}

fn same_types(what: &str, found: &[Type], expected: &[Type]) -> Checked {
    require!(found == expected, "expected {expected:?} for {what}, found {found:?}");
    Ok(())
}

fn is_scalar_int(ty: Type) -> bool {
    ty.is_int() && !ty.is_vector()
}

fn is_sign_extended(value: i64, bits: u32) -> bool {
    bits >= 64 || matches!(value >> (bits - 1), 0 | -1)
}
