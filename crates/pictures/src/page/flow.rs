//! The control-flow graph: the blocks in a column, with the edges that skip ahead on its right and those that lead back
//! on its left.

use std::fmt::Write;

use report::Block;

use super::View;

/// In pixels.
const WIDTH: usize = 170;
const HEIGHT: usize = 22;
const PITCH: usize = 36;
const LANE: usize = 9;

impl View<'_> {
    pub(super) fn flow(&self, out: &mut String) {
        let blocks = &self.report.allocation.blocks;
        let edges = blocks
            .iter()
            .enumerate()
            .flat_map(|(from, block)| block.successors.iter().map(move |&to| (from, to)));
        let back = lanes(edges.clone().filter(|(from, to)| to <= from).collect());
        let ahead = lanes(edges.clone().filter(|(from, to)| *to > from + 1).collect());
        let room = |edges: &[(_, usize)]| LANE * (2 + edges.iter().map(|edge| edge.1).max().unwrap_or(0));
        let (left, right) = (room(&back), room(&back) + WIDTH);
        let (width, height) = (right + room(&ahead), PITCH * blocks.len());
        _ = write!(
            out,
            r#"<svg class="flow" width="{width}" height="{height}" role="img" aria-label="Control flow">"#
        );
        for (from, to) in edges.filter(|(from, to)| *to == from + 1) {
            let (x, start, end) = (left + WIDTH / 2, PITCH * from + HEIGHT, PITCH * to);
            _ = write!(out, r#"<path d="M{x} {start}V{end}m-3 -5l3 5 3 -5"/>"#);
        }
        for (class, x, side, edges) in [("back", left, -1, back), ("ahead", right, 1, ahead)] {
            for ((from, to), lane) in edges {
                let (start, end, away) =
                    (PITCH * from + HEIGHT - 5, PITCH * to + 5, side * (LANE * (lane + 1)) as isize);
                let head = format!("m{0} -3l{1} 3 {0} 3", 5 * side, -5 * side);
                _ = write!(out, r#"<path class="{class}" d="M{x} {start}h{away}V{end}H{x}{head}"/>"#);
            }
        }
        blocks.iter().enumerate().for_each(|(index, block)| self.block(out, index, block, left));
        *out += "</svg>";
    }

    fn block(&self, out: &mut String, index: usize, block: &Block, x: usize) {
        let statements = self.report.allocation.operations[block.operations.clone()].iter().copied();
        let start = |&statement: &usize| self.report.statements[statement].span.start;
        let [first, last] = [statements.clone().min_by_key(start), statements.max_by_key(start)]
            .map(Option::unwrap_or_default);
        let lines = match [first, last].map(|statement| self.line_at(start(&statement))) {
            [first, last] if first == last => format!("line {first}"),
            [first, last] => format!("lines {first}–{last}"),
        };
        let (y, depth) = (PITCH * index, block.loop_depth);
        _ = write!(
            out,
            r#"<g data-statement="{first}" style="--depth:{depth}"><rect x="{x}" y="{y}" width="{WIDTH}" height="{HEIGHT}" rx="3"/><text x="{}" y="{}">b{index} {lines}</text></g>"#,
            x + 6,
            y + 15
        );
    }
}

/// Gives each edge a lane of its own over the blocks that it passes, the shortest nearest.
fn lanes(mut edges: Vec<(usize, usize)>) -> Vec<((usize, usize), usize)> {
    // A large switch would make the picture wider than any screen.
    const MOST: usize = 12;
    edges.sort_by_key(|(from, to)| from.abs_diff(*to));
    let mut taken = vec![std::collections::BTreeMap::new(); MOST];
    let place = |(from, to): (usize, usize)| {
        let (first, last) = (from.min(to), from.max(to));
        let is_free =
            |lane: &usize| taken[*lane].range(..=last).next_back().is_none_or(|(_, &end)| end < first);
        let lane = (0..MOST).find(is_free).inspect(|&lane| _ = taken[lane].insert(first, last));
        ((from, to), lane.unwrap_or(MOST))
    };
    edges.into_iter().map(place).collect()
}
