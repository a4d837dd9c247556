//! Branches and switches whose outcome is known, or that can test something simpler.

use base::{sign_extend, zero_extend};
use rtl::{BinaryOp, Case, Conversion, Op, Value};

use super::Combiner;
use crate::analysis::facts::int_comparison;
use crate::edit;

impl Combiner<'_, '_> {
    /// Gives the only edge that can be taken, if there are several.
    pub(super) fn exit(&mut self) -> Option<usize> {
        let exit = self.blocks[self.block].exit;
        self.draft.origin = self[exit].origin;
        self.update_operands(self[exit].operands);
        self.note_touch(exit);
        let tested = edit::tested(self, self.block)?;
        // A comparison may have been made before the tests that decide it.
        let decided = int_comparison(self, tested)
            .filter(|_| self.home(tested) != self.block)
            .and_then(|(test, left, right)| self.facts.decide(self, rtl::Condition::Int(test), left, right));
        match (self[tested].op, self[exit].op) {
            (Op::Int(constant), _) => Some(edit::edge_taken(self, self.block, constant)),
            (Op::Undefined, _) => Some(0),
            (_, Op::Branch) => decided.map(|holds| usize::from(!holds)),
            _ => self.switch(exit, tested),
        }
    }

    fn switch(&mut self, exit: Value, mut tested: Value) -> Option<usize> {
        let Op::Switch(list) = self[exit].op else { return None };
        let range = self.known(tested).range;
        let mut cases: Vec<Case> =
            self.cases[list].iter().copied().filter(|it| range.contains(it.value)).collect();
        let original = tested;
        loop {
            let bits = self.ty(tested).bits();
            if let Some((inner, addend, _)) =
                self.as_by(tested, BinaryOp::Add).filter(|_| self.is_sole(tested))
            {
                cases
                    .iter_mut()
                    .for_each(|case| case.value = sign_extend(case.value.wrapping_sub(addend), bits));
                tested = inner;
            } else if let Some((extension, narrow)) =
                self.as_extension(tested).filter(|it| self.ty(it.1).bits() > 1)
            {
                let bits = self.ty(narrow).bits();
                let widened = |value| match extension {
                    Conversion::SignExtend => sign_extend(value, bits),
                    _ => zero_extend(value, bits) as i64,
                };
                cases.retain(|case| widened(case.value) == case.value);
                cases.iter_mut().for_each(|case| case.value = sign_extend(case.value, bits));
                tested = narrow;
            } else {
                break;
            }
        }
        let is_covered = cases.len() as u64 > range.span;
        let first = if is_covered { cases[0].edge } else { 0 };
        if cases.iter().all(|case| case.edge == first) {
            return Some(first as usize);
        } else if tested != original || cases.len() < list.len() {
            let cases = self.draft.cases.list(cases);
            self.draft.rewrite(exit, Op::Switch(cases), &[tested]);
            self.add_uses(tested, 1);
            self.has_changed = true;
        }
        None
    }
}
