//! Finds the coordinates and the hazards of each word.
//!
//! A delay slot shares the view of its transfer. A debugger that wants a caller's variables looks just below the
//! return address, so the last bytes of a call's slot get a view of their own, for the time that the callee runs.

use dag::History;
use debug::{Hazards, View};
use elf::Code;
use regalloc::{Action, Allocation, Slot};
use rtl::{Function, Origin, Problem};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::holdings::POINTS_PER_STEP;
use super::homes::{IN_WINDOW, OUTSIDE_WINDOW};
use crate::finish;
use crate::frame::Frame;
use crate::isa::RegSet;
use crate::rewrite::rewrite;
use crate::routine::trace::{Trace, TracedStep};
use crate::routine::{self, Routine};
use crate::{Selected, Target, transfers};

/// How far past a call its second view begins.
const DURING_CALL: u32 = 5;

/// Where a step was in the allocator's order.
#[derive(Clone, Copy)]
struct Start {
    point: u32,
    origin: Origin,
    /// That of the end of its block.
    exit: Origin,
    is_call: bool,
    stores: Option<Slot>,
}

#[derive(Clone, Copy)]
struct Word {
    offset: u32,
    step: u32,
}

pub(super) struct Viewed {
    /// With the numbers of steps for its positions.
    pub code: Code,
    pub views: Vec<View>,
    /// The points at which a slot is out of step, since a store to it was moved. Sorted.
    pub holes: Vec<(Slot, u32)>,
}

pub(super) fn views(
    function: &Function,
    selected: &Selected,
    allocation: &Allocation,
    frame: &Frame,
    history: &History,
) -> Result<Viewed, Problem> {
    let (code, mut trace, starts) = traced_code(function, selected, allocation, frame)?;
    distrust_within_points(&starts, &mut trace);
    let shared = shared_steps(&trace);
    let (steps, holes) = (trace.steps, Vec::new());
    let mut viewer = Viewer { code: &code, history, starts, shared, steps, holes, latest: None };
    trace
        .crossed_spills
        .iter()
        .for_each(|crossed| viewer.add_holes(crossed.step, crossed.store, POINTS_PER_STEP));
    let (views, mut holes) = (viewer.views(&selected.target), viewer.holes);
    holes.sort_unstable();
    Ok(Viewed { code, views, holes })
}

/// Confirms that debug information describes the code that is shipped.
pub fn check_traced_code(
    function: &Function,
    selected: &Selected,
    allocation: &Allocation,
    shipped: &Code,
) -> Result<(), String> {
    let traced = Frame::new(selected, allocation)
        .and_then(|frame| traced_code(function, selected, allocation, &frame));
    let (code, ..) = traced.map_err(|problem| problem.message)?;
    let is_same = code.words == shipped.words
        && code.origins == shipped.origins
        && code.frame_rows == shipped.frame_rows
        && code.windowless.stand_ins == shipped.windowless.stand_ins;
    if is_same { Ok(()) } else { Err("debug information describes other code than the object holds".into()) }
}

fn traced_code(
    function: &Function,
    selected: &Selected,
    allocation: &Allocation,
    frame: &Frame,
) -> Result<(Code, Trace, Vec<Start>), Problem> {
    let mut first_steps = Vec::with_capacity(selected.operations.len() + allocation.edits().len());
    let mut routine = rewrite(function, selected, allocation, frame, |step| first_steps.push(step))?;
    let starts = number_steps(&mut routine, &first_steps, allocation);
    let steps =
        starts.iter().map(|start| TracedStep { is_spill: start.stores.is_some(), ..TracedStep::default() });
    let (code, trace) = finish::traced(routine, Trace { steps: steps.collect(), ..Trace::default() })?;
    Ok((code, trace, starts))
}

/// `first_steps` says where the steps of each edit and instruction begin. A block's exit is numbered after its steps.
fn number_steps(routine: &mut Routine, first_steps: &[usize], allocation: &Allocation) -> Vec<Start> {
    let mut stores = vec![None; first_steps.len()];
    for (earlier, edit) in allocation.edits().iter().enumerate() {
        if let Action::Store { to, .. } = edit.action {
            stores[edit.before.index() + earlier] = Some(to);
        }
    }
    let mut starts = Vec::with_capacity(routine.steps.len() + routine.blocks.len() + 1);
    let mut number = |source: &mut routine::Source, event: usize, exit, is_call| {
        source.position = starts.len() as u32;
        let point = event as u32 * POINTS_PER_STEP;
        starts.push(Start { point, origin: source.origin, exit, is_call, stores: stores[event] });
    };
    number(&mut { routine::Source::HEADER }, 0, Origin::HEADER, false);
    let mut event = 0;
    for block in &mut routine.blocks {
        let exit = block.exit_source.origin;
        for index in block.steps.range() {
            event += first_steps[event + 1..].iter().take_while(|&&first| first <= index).count();
            let step = &mut routine.steps.items_mut()[index];
            let is_call = step.is_call();
            number(&mut step.source, event, exit, is_call);
        }
        let terminator = block.exit_source.position;
        let edits = allocation.edits().partition_point(|edit| edit.before.raw() <= terminator);
        number(&mut block.exit_source, terminator as usize + edits, exit, false);
    }
    starts
}

/// An operation of several steps has begun to write before its later ones.
fn distrust_within_points(starts: &[Start], trace: &mut Trace) {
    let mut written = RegSet::EMPTY;
    for (pair, step) in starts.windows(2).zip(&mut trace.steps[1..]) {
        written = if pair[0].point == pair[1].point { written } else { RegSet::EMPTY };
        step.untrusted |= written;
        written |= step.writes;
    }
}

/// For each step that is left of several merged ones, all of them.
fn shared_steps(trace: &Trace) -> FxHashMap<u32, Vec<u32>> {
    let mut dropped = FxHashMap::<u32, Vec<u32>>::default();
    trace.merges.iter().for_each(|merge| dropped.entry(merge.kept).or_default().push(merge.dropped));
    let closure = |&kept: &u32| {
        let (mut members, mut seen) = (vec![kept], FxHashSet::from_iter([kept]));
        let mut visited = 0;
        while let Some(member) = members.get(visited) {
            let others = dropped.get(member).into_iter().flatten();
            members.extend(others.copied().filter(|&other| seen.insert(other)).collect::<Vec<_>>());
            visited += 1;
        }
        (kept, members)
    };
    dropped.keys().map(closure).collect()
}

struct Viewer<'a> {
    code: &'a Code,
    history: &'a History,
    starts: Vec<Start>,
    steps: Vec<TracedStep>,
    shared: FxHashMap<u32, Vec<u32>>,
    holes: Vec<(Slot, u32)>,
    /// The origin of the last word so far that is neither the header's nor in a delay slot.
    latest: Option<Origin>,
}

impl Viewer<'_> {
    fn views(&mut self, target: &Target) -> Vec<View> {
        let code = self.code;
        let (mut views, mut offset) = (Vec::with_capacity(code.words.len() * 9 / 8), 0);
        let mut delayed = transfers(code, target).into_iter().filter(|it| it.has_delay_slot).peekable();
        let steps = each_word(code);
        while let Some(&step) = steps.get(offset as usize / 4) {
            let (window, own) = (self.window_at(offset), self.steps[step as usize].writes.0);
            let [previous, next] =
                [offset.wrapping_sub(4), offset + 4].map(|other| steps.get(other as usize / 4));
            let slot = delayed.next_if(|transfer| transfer.offset <= offset).and(next);
            let word = Word { offset, step };
            self.latest = Some(code.origin_at(offset)).filter(|&it| it != Origin::HEADER).or(self.latest);
            if let Some(&slot) = slot.filter(|_| self.start(step).is_call) {
                let late = if slot == step { 0 } else { self.steps[slot as usize].writes.0 };
                self.add_holes(step, slot, 1);
                self.add(word, 0, window | late, &mut views);
                self.add(word, DURING_CALL, window | own, &mut views);
            } else {
                let is_long = [previous, next].contains(&Some(&step));
                self.add(word, 0, window | if is_long { own } else { 0 }, &mut views);
                // The slot of `return` runs when the window is gone.
                if slot.is_some() && self.window_at(offset + 4) != window {
                    self.add(word, 4, Hazards::MAX, &mut views);
                }
            }
            offset += if slot.is_some() { 8 } else { 4 };
        }
        views
    }

    /// If `store` is a spill, hides its slot at so many of the step's points.
    fn add_holes(&mut self, step: u32, store: u32, points: u32) {
        let (first, stores) =
            (self.start(step).point, self.starts.get(store as usize).and_then(|it| it.stores));
        self.holes
            .extend(stores.into_iter().flat_map(|slot| (first..first + points).map(move |at| (slot, at))));
    }

    /// A prologue stands where the step after it does.
    fn start(&self, step: u32) -> Start {
        let leads_to = self.steps[step as usize].leads_to;
        let start = self.starts[leads_to.unwrap_or(step) as usize];
        Start { is_call: start.is_call && leads_to.is_none(), ..start }
    }

    /// Adds the views that hold from so many bytes into a word and its slot.
    fn add(&self, Word { offset: word, step }: Word, bytes: u32, hazards: Hazards, views: &mut Vec<View>) {
        let members = self.shared.get(&step).map_or(std::slice::from_ref(&step), Vec::as_slice);
        let hazards =
            members.iter().fold(hazards, |all, &member| all | self.steps[member as usize].untrusted.0);
        for &member in members {
            let start = self.start(member);
            let (offset, point) = (word + bytes, start.point + u32::from(bytes == DURING_CALL));
            let mut origins = if member == step { self.origins_at(word) } else { smallvec![start.origin] };
            if origins.len() > 1 && start.origin != Origin::HEADER {
                origins.push(start.origin);
            }
            // A step that was hoisted from a later block runs on paths that never get there.
            let moment = |origin| self.history.moment(origin);
            if origins.iter().any(|&origin| moment(origin).step > moment(start.exit).step) {
                origins.push(start.exit);
            }
            let view = |origin| View { offset, origin, time: moment(origin).time, point, hazards };
            views.extend(origins.into_iter().map(view));
        }
    }

    /// Work that the header put off, such as a late `save`, has the line of the code on one side or the other.
    fn origins_at(&self, offset: u32) -> SmallVec<[Origin; 4]> {
        let origins = &self.code.origins;
        match (self.code.origin_at(offset), self.latest) {
            (Origin::HEADER, Some(latest)) => {
                let next = origins.get(origins.partition_point(|it| it.0 <= offset));
                smallvec![latest, next.map_or(latest, |it| it.1)]
            }
            (origin, _) => smallvec![origin],
        }
    }

    fn window_at(&self, offset: u32) -> Hazards {
        let rows = &self.code.frame_rows;
        let row = rows[..rows.partition_point(|row| row.offset <= offset)].last();
        match row.map_or(elf::Frame::ENTRY, |row| row.frame) {
            frame if frame.is_inside() => IN_WINDOW,
            // A flat frame is half open.
            elf::Frame::Flat(_) => IN_WINDOW | OUTSIDE_WINDOW,
            _ => OUTSIDE_WINDOW,
        }
    }
}

fn each_word(code: &Code) -> Vec<u32> {
    let ends = code.positions.iter().skip(1).map(|&(offset, _)| offset).chain([code.bytes()]);
    let runs = code.positions.iter().zip(ends);
    runs.flat_map(|(&(start, step), end)| std::iter::repeat_n(step, (end - start) as usize / 4)).collect()
}
