//! RTL as text, in the `.rtl` language.
//!
//! ```text
//! export fn dot(a: i64, b: i64, n: i64) -> f64 {
//!     sum: f64 := 0.0
//!     if n == 0 goto done  @branch_prob(1/16)
//!   loop:  @execution_freq(100)
//!     sum := sum + mem.f64[a] * mem.f64[b]
//!     a, b, n := a + 8, b + 8, n - 1
//!     if n != 0 goto loop
//!   done:
//!     return sum
//! }
//! ```
//!
//! `docs/rtl.md` describes the language. The text says everything but origins and the facts about symbols,
//! which belong to their declarations. It has no blocks in braces and no client operators, which RTL does not keep.
//!
//! In SSA form each value becomes a cell, and edges' arguments become parallel assignments before their exit. That
//! text leaves out the optimiser's hints, and reads back unless the function has a `return_arg`.

mod calls;
mod effects;
mod exits;
mod exprs;
mod names;
mod plan;
mod roots;
mod unit;

use std::collections::{HashMap, HashSet};
use std::fmt::Display;

use base::IndexVec;

pub use self::calls::Declared;
pub use self::names::Names;
use self::names::{Spellings, quoted, symbol_name};
use self::plan::Plan;
pub use self::unit::global;
use crate::{
    Align, Annotation, Block, Cell, Clause, Function, LandingId, Origin, SlotRole, Subject, Type, Value,
};

/// With the statement that it shows.
type Line = (String, Option<Origin>);

/// Prints a function that passes [`crate::verify`].
pub fn function(function: &Function, names: &Names<'_>) -> String {
    joined(lines(function, names))
}

/// The lines of [`function`], each with the statement that it shows.
pub fn lines(function: &Function, names: &Names<'_>) -> Vec<Line> {
    let mut printer = Printer::new(function, names);
    let head = printer.head(names);
    let mut declarations = printer.declarations(names);
    let body = printer.body();
    declarations.extend(printer.untyped_cells());
    let mut lines = vec![(format!("{head} {{"), Some(Origin::HEADER))];
    lines.extend(declarations.iter().map(|line| (format!("    {line}"), None)));
    lines.extend(body.into_iter().flatten().chain([("}".into(), None)]));
    lines
}

fn joined(lines: Vec<Line>) -> String {
    lines.into_iter().map(|(line, _)| line + "\n").collect()
}

/// The parts of what [`function`] prints.
pub struct Outline {
    /// Each block's label and statements.
    pub blocks: Vec<String>,
    pub cells: IndexVec<Cell, String>,
}

pub fn outline(function: &Function, names: &Names<'_>) -> Outline {
    let mut printer = Printer::new(function, names);
    printer.head(names);
    Outline { blocks: printer.body().into_iter().map(joined).collect(), cells: printer.names.cells }
}

struct Printer<'a> {
    function: &'a Function,
    context: &'a Names<'a>,
    names: Spellings,
    plan: Plan,
    /// The rest only receive results, as their exits already say.
    shown_blocks: usize,
    /// The cell that a statement names for each of its results.
    outputs: HashMap<(Source, u32), String>,
    /// For some parameters, the cell that their arguments go through.
    shadows: HashMap<Value, String>,
    /// For each root, the cell that carries it across calls.
    roots: HashMap<Cell, String>,
    /// The cells whose types have been written.
    typed: HashSet<String>,
}

/// What gives results. Calls that share a landing share the cells for its exception.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    Instruction(Value),
    Landing(LandingId),
}

impl<'a> Printer<'a> {
    fn new(function: &'a Function, names: &'a Names<'a>) -> Printer<'a> {
        let plan = Plan::new(function);
        let mut printer = Printer {
            function,
            context: names,
            names: Spellings::new(function, names, &plan),
            plan,
            shown_blocks: function.blocks.len(),
            outputs: HashMap::new(),
            shadows: HashMap::new(),
            roots: HashMap::new(),
            typed: HashSet::new(),
        };
        if !printer.plan.receivers.is_empty() {
            let hidden = function.blocks.indices().rev().take_while(|&block| printer.only_receives(block));
            printer.shown_blocks -= hidden.count();
        }
        for param in plan::shadowed_params(function) {
            let name = format!("{}.in", printer.names.values[param]);
            printer.shadows.insert(param, printer.names.fresh(&name));
        }
        printer.name_outputs();
        printer
    }

    fn head(&mut self, names: &Names<'_>) -> String {
        let function = self.function;
        let cells = function.block_params(Block::ENTRY).iter().map(|&param| self.defined(param)).collect();
        let (params, results) =
            (self.params(function.signature, cells), self.results(function.signature, true));
        let name = names.header.map_or("fn function".into(), |header| unit::introduction(header, "fn"));
        let placement = names
            .header
            .map(|header| unit::placement(header, names.stated, Align::of(4)))
            .unwrap_or_default();
        let annotations = self.annotations(Subject::Function);
        format!("{name}({params}){results}{placement}{}{}", self.attributes(), spaced(" ", &annotations))
    }

    fn attributes(&self) -> String {
        let attributes = &self.function.attributes;
        let switches = [
            (attributes.keeps_frame_pointer, " @keeps_frame_pointer"),
            (attributes.naked, " @naked"),
            (attributes.needs_unwind_table, " @unwind_table"),
            (!attributes.needs_unwind_table && self.function.may_be_unwound(), " @no_unwind_table"),
            (attributes.optimize_for_size, " @optimize_for_size"),
            (attributes.minimize_size, " @minimize_size"),
            (attributes.no_jump_tables, " @no_jump_tables"),
            (attributes.probes_stack, " @probe_stack"),
        ];
        let settings = [
            ("cpu", &attributes.cpu),
            ("tune_cpu", &attributes.tune_cpu),
            ("features", &attributes.features),
        ]
        .into_iter()
        .filter_map(|(name, value)| Some(format!(" @{name}({})", quoted(value.as_ref()?.as_bytes()))));
        let align = attributes.stack_align.bytes();
        chosen(switches)
            .chain((align > 1).then(|| format!(" @align_stack({align})")))
            .chain(settings)
            .collect()
    }

    fn declarations(&mut self, names: &Names<'_>) -> Vec<String> {
        let function = self.function;
        let mut lines = Vec::new();
        for (slot, data) in function.slots.iter_enumerated() {
            let keyword = if data.role == SlotRole::Guard { "guard slot" } else { "slot" };
            lines.push(format!("{keyword} {}[{}] {}", self.names.slots[slot], data.bytes, align(data.align)));
        }
        for (name, block) in names.bindings.iter().flat_map(|bindings| &bindings.labels) {
            lines.push(format!("label {} as {}", self.names.blocks[*block], symbol_name(name)));
        }
        if let Some(personality) = function.personality {
            lines.push(format!("personality {}", self.names.symbols[personality]));
        }
        if !function.catch_types.is_empty() {
            lines.push(format!("catch_types {}", self.catch_types(0..function.catch_types.len() as u32)));
        }
        for (id, landing) in function.landings.iter_enumerated() {
            let exception = self.output(Source::Landing(id), 0, names.word.unwrap_or(Type::I64));
            let selector = self.output(Source::Landing(id), 1, Type::I32);
            let clauses = landing.clauses.iter().map(|clause| match clause {
                Clause::Catch(index) => format!("catch({})", self.catch_types([*index])),
                Clause::Filter(indices) => format!("filter({})", self.catch_types(indices.iter().copied())),
            });
            let clauses = commas(clauses.chain(chosen([(landing.cleanup, "cleanup")])));
            lines.push(format!("landing {id}({exception}, {selector}){}", spaced(" ", &clauses)));
        }
        for cell in function.unassigned_cells() {
            lines.push(format!("{} := undefined", self.assigned_cell(cell)));
        }
        lines
    }

    fn catch_types(&self, indices: impl IntoIterator<Item = u32>) -> String {
        commas(indices.into_iter().map(|index| match self.function.catch_types[index as usize] {
            Some(symbol) => &self.names.symbols[symbol],
            None => "any",
        }))
    }

    fn body(&mut self) -> Vec<Vec<Line>> {
        let function = self.function;
        let mut blocks = vec![Vec::new(); function.blocks.len()];
        for ((block, data), lines) in
            function.blocks.iter_enumerated().zip(&mut blocks).take(self.shown_blocks)
        {
            let frequency = data.frequency.map(|frequency| format!("@execution_freq({})", frequency.get()));
            let annotations =
                [frequency.unwrap_or_default(), self.annotations(Subject::Block(block))].join(" ");
            let label =
                (format!("  {}:{}", self.names.blocks[block], spaced("  ", annotations.trim())), None);
            let mut shadowed = Vec::new();
            for &param in function.block_params(block) {
                shadowed
                    .extend(self.shadows.get(&param).cloned().map(|shadow| (self.defined(param), shadow)));
            }
            let origin = function.block_params(block).first().map(|&param| function[param].origin);
            lines.extend(parallel(shadowed).map(|text| (format!("    {text}"), origin)));
            for step in self.plan.steps[block].clone() {
                let statements = self.statements(block, &function.body(block)[step.body]);
                let annotations = self.annotations(Subject::Statement(step.origin));
                let line = |text| (format!("    {text}{}", spaced("  ", &annotations)), Some(step.origin));
                lines.extend(statements.into_iter().map(line));
            }
            self.exit(block, lines);
            // A first label would be taken for the entry's, unless something names it.
            let is_bare = || lines.is_empty() && function.flow().graph.predecessors(block + 1).len() == 1;
            if block != Block::ENTRY || annotations != " " || is_bare() {
                lines.insert(0, label);
            }
        }
        blocks
    }

    /// Those that are mentioned, but whose types no assignment has given.
    fn untyped_cells(&mut self) -> Vec<String> {
        let function = self.function;
        let read = self.plan.steps.iter().flatten().flat_map(|step| step.reads.iter().copied());
        let annotated = function.annotations.iter().filter_map(|entry| match *entry {
            (_, Annotation::MarkReg(_)) if !function.safepoints.is_empty() => None,
            (Subject::Cell(cell), _) | (_, Annotation::ReturnArg(cell)) => Some(cell),
            _ => None,
        });
        let cells =
            read.chain(annotated).map(|cell| (self.names.cells[cell].clone(), function.cells.ty(cell)));
        // No edge assigns the parameters of a block that has none leading to it.
        let params = function.blocks.indices().flat_map(|block| function.block_params(block));
        let params = params.map(|&param| (self.names.values[param].clone(), function[param].ty));
        let mentioned: Vec<_> = cells.chain(params).collect();
        let line =
            |(name, ty)| (!self.typed.contains(&name)).then(|| format!("cell {}", self.assigned(name, ty)));
        mentioned.into_iter().filter_map(line).collect()
    }

    /// A cell where it receives a value.
    fn assigned(&mut self, name: String, ty: Type) -> String {
        if !self.typed.insert(name.clone()) {
            return name;
        }
        let cell = self.names.cells_by_name.get(&name);
        let annotations = cell.map(|&cell| self.annotations(Subject::Cell(cell))).unwrap_or_default();
        format!("{name}: {ty}{}", spaced(" ", &annotations))
    }

    fn assigned_cell(&mut self, cell: Cell) -> String {
        self.assigned(self.names.cells[cell].clone(), self.function.cells.ty(cell))
    }

    fn defined(&mut self, value: Value) -> String {
        self.assigned(self.names.values[value].clone(), self.function[value].ty)
    }

    fn annotations(&self, subject: Subject) -> String {
        // Where the roots are spelled out, no other cell may become one.
        let is_shown =
            |it: &&Annotation| !matches!(it, Annotation::MarkReg(_)) || self.function.safepoints.is_empty();
        let texts =
            self.function.annotations.on(subject).filter(is_shown).map(|annotation| match annotation {
                Annotation::BranchProb(_) | Annotation::ExecutionFreq(_) => {
                    unreachable!("the builder moves these")
                }
                Annotation::NoOptimization => "@no_optimization".into(),
                Annotation::Comment(text) => format!("@comment({})", quoted(text.as_bytes())),
                Annotation::NoReorder => "@noreorder".into(),
                Annotation::CtrlDef(control) => format!("@ctrl_def(ctrl{})", control.0),
                Annotation::CtrlUse(control) => format!("@ctrl_use(ctrl{})", control.0),
                Annotation::PrintCellInfo => "@print_cellinfo".into(),
                Annotation::GcInfo => "@gc_info".into(),
                Annotation::GcSafepoint(name) => format!("@gc_safepoint({})", quoted(name.as_bytes())),
                Annotation::CallGc => "@call_gc".into(),
                Annotation::MarkReg(info) => format!("@mark_reg({})", quoted(info.as_bytes())),
                Annotation::CellInfo(text) => format!("@cell_info({})", quoted(text.as_bytes())),
                Annotation::BlockNames(names) => {
                    format!("@block_names({})", commas(names.iter().map(|name| quoted(name.as_bytes()))))
                }
                Annotation::EmptyBlock => "@empty_block".into(),
                Annotation::NoBranchChaining => "@no_branch_chaining".into(),
                Annotation::UsesVirtualFramePointer => "@uses_virtual_frame_pointer".into(),
                Annotation::ReturnArg(cell) => format!("@return_arg({})", self.names.cells[*cell]),
                Annotation::Pin(register) => format!("@pin(%{register})"),
                Annotation::Dedicated => "@dedicated".into(),
                Annotation::Other { name, arguments: None } => format!("@{name}"),
                Annotation::Other { name, arguments: Some(arguments) } => format!("@{name}({arguments})"),
            });
        texts.collect::<Vec<_>>().join(" ")
    }
}

/// One statement from places and their values.
fn parallel(pairs: Vec<(String, String)>) -> Option<String> {
    let (places, values): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
    (!places.is_empty()).then(|| format!("{} := {}", commas(places), commas(values)))
}

fn align(align: Align) -> String {
    format!("align {}", align.bytes())
}

fn commas(items: impl IntoIterator<Item: Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// The text after its separator, or nothing if it is empty.
fn spaced(separator: &str, text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("{separator}{text}") }
}

/// The words whose conditions hold.
fn chosen<const N: usize>(words: [(bool, &str); N]) -> impl Iterator<Item = String> {
    words.into_iter().filter(|(holds, _)| *holds).map(|(_, word)| word.into())
}
