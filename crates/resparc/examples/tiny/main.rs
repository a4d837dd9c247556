//! Compiles a program in a tiny language, changes one function, and compiles it again.
//!
//! ```sh
//! cargo run --example tiny -- target      # writes target/before.o and target/after.o
//! cargo run -- run target/after.o
//! ```

mod language;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use resparc::{Compiler, Options};

const PROGRAM: &str = "\
fn scale(x) = x * 2
fn fib(n) = if n < 2 then n else fib(n - 1) + fib(n - 2)
fn main() = print(fib(20)); print(scale(fib(10))); 0
";

pub type Outcome = Result<(), Box<dyn std::error::Error>>;

pub fn main() -> Outcome {
    let folder = env::args_os().nth(1).map(PathBuf::from).ok_or("usage: tiny FOLDER")?;
    demonstrate(&folder, &mut io::stdout())
}

pub fn demonstrate(folder: &Path, out: &mut dyn Write) -> Outcome {
    let mut compiler = Compiler::new(Options::new().position_independent(true))?;
    let edited = PROGRAM.replace("x * 2", "x * (x + 1)");
    for (file, source) in [("before.o", PROGRAM), ("after.o", &edited)] {
        // The front end keeps nothing: it builds every function again, and the compiler sees which are new.
        for function in language::translate(source, compiler.machine())? {
            compiler.define("tiny", function)?;
        }
        fs::write(folder.join(file), compiler.object("tiny")?)?;
        writeln!(out, "{file}: compiled {}", compiler.recompiled("tiny")?.join(", "))?;
    }
    let allocation = compiler.allocation("tiny", "scale")?;
    for value in allocation.values() {
        writeln!(out, "in scale, {} is in {value}", value.name())?;
    }
    Ok(())
}
