//! Properties of all features together, on the repository's own programs.

use std::fs;
use std::path::Path;

use syntax::{Language, Namespace, TextRange, TextSize};

use super::fixture::Fixture;
use super::resolve::Scope;
use super::*;

fn programs() -> Vec<Fixture> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testdata");
    let entries = ["run", "examples"].iter().flat_map(|folder| fs::read_dir(root.join(folder)).unwrap());
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let programs = paths.iter().filter_map(|path| {
        let language = match path.extension()?.to_str()? {
            "ll" => Language::Llvm,
            "rtl" => Language::Rtl,
            _ => return None,
        };
        Some(Fixture::new(language, &fs::read_to_string(path).unwrap()))
    });
    programs.collect()
}

#[test]
fn every_name_in_a_correct_program_is_defined() {
    for program in programs() {
        let file = program.file();
        for item in 0..file.items.len() {
            let occurrences = file.occurrences(item);
            for occurrence in &occurrences {
                let text = &file.text[occurrence.range];
                let is_defined = match occurrence.name.scope {
                    Scope::File(namespace) => file.find(namespace, &occurrence.name.key).is_some(),
                    Scope::Local(owner, _) if owner != item => file.definition_of(&occurrence.name).is_some(),
                    _ => occurrences
                        .iter()
                        .any(|each| each.role == Role::Definition && each.name == occurrence.name),
                };
                let needs_none = occurrence.kind == Kind::Register || text.starts_with("@llvm.");
                assert!(is_defined || needs_none, "{text}{}", file.detail(occurrence.range));
            }
        }
    }
}

#[test]
fn renaming_locals_and_types_leaves_the_object_the_same() {
    let mut random = fastrand::Rng::with_seed(1);
    for mut program in programs() {
        let (language, object) = (program.file().language, program.compile().unwrap());
        for round in 0..20 {
            let file = program.file();
            let mut occurrences: Vec<_> =
                (0..file.items.len()).flat_map(|item| file.occurrences(item)).collect();
            occurrences.retain(|each| {
                !each.range.is_empty()
                    && matches!(
                        each.kind,
                        Kind::Value | Kind::Parameter | Kind::Global(Namespace::Type | Namespace::Operator)
                    )
            });
            let Some(occurrence) = random.choice(occurrences) else { break };
            let edits = rename(file, occurrence.range.start(), &format!("renamed{round}")).unwrap();
            program = Fixture::new(language, &program.edited(&edits));
        }
        assert!(program.compile().unwrap() == object, "{}", program.text);
    }
}

#[test]
fn damaged_text_gives_well_formed_answers() {
    const PIECES: [&str; 20] = [
        "%", "@", "\"", "{", "}", "(", ")", "\n", "\r\n", ":", "=", "é", ";", "&&", "::", "!", "$", "\\",
        " ", "fn ",
    ];
    let (mut random, programs) = (fastrand::Rng::with_seed(2), programs());
    for _ in 0..300 {
        let program = random.choice(&programs).unwrap();
        let start = program.file().items[random.usize(..program.file().items.len())].range.start();
        let mut text: String = program.text[start.into()..].chars().take(random.usize(..600)).collect();
        let mut place = |text: &str| text.floor_char_boundary(random.usize(..=text.len()));
        let mut cursors = Vec::new();
        for _ in 0..4 {
            let (at, piece) = (place(&text), PIECES[place(&"-".repeat(PIECES.len() - 1))]);
            text.insert_str(at, piece);
            cursors.push(at + piece.len());
        }
        let damaged = Fixture::new(program.file().language, &text);
        let (file, text) = (damaged.file(), &damaged.text);

        let tokens = semantic_tokens(file, file.whole());
        assert!(tokens.is_sorted_by(|one, next| one.range.end() <= next.range.start()), "{text}");
        assert!(folds(file).iter().all(|fold| text[fold.range].contains(LINE_ENDS)), "{text}");
        assert!(
            document_symbols(file).iter().all(|each| each.range.contains_range(each.name_range)),
            "{text}"
        );
        fixes(file, file.whole()).into_iter().for_each(|fix| drop(damaged.edited(&[fix.edit])));
        for at in cursors.into_iter().map(|at| TextSize::new(text.floor_char_boundary(at) as u32)) {
            let typed = completions(file, at).range;
            assert!(
                typed.end() == at && TextRange::new(file.line_start(at), at).contains_range(typed),
                "{text}"
            );
            if let Ok(edits) = rename(file, at, "fresh") {
                assert!(damaged.edited(&edits).contains("fresh"), "{text}");
                assert!(
                    references(file, at).iter().any(|each| Some(each.range) == definition(file, at)),
                    "{text}"
                );
            }
        }
    }
}
