//! Compiles C or C++ with debug information, so that its code can be told in the source's terms.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use db::{Database, Diagnostic, Retention};
use driver::compile_commands::normal;
use driver::language::{Kind, Language};
use driver::scratch;
use driver::settings::Settings;
use ide::c::{Sections, Text};

use crate::cache;
use crate::clang::Notes;
use crate::diagnostics::as_text;
use crate::source::Source;

pub fn is_c(file: &Path, settings: &Settings) -> bool {
    settings.front_end.language.or(Language::of(file)).is_some_and(|language| language.kind == Kind::Source)
}

pub fn read(path: &Path) -> Option<String> {
    Some(as_text(&fs::read(path).ok()?))
}

/// `product` gets the file's text too. Warnings are left to an ordinary compile, and so are the words for an error.
pub fn compile<T: Send>(
    file: &Path,
    settings: &Settings,
    product: impl FnOnce(&mut Database, Text) -> Result<T, Vec<Diagnostic>> + Send,
) -> Result<T> {
    let text = read(file).with_context(|| format!("cannot read `{}`", file.display()))?;
    let mut traced = Settings { debug: true, no_warnings: true, ..settings.clone() };
    let options = &mut traced.front_end.options;
    let renames = |option: &str| {
        ["-g", "-fdebug-prefix-map", "-ffile-prefix-map"].iter().any(|it| option.starts_with(it))
    };
    options.retain(|option| !renames(&option.to_string_lossy()));
    let here = std::env::current_dir()?;
    options.push([OsString::from("-fdebug-compilation-dir="), here.clone().into()].into_iter().collect());

    // `#line` would hide where the code is, so clang then gets a copy.
    let (mut path, folder, named) = (file.to_owned(), scratch::folder()?, Sections::new(&text).named(&text));
    if named != text {
        options.splice(..0, ["-iquote".into(), here.join(file).with_file_name("").into()]);
        path = folder.path().join(file.file_name().unwrap_or_default());
        fs::write(&path, &*named)?;
    }
    let mut session = cache::session(Retention::OneShot);
    let source = Source::load_with_notes(&path, &traced, &mut session, &mut Notes::default());
    let text = Text::new(normal(&here.join(&path)), text);
    let compiled = source.and_then(|source| source.compile_quietly(&traced, |db| product(db, text)));
    let ordinary = || Source::load(file, settings)?.compile_quietly(settings, |db| db.object());
    compiled.map(|compiled| compiled.product).or_else(|failure| ordinary().and(Err(failure)))
}
