//! Lowers every item but a function's definition.

mod data;
mod fold;

use rtl::Align;
use rtl::unit::{Data, Global, Header, Initializer, Name, Piece, SectionNames, SymbolKind};
use syntax::llvm::{Cursor, SyntaxKind as K, parse};
use syntax::{ItemKind, TextRange};

use self::data::DataWriter;
use self::fold::Folded;
use crate::attributes::Setting;
use crate::parser::{NoLocals, Parser, Part, TypeNames};
use crate::symbol::{Prefix, is_intrinsic};
use crate::types::{Shape, Ty, Types, Wanted};
use crate::{AttributeGroup, ComdatInfo, Diagnostic, Metadata, Module, Result, data_layout, error, limits};

/// Checks an item, and gives what it adds to the object file. A function counts as its declaration.
pub fn global(
    kind: ItemKind,
    text: &str,
    module: &dyn Module,
) -> std::result::Result<Option<Global>, Diagnostic> {
    if matches!(kind, ItemKind::DebugInfo | ItemKind::Ignored) {
        return Ok(None);
    }
    let parse = parse(text);
    if kind == ItemKind::Declaration && declares_intrinsic(parse.header()) {
        return Ok(None);
    }
    let types = Types::new(module);
    let mut parser = Parser::new(module, &types, parse.header(), NoLocals);
    let global = parser.item(kind).map_err(|fault| *fault)?;
    if parser.cursor.peek() != K::End {
        return Err(*parser.cursor.expected(NEXT_ITEM));
    }
    parse.errors().first().cloned().map_or(Ok(global), Err)
}

const NEXT_ITEM: &str = "the start of an item, such as `define`, `declare` or `@name =`";

impl Parser<'_> {
    fn item(&mut self, kind: ItemKind) -> Result<Option<Global>> {
        match kind {
            ItemKind::Function | ItemKind::Declaration => {
                Ok(Some(declaration(self.function_header()?.symbol)))
            }
            ItemKind::Variable => self.variable(),
            ItemKind::Type => {
                self.type_names = TypeNames::Unread { own: self.cursor.text() };
                self.type_definition().map(|_| None)
            }
            ItemKind::Comdat => ComdatInfo::read(&mut self.cursor).map(|_| None),
            ItemKind::AttributeGroup => AttributeGroup::read_item(&mut self.cursor).map(|_| None),
            ItemKind::Metadata => Metadata::read_item(&mut self.cursor).map(|_| None),
            ItemKind::Triple => self.text_after(&[K::Target, K::Triple, K::Equals]).map(|_| None),
            ItemKind::DataLayout => {
                let layout = self.text_after(&[K::Target, K::DataLayout, K::Equals])?;
                let conflict = data_layout::conflict(&layout, self.module.platform());
                conflict.map_or(Ok(None), |message| Err(self.cursor.error_since(0, message)))
            }
            ItemKind::SourceFile => {
                self.cursor.expect_all(&[K::SourceFilename, K::Equals])?;
                let name = self.cursor.string()?;
                Ok((!name.contains(&0)).then(|| Global::SourceFile(Name::new(name))))
            }
            ItemKind::Assembly => Ok(Some(Global::Assembly(self.text_after(&[K::Module, K::Asm])?))),
            _ => Err(self.cursor.expected(NEXT_ITEM)),
        }
    }

    fn text_after(&mut self, keywords: &[K]) -> Result<Box<str>> {
        self.cursor.expect_all(keywords)?;
        self.text()
    }

    fn variable(&mut self) -> Result<Option<Global>> {
        let name_range = self.cursor.range();
        let token = self.defined_name()?;
        self.cursor.expect(K::Equals)?;
        let prefix = Prefix::read(&mut self.cursor)?;
        let mut header = prefix.header(token, SymbolKind::Object);
        if header.kind == SymbolKind::ThreadLocal && self.module.platform().os == rtl::Os::OpenBsd {
            return Err(error(name_range, "OpenBSD emulates thread-local variables, which is not supported"));
        }
        let keyword = self.cursor.peek();
        if !matches!(keyword, K::Global | K::Constant | K::Alias | K::IFunc) {
            return Err(self.cursor.expected("`global`, `constant`, `alias` or `ifunc`"));
        }
        self.cursor.advance();
        if matches!(keyword, K::Alias | K::IFunc) {
            return self.alias(header, keyword == K::IFunc).map(Some);
        } else if matches!(prefix.linkage, Some(K::External | K::ExternWeak)) {
            self.ty()?;
            self.variable_properties(&mut header)?;
            return Ok(Some(declaration(header)));
        } else if prefix.linkage == Some(K::Appending) {
            return self.special_array(header, name_range);
        }

        let (ty, mut data) = self.initializer()?;
        data.read_only = keyword == K::Constant;
        data.mergeable = data.read_only && prefix.unnamed_address;
        if prefix.linkage == Some(K::Common) && (data.read_only || !is_zero(&data)) {
            return Err(error(name_range, "a `common` variable must be writable and start as zero"));
        }
        header.align = self.preferred_alignment(ty);
        let attributes = self.variable_properties(&mut header)?;
        if header.section.is_none() {
            header.align = header.align.max(self.types.layout(ty).align);
            data.sections = section_names(&attributes);
        }
        Ok(match (prefix.linkage, header.section.as_ref().map(Name::bytes)) {
            (Some(K::AvailableExternally), _) => Some(declaration(header)),
            (_, Some(b"llvm.metadata")) => None,
            _ => Some(Global::Data(header, data)),
        })
    }

    fn initializer(&mut self) -> Result<(Ty, Data)> {
        let mark = self.cursor.mark();
        let (ty, layout) = self.sized_type()?;
        limits::require_object_size(self.module.platform(), layout.bytes, self.cursor.range_since(mark))?;
        let mut writer = DataWriter::new();
        self.constant(ty, 0, &mut |offset, part| writer.write(offset, part))?;
        let element_bytes = match self.types.shape(ty) {
            Some(Shape::Array { element, .. }) if Wanted::Int.accepts(element) => {
                Some(self.types.layout(element).bytes as u32)
            }
            _ => None,
        };
        Ok((ty, Data { element_bytes, pieces: writer.finish(layout.bytes), ..Data::default() }))
    }

    /// What LLVM gives a variable that states none, and so what code may rely on.
    fn preferred_alignment(&self, ty: Ty) -> Align {
        let layout = self.types.layout(ty);
        layout.align.max(match self.types.shape(ty) {
            _ if layout.bytes > 16 => Align::of(16),
            Some(Shape::Struct { .. }) => Align::of(8),
            Some(Shape::Array { element, .. }) => self.preferred_alignment(element),
            _ => Align::BYTE,
        })
    }

    fn variable_properties(&mut self, header: &mut Header) -> Result<AttributeGroup> {
        while self.cursor.eat(K::Comma) {
            if !self.placement(header)? && !self.cursor.eat(K::Attribute) {
                return Err(self.cursor.expected("`section`, `comdat`, `align` or metadata"));
            }
        }
        let mut attributes = AttributeGroup::default();
        while self.attribute(&mut attributes)? {}
        Ok(attributes)
    }

    fn alias(&mut self, mut header: Header, is_indirect: bool) -> Result<Global> {
        self.ty()?;
        let has_function_type = self.cursor.peek() == K::OpenParen;
        if has_function_type {
            self.cursor.skip()?;
        }
        self.cursor.expect(K::Comma)?;
        if !self.cursor.peek().is_opcode() {
            self.expect_type(self.pointer())?;
        }
        let mark = self.cursor.mark();
        let aliasee = self.scalar_constant(self.pointer(), self.types.word)?;
        let Some((target, offset)) = Folded::new(&aliasee).and_then(|it| it.symbol_plus_offset()) else {
            return Err(self
                .cursor
                .error_since(mark, "an alias must stand for a symbol, or an offset from one"));
        };
        self.variable_properties(&mut header)?;
        if is_indirect {
            header.kind = SymbolKind::IndirectFunction;
        } else if has_function_type || self.module.symbol(target.bytes()).is_some_and(|it| it.is_function) {
            header.kind = SymbolKind::Function;
        }
        Ok(Global::Alias { header, target, offset })
    }

    /// One of the arrays through which a file lists symbols.
    fn special_array(&mut self, mut header: Header, name_range: TextRange) -> Result<Option<Global>> {
        let (ty, _) = self.sized_type()?;
        let mut elements = Vec::new();
        self.constant(ty, 0, &mut |_, part| {
            if let Part::Scalar(scalar) = part {
                elements.push(Folded::new(&scalar).ok_or(fold::UNKNOWN_VALUE)?);
            }
            Ok(())
        })?;
        self.variable_properties(&mut header)?;

        let symbol = |element: &Folded| Some(element.symbol_plus_offset()?.0);
        let initializers = || {
            if self.types.field(ty, 0).is_some_and(|entry| self.types.member_count(entry.ty) != 3) {
                return Err(error(name_range, "each entry must have the type `{ i32, ptr, ptr }`"));
            }
            let entries = elements.as_chunks().0.iter().filter_map(|[priority, function, associated]| {
                let priority = u16::try_from(&priority.addend).unwrap_or(u16::MAX);
                Some(Initializer { priority, function: symbol(function)?, associated: symbol(associated) })
            });
            Ok(entries.collect())
        };
        match header.name.bytes() {
            b"llvm.global_ctors" => Ok(Some(Global::Constructors(initializers()?))),
            b"llvm.global_dtors" => Ok(Some(Global::Destructors(initializers()?))),
            b"llvm.used" => Ok(Some(Global::Retained(elements.iter().filter_map(symbol).collect()))),
            b"llvm.compiler.used" | b"llvm.global.annotations" => Ok(None),
            _ => Err(error(
                name_range,
                "only LLVM's own arrays, such as `@llvm.global_ctors`, can be `appending`",
            )),
        }
    }
}

/// Only calls of intrinsics are checked: optimisers leave behind declarations that no back end could call.
fn declares_intrinsic(mut cursor: Cursor) -> bool {
    while !matches!(cursor.peek(), K::GlobalName | K::End) {
        cursor.advance();
    }
    cursor.peek() == K::GlobalName && is_intrinsic(cursor.text())
}

fn declaration(header: Header) -> Global {
    Global::Declaration(Header { section: None, comdat: None, associated: None, ..header })
}

fn is_zero(data: &Data) -> bool {
    data.pieces.iter().all(|piece| matches!(piece, Piece::Zeros(_)))
}

fn section_names(attributes: &AttributeGroup) -> Option<Box<SectionNames>> {
    let name = |setting| attributes.setting(setting).map(Name::new);
    let names = SectionNames {
        zero: name(Setting::ZeroSection),
        data: name(Setting::DataSection),
        constant: name(Setting::ConstantSection),
        relocated_constant: name(Setting::RelocatedConstantSection),
    };
    (names != SectionNames::default()).then(|| Box::new(names))
}
