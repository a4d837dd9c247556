//! Finds the coordinates and the hazards of each word.
//!
//! A delay slot shares the view of its transfer. A debugger that wants a caller's variables looks just below the
//! return address, so the last bytes of a call's slot get a view of their own, for the time that the callee runs.

use dag::History;
use debug::{Hazards, View};
use elf::Code;
use regalloc::{Action, Allocation};
use rtl::{Function, Origin, Problem};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::homes::{IN_WINDOW, OUTSIDE_WINDOW, slot_hazard};
use crate::finish::{self, Trace, Traced};
use crate::frame::Frame;
use crate::rewrite::rewrite;
use crate::routine::{self, Routine};
use crate::{Selected, Target, transfers};

/// Where a step was in the allocator's order.
#[derive(Clone, Copy)]
struct Start {
    point: u32,
    origin: Origin,
    /// That of the end of its block.
    exit: Origin,
    is_call: bool,
}

/// Also gives the code, with the numbers of steps for its positions.
pub(super) fn views(
    function: &Function,
    selected: &Selected,
    allocation: &Allocation,
    frame: &Frame,
    history: &History,
) -> Result<(Code, Vec<View>), Problem> {
    let mut first_steps = Vec::with_capacity(selected.operations.len() + allocation.edits().len());
    let mut routine = rewrite(function, selected, allocation, frame, |step| first_steps.push(step))?;
    let (starts, trace) = number_steps(&mut routine, &first_steps, allocation);
    let (code, mut trace) = finish::traced(routine, &selected.target, trace)?;
    disturb_within_points(&starts, &mut trace);
    let viewer = Viewer { code: &code, history, starts, shared: shared_steps(&trace), steps: trace.steps };
    let views = viewer.views(&selected.target);
    Ok((code, views))
}

/// `first_steps` says where the steps of each point begin. A block's exit is numbered after its steps.
fn number_steps(
    routine: &mut Routine,
    first_steps: &[usize],
    allocation: &Allocation,
) -> (Vec<Start>, Trace) {
    let mut stored = FxHashMap::default();
    for (earlier, edit) in allocation.edits().iter().enumerate() {
        if let Action::Store { to, .. } = edit.action {
            stored.insert(edit.before.raw() + earlier as u32, slot_hazard(to));
        }
    }
    let (mut starts, mut trace) = (Vec::new(), Trace::default());
    let mut number = |source: &mut routine::Source, point, exit, is_call| {
        starts.push(Start { point, origin: source.origin, exit, is_call });
        trace.steps.push(Traced { writes: stored.get(&point).copied().unwrap_or(0), ..Traced::default() });
        source.position = starts.len() as u32 - 1;
    };
    number(&mut { routine::Source::HEADER }, 0, Origin::HEADER, false);
    let mut point = 0;
    for block in &mut routine.blocks {
        let exit = block.exit_source.origin;
        for index in block.steps.range() {
            point += first_steps[point + 1..].iter().take_while(|&&first| first <= index).count();
            let step = &mut routine.steps.items_mut()[index];
            number(&mut step.source, point as u32, exit, matches!(step.action, routine::Action::Call(_)));
        }
        let terminator = block.exit_source.position;
        let edits = allocation.edits().partition_point(|edit| edit.before.raw() <= terminator);
        number(&mut block.exit_source, terminator + edits as u32, exit, false);
    }
    (starts, trace)
}

/// An operation of several steps has begun to write before its later ones.
fn disturb_within_points(starts: &[Start], trace: &mut Trace) {
    let mut written = 0;
    for (pair, step) in starts.windows(2).zip(&mut trace.steps[1..]) {
        written = if pair[0].point == pair[1].point { written } else { 0 };
        step.disturbed |= written;
        written |= step.writes;
    }
}

/// For each step that is left of several merged ones, all of them.
fn shared_steps(trace: &Trace) -> FxHashMap<u32, Vec<u32>> {
    let mut dropped = FxHashMap::<u32, Vec<u32>>::default();
    trace.merges.iter().for_each(|&(kept, other)| dropped.entry(kept).or_default().push(other));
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
    steps: Vec<Traced>,
    shared: FxHashMap<u32, Vec<u32>>,
}

impl Viewer<'_> {
    fn views(&self, target: &Target) -> Vec<View> {
        let code = self.code;
        let (mut views, mut offset) = (Vec::with_capacity(code.words.len() * 9 / 8), 0);
        let mut delayed = transfers(code, target).into_iter().filter(|it| it.has_delay_slot).peekable();
        while offset < code.bytes() {
            let (step, window) = (self.step_at(offset), self.window_at(offset));
            let own = self.steps[step as usize].writes;
            let is_own = |other: u32| other < code.bytes() && self.step_at(other) == step;
            let has_slot =
                delayed.next_if(|transfer| transfer.offset <= offset).is_some() && offset + 4 < code.bytes();
            if has_slot && self.starts.get(step as usize).is_some_and(|start| start.is_call) {
                let late =
                    if is_own(offset + 4) { 0 } else { self.steps[self.step_at(offset + 4) as usize].writes };
                self.add(offset, offset, window | late, &mut views);
                self.add(offset + 5, offset, window | own, &mut views);
            } else {
                let is_long = is_own(offset + 4) || is_own(offset.wrapping_sub(4));
                self.add(offset, offset, window | if is_long { own } else { 0 }, &mut views);
                // The slot of `return` runs when the window is gone.
                if has_slot && self.window_at(offset + 4) != window {
                    self.add(offset + 4, offset, Hazards::MAX, &mut views);
                }
            }
            offset += if has_slot { 8 } else { 4 };
        }
        views
    }

    /// Adds the views from an offset on, which are those of the word at another.
    fn add(&self, offset: u32, word: u32, hazards: Hazards, views: &mut Vec<View>) {
        let step = self.step_at(word);
        let members = self.shared.get(&step).map_or(std::slice::from_ref(&step), Vec::as_slice);
        let hazards =
            members.iter().fold(hazards, |all, &member| all | self.steps[member as usize].disturbed);
        for &member in members {
            let start = self.starts[self.steps[member as usize].leads_to.unwrap_or(member) as usize];
            let mut origins = if member == step { self.origins_at(word) } else { smallvec![start.origin] };
            if origins.len() > 1 && start.origin != Origin::HEADER {
                origins.push(start.origin);
            }
            // A step that was hoisted from a later block runs on paths that never get there.
            let moment = |origin| self.history.moment(origin);
            if origins.iter().any(|&origin| moment(origin).step > moment(start.exit).step) {
                origins.push(start.exit);
            }
            let view =
                |origin| View { offset, origin, time: moment(origin).time, point: start.point, hazards };
            views.extend(origins.into_iter().map(view));
        }
    }

    /// Work that the header put off, such as a late `save`, passes for part of the code on either side.
    fn origins_at(&self, offset: u32) -> SmallVec<[Origin; 4]> {
        let (before, after) =
            self.code.origins.split_at(self.code.origins.partition_point(|it| it.0 <= offset));
        match *before {
            [.., (_, previous), (_, Origin::HEADER)] => {
                smallvec![previous, after.first().map_or(previous, |it| it.1)]
            }
            _ => smallvec![self.code.origin_at(offset)],
        }
    }

    fn step_at(&self, offset: u32) -> u32 {
        let positions = &self.code.positions;
        positions[..positions.partition_point(|&(start, _)| start <= offset)]
            .last()
            .map_or(0, |&(_, step)| step)
    }

    fn window_at(&self, offset: u32) -> Hazards {
        let rows = &self.code.frame_rows;
        let row = rows[..rows.partition_point(|row| row.offset <= offset)].last();
        if row.is_some_and(|row| row.frame == elf::Frame::Window) { IN_WINDOW } else { OUTSIDE_WINDOW }
    }
}
