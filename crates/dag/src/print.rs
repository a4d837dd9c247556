//! The DAG as text.

use std::fmt::{self, Display, Formatter};

use base::Block;
use rtl::{Cell, Condition, Extension, Function, Origin, Type};

use crate::{Area, Dag, Memory, Node, Op, PairOp, Reference, Site};

impl Dag {
    /// Its text, and the statement that each line came from.
    pub fn lines(&self, function: &Function) -> Vec<(String, Option<Origin>)> {
        let slots = self.slots.iter_enumerated();
        let slots =
            slots.map(|(slot, data)| format!("{slot}: {} bytes, align {}", data.bytes, data.align.bytes()));
        let mut lines = slots.map(|line| (line, None)).collect();
        let mut is_listed = vec![false; self.nodes.len()];
        for block in self.blocks.indices() {
            self.params(block)
                .iter()
                .chain(self.schedule(block))
                .for_each(|node| is_listed[node.index()] = true);
        }
        let mut handles: Vec<_> =
            self.cell_values(function).map(|handle| (handle.node, handle.cell)).collect();
        handles.sort_unstable();
        handles.dedup();
        let printer = Printer { dag: self, is_listed, handles };
        self.blocks.indices().for_each(|block| printer.block(&mut lines, block));
        lines
    }
}

struct Printer<'a> {
    dag: &'a Dag,
    is_listed: Vec<bool>,
    handles: Vec<(Node, Cell)>,
}

impl Printer<'_> {
    fn block(&self, lines: &mut Vec<(String, Option<Origin>)>, block: Block) {
        let dag = self.dag;
        let params: Vec<String> =
            dag.params(block).iter().map(|&param| format!("{param}: {}", dag[param].ty)).collect();
        let params = if params.is_empty() { String::new() } else { format!("({})", params.join(", ")) };
        let label =
            dag.blocks[block].source.map_or(String::new(), |source| format!(", debug_label rtl.{source}"));
        let frequency = dag.blocks[block].frequency.get();
        lines.push((format!("{block}{params}:  ; frequency {frequency:.3}{label}"), None));
        let mut previous = None;
        for &node in dag.schedule(block) {
            let origin = dag[node].origin;
            if previous.replace(origin) != Some(origin) {
                lines.push((format!("  source_location {origin}"), Some(origin)));
            }
            lines.push((fmt::from_fn(|f| self.node(f, block, node)).to_string(), Some(origin)));
        }
    }

    fn node(&self, f: &mut Formatter<'_>, block: Block, node: Node) -> fmt::Result {
        let (dag, data) = (self.dag, &self.dag[node]);
        let is_exit = node == dag.blocks[block].exit;
        match data.ty {
            Type::NOTHING if is_exit && !matches!(data.op, Op::Site(_) | Op::Invoke(..) | Op::Asm(_)) => {
                write!(f, "    ")?;
            }
            Type::NOTHING => write!(f, "    {node} = ")?,
            ty => write!(f, "    {node}: {ty} = ")?,
        }
        self.expression(f, node)?;
        if data.chain != Node::START && !is_exit {
            match dag[data.chain].op {
                Op::Param => write!(f, "  after {}", dag[data.chain].block)?,
                _ => write!(f, "  after {}", data.chain)?,
            }
        }
        if is_exit {
            self.successors(f, block)?;
        }
        let handles = &self.handles[self.handles.partition_point(|&(other, _)| other < node)..];
        for (_, cell) in handles.iter().take_while(|&&(other, _)| other == node) {
            write!(f, "  handle {cell}")?;
        }
        Ok(())
    }

    fn successors(&self, f: &mut Formatter<'_>, block: Block) -> fmt::Result {
        match self.dag.successors(block) {
            [only] => write!(f, " -> {}", only.target),
            edges => edges.iter().enumerate().try_for_each(|(position, edge)| {
                let separator = if position == 0 { " ->" } else { "," };
                write!(f, "{separator} {} {:.0}%", edge.target, edge.probability.get() * 100.0)
            }),
        }
    }

    fn expression(&self, f: &mut Formatter<'_>, node: Node) -> fmt::Result {
        f.write_str(&self.dag.label(node))?;
        let leaf = self.dag.leaf(node);
        leaf.iter().try_for_each(|leaf| write!(f, " {leaf}"))?;
        for (position, &operand) in self.dag.operands(node).iter().enumerate() {
            f.write_str(if position == 0 && leaf.is_none() { " " } else { ", " })?;
            match self.dag[operand].op {
                _ if self.is_listed[operand.index()] => write!(f, "{operand}")?,
                Op::Constant(value) => write!(f, "{value}")?,
                _ => {
                    f.write_str("(")?;
                    self.expression(f, operand)?;
                    f.write_str(")")?;
                }
            }
        }
        Ok(())
    }
}

/// An operand so small that it is stored inside its user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leaf {
    ValueType(Type),
    ConditionCode(Condition),
    Register(&'static str),
}

impl Display for Leaf {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Leaf::ValueType(ty) => write!(f, "type:{ty}"),
            Leaf::ConditionCode(condition) => write!(f, "cc:{}", condition.name()),
            Leaf::Register(name) => write!(f, "reg:{name}"),
        }
    }
}

impl Dag {
    pub fn leaf(&self, node: Node) -> Option<Leaf> {
        use Op::*;
        Some(match self[node].op {
            Compare(condition) => Leaf::ConditionCode(condition),
            CompareLow(condition) | ComparePair(condition) => Leaf::ConditionCode(Condition::Int(condition)),
            ExtendIn(_, bits) | Assert(_, bits) => Leaf::ValueType(Type::int(bits.into())),
            CopyFromRegister(number)
            | CopyToRegister(number)
            | ReadRegister(number)
            | WriteRegister(number) => Leaf::Register(&self.register_names[usize::from(number)]),
            _ => return None,
        })
    }

    /// A node's operation, without its leaf and its operands.
    pub fn label(&self, node: Node) -> String {
        let address = |name, reference, offset: i32| match offset {
            0 => format!("{name}[{}]", self.reference_label(reference)),
            _ => format!("{name}[{}{offset:+}]", self.reference_label(reference)),
        };
        match self[node].op {
            Op::Constant(value) => format!("constant[{value}]"),
            Op::TargetConstant(value) => format!("target_constant[{value}]"),
            Op::Frame(Area::Pointer) => "frame[pointer]".into(),
            Op::FloatConstant(bits) => format!("float_constant[{bits:#x}]"),
            Op::LoadConstant(bits) => format!("load_constant[{bits:#x}]"),
            Op::Address(reference, offset) => address("address", reference, offset),
            Op::TargetAddress(reference, offset) => address("target_address", reference, offset),
            Op::AddressHigh(reference, offset) => address("address_high", reference, offset),
            Op::AddressLow(reference, offset) => address("address_low", reference, offset),
            Op::GlobalEntry(reference) => address("global_entry", reference, 0),
            Op::ThreadLocal(symbol, model) => format!("thread_local[{symbol}, {}]", model.name()),
            Op::Frame(Area::Slot(slot)) => format!("frame[{slot}]"),
            Op::Frame(Area::Incoming(offset)) => format!("frame[incoming+{offset}]"),
            Op::Frame(Area::Outgoing(offset)) => format!("frame[outgoing+{offset}]"),
            Op::Unary(op) => op.name().into(),
            Op::Binary(op, _) => op.name().into(),
            Op::Convert(conversion) => conversion.name().into(),
            Op::ShiftLow(extension) => format!("shift_low[{}]", extension_name(extension)),
            Op::ExtendIn(extension, _) => format!("{}_in", extension_name(extension)),
            Op::Assert(extension, _) => format!("assert_{}", extension_name(extension)),
            Op::Pair(PairOp::Multiply(extension)) => format!("multiply_pair[{}]", extension_name(extension)),
            Op::Pair(op) => format!("{}_pair", variant_name(op)),
            Op::Result(position) => format!("result[{position}]"),
            Op::ExtractElement(lane) => format!("extract_element[{lane}]"),
            Op::InsertElement(lane) => format!("insert_element[{lane}]"),
            Op::Load(memory) => memory_label("load", memory),
            Op::LoadInvariant(memory) => memory_label("load_invariant", memory),
            Op::Store(memory) => memory_label("store", memory),
            Op::Site(site) if matches!(self.sites[site], Site::Asm { .. }) => "asm".into(),
            Op::Site(_) => "call".into(),
            Op::Switch(cases) => format!("switch{:?}", &self.cases[cases]),
            Op::JumpTable(table) => format!("jump_table{:?}", self.jump_tables[table as usize]),
            Op::Primitive(primitive) => variant_name(primitive),
            op => variant_name(op),
        }
    }

    fn reference_label(&self, reference: Reference) -> String {
        match reference {
            Reference::Symbol(symbol) => symbol.to_string(),
            Reference::External(index) => format!("{:?}", self.externals[index as usize]),
            Reference::Pool => "constant_pool".into(),
            Reference::String(bytes) => format!("string{}", bytes.range().start),
            Reference::Table(index) => format!("table{index}"),
            Reference::Label(block) => format!("label{}", block.index()),
        }
    }
}

fn extension_name(extension: Extension) -> &'static str {
    match extension {
        Extension::Sign => "sext",
        Extension::Zero => "zext",
    }
}

fn memory_label(name: &str, memory: Memory) -> String {
    let volatile = if memory.access.is_plain() { "" } else { "ordered_" };
    match (memory.bytes, memory.extension) {
        (0, _) => format!("{volatile}{name}"),
        (bytes, _) if memory.is_swapped => format!("{volatile}{name}[{bytes}, swapped]"),
        (bytes, Extension::Zero) => format!("{volatile}{name}[{bytes}]"),
        (bytes, Extension::Sign) => format!("{volatile}{name}[{bytes}, sext]"),
    }
}

/// An enum variant's name in snake case.
fn variant_name(variant: impl fmt::Debug) -> String {
    let mut name = String::new();
    for letter in format!("{variant:?}").chars().take_while(char::is_ascii_alphabetic) {
        if letter.is_ascii_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}
