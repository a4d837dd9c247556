//! The deepest that the stack and the register windows can get, along a call graph.

mod assumptions;
mod program;

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

pub use self::assumptions::assume;
pub use self::program::{Export, Unit, link};

/// A position in the list of functions.
pub type FunctionId = usize;

/// What one function's own code does to the stack.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    pub function: String,
    /// The fixed part.
    pub bytes: u64,
    pub windows: u64,
    /// How many of its calls can be under way at once, if the user has said.
    pub most_active: Option<u64>,
    /// Why the frame may take more.
    pub growth: Option<Cause>,
    pub calls: Vec<Call>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub callee: Result<FunctionId, Cause>,
    /// The caller's frame is gone before the callee runs.
    pub is_tail: bool,
}

/// Why a depth has no bound.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    Recursion,
    DynamicFrame,
    IndirectCall,
    /// Inline assembly moves `%sp`, changes the window or jumps through a register.
    Assembly,
    /// A call to this function, which the file does not define.
    External(String),
}

/// A function's own use and its callees'. With any `unbounded`, the figures are only what is known.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Depth {
    pub bytes: u64,
    pub windows: u64,
    /// The next function on the path that takes the most bytes.
    pub deepest: Option<FunctionId>,
    /// For each kind of cause, one function that has it.
    pub unbounded: Vec<(Cause, FunctionId)>,
}

pub struct Usage {
    pub frames: Vec<Frame>,
    pub depths: Vec<Depth>,
}

impl Usage {
    pub fn new(frames: Vec<Frame>) -> Usage {
        let mut known: Vec<Option<Depth>> = vec![None; frames.len()];
        for members in cycles(&Vec::from_iter(0..frames.len()), &frames, |_| true) {
            if members.iter().any(|&member| frames[member].most_active.is_some()) {
                settle_recursion(&members, &frames, &mut known);
            } else {
                settle(&members, &frames, &mut known);
            }
        }
        Usage { frames, depths: known.into_iter().flatten().collect() }
    }

    /// The function, and then each deepest callee, once.
    pub fn path(&self, function: FunctionId) -> impl Iterator<Item = FunctionId> {
        let mut seen = HashSet::new();
        std::iter::successors(Some(function), |&caller| self.depths[caller].deepest)
            .take_while(move |&each| seen.insert(each))
    }

    pub fn table(&self, functions: impl Iterator<Item = FunctionId>) -> String {
        let mut table = String::from("own frame     stack  windows  function\n");
        for function in functions {
            let (frame, depth) = (&self.frames[function], &self.depths[function]);
            let mark = |is_bounded: bool| if is_bounded { ' ' } else { '+' };
            let windows_are_bounded = depth.unbounded.iter().all(|(cause, _)| *cause == Cause::DynamicFrame);
            _ = write!(table, "{:>9}{}", frame.bytes, mark(frame.growth.is_none()));
            _ = write!(table, "{:>9}{}", depth.bytes, mark(depth.unbounded.is_empty()));
            _ = write!(table, "{:>8}{} {}", depth.windows, mark(windows_are_bounded), self.name(function));
            if let Some(callee) = depth.deepest {
                _ = write!(table, " -> {}", self.name(callee));
            }
            let causes: Vec<_> =
                depth.unbounded.iter().map(|(cause, at)| cause.worded(self.name(*at))).collect();
            if !causes.is_empty() {
                _ = write!(table, "; unbounded: {}", causes.join(", "));
            }
            table.push('\n');
        }
        table
    }

    /// GCC's `.su` format. `places` gives each function's `FILE:LINE:COLUMN`.
    pub fn as_gcc_writes(&self, places: &[String]) -> String {
        let line = |(frame, place): (&Frame, &String)| {
            let name = format!("{place}:{}", frame.function).replace(char::is_control, "?");
            format!(
                "{name}\t{}\t{}\n",
                frame.bytes,
                if frame.growth.is_some() { "dynamic" } else { "static" }
            )
        };
        self.frames.iter().zip(places).map(line).collect()
    }

    fn name(&self, function: FunctionId) -> std::str::EscapeDebug<'_> {
        self.frames[function].function.escape_debug()
    }
}

/// Among these functions, by the calls of those that `is_followed` takes. Callees come first.
fn cycles(
    functions: &[FunctionId],
    frames: &[Frame],
    is_followed: impl Fn(&Frame) -> bool,
) -> Vec<Vec<FunctionId>> {
    let mut graph = DiGraph::<(), (), usize>::default();
    let nodes: HashMap<_, _> = functions.iter().map(|&function| (function, graph.add_node(()))).collect();
    for caller in functions {
        let callees = frames[*caller].calls.iter().filter_map(|call| call.callee.as_ref().ok());
        let callees =
            callees.filter(|&&callee| is_followed(&frames[callee])).filter_map(|callee| nodes.get(callee));
        graph.extend_with_edges(callees.map(|&callee| (nodes[caller], callee)));
    }
    let members = |cycle: Vec<NodeIndex<usize>>| {
        let mut members: Vec<_> = cycle.into_iter().map(|node| functions[node.index()]).collect();
        members.sort_unstable();
        members
    };
    kosaraju_scc(&graph).into_iter().map(members).collect()
}

fn settle(members: &[FunctionId], frames: &[Frame], known: &mut [Option<Depth>]) {
    let (owner, depth) = depth_of_cycle(members, frames, known);
    for &member in members {
        let deepest = if member == owner { depth.deepest } else { Some(owner) };
        known[member] = Some(Depth { deepest, ..depth.clone() });
    }
}

/// A path through the cycle is a turn for each active call of a limited function, up to the next such call. The last turn
/// goes on to the bottom.
fn settle_recursion(members: &[FunctionId], frames: &[Frame], known: &mut [Option<Depth>]) {
    /// Deeper than any real callee, so the deepest path ends in it.
    const MARK: u64 = 1 << 62;
    let limited: Vec<_> =
        members.iter().filter_map(|&member| Some((member, frames[member].most_active?))).collect();
    let mut parts = cycles(members, frames, |callee| callee.most_active.is_none());
    parts.retain(|part| frames[part[0]].most_active.is_none());
    let mut depths_if_calls_take = |depth: Depth| {
        members.iter().for_each(|&member| known[member] = frames[member].most_active.map(|_| depth.clone()));
        parts.iter().for_each(|part| settle(part, frames, known));
        Vec::from_iter(limited.iter().map(|&(function, _)| depth_of_cycle(&[function], frames, known).1))
    };
    let last_turns = depths_if_calls_take(Depth::default());
    let turns = depths_if_calls_take(Depth { bytes: MARK, windows: MARK, ..Depth::default() });
    let sum = |measure: fn(&Depth) -> u64| {
        let turns = turns.iter().map(|turn| measure(turn).saturating_sub(MARK));
        let all = turns.clone().zip(&limited).map(|(turn, &(_, count))| turn.saturating_mul(count));
        let beyond = turns.zip(&last_turns).map(|(turn, last)| measure(last).saturating_sub(turn)).max();
        all.chain(beyond).fold(0, u64::saturating_add)
    };
    let mut total =
        Depth { bytes: sum(|depth| depth.bytes), windows: sum(|depth| depth.windows), ..Depth::default() };
    last_turns.iter().flat_map(|last| &last.unbounded).for_each(|(cause, at)| total.note(cause, *at));
    total.unbounded.sort();
    depths_if_calls_take(total.clone());
    for (&(function, _), last) in limited.iter().zip(last_turns) {
        known[function] = Some(Depth { deepest: last.deepest, ..total.clone() });
    }
}

/// Each member reaches all that the others do, so they share the greatest depth, which the result's first
/// part has. Every callee outside the cycle is known. Tail calls may go round without making the stack deeper.
fn depth_of_cycle(members: &[FunctionId], frames: &[Frame], known: &[Option<Depth>]) -> (FunctionId, Depth) {
    let (mut owner, mut depth) = (members[0], Depth::default());
    for &member in members {
        let frame = &frames[member];
        let mut reach = |depth: &mut Depth, bytes: u64, windows: u64, callee| {
            if bytes > depth.bytes {
                (owner, depth.bytes, depth.deepest) = (member, bytes, callee);
            }
            depth.windows = depth.windows.max(windows);
        };
        reach(&mut depth, frame.bytes, frame.windows, None);
        frame.growth.iter().for_each(|cause| depth.note(cause, member));
        for call in &frame.calls {
            let (bytes, windows) = if call.is_tail { (0, 0) } else { (frame.bytes, frame.windows) };
            match call.callee.as_ref().map(|&callee| (callee, &known[callee])) {
                Ok((callee, Some(below))) => {
                    reach(
                        &mut depth,
                        bytes.saturating_add(below.bytes),
                        windows.saturating_add(below.windows),
                        Some(callee),
                    );
                    below.unbounded.iter().for_each(|(cause, at)| depth.note(cause, *at));
                }
                Ok((_, None)) if call.is_tail => {}
                Ok((_, None)) => depth.note(&Cause::Recursion, member),
                Err(cause) => depth.note(cause, member),
            }
        }
    }
    depth.unbounded.sort();
    (owner, depth)
}

impl Depth {
    fn note(&mut self, cause: &Cause, function: FunctionId) {
        if self.unbounded.iter().all(|(known, _)| known.name() != cause.name()) {
            self.unbounded.push((cause.clone(), function));
        }
    }
}

impl Cause {
    pub fn name(&self) -> &'static str {
        match self {
            Cause::Recursion => "recursion",
            Cause::DynamicFrame => "dynamic-frame",
            Cause::IndirectCall => "indirect-call",
            Cause::Assembly => "assembly",
            Cause::External(_) => "external-call",
        }
    }

    fn worded(&self, function: impl std::fmt::Display) -> String {
        match self {
            Cause::Recursion => format!("recursion in `{function}`"),
            Cause::DynamicFrame => format!("a dynamic frame in `{function}`"),
            Cause::IndirectCall => format!("an indirect call in `{function}`"),
            Cause::Assembly => format!("inline assembly in `{function}`"),
            Cause::External(callee) => format!("`{function}` calls the external `{}`", callee.escape_debug()),
        }
    }
}
