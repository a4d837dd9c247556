//! Location descriptions in gimli's terms, and the symbols that they may name.

use elf::DwarfSection;
use gimli::write::{Expression, Location, LocationList, RelocationTarget, Writer};
use gimli::{DwOp, Register, constants as dw};
use rtl::unit::{Global, Name, SymbolKind};
use rustc_hash::FxHashMap;

use super::address;
use crate::description::{Operation, Whereabouts};

/// Where a variable or a label is.
pub enum Site {
    Nowhere,
    Always(Expression),
    List(LocationList),
    /// A label's offset.
    Code(u32),
}

/// What the unit defines. To name anything else would make the linker look for it.
pub struct Symbols<'a> {
    numbers: FxHashMap<&'a Name, usize>,
    is_thread_local: Vec<bool>,
}

impl<'a> Symbols<'a> {
    pub fn new(unit: &elf::Unit<'a>) -> Symbols<'a> {
        let globals = unit.globals.iter().map(|global| match global {
            Global::Data(header, _) => Some(header),
            _ => None,
        });
        let headers = unit.functions.iter().map(|function| Some(function.header)).chain(globals);
        let numbers = headers.clone().zip(0..).filter_map(|(header, number)| Some((&header?.name, number)));
        let kinds = headers.map(|header| header.map(|header| header.kind));
        Symbols {
            numbers: numbers.collect(),
            is_thread_local: kinds.map(|kind| kind == Some(SymbolKind::ThreadLocal)).collect(),
        }
    }

    /// Its number, and whether it is thread-local.
    pub fn find(&self, name: &Name) -> Option<(usize, bool)> {
        self.numbers.get(name).map(|&number| (number, self.is_thread_local[number]))
    }

    /// gimli relocates only the operand of `DW_OP_addr`, and a debugger would add the load address to that.
    pub fn mark_thread_offsets(&self, section: &mut DwarfSection) -> gimli::write::Result<()> {
        for relocation in &section.relocations {
            if matches!(relocation.target, RelocationTarget::Symbol(symbol) if self.is_thread_local[symbol]) {
                let constant = if relocation.size == 8 { dw::DW_OP_const8u } else { dw::DW_OP_const4u };
                section.bytes.write_u8_at(relocation.offset - 1, constant.0)?;
            }
        }
        Ok(())
    }
}

/// For a variable of the function with this symbol.
pub fn site(symbols: &Symbols, function: usize, whereabouts: &Whereabouts) -> Site {
    match whereabouts {
        Whereabouts::Always(operations) => {
            expression(symbols, operations).map_or(Site::Nowhere, Site::Always)
        }
        Whereabouts::Ranges(ranges) => {
            let mut list = Vec::with_capacity(ranges.len() + 1);
            list.push(Location::BaseAddress { address: address(function, 0) });
            for (range, operations) in ranges.iter().filter(|(range, _)| !range.is_empty()) {
                let (begin, end) = (range.start.into(), range.end.into());
                list.extend(expression(symbols, operations).map(|data| Location::OffsetPair {
                    begin,
                    end,
                    data,
                }));
            }
            if list.len() > 1 { Site::List(LocationList(list)) } else { Site::Nowhere }
        }
    }
}

fn expression(symbols: &Symbols, operations: &[Operation]) -> Option<Expression> {
    let mut expression = Expression::new();
    for operation in operations {
        match *operation {
            Operation::Register(number) => expression.op_reg(Register(number)),
            Operation::RegisterOffset(number, offset) => expression.op_breg(Register(number), offset),
            Operation::FrameOffset(offset) => expression.op_fbreg(offset),
            Operation::Address(ref name) => {
                let (symbol, _) = symbols.find(name).filter(|&(_, is_thread_local)| !is_thread_local)?;
                expression.op_addr(address(symbol, 0));
            }
            Operation::Constant(value @ 0..) => expression.op_constu(value as u64),
            Operation::Constant(value) => expression.op_consts(value),
            Operation::Plus(value) => expression.op_plus_uconst(value),
            Operation::Load(None) => expression.op_deref(),
            Operation::Load(Some(bytes)) => expression.op_deref_size(bytes),
            Operation::Arithmetic(code) => expression.op(DwOp(code)),
            Operation::StackValue => expression.op(dw::DW_OP_stack_value),
            Operation::ImplicitValue(ref bytes) => expression.op_implicit_value(bytes.clone()),
            Operation::Piece(bytes) => expression.op_piece(bytes.into()),
        }
    }
    (!operations.is_empty()).then_some(expression)
}
