//! When a multiple of an exit test's value may be tested in its place.
//!
//! An odd multiple is zero only if the value is. An even one also wraps to zero, so there must be a proof
//! that no program gets that far. The proof is an access that moves by the multiple's stride on every turn:
//! it cannot sweep the whole address space.

use rtl::{Conversion, Op, Value};

use super::survey::{Kind, Survey, Use};
use super::{Context, Sum};

/// An access with no longer a stride touches every page on its way.
const LONGEST_STRIDE: u64 = 4096;

/// The factor that gives the test's value this stride, if the product is zero on the same turn.
pub(super) fn factor(context: &Context<'_>, survey: &Survey, test: &Use, stride: &Sum) -> Option<i64> {
    if test.value.stride == *stride {
        return Some(1);
    }
    let (own, wanted) = (test.value.stride.as_constant()?, stride.as_constant()?);
    let factor = (wanted.checked_rem(own)? == 0).then(|| wanted / own)?;
    let on_every_turn = |each: &Use| {
        context.analysis.flow.dominators.dominates(context.blocks[each.inst], survey.shape.back_edge.from)
    };
    let sweeps =
        |each: &Use| each.kind == Kind::Address && each.value.stride == *stride && on_every_turn(each);
    // With no other way out, the sweep would follow a false zero. From a small start, it would precede one.
    let is_only_ending = survey.endings == 1 && on_every_turn(test);
    let starts_small = || {
        let limit = 1 << (context.machine.word.bits() * 3 / 4);
        magnitude(context, &test.value.start).saturating_mul(factor.unsigned_abs()) < limit
    };
    let cannot_wrap = || {
        wanted.unsigned_abs() <= LONGEST_STRIDE
            && survey.uses.iter().any(sweeps)
            && (is_only_ending || starts_small())
    };
    (factor % 2 != 0 || cannot_wrap()).then_some(factor)
}

/// A bound on the absolute value.
fn magnitude(context: &Context<'_>, sum: &Sum) -> u64 {
    use Conversion::*;
    let function = context.function;
    let of_value = |inst: Value| {
        let source = match function[inst].op {
            Op::Convert(SignExtend | ZeroExtend | ExtendNonNegative) => function.operand(inst, 0),
            _ => inst,
        };
        2u64.saturating_pow(function[source].ty.bits())
    };
    sum.terms.iter().fold(sum.constant.unsigned_abs(), |total, term| {
        let product = of_value(term.value).saturating_mul(term.times.map_or(1, of_value));
        total.saturating_add(product.saturating_mul(term.coefficient.unsigned_abs()))
    })
}
