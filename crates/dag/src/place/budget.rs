//! Limits what is hoisted out of each loop to the registers that the loop has to spare.
//!
//! A hoisted value holds a register for the whole loop. So the candidates are ranked by the executions that they
//! save, and only the best are admitted. Whatever an admitted node is computed from goes with it, at no charge.

use base::{Block, ControlFlow, Groups, IndexVec, Loop, index_vec};
use rtl::BinaryOp;
use rustc_hash::FxHashSet;

use super::invariants::needs_register;
use super::{REACH, before_loop, enclosing_loops, pays_to_hoist};
use crate::uses::Use;
use crate::{Dag, Machine, Node, Op};

/// However many values go round a loop, the spiller does better with a few hoisted ones to choose from.
const LEAST_REGISTERS: usize = 6;

/// For the base of the global offset table, and a value or two that come into the loop from outside.
const KEPT_REGISTERS: usize = 3;

/// Doubles have at least sixteen registers, and the loop's own arithmetic needs some.
const FLOAT_REGISTERS: usize = 12;

pub(super) struct Budget {
    /// The loops that have more candidates than registers.
    is_full: IndexVec<Loop, bool>,
    admitted: FxHashSet<(Loop, Node)>,
}

struct Candidate {
    from: Loop,
    node: Node,
    /// How often it would be computed in the loop.
    gain: f32,
}

impl Budget {
    pub fn unlimited(flow: &ControlFlow) -> Budget {
        Budget { is_full: index_vec![false; flow.loops.count()], admitted: FxHashSet::default() }
    }

    /// The graph has its nodes hoisted without limit, and `moves` has the blocks that they came from.
    pub fn new(
        dag: &Dag,
        alive: &[Node],
        moves: &[(Node, Block)],
        users: &Groups<Node, Use>,
        flow: &ControlFlow,
        machine: &Machine<'_>,
    ) -> Budget {
        let mut budget = Budget::unlimited(flow);
        let (mut candidates, mut calls) = (Vec::new(), index_vec![0.0; flow.loops.count()]);
        let frequency = |block: Block| dag.blocks[block].frequency.get();
        for &node in alive {
            let data = &dag[node];
            if data.op.is_invariant() {
                let in_loops =
                    users[node].iter().filter(|each| flow.loops.innermost(dag[each.user].block).is_some());
                let direct = in_loops.filter(|each| !dag[each.user].op.is_invariant());
                for each in direct.filter(|&&each| needs_register(dag, node, each, machine)) {
                    let block = dag[each.user].block;
                    let paying = |&from: &Loop| pays_to_hoist(dag, block, before_loop(flow, from));
                    let loops = enclosing_loops(flow, block).filter(paying);
                    candidates.extend(loops.map(|from| Candidate { from, node, gain: frequency(block) }));
                }
            } else if let Op::Site(_) = data.op {
                enclosing_loops(flow, data.block).for_each(|this| calls[this] += frequency(data.block));
            }
        }
        for &(node, home) in moves.iter().filter(|&&(node, _)| !is_folded(dag, node, &users[node], machine)) {
            for from in
                enclosing_loops(flow, home).take_while(|&it| !flow.loops.contains(it, dag[node].block))
            {
                if users[node].iter().any(|each| flow.loops.contains(from, dag[each.user].block)) {
                    candidates.push(Candidate { from, node, gain: frequency(home) });
                }
            }
        }

        candidates.sort_by_key(|each| (each.from, each.node));
        candidates.dedup_by(|next, first| {
            let is_same = (first.from, first.node) == (next.from, next.node);
            first.gain += if is_same { next.gain } else { 0.0 };
            is_same
        });
        for rivals in candidates.chunk_by_mut(|a, b| a.from == b.from) {
            budget.choose(dag, rivals, calls[rivals[0].from], flow, machine);
        }
        budget
    }

    pub fn refuses_any(&self) -> bool {
        self.is_full.contains(&true)
    }

    #[inline]
    pub fn allows(&self, from: Loop, node: Node) -> bool {
        !self.is_full[from] || self.admitted.contains(&(from, node))
    }

    /// `calls` is how often the loop calls, and so loses every register that a call does not preserve.
    fn choose(
        &mut self,
        dag: &Dag,
        rivals: &mut [Candidate],
        calls: f32,
        flow: &ControlFlow,
        machine: &Machine<'_>,
    ) {
        let from = rivals[0].from;
        let params = dag.params(flow.loops.header(from));
        let carried = params.iter().filter(|&&param| dag[param].ty.is_int()).count();
        let spare =
            |registers: usize| registers.saturating_sub(carried + KEPT_REGISTERS).max(LEAST_REGISTERS);
        if rivals.len() <= LEAST_REGISTERS {
            return;
        }
        rivals.sort_by(|a, b| b.gain.total_cmp(&a.gain));
        let (mut integers, mut floats, mut pending) = (0, 0, Vec::new());
        for each in &*rivals {
            let (taken, limit) = match dag[each.node].ty.is_float() {
                true => (&mut floats, FLOAT_REGISTERS),
                false if each.gain > calls => (&mut integers, spare(machine.registers)),
                false => (&mut integers, spare(machine.preserved_registers)),
            };
            if *taken < limit {
                *taken += 1;
                pending.push((each.node, 0));
            }
        }
        self.is_full[from] = pending.len() < rivals.len();
        while let Some((node, depth)) = pending.pop().filter(|_| self.is_full[from]) {
            if self.admitted.insert((from, node)) && dag[node].op.is_movable() && depth < REACH {
                let operands = dag.operands(node).iter().filter(|&&it| !dag[it].op.is_invariant());
                pending.extend(operands.map(|&operand| (operand, depth + 1)));
            }
        }
    }
}

/// Whether it takes no register of its own, as an address that each access works out for itself.
fn is_folded(dag: &Dag, node: Node, uses: &[Use], machine: &Machine<'_>) -> bool {
    let is_access =
        |each: &Use| each.position == 0 && matches!(dag[each.user].op, Op::Load(_) | Op::Store(_));
    let is_near =
        |(base, offset): (Node, i64)| !dag[base].op.is_invariant() && machine.immediates.contains(&offset);
    matches!(dag[node].op, Op::Assert(..))
        || dag.as_binary_constant(node, BinaryOp::Add).is_some_and(is_near) && uses.iter().all(is_access)
}
