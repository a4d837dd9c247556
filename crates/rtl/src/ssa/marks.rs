//! Which cells carry a client's information, and which hold addresses that are worked out from those.

use base::{IndexVec, index_vec};

use crate::{Annotation, BinaryOp, Cell, Function, Op, Subject, Value};

impl Function {
    /// In cell form: for each cell, itself if it has some property, and else the first such whose value is copied to it.
    pub fn donors(&self, has_property: impl Fn(Cell) -> bool) -> IndexVec<Cell, Option<Cell>> {
        let given = self.cells.iter().map(|cell| has_property(cell).then_some(cell)).collect();
        spread(self, given, |value, donors| match self[value].op {
            Op::Select => donors[self.operand(value, 1)].or(donors[self.operand(value, 2)]),
            _ => None,
        })
    }
}

/// Gives each cell with no mark of its own that of the first cell that is copied to it, and its text likewise.
pub(super) fn inherit(function: &mut Function) {
    let marks = inherited(function, |cell| function.mark(cell), Annotation::MarkReg);
    let texts = inherited(function, |cell| function.cell_info(cell), Annotation::CellInfo);
    function.annotations =
        Vec::from_iter(function.annotations.iter().cloned().chain(marks).chain(texts)).into();
}

fn inherited<'a>(
    function: &Function,
    text: impl Fn(Cell) -> Option<&'a str>,
    annotation: fn(Box<str>) -> Annotation,
) -> Vec<(Subject, Annotation)> {
    let donors = function.donors(|cell| text(cell).is_some());
    let heirs = function.cells.iter().filter(|&cell| text(cell).is_none());
    heirs.filter_map(|cell| Some((Subject::Cell(cell), annotation(text(donors[cell]?)?.into())))).collect()
}

/// The marked cells, and those that some statement assigns an address within a marked cell's object.
pub(super) fn pointers(function: &Function) -> IndexVec<Cell, Option<()>> {
    let given = function.cells.iter().map(|cell| function.mark(cell).map(drop)).collect();
    let is_tag_mask = |value| function.as_int(value).is_some_and(|mask| mask >= 0);
    spread(function, given, |value, pointers| match (function[value].op, function.operands(value)) {
        (Op::Binary(BinaryOp::Sub, _), &[left, right]) => {
            pointers[left].filter(|()| pointers[right].is_none())
        }
        (Op::Binary(BinaryOp::And, _), &[left, right]) if is_tag_mask(left) || is_tag_mask(right) => None,
        (Op::Binary(BinaryOp::Add | BinaryOp::And | BinaryOp::Or, _) | Op::Select, &[.., left, right]) => {
            pointers[left].or(pointers[right])
        }
        _ => None,
    })
}

/// Passes a property on from cells to the cells that are assigned from them, through the operators that `rule`
/// accepts. A cell keeps the first that it gets.
fn spread<T: Copy>(
    function: &Function,
    mut cells: IndexVec<Cell, Option<T>>,
    rule: impl Fn(Value, &IndexVec<Value, Option<T>>) -> Option<T>,
) -> IndexVec<Cell, Option<T>> {
    let mut values = index_vec![None; function.values.len()];
    let mut has_grown = cells.iter().any(Option::is_some);
    while std::mem::take(&mut has_grown) {
        for &value in function.blocks.indices().flat_map(|block| function.body(block)) {
            match function[value].op {
                Op::Read(cell) => values[value] = cells[cell],
                Op::Assign(cell) if cells[cell].is_none() => {
                    cells[cell] = values[function.operand(value, 0)];
                    has_grown |= cells[cell].is_some();
                }
                _ => values[value] = rule(value, &values),
            }
        }
    }
    cells
}
