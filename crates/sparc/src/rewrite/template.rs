//! Fills the operands into a statement of inline assembly, and assembles it.

use rtl::Problem;

use super::Rewriter;
use crate::assembler;
use crate::finish::LONGEST_THREAT;
use crate::isa::{Features, Inst, Kind, Op, Reg, RegSet, decode};
use crate::registers::register;
use crate::routine::Fragment;
use crate::selected::{Argument, Statement};

/// A template with its operands filled in.
#[derive(Default)]
struct Expansion {
    text: String,
    /// Offsets in the text, each with the offset in the template that it came from.
    sources: Vec<(usize, usize)>,
}

impl Rewriter<'_> {
    pub(super) fn fragment(&self, inst: regalloc::Inst, statement: &Statement) -> Result<Fragment, Problem> {
        let template = &*self.function.asms[statement.asm].template;
        let problem = |offset: usize, message| Problem {
            template_offset: Some(offset.min(template.len()) as u32),
            ..Problem::new(self.source.origin, message)
        };
        // The assembler would take these for operands.
        if let Some(offset) = template.find("{sym").or_else(|| template.find("{label")) {
            return Err(problem(offset, "a `{` here is not SPARC assembly".into()));
        }
        let registers = self.allocation.registers(&self.selected.function, inst);
        let expansion = expand(template, |number, modifier| {
            let argument = statement.arguments.get(number).ok_or(format!("there is no operand {number}"))?;
            self.spell(*argument, modifier, registers)
        });
        let expansion = expansion.map_err(|(offset, message)| problem(offset, message))?;
        let (before, after) = relays(statement, registers);
        let (target, none) = (&self.selected.target, rtl::AsmContext::default());
        let context = self.function.asms[statement.asm].context.as_deref().unwrap_or(&none);
        let mut code = assembler::statement(&format!("{before}{}{after}", expansion.text), target, context)
            .map_err(|error| {
            problem(expansion.source_of(error.offset.saturating_sub(before.len())), error.message)
        })?;
        code.texts[0].origin = Some(self.source.origin);
        // Unread text may end with the start of any faulty sequence.
        if code.has_unread_text() && target.has(Features::SEQUENCE_FIXES) && !self.routine.flags.naked {
            code.words.extend([Inst::<Reg>::nop().encode(); LONGEST_THREAT]);
        }

        let (mut reads, mut writes) = (RegSet::STATE, RegSet::STATE | statement.clobbers);
        for (operand, registers) in self.operand_registers(inst) {
            *(if operand.is_use() { &mut reads } else { &mut writes }) |= registers;
        }
        // A macro's argument or an operand may complete a register's name.
        let is_number = |next: char| next.is_ascii_digit() || matches!(next, '\\' | '$');
        let names_window = *context != none
            || ["%fp", "%sp", "%\\", "%$"].iter().any(|name| template.contains(name))
            || ["%i", "%o", "%l", "%r"].iter().any(|bank| {
                template.match_indices(bank).any(|(at, _)| template[at + 2..].starts_with(is_number))
            });
        let mut renamable = !names_window && !statement.pins_registers && code.directives.is_none();
        for &word in &code.words {
            match decode(word, self.selected.target.features()) {
                Some(inst) if !depends_on_window(inst.op) => {
                    (reads, writes) = (reads | inst.reads(), writes | inst.writes())
                }
                _ => renamable = false,
            }
        }
        Ok(Fragment { code, reads, writes, renamable })
    }

    fn spell(
        &self,
        argument: Argument,
        modifier: &str,
        registers: &[regalloc::Reg],
    ) -> Result<String, String> {
        Ok(match (argument, modifier) {
            (Argument::Register(at), "" | "f" | "r" | "H") => register(registers[at]).to_string(),
            (Argument::Relayed { register, .. }, "" | "r") => register.to_string(),
            (Argument::Relayed { register, .. }, "a") => format!("[{register}]"),
            (Argument::Register(at), "L") => Reg::new(registers[at].0 | 1).to_string(),
            (Argument::Register(at), "a") | (Argument::Memory(at), "") => {
                format!("[{}]", register(registers[at]))
            }
            (Argument::Memory(at), "m" | "f" | "a") => register(registers[at]).to_string(),
            (Argument::Constant(0), "r") => Reg::G0.to_string(),
            (Argument::Constant(value), "" | "c" | "r") => value.to_string(),
            (Argument::Constant(value), "n") => value.wrapping_neg().to_string(),
            (Argument::Label(block), "" | "l" | "c") => format!("{{label{}}}", block.index()),
            (Argument::Address(elf::Target::Label(label), _), "" | "l" | "c") => format!("{{label{label}}}"),
            (Argument::Address(elf::Target::Symbol(symbol), 0), "" | "c") => format!("{{{symbol}}}"),
            (Argument::Address(elf::Target::Symbol(symbol), offset), "" | "c") => {
                format!("{{{symbol}}}{offset:+}")
            }
            _ => return Err(format!("the modifier `{modifier}` does not apply to this operand")),
        })
    }
}

/// The copies that go before and after the template.
fn relays(statement: &Statement, registers: &[regalloc::Reg]) -> (String, String) {
    let (mut before, mut after) = (String::new(), String::new());
    for argument in &statement.arguments {
        let &Argument::Relayed { at, register: named, is_output } = argument else { continue };
        match (register(registers[at]), is_output) {
            (own, false) => before += &format!("mov {own}, {named}\n"),
            (own, true) => after += &format!("\nmov {named}, {own}"),
        }
    }
    (before, after)
}

fn depends_on_window(op: Op) -> bool {
    let is_local_branch = matches!(op, Op::Bicc | Op::Bpcc | Op::Bpr | Op::Fbfcc | Op::Fbpfcc);
    op.kind() == Kind::Transfer && !is_local_branch
        || matches!(op, Op::Save | Op::Restore | Op::Flushw | Op::Ticc | Op::Tcc | Op::Unimp)
}

/// `spell` takes an operand's number and its modifier. An error comes with its offset in the template.
fn expand(
    template: &str,
    spell: impl Fn(usize, &str) -> Result<String, String>,
) -> Result<Expansion, (usize, String)> {
    let (mut expansion, mut rest) = (Expansion::default(), template);
    let mut in_dialects = false;
    loop {
        expansion.sources.push((expansion.text.len(), template.len() - rest.len()));
        let (literal, escape) =
            rest.split_once('$').map_or((rest, None), |(before, after)| (before, Some(after)));
        expansion.text.push_str(literal);
        let Some(escape) = escape else { return Ok(expansion) };
        let offset = template.len() - escape.len() - 1;
        expansion.sources.push((expansion.text.len(), offset));

        let digits = escape.len() - escape.trim_start_matches(|next: char| next.is_ascii_digit()).len();
        let (reference, mut after) = match escape.strip_prefix('{') {
            Some(braced) => braced.split_once('}').ok_or((offset, "this `${` is not closed".into()))?,
            None => escape.split_at(if escape.starts_with(['$', '(', '|', ')']) { 1 } else { digits }),
        };
        let (number, modifier) = reference.split_once(':').unwrap_or((reference, ""));
        let text = match (number, modifier) {
            ("$", "") => Ok("$".into()),
            // clang writes `{a|b}`, the same in several dialects, as `$(a$|b$)`. SPARC has only the first.
            ("(", "") => {
                in_dialects = true;
                Ok(String::new())
            }
            ("|", "") if in_dialects => {
                after = &after[after.find("$)").ok_or((offset, "these dialects have no `$)`".into()))?..];
                Ok(String::new())
            }
            (")", "") if std::mem::take(&mut in_dialects) => Ok(String::new()),
            ("|", "") => Ok("|".into()),
            ("", "uid") => Ok(assembler::UNIQUE.into()),
            ("", "comment") => Ok("!".into()),
            ("", "private") => Ok(".L".into()),
            _ => number
                .parse()
                .map_err(|_| "expected an operand's number after `$`".into())
                .and_then(|number| spell(number, modifier)),
        };
        expansion.text.push_str(&text.map_err(|message| (offset, message))?);
        rest = after;
    }
}

impl Expansion {
    fn source_of(&self, offset: usize) -> usize {
        let piece = self.sources.partition_point(|&(start, _)| start <= offset).max(1) - 1;
        let (start, source) = self.sources[piece];
        // Literal text and operands alternate.
        if piece.is_multiple_of(2) { source + offset - start } else { source }
    }
}
