//! Random functions of RTL, with the values of their cells before each line that runs.
//!
//! They have what moves values about: calls, high pressure, exchanges, early returns, equal tails and loops. No
//! loop is inside another and each function runs once, so even hoisted code sees a state that its line has.

use std::collections::{BTreeMap, HashMap};

use fastrand::Rng;

/// Each variable's value, as gdb prints it.
pub type State = BTreeMap<String, String>;

const FUNCTIONS: usize = 16;
const PARAMETERS: usize = 7;

/// `opaque` overwrites what a callee may, and needs no window for that.
pub const PRELUDE: &str = r#"export fn opaque(x: i64) -> i64 {
    asm("mov 7, $0; mov 7, $1; mov 7, $2; mov 7, $3; mov 7, $4; mov 7, $5; mov 7, $6; fnegd %f0, %f32",
        out("r") a: i64, out("r") b: i64, out("r") c: i64, out("r") d: i64,
        out("r") e: i64, out("r") f: i64, out("r") g: i64)
    return x ^ 1234
}
export fn done() {
}
"#;

#[derive(Default)]
pub struct Program {
    pub text: String,
    /// Counted from one, each with the number of its function.
    lines: Vec<(usize, String)>,
    states: HashMap<usize, Vec<State>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Long,
    Int,
    Double,
}

#[derive(Clone)]
enum Statement {
    Binary {
        to: usize,
        left: usize,
        operator: char,
        right: usize,
    },
    Step {
        to: usize,
        from: usize,
        by: i64,
    },
    Constant(usize, i64),
    Exchange(usize, usize),
    Call {
        to: usize,
        from: usize,
    },
    /// On a bit of a cell.
    If(usize, i64, [Vec<Statement>; 2]),
    Loop(i64, Vec<Statement>),
    Return(Vec<usize>),
}

impl Program {
    pub fn new(seed: u64) -> Program {
        let (mut program, mut random, mut calls) = (Program::default(), Rng::with_seed(seed), String::new());
        program.lines.extend(PRELUDE.lines().map(|line| (FUNCTIONS, line.into())));
        for function in 0..FUNCTIONS {
            let count = PARAMETERS + [1, 3, 8, 30][random.usize(..4)];
            let kinds = (0..count).map(|cell| match cell {
                0 | 1 => Kind::Long,
                _ => [Kind::Long, Kind::Long, Kind::Long, Kind::Int, Kind::Double][random.usize(..5)],
            });
            let kinds: Vec<_> = kinds.collect();
            let has_calls = random.u8(..3) > 0;
            let body = Author { random: &mut random, kinds: &kinds, has_calls, known: PARAMETERS }.function();
            let arguments: Vec<i64> = (0..PARAMETERS).map(|_| random.i64(-4000..4000)).collect();
            calls +=
                &format!("    call f{function}({})\n", format!("{arguments:?}").trim_matches(['[', ']']));
            Listing { program: &mut program, function, kinds: &kinds }.function(&body, &arguments);
        }
        program.text = program.lines.iter().map(|(_, line)| format!("{line}\n")).collect();
        program.text += &format!("export fn main() -> i32 {{\n{calls}    call done()\n    return 0\n}}\n");
        program
    }

    /// Lines that say the same may share their code.
    pub fn states_like(&self, line: usize) -> impl Iterator<Item = &State> {
        let own = self.lines.get(line - 1).filter(|_| self.states.contains_key(&line));
        let alike = self.lines.iter().zip(1..).filter(move |(other, _)| Some(*other) == own);
        alike.filter_map(|(_, line)| self.states.get(&line)).flatten()
    }
}

struct Author<'a> {
    random: &'a mut Rng,
    kinds: &'a [Kind],
    has_calls: bool,
    /// The cells below this have been assigned.
    known: usize,
}

impl Author<'_> {
    fn function(&mut self) -> Vec<Statement> {
        let mut body = Vec::new();
        if self.random.bool() {
            let has_calls = std::mem::take(&mut self.has_calls);
            body = self.block(3, 0, true);
            body.push(Statement::If(0, 1 << self.random.u8(..4), [vec![self.exit()], Vec::new()]));
            self.has_calls = has_calls;
        }
        for to in PARAMETERS..self.kinds.len() {
            body.push(match self.cell(self.kinds[to]) {
                Some(from) => Statement::Step { to, from, by: self.random.i64(1..4000) },
                None => Statement::Constant(to, self.random.i64(..4000) % 4000),
            });
            self.known += 1;
        }
        body.extend(self.block(10, 2, false));
        body.push(self.exit());
        body
    }

    fn exit(&mut self) -> Statement {
        Statement::Return((0..self.known).filter(|&cell| cell == 0 || self.random.u8(..4) > 0).collect())
    }

    fn cell(&mut self, kind: Kind) -> Option<usize> {
        self.random.choice((0..self.known).filter(|&cell| self.kinds[cell] == kind).collect::<Vec<_>>())
    }

    fn block(&mut self, longest: usize, depth: usize, is_in_loop: bool) -> Vec<Statement> {
        (0..self.random.usize(longest / 2..=longest)).map(|_| self.statement(depth, is_in_loop)).collect()
    }

    fn statement(&mut self, depth: usize, is_in_loop: bool) -> Statement {
        let to = self.random.usize(..self.known);
        let kind = self.kinds[to];
        let [left, right, long] = [kind, kind, Kind::Long].map(|kind| self.cell(kind).unwrap());
        match self.random.u8(..14) {
            0..3 if depth > 0 => {
                let tail = self.block(2, 0, is_in_loop);
                let arms = [(); 2].map(|()| [self.block(3, depth - 1, is_in_loop), tail.clone()].concat());
                Statement::If(long, 1 << self.random.u8(..6), arms)
            }
            3 | 4 if depth > 0 && !is_in_loop => {
                Statement::Loop(self.random.i64(2..4), self.block(5, depth - 1, true))
            }
            5 | 6 if self.has_calls => Statement::Call { to: self.cell(Kind::Long).unwrap(), from: long },
            7 if left != to => Statement::Exchange(to, left),
            8 => Statement::Constant(to, self.random.i64(-4000..4000)),
            9 | 10 => Statement::Step { to, from: left, by: self.random.i64(0..3) * 701 },
            _ => {
                let operators = if kind == Kind::Double { &['+', '-'][..] } else { &['+', '-', '^', '*'] };
                Statement::Binary { to, left, operator: *self.random.choice(operators).unwrap(), right }
            }
        }
    }
}

/// Writes a function's lines, and runs them.
struct Listing<'a> {
    program: &'a mut Program,
    function: usize,
    kinds: &'a [Kind],
}

/// The cells and then the loop's counter, while the function runs. Doubles hold small whole numbers.
type Cells = Vec<Option<i64>>;

impl Listing<'_> {
    fn function(&mut self, body: &[Statement], arguments: &[i64]) {
        let declare = |cell: usize| format!("c{cell}: {}", ["i64", "i32", "f64"][self.kinds[cell] as usize]);
        let [parameters, locals] = [0..PARAMETERS, PARAMETERS..self.kinds.len()]
            .map(|cells| cells.map(declare).collect::<Vec<_>>().join(", "));
        let mut cells: Cells = (0..=self.kinds.len()).map(|cell| arguments.get(cell).copied()).collect();
        let mut line = self.program.lines.len() + 1;
        self.add(format!("export fn f{}({parameters}) -> i64 {{", self.function));
        self.add(format!("cell {locals}, turn: i64"));
        self.write(body);
        self.add("}".into());
        self.note(line, &cells);
        line += 2;
        self.run(body, line, &mut cells);
    }

    fn add(&mut self, line: String) {
        self.program.lines.push((self.function, line));
    }

    fn write(&mut self, block: &[Statement]) {
        for statement in block {
            let line = match *statement {
                Statement::Binary { to, left, operator, right } => {
                    format!("c{to} := c{left} {operator} c{right}")
                }
                Statement::Step { to, from, by } => format!("c{to} := c{from} + {by}"),
                Statement::Constant(to, value) => format!("c{to} := {value}"),
                Statement::Exchange(first, second) => format!("c{first}, c{second} := c{second}, c{first}"),
                Statement::Call { to, from } => format!("c{to} := call opaque(c{from})"),
                Statement::If(cell, bit, [ref first, ref second]) => {
                    self.add(format!("if c{cell} & {bit} != 0 {{"));
                    self.write(first);
                    self.add("} else {".into());
                    self.write(second);
                    "}".into()
                }
                Statement::Loop(turns, ref body) => {
                    self.add(format!("turn := {turns}"));
                    self.add("while turn != 0 {".into());
                    self.write(body);
                    self.add("turn := turn - 1".into());
                    "}".into()
                }
                Statement::Return(ref cells) => {
                    let widen = |&cell: &usize| {
                        format!("{}(c{cell})", ["", "sext.i64", "bits.i64"][self.kinds[cell] as usize])
                    };
                    format!("return {}", cells.iter().map(widen).collect::<Vec<_>>().join(" ^ "))
                }
            };
            self.add(line);
        }
    }

    /// Gives `None` once the function has returned.
    fn run(&mut self, block: &[Statement], mut line: usize, cells: &mut Cells) -> Option<()> {
        for statement in block {
            self.note(line, cells);
            let value = |cell: usize| cells[cell].unwrap();
            let assignment = match *statement {
                Statement::Binary { to, left, operator, right } => Some((
                    to,
                    match operator {
                        '+' => value(left).wrapping_add(value(right)),
                        '-' => value(left).wrapping_sub(value(right)),
                        '*' => value(left).wrapping_mul(value(right)),
                        _ => value(left) ^ value(right),
                    },
                )),
                Statement::Step { to, from, by } => Some((to, value(from).wrapping_add(by))),
                Statement::Constant(to, value) => Some((to, value)),
                Statement::Call { to, from } => Some((to, value(from) ^ 1234)),
                Statement::Exchange(first, second) => {
                    cells.swap(first, second);
                    None
                }
                Statement::If(cell, bit, [ref first, ref second]) => {
                    let (arm, skipped) =
                        if value(cell) & bit != 0 { (first, 0) } else { (second, lines(first) + 1) };
                    self.run(arm, line + 1 + skipped, cells)?;
                    // The jump out of an arm has the line of the `if`.
                    self.note(line, cells);
                    None
                }
                Statement::Loop(turns, ref body) => {
                    for turn in (0..=turns).rev() {
                        cells[self.kinds.len()] = Some(turn);
                        self.note(line + 1, cells);
                        if turn > 0 {
                            self.run(body, line + 2, cells)?;
                            self.note(line + 2 + lines(body), cells);
                        }
                    }
                    None
                }
                Statement::Return(_) => return None,
            };
            if let Some((to, value)) = assignment {
                cells[to] = Some(if self.kinds[to] == Kind::Int { (value as i32).into() } else { value });
            }
            line += lines(std::slice::from_ref(statement));
        }
        Some(())
    }

    fn note(&mut self, line: usize, cells: &Cells) {
        let name = |cell| if cell < self.kinds.len() { format!("c{cell}") } else { "turn".into() };
        let state =
            cells.iter().enumerate().filter_map(|(cell, value)| Some((name(cell), (*value)?.to_string())));
        self.program.states.entry(line).or_default().push(state.collect());
    }
}

fn lines(block: &[Statement]) -> usize {
    let count = |statement: &Statement| match statement {
        Statement::If(_, _, [first, second]) => 3 + lines(first) + lines(second),
        Statement::Loop(_, body) => 4 + lines(body),
        _ => 1,
    };
    block.iter().map(count).sum()
}
