//! Calls. A [`Request`] lists legal scalars, and the convention gives them their places. The results are read
//! apart from the call itself, since those of one that may unwind arrive in another block.

use base::Block;
use rtl::{Access, Align, CallId, Extension, LandingId, Param, Passing, Tail, Type, Value};
use smallvec::smallvec;

use super::convention::{Params, Scalars, held};
use super::{Legalizer, Parts, Scalar};
use crate::analysis::EdgeId;
use crate::{Area, Carriage, Memory, Node, Op, Placement, Reference, Side, Site};

/// The raw values that a site defines.
pub(super) enum Outcome {
    Call(CallId, Box<Returned>),
    Asm(Vec<(Type, Parts)>),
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
    pub(super) fn copy_call(&mut self, value: Value, call: CallId) {
        let request = self.ordinary_request(value, call);
        self.store_roots(value, call);
        let saved = self.machine.homes.carried_by(call).iter().filter(|each| each.way == Carriage::Saved);
        let saved: Vec<_> = saved.map(|each| (each.cell, self.read_pinned(each.cell))).collect();
        let returned = self.call(request, None);
        self.receive_results(call, &returned);
        self.receive_roots(call, &returned);
        saved.into_iter().for_each(|(cell, node)| self.write_pinned(cell, node));
    }

    pub(super) fn copy_invoke(&mut self, block: Block, value: Value, call: CallId, landing: LandingId) {
        let request = self.ordinary_request(value, call);
        self.store_roots(value, call);
        let returned = self.call(request, Some((block, landing)));
        self.outcomes.insert(block, Outcome::Call(call, Box::new(returned)));
    }

    /// The last roots, which have no register.
    fn store_roots(&mut self, value: Value, call: CallId) {
        let (slots, roots) = (self.root_slots(call), self.function.call_operands(value).1);
        for (&root, address) in roots[roots.len() - slots.len()..].iter().zip(slots) {
            let store = [address, self.word(root)];
            self.out.effect(Op::Store(self.root_memory()), Type::NOTHING, &store);
        }
    }

    /// Appends the roots to the results.
    fn receive_roots(&mut self, call: CallId, returned: &Returned) {
        self.results.extend(returned.carried.iter().map(|&root| self.handles.nodes.list([root])));
        for address in self.root_slots(call) {
            let root = self.out.load(self.root_memory(), self.machine.word, address);
            self.results.push(self.handles.nodes.list([root]));
        }
    }

    fn root_slots(&mut self, call: CallId) -> Parts {
        let addresses = self.machine.homes.carried_by(call).iter().filter_map(|each| match each.way {
            Carriage::Slot(slot) => Some(self.out.pure(Op::Frame(Area::Slot(slot)), self.machine.word, &[])),
            _ => None,
        });
        addresses.collect()
    }

    fn root_memory(&self) -> Memory {
        let bytes = self.machine.word.bytes();
        Memory::new(Access::natural(bytes), bytes)
    }

    fn ordinary_request(&mut self, value: Value, call: CallId) -> Request {
        if self.function.calls[call].tail == Tail::Required {
            self.refuse("a required tail call's results must be returned at once, and as they are");
        }
        self.request(value, call)
    }

    /// Takes the values that an exit gives along one of its edges.
    pub(super) fn receive_outcome(&mut self, edge: EdgeId) {
        let Some(outcome) = self.outcomes.remove(&edge.from) else { return };
        match &outcome {
            Outcome::Asm(outputs) => self.receive_outputs(outputs),
            Outcome::Call(call, returned) if edge.position == 0 => self.receive_results(*call, returned),
            Outcome::Call(_, returned) => {
                self.results =
                    returned.exception.iter().map(|&word| self.handles.nodes.list([word])).collect();
            }
        }
        if let Outcome::Call(call, returned) = &outcome {
            self.receive_roots(*call, returned);
        }
        self.outcomes.insert(edge.from, outcome);
    }

    fn receive_results(&mut self, call: CallId, returned: &Returned) {
        let (function, scalars) = (self.function, self.returned_values(returned));
        let declared = function.params[function.calls[call].signature.results].iter().map(|result| result.ty);
        let further =
            self.machine.homes.carried_by(call).iter().filter(|it| matches!(it.way, Carriage::Result(_)));
        self.results = self.values_of(declared.chain(further.map(|it| function.cells.ty(it.cell))), &scalars);
    }

    pub(super) fn request(&mut self, value: Value, id: CallId) -> Request {
        let call = &self.function.calls[id];
        let (operands, further) = self.function.operands(value).split_at(1 + call.signature.params.len());
        let params = &self.function.params[call.signature.params];
        let callee = match self.function[operands[0]].op {
            rtl::Op::Symbol(symbol, 0) if self.function.symbols[symbol].tls.is_none() => {
                self.out.pure(Op::TargetAddress(Reference::Symbol(symbol), 0), self.machine.word, &[])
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

    /// With a landing, the call ends the copy of that RTL block.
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
