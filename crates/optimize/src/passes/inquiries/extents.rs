//! Works out at run time which object an address lies in, for `__builtin_dynamic_object_size`.
//!
//! The object's start and size go wherever the address goes: through selects, and as further parameters of blocks.

use std::collections::BTreeMap;

use rtl::{BinaryOp, Conversion, Draft, IntCondition, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Sizer, factors};
use crate::analysis::address::{Address, Base};
use crate::edit;

/// How many addresses are looked at for one inquiry.
const MOST_ADDRESSES: usize = 256;

/// An object's start and its size.
type Extent = [Value; 2];

pub(super) struct Extents<'a> {
    sizer: &'a Sizer<'a>,
    /// The parameters that traced addresses come through, and what each is given.
    wanted: BTreeMap<Value, Vec<Value>>,
    carried: FxHashMap<Value, Extent>,
}

impl<'a> Extents<'a> {
    pub fn new(sizer: &'a Sizer<'a>) -> Self {
        Extents { sizer, wanted: BTreeMap::new(), carried: FxHashMap::default() }
    }

    /// Tells whether every object that an address may lie in has a size to be had.
    pub fn trace(&mut self, draft: &Draft, address: Value) -> bool {
        let (mut pending, mut seen, mut params) = (vec![address], FxHashSet::default(), Vec::new());
        let mut count = 0;
        while let Some(address) = pending.pop() {
            let base = base_of(draft, address);
            if !seen.insert(base) {
                continue;
            }
            match (base, self.sizer.choices(draft, base)) {
                (Base::Other(value), Some(choices)) => {
                    count += choices.len();
                    if count > MOST_ADDRESSES {
                        return false;
                    }
                    pending.extend(&choices);
                    params.extend((draft[value].op == Op::Param).then_some((value, choices)));
                }
                (Base::Other(start), None) if factors(draft, start).is_some() => {}
                _ if self.sizer.constant_size(draft, base).is_some() => {}
                _ => return false,
            }
        }
        self.wanted.extend(params);
        true
    }

    /// Comes after the last [`Self::trace`].
    pub fn add_params(&mut self, draft: &mut Draft) {
        let mut edges = Vec::new();
        for (&param, arguments) in &self.wanted {
            let block = self.sizer.homes[param];
            self.carried.insert(param, [(); 2].map(|()| edit::add_param(draft, block, draft.word)));
            edges.extend(self.sizer.entrances[block].iter().copied().zip(arguments.iter().copied()));
        }
        // The sort is stable, so an edge's arguments keep the order of the parameters.
        edges.sort_by_key(|(entrance, _)| entrance.source);
        for run in edges.chunk_by(|first, second| first.0.source == second.0.source) {
            let (source, mut known) = (run[0].0.source, FxHashMap::default());
            edit::reopen(draft, source);
            draft.origin = draft[draft.blocks[source].exit].origin;
            let extents: Vec<Extent> = run.iter().map(|it| self.extent(draft, it.1, &mut known)).collect();
            draft.close();
            for (&(entrance, _), extent) in run.iter().zip(extents) {
                extent.into_iter().for_each(|value| edit::add_argument(draft, entrance, value));
            }
        }
    }

    /// Appends what works out the bytes that follow a traced address.
    pub fn bytes_left(&self, draft: &mut Draft, address: Value) -> Value {
        let [start, size] = self.extent(draft, address, &mut FxHashMap::default());
        let offset = edit::binary(draft, BinaryOp::Sub, address, start);
        let is_inside = edit::compare(draft, IntCondition::LeU, offset, size);
        let (left, none) = (edit::binary(draft, BinaryOp::Sub, size, offset), draft.int(draft.word, 0));
        draft.fold(Op::Select, draft.word, [is_inside, left, none])
    }

    /// `known` has the selects that are already worked out at this place.
    fn extent(&self, draft: &mut Draft, address: Value, known: &mut FxHashMap<Value, Extent>) -> Extent {
        let (base, word) = (base_of(draft, address), draft.word);
        let start = match base {
            Base::Slot(slot) => draft.constant(Op::Slot(slot), word),
            Base::Symbol(symbol) => draft.constant(Op::Symbol(symbol, 0), word),
            Base::Other(start) => start,
            Base::Zero => unreachable!("a traced address is in an object"),
        };
        if let Some(&extent) = self.carried.get(&start).or(known.get(&start)) {
            return extent;
        } else if let Some(bytes) = self.sizer.constant_size(draft, base) {
            return [start, draft.int(word, bytes as i64)];
        } else if let (Op::Select, &[condition, if_true, if_false]) = (draft[start].op, draft.operands(start))
        {
            let [if_true, if_false] = [if_true, if_false].map(|arm| self.extent(draft, arm, known));
            let extent =
                [0, 1].map(|it| draft.fold(Op::Select, word, [condition, if_true[it], if_false[it]]));
            known.insert(start, extent);
            return extent;
        }
        let (first, second) = factors(draft, start).expect("a traced address is in an object");
        let [first, second] = [first, second.unwrap_or_else(|| draft.int(word, 1))]
            .map(|it| edit::resize(draft, Conversion::ZeroExtend, it, word));
        [start, edit::binary(draft, BinaryOp::Mul, first, second)]
    }
}

/// Looks through offsets, constant or not.
fn base_of(draft: &Draft, mut address: Value) -> Base {
    loop {
        match Address::of(draft, address).base {
            Base::Other(value) if matches!(draft[value].op, Op::Offset { .. }) => {
                address = draft.operand(value, 0)
            }
            base => return base,
        }
    }
}
