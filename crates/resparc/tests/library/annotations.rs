//! Each annotation reaches the back end, and only from the subjects that it suits.

use resparc::Annotation::*;
use resparc::{Annotation, BinaryOp, Builder, Condition, Memory, Result, Subject, Symbol};

use crate::{I64, assembly, builder, on_words};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Site {
    Function,
    Cell,
    Branch,
    Block,
    Store,
    Call,
}

/// `if a != 0 { *a = b; b = g(b) + a }; return b`
fn sample(b: &mut Builder, annotations: &[(Site, Annotation)]) -> Result<()> {
    let mark = |b: &mut Builder, site, subject: Subject| {
        annotations
            .iter()
            .filter(|(at, _)| *at == site)
            .try_for_each(|&(_, annotation)| b.annotate(subject, annotation))
    };
    let ([address, value], [work, done]) = ([b.params()[0], b.params()[1]], [b.new_block(), b.new_block()]);
    mark(b, Site::Function, Subject::Function)?;
    mark(b, Site::Cell, address.into())?;
    let is_null = b.compare(Condition::Eq, address, 0)?;
    b.branch(is_null, done, work)?;
    mark(b, Site::Branch, Subject::Last)?;
    b.start(work)?;
    mark(b, Site::Block, work.into())?;
    b.assign(Memory::new(I64, address), value)?;
    mark(b, Site::Store, Subject::Last)?;
    let result = b.call(&Symbol::function("g", on_words(&["x"])), [value])?[0];
    mark(b, Site::Call, Subject::Last)?;
    let sum = b.binary(BinaryOp::Add, result, address)?;
    b.assign(value, sum)?;
    b.start(done)?;
    b.ret([value])
}

#[test]
fn annotations_change_the_assembly() {
    let plain = assembly(|b| sample(b, &[]));
    let pointer = (Site::Cell, MarkReg("pointer"));
    let cases: [(&[(Site, Annotation)], &str); 9] = [
        (&[(Site::Branch, BranchProb(&[100, 1]))], ""),
        (&[(Site::Block, NoReorder)], "nop"),
        (&[(Site::Block, CallGc)], ""),
        (&[(Site::Block, BlockNames(&["busy"]))], "busy"),
        (&[(Site::Store, Comment("kept for later"))], "kept for later"),
        (&[(Site::Call, Other("my.note", Some("1, 2")))], "my.note(1, 2)"),
        (&[(Site::Function, NoOptimization)], "nop"),
        (&[(Site::Function, PrintCellInfo), pointer], "pointer"),
        (&[(Site::Function, GcInfo), pointer, (Site::Call, GcSafepoint("here"))], "resparc_gc_maps"),
    ];
    for (annotations, expected) in cases {
        let text = assembly(|b| sample(b, annotations));
        assert!(text != plain && text.contains(expected), "{annotations:?}\n{text}");
    }
}

#[test]
fn a_call_defines_its_return_arg() {
    let text = assembly(|b| {
        let extra = b.new_cell(I64);
        b.call(&Symbol::function("g", on_words(&[])), resparc::Operand::NONE)?;
        b.annotate(Subject::Last, ReturnArg(extra))?;
        b.ret([extra])
    });
    assert!(text.contains("%o1"), "{text}");
}

#[test]
fn a_virtual_frame_pointer_needs_no_window() {
    let text = |is_virtual: bool| {
        assembly(|b| {
            is_virtual.then(|| b.annotate(Subject::Function, UsesVirtualFramePointer)).transpose()?;
            b.ret([resparc::Cell::int(30)?])
        })
    };
    assert_eq!([false, true].map(|is_virtual| text(is_virtual).contains("save")), [true, false]);
}

#[test]
fn a_control_cell_keeps_work_in_its_loop() {
    let text = |is_ordered: bool| {
        assembly(|b| {
            let (control, top, product) = (b.new_control(), b.new_block(), b.new_cell(I64));
            b.start(top)?;
            b.nothing();
            is_ordered.then(|| b.annotate(Subject::Last, CtrlDef(control))).transpose()?;
            let square = b.binary(BinaryOp::Mul, b.params()[1], b.params()[1])?;
            b.assign(product, square)?;
            is_ordered.then(|| b.annotate(Subject::Last, CtrlUse(control))).transpose()?;
            b.assign(Memory::new(I64, b.params()[0]).volatile(), product)?;
            b.jump(top)
        })
    };
    let is_hoisted = |text: String| !text.contains(".L0_0:\n\tmulx");
    assert_eq!([false, true].map(text).map(is_hoisted), [true, false]);
}

#[test]
fn an_annotation_on_the_wrong_subject_is_refused() {
    use Site::*;
    let cases: [(Annotation, &[Site]); 7] = [
        (Comment(""), &[Function, Cell, Branch, Block, Store, Call]),
        (GcInfo, &[Function]),
        (MarkReg("pointer"), &[Cell]),
        (NoBranchChaining, &[Branch]),
        (ExecutionFreq(2.0), &[Block]),
        (GcSafepoint("here"), &[Call]),
        (BranchProb(&[1, 2, 3]), &[]),
    ];
    for (annotation, suitable) in cases {
        let accepts = |&site: &Site| {
            sample(&mut builder(&Symbol::function("f", on_words(&["a", "b"]))), &[(site, annotation)]).is_ok()
        };
        let accepted: Vec<Site> =
            [Function, Cell, Branch, Block, Store, Call].into_iter().filter(accepts).collect();
        assert_eq!(accepted, suitable, "{annotation:?}");
    }
}
