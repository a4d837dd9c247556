//! Which functions get a stack protector. That is settled before the first instruction is emitted.

use rustc_hash::FxHashSet;
use syntax::llvm::SyntaxKind as K;

use super::declare::Step;
use crate::attributes::{Flags, Setting};
use crate::ir::{Allocation, FunctionHeader};
use crate::parser::Parser;
use crate::scope::{Binding, Scope};

/// The smallest array of bytes that `ssp` protects, unless an attribute says otherwise.
const GUARDED_BUFFER_BYTES: u64 = 8;

pub(super) fn needs_guard<'a>(
    parser: &mut Parser<'a, Scope<'a>>,
    header: &FunctionHeader,
    steps: &[Step<'a>],
) -> bool {
    let flags = header.attributes.flags;
    let is_strong = flags.contains(Flags::GUARD_STRONG);
    if flags.contains(Flags::GUARD_ALWAYS) {
        return true;
    } else if !is_strong && !flags.contains(Flags::GUARD_BUFFERS) {
        return false;
    }
    let stated = header.attributes.setting(Setting::GuardedBufferBytes).and_then(|bytes| bytes.parse().ok());
    let mut objects = FxHashSet::default();
    for step in steps.iter().filter(|step| step.instruction.opcode() == K::Alloca) {
        parser.cursor = step.instruction.cursor();
        parser.cursor.advance();
        let Ok(Allocation { element: layout, has_count }) = parser.allocation() else { continue };
        let is_buffer = layout.buffer_bytes >= stated.unwrap_or(GUARDED_BUFFER_BYTES);
        if has_count || is_buffer || is_strong && layout.has_array {
            return true;
        }
        objects.extend(step.defines);
    }
    let is_object =
        |token| matches!(parser.names.lookup(token), Some(Binding::Value(id)) if objects.contains(&id));
    is_strong && !objects.is_empty() && steps.iter().flat_map(escaping_names).any(is_object)
}

/// The local names that an instruction uses as more than the address of a load or store.
fn escaping_names<'a>(step: &Step<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    let (opcode, mut cursor) = (step.instruction.opcode(), step.instruction.cursor());
    std::iter::from_fn(move || {
        loop {
            match (cursor.peek(), cursor.take()) {
                (K::End | K::Load, _) => return None,
                (K::Comma, _) if opcode == K::Store => return None,
                (K::LocalName, name) => return Some(name),
                _ => {}
            }
        }
    })
}
