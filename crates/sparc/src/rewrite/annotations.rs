//! Tells finishing which blocks it must leave as they are.

use rtl::{Annotation, Function, Subject};

use crate::notes::name_label;
use crate::routine::Routine;
use crate::selected::Selected;

pub(super) fn mark_blocks(routine: &mut Routine, function: &Function, selected: &Selected) {
    let (mut kept, mut named, mut defined) = (Vec::new(), Vec::new(), Vec::new());
    for (subject, annotation) in function.annotations.iter() {
        match (*subject, annotation) {
            (Subject::Exit(block), Annotation::NoBranchChaining) => {
                kept.extend(function.flow().graph.successors(block))
            }
            (Subject::Block(block), Annotation::BlockNames(_)) => named.push(block),
            (Subject::Block(block), Annotation::EmptyBlock) => {
                kept.push(block);
                named.push(block);
            }
            (_, Annotation::CtrlDef(control)) => defined.push(*control),
            _ => {}
        }
    }
    let rigid = function.origins_where(|annotation| match annotation {
        Annotation::CtrlUse(control) => defined.contains(control),
        other => *other == Annotation::NoReorder,
    });
    if kept.is_empty() && named.is_empty() && rigid.is_empty() {
        return;
    }
    kept.sort_unstable();
    for block in routine.blocks.indices() {
        let data = &mut routine.blocks[block];
        let mut origins = selected.function.insts(block).map(|inst| selected.operations[inst].origin);
        data.keep_order = origins.any(|origin| rigid.binary_search(&origin).is_ok());
        let Some(source) = selected.blocks[block].source else { continue };
        data.keep = kept.binary_search(&source).is_ok();
        if named.binary_search(&source).is_ok() {
            data.label = Some(name_label(function, source));
            routine.name_block(block);
        }
    }
}
