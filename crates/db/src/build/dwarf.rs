//! Debug information goes in last, as symbols do. No query reads the module's metadata, so an edit to that compiles
//! no function, and every build describes the file as it is now.

use std::path::Path;
use std::sync::Arc;

use ::rtl::unit::{Global, Linkage};
use debug::Tracks;
use debug::metadata::Metadata;
use debug::synthetic::{NamedCell, Routine, Synthesis};
use line_index::LineIndex;
use rayon::prelude::*;
use syntax::{ItemKind, Namespace, TextRange};

use crate::Language;
use crate::database::Database;
use crate::diagnostic::Diagnostic;
use crate::input::{Db, Entry, Item, Space};
use crate::lowered::{Contents, Faults, Part};
use crate::places::tracks;
use crate::queries::lowered;

#[derive(Default)]
pub(crate) struct ItemTracks {
    /// For a function with debug information.
    tracks: Option<Arc<Tracks>>,
    /// For a function of `.rtl` text, whose metadata is made from this once the whole file is done.
    lowered: Option<Arc<Contents>>,
}

pub(super) fn item_tracks(db: &Database, item: Item) -> Result<ItemTracks, Faults> {
    if item.kind(db) != ItemKind::Function {
        return Ok(ItemTracks::default());
    }
    let lowered = (db.language() == Language::Rtl).then(|| lowered(db, item)).transpose()?;
    Ok(ItemTracks { tracks: tracks(db, item)?, lowered: lowered.map(|lowered| lowered.contents) })
}

pub(super) fn is_wanted(db: &Database) -> bool {
    match db.language() {
        Language::Llvm => db.directory().first(Space::Named(Namespace::Metadata), b"llvm.dbg.cu").is_some(),
        Language::Rtl => db.options().debug_path.is_some(),
    }
}

/// Takes a part and tracks for each entry.
pub(super) fn dwarf(
    db: &Database,
    unit: &elf::Unit,
    parts: &[Option<Arc<Part>>],
    tracks: &[ItemTracks],
) -> Result<Option<elf::Dwarf>, Vec<Diagnostic>> {
    let (mut functions, mut globals) = (Vec::new(), Vec::new());
    for ((entry, part), ItemTracks { tracks, lowered }) in db.entries().iter().zip(parts).zip(tracks) {
        match part.as_deref() {
            Some(Part::Function { code, target, .. }) => {
                // Every offset after text of an unknown size would be wrong.
                functions.push((
                    (entry, lowered),
                    tracks.clone().filter(|_| !code.has_unread_text()),
                    code,
                    target,
                ))
            }
            Some(Part::Global(Global::Data(header, _))) => {
                globals.push((&header.name, &db.text()[entry.outline.range]))
            }
            _ => {}
        }
    }
    let mut synthetic = None;
    if let (Language::Rtl, Some(path)) = (db.language(), &db.options().debug_path) {
        let functions = functions.iter_mut().filter_map(|&mut ((entry, lowered), ref mut tracks, ..)| {
            Some((entry, lowered.as_deref()?, tracks.as_mut()?))
        });
        synthetic = Some(synthesize(db, path, functions));
    }
    let metadata = match &synthetic {
        Some(text) => Metadata::new(text, &Language::Llvm.outline(text)),
        None => Metadata::new(db.text(), db.outline()),
    };
    let functions = functions.par_iter().map(|(_, tracks, code, target)| debug::dwarf::Function {
        tracks: tracks.as_deref(),
        transfers: sparc::transfers(code, target),
    });
    debug::dwarf::write(&metadata, unit, &functions.collect::<Vec<_>>(), &globals)
        .map_err(|error| vec![Diagnostic::placeless(format!("cannot write the debug information: {error}"))])
}

/// Gives the metadata that a file of RTL lacks, and makes its functions refer to that.
fn synthesize<'a>(
    db: &Database,
    path: &Path,
    functions: impl Iterator<Item = (&'a Entry, &'a Contents, &'a mut Arc<Tracks>)>,
) -> String {
    let (mut synthesis, lines) = (Synthesis::new(path), LineIndex::new(db.text()));
    for (entry, lowered, tracks) in functions {
        let (function, map) = (lowered.function(), &lowered.source_map);
        let position = |range: &TextRange| {
            let position = lines.line_col(entry.outline.range.start() + range.start());
            (position.line + 1, position.col + 1)
        };
        let results = &function.params[function.signature.results];
        let routine = Routine {
            name: lowered.header.name.bytes(),
            is_local: matches!(lowered.header.linkage, Linkage::Private | Linkage::Internal),
            result: results.first().filter(|_| results.len() == 1).map(|result| result.ty),
            origins: map.origins.iter().map(position).collect(),
        };
        let cells = map.values.iter().map(|value| NamedCell {
            name: entry.item.text(db)[value.name].as_bytes(),
            ty: function.cells.ty(value.cells.start),
            line: position(&value.name).0,
            parameter: function.param_cells().position(|cell| cell == value.cells.start),
        });
        synthesis.function(&routine, &cells.collect::<Vec<_>>(), &mut Arc::make_mut(tracks).marks);
    }
    synthesis.into_text()
}
