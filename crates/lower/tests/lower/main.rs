//! Lowers small files, and compares their RTL or their diagnostics with what is written here.

mod diagnostics;
mod file;
mod functions;
mod globals;
mod growth;
mod hints;
mod marks;
mod properties;

use expect_test::Expect;
use resparc_lower::{Diagnostic, LoweredFunction, Module};
use rtl::print::{self, Names};
use syntax::TextRange;
use syntax::llvm::{ItemKind, parse};

use self::file::File;

fn check(ir: &str, expected: Expect) {
    expected.assert_eq(&lower(ir));
}

/// Each item's verified RTL, or else its diagnostics.
fn lower(ir: &str) -> String {
    let file = File::new(ir);
    let lower_item = |kind, text| match kind {
        ItemKind::Function => show_function(&resparc_lower::function(&parse(text), &file), text, &file),
        _ => match resparc_lower::global(kind, text, &file) {
            Ok(global) => {
                global.as_ref().map(|global| print::global(global, Default::default())).unwrap_or_default()
            }
            Err(fault) => show_fault(&fault, text),
        },
    };
    file.items.iter().map(|item| lower_item(item.kind, &ir[item.range])).collect()
}

fn show_function(lowered: &LoweredFunction, text: &str, file: &File) -> String {
    let Some(definition) = &lowered.definition else {
        assert!(!lowered.diagnostics.is_empty());
        return lowered.diagnostics.iter().map(|fault| show_fault(fault, text)).collect();
    };
    if let Err(problem) = rtl::verify(&definition.function, file.platform()) {
        panic!("{}in\n{text}", show_fault(&lowered.source_map.locate(&problem, text), text));
    }
    let name = |range: TextRange| (!range.is_empty()).then(|| text[range].trim_matches(['%', ':']));
    let values = lowered.source_map.values.iter().filter(|value| !value.cells.is_empty());
    let labels = lowered.source_map.labels.iter_enumerated();
    let names = Names {
        header: Some(&definition.header),
        bindings: Some(&definition.bindings),
        cells: values.filter_map(|value| Some((value.cells.start, name(value.name)?))).collect(),
        blocks: labels.filter_map(|(block, label)| Some((block, name(label.name)?))).collect(),
        ..Names::default()
    };
    let mut function = definition.function.clone();
    rtl::share_slots(&mut function);
    print::function(&function, &names)
}

/// Marks the range within its line, as in `add i32 «%x», 1`.
fn show_fault(fault: &Diagnostic, text: &str) -> String {
    let marked = |range: TextRange| {
        let before = text[..range.start().into()].rsplit('\n').next().unwrap_or_default().trim_start();
        let after = text[range.end().into()..].lines().next().unwrap_or_default();
        format!("{before}«{}»{after}", &text[range])
    };
    let related = fault.related.map(|(range, note)| format!("    {} ({note})\n", marked(range)));
    format!("{}\n    {}\n{}", fault.message, marked(fault.range), related.unwrap_or_default())
}
