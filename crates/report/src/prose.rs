//! A report in words, so that every view says the same.

use std::fmt::{self, Display, Formatter};

use crate::{
    Callee, Fate, Life, LifeId, LiveRange, Location, Obstacle, OperationId, Purpose, Reason, Report, Spill,
    Summary, TransferKind, Value, Window,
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
        let mut names = self.allocation.lives[life].values.iter().map(|&value| &self.values[value].name);
        names.find(|name| !name.is_empty()).cloned().unwrap_or_else(|| format!("v{life}"))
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
    pub fn explain(&self, life: LifeId) -> Vec<String> {
        let life = &self.allocation.lives[life];
        let mut sentences = vec![self.reason(life)];
        let crossed = self.allocation.calls_crossed(life);
        if let count @ 1.. = self.allocation.count_calls_crossed(life) {
            let callees = list(count, crossed.flatten().map(|call| call.callee.to_string()), ", ");
            sentences.push(format!("Crosses {}: {callees}.", counted(count, "call")));
        }
        sentences.extend(life.spill.iter().map(|spill| self.spill(life, spill)));
        let count = |kind| life.transfers.iter().filter(|transfer| transfer.kind == kind).count();
        if life.is_in_memory() {
            let (stores, reloads) = (count(TransferKind::Store), count(TransferKind::Reload));
            sentences.push(format!("{} and {}.", counted(stores, "store"), counted(reloads, "reload")));
        }
        let mut copies = life.transfers.iter().filter_map(|transfer| match transfer.kind {
            TransferKind::Copy(purpose) => Some((transfer, purpose)),
            _ => None,
        });
        for (copy, purpose) in copies.by_ref().take(MOST_NAMED) {
            sentences.push(format!("Copied to {} {}.", copy.to, self.purpose(copy.before, purpose)));
        }
        if let more @ 1.. = copies.count() {
            sentences.push(format!("Copied {}.", counted(more, "more time")));
        }
        sentences
    }

    fn reason(&self, life: &Life) -> String {
        let place = life.ranges.first().map_or("its register", |range| range.location.name());
        match life.reason {
            Reason::Unused => "No later operation reads it.".into(),
            Reason::Rematerialized => "It is made where it is needed.".into(),
            Reason::InMemory => format!("The paths that join leave it in {place}."),
            Reason::Arrives(0) => format!("It arrives in {place}, by the calling convention."),
            Reason::Arrives(from) => format!("It arrives in {place} from {}.", self.operation(from)),
            Reason::Needed(by) => format!("It is made in {place}, where {} needs it.", self.operation(by)),
            Reason::Coalesced(other) => {
                format!("It shares {place} with {}, which saves a copy.", self.life_name(other))
            }
            Reason::Survives(call) => format!("It is in {place}, which survives {}.", self.operation(call)),
            Reason::Free => format!("It is in {place}, which was free."),
        }
    }

    fn spill(&self, life: &Life, Spill { pressure, is_across_call, winners }: &Spill) -> String {
        let fate = if life.is_in_memory() { "Spilled" } else { "Rematerialised" };
        let (needed, available) = (counted(pressure.needed as usize, "register"), pressure.available);
        let shortage = match (is_across_call, self.operation(pressure.operation)) {
            _ if pressure.needed <= available => {
                return format!("{fate} with registers to spare, to suit another path or a fixed operand.");
            }
            (true, call) if available == 0 => format!("no register of its kind survives {call}"),
            (true, call) => format!("{needed} must outlive {call}, which keeps {available}"),
            (false, _) => format!("at worst, live values need {needed}, and there are {available}"),
        };
        match list(winners.len(), winners.iter().map(|&winner| self.life_name(winner)), ", ") {
            names if names.is_empty() => format!("{fate}: {shortage}."),
            names => format!("{fate}: {shortage}. They went to {names}."),
        }
    }

    fn purpose(&self, before: OperationId, purpose: Purpose) -> String {
        let because = |obstacle| match obstacle {
            None => String::new(),
            Some(Obstacle::Call(call)) if call == before => ", which it outlives".into(),
            Some(Obstacle::Fixed(0)) => ", as it arrives elsewhere".into(),
            Some(Obstacle::Call(call)) => format!(", as it outlives {}", self.operation(call)),
            Some(Obstacle::Fixed(by)) => format!(", as {} fixes it elsewhere", self.operation(by)),
            Some(Obstacle::Occupied(other)) => format!(", as {} is there until then", self.life_name(other)),
        };
        match purpose {
            Purpose::Operand(obstacle) => format!("for {}{}", self.operation(before), because(obstacle)),
            Purpose::Overwritten => "for an instruction that overwrites its input".into(),
            Purpose::Join(into, obstacle) => {
                format!("to become {}{}", self.life_name(into), because(obstacle))
            }
            Purpose::Survive(call) => format!("to survive {}", self.operation(call)),
            Purpose::MakeWay(other) => format!("to make way for {}", self.life_name(other)),
            Purpose::Relocate => "to free its register, or to agree with other paths".into(),
        }
    }

    fn operation(&self, operation: OperationId) -> String {
        let calls = &self.allocation.calls;
        match calls.binary_search_by_key(&operation, |call| call.operation).map(|found| &calls[found].callee)
        {
            Ok(Callee::Function(name) | Callee::Library(name)) => format!("the call to {name}"),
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
        f.write_str(match self {
            Callee::Function(name) | Callee::Library(name) => name,
            Callee::Indirect => "an indirect call",
            Callee::Assembly => "inline assembly",
        })
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn list(count: usize, items: impl IntoIterator<Item = String>, separator: &str) -> String {
    let named = items.into_iter().take(MOST_NAMED).collect::<Vec<_>>().join(separator);
    if count > MOST_NAMED { format!("{named} and {} more", count - MOST_NAMED) } else { named }
}
