//! Exits, and the assignments that stand for their edges' arguments.

use std::collections::HashSet;

use super::exprs::Context::{Typed, Untyped};
use super::exprs::integer;
use super::{Line, Printer, commas, plan, spaced};
use crate::{Block, Edge, Op, Subject};

impl Printer<'_> {
    pub(super) fn exit(&mut self, block: Block, lines: &mut Vec<Line>) {
        let (function, edges) = (self.function, self.function.edges(block));
        let origin = Some(function[function.blocks[block].exit].origin);
        let mut targets = HashSet::new();
        let passed = self.passed(edges.iter().filter(|edge| targets.insert(edge.target)));
        let roots = self.root_assignment(function.blocks[block].exit);
        lines.extend(passed.into_iter().chain(roots).map(|text| (format!("    {text}"), origin)));

        let mut labels: Vec<_> = edges.iter().map(|edge| self.label(edge.target).to_owned()).collect();
        let mut detours = Vec::new();
        for position in plan::detours(function, block) {
            let label = self.names.fresh_label(&labels[position]);
            detours.push((format!("  {label}:"), None));
            detours.extend(self.passed([&edges[position]]).map(|text| (format!("    {text}"), origin)));
            detours.push((format!("    goto {}", std::mem::replace(&mut labels[position], label)), origin));
        }
        let next = self.names.blocks.get(block + 1).filter(|_| detours.is_empty()).cloned();
        let annotations = [self.weights(block), self.annotations(Subject::Exit(block))].join(" ");
        let falls = function[function.blocks[block].exit].op == Op::Jump && next.as_ref() == Some(&labels[0]);
        if !falls || annotations != " " {
            let text = self.exit_text(block, &labels, next);
            lines.push((format!("    {text}{}", spaced("  ", annotations.trim())), origin));
        }
        lines.extend(detours);
    }

    fn passed<'e>(&mut self, edges: impl IntoIterator<Item = &'e Edge>) -> Option<String> {
        let (function, mut pairs) = (self.function, Vec::new());
        for &edge in edges {
            for (&param, &argument) in function.block_params(edge.target).iter().zip(function.arguments(edge))
            {
                let name = self.shadows.get(&param).unwrap_or(&self.names.values[param]).clone();
                pairs.push((self.assigned(name, function[param].ty), self.expr(argument, Typed)));
            }
        }
        super::parallel(pairs)
    }

    fn exit_text(&mut self, block: Block, labels: &[String], next: Option<String>) -> String {
        let (function, exit) = (self.function, self.function.blocks[block].exit);
        let operands = function.operands(exit);
        let unless_next = |words: &str, label: &String| {
            if next.as_ref() == Some(label) { String::new() } else { spaced(words, label) }
        };
        match function[exit].op {
            Op::Jump => format!("goto {}", labels[0]),
            Op::Branch => {
                let otherwise = unless_next(" else goto ", &labels[1]);
                format!("if {} goto {}{otherwise}", self.expr(operands[0], Typed), labels[0])
            }
            Op::Switch(cases) => {
                let ty = function[operands[0]].ty;
                let cases = function.cases[cases].iter().map(|case| {
                    format!(
                        "        {} goto {}\n",
                        integer(case.value, ty, Typed),
                        labels[case.edge as usize]
                    )
                });
                let (value, default) = (self.expr(operands[0], Untyped), &labels[0]);
                format!("switch {value} {{\n{}        else goto {default}\n    }}", cases.collect::<String>())
            }
            Op::ComputedJump => {
                format!("goto ({}) in{}", self.expr(operands[0], Typed), spaced(" ", &commas(labels)))
            }
            Op::Invoke(call, landing) => {
                let safepoint = self.safepoint(call);
                let (call, normal) = (self.call(exit, call), unless_next(" goto ", &labels[0]));
                format!("{call}{normal} unwind {} by {landing}{safepoint}", labels[1])
            }
            Op::AsmGoto(asm) => format!("{} goto {}", self.asm(exit, asm, &labels[1..]), labels[0]),
            Op::Return => format!("return{}", spaced(" ", &commas(self.exprs(operands, Typed)))),
            _ => "unreachable".into(),
        }
    }

    /// Of the cases that share an edge, the first gets its weight.
    fn weights(&self, block: Block) -> String {
        let (function, edges) = (self.function, self.function.edges(block));
        let mut weights: Vec<u32> = edges.iter().filter_map(|edge| edge.weight).collect();
        if let Op::Switch(cases) = function[function.blocks[block].exit].op
            && !weights.is_empty()
        {
            let targets = [0].into_iter().chain(function.cases[cases].iter().map(|case| case.edge as usize));
            weights = targets.map(|edge| std::mem::take(&mut weights[edge])).collect();
        }
        match weights[..] {
            [] => String::new(),
            [first, second] if first | second != 0 => {
                format!("@branch_prob({first}/{})", u64::from(first) + u64::from(second))
            }
            _ => format!("@branch_prob({})", commas(weights)),
        }
    }

    fn label(&self, block: Block) -> &str {
        let is_hidden = block.index() >= self.shown_blocks;
        &self.names.blocks[if is_hidden { self.function.edges(block)[0].target } else { block }]
    }

    /// Whether the builder added this block, only to assign the results of an exit.
    pub(super) fn only_receives(&self, block: Block) -> bool {
        let function = self.function;
        let &[from] = function.flow().graph.predecessors(block) else { return false };
        let [source, exit] = [from, block].map(|block| function[function.blocks[block].exit]);
        let receives =
            |value: &crate::Value| self.plan.is_inline[*value] || self.plan.receivers.contains_key(value);
        matches!(source.op, Op::Invoke(..) | Op::AsmGoto(_))
            && (exit.op, exit.origin) == (Op::Jump, source.origin)
            && function.body(block).iter().all(receives)
    }
}
