//! Scans a folder of objects: `cargo test --test scan -- FOLDER OPTION...`, with the options that built them.

mod scanner;

use std::process::ExitCode;
use std::{env, fs};

use self::scanner::{Chip, scan};

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let (folder, options) = arguments.split_first().expect("a folder of objects, and their options");
    let chip = Chip::new(&options.join(" "));
    let (mut objects, mut faults) = (0, 0);
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        objects += 1;
        for fault in scan(&fs::read(&path).unwrap(), &chip) {
            println!("{}: {}+{:#x}: {:?}", path.display(), fault.function, fault.offset, fault.rule);
            faults += 1;
        }
    }
    println!("{objects} objects, {faults} faults");
    if objects > 0 && faults == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
