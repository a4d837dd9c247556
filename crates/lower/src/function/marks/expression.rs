//! Reads a `!DIExpression`.

use debug::{Arithmetic, Expression, Step};
use syntax::llvm::Token;

/// Also tells whether every operation was understood. If not, only the fragment can be trusted.
pub(super) fn expression(tokens: &[Token], text: &str) -> (Expression, bool) {
    let mut expression = Expression::default();
    let [name, _, list @ .., _] = tokens else { return (expression, false) };
    let mut words = list.iter().step_by(2).map(|token| token.text(text));
    let mut is_understood = name.text(text) == "!DIExpression";
    while let Some(operation) = words.next() {
        is_understood &= read(operation, &mut words, &mut expression).is_some();
    }
    (expression, is_understood)
}

fn read<'a>(operation: &str, words: &mut impl Iterator<Item = &'a str>, into: &mut Expression) -> Option<()> {
    let mut number = || words.next()?.parse::<i128>().ok();
    let step = match operation.strip_prefix("DW_OP_")? {
        "stack_value" => {
            into.is_computed = true;
            return Some(());
        }
        "LLVM_fragment" => {
            let (start, bits) = (u32::try_from(number()?).ok()?, u32::try_from(number()?).ok()?);
            into.fragment = Some(start..start.checked_add(bits)?);
            return Some(());
        }
        "LLVM_arg" => Step::Operand(number()?.try_into().ok()?),
        "LLVM_convert" => Step::Extend {
            bits: number()?.try_into().ok().filter(|&bits| bits > 0)?,
            is_signed: matches!(words.next()?, "DW_ATE_signed" | "DW_ATE_signed_char"),
        },
        "constu" | "consts" => Step::Constant(number()? as i64),
        "plus_uconst" => Step::Offset(number()? as i64),
        "deref" => Step::Load(None),
        "deref_size" => Step::Load(Some(number()?.try_into().ok()?)),
        "plus" => Step::Arithmetic(Arithmetic::Add),
        "minus" => Step::Arithmetic(Arithmetic::Subtract),
        "mul" => Step::Arithmetic(Arithmetic::Multiply),
        "div" => Step::Arithmetic(Arithmetic::Divide),
        "mod" => Step::Arithmetic(Arithmetic::Remainder),
        "and" => Step::Arithmetic(Arithmetic::And),
        "or" => Step::Arithmetic(Arithmetic::Or),
        "xor" => Step::Arithmetic(Arithmetic::Xor),
        "not" => Step::Arithmetic(Arithmetic::Not),
        "neg" => Step::Arithmetic(Arithmetic::Negate),
        "shl" => Step::Arithmetic(Arithmetic::ShiftLeft),
        "shr" => Step::Arithmetic(Arithmetic::ShiftRight),
        "shra" => Step::Arithmetic(Arithmetic::ShiftRightSigned),
        "eq" => Step::Arithmetic(Arithmetic::Equal),
        "ne" => Step::Arithmetic(Arithmetic::Unequal),
        // Among the rest are the ordered comparisons, which do not say whether they are signed.
        other => Step::Constant(other.strip_prefix("lit")?.parse().ok()?),
    };
    into.steps.push(step);
    Some(())
}
