//! Graphs in Graphviz's language, one `digraph` or `graph` for each function.

use std::fmt::Write;

use dag::{Dag, Node, Op};
use report::{LifeId, Report};
use rustc_hash::FxHashMap;

const STYLE: &str = "  graph [fontname=monospace, fontsize=12, labelloc=t, labeljust=l]
  node [fontname=monospace, fontsize=11, shape=box, style=filled, fillcolor=\"#f6f8fa\", color=\"#57606a\"]
  edge [fontname=monospace, fontsize=9, color=\"#57606a\", arrowsize=0.7]
";

/// Graphviz refuses a longer quoted string, but joins short ones.
const LONGEST_STRING: usize = 2000;

pub struct Block {
    pub text: String,
    /// Positions among the blocks.
    pub successors: Vec<usize>,
}

pub fn control_flow(function: &str, blocks: &[Block]) -> String {
    let mut out = start("digraph", function);
    for (index, block) in blocks.iter().enumerate() {
        let lines = block.text.lines().flat_map(|line| escaped(line).chain(["\\l".into()]));
        _ = writeln!(out, "  b{index} [label={}]", quote(lines));
        for &next in &block.successors {
            _ = writeln!(out, "  b{index} -> b{next}");
        }
    }
    out + "}\n"
}

/// Edges lead from a value to its users. `names` are those that the source gives to nodes.
pub fn dag(function: &str, dag: &Dag, names: &FxHashMap<Node, &str>) -> String {
    let mut graph =
        DagGraph { dag, is_listed: vec![false; dag.nodes.len()], edges: String::new(), copies: 0 };
    let members = |block| dag.params(block).iter().chain(dag.schedule(block)).copied();
    dag.blocks.indices().flat_map(members).for_each(|node| graph.is_listed[node.index()] = true);

    let mut out = start("digraph", function) + "  compound=true; newrank=true; nodesep=0.2; ranksep=0.3\n";
    for (block, data) in dag.blocks.iter_enumerated() {
        let title = quoted(&format!("{block}, frequency {:.3}", data.frequency.get()));
        _ = writeln!(out, "  subgraph cluster_{block} {{\n    label={title}; color=\"#afb8c1\"");
        for node in members(block) {
            let name = names.get(&node).map_or(String::new(), |name| format!("  {name}"));
            let ty =
                Some(dag[node].ty).filter(|ty| ty.bits() > 0).map_or(String::new(), |ty| format!(": {ty}"));
            let heading = escaped(&format!("{node}{ty}{name}")).collect::<Vec<_>>();
            let label = quote(heading.into_iter().chain(["\\n".into()]).chain(escaped(&dag.label(node))));
            let color = match dag[node].op {
                Op::Param => "#fff8c5",
                op if op.has_effect() => "#ddf4ff",
                _ => "#f6f8fa",
            };
            _ = writeln!(out, "    {node} [label={label}, fillcolor=\"{color}\"]");
            graph.operands(&mut out, node, &node.to_string());
            let chain = dag[node].chain;
            let is_chained = chain != Node::START || node != chain && dag[node].op.has_effect();
            if is_chained && graph.is_listed[chain.index()] {
                _ = writeln!(graph.edges, "  {chain} -> {node} [style=dashed, color=\"#0969da\"]");
            }
        }
        out += "  }\n";
        for edge in dag.successors(block) {
            let (target, chance) = (edge.target, edge.probability.get() * 100.0);
            let first = members(target).next().expect("a block has an exit");
            let label =
                if dag.successors(block).len() > 1 { format!(" {chance:.0}%") } else { String::new() };
            let head = if target == block { String::new() } else { format!("lhead=cluster_{target}, ") };
            let style = format!("constraint={}, penwidth=2, color=\"#cf222e\"", target > block);
            _ = writeln!(graph.edges, "  {} -> {first} [{head}label=\"{label}\", {style}]", data.exit);
        }
    }
    out + &graph.edges + "}\n"
}

struct DagGraph<'a> {
    dag: &'a Dag,
    is_listed: Vec<bool>,
    /// An edge inside a cluster would pull both of its ends in, so these come last.
    edges: String,
    copies: usize,
}

impl DagGraph<'_> {
    /// What no block lists is made where it is used, so it is drawn beside each user.
    fn operands(&mut self, out: &mut String, user: Node, user_id: &str) {
        if let Some(leaf) = self.dag.leaf(user) {
            let id = self.leaf(out, &leaf.to_string());
            _ = writeln!(self.edges, "  {id} -> {user_id}");
        }
        let operands = self.dag.operands(user);
        for (position, &operand) in operands.iter().enumerate() {
            let id = match self.is_listed[operand.index()] {
                true => operand.to_string(),
                false => {
                    let id = self.leaf(out, &self.dag.label(operand));
                    self.operands(out, operand, &id);
                    id
                }
            };
            let label = if operands.len() > 1 { format!(" [label=\" {position}\"]") } else { String::new() };
            _ = writeln!(self.edges, "  {id} -> {user_id}{label}");
        }
    }

    fn leaf(&mut self, out: &mut String, label: &str) -> String {
        self.copies += 1;
        let id = format!("leaf{}", self.copies);
        _ = writeln!(out, "    {id} [label={}, style=rounded, height=0.25, fontsize=9]", quoted(label));
        id
    }
}

/// Lives that start in the same place have the same colour, so no edge joins two that stay where they start.
pub fn interference(report: &Report, neighbors: &[Vec<LifeId>]) -> String {
    let mut out =
        start("graph", &report.name) + "  layout=neato; overlap=false; outputorder=edgesfirst; sep=\"+12\"\n";
    let mut colors = FxHashMap::default();
    for (id, life) in report.allocation.lives.iter().enumerate() {
        let (name, hint, count) = (report.life_name(id), life.hint(), colors.len());
        let label = quote(escaped(&name).chain(["\\n".into()]).chain(escaped(&hint)));
        let color = *colors.entry(life.ranges.first().map(|range| &range.location)).or_insert(count);
        // Steps of the golden ratio keep the hues apart, however many there are.
        let fill = format!("{:.3} 0.3 1", (color as f32 * 0.618_034).fract());
        let border = if life.is_in_memory() { ", color=\"#cf222e\", penwidth=2" } else { "" };
        _ = writeln!(out, "  v{id} [label={label}, style=\"filled,rounded\", fillcolor=\"{fill}\"{border}]");
    }
    for (id, others) in neighbors.iter().enumerate() {
        others.iter().filter(|&&other| other > id).for_each(|other| _ = writeln!(out, "  v{id} -- v{other}"));
    }
    out + "}\n"
}

fn start(kind: &str, function: &str) -> String {
    format!("{kind} {{\n  label={}\n{STYLE}", quoted(function))
}

fn quoted(text: &str) -> String {
    quote(escaped(text))
}

fn quote(characters: impl Iterator<Item = String>) -> String {
    let mut out = String::from('"');
    for (index, character) in characters.enumerate() {
        if index > 0 && index % LONGEST_STRING == 0 {
            out += "\" + \"";
        }
        out += &character;
    }
    out + "\""
}

/// Graphviz reads both backslashes and HTML's entities in a label.
fn escaped(text: &str) -> impl Iterator<Item = String> {
    text.chars().map(|character| match character {
        '"' | '\\' => format!("\\{character}"),
        '&' => "&amp;".into(),
        _ if character.is_control() => format!("\\{}", character.escape_default()),
        _ => character.into(),
    })
}
