//! The nodes that have one value for a whole function: constants, and addresses of every kind.

use base::Block;
use dag::{Node, Reference};
use elf::RelocationKind::{self, *};
use regalloc::Operand;
use rtl::{Align, BinaryOp, Problem, Symbol, TlsModel};

use super::{Selector, immediate};
use crate::isa::{Class, Features, Inst, Op, Reg, Symbolic};
use crate::registers::{VOLATILE, unit};
use crate::selected::{Area, Callee, Exit, Step, Var};
use crate::target::CodeModel;

pub(super) type FramePlace = (Area, i32);

pub(super) const THREAD_POINTER: Reg = Reg::g(7);

impl Selector<'_> {
    pub(super) fn invariant(&mut self, node: Node, result: Var) {
        match self.dag[node].op {
            dag::Op::Constant(value) | dag::Op::TargetConstant(value) => self.constant(value, result),
            dag::Op::FloatConstant(_) => {
                let op = self.for_precision(node, [Op::Fzeros, Op::Fzero]);
                self.out.constant(result, [Inst::unary(op, Var::ZERO, result)]);
            }
            dag::Op::Undefined => self.out.constant(result, None::<Step>),
            dag::Op::Frame(_) => {
                let place = self.frame_place(node, Some(0)).expect("a frame node is a place in the frame");
                self.frame_address(place, result);
            }
            dag::Op::Address(Reference::Label(label), _) => {
                let block = self.labelled(label);
                self.using_program_counter(result, |rd, scratch| Step::LoadLabel { block, rd, scratch });
            }
            dag::Op::GlobalBase => {
                let target = self.tables.code.named("_GLOBAL_OFFSET_TABLE_");
                self.using_program_counter(result, |rd, scratch| Step::LoadAddress { target, rd, scratch });
            }
            dag::Op::GlobalEntry(reference) if self.features.has(Features::PLAIN_GOT) => {
                let symbolic = self.symbolic(Got22, reference, 0);
                let table = self.register(self.operand(node, 0));
                let offset = self.linker_constant(symbolic, Got22, Op::Or, Got10);
                self.emit_invariant(Inst::load(self.for_word(Op::Ldx, Op::Ld), table, offset, result));
            }
            dag::Op::GlobalEntry(reference) => {
                let symbolic = self.symbolic(GotdataOp, reference, 0);
                let table = self.register(self.operand(node, 0));
                let offset = self.linker_constant(symbolic, GotdataOpHix22, Op::Xor, GotdataOpLox10);
                self.emit_invariant(
                    Inst::load(self.for_word(Op::Ldx, Op::Ld), table, offset, result).marked(symbolic),
                );
            }
            dag::Op::AddressHigh(reference, offset) => self.address_high(reference, offset, result),
            dag::Op::AddressLow(reference, offset) => self.address_low(node, reference, offset, result),
            other => unreachable!("{other:?} has no value of its own"),
        }
    }

    /// The place in the frame that lies `offset` bytes after a node's value, if both are known.
    pub(super) fn frame_place(&mut self, mut node: Node, offset: Option<i64>) -> Option<FramePlace> {
        let mut offset = offset?;
        if let Some((_, more)) = self.dag.as_binary_constant(node, BinaryOp::Add) {
            (node, offset) = (self.operand(node, 0), offset.checked_add(more)?);
        }
        let (area, start) = match self.dag[node].op {
            _ if offset.unsigned_abs() >= 1 << 30 => return None,
            dag::Op::Frame(dag::Area::Slot(slot)) => {
                self.frame.objects[slot] = Some(self.dag.slots[slot]);
                (Area::Object(slot), 0)
            }
            dag::Op::Frame(dag::Area::Pointer) => {
                self.frame.address_is_taken = true;
                (Area::Pointer, 0)
            }
            dag::Op::Frame(dag::Area::Incoming(start)) => (Area::Incoming, start),
            dag::Op::Frame(dag::Area::Outgoing(start)) => (Area::Outgoing, start),
            _ => return None,
        };
        Some((area, start as i32 + offset as i32))
    }

    pub(super) fn frame_address(&mut self, (area, offset): FramePlace, result: Var) {
        self.frame.address_is_taken = true;
        self.out.constant(
            result,
            [Step::InFrame(Inst::binary(Op::Add, Var::ZERO, Var::ZERO, result), area, offset)],
        );
    }

    /// No jump can lead to a label that has no block, so any address in the function will do for it.
    pub(super) fn labelled(&self, label: Block) -> Block {
        self.labels
            .binary_search_by_key(&label, |&(source, _)| source)
            .map_or(Block::ENTRY, |at| self.labels[at].1)
    }

    fn using_program_counter(&mut self, result: Var, step: impl FnOnce(Var, Var) -> Step) {
        let scratch = self.out.fresh(Class::Int);
        let operands = result.value().map(Operand::write).into_iter().chain([Operand::write_early(scratch)]);
        self.out.operation(operands, [step(result, scratch.into())]);
        self.out.mark_invariant(result);
    }

    pub(super) fn is_44_bit(&self) -> bool {
        self.target.is_64_bit() && self.target.code_model == CodeModel::Medium
    }

    fn is_full_width(&self) -> bool {
        self.target.is_64_bit() && self.target.code_model == CodeModel::Large
    }

    fn address_high(&mut self, reference: Reference, offset: i32, result: Var) {
        let symbolic = self.symbolic(Hi22, reference, offset);
        if !self.is_full_width() {
            let steps = self.high_in_one_register(symbolic, result);
            return self.out.constant(result, steps);
        }
        let upper = self.linker_constant(symbolic, Hh22, Op::Or, Hm10);
        let (upper, middle) =
            (self.compute(Op::Sllx, upper, immediate(32)), self.out.fresh(Class::Int).into());
        self.out.mark_invariant(upper);
        self.out.constant(middle, [Inst::sethi_symbolic(Symbolic { kind: Lm22, ..symbolic }, middle)]);
        self.emit_invariant(Inst::binary(Op::Or, upper, middle, result));
    }

    fn high_in_one_register(&self, symbolic: Symbolic, rd: Var) -> smallvec::SmallVec<[Inst<Var>; 4]> {
        if !self.is_44_bit() {
            return smallvec::smallvec![Inst::sethi_symbolic(Symbolic { kind: Hi22, ..symbolic }, rd)];
        }
        smallvec::smallvec![
            Inst::sethi_symbolic(Symbolic { kind: H44, ..symbolic }, rd),
            Inst::binary(Op::Or, rd, Symbolic { kind: M44, ..symbolic }, rd),
            Inst::binary(Op::Sllx, rd, immediate(12), rd),
        ]
    }

    fn address_low(&mut self, node: Node, reference: Reference, offset: i32, result: Var) {
        let (low, high) = (self.symbolic(self.absolute_low_kind(), reference, offset), self.operand(node, 0));
        if self.uses.is_private(high) && !self.is_full_width() {
            let mut steps = self.high_in_one_register(low, result);
            steps.push(Inst::binary(Op::Or, result, low, result));
            return self.out.constant(result, steps);
        }
        let high = self.register(high);
        self.emit_invariant(Inst::binary(Op::Or, high, low, result));
    }

    pub(super) fn thread_local(
        &mut self,
        node: Node,
        symbol: Symbol,
        model: TlsModel,
        result: Var,
    ) -> Result<(), Problem> {
        let marker = |kind| Symbolic::new(kind, elf::Target::Symbol(symbol));
        match model {
            TlsModel::LocalExec => {
                let high = Inst::sethi_symbolic(marker(TlsLeHix22), result);
                let low = Inst::binary(Op::Xor, result, marker(TlsLeLox10), result);
                self.out.constant(
                    result,
                    [high, low, Inst::binary(Op::Add, THREAD_POINTER.into(), result, result)],
                );
            }
            TlsModel::InitialExec => {
                let table = self.register(self.operand(node, 0));
                let entry = self.linker_constant(marker(TlsIeAdd), TlsIeHi22, Op::Add, TlsIeLo10);
                let (load, kind) = self.for_word((Op::Ldx, TlsIeLdx), (Op::Ld, TlsIeLd));
                let offset = self.out.fresh(Class::Int).into();
                self.emit_invariant(Inst::load(load, table, entry, offset).marked(marker(kind)));
                self.emit_invariant(
                    Inst::binary(Op::Add, THREAD_POINTER.into(), offset, result).marked(marker(TlsIeAdd)),
                );
            }
            _ if self.out.pinned.intersects(VOLATILE) => {
                let message = "this thread-local address takes a call, which would overwrite a pinned cell";
                return Err(Problem::new(self.out.origin, message));
            }
            // The general model serves for a local symbol too, and is shorter when it is used once.
            _ => self.ask_for_thread_local(node, marker, result),
        }
        Ok(())
    }

    fn ask_for_thread_local(&mut self, node: Node, marker: impl Fn(RelocationKind) -> Symbolic, result: Var) {
        let table = self.value(self.operand(node, 0));
        let entry = self.linker_constant(marker(TlsGdAdd), TlsGdHi22, Op::Add, TlsGdLo10);
        let argument = Reg::o(0);
        let sources = [Some(table), entry.value()].into_iter().flatten().map(Operand::read);
        let address = result.value().map(|value| Operand::write(value).fixed(unit(argument)));
        let steps = [
            Inst::binary(Op::Add, table.into(), entry, argument.into()).marked(marker(TlsGdAdd)).into(),
            Step::Call {
                callee: Callee::Tls(marker(TlsGdCall)),
                returns_twice: false,
                result_bytes: None,
                source: None,
            },
        ];
        self.out.bound_operation(self.dag, sources.chain(address).collect(), &steps, VOLATILE);
        self.frame.outgoing_bytes = Some(self.dag.outgoing_bytes);
    }

    /// A number that the linker gives in two parts.
    fn linker_constant(&mut self, of: Symbolic, high: RelocationKind, join: Op, low: RelocationKind) -> Var {
        let rd = self.out.fresh(Class::Int).into();
        let (high, low) = (Symbolic { kind: high, ..of }, Symbolic { kind: low, ..of });
        self.out.constant(rd, [Inst::sethi_symbolic(high, rd), Inst::binary(join, rd, low, rd)]);
        rd
    }

    pub(super) fn jump_through_table(&mut self, exit: Node, table: u32) -> Exit {
        let (base, offset) = (self.value(self.operand(exit, 0)), self.source(self.operand(exit, 1)));
        let entry = self.out.fresh(Class::Int);
        self.out.emit(Inst::load(self.for_word(Op::Ldsw, Op::Ld), base.into(), offset, entry.into()));
        self.out.operation([base, entry].map(Operand::read), []);

        let (number, successors) = (self.table_number(table), self.dag.successors(self.block));
        let positions = self.dag.jump_tables[table as usize].iter();
        self.tables.jump_tables[number] =
            positions.map(|&position| successors[position as usize].target).collect();
        Exit::Switch { base: base.into(), index: entry.into(), table: number }
    }

    fn table_number(&mut self, table: u32) -> elf::JumpTable {
        *self.table_numbers[table as usize].get_or_insert_with(|| self.tables.jump_tables.push(Vec::new()))
    }

    pub(super) fn symbolic(&mut self, kind: RelocationKind, reference: Reference, addend: i32) -> Symbolic {
        Symbolic { kind, target: self.link_target(reference), addend }
    }

    pub(super) fn link_target(&mut self, reference: Reference) -> elf::Target {
        match reference {
            Reference::Symbol(symbol) => elf::Target::Symbol(symbol),
            Reference::External(index) => self.tables.code.named(&self.dag.externals[index as usize]),
            Reference::Table(table) => elf::Target::JumpTable(self.table_number(table)),
            Reference::Label(label) => elf::Target::Label(self.labelled(label).raw()),
            Reference::Pool => elf::Target::Constant(self.pool_number()),
            Reference::String(text) => {
                let bytes = [&self.function.strings[text], &[0]].concat();
                elf::Target::Constant(
                    self.tables
                        .code
                        .constants
                        .push(elf::Constant { bytes, align: Align::of_string(text.len()) }),
                )
            }
        }
    }

    pub(super) fn pool_number(&mut self) -> elf::ConstantId {
        let empty = || elf::Constant { bytes: Vec::new(), align: Align::BYTE };
        *self.pool.get_or_insert_with(|| self.tables.code.constants.push(empty()))
    }
}
