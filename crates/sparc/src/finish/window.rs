//! Where the register window opens: on entry, never (a leaf procedure), or only on the paths that need it
//! (shrink-wrapping). The last two are one mechanism.
//!
//! Without a window there are no `%l` and `%o` registers to work in, since the `%i` registers stand for the
//! caller's `%o`. Blocks that run there have the ones that they use renamed to spare `%g` and `%i` registers.

use base::{Block, IndexVec, index_vec};

use super::liveness::Liveness;
use crate::isa::{Class, Inst, Kind, Op, Operand, Position, Reg, RegSet, Simm13};
use crate::probe;
use crate::registers::ARGUMENTS;
use crate::routine::{Action, BlockData, Callee, Exit, NEEDS_NO_WINDOW, Routine, Source, Step, Window};
use crate::target::FramePointer;

/// The most blocks that may run before the window opens.
const MOST_EARLY_BLOCKS: usize = 20;

/// The most steps that a block may have if it is to run both before and after, in each attempt at a plan.
const LONGEST_COPIES: [usize; 3] = [3, 1, 0];

/// The most bytes that the immediate of `save` can take.
const LARGEST_SAVE: u32 = 4096;
/// `sethi` builds multiples of this, which is also more than a window's save area.
const SETHI_UNIT: u32 = 1024;

/// Keeps `entries` up to date.
pub fn place(routine: &mut Routine, entries: &mut IndexVec<Block, u32>) {
    let may_go_without = !routine.flags.needs_window
        && routine.target.frame_pointer != FramePointer::All
        && (routine.target.reserved() - RegSet::GLOBALS - RegSet::of(routine.target.frame_base)).is_empty();
    if may_go_without && make_leaf(routine) {
        return;
    }
    if may_go_without && shrink_wrap(routine, entries) {
        *entries = routine.count_entries();
    } else {
        open_on_entry(routine);
        entries.resize(routine.blocks.len(), 1);
    }
}

pub fn open_on_entry(routine: &mut Routine) {
    if !routine.flags.naked {
        routine.entry = add_prologue(routine, routine.entry, 1.0, []);
    }
}

/// `copies` follow the `save`.
fn add_prologue(
    routine: &mut Routine,
    next: Block,
    frequency: f32,
    copies: impl IntoIterator<Item = Inst>,
) -> Block {
    let start = routine.steps.len();
    if routine.flags.probes_stack {
        push_probing_prologue(routine);
    } else {
        push_prologue(routine);
    }
    push_header_steps(routine, copies);
    let steps = routine.steps.since(start);
    routine.blocks.push(BlockData::new(steps, Exit::Jump(next), Source::HEADER, frequency, Window::Opens))
}

/// A large frame is taken in two parts, so that its size can be built in the new window's `%o7`.
fn push_prologue(routine: &mut Routine) {
    let bytes = routine.frame_bytes;
    if bytes <= LARGEST_SAVE {
        return push_header_steps(routine, [save(bytes)]);
    }
    let first = SETHI_UNIT + bytes % SETHI_UNIT;
    let rest = Inst::sethi(bytes - first, Reg::O7);
    push_header_steps(routine, [save(first), rest, Inst::binary(Op::Sub, Reg::SP, Reg::O7, Reg::SP)]);
}

/// A large frame is taken in three parts: what the window needs, less than an interval, and whole intervals.
fn push_probing_prologue(routine: &mut Routine) {
    let (bytes, touch) = (routine.frame_bytes, probe::touch(&routine.target));
    if bytes <= probe::INTERVAL {
        return push_header_steps(routine, [save(bytes), touch]);
    }
    let first = SETHI_UNIT;
    let odd = (bytes - first) % probe::INTERVAL;
    let start = [
        save(first),
        touch,
        Inst::binary(Op::Sub, Reg::SP, Simm13::of(odd as i32), Reg::SP),
        Inst::sethi(bytes - first - odd, Reg::O7),
        Inst::binary(Op::Srl, Reg::O7, Simm13::of(probe::INTERVAL.ilog2() as i32), Reg::O7),
    ];
    push_header_steps(routine, start);
    let descent = Action::Fragment(routine.fragments.push(probe::descent(&routine.target)));
    routine.steps.push(routine.step(descent, Source::HEADER));
}

fn save(bytes: u32) -> Inst {
    Inst::binary(Op::Save, Reg::SP, Simm13::of(-(bytes as i32)), Reg::SP)
}

fn push_header_steps(routine: &mut Routine, insts: impl IntoIterator<Item = Inst>) {
    for inst in insts {
        routine.steps.push(routine.step(Action::Inst(inst), Source::HEADER));
    }
}

fn make_leaf(routine: &mut Routine) -> bool {
    let named =
        routine.blocks.iter().try_fold(RegSet::EMPTY, |named, data| Some(named | names(routine, data)?));
    let Some(stand_ins) = named.and_then(|named| StandIns::new(routine, named, named)) else { return false };
    for block in routine.blocks.indices() {
        stand_ins.apply(routine, block);
    }
    stand_ins.record(routine);
    true
}

/// The registers that a block names, or `None` if it needs the window.
fn names(routine: &Routine, data: &BlockData) -> Option<RegSet> {
    let mut named = routine.exit_reads(&data.exit);
    if let Exit::TailCall(call) = data.exit {
        routine.return_address_keeper(call)?;
    }
    for step in &routine.steps[data.steps] {
        named |= match step.action {
            Action::Inst(ref inst) => {
                let named = step.effects.on_registers().named();
                let is_pair = inst.op.description().class(Position::Rd) == Some(Class::IntPair);
                if inst.op == Op::Flushw || is_pair && !NEEDS_NO_WINDOW.contains(inst.rd) {
                    return None;
                }
                if named.contains(Reg::FP) && reaches_callers_frame(routine, inst) {
                    named - RegSet::of(Reg::FP)
                } else {
                    named
                }
            }
            Action::LoadAddress { rd, scratch, .. } | Action::LoadLabel { rd, scratch, .. }
                if routine.is_v9() =>
            {
                RegSet::of(rd) | RegSet::of(scratch)
            }
            Action::Fragment(fragment) => {
                let fragment = &routine.fragments[fragment];
                let named = fragment.reads | fragment.writes;
                (fragment.renamable && (named - NEEDS_NO_WINDOW).is_empty()).then_some(named)?
            }
            _ => return None,
        };
    }
    (!named.intersects([Reg::SP, Reg::FP, routine.target.frame_base, Reg::I7].into_iter().collect()))
        .then_some(named)
}

/// Stack arguments are found the same way from `%sp`, as long as there is no frame.
fn reaches_callers_frame(routine: &Routine, inst: &Inst) -> bool {
    let arguments = routine.target.stack_bias() + routine.target.abi().arguments_offset as i32;
    let is_argument = inst.rs1 == Reg::FP
        && matches!(inst.op.kind(), Kind::Load | Kind::Store)
        && matches!(inst.operand(), Operand::Imm(offset) if offset.get() >= arguments);
    // Only the virtual frame pointer is copied without the routine asking for a window.
    inst.rd != Reg::FP && (is_argument || *inst == Inst::mov(Reg::FP, inst.rd))
}

/// What stands in for each `%l` and `%o` register while there is no window.
struct StandIns {
    replaced: RegSet,
    spares: [Reg; 32],
}

impl StandIns {
    fn new(routine: &Routine, named: RegSet, busy: RegSet) -> Option<StandIns> {
        let replaced = named - NEEDS_NO_WINDOW;
        let mut free = ((RegSet::run(Reg::g(1), 5) | ARGUMENTS) - routine.target.reserved() - busy).iter();
        let mut spares = [Reg::G0; 32];
        for register in replaced.iter() {
            spares[usize::from(register.number())] = free.next()?;
        }
        Some(StandIns { replaced, spares })
    }

    fn rename(&self, register: Reg) -> Reg {
        if self.replaced.contains(register) { self.spares[usize::from(register.number())] } else { register }
    }

    fn record(&self, routine: &mut Routine) {
        let stand_ins =
            self.replaced.iter().map(|register| (register.number(), self.rename(register).number()));
        routine.code.windowless.stand_ins.extend(stand_ins);
    }

    /// Makes a block run without the window.
    fn apply(&self, routine: &mut Routine, block: Block) {
        routine.blocks[block].window = Window::Without;
        if self.replaced.is_empty() {
            return;
        }
        let rename = |register: &mut Reg| *register = self.rename(*register);
        for index in routine.blocks[block].steps.range() {
            let Step { mut action, source, .. } = routine.steps.items()[index];
            match &mut action {
                Action::Inst(inst) => *inst = inst.map(|register| self.rename(register)),
                Action::LoadAddress { rd, scratch, .. } | Action::LoadLabel { rd, scratch, .. } => {
                    [rd, scratch].into_iter().for_each(rename);
                }
                Action::Call(_) | Action::Fragment(_) => {}
            }
            routine.steps.items_mut()[index] = routine.step(action, source);
        }
        match &mut routine.blocks[block].exit {
            Exit::Branch { test, .. } => *test = test.map(|register| self.rename(register)),
            Exit::Switch { base, index, .. } => [base, index].into_iter().for_each(rename),
            Exit::Computed { address, .. } => rename(address),
            Exit::TailCall(call) => debug_assert!(
                !matches!(routine.calls[*call].callee, Callee::Register(at) if self.replaced.contains(at))
            ),
            _ => {}
        }
    }
}

/// Runs copies of the first blocks without a window, as far as they can lead to a return.
fn shrink_wrap(routine: &mut Routine, entries: &IndexVec<Block, u32>) -> bool {
    if routine.target.frame_pointer != FramePointer::None {
        return false;
    }
    let early = reach(routine, |block| can_run_early(routine, &routine.blocks[block]));
    let Some(plan) = Plan::choose(routine, early) else { return false };
    if plan.carry_out(routine, entries) {
        return true;
    }
    // There were too few spare registers, or too many to hand over.
    let needs_no_stand_ins = |&block: &Block| {
        names(routine, &routine.blocks[block]).is_some_and(|named| (named - NEEDS_NO_WINDOW).is_empty())
    };
    let early = plan.early.iter().map(|&(block, _)| block).filter(needs_no_stand_ins).collect();
    Plan::choose(routine, early).is_some_and(|plan| plan.carry_out(routine, entries))
}

fn can_run_early(routine: &Routine, data: &BlockData) -> bool {
    matches!(data.exit, Exit::Jump(_) | Exit::Branch { .. } | Exit::Return { .. } | Exit::TailCall(_))
        && !(data.keep || data.is_named)
        && !routine.steps[data.steps]
            .iter()
            .any(|step| matches!(step.action, Action::Call(_) | Action::Fragment(_)))
        && names(routine, data).is_some()
}

/// The admitted blocks that can be reached through such blocks alone, nearest first.
fn reach(routine: &Routine, admits: impl Fn(Block) -> bool) -> Vec<Block> {
    let mut found = Vec::with_capacity(MOST_EARLY_BLOCKS);
    found.extend(Some(routine.entry).filter(|&entry| admits(entry)));
    let mut visited = 0;
    while let Some(&block) = found.get(visited) {
        visited += 1;
        routine.blocks[block].each_direct_edge(|next, _| {
            if found.len() < MOST_EARLY_BLOCKS && !found.contains(&next) && admits(next) {
                found.push(next);
            }
        });
    }
    found
}

fn keep_paths_to_returns(routine: &Routine, early: &mut Vec<Block>) {
    let mut returning = Vec::new();
    loop {
        let known = returning.len();
        for &block in early.iter().rev() {
            let data = &routine.blocks[block];
            let mut returns = matches!(data.exit, Exit::Return { .. } | Exit::TailCall(_));
            data.each_direct_edge(|next, _| returns |= returning.contains(&next));
            if returns && !returning.contains(&block) {
                returning.push(block);
            }
        }
        if returning.len() == known {
            return *early = reach(routine, |block| returning.contains(&block));
        }
    }
}

struct Plan {
    /// The blocks to copy, the entry first, each with its copy's frequency.
    early: Vec<(Block, f32)>,
    /// The blocks that get a prologue, each with its frequency.
    openings: Vec<(Block, f32)>,
    is_also_late: IndexVec<Block, bool>,
}

impl Plan {
    /// Each round gives up the blocks that cost most to have twice.
    fn choose(routine: &Routine, mut early: Vec<Block>) -> Option<Plan> {
        for longest_copy in LONGEST_COPIES {
            keep_paths_to_returns(routine, &mut early);
            let plan = (!early.is_empty()).then(|| Plan::new(routine, &early))?;
            if plan.pays(routine, 0.0, 0) {
                return Some(plan);
            }
            early.retain(|&block| {
                let data = &routine.blocks[block];
                !plan.is_also_late[block]
                    || data.steps.len() <= longest_copy && !matches!(data.exit, Exit::Branch { .. })
            });
        }
        None
    }

    fn new(routine: &Routine, early: &[Block]) -> Plan {
        let mut is_also_late: IndexVec<Block, bool> = index_vec![false; routine.blocks.len()];
        let mut pending = Vec::with_capacity(routine.blocks.len());
        for &block in early {
            routine.blocks[block]
                .each_direct_edge(|next, _| pending.extend(Some(next).filter(|next| !early.contains(next))));
        }
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut is_also_late[block], true) {
                routine.each_successor(block, |next| pending.push(next));
            }
        }

        // A block that runs both ways passes on only the flow that it has received.
        let mut flows: Vec<(Block, f32)> = early.iter().map(|&block| (block, 0.0)).collect();
        flows[0].1 = 1.0;
        let mut order: Vec<usize> = (0..early.len()).collect();
        order.sort_by_key(|&index| is_also_late[early[index]]);
        for index in order {
            let data = &routine.blocks[early[index]];
            if !is_also_late[early[index]] {
                flows[index].1 = data.frequency;
            }
            let share = flows[index].1 / data.frequency;
            data.each_direct_edge(|next, frequency| {
                match flows.iter_mut().find(|(block, _)| *block == next) {
                    Some((_, flow)) => *flow += frequency * share,
                    None => flows.push((next, frequency * share)),
                }
            });
        }
        let openings = flows.split_off(early.len());
        for (block, flow) in &mut flows {
            *flow = flow.min(routine.blocks[*block].frequency);
        }
        Plan { early: flows, openings, is_also_late }
    }

    /// With so many copies after the prologues, which run so often.
    fn pays(&self, routine: &Routine, copy_frequency: f32, copies: usize) -> bool {
        let escapes = 1.0 - self.openings.iter().map(|&(_, frequency)| frequency).sum::<f32>();
        let repeated = self.early.iter().filter(|&&(block, _)| self.is_also_late[block]);
        let repeated: usize = repeated.map(|&(block, _)| routine.blocks[block].steps.len() + 2).sum();
        let words = repeated + self.openings.len().saturating_sub(1) + copies;
        escapes - copy_frequency > words as f32 * routine.word_cost()
    }

    fn carry_out(&self, routine: &mut Routine, entries: &IndexVec<Block, u32>) -> bool {
        let early = || self.early.iter().map(|&(block, _)| block);
        let named = early().filter_map(|block| names(routine, &routine.blocks[block]));
        let named = named.fold(RegSet::EMPTY, RegSet::union);
        let live = (!(named - NEEDS_NO_WINDOW).is_empty()).then(|| Liveness::new(routine, entries));
        let live_at = |block: Block| live.as_ref().map_or(RegSet::EMPTY, |live| live.on_entry[block]);
        let busy = early().map(live_at).fold(named, RegSet::union);
        let Some(stand_ins) = StandIns::new(routine, named, busy) else { return false };

        let handed_over = |block: Block| (live_at(block) & stand_ins.replaced).iter();
        let copies = self.openings.iter().map(|&(block, frequency)| (handed_over(block).count(), frequency));
        let copy_frequency = copies.clone().map(|(count, frequency)| count as f32 * frequency).sum();
        if !self.pays(routine, copy_frequency, copies.map(|(count, _)| count).sum()) {
            return false;
        }

        stand_ins.record(routine);
        let first_new = routine.blocks.next_idx();
        for &(block, frequency) in &self.early {
            let steps = routine.steps.appended(routine.blocks[block].steps, []);
            let mut copy = BlockData { steps, frequency, ..routine.blocks[block] };
            let sources = routine.steps[steps].iter().map(|step| step.source).chain([copy.exit_source]);
            let positions = sources.map(|source| (source.position, self.is_also_late[block]));
            routine.code.windowless.positions.extend(positions);
            copy.retarget(|next| {
                let mut all = self.early.iter().chain(&self.openings);
                first_new + all.position(|&(block, _)| block == next).expect("a planned successor")
            });
            routine.blocks[block].divert(frequency);
            let copy = routine.blocks.push(copy);
            stand_ins.apply(routine, copy);
        }
        for &(block, frequency) in &self.openings {
            let copies = handed_over(block).map(|register| Inst::mov(stand_ins.rename(register), register));
            add_prologue(routine, block, frequency, copies);
        }
        routine.entry = first_new;
        true
    }
}
