//! What the header of a function or a variable allows an optimiser.

use rtl::{Finality, Inlining, Traits};
use syntax::llvm::{SyntaxKind as K, parse_shallow};

use crate::attributes::Flags;
use crate::symbol::Prefix;
use crate::{Module, SymbolInfo};

/// For the item that a symbol names. A declaration counts as interposable.
pub fn traits(item: &str, info: &SymbolInfo, module: &dyn Module) -> Traits {
    let parse = parse_shallow(item);
    let mut cursor = parse.header();
    let is_defined = cursor.eat(K::Define) || cursor.eat_pair(K::GlobalName, K::Equals);
    let linkage = Prefix::read(&mut cursor).ok().and_then(|prefix| prefix.linkage);
    let flags = info.flags(module);
    // Something outside the program may have written it.
    let is_loaded = || parse.tokens().iter().any(|token| token.kind == K::ExternallyInitialized);
    Traits {
        finality: match linkage {
            _ if !is_defined || !info.is_function && is_loaded() => Finality::Interposable,
            Some(K::LinkOnceOdr | K::WeakOdr | K::AvailableExternally) => Finality::Equivalent,
            Some(K::LinkOnce | K::Weak | K::Common | K::External | K::ExternWeak) => Finality::Interposable,
            _ if info.written_facts().local || !module.is_shared_library() => Finality::Exact,
            _ => Finality::Interposable,
        },
        is_internal: matches!(linkage, Some(K::Private | K::Internal)),
        is_discardable: matches!(
            linkage,
            Some(K::Private | K::Internal | K::LinkOnce | K::LinkOnceOdr | K::AvailableExternally)
        ),
        is_only_for_inlining: linkage == Some(K::AvailableExternally),
        inlining: if flags.contains(Flags::ALWAYS_INLINE) {
            Inlining::Always
        } else if flags.intersects(Flags::NO_INLINE | Flags::NO_OPTIMIZATION) {
            Inlining::Never
        } else if flags.contains(Flags::INLINE_HINT) {
            Inlining::Hinted
        } else {
            Inlining::Allowed
        },
        is_cold: flags.contains(Flags::COLD),
        effects: flags.effects(),
        no_builtins: flags.contains(Flags::NO_BUILTINS),
        no_library: false,
        no_tail_calls: flags.contains(Flags::NO_TAIL_CALLS),
        no_unrolling: false,
        is_null_valid: flags.contains(Flags::NULL_IS_VALID),
        is_always_guarded: flags.contains(Flags::GUARD_ALWAYS),
    }
}
