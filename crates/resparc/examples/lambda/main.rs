//! Compiles a small language with closures, exceptions, tail calls and a moving collector. gdb steps through its source,
//! and shows the number `n` as `2n + 1`.
//!
//! ```sh
//! cargo run --example lambda -- crates/resparc/examples/lambda/tour.lam target/tour.o
//! cargo run -- c++ -O2 -fexceptions target/tour.o -x c crates/resparc/examples/lambda/runtime.c -o target/tour
//! qemu-sparc64 -L /usr/sparc64-linux-gnu target/tour
//! ```
//!
//! A third argument gives another target, such as `sparc-linux-gnu`.

mod generate;
mod runtime;
mod syntax;

use std::process::ExitCode;
use std::{env, fs, path};

use resparc::{Compiler, Options};

pub const UNIT: &str = "program";

pub fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let (source, object, triple) = match &arguments[..] {
        [source, object] => (source, object, "sparc64-linux-gnu"),
        [source, object, triple] => (source, object, triple.as_str()),
        _ => return Err("usage: lambda SOURCE OBJECT [TRIPLE]".into()),
    };
    let mut compiler =
        Compiler::new(Options::new().triple(triple).position_independent(true).optimize(true))?;
    define(&mut compiler, &path::absolute(source)?.to_string_lossy(), &fs::read_to_string(source)?)?;
    Ok(fs::write(object, compiler.object(UNIT)?)?)
}

/// The front end keeps nothing: it builds every function again, and the compiler sees which are new.
pub fn define(compiler: &mut Compiler, path: &str, source: &str) -> resparc::Result<()> {
    let functions = generate::generate(&syntax::parse(source)?, path, compiler.machine())?;
    functions.into_iter().try_for_each(|function| compiler.define(UNIT, function))
}
