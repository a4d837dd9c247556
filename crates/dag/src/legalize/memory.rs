//! Loads, stores, copies and fills. A misaligned access traps, so each is cut to what its alignment allows.

use rtl::{Access, Align, BinaryOp, Conversion, Extension, IntCondition, Type};
use smallvec::{SmallVec, smallvec};

use super::{Legalizer, Parts, Scalar, shape};
use crate::{Goal, Memory, Node, Op};

/// The most accesses that stand in for a call to `memcpy` or `memset`.
const INLINE_COPIES: usize = 8;
const INLINE_FILLS: usize = 12;
/// What a call of either takes: the words that pass its arguments and keep values from it, and the instructions that
/// it issues beyond those accesses.
const CALL_WORDS: usize = 6;
const CALL_COST: f32 = 30.0;
/// Even a copy that may call no routine is a loop beyond this many.
const UNROLLED: usize = 64;

/// An offset and a size in bytes.
type Chunk = (u64, u32);

impl Legalizer<'_> {
    pub(super) fn load(&mut self, address: Node, ty: Type, access: Access, extension: Extension) -> Parts {
        let (element, lanes) = shape(ty);
        if self.is_atomic(ty, access) {
            let bits = self.atomic_load(address, ty.total_bits(), access);
            return self.unpack(&bits, ty);
        }
        if lanes == 1 {
            return self.load_scalar(address, element, access, extension).parts;
        }
        if self.moves_packed(address, ty, access) {
            let packed = self.load_integer(address, ty.total_bits(), access, extension);
            return self.unpack(&packed, ty);
        }
        let offsets = (0..lanes).map(|lane| u64::from(lane * element.bytes()));
        let lanes = offsets.flat_map(|offset| {
            let address = self.offset_address(address, offset);
            self.load_scalar(address, element, access.at_offset(offset), extension).parts
        });
        lanes.collect()
    }

    /// Whether a vector is moved as one integer: its lanes share bytes, or it is volatile and that takes fewer accesses.
    fn moves_packed(&self, address: Node, ty: Type, access: Access) -> bool {
        let (element, _) = shape(ty);
        let widest = self.alignment(address, access.align).bytes().min(self.widest_access());
        element.bits() % 8 != 0
            || access.volatile && ty.total_bits() <= Type::MAX_BITS && widest > element.bytes().into()
    }

    /// An atomic value is moved as one integer, so one that is too wide for that is refused.
    fn is_atomic(&mut self, ty: Type, access: Access) -> bool {
        if access.atomic.is_some() && ty.total_bits() > Type::MAX_BITS {
            self.refuse(&format!("an atomic access may have at most {} bits", Type::MAX_BITS));
            return false;
        }
        access.atomic.is_some()
    }

    fn load_scalar(&mut self, address: Node, ty: Type, access: Access, extension: Extension) -> Scalar {
        if self.has_registers_for(ty) && self.alignment(address, access.align).bytes() >= ty.bytes().into() {
            return Scalar::one(ty.bits(), self.out.load(Memory::new(access, ty.bytes()), ty, address));
        }
        let bits = self.load_integer(address, ty.bits(), access, extension);
        self.with_bits(ty, &bits)
    }

    fn load_integer(&mut self, address: Node, bits: u32, access: Access, extension: Extension) -> Scalar {
        let (word, bytes) = (self.machine.word, bits.div_ceil(8));
        let align = self.alignment(address, access.align);
        if bytes.is_power_of_two() && bytes <= word.bytes() && align.bytes() >= bytes.into() {
            return Scalar::one(
                bits,
                self.out.load(Memory { extension, ..Memory::new(access, bytes) }, word, address),
            );
        }
        if self.straddles(address, bytes, access) {
            return Scalar { bits, ..self.load_straddling(address, bytes, access, false) };
        }
        let mut pieces = self.load_pieces(address, bytes, access);
        pieces.reverse();
        Scalar { bits, ..self.join(&pieces) }
    }

    /// In the order of their addresses.
    pub(super) fn load_pieces(&mut self, start: Node, bytes: u32, access: Access) -> SmallVec<[Scalar; 4]> {
        let pieces = self.chunks(bytes.into(), self.alignment(start, access.align)).map(|(offset, size)| {
            let address = self.offset_address(start, offset);
            self.load_piece(address, size, access.at_offset(offset))
        });
        pieces.collect()
    }

    pub(super) fn store(&mut self, address: Node, ty: Type, parts: &[Node], access: Access) {
        let (element, lanes) = shape(ty);
        if self.is_atomic(ty, access) {
            let bits = self.pack(ty, parts);
            return self.atomic_store(address, &bits, access);
        }
        if let (Type::I8 | Type::I16 | Type::I32 | Type::I64, &[word]) = (ty, parts)
            && access.align.bytes() >= ty.bytes().into()
        {
            return self.store_chunk(address, word, ty.bytes(), access);
        }
        if lanes > 1 && self.moves_packed(address, ty, access) {
            let packed = self.pack(ty, parts);
            return self.store_integer(address, &packed, access);
        }
        for lane in 0..lanes {
            let (offset, value) = (u64::from(lane * element.bytes()), self.lane_of(element, parts, lane));
            let (address, access) = (self.offset_address(address, offset), access.at_offset(offset));
            let is_aligned = self.alignment(address, access.align).bytes() >= element.bytes().into();
            if self.has_registers_for(element)
                && is_aligned
                && self.float_constant_bits(value.low()).is_none()
                && self.out.dag[value.low()].op != Op::JoinWords
            {
                self.store_chunk(address, value.low(), element.bytes(), access);
            } else {
                let bits = self.bits_of(element, &value);
                self.store_integer(address, &bits, access);
            }
        }
    }

    /// An integer as it is stored.
    pub(super) fn in_whole_bytes(&mut self, value: &Scalar) -> Scalar {
        self.resize(value, Extension::Zero, value.bits.next_multiple_of(8))
    }

    fn store_integer(&mut self, address: Node, value: &Scalar, access: Access) {
        let value = self.in_whole_bytes(value);
        let bytes = value.bits / 8;
        for (offset, size) in self.chunks(bytes.into(), self.alignment(address, access.align)) {
            let piece = self.field(&value, (bytes - offset as u32 - size) * 8, size * 8);
            let address = self.offset_address(address, offset);
            self.store_piece(address, &piece, access.at_offset(offset));
        }
    }

    /// One aligned store of a float, or of a word's low bytes.
    pub(super) fn store_chunk(&mut self, address: Node, value: Node, bytes: u32, access: Access) {
        let dag = &self.out.dag;
        let mut value = if dag[value].ty.is_int() { self.out.low_bits(value, bytes * 8) } else { value };
        if dag[value].op == Op::Convert(Conversion::Bits) {
            let source = dag.operand(value, 0);
            if dag[source].ty.is_int() || dag[source].ty.bytes() == bytes {
                value = source;
            }
        }
        if dag[value].op != Op::Undefined || !access.is_plain() {
            self.out.effect(Op::Store(Memory::new(access, bytes)), Type::NOTHING, &[address, value]);
        }
    }

    fn load_piece(&mut self, address: Node, bytes: u32, access: Access) -> Scalar {
        if bytes > self.machine.word.bytes() {
            let words = self.load_pair(address, access);
            return self.of_words(words);
        }
        Scalar::one(bytes * 8, self.out.load(Memory::new(access, bytes), self.machine.word, address))
    }

    pub(super) fn store_piece(&mut self, address: Node, piece: &Scalar, access: Access) {
        match self.as_pair(piece) {
            Some(words) => self.store_pair(address, words, access),
            None => self.store_chunk(address, piece.low(), piece.bits / 8, access),
        }
    }

    pub(super) fn widest_access(&self) -> u64 {
        u64::from(self.machine.word.bytes()) << u32::from(self.machine.has_word_pairs)
    }

    /// The widest aligned accesses that cover so many bytes, in order.
    pub(super) fn chunks(&self, bytes: u64, align: Align) -> impl Iterator<Item = Chunk> + Clone + use<> {
        let widest = align.bytes().min(self.widest_access());
        let chunk =
            move |offset: u64| (offset < bytes).then(|| (offset, 1 << widest.min(bytes - offset).ilog2()));
        std::iter::successors(chunk(0), move |&(offset, size): &Chunk| chunk(offset + u64::from(size)))
    }

    /// The chunks of a constant size, if there are at most `limit`.
    fn few_chunks(&self, bytes: Node, align: Align, limit: usize) -> Option<SmallVec<[Chunk; 8]>> {
        let chunks = self.chunks(self.out.dag.constant(bytes)? as u64, align);
        chunks.clone().nth(limit).is_none().then(|| chunks.collect())
    }

    /// Lowers a limit on chunks, which take so many instructions each, in a function that is optimised for size.
    fn most_inline(&self, limit: usize, words: usize) -> usize {
        let is_too_long = |count: usize| self.prefers_size((count * words - CALL_WORDS) as f32, CALL_COST);
        let mut counts = (CALL_WORDS / words..limit).filter(|_| self.machine.goal != Goal::Speed);
        counts.find(|&count| is_too_long(count + 1)).unwrap_or(limit)
    }

    pub(super) fn copy_memory(
        &mut self,
        [to, from, bytes]: [Node; 3],
        access: [Access; 2],
        may_overlap: bool,
        inline: bool,
    ) {
        // Each side of a volatile copy is one access if its own alignment allows.
        if let Some(bytes @ 1..) = self.out.dag.constant(bytes)
            && access[0].volatile
            && bytes as u64 <= self.widest_access()
        {
            let value = self.load_integer(from, bytes as u32 * 8, access[1], Extension::Zero);
            return self.store_integer(to, &value, access[0]);
        }
        let align = self.alignment(to, access[0].align).min(self.alignment(from, access[1].align));
        let Some(chunks) =
            self.few_chunks(bytes, align, if inline { UNROLLED } else { self.most_inline(INLINE_COPIES, 2) })
        else {
            if inline {
                let is_backwards = may_overlap.then(|| self.out.compare(IntCondition::GtU, to, from));
                return self.byte_loop(to, bytes, access[0], is_backwards, |this, index| {
                    let address = this.out.binary(BinaryOp::Add, from, index);
                    this.out.load(Memory::new(access[1].at_offset(1), 1), this.machine.word, address)
                });
            }
            let arguments = [to, from, bytes].map(|argument| self.word_argument(argument));
            self.call_routine(if may_overlap { "memmove" } else { "memcpy" }, &arguments, None);
            return;
        };
        // Loading ahead hides latency; with overlap, everything must be loaded first.
        for batch in chunks.chunks(if may_overlap { UNROLLED } else { 2 }) {
            let mut values = SmallVec::<[Scalar; 2]>::new();
            for &(offset, size) in batch {
                let address = self.offset_address(from, offset);
                values.push(self.load_piece(address, size, access[1].at_offset(offset)));
            }
            for (&(offset, _), value) in batch.iter().zip(&values) {
                let address = self.offset_address(to, offset);
                self.store_piece(address, value, access[0].at_offset(offset));
            }
        }
    }

    pub(super) fn fill_memory(&mut self, [to, byte, bytes]: [Node; 3], access: Access, inline: bool) {
        let byte = self.out.extend_in(Extension::Zero, 8, byte);
        let limit = if inline { UNROLLED } else { self.most_inline(INLINE_FILLS, 1) };
        // A pair of registers would cost more than it saves, so only a volatile fill takes one.
        let word_bytes = self.machine.word.bytes();
        let widest = if access.volatile { self.widest_access() } else { word_bytes.into() };
        let align = self.alignment(to, access.align).min(Align::of(widest));
        let Some(chunks) = self.few_chunks(bytes, align, limit) else {
            if inline {
                return self.byte_loop(to, bytes, access, None, |_, _| byte);
            }
            let arguments = [to, byte, bytes].map(|argument| self.word_argument(argument));
            self.call_routine("memset", &arguments, None);
            return;
        };
        let mut pattern =
            if self.out.dag.constant(byte) == Some(0xff) { self.out.constant(-1) } else { byte };
        for power in 0..chunks.first().map_or(0, |&(_, size)| size.min(word_bytes).ilog2()) {
            let shifted = self.out.with_constant(BinaryOp::Shl, pattern, 8 << power);
            pattern = self.out.binary(BinaryOp::Or, pattern, shifted);
        }
        for (offset, size) in chunks {
            let address = self.offset_address(to, offset);
            if size > word_bytes {
                self.store_pair(address, [pattern; 2], access.at_offset(offset));
            } else {
                self.store_chunk(address, pattern, size, access.at_offset(offset));
            }
        }
    }

    /// Stores at least one byte, each given by its index.
    fn byte_loop(
        &mut self,
        to: Node,
        bytes: Node,
        access: Access,
        is_backwards: Option<Node>,
        byte_at: impl FnOnce(&mut Self, Node) -> Node,
    ) {
        let zero = self.out.constant(0);
        self.repeat(&[zero], 0.99, |this, state| {
            let index = is_backwards.map_or(state[0], |is_backwards| {
                let last = this.out.with_constant(BinaryOp::Add, bytes, -1);
                let from_end = this.out.binary(BinaryOp::Sub, last, state[0]);
                this.out.select(is_backwards, from_end, state[0])
            });
            let (byte, address) = (byte_at(this, index), this.out.binary(BinaryOp::Add, to, index));
            this.store_chunk(address, byte, 1, access.at_offset(1));
            let next = this.out.with_constant(BinaryOp::Add, state[0], 1);
            (this.out.compare(IntCondition::Ne, next, bytes), smallvec![next])
        });
    }
}
