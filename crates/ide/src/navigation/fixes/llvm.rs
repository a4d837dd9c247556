//! Fixes that only LLVM IR has.

use syntax::llvm::{self, Cursor, SyntaxKind as K};
use syntax::{Namespace, TextRange, TextSize};

use super::{Edit, File, Fix, Kind, LINE_ENDS, MOST_NAMES, declare};
use crate::navigation::mentions::{Key, Mention, Scope};

/// Adds what an unknown name needs.
pub(super) fn supply(file: File<'_>, item: usize, unknown: &Mention<'_>) -> Option<Fix> {
    let (name, whole) = (&file.text[unknown.range], file.items[item].range);
    let declaration = match unknown.kind {
        _ if name.starts_with("@llvm.") || matches!(unknown.name.key, Key::Number(_)) => return None,
        Kind::Function | Kind::Global(Namespace::Symbol) => {
            let parse = llvm::parse(&file.text[whole]);
            let mut instructions = parse.blocks().flat_map(|block| block.instructions());
            let user = instructions.find(|each| each.range().contains_range(unknown.range - whole.start()));
            match user.filter(|_| unknown.kind == Kind::Function) {
                Some(call) => prototype(call.cursor(), name)?,
                None => {
                    let is_access =
                        |user: &llvm::ast::Instruction<'_>| matches!(user.opcode(), K::Load | K::Store);
                    let ty = user.filter(is_access).and_then(|access| next_type(&mut access.cursor()));
                    format!("{name} = external global {}", ty.unwrap_or("i8"))
                }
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
pub(super) fn slips(file: File<'_>, item: usize, range: TextRange) -> Vec<Fix> {
    let whole = file.items[item].range;
    let parse = llvm::parse(&file.text[whole]);
    let (mut fixes, mut depth) = (Vec::new(), 0);
    for token in parse.tokens() {
        // An attribute's arguments and a debug node's fields have words of their own.
        depth += i32::from(token.kind == K::OpenParen) - i32::from(token.kind == K::CloseParen);
        let place = token.range() + whole.start();
        if token.kind == K::Word && depth == 0 && place.intersect(range).is_some() && fixes.len() < MOST_NAMES
        {
            let keyword = lower::text::nearest(&file.text[place], K::keywords().map(|(word, _)| word));
            fixes.extend(keyword.map(|keyword| Fix::replace(place, keyword)));
        }
    }
    for (block, next) in parse.blocks().zip(parse.blocks().skip(1)) {
        let last = block.instructions().next_back();
        if let Some(label) = next.label()
            && last.is_none_or(|last| last.opcode().is_opcode() && !last.opcode().is_terminator())
        {
            let jump = format!("br label %{}", label.text(parse.text()).trim_end_matches(':'));
            let end = usize::from(whole.start() + block.range().end());
            let gap = &file.text[end..usize::from(whole.start() + label.range().start())];
            let at = TextSize::new((end + gap.find(LINE_ENDS).unwrap_or(0)) as u32);
            let edit = Edit::insert(at, format!("{}  {jump}", file.line_ending()));
            fixes.push(Fix {
                title: format!("End the block with `{jump}`"),
                range: block.range() + whole.start(),
                edit,
            });
        }
    }
    fixes
}
