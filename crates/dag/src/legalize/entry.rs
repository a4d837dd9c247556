//! The function's own parameters and results.

use base::Block;
use rtl::{Access, Param, Passing, Primitive, Tail};

use super::convention::{Params, held};
use super::{Legalizer, Parts, Scalar};
use crate::{Area, Node, Op, Side};

/// What the function's entry leaves for its exits.
#[derive(Default)]
pub(super) struct Entry {
    /// The size of the named parameters' slots.
    pub named_bytes: u32,
    /// Whether a tail call may overwrite the incoming arguments.
    pub rewrites_arguments: bool,
    /// Where a result in memory goes.
    pub result_address: Option<Node>,
    /// The registers that may hold variadic arguments, which a required tail call passes on.
    pub forwarded: Vec<(u8, Node)>,
}

impl Legalizer<'_> {
    pub(super) fn receive_parameters(&mut self) {
        let (function, convention, word) = (self.function, self.machine.convention, self.machine.word);
        let in_memory = convention.results(&self.own_results(), Side::Callee).is_none();
        let declared = self.scalar_params(&function.params[function.signature.params]);
        let mut params: Params =
            declared.iter().map(|&param| self.referring(param).unwrap_or(param)).collect();
        if in_memory {
            let bytes = self.result_layout(&self.own_results()).1 as u32;
            params.insert(0, Param { passing: Passing::ResultAddress { bytes }, ..Param::plain(word) });
        }
        let placement = convention.arguments(&params, params.len(), Side::Callee);
        self.entry.named_bytes = placement.bytes;
        self.out.dag.result_bytes = placement.result_bytes;
        self.entry.rewrites_arguments = function.calls.iter().any(|call| call.tail == Tail::Required);

        let mut copies = self.registers_from(Node::START, &placement);
        if function.signature.fixed.is_some() {
            self.receive_variadic_registers(&mut copies);
        }
        let mut values = self.receive(&params, &placement, &copies);
        let result = params.iter().position(|param| matches!(param.passing, Passing::ResultAddress { .. }));
        self.entry.result_address = result.map(|position| values[position].low());
        values.drain(..usize::from(in_memory));
        for (&param, value) in declared.iter().zip(&mut values) {
            if self.referring(param).is_some() {
                *value = self.load_referred(value.low(), held(param).ty);
            }
        }
        let own = function.block_params(Block::ENTRY);
        let parts = self.values_of(own.iter().map(|&param| function[param].ty), &values);
        own.iter().zip(parts).for_each(|(&param, parts)| self.handles.lists[param] = parts);
    }

    fn receive_variadic_registers(&mut self, copies: &mut Parts) {
        let word = self.machine.word;
        let reads_them = self
            .function
            .values
            .iter()
            .any(|data| data.op == rtl::Op::Primitive(Primitive::VariadicArguments));
        for (number, offset) in self.machine.convention.variadic_registers(self.entry.named_bytes) {
            let copy = self.out.unique(Op::CopyFromRegister(number), word, &[Node::START]);
            copies.push(copy);
            self.entry.forwarded.push((number, copy));
            if reads_them {
                let address = self.out.pure(Op::Frame(Area::Incoming(offset)), word, &[]);
                self.store_chunk(address, copy, word.bytes(), Access::natural(word.bytes()));
            }
        }
    }

    pub(super) fn return_values(&mut self, values: &[Scalar]) {
        let (params, mut copies) = (self.own_results(), Parts::new());
        if let Some(placement) = self.machine.convention.results(&params, Side::Callee) {
            self.send(&params, values, &placement, Area::Incoming, &mut copies);
        } else if let Some(address) = self.entry.result_address {
            let offsets = self.result_layout(&params).0;
            for ((param, value), offset) in params.iter().copied().map(held).zip(values).zip(offsets) {
                let (address, access) = self.result_place(address, offset, param.ty);
                self.store(address, param.ty, &value.parts, access);
            }
        }
        if let Some(address) = self.entry.result_address
            && self.out.dag.result_bytes.is_some()
            && copies.is_empty()
        {
            let (param, value) = self.word_argument(address);
            let placement = self.machine.convention.results(&[param], Side::Callee).expect("a word fits");
            self.send(&[param], &[value], &placement, Area::Incoming, &mut copies);
        }
        self.out.exit(Op::Return, &copies, &[]);
    }

    fn own_results(&self) -> Params {
        self.scalar_params(&self.function.params[self.function.signature.results])
    }
}
