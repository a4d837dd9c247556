//! What the generated code shares with `runtime.c`, and the part of the allocator that is worth inlining.
//!
//! A value is a word. The number `n` is `2n + 1`, `nil` is zero, and anything else is the address of an object: its size
//! in bytes, and then its fields. A closure's first field is its code, which takes the closure and one argument.

use resparc::{
    Annotation, BinaryOp, Builder, Condition, Function, Linkage, Machine, Memory, Result, Signature, Subject,
    Symbol,
};

/// The mark of each cell that holds a value.
pub const VALUE: Annotation = Annotation::MarkReg("value");

/// Takes so many words, and gives one.
pub fn signature(machine: Machine, params: usize) -> Signature {
    (0..params)
        .fold(Signature::new(), |signature, _| signature.param("", machine.word()))
        .result(machine.word())
}

/// A function of `runtime.c` that takes one word.
pub fn routine(machine: Machine, name: &str) -> Symbol {
    Symbol::function(name, signature(machine, 1)).local()
}

/// A word of `runtime.c`.
pub fn variable(b: &mut Builder, machine: Machine, name: &str) -> Result<Memory> {
    Ok(Memory::new(machine.word(), b.address(&Symbol::data(name).align(4).local())?))
}

/// Takes a size in bytes, and gives an object whose fields are still to be filled.
pub fn allocate(machine: Machine) -> Symbol {
    routine(machine, "lambda.allocate").linkage(Linkage::Internal)
}

pub fn define_allocate(machine: Machine) -> Result<Function> {
    let mut b = Builder::new(machine, &allocate(machine))?;
    b.annotate(Subject::Function, Annotation::GcInfo)?;
    let (bytes, object, [slow, room]) =
        (b.params()[0], b.new_cell(machine.word()), [b.new_block(), b.new_block()]);
    let (next, end) = (variable(&mut b, machine, "heap_next")?, variable(&mut b, machine, "heap_end")?);
    let (start, limit) = (b.load(next)?, b.load(end)?);
    b.assign(object, start)?;
    let after = b.binary(BinaryOp::Add, object, bytes)?;
    let fits = b.compare(Condition::LeU, after, limit)?;
    b.branch(fits, room, slow)?;

    b.start(slow)?;
    b.annotate(slow, Annotation::CallGc)?;
    let free = b.call(&routine(machine, "lambda_collect"), [bytes])?[0];
    b.annotate(Subject::Last, Annotation::GcSafepoint("collect"))?;
    b.assign(object, free)?;

    b.start(room)?;
    b.assign(next, after)?;
    b.assign(Memory::new(machine.word(), object), bytes)?;
    b.ret([object])?;
    b.finish()
}
