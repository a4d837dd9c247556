//! What a function's header allows an optimiser to do with its body.

use rtl::Inlining;
use syntax::llvm::{SyntaxKind as K, parse_shallow, tokens};

use crate::attributes::Flags;
use crate::symbol::Prefix;
use crate::{Module, SymbolInfo};

/// A front end's function with more instructions than this is not worth lowering to see if it is tiny.
const MOST_INSTRUCTIONS: i32 = 100;

/// For the item that a symbol names, which may be a variable or a declaration.
pub fn inlining(item: &str, info: &SymbolInfo, module: &dyn Module) -> Inlining {
    let Some(prefix) = definition(item) else { return Inlining::Never };
    let flags = info.flags(module);
    let is_final = match prefix.linkage {
        Some(K::LinkOnceOdr | K::WeakOdr | K::AvailableExternally) => true,
        Some(K::LinkOnce | K::Weak) => false,
        _ => info.written_facts().local || !module.is_shared_library(),
    };
    let stays_apart = flags.intersects(Flags::NO_INLINE | Flags::NO_OPTIMIZATION | Flags::COLD);
    if flags.contains(Flags::ALWAYS_INLINE) {
        Inlining::Always
    } else if is_final && !stays_apart && is_short(item) {
        if prefix.linkage == Some(K::AvailableExternally) { Inlining::IfSmall } else { Inlining::IfTiny }
    } else {
        Inlining::Never
    }
}

/// Whether it defines a function that the object may do without, if nothing there refers to it.
pub fn is_discardable(item: &str) -> bool {
    let linkage = definition(item).and_then(|prefix| prefix.linkage);
    matches!(linkage, Some(K::Private | K::Internal | K::LinkOnce | K::LinkOnceOdr))
}

fn definition(item: &str) -> Option<Prefix> {
    let parse = parse_shallow(item);
    let mut cursor = parse.header();
    cursor.eat(K::Define).then(|| Prefix::read(&mut cursor).ok())?
}

/// Counts opcodes, and reads no further than it must. Debug records and calls do not count, so that they never change
/// the code: their constant expressions are in parentheses.
fn is_short(item: &str) -> bool {
    let (mut instructions, mut depth) = (0, 0);
    for token in tokens(item) {
        match token.kind {
            K::OpenParen => depth += 1,
            K::CloseParen => depth -= 1,
            _ if depth > 0 => {}
            K::GlobalName if token.text(item).starts_with("@llvm.dbg.") => instructions -= 1,
            // The instruction before this one is known not to be a debug call.
            kind if kind.is_opcode() && instructions > MOST_INSTRUCTIONS => return false,
            kind => instructions += i32::from(kind.is_opcode()),
        }
    }
    instructions <= MOST_INSTRUCTIONS
}
