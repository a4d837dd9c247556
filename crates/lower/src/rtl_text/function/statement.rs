//! Assignments, primitives and inline assembly.

use rtl::builder::{AsmArgument, Formula, Place};
use rtl::{Align, AtomicOp, Ordering, Primitive, Subject, Type};
use syntax::rtl::{Node, SyntaxKind as K, SyntaxNode};

use super::{At, Lowering};
use crate::rtl_text::arguments::{Settings, positional};
use crate::rtl_text::{fault, literal, text};
use crate::{Result, limits};

const PRIMITIVES: [&str; 18] = [
    "allocate_stack",
    "breakpoint",
    "compare_swap",
    "compiler_fence",
    "copy_memory",
    "cycle_counter",
    "fence",
    "fill_memory",
    "frame_address",
    "move_memory",
    "next_argument",
    "prefetch",
    "restore_stack",
    "return_address",
    "save_stack",
    "thread_pointer",
    "trap",
    "variadic_arguments",
];

fn atomic(name: &str) -> Option<AtomicOp> {
    let name = name.strip_prefix("atomic_")?;
    AtomicOp::ALL.iter().copied().find(|op| op.name() == name)
}

pub(super) fn is_primitive(name: &str) -> bool {
    PRIMITIVES.contains(&name) || atomic(name).is_some()
}

pub(super) fn primitive_names() -> Vec<String> {
    let atomics = AtomicOp::ALL.iter().map(|op| format!("atomic_{}", op.name()));
    PRIMITIVES.map(String::from).into_iter().chain(atomics).collect()
}

impl Lowering<'_> {
    /// Returns what its annotations go on.
    pub(super) fn transfer(&mut self, node: &SyntaxNode) -> Result<Subject> {
        let places: Vec<_> = node.all(K::Places).flat_map(|places| places.children()).collect();
        if let Some(call) = node.optional(K::Call) {
            return self.call(&call, &places, node);
        }
        let sources: Vec<_> = node.expressions().collect();
        match &sources[..] {
            [only] if only.optional(K::OperatorRef).is_some_and(|name| is_primitive(name.token().text())) => {
                self.primitive(only, &places)?;
            }
            [only] if places.is_empty() && self.is_client(only) => {
                self.client(only)?;
                self.rtl.nothing();
            }
            _ if places.is_empty() => {
                return Err(fault(node, "this value goes nowhere; assign it with `:=`"));
            }
            _ => self.assignments(node, &places, &sources)?,
        }
        Ok(Subject::Statement(self.rtl.origin()))
    }

    fn assignments(&mut self, node: &SyntaxNode, places: &[SyntaxNode], sources: &[SyntaxNode]) -> Result {
        let targets = places.iter().map(|place| self.place(place)).collect::<Result<Vec<_>>>()?;
        let values: Vec<Formula> = match sources {
            [only] if places.len() > 1 && self.is_client(only) => self.client(only)?,
            _ if sources.len() != places.len() => Vec::new(),
            _ => {
                let typed = sources.iter().zip(&targets).zip(places).map(|((source, &(_, ty)), place)| {
                    let is_whole = |fault: &crate::Diagnostic| {
                        fault.range == source.text_range() && fault.message.starts_with("expected `")
                    };
                    self.typed(source, ty).map_err(|fault| {
                        if is_whole(&fault) { self.with_declaration(fault, place) } else { fault }
                    })
                });
                typed.collect::<Result<_>>()?
            }
        };
        if values.len() != places.len() {
            let found = if values.is_empty() { sources.len() } else { values.len() };
            let message = format!(
                "each place needs one value, but there are {} on the left and {found} on the right",
                places.len()
            );
            return Err(fault(node, message));
        }
        let mut pairs = Vec::new();
        for (((target, ty), value), place) in targets.into_iter().zip(values).zip(places) {
            if self.rtl.ty(value) != ty {
                return Err(super::expression::mismatch(place, ty, self.rtl.ty(value)));
            }
            pairs.push((target, value));
        }
        self.rtl.parallel(&pairs).at(node, &[places, places].concat())
    }

    fn place(&mut self, node: &SyntaxNode) -> Result<(Place, Type)> {
        if node.kind() == K::Memory {
            return self.memory(node).map(|(ty, address, access)| (Place::Memory(address, access), ty));
        }
        self.receiver(node).map(|cell| (Place::Cell(cell), self.rtl.cell_type(cell)))
    }

    fn primitive(&mut self, node: &SyntaxNode, places: &[SyntaxNode]) -> Result {
        if let Some(second) = places.get(1) {
            return Err(fault(second, "there is no second result"));
        }
        let result = places.first().map(|place| self.receiver(place)).transpose()?;
        let ty = result.map_or(self.rtl.word(), |cell| self.rtl.cell_type(cell));
        let list = node.part(K::Arguments);
        let (mut nodes, mut settings) = (positional(&list)?, Settings::of(&list));
        let op = self.primitive_op(node, ty, &mut nodes, &mut settings)?;
        settings.finish()?;
        let (takes, _) = op.types(self.rtl.word(), ty);
        let values = nodes
            .iter()
            .enumerate()
            .map(|(position, node)| self.expression(node, takes.get(position).copied()));
        let values = values.collect::<Result<Vec<_>>>()?;
        self.rtl.primitive(op, result, &values).at(node, &[&nodes, places].concat())
    }

    /// Takes from `nodes` what only looks like an operand.
    fn primitive_op(
        &mut self,
        node: &SyntaxNode,
        ty: Type,
        nodes: &mut Vec<SyntaxNode>,
        settings: &mut Settings,
    ) -> Result<Primitive> {
        let name = node.part(K::OperatorRef).token();
        let mut last = |what: &str| nodes.pop().ok_or_else(|| fault(node, format!("`{name}` takes {what}")));
        let mut callers =
            || Result::Ok(literal::counted(&last("a number of callers")?, limits::CALLERS_UP.into())? as u32);
        Ok(match name.text() {
            "frame_address" => Primitive::FrameAddress(callers()?),
            "return_address" => Primitive::ReturnAddress(callers()?),
            "fence" => {
                let word = last("an ordering")?;
                let ordering = Ordering::ALL[1..].iter().find(|ordering| word.text() == ordering.name());
                let wanted = || fault(&word, "expected `acquire`, `release`, `acq_rel` or `seq_cst`");
                Primitive::Fence(*ordering.ok_or_else(wanted)?)
            }
            "compiler_fence" => Primitive::CompilerFence,
            word @ ("copy_memory" | "move_memory") => Primitive::CopyMemory {
                to: settings.align("to align", Align::BYTE)?,
                from: settings.align("from align", Align::BYTE)?,
                may_overlap: word == "move_memory",
                volatile: settings.flag("volatile")?,
                inline: settings.flag("inline")?,
            },
            "fill_memory" => Primitive::FillMemory {
                to: settings.align("align", Align::BYTE)?,
                volatile: settings.flag("volatile")?,
                inline: settings.flag("inline")?,
            },
            "allocate_stack" => Primitive::AllocateStack(settings.align("align", Align::of(8))?),
            "save_stack" => Primitive::SaveStack,
            "restore_stack" => Primitive::RestoreStack,
            "variadic_arguments" => Primitive::VariadicArguments,
            "next_argument" => Primitive::NextArgument,
            "cycle_counter" => Primitive::CycleCounter,
            "thread_pointer" => Primitive::ThreadPointer,
            "prefetch" => Primitive::Prefetch { write: settings.flag("write")? },
            "trap" => Primitive::Trap,
            "breakpoint" => Primitive::Breakpoint,
            other => {
                let mut access = self.access(ty, settings)?;
                access.atomic.get_or_insert(Ordering::Sequential);
                atomic(other).map_or(Primitive::CompareSwap(access), |op| Primitive::Atomic(op, access))
            }
        })
    }

    pub(super) fn asm(&mut self, node: &SyntaxNode) -> Result<Subject> {
        let list = node.part(K::Arguments);
        let string = list.optional_token(K::Quoted).expect("the grammar requires a template");
        let (template, nodes) = (text(&string)?, list.all(K::AsmOperand).collect::<Vec<_>>());
        let operands = nodes.iter().map(|operand| self.asm_operand(operand)).collect::<Result<Vec<_>>>()?;
        let mut settings = Settings::of(&list);
        let clobbers = settings.take("clobbers").map(|(_, names)| names).unwrap_or_default();
        let clobbers = clobbers.iter().map(text).collect::<Result<Vec<_>>>()?;
        let is_pure = settings.flag("pure")?;
        settings.finish()?;
        self.map.templates.push((self.rtl.origin(), string.text_range()));

        let after = node.optional(K::LabelRef);
        if after.is_none() && !operands.iter().any(|operand| matches!(operand, AsmArgument::Label(_))) {
            self.rtl.asm(&template, &operands, &clobbers, is_pure).at(node, &nodes)?;
            return Ok(Subject::Statement(self.rtl.origin()));
        }
        if is_pure {
            return Err(fault(node, "pure assembly cannot jump"));
        }
        let block = self.with_successor(after, node, |lowering, next| {
            lowering.rtl.asm_goto(&template, &operands, &clobbers, next).at(node, &nodes)
        });
        block.map(Subject::Exit)
    }

    fn asm_operand(&mut self, node: &SyntaxNode) -> Result<AsmArgument> {
        let detail = || node.tokens().nth(2).expect("the grammar requires a constraint");
        let child = node.first_child().expect("the grammar requires an operand");
        Ok(match node.token().text() {
            "goto" => AsmArgument::Label(self.label(&child)?),
            "mem" => AsmArgument::Memory { address: self.typed(&child, self.rtl.word())? },
            "in" => {
                AsmArgument::Input { constraint: text(&detail())?, value: self.expression(&child, None)? }
            }
            "tied" => {
                let output = literal::count(&detail(), u32::MAX.into())? as u32;
                AsmArgument::Tied { output, value: self.expression(&child, None)? }
            }
            word => AsmArgument::Output {
                constraint: text(&detail())?,
                cell: self.receiver(&child)?,
                early: word == "early_out",
            },
        })
    }
}
