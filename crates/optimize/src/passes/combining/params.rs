//! Parameters that always equal some other value.

use base::Block;
use rtl::{Op, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Combiner;

impl Combiner<'_, '_> {
    /// Tells whether it replaced any.
    pub(super) fn params(&mut self) -> bool {
        let (block, mut has_replaced) = (self.block, false);
        if block == Block::ENTRY {
            return false;
        }
        let mut seen = FxHashMap::default();
        for position in 0..self.block_params(block).len() {
            let param = self.block_params(block)[position];
            let live = self.facts.entrances[block].iter().filter(|&&entrance| self.facts.is_live(entrance));
            // What comes round a loop unchanged is `None`.
            let arguments: SmallVec<[Option<Value>; 4]> = live
                .map(|it| Some(self.draft.resolved(it.argument(self, position))).filter(|&it| it != param))
                .collect();
            let constant = self.facts.constant(param).map(|constant| self.like(param, constant));
            let mut replacement = constant.or_else(|| self.common_argument(param, &arguments));
            if replacement.is_none() && self.block_params(block).len() > 1 {
                replacement = Some(*seen.entry(arguments).or_insert(param)).filter(|&twin| twin != param);
            }
            if let Some(replacement) = replacement {
                self.replace(param, replacement);
                has_replaced = true;
            }
        }
        has_replaced
    }

    fn common_argument(&mut self, param: Value, arguments: &[Option<Value>]) -> Option<Value> {
        let is_undefined = |value: &Value| self.draft[*value].op == Op::Undefined;
        let mut defined = arguments.iter().flatten().filter(|it| !is_undefined(it));
        let Some(&first) = defined.next() else { return Some(self.draft.undefined(self.ty(param))) };
        let home = self.home(first);
        let is_above = home != self.block && self.flow.dominators.dominates(home, self.block);
        (defined.all(|&other| other == first) && (is_above || !arguments.iter().flatten().any(is_undefined)))
            .then_some(first)
    }
}
