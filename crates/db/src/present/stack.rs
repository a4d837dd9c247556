//! The stack usage of a whole file. It needs only each function's code, so a cached function costs nothing more.

use debug::metadata::Metadata;
use line_index::LineIndex;
use report::stack::{self, Export, Unit, Usage};
use rtl::unit::{Global, Header, Linkage, SymbolKind};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::build;
use crate::database::Database;
use crate::diagnostic::Diagnostic;
use crate::input::Entry;
use crate::lowered::Part;

pub(super) fn stack_usage(db: &Database) -> Result<Usage, Vec<Diagnostic>> {
    Ok(Usage::new(stack::link(vec![stack_unit(db)?])))
}

pub(super) fn stack_unit(db: &Database) -> Result<Unit, Vec<Diagnostic>> {
    db.target()?;
    let parts = build::parts(db)?;

    let (mut functions, mut aliases) = (Vec::new(), FxHashMap::default());
    let mut headers = Vec::new();
    for part in parts.iter().flatten() {
        match &**part {
            Part::Function { header, bindings, code, target, .. } => {
                headers.push(header);
                functions.push((elf::Function { header, bindings, code }, target.features()));
            }
            Part::Global(Global::Alias { header, target, offset: 0 })
                if header.kind != SymbolKind::IndirectFunction =>
            {
                headers.push(header);
                aliases.insert(&header.name, target);
            }
            Part::Global(_) => {}
        }
    }
    let ids: FxHashMap<_, _> = functions.iter().map(|(each, _)| &each.header.name).zip(0..).collect();
    let find = |name: &_| {
        let chain = std::iter::successors(Some(name), |name| aliases.get(name).copied());
        chain.take(aliases.len() + 1).find_map(|name| ids.get(name).copied())
    };
    let is_weak = |header: &Header| header.linkage == Linkage::Weak;
    let weak: FxHashSet<_> =
        headers.iter().filter(|header| is_weak(header)).map(|header| &header.name).collect();
    let settled = |name: &_| find(name).filter(|_| !weak.contains(name));
    let frames = functions.iter().map(|&(each, features)| sparc::report::frame(each, features, settled));
    let exports = headers
        .iter()
        .filter(|header| matches!(header.linkage, Linkage::Global | Linkage::Weak))
        .filter_map(|header| {
            Some(Export {
                name: header.name.to_string(),
                function: find(&header.name)?,
                is_weak: is_weak(header),
            })
        });
    Ok(Unit { frames: frames.collect(), exports: exports.collect() })
}

pub(super) fn stack_usage_file(db: &Database, name: &str) -> Result<String, Vec<Diagnostic>> {
    let (usage, parts) = (stack_usage(db)?, build::parts(db)?);
    let (metadata, lines) = (Metadata::new(db.text(), db.outline()), LineIndex::new(db.text()));
    let in_source = |entry: &Entry| {
        let head = syntax::llvm::parse_shallow(&db.text()[entry.outline.range]);
        let node = *metadata.attachments(head.text().strip_suffix("{}")?).first()?;
        let (file, line) = (metadata.file_of(node)?, metadata.subprogram(node)?.line);
        Some(format!("{}:{line}:0", String::from_utf8_lossy(&file.name)))
    };
    let in_text = |entry: &Entry| {
        let place = lines.line_col(entry.head().start());
        format!("{name}:{}:{}", place.line + 1, place.col + 1)
    };
    let place = |entry: &Entry| in_source(entry).unwrap_or_else(|| in_text(entry));
    let is_function = |part: &Option<_>| matches!(Option::as_deref(part), Some(Part::Function { .. }));
    let emitted = db.entries().iter().zip(&parts).filter(|(_, part)| is_function(part));
    Ok(usage.as_gcc_writes(&emitted.map(|(entry, _)| place(entry)).collect::<Vec<_>>()))
}
