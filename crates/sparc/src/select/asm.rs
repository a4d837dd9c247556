//! The operands of inline assembly, by GCC's constraints for SPARC.

use dag::{AsmOperandNodes, Node};
use regalloc::{Operand, Value};
use rtl::{AsmId, AsmOperand, Problem, Type};

use super::{Selector, value_of};
use crate::isa::{Class, Features, Reg, RegSet};
use crate::registers::{ALLOCATABLE, FULL_WIDTH, TEMPORARY, class_of, unit};
use crate::selected::{Argument, Statement, Step};

const INTEGER_LETTERS: [char; 6] = ['r', 'g', 'X', 'p', 'h', 'U'];
const FLOAT_LETTERS: [char; 4] = ['f', 'e', 'd', 'b'];

/// The registers that a constraint allows, where the allocator has no class for them.
#[derive(Clone, Copy, PartialEq)]
enum Bank {
    /// For `h`.
    FullWidth,
    /// For pairs, and for `U`.
    Even,
    LowFloats,
}

impl Bank {
    fn of_integers(constraint: &str) -> Option<Bank> {
        match constraint {
            _ if constraint.contains(['r', 'g', 'X', 'p']) => None,
            _ if constraint.contains('h') => Some(Bank::FullWidth),
            _ => constraint.contains('U').then_some(Bank::Even),
        }
    }
}

/// Registers that the statement has named, or that were picked for it.
struct Claims {
    taken: RegSet,
    pins_registers: bool,
}

impl Claims {
    /// A run of registers that nothing else claims.
    fn pick(&mut self, bank: Bank, class: Class, length: u8) -> Result<Reg, &'static str> {
        let registers = match bank {
            Bank::FullWidth => FULL_WIDTH,
            Bank::Even => RegSet::run(Reg::o(0), 6) | RegSet::LOCALS,
            Bank::LowFloats => RegSet::run(Reg::f(0), 32),
        };
        let is_free = |&first: &Reg| {
            can_start(first, class, length)
                && (bank != Bank::Even || first.number().is_multiple_of(2))
                && !RegSet::run(first, length).intersects(self.taken)
        };
        let first =
            registers.iter().find(is_free).ok_or("the statement needs more registers than there are")?;
        self.taken |= RegSet::run(first, length);
        Ok(first)
    }
}

/// A statement's operands, for the allocator and for the template.
#[derive(Default)]
struct Binding {
    operands: Vec<Operand>,
    arguments: Vec<Argument>,
    /// The outputs that the statement leaves in another class than their own, each with its value there.
    crossings: Vec<(Value, Class, Node)>,
}

/// Where one operand's parts go.
#[derive(Clone, Copy)]
struct RegisterChoice {
    class: Class,
    /// Of the most significant part; the others follow it.
    first: Option<Reg>,
    /// The register that the template sees, where that is one that cannot hold a value.
    relay: Option<Reg>,
}

impl RegisterChoice {
    fn argument(self, at: usize, is_output: bool) -> Argument {
        self.relay.map_or(Argument::Register(at), |register| Argument::Relayed { at, register, is_output })
    }

    fn constrain(self, operand: Operand, part: usize) -> Operand {
        let register = |first: Reg| Reg::new(first.number() + part as u8 * self.class.width());
        self.first.map_or(operand, |first| operand.fixed(unit(register(first))))
    }
}

impl Selector<'_> {
    pub(super) fn asm(&mut self, node: Node, asm: AsmId, nodes: &[AsmOperandNodes]) -> Result<(), Problem> {
        let origin = self.out.origin;
        self.statement(node, asm, nodes).map_err(|message| Problem::new(origin, message))
    }

    fn statement(&mut self, node: Node, asm: AsmId, nodes: &[AsmOperandNodes]) -> Result<(), String> {
        let (dag, source) = (self.dag, &self.function.asms[asm]);
        let clobbers =
            source.clobbers.iter().try_fold(RegSet::EMPTY, |all, name| clobber(name).map(|own| all | own))?;
        let (choices, Claims { pins_registers, .. }) =
            self.choices(node, &source.operands, nodes, clobbers)?;
        let Binding { mut operands, arguments, crossings } =
            self.bind(node, &source.operands, nodes, &choices);
        for (operand, &input) in source.operands.iter().zip(&arguments) {
            if let (&AsmOperand::Tied { output, .. }, Argument::Register(input)) = (operand, input)
                && let Argument::Register(first) = arguments[output as usize]
            {
                self.tie(&mut operands, first, input, nodes[output as usize].outputs.len())?;
            }
        }
        // An input in the register of an early output is tied to it, as when both are one register variable.
        for output in 0..operands.len() {
            let written = operands[output];
            let is_fixed = matches!(written.constraint, regalloc::Constraint::Fixed(_));
            let input =
                operands.iter().position(|read| read.is_use() && read.constraint == written.constraint);
            if let Some(input) = input.filter(|_| is_fixed && written.role == regalloc::Role::EarlyDef) {
                self.tie(&mut operands, output, input, 1)?;
            }
        }
        self.keep_out_of(clobbers, &mut operands);

        let relays_output =
            arguments.iter().any(|it| matches!(it, Argument::Relayed { is_output: true, .. }));
        if (relays_output || !crossings.is_empty()) && dag.blocks[self.block].exit == node {
            return Err("an output of `asm goto` must be in an ordinary register of its own type".into());
        }
        let statement = self.tables.statements.push(Statement { asm, arguments, clobbers, pins_registers });
        // A statement may name the system's registers too, and no value may stay in those either.
        let pinned = std::mem::replace(
            &mut self.out.pinned,
            RegSet::run(Reg::G0, Reg::COUNT) - (ALLOCATABLE - self.target.reserved()),
        );
        self.out.bound_operation(dag, operands.into(), &[Step::Asm(statement)], RegSet::EMPTY);
        self.out.pinned = pinned;
        for (value, class, output) in crossings {
            self.move_bits(value.into(), class, value_of(output).into(), class_of(dag[output].ty));
        }
        Ok(())
    }

    fn bind(
        &mut self,
        node: Node,
        operands: &[AsmOperand],
        nodes: &[AsmOperandNodes],
        choices: &[Option<RegisterChoice>],
    ) -> Binding {
        let (dag, mut binding) = (self.dag, Binding::default());
        let mut labels = dag.successors(self.block).iter().skip(1);
        for ((operand, parts), &choice) in operands.iter().zip(nodes).zip(choices) {
            let inputs: Vec<Node> =
                parts.inputs.clone().rev().map(|position| self.operand(node, position)).collect();
            let first = binding.operands.len();
            let argument = match (operand, choice) {
                (AsmOperand::Label, _) => {
                    Argument::Label(labels.next().expect("each label is a successor").target)
                }
                (AsmOperand::Memory, _) => {
                    binding.operands.push(Operand::read(self.value(inputs[0])));
                    Argument::Memory(first)
                }
                (_, None) => self.constant_argument(inputs[0]),
                (&AsmOperand::Output { early, .. }, Some(choice)) => {
                    let write = if early { Operand::write_early } else { Operand::write };
                    for (part, &output) in dag.node_lists[parts.outputs].iter().rev().enumerate() {
                        let is_direct = class_of(dag[output].ty) == choice.class;
                        let value = if is_direct { value_of(output) } else { self.out.fresh(choice.class) };
                        binding.crossings.extend((!is_direct).then_some((value, choice.class, output)));
                        binding.operands.push(choice.constrain(write(value), part));
                    }
                    choice.argument(first, true)
                }
                (_, Some(choice)) => {
                    for (part, &input) in inputs.iter().enumerate() {
                        binding
                            .operands
                            .push(choice.constrain(Operand::read(self.in_class(input, choice.class)), part));
                    }
                    self.frame.moves_stack_pointer |= choice.relay == Some(Reg::SP);
                    choice.argument(first, false)
                }
            };
            binding.arguments.push(argument);
        }
        binding
    }

    fn constant_argument(&mut self, node: Node) -> Argument {
        match self.dag[node].op {
            dag::Op::TargetAddress(reference, offset) => {
                Argument::Address(self.link_target(reference), offset)
            }
            dag::Op::TargetConstant(value) => Argument::Constant(value),
            _ => Argument::Constant(self.dag.constant(node).unwrap_or(0)),
        }
    }

    /// Makes an output start as an input.
    fn tie(
        &mut self,
        operands: &mut [Operand],
        output: usize,
        input: usize,
        parts: usize,
    ) -> Result<(), String> {
        for part in 0..parts {
            let (written, read) = (operands[output + part], operands.get(input + part).copied());
            let read = read.filter(|read| read.is_use()).ok_or("a tied input is narrower than its output")?;
            if written.role == regalloc::Role::EarlyDef {
                // No other input may share the register, not even one with the same value.
                operands[input + part].value = self.out.private_copy(self.dag, read.value);
            }
            operands[output + part] = match written.constraint {
                regalloc::Constraint::Fixed(register) => Operand::write(written.value).fixed(register),
                _ => Operand::write(written.value)
                    .reusing(u8::try_from(input + part).map_err(|_| "the statement has too many operands")?),
            };
        }
        Ok(())
    }

    /// No operand and no other value may be in a clobbered register.
    fn keep_out_of(&mut self, clobbers: RegSet, operands: &mut Vec<Operand>) {
        let mut free = (clobbers & ALLOCATABLE) - self.target.reserved();
        for operand in operands.iter() {
            if let regalloc::Constraint::Fixed(first) = operand.constraint {
                free = free - RegSet::run(Reg::new(first.0), self.out.class(self.dag, operand.value).width());
            }
        }
        for register in free.iter() {
            let class =
                [Class::Int, Class::Single, Class::Double].into_iter().find(|class| class.admits(register));
            if let Some(class) = class {
                operands.push(Operand::write_early(self.out.fresh(class)).fixed(unit(register)));
            }
        }
    }

    fn in_class(&mut self, node: Node, class: Class) -> Value {
        let (value, own) = (self.value(node), class_of(self.dag[node].ty));
        if own == class {
            return value;
        }
        let moved = self.out.fresh(class);
        self.move_bits(value.into(), own, moved.into(), class);
        moved
    }

    /// `None` for an operand that takes no register of its own choosing.
    fn choices(
        &self,
        node: Node,
        operands: &[AsmOperand],
        nodes: &[AsmOperandNodes],
        clobbers: RegSet,
    ) -> Result<(Vec<Option<RegisterChoice>>, Claims), String> {
        let constraints = operands.iter().map(|operand| match operand {
            AsmOperand::Input { constraint, .. } | AsmOperand::Output { constraint, .. } => {
                Some(&**constraint)
            }
            _ => None,
        });
        let mut claims = Claims { taken: clobbers | self.target.reserved(), pins_registers: false };
        for register in
            constraints.clone().filter_map(|constraint| Some(register_named(in_braces(constraint?)?)?.0))
        {
            claims.taken |= RegSet::run(register, 4.min(Reg::COUNT - register.number()));
        }
        // Those with the fewest registers to choose from go first.
        let mut order: Vec<_> = constraints.zip(nodes).enumerate().collect();
        order.sort_by_key(|(_, (constraint, _))| {
            constraint.and_then(Bank::of_integers) != Some(Bank::FullWidth)
        });
        let mut choices = vec![None; operands.len()];
        for (position, (constraint, parts)) in order {
            let constant =
                (parts.inputs.len() == 1).then(|| self.dag[self.operand(node, parts.inputs.start)].op);
            choices[position] = match constraint {
                Some(letters)
                    if in_braces(letters).is_some()
                        || !constant.is_some_and(|op| takes_constant(letters, op, parts.ty)) =>
                {
                    let count = parts.inputs.len().max(parts.outputs.len());
                    Some(self.choice(letters, parts.ty, count, &mut claims)?)
                }
                _ => None,
            };
        }
        for (position, operand) in operands.iter().enumerate() {
            if let &AsmOperand::Tied { output, .. } = operand {
                choices[position] = choices[output as usize];
                if nodes[position].inputs.len() != nodes[output as usize].outputs.len() {
                    return Err("a tied input must take as many registers as its output".into());
                }
            }
        }
        Ok((choices, claims))
    }

    fn choice(
        &self,
        constraint: &str,
        ty: Type,
        parts: usize,
        claims: &mut Claims,
    ) -> Result<RegisterChoice, String> {
        let unsuitable =
            || format!("the constraint `{constraint}` cannot be met by this operand of type {ty}");
        let named = in_braces(constraint).map(|name| {
            register_named(name).map(|named| named.0).ok_or(format!("unknown register `{name}`"))
        });
        let named = named.transpose()?;
        let relay =
            named.filter(|register| [Reg::G0, Reg::SP, TEMPORARY, Reg::FP, Reg::I7].contains(register));
        if let Some(first) = named
            && constraint.starts_with(rtl::GLOBAL_REGISTER)
            && relay.is_none()
            && let Some(register) =
                (RegSet::run(first, parts.min(2) as u8) - self.target.reserved()).iter().next()
        {
            let name = register.to_string().replace('%', "");
            return Err(format!(
                "{register} holds a global variable, so it must be reserved: use clang's `-ffixed-{name}` or `-mattr=+reserve-{name}`"
            ));
        }
        let in_floats = wants_float_register(constraint, ty);
        if named.is_none() && !in_floats && !constraint.contains(INTEGER_LETTERS) {
            return Err(unsuitable());
        }
        if in_floats && self.features.has(Features::SOFT_FLOAT) {
            return Err(format!(
                "the constraint `{constraint}` needs float registers, which soft float rules out"
            ));
        }
        let class = match ty.total_bits() {
            _ if ty.is_vector() || parts > 2 => return Err(unsuitable()),
            _ if !in_floats => Class::Int,
            ..=32 => Class::Single,
            _ => Class::Double,
        };
        let length = class.width() * parts as u8;
        let bank = match class {
            Class::Int => Bank::of_integers(constraint).or((parts > 1).then_some(Bank::Even)),
            Class::Double if parts > 1 || !constraint.contains(['e', 'b']) => Some(Bank::LowFloats),
            _ => None,
        };
        let first = match named {
            Some(_) if relay.is_some() && parts == 1 => None,
            Some(register) if can_start(register, class, length) => Some(register),
            Some(register) => return Err(format!("an operand of type {ty} cannot be kept in {register}")),
            None => bank.map(|bank| claims.pick(bank, class, length)).transpose()?,
        };
        claims.pins_registers |=
            named.is_some_and(|register| (RegSet::OUTS | RegSet::INS).contains(register));
        Ok(RegisterChoice { class, first, relay })
    }
}

/// Whether an operand that takes so many registers can start at this one.
fn can_start(first: Reg, class: Class, length: u8) -> bool {
    class.admits(first)
        && first.number().is_multiple_of(length)
        && !RegSet::run(first, length).contains(TEMPORARY)
}

pub(crate) fn wants_float_register(constraint: &str, ty: Type) -> bool {
    match in_braces(constraint) {
        Some(name) => register_named(name).is_some_and(|(first, _)| first.is_float()),
        None => {
            constraint.contains(FLOAT_LETTERS) && (ty.is_float() || !constraint.contains(INTEGER_LETTERS))
        }
    }
}

/// The first register and their count. LLVM numbers doubles and quads by themselves, and names pairs by both halves.
fn register_named(name: &str) -> Option<(Reg, u8)> {
    let name = name.to_ascii_lowercase();
    let floats = |count: u8| {
        Some((Reg::f(name[1..].parse::<u8>().ok()?.checked_mul(count).filter(|&it| it < 64)?), count))
    };
    match (name.split_once('_'), name.bytes().next()?) {
        (Some((first, _)), _) => Some((Reg::parse(first)?, 2)),
        (None, b'd') => floats(2),
        (None, b'q') => floats(4),
        (None, _) => Some((Reg::parse(&name)?, 1)),
    }
}

/// In its clobbers and its constraints.
pub(super) fn named_registers(asm: &rtl::Asm) -> RegSet {
    let constraints = asm.operands.iter().filter_map(|operand| match operand {
        AsmOperand::Input { constraint, .. } | AsmOperand::Output { constraint, .. } => in_braces(constraint),
        _ => None,
    });
    let clobbers = asm.clobbers.iter().filter_map(|name| register_named(name));
    // An operand may take a pair.
    let operands = constraints.filter_map(register_named).map(|(first, _)| (first, 2));
    let named = clobbers.chain(operands).filter(|(first, _)| !first.is_float());
    named.map(|(first, count)| RegSet::run(first, count)).fold(RegSet::EMPTY, RegSet::union)
}

fn in_braces(constraint: &str) -> Option<&str> {
    constraint
        .strip_prefix(rtl::GLOBAL_REGISTER)
        .or(constraint.strip_prefix('{'))?
        .strip_suffix('}')
        .map(|name| name.trim_start_matches('%'))
}

fn takes_constant(letters: &str, op: dag::Op, ty: Type) -> bool {
    letters.chars().any(|letter| match (letter, op) {
        ('i' | 's' | 'X', dag::Op::TargetAddress(..)) | ('i' | 'n' | 'g' | 'X', dag::Op::Constant(_)) => true,
        (_, dag::Op::TargetConstant(_)) => true,
        ('q', dag::Op::Constant(value)) => (0..4).contains(&value),
        ('t', dag::Op::Constant(value)) => (0..32).contains(&value),
        ('A', dag::Op::Constant(value)) => (-16..16).contains(&value),
        ('I', dag::Op::Constant(value)) => (-4096..4096).contains(&value),
        ('J', dag::Op::Constant(value)) => value == 0,
        // `sethi` clears the upper half.
        ('N', dag::Op::Constant(..0)) if ty.bits() > 32 => false,
        ('K' | 'N', dag::Op::Constant(value)) => value & 0x3ff == 0 && matches!(value >> 32, 0 | -1),
        ('L', dag::Op::Constant(value)) => (-1024..1024).contains(&value),
        ('M', dag::Op::Constant(value)) => (-512..512).contains(&value),
        ('O', dag::Op::Constant(value)) => value == 4096,
        ('P', dag::Op::Constant(value)) => value == -1,
        _ => false,
    })
}

/// Every statement is taken to change memory and the condition codes.
fn clobber(name: &str) -> Result<RegSet, String> {
    let name = name.trim_start_matches('%');
    let state = "memory cc icc xcc ccr y gsr fcc0 fcc1 fcc2 fcc3 fsr fq psr wim tbr asi fprs";
    match register_named(name) {
        Some((upper, 1)) if upper >= Reg::f(32) => Ok(RegSet::run(Reg::new(upper.number() & !1), 2)),
        Some((first, count)) => Ok(RegSet::run(first, count)),
        None if name.starts_with("asr") || state.split(' ').any(|each| each.eq_ignore_ascii_case(name)) => {
            Ok(RegSet::EMPTY)
        }
        None => Err(format!("unknown register `{name}` among the clobbers")),
    }
}
