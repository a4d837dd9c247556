//! Calls, returns and the function's arguments. The DAG has already given each value its register.

use base::Block;
use dag::{Node, Op, Site, SiteId};
use regalloc::{Constraint, Operand};
use rtl::{Annotation, Problem, Subject};

use super::output::Operands;
use super::{Selector, value_of};
use crate::isa::{Reg, RegSet};
use crate::registers::{ALLOCATABLE, VOLATILE, unit};
use crate::selected::{Callee, Exit, Step};

/// The unwinder writes these on its way to a landing pad.
const EXCEPTION: RegSet = RegSet::run(Reg::i(0), 2);

impl Selector<'_> {
    pub(super) fn receive_arguments(&mut self) {
        let dag = self.dag;
        let is_argument = |&node: &Node| {
            matches!(dag[node].op, Op::CopyFromRegister(_)) && dag.operand(node, 0) == Node::START
        };
        let mut arguments = Operands::new();
        self.receive(dag.schedule(Block::ENTRY).iter().copied().filter(is_argument), &mut arguments);
        self.out.bound_operation(dag, arguments, &[], RegSet::EMPTY);
    }

    pub(super) fn return_values(&mut self, exit: Node) -> Exit {
        let results = self.sent(self.dag.operands(exit));
        self.out.bound_operation(self.dag, results, &[], RegSet::EMPTY);
        Exit::Return
    }

    pub(super) fn site(&mut self, node: Node, site: SiteId) -> Result<(), Problem> {
        let dag = self.dag;
        let (results, landing, returns_twice, result_bytes, source) = match &dag.sites[site] {
            Site::Asm { asm, operands } => return self.asm(node, *asm, operands),
            &Site::Call { results, landing, returns_twice, result_bytes, source } => {
                (results, landing, returns_twice, result_bytes, source)
            }
        };
        let (callee, mut operands) = self.callee_and_arguments(node);
        self.receive(dag.node_lists[results].iter().copied(), &mut operands);
        let clobbers = match landing {
            // `longjmp` leaves the window as it was last, and not as it was at the `setjmp`.
            _ if returns_twice => ALLOCATABLE,
            Some(_) => VOLATILE | EXCEPTION,
            None => VOLATILE,
        };
        let source = source.filter(|_| self.function.annotations.has(Subject::Function, &Annotation::GcInfo));
        self.out.bound_operation(
            dag,
            operands,
            &[Step::Call { callee, returns_twice, result_bytes, source }],
            clobbers,
        );
        self.frame.outgoing_bytes = Some(dag.outgoing_bytes);
        self.frame.needs_window |= returns_twice;
        self.out.keeps_slots_apart |= returns_twice;
        // The collector writes to the frame.
        self.frame.address_is_taken |= source.is_some();
        Ok(())
    }

    pub(super) fn site_exit(&mut self, node: Node, site: SiteId) -> Result<Exit, Problem> {
        self.site(node, site)?;
        Ok(match self.dag.sites[site] {
            Site::Call { landing, .. } => {
                Exit::Invoke(landing.expect("only a call that unwinds ends a block"))
            }
            Site::Asm { .. } => Exit::AsmGoto,
        })
    }

    pub(super) fn tail_call(&mut self, node: Node) -> Result<Exit, Problem> {
        let (callee, mut operands) = self.callee_and_arguments(node);
        if let Callee::Indirect(_) = callee {
            let is_free = |&global: &Reg| {
                operands.iter().all(|operand| operand.constraint != Constraint::Fixed(unit(global)))
            };
            let global = (RegSet::run(Reg::g(1), 4) - self.target.reserved()).iter().find(is_free);
            let message =
                "too many registers are reserved: an indirect tail call needs one of `%g1` to `%g4`";
            operands[0] =
                operands[0].fixed(unit(global.ok_or_else(|| Problem::new(self.out.origin, message))?));
        }
        self.out.bound_operation(self.dag, operands, &[], RegSet::EMPTY);
        Ok(Exit::TailCall(callee))
    }

    /// An indirect callee is the first operand.
    fn callee_and_arguments(&mut self, node: Node) -> (Callee, Operands) {
        let (address, mut operands) = (self.operand(node, 0), self.sent(&self.dag.operands(node)[1..]));
        if let Op::TargetAddress(reference, _) = self.dag[address].op {
            return (Callee::Direct(self.link_target(reference)), operands);
        }
        let address = self.value(address);
        operands.insert(0, Operand::read(address));
        (Callee::Indirect(address.into()), operands)
    }

    fn sent(&mut self, copies: &[Node]) -> Operands {
        let mut operands = Operands::new();
        for &copy in copies {
            let Op::CopyToRegister(number) = self.dag[copy].op else {
                unreachable!("an argument has a register")
            };
            if let Some(value) = self.argument(self.operand(copy, 0)) {
                operands.push(Operand::read(value).fixed(regalloc::Reg(number)));
            }
        }
        operands
    }

    fn receive(&self, copies: impl Iterator<Item = Node>, operands: &mut Operands) {
        for copy in copies.filter(|&copy| self.is_wanted[copy]) {
            let Op::CopyFromRegister(number) = self.dag[copy].op else {
                unreachable!("a result has a register")
            };
            operands.push(Operand::write(value_of(copy)).fixed(regalloc::Reg(number)));
        }
    }
}
