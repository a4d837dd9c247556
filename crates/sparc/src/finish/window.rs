//! Where the register window opens: on entry, never (a leaf), or only on the paths that need it.
//!
//! Without a window there are no `%l` and `%o` registers to work in, since the `%i` registers stand for the
//! caller's `%o`. Blocks that run there trade the ones that they use for spare `%g` and `%i` registers.

use base::{Block, IndexVec, index_vec};

use super::body::{Body, Node, Window};
use super::effects::NEEDS_NO_WINDOW;
use super::liveness::Liveness;
use crate::isa::{Class, Inst, Kind, Op, Operand, Position, Reg, RegSet, Simm13};
use crate::probe;
use crate::registers::ARGUMENTS;
use crate::routine::{Action, Callee, Exit, Source, Step};
use crate::target::FramePointer;

/// The most blocks that may run before the window opens.
const MOST_EARLY_BLOCKS: usize = 20;

/// Keeps `entries` up to date.
pub fn place(body: &mut Body, entries: &mut IndexVec<Block, u32>) {
    let may_go_without = !body.routine.flags.needs_window
        && body.target.frame_pointer != FramePointer::All
        && (body.target.reserved() - RegSet::GLOBALS).is_empty();
    if may_go_without && make_leaf(body) {
        return;
    }
    if may_go_without && shrink_wrap(body, entries) {
        *entries = body.count_entries();
    } else {
        open_on_entry(body);
        entries.resize(body.blocks.len(), 1);
    }
}

pub fn open_on_entry(body: &mut Body) {
    if !body.routine.flags.naked {
        body.entry = add_prologue(body, body.entry, 1.0);
    }
}

fn add_prologue(body: &mut Body, next: Block, frequency: f32) -> Block {
    let steps = if body.routine.flags.probes_stack {
        probing_prologue(body)
    } else {
        prologue(body.routine.frame_bytes)
    };
    body.blocks.push(Node::new(steps, Exit::Jump(next), Source::HEADER, frequency, Window::Opens))
}

/// A large frame is taken in two parts, so that its size can be built in the new window's `%o7`.
fn prologue(bytes: u32) -> Vec<Step> {
    if bytes <= 4096 {
        return vec![header_step(save(bytes))];
    }
    let first = 1024 + bytes % 1024;
    let rest = Inst::sethi(bytes - first, Reg::O7);
    [save(first), rest, Inst::binary(Op::Sub, Reg::SP, Reg::O7, Reg::SP)].map(header_step).into()
}

/// A large frame is taken in three parts: what the window needs, less than an interval, and whole intervals.
fn probing_prologue(body: &mut Body) -> Vec<Step> {
    let (bytes, touch) = (body.routine.frame_bytes, probe::touch(body.target));
    if bytes <= probe::INTERVAL {
        return [save(bytes), touch].map(header_step).into();
    }
    let first = 1024;
    let odd = (bytes - first) % probe::INTERVAL;
    let start = [
        save(first),
        touch,
        Inst::binary(Op::Sub, Reg::SP, Simm13::of(odd as i32), Reg::SP),
        Inst::sethi(bytes - first - odd, Reg::O7),
        Inst::binary(Op::Srl, Reg::O7, Simm13::of(probe::INTERVAL.ilog2() as i32), Reg::O7),
    ];
    let action = Action::Fragment(body.routine.fragments.push(probe::descent(body.target)));
    start.map(header_step).into_iter().chain([Step { action, source: Source::HEADER }]).collect()
}

fn save(bytes: u32) -> Inst {
    Inst::binary(Op::Save, Reg::SP, Simm13::of(-(bytes as i32)), Reg::SP)
}

fn header_step(inst: Inst) -> Step {
    Step { action: Action::Inst(inst), source: Source::HEADER }
}

fn make_leaf(body: &mut Body) -> bool {
    let named = body.blocks.iter().try_fold(RegSet::EMPTY, |named, node| Some(named | names(body, node)?));
    let Some(trade) = named.and_then(|named| Trade::new(body, named, named)) else { return false };
    for block in body.blocks.indices() {
        trade.apply(body, block);
    }
    trade.record(body);
    true
}

/// The registers that a block names, or `None` if it needs the window.
fn names(body: &Body, node: &Node) -> Option<RegSet> {
    let mut named = body.exit_reads(&node.exit);
    if let Exit::TailCall(call) = node.exit {
        body.return_address_keeper(call)?;
    }
    for step in &node.steps {
        named |= match step.action {
            Action::Inst(inst) => {
                let named = inst.reads() | inst.writes();
                let is_pair = inst.op.description().class(Position::Rd) == Some(Class::IntPair);
                if inst.op == Op::Flushw || is_pair && !NEEDS_NO_WINDOW.contains(inst.rd) {
                    return None;
                }
                if reaches_callers_frame(body, &inst) { named - RegSet::of(Reg::FP) } else { named }
            }
            Action::LoadAddress { rd, scratch, .. } | Action::LoadLabel { rd, scratch, .. } if body.is_v9 => {
                RegSet::of(rd) | RegSet::of(scratch)
            }
            Action::Fragment(fragment) => {
                let fragment = &body.routine.fragments[fragment];
                let named = fragment.reads | fragment.writes;
                (fragment.renamable && (named - NEEDS_NO_WINDOW).is_empty()).then_some(named)?
            }
            _ => return None,
        };
    }
    (!named.intersects([Reg::SP, Reg::FP, Reg::I7].into_iter().collect())).then_some(named)
}

/// Stack arguments are found the same way from `%sp`, as long as there is no frame.
fn reaches_callers_frame(body: &Body, inst: &Inst) -> bool {
    let arguments = body.target.stack_bias() + body.target.abi().arguments_offset as i32;
    let is_argument = inst.rs1 == Reg::FP
        && matches!(inst.op.kind(), Kind::Load | Kind::Store)
        && matches!(inst.operand(), Operand::Imm(offset) if offset.get() >= arguments);
    // Only the virtual frame pointer is copied without the routine asking for a window.
    inst.rd != Reg::FP && (is_argument || *inst == Inst::mov(Reg::FP, inst.rd))
}

/// What stands in for each `%l` and `%o` register while there is no window.
struct Trade {
    replaced: RegSet,
    spares: [Reg; 32],
}

impl Trade {
    fn new(body: &Body, named: RegSet, busy: RegSet) -> Option<Trade> {
        let replaced = named - NEEDS_NO_WINDOW;
        let mut free = ((RegSet::run(Reg::g(1), 5) | ARGUMENTS) - body.target.reserved() - busy).iter();
        let mut spares = [Reg::G0; 32];
        for register in replaced.iter() {
            spares[usize::from(register.number())] = free.next()?;
        }
        Some(Trade { replaced, spares })
    }

    fn rename(&self, register: Reg) -> Reg {
        if self.replaced.contains(register) { self.spares[usize::from(register.number())] } else { register }
    }

    fn record(&self, body: &mut Body) {
        let stand_ins =
            self.replaced.iter().map(|register| (register.number(), self.rename(register).number()));
        body.routine.code.windowless.stand_ins.extend(stand_ins);
    }

    /// Makes a block run without the window.
    fn apply(&self, body: &mut Body, block: Block) {
        let node = &mut body.blocks[block];
        node.window = Window::Without;
        if self.replaced.is_empty() {
            return;
        }
        let rename = |register: &mut Reg| *register = self.rename(*register);
        for step in &mut node.steps {
            match &mut step.action {
                Action::Inst(inst) => *inst = inst.map(|register| self.rename(register)),
                Action::LoadAddress { rd, scratch, .. } | Action::LoadLabel { rd, scratch, .. } => {
                    [rd, scratch].into_iter().for_each(rename);
                }
                Action::Call(_) | Action::Fragment(_) => {}
            }
        }
        match &mut node.exit {
            Exit::Branch { test, .. } => *test = test.map(|register| self.rename(register)),
            Exit::Switch { base, index, .. } => [base, index].into_iter().for_each(rename),
            Exit::Computed { address, .. } => rename(address),
            Exit::TailCall(call) => debug_assert!(
                !matches!(body.routine.calls[*call].callee, Callee::Register(at) if self.replaced.contains(at))
            ),
            _ => {}
        }
    }
}

/// Runs copies of the first blocks without a window, as far as they can lead to a return.
fn shrink_wrap(body: &mut Body, entries: &IndexVec<Block, u32>) -> bool {
    if body.target.frame_pointer != FramePointer::None {
        return false;
    }
    let early = reach(body, |block| can_run_early(body, &body.blocks[block]));
    let Some(plan) = Plan::choose(body, early) else { return false };
    if plan.carry_out(body, entries) {
        return true;
    }
    // There were too few spare registers, or too many to hand over.
    let needs_no_trade = |&block: &Block| {
        names(body, &body.blocks[block]).is_some_and(|named| (named - NEEDS_NO_WINDOW).is_empty())
    };
    let early = plan.early.iter().map(|&(block, _)| block).filter(needs_no_trade).collect();
    Plan::choose(body, early).is_some_and(|plan| plan.carry_out(body, entries))
}

fn can_run_early(body: &Body, node: &Node) -> bool {
    matches!(node.exit, Exit::Jump(_) | Exit::Branch { .. } | Exit::Return { .. } | Exit::TailCall(_))
        && !(node.keep || node.is_named)
        && !node.steps.iter().any(|step| matches!(step.action, Action::Call(_) | Action::Fragment(_)))
        && names(body, node).is_some()
}

/// The admitted blocks that can be reached through such blocks alone, nearest first.
fn reach(body: &Body, admits: impl Fn(Block) -> bool) -> Vec<Block> {
    let mut found: Vec<Block> = [body.entry].into_iter().filter(|&entry| admits(entry)).collect();
    let mut visited = 0;
    while let Some(&block) = found.get(visited) {
        visited += 1;
        for (next, _) in body.blocks[block].direct_edges() {
            if found.len() < MOST_EARLY_BLOCKS && !found.contains(&next) && admits(next) {
                found.push(next);
            }
        }
    }
    found
}

fn keep_paths_to_returns(body: &Body, early: &mut Vec<Block>) {
    let mut returning = Vec::new();
    loop {
        let known = returning.len();
        for &block in early.iter().rev() {
            let node = &body.blocks[block];
            let returns = matches!(node.exit, Exit::Return { .. } | Exit::TailCall(_))
                || node.direct_edges().any(|(next, _)| returning.contains(&next));
            if returns && !returning.contains(&block) {
                returning.push(block);
            }
        }
        if returning.len() == known {
            return *early = reach(body, |block| returning.contains(&block));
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
    fn choose(body: &Body, mut early: Vec<Block>) -> Option<Plan> {
        for longest_copy in [3, 1, 0] {
            keep_paths_to_returns(body, &mut early);
            let plan = (!early.is_empty()).then(|| Plan::new(body, &early))?;
            if plan.pays(body, 0.0, 0) {
                return Some(plan);
            }
            early.retain(|&block| {
                let node = &body.blocks[block];
                !plan.is_also_late[block]
                    || node.steps.len() <= longest_copy && node.direct_edges().count() < 2
            });
        }
        None
    }

    fn new(body: &Body, early: &[Block]) -> Plan {
        let mut is_also_late: IndexVec<Block, bool> = index_vec![false; body.blocks.len()];
        let successors = early.iter().flat_map(|&block| body.blocks[block].direct_edges());
        let mut pending: Vec<Block> =
            successors.map(|(next, _)| next).filter(|next| !early.contains(next)).collect();
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut is_also_late[block], true) {
                body.each_successor(block, |next| pending.push(next));
            }
        }

        // A block that runs both ways passes on only the flow that it has received.
        let mut flows: Vec<(Block, f32)> = early.iter().map(|&block| (block, 0.0)).collect();
        flows[0].1 = 1.0;
        let mut order: Vec<usize> = (0..early.len()).collect();
        order.sort_by_key(|&index| is_also_late[early[index]]);
        for index in order {
            let node = &body.blocks[early[index]];
            if !is_also_late[early[index]] {
                flows[index].1 = node.frequency;
            }
            let share = flows[index].1 / node.frequency;
            for (next, frequency) in node.direct_edges() {
                match flows.iter_mut().find(|(block, _)| *block == next) {
                    Some((_, flow)) => *flow += frequency * share,
                    None => flows.push((next, frequency * share)),
                }
            }
        }
        let openings = flows.split_off(early.len());
        for (block, flow) in &mut flows {
            *flow = flow.min(body.blocks[*block].frequency);
        }
        Plan { early: flows, openings, is_also_late }
    }

    /// With so many copies after the prologues, which run so often.
    fn pays(&self, body: &Body, copy_frequency: f32, copies: usize) -> bool {
        let escapes = 1.0 - self.openings.iter().map(|&(_, frequency)| frequency).sum::<f32>();
        let repeated = self.early.iter().filter(|&&(block, _)| self.is_also_late[block]);
        let repeated: usize = repeated.map(|&(block, _)| body.blocks[block].steps.len() + 2).sum();
        let words = repeated + self.openings.len().saturating_sub(1) + copies;
        escapes - copy_frequency > words as f32 * body.word_cost
    }

    fn carry_out(&self, body: &mut Body, entries: &IndexVec<Block, u32>) -> bool {
        let early = || self.early.iter().map(|&(block, _)| block);
        let named = early().filter_map(|block| names(body, &body.blocks[block]));
        let named = named.fold(RegSet::EMPTY, RegSet::union);
        let live = (!(named - NEEDS_NO_WINDOW).is_empty()).then(|| Liveness::new(body, entries));
        let live_at = |block: Block| live.as_ref().map_or(RegSet::EMPTY, |live| live.on_entry[block]);
        let busy = early().map(live_at).fold(named, RegSet::union);
        let Some(trade) = Trade::new(body, named, busy) else { return false };

        let handed_over = |block: Block| (live_at(block) & trade.replaced).iter();
        let copies = self.openings.iter().map(|&(block, frequency)| (handed_over(block).count(), frequency));
        let copy_frequency = copies.clone().map(|(count, frequency)| count as f32 * frequency).sum();
        if !self.pays(body, copy_frequency, copies.map(|(count, _)| count).sum()) {
            return false;
        }

        trade.record(body);
        let first_new = body.blocks.next_idx();
        for &(block, frequency) in &self.early {
            let mut copy = Node { frequency, ..body.blocks[block].clone() };
            let sources = copy.steps.iter().map(|step| step.source).chain([copy.exit_source]);
            let positions = sources.map(|source| (source.position, self.is_also_late[block]));
            body.routine.code.windowless.positions.extend(positions);
            copy.retarget(|next| {
                let mut all = self.early.iter().chain(&self.openings);
                first_new + all.position(|&(block, _)| block == next).expect("a planned successor")
            });
            let original = &mut body.blocks[block].frequency;
            *original = (*original - frequency).max(*original / 16.0);
            let copy = body.blocks.push(copy);
            trade.apply(body, copy);
        }
        for &(block, frequency) in &self.openings {
            let prologue = add_prologue(body, block, frequency);
            let copies = handed_over(block).map(|register| Inst::mov(trade.rename(register), register));
            body.blocks[prologue].steps.extend(copies.map(header_step));
        }
        body.entry = first_new;
        true
    }
}
