//! LLVM's types, and how the SPARC ABIs lay them out. Each item makes a table of the ones that it uses.
//!
//! A named type is laid out once for the file, as a [`NamedType`]. The table refers to that, and takes in the type of
//! a field only when it is asked for, so a function pays for the fields that it uses.

mod named;
mod nesting;

use std::borrow::Cow;
use std::cell::RefCell;
use std::fmt::{self, Write};

use base::{IndexVec, List, Pool, id};
use rtl::{Align, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::named::Closure;
pub use self::named::NamedType;
pub use self::nesting::EndlessTypes;
pub(crate) use self::nesting::contains_itself;
use crate::Module;

id! {
    pub(crate) struct AggregateId = "aggregate{}"
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Ty {
    #[default]
    Void,
    Label,
    Metadata,
    /// An integer or a float, or a vector of them.
    Number(Type),
    /// A pointer or a vector of them, held as words.
    Pointer(Type),
    Aggregate(AggregateId),
}

impl Ty {
    pub(crate) const BOOL: Ty = Ty::Number(Type::BOOL);

    /// The type of the one cell that holds it, unless it takes none or several.
    #[inline]
    pub(crate) fn cell_type(self) -> Option<Type> {
        match self {
            Ty::Number(ty) | Ty::Pointer(ty) => Some(ty),
            _ => None,
        }
    }

    /// Numbers or pointers, as this is, in another shape.
    pub(crate) fn reshaped(self, shape: Type) -> Ty {
        if matches!(self, Ty::Pointer(_)) { Ty::Pointer(shape) } else { Ty::Number(shape) }
    }
}

/// The types that an operand may have.
#[derive(Clone, Copy)]
pub(crate) enum Wanted {
    Int,
    Ints,
    Floats,
    Pointer,
    Pointers,
    IntsOrPointers,
    Vector,
    OneCell,
}

impl Wanted {
    #[inline(always)]
    pub(crate) fn accepts(self, ty: Ty) -> bool {
        match (self, ty) {
            (Wanted::Int, Ty::Number(ty)) => ty.is_int() && !ty.is_vector(),
            (Wanted::Ints | Wanted::IntsOrPointers, Ty::Number(ty)) => ty.is_int(),
            (Wanted::Floats, Ty::Number(ty)) => ty.is_float(),
            (Wanted::Pointer, Ty::Pointer(ty)) => !ty.is_vector(),
            (Wanted::Pointers | Wanted::IntsOrPointers, Ty::Pointer(_)) => true,
            (Wanted::Vector, Ty::Number(ty) | Ty::Pointer(ty)) => ty.is_vector(),
            (Wanted::OneCell, Ty::Number(_) | Ty::Pointer(_)) => true,
            _ => false,
        }
    }

    pub(crate) fn description(self) -> &'static str {
        match self {
            Wanted::Int => "an integer type",
            Wanted::Ints => "an integer type or a vector of one",
            Wanted::Floats => "a floating-point type or a vector of one",
            Wanted::Pointer => "`ptr`",
            Wanted::Pointers => "`ptr` or a vector of it",
            Wanted::IntsOrPointers => "an integer type, `ptr` or a vector of either",
            Wanted::Vector => "a vector type",
            Wanted::OneCell => "a number, pointer or vector type",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Shape {
    Array { element: Ty, count: u64 },
    Struct { fields: List<Field>, packed: bool },
    Opaque,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Field {
    pub(crate) ty: Ty,
    pub(crate) offset: u64,
    /// How many members of the flattened aggregate come before it.
    pub(crate) first_member: u64,
}

/// A scalar or vector within a flattened value.
#[derive(Clone, Copy)]
pub(crate) struct Member {
    pub(crate) ty: Ty,
    pub(crate) cell_type: Type,
    pub(crate) offset: u64,
}

/// Its counts saturate, so whoever needs one exactly checks it against a limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    /// With the padding that an array element has.
    pub(crate) bytes: u64,
    pub(crate) align: Align,
    pub(crate) members: u64,
    pub(crate) nesting: u32,
    pub(crate) is_unsized: bool,
    pub(crate) has_array: bool,
    /// The size of the largest array of bytes that it is, or has as a field.
    pub(crate) buffer_bytes: u64,
}

#[derive(Clone, Copy)]
struct Aggregate<'a> {
    shape: Shape,
    layout: Layout,
    name: Option<&'a str>,
    /// Where its fields are, if not in this table.
    source: Option<&'a Closure>,
}

pub(crate) type FieldTypes = SmallVec<[Ty; 8]>;

/// It only grows, so the parser, the scope and the emitter share it.
pub(crate) struct Types<'a> {
    module: &'a dyn Module,
    pub(crate) word: Type,
    wide_integer_align: Align,
    table: RefCell<Table<'a>>,
}

#[derive(Default)]
struct Table<'a> {
    aggregates: IndexVec<AggregateId, Aggregate<'a>>,
    fields: Pool<Field>,
    arrays: FxHashMap<(Ty, u64), Ty>,
    literal_structs: FxHashMap<(FieldTypes, bool), Ty>,
    named: FxHashMap<Cow<'a, [u8]>, Ty>,
    imported: FxHashMap<(*const Closure, AggregateId), Ty>,
}

impl<'a> Types<'a> {
    pub(crate) fn new(module: &'a dyn Module) -> Types<'a> {
        Types {
            module,
            word: module.platform().word(),
            wide_integer_align: module.wide_integer_align(),
            table: RefCell::default(),
        }
    }

    #[inline]
    fn aggregate(&self, id: AggregateId) -> Aggregate<'a> {
        self.table.borrow().aggregates[id]
    }

    pub(crate) fn array(&self, element: Ty, count: u64) -> Ty {
        if let Some(&ty) = self.table.borrow().arrays.get(&(element, count)) {
            return ty;
        }
        let inner = self.layout(element);
        let layout = Layout {
            bytes: inner.bytes.saturating_mul(count),
            members: inner.members.saturating_mul(count),
            nesting: inner.nesting + 1,
            has_array: true,
            buffer_bytes: if element == Ty::Number(Type::I8) { count } else { 0 },
            ..inner
        };
        let ty = self.add(Shape::Array { element, count }, layout, None);
        *self.table.borrow_mut().arrays.entry((element, count)).or_insert(ty)
    }

    /// Structures without a name are the same type when their fields are.
    pub(crate) fn structure(&self, field_types: FieldTypes, packed: bool, name: Option<&'a str>) -> Ty {
        if name.is_some() {
            return self.new_structure(&field_types, packed, name);
        }
        let key = (field_types, packed);
        if let Some(&ty) = self.table.borrow().literal_structs.get(&key) {
            return ty;
        }
        let ty = self.new_structure(&key.0, packed, None);
        *self.table.borrow_mut().literal_structs.entry(key).or_insert(ty)
    }

    fn new_structure(&self, field_types: &[Ty], packed: bool, name: Option<&'a str>) -> Ty {
        let round_up =
            |bytes: u64, align: Align| bytes.checked_next_multiple_of(align.bytes()).unwrap_or(u64::MAX);
        let first_field = self.table.borrow().fields.len();
        let mut whole = Layout::default();
        for &ty in field_types {
            let field = self.layout(ty);
            let align = if packed { Align::BYTE } else { field.align };
            let offset = round_up(whole.bytes, align);
            self.table.borrow_mut().fields.push(Field { ty, offset, first_member: whole.members });
            whole = Layout {
                bytes: offset.saturating_add(field.bytes),
                align: whole.align.max(align),
                members: whole.members.saturating_add(field.members),
                nesting: whole.nesting.max(field.nesting + 1),
                is_unsized: whole.is_unsized || field.is_unsized,
                has_array: whole.has_array || field.has_array,
                buffer_bytes: whole.buffer_bytes.max(field.buffer_bytes),
            };
        }
        whole.bytes = round_up(whole.bytes, whole.align);
        let fields = self.table.borrow().fields.since(first_field);
        self.add(Shape::Struct { fields, packed }, whole, name)
    }

    pub(crate) fn opaque(&self, name: &'a str) -> Ty {
        self.add(Shape::Opaque, Layout { is_unsized: true, ..Layout::default() }, Some(name))
    }

    fn add(&self, shape: Shape, layout: Layout, name: Option<&'a str>) -> Ty {
        Ty::Aggregate(self.table.borrow_mut().aggregates.push(Aggregate {
            shape,
            layout,
            name,
            source: None,
        }))
    }

    #[inline]
    pub(crate) fn layout(&self, ty: Ty) -> Layout {
        match ty {
            Ty::Number(ty) | Ty::Pointer(ty) => {
                let align = self.alignment(ty);
                Layout { bytes: align.round_up(ty.bytes().into()), align, members: 1, ..Layout::default() }
            }
            Ty::Aggregate(id) => self.aggregate(id).layout,
            Ty::Void | Ty::Label | Ty::Metadata => Layout { is_unsized: true, ..Layout::default() },
        }
    }

    #[inline]
    fn alignment(&self, ty: Type) -> Align {
        let natural = u64::from(ty.bytes().next_power_of_two());
        Align::of(match ty {
            _ if ty.is_vector() => natural,
            Type::F128 => 2 * u64::from(self.word.bytes()),
            _ => natural.min(self.wide_integer_align.bytes()),
        })
    }

    pub(crate) fn shape(&self, ty: Ty) -> Option<Shape> {
        let Ty::Aggregate(id) = ty else { return None };
        Some(self.aggregate(id).shape)
    }

    /// A named type's name, as it is written.
    pub(crate) fn name(&self, ty: Ty) -> Option<&'a str> {
        let Ty::Aggregate(id) = ty else { return None };
        self.aggregate(id).name
    }

    pub(crate) fn is_literal_struct(&self, ty: Ty) -> bool {
        matches!(self.shape(ty), Some(Shape::Struct { packed: false, .. })) && self.name(ty).is_none()
    }

    /// A structure's field or an array's element.
    pub(crate) fn field(&self, aggregate: Ty, index: u64) -> Option<Field> {
        let Ty::Aggregate(id) = aggregate else { return None };
        let Aggregate { shape, source, .. } = self.aggregate(id);
        match shape {
            Shape::Struct { fields, .. } => {
                let index = usize::try_from(index).ok()?;
                let Some(source) = source else {
                    return self.table.borrow().fields[fields].get(index).copied();
                };
                let field = *source.fields[fields].get(index)?;
                Some(Field { ty: self.import(source, field.ty), ..field })
            }
            Shape::Array { element, count } if index < count => {
                let Layout { bytes, members, .. } = self.layout(element);
                let (offset, first_member) = (bytes.saturating_mul(index), members.saturating_mul(index));
                Some(Field { ty: element, offset, first_member })
            }
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn member_count(&self, ty: Ty) -> usize {
        match ty {
            Ty::Aggregate(id) => self.aggregate(id).layout.members as usize,
            _ => usize::from(ty.cell_type().is_some()),
        }
    }

    /// Flattens a type whose member count is within the limit.
    #[inline]
    pub(crate) fn members(&self, ty: Ty) -> SmallVec<[Member; 2]> {
        let mut members = SmallVec::new();
        match ty.cell_type() {
            Some(cell_type) => members.push(Member { ty, cell_type, offset: 0 }),
            None => self.add_members(ty, 0, &mut members),
        }
        members
    }

    fn add_members(&self, ty: Ty, offset: u64, members: &mut SmallVec<[Member; 2]>) {
        if let Some(cell_type) = ty.cell_type() {
            members.push(Member { ty, cell_type, offset });
        } else if self.member_count(ty) > 0 {
            for field in (0..).map_while(|index| self.field(ty, index)) {
                self.add_members(field.ty, offset + field.offset, members);
            }
        }
    }

    /// As LLVM writes it. Through names a type can double with each line, so a long one loses its last fields.
    pub(crate) fn show(&self, ty: Ty) -> String {
        let mut text = String::new();
        _ = self.write(ty, &mut text);
        text
    }

    fn write(&self, ty: Ty, out: &mut String) -> fmt::Result {
        match ty {
            Ty::Void => out.write_str("void"),
            Ty::Label => out.write_str("label"),
            Ty::Metadata => out.write_str("metadata"),
            Ty::Number(shape) | Ty::Pointer(shape) if shape.is_vector() => {
                write!(out, "<{} x {}>", shape.lanes(), self.show(ty.reshaped(shape.element())))
            }
            Ty::Pointer(_) => out.write_str("ptr"),
            Ty::Number(Type::F16) => out.write_str("half"),
            Ty::Number(Type::F32) => out.write_str("float"),
            Ty::Number(Type::F64) => out.write_str("double"),
            Ty::Number(Type::F128) => out.write_str("fp128"),
            Ty::Number(integer) => write!(out, "{integer}"),
            Ty::Aggregate(id) => self.write_aggregate(ty, self.aggregate(id), out),
        }
    }

    fn write_aggregate(&self, ty: Ty, aggregate: Aggregate, out: &mut String) -> fmt::Result {
        match (aggregate.name, aggregate.shape) {
            (None, Shape::Array { element, count }) => {
                write!(out, "[{count} x ")?;
                self.write(element, out)?;
                out.write_str("]")
            }
            (None, Shape::Struct { fields, packed }) => {
                out.write_str(if packed { "<{" } else { "{" })?;
                self.write_fields(ty, fields.len(), out)?;
                out.write_str(if packed { "}>" } else { "}" })
            }
            (name, _) => out.write_str(name.unwrap_or_default()),
        }
    }

    fn write_fields(&self, ty: Ty, count: usize, out: &mut String) -> fmt::Result {
        const LONG: usize = 200;
        for (position, field) in (0..).map_while(|index| self.field(ty, index)).enumerate() {
            out.write_str(if position == 0 { " " } else { ", " })?;
            if out.len() > LONG {
                return out.write_str("... ");
            }
            self.write(field.ty, out)?;
        }
        out.write_str(if count == 0 { "" } else { " " })
    }
}
