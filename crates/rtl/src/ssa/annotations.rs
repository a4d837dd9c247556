//! Spells out as instructions what annotations say about cells, so that renaming keeps their meaning.

use base::Block;
use rustc_hash::FxHashMap;

use super::marks;
use crate::{
    Annotation, CallId, Cell, Class, Control, Draft, Function, Liveness, Op, Problem, Step, Subject, Tail,
    Type, Value,
};

pub(super) fn expand(draft: &mut Draft) -> Result<(), Problem> {
    check_pinned_codes(draft)?;
    marks::inherit(draft);
    draft.roots = roots(draft, draft.word)?;

    let mut controls: FxHashMap<Control, ControlCell> = FxHashMap::default();
    for (_, annotation) in draft.annotations.iter() {
        if let Annotation::CtrlDef(control) = annotation {
            controls.entry(*control).or_default().definitions += 1;
        }
    }
    let flow = draft.flow().clone();
    let mut expander = Expander { draft, controls, tokens: Vec::new() };
    flow.dominators.preorder().iter().for_each(|&block| expander.block(block));
    Ok(())
}

/// Cells that are pinned to condition codes are renamed, so the target cannot check them as it does the others.
/// A comparison of integers sets the codes of every width.
fn check_pinned_codes(function: &Function) -> Result<(), Problem> {
    let pins = function.annotations.iter().filter_map(|annotation| match annotation {
        (Subject::Cell(cell), Annotation::Pin(register)) => match function.cells.ty(*cell).class() {
            Class::IntFlags => Some((*cell, None)),
            Class::FloatFlags => Some((*cell, Some(register))),
            Class::Int | Class::Float => None,
        },
        _ => None,
    });
    let pins: FxHashMap<_, _> = pins.collect();
    if pins.len() < 2 {
        return Ok(());
    }
    Liveness::new(function, |cell| pins.contains_key(&cell))
        .check_overlaps(function, |a, b| pins[&a] == pins[&b])
}

/// The marked cells that live across each safepoint.
fn roots(function: &Function, word: Type) -> Result<Vec<(CallId, Cell)>, Problem> {
    let involves_cells = |annotation: &Annotation| match *annotation {
        Annotation::GcSafepoint(_) => true,
        Annotation::ReturnArg(cell) => !function.is_pinned(cell),
        _ => false,
    };
    if !function.annotations.iter().any(|(_, annotation)| involves_cells(annotation)) {
        return Ok(Vec::new());
    }
    let (pointers, mut roots) = (marks::pointers(function), Vec::new());
    Liveness::new(function, |cell| pointers[cell].is_some()).try_for_each(|step, live| {
        let Some(call) = step.call else { return Ok(()) };
        let ends_block =
            matches!(step.subject, Subject::Exit(_)) || function.calls[call].tail == Tail::Required;
        if ends_block && function.annotations.on(step.subject).any(involves_cells) {
            let message = "a call that ends its block cannot be a safepoint or have a `return_arg`";
            return Err(Problem::new(step.origin, message));
        }
        if function.safepoint(step.subject).is_none() {
            return Ok(());
        }
        for &cell in live.iter().filter(|cell| !step.assigns.contains(cell)) {
            let message = if function.mark(cell).is_none() {
                "`{0}` is derived from a marked cell, so it must not live across a safepoint"
            } else if function.cells.ty(cell) != word {
                "`{0}` is marked and lives across a safepoint, so it must be a word"
            } else {
                roots.push((call, cell));
                continue;
            };
            return Err(Problem { cells: vec![cell], ..Problem::new(step.origin, message) });
        }
        Ok(())
    })?;
    roots.sort_unstable();
    Ok(roots)
}

/// A definition leaves a token, and what a use reads is tied to that token.
#[derive(Default)]
struct ControlCell {
    definitions: u32,
    last_token: Option<(Block, Value)>,
}

struct Expander<'a> {
    draft: &'a mut Draft,
    controls: FxHashMap<Control, ControlCell>,
    /// What the current step must stay below.
    tokens: Vec<Value>,
}

impl Expander<'_> {
    fn block(&mut self, block: Block) {
        let (steps, body) = (self.draft.steps(block), self.draft.body(block).to_vec());
        self.draft.start(block);
        self.draft.origin = steps[0].origin;
        self.define_controls(Subject::Block(block));
        for step in steps {
            self.draft.origin = step.origin;
            self.use_controls([Subject::Block(block), step.subject]);
            self.step(&step, &body[step.body.clone()]);
            self.define_controls(step.subject);
        }
        self.draft.close();
    }

    fn step(&mut self, step: &Step, instructions: &[Value]) {
        let is_result = |draft: &Draft, value: &Value| matches!(draft[*value].op, Op::Result(_));
        let (mut rest, mut received) = (instructions.iter().copied().peekable(), Vec::new());
        while let Some(value) = rest.next() {
            match self.draft[value].op {
                Op::Read(cell) if !self.tokens.is_empty() => {
                    let read = self.read(cell);
                    self.draft.replace(value, read);
                }
                Op::Call(call) => {
                    let (roots, mut operands) =
                        (Vec::from_iter(self.draft.roots(call)), self.draft.operands(value).to_vec());
                    operands.extend(roots.into_iter().map(|root| self.read(root)));
                    self.draft.rewrite(value, Op::Call(call), &operands);
                    self.draft.keep(value);
                    while let Some(result) = rest.next_if(|next| is_result(self.draft, next)) {
                        self.draft.keep(result);
                    }
                    let first = self.draft.calls[call].signature.results.len() as u32;
                    let further = Vec::from_iter(self.draft.further_results(call, step.subject));
                    for (cell, position) in further.into_iter().zip(first..) {
                        let ty = self.draft.cells.ty(cell);
                        received.push((cell, self.draft.emit(Op::Result(position), ty, &[value])));
                    }
                }
                _ => self.draft.keep(value),
            }
        }
        received.into_iter().for_each(|(cell, result)| _ = self.draft.effect(Op::Assign(cell), &[result]));
    }

    fn read(&mut self, cell: Cell) -> Value {
        let ty = self.draft.cells.ty(cell);
        let value = self.draft.emit(Op::Read(cell), ty, &[]);
        self.tokens.iter().fold(value, |value, &token| self.draft.emit(Op::After, ty, &[value, token]))
    }

    fn define_controls(&mut self, subject: Subject) {
        for annotation in Vec::from_iter(self.draft.annotations.on(subject).cloned()) {
            if let Annotation::CtrlDef(control) = annotation {
                let token = (self.draft.block(), self.draft.effect(Op::Control, &[]));
                self.controls.entry(control).or_default().last_token = Some(token);
            }
        }
    }

    fn use_controls(&mut self, subjects: [Subject; 2]) {
        self.tokens.clear();
        let annotations = subjects.into_iter().flat_map(|subject| self.draft.annotations.on(subject));
        for annotation in Vec::from_iter(annotations.cloned()) {
            let Annotation::CtrlUse(control) = annotation else { continue };
            self.tokens.push(match self.controls.get(&control) {
                None => continue,
                Some(&ControlCell { definitions: 1, last_token: Some((block, token)) })
                    if self.draft.flow().dominators.dominates(block, self.draft.block()) =>
                {
                    token
                }
                // Any of the definitions may be the last before here.
                Some(_) => self.draft.effect(Op::Control, &[]),
            });
        }
    }
}
