//! The grammar of function headers, and of the parts that calls and variables share with them.

use rtl::unit::{Comdat, Header, Name, SymbolKind};
use rtl::{Align, Extension, Passing};
use syntax::TextRange;
use syntax::llvm::{SyntaxKind as K, key};

use super::{Names, Parser};
use crate::attributes::Setting;
use crate::ir::{FunctionHeader, HeaderParam, ParamAttributes};
use crate::module::MetadataOperand;
use crate::symbol::{Prefix, symbol_name};
use crate::types::{Layout, Ty};
use crate::{AttributeGroup, Metadata, Result, error};

impl<'a, N: Names<'a>> Parser<'a, N> {
    /// From `define` or `declare` to the body.
    pub(crate) fn function_header(&mut self) -> Result<FunctionHeader<'a>> {
        let is_declaration = self.cursor.peek() == K::Declare;
        self.cursor.advance();
        let mark = self.cursor.mark();
        let prefix = Prefix::read(&mut self.cursor)?;
        match prefix.linkage {
            None | Some(K::External) => {}
            Some(linkage)
                if is_declaration != (linkage == K::ExternWeak)
                    || matches!(linkage, K::Common | K::Appending) =>
            {
                let subject = if is_declaration { "a declaration" } else { "a function's definition" };
                return Err(self
                    .cursor
                    .error_since(mark, format!("{subject} cannot be {}", linkage.description())));
            }
            Some(_) => {}
        }
        let (result, result_attributes) = self.result_type()?;
        let name = (self.cursor.text(), self.cursor.range());
        let mut header = FunctionHeader {
            symbol: Header {
                align: Align::of(4),
                ..prefix.header(self.defined_name()?, SymbolKind::Function)
            },
            name,
            key: key(name.0),
            result,
            result_attributes,
            params: Vec::new(),
            is_variadic: false,
            is_only_for_inlining: prefix.linkage == Some(K::AvailableExternally),
            attributes: AttributeGroup::default(),
            personality: None,
        };
        self.params(&mut header, is_declaration)?;
        self.function_properties(&mut header)?;
        // Before version 19, clang wrote `#pragma clang section text` as an attribute.
        let implicit = || header.attributes.setting(Setting::TextSection).map(Name::new);
        header.symbol.section = header.symbol.section.take().or_else(implicit);
        header.symbol.align = header.symbol.align.max(Align::of(4));
        self.in_variadic_function = header.is_variadic;
        Ok(header)
    }

    pub(crate) fn defined_name(&mut self) -> Result<&'a str> {
        let range = self.cursor.range();
        let token = self.cursor.expect_text(K::GlobalName)?;
        checked_name(symbol_name(&key(token)), range).map(|_| token)
    }

    /// The calling convention, the result's attributes and its type.
    pub(crate) fn result_type(&mut self) -> Result<(Ty, ParamAttributes)> {
        self.convention()?;
        let attributes = self.param_attributes(Ty::Void)?;
        if self.cursor.peek() == K::AddrSpace {
            self.cursor.skip_with_arguments()?;
        }
        Ok((self.value_type_or(Some(Ty::Void))?, attributes))
    }

    /// Passes a calling convention, if one is next and it is C's on SPARC.
    fn convention(&mut self) -> Result {
        let mark = self.cursor.mark();
        // The numbers of `ccc`, `fastcc` and `coldcc`.
        let is_c = |number: &str| matches!(number, "0" | "8" | "9");
        let is_supported = match self.cursor.peek() {
            K::Convention => self.cursor.eat(K::Convention),
            K::Cc => {
                self.cursor.advance();
                is_c(self.cursor.expect_text(K::Integer)?)
            }
            K::Word if self.cursor.text().starts_with("cc") || self.cursor.text().ends_with("cc") => {
                self.cursor.take().strip_prefix("cc").is_some_and(is_c)
            }
            _ => true,
        };
        if is_supported {
            return Ok(());
        }
        let written = &self.cursor.source()[self.cursor.range_since(mark)];
        Err(self.cursor.error_since(mark, format!("the calling convention `{written}` is not supported")))
    }

    fn params(&mut self, header: &mut FunctionHeader<'a>, is_declaration: bool) -> Result {
        self.cursor.expect(K::OpenParen)?;
        while self.cursor.list_continues(K::CloseParen, header.params.is_empty())? {
            if self.cursor.eat(K::Ellipsis) {
                header.is_variadic = true;
                return self.cursor.expect(K::CloseParen);
            }
            let unnamed = TextRange::empty(self.cursor.range().start());
            let ty = self.value_type_or(is_declaration.then_some(Ty::Metadata))?;
            let attributes = self.param_attributes(ty)?;
            let range = if self.cursor.peek() == K::LocalName { self.cursor.range() } else { unnamed };
            let name = (!range.is_empty()).then(|| self.cursor.take());
            header.params.push(HeaderParam { ty, attributes, name, range });
        }
        Ok(())
    }

    fn function_properties(&mut self, header: &mut FunctionHeader<'a>) -> Result {
        while self.cursor.peek() != K::End {
            match self.cursor.peek() {
                K::UnnamedAddr | K::LocalUnnamedAddr | K::AddrSpace => self.cursor.skip_with_arguments()?,
                K::Personality => {
                    self.cursor.advance();
                    let mark = self.cursor.mark();
                    header.personality = Some((self.nested(Self::address)?, self.cursor.range_since(mark)));
                }
                K::Gc | K::Prefix | K::Prologue => {
                    return Err(self.cursor.error(format!("`{}` is not supported", self.cursor.text())));
                }
                _ if self.attribute(&mut header.attributes)? || self.placement(&mut header.symbol)? => {}
                _ => return Err(self.cursor.expected("a function's attribute")),
            }
        }
        Ok(())
    }

    /// Reads an attribute or the name of a group, if one is next. As in LLVM, an undefined group is empty.
    pub(crate) fn attribute(&mut self, attributes: &mut AttributeGroup) -> Result<bool> {
        if self.cursor.peek() != K::GroupName {
            return attributes.read_one(&mut self.cursor);
        }
        if let Some(group) = self.group() {
            attributes.include(group);
        }
        Ok(true)
    }

    /// The name of an attribute group.
    pub(super) fn group(&mut self) -> Option<&'a AttributeGroup> {
        let module = self.module;
        *self.groups.entry(self.cursor.take()).or_insert_with_key(|token| module.attribute_group(&key(token)))
    }

    /// Reads a section, group, alignment or metadata attachment, if one is next.
    pub(crate) fn placement(&mut self, symbol: &mut Header) -> Result<bool> {
        if self.cursor.eat(K::Section) {
            let range = self.cursor.range();
            let name = self.cursor.string()?;
            symbol.section = (!name.is_empty()).then(|| checked_name(Name::new(name), range)).transpose()?;
        } else if self.cursor.eat(K::Align) {
            symbol.align = self.alignment()?;
        } else if self.cursor.peek() == K::Comdat {
            symbol.comdat = Some(self.comdat(&symbol.name)?);
        } else if self.cursor.peek() == K::MetadataName {
            match self.cursor.take() {
                "!associated" => symbol.associated = self.associated()?,
                kind => {
                    symbol.is_excluded |= kind == "!exclude";
                    self.skip_metadata()?;
                }
            }
        } else {
            return Ok(self.cursor.eat_pair(K::Partition, K::Quoted)
                || self.cursor.eat_pair(K::CodeModel, K::Quoted));
        }
        Ok(true)
    }

    /// The node after `!associated`. An optimiser that deletes the symbol leaves it null.
    fn associated(&mut self) -> Result<Option<Name>> {
        let mark = self.cursor.mark();
        let node = match self.cursor.peek() {
            K::MetadataName => self.module.metadata(&key(self.cursor.take())).cloned(),
            _ => Some(Metadata::read_tuple(&mut self.cursor)?),
        };
        match node.as_ref().map(|node| &node.operands[..]) {
            Some([MetadataOperand::Symbol(name)]) => Ok(Some(symbol_name(name))),
            Some([MetadataOperand::Null]) => Ok(None),
            _ => Err(self.cursor.error_since(mark, "`!associated` needs a node such as `!{ptr @name}`")),
        }
    }

    fn comdat(&mut self, owner: &Name) -> Result<Comdat> {
        let mark = self.cursor.mark();
        self.cursor.advance();
        let mut name = owner.bytes().into();
        if self.cursor.eat(K::OpenParen) {
            name = key(self.cursor.expect_text(K::ComdatName)?);
            self.cursor.expect(K::CloseParen)?;
        }
        let signature = checked_name(symbol_name(&name), self.cursor.range_since(mark))?;
        match self.module.comdat(&name).or_else(|| self.module.comdat(&[b"\x01", &*name].concat())) {
            Some(info) => Ok(Comdat { signature, deduplicate: info.deduplicate }),
            None => Err(self.cursor.error_since(mark, format!("the comdat `${signature}` is not defined"))),
        }
    }

    /// The attributes of a parameter or argument of the given type.
    #[inline]
    pub(crate) fn param_attributes(&mut self, ty: Ty) -> Result<ParamAttributes> {
        let mut found = ParamAttributes::PLAIN;
        loop {
            match self.cursor.peek() {
                K::Attribute => {
                    let name = self.cursor.text();
                    found.no_undef |= name == "noundef";
                    found.no_alias |= name == "noalias";
                    found.non_null |= name == "nonnull";
                    self.cursor.skip_with_arguments()?;
                }
                keyword @ (K::SignExt | K::ZeroExt) => {
                    found.extension =
                        Some(if keyword == K::SignExt { Extension::Sign } else { Extension::Zero });
                    self.cursor.advance();
                }
                K::Align
                | K::InReg
                | K::Nest
                | K::ByVal
                | K::Sret
                | K::ElementType
                | K::Quoted
                | K::InAlloca
                | K::Preallocated => {
                    self.rarer_param_attribute(ty, &mut found)?;
                }
                _ => break,
            }
        }
        if let (Passing::Copied { align, .. }, Some(explicit)) = (&mut found.passing, found.align) {
            *align = explicit;
        }
        Ok(found)
    }

    fn rarer_param_attribute(&mut self, ty: Ty, found: &mut ParamAttributes) -> Result {
        let (attribute, range) = (self.cursor.peek(), self.cursor.range());
        if matches!(attribute, K::ByVal | K::Sret | K::Nest) && ty != self.pointer() {
            return Err(error(
                range,
                format!("{} applies only to a parameter of type `ptr`", attribute.description()),
            ));
        }
        self.cursor.advance();
        match attribute {
            K::InReg if found.passing == Passing::Plain => found.passing = Passing::Packed,
            K::Nest => found.passing = Passing::StaticChain,
            K::Align => {
                let parenthesised = self.cursor.eat(K::OpenParen);
                found.align = Some(self.alignment()?);
                self.cursor.expect_all(if parenthesised { &[K::CloseParen] } else { &[] })?;
            }
            K::ByVal | K::Sret | K::ElementType => {
                self.cursor.expect(K::OpenParen)?;
                let (pointee, Layout { bytes, align, .. }) = self.sized_type()?;
                self.cursor.expect(K::CloseParen)?;
                let bytes =
                    u32::try_from(bytes).map_err(|_| error(range, "a parameter must be smaller than 4 GiB"));
                match attribute {
                    K::ByVal => found.passing = Passing::Copied { bytes: bytes?, align },
                    K::Sret => found.passing = Passing::ResultAddress { bytes: bytes? },
                    _ => found.element = Some(pointee),
                }
                if attribute != K::ElementType {
                    found.pointee = Some(pointee);
                }
            }
            K::InAlloca | K::Preallocated => {
                return Err(error(range, format!("{} is not supported", attribute.description())));
            }
            _ => drop(self.cursor.eat_pair(K::Equals, K::Quoted)),
        }
        Ok(())
    }
}

fn checked_name(name: Name, range: TextRange) -> Result<Name> {
    if name.bytes().is_empty() || name.bytes().contains(&0) {
        return Err(error(range, "a name in an object file cannot be empty or hold a zero byte"));
    }
    Ok(name)
}
