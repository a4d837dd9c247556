//! Calls. A [`Request`] lists legal scalars, and the convention gives them their places. The results are read
//! apart from the call itself, since those of one that may unwind arrive in another block.

use base::Block;
use rtl::{Access, Align, CallId, Extension, LandingId, Param, Passing, Tail, Type};
use smallvec::smallvec;

use super::convention::{Params, Scalars, held};
use super::{Legalizer, Parts, Scalar};
use crate::{Area, Carriage, Node, Op, Placement, Reference, Side, Site};

/// The raw values that a site defines.
pub(super) enum Outcome {
    Call(Box<Returned>),
    Asm(Vec<Parts>),
}

pub(super) struct Returned {
    params: Params,
    way: Way,
    registers: Parts,
    exception: Parts,
    /// What became of [`Request::carried`].
    carried: Parts,
}

/// How results come back.
enum Way {
    Registers(Placement),
    Memory(Node),
}

/// A call whose operands are legal scalars.
pub(super) struct Request {
    pub callee: Node,
    pub params: Params,
    pub arguments: Scalars,
    pub fixed: usize,
    pub results: Params,
    pub returns_twice: bool,
    pub source: Option<CallId>,
    /// Words that are in these registers during the call, which may change them.
    pub carried: Vec<(u8, Node)>,
}

impl Legalizer<'_> {
    pub(super) fn copy_call(&mut self, node: Node, call: CallId) {
        let returned = self.ordinary_call(node, call, None);
        let mut values = self.returned_values(&returned);
        values.extend(returned.carried.iter().map(|&word| Scalar::one(self.word_bits, word)));
        let old = self.old;
        let is_result =
            |&next: &Node| matches!(old.nodes.get(next), Some(data) if matches!(data.op, Op::Result(_)));
        self.define_all((1..).map(|offset: usize| node + offset).take_while(is_result), &values);
    }

    pub(super) fn copy_invoke(&mut self, block: Block, node: Node, call: CallId, landing: LandingId) {
        let returned = self.ordinary_call(node, call, Some((block, landing)));
        self.outcomes.insert(node, Outcome::Call(Box::new(returned)));
    }

    fn ordinary_call(&mut self, node: Node, call: CallId, unwinding: Option<(Block, LandingId)>) -> Returned {
        if self.function.calls[call].tail == Tail::Required {
            self.refuse("a required tail call's results must be returned at once, and as they are");
        }
        let request = self.request(node, call);
        self.call(request, unwinding)
    }

    /// Defines the values that `from`'s exit gives to one of its successors.
    pub(super) fn receive_outcome(&mut self, from: Block, block: Block) {
        let (old, exit) = (self.old, self.old.blocks[from].exit);
        let Some(outcome) = self.outcomes.remove(&exit) else { return };
        self.out.origin = old[exit].origin;
        let results =
            old.schedule(block).iter().copied().filter(|&node| matches!(old[node].op, Op::Result(_)));
        match &outcome {
            Outcome::Asm(outputs) => {
                results.zip(outputs).for_each(|(node, parts)| self.define_output(node, parts))
            }
            Outcome::Call(returned) if old.successors(from)[0].target == block => {
                let values = self.returned_values(returned);
                self.define_all(results, &values);
            }
            Outcome::Call(returned) => {
                results.zip(&returned.exception).for_each(|(node, &part)| self.define(node, &[part]))
            }
        }
        self.outcomes.insert(exit, outcome);
    }

    pub(super) fn request(&mut self, node: Node, id: CallId) -> Request {
        let call = &self.function.calls[id];
        let (operands, further) = self.old.operands(node).split_at(1 + call.arguments.len());
        let params = &self.function.params[call.signature.params];
        let callee = match self.old[operands[0]].op {
            Op::Address(reference @ Reference::Symbol(symbol), 0)
                if self.function.symbols[symbol].tls.is_none() =>
            {
                self.out.pure(Op::TargetAddress(reference, 0), self.machine.word, &[])
            }
            _ => self.word(operands[0]),
        };
        let (mut results, mut carried) =
            (self.scalar_params(&self.function.params[call.signature.results]), Vec::new());
        for each in self.machine.homes.carried_by(id) {
            match each.way {
                Carriage::Result(_) => {
                    results.extend(self.scalar_params(&[Param::plain(self.function.cells.ty(each.cell))]))
                }
                Carriage::Register(number) => carried.push((number, self.word(further[carried.len()]))),
                Carriage::Slot(_) | Carriage::Saved => {}
            }
        }
        let scalars = self.scalar_params(params);
        let named = call.signature.fixed.map(|fixed| &params[..fixed as usize]);
        Request {
            callee,
            fixed: named.map_or(scalars.len(), |named| self.scalar_params(named).len()),
            params: scalars,
            arguments: self.scalars(&operands[1..]),
            results,
            returns_twice: call.returns_twice,
            source: Some(id),
            carried,
        }
    }

    pub(super) fn copy_objects(&mut self, request: &mut Request) {
        for (param, argument) in request.params.iter().zip(&mut request.arguments) {
            if let Passing::Copied { bytes, align } = param.passing {
                let copy = self.temporary(bytes.into(), align);
                self.copy_object(copy, argument.low(), param.passing);
                argument.parts[0] = copy;
            }
        }
    }

    pub(super) fn copy_object(&mut self, to: Node, from: Node, passing: Passing) {
        if let Passing::Copied { bytes, align } = passing {
            let bytes = self.out.constant(bytes.into());
            self.copy_memory([to, from, bytes], [Access::aligned(align); 2], false, false);
        }
    }

    fn pass_references(&mut self, request: &mut Request) {
        let align = Align::of(self.machine.stack_align);
        for (param, argument) in request.params.iter_mut().zip(&mut request.arguments) {
            if let Some(referring) = self.referring(*param) {
                let copy = self.temporary(param.ty.bytes().into(), align);
                self.store(copy, held(*param).ty, &argument.parts, Access::aligned(align));
                (*param, *argument) = (referring, Scalar::one(self.word_bits, copy));
            }
        }
    }

    /// Results that fit no registers get room in this frame.
    fn prepare_results(&mut self, request: &mut Request) -> Way {
        if let Some(placement) = self.machine.convention.results(&request.results, Side::Caller) {
            return Way::Registers(placement);
        }
        let (_, bytes) = self.result_layout(&request.results);
        let address = self.temporary(bytes, Align::of(self.machine.stack_align));
        self.pass_result_address(request, address);
        Way::Memory(address)
    }

    pub(super) fn pass_result_address(&self, request: &mut Request, address: Node) {
        let (param, argument) = self.result_argument(address, self.result_layout(&request.results).1 as u32);
        request.params.insert(0, param);
        request.arguments.insert(0, argument);
        request.fixed += 1;
    }

    pub(super) fn placement(&self, request: &Request, side: Side) -> Placement {
        self.machine.convention.arguments(&request.params, request.fixed, side)
    }

    /// With a landing, the call ends the copy of that old block.
    pub(super) fn call(&mut self, mut request: Request, unwinding: Option<(Block, LandingId)>) -> Returned {
        let (convention, word) = (self.machine.convention, self.machine.word);
        self.copy_objects(&mut request);
        self.pass_references(&mut request);
        let way = self.prepare_results(&mut request);
        let placement = self.placement(&request, Side::Caller);
        self.out.dag.outgoing_bytes = self.out.dag.outgoing_bytes.max(placement.bytes);
        let mut operands: Parts = smallvec![request.callee];
        self.send(&request.params, &request.arguments, &placement, Area::Outgoing, &mut operands);
        self.send_in_registers(&request.carried, &mut operands);

        let op = Op::Site(self.out.dag.sites.next_idx());
        let (node, exception) = match unwinding {
            None => (self.out.effect(op, Type::NOTHING, &operands), Parts::new()),
            Some((block, _)) => {
                let node = self.exit_like(block, op, &operands);
                let read = |number| self.out.unique(Op::CopyFromRegister(number), word, &[node]);
                (node, convention.exception_registers().map(read)[..].into())
            }
        };
        let registers = match &way {
            Way::Registers(placement) => self.registers_from(node, placement),
            Way::Memory(_) => Parts::new(),
        };
        let read = |&(number, _): &(u8, Node)| self.out.unique(Op::CopyFromRegister(number), word, &[node]);
        let carried: Parts = request.carried.iter().map(read).collect();
        let results =
            self.out.dag.node_lists.list(registers.iter().chain(&exception).chain(&carried).copied());
        let Request { returns_twice, source, .. } = request;
        self.out.dag.sites.push(Site::Call {
            results,
            landing: unwinding.map(|(_, landing)| landing),
            returns_twice,
            result_bytes: placement.result_bytes,
            source,
        });
        Returned { params: request.results, way, registers, exception, carried }
    }

    pub(super) fn returned_values(&mut self, returned: &Returned) -> Scalars {
        match &returned.way {
            Way::Registers(placement) => self.receive(&returned.params, placement, &returned.registers),
            Way::Memory(address) => {
                let offsets = self.result_layout(&returned.params).0;
                let values = returned.params.iter().copied().map(held).zip(offsets).map(|(param, offset)| {
                    let (address, access) = self.result_place(*address, offset, param.ty);
                    Scalar {
                        bits: param.ty.bits(),
                        parts: self.load(address, param.ty, access, Extension::Zero),
                    }
                });
                values.collect()
            }
        }
    }
}
