//! What a unit's pieces of assembly share, found without assembling them.

use std::collections::BTreeMap;

use rtl::AsmContext;

use super::blocks::{take_block, text_of};
use super::cursor::is_in_word;
use super::{Cursor, lower_case, source};

/// A text without any of these shares nothing.
pub const MARKS: [&str; 3] = [".macro", ".incbin", ".include"];

/// `read` gives a file's contents. Every string may be a file's name, since a macro may pass it on.
pub fn context(mut texts: Vec<String>, read: impl Fn(&[u8]) -> Option<Vec<u8>>) -> AsmContext {
    let (mut macros, mut files) = (BTreeMap::<String, Vec<String>>::new(), BTreeMap::new());
    let names_files = texts.iter().any(|text| mentions_files(text));
    while let Some(text) = texts.pop() {
        let Ok((clean, _)) = source::without_comments(&text) else { continue };
        let (statements, mut own) = (source::statements(Cursor::new(&clean)), BTreeMap::new());
        for &(mut line) in statements.iter().filter(|_| names_files) {
            let is_text = line.word().eq_ignore_ascii_case(".include");
            for name in super::macros::arguments(&mut line).into_iter().filter_map(|mut it| it.string().ok())
            {
                if !files.contains_key(&name)
                    && let Some(contents) = read(&name)
                {
                    texts.extend(is_text.then(|| String::from_utf8_lossy(&contents).into()));
                    files.insert(name, contents);
                }
            }
        }
        let mut rest = &statements[..];
        while let Some(&(mut line)) = rest.split_off_first() {
            let head = line.rest();
            match (&*lower_case(line.word()), lower_case(line.word()).into_owned()) {
                (".macro", name) if let Ok(body) = take_block("macro", 0, &mut rest) => {
                    own.entry(name)
                        .or_insert_with(Vec::new)
                        .push(format!("{head}\n{}.endm\n", text_of(body)));
                }
                (".purgem", name) => _ = own.remove(&name),
                _ => {}
            }
        }
        own.into_iter().for_each(|(name, definitions)| macros.entry(name).or_default().extend(definitions));
    }
    // Which of several holds would depend on the order of the texts, or on a condition.
    macros.retain(|_, definitions| definitions.iter().all(|each| *each == definitions[0]));
    let macros = macros.into_iter().map(|(name, mut definitions)| (name, definitions.swap_remove(0)));
    AsmContext { macros: macros.collect(), files: files.into_iter().collect() }
}

/// As much of the unit's as one statement may need.
pub fn needed(all: &AsmContext, template: &str) -> Option<Box<AsmContext>> {
    let is_macro = |word: &str| all.macros.iter().any(|(name, _)| word.eq_ignore_ascii_case(name));
    let invokes = template.split(|character| !is_in_word(character)).any(is_macro);
    let includes =
        mentions_files(template) || invokes && all.macros.iter().any(|(_, text)| mentions_files(text));
    let files = if includes { all.files.clone() } else { Vec::new() };
    (invokes || includes).then(|| Box::new(AsmContext { macros: all.macros.clone(), files }))
}

fn mentions_files(text: &str) -> bool {
    MARKS[1..].iter().any(|mark| text.contains(mark))
}
