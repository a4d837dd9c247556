//! What is refused, in which words, and where.

use expect_test::expect;
use resparc::BinaryOp::{Add, FAdd};
use resparc::{
    Argument, AtomicOp, Builder, Cell, CellSet, Compiler, Condition, Conversion, Data, Linkage, Memory,
    Operand, Options, Result, Symbol, Type,
};

use crate::{I64, builder, compiler, function, on_words};

fn symbol() -> Symbol {
    Symbol::function("f", on_words(&["a", "b"]))
}

#[test]
fn a_refused_step_says_why_and_leaves_the_builder_usable() -> Result<()> {
    let (mut b, mut other) = (builder(&symbol()), builder(&symbol()));
    let (word, byte, region, block) = (b.params()[0], b.new_cell(Type::I8), b.new_region()?, b.new_block());
    let entry = b.current_block().unwrap();
    b.locate(3..9);
    let errors = [
        b.binary(Add, word, byte).err(),
        b.binary(FAdd, word, word).err(),
        b.binary(Add, 1, 2).err(),
        b.binary(Add, byte, 256).err(),
        b.binary(Add, byte, -129).err(),
        b.binary(Add, word, 1.5).err(),
        b.binary(Add, word, region).err(),
        b.compare(Condition::FLt, word, 0).err(),
        b.read_flags(Condition::Eq, word).err(),
        b.convert(Conversion::SignExtend, word, Type::I8).err(),
        b.slice(byte, [(8, 0)]).err(),
        b.select(word, word, word).err(),
        b.vector(Operand::NONE).err(),
        b.lane(word, 0).err(),
        b.load(Memory::new(I64, byte)).err(),
        b.load(Memory::new(I64, word).align(3)).err(),
        b.load(Memory::new(I64, word).region(byte)).err(),
        b.load(Memory::new(I64.flags()?, word)).err(),
        b.assign(Memory::new(I64, word), byte).err(),
        b.parallel([(word, 1), (word, 2)]).err(),
        b.atomic(AtomicOp::Add, Memory::new(I64, word).align(4), 1).err(),
        b.atomic(AtomicOp::Add, Memory::new(Type::F64, word), 1.0).err(),
        b.stack_slot(u64::MAX, 8).err(),
        b.new_pinned(I64, word).err(),
        b.call(&symbol(), [1]).err(),
        b.call(&symbol(), [1.into(), Argument::named("a", 2)]).err(),
        b.call(&symbol(), [1.into(), Argument::named("c", 2)]).err(),
        b.call(&Symbol::data("table"), Operand::NONE).err(),
        b.address(&Symbol::data("")).err(),
        b.switch(byte, [(255, block), (-1, block)], block).err(),
        b.branch(word, block, block).err(),
        b.start(entry).err(),
        b.ret(Operand::NONE).err(),
        b.ret([other.params()[0]]).err(),
        b.ret([other.undefined(I64)]).err(),
        b.jump(other.new_block()).err(),
    ];
    let messages = errors.map(|error| {
        let error = error.expect("each step is refused");
        let [diagnostic] = error.diagnostics() else { panic!("{error}") };
        assert_eq!((diagnostic.symbol(), diagnostic.span()), (Some("f"), Some(3..9)), "{error}");
        format!("{}\n", diagnostic.message())
    });
    expect![[r#"
        expected `i64`, found `i8`
        `fadd` does not apply to `i64`
        nothing here gives this number a type; use `Builder::value`
        256 does not fit in `i8`
        -129 does not fit in `i8`
        a float constant cannot have the type `i64`
        c259 is a memory region, which holds no value
        `flt` does not apply to `i64`
        `eq` does not apply to `i64`
        `sext` cannot make `i8` from `i64`
        i8 has no bits 8:0
        expected `i1`, found `i64`
        a vector has from 1 to 16384 lanes
        `i64` has no lane 0
        expected `i64`, found `i8`
        an alignment is a power of two up to 2^32, not 3
        c258 is not a memory region
        `icc64` is a condition code, which only a cell can hold
        expected `i64`, found `i8`
        a cell is assigned twice at once
        an atomic access must be aligned to its size
        `f64` has no atomic operations
        an object may have at most 1099511627776 bytes
        c256 is not a physical cell
        expected 2 arguments, found 1
        `a` is given twice
        there is no parameter `c`
        `table` is not a function
        "" cannot be a name: it is empty or holds a zero byte
        the case -1 appears twice
        expected `i1`, found `i64`
        this block has been started before
        expected 1 returned value, found 0
        this cell belongs to another function
        this value belongs to another function
        this block belongs to another function
    "#]]
    .assert_eq(&messages.concat());

    b.ret([word])?;
    let mut compiler = compiler();
    compiler.define("unit", b.finish()?)?;
    assert_eq!(compiler.diagnostics("unit"), []);
    Ok(())
}

#[test]
fn a_function_must_be_complete() {
    let refusal = |body: fn(&mut Builder) -> Result<()>| {
        let mut b = builder(&symbol());
        body(&mut b).unwrap();
        b.finish().err().map(|error| error.diagnostics()[0].message().to_owned())
    };
    assert_eq!(refusal(|_| Ok(())).unwrap(), "control reaches the end of the function without a `return`");
    let dangling = |b: &mut Builder| {
        let block = b.new_block();
        b.jump(block)
    };
    assert_eq!(refusal(dangling).unwrap(), "control reaches a block that was never started");
    let one_sided = |b: &mut Builder| {
        let cell = b.new_cell(I64);
        b.if_else(true, |b| b.assign(cell, 1), |_| Ok(()))?;
        b.ret([cell])
    };
    assert_eq!(refusal(one_sided).unwrap(), "`c258` may be read here before it is assigned");
    assert_eq!(refusal(|b| b.if_else(true, |b| b.ret([1]), Builder::trap)), None);
}

#[test]
fn later_faults_come_back_with_the_clients_names_and_spans() -> Result<()> {
    let mut compiler = compiler();
    let clash = function(&symbol(), |b| {
        let (first, second) = (b.new_pinned(I64, Cell::int(16)?)?, b.new_pinned(I64, Cell::int(16)?)?);
        b.name_cell(first, "first")?;
        for (at, cell) in [(10, first), (20, second)] {
            b.locate(at..at + 5);
            b.assign(cell, 1)?;
        }
        b.locate(30..35);
        b.ret([first])
    });
    let misspelt = function(&Symbol::function("g", on_words(&[])), |b| {
        b.locate(40..45);
        b.asm("frobnicate", Operand::NONE, [], &CellSet::new())?;
        b.ret([0])
    });
    let mistaken = function(&Symbol::function("h", on_words(&[])), |b| {
        let address = b.address(&Symbol::thread_local("table"))?;
        b.ret([address])
    });
    [clash, misspelt, mistaken].into_iter().try_for_each(|function| compiler.define("unit", function))?;
    let table =
        Data::new(&Symbol::data("table")).address(&Symbol::data("gone").linkage(Linkage::Internal), 0);
    compiler.define("unit", table)?;
    let lines = compiler
        .diagnostics("unit")
        .into_iter()
        .map(|each| format!("{each} {:?} {:?}\n", each.span(), each.related().next()));
    expect![[r#"
        in `f`: assigning `c259` overwrites `first`, which is pinned to the same register and still live Some(20..25) Some((10..15, "the other cell first appears here"))
        in `g`: unknown instruction `frobnicate` Some(40..45) None
        in `h`: `table` is thread-local in one place and not in another None None
        in `table`: `gone` must be defined in this unit, and is not None None
    "#]].assert_eq(&lines.collect::<String>());
    assert!(compiler.object("unit").is_err() && compiler.allocation("unit", "f").is_err());
    assert!(compiler.allocation("unit", "h").is_ok());
    Ok(())
}

#[test]
fn a_compiler_refuses_what_does_not_fit_a_unit() -> Result<()> {
    let mut compiler = compiler();
    let zero = function(&symbol(), |b| b.ret([0]));
    compiler.set_text("text.ll", "; é")?;
    compiler.define("built", zero.clone())?;
    let errors = [
        compiler.object("missing").err(),
        compiler.edit("text.ll", 3..4, "").err(),
        compiler.edit("text.ll", 0..9, "").err(),
        compiler.set_text("built", "").err(),
        compiler.define("text.ll", zero.clone()).err(),
        compiler.allocation("built", "g").err(),
        compiler.define("built", Data::new(&symbol())).err(),
        compiler.define("built", Data::new(&Symbol::data("d")).zeros(u64::MAX).zeros(2)).err(),
        compiler.define("built", Data::new(&Symbol::data("d")).address(&Symbol::thread_local("t"), 0)).err(),
        Compiler::new(Options::new())?.define("built", zero).err(),
        Compiler::new(Options::new().features("+avx")).err(),
    ];
    expect![[r#"
        there is no unit named `missing`
        3..4 is outside the text of `text.ll`, or splits a character
        0..9 is outside the text of `text.ll`, or splits a character
        `built` is a built unit, so it has no text
        `text.ll` is text, so it takes no built items
        no function named `g` is defined
        in `f`: a function's symbol cannot name data
        in `d`: an object may have at most 1099511627776 bytes
        in `d`: `t` is thread-local, so its address is no constant
        in `f`: this was built for another machine
        unknown target feature `avx`
    "#]]
    .assert_eq(&errors.map(|error| format!("{}\n", error.expect("each is refused"))).concat());
    Ok(())
}
