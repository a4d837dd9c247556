//! Answers the program's inquiries, and weighs the branches whose outcome it expects.

use base::sign_extend;
use rtl::{Cell, Effect, Function, Inquiry, Topic};
use rustc_hash::FxHashMap;

use crate::draft::Draft;
use crate::facts::Facts;
use crate::value::{self, Base, Value};

/// Against one for each other successor.
const EXPECTED_WEIGHT: u32 = 2000;

/// Tells whether the facts settled any.
pub(crate) fn answer(draft: &mut Draft, facts: &Facts) -> bool {
    settle(draft, |function, inquiry| match (inquiry.topic, facts.value(inquiry.subject)?) {
        (Topic::IsConstant, Value::Int(_) | Value::Float(_)) => Some(-1),
        (Topic::ObjectSize, Value::Offset(Base::Slot(slot), offset)) => {
            Some(function.slots[slot].bytes.saturating_sub(offset as u64) as i64)
        }
        _ => None,
    })
}

/// Tells whether any were open.
pub(crate) fn give_up(draft: &mut Draft, topic: Topic) -> bool {
    settle(draft, |_, inquiry| (inquiry.topic == topic).then_some(inquiry.otherwise))
}

fn settle(draft: &mut Draft, answer: impl Fn(&Function, &Inquiry) -> Option<i64>) -> bool {
    let Draft { function, inquiries, answers, .. } = draft;
    let before = answers.len();
    inquiries.retain(|inquiry| {
        let answer = answer(function, inquiry)
            .map(|answer| sign_extend(answer, function.cells.ty(inquiry.answer).bits()));
        answers.extend(answer.map(|answer| (inquiry.answer, answer)));
        answer.is_none()
    });
    answers.len() > before
}

/// Runs the code as if the expectations were facts, and favours the way that each test then goes.
pub(crate) fn weigh_branches(draft: &mut Draft, expected: &[(Cell, i64)]) {
    if expected.is_empty() {
        return;
    }
    let Draft { function, notes, .. } = draft;
    let mut values: FxHashMap<Cell, Value> =
        expected.iter().map(|&(cell, value)| (cell, Value::Int(value))).collect();
    // A value counts only if it follows from an expectation.
    let expectation = |values: &FxHashMap<Cell, Value>, expr| {
        let mut reads_any = false;
        let value = value::evaluate(function, expr, &mut |cell| {
            values.get(&cell).copied().inspect(|_| reads_any = true)
        });
        value.filter(|_| reads_any)
    };
    for (block, data) in function.blocks.iter_enumerated() {
        for statement in &function.statements[data.statements] {
            if let Effect::Assign(cell, value) = statement.effect
                && let Some(value) = expectation(&values, value)
            {
                values.entry(cell).or_insert(value);
            }
        }
        let value = value::tested(data.exit).and_then(|tested| expectation(&values, tested));
        if let Some(likely) = value::destination(function, data.exit, value) {
            let mut successors = Vec::new();
            function.successors(block, &mut successors);
            let weights = successors.iter().map(|&next| if next == likely { EXPECTED_WEIGHT } else { 1 });
            notes[block].weights.get_or_insert_with(|| weights.collect());
        }
    }
}
