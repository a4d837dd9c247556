//! The end of the text: what waited is settled, and streams become words and fragments.

use base::{IndexVec, index_vec};
use elf::assembly::{Directives, Fragment, SymbolDirective, Text};
use elf::{Relocation, Target};

use super::fields::Unresolved;
use super::sections::{Place, StreamId, Streams};
use super::symbols::{Meaning, SymbolId};
use super::value::{Base, Value};
use super::{Assembler, Result, fail};

/// For each stream, its number as a fragment. The function's own words have none.
type Numbers = IndexVec<StreamId, Option<u16>>;

impl Assembler<'_> {
    pub(super) fn finish(mut self) -> Result<elf::Code> {
        self.check_end()?;
        // To GNU as, an earlier statement may have defined these.
        if self.is_inline && !self.symbols.tested.is_empty() {
            self.diverge();
        }
        let mut order: Vec<_> = self.streams.all.indices().skip(self.is_inline.into()).collect();
        order.sort_by_key(|&stream| self.streams.all[stream].subsection);
        let mut numbers = index_vec![None; self.streams.all.len()];
        order.iter().enumerate().for_each(|(number, &stream)| numbers[stream] = Some(number as u16));

        self.settle_fields(&numbers)?;
        for symbol in self.symbols.all.indices() {
            self.export_definition(symbol, &numbers)?;
        }
        for (symbol, size) in std::mem::take(&mut self.symbols.sizes) {
            self.declare(symbol, SymbolDirective::Size(self.known_number(&size)? as u64), size.at)?;
        }

        let mut take = |stream: StreamId| std::mem::take(&mut self.streams.all[stream].fragment);
        self.directives.fragments = order.into_iter().map(&mut take).collect();
        if self.is_inline {
            let Fragment { bytes, relocations, data, align_log2, .. } = take(Streams::FIRST);
            self.code.words = bytes.as_chunks().0.iter().map(|&word| u32::from_be_bytes(word)).collect();
            self.code.relocations = relocations.into_iter().map(|(relocation, _)| relocation).collect();
            // Every function is aligned to a word.
            self.code.align_log2 = if align_log2 > 2 { align_log2 } else { 0 };
            self.directives.data = data;
        }
        self.code.directives = (self.directives != Directives::default()).then(|| Box::new(self.directives));
        self.code.texts = vec![Text { macros: self.macros.names(), ..self.text }];
        Ok(self.code)
    }

    fn check_end(&self) -> Result<()> {
        if let Some(procedure) = &self.procedure {
            return fail(procedure.at, "`.cfi_startproc` has no `.cfi_endproc`");
        }
        if !self.is_inline {
            return Ok(());
        }
        let end = self.streams.here();
        if end.stream != Streams::FIRST {
            return fail(self.streams.chosen_at, "inline assembly must return to its function's section");
        }
        if !end.offset.is_multiple_of(4) {
            return fail(0, "the data in this statement leaves the instructions after it misaligned");
        }
        match self.symbols.tested.iter().find(|&&(symbol, _)| !self.symbols.get(symbol).is_defined()) {
            Some(&(_, at)) => fail(at, "inline assembly can test only for symbols that it defines itself"),
            None => Ok(()),
        }
    }

    fn settle_fields(&mut self, numbers: &Numbers) -> Result<()> {
        for field in std::mem::take(&mut self.waiting) {
            let Some(Unresolved { kind, plus, minus, addend }) = self.settle(&field)? else { continue };
            let (Place { stream, offset }, at) = (field.place, field.expression.at);
            let relocation =
                Relocation { offset, kind, target: self.target_of(plus.base, numbers, at)?, addend };
            let minus = minus.map(|minus| self.target_of(minus.base, numbers, at)).transpose()?;
            if minus.is_some() && numbers[stream].is_none() {
                return fail(
                    at,
                    "among a function's instructions, only a label of this statement can be subtracted",
                );
            }
            self.streams.all[stream].fragment.relocations.push((relocation, minus));
        }
        Ok(())
    }

    fn export_definition(&mut self, id: SymbolId, numbers: &Numbers) -> Result<()> {
        let symbol = self.symbols.get(id);
        let definition = match &symbol.meaning {
            _ if symbol.is_private => return Ok(()),
            Meaning::Unknown | Meaning::Common => return Ok(()),
            Meaning::Label(place) => {
                SymbolDirective::Define { target: target_at(*place, numbers), addend: 0 }
            }
            Meaning::Equal(expression) => match self.value(expression)? {
                Value { part: None, plus: None, minus: None, addend } => SymbolDirective::Absolute(addend),
                Value { part: None, plus: Some(plus), minus: None, addend } => SymbolDirective::Define {
                    target: self.target_of(plus.base, numbers, expression.at)?,
                    addend,
                },
                _ => return fail(expression.at, "a symbol must stand for a number or an address"),
            },
        };
        let name = self.export(id);
        self.directives.symbols.push((name, definition));
        Ok(())
    }

    fn target_of(&mut self, base: Base, numbers: &Numbers, at: usize) -> Result<Target> {
        match base {
            Base::Place(place) => Ok(target_at(place, numbers)),
            Base::Operand(target) => Ok(target),
            Base::Symbol(id) if self.symbols.get(id).is_private => {
                let name = self.symbols.get(id).name.to_string().replace(super::UNIQUE, "${:uid}");
                fail(at, format!("`{name}` must be defined in the same piece of assembly, and is not"))
            }
            Base::Symbol(id) => Ok(Target::Named(self.export(id))),
        }
    }
}

fn target_at(Place { stream, offset }: Place, numbers: &Numbers) -> Target {
    numbers[stream].map_or(Target::Code(offset), |fragment| Target::Fragment { fragment, offset })
}
