//! Spells out as instructions what annotations say about cells, so that renaming keeps their meaning.

use base::Block;
use rustc_hash::FxHashMap;

use super::marks;
use crate::{
    Annotation, CallId, Cell, Class, Control, Draft, Function, Liveness, Op, Problem, Safepoint, Step,
    Subject, Tail, Type, Value,
};

pub(super) fn expand(draft: &mut Draft) -> Result<(), Problem> {
    check_pinned_codes(draft)?;
    marks::inherit(draft);
    for (call, safepoint) in safepoints(draft, draft.word)? {
        draft.calls[call].safepoint = Some(draft.safepoints.push(safepoint));
    }
    for block in draft.blocks.indices() {
        if draft.annotations.has(Subject::Block(block), &Annotation::CallGc) {
            draft.blocks[block].frequency.get_or_insert(Annotation::COLD);
        }
    }
    draft.annotations.retain(|it| !matches!(it, Annotation::GcSafepoint(_) | Annotation::CallGc));

    let mut controls: FxHashMap<Control, ControlCell> = FxHashMap::default();
    for (_, annotation) in draft.annotations.iter() {
        if let Annotation::CtrlDef(control) = annotation {
            controls.entry(*control).or_default().definitions += 1;
        }
    }
    let flow = draft.flow().clone();
    let mut expander = Expander { draft, controls, tokens: Vec::new() };
    flow.dominators.preorder().iter().for_each(|&block| expander.block(block));
    flow.dominators.preorder().iter().for_each(|&block| draft.carry_roots(block));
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

/// Each with the marked cells that live across it.
fn safepoints(function: &Function, word: Type) -> Result<Vec<(CallId, Safepoint)>, Problem> {
    let involves_cells = |annotation: &Annotation| match *annotation {
        Annotation::GcSafepoint(_) => true,
        Annotation::ReturnArg(cell) => !function.is_pinned(cell),
        _ => false,
    };
    if !function.annotations.iter().any(|(_, annotation)| involves_cells(annotation)) {
        return Ok(Vec::new());
    }
    let (pointers, mut safepoints) = (marks::pointers(function), Vec::new());
    Liveness::new(function, |cell| pointers[cell].is_some()).try_for_each(|step, live| {
        let annotations = || function.annotations.on(step.subject);
        let Some(call) = step.call.filter(|_| annotations().any(involves_cells)) else { return Ok(()) };
        check_call(function, step, call).map_err(|message| Problem::new(step.origin, message))?;
        let name = annotations()
            .find_map(|it| if let Annotation::GcSafepoint(name) = it { Some(name) } else { None });
        let Some(name) = name.cloned() else { return Ok(()) };
        let roots: Vec<Cell> = live.iter().copied().filter(|cell| !step.assigns.contains(cell)).collect();
        for &cell in &roots {
            let message = if function.mark(cell).is_none() {
                "`{0}` is derived from a marked cell, so it must not live across a safepoint"
            } else if function.cells.ty(cell) != word {
                "`{0}` is marked and lives across a safepoint, so it must be a word"
            } else {
                continue;
            };
            return Err(Problem { cells: vec![cell], ..Problem::new(step.origin, message) });
        }
        safepoints.push((call, Safepoint { name, roots }));
        Ok(())
    })?;
    Ok(safepoints)
}

/// For a call that is a safepoint, or has a further result.
fn check_call(function: &Function, step: &Step, call: CallId) -> Result<(), &'static str> {
    if function.calls[call].tail == Tail::Required {
        Err("a required tail call leaves no frame, so it cannot be a safepoint or have a `return_arg`")
    } else if function.calls[call].is_pure {
        Err("a pure call cannot be a safepoint or have a `return_arg`")
    } else if matches!(step.subject, Subject::Exit(_))
        && function.further_results(step.subject).next().is_some()
    {
        Err("a call that has a handler cannot have a `return_arg`")
    } else {
        Ok(())
    }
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
                    self.draft.keep(value);
                    while let Some(result) = rest.next_if(|next| is_result(self.draft, next)) {
                        self.draft.keep(result);
                    }
                    let first = self.draft.calls[call].signature.results.len() as u32;
                    let further = Vec::from_iter(self.draft.further_results(step.subject));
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
