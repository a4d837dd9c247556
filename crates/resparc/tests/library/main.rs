//! The public library, used as a client would. What it builds is run under QEMU.

mod annotations;
mod calls;
mod cells;
mod compiler;
mod declarations;
mod errors;
#[expect(dead_code, reason = "its `main` only reads the command line")]
#[path = "../../examples/lambda/main.rs"]
mod lambda;
mod language;
mod operators;
mod parity;
mod programs;
mod properties;
#[path = "../support/mod.rs"]
mod support;
#[expect(dead_code, reason = "its `main` only reads the command line")]
#[path = "../../examples/tiny/main.rs"]
mod tiny;

use std::fs;
use std::path::Path;
use std::process::Command;

use resparc::{Builder, Compiler, Function, Operand, Options, Result, Signature, Symbol, Type};

const I64: Type = Type::I64;

fn compiler() -> Compiler {
    Compiler::new(Options::new().position_independent(true).features("+popc").verify(true)).unwrap()
}

/// Takes these words, and gives one.
fn on_words(params: &[&str]) -> Signature {
    params.iter().fold(Signature::new(), |signature, name| signature.param(name, I64)).result(I64)
}

fn builder(symbol: &Symbol) -> Builder {
    Builder::new(compiler().machine(), symbol).unwrap()
}

#[track_caller]
fn function(symbol: &Symbol, body: impl FnOnce(&mut Builder) -> Result<()>) -> Function {
    let mut b = builder(symbol);
    body(&mut b).unwrap();
    b.finish().unwrap()
}

/// Of `f(a, b)`.
#[track_caller]
fn assembly(body: impl FnOnce(&mut Builder) -> Result<()>) -> String {
    let mut compiler = compiler();
    compiler.define("unit", function(&Symbol::function("f", on_words(&["a", "b"])), body)).unwrap();
    compiler.assembly("unit").unwrap()
}

/// Prints a word or a double, and then a space.
fn print(b: &mut Builder, operand: impl Into<Operand>) -> Result<()> {
    let operand = operand.into();
    let printf =
        Symbol::function("printf", Signature::new().param("format", I64).variadic().result(Type::I32));
    let format = if b.value(I64, operand).is_ok() { b.string("%ld ") } else { b.string("%g ") };
    b.call(&printf, [format.into(), operand]).map(drop)
}

/// Adds a `main` to the unit named `unit`, and gives what the program prints.
#[track_caller]
fn run(compiler: &mut Compiler, main: impl FnOnce(&mut Builder) -> Result<()>) -> String {
    let symbol = Symbol::function("main", Signature::new().result(Type::I32));
    compiler.define("unit", function(&symbol, |b| main(b).and_then(|()| b.ret([0])))).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("unit.o");
    fs::write(&path, compiler.object("unit").unwrap()).unwrap();
    execute(&path).trim_end().to_owned()
}

#[track_caller]
fn execute(object: &Path) -> String {
    support::succeed(Command::new(support::RESPARC).arg("run").arg(object))
}

#[test]
fn the_example_recompiles_one_function_and_both_programs_run() {
    let (folder, mut log) = (tempfile::tempdir().unwrap(), Vec::new());
    tiny::demonstrate(folder.path(), &mut log).unwrap();
    let expected = "before.o: compiled fib, main, scale\nafter.o: compiled scale\nin scale, x is in %o0\n";
    assert_eq!(String::from_utf8(log).unwrap(), expected);
    assert_eq!(execute(&folder.path().join("before.o")), "6765\n110\n");
    assert_eq!(execute(&folder.path().join("after.o")), "6765\n3080\n");
}
