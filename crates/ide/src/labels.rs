//! What the hint after each value of a report says, and its kind, by which a user can turn it off.

use report::{Fate, Report, Value};
use syntax::TextSize;

use crate::text_range;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hint {
    /// The end of the value's name.
    pub offset: TextSize,
    pub kind: HintKind,
    pub label: Box<str>,
}

/// A value of several parts has the last kind that any part has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum HintKind {
    Dead,
    Folded,
    Rematerialized,
    Register,
    Split,
    Spill,
}

/// In order.
pub(crate) fn all(report: &Report) -> Vec<Hint> {
    let hint = |value: &Value| {
        let kind = value.parts.iter().map(|fate| kind(report, fate)).max()?;
        // Nobody needs to be told that a result which they did not name is unused.
        let is_noise = value.name.is_empty() && kind == HintKind::Dead;
        (!is_noise).then(|| Hint {
            offset: text_range(&value.span).end(),
            kind,
            label: report.hint(value).into(),
        })
    };
    let mut hints: Vec<Hint> = report.values.iter().filter_map(hint).collect();
    hints.sort_by_key(|hint| hint.offset);
    hints.shrink_to_fit();
    hints
}

fn kind(report: &Report, fate: &Fate) -> HintKind {
    match fate {
        Fate::Allocated(life) => match &report.allocation.lives[*life] {
            life if life.reason == report::Reason::Unused => HintKind::Dead,
            life if life.is_in_memory() => HintKind::Spill,
            life if life.spill.is_some() => HintKind::Rematerialized,
            life if life.ranges.windows(2).any(|pair| pair[0].location != pair[1].location) => {
                HintKind::Split
            }
            _ => HintKind::Register,
        },
        Fate::Pinned(_) => HintKind::Register,
        Fate::Constant | Fate::FrameAddress(_) => HintKind::Rematerialized,
        Fate::FoldedIntoAddress(_) | Fate::Folded(_) | Fate::Forwarded => HintKind::Folded,
        Fate::Eliminated | Fate::Dead => HintKind::Dead,
    }
}
