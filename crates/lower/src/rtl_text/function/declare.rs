//! A function's names. Each holds for the whole function, wherever it is declared.

use base::Block;
use rtl::{Align, Annotation, Cell, Clause, Landing, Origin, SlotData, SlotRole, Subject, Type};
use syntax::rtl::{Node, SyntaxKind as K, SyntaxNode, SyntaxToken};

use super::{At, Local, Lowering, Scope};
use crate::rtl_text::arguments::{Settings, positional};
use crate::rtl_text::{data, fault, linker_name, literal, nearest, symbol, unknown, unknown_message};
use crate::{Result, ValueSource, error, limits};

impl Lowering<'_> {
    pub(super) fn declare(&mut self, item: &SyntaxNode, body: &SyntaxNode) {
        let params = item.part(K::Params).all(K::Param).zip(self.rtl.params().to_vec());
        for (param, cell) in params {
            self.attempt(|lowering| lowering.param(&param, cell));
        }

        let first = body.children().find(|child| !child.kind().is_declaration());
        // Nothing may lead to the entry, so it takes the first label only if that is never named.
        let is_named = |label: &SyntaxNode| {
            let name = label.part(K::Name).token();
            body.descendants().any(|node| {
                node.kind() == K::LabelRef && node.token().text().trim_matches('"') == name.text()
            })
        };
        let is_entry = |label: &SyntaxNode| first.as_ref() == Some(label) && !is_named(label);
        let mut later = Vec::new();
        for node in body.descendants() {
            match node.kind() {
                K::Binding => self.attempt(|lowering| lowering.binding(&node)),
                K::SlotDeclaration => self.attempt(|lowering| lowering.slot(&node)),
                K::Label => self.attempt(|lowering| {
                    let block = if is_entry(&node) { Block::ENTRY } else { lowering.rtl.new_block() };
                    define(&mut lowering.labels, &node.part(K::Name).token(), block)
                }),
                K::LabelExport | K::Personality | K::CatchTypes | K::Landing => later.push(node),
                _ => {}
            }
        }
        later.sort_by_key(SyntaxNode::kind);
        for node in later {
            self.attempt(|lowering| match node.kind() {
                K::LabelExport => lowering.export_label(&node.part(K::LabelRef), &node.part(K::Name)),
                K::Personality => {
                    lowering.symbol(&node.operand()).map(|symbol| lowering.rtl.set_personality(symbol))
                }
                K::CatchTypes => node.expressions().try_for_each(|each| lowering.catch_type(&each).map(drop)),
                _ => lowering.landing(&node),
            });
        }
    }

    fn param(&mut self, param: &SyntaxNode, cell: Cell) -> Result {
        let name = param.optional(K::Name);
        let name =
            name.ok_or_else(|| fault(param, format!("a parameter needs a name, as in `x: {param}`")))?;
        self.name_cell(&name.token(), cell)?;
        self.annotate(param, Subject::Cell(cell))
    }

    /// A cell's type may be written again, as long as it stays the same.
    fn binding(&mut self, binding: &SyntaxNode) -> Result {
        let name = binding.part(K::Name).token();
        let ty = literal::declared_type(binding, self.platform).inspect_err(|_| {
            _ = define(&mut self.values, &name, Local::Broken);
        })?;
        let cell = match self.values.get(name.text()) {
            Some(&(Local::Cell(cell), _)) if self.rtl.cell_type(cell) == ty => cell,
            Some(&(Local::Cell(cell), first)) => {
                let message =
                    format!("`{name}` is already an `{}`, and a cell has one type", self.rtl.cell_type(cell));
                return Err(fault(binding, message).with_related(first, "declared here").into());
            }
            _ => self.new_cell(&name, ty)?,
        };
        self.annotate(binding, Subject::Cell(cell))
    }

    fn new_cell(&mut self, name: &SyntaxToken, ty: Type) -> Result<Cell> {
        let cell = self.rtl.new_cell(ty);
        self.name_cell(name, cell)?;
        if let Some(register) = name.text().strip_prefix('%') {
            let pinned = self.rtl.annotate(Subject::Cell(cell), Annotation::Pin(register.into()));
            pinned.map_err(|fault| error(name.text_range(), fault.to_string()))?;
        }
        Ok(cell)
    }

    /// [`Lowering::finish`] works out its origin, and whether it is read.
    fn name_cell(&mut self, name: &SyntaxToken, cell: Cell) -> Result {
        define(&mut self.values, name, Local::Cell(cell))?;
        // A register that an expansion names is written in another item.
        let name = if self.expansions.is_empty() { name.text_range() } else { Default::default() };
        self.map.values.push(ValueSource {
            name,
            origin: Origin::HEADER,
            cells: cell..cell + 1,
            is_read: false,
        });
        Ok(())
    }

    fn slot(&mut self, node: &SyntaxNode) -> Result {
        let name = node.part(K::Name).token();
        let read = || -> Result<SlotData> {
            let bytes = literal::counted(&node.operand(), limits::object_bytes(self.platform))?;
            let role = if node.keyword("guard").is_some() { SlotRole::Guard } else { SlotRole::Object };
            Ok(SlotData { bytes, align: Settings::of(node).align("align", Align::of(8))?, role })
        };
        let slot = read().map(|data| self.rtl.new_slot(data));
        define(&mut self.values, &name, slot.as_ref().map_or(Local::Broken, |&slot| Local::Slot(slot)))?;
        slot.map(drop)
    }

    pub(super) fn export_label(&mut self, label: &SyntaxNode, name: &SyntaxNode) -> Result {
        let block = self.label(label)?;
        if self.exported.insert(block) || label != name {
            self.rtl.name_label(linker_name(&name.token())?, block);
        }
        Ok(())
    }

    fn landing(&mut self, node: &SyntaxNode) -> Result {
        let places: Vec<_> = node.part(K::Places).children().collect();
        let [exception, selector] = &places[..] else {
            return Err(fault(&node.part(K::Places), "expected two cells: the exception and its selector"));
        };
        let (exception, selector) = (self.receiver(exception)?, self.receiver(selector)?);
        let mut landing = Landing { clauses: Vec::new(), cleanup: false };
        for clause in node.expressions() {
            let arguments = clause.optional(K::Arguments).map_or(Ok(Vec::new()), |list| positional(&list))?;
            let types = arguments.iter().map(|each| self.catch_type(each)).collect::<Result<Vec<u32>>>()?;
            match (clause.first_token().as_ref().map(SyntaxToken::text), &types[..]) {
                (Some("cleanup"), []) => landing.cleanup = true,
                (Some("catch"), &[only]) => landing.clauses.push(Clause::Catch(only)),
                (Some("filter"), _) => landing.clauses.push(Clause::Filter(types)),
                _ => {
                    return Err(fault(
                        &clause,
                        "expected `catch(&type)`, `catch(any)`, `filter(...)` or `cleanup`",
                    ));
                }
            }
        }
        let id = self.rtl.new_landing(landing, exception, selector).at(node, &places)?;
        define(&mut self.landings, &node.part(K::Name).token(), id)
    }

    /// Types are numbered by their first mention.
    fn catch_type(&mut self, node: &SyntaxNode) -> Result<u32> {
        let descriptor = if node.text() == "any" { None } else { Some(self.symbol(node)?) };
        Ok(*self.catch_types.entry(descriptor).or_insert_with(|| self.rtl.add_catch_type(descriptor)))
    }

    fn symbol(&mut self, address: &SyntaxNode) -> Result<rtl::Symbol> {
        data::plain_symbol(address, self.module)?;
        let name = address.descendants().find(|node| node.kind() == K::SymbolRef);
        self.symbol_named(&name.expect("an address has a symbol"))
    }

    pub(super) fn symbol_named(&mut self, node: &SyntaxNode) -> Result<rtl::Symbol> {
        let (name, info) = symbol(self.module, node)?;
        Ok(self.rtl.symbol(rtl::unit::Reference::Symbol(name), info.facts(self.module)))
    }

    pub(super) fn label(&self, node: &SyntaxNode) -> Result<Block> {
        find(&self.labels, "label", node)
    }

    /// A register needs no declaration. It is then a word, an `f32`, or from `%f32` on an `f64`.
    pub(super) fn local(&mut self, name: &SyntaxToken) -> Result<Local> {
        let is_register = name.kind() == K::Register;
        if let Some(&(local, _)) =
            self.values.get(name.text()).filter(|_| is_register || self.expansions.is_empty())
        {
            return Ok(local);
        } else if is_register {
            let float = name.text().strip_prefix("%f").and_then(|number| number.parse::<u32>().ok());
            let ty = float.map_or(self.rtl.word(), |number| if number < 32 { Type::F32 } else { Type::F64 });
            return self.new_cell(name, ty).map(Local::Cell);
        }
        let message = if self.module.symbol(name.text().as_bytes()).is_some() {
            format!("`{name}` is a symbol and not a cell; its address is `&{name}`")
        } else if let Some(expansion) = self.expansions.last() {
            unknown_message("parameter", name.text(), nearest(name.text(), expansion.names()))
        } else {
            unknown_message("cell", name.text(), nearest(name.text(), self.values.keys().map(|key| &**key)))
        };
        Err(error(name.text_range(), message))
    }

    pub(super) fn cell(&mut self, name: &SyntaxToken) -> Result<Cell> {
        let is_known = name.kind() == K::Register || self.values.contains_key(name.text());
        match self.local(name) {
            Ok(Local::Cell(cell)) => Ok(cell),
            Ok(Local::Slot(_)) => {
                Err(error(name.text_range(), format!("`{name}` is a slot's address, which is fixed")))
            }
            Ok(Local::Broken) => Err(self.already_reported()),
            Err(mut fault) => {
                if !is_known && !fault.message.contains(';') {
                    fault.message += &format!("; a new one needs a type, as in `{name}: i64`");
                }
                Err(fault)
            }
        }
    }

    /// A `Binding` or a `ValueRef` that is assigned.
    pub(super) fn receiver(&mut self, node: &SyntaxNode) -> Result<Cell> {
        match node.kind() {
            K::Binding => self.cell(&node.part(K::Name).token()),
            K::ValueRef => self.cell(&node.token()),
            _ => Err(fault(node, "this result must go to a cell")),
        }
    }

    /// Repeats are dropped in the end, so this adds nothing.
    pub(super) fn already_reported(&self) -> Box<crate::Diagnostic> {
        self.diagnostics[0].clone().into()
    }
}

fn define<T>(scope: &mut Scope<T>, name: &SyntaxToken, value: T) -> Result {
    if let Some(&(_, first)) = scope.get(name.text()) {
        let fault = error(name.text_range(), format!("`{name}` is defined more than once"));
        return Err(fault.with_related(first, "first defined here").into());
    }
    scope.insert(name.text().into(), (value, name.text_range()));
    Ok(())
}

pub(super) fn find<T: Copy>(scope: &Scope<T>, what: &str, node: &SyntaxNode) -> Result<T> {
    let found = scope.get(node.token().text()).map(|&(value, _)| value);
    found.ok_or_else(|| unknown(what, node, scope.keys().map(|key| &**key)))
}
