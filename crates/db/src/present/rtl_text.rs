//! Items as `.rtl` text that compiles to the same program.

use lower::ModuleFlags;
use rtl::print::{Declared, Names};
use rtl::unit::{Global, Header, Reference, SymbolKind};
use rtl::{Function, Op, Os, SymbolFacts};
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::{ItemKind, TextRange};

use crate::input::{Db, Item};
use crate::lowered::{Lowered, Part};
use crate::module::{
    Module, code_model, known_target, module_flags, symbol_item, triple_item, written_facts,
};
use crate::{options, queries, report};

/// The `target` item, unless the file leaves everything to the defaults.
pub(crate) fn target(db: &dyn Db) -> Option<String> {
    let (platform, flags) = (known_target(db).platform, module_flags(db));
    if triple_item(db).is_none() && platform == options::DEFAULT_PLATFORM && flags == ModuleFlags::default() {
        return None;
    }
    let architecture = if platform.word_bits == 64 { "sparc64" } else { "sparc" };
    let system = match platform.os {
        Os::Linux => "linux",
        Os::FreeBsd => "freebsd",
        Os::NetBsd => "netbsd",
        Os::OpenBsd => "openbsd",
        Os::Rtems => "rtems",
        Os::None => "none",
    };
    let relocation = if flags.pie {
        " @pie"
    } else if flags.pic {
        " @pic"
    } else {
        ""
    };
    let model = flags.code_model.map_or("", |number| match code_model(number) {
        crate::CodeModel::Small => " @code_model(small)",
        crate::CodeModel::Medium => " @code_model(medium)",
        crate::CodeModel::Large => " @code_model(large)",
    });
    Some(format!("target \"{architecture}-unknown-{system}\"{relocation}{model}\n"))
}

pub(crate) fn global(db: &dyn Db, item: Item, global: &Global) -> String {
    let stated = match global {
        Global::Declaration(header) => stated(db, item, header, false),
        Global::Data(header, _) | Global::Alias { header, .. } => stated(db, item, header, true),
        _ => SymbolFacts::default(),
    };
    rtl::print::global(global, stated)
}

pub(crate) fn function(db: &dyn Db, item: Item, lowered: &Lowered) -> Vec<(String, Option<rtl::Origin>)> {
    rtl::print::lines(as_written(lowered), &names(db, item, lowered))
}

/// The form that is closest to the source.
pub(crate) fn as_written<'a>(lowered: &'a Lowered) -> &'a Function {
    lowered.source_map.cell_form.as_deref().unwrap_or_else(|| lowered.function())
}

pub(crate) fn names<'a>(db: &'a dyn Db, item: Item, lowered: &'a Lowered) -> Names<'a> {
    let declared = lowered.bindings.symbols.iter().map(|reference| match reference {
        Reference::Symbol(name) => {
            symbol_item(db, name).map_or(Declared::Open, |item| declared(db, item).clone())
        }
        Reference::Label { .. } => Declared::Other,
    });
    Names {
        stated: stated(db, item, &lowered.header, true),
        declared: declared.collect(),
        word: Some(known_target(db).platform.word()),
        ..own_names(lowered, item.text(db))
    }
}

/// Declarations for what lowering brought in itself, such as library routines.
pub(crate) fn undeclared(db: &dyn Db, lowered: &Lowered) -> Vec<String> {
    let function = lowered.function();
    let calls = function.blocks.indices().flat_map(|block| function.instructions(block));
    let calls = calls.filter(|&value| function[value].op.call().is_some());
    let callees: FxHashSet<Op> = calls.map(|call| function[function.operand(call, 0)].op).collect();
    let lines = lowered.bindings.symbols.iter_enumerated().filter_map(|(symbol, reference)| {
        let Reference::Symbol(name) = reference else { return None };
        let is_called = callees.contains(&Op::Symbol(symbol, 0));
        symbol_item(db, name)
            .is_none()
            .then(|| format!("extern {} {name}", if is_called { "fn" } else { "data" }))
    });
    lines.collect()
}

/// The facts about a symbol that its header does not imply.
fn stated(db: &dyn Db, item: Item, header: &Header, is_defined: bool) -> SymbolFacts {
    let (facts, is_shared) = (written_facts(db, item), Module::of(db).is_shared());
    SymbolFacts {
        local: facts.local && !lower::rtl_text::implies_local(header, is_defined, is_shared),
        ..facts
    }
}

/// Small, so that it stays when the callee's RTL is dropped.
#[salsa::tracked]
fn declared(db: &dyn Db, item: Item) -> Declared {
    if item.kind(db) == ItemKind::Function {
        let Ok(lowered) = queries::lowered(db, item) else { return Declared::Open };
        return Declared::function(lowered.function(), lowered.function.signature);
    }
    match queries::compile(db, item).ok().flatten().as_deref() {
        Some(Part::Global(Global::Declaration(header) | Global::Alias { header, .. }))
            if matches!(header.kind, SymbolKind::Function | SymbolKind::IndirectFunction) =>
        {
            Declared::Open
        }
        _ => Declared::Other,
    }
}

/// Those that the source gives to cells and blocks.
pub(crate) fn own_names<'a>(lowered: &'a Lowered, text: &'a str) -> Names<'a> {
    let bare = |name: TextRange| text[name].trim_matches(['%', ':', '"']);
    let mut names =
        Names { header: Some(&lowered.header), bindings: Some(&lowered.bindings), ..Names::default() };
    // The pieces of a promoted object take the name of its address.
    let pieces: FxHashMap<_, _> =
        lowered.history.promoted.iter().map(|it| (it.address, &it.pieces)).collect();
    for value in &lowered.source_map.values {
        let name = bare(value.name);
        match pieces.get(&value.cells.start).filter(|_| !value.cells.is_empty()) {
            Some(pieces) => names.cells.extend(pieces.iter().map(|&(_, cell)| (cell, name))),
            None => names.cells.extend(report::cells(&value.cells).map(|cell| (cell, name))),
        }
    }
    names
        .blocks
        .extend(lowered.source_map.labels.iter_enumerated().map(|(block, label)| (block, bare(label.name))));
    names
}
