//! One function's rows of the line table, which also decide the code of each scope.
//!
//! Every word has the place of the instruction that it came from, but a debugger stops only at rows that are
//! *statements*. The words are cut into runs of one line, and a run is a statement if it holds the deed itself, and
//! not just a constant that was hoisted or a load that was started early.

use base::{IndexVec, index_vec};
use elf::Code;
use rtl::Origin;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Transfer;
use super::scopes::{Finder, ScopeId, Spot};
use crate::metadata::{NodeRef, Subprogram};

pub struct Lines<'a> {
    pub rows: Vec<Row<'a>>,
    /// Where a debugger should stop for each instruction.
    pub starts: IndexVec<Origin, Option<u32>>,
}

pub struct Row<'a> {
    pub offset: u32,
    pub spot: Spot<'a>,
    pub is_statement: bool,
    pub ends_prologue: bool,
}

#[derive(Clone, Copy, Default)]
struct Word {
    origin: usize,
    /// It is the last step of its instruction, or a transfer.
    completes: bool,
    is_transfer: bool,
    is_call: bool,
    /// Control can come to it from elsewhere.
    is_target: bool,
}

#[derive(Clone, Copy)]
struct Source<'a> {
    spot: Spot<'a>,
    scope: Option<ScopeId>,
    instance: ScopeId,
    atom: Option<(u64, u8)>,
}

impl<'a> Source<'a> {
    fn line(&self) -> (ScopeId, Option<NodeRef<'a>>, u32) {
        (self.instance, self.spot.file, self.spot.line)
    }
}

pub fn table<'a>(
    finder: &mut Finder<'_, 'a>,
    subprogram: &Subprogram<'a>,
    code: &Code,
    transfers: &[Transfer],
) -> Lines<'a> {
    let words = words(code, transfers);
    let locations = &finder.marks.locations.raw;
    let source = |word: &Word| {
        let location = locations.get(word.origin)?.as_ref()?;
        let place = finder.place(location)?;
        let scope = finder.scope((place.scope, (place.inlined_at, location.inlining)));
        let instance = scope.map_or(ScopeId::FUNCTION, |scope| finder.scopes[scope].instance);
        Some(Source { spot: finder.spot(place), scope, instance, atom: place.atom })
    };
    let own: Vec<_> = words.iter().map(source).collect();
    let body = prologue_end(&words, &own, locations.iter().position(Option::is_some).unwrap_or(0));
    let opening = Spot { file: subprogram.file, line: subprogram.scope_line, column: 0 };
    let sources = fill_gaps(&words, &own, opening, body);

    let (mut scope, mut offset) = (ScopeId::FUNCTION, 0);
    for span in sources.chunk_by(|one, next| one.scope == next.scope) {
        let start = offset;
        (scope, offset) = (span[0].scope.unwrap_or(scope), start + 4 * span.len() as u32);
        finder.cover(scope, start..offset);
    }

    let mut lines = Lines { rows: Vec::new(), starts: index_vec![None; locations.len()] };
    lines.rows.push(Row { offset: 0, spot: opening, is_statement: true, ends_prologue: false });
    let mut run = 0;
    for (index, statement) in statements(&words, &own, &sources, body).into_iter().enumerate() {
        let (offset, spot) = (4 * index as u32, sources[index].spot);
        let is_statement = statement == Some(true);
        if is_statement || lines.rows.last().is_some_and(|row| row.spot != spot) {
            lines.rows.push(Row { offset, spot, is_statement, ends_prologue: index == body });
        }
        run = if statement.is_some() { offset } else { run };
        if let Some(start) = lines.starts.raw.get_mut(words[index].origin).filter(|_| words[index].completes)
        {
            start.get_or_insert(run);
        }
    }
    lines
}

fn words(code: &Code, transfers: &[Transfer]) -> Vec<Word> {
    let count = code.words.len();
    let (origins, positions) = (each_word(&code.origins, count), each_word(&code.positions, count));
    let origins: Vec<_> =
        origins.map(|origin| origin.unwrap_or(Origin::HEADER).index()).zip(positions).collect();
    let mut last = vec![None; origins.iter().map(|&(origin, _)| origin + 1).max().unwrap_or(0)];
    origins.iter().for_each(|&(origin, position)| last[origin] = last[origin].max(position));
    // A branch that takes a copy of its target's first word goes past that, so a breakpoint there would miss it.
    let slots = transfers.iter().filter(|transfer| transfer.has_delay_slot && transfer.target.is_some());
    let copied: FxHashSet<_> =
        slots.filter_map(|transfer| origins.get(transfer.offset as usize / 4 + 1)).collect();
    let word = |step @ &(origin, position)| Word {
        origin,
        completes: last[origin] == position && !copied.contains(step),
        ..Word::default()
    };
    let mut words: Vec<_> = origins.iter().map(word).collect();

    for transfer in transfers {
        let index = transfer.offset as usize / 4;
        let origin = words[index].origin;
        words[index] =
            Word { origin, completes: true, is_transfer: true, is_call: transfer.is_call, is_target: false };
        // A debugger looks a caller up just before its return address, which is in the delay slot.
        if let Some(slot) = words.get_mut(index + 1).filter(|_| transfer.has_delay_slot) {
            *slot = Word { origin, ..Word::default() };
        }
    }
    let calls = code.exceptions.iter().flat_map(|exceptions| &exceptions.calls);
    let targets = (transfers.iter().filter_map(|transfer| transfer.target))
        .chain(code.jump_tables.iter().flatten().copied())
        .chain(code.block_offsets.iter().map(|&(_, offset)| offset))
        .chain(calls.filter_map(|call| Some(call.handler?.landing_pad)));
    for offset in targets {
        if let Some(word) = words.get_mut(offset as usize / 4) {
            word.is_target = true;
        }
    }
    words
}

/// Spreads a table in which each value holds until the next.
fn each_word<T: Copy>(table: &[(u32, T)], count: usize) -> impl Iterator<Item = Option<T>> {
    let (mut rest, mut value) = (table.iter().peekable(), None);
    (0..count as u32).map(move |index| {
        while let Some(&(_, next)) = rest.next_if(|&&(offset, _)| offset <= 4 * index) {
            value = Some(next);
        }
        value
    })
}

/// The first word with a line after those that store the parameters, which come from the instructions before the first
/// that has a place. It is never past a branch of the function's own, so that every call reaches it.
fn prologue_end(words: &[Word], own: &[Option<Source>], first_located: usize) -> usize {
    let is_own = |word: &Word| word.origin != Origin::HEADER.index();
    let is_store = |word: &Word| is_own(word) && word.origin < first_located;
    let leaves = |word: &Word| word.is_transfer && !(word.is_call && is_store(word));
    let limit = words.iter().position(|word| is_own(word) && (word.is_target || leaves(word)));
    let limit = limit.unwrap_or(words.len() - 1);
    let last_store = words[..limit].iter().rposition(is_store);
    let has_line = |&index: &usize| own[index].is_some_and(|source| source.spot.line != 0);
    (last_store.map_or(0, |last| last + 1)..limit).find(has_line).unwrap_or(limit)
}

/// A word with no place continues the one before. Where control joins, it leads into the one after, or has no line.
fn fill_gaps<'a>(
    words: &[Word],
    own: &[Option<Source<'a>>],
    opening: Spot<'a>,
    body: usize,
) -> Vec<Source<'a>> {
    let mut last = Source { spot: opening, scope: None, instance: ScopeId::FUNCTION, atom: None };
    let fill = |index: usize| {
        if let Some(source) = own[index].filter(|source| index != body || source.spot.line != 0) {
            last = source;
        } else if index > body && words[index].is_target {
            let block = (index + 1..words.len())
                .take_while(|&next| !words[next].is_target && !words[next - 1].is_transfer);
            let lineless = Source { spot: Spot { line: 0, column: 0, ..last.spot }, ..last };
            last = block.into_iter().find_map(|next| own[next]).unwrap_or(lineless);
        }
        last
    };
    (0..words.len()).map(fill).collect()
}

/// For each word that starts a run, whether that is a statement.
fn statements(words: &[Word], own: &[Option<Source>], sources: &[Source], body: usize) -> Vec<Option<bool>> {
    let mut best_ranks = FxHashMap::default();
    for (source, (group, rank)) in own.iter().flatten().filter_map(|source| Some((source, source.atom?))) {
        let best = best_ranks.entry((source.instance, group)).or_insert(rank);
        *best = rank.min(*best);
    }
    let is_deed = |word: Word, source: Source| {
        let is_key = source.atom.is_some_and(|(group, rank)| best_ranks[&(source.instance, group)] == rank);
        word.completes && (is_key || word.is_call || best_ranks.is_empty())
    };

    let (mut runs, mut start) = (vec![None; words.len()], body);
    runs[body] = Some(true);
    for index in body + 1..words.len() {
        if words[index].is_target || sources[index].line() != sources[start].line() {
            (start, runs[index]) = (index, Some(false));
        }
        if own[index].is_some_and(|source| source.spot.line != 0 && is_deed(words[index], source)) {
            runs[start] = Some(true);
        }
    }

    // Every line that has code can have a breakpoint.
    let starts = || (body..words.len()).filter(|&index| sources[index].spot.line != 0);
    let stops = starts().filter(|&index| runs[index] == Some(true));
    let mut stops: FxHashSet<_> = stops.map(|index| sources[index].line()).collect();
    for index in starts() {
        if runs[index] == Some(false) && stops.insert(sources[index].line()) {
            runs[index] = Some(true);
        }
    }
    runs
}
