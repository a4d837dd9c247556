//! Fixes that only LLVM IR has.

use syntax::llvm::{self, Cursor, SyntaxKind as K, SyntaxNode};
use syntax::{Namespace, TextRange, TextSize, view};

use super::{Edit, File, Fix, Kind, LINE_ENDS, MOST_NAMES, declare};
use crate::navigation::resolve::{Key, Occurrence, Scope};

/// Adds what an unknown name needs.
pub(super) fn define_missing(
    file: File<'_>,
    item: usize,
    tree: &view::Item<'_>,
    unknown: &Occurrence<'_>,
) -> Option<Fix> {
    let (name, whole) = (&file.text[unknown.range], tree.range());
    let declaration = match unknown.kind {
        _ if name.starts_with("@llvm.") || matches!(unknown.name.key, Key::Number(_)) => return None,
        Kind::Function | Kind::Global(Namespace::Symbol) => {
            let mut instructions = tree.blocks().into_iter().flat_map(|block| block.instructions);
            let user = instructions.find(|each| each.range.contains_range(unknown.range));
            // Operands have no nodes, so they are read as lowering reads them.
            let tokens = llvm::parse(user.as_ref().map_or("", |user| &file.text[user.range]));
            let mut operands = tokens.header();
            operands.eat_pair(K::LocalName, K::Equals);
            match user {
                Some(_) if unknown.kind == Kind::Function => prototype(operands, name)?,
                Some(user) if matches!(user.opcode(), Some(K::Load | K::Store)) => {
                    format!("{name} = external global {}", next_type(&mut operands).unwrap_or("i8"))
                }
                _ => format!("{name} = external global i8"),
            }
        }
        Kind::Global(Namespace::Comdat) if name.starts_with('$') => format!("{name} = comdat any"),
        Kind::Label if matches!(unknown.name.scope, Scope::Local(owner, _) if owner == item) => {
            let end = whole.start() + TextSize::of(file.text[whole].strip_suffix('}')?);
            let edit = Edit::insert(end, format!("{}:{1}  unreachable{1}", &name[1..], file.line_ending()));
            return Some(Fix { title: format!("Add the block `{name}`"), range: unknown.range, edit });
        }
        _ => return None,
    };
    Some(declare(file, item, unknown, declaration))
}

/// The declaration that a call implies, with the attributes that the calling convention depends on.
fn prototype(mut call: Cursor<'_>, name: &str) -> Option<String> {
    let mut extension = String::new();
    while !starts_type(call.peek()) {
        if matches!(call.peek(), K::SignExt | K::ZeroExt | K::InReg) {
            extension += &format!("{} ", call.text());
        }
        call.skip_with_arguments().ok()?;
    }
    let result = next_type(&mut call)?;
    if call.peek() == K::OpenParen {
        return Some(format!("declare {extension}{result} {name}{}", passed(&mut call, Cursor::skip)?));
    }
    call.eat_pair(K::GlobalName, K::OpenParen).then_some(())?;
    let mut params = Vec::new();
    while call.list_continues(K::CloseParen, params.is_empty()).ok()? {
        let mut param = vec![next_type(&mut call)?];
        while !matches!(call.peek(), K::Comma | K::CloseParen | K::End) {
            let matters =
                matches!(call.peek(), K::SignExt | K::ZeroExt | K::InReg | K::ByVal | K::Sret | K::Nest);
            param.extend(Some(passed(&mut call, Cursor::skip_with_arguments)?).filter(|_| matters));
        }
        params.push(param.join(" "));
    }
    Some(format!("declare {extension}{result} {name}({})", params.join(", ")))
}

fn starts_type(kind: K) -> bool {
    kind.is_type() || kind.opens_group() || matches!(kind, K::LocalName | K::End)
}

fn next_type<'a>(cursor: &mut Cursor<'a>) -> Option<&'a str> {
    while !starts_type(cursor.peek()) {
        cursor.advance();
    }
    passed(cursor, Cursor::skip)
}

/// The text that `step` moves over.
fn passed<'a, E>(cursor: &mut Cursor<'a>, step: fn(&mut Cursor<'a>) -> Result<(), E>) -> Option<&'a str> {
    let mark = cursor.mark();
    step(cursor).ok()?;
    Some(&cursor.source()[cursor.range_since(mark)])
}

/// Misspelled keywords, and blocks that run into the next.
pub(super) fn syntax_fixes(
    file: File<'_>,
    tree: &view::Item<'_>,
    root: &SyntaxNode,
    range: TextRange,
) -> Vec<Fix> {
    let touches = |part| tree.in_file(part).intersect(range).is_some();
    let mut fixes = Vec::new();
    for node in root.descendants().filter(|node| touches(node.text_range())) {
        let mut depth = 0;
        for child in node.children_with_tokens() {
            // An attribute's arguments and a debug node's fields have words of their own.
            depth += i32::from(child.kind() == K::OpenParen) - i32::from(child.kind() == K::CloseParen);
            if child.kind() == K::Word
                && depth == 0
                && touches(child.text_range())
                && fixes.len() < MOST_NAMES
            {
                let word = tree.in_file(child.text_range());
                let keyword = lower::rtl_text::nearest(&file.text[word], K::keywords().map(|(word, _)| word));
                fixes.extend(keyword.map(|keyword| Fix::replace(word, keyword)));
            }
        }
    }
    for [block, next] in tree.blocks().array_windows() {
        let falls_through =
            |last: &view::Instruction| last.opcode().is_some_and(|opcode| !opcode.is_terminator());
        if let Some(label) = next.label
            && block.instructions.last().is_none_or(falls_through)
        {
            let jump = format!("br label %{}", &file.text[label]);
            let gap = &file.text[TextRange::new(block.range.end(), label.start())];
            let at = block.range.end() + TextSize::of(&gap[..gap.find(LINE_ENDS).unwrap_or(0)]);
            let edit = Edit::insert(at, format!("{}  {jump}", file.line_ending()));
            fixes.push(Fix { title: format!("End the block with `{jump}`"), range: block.range, edit });
        }
    }
    fixes
}
