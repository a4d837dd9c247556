//! Selected code as text: on its own, with what is live, or with its registers.

use std::fmt::Write;

use base::Block;
use regalloc::{Constraint, Liveness, Location, Value};
use rtl::Problem;
use rtl::unit::Bindings;

use crate::isa::{Features, Inst, Op, Reg};
use crate::registers::register;
use crate::report::{Locations, Stages, symbol_name};
use crate::selected::{Area, Callee, Exit, Selected, Step, Var};

pub struct Line {
    pub block: Block,
    /// `None` in a block's heading.
    pub operation: Option<regalloc::Inst>,
    pub text: String,
}

pub fn show_select(selected: &Selected, bindings: &Bindings) -> Vec<Line> {
    Printer { selected, bindings, liveness: None, places: None }.function()
}

pub fn show_liveness(selected: &Selected, bindings: &Bindings, liveness: &Liveness) -> Vec<Line> {
    let liveness = liveness.complete(&selected.function);
    Printer { selected, bindings, liveness: Some(&liveness), places: None }.function()
}

/// The numbered operations, with their moves and spills, and their registers as the final code names them.
pub fn show_color(stages: Stages<'_>, bindings: &Bindings) -> Result<Vec<Line>, Problem> {
    let (selected, places) =
        (stages.selected, Some(Locations::new(stages.selected, stages.allocation, stages.code)?));
    Ok(Printer { selected, bindings, liveness: None, places }.function())
}

struct Printer<'a> {
    selected: &'a Selected,
    bindings: &'a Bindings,
    liveness: Option<&'a Liveness>,
    places: Option<Locations<'a>>,
}

impl Printer<'_> {
    fn function(&self) -> Vec<Line> {
        let mut out = Vec::new();
        self.selected.blocks.indices().for_each(|block| self.block(&mut out, block));
        out
    }

    fn block(&self, out: &mut Vec<Line>, block: Block) {
        let function = &self.selected.function;
        let mut add = |operation, text| out.push(Line { block, operation, text });
        let params = parenthesized(function.parameters(block).iter().map(Value::to_string));
        add(None, format!("{block}{params}:  ; frequency {:.3}", function.frequency(block).get()));
        if let Some(liveness) = self.liveness {
            let live = joined(liveness.live_in(block).iter().map(Value::to_string));
            add(None, format!("    ; live in: {{{live}}}"));
        }
        for inst in function.insts(block) {
            let mut margin = "  ".to_owned();
            if let Some(places) = &self.places {
                for edit in places.allocation.edits_before(inst) {
                    let name = |location| places.at(inst, edit.class, location).to_string();
                    let (from, to) = (edit.action.source().map(name), name(edit.action.destination()));
                    let from = from.as_deref().unwrap_or("made again");
                    add(Some(inst), format!("   +  {to} <- {from}  ; {}", edit.value));
                }
                if places.allocation.is_dropped(inst) {
                    continue;
                }
                margin = format!("{:4}", inst.index());
            }
            let steps = self.selected.steps[self.selected.operations[inst].steps].iter();
            let mut lines: Vec<String> = steps.map(|step| self.step(inst, step)).collect();
            if inst == function.terminator(block) {
                lines.push(self.exit(block, inst));
            } else if lines.is_empty() && !function.operands(inst).is_empty() {
                lines.push(format!("receive {}", self.operands(inst, false)));
            }
            let dying = function
                .operands(inst)
                .iter()
                .filter(|operand| operand.is_use() && self.ends_at(operand.value, inst));
            let mut dying: Vec<String> = dying.map(|operand| operand.value.to_string()).collect();
            dying.dedup();
            if let (Some(last), false) = (lines.last_mut(), dying.is_empty()) {
                _ = write!(last, "  ; last use of {}", dying.join(", "));
            }
            lines.iter().for_each(|line| add(Some(inst), format!("{margin}  {line}")));
        }
    }

    fn ends_at(&self, value: Value, inst: regalloc::Inst) -> bool {
        let goes_on = |segment: &regalloc::Segment| segment.contains(regalloc::Point::after(inst));
        self.liveness.is_some_and(|liveness| !liveness.segments(value).iter().any(goes_on))
    }

    fn step(&self, inst: regalloc::Inst, step: &Step) -> String {
        match *step {
            Step::Inst(instruction) => self.instruction(inst, instruction),
            Step::InFrame(instruction, area, offset) => {
                let area = match area {
                    Area::Object(slot) => slot.to_string(),
                    other => format!("{other:?}").to_lowercase(),
                };
                let place = if offset == 0 { area } else { format!("{area}{offset:+}") };
                let text = self.instruction(
                    inst,
                    Inst::binary(instruction.op, Reg::FP.into(), Var::ZERO, instruction.rd)
                        .with_low_word(instruction.rs3),
                );
                text.replace("%fp, %g0", "%fp").replace("%fp", &place)
            }
            Step::Call { callee, .. } => self.call("call", inst, callee),
            Step::LoadAddress { target, rd, .. } => {
                format!("address {}, {}", self.target(target), self.var(inst, rd))
            }
            Step::LoadLabel { block, rd, .. } => format!("address {block}, {}", self.var(inst, rd)),
            Step::Descend => "descend %o7".into(),
            Step::Asm(_) => format!("asm({}) -> ({})", self.operands(inst, true), self.operands(inst, false)),
        }
    }

    fn instruction(&self, inst: regalloc::Inst, instruction: Inst<Var>) -> String {
        let mut text = String::new();
        instruction.print(
            &mut text,
            |out, var, _| *out += &self.var(inst, var),
            |out, target| *out += &self.target(target),
        );
        if instruction.is_word_pair() {
            text += &format!("  ; and {}", self.var(inst, instruction.rs3));
        }
        let operands = self.selected.function.operands(inst);
        if let Some(&regalloc::Operand { constraint: Constraint::Reuse(input), value, .. }) = operands.last()
            && instruction.rd == value.into()
        {
            text += &format!("  ; which starts as {}", operands[usize::from(input)].value);
        }
        text.replace('\t', " ")
    }

    fn call(&self, word: &str, inst: regalloc::Inst, callee: Callee) -> String {
        let name = match callee {
            Callee::Direct(target) => self.target(target),
            Callee::Tls(_) => elf::RelocationKind::TLS_HELPER.into(),
            Callee::Indirect(_) => String::new(),
        };
        let results = self.operands(inst, false);
        format!(
            "{word} {name}({}){}{results}",
            self.operands(inst, true),
            if results.is_empty() { "" } else { " -> " }
        )
    }

    fn exit(&self, block: Block, inst: regalloc::Inst) -> String {
        let function = &self.selected.function;
        let successors = joined(function.graph().successors(block).iter().map(Block::to_string));
        match self.selected.blocks[block].exit {
            Exit::Jump => {
                let name = |argument: &Option<Value>| argument.map_or("_".into(), |value| value.to_string());
                format!("goto {successors}{}", parenthesized(function.arguments(block).iter().map(name)))
            }
            Exit::Branch(test, _) => {
                let branch = Inst::branch(test, Features::V9);
                let text = self.instruction(inst, branch).replace(",pn", "");
                let condition = text.rsplit_once(' ').map_or(&*text, |(condition, _)| condition);
                format!("{condition} {successors}")
            }
            Exit::Switch { base, index, .. } => {
                format!(
                    "{} -> {successors}",
                    self.instruction(inst, Inst::binary(Op::Jmpl, base, index, Var::ZERO))
                )
            }
            Exit::Computed(address) => format!("jmp {} -> {successors}", self.var(inst, address)),
            Exit::Invoke(_) | Exit::AsmGoto => format!("goto {successors}"),
            Exit::Return => format!("return {}", self.operands(inst, true)).trim_end().into(),
            Exit::TailCall(callee) => self.call("tail call", inst, callee),
            Exit::Unreachable => "unreachable".into(),
        }
    }

    fn operands(&self, inst: regalloc::Inst, are_uses: bool) -> String {
        let operands =
            self.selected.function.operands(inst).iter().filter(|operand| operand.is_use() == are_uses);
        joined(operands.map(|operand| match operand.constraint {
            Constraint::Fixed(unit) => self.in_register(inst, operand.value, unit),
            _ => self.var(inst, operand.value.into()),
        }))
    }

    fn var(&self, inst: regalloc::Inst, var: Var) -> String {
        let function = &self.selected.function;
        let Some(value) = var.value() else { return var.resolve(|_| Reg::G0).to_string() };
        let position = function.operands(inst).iter().rposition(|operand| operand.value == value);
        match self.places.as_ref().zip(position) {
            Some((places, position)) => {
                self.in_register(inst, value, places.allocation.registers(function, inst)[position])
            }
            None => value.to_string(),
        }
    }

    fn in_register(&self, inst: regalloc::Inst, value: Value, unit: regalloc::Reg) -> String {
        let class = self.selected.function.class(value);
        match &self.places {
            Some(places) => format!("{value}:{}", places.at(inst, class, Location::Reg(unit))),
            None => format!("{value}:{}", register(unit)),
        }
    }

    fn target(&self, target: elf::Target) -> String {
        match target {
            elf::Target::Symbol(symbol) => format!("@{}", symbol_name(self.bindings, symbol).escape_debug()),
            elf::Target::Named(name) => {
                String::from_utf8_lossy(self.selected.tables.code.names[name].bytes()).into()
            }
            elf::Target::Constant(constant) => constant.to_string(),
            elf::Target::JumpTable(table) => table.to_string(),
            other => format!("{other:?}"),
        }
    }
}

fn joined(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn parenthesized(items: impl Iterator<Item = String>) -> String {
    Some(joined(items)).filter(|list| !list.is_empty()).map_or(String::new(), |list| format!("({list})"))
}
