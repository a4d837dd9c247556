//! From ordered blocks to [`Code`]: transfers of control, their reach, and the tables that hold offsets.

use base::{Block, IndexVec, Probability, index_vec};
use elf::{CallSite, Code, Exceptions, Frame, FrameGrowth, RelocationKind};
use rtl::{LandingId, Origin, Problem};

use super::body::{Body, Node, Slot, Window};
use super::errata::{LONGEST_THREAT, Sequel, Threats, result_store};
use super::guard::{Guard, guard, is_guarded};
use super::output::Output;
use crate::isa::{Bits, Inst, Op, Reg, Simm13, Symbolic, Test, decode};
use crate::routine::{Action, Call, CallId, Callee, Exit, FragmentId, Source, Step};

/// The step before each call in `body` is the one for its delay slot.
pub fn emit(body: Body, order: &[Block]) -> Result<Code, Problem> {
    let mut is_far = index_vec![false; body.blocks.len()];
    let mut from_later =
        index_vec![Threats::default(); if Threats::exist(body.features) { body.blocks.len() } else { 0 }];
    loop {
        let Some(mut draft) = Emitter::run(&body, order, &is_far, &mut from_later) else { continue };
        if draft.patch_branches() {
            let pieces =
                draft.fragments.iter().map(|&(_, id)| body.routine.fragments[id].code.fragment_count());
            if pieces.sum::<usize>() > Code::MAX_FRAGMENTS {
                let message = format!(
                    "inline assembly may add to other sections at most {} times in one function",
                    Code::MAX_FRAGMENTS
                );
                return Err(Problem::new(Origin::HEADER, message));
            }
            return Ok(draft.into_code(body));
        }
        // Lengthening one branch can push another out of reach. The margin keeps the rounds few.
        let mut is_stuck = true;
        for branch in &draft.branches {
            if let Some(owner) = branch.relaxable
                && !branch.bits.fits(draft.distance(branch) * 2)
            {
                (is_far[owner], is_stuck) = (true, false);
            }
        }
        if is_stuck {
            return Err(Problem::new(Origin::HEADER, "the function is too large: a branch spans over 8 MB"));
        }
    }
}

/// Machine code whose references to blocks are still open.
struct Draft {
    out: Output,
    offsets: IndexVec<Block, u32>,
    branches: Vec<Branch>,
    /// The first word of each [`Action::LoadLabel`].
    label_loads: Vec<(u32, Block)>,
    fragments: Vec<(u32, FragmentId)>,
    calls: Vec<(u32, Option<(Block, LandingId)>)>,
    call_sources: Vec<(u32, rtl::CallId)>,
    tail_calls: Vec<u32>,
}

struct Branch {
    offset: u32,
    bits: Bits,
    to: Block,
    /// The block that it ends, if it has a longer form.
    relaxable: Option<Block>,
}

struct Emitter<'a> {
    body: &'a Body<'a>,
    draft: Draft,
    edges: Edges<'a>,
}

/// The threats that branches carry to each block. All lists are empty if the target has no threats.
struct Edges<'a> {
    on_entry: IndexVec<Block, Threats>,
    is_emitted: IndexVec<Block, bool>,
    /// Those from blocks that come later, which is all that the next draft needs to know.
    from_later: &'a mut IndexVec<Block, Threats>,
    /// Whether a block was emitted without knowing them all.
    is_stale: bool,
}

impl Edges<'_> {
    fn carry(&mut self, threats: &Threats, to: Block) {
        if !threats.is_empty() {
            self.is_stale |= self.on_entry[to].pool(threats) && self.is_emitted[to];
            if self.is_emitted[to] {
                self.from_later[to].pool(threats);
            }
        }
    }

    fn enter(&mut self, block: Block, threats: &mut Threats) {
        if let Some(on_entry) = self.on_entry.get_mut(block) {
            on_entry.pool(threats);
            (*threats, self.is_emitted[block]) = (on_entry.clone(), true);
        }
    }
}

impl Emitter<'_> {
    /// `None` if it has learnt of more threats, and must run again.
    fn run(
        body: &Body,
        order: &[Block],
        is_far: &IndexVec<Block, bool>,
        from_later: &mut IndexVec<Block, Threats>,
    ) -> Option<Draft> {
        let capacity = order.iter().map(|&block| body.blocks[block].steps.len() + 2).sum();
        let draft = Draft {
            out: Output::new(capacity, body.features, body.routine.flags.naked),
            offsets: index_vec![0; body.blocks.len()],
            branches: Vec::with_capacity(order.len()),
            label_loads: Vec::new(),
            fragments: Vec::new(),
            calls: Vec::with_capacity(body.routine.calls.len()),
            call_sources: Vec::new(),
            tail_calls: Vec::new(),
        };
        let (on_entry, is_emitted) = (from_later.clone(), index_vec![false; from_later.len()]);
        let mut emitter =
            Emitter { body, draft, edges: Edges { on_entry, is_emitted, from_later, is_stale: false } };
        emitter.draft.out.arrive();
        for (index, &block) in order.iter().enumerate() {
            let node = &body.blocks[block];
            if index > 0 && node.frequency > body.blocks[order[index - 1]].frequency {
                emitter.pad_before_label(block);
            }
            emitter.draft.offsets[block] = emitter.draft.out.offset();
            emitter.edges.enter(block, &mut emitter.draft.out.threats);
            let is_within = node.window == Window::Within && !body.routine.flags.naked;
            emitter.draft.out.frame = if is_within { Frame::Window } else { Frame::ENTRY };
            emitter.steps(node);
            emitter.exit(block, order.get(index + 1).copied(), is_far[block]);
        }
        (!emitter.edges.is_stale).then_some(emitter.draft)
    }

    /// Keeps the `nop`s that only falling into a block needs off the other ways into it.
    fn pad_before_label(&mut self, block: Block) {
        let out = &mut self.draft.out;
        if !out.threats.is_empty() {
            let steps = self.body.blocks[block].steps.iter().take(LONGEST_THREAT);
            let insts: Vec<_> = steps.map_while(Step::inst).collect();
            let nops = out.threats.padding(&insts, Sequel::InSight);
            if nops > self.edges.on_entry[block].padding(&insts, Sequel::InSight) {
                (0..nops).for_each(|_| out.inst(&Inst::nop()));
            }
        }
    }

    fn steps(&mut self, node: &Node) {
        let mut steps = &node.steps[..];
        loop {
            steps = match steps {
                [slot, Step { action: Action::Call(call), source }, rest @ ..] => {
                    self.draft.out.source = *source;
                    self.call(&self.body.routine.calls[*call], *slot);
                    rest
                }
                [step, rest @ ..] => {
                    self.step(step, rest, node);
                    rest
                }
                [] => return,
            };
        }
    }

    fn step(&mut self, step: &Step, rest: &[Step], node: &Node) {
        self.draft.out.source = step.source;
        match step.action {
            Action::Inst(ref inst) if !self.draft.out.has_threats => self.draft.out.inst(inst),
            Action::Inst(ref inst) if is_guarded(inst, self.body.features) => {
                self.guarded(guard(inst, self.body.features));
            }
            Action::Inst(inst) if let Some(store) = result_store(&inst, self.body.target) => {
                self.draft.out.prepare(&[inst, store], Sequel::InSight);
                self.inst(inst);
                // To a debugger, the step is over.
                let next = match rest {
                    [_, call @ Step { action: Action::Call(_), .. }, ..] => call.source,
                    _ => rest.first().map_or(node.exit_source, |next| next.source),
                };
                self.draft.out.source = Source { position: next.position, ..step.source };
                self.inst(store);
            }
            Action::Inst(inst) => self.padded(inst),
            Action::Call(_) => unreachable!("a call comes after the step for its delay slot"),
            Action::LoadAddress { target, rd, scratch } => {
                let high = Symbolic { kind: RelocationKind::Pc22, target, addend: -4 };
                let low = Symbolic { kind: RelocationKind::Pc10, target, addend: 4 };
                self.add_to_pc(Inst::sethi_symbolic(high, rd), Inst::binary(Op::Add, rd, low, rd), scratch);
            }
            Action::LoadLabel { block, rd, scratch } => {
                let low = Inst::binary(Op::Xor, rd, Simm13::ZERO, rd);
                let offset = self.add_to_pc(Inst::sethi(0, rd), low, scratch);
                self.draft.label_loads.push((offset, block));
            }
            Action::Fragment(fragment) => {
                let offset = self.draft.out.copy(&self.body.routine.fragments[fragment].code);
                self.draft.fragments.push((offset, fragment));
            }
        }
    }

    fn guarded(&mut self, Guard { branch, slot, skipped }: Guard) {
        self.draft.out.prepare(&[branch, slot], Sequel::InSight);
        let offset = self.draft.out.offset();
        self.inst(branch);
        let untaken = self.draft.out.threats.untaken(&Inst::nop(), self.body.features);
        self.inst(slot);
        let taken = std::mem::replace(&mut self.draft.out.threats, untaken);
        skipped.into_iter().for_each(|inst| self.padded(inst));
        self.draft.out.threats.pool(&taken);
        self.draft.out.patch(offset, Bits::DISP22, (self.draft.out.offset() - offset) as i32 / 4);
    }

    /// Adds what `high` and `low` build to the address of the word between them. Returns the offset of `high`.
    fn add_to_pc(&mut self, high: Inst, low: Inst, scratch: Reg) -> u32 {
        let (read_pc, pc) = if self.body.target.reads_pc_by_call() {
            (Inst::new(Op::Call).with(Bits::DISP30, 2), Reg::O7)
        } else {
            (Inst::unary(Op::RdPc, Reg::G0, scratch), scratch)
        };
        let borrows_link = pc == Reg::O7 && !self.draft.out.is_in_window();
        if borrows_link {
            self.inst(Inst::mov(Reg::O7, scratch));
            let keeper = if self.body.routine.flags.naked { scratch } else { scratch.in_callers_window() };
            self.draft.out.frame = Frame::Leaf { stack_bytes: 0, return_register: keeper.number() };
        }
        let offset = self.draft.out.offset();
        for inst in [high, read_pc, low, Inst::binary(Op::Add, low.rd, pc, low.rd)] {
            self.inst(inst);
        }
        if borrows_link {
            self.inst(Inst::mov(scratch, Reg::O7));
            self.draft.out.frame = Frame::ENTRY;
        }
        offset
    }

    fn call(&mut self, call: &Call, slot: Step) {
        let (source, transfer) = (self.draft.out.source, self.transfer_to(call.callee, Reg::O7));
        self.prepare(transfer, Slot::Always(slot), Sequel::Unknown);
        self.draft.calls.push((self.draft.out.offset(), None));
        self.draft.call_sources.extend(call.source.map(|source| (self.draft.out.offset(), source)));
        self.inst(transfer);
        self.slot(Slot::Always(slot));
        if let Some(bytes) = call.result_bytes {
            self.draft.out.source = source;
            self.inst(Inst::unimp(bytes & 0xfff));
        }
        self.draft.out.arrive();
    }

    /// A direct call sets `%o7` whatever `link` is.
    fn transfer_to(&self, callee: Callee, link: Reg) -> Inst {
        let kind = if self.body.target.is_pic() { RelocationKind::Wplt30 } else { RelocationKind::Wdisp30 };
        match callee {
            Callee::Direct(target) => Inst::new(Op::Call).marked(Symbolic::new(kind, target)),
            Callee::Tls(symbolic) => Inst::new(Op::Call).marked(symbolic),
            Callee::Register(address) => Inst::binary(Op::Jmpl, address, Reg::G0, link),
        }
    }

    fn exit(&mut self, block: Block, next: Option<Block>, is_far: bool) {
        let node = &self.body.blocks[block];
        self.draft.out.source = node.exit_source;
        match node.exit {
            Exit::Jump(to) => self.go_to(to, node.slot, next),
            Exit::AsmGoto { fallthrough, targets } => {
                for &to in &self.body.routine.block_lists[targets] {
                    self.edges.carry(&self.draft.out.threats, to);
                }
                self.go_to(fallthrough, node.slot, next);
            }
            Exit::Invoke { normal, unwind, landing } => {
                let (_, handler) = self.draft.calls.last_mut().expect("an invoke follows a call");
                *handler = Some((unwind, landing));
                self.edges.carry(&self.draft.out.threats, unwind);
                if !self.body.blocks[normal].is_impossible() {
                    self.go_to(normal, node.slot, next);
                }
            }
            Exit::Branch { test, taken, otherwise, chance } => {
                let frame = self.draft.out.frame;
                if is_far {
                    self.far_branch(node, test, taken, chance);
                } else {
                    let threats =
                        self.refer(self.branch(test, chance, node.slot), node.slot, taken, Some(block));
                    self.draft.out.threats = threats;
                }
                // An annulled slot may hold the `save`.
                (self.draft.out.frame, self.draft.out.source) = (frame, node.exit_source);
                self.go_to(otherwise, Slot::Empty, next);
            }
            Exit::Switch { base, index, .. } => self.jump(Inst::binary(Op::Jmpl, base, index, Reg::G0), node),
            Exit::Computed { address, .. } => {
                self.jump(Inst::binary(Op::Jmpl, address, Reg::G0, Reg::G0), node)
            }
            Exit::Return { skips_unimp, .. } => {
                self.return_(node, Simm13::of(if skips_unimp { 12 } else { 8 }))
            }
            Exit::TailCall(call) => self.tail_call(node, call),
            // A function or a label needs an address of its own.
            Exit::Unreachable if node.steps.is_empty() && (node.is_named || self.draft.out.offset() == 0) => {
                self.inst(Inst::unimp(0));
            }
            Exit::Unreachable => {}
        }
    }

    fn go_to(&mut self, to: Block, slot: Slot, next: Option<Block>) {
        if next != Some(to) {
            self.refer(Inst::branch_always().with(Bits::ANNUL, (slot == Slot::Empty).into()), slot, to, None);
            self.draft.out.threats = Threats::default();
        } else if let Slot::Always(step) | Slot::IfTaken(step) = slot {
            self.draft.out.source = step.source;
            self.padded(slot.inst());
        }
    }

    fn branch(&self, test: Test, chance: Probability, slot: Slot) -> Inst {
        let annuls = matches!(slot, Slot::IfTaken(_));
        let branch = Inst::branch(test, self.body.target.features()).with(Bits::ANNUL, annuls.into());
        if self.body.is_v9 { branch.with(Bits::LIKELY, (chance >= Probability::EVEN).into()) } else { branch }
    }

    /// Branches over a `ba`, which has the longest reach.
    fn far_branch(&mut self, node: &Node, test: Test, taken: Block, chance: Probability) {
        let (first, second) = match node.slot {
            Slot::IfTaken(_) => (Slot::Empty, node.slot),
            slot => (slot, Slot::Empty),
        };
        let skip = self.branch(test.negated(), chance.complement(), first);
        self.prepare(skip, first, Sequel::InSight);
        let offset = self.draft.out.offset();
        self.inst(skip);
        self.slot(first);
        let skipping = self.draft.out.threats.clone();
        self.draft.out.source = node.exit_source;
        self.go_to(taken, second, None);
        let words = (self.draft.out.offset() - offset) / 4;
        self.draft.out.patch(offset, skip.displacement().expect("a branch"), words as i32);
        self.draft.out.threats = skipping;
    }

    /// Emits a branch with its slot. Returns the threats that are open if it is not taken.
    fn refer(&mut self, branch: Inst, slot: Slot, to: Block, owner: Option<Block>) -> Threats {
        self.prepare(branch, slot, Sequel::InSight);
        let bits = branch.displacement().expect("a branch");
        let relaxable = owner.filter(|_| bits != Bits::DISP22);
        self.draft.branches.push(Branch { offset: self.draft.out.offset(), bits, to, relaxable });
        self.inst(branch);
        let annuls = branch.get(Bits::ANNUL) != 0;
        let untaken = if self.draft.out.has_threats {
            self.draft
                .out
                .threats
                .untaken(&if annuls { Inst::nop() } else { slot.inst() }, self.body.features)
        } else {
            Threats::default()
        };
        if annuls && slot == Slot::Empty {
            self.draft.out.annul();
        } else {
            self.slot(slot);
        }
        self.edges.carry(&self.draft.out.threats, to);
        untaken
    }

    fn return_(&mut self, node: &Node, past_call: Simm13) {
        let link = if self.body.routine.flags.naked { Reg::O7 } else { Reg::I7 };
        let slot_restores = match node.slot {
            Slot::Always(Step { action: Action::Inst(inst), .. }) => inst.op == Op::Restore,
            _ => true,
        };
        let op = if self.draft.out.is_in_window() && !slot_restores { Op::Return } else { Op::Jmpl };
        self.leave(Inst::binary(op, link, past_call, Reg::G0), node);
    }

    fn tail_call(&mut self, node: &Node, call: CallId) {
        let transfer = self.transfer_to(self.body.routine.calls[call].callee, Reg::G0);
        if self.draft.out.is_in_window() || transfer.op != Op::Call {
            self.leave(transfer, node);
            return self.draft.tail_calls.push(self.draft.out.offset() - 8);
        }
        let keeper = self.body.return_address_keeper(call).expect("a free register, or else a window");
        self.draft.out.prepare(&[Inst::mov(Reg::O7, keeper), transfer, Inst::nop()], Sequel::Unknown);
        self.inst(Inst::mov(Reg::O7, keeper));
        self.draft.out.frame = Frame::Leaf { stack_bytes: 0, return_register: keeper.number() };
        self.draft.tail_calls.push(self.draft.out.offset());
        self.inst(transfer);
        self.inst(Inst::mov(keeper, Reg::O7));
    }

    fn leave(&mut self, transfer: Inst, node: &Node) {
        if self.draft.out.is_in_window() && node.slot == Slot::Empty {
            self.prepare(transfer, node.slot, Sequel::Unknown);
            self.inst(transfer);
            self.inst(Inst::new(Op::Restore));
        } else {
            self.jump(transfer, node);
        }
    }

    fn jump(&mut self, transfer: Inst, node: &Node) {
        self.prepare(transfer, node.slot, Sequel::Unknown);
        self.inst(transfer);
        self.slot(node.slot);
    }

    /// Before a transfer, as no `nop` can come between it and its slot.
    fn prepare(&mut self, transfer: Inst, slot: Slot, sequel: Sequel) {
        if !self.draft.out.threats.is_empty() {
            self.draft.out.prepare(&[transfer, slot.inst()], sequel);
        }
    }

    fn slot(&mut self, slot: Slot) {
        if let Slot::Always(step) | Slot::IfTaken(step) = slot {
            self.draft.out.source = step.source;
        }
        self.inst(slot.inst());
    }

    fn padded(&mut self, inst: Inst) {
        self.draft.out.prepare(&[inst], Sequel::InSight);
        self.inst(inst);
    }

    fn inst(&mut self, inst: Inst) {
        self.draft.out.inst(&inst);
    }
}

impl Draft {
    /// In words.
    fn distance(&self, branch: &Branch) -> i64 {
        (i64::from(self.offsets[branch.to]) - i64::from(branch.offset)) / 4
    }

    /// Whether every branch reaches.
    fn patch_branches(&mut self) -> bool {
        for branch in &self.branches {
            let distance = self.distance(branch);
            if !branch.bits.fits(distance) {
                return false;
            }
            self.out.patch(branch.offset, branch.bits, distance as i32);
        }
        true
    }

    fn patch_label_loads(&mut self) {
        for &(offset, block) in &self.label_loads {
            // For a negative distance, the `xor` inverts all but the low ten bits.
            let distance = self.offsets[block].wrapping_sub(offset + 4) as i32;
            let sign = distance >> 31;
            self.out.patch(offset, Bits::IMM22, (distance ^ sign) >> 10);
            self.out.patch(offset + 8, Bits::SIMM13, distance & 0x3ff | sign & !0x3ff);
        }
    }

    fn into_code(mut self, body: Body) -> Code {
        self.patch_label_loads();
        let Draft { out, offsets, .. } = self;
        let (routine, mut global_registers) = (body.routine, out.global_registers());
        global_registers |= routine.code.global_registers;
        let windowed = out.frame_rows.iter().any(|row| row.frame == Frame::Window);
        let exceptions = routine.personality.map(|personality| {
            let calls = self.calls.iter().map(|&(offset, handler)| CallSite {
                offset,
                handler: handler
                    .map(|(pad, landing)| elf::Handler { landing_pad: offsets[pad], actions: landing.raw() }),
            });
            let (actions, catch_types) = (routine.landings.raw, routine.catch_types);
            Box::new(Exceptions { personality, calls: calls.collect(), actions, catch_types })
        });
        let table = |&list| routine.block_lists[list].iter().map(|&block| offsets[block]).collect();
        let assembly = routine.fragments.iter().flat_map(|fragment| &fragment.code.words);
        let mut assembly = assembly.filter_map(|&word| decode(word, body.target.features()));
        let labelled = body.blocks.iter().zip(&offsets);
        let mut code = Code {
            words: out.words,
            align_log2: routine.code.align_log2.max(out.align.ilog2() as u8),
            relocations: out.relocations,
            jump_tables: routine.jump_tables.iter().map(table).collect(),
            block_offsets: labelled.filter_map(|(node, &offset)| Some((node.label?, offset))).collect(),
            frame_rows: out.frame_rows,
            has_unwind_table: routine.flags.unwind_table || exceptions.is_some(),
            exceptions,
            calls: self.call_sources,
            origins: out.origins,
            positions: out.positions,
            frame_bytes: if windowed { routine.frame_bytes.into() } else { 0 },
            frame_growth: assembly.any(unsettles_stack).then_some(FrameGrowth::ByAssembly),
            tail_calls: self.tail_calls,
            windowed,
            global_registers,
            ..routine.code
        };
        for (offset, fragment) in self.fragments {
            code.place(&routine.fragments[fragment].code, offset, |block| offsets[Block::from_raw(block)]);
        }
        code
    }
}

fn unsettles_stack(inst: Inst) -> bool {
    let jumps_away = inst.op == Op::Jmpl && inst.rd == Reg::G0 && ![Reg::O7, Reg::I7].contains(&inst.rs1);
    jumps_away || matches!(inst.op, Op::Save | Op::Restore) || inst.writes().contains(Reg::SP)
}
