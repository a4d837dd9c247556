//! Moves scalars to and from the places that the calling convention gives them.

use rtl::{Access, BinaryOp, Extension, Param, Passing, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::{Legalizer, Parts, Results, Scalar, shape};
use crate::{Area, Memory, Node, Op, Piece, Place, Placement};

pub(super) type Params = SmallVec<[Param; 6]>;
pub(super) type Scalars = SmallVec<[Scalar; 6]>;

/// A vector that travels whole is held as the integer of its bits.
pub(super) fn held(param: Param) -> Param {
    if param.ty.is_vector() { Param { ty: Type::int(param.ty.total_bits()), ..param } } else { param }
}

impl Legalizer<'_> {
    /// What a value travels as, and how many of those it takes.
    pub(super) fn travelling_shape(&self, ty: Type) -> (Type, u32) {
        if self.travels_whole(ty) { (ty, 1) } else { shape(ty) }
    }

    fn travels_whole(&self, ty: Type) -> bool {
        ty.is_vector() && self.machine.convention.keeps_whole(ty) && ty.total_bits() <= Type::MAX_BITS
    }

    /// No integer can hold such a vector, and lane by lane it would break the convention.
    fn refuse_if_too_wide(&mut self, ty: Type) {
        if ty.is_vector() && self.machine.convention.keeps_whole(ty) && !self.travels_whole(ty) {
            let limit = Type::MAX_BITS;
            self.refuse(&format!(
                "on this target, a vector argument or result may have at most {limit} bits"
            ));
        }
    }

    /// One parameter for each scalar that travels.
    pub(super) fn scalar_params(&self, params: &[Param]) -> Params {
        let mut scalars = Params::new();
        for param in params {
            let (ty, count) = self.travelling_shape(param.ty);
            scalars.extend(std::iter::repeat_n(Param { ty, ..*param }, count as usize));
        }
        scalars
    }

    /// The scalars that some values travel as.
    pub(super) fn scalars(&mut self, values: &[Value]) -> Scalars {
        let mut scalars = Scalars::new();
        for &value in values {
            let ty = self.function[value].ty;
            self.refuse_if_too_wide(ty);
            if self.travels_whole(ty) {
                let (bits, lanes) = (ty.total_bits(), self.parts(value));
                scalars.push(Scalar { bits, parts: self.reinterpret(ty, &lanes, Type::int(bits)) });
            } else {
                scalars.extend((0..shape(ty).1).map(|lane| self.scalar(value, lane)));
            }
        }
        scalars
    }

    /// The reverse of [`Self::scalars`].
    pub(super) fn values_of(&mut self, types: impl Iterator<Item = Type>, scalars: &[Scalar]) -> Results {
        let (mut scalars, mut values) = (scalars.iter(), Results::new());
        for ty in types {
            self.refuse_if_too_wide(ty);
            let own = scalars.by_ref().take(self.travelling_shape(ty).1 as usize);
            let mut parts: Parts = own.flat_map(|scalar| scalar.parts.iter().copied()).collect();
            if self.travels_whole(ty) {
                parts = self.reinterpret(Type::int(ty.total_bits()), &parts, ty);
            }
            values.push(self.handles.nodes.list(parts));
        }
        values
    }

    /// What travels in place of a parameter that is passed by reference.
    pub(super) fn referring(&self, param: Param) -> Option<Param> {
        self.machine.convention.passes_by_reference(param.ty).then(|| Param::plain(self.machine.word))
    }

    pub(super) fn load_referred(&mut self, address: Node, ty: Type) -> Scalar {
        let access = Access::natural(self.machine.word.bytes());
        Scalar { bits: ty.bits(), parts: self.load(address, ty, access, Extension::Zero) }
    }

    pub(super) fn word_argument(&self, word: Node) -> (Param, Scalar) {
        (Param::plain(self.machine.word), Scalar::one(self.word_bits, word))
    }

    pub(super) fn result_argument(&self, address: Node, bytes: u32) -> (Param, Scalar) {
        let (param, argument) = self.word_argument(address);
        (Param { passing: Passing::ResultAddress { bytes }, ..param }, argument)
    }

    /// Stores what goes on the stack, and appends an [`Op::CopyToRegister`] for each register.
    pub(super) fn send(
        &mut self,
        params: &[Param],
        values: &[Scalar],
        placement: &Placement,
        area: fn(u32) -> Area,
        copies: &mut Parts,
    ) {
        let mut registers = SmallVec::<[(u8, Node); 8]>::new();
        for piece in &placement.pieces {
            let (param, value) = (held(params[piece.scalar as usize]), &values[piece.scalar as usize]);
            let node = self.outgoing_piece(param, value, piece);
            match piece.place {
                Place::Register { number, .. } => registers.push((number, node)),
                Place::Half { number, high: true } => {
                    registers.push((number, self.out.with_constant(BinaryOp::Shl, node, 32)))
                }
                Place::Half { number, high: false } => {
                    match registers.last_mut().filter(|last| last.0 == number) {
                        Some((_, high)) => {
                            let low = self.confined(&Scalar::one(32, node)).low();
                            *high = self.out.binary(BinaryOp::Or, *high, low);
                        }
                        None => registers.push((number, node)),
                    }
                }
                Place::Stack { offset, bytes } => {
                    let address = self.out.pure(Op::Frame(area(offset)), self.machine.word, &[]);
                    self.store_chunk(address, node, bytes, Access::natural(bytes));
                }
            }
        }
        self.send_in_registers(&registers, copies);
    }

    pub(super) fn send_in_registers(&mut self, registers: &[(u8, Node)], copies: &mut Parts) {
        for &(number, node) in registers {
            copies.push(self.out.unique(Op::CopyToRegister(number), self.out.ty(node), &[node]));
        }
    }

    /// The legal type in which a piece travels.
    fn piece_type(&self, param: Param, place: Place) -> Type {
        match place {
            Place::Register { ty, .. } => ty,
            Place::Stack { bytes, .. } if self.has_registers_for(param.ty) && bytes == param.ty.bytes() => {
                param.ty
            }
            Place::Stack { .. } | Place::Half { .. } => self.machine.word,
        }
    }

    fn outgoing_piece(&mut self, param: Param, value: &Scalar, piece: &Piece) -> Node {
        let ty = self.piece_type(param, piece.place);
        if ty == param.ty && value.parts.len() == 1 {
            return value.low();
        }
        let mut bits = self.bits_of(param.ty, value);
        if let Some(extension) = param.extension {
            bits = self.filled(&bits, extension);
        }
        self.with_bits(ty, &Scalar::one(ty.bits(), bits.parts[piece.limb as usize])).low()
    }

    /// An [`Op::CopyFromRegister`] for each register that a placement uses.
    pub(super) fn registers_from(&mut self, source: Node, placement: &Placement) -> Parts {
        let mut copies = Parts::new();
        for piece in &placement.pieces {
            let (number, ty) = match piece.place {
                Place::Register { number, ty } => (number, ty),
                Place::Half { number, .. } => (number, self.machine.word),
                Place::Stack { .. } => continue,
            };
            if self.copy_of(&copies, number).is_none() {
                copies.push(self.out.unique(Op::CopyFromRegister(number), ty, &[source]));
            }
        }
        copies
    }

    fn copy_of(&self, copies: &[Node], number: u8) -> Option<Node> {
        copies.iter().copied().rfind(|&copy| self.out.dag[copy].op == Op::CopyFromRegister(number))
    }

    /// Rebuilds scalars from the registers that [`Self::registers_from`] read, and from the stack.
    pub(super) fn receive(&mut self, params: &[Param], placement: &Placement, copies: &[Node]) -> Scalars {
        let mut scalars = Scalars::new();
        for pieces in placement.pieces.chunk_by(|a, b| a.scalar == b.scalar) {
            let param = held(params[pieces[0].scalar as usize]);
            let mut value = Scalar { bits: param.ty.bits(), parts: smallvec![Node::START; pieces.len()] };
            let is_whole = pieces.len() == 1 && self.piece_type(param, pieces[0].place) == param.ty;
            for piece in pieces {
                let (node, ty) =
                    (self.incoming_piece(param, piece, copies), self.piece_type(param, piece.place));
                value.parts[piece.limb as usize] =
                    if is_whole { node } else { self.bits_of(ty, &Scalar::one(ty.bits(), node)).low() };
            }
            scalars.push(if is_whole { value } else { self.with_bits(param.ty, &value) });
        }
        scalars
    }

    fn incoming_piece(&mut self, param: Param, piece: &Piece, copies: &[Node]) -> Node {
        let register = |number| self.copy_of(copies, number).expect("every register was read");
        let (node, has_whole_word) = match piece.place {
            Place::Register { number, .. } => (register(number), true),
            Place::Half { number, high: false } => (register(number), false),
            Place::Half { number, high: true } => {
                (self.out.with_constant(BinaryOp::ShrS, register(number), 32), false)
            }
            Place::Stack { offset, bytes } => {
                let ty = self.piece_type(param, piece.place);
                (self.load_incoming(offset, bytes, ty), bytes >= self.machine.word.bytes())
            }
        };
        // The sender's extension reaches only as far as the value's own place.
        match param.extension {
            Some(extension) if has_whole_word && param.ty.is_int() && param.ty.bits() < self.word_bits => {
                self.out.assert_extended(extension, param.ty.bits(), node)
            }
            _ => node,
        }
    }

    fn load_incoming(&mut self, offset: u32, bytes: u32, ty: Type) -> Node {
        let address = self.out.pure(Op::Frame(Area::Incoming(offset)), self.machine.word, &[]);
        let memory = Memory::new(Access::natural(bytes), bytes);
        if self.entry.rewrites_arguments {
            self.out.load(memory, ty, address)
        } else {
            self.out.pure(Op::LoadInvariant(memory), ty, &[address])
        }
    }

    /// Where results that fit no registers lie in their memory, each at its natural alignment, and the size.
    pub(super) fn result_layout(&self, params: &[Param]) -> (Vec<u64>, u64) {
        let mut end = 0u64;
        let offsets = params.iter().map(|param| {
            let size = u64::from(param.ty.bytes().next_power_of_two());
            let offset = end.next_multiple_of(size.min(self.machine.stack_align));
            end = offset + size;
            offset
        });
        (offsets.collect(), end)
    }

    pub(super) fn result_place(&mut self, address: Node, offset: u64, ty: Type) -> (Node, Access) {
        let access = Access::natural(ty.bytes().next_power_of_two().min(self.machine.word.bytes()));
        (self.offset_address(address, offset), access)
    }
}
