//! Pseudo cells, and the storage behind each kind.

use base::{IndexVec, index_vec};
use rtl::{Annotation, Control, Region, Subject};

use super::Builder;
use crate::properties::Key;
use crate::{Cell, CellKind, Result, Type};

/// What a pseudo cell is inside. Clones of a region or a control cell have equal ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pseudo {
    Value(rtl::Cell),
    Region(Region),
    Control(Control),
}

/// # Cells
impl Builder {
    /// The cells that receive the arguments.
    pub fn params(&self) -> &[Cell] {
        &self.params
    }

    /// A fresh pseudo cell, of the type's [kind](Type::kind).
    pub fn new_cell(&mut self, ty: Type) -> Cell {
        let cell = self.inner.new_cell(ty.0);
        self.adopt(cell)
    }

    /// A fresh pseudo cell with a register of its own, which is never spilled or shared.
    pub fn new_dedicated(&mut self, ty: Type) -> Cell {
        let cell = self.marked(ty.0, Annotation::Dedicated);
        self.adopt_named(cell)
    }

    /// A fresh pseudo cell that is always in this physical one. Until it is assigned, it has what that holds.
    pub fn new_pinned(&mut self, ty: Type, register: Cell) -> Result<Cell> {
        let name = register.register_name().map_err(|error| self.error(error))?;
        let cell = self.marked(ty.0, Annotation::Pin(name.into()));
        Ok(self.adopt_named(cell))
    }

    /// A fresh cell of the kind [`CellKind::Memory`], for [`Memory::region`](crate::Memory::region). A function may
    /// have 255.
    pub fn new_region(&mut self) -> Result<Cell> {
        let region = self.next_region()?;
        Ok(self.counted(region))
    }

    /// A fresh cell of the kind [`CellKind::Control`], for [`CtrlDef`](crate::Annotation::CtrlDef) and
    /// [`CtrlUse`](crate::Annotation::CtrlUse).
    pub fn new_control(&mut self) -> Cell {
        self.counted(self.next_control())
    }

    /// A fresh pseudo cell with another's kind, type, annotations and properties, and storage of its own. It is dedicated
    /// if the other is, but never pinned. It does not add to [`Builder::cell_count`].
    pub fn new_variable(&mut self, like: Cell) -> Result<Cell> {
        let pseudo = match self.pseudo(like)? {
            Pseudo::Region(_) => self.next_region()?,
            Pseudo::Control(_) => self.next_control(),
            Pseudo::Value(model) => {
                let cell = self.inner.new_cell(self.inner.cell_type(model));
                let properties: Vec<_> = self.inner.annotations_on(Subject::Cell(model)).cloned().collect();
                for property in properties.into_iter().filter(|each| !matches!(each, Annotation::Pin(_))) {
                    self.step(|inner| inner.annotate(Subject::Cell(cell), property))?;
                }
                self.copy_name(model, cell);
                Pseudo::Value(cell)
            }
        };
        Ok(self.identify_like(like, self.kind(pseudo), pseudo))
    }

    /// A second identity for a cell's storage: what is assigned to one is read from both. It has an id of its own, and a
    /// copy of the annotations and properties, which then change apart. It does not add to [`Builder::cell_count`].
    ///
    /// A value goes by the identity that assigns it, unless only another that reads or assigns it is marked. So one may
    /// hold a pointer, and later the other a number. In a cell that is pinned, dedicated or a
    /// [`ReturnArg`](crate::Annotation::ReturnArg), all values go by one identity, a marked one if there is any.
    pub fn clone_cell(&mut self, cell: Cell) -> Result<Cell> {
        let mut pseudo = self.pseudo(cell)?;
        if let Pseudo::Value(inner) = &mut pseudo {
            let model = std::mem::replace(inner, self.inner.clone_cell(*inner));
            self.copy_name(model, *inner);
        }
        Ok(self.identify_like(cell, cell.kind, pseudo))
    }

    /// Names a cell, for diagnostics and for [`Allocation::values`](crate::Allocation::values).
    pub fn name_cell(&mut self, cell: Cell, name: &str) -> Result<()> {
        let cell = self.cell(cell)?;
        self.names.insert(cell, name.into());
        Ok(())
    }

    /// How many pseudo cells of a kind the function has, with its parameters and its calls' results.
    pub fn cell_count(&self, kind: CellKind) -> u32 {
        self.counts.get(&kind).copied().unwrap_or(0)
    }

    /// The [id](Cell::id) that the next pseudo cell will get.
    pub fn next_cell_id(&self) -> u32 {
        Cell::FIRST_PSEUDO_ID + self.pseudos.len() as u32
    }

    pub(super) fn adopt(&mut self, cell: rtl::Cell) -> Cell {
        self.counted(Pseudo::Value(cell))
    }

    /// Diagnostics about registers speak of cells, so those that have one need a name.
    fn adopt_named(&mut self, inner: rtl::Cell) -> Cell {
        let cell = self.adopt(inner);
        self.names.insert(inner, cell.to_string().into());
        cell
    }

    /// A cell that holds values.
    pub(super) fn cell(&mut self, cell: Cell) -> Result<rtl::Cell> {
        match self.pseudo(cell)? {
            Pseudo::Value(inner) => Ok(inner),
            _ => Err(self.error(format!("{cell} is a {}, which holds no value", cell.kind.description()))),
        }
    }

    pub(super) fn region(&mut self, cell: Cell) -> Result<Region> {
        let Pseudo::Region(region) = self.pseudo(cell)? else {
            return Err(self.error(format!("{cell} is not a memory region")));
        };
        Ok(region)
    }

    pub(super) fn control(&mut self, cell: Cell) -> Result<Control> {
        let Pseudo::Control(control) = self.pseudo(cell)? else {
            return Err(self.error(format!("{cell} is not a control dependence")));
        };
        Ok(control)
    }

    fn pseudo(&mut self, cell: Cell) -> Result<Pseudo> {
        let Some(number) = cell.number() else {
            self.own(cell.owner, "cell")?;
            return Ok(self.pseudos[(cell.id - Cell::FIRST_PSEUDO_ID) as usize].1);
        };
        if !self.physical.contains_key(&cell) {
            let ty = match (cell.kind, number % 2) {
                (CellKind::Float, 0) => Type::F64,
                (CellKind::Float, _) => Type::F32,
                (CellKind::IntFlags, 0) => Type::I32.flags()?,
                (CellKind::IntFlags, _) => Type::I64.flags()?,
                (CellKind::FloatFlags, _) => Type::F64.flags()?,
                _ => self.machine.word(),
            };
            let inner = self.marked(ty.0, Annotation::Pin(cell.register_name()?.into()));
            self.physical.insert(cell, inner);
            self.names.insert(inner, cell.to_string().into());
        }
        Ok(Pseudo::Value(self.physical[&cell]))
    }

    fn marked(&mut self, ty: rtl::Type, home: Annotation) -> rtl::Cell {
        let cell = self.inner.new_cell(ty);
        self.inner.annotate(Subject::Cell(cell), home).expect("a new cell has no register yet");
        cell
    }

    fn next_region(&self) -> Result<Pseudo> {
        let numbers = self
            .pseudos
            .iter()
            .map(|(_, pseudo)| if let Pseudo::Region(region) = pseudo { region.0 } else { 0 });
        let next = numbers.max().unwrap_or(0).checked_add(1).map(|number| Pseudo::Region(Region(number)));
        next.ok_or_else(|| self.error(format!("a function may have at most {} memory regions", u8::MAX)))
    }

    fn next_control(&self) -> Pseudo {
        Pseudo::Control(Control(self.pseudos.len() as u32))
    }

    fn counted(&mut self, pseudo: Pseudo) -> Cell {
        let cell = self.identify(self.kind(pseudo), pseudo);
        *self.counts.entry(cell.kind).or_default() += 1;
        cell
    }

    fn copy_name(&mut self, from: rtl::Cell, to: rtl::Cell) {
        if let Some(name) = self.names.get(&from).cloned() {
            self.names.insert(to, name);
        }
    }

    /// It gets a copy of the model's data.
    fn identify_like(&mut self, model: Cell, kind: CellKind, pseudo: Pseudo) -> Cell {
        let cell = self.identify(kind, pseudo);
        if let Some(properties) = self.data.get(&Key::Cell(model)).cloned() {
            self.data.insert(Key::Cell(cell), properties);
        }
        cell
    }

    fn kind(&self, pseudo: Pseudo) -> CellKind {
        match pseudo {
            Pseudo::Value(cell) => Type(self.inner.cell_type(cell)).kind(),
            Pseudo::Region(_) => CellKind::Memory,
            Pseudo::Control(_) => CellKind::Control,
        }
    }

    /// The client's cell for each of the function's. Those that only the compiler made get an id now.
    pub(super) fn identities(&mut self) -> IndexVec<rtl::Cell, Cell> {
        let mut known = index_vec![None; self.inner.function().cells.count()];
        self.physical.iter().for_each(|(&cell, &inner)| known[inner] = Some(cell));
        for &(cell, pseudo) in &self.pseudos {
            if let Pseudo::Value(inner) = pseudo {
                known[inner] = Some(cell);
            }
        }
        known.into_iter_enumerated().map(|(inner, cell)| cell.unwrap_or_else(|| self.adopt(inner))).collect()
    }

    fn identify(&mut self, kind: CellKind, pseudo: Pseudo) -> Cell {
        let cell = Cell { kind, id: self.next_cell_id(), owner: Some(self.owner) };
        self.pseudos.push((cell, pseudo));
        cell
    }
}
