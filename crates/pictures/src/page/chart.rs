//! The chart of live ranges: a lane for each register and slot, and the allocator's points from left to right.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;

use report::{Location, Point};

use super::{Subject, Text, View};

impl View<'_> {
    pub(super) fn chart(&self, out: &mut String) {
        let (report, allocation) = (self.report, &self.report.allocation);
        let place = |points: Range<Point>| format!("--start:{};--length:{}", points.start, points.len());
        let points = 2 * allocation.operations.len();
        *out += r#"<section class="chart"><h2>live ranges</h2><div class="scroll">"#;
        _ = write!(
            out,
            r#"<div class="lanes" style="--points:{points}"><div class="lane head"><b></b><div>"#
        );
        let mut backdrop = String::new();
        for (index, block) in allocation.blocks.iter().enumerate() {
            let place = place(2 * block.operations.start..2 * block.operations.end);
            _ = write!(out, r#"<span class="block" style="{place}">b{index}</span>"#);
            _ = write!(
                backdrop,
                r#"<span class="block" style="{place};--depth:{}"></span>"#,
                block.loop_depth
            );
        }
        for call in &allocation.calls {
            let (place, callee) =
                (place(2 * call.operation + 1..2 * call.operation + 1), call.callee.to_string());
            let statement = allocation.operations[call.operation];
            let attributes = format!(r#"class="call" style="{place}" data-statement="{statement}""#);
            _ = write!(out, r#"<span {attributes} title="{}"></span>"#, Text(&callee));
            _ = write!(backdrop, "<span {attributes}></span>");
        }
        _ = write!(out, r#"</div></div><div class="backdrop">{backdrop}</div>"#);

        let mut lanes = BTreeMap::<_, String>::new();
        for (id, life) in allocation.lives.iter().enumerate() {
            let (link, name) = (self.link(Subject::Life(id)), report.life_name(id));
            for range in &life.ranges {
                let (place, name) = (place(range.points.clone()), Text(&name));
                let lane = lanes.entry(rank(&range.location)).or_default();
                _ = write!(lane, r#"<span style="{place}"><a {link} title="{name}">{name}</a></span>"#);
            }
        }
        for ((bank, _, name), bars) in lanes {
            let kind = if bank == BANKS.len() { " slot" } else { "" };
            _ = write!(out, r#"<div class="lane{kind}"><b>{name}</b><div>{bars}</div></div>"#);
        }
        *out += "</div></div></section>";
    }
}

const BANKS: [&str; 5] = ["%g", "%o", "%l", "%i", "%f"];

/// Registers by their numbers, and then slots.
fn rank(location: &Location) -> (usize, u32, &str) {
    let name = location.name();
    let bank = BANKS.iter().position(|bank| name.starts_with(bank)).unwrap_or(BANKS.len());
    let number =
        name.split(|character: char| !character.is_ascii_digit()).find_map(|digits| digits.parse().ok());
    (bank, number.unwrap_or(0), name)
}
