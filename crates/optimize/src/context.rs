//! A function while the passes work on it, and what they know beside it.

use base::{IndexVec, index_vec};
use rtl::unit::{Bindings, Name};
use rtl::{Annotation, Cell, Draft, Op, Origin, Slot, Subject};

use crate::{Callees, History, Observer, Source};

pub(crate) struct Context<'a> {
    pub draft: Draft,
    pub bindings: Bindings,
    pub name: &'a Name,
    pub callees: Callees<'a>,
    pub observer: Option<Observer<'a>>,
    /// False for `optnone`.
    pub may_optimize: bool,
    /// How many there are, with those of the inlined copies.
    pub origins: usize,
    /// The names through which debug information may find an object: those of slots and of parameters.
    pub object_names: Vec<Cell>,
    /// Whether each slot has become cells. Those that are newer than the last scalar replacement have no entry.
    pub is_promoted: IndexVec<Slot, bool>,
    /// For each inlined copy that lies in no other, the weight of all that its call has become.
    pub growth: Vec<u32>,
    pub history: History,
}

impl<'a> Context<'a> {
    pub fn new(source: Source<'a>, callees: Callees<'a>) -> Context<'a> {
        let Source { name, function, bindings, origins, platform, observer } = source;
        assert!(
            function.annotations.iter().all(|(subject, _)| *subject == Subject::Function),
            "the passes keep only to a whole function's annotations"
        );
        let mut is_named = index_vec![false; function.slots.len()];
        let object_names = function.cells.names().filter(|&(_, value, origin)| match function[value].op {
            Op::Slot(slot) => !std::mem::replace(&mut is_named[slot], true),
            _ => origin == Origin::HEADER,
        });
        Context {
            object_names: object_names.map(|(cell, ..)| cell).collect(),
            may_optimize: !function.annotations.has(Subject::Function, &Annotation::NoOptimization),
            draft: Draft::of(function, platform.word()),
            bindings,
            name,
            callees,
            observer,
            origins,
            is_promoted: IndexVec::new(),
            growth: Vec::new(),
            history: History::default(),
        }
    }
}
