//! The checks that need a whole function, and the property lists that its cells end up with.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use base::IndexVec;

use super::Builder;
use crate::function::Provenance;
use crate::properties::Key;
use crate::{Cell, Error, Function, Properties, Result};

impl Builder {
    pub(super) fn into_function(mut self) -> Result<Function> {
        let cells = self.identities();
        let Builder { inner, owner, machine, symbol, names, mut data, uses, span, statements, .. } = self;
        let place = |error: Error| error.within(symbol.name(), span.as_ref());
        let lowered = symbol.lower().map_err(place)?;
        let (mut function, bindings) =
            inner.finish().map_err(|error| place(Error::new(error.to_string())))?;
        function.attributes.needs_unwind_table |= function.personality.is_some();
        if let Some(&cell) = function.unassigned_cells().first() {
            let (origin, complaint) = function.early_read(cell);
            let name = names.get(&cell).map_or(cells[cell].to_string(), |name| name.to_string());
            return Err(Error::new(format!("`{name}` {complaint}"))
                .within(symbol.name(), statements[origin].span.as_ref()));
        }
        complete_properties(&function, &cells, &names, &mut data);
        for (inner, &cell) in cells.iter_enumerated() {
            let properties = data.get(&Key::Cell(cell)).unwrap_or(Properties::NONE);
            if let Some(text) = self.printer.as_ref().and_then(|print| print(cell, properties)) {
                function.annotations.add(rtl::Subject::Cell(inner), rtl::Annotation::CellInfo(text.into()));
            }
        }
        let origins = statements.len();
        let marks = self.description.map(|description| description.finish(origins));
        let built =
            Arc::new(db::BuiltFunction { function, symbol: lowered, bindings, names, origins, marks });
        Ok(Function {
            built,
            machine,
            uses,
            provenance: Arc::new(Provenance { owner, statements, cells, properties: data }),
        })
    }
}

/// Adds each cell's name and mark to its data, and what it inherits from the cells that are copied to it.
fn complete_properties(
    function: &rtl::Function,
    cells: &IndexVec<rtl::Cell, Cell>,
    names: &BTreeMap<rtl::Cell, Box<str>>,
    lists: &mut HashMap<Key, Properties>,
) {
    let key = |cell: rtl::Cell| Key::Cell(cells[cell]);
    let marked = function.donors(|cell| function.mark(cell).is_some());
    let informed = function.donors(|cell| lists.contains_key(&key(cell)));
    for cell in cells.indices() {
        let properties = Properties {
            name: names.get(&cell).cloned(),
            mark: marked[cell].and_then(|donor| function.mark(donor)).map(Box::from),
            data: informed[cell].map(|donor| lists[&key(donor)].data.clone()).unwrap_or_default(),
        };
        if properties.name.is_some() || properties.mark.is_some() || !properties.data.is_empty() {
            lists.insert(key(cell), properties);
        }
    }
}
