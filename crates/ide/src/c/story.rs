//! Why one copy of a variable is where it is, in the source's names and lines.
//!
//! The allocator sees each of a variable's values by itself. A reader thinks of the variable, so each thing is said
//! once, of all of them.

use report::{
    Callee, Life, LifeId, LiveRange, Location, OperationId, Purpose, Reason, StatementId, TransferKind,
    counted,
};
use rustc_hash::FxHashMap;

use super::homes::{Home, Pieces};
use super::reading::Reading;
use super::{distinct, plain_name};
use crate::Paragraph;
use crate::hover::{CONSTANT, FRAME_ADDRESS};

/// How many places, copies, callees or other variables are named.
const MOST_PLACES: usize = 6;
const MOST_NAMED: usize = 3;

pub struct Story<'a> {
    pub reading: &'a Reading<'a>,
    /// The variable that has each life.
    pub names: &'a FxHashMap<LifeId, &'a str>,
    pub name: &'a str,
    /// Its values then outlast it, and what its caller does with them is left out.
    pub is_inlined: bool,
    /// In the variable's own function.
    pub line: &'a dyn Fn(StatementId) -> Option<u32>,
}

impl Story<'_> {
    pub fn tell(&self, pieces: &Pieces) -> Vec<Paragraph> {
        let homes = distinct(pieces.values().flatten().map(|(home, _)| home));
        let ids =
            homes.iter().filter_map(|home| if let Home::Life(life) = home { Some(*life) } else { None });
        let lives: Vec<_> = ids.map(|life| &self.reading.report().allocation.lives[life]).collect();
        if lives.is_empty() {
            return vec![Paragraph::Text(self.without_register(&homes))];
        }
        let spill = self.spill(&lives);
        let calls = spill.is_none().then(|| self.calls(&lives)).flatten();
        let memory = homes
            .iter()
            .any(|home| matches!(home, Home::Memory(_)))
            .then(|| "Part of it is in memory.".into());
        let sentences =
            [self.arrival(&lives), memory, spill, self.traffic(&lives), calls, self.copies(&lives)];
        let sentences: Vec<_> = sentences.into_iter().flatten().collect();
        let text = (!sentences.is_empty()).then(|| Paragraph::Text(sentences.join(" ")));
        text.into_iter().chain([Paragraph::List(self.places(&lives))]).collect()
    }

    fn without_register(&self, homes: &[&Home]) -> String {
        let sentence = |home: &&Home| match home {
            Home::Memory(_) => {
                Some("It is kept in memory, because its address is needed or nothing was optimised.".into())
            }
            Home::Derived(life) => {
                let source =
                    self.names.get(life).filter(|&&other| other != self.name).map(|&other| other.to_owned());
                let register =
                    || format!("the value in {}", self.reading.report().allocation.lives[*life].hint());
                Some(format!("No code makes it, but it follows from {}.", source.unwrap_or_else(register)))
            }
            Home::Address(_) => Some(FRAME_ADDRESS.into()),
            Home::Folded => Some("The instructions that use it do its work too.".into()),
            // A counter that the loop does without still starts as a constant.
            Home::Constant if homes.len() == 1 => Some(CONSTANT.into()),
            _ => None,
        };
        let lost = match homes.contains(&&Home::Constant) {
            true => "The code does without it after its first value, as when a loop steps a pointer instead.",
            false => "Nothing reads it, or what reads it was simplified and does without it.",
        };
        homes.iter().find_map(sentence).unwrap_or(lost.into())
    }

    fn arrival(&self, lives: &[&Life]) -> Option<String> {
        let first = |life: &&Life| Some(life.ranges.first()?.location.to_string());
        let arguments =
            distinct(lives.iter().filter(|life| life.reason == Reason::Arrives(0)).filter_map(first));
        if !arguments.is_empty() && !self.is_inlined {
            return Some(format!("It arrives in {}.", joined(&arguments, "")));
        }
        let Reason::Arrives(operation) = lives[0].reason else { return None };
        self.is_own(operation).then_some(())?;
        Some(format!("It comes in {} from {}.", first(&lives[0])?, self.call(operation)?))
    }

    fn spill(&self, lives: &[&Life]) -> Option<String> {
        let spills = lives.iter().filter_map(|life| Some((life, life.spill.as_ref()?)));
        let shortage = |spill: &report::Spill| spill.pressure.needed.saturating_sub(spill.pressure.available);
        let (life, spill) = spills.max_by_key(|(life, spill)| (life.is_in_memory(), shortage(spill)))?;
        let fate = if life.is_in_memory() { "It is spilled" } else { "It is made again where it is needed" };
        let is_float = life
            .ranges
            .iter()
            .any(|range| matches!(&range.location, Location::Register(name) if name.starts_with("%f")));
        let (kind, pressure) = (if is_float { "float" } else { "integer" }, spill.pressure);
        let call = self.call(pressure.operation).filter(|_| spill.is_across_call);
        let cause = match call {
            _ if shortage(spill) == 0 => {
                return Some(format!(
                    "{fate}, to suit another path or an instruction that needs its register."
                ));
            }
            Some(call) if pressure.available == 0 => {
                return Some(format!(
                    "{fate}: it is live across {call}, and no {kind} register survives a call."
                ));
            }
            Some(call) => format!(
                "{} values are live across {call}, and {} registers survive it",
                pressure.needed, pressure.available
            ),
            None => {
                let place = self
                    .operation_line(pressure.operation)
                    .map_or("the code".into(), |line| format!("line {line}"));
                format!(
                    "{place} needs {} {kind} registers, and there are {}",
                    pressure.needed, pressure.available
                )
            }
        };
        let named = distinct(
            spill.winners.iter().filter_map(|winner| self.names.get(winner)).map(|&name| name.to_owned()),
        );
        let named: Vec<_> = named
            .into_iter()
            .map(|name| if name == self.name { "its other parts".into() } else { name })
            .collect();
        let temporaries = spill.winners.iter().filter(|winner| !self.names.contains_key(winner)).count();
        let rest = [String::new(), "a temporary".into(), format!("{temporaries} temporaries")]
            [temporaries.min(2)]
        .clone();
        let holders = (!spill.winners.is_empty()).then(|| format!(" They hold {}.", joined(&named, &rest)));
        Some(format!("{fate}: {cause}.{}", holders.unwrap_or_default()))
    }

    fn traffic(&self, lives: &[&Life]) -> Option<String> {
        let allocation = &self.reading.report().allocation;
        let transfers = || lives.iter().flat_map(|life| &life.transfers);
        let count = |kind| transfers().filter(|transfer| transfer.kind == kind).count();
        let (stores, reloads) = (count(TransferKind::Store), count(TransferKind::Reload));
        let of_memory =
            transfers().filter(|it| matches!(it.kind, TransferKind::Store | TransferKind::Reload));
        let where_ = match of_memory.filter(|it| allocation.block_of(it.before).loop_depth > 0).count() {
            _ if stores + reloads == 0 => return None,
            0 => "none in a loop".into(),
            1 if stores + reloads == 1 => "in a loop".into(),
            all if all == stores + reloads => "all in loops".into(),
            some => format!("{some} of them in a loop"),
        };
        let kinds = [(stores, "store"), (reloads, "reload")].into_iter().filter(|kind| kind.0 > 0);
        let kinds: Vec<_> = kinds.map(|(count, noun)| counted(count, noun)).collect();
        Some(format!("That takes {}, {where_}.", kinds.join(" and ")))
    }

    fn calls(&self, lives: &[&Life]) -> Option<String> {
        let allocation = &self.reading.report().allocation;
        let crossed = lives.iter().flat_map(|life| allocation.calls_crossed(life)).flatten();
        let crossed = distinct(crossed.map(|call| call.operation).filter(|&call| self.is_own(call)));
        let first = self.call(*crossed.iter().min()?)?;
        let more = (crossed.len() > 1).then(|| format!(" and {}", counted(crossed.len() - 1, "other call")));
        Some(format!("It needs a register that survives {first}{}.", more.unwrap_or_default()))
    }

    fn copies(&self, lives: &[&Life]) -> Option<String> {
        let (allocation, mut named, mut others) = (&self.reading.report().allocation, Vec::new(), 0);
        let mut registers = Vec::new();
        for transfer in lives.iter().flat_map(|life| &life.transfers).filter(|it| self.is_own(it.before)) {
            let TransferKind::Copy(purpose) = transfer.kind else { continue };
            let why = match purpose {
                Purpose::Operand(_) => {
                    let is_return = allocation.leaves_function(transfer.before);
                    self.call(transfer.before)
                        .map(|call| format!("for {call}"))
                        .or(is_return.then(|| "to be returned".into()))
                }
                // An earlier sentence has said so.
                Purpose::Survive(_) => continue,
                Purpose::Join(into, _) => self
                    .names
                    .get(&into)
                    .filter(|&&other| other != self.name)
                    .map(|other| format!("to become {other}")),
                _ => None,
            };
            match why.map(|why| format!("to {} {why}", transfer.to)) {
                Some(copy) if named.len() < MOST_NAMED && !registers.contains(&&transfer.to) => {
                    registers.push(&transfer.to);
                    named.push(copy);
                }
                _ => others += 1,
            }
        }
        let times = if others == 1 { "once".into() } else { format!("{others} times") };
        match (&named[..], others) {
            ([], 0) => None,
            ([], _) => Some(format!("It is copied {times}, where paths join or its register is needed.")),
            (_, 0) => Some(format!("It is copied {}.", joined(&named, ""))),
            _ => Some(format!("It is copied {}.", joined(&named, &counted(others, "more time")))),
        }
    }

    /// Each location, with the first and last lines whose code finds the variable there.
    fn places(&self, lives: &[&Life]) -> Vec<String> {
        let ranges = || lives.iter().flat_map(|life| &life.ranges);
        let locations = distinct(ranges().map(|range| &range.location));
        let place = |&location: &&Location| {
            let operations =
                ranges().filter(|range| range.location == *location).flat_map(LiveRange::operations);
            let lines = operations.filter_map(|operation| self.operation_line(operation));
            match lines.fold((u32::MAX, 0), |(first, last), line| (first.min(line), last.max(line))) {
                (_, 0) if self.is_inlined => format!("{location} in the caller's code"),
                (_, 0) => location.to_string(),
                (first, last) if first == last => format!("{location} at line {first}"),
                (first, last) => format!("{location} within lines {first} to {last}"),
            }
        };
        let more = locations.len().checked_sub(MOST_PLACES).filter(|&more| more > 0);
        locations
            .iter()
            .take(MOST_PLACES)
            .map(place)
            .chain(more.map(|more| counted(more, "more place")))
            .collect()
    }

    /// Such as "the call to weigh on line 7".
    fn call(&self, operation: OperationId) -> Option<String> {
        let calls = &self.reading.report().allocation.calls;
        let call = match &calls[calls.binary_search_by_key(&operation, |call| call.operation).ok()?].callee {
            Callee::Function(name) | Callee::Library(name) => format!("the call to {}", plain_name(name)),
            Callee::Indirect => "the indirect call".into(),
            Callee::Assembly => "the inline assembly".into(),
        };
        Some(
            call + &self.operation_line(operation).map(|line| format!(" on line {line}")).unwrap_or_default(),
        )
    }

    fn is_own(&self, operation: OperationId) -> bool {
        !self.is_inlined || self.operation_line(operation).is_some()
    }

    fn operation_line(&self, operation: OperationId) -> Option<u32> {
        (self.line)(self.reading.report().allocation.operations[operation])
    }
}

/// Such as "a, b and 2 temporaries". `last` may be empty.
fn joined(items: &[String], last: &str) -> String {
    let named = if items.len() > MOST_PLACES + 1 { MOST_PLACES } else { items.len() };
    let more = (items.len() > named).then(|| format!("{} others", items.len() - named));
    let all = items.iter().take(named).chain(&more).map(String::as_str).chain([last]);
    match &all.filter(|item| !item.is_empty()).collect::<Vec<_>>()[..] {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        one => one.concat(),
    }
}
