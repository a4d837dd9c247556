//! The streams that bytes are appended to, and the directives that choose among them.

use base::{IndexVec, id, index_vec};
use elf::assembly::{Fragment, SectionRequest};
use elf::section::{self, EXECUTE, GROUP, MERGE};
use rtl::unit::{Comdat, Name};
use rustc_hash::FxHashMap;

use super::{Assembler, Cursor, Result, fail};
use crate::isa::{Bits, Inst, Reg};

/// How many bytes one text may store. Zeros at the end of a stream are not stored.
const STORED_BYTES_LIMIT: u64 = 1 << 28;

/// `ba,a,pt %xcc` with no displacement.
const SKIP: u32 = 0x3068_0000;

id! {
    pub struct StreamId = "stream{}"
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Place {
    pub stream: StreamId,
    pub offset: u32,
}

impl Place {
    pub fn location(self) -> (StreamId, i64) {
        (self.stream, self.offset.into())
    }
}

pub(super) struct Streams {
    /// The first is where the text starts: the function's own words, or else `.text`.
    pub all: IndexVec<StreamId, Stream>,
    by_key: FxHashMap<(SectionKey, u16), StreamId>,
    current: StreamId,
    previous: StreamId,
    /// The last two fields as they were at each `.pushsection`.
    pushed: Vec<(StreamId, StreamId)>,
    /// Where the current stream was chosen.
    pub chosen_at: usize,
    stored_bytes: u64,
}

/// A section's name and group, or `None` for the function's own section.
type SectionKey = Option<(Name, Option<Comdat>)>;

pub(super) struct Stream {
    pub fragment: Fragment,
    pub subsection: u16,
}

impl Streams {
    pub const FIRST: StreamId = StreamId::from_raw_unchecked(0);

    pub fn new(is_inline: bool) -> Streams {
        let section = (!is_inline).then(|| plain_request(Name::new(".text")));
        Streams {
            by_key: FxHashMap::from_iter([((key(section.as_ref()), 0), Streams::FIRST)]),
            all: index_vec![Stream { fragment: Fragment { section, ..Fragment::default() }, subsection: 0 }],
            current: Streams::FIRST,
            previous: Streams::FIRST,
            pushed: Vec::new(),
            chosen_at: 0,
            stored_bytes: 0,
        }
    }

    pub fn here(&self) -> Place {
        let fragment = &self.all[self.current].fragment;
        Place { stream: self.current, offset: fragment.bytes.len() as u32 + fragment.zeros }
    }

    pub fn fragment(&mut self) -> &mut Fragment {
        &mut self.all[self.current].fragment
    }

    pub fn instruction(&mut self, word: u32, at: usize) -> Result<Place> {
        let place = self.here();
        if !place.offset.is_multiple_of(4) {
            return fail(at, "the data before this instruction leaves it misaligned");
        }
        self.make_room(4, at)?;
        let fragment = self.fragment();
        fragment.align_log2 = fragment.align_log2.max(2);
        fragment.bytes.extend(word.to_be_bytes());
        Ok(place)
    }

    /// Appends so many copies of the bytes.
    pub fn data(&mut self, bytes: &[u8], count: u64, at: usize) -> Result<()> {
        let total = count.saturating_mul(bytes.len() as u64);
        self.make_room(total, at)?;
        let fragment = self.fragment();
        fragment.bytes.extend(bytes.iter().cycle().take(total as usize));
        mark_as_data(fragment, total as u32);
        Ok(())
    }

    pub fn fill(&mut self, byte: u8, count: u64, at: usize) -> Result<()> {
        // Words have no way to leave zeros out.
        if byte != 0 || self.current == Streams::FIRST {
            return self.data(&[byte], count, at);
        }
        if count.saturating_add(self.here().offset.into()) > u32::MAX.into() {
            return fail(at, "assembly text may add less than 4 GiB to a section");
        }
        self.fragment().zeros += count as u32;
        Ok(())
    }

    /// Without a byte to fill with, code is padded with `nop` and data with zeros. As in GNU as, V9 code
    /// branches over more than two.
    pub fn align(
        &mut self,
        align_log2: u8,
        byte: Option<u8>,
        most: u64,
        is_v9: bool,
        at: usize,
    ) -> Result<()> {
        let padding = u64::from(self.here().offset.wrapping_neg()) % (1 << align_log2);
        let fragment = self.fragment();
        fragment.align_log2 = fragment.align_log2.max(align_log2);
        let flags = |request: &SectionRequest| {
            section::with_flags(request.name.bytes(), request.flags.unwrap_or(0)).1
        };
        let is_code = fragment.section.as_ref().is_none_or(|request| flags(request) & EXECUTE != 0);
        if padding > most {
            return Ok(());
        }
        let nops = if is_code && byte.is_none() { padding / 4 } else { 0 };
        self.fill(byte.unwrap_or(0), padding - 4 * nops, at)?;
        let nop = Inst::<Reg>::nop().encode();
        let first =
            if is_v9 && nops > 2 && Bits::DISP19.fits(nops as i64) { SKIP | nops as u32 } else { nop };
        (0..nops).try_for_each(|index| self.instruction(if index == 0 { first } else { nop }, at).map(drop))
    }

    /// Sets aside space in `.bss`.
    pub fn reserve(&mut self, bytes: u64, align_log2: u8, at: usize) -> Result<Place> {
        let before = (self.current, self.previous, self.chosen_at);
        self.enter(Some(plain_request(Name::new(".bss"))), 0, at)?;
        self.align(align_log2, None, u64::MAX, false, at)?;
        let place = self.here();
        self.fill(0, bytes, at)?;
        (self.current, self.previous, self.chosen_at) = before;
        Ok(place)
    }

    /// Stores the zeros that more bytes are about to follow.
    fn make_room(&mut self, bytes: u64, at: usize) -> Result<()> {
        let zeros = std::mem::take(&mut self.fragment().zeros);
        self.stored_bytes = self.stored_bytes.saturating_add(bytes).saturating_add(zeros.into());
        if self.stored_bytes > STORED_BYTES_LIMIT {
            return fail(
                at,
                format!("assembly text may make only {} MiB of contents", STORED_BYTES_LIMIT >> 20),
            );
        }
        let fragment = self.fragment();
        fragment.bytes.resize(fragment.bytes.len() + zeros as usize, 0);
        mark_as_data(fragment, zeros);
        Ok(())
    }

    fn enter(&mut self, request: Option<SectionRequest>, subsection: u16, at: usize) -> Result<()> {
        let new = self.all.next_idx();
        let id = *self.by_key.entry((key(request.as_ref()), subsection)).or_insert(new);
        if u16::try_from(id.index()).is_err() {
            return fail(at, format!("assembly text may use only {} sections", u16::MAX));
        }
        if id == new {
            self.all.push(Stream { fragment: Fragment::default(), subsection });
        }
        // The first request that has flags describes the section.
        let section = &mut self.all[id].fragment.section;
        if section.as_ref().is_none_or(|known| known.flags.is_none()) {
            *section = request;
        }
        self.switch(id, self.current, at);
        Ok(())
    }

    fn switch(&mut self, current: StreamId, previous: StreamId, at: usize) {
        (self.current, self.previous, self.chosen_at) = (current, previous, at);
    }
}

/// Notes that the last so many bytes are not instructions.
fn mark_as_data(fragment: &mut Fragment, bytes: u32) {
    let end = fragment.bytes.len() as u32;
    match fragment.data.last_mut() {
        Some(last) if last.end == end - bytes => last.end = end,
        _ if bytes > 0 => fragment.data.push(end - bytes..end),
        _ => {}
    }
}

fn key(request: Option<&SectionRequest>) -> SectionKey {
    request.map(|request| (request.name.clone(), request.group.clone()))
}

fn plain_request(name: Name) -> SectionRequest {
    SectionRequest { name, flags: None, kind: None, entry_bytes: 0, group: None }
}

impl Assembler<'_> {
    pub(super) fn section_directive(
        &mut self,
        directive: &str,
        at: usize,
        line: &mut Cursor,
    ) -> Result<bool> {
        let Streams { current, previous, .. } = self.streams;
        let request = match directive {
            "text" | "data" | "bss" => Some(plain_request(Name::new(format!(".{directive}")))),
            "seg" => Some(plain_request(Name::new([&b"."[..], &line.string()?].concat()))),
            "section" | "pushsection" => Some(self.section_request(line)?),
            "subsection" => self.streams.fragment().section.clone(),
            "previous" => {
                // To GNU as, the section before the text's own is whichever the compiler left.
                if previous == current {
                    self.diverge();
                }
                self.streams.switch(previous, current, at);
                return Ok(true);
            }
            "popsection" => {
                let Some((current, previous)) = self.streams.pushed.pop() else {
                    return fail(at, "`.popsection` has no `.pushsection`");
                };
                self.streams.switch(current, previous, at);
                return Ok(true);
            }
            _ => return Ok(false),
        };
        let subsection = if line.is_empty() { 0 } else { self.number_in(line, 0, u16::MAX.into())? as u16 };
        if directive == "pushsection" {
            self.streams.pushed.push((current, previous));
        }
        // Inline assembly says `.text` to get back to its function, whatever section that is in.
        let is_return = self.is_inline
            && directive != "pushsection"
            && request
                .as_ref()
                .is_some_and(|request| request.name.bytes() == b".text" && request.group.is_none());
        self.text.returns_to_text |= is_return;
        // GNU as puts a subsection after all the unit's code, and not after this text's.
        if subsection != 0 {
            self.diverge();
        }
        self.streams.enter(request.filter(|_| !is_return), subsection, at).map(|()| true)
    }

    /// Reads `name [, "flags" [, @type [, entry size] [, group [, comdat]]]]`, or `name, #flag, ...`.
    fn section_request(&mut self, line: &mut Cursor) -> Result<SectionRequest> {
        let mut request = plain_request(line.loose_name()?);
        if !line.eat(",") {
            return Ok(request);
        }
        if line.rest().starts_with('#') {
            return sun_attributes(request, line);
        }
        let at = line.offset();
        let (mut flags, mut inherited) = (0, 0);
        for letter in line.string()?.into_iter().map(char::from) {
            match section::FLAG_LETTERS.iter().find(|&&(known, _)| known == letter) {
                Some((_, flag)) => flags |= flag,
                None if letter == '?' => {
                    let current = self.streams.fragment().section.as_ref();
                    request.group = current.and_then(|current| current.group.clone());
                    // Only the layout knows the group of the function's own section.
                    inherited = current.map_or(GROUP, |current| current.flags.unwrap_or(0) & GROUP);
                }
                None => return fail(at, format!("the section flag `{letter}` is not supported")),
            }
        }
        request.flags = Some(flags | inherited);
        if line.eat(",") {
            let start = *line;
            let name = line.take_while(|character| character != ',').trim_matches(['@', '%', '"']);
            request.kind = Some(section_kind(name).map_or_else(|| start.expected("a section type"), Ok)?);
        }
        if flags & MERGE != 0 {
            line.expect(",")?;
            request.entry_bytes = self.number_in(line, 1, u16::MAX.into())? as u32;
        }
        if flags & GROUP != 0 {
            line.expect(",")?;
            let signature = line.loose_name()?;
            let deduplicate = line.eat(",") && line.expect("comdat").map(|()| true)?;
            request.group = Some(Comdat { signature, deduplicate });
        }
        Ok(request)
    }
}

fn sun_attributes(mut request: SectionRequest, line: &mut Cursor) -> Result<SectionRequest> {
    let mut flags = 0;
    for mut attribute in line.operands() {
        let start = attribute;
        match attribute.word_after("#").unwrap_or_default() {
            "alloc" => flags |= section::ALLOCATE,
            "write" => flags |= section::WRITE,
            "execinstr" => flags |= EXECUTE,
            "exclude" => flags |= section::EXCLUDE,
            "tls" => flags |= section::THREAD_LOCAL,
            name if section_kind(name).is_some() => request.kind = section_kind(name),
            _ => return start.expected("a section attribute"),
        }
        attribute.end()?;
    }
    Ok(SectionRequest { flags: Some(flags), ..request })
}

fn section_kind(name: &str) -> Option<u32> {
    section::KIND_NAMES.iter().find(|(known, _)| *known == name).map(|&(_, kind)| kind)
}
