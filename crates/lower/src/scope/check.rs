//! The checks that need a whole function: the types of early uses, dominance, and the sources of phis.
//!
//! Dominance is judged on the RTL's graph, so that later stages inherit the analysis. There each block of the text
//! keeps its number, and what lowering adds to it can be entered only through it.

use base::{Block, Dominators, IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Local, Scope, State, Use};
use crate::{Diagnostic, SourceMap};

impl Scope<'_> {
    /// For each block that ends with an `invoke`, `returns` has the RTL's block on the normal edge.
    pub(crate) fn check_uses(
        &self,
        function: &rtl::Function,
        returns: &FxHashMap<Block, Block>,
        text: &str,
        faults: &mut Vec<Diagnostic>,
    ) {
        let dominators = (!self.flow.has_gaps && !self.uses.is_empty()).then(|| &function.flow().dominators);
        for used in &self.uses {
            let local = &self.values[used.local];
            let State::Defined(ty) = local.state else { continue };
            if ty != used.ty {
                faults.push(local.misused(&text[used.range], used.range, [ty, used.ty], self.types));
            } else if dominators
                .is_some_and(|dominators| !self.is_available(local, used, dominators, returns))
            {
                let message = format!("`{}` is not defined on every path to this use", &text[used.range]);
                faults.push(Diagnostic::new(used.range, message).with_related(local.name, "defined here"));
            }
        }
    }

    fn is_available(
        &self,
        local: &Local,
        used: &Use,
        dominators: &Dominators,
        returns: &FxHashMap<Block, Block>,
    ) -> bool {
        // An `invoke` of an intrinsic cannot unwind, and is a plain call.
        let normal_edge = |block| returns.get(&block).copied().unwrap_or(block);
        let defined = if local.is_invoke { normal_edge(local.block) } else { local.block };
        let needed = match used.phi_block {
            Some(_) if used.phi_block == self.flow.blocks[used.block].normal => normal_edge(used.block),
            _ => used.block,
        };
        match defined == needed {
            _ if !dominators.is_reachable(needed) => true,
            true => used.phi_block.is_some() || !used.precedes_definition,
            false => dominators.is_reachable(defined) && dominators.dominates(defined, needed),
        }
    }

    pub(crate) fn check_phis(&self, map: &SourceMap, text: &str, faults: &mut Vec<Diagnostic>) {
        let flow = &self.flow;
        if flow.has_gaps || flow.phis.is_empty() {
            return;
        }
        let mut precedes: IndexVec<Block, Option<Block>> = index_vec![None; flow.blocks.len()];
        for phis in flow.phis.chunk_by(|first, second| first.block == second.block) {
            let (block, mut predecessors) = (phis[0].block, 0);
            for from in flow.predecessors(block) {
                (precedes[from], predecessors) = (Some(block), predecessors + 1);
            }
            for phi in phis {
                let sources = &flow.phi_sources[phi.sources];
                if let Some(&(_, range)) = sources.iter().find(|&&(from, _)| precedes[from] != Some(block)) {
                    faults.push(Diagnostic::new(
                        range,
                        format!("`{}` does not branch to this block", &text[range]),
                    ));
                } else if sources.len() < predecessors {
                    let listed: FxHashSet<Block> = sources.iter().map(|&(from, _)| from).collect();
                    let missing = flow.predecessors(block).filter(|from| !listed.contains(from)).min();
                    faults.extend(missing.map(|from| {
                        Diagnostic::new(
                            map.origins[phi.origin],
                            "this phi needs a value for each predecessor",
                        )
                        .with_related(map.labels[from].name, "it has none for this one")
                    }));
                }
            }
        }
    }
}
