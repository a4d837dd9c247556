//! One item's contents: runs of instructions, bytes and zeros, cut wherever a label, an unwind directive or a
//! fixup falls.

use std::borrow::Cow;
use std::fmt::Write;
use std::ops::Range;

use elf::layout::{Contents, Distance, Fixup, Item, ItemId, Layout, Resolution, SymbolId, Unwind};
use elf::{Cfi, Field, Note, Options, RelocationKind};
use rtl::Align;
use rtl::unit::Piece;

use super::directives::plus;
use super::{Listing, data, line};
use crate::isa::{self, Features, Inst, Kind, Wording};

/// Zeros follow the bytes up to `end`.
struct Run<'a> {
    start: u64,
    end: u64,
    bytes: Cow<'a, [u8]>,
    form: Form,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Code,
    Data,
    /// Inline assembly's own text stands for the bytes.
    Text,
}

/// What is written at an offset, besides plain bytes and instructions.
#[derive(Clone, Copy)]
enum Mark<'a> {
    Symbol(SymbolId),
    Label,
    Note(&'a Note),
    /// One of the function's statements of inline assembly.
    Text(usize),
    Start(&'a Unwind),
    Cfi(Cfi),
    End,
    Fixup(&'a Fixup),
    Distance(&'a Distance),
}

impl<'a> Listing<'a> {
    pub(super) fn contents(&mut self, id: ItemId) {
        let item = &self.layout.items[id];
        let marks = self.marks(id);
        let mut marks = &marks[..];
        let mut offset = 0;
        let mut in_delay_slot = false;
        for run in runs(self.layout, id) {
            while offset < run.end {
                let here = marks.split_off(..marks.iter().take_while(|&&(at, _)| at <= offset).count());
                let here = here.unwrap_or_default();
                here.iter().for_each(|&(_, mark)| self.mark(id, offset, mark));
                if run.form == Form::Text {
                    marks = &marks[marks.partition_point(|&(at, _)| at < run.end)..];
                    (offset, in_delay_slot) = (run.end, false);
                    continue;
                }
                let end = marks.first().map_or(run.end, |&(next, _)| next.min(run.end));
                let bytes = run.bytes.get((offset - run.start) as usize..).unwrap_or_default();
                offset += match bytes.first_chunk().filter(|_| run.form == Form::Code) {
                    Some(&word) => {
                        self.instruction(id, offset, u32::from_be_bytes(word), here, &mut in_delay_slot);
                        4
                    }
                    None => self.datum(item, offset..end, bytes, here),
                };
            }
        }
        marks.iter().for_each(|&(offset, mark)| self.mark(id, offset, mark));
    }

    /// Sorted by offset.
    fn marks(&self, id: ItemId) -> Vec<(u64, Mark<'a>)> {
        let item = &self.layout.items[id];
        let unwinds = &self.layout.unwinds[self.layout.unwinds.partition_point(|unwind| unwind.item < id)..];
        let mut marks: Vec<_> = self
            .names
            .symbols_in(id)
            .iter()
            .map(|&(offset, symbol)| (offset, Mark::Symbol(symbol)))
            .collect();
        for unwind in unwinds.iter().take_while(|unwind| unwind.item == id) {
            let procedure = &unwind.procedure;
            marks.push((procedure.range.start.into(), Mark::Start(unwind)));
            marks.extend(procedure.cfi.iter().map(|&(offset, cfi)| (offset.into(), Mark::Cfi(cfi))));
            marks.push((procedure.range.end.into(), Mark::End));
        }
        marks.extend(self.names.labels_in(id).iter().map(|&offset| (offset, Mark::Label)));
        if let Contents::Code(code) = item.contents {
            marks.extend(code.notes.iter().map(|(offset, note)| ((*offset).into(), Mark::Note(note))));
        }
        let texts = self.layout.texts.get(&Some(id)).map_or(&[][..], |texts| &texts.all);
        marks.extend(
            texts.iter().enumerate().map(|(index, (text, _))| (text.bytes.start.into(), Mark::Text(index))),
        );
        marks.extend(item.fixups.iter().map(|fixup| (fixup.offset, Mark::Fixup(fixup))));
        if let Contents::ExceptionTable { distances, .. } = &item.contents {
            marks.extend(distances.iter().map(|distance| (distance.offset, Mark::Distance(distance))));
        }
        // The last text may add to the unwind table without making any bytes.
        marks.sort_by_key(|&(offset, mark)| (offset, matches!(mark, Mark::End) && !texts.is_empty()));
        marks
    }

    fn mark(&mut self, item: ItemId, offset: u64, mark: Mark) {
        match mark {
            Mark::Symbol(symbol) => _ = writeln!(self.out, "{}:", self.names.symbol(symbol)),
            Mark::Label => _ = writeln!(self.out, "{}:", self.names.label(item, offset)),
            Mark::Note(Note::Label(name)) if let Some(label) = self.names.block_label(item, name) => {
                _ = writeln!(self.out, "{label}:");
            }
            Mark::Note(Note::Comment(text) | Note::Label(text)) => {
                text.split(char::is_control).for_each(|part| line(&mut self.out, format_args!("! {part}")));
            }
            Mark::Text(index) => self.text(Some(item), index),
            Mark::Start(unwind) => self.start_procedure(unwind),
            Mark::Cfi(cfi) => self.cfi(cfi),
            Mark::End => line(&mut self.out, format_args!(".cfi_endproc")),
            Mark::Fixup(_) | Mark::Distance(_) => {}
        }
    }

    fn instruction(
        &mut self,
        id: ItemId,
        offset: u64,
        word: u32,
        marks: &[(u64, Mark)],
        in_delay_slot: &mut bool,
    ) {
        let item = &self.layout.items[id];
        if let (Some(lines), Contents::Code(_)) = (&mut self.instruction_lines, &item.contents) {
            lines.push((self.out.len(), offset as u32));
        }
        let inst = decode(word, self.layout.options);
        let has_delay_slot = inst.is_some_and(|inst| inst.op.kind() == Kind::Transfer);
        // A label follows `ba,a`, which has no use for its slot.
        let is_labelled = marks.iter().any(|(_, mark)| matches!(mark, Mark::Label | Mark::Symbol(_)));
        let indent =
            if std::mem::replace(in_delay_slot, has_delay_slot) && !is_labelled { "\t " } else { "\t" };
        let Some(inst) = inst else {
            return line(&mut self.out, format_args!(".word {word:#010x}"));
        };

        let mut value =
            branch_target(item, offset, inst).map(|target| self.names.label(id, target).to_string());
        let mut marker = None;
        for (_, mark) in marks {
            let Mark::Fixup(fixup) = mark else { continue };
            let slot = if fixup.kind.field() == Field::Marker { &mut marker } else { &mut value };
            *slot = Some(self.address(fixup.kind, fixup.target, fixup.addend));
            if fixup.kind.calls_tls_helper() {
                value = Some(RelocationKind::TLS_HELPER.into());
            }
        }
        self.out.push_str(indent);
        inst.print_physical(&mut self.out, Wording { value: value.as_deref(), marker: marker.as_deref() });
        self.out.push('\n');
    }

    /// Writes data from the start of the range, and returns how many bytes that was.
    fn datum(&mut self, item: &Item, range: Range<u64>, bytes: &[u8], marks: &[(u64, Mark)]) -> u64 {
        let bytes = &bytes[..(range.end - range.start).min(bytes.len() as u64) as usize];
        match marks.last() {
            Some((_, Mark::Fixup(fixup))) => {
                self.address_datum(item, fixup);
                return fixup.kind.field().bytes().into();
            }
            Some((_, Mark::Distance(distance))) => {
                let (to, from) = (self.names.symbol(distance.to), self.names.symbol(distance.from));
                line(&mut self.out, format_args!(".uleb128 {to}-{from}"));
                return distance.bytes.into();
            }
            _ if bytes.is_empty() => {
                data::zeros(&mut self.out, range.end - range.start);
                return range.end - range.start;
            }
            _ => {}
        }
        let align = item.align.at_offset(range.start);
        match item.contents {
            Contents::Pieces(_) | Contents::Fragment(_) => data::bytes(&mut self.out, bytes, align),
            Contents::Code(_) => data::numbers(&mut self.out, bytes, align.min(Align::of(4))),
            _ if self.layout.sections[item.section].has(elf::section::STRINGS) => {
                data::bytes(&mut self.out, bytes, align)
            }
            _ => data::numbers(&mut self.out, bytes, align),
        }
        bytes.len() as u64
    }

    fn address_datum(&mut self, item: &Item, fixup: &Fixup) {
        let bytes = fixup.kind.field().bytes();
        let is_aligned = fixup.kind == RelocationKind::data(bytes, true)
            || fixup.kind.operator().is_some() && item.align.at_offset(fixup.offset).bytes() >= bytes.into();
        let value = match (fixup.minus, self.layout.resolve(item, fixup)) {
            // GNU as takes a difference across sections only in an aligned field.
            (Some(_), Ok(Resolution::Relocation { kind, addend })) if !is_aligned || bytes < 4 => {
                self.address(kind, fixup.target, addend)
            }
            (Some(minus), _) => {
                format!(
                    "{}-{}{}",
                    self.names.symbol(fixup.target),
                    self.names.symbol(minus),
                    plus(fixup.addend)
                )
            }
            (None, _) => self.address(fixup.kind, fixup.target, fixup.addend),
        };
        line(&mut self.out, format_args!("{} {value}", data::directive(bytes, is_aligned)));
    }

    fn address(&self, kind: RelocationKind, target: SymbolId, addend: i64) -> String {
        let stand_in = self.names.stand_in(target).filter(|_| self.instruction_lines.is_none());
        let (target, addend) =
            (stand_in.unwrap_or_else(|| self.names.symbol(target).to_string()), plus(addend));
        match kind.operator() {
            Some(operator) => format!("%{operator}({target}{addend})"),
            None => format!("{target}{addend}"),
        }
    }
}

fn runs<'a>(layout: &'a Layout, id: ItemId) -> Vec<Run<'a>> {
    let item = &layout.items[id];
    let mut runs: Vec<Run> = Vec::new();
    let mut add = |bytes: Cow<'a, [u8]>, zeros: u64, form| {
        let start = runs.last().map_or(0, |last| last.end);
        runs.push(Run { start, end: start + bytes.len() as u64 + zeros, bytes, form });
    };
    let mut add_mixed = |all: &[u8], others: &[Range<u32>], form| {
        let mut others = others.to_vec();
        others.sort_by_key(|range| range.start);
        let mut start = 0;
        for range in others.iter().map(|range| range.start as usize..range.end as usize) {
            add(all[start..range.start].to_vec().into(), 0, Form::Code);
            start = range.end;
            add(all[range].to_vec().into(), 0, form);
        }
        add(all[start..].to_vec().into(), item.bytes - all.len() as u64, Form::Code);
    };
    match &item.contents {
        Contents::Code(code) => {
            let bytes: Vec<_> = code.words.iter().flat_map(|word| word.to_be_bytes()).collect();
            if layout.texts.get(&Some(id)).is_some_and(|texts| texts.are_kept) {
                add_mixed(
                    &bytes,
                    &Vec::from_iter(code.texts.iter().map(|text| text.bytes.clone())),
                    Form::Text,
                );
            } else {
                add_mixed(
                    &bytes,
                    code.directives.as_ref().map_or(&[], |directives| &directives.data),
                    Form::Data,
                );
            }
        }
        Contents::Fragment(fragment) => add_mixed(&fragment.bytes, &fragment.data, Form::Data),
        Contents::Pieces(pieces) => pieces.iter().for_each(|piece| match piece {
            Piece::Bytes(bytes) => add(bytes.into(), 0, Form::Data),
            _ => add(Cow::default(), piece.bytes(), Form::Data),
        }),
        Contents::Bytes(bytes) => add(bytes[..].into(), item.bytes - bytes.len() as u64, Form::Data),
        Contents::ExceptionTable { bytes, .. } => add(bytes.into(), 0, Form::Data),
    }
    runs
}

/// The offsets that an item's branches and calls reach within it, with no help from a fixup.
pub(super) fn branch_targets(layout: &Layout, id: ItemId) -> Vec<u64> {
    let (item, options) = (&layout.items[id], layout.options);
    let mut targets = Vec::new();
    for run in runs(layout, id).iter().filter(|run| run.form == Form::Code) {
        for (&word, offset) in run.bytes.as_chunks().0.iter().zip((run.start..).step_by(4)) {
            // Branches and calls have the top bit clear, and most other words need no decoding.
            let inst = (word[0] < 0x80).then(|| decode(u32::from_be_bytes(word), options)).flatten();
            targets.extend(inst.and_then(|inst| branch_target(item, offset, inst)));
        }
    }
    targets
}

/// A distance of zero has no label: it is nearly always a field that a fixup fills.
fn branch_target(item: &Item, offset: u64, inst: Inst) -> Option<u64> {
    let words = Some(inst.get(inst.displacement()?)).filter(|&words| words != 0)?;
    offset.checked_add_signed(4 * i64::from(words)).filter(|&target| target <= item.bytes)
}

/// A function may be for a later processor than its unit.
fn decode(word: u32, options: Options) -> Option<Inst> {
    let older = (!options.v9).then(|| isa::decode(word, Features::ANY_V8)).flatten();
    older.or_else(|| isa::decode(word, Features::ANY_V9))
}
