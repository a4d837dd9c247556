//! Debug information goes in last, as symbols do. No query reads the module's metadata, so an edit to that compiles
//! no function, and every build describes the file as it is now.

use std::path::Path;
use std::sync::Arc;

use ::rtl::Origin;
use ::rtl::unit::Global;
use debug::metadata::Metadata;
use debug::source::{Routine, Scope, Variable};
use debug::synthetic::Synthesis;
use debug::{Marks, Tracks};
use line_index::LineIndex;
use rayon::prelude::*;
use syntax::{ItemKind, Namespace, TextRange};

use crate::Language;
use crate::database::Database;
use crate::diagnostic::Diagnostic;
use crate::input::{Db, Entry, Item, Space};
use crate::lowered::{Contents, Faults, Part};
use crate::module::known_target;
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
    let ([name, directory], lines) = (split(path), LineIndex::new(db.text()));
    let mut synthesis = Synthesis::new(name, directory);
    for (entry, lowered, tracks) in functions {
        let marks = &mut Arc::make_mut(tracks).marks;
        if marks.subprogram.is_none() {
            *marks = own_marks(db, entry, lowered, &lines, path);
        }
        synthesis.add(marks);
    }
    synthesis.into_text()
}

/// A file's name and its directory.
pub(crate) fn split(path: &Path) -> [&[u8]; 2] {
    [path.file_name(), path.parent().map(Path::as_os_str)]
        .map(|part| part.unwrap_or_default().as_encoded_bytes())
}

/// The lines are those of the RTL, and each named cell is a variable.
fn own_marks(db: &Database, entry: &Entry, lowered: &Contents, lines: &LineIndex, path: &Path) -> Marks {
    let (function, header, map, [file, directory]) =
        (lowered.function(), &lowered.header, &lowered.source_map, split(path));
    let position = |range: TextRange| {
        let position = lines.line_col(entry.outline.range.start() + range.start());
        (position.line + 1, position.col + 1)
    };
    let routine = Routine {
        name: header.name.bytes(),
        header,
        function,
        line: position(map.origins[Origin::HEADER]).0,
    };
    let scope = Scope::function(&routine, file, directory);
    let locations = map.origins.iter_enumerated().map(|(origin, &range)| {
        let (line, column) = position(range);
        (origin != Origin::HEADER).then(|| scope.location(line, column))
    });
    // The parameters' cells are the first.
    let is_param = |&position: &usize| position < function.signature.params.len();
    let records = map.values.iter().filter(|value| !value.name.is_empty()).filter_map(|value| {
        let variable = Variable {
            name: entry.item.text(db)[value.name].as_bytes(),
            cell: value.cells.start,
            line: position(value.name).0,
            parameter: Some(value.cells.start.index()).filter(is_param),
            stored: None,
            shown_as: None,
        };
        scope.variable(&variable, function, known_target(db).platform.word()).ok()
    });
    Marks { locations: locations.collect(), records: records.collect(), ..scope.marks() }
}
