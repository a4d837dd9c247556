//! Gives something another name, and leaves the program's meaning as it was.

use rustc_hash::FxHashMap;
use syntax::{Language, Namespace, TextRange, TextSize, llvm, rtl};

use super::resolve::{Form, Key, Occurrence, QualifiedName, Scope};
use super::search::Target;
use super::{Edit, File, Kind, Role};

/// More are joined into one. Each comes back from the editor as a change of its own, and naming a numbered value
/// in a large function makes tens of thousands.
const MOST_EDITS: usize = 200;

/// The text to offer for editing, which leaves out a sigil; or why there is nothing to rename.
pub fn prepare_rename(file: File<'_>, at: TextSize) -> Result<TextRange, String> {
    let occurrence = renamable(file, at)?.occurrence;
    let sigil = TextSize::new(matches!(occurrence.form, Form::Sigil(_)).into());
    Ok(TextRange::new(occurrence.range.start() + sigil, occurrence.range.end()))
}

/// `typed` may have the sigil and quotes, or not. The edits are in order and do not overlap.
pub fn rename(file: File<'_>, at: TextSize, typed: &str) -> Result<Vec<Edit>, String> {
    let target = renamable(file, at)?;
    let old = target.occurrence.clone();
    let (key, spelling) = new_name(file.language, old.kind, typed)?;
    let new = QualifiedName { scope: old.name.scope, key };
    if new == old.name {
        return Ok(Vec::new());
    } else if target.definition_of(&new).is_some() {
        let scope = if matches!(new.scope, Scope::File(_)) { "file" } else { "function" };
        return Err(format!("`{spelling}` is already defined in this {scope}"));
    }

    let occurrences = target.search(file.whole());
    let numbers = renumbered(&old.name, &occurrences);
    let mut edits = Vec::new();
    for occurrence in &occurrences {
        if occurrence.name == old.name {
            edits.push(respell(file, occurrence, &spelling));
        } else if let Some(number) =
            numbers.get(&occurrence.name.key).filter(|_| occurrence.form != Form::Implied)
        {
            edits.push(respell(file, occurrence, &number.to_string()));
        }
    }
    edits.extend(keep_comdat(file, &old.name));
    edits.sort_by_key(|edit| edit.range.start());
    Ok(if edits.len() > MOST_EDITS { vec![joined(file, &edits)] } else { edits })
}

/// Without a sigil, quotes or escapes.
pub(super) fn symbol_name(language: Language, typed: &str) -> Result<String, String> {
    valid_text(new_name(language, Kind::Function, typed)?.0.into_bytes().into())
}

fn new_name(language: Language, kind: Kind, typed: &str) -> Result<(Key<'static>, String), String> {
    match language {
        Language::Llvm => llvm_name(kind, typed.trim()),
        Language::Rtl => rtl_name(kind, typed.trim()),
    }
}

fn joined(file: File<'_>, edits: &[Edit]) -> Edit {
    let mut whole = Edit::insert(edits[0].range.start(), "");
    for edit in edits {
        whole.text.extend([&file.text[TextRange::new(whole.range.end(), edit.range.start())], &edit.text]);
        whole.range = whole.range.cover(edit.range);
    }
    whole
}

fn renamable(file: File<'_>, at: TextSize) -> Result<Target<'_>, String> {
    let target = Target::at(file, at).filter(|target| target.occurrence.form != Form::Implied);
    let target = target.ok_or("there is no name here to rename")?;
    let occurrence = &target.occurrence;
    let text = &file.text[occurrence.range];
    let is_fixed = match (&occurrence.name.key, occurrence.kind) {
        (_, Kind::Register) | (Key::Text(_), Kind::Global(Namespace::Metadata)) => true,
        (Key::Text(name), Kind::Function | Kind::Global(Namespace::Symbol)) => {
            text.starts_with('@') && name.starts_with(b"llvm.")
        }
        _ => false,
    };
    if is_fixed {
        return Err(format!("`{text}` has a fixed meaning, so it cannot be renamed"));
    }
    target.definition_of(&occurrence.name).ok_or_else(|| format!("`{text}` is not defined"))?;
    Ok(target)
}

/// The new name, and how it is written after its sigil.
fn llvm_name(kind: Kind, typed: &str) -> Result<(Key<'static>, String), String> {
    let sigil = match kind {
        Kind::Function | Kind::Global(Namespace::Symbol) => '@',
        Kind::Global(Namespace::Comdat) => '$',
        Kind::Global(Namespace::AttributeGroup) => '#',
        Kind::Global(Namespace::Metadata) => '!',
        _ => '%',
    };
    let typed = typed.strip_prefix(sigil).unwrap_or(typed);
    let is_number = !typed.is_empty() && typed.bytes().all(|byte| byte.is_ascii_digit());
    if matches!(kind, Kind::Global(Namespace::AttributeGroup | Namespace::Metadata)) {
        let number = typed.parse::<u32>().map_err(|_| format!("only a number can follow `{sigil}`"))?;
        return Ok((Key::Number(number), number.to_string()));
    } else if is_number {
        return Err(format!("numbers are given by position; write `\"{typed}\"` for a name made of digits"));
    }
    let name = valid_text(llvm::unescape(typed).into_owned())?;
    if sigil == '@' && name.starts_with("llvm.") {
        return Err("names that start with `llvm.` are kept for intrinsics".into());
    }
    let spelling = llvm::spell(&name);
    Ok((Key::Text(name.into_bytes().into()), spelling))
}

fn rtl_name(kind: Kind, typed: &str) -> Result<(Key<'static>, String), String> {
    let is_quoted = typed.len() > 1 && typed.starts_with('"') && typed.ends_with('"');
    let name = valid_text(if is_quoted { rtl::key(typed).into_owned() } else { typed.into() })?;
    if !matches!(kind, Kind::Function | Kind::Global(Namespace::Symbol)) {
        let stem = name.split('.').next().unwrap_or_default();
        if !rtl::is_word(&name) {
            return Err(
                "this name can hold only letters, digits, `_`, `.` and `$`, and no digit first".into()
            );
        } else if rtl::RESERVED.contains(&&*name) || matches!(stem, "mem" | "undefined") {
            return Err(format!("`{name}` is a keyword"));
        } else if kind == Kind::Global(Namespace::Operator) && lower::rtl_text::is_built_in(&name) {
            return Err(format!("`{name}` is a built-in operator"));
        }
    }
    let spelling = rtl::spell(&name);
    Ok((Key::Text(name.into_bytes().into()), spelling))
}

fn valid_text(bytes: Vec<u8>) -> Result<String, String> {
    if bytes.is_empty() || bytes.contains(&0) {
        return Err("a name can neither be empty nor hold a zero byte".into());
    }
    String::from_utf8(bytes).map_err(|_| "the new name must be UTF-8".into())
}

/// When a numbered local gets a name, the later ones move down: an implied number would do so anyway, and older
/// versions of LLVM allow no gaps.
fn renumbered<'a>(old: &QualifiedName<'_>, scope: &[Occurrence<'a>]) -> FxHashMap<Key<'a>, u32> {
    let mut numbers = FxHashMap::default();
    let (Scope::Local(..), Key::Number(freed)) = (old.scope, &old.key) else { return numbers };
    let mut next = 0;
    for definition in scope.iter().filter(|occurrence| occurrence.role == Role::Definition) {
        match definition.name.key {
            Key::Number(number) if number < *freed => next = next.max(number + 1),
            Key::Number(number) if number > *freed => {
                numbers.insert(Key::Number(number), next);
                next += 1;
            }
            _ => {}
        }
    }
    numbers
}

pub(super) fn respell(file: File<'_>, occurrence: &Occurrence<'_>, name: &str) -> Edit {
    let text = match (occurrence.form, occurrence.kind) {
        (Form::Sigil(sigil), _) => format!("{sigil}{name}"),
        (Form::Bare, _) => name.into(),
        (Form::Implied, Kind::Global(Namespace::Comdat)) => format!("comdat(${name})"),
        (Form::Implied, Kind::Parameter) => format!(" %{name}"),
        (Form::Implied, Kind::Label) => {
            let start = file.line_start(occurrence.range.start());
            if file.text[TextRange::new(start, occurrence.range.start())].trim().is_empty() {
                return Edit::insert(start, format!("{name}:{}", file.line_ending()));
            }
            format!("{name}: ")
        }
        (Form::Implied, _) => format!("%{name} = "),
    };
    Edit { range: occurrence.range, text }
}

/// A bare `comdat` means the one with the symbol's name, so it must now spell the old name out.
fn keep_comdat(file: File<'_>, symbol: &QualifiedName<'_>) -> Option<Edit> {
    let item = file
        .find(Namespace::Symbol, &symbol.key)
        .filter(|_| symbol.scope == Scope::File(Namespace::Symbol))?;
    let is_bare = |occurrence: &Occurrence<'_>| {
        (occurrence.kind, occurrence.form) == (Kind::Global(Namespace::Comdat), Form::Implied)
    };
    let comdat = file.occurrences(item).into_iter().find(is_bare)?;
    Some(respell(file, &comdat, &file.text[file.items[item].name][1..]))
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;
    use crate::navigation::fixture::Fixture;

    fn check(fixture: Fixture, name: &str, expected: Expect) {
        expected.assert_eq(&fixture.edited(&rename(fixture.file(), fixture.cursor, name).unwrap()));
    }

    const NUMBERED: &str = "
define i32 @f(i32, i32 %1) {
  add i32 %0, %1
  br label %4
4:  ; preds = %2
  %5 = phi i32 [ %3, %2 ]
  ret i32 %5
}";

    #[test]
    fn later_numbers_move_down_and_implied_names_are_written_out() {
        check(
            Fixture::llvm(&NUMBERED.replace("%0", "%‸0")),
            "first",
            expect![[r#"
            define i32 @f(i32 %first, i32 %0) {
              add i32 %first, %0
              br label %3
            3:  ; preds = %1
              %4 = phi i32 [ %2, %1 ]
              ret i32 %4
            }"#]],
        );
        check(
            Fixture::llvm(&NUMBERED.replace("%2 ]", "%‸2 ]")),
            "entry",
            expect![[r#"
            define i32 @f(i32, i32 %1) {
            entry:
              add i32 %0, %1
              br label %3
            3:  ; preds = %entry
              %4 = phi i32 [ %2, %entry ]
              ret i32 %4
            }"#]],
        );
        check(
            Fixture::llvm(&NUMBERED.replace("%3", "%‸3")),
            "%sum",
            expect![[r#"
            define i32 @f(i32, i32 %1) {
              %sum = add i32 %0, %1
              br label %3
            3:  ; preds = %2
              %4 = phi i32 [ %sum, %2 ]
              ret i32 %4
            }"#]],
        );
        check(
            Fixture::llvm(&NUMBERED.replace("4:", "‸4:")),
            "the end",
            expect![[r#"
            define i32 @f(i32, i32 %1) {
              add i32 %0, %1
              br label %"the end"
            "the end":  ; preds = %2
              %4 = phi i32 [ %3, %2 ]
              ret i32 %4
            }"#]],
        );
    }

    #[test]
    fn an_implied_comdat_stays_the_same_one() {
        let text = "$f = comdat any\ndefine void @f() comdat { ret void }";
        check(
            Fixture::llvm(&text.replace("@f", "@‸f")),
            "a\"é",
            expect![[r#"
            $f = comdat any
            define void @"a\22é"() comdat($f) { ret void }"#]],
        );
        check(
            Fixture::llvm(&text.replace("$f", "$‸f")),
            "g",
            expect![[r#"
            $g = comdat any
            define void @f() comdat($g) { ret void }"#]],
        );
    }

    #[test]
    fn rtl_renames_named_arguments_and_quotes_symbols() {
        let text = "fn f(x: i64) -> i64 { return x }\nfn g(x: i64) { call f(x: x) }";
        check(
            Fixture::rtl(&text.replace("return x", "return ‸x")),
            "count",
            expect![[r#"
            fn f(count: i64) -> i64 { return count }
            fn g(x: i64) { call f(count: x) }"#]],
        );
        check(
            Fixture::rtl(&text.replace("call f", "call ‸f")),
            "operator\"+",
            expect![[r#"
            fn "operator\"+"(x: i64) -> i64 { return x }
            fn g(x: i64) { call "operator\"+"(x: x) }"#]],
        );
    }

    #[test]
    fn many_edits_become_one() {
        let fixture = Fixture::llvm(&format!("@‸a = global [] [{}]", "ptr @a, ".repeat(MOST_EDITS)));
        let edits = rename(fixture.file(), fixture.cursor, "other").unwrap();
        assert_eq!((edits.len(), fixture.edited(&edits)), (1, fixture.text.replace("@a", "@other")));
    }

    #[test]
    fn the_sigil_is_not_offered_for_editing() {
        let fixture = Fixture::llvm("@co‸unt = global i8 0");
        assert_eq!(&fixture.text[prepare_rename(fixture.file(), fixture.cursor).unwrap()], "count");
    }

    #[test]
    fn refusals() {
        let function = "define void @f(i8 %‸x) {\nnext:\n  ret void\n}";
        let cell = "fn f(‸x: i64, y: i64) {}";
        let cases = [
            (Fixture::llvm(function), "next"),
            (Fixture::llvm(function), "7"),
            (Fixture::llvm(function), "%"),
            (Fixture::llvm("@‸a = global i8 0\ndeclare void @b()"), "\"b\""),
            (Fixture::llvm("@‸a = global i8 0"), "llvm.used"),
            (Fixture::llvm("@a = global ptr @‸b"), "c"),
            (Fixture::llvm("@a = glo‸bal i8 0"), "c"),
            (Fixture::llvm("declare void @‸llvm.trap()"), "stop"),
            (Fixture::llvm("!‸0 = !{}"), "name"),
            (Fixture::rtl(cell), "y"),
            (Fixture::rtl(cell), "while"),
            (Fixture::rtl(cell), "mem.x"),
            (Fixture::rtl(cell), "a b"),
            (Fixture::rtl("fn f() { %‸g7 := 0 }"), "x"),
            (Fixture::rtl("operator ‸twice(x: i64) -> i64 = x + x"), "add"),
        ];
        let refusals = cases.map(|(fixture, name)| rename(fixture.file(), fixture.cursor, name).unwrap_err());
        expect![[r#"
            `next` is already defined in this function
            numbers are given by position; write `"7"` for a name made of digits
            a name can neither be empty nor hold a zero byte
            `b` is already defined in this file
            names that start with `llvm.` are kept for intrinsics
            `@b` is not defined
            there is no name here to rename
            `@llvm.trap` has a fixed meaning, so it cannot be renamed
            only a number can follow `!`
            `y` is already defined in this function
            `while` is a keyword
            `mem.x` is a keyword
            this name can hold only letters, digits, `_`, `.` and `$`, and no digit first
            `%g7` has a fixed meaning, so it cannot be renamed
            `add` is a built-in operator"#]]
        .assert_eq(&refusals.join("\n"));
    }
}
