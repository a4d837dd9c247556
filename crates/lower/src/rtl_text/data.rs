//! The contents of data, and addresses that the linker works out.

use num_bigint::BigInt;
use rtl::unit::{Data, Global, Header, Linkage, Name, Piece, Reference};
use rtl::{Align, Type};
use syntax::rtl::{Node, SyntaxKind as K, SyntaxNode};

use super::annotation::unannotated;
use super::arguments::{Settings, positional};
use super::head::Head;
use super::{Module, bytes, fault, linker_name, literal, symbol, unknown};
use crate::bits::signed;
use crate::{Result, limits};

pub(super) fn data(head: Head, read_only: bool, value: &SyntaxNode, module: &dyn Module) -> Result<Global> {
    let Head { mut header, is_aligned, others, .. } = head;
    let mut writer =
        Writer { module, data: Data { read_only, ..Data::default() }, align: Align::BYTE, length: 0 };
    for written in others {
        match written.name() {
            "mergeable" if read_only => writer.data.mergeable = written.bare(true)?,
            "element_bytes" => {
                let bytes = literal::count(written.only(&[K::Number])?, u32::MAX.into())?;
                writer.data.element_bytes = Some(bytes as u32).filter(|&bytes| bytes > 0);
            }
            _ => return Err(written.misplaced()),
        }
    }
    for element in value.all(K::Argument) {
        unannotated(&element).and(writer.element(&element.operand()))?;
        let most = limits::object_bytes(module.platform());
        if writer.length > most {
            return Err(fault(&element, format!("data may have at most {most} bytes")));
        }
    }
    let Writer { mut data, align, length, .. } = writer;
    let is_zero = data.pieces.iter().all(Piece::is_zero);
    if header.linkage == Linkage::Common && (read_only || !is_zero) {
        return Err(fault(value, "`common` data must be writable and start as zero"));
    } else if is_zero && length > 0 {
        data.pieces = vec![Piece::Zeros(length)];
    }
    if !is_aligned {
        header.align = align;
    }
    Ok(Global::Data(header, data))
}

struct Writer<'a> {
    module: &'a dyn Module,
    data: Data,
    /// What the elements so far call for.
    align: Align,
    length: u64,
}

impl Writer<'_> {
    fn element(&mut self, node: &SyntaxNode) -> Result {
        if let Some(string) = node.optional_token(K::Quoted) {
            return bytes(&string).map(|bytes| self.push(Piece::Bytes(bytes)));
        }
        let platform = self.module.platform();
        self.align = self.align.max(Align::of(8));
        match node.kind() {
            K::Apply => {}
            K::Literal => {
                return Err(fault(node, format!("a number in data needs a type, as in `i32({node})`")));
            }
            _ => return self.scalar(node, platform.word()),
        }
        let (name, arguments) = (node.part(K::OperatorRef).token(), node.part(K::Arguments));
        Settings::of(&arguments).finish()?;
        let values = positional(&arguments)?;
        if name.text() == "zeros" {
            let [count] = &values[..] else { return Err(fault(&arguments, "expected one size, in bytes")) };
            return literal::counted(count, limits::object_bytes(platform))
                .map(|count| self.push(Piece::Zeros(count)));
        }
        let ty = literal::ty(name.text(), name.text_range(), platform)?;
        if ty.is_vector() || !ty.is_int() && !ty.is_float() {
            return Err(fault(node, "data is made of scalar integers and floats"));
        }
        self.align = self.align.max(Align::of(ty.bytes().into()).min(Align::of(16)));
        values.iter().try_for_each(|value| self.scalar(value, ty))
    }

    fn scalar(&mut self, node: &SyntaxNode, ty: Type) -> Result {
        if node.kind() == K::Literal {
            let (found, bits) = literal::constant(node, Some(ty), self.module.platform())?;
            if found != ty {
                return Err(fault(node, format!("expected `{ty}`, found `{found}`")));
            }
            let (_, significant) = bits.to_bytes_be();
            let mut bytes = vec![0; ty.bytes() as usize - significant.len()];
            bytes.extend(significant);
            self.push(Piece::Bytes(bytes));
            return Ok(());
        }
        let Sum { target, minus, addend } = Sum::of(node, self.module)?;
        let target = target.ok_or_else(|| fault(node, FORMS))?;
        if ![Type::I8, Type::I16, Type::I32, Type::I64].contains(&ty) {
            return Err(fault(node, format!("`{ty}` cannot hold an address")));
        }
        self.push(Piece::Address { bytes: ty.bytes() as u8, target, minus, addend });
        Ok(())
    }

    fn push(&mut self, piece: Piece) {
        self.length += piece.bytes();
        match (self.data.pieces.last_mut(), piece) {
            (_, piece) if piece.bytes() == 0 => {}
            (Some(Piece::Bytes(run)), Piece::Bytes(more)) => run.extend(more),
            (_, piece) => self.data.pieces.push(piece),
        }
    }
}

const FORMS: &str = "expected a number or an address, such as `&name`, `&name + 8` or `&name - &other`";

#[derive(Default)]
struct Sum {
    target: Option<Reference>,
    minus: Option<Reference>,
    addend: i64,
}

impl Sum {
    fn of(node: &SyntaxNode, module: &dyn Module) -> Result<Sum> {
        let mut sum = Sum::default();
        sum.add(node, false, module).and(Ok(sum))
    }

    fn add(&mut self, node: &SyntaxNode, is_subtracted: bool, module: &dyn Module) -> Result {
        match node.kind() {
            K::Paren => self.add(&node.operand(), is_subtracted, module),
            K::Infix if matches!(node.token().text(), "+" | "-") => {
                let signs = [is_subtracted, is_subtracted != (node.token().text() == "-")];
                node.expressions().zip(signs).try_for_each(|(term, sign)| self.add(&term, sign, module))
            }
            K::Literal => {
                let (ty, bits) = literal::constant(node, Some(Type::I64), module.platform())?;
                let value: BigInt = signed(&bits, ty.bits());
                let value =
                    i64::try_from(value).ok().filter(|_| ty.is_int()).ok_or_else(|| fault(node, FORMS))?;
                self.addend =
                    self.addend.wrapping_add(if is_subtracted { value.wrapping_neg() } else { value });
                Ok(())
            }
            K::Address if node.optional(K::SymbolRef).is_some() => {
                let place = if is_subtracted { &mut self.minus } else { &mut self.target };
                place.replace(reference(node, module)?).map_or(Ok(()), |_| Err(fault(node, FORMS)))
            }
            _ => Err(fault(node, FORMS)),
        }
    }
}

/// From an `Address` that has a `SymbolRef`. A label in quotes is taken on trust, as LLVM's are.
pub(super) fn reference(address: &SyntaxNode, module: &dyn Module) -> Result<Reference> {
    let (function, _) = symbol(module, &address.part(K::SymbolRef))?;
    let Some(node) = address.optional(K::LabelRef) else { return Ok(Reference::Symbol(function)) };
    let label = linker_name(&node.token())?;
    let labels = module.labels(function.bytes());
    let labels = labels.ok_or_else(|| fault(address, format!("`{function}` is no function of this file")))?;
    if node.token().kind() == K::Word && labels.binary_search(&label).is_err() {
        let known = labels.iter().filter_map(|label| str::from_utf8(label.bytes()).ok());
        return Err(unknown("target of a computed `goto` named", &node, known));
    }
    Ok(Reference::Label { function, label })
}

pub(super) fn plain_symbol(node: &SyntaxNode, module: &dyn Module) -> Result<Name> {
    match Sum::of(node, module)? {
        Sum { target: Some(Reference::Symbol(name)), minus: None, addend: 0 } => Ok(name),
        _ => Err(fault(node, "expected a symbol's address, such as `&name`")),
    }
}

pub(super) fn alias(header: Header, value: &SyntaxNode, module: &dyn Module) -> Result<Global> {
    let elements: Vec<_> = value.all(K::Argument).collect();
    if let [element] = &elements[..]
        && let Sum { target: Some(Reference::Symbol(target)), minus: None, addend } =
            Sum::of(&element.operand(), module)?
    {
        return unannotated(element).and(Ok(Global::Alias { header, target, offset: addend }));
    }
    Err(fault(value, "an alias stands for a symbol or an offset from one, as in `= &name + 8`"))
}
