//! What becomes of a variable: from its debug records to cells, and from those to the report's fates.

use std::collections::BTreeMap;

use debug::{Operand, Record, RecordKind, Step};
use report::{Fate, LifeId, Reason, StatementId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::reading::{Instance, Reading};

/// For memory whose address is not known.
pub const SOMEWHERE: &str = "in memory";

/// One thing that becomes of a variable, or of a piece of it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Home {
    Life(LifeId),
    /// Such as `in [%fp+2007]`.
    Memory(String),
    /// A debugger can work it out from this.
    Derived(LifeId),
    Address(String),
    Folded,
    Constant,
    Lost,
}

/// The statement that brings a home about, or `None` where paths join.
pub type Moment = Option<StatementId>;

/// By the piece's first bit and then its word.
pub type Pieces = BTreeMap<(u32, usize), Vec<(Home, Moment)>>;

pub fn pieces(reading: &Reading, instance: &Instance) -> Pieces {
    let mut pieces = Pieces::new();
    for record in &instance.records {
        let bit = record.expression.fragment.as_ref().map_or(0, |bits| bits.start);
        let mut add = |word, home, statement| pieces.entry((bit, word)).or_default().push((home, statement));
        let cells = record.operands.iter().filter_map(|operand| match operand {
            Operand::Cell(cell) => Some(*cell),
            _ => None,
        });
        let (statement, all) = (Some(record.before.index()), &reading.trace.assignments);
        if cells.clone().next().is_none() {
            add(0, if record.operands.is_empty() { Home::Lost } else { Home::Constant }, statement);
        }
        for cell in cells {
            let rest = &all[all.partition_point(|assignment| assignment.cell < cell)..];
            let own = &rest[..rest.partition_point(|assignment| assignment.cell == cell)];
            if own.is_empty() {
                add(0, Home::Lost, statement);
            }
            // A phi's own value is the one after the join, not those that it gets on the way there.
            let is_phi =
                record.kind != RecordKind::Throughout && own.iter().any(|assignment| assignment.is_join);
            let joined = own.iter().filter(|assignment| assignment.is_join).flat_map(|join| &join.parts);
            let joined: FxHashSet<_> = joined
                .filter_map(|part| if let Fate::Allocated(life) = part.1 { Some(life) } else { None })
                .collect();
            for assignment in own.iter().filter(|assignment| assignment.is_join || !is_phi) {
                for (word, (_, fate)) in assignment.parts.iter().enumerate() {
                    // A loop's first value is made where the loop then keeps the variable.
                    let is_join =
                        assignment.is_join || matches!(fate, Fate::Allocated(life) if joined.contains(life));
                    let home =
                        assignment.follows_from.map_or_else(|| home(reading, record, fate), Home::Derived);
                    add(word, home, (!is_join).then_some(assignment.origin.index()));
                }
            }
        }
    }
    pieces
}

fn home(reading: &Reading, record: &Record, fate: &Fate) -> Home {
    let (steps, lives) = (&record.expression.steps, &reading.report().allocation.lives);
    let only =
        |is_it: fn(&Step) -> bool| steps.iter().all(|step| matches!(step, Step::Operand(0)) || is_it(step));
    let is_itself = record.kind != RecordKind::Declare && only(|step| matches!(step, Step::Extend { .. }));
    let is_address = !is_itself && only(|step| matches!(step, Step::Load(_)));
    match *fate {
        Fate::Allocated(life) if lives[life].reason == Reason::Unused => Home::Lost,
        Fate::Allocated(life) if is_itself => Home::Life(life),
        Fate::Allocated(life) if is_address => Home::Memory(format!("in memory at {}", lives[life].hint())),
        Fate::Allocated(life) => Home::Derived(life),
        Fate::FrameAddress(ref place) if is_itself => Home::Address(place.clone()),
        Fate::FrameAddress(ref place) if is_address => Home::Memory(format!("in {place}")),
        _ if record.kind == RecordKind::Declare && *fate != Fate::Eliminated => {
            Home::Memory(SOMEWHERE.into())
        }
        Fate::Constant => Home::Constant,
        Fate::Folded(_) | Fate::FoldedIntoAddress(_) | Fate::Forwarded if is_itself => Home::Folded,
        _ => Home::Lost,
    }
}

/// The first variable that has each life.
pub fn names<'a>(reading: &Reading<'a>) -> FxHashMap<LifeId, &'a str> {
    let mut names = FxHashMap::default();
    for instance in reading.instances() {
        for (home, _) in pieces(reading, &instance).into_values().flatten() {
            if let Home::Life(life) = home {
                names.entry(life).or_insert(reading.name(&instance));
            }
        }
    }
    names
}

/// How many variables and temporaries are ever in a spill slot. Each of a variable's values is a life of its own.
pub fn spills(reading: &Reading) -> usize {
    let lives = &reading.report().allocation.lives;
    let mut spilled: FxHashSet<_> = (0..lives.len()).filter(|&life| lives[life].is_in_memory()).collect();
    if spilled.is_empty() {
        return 0;
    }
    let mut variables = 0;
    for instance in reading.instances() {
        for homes in pieces(reading, &instance).into_values() {
            let own =
                homes.iter().filter(|(home, _)| matches!(home, Home::Life(life) if spilled.remove(life)));
            variables += own.count().min(1);
        }
    }
    variables + spilled.len()
}
