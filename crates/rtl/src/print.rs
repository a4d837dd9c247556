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

mod calls;
mod effects;
mod exprs;
mod names;
mod unit;

use std::fmt::Display;

use base::{IndexVec, index_vec};

pub use self::calls::Declared;
pub use self::names::Names;
use self::names::{Spellings, quoted, symbol_name};
pub use self::unit::global;
use crate::{Align, Annotation, Block, Cell, Clause, Exit, ExprKind, Function, Origin, SlotRole, Subject};

/// Prints a function that passes [`crate::verify`].
pub fn function(function: &Function, names: &Names<'_>) -> String {
    joined(lines(function, names))
}

/// The lines of [`function`], each with the statement that it shows.
pub fn lines(function: &Function, names: &Names<'_>) -> Vec<(String, Option<Origin>)> {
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

fn joined(lines: Vec<(String, Option<Origin>)>) -> String {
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
    function.param_cells.iter().for_each(|&cell| printer.typed[cell] = true);
    Outline { blocks: printer.body().into_iter().map(joined).collect(), cells: printer.names.cells }
}

struct Printer<'a> {
    function: &'a Function,
    context: &'a Names<'a>,
    names: Spellings,
    /// The cells whose types have been written.
    typed: IndexVec<Cell, bool>,
}

impl<'a> Printer<'a> {
    fn new(function: &'a Function, names: &'a Names<'a>) -> Printer<'a> {
        let typed = index_vec![false; function.cells.count()];
        Printer { function, context: names, names: Spellings::new(function, names), typed }
    }

    fn head(&mut self, names: &Names<'_>) -> String {
        let function = self.function;
        let cells = function.param_cells.iter().map(|&cell| self.assigned(cell)).collect();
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
            (attributes.optimize_for_size, " @optimize_for_size"),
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
            let (exception, selector) = (self.assigned(landing.exception), self.assigned(landing.selector));
            let clauses = landing.clauses.iter().map(|clause| match clause {
                Clause::Catch(index) => format!("catch({})", self.catch_types([*index])),
                Clause::Filter(indices) => format!("filter({})", self.catch_types(indices.iter().copied())),
            });
            let clauses = commas(clauses.chain(chosen([(landing.cleanup, "cleanup")])));
            lines.push(format!("landing {id}({exception}, {selector}){}", spaced(" ", &clauses)));
        }
        for cell in function.unassigned_cells() {
            lines.push(format!("{} := undefined", self.assigned(cell)));
        }
        lines
    }

    fn catch_types(&self, indices: impl IntoIterator<Item = u32>) -> String {
        commas(indices.into_iter().map(|index| match self.function.catch_types[index as usize] {
            Some(symbol) => &self.names.symbols[symbol],
            None => "any",
        }))
    }

    fn body(&mut self) -> Vec<Vec<(String, Option<Origin>)>> {
        let function = self.function;
        let mut blocks = vec![Vec::new(); function.blocks.len()];
        for ((block, data), lines) in function.blocks.iter_enumerated().zip(&mut blocks) {
            let annotations = self.annotations(Subject::Block(block));
            if block != Block::ENTRY || !annotations.is_empty() || self.entry_is_named() {
                let line = format!("  {}:{}", self.names.blocks[block], spaced("  ", &annotations));
                lines.push((line, None));
            }
            for statement in &function.statements[data.statements] {
                let annotations = self.annotations(Subject::Statement(statement.origin));
                let line = format!("    {}{}", self.effect(statement.effect), spaced("  ", &annotations));
                lines.push((line, Some(statement.origin)));
            }
            let annotations = self.annotations(Subject::Exit(block));
            if data.exit != Exit::Jump(block + 1) || !annotations.is_empty() {
                let line = format!("    {}{}", self.exit(block, data.exit), spaced("  ", &annotations));
                lines.push((line, Some(data.exit_origin)));
            }
        }
        blocks
    }

    fn entry_is_named(&self) -> bool {
        let entry = self.function.blocks[Block::ENTRY];
        entry.statements.is_empty() && entry.exit == Exit::Jump(Block::ENTRY + 1)
            || !self.function.graph().predecessors(Block::ENTRY).is_empty()
            || self.function.exprs.iter().any(|expr| expr.kind == ExprKind::Label(Block::ENTRY))
    }

    /// Those that are mentioned, but whose types no assignment has given.
    fn untyped_cells(&mut self) -> Vec<String> {
        let function = self.function;
        let read = function.exprs.iter().filter_map(|expr| match expr.kind {
            ExprKind::Cell(cell) => Some(cell),
            _ => None,
        });
        let annotated = function.annotations.iter().filter_map(|entry| match *entry {
            (Subject::Cell(cell), _) | (_, Annotation::ReturnArg(cell)) => Some(cell),
            _ => None,
        });
        let line = |cell: Cell| (!self.typed[cell]).then(|| format!("cell {}", self.assigned(cell)));
        read.chain(annotated).filter_map(line).collect()
    }

    /// A cell where it receives a value.
    fn assigned(&mut self, cell: Cell) -> String {
        let name = &self.names.cells[cell];
        if std::mem::replace(&mut self.typed[cell], true) {
            return name.clone();
        }
        let annotations = self.annotations(Subject::Cell(cell));
        format!("{name}: {}{}", self.function.cells.ty(cell), spaced(" ", &annotations))
    }

    fn annotations(&self, subject: Subject) -> String {
        let texts = self.function.annotations.on(subject).map(|annotation| match annotation {
            Annotation::BranchProb(weights) => match **weights {
                [first, second] if first | second != 0 => {
                    format!("@branch_prob({first}/{})", u64::from(first) + u64::from(second))
                }
                _ => format!("@branch_prob({})", commas(weights)),
            },
            Annotation::ExecutionFreq(frequency) => format!("@execution_freq({})", frequency.get()),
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
