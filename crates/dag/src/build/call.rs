//! Calls, and the cells that they carry and assign.

use rtl::{Access, Align, CallId, Cell, Effect, Slot, SlotData, SlotRole, Type};

use super::Translator;
use crate::{Area, Carriage, Memory, Node, Op};

impl Translator<'_> {
    pub(super) fn call(&mut self, call: CallId) {
        let (function, carried) = (self.function, self.homes.carried_by(call));
        let word = self.out.word;
        let memory = Memory::new(Access::natural(word.bytes()), 0);
        let (mut operands, mut saved) = (self.operands(Effect::Call(call)), Vec::new());
        for each in carried {
            match each.way {
                Carriage::Result(_) => {}
                Carriage::Register(_) => operands.push(self.read(each.cell)),
                Carriage::Saved => saved.push((each.cell, self.read(each.cell))),
                Carriage::Slot(slot) => {
                    let store = [self.carrying_slot(slot), self.read(each.cell)];
                    self.out.effect(Op::Store(memory), Type::NOTHING, &store);
                }
            }
        }
        let node = self.out.effect(Op::Call(call), Type::NOTHING, &operands);
        let results = function.cell_lists[function.calls[call].results].iter().copied();
        let is_result = |way| matches!(way, Carriage::Result(_) | Carriage::Register(_));
        let further = carried.iter().filter(|each| is_result(each.way)).map(|each| each.cell);
        self.receive(node, (0..).zip(results.chain(further)));
        for each in carried {
            if let Carriage::Slot(slot) = each.way {
                let address = self.carrying_slot(slot);
                saved.push((each.cell, self.out.load(memory, word, address)));
            }
        }
        saved.into_iter().for_each(|(cell, value)| self.assign(cell, value));
    }

    fn carrying_slot(&mut self, slot: Slot) -> Node {
        let bytes = self.out.word.bytes().into();
        while self.out.dag.slots.next_idx() <= slot {
            self.out.dag.slots.push(SlotData { bytes, align: Align::of(bytes), role: SlotRole::Object });
        }
        self.out.pure(Op::Frame(Area::Slot(slot)), self.out.word, &[])
    }

    /// The results are numbered one after another, before anything else is added.
    pub(super) fn receive(&mut self, source: Node, results: impl IntoIterator<Item = (u32, Cell)>) {
        let received = results.into_iter().map(|(position, cell)| {
            (cell, self.out.unique(Op::Result(position), self.function.cells.ty(cell), &[source]))
        });
        for (cell, result) in received.collect::<smallvec::SmallVec<[_; 8]>>() {
            self.assign(cell, result);
        }
    }
}
