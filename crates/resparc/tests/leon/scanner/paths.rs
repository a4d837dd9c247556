//! Every order in which the words of a section may pass through the pipeline.

use std::collections::BTreeSet;

use super::decode::{Inst, Kind};
use super::object::Section;

/// The longest faulty sequence.
const LENGTH: usize = 6;

const TLS_GD_ADD: u8 = 58;
const TLS_IE_LD: u8 = 69;
const GOTDATA_OP: u8 = 84;

#[derive(Clone, Copy)]
pub enum Step {
    /// `is_target` if a conditional integer branch was taken to it.
    Runs { inst: Inst, is_target: bool },
    /// After a call, a return or a jump through a register, anything may run.
    Unknown,
    /// After a trap.
    Nothing,
}

impl Step {
    pub fn may(self, test: impl Fn(&Inst) -> bool) -> bool {
        match self {
            Step::Runs { inst, .. } => test(&inst),
            Step::Unknown => true,
            Step::Nothing => false,
        }
    }
}

pub type Path = [Step; LENGTH];

/// Calls `visit` with each path, and the index of its first word.
pub fn each_path(section: &Section, insts: &[Inst], mut visit: impl FnMut(usize, &Path)) {
    let walker = Walker { section, insts };
    // Whatever is not a delay slot may be the target of a table, a return or an exception.
    let starts = (0..insts.len()).filter(|&index| index == 0 || !insts[index - 1].has_slot());
    let mut pending: Vec<_> = starts.map(State::at).collect();
    let mut states = BTreeSet::new();
    while let Some(state) = pending.pop() {
        if walker.index(state).is_some() && states.insert(state) {
            pending.extend(walker.successors(state));
        }
    }
    for state in states {
        let index = walker.index(state).expect("a word of the section");
        walker.extend(state, &mut [Step::Nothing; LENGTH], 0, &mut |path| visit(index, path));
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Word(usize),
    /// A word that a conditional integer branch leads to.
    Target(usize),
    Annulled(usize),
    Unknown,
}

/// The processor's `PC` and `nPC`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct State(Place, Place);

impl State {
    fn at(index: usize) -> State {
        State(Place::Word(index), Place::Word(index + 1))
    }
}

impl Place {
    fn index(self) -> Option<usize> {
        match self {
            Place::Word(index) | Place::Target(index) | Place::Annulled(index) => Some(index),
            Place::Unknown => None,
        }
    }

    fn following(self) -> Place {
        self.index().map_or(Place::Unknown, |index| Place::Word(index + 1))
    }
}

struct Walker<'a> {
    section: &'a Section,
    insts: &'a [Inst],
}

impl Walker<'_> {
    fn index(&self, state: State) -> Option<usize> {
        state.0.index().filter(|&index| index < self.insts.len())
    }

    fn extend(&self, state: State, path: &mut Path, depth: usize, visit: &mut dyn FnMut(&Path)) {
        let Some(index) = self.index(state).filter(|_| depth < LENGTH) else {
            path[depth..].fill(if state.0 == Place::Unknown { Step::Unknown } else { Step::Nothing });
            return visit(path);
        };
        for inst in self.forms(state.0, index) {
            path[depth] = Step::Runs { inst, is_target: matches!(state.0, Place::Target(_)) };
            self.successors(state).for_each(|next| self.extend(next, path, depth + 1, visit));
        }
    }

    /// The linker turns some loads into arithmetic, and some arithmetic into a load.
    fn forms(&self, place: Place, index: usize) -> impl Iterator<Item = Inst> {
        let inst = self.insts[index];
        let (own, linked) = match (place, self.section.relocations.get(&index)) {
            (Place::Annulled(_), _) => (Inst::default(), None),
            (_, Some(&(GOTDATA_OP | TLS_IE_LD))) => (inst, Some(Inst { kind: Kind::Plain, ..inst })),
            (_, Some(&TLS_GD_ADD)) => {
                let data = 1 << (self.section.words[index] >> 25 & 31);
                (inst, Some(Inst { kind: Kind::Load, data, ..inst }))
            }
            _ => (inst, None),
        };
        [own].into_iter().chain(linked)
    }

    fn successors(&self, State(here, next): State) -> impl Iterator<Item = State> {
        let index = here.index().expect("a word of the section");
        let relative = |words: i32, place: fn(usize) -> Place| {
            let is_known = !self.section.relocations.contains_key(&index);
            index.checked_add_signed(words as isize).filter(|_| is_known).map_or(Place::Unknown, place)
        };
        let onward = State(next, next.following());
        let states = match self.insts[index].kind {
            _ if matches!(here, Place::Annulled(_)) => [Some(onward), None],
            Kind::Branch { is_float, outcome, annuls, words } => {
                let skipped = if annuls { next.index().map_or(next, Place::Annulled) } else { next };
                let place = if is_float || outcome.is_some() { Place::Word } else { Place::Target };
                let taken = State(if outcome.is_some() { skipped } else { next }, relative(words, place));
                let untaken = State(skipped, next.following());
                [(outcome != Some(false)).then_some(taken), (outcome != Some(true)).then_some(untaken)]
            }
            // It reads the program counter.
            Kind::Call { words: Some(2) } => [Some(State(next, relative(2, Place::Word))), None],
            Kind::Call { .. } | Kind::Jump => [Some(State(next, Place::Unknown)), None],
            Kind::Unimplemented => [Some(State::at(self.insts.len())), None],
            _ => [Some(onward), None],
        };
        states.into_iter().flatten()
    }
}
