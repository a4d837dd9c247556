//! A function, and its allocation, as text.

use std::fmt::{self, Display, Formatter};

use base::Block;

use crate::function::Recipe;
use crate::{Allocation, Constraint, Edit, Function, Inst, Role};

/// An operand reads `v1`, `v1!` if it is an early definition, `v1@r2` if it is fixed and `v1=0` if it reuses
/// operand 0. With an allocation, its register follows after a colon.
pub fn listing<'a>(function: &'a Function, allocation: Option<&'a Allocation>) -> impl Display + 'a {
    fmt::from_fn(move |f| function.graph().blocks().try_for_each(|each| block(f, function, allocation, each)))
}

fn block(
    f: &mut Formatter,
    function: &Function,
    allocation: Option<&Allocation>,
    block: Block,
) -> fmt::Result {
    write!(f, "{block}")?;
    parenthesized(f, function.parameters(block))?;
    writeln!(f, ": x{}", function.frequency(block).get())?;
    for each in function.insts(block) {
        for &Edit { value, action, .. } in
            allocation.map_or(&[][..], |allocation| allocation.edits_before(each))
        {
            match action.source() {
                Some(source) => writeln!(f, "      {} <- {source}  ({value})", action.destination())?,
                None => writeln!(f, "      {} <- {value} again", action.destination())?,
            }
        }
        inst(f, function, allocation, each)?;
        if each == function.terminator(block) {
            function
                .graph()
                .successors(block)
                .iter()
                .try_for_each(|successor| write!(f, " -> {successor}"))?;
            let arguments = function.arguments(block).iter();
            parenthesized(f, arguments.map(|value| value.map_or("_".to_owned(), |value| value.to_string())))?;
        }
        writeln!(f)?;
    }
    Ok(())
}

fn inst(f: &mut Formatter, function: &Function, allocation: Option<&Allocation>, inst: Inst) -> fmt::Result {
    let is_dropped = allocation.is_some_and(|allocation| allocation.is_dropped(inst));
    let registers = allocation.filter(|_| !is_dropped).map(|allocation| allocation.registers(function, inst));
    write!(f, "  {inst}")?;
    for are_uses in [false, true] {
        let operands = function.operands(inst).iter().enumerate();
        for (position, operand) in operands.filter(|(_, operand)| operand.is_use() == are_uses) {
            write!(f, " {}{}", operand.value, if operand.role == Role::EarlyDef { "!" } else { "" })?;
            match operand.constraint {
                Constraint::Any => {}
                Constraint::Fixed(reg) => write!(f, "@{reg:?}")?,
                Constraint::Reuse(input) => write!(f, "={input}")?,
            }
            if let (Some(registers), Constraint::Any | Constraint::Reuse(_)) = (registers, operand.constraint)
            {
                write!(f, ":{:?}", registers[position])?;
            }
        }
        if !are_uses && function.operands(inst).iter().any(|operand| !operand.is_use()) {
            f.write_str(" =")?;
        }
        if !are_uses {
            f.write_str(kind(function, inst))?;
        }
    }
    f.write_str(if is_dropped { " (dropped)" } else { "" })
}

fn kind(function: &Function, inst: Inst) -> &'static str {
    let result = function.operands(inst).iter().find(|operand| !operand.is_use());
    match result.map(|result| function.values[result.value].recipe) {
        Some(Recipe::Cheap(_)) => " constant",
        Some(Recipe::Costly(_)) => " costly",
        _ if function.clobbers(inst).is_empty() => " op",
        _ => " call",
    }
}

fn parenthesized(f: &mut Formatter, items: impl IntoIterator<Item: Display>) -> fmt::Result {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if items.is_empty() { Ok(()) } else { write!(f, "({})", items.join(", ")) }
}
