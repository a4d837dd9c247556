//! Copies and fills of a length that is not known, where no routine may be called.

use rtl::{Access, BinaryOp, Edge, IntCondition, Type, Value};

use crate::builder::Builder;

impl Builder {
    pub(crate) fn copy_bytes(&mut self, to: Value, from: Value, count: Value, access: Access) {
        self.store_bytes(to, count, access, |rtl, offset| {
            let address = rtl.binary(BinaryOp::Add, from, offset);
            rtl.load(Type::I8, address, access)
        });
    }

    /// A loop that stores at each offset the byte that `byte_at` gives for it.
    pub(crate) fn store_bytes(
        &mut self,
        to: Value,
        count: Value,
        access: Access,
        byte_at: impl FnOnce(&mut Builder, Value) -> Value,
    ) {
        let zero = self.constant(self.word, 0);
        let ((test, offset), done) = (self.enter_loop(zero), self.new_block());
        let is_done = self.compare(IntCondition::Eq, offset, count);
        self.leave_if(is_done, Edge::to(done));
        let (address, byte) = (self.binary(BinaryOp::Add, to, offset), byte_at(self, offset));
        self.store(address, byte, access);
        let next = self.with_constant(BinaryOp::Add, offset, 1);
        self.jump(test, &[next]);
        self.start(done);
    }
}
