//! Keeps the builder in step with the text. A unit that is built with the public API alone must print every operator,
//! effect and annotation that the parser knows, and every keyword and option that the manual and the language's own tests use.

use std::collections::BTreeSet;

use resparc::{
    Address, Alias, Annotation, Asm, AtomicOp, BinaryOp, Builder, Call, Cell, Clause, Compiler, Condition,
    Conversion, Data, Directive, Initializer, Length, Linkage, Memory, NoWrap, Operand, Options, Ordering,
    Passing, Result, Signature, Subject, Symbol, TlsModel, Type, UnaryOp, Visibility,
};
use syntax::rtl::SyntaxKind as K;

use crate::{I64, on_words};

/// What leaves nothing of its own in a function, so that no printed one has it. Each line says what stands for it.
const UNPRINTED: [&str; 6] = [
    // Jumps and branches.
    "while break continue",
    // `Operators`, and a signature's kinds of parameter.
    "operator instruction immediate operand @pure",
    // `Options`.
    "target @pic @pie @code_model",
    // `Builder::describe` and its kin.
    "@debug_source @debug_line @debug_variable @debug_type @debug_stored",
    // These are printed as signs, and checked as those.
    "add sub mul div_s div_u rem_s rem_u and or xor shl shr_u shr_s fadd fsub fmul fdiv neg not fneg",
    // A cell gets its type where it is assigned.
    "cell",
];
const SIGNS: &str = "+ - * / /u % %u & | ^ << >> >>u ~ ! +nsw -nuw *nw |nw /nw <<nsw ? && ...";

type Body = fn(&mut Builder) -> Result<()>;

fn keep(b: &mut Builder, value: impl Into<Operand>) -> Result<()> {
    b.hold(value).map(drop)
}

fn operators(b: &mut Builder) -> Result<()> {
    use {BinaryOp::*, Condition::*, Conversion::*, UnaryOp::*};
    let (int, real) = (b.params()[0], b.convert(SignedToFloat, b.params()[1], Type::F64)?);
    let (narrow, single) = (b.convert(Truncate, int, Type::I32)?, b.convert(FloatRound, real, Type::F32)?);
    let (condition, vector) = (b.compare(Eq, int, 0)?, b.vector([narrow, narrow])?);
    let mut values = vec![b.unary(Not, condition)?, b.select(condition, int, 1)?, b.slice(int, [(7, 0)])?];
    values.extend([b.lane(vector, 0)?, b.with_lane(vector, 1, 2)?, b.undefined(I64), b.string("text")]);
    for op in [Neg, Not, CountOnes, LeadingZeros, TrailingZeros, SwapBytes, ReverseBits, Freeze] {
        values.push(b.unary(op, int)?);
    }
    for op in [FNeg, FAbs, FSqrt, FSin, FCos] {
        values.push(b.unary(op, real)?);
    }
    let divisions = [DivS, DivU, RemS, RemU, DivFloor, RemFloor, DivTrap, DivFloorTrap];
    let others =
        [Add, Sub, Mul, MulHighS, MulHighU, AddTrap, SubTrap, MulTrap, And, Or, Xor, Eqv, Shl, ShrU, ShrS];
    for op in divisions.into_iter().chain(others) {
        values.push(b.binary(op, int, 3)?);
    }
    for op in [FAdd, FSub, FMul, FDiv, FCopySign] {
        values.push(b.binary(op, real, 0.5)?);
    }
    let [signed, unsigned, both] = [NoWrap::Signed, NoWrap::Unsigned, NoWrap::Both];
    for (op, promise) in
        [(Add, signed), (Sub, unsigned), (Mul, both), (Or, both), (DivS, both), (Shl, signed)]
    {
        values.push(b.binary_no_wrap(op, promise, int, 3)?);
    }
    for conversion in [SignExtend, ZeroExtend, ExtendNonNegative] {
        values.push(b.convert(conversion, narrow, I64)?);
    }
    for conversion in [FloatToSigned, FloatToUnsigned, Bits] {
        values.push(b.convert(conversion, real, I64)?);
    }
    values.extend([b.convert(FloatExtend, single, Type::F64)?, b.convert(UnsignedToFloat, int, Type::F64)?]);
    let (icc, fcc) = (b.set_flags(int, 1)?, b.set_flags(real, 1.0)?);
    for condition in [Eq, Ne, LtS, LeS, GtS, GeS, LtU, LeU, GtU, GeU] {
        values.push(b.read_flags(condition, icc)?);
    }
    let unordered = [Unordered, UnorderedOrEq, UnorderedOrLt, UnorderedOrLe, UnorderedOrGt, UnorderedOrGe];
    for condition in [FEq, FNe, FLt, FLe, FGt, FGe, LessOrGreater, Ordered].into_iter().chain(unordered) {
        values.push(b.read_flags(condition, fcc)?);
    }
    values.into_iter().try_for_each(|value| b.assign(Memory::new(value.ty(), int).volatile(), value))
}

fn effects(b: &mut Builder) -> Result<()> {
    use {AtomicOp::*, Ordering::*};
    let (address, count, region) = (b.params()[0], b.params()[1], b.new_region()?);
    let memory = Memory::new(I64, address);
    let orderings = [Relaxed, Acquire, Release, AcquireRelease, Sequential].into_iter().cycle();
    for (op, ordering) in
        [Swap, Add, Sub, And, Nand, Or, Xor, MaxS, MinS, MaxU, MinU].into_iter().zip(orderings)
    {
        b.atomic(op, memory.atomic(ordering), 1)?;
    }
    b.compare_swap(memory, 0, 1)?;
    b.assign(memory.align(4).region(region), 1)?;
    b.fence(Sequential)?;
    b.compiler_fence()?;
    let (mark, bytes, slot) = (b.save_stack()?, b.allocate_stack(count, 16)?, b.stack_slot(16, 8)?);
    b.copy_memory(Memory::new(I64, bytes), memory.volatile(), Length::inline(16))?;
    b.move_memory(memory, Memory::new(Type::I8, bytes), count)?;
    b.fill_memory(Memory::new(I64, slot), 0, 16)?;
    b.restore_stack(mark)?;
    let (list, guard) = (b.variadic_arguments()?, b.guard_slot()?);
    b.assign(Memory::new(I64, slot), list)?;
    for cell in [
        b.next_argument(I64, slot)?,
        b.frame_address(0)?,
        b.return_address(1)?,
        b.thread_pointer()?,
        b.cycle_counter()?,
    ] {
        b.assign(Memory::new(I64, guard).volatile(), cell)?;
    }
    b.prefetch(address)?;
    b.prefetch_for_write(address)?;
    b.breakpoint()?;
    b.trap()
}

fn control(b: &mut Builder) -> Result<()> {
    let (value, [first, second, third, last]) = (b.params()[0], std::array::from_fn(|_| b.new_block()));
    let (early, late) = (b.new_cell(I64), b.new_cell(I64));
    let asm =
        Asm::new("ldx $4, $0; add $1, $3, $1").early_output("r", early).output("r", late).tied(1, value);
    b.asm_with(asm.input("rI", 1).memory(value).clobber("cc"))?;
    b.asm_with(Asm::new("mov $1, $0").output("r", early).input("r", late).pure())?;
    b.asm_with(Asm::new("brz $0, $1; nop").input("r", early).label(last))?;
    b.switch(value, [(1, first)], second)?;
    b.start(first)?;
    b.name_label(second, "second")?;
    let (own, named) =
        (b.label(third)?, b.named_label(&Symbol::function("control", Signature::new()), "second")?);
    let target = b.compare(Condition::Eq, late, 0).and_then(|is_zero| b.select(is_zero, own, named))?;
    b.computed_jump(target, [second, third])?;
    b.start(second)?;
    b.compare(Condition::Eq, early, 0).and_then(|is_zero| b.branch(is_zero, last, third))?;
    b.start(third)?;
    b.unreachable();
    b.start(last)?;
    keep(b, true).and(keep(b, false))
}

fn calls(b: &mut Builder) -> Result<()> {
    let (word, handler, descriptor) = (b.params()[0], b.new_block(), Symbol::data("descriptor"));
    let passings =
        [Passing::ResultAddress { bytes: 40 }, Passing::Copied { bytes: 40, align: 8 }, Passing::StaticChain];
    let narrow = [Passing::SignExtended, Passing::ZeroExtended, Passing::NotExtended, Passing::Packed];
    let signature =
        passings.into_iter().fold(Signature::new(), |signature, it| signature.param("", I64).passed(it));
    let signature =
        narrow.into_iter().fold(signature, |signature, it| signature.param("", Type::I32).passed(it));
    b.call_indirect(word, &signature, [0; 7])?;
    let callee = Symbol::function("callee", Signature::new().param("x", I64));
    for call in [Call::tail, Call::returns_twice, Call::pure] {
        b.call_with(call(Call::new(&callee, [word])))?;
    }
    b.set_personality(&Symbol::function("personality", Signature::new()))?;
    let filtered = [descriptor.clone()];
    let landing = b.new_landing([
        Clause::Catch(&descriptor),
        Clause::Filter(&filtered),
        Clause::CatchAll,
        Clause::Cleanup,
    ])?;
    b.call_with(Call::new(&callee, [word]).unwind(handler, landing))?;
    b.start(handler)
}

fn tail_call(b: &mut Builder) -> Result<()> {
    b.tail_call(Call::new(&Symbol::function("callee", Signature::new().param("x", I64)), [b.params()[0]]))
}

fn annotations(b: &mut Builder) -> Result<()> {
    use Annotation::*;
    let goals = [
        OptimizeForSize,
        MinimizeSize,
        NoJumpTables,
        NoOptimization,
        Cpu("v9"),
        TuneCpu("niagara"),
        Features("+popc"),
    ];
    let frames =
        [KeepsFramePointer, NoUnwindTable, ProbeStack, AlignStack(64), UsesVirtualFramePointer, GcInfo];
    goals.into_iter().chain(frames).try_for_each(|it| b.annotate(Subject::Function, it))?;
    b.print_cellinfo(|_, properties| properties.mark().map(String::from))?;
    let (pointer, control, [slow, done]) = (b.params()[0], b.new_control(), [b.new_block(), b.new_block()]);
    let (pinned, dedicated, further) =
        (b.new_pinned(I64, Cell::int(19)?)?, b.new_dedicated(I64), b.new_cell(I64));
    b.annotate(pointer, MarkReg("pointer"))?;
    b.assign(dedicated, pinned)?;
    b.compare(Condition::Eq, dedicated, 0).and_then(|is_zero| b.branch(is_zero, slow, done))?;
    [BranchProb(&[1, 9]), NoBranchChaining, CtrlDef(control)]
        .into_iter()
        .try_for_each(|it| b.annotate(Subject::Last, it))?;
    b.start(slow)?;
    [CallGc, NoReorder, BlockNames(&["slow"]), CtrlUse(control)]
        .into_iter()
        .try_for_each(|it| b.annotate(slow, it))?;
    b.call(&Symbol::function("collect", Signature::new()), Operand::NONE)?;
    [GcSafepoint("slow"), ReturnArg(further), Comment("note")]
        .into_iter()
        .try_for_each(|it| b.annotate(Subject::Last, it))?;
    b.empty_block();
    b.start(done)?;
    b.annotate(done, ExecutionFreq(1.0))?;
    b.nothing();
    b.assign(Memory::new(I64, pointer), 0)
}

fn naked(b: &mut Builder) -> Result<()> {
    b.annotate(Subject::Function, Annotation::Naked)?;
    b.asm_with(Asm::new("retl; nop"))?;
    b.unreachable();
    Ok(())
}

fn everything(compiler: &mut Compiler) -> Result<()> {
    let signature = Signature::new().param("a", I64).param("b", I64);
    let bodies: [(&str, Body); 7] = [
        ("operators", operators),
        ("effects", effects),
        ("control", control),
        ("calls", calls),
        ("tail_call", tail_call),
        ("annotations", annotations),
        ("naked", naked),
    ];
    for (name, body) in bodies {
        let signature = if name == "effects" { signature.clone().variadic() } else { signature.clone() };
        let mut b = Builder::new(compiler.machine(), &Symbol::function(name, signature))?;
        body(&mut b)?;
        compiler.define("unit", b.finish()?)?;
    }
    let (function, table) =
        (Symbol::function("control", signature), Symbol::data("table").comdat("table").align(16));
    let distance = Address::label(&function, "second").minus(Address::of(&function));
    let data = [
        Data::new(&table)
            .address(&Symbol::data("optional").linkage(Linkage::Weak).local(), 8)
            .field(Type::I32, distance),
        Data::new(&Symbol::data("text").linkage(Linkage::Private)).bytes("text\0").mergeable(Some(1)),
        Data::new(&Symbol::data("shared").linkage(Linkage::Common).visibility(Visibility::Protected))
            .zeros(8),
        Data::new(&Symbol::data("placed").section(".placed").group("group").visibility(Visibility::Hidden))
            .bytes([1]),
        Data::new(&Symbol::thread_local("depth").tls_model(TlsModel::InitialExec)).zeros(8),
    ];
    data.into_iter().try_for_each(|data| compiler.define("unit", data))?;
    compiler.define("unit", Alias::new(&Symbol::data("second"), &table, 8))?;
    compiler.define("unit", Alias::indirect(&Symbol::function("chosen", on_words(&[])), &function))?;
    let directives = [
        Directive::Constructor(Initializer::new(&function).priority(200).associated(&table)),
        Directive::Destructor(Initializer::new(&function)),
        Directive::Retain(table),
        Directive::Assembly(".set answer, 42".into()),
        Directive::Source("unit.toy".into()),
    ];
    compiler.set_directives("unit", directives)
}

/// The keywords and the options of a text.
fn grammar_of(text: &str) -> Vec<String> {
    let trees = syntax::Language::Rtl
        .outline(text)
        .into_iter()
        .map(|item| syntax::rtl::parse(&text[item.range]).syntax());
    let tokens =
        trees.flat_map(|tree| tree.descendants_with_tokens()).filter_map(|element| element.into_token());
    let is_grammar = |token: &syntax::rtl::SyntaxToken| {
        let starts_option = token
            .parent()
            .is_some_and(|it| it.kind() == K::Setting && it.first_token().as_ref() == Some(token));
        token.kind() == K::Keyword || starts_option
    };
    tokens.filter(is_grammar).map(|token| token.text().split('.').next().unwrap().to_owned()).collect()
}

#[test]
fn the_builder_reaches_all_that_the_text_does_and_prints_the_same_program() {
    let mut compiler = Compiler::new(Options::new().verify(true)).unwrap();
    everything(&mut compiler).unwrap();
    let text = compiler.rtl("unit").unwrap();

    let manual = include_str!("../../../../docs/rtl.md")
        .split("```rtl")
        .skip(1)
        .filter_map(|rest| rest.split("```").next());
    let tests = [
        include_str!("../../../../testdata/run/rtl_language.rtl"),
        include_str!("../../../../testdata/run/rtl_spellings.rtl"),
    ];
    let wanted = (manual.chain(tests).flat_map(grammar_of))
        .chain(lower::rtl_text::built_in_operators().map(|(name, _)| name))
        .chain(lower::rtl_text::annotations().map(|(name, _)| format!("@{name}")))
        .chain(SIGNS.split(' ').map(String::from));
    let tokens = syntax::rtl::tokens(&text).map(|(_, range)| &text[range]);
    let mut known: BTreeSet<&str> =
        tokens.flat_map(|token| [token, token.split('.').next().unwrap()]).collect();
    let unprinted = Vec::from_iter(UNPRINTED.iter().flat_map(|line| line.split(' ')));
    known.extend(unprinted);
    let missing: BTreeSet<String> = wanted.filter(|word| !known.contains(&**word)).collect();
    assert!(missing.is_empty(), "the builder has no way to {missing:?}");

    compiler.set_text("unit.rtl", &text).unwrap();
    // The text lists its symbols in another order, and names more labels.
    let code = |assembly: String| {
        let paragraphs = assembly.split("\n\n").map(|paragraph| {
            let lines =
                paragraph.lines().filter_map(|line| line.split(".L").next()).filter(|line| !line.is_empty());
            let (mut directives, code): (Vec<_>, Vec<_>) =
                lines.map(str::trim).partition(|line| line.starts_with('.'));
            directives.sort_unstable();
            [directives, code].concat().join("\n")
        });
        BTreeSet::from_iter(paragraphs)
    };
    let reread = compiler.assembly("unit.rtl").unwrap_or_else(|error| panic!("{error} in\n{text}"));
    let (built, reread) = (code(compiler.assembly("unit").unwrap()), code(reread));
    assert!(built == reread, "{}", Vec::from_iter(built.symmetric_difference(&reread).cloned()).join("\n\n"));
}

#[test]
fn a_function_displays_as_rtl() -> Result<()> {
    let mut b = crate::builder(&Symbol::function("next", on_words(&["x"])));
    let sum = b.binary_no_wrap(BinaryOp::Add, NoWrap::Signed, b.params()[0], 1)?;
    b.ret([sum])?;
    assert_eq!(
        b.finish()?.to_string(),
        "export fn next(x: i64) -> i64 @unwind_table {\n    return x +nsw 1\n}\n"
    );
    Ok(())
}
