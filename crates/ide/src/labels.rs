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

/// A hint stands inside the user's line. The hover has the rest.
const MOST_CHARACTERS: usize = 30;

/// Drops the slots' addresses, and then places from the end. A spill stays in sight.
pub(crate) fn shortened(label: String) -> String {
    let fits = |label: &str| label.chars().count() <= MOST_CHARACTERS;
    if fits(&label) {
        return label;
    }
    let (label, suffix) = label.strip_suffix(INLINED).map_or((&*label, ""), |label| (label, INLINED));
    let mut pieces = label.split("spill [");
    let first = pieces.next().unwrap_or_default().to_owned();
    let label =
        pieces.fold(first, |label, rest| label + "spill" + rest.split_once(']').map_or("", |it| it.1));
    let cut = |end: usize| {
        let spill =
            if label[end..].contains("spill") && !label[..end].contains("spill") { " spill" } else { "" };
        format!("{}{}{spill}{suffix}", &label[..end], if end < label.len() { " …" } else { "" })
    };
    let ends =
        [" → ", ", ", " | ", " and "].into_iter().flat_map(|gap| label.match_indices(gap)).map(|(at, _)| at);
    let mut ends: Vec<_> = ends.chain([label.len()]).collect();
    ends.sort_unstable();
    ends.iter().rev().map(|&end| cut(end)).find(|label| fits(label)).unwrap_or_else(|| cut(ends[0]))
}

pub(crate) const INLINED: &str = " (inlined)";

/// In order.
pub(crate) fn all(report: &Report) -> Vec<Hint> {
    let hint = |value: &Value| {
        let kind = value.parts.iter().map(|fate| kind(report, fate)).max()?;
        // Nobody needs to be told that a result which they did not name is unused.
        let is_noise = value.name.is_empty() && kind == HintKind::Dead;
        (!is_noise).then(|| Hint {
            offset: text_range(&value.span).end(),
            kind,
            label: shortened(report.hint(value)).into(),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_hint_loses_addresses_and_then_places() {
        for (long, short) in [
            ("%g1 → spill [%fp+2023]", "%g1 → spill [%fp+2023]"),
            ("%f4+%f5 → spill [%fp+2039] → %f32", "%f4+%f5 → spill → %f32"),
            ("%f32, %f34, %f36, %f38 → %f40 → spill [%fp+7] and 27 more", "%f32, %f34, %f36, %f38 … spill"),
            ("%i0 → %o0 | %f2+%f3 → %f32 | %o1 (inlined)", "%i0 → %o0 … (inlined)"),
        ] {
            assert_eq!(shortened(long.into()), short);
        }
    }
}
