//! The instructions of the T4 and its successors. No generated code has them, so they are only ever encoded.

use std::sync::LazyLock;

use elf::Capabilities;
use rustc_hash::FxHashMap;

use super::fields::Slot;
use super::instruction::missing_instruction;
use super::operands::{Encoding, register_of};
use super::{Assembler, Cursor, Result, fail};
use crate::isa::Class::{Double, Int, IntPair, Single};
use crate::isa::forms::{DOUBLES, INTS, binary, fused, rd, rs1, rs2, unary};
use crate::isa::opcodes::{arith, format2, in_rd, memory, vis};
use crate::isa::{Bits, Family, Features, Part, Position, Reg};

#[derive(Clone, Copy)]
enum Operand {
    Plain(Part),
    /// An address with a 10-bit offset.
    Near,
    /// The same, and then `%asi`.
    NearInSpace,
    /// A register that is the first of four doubles.
    Eight(Position),
    /// One of `%f48` to `%f62`, and after it a number of two bits that takes the rest of its field.
    HighDouble,
    Shift,
}

struct Row {
    word: u32,
    operands: Vec<Operand>,
    needs: Features,
    capabilities: Capabilities,
}

/// The bits of `.gnu.attributes`, by number. Those from 32 on are of the second word.
const IMA: u8 = 15;
const AES: u8 = 17;
const DES: u8 = 18;
const KASUMI: u8 = 19;
const CAMELLIA: u8 = 20;
const MD5: u8 = 21;
const MPMUL: u8 = 25;
const MONT: u8 = 26;
const CBCOND: u8 = 28;
const CRC32C: u8 = 29;
const SPARC5: u8 = 35;
const XMPMUL: u8 = 37;
const XMONT: u8 = 38;
const SPARC6: u8 = 49;
const ON_ADD_SUBTRACT: u8 = 50;
const DICTIONARY: u8 = 53;
const COMPARE_SHIFT: u8 = 54;
const RUN_LENGTH: u8 = 55;
const SHA3: u8 = 56;

#[derive(Default)]
struct Table {
    rows: FxHashMap<String, Row>,
    needs: Features,
}

impl Table {
    /// The names take consecutive values of the field that `word` places. A dash stands for none.
    fn run(&mut self, names: &str, word: impl Fn(u32) -> u32, operands: &[Operand], capability: u8) {
        for (index, name) in (0..).zip(names.split(' ')).filter(|(_, name)| *name != "-") {
            let (operands, capabilities) = (operands.to_vec(), Capabilities::bit(capability));
            self.rows
                .insert(name.into(), Row { word: word(index), operands, needs: self.needs, capabilities });
        }
    }

    fn plain(&mut self, names: &str, word: impl Fn(u32) -> u32, parts: &[Part], capability: u8) {
        self.run(names, word, &parts.iter().copied().map(Operand::Plain).collect::<Vec<_>>(), capability);
    }

    fn visual(&mut self, names: &str, first: u32, parts: &[Part], capability: u8) {
        self.plain(names, |index| vis(first + index), parts, capability);
    }

    fn add_t4(&mut self) {
        self.needs = Features::OSA2011;
        let (five, cipher) = (Part::Number(Bits::unsigned(0, 5)), |first: u32| {
            move |index: u32| arith(0x19) | (first + index) << 5
        });
        let rounds = "aes_eround01 aes_eround23 aes_dround01 aes_dround23 \
                      aes_eround01_l aes_eround23_l aes_dround01_l aes_dround23_l";
        self.plain(rounds, cipher(0), &fused(Double), AES);
        let constant = Part::Number(Position::Rs3.bits());
        self.plain("aes_kexpand1", cipher(8), &[rs1(Double), rs2(Double), constant, rd(Double)], AES);
        self.plain("des_round", cipher(9), &fused(Double), DES);
        self.plain("kasumi_fl_xor kasumi_fi_xor", cipher(10), &fused(Double), KASUMI);
        self.plain("camellia_f", cipher(12), &fused(Double), CAMELLIA);
        self.visual("aes_kexpand0 aes_kexpand2", 0x130, &DOUBLES, AES);
        self.visual("des_ip des_iip", 0x134, &[rs1(Double), rd(Double)], DES);
        self.visual("des_kexpand", 0x136, &[rs1(Double), five, rd(Double)], DES);
        self.visual("kasumi_fi_fi", 0x138, &DOUBLES, KASUMI);
        self.visual("camellia_fl camellia_fli", 0x13c, &DOUBLES, CAMELLIA);
        for (index, name) in (0..).zip(["md5", "sha1", "sha256", "sha512"]) {
            self.visual(name, 0x140 + u32::from(index), &[], MD5 + index);
        }
        self.visual("crc32c", 0x147, &DOUBLES, CRC32C);
        self.visual("mpmul", 0x148, &[five], MPMUL);
        self.visual("montmul montsqr", 0x149, &[five], MONT);
        self.plain("fpmaddx fpmaddxhi", |index| arith(0x37) | index << 7, &fused(Double), IMA);

        let compared = [rs1(Int), Part::Source(Bits::signed(5)), Part::Displacement(Bits::signed(10))];
        for &(condition, suffixes) in
            Family::Int.suffixes().iter().filter(|(condition, _)| *condition & 7 != 0)
        {
            let word = format2(3) | 1 << 28 | (condition >> 3) << 29 | (condition & 7) << 25;
            for suffix in suffixes {
                self.plain(
                    &format!("cwb{suffix} cxb{suffix}"),
                    |index| word | index << 21,
                    &compared,
                    CBCOND,
                );
            }
        }
    }

    fn add_m7(&mut self) {
        self.needs = Features::OSA2015;
        self.visual("subxc - subxccc", 0x41, &INTS, SPARC5);
        self.visual("fpcmple8 - - - - - - - fpcmpgt8", 0x34, &binary(Double, Int), SPARC5);
        self.visual("fpcmpugt16 fpcmpugt32 - fpcmpule16 fpcmpule32", 0x12b, &binary(Double, Int), SPARC5);
        self.visual("fpmin8 fpmin16 fpmin32 fpmax8 fpmax16 fpmax32", 0x11a, &DOUBLES, SPARC5);
        self.visual("fpminu8 fpminu16 fpminu32 fpmaxu8 fpmaxu16 fpmaxu32", 0x15a, &DOUBLES, SPARC5);
        self.visual("fpaddus16 fpadd8 - fpadds8 fpaddus8", 0x123, &DOUBLES, SPARC5);
        self.visual("fpsubus16 fpsub8 - fpsubs8 fpsubus8", 0x153, &DOUBLES, SPARC5);
        let (five, polynomial) =
            (Part::Number(Bits::unsigned(0, 5)), |first| move |index| vis(first + index) | in_rd(1));
        self.plain("xmpmul", polynomial(0x148), &[five], XMPMUL);
        self.plain("xmontmul xmontsqr", polynomial(0x149), &[five], XMONT);
    }

    fn add_m8(&mut self) {
        use Operand::*;
        self.needs = Features::OSA2017;
        self.visual("sha3", 0x144, &[], SHA3);
        self.visual(
            "dictunpack",
            0x1c,
            &[rs1(Double), Part::Number(Bits::unsigned(0, 5)), rd(Double)],
            DICTIONARY,
        );
        self.visual("fpsll64x fpsrl64x - - - - - - - fpsra64x", 0x106, &DOUBLES, SPARC6);
        self.plain(
            "revbitsb revbytesh revbytesw revbytesx",
            |index| vis(0x1e) | index,
            &[rs1(Int), rd(Int)],
            SPARC6,
        );
        self.visual("rle_burst", 0x30, &INTS, RUN_LENGTH);
        self.visual("rle_length", 0x32, &unary(Int, Int), RUN_LENGTH);
        for (name, index, capability) in [("onadd", 0, 0), ("onsub", 1, 0), ("onmul", 2, 1), ("ondiv", 3, 2)]
        {
            let operands = [Position::Rs1, Position::Rs2, Position::Rd].map(Eight);
            self.run(name, |_| vis(0x15) | in_rd(2 * index), &operands, ON_ADD_SUBTRACT + capability);
        }
        let shifted = [Plain(rs1(Double)), HighDouble, Shift, Plain(rd(Int))];
        for (index, bits) in (0..).zip([8, 16, 32]) {
            let names = ["ule", "ugt", "eq", "ne"].map(|test| format!("fpcmp{test}{bits}shl")).join(" ");
            self.run(&names, |test| vis(0x190 + 4 * index + test), &shifted, COMPARE_SHIFT);
            self.run(
                &format!("fpcmpde{bits}shl"),
                |_| vis([0x45, 0x47, 0x4a][index as usize]),
                &shifted,
                COMPARE_SHIFT,
            );
            self.run(&format!("fpcmpur{bits}shl"), |_| vis(0x19c + index), &shifted, COMPARE_SHIFT);
        }
        // The misaligned accesses, by their codes.
        let loads = [
            ("sh", Int),
            ("uh", Int),
            ("sw", Int),
            ("uw", Int),
            ("", Int),
            ("x", Int),
            ("fs", Single),
            ("fd", Double),
        ];
        let stores = [
            ("", Int),
            ("h", Int),
            ("", Int),
            ("w", Int),
            ("", Int),
            ("x", Int),
            ("fs", Single),
            ("fd", Double),
        ];
        for (name, address, space) in [("ldmux", Near, 0), ("ldmuxa", NearInSpace, 1 << 9)] {
            self.run(name, |_| memory(0x31) | 5 << 10 | space, &[address, Plain(rd(Int))], SPARC6);
        }
        for (stem, op3, kinds) in [("ldm", 0x31, loads), ("stm", 0x35, stores)] {
            for (code, (kind, class)) in (0..).zip(kinds).filter(|(_, (kind, _))| !kind.is_empty()) {
                for (suffix, address, space) in [("", Near, 0), ("a", NearInSpace, 1 << 9)] {
                    let operands =
                        if stem == "ldm" { [address, Plain(rd(class))] } else { [Plain(rd(class)), address] };
                    self.run(
                        &format!("{stem}{kind}{suffix}"),
                        |_| memory(op3) | code << 10 | space,
                        &operands,
                        SPARC6,
                    );
                }
            }
        }
    }
}

static ROWS: LazyLock<FxHashMap<String, Row>> = LazyLock::new(|| {
    let mut table = Table { needs: Features::UA2005, ..Table::default() };
    table.plain("ldtxa", |_| memory(0x13), &[Part::AlternateAddress, rd(IntPair)], 7);
    table.add_t4();
    table.add_m7();
    table.add_m8();
    table.rows
});

impl Assembler<'_> {
    /// `None` if the mnemonic is not one of these.
    pub(super) fn later_instruction(
        &mut self,
        mnemonic: &str,
        at: usize,
        operands: &[Cursor],
    ) -> Option<Result<Encoding>> {
        let row = ROWS.get(mnemonic)?;
        Some(if !self.target.has(row.needs) {
            fail(at, missing_instruction(mnemonic))
        } else if operands.len() != row.operands.len() {
            fail(at, format!("wrong number of operands for `{mnemonic}`"))
        } else {
            self.code.extension = self.code.extension.max(row.needs.extension());
            self.code.capabilities |= row.capabilities;
            let mut encoding = Encoding::new(row.word);
            let mut each = row.operands.iter().zip(operands.iter().copied());
            each.try_for_each(|(&kind, mut text)| {
                self.later_operand(kind, &mut text, &mut encoding).and(text.end())
            })
            .map(|()| encoding)
        })
    }

    fn later_operand(&mut self, kind: Operand, text: &mut Cursor, out: &mut Encoding) -> Result<()> {
        let start = *text;
        match kind {
            Operand::Plain(part) => return self.operand_for(part, text, out),
            Operand::Near | Operand::NearInSpace => {
                text.expect("[")?;
                self.operand_for(Part::Sum(Bits::signed(10)), text, out)?;
                text.expect("]")?;
                if matches!(kind, Operand::NearInSpace) {
                    if out.fields.iter().any(|(slot, _)| matches!(slot, Slot::Immediate(_))) {
                        return fail(start.offset(), "this access in `%asi` cannot have an offset");
                    }
                    text.expect("%asi")?;
                }
            }
            Operand::Eight(position) => match register_of(Double, text)? {
                first if first.number() % 8 == 0 => out.word |= position.bits().place(first.field() as i32),
                _ => return start.expected("a float register whose number is a multiple of 8"),
            },
            Operand::HighDouble => match register_of(Double, text)? {
                register if register >= Reg::f(48) => out.word |= register.field() & 0b1110,
                _ => return start.expected("one of `%f48` to `%f62`"),
            },
            Operand::Shift => {
                let shift = self.number_in(text, 0, 3)? as u32;
                out.word |= shift & 1 | shift >> 1 << 4;
            }
        }
        Ok(())
    }
}
