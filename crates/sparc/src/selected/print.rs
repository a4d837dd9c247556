//! Selected code as text: on its own, with what is live, or with its registers.

use std::fmt::{self, Display, Formatter, Write};

use base::Block;
use regalloc::{Action, Allocation, Constraint, Liveness, Location, Value};

use super::{Area, Callee, Exit, Selected, Step, Var};
use crate::isa::{Class, Features, Inst, Op, Reg};
use crate::registers::{self, register};

impl Display for Selected {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&Printer { selected: self, liveness: None, allocation: None }.function())
    }
}

pub fn show_liveness(selected: &Selected, liveness: &Liveness) -> String {
    Printer { selected, liveness: Some(liveness), allocation: None }.function()
}

/// The code with its registers, moves and spills, and then where each value lives.
pub fn show_color(selected: &Selected, allocation: &Allocation) -> String {
    let printer = Printer { selected, liveness: None, allocation: Some(allocation) };
    printer.function() + &printer.homes(allocation)
}

struct Printer<'a> {
    selected: &'a Selected,
    liveness: Option<&'a Liveness>,
    allocation: Option<&'a Allocation>,
}

impl Printer<'_> {
    fn function(&self) -> String {
        let mut out = String::new();
        for block in self.selected.blocks.indices() {
            self.block(&mut out, block).expect("a string takes any text");
        }
        out
    }

    fn block(&self, out: &mut String, block: Block) -> fmt::Result {
        let function = &self.selected.function;
        let params = parenthesized(function.parameters(block).iter().map(Value::to_string));
        writeln!(out, "{block}{params}:  ; frequency {:.3}", function.frequency(block).get())?;
        if let Some(liveness) = self.liveness {
            writeln!(
                out,
                "    ; live in: {{{}}}",
                joined(liveness.live_in(block).iter().map(Value::to_string))
            )?;
        }
        for inst in function.insts(block) {
            for edit in self.allocation.map_or(&[][..], |allocation| allocation.edits_before(inst)) {
                let name = |location| location_name(location, registers::class(edit.class));
                let source = edit.action.source().map_or("made again".into(), name);
                writeln!(out, "  + {} <- {source}  ; {}", name(edit.action.destination()), edit.value)?;
            }
            if self.allocation.is_some_and(|allocation| allocation.is_dropped(inst)) {
                continue;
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
                write!(last, "  ; last use of {}", dying.join(", "))?;
            }
            lines.iter().try_for_each(|line| writeln!(out, "    {line}"))?;
        }
        Ok(())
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
                    Inst::binary(instruction.op, Reg::FP.into(), Var::ZERO, instruction.rd),
                );
                text.replace("%fp, %g0", "%fp").replace("%fp", &place)
            }
            Step::Call { callee, .. } => self.call("call", inst, callee),
            Step::LoadAddress { target, rd, .. } => {
                format!("address {}, {}", self.target(target), self.var(inst, rd))
            }
            Step::LoadLabel { block, rd, .. } => format!("address {block}, {}", self.var(inst, rd)),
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
            Constraint::Fixed(unit) => format!("{}:{}", operand.value, register(unit)),
            _ => self.var(inst, operand.value.into()),
        }))
    }

    fn var(&self, inst: regalloc::Inst, var: Var) -> String {
        let function = &self.selected.function;
        let Some(value) = var.value() else { return var.resolve(|_| Reg::G0).to_string() };
        let position = function.operands(inst).iter().rposition(|operand| operand.value == value);
        match self.allocation.zip(position) {
            Some((allocation, position)) => {
                format!("{value}:{}", register(allocation.registers(function, inst)[position]))
            }
            None => value.to_string(),
        }
    }

    fn target(&self, target: elf::Target) -> String {
        match target {
            elf::Target::Symbol(symbol) => symbol.to_string(),
            elf::Target::Named(name) => {
                String::from_utf8_lossy(self.selected.tables.code.names[name].bytes()).into()
            }
            elf::Target::Constant(constant) => constant.to_string(),
            elf::Target::JumpTable(table) => table.to_string(),
            other => format!("{other:?}"),
        }
    }

    /// Each value with the places that it has, in the order of the code.
    fn homes(&self, allocation: &Allocation) -> String {
        let function = &self.selected.function;
        let mut homes: Vec<Vec<Location>> = vec![Vec::new(); function.value_count()];
        let mut add = |value: Value, location| {
            if !homes[value.index()].contains(&location) {
                homes[value.index()].push(location);
            }
        };
        for inst in self.selected.operations.indices() {
            for edit in allocation.edits_before(inst) {
                edit.action.source().into_iter().for_each(|source| add(edit.value, source));
                if !matches!(edit.action, Action::Move { .. }) {
                    add(edit.value, edit.action.destination());
                }
            }
            for (operand, &unit) in function.operands(inst).iter().zip(allocation.registers(function, inst)) {
                if !allocation.is_dropped(inst) {
                    add(operand.value, Location::Reg(unit));
                }
            }
        }
        let lines =
            homes.iter().enumerate().filter(|(_, places)| !places.is_empty()).map(|(index, places)| {
                let value = Value::new(index);
                let class = registers::class(function.class(value));
                format!("{value}: {}\n", joined(places.iter().map(|&place| location_name(place, class))))
            });
        ["\n".to_owned()].into_iter().chain(lines).collect()
    }
}

fn location_name(location: Location, class: Class) -> String {
    match location {
        Location::Slot(slot) => format!("spill{}", slot.index()),
        Location::Reg(unit) if class == Class::Double && register(unit) < Reg::f(32) => {
            format!("{}+{}", register(unit), Reg::new(unit.0 + 1))
        }
        Location::Reg(unit) => register(unit).to_string(),
    }
}

fn joined(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn parenthesized(items: impl Iterator<Item = String>) -> String {
    Some(joined(items)).filter(|list| !list.is_empty()).map_or(String::new(), |list| format!("({list})"))
}
