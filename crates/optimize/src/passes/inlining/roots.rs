//! Inlining where there is a collector.
//!
//! A collection during the call used to find the caller's roots in the caller's frame. Once the two frames are one, each
//! call in the copy that may collect must carry those roots itself, beside its own.

use base::Block;
use rtl::{Annotation, CallFlags, CallHints, Cell, Draft, Effects, Function, Op, Safepoint, Subject, Value};

/// Gives the copies of a callee's cells its marks, and the caller stack maps if the callee's safepoints have them.
pub(super) fn copy_annotations(caller: &mut Function, callee: &Function, first_cell: Cell) {
    for (subject, annotation) in callee.annotations.iter() {
        let subject = match (*subject, annotation) {
            (Subject::Cell(cell), _) => Subject::Cell(first_cell + cell.index()),
            (_, Annotation::GcInfo) if !callee.safepoints.is_empty() => Subject::Function,
            _ => continue,
        };
        if !caller.annotations.has(subject, annotation) {
            caller.annotations.add(subject, annotation.clone());
        }
    }
}

/// Appends a read of each root.
pub(super) fn read(draft: &mut Draft, roots: &[Cell]) -> Vec<Value> {
    roots.iter().map(|&root| draft.emit(Op::Read(root), draft.word, &[])).collect()
}

/// Makes safepoints of the calls in these blocks. One that is a safepoint already keeps its name.
pub(super) fn thread(draft: &mut Draft, blocks: impl Iterator<Item = Block>, outer: &Safepoint) {
    for block in blocks {
        for id in Vec::from_iter(draft.instructions(block).filter_map(|value| draft[value].op.call())) {
            if !draft.calls[id].effects.contains(Effects::WRITES_OTHER) {
                continue;
            }
            let own = draft.safepoint(id).cloned();
            let mut safepoint =
                own.unwrap_or_else(|| Safepoint { name: outer.name.clone(), roots: Vec::new() });
            safepoint.roots.extend(&outer.roots);
            let safepoint = Some(draft.safepoints.push(safepoint));
            let call = &mut draft.calls[id];
            call.safepoint = safepoint;
            call.effects |= !(Effects::UNWINDS | Effects::RETURNS);
            call.hints = CallHints { flags: call.hints.flags - CallFlags::EXAMINED, ..CallHints::default() };
        }
        draft.carry_roots(block);
    }
}
