//! The checks that need a whole function: the types of early uses, dominance, and the sources of phis.

use base::{Block, Dominators, Graph, IndexVec, index_vec};

use super::edges::Flow;
use crate::Diagnostic;
use crate::read::{Local, Reader, State, Use};

impl Reader<'_> {
    pub(super) fn check_uses(&mut self, text: &str) {
        let flow = &self.body.flow;
        if self.locals.uses.is_empty() && flow.phis.is_empty() {
            return;
        }
        let graph = (!flow.has_gaps).then(|| flow.graph());
        let dominators = graph.as_ref().map(Dominators::new);
        let mut faults = graph.as_ref().map_or(Vec::new(), |graph| self.check_phis(graph, text));
        for used in &self.locals.uses {
            let local = &self.locals.values[used.local];
            let State::Defined(ty, _) = local.state else { continue };
            if ty != used.ty {
                faults.push(local.misused(&text[used.range], used.range, [ty, used.ty], &self.types));
            } else if dominators
                .as_ref()
                .is_some_and(|dominators| !flow.is_available(local, used, dominators))
            {
                let message = format!("`{}` is not defined on every path to this use", &text[used.range]);
                faults.push(Diagnostic::new(used.range, message).with_related(local.name, "defined here"));
            }
        }
        self.body.diagnostics.append(&mut faults);
    }

    fn check_phis(&self, graph: &Graph, text: &str) -> Vec<Diagnostic> {
        let flow = &self.body.flow;
        let mut faults = Vec::new();
        let mut precedes: IndexVec<Block, Option<Block>> = index_vec![None; flow.blocks.len()];
        for phis in flow.phis.chunk_by(|first, second| first.block == second.block) {
            let block = phis[0].block;
            let predecessors = graph.predecessors(block).iter().map(|&node| node % flow.blocks.len());
            predecessors.clone().for_each(|from| precedes[from] = Some(block));
            for phi in phis {
                let sources = &flow.phi_sources[phi.sources];
                if let Some(&(_, range)) = sources.iter().find(|&&(from, _)| precedes[from] != Some(block)) {
                    faults.push(Diagnostic::new(
                        range,
                        format!("`{}` does not branch to this block", &text[range]),
                    ));
                } else if sources.len() < predecessors.len() {
                    let listed: rustc_hash::FxHashSet<Block> =
                        sources.iter().map(|&(from, _)| from).collect();
                    let missing = predecessors.clone().filter(|from| !listed.contains(from)).take(1);
                    faults.extend(missing.map(|from| {
                        Diagnostic::new(
                            self.origin_range(phi.origin),
                            "this phi needs a value for each predecessor",
                        )
                        .with_related(self.body.source_map.labels[from].name, "it has none for this one")
                    }));
                }
            }
        }
        faults
    }
}

impl Flow {
    /// Where there is an `invoke`, a second node for each block stands for the edge on which it returns.
    pub(super) fn graph(&self) -> Graph {
        let count = self.blocks.len();
        let has_invoke = self.blocks.iter().any(|block| block.normal.is_some());
        Graph::new(if has_invoke { 2 * count } else { count }, |node, out| match self.blocks.get(node) {
            Some(block) => {
                out.extend(&self.successors[block.successors]);
                out.extend(block.normal.map(|_| node + count));
            }
            None => out.extend(self.blocks[node - count].normal),
        })
    }

    fn is_available(&self, local: &Local, used: &Use, dominators: &Dominators) -> bool {
        let normal_edge = |block| block + self.blocks.len();
        let defined = if local.opcode == syntax::llvm::SyntaxKind::Invoke {
            normal_edge(local.block)
        } else {
            local.block
        };
        let needed = match used.phi_block {
            Some(_) if used.phi_block == self.blocks[used.block].normal => normal_edge(used.block),
            _ => used.block,
        };
        match defined == needed {
            _ if !dominators.is_reachable(needed) => true,
            true => used.phi_block.is_some() || !used.precedes_definition,
            false => dominators.is_reachable(defined) && dominators.dominates(defined, needed),
        }
    }
}
