//! Calls, returns and the function's own parameters.

use base::Block;
use rtl::{Access, Align, CallId, Extension, LandingId, Param, Passing, Primitive, Tail, Type};
use smallvec::smallvec;

use super::convention::{Params, Scalars, held};
use super::{Legalizer, Parts, Scalar};
use crate::{Area, Carriage, Node, Op, Placement, Reference, Side, Site};

/// What the function's entry leaves for its exits.
#[derive(Default)]
pub(super) struct Entry {
    /// The size of the named parameters' slots.
    pub named_bytes: u32,
    /// Whether a tail call may overwrite the incoming arguments.
    pub rewrites_arguments: bool,
    /// Where a result in memory goes.
    result_address: Option<Node>,
    /// The registers that may hold variadic arguments, which a required tail call passes on.
    forwarded: Vec<(u8, Node)>,
}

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

enum Way {
    Registers(Placement),
    Memory(Node),
}

/// A call whose operands are legal scalars.
struct Request {
    callee: Node,
    params: Params,
    arguments: Scalars,
    fixed: usize,
    results: Params,
    returns_twice: bool,
    source: Option<CallId>,
    /// Words that are in these registers during the call, which may change them.
    carried: Vec<(u8, Node)>,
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
        self.define_all(following(Node::START, function.param_cells.len()), &values);
    }

    fn receive_variadic_registers(&mut self, copies: &mut Parts) {
        let word = self.machine.word;
        let reads_them =
            self.old.nodes.iter().any(|data| data.op == Op::Primitive(Primitive::VariadicArguments));
        for (number, offset) in self.machine.convention.variadic_registers(self.entry.named_bytes) {
            let copy = self.out.unique(Op::CopyFromRegister(number), word, &[Node::START]);
            copies.push(copy);
            self.entry.forwarded.push((number, copy));
            if reads_them {
                let address = self.out.pure(Op::Frame(Area::Incoming(offset)), word, &[]);
                self.store_chunk(
                    address,
                    copy,
                    word.bytes(),
                    Access::aligned(Align::of(word.bytes().into())),
                );
            }
        }
    }

    /// What travels in place of a parameter that is passed by reference.
    fn referring(&self, param: Param) -> Option<Param> {
        self.machine.convention.passes_by_reference(param.ty).then(|| Param::plain(self.machine.word))
    }

    pub(super) fn load_referred(&mut self, address: Node, ty: Type) -> Scalar {
        let access = Access::aligned(Align::of(self.machine.word.bytes().into()));
        Scalar { bits: ty.bits(), parts: self.load(address, ty, access, Extension::Zero) }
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

    fn own_results(&self) -> Params {
        self.scalar_params(&self.function.params[self.function.signature.results])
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

    fn result_place(&mut self, address: Node, offset: u64, ty: Type) -> (Node, Access) {
        let align = Align::of(ty.bytes().next_power_of_two().min(self.machine.word.bytes()).into());
        (self.offset_address(address, offset), Access::aligned(align))
    }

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
        let mut request = self.request(node, call);
        self.copy_objects(&mut request);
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

    /// A jump where the callee needs nothing of this frame; otherwise a call and a return.
    pub(super) fn copy_return_call(&mut self, node: Node, call: CallId) {
        let (convention, is_required) =
            (self.machine.convention, self.function.calls[call].tail == Tail::Required);
        let mut request = self.request(node, call);
        let in_memory = convention.results(&request.results, Side::Callee).is_none();
        let placement = convention.arguments(&request.params, request.fixed, Side::Callee);
        let has_references = request.params.iter().any(|&param| self.referring(param).is_some());
        let needs_frame = in_memory
            || has_references
            || self.out.dag.result_bytes.is_some()
            || !self.has_slots_for(&placement)
            || placement.pieces.iter().any(|piece| matches!(piece.place, crate::Place::Stack { .. }))
            || request.params.iter().any(|param| matches!(param.passing, Passing::Copied { .. }));
        if needs_frame && !is_required {
            self.copy_objects(&mut request);
            let returned = self.call(request, None);
            let values = self.returned_values(&returned);
            return self.return_values(&values);
        }

        if has_references {
            self.refuse("a required tail call cannot pass a value that this target passes by reference");
        }
        self.reuse_own_objects(&mut request);
        if let Some(address) = self.entry.result_address.filter(|_| in_memory) {
            self.pass_result_address(&mut request, address);
        }
        let placement = convention.arguments(&request.params, request.fixed, Side::Callee);
        if placement.result_bytes.is_some() != self.out.dag.result_bytes.is_some() {
            self.refuse("a required tail call must return a structure exactly if its caller does");
        }
        if !self.has_slots_for(&placement) {
            self.refuse("a required tail call's arguments must fit the slots of its caller's parameters");
        }
        let mut operands: Parts = smallvec![request.callee];
        self.send(&request.params, &request.arguments, &placement, Area::Incoming, &mut operands);
        if is_required {
            for (number, value) in self.entry.forwarded.clone() {
                operands.push(self.out.unique(Op::CopyToRegister(number), self.machine.word, &[value]));
            }
        }
        let site = self.out.dag.sites.push(Site::Call {
            results: base::List::EMPTY,
            landing: None,
            returns_twice: false,
            result_bytes: None,
            source: Some(call),
        });
        self.out.exit(Op::TailCall(site), &operands, &[]);
    }

    /// Whether this function's caller made room for such arguments. A callee may store even those that arrive in
    /// registers to their slots, and the slots of the integer registers are always there.
    fn has_slots_for(&self, arguments: &Placement) -> bool {
        let named = self.entry.named_bytes;
        let reaches = |&(_, offset): &(u8, u32)| arguments.bytes <= offset + self.machine.word.bytes();
        arguments.bytes <= named || self.machine.convention.variadic_registers(named).iter().any(reaches)
    }

    /// A tail call's frame is gone, so its copies go where this function's own copies are.
    fn reuse_own_objects(&mut self, request: &mut Request) {
        let copies: Vec<usize> = (0..request.params.len())
            .filter(|&index| matches!(request.params[index].passing, Passing::Copied { .. }))
            .collect();
        if copies.is_empty() {
            return;
        }
        self.copy_objects(request);
        let own = self.scalars(&following(Node::START, self.function.param_cells.len()).collect::<Vec<_>>());
        for index in copies {
            match own.get(index) {
                Some(home) => {
                    self.copy_object(
                        home.low(),
                        request.arguments[index].low(),
                        request.params[index].passing,
                    );
                    request.arguments[index] = home.clone();
                }
                None => self.refuse("a required tail call must have its caller's parameters"),
            }
        }
    }

    /// Calls a run-time routine. With no result type, the scalar that it returns has no parts.
    pub(super) fn call_routine(
        &mut self,
        name: &str,
        arguments: &[(Param, Scalar)],
        result: Option<Type>,
    ) -> Scalar {
        let routine = self.external(name);
        let request = Request {
            callee: self.out.pure(Op::TargetAddress(routine, 0), self.machine.word, &[]),
            params: arguments.iter().map(|(param, _)| *param).collect(),
            arguments: arguments.iter().map(|(_, value)| value.clone()).collect(),
            fixed: arguments.len(),
            results: result.into_iter().map(Param::plain).collect(),
            returns_twice: false,
            source: None,
            carried: Vec::new(),
        };
        // The program does not see this call, so it must leave the pinned cells alone.
        let pinned = &self.machine.homes.volatile;
        let saved: Parts =
            pinned.iter().map(|&(number, ty)| self.out.unique(Op::ReadRegister(number), ty, &[])).collect();
        let returned = self.call(request, None);
        for (&(number, _), value) in pinned.iter().zip(saved) {
            self.out.effect(Op::WriteRegister(number), Type::NOTHING, &[value]);
        }
        self.returned_values(&returned).pop().unwrap_or(Scalar { bits: 0, parts: Parts::new() })
    }

    pub(super) fn word_argument(&self, word: Node) -> (Param, Scalar) {
        (Param::plain(self.machine.word), Scalar::one(self.word_bits, word))
    }

    pub(super) fn result_argument(&self, address: Node, bytes: u32) -> (Param, Scalar) {
        let (param, argument) = self.word_argument(address);
        (Param { passing: Passing::ResultAddress { bytes }, ..param }, argument)
    }

    fn request(&mut self, node: Node, id: CallId) -> Request {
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
        Request {
            callee,
            fixed: call
                .signature
                .fixed
                .map_or(scalars.len(), |fixed| self.scalar_params(&params[..fixed as usize]).len()),
            params: scalars,
            arguments: self.scalars(&operands[1..]),
            results,
            returns_twice: call.returns_twice,
            source: Some(id),
            carried,
        }
    }

    fn copy_objects(&mut self, request: &mut Request) {
        for (param, argument) in request.params.iter().zip(&mut request.arguments) {
            if let Passing::Copied { bytes, align } = param.passing {
                let copy = self.temporary(bytes.into(), align);
                self.copy_object(copy, argument.low(), param.passing);
                argument.parts[0] = copy;
            }
        }
    }

    fn copy_object(&mut self, to: Node, from: Node, passing: Passing) {
        if let Passing::Copied { bytes, align } = passing {
            let bytes = self.out.constant(bytes.into());
            self.copy_memory([to, from, bytes], [Access::aligned(align); 2], false, false);
        }
    }

    fn pass_result_address(&self, request: &mut Request, address: Node) {
        let (param, argument) = self.result_argument(address, self.result_layout(&request.results).1 as u32);
        request.params.insert(0, param);
        request.arguments.insert(0, argument);
        request.fixed += 1;
    }

    /// With a landing, the call ends the copy of that old block.
    fn call(&mut self, mut request: Request, unwinding: Option<(Block, LandingId)>) -> Returned {
        let convention = self.machine.convention;
        self.pass_references(&mut request);
        let way =
            convention.results(&request.results, Side::Caller).map(Way::Registers).unwrap_or_else(|| {
                let address = self
                    .temporary(self.result_layout(&request.results).1, Align::of(self.machine.stack_align));
                self.pass_result_address(&mut request, address);
                Way::Memory(address)
            });
        let placement = convention.arguments(&request.params, request.fixed, Side::Caller);
        self.out.dag.outgoing_bytes = self.out.dag.outgoing_bytes.max(placement.bytes);
        let mut operands: Parts = smallvec![request.callee];
        self.send(&request.params, &request.arguments, &placement, Area::Outgoing, &mut operands);
        let word = self.machine.word;
        operands.extend(
            request
                .carried
                .iter()
                .map(|&(number, value)| self.out.unique(Op::CopyToRegister(number), word, &[value])),
        );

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

    fn returned_values(&mut self, returned: &Returned) -> Scalars {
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

/// The [`Op::Result`] nodes of an old node that does not end its block: they are numbered right after it.
pub(super) fn following(node: Node, count: usize) -> impl Iterator<Item = Node> {
    (1..=count).map(move |offset| node + offset)
}
