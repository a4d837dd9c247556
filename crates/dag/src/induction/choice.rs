//! Chooses the registers that a loop steps. Costs are in instructions for each turn.

use rtl::{BinaryOp, Op, Value};
use smallvec::SmallVec;

use super::survey::{Computed, Kind, Set, Survey, Use};
use super::{Context, Plan, Recurrence, Register, Rewrite, Sum, exit};

/// Most loops turn far less often than their branches suggest, so what comes before one must pay off soon.
/// The second figure is for a loop that only counts: it has no call and one way out.
const USUAL_TURNS: [f32; 2] = [4.0, 10.0];
/// A register for a whole loop, where there are enough; and where it must outlast a call.
const REGISTER_COST: [f32; 2] = [0.05, 0.4];
/// The registers that a turn needs for a moment.
const TEMPORARIES: usize = 4;
/// A loop changes only for a clear gain.
const LEAST_GAIN: f32 = 0.2;

/// A set of candidates, by position.
type Chosen = u32;

struct Candidate {
    register: Register,
    price: Price,
    /// What an existing register keeps alive.
    needs: Set,
}

/// One candidate's way to serve one use.
struct Offer {
    candidate: usize,
    invariant: Sum,
    price: Price,
}

#[derive(Clone, Copy, Default)]
struct Price {
    cost: f32,
    registers: usize,
}

struct Chooser<'a> {
    context: &'a Context<'a>,
    survey: &'a Survey,
    /// What an instruction before the loop costs.
    setup_cost: f32,
    candidates: Vec<Candidate>,
    /// For each use, the cheapest first.
    offers: Vec<SmallVec<[Offer; 3]>>,
}

pub(super) fn choose(context: &Context<'_>, survey: &Survey, plan: &mut Plan) {
    let mut chooser = Chooser {
        context,
        survey,
        setup_cost: 1.0 / turns(context, survey),
        candidates: vec![],
        offers: vec![],
    };
    let unchanged = chooser.cost(0);
    if unchanged - chooser.cost_of_insts(survey.pinned) < LEAST_GAIN {
        return;
    }
    chooser.find_candidates();
    chooser.offers = (0..survey.uses.len()).map(|position| chooser.offers_for(position)).collect();
    let (chosen, cost) = chooser.search();
    if cost + LEAST_GAIN <= unchanged {
        chooser.record(chosen, plan);
    }
}

fn turns(context: &Context<'_>, survey: &Survey) -> f32 {
    let counted = |each: &Use| {
        let turns = each.value.start.as_constant()?.checked_div(each.value.stride.as_constant()?)?;
        (matches!(each.kind, Kind::Exit(_)) && survey.endings == 1)
            .then_some(turns.unsigned_abs() as f32 + 1.0)
    };
    let entry = context.analysis.edge_frequency(survey.shape.entry).max(f32::MIN_POSITIVE);
    let header = context.analysis.frequencies[survey.shape.header].get();
    survey
        .uses
        .iter()
        .find_map(counted)
        .unwrap_or((header / entry).min(USUAL_TURNS[usize::from(survey.endings == 1)]))
}

impl Chooser<'_> {
    fn find_candidates(&mut self) {
        let (function, survey) = (self.context.function, self.survey);
        let mut passed = self.context.analysis.passed(self.context.analysis.edge(survey.shape.back_edge));
        for Computed { inst, value, needs, .. } in &survey.computed[..survey.counters] {
            let (_, next) =
                passed.find(|(param, _)| param == inst).expect("counters are parameters, in order");
            if function[*inst].ty == self.context.machine.word {
                self.propose(value.clone(), Some([*inst, next]), *needs);
            }
        }
        for each in &survey.uses {
            let stride = &each.value.stride;
            for test in survey.uses.iter().filter(|test| matches!(test.kind, Kind::Exit(_))) {
                if let Some(factor) = exit::factor(self.context, survey, test, stride) {
                    let start = test.value.start.scaled(factor).plus(-self.steps_before(test), stride);
                    self.propose(Recurrence { start, stride: stride.clone() }, None, 0);
                }
            }
            let is_near = |other: &Candidate| {
                let other = &other.register.value;
                other.stride == *stride && other.start.terms == each.value.start.terms
            };
            if each.kind == Kind::Data || each.kind == Kind::Address && !self.candidates.iter().any(is_near) {
                self.propose(each.value.clone(), None, 0);
            }
            if each.kind == Kind::Address {
                self.propose(Recurrence { start: Sum::default(), stride: stride.clone() }, None, 0);
            }
        }
    }

    fn propose(&mut self, value: Recurrence, existing: Option<[Value; 2]>, needs: Set) {
        let is_known = self.candidates.iter().any(|other| other.register.value == value);
        if is_known || self.candidates.len() == Chosen::BITS as usize {
            return;
        }
        let mut price = Price::default();
        if existing.is_none() {
            price = self.price_of_invariant(&value.stride, &Sum::default());
            price.cost += 1.0 + self.setup_cost * self.instructions(&value.start, &Sum::default()).max(1.0);
            price.registers += 1;
        }
        let register = Register { shape: self.survey.shape, value, existing };
        self.candidates.push(Candidate { register, price, needs });
    }

    /// A test at the bottom sees the registers' next values.
    fn steps_before(&self, test: &Use) -> i64 {
        (self.context.blocks[test.inst] == self.survey.shape.bottom).into()
    }

    fn offers_for(&self, position: usize) -> SmallVec<[Offer; 3]> {
        let (uses, each) = (&self.survey.uses, &self.survey.uses[position]);
        let is_repeat = uses[..position].iter().any(|other| other.value == each.value);
        let offer = |(candidate, Candidate { register, .. }): (usize, &Candidate)| {
            let Recurrence { start, stride } = &register.value;
            let invariant = if let Kind::Exit(_) = each.kind {
                let factor = exit::factor(self.context, self.survey, each, stride)?;
                start.plus(self.steps_before(each), stride).plus(factor.wrapping_neg(), &each.value.start)
            } else {
                (each.value.stride == *stride).then(|| each.value.start.plus(-1, start))?
            };
            let mut price = self.price_of_invariant(&invariant, start);
            if is_repeat {
                // It costs nothing more, but must rank the candidates as the first does.
                price = Price { cost: price.cost / 1024.0, registers: 0 };
            }
            if each.kind != Kind::Address && !invariant.is_zero() {
                price.cost += self.frequency(each.inst);
            }
            Some(Offer { candidate, invariant, price })
        };
        let mut offers: SmallVec<[Offer; 3]> = self.candidates.iter().enumerate().filter_map(offer).collect();
        offers.sort_by(|a, b| a.price.cost.total_cmp(&b.price.cost));
        offers
    }

    fn price_of_invariant(&self, sum: &Sum, made: &Sum) -> Price {
        if sum.as_constant().is_some_and(|value| self.context.machine.immediates.contains(&value)) {
            return Price::default();
        }
        let instructions = self.instructions(sum, made);
        Price { cost: self.setup_cost * instructions, registers: usize::from(instructions > 0.0) }
    }

    /// What it takes to compute a sum, when the products in `made` are at hand.
    fn instructions(&self, sum: &Sum, made: &Sum) -> f32 {
        let machine = self.context.machine;
        let mut count = match sum.constant {
            0 => 0,
            small if machine.immediates.contains(&small) => 1,
            _ => 3,
        };
        count += sum.terms.len() as u32 - u32::from(sum.terms.iter().any(|term| term.coefficient > 0));
        for term in &sum.terms {
            let size = term.coefficient.unsigned_abs();
            let mut made =
                made.terms.iter().map(|other| (other.value, other.times, other.coefficient.unsigned_abs()));
            if !made.any(|other| other == (term.value, term.times, size)) {
                count += self.scaling_cost(size) + term.times.map_or(0, |_| machine.multiply_cost);
            }
        }
        count as f32
    }

    fn scaling_cost(&self, factor: u64) -> u32 {
        ((2 * factor.count_ones()).saturating_sub(1 + (factor & 1) as u32))
            .min(self.context.machine.multiply_cost)
    }

    /// How often an instruction runs in a turn.
    fn frequency(&self, inst: Value) -> f32 {
        let frequencies = &self.context.analysis.frequencies;
        frequencies[self.context.blocks[inst]].get() / frequencies[self.survey.shape.header].get()
    }

    fn cost_of_insts(&self, set: Set) -> f32 {
        let function = self.context.function;
        let cost = |Computed { inst, value, is_repeat, .. }: &Computed| match function[*inst].op {
            _ if value.stride.is_zero() || *is_repeat => 0.0,
            Op::Binary(BinaryOp::Mul, _) => {
                let factor = function.as_int(function.operand(*inst, 1)).map_or(u64::MAX, i64::unsigned_abs);
                self.scaling_cost(factor) as f32 * self.frequency(*inst)
            }
            Op::Binary(..) | Op::Offset { .. } => self.frequency(*inst),
            _ => 0.0,
        };
        let members =
            self.survey.computed.iter().enumerate().filter(|(position, _)| set >> position & 1 != 0);
        members.map(|(_, computed)| cost(computed)).sum()
    }

    /// What a use costs as it is written, apart from the instructions that it needs.
    fn own_cost(&self, each: &Use) -> f32 {
        let function = self.context.function;
        let is_with_zero = || function.as_int(function.operand(function.operand(each.inst, 0), 1)) == Some(0);
        if matches!(each.kind, Kind::Exit(_)) && !is_with_zero() { self.frequency(each.inst) } else { 0.0 }
    }

    fn members(&self, chosen: Chosen) -> impl Iterator<Item = &Candidate> {
        self.candidates.iter().enumerate().filter(move |(at, _)| chosen >> at & 1 != 0).map(|(_, each)| each)
    }

    /// Each use with the offer that it takes. It takes none if it does as well on what is computed anyway.
    fn assign(&self, chosen: Chosen) -> impl Iterator<Item = (&Use, Option<&Offer>)> {
        let kept = self.members(chosen).fold(self.survey.pinned, |set, candidate| set | candidate.needs);
        self.survey.uses.iter().enumerate().map(move |(position, each)| {
            let mut offers = self.offers.get(position).into_iter().flatten();
            let best = offers.find(|offer| chosen >> offer.candidate & 1 != 0);
            (each, best.filter(|offer| each.needs & !kept != 0 || offer.price.cost < self.own_cost(each)))
        })
    }

    fn cost(&self, chosen: Chosen) -> f32 {
        let survey = self.survey;
        let (mut cost, mut registers, mut needs) = (0.0, 0, survey.pinned);
        for candidate in self.members(chosen) {
            cost += candidate.price.cost;
            registers += candidate.price.registers;
            needs |= candidate.needs;
        }
        for (each, offer) in self.assign(chosen) {
            cost += offer.map_or_else(|| self.own_cost(each), |offer| offer.price.cost);
            registers += offer.map_or(0, |offer| offer.price.registers);
            needs |= if offer.is_none() { each.needs } else { 0 };
        }
        let freed = (0..survey.counters).filter(|position| needs >> position & 1 == 0).count();
        let added = registers.saturating_sub(freed);
        let machine = self.context.machine;
        let available = match survey.has_call {
            true => machine.preserved_registers,
            false => machine.registers.saturating_sub(TEMPORARIES),
        };
        let spilled = added.saturating_sub(available.saturating_sub(survey.pressure));
        let pressure = added as f32 * REGISTER_COST[usize::from(survey.has_call)] + 2.0 * spilled as f32;
        cost + self.cost_of_insts(needs) + pressure
    }

    /// A counter dies only once all its uses are served, so the search starts with a register for each stride.
    /// Then each candidate in turn may join, leave, or replace the others of its stride.
    fn search(&self) -> (Chosen, f32) {
        let stride = |at: usize| &self.candidates[at].register.value.stride;
        let all = 0..self.candidates.len();
        let family =
            |at| all.clone().filter(|&other| stride(other) == stride(at)).fold(0, |set, at| set | 1 << at);
        let families: SmallVec<[Chosen; 8]> = all.clone().map(family).collect();
        let first = families.iter().fold(0, |set, family| set | 1 << family.trailing_zeros());
        let mut best = (first, self.cost(first));
        for _ in 0..2 {
            let before = best.0;
            for (at, family) in families.iter().enumerate() {
                for chosen in [best.0 & !family | 1 << at, best.0 ^ 1 << at] {
                    if chosen != best.0
                        && let cost = self.cost(chosen)
                        && cost < best.1
                    {
                        best = (chosen, cost);
                    }
                }
            }
            if best.0 == before {
                break;
            }
        }
        best
    }

    fn record(self, chosen: Chosen, plan: &mut Plan) {
        for (each, offer) in self.assign(chosen) {
            let Some(Offer { candidate, invariant, .. }) = offer else { continue };
            let register = plan.registers.len() + (chosen & ((1 << candidate) - 1)).count_ones() as usize;
            let test = if let Kind::Exit(condition) = each.kind { Some(condition) } else { None };
            plan.rewrites.insert(each.inst, Rewrite { register, invariant: invariant.clone(), test });
        }
        let members = self.candidates.into_iter().enumerate().filter(|(at, _)| chosen >> at & 1 != 0);
        plan.registers.extend(members.map(|(_, candidate)| candidate.register));
    }
}
