//! What stands at the top level beside functions.

use super::names::{address, quoted, symbol_name};
use super::{chosen, commas, spaced};
use crate::unit::{Data, Global, Header, Initializer, Linkage, Name, Piece, SymbolKind, Visibility};
use crate::{Align, SymbolFacts, TlsModel};

/// `stated` holds the facts about its symbol that the header does not imply.
pub fn global(global: &Global, stated: SymbolFacts) -> String {
    let text = match global {
        Global::Declaration(header) => {
            let introduction = introduction(header, kind(header.kind));
            let introduction = introduction.strip_prefix("export ").unwrap_or(&introduction);
            let usual = if header.kind == SymbolKind::Function { Align::of(4) } else { Align::BYTE };
            format!("extern {introduction}{}", placement(header, stated, usual))
        }
        Global::Data(header, contents) => data(header, contents, stated),
        Global::Alias { header, target, offset } => {
            let introduction = introduction(header, &format!("alias {}", kind(header.kind)));
            format!(
                "{introduction}{} = {}{}",
                placement(header, stated, Align::BYTE),
                symbol(target),
                addend(*offset)
            )
        }
        Global::Constructors(entries) => format!("constructors {}", braced(entries.iter().map(initializer))),
        Global::Destructors(entries) => format!("destructors {}", braced(entries.iter().map(initializer))),
        Global::Retained(names) => format!("retain {}", braced(names.iter().map(symbol))),
        Global::Assembly(lines) => format!("asm({})", quoted(lines.as_bytes())),
        Global::SourceFile(name) => format!("source {}", quoted(name.bytes())),
    };
    text + "\n"
}

/// The words up to and including the name, such as `export hidden fn main`.
pub(super) fn introduction(header: &Header, keyword: &str) -> String {
    let linkage = match header.linkage {
        Linkage::Private => "private ",
        Linkage::Internal => "",
        Linkage::Global => "export ",
        Linkage::Weak => "weak ",
        Linkage::Common => "common ",
    };
    let visibility = match header.visibility {
        Visibility::Default => "",
        Visibility::Hidden => "hidden ",
        Visibility::Protected => "protected ",
    };
    format!("{linkage}{visibility}{keyword} {}", symbol_name(&header.name))
}

/// `usual` is the alignment that needs no mention.
pub(super) fn placement(header: &Header, stated: SymbolFacts, usual: Align) -> String {
    let section = header.section.iter().map(|name| format!(" @section({})", quoted(name.bytes())));
    let group = header.comdat.iter().map(|comdat| {
        let kind = if comdat.deduplicate { "comdat" } else { "group" };
        format!(" @{kind}({})", symbol_name(&comdat.signature))
    });
    let align = (header.align != usual).then(|| format!(" @align({})", header.align.bytes()));
    let model = stated.tls.filter(|&model| model != TlsModel::GeneralDynamic);
    let model = model.map(|model| format!(" @tls({})", model.name()));
    section.chain(group).chain(align).chain(chosen([(stated.local, " @local")])).chain(model).collect()
}

fn kind(kind: SymbolKind) -> &'static str {
    match kind {
        SymbolKind::Function => "fn",
        SymbolKind::Object => "data",
        SymbolKind::ThreadLocal => "thread_local data",
        SymbolKind::IndirectFunction => "indirect fn",
    }
}

fn data(header: &Header, data: &Data, stated: SymbolFacts) -> String {
    let keyword = format!("{}{}", if data.read_only { "const " } else { "" }, kind(header.kind));
    let element = data.element_bytes.map(|bytes| format!(" @element_bytes({bytes})"));
    let facts: String = chosen([(data.mergeable, " @mergeable")]).chain(element).collect();
    let pieces = braced(data.pieces.iter().map(piece));
    let is_text = data.pieces.iter().all(|piece| matches!(piece, Piece::Bytes(_)));
    let placement = placement(header, stated, if is_text { Align::BYTE } else { Align::of(8) });
    format!("{}{placement}{facts} = {pieces}", introduction(header, &keyword))
}

fn piece(piece: &Piece) -> String {
    match piece {
        Piece::Bytes(bytes) => quoted(bytes),
        Piece::Zeros(count) => format!("zeros({count})"),
        Piece::Address { bytes, target, minus, addend: offset } => {
            let minus = spaced(" - ", &minus.as_ref().map(address).unwrap_or_default());
            format!("i{}({}{minus}{})", bytes * 8, address(target), addend(*offset))
        }
    }
}

fn initializer(Initializer { priority, function, associated }: &Initializer) -> String {
    let associated = associated.iter().map(|name| format!(" @associated({})", symbol_name(name)));
    let priority = (*priority != u16::MAX).then(|| format!(" @priority({priority})"));
    symbol(function) + &priority.into_iter().chain(associated).collect::<String>()
}

fn symbol(name: &Name) -> String {
    format!("&{}", symbol_name(name))
}

fn addend(addend: i64) -> String {
    match addend {
        0 => String::new(),
        1.. => format!(" + {addend}"),
        _ => format!(" - {}", addend.unsigned_abs()),
    }
}

/// On one line if that is short, and otherwise one item to a line.
fn braced(items: impl Iterator<Item = String>) -> String {
    let items: Vec<String> = items.collect();
    match items.iter().map(String::len).sum() {
        0 => "{}".into(),
        1..60 => format!("{{ {} }}", commas(items)),
        _ => format!("{{\n    {},\n}}", items.join(",\n    ")),
    }
}
