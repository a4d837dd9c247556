//! Copies and fills of a length that is not known, where no routine may be called.

use rtl::{Access, BinaryOp, Effect, Exit, Expr, IntCondition, Type};

use crate::builder::Builder;

impl Builder {
    pub(crate) fn copy_bytes(&mut self, to: Expr, from: Expr, count: Expr, access: Access) {
        self.store_bytes(to, count, access, |rtl, offset| {
            let address = rtl.binary(BinaryOp::Add, from, offset);
            rtl.load(Type::I8, address, access)
        });
    }

    /// A loop that stores at each offset the byte that `byte_at` gives for it.
    pub(crate) fn store_bytes(
        &mut self,
        to: Expr,
        count: Expr,
        access: Access,
        byte_at: impl FnOnce(&mut Builder, Expr) -> Expr,
    ) {
        let zero = self.constant(self.word, 0);
        let counter = self.hold(zero);
        let (offset, test, done) = (self.read(counter), self.new_block(), self.new_block());
        self.continue_in(test);
        let is_done = self.compare(IntCondition::Eq, offset, count);
        self.leave_if(is_done, done);
        let (address, byte) = (self.binary(BinaryOp::Add, to, offset), byte_at(self, offset));
        self.store(address, byte, access);
        let next = self.offset(offset, 1);
        self.emit(Effect::Assign(counter, next));
        self.exit(Exit::Jump(test));
        self.start(done);
    }
}
