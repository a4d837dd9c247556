//! Follows a symbol into the other open files, as a linker would.
//!
//! Each function takes all the files, and the position of the one that has the cursor. Its results name files so too.

use syntax::{ItemKind, Language, Namespace, TextRange, TextSize, llvm, rtl};

use super::resolve::{Key, Scope};
use super::search::Target;
use super::{Edit, File, Reference};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Linkage {
    Local,
    Declared,
    Weak,
    Strong,
}

/// An item that gives a file the symbol.
#[derive(Clone, Copy)]
struct Namesake {
    file: usize,
    name: TextRange,
    linkage: Linkage,
}

/// A declaration leads on to the definitions, if any is open.
pub fn definitions(files: &[File<'_>], own: usize, at: TextSize) -> Vec<(usize, TextRange)> {
    let defining = namesakes(files, own, at).into_iter().filter(|each| each.linkage != Linkage::Declared);
    let mut found: Vec<_> = defining.map(|each| (each.file, each.name)).collect();
    if found.first().is_none_or(|&(file, _)| file == own) {
        found = Vec::from_iter(super::definition(files[own], at).map(|range| (own, range)));
    }
    found
}

pub fn references(files: &[File<'_>], own: usize, at: TextSize) -> Vec<(usize, Reference)> {
    let others = namesakes(files, own, at).into_iter().skip(1).map(|each| (each.file, each.name.start()));
    let places = [(own, at)].into_iter().chain(others);
    places
        .flat_map(|(file, at)| super::references(files[file], at).into_iter().map(move |it| (file, it)))
        .collect()
}

pub fn rename(
    files: &[File<'_>],
    own: usize,
    at: TextSize,
    typed: &str,
) -> Result<Vec<(usize, Vec<Edit>)>, String> {
    let mut edits = vec![(own, super::rename(files[own], at, typed)?)];
    let namesakes = namesakes(files, own, at);
    if namesakes.iter().filter(|each| each.linkage == Linkage::Strong).count() > 1 {
        return Err("several open files define this symbol; close those of other programs".into());
    }
    for other in namesakes.iter().skip(1) {
        let name = super::rename::symbol_name(files[own].language, typed)?;
        let typed =
            if files[other.file].language == Language::Llvm { llvm::spell(&name) } else { rtl::spell(&name) };
        let renamed = super::rename(files[other.file], other.name.start(), &typed);
        edits.push((other.file, renamed.map_err(|fault| format!("in another open file, {fault}"))?));
    }
    Ok(edits)
}

/// The file's own comes first. There is none unless the cursor is on a symbol that other files can see.
fn namesakes(files: &[File<'_>], own: usize, at: TextSize) -> Vec<Namesake> {
    let name = Target::at(files[own], at).map(|target| target.occurrence.name);
    let name = name.filter(|name| name.scope == Scope::File(Namespace::Symbol));
    let Some(key @ Key::Text(_)) = name.map(|name| name.key) else { return Vec::new() };
    let find = |file: usize| {
        let item = files[file].items[files[file].find(Namespace::Symbol, &key)?];
        let linkage = Some(linkage(files[file], &item)).filter(|&linkage| linkage != Linkage::Local)?;
        Some(Namesake { file, name: item.name, linkage })
    };
    let Some(first) = find(own) else { return Vec::new() };
    // Two files that both define it, as they may `main`, belong to different programs.
    let is_rival = |other: &Namesake| first.linkage == Linkage::Strong && other.linkage == Linkage::Strong;
    let others =
        (0..files.len()).filter(|&file| file != own).filter_map(find).filter(|other| !is_rival(other));
    [first].into_iter().chain(others).collect()
}

fn linkage(file: File<'_>, item: &syntax::Item) -> Linkage {
    let (before, after) = (TextRange::new(item.range.start(), item.name.start()), item.name.end());
    if file.language == Language::Rtl {
        let has = |wanted: &str| file.text[before].split_whitespace().any(|word| word == wanted);
        return match () {
            () if has("extern") => Linkage::Declared,
            () if has("weak") || has("common") => Linkage::Weak,
            () if has("export") => Linkage::Strong,
            () => Linkage::Local,
        };
    }
    // It follows `define`, or a variable's `=`.
    let head = if item.kind == ItemKind::Variable { TextRange::new(after, item.range.end()) } else { before };
    let mut words = llvm::tokens(&file.text[head]);
    match words.nth(1).map_or("", |token| token.text(&file.text[head])) {
        _ if item.kind == ItemKind::Declaration => Linkage::Declared,
        "private" | "internal" | "appending" => Linkage::Local,
        "external" | "extern_weak" | "available_externally" if item.kind == ItemKind::Variable => {
            Linkage::Declared
        }
        "weak" | "weak_odr" | "linkonce" | "linkonce_odr" | "common" => Linkage::Weak,
        _ => Linkage::Strong,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::navigation::fixture::Fixture;

    fn program() -> [Fixture; 4] {
        [
            Fixture::llvm(
                "declare i64 @area(i64)\ndefine i64 @main() { %a = call i64 @‸area(i64 1) ret i64 %a }",
            ),
            Fixture::rtl("export fn ‸area(side: i64) -> i64 { return side }\nfn taken() { return }"),
            Fixture::llvm("define internal void @‸area() { ret void }"),
            Fixture::llvm("define i64 @‸main() { ret i64 0 }"),
        ]
    }

    #[test]
    fn a_symbol_is_followed_between_languages_but_not_to_a_local_or_a_rival() {
        let program = program();
        let files: Vec<_> = program.iter().map(Fixture::file).collect();
        let defining = |own: usize| {
            definitions(&files, own, program[own].cursor).iter().map(|it| it.0).collect::<Vec<_>>()
        };
        let using = |own: usize| {
            references(&files, own, program[own].cursor).iter().map(|it| it.0).collect::<Vec<_>>()
        };
        assert_eq!([0, 1, 2, 3].map(defining), [[1], [1], [2], [3]]);
        assert_eq!([0, 1, 2, 3].map(using), [vec![0, 0, 1], vec![1, 0, 0], vec![2], vec![3]]);
    }

    #[test]
    fn a_rename_reaches_each_file_or_none() {
        let (program, rival) = (program(), Fixture::rtl("export fn area() { return }"));
        let mut files: Vec<_> = program.iter().map(Fixture::file).collect();
        let edits = rename(&files, 0, program[0].cursor, "@\"new area\"").unwrap();
        let texts: Vec<_> = edits.iter().map(|(file, edits)| program[*file].edited(edits)).collect();
        let expected = [
            program[0].text.replace("@area", "@\"new area\""),
            program[1].text.replace("area", "\"new area\""),
        ];
        assert_eq!(texts, expected);
        assert!(
            rename(&files, 0, program[0].cursor, "taken").unwrap_err().starts_with("in another open file")
        );
        files.push(rival.file());
        assert!(rename(&files, 0, program[0].cursor, "new").unwrap_err().starts_with("several open files"));
    }
}
