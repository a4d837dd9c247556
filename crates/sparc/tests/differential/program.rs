//! Runs programs in the interpreter and on the machine, and compares.

use std::fmt::Write;

use resparc_sparc::Target;
use rtl::interpret::{Interpreter, Memory, Stop, Value};
use rtl::print::Names;
use rtl::unit::Name;
use rtl::{Align, Os, Platform, Type};

use crate::draft::Finished;
use crate::machine::{self, Ending};

pub const PLATFORM: Platform = Platform { word_bits: 64, os: Os::Linux };
pub const BUFFER_ALIGN: Align = Align::of(16);

/// All that a program reads and writes is in one buffer.
pub struct Program {
    /// The last is the entry, which takes the buffer's address. Each is known by its [`callee_name`].
    pub functions: Vec<Finished>,
    /// What the buffer holds at the start of each run.
    pub cases: Vec<Vec<u8>>,
}

pub fn buffer_name() -> Name {
    Name::new("buffer")
}

pub fn callee_name(number: usize) -> Name {
    Name::new(format!("f{number}"))
}

struct Expected {
    ending: Ending,
    memory: Memory,
    buffer: u64,
}

/// Returns how many cases had a defined outcome.
pub fn check(programs: &[Program], target: &Target, label: &str) -> usize {
    let (mut runs, mut expectations) = (Vec::new(), Vec::new());
    for (number, program) in programs.iter().enumerate() {
        for each in &program.functions {
            rtl::verify(&each.function, target.platform).unwrap();
        }
        for case in &program.cases {
            if let Some(expected) = program.interpret(case, target.platform) {
                runs.push((number, &case[..]));
                expectations.push(expected);
            }
        }
    }
    let outcomes = machine::run(programs, &runs, target, label);
    assert_eq!(outcomes.len(), runs.len());

    let compared = runs.iter().zip(expectations).zip(outcomes);
    let failures = compared.filter_map(|((&(number, case), mut expected), (ending, found))| {
        let fault = if ending != expected.ending {
            format!("expected {:?}, found {ending:?}", expected.ending)
        } else {
            let start = expected.memory.first_mismatch(expected.buffer, &found).unwrap()? & !7;
            let end = found.len().min(start + 8);
            let bytes = (start..end).map(|offset| {
                let byte =
                    expected.memory.load(expected.buffer + offset as u64, Type::I8, Default::default());
                byte.unwrap().bits().map_or("??".into(), |bits| format!("{bits:02x}"))
            });
            format!(
                "at offset {start}: expected {}, found {}",
                bytes.collect::<String>(),
                hex(&found[start..end])
            )
        };
        Some((programs[number].text(), fault, case))
    });
    if let Some((text, fault, case)) = failures.min_by_key(|(text, ..)| text.len()) {
        let words = case.chunks(8).enumerate().map(|(index, word)| format!("{}:{}", index * 8, hex(word)));
        panic!("{label}: {fault}\n{text}\nThe buffer held {}", words.collect::<Vec<_>>().join(" "));
    }
    runs.len()
}

impl Program {
    /// `None` if the case has no single outcome.
    fn interpret(&self, case: &[u8], platform: Platform) -> Option<Expected> {
        let mut interpreter = Interpreter::new(platform);
        let buffer = interpreter.define_data(buffer_name(), case, BUFFER_ALIGN);
        let mut entry = 0;
        for (number, each) in self.functions.iter().enumerate() {
            entry = interpreter.define_function(callee_name(number), &each.function, &each.bindings);
        }
        let ending = match interpreter.run(entry, vec![Value::from_bits(platform.word(), buffer.into())]) {
            Ok(_) => Ending::Returned,
            Err(Stop::Trap) => Ending::Trapped,
            Err(Stop::Unspecified | Stop::Undefined("reaching `unreachable`")) => return None,
            Err(stop) => panic!("{stop:?} in\n{}", self.text()),
        };
        Some(Expected { ending, memory: interpreter.memory, buffer })
    }

    pub fn text(&self) -> String {
        self.functions.iter().enumerate().fold(String::new(), |mut text, (number, each)| {
            let names = Names { bindings: Some(&each.bindings), ..Names::default() };
            write!(text, "// {}\n{}", callee_name(number), rtl::print::function(&each.function, &names))
                .unwrap();
            text
        })
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
