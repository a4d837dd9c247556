//! The deepest that the stack and the register windows can get, along a file's call graph.

use std::fmt::Write;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

/// A position in the list of a file's functions.
pub type FunctionId = usize;

/// What one function's own code does to the stack.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    pub function: String,
    /// The fixed part.
    pub bytes: u64,
    pub has_window: bool,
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
        let mut graph = DiGraph::<(), (), usize>::default();
        frames.iter().for_each(|_| _ = graph.add_node(()));
        for (caller, frame) in frames.iter().enumerate() {
            let callees = frame.calls.iter().filter_map(|call| call.callee.as_ref().ok());
            graph.extend_with_edges(callees.map(|&callee| (caller, callee)));
        }
        let mut known: Vec<Option<Depth>> = vec![None; frames.len()];
        for cycle in kosaraju_scc(&graph) {
            let mut members: Vec<_> = cycle.into_iter().map(NodeIndex::index).collect();
            members.sort_unstable();
            let (owner, depth) = depth_of_cycle(&members, &frames, &known);
            for member in members {
                let deepest = if member == owner { depth.deepest } else { Some(owner) };
                known[member] = Some(Depth { deepest, ..depth.clone() });
            }
        }
        Usage { frames, depths: known.into_iter().flatten().collect() }
    }

    /// The function, and then each deepest callee.
    pub fn path(&self, function: FunctionId) -> impl Iterator<Item = FunctionId> {
        std::iter::successors(Some(function), |&caller| self.depths[caller].deepest)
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
        reach(&mut depth, frame.bytes, frame.has_window.into(), None);
        frame.growth.iter().for_each(|cause| depth.note(cause, member));
        for call in &frame.calls {
            let (bytes, windows) = if call.is_tail { (0, 0) } else { (frame.bytes, frame.has_window.into()) };
            match call.callee.as_ref().map(|&callee| (callee, &known[callee])) {
                Ok((callee, Some(below))) => {
                    reach(&mut depth, bytes + below.bytes, windows + below.windows, Some(callee));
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
