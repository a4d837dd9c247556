//! Calls that only a return follows. One becomes a jump if the callee needs nothing of this frame.

use base::{Block, List};
use rtl::{CallId, Passing, Tail, Value};
use smallvec::smallvec;

use super::call::Request;
use super::{Legalizer, Parts};
use crate::{Area, Node, Op, Place, Placement, Side, Site};

impl Legalizer<'_> {
    pub(super) fn copy_tail_call(&mut self, value: Value, call: CallId) {
        let mut request = self.request(value, call);
        if self.function.calls[call].tail == Tail::Required {
            let placement = self.do_without_frame(&mut request);
            let forwarded = self.entry.forwarded.clone();
            return self.jump_to_callee(&request, &placement, &forwarded);
        }
        let placement = self.placement(&request, Side::Callee);
        if !self.needs_frame(&request, &placement) {
            return self.jump_to_callee(&request, &placement, &[]);
        }
        let returned = self.call(request, None);
        let values = self.returned_values(&returned);
        self.return_values(&values);
    }

    fn needs_frame(&self, request: &Request, placement: &Placement) -> bool {
        self.returns_in_memory(request)
            || self.passes_references(request)
            || self.out.dag.result_bytes.is_some()
            || !self.has_slots_for(placement)
            || placement.pieces.iter().any(|piece| matches!(piece.place, Place::Stack { .. }))
            || request.params.iter().any(|param| matches!(param.passing, Passing::Copied { .. }))
    }

    /// Makes a required tail call use what this function was given, or refuses it.
    fn do_without_frame(&mut self, request: &mut Request) -> Placement {
        if self.passes_references(request) {
            self.refuse("a required tail call cannot pass a value that this target passes by reference");
        }
        self.reuse_own_objects(request);
        if let Some(address) = self.entry.result_address.filter(|_| self.returns_in_memory(request)) {
            self.pass_result_address(request, address);
        }
        let placement = self.placement(request, Side::Callee);
        if placement.result_bytes.is_some() != self.out.dag.result_bytes.is_some() {
            self.refuse("a required tail call must return a structure exactly if its caller does");
        }
        if !self.has_slots_for(&placement) {
            self.refuse("a required tail call's arguments must fit the slots of its caller's parameters");
        }
        placement
    }

    fn jump_to_callee(&mut self, request: &Request, placement: &Placement, forwarded: &[(u8, Node)]) {
        let mut operands: Parts = smallvec![request.callee];
        self.send(&request.params, &request.arguments, placement, Area::Incoming, &mut operands);
        self.send_in_registers(forwarded, &mut operands);
        let site = self.out.dag.sites.push(Site::Call {
            results: List::EMPTY,
            landing: None,
            returns_twice: false,
            result_bytes: None,
            source: request.source,
        });
        self.out.exit(Op::TailCall(site), &operands, &[]);
    }

    fn returns_in_memory(&self, request: &Request) -> bool {
        self.machine.convention.results(&request.results, Side::Callee).is_none()
    }

    fn passes_references(&self, request: &Request) -> bool {
        request.params.iter().any(|&param| self.referring(param).is_some())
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
        let own = self.scalars(self.function.block_params(Block::ENTRY));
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
}
