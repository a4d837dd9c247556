//! A report in words, so that every view says the same.

use std::collections::HashSet;
use std::fmt::{self, Display, Formatter};
use std::hash::Hash;

use crate::{
    Callee, Fate, Life, LifeId, LiveRange, Location, Obstacle, OperationId, Purpose, Reason, Report, Spill,
    Summary, TransferKind, Value, Window, plain_name,
};

/// How many items a list names before it counts the rest.
const MOST_NAMED: usize = 6;

impl Report {
    /// Where a value is, in a few words: `%l3`, `%o0 → %l1`, `%g1 → spill [%fp+2023]` or `dead`.
    pub fn hint(&self, value: &Value) -> String {
        let mut hints: Vec<String> = value.parts.iter().map(|fate| self.fate_hint(fate)).collect();
        hints.dedup();
        list(hints.len(), hints, ", ")
    }

    fn fate_hint(&self, fate: &Fate) -> String {
        match fate {
            Fate::Allocated(life) => self.allocation.lives[*life].hint(),
            Fate::Pinned(register) => format!("pinned to {register}"),
            Fate::Constant => "constant".into(),
            Fate::FrameAddress(place) => format!("address of {place}"),
            Fate::FoldedIntoAddress(_) => "folded into an address".into(),
            Fate::Folded(_) => "folded".into(),
            Fate::Forwarded => "returned by the tail call".into(),
            Fate::Eliminated => "eliminated".into(),
            Fate::Dead => "dead".into(),
        }
    }

    /// The name of the first source value that a life holds, or else the one that the stages print.
    pub fn life_name(&self, life: LifeId) -> String {
        self.source_name(life).map_or_else(|| format!("v{life}"), String::from)
    }

    fn source_name(&self, life: LifeId) -> Option<&str> {
        let mut names = self.allocation.lives[life].values.iter().map(|&value| &*self.values[value].name);
        names.find(|name| !name.is_empty())
    }

    /// What a sentence about one life calls another.
    fn other(&self, own: LifeId, other: LifeId) -> String {
        match self.source_name(other) {
            None => "a temporary".into(),
            name if name == self.source_name(own) => format!("another value of {}", self.life_name(own)),
            Some(name) => name.into(),
        }
    }

    /// A line for each life, with its ranges as operations, and one for each value that has no life.
    pub fn table(&self) -> String {
        let lives = self.allocation.lives.iter().enumerate().map(|(id, life)| {
            let names = life.values.iter().map(|&value| self.values[value].name.clone());
            let ranges = life.ranges.iter().map(|range @ LiveRange { location, .. }| {
                match range.operations().into_inner() {
                    (first, last) if first == last => format!("{location} {first}"),
                    (first, last) => format!("{location} {first}-{last}"),
                }
            });
            let ranges =
                if life.ranges.is_empty() { "dead".into() } else { ranges.collect::<Vec<_>>().join(", ") };
            (format!("v{id}"), list(life.values.len(), names, " "), ranges)
        });
        let is_allocated = |value: &Value| value.parts.iter().any(|fate| fate.life().is_some());
        let others = self.values.iter().filter(|value| !is_allocated(value) && !value.name.is_empty());
        let rows = lives.chain(others.map(|value| (String::new(), value.name.clone(), self.hint(value))));
        rows.map(|(life, names, places)| format!("{life:5} {names:14} {places}\n")).collect()
    }

    /// Sentences on why a life is where it is.
    pub fn explain(&self, id: LifeId) -> Vec<String> {
        let life = &self.allocation.lives[id];
        let mut sentences = vec![self.reason(id)];
        let count = self.allocation.count_calls_crossed(life);
        let is_told = matches!(life.reason, Reason::Survives(_))
            || life.spill.as_ref().is_some_and(|spill| spill.is_across_call);
        if count > usize::from(is_told) {
            let crossed = self.allocation.calls_crossed(life).flatten();
            let callees = distinct(crossed.map(|call| call.callee.to_string()));
            let callees = list(callees.len(), callees, ", ");
            sentences.push(format!("It is live across {}: {callees}.", counted(count, "call")));
        }
        sentences.extend(life.spill.iter().map(|spill| self.spill(id, spill)));
        let count = |kind| life.transfers.iter().filter(|transfer| transfer.kind == kind).count();
        if life.is_in_memory() {
            let (stores, reloads) = (count(TransferKind::Store), count(TransferKind::Reload));
            sentences.push(format!(
                "That takes {} and {}.",
                counted(stores, "store"),
                counted(reloads, "reload")
            ));
        }
        let copies = distinct(life.transfers.iter().filter_map(|copy| match copy.kind {
            TransferKind::Copy(purpose) => {
                Some(format!("to {} {}", copy.to, self.purpose(id, copy.before, purpose)))
            }
            _ => None,
        }));
        if !copies.is_empty() {
            sentences.push(format!("It is copied {}.", list(copies.len(), copies, "; ")));
        }
        sentences
    }

    fn reason(&self, id: LifeId) -> String {
        let life = &self.allocation.lives[id];
        let place = life.ranges.first().map_or("its register", |range| range.location.name());
        match life.reason {
            Reason::Unused => "No later operation reads it.".into(),
            Reason::Rematerialized => "It is made where it is needed.".into(),
            Reason::InMemory => format!("The paths that join leave it in {place}."),
            Reason::Arrives(0) => format!("It arrives in {place}, by the calling convention."),
            Reason::Arrives(from) => format!("It arrives in {place} from {}.", self.operation(from)),
            Reason::Needed(by) => format!("It is made in {place}, where {} needs it.", self.operation(by)),
            Reason::Coalesced(other) => {
                format!("It shares {place} with {}, which saves a copy.", self.other(id, other))
            }
            Reason::Survives(call) => format!("It is in {place}, which survives {}.", self.operation(call)),
            Reason::Free => format!("It is in {place}, which was free."),
        }
    }

    fn spill(&self, id: LifeId, Spill { pressure, is_across_call, winners }: &Spill) -> String {
        let fate =
            if self.allocation.lives[id].is_in_memory() { "It is spilled" } else { "It is made again" };
        let (needed, available) = (counted(pressure.needed as usize, "register"), pressure.available);
        let shortage = match (is_across_call, self.operation(pressure.operation)) {
            _ if pressure.needed <= available => {
                return format!("{fate} with registers to spare, to suit another path or a fixed operand.");
            }
            (true, call) if available == 0 => format!("no register of its kind survives {call}"),
            (true, call) => format!("{needed} must outlive {call}, which keeps {available}"),
            (false, _) => format!("at worst, live values need {needed}, and there are {available}"),
        };
        let (named, unnamed): (Vec<_>, Vec<_>) =
            winners.iter().partition(|&&it| self.source_name(it).is_some());
        let mut names = distinct(named.into_iter().map(|winner| self.other(id, winner)));
        names.extend(match unnamed.len() {
            0 => None,
            1 => Some("a temporary".into()),
            count => Some(format!("{count} temporaries")),
        });
        match list(names.len(), names, ", ") {
            names if names.is_empty() => format!("{fate}: {shortage}."),
            names => format!("{fate}: {shortage}. They hold {names}."),
        }
    }

    fn purpose(&self, id: LifeId, before: OperationId, purpose: Purpose) -> String {
        let because = |obstacle| match obstacle {
            None => String::new(),
            Some(Obstacle::Call(call)) if call == before => ", which it outlives".into(),
            Some(Obstacle::Fixed(0)) => ", as it arrives elsewhere".into(),
            Some(Obstacle::Call(call)) => format!(", as it outlives {}", self.operation(call)),
            Some(Obstacle::Fixed(by)) => format!(", as {} fixes it elsewhere", self.operation(by)),
            Some(Obstacle::Occupied(other)) => format!(", as {} is there until then", self.other(id, other)),
        };
        match purpose {
            Purpose::Operand(obstacle) => format!("for {}{}", self.operation(before), because(obstacle)),
            Purpose::Overwritten => "for an instruction that overwrites its input".into(),
            Purpose::Join(into, obstacle) => match self.source_name(into) {
                Some(name) if self.source_name(id) != Some(name) => {
                    format!("to become {name}{}", because(obstacle))
                }
                _ => format!("where paths join{}", because(obstacle)),
            },
            Purpose::Survive(call) => format!("to survive {}", self.operation(call)),
            Purpose::MakeWay(other) => format!("to make way for {}", self.other(id, other)),
            Purpose::Relocate => "to free its register, or to agree with other paths".into(),
        }
    }

    fn operation(&self, operation: OperationId) -> String {
        let calls = &self.allocation.calls;
        match calls.binary_search_by_key(&operation, |call| call.operation).map(|found| &calls[found].callee)
        {
            Ok(callee @ (Callee::Function(_) | Callee::Library(_))) => format!("the call to {callee}"),
            Ok(callee) => callee.to_string(),
            Err(_) if self.allocation.leaves_function(operation) => "the return".into(),
            Err(_) => "an instruction with fixed registers".into(),
        }
    }
}

impl Life {
    pub fn hint(&self) -> String {
        let locations = self.locations();
        let places = locations.iter().map(|location| location.hint());
        match list(locations.len(), places, " → ") {
            _ if self.reason == Reason::Unused => "dead".into(),
            places if self.spill.is_some() && !self.is_in_memory() => format!("rematerialised in {places}"),
            places => places,
        }
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {}", counted(self.instructions, "instruction"), self.window.name())?;
        if self.window != Window::Leaf {
            write!(f, ", {} frame bytes", self.frame_bytes)?;
        }
        write!(f, ", {}", counted(self.spills, "spill"))?;
        for (kind, peak) in [("integer", self.integer_peak), ("float", self.float_peak)] {
            if let Some(peak) = peak {
                write!(f, ", {kind} pressure {}/{}", peak.needed, peak.available)?;
            }
        }
        Ok(())
    }
}

impl Window {
    pub fn name(self) -> &'static str {
        match self {
            Window::Leaf => "leaf",
            Window::ShrinkWrapped => "shrink-wrapped",
            Window::Windowed => "windowed",
            Window::Flat => "flat",
        }
    }
}

impl Display for Location {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Display for Callee {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Callee::Function(name) | Callee::Library(name) => f.write_str(&plain_name(name)),
            Callee::Indirect => f.write_str("an indirect call"),
            Callee::Assembly => f.write_str("inline assembly"),
        }
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Each item once, in the order of their first appearances.
pub fn distinct<T: Clone + Eq + Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = HashSet::new();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}

fn list(count: usize, items: impl IntoIterator<Item = String>, separator: &str) -> String {
    let named = items.into_iter().take(MOST_NAMED).collect::<Vec<_>>().join(separator);
    if count > MOST_NAMED { format!("{named} and {} more", count - MOST_NAMED) } else { named }
}
