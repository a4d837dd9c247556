//! A function while the passes work on it, and what they know beside it.

use base::{Block, IndexVec};
use rtl::unit::Name;
use rtl::{Annotation, CallId, Cell, Draft, Slot, Subject, Traits};

use crate::symbols::Symbols;
use crate::{Body, History, Level, Settings, Standing, Unit};

pub(crate) struct Context<'a> {
    pub draft: Draft,
    pub symbols: Symbols<'a>,
    pub settings: Settings<'a>,
    pub standing: &'a Standing,
    /// False for `optnone`.
    pub may_optimize: bool,
    /// Whether each slot has become cells. Those that are newer than the last scalar replacement have no entry.
    pub is_promoted: IndexVec<Slot, bool>,
    /// Whether nothing has changed that combining might make use of.
    pub is_combined: bool,
    /// For each call that the inliner has refused, how many constant operands it had then.
    pub judged: IndexVec<CallId, Option<u8>>,

    // As in a `Body`.
    pub labels: Vec<(Name, Block)>,
    pub history: History,
    pub name: Name,
    pub traits: Traits,
    pub origins: usize,
    pub object_names: Vec<Cell>,
    pub unpassed: u16,
}

impl<'a> Context<'a> {
    pub fn new(
        body: Body,
        settings: Settings<'a>,
        unit: &'a dyn Unit,
        standing: &'a Standing,
    ) -> Context<'a> {
        let Body { function, bindings, history, name, traits, origins, object_names, unpassed } = body;
        Context {
            may_optimize: !function.annotations.has(Subject::Function, &Annotation::NoOptimization)
                && !function.attributes.naked,
            symbols: Symbols::new(unit, bindings.symbols),
            draft: Draft::of(function, settings.platform.word()),
            settings,
            standing,
            is_promoted: IndexVec::new(),
            is_combined: false,
            judged: IndexVec::new(),
            labels: bindings.labels,
            history,
            name,
            traits,
            origins,
            object_names,
            unpassed,
        }
    }

    pub fn is_for_debugging(&self) -> bool {
        self.settings.level == Level::Og
    }

    pub fn is_for_size(&self) -> bool {
        self.draft.attributes.optimize_for_size || self.traits.is_cold
    }

    /// Picks a limit: for small code, for `-O1`, for `-O2` or for `-O3`. For the least code it is zero.
    pub fn by_goal<T: Default>(&self, [size, quick, usual, most]: [T; 4]) -> T {
        match self.settings.level {
            _ if self.draft.attributes.minimize_size => T::default(),
            _ if self.is_for_size() => size,
            Level::Og | Level::O1 => quick,
            Level::O2 => usual,
            Level::O3 => most,
        }
    }
}
