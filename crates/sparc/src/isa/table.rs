//! Every instruction. A group gives the processors that have its rows, and their [`Kind`]. A row gives the
//! mnemonics, the opcode, the form, and the state that is used without being named.
//! Where rows overlap, the decoder takes the first.

use super::Class::{Double, Int, IntPair, Quad, Single};
use super::Part::{Address, AlternateAddress, Displacement, High, Literal, Number, Special, SwapAddress};
use super::description::opcodes::*;
use super::description::{instructions, state};
use super::syntax::forms::*;
use super::{Bank, Bits, Description, Family, Features, Kind};

instructions! {
    // Integer arithmetic.
    [V7, Pure] {
        Sethi = "sethi", format2(4), [High, rd(Int)];
        Add = "add", arith(0x00), ALU;
        And = "and", arith(0x01), ALU;
        Or = "or", arith(0x02), ALU;
        Xor = "xor", arith(0x03), ALU;
        Sub = "sub", arith(0x04), ALU;
        Andn = "andn", arith(0x05), ALU;
        Orn = "orn", arith(0x06), ALU;
        Xnor = "xnor", arith(0x07), ALU;
        Addcc = "addcc", arith(0x10), ALU, writes CCR;
        Andcc = "andcc", arith(0x11), ALU, writes CCR;
        Orcc = "orcc", arith(0x12), ALU, writes CCR;
        Xorcc = "xorcc", arith(0x13), ALU, writes CCR;
        Subcc = "subcc", arith(0x14), ALU, writes CCR;
        Andncc = "andncc", arith(0x15), ALU, writes CCR;
        Orncc = "orncc", arith(0x16), ALU, writes CCR;
        Xnorcc = "xnorcc", arith(0x17), ALU, writes CCR;
        Addx = "addx addc", arith(0x08), ALU, reads CCR;
        Subx = "subx subc", arith(0x0c), ALU, reads CCR;
        Addxcc = "addxcc addccc", arith(0x18), ALU, reads CCR, writes CCR;
        Subxcc = "subxcc subccc", arith(0x1c), ALU, reads CCR, writes CCR;
        Taddcc = "taddcc", arith(0x20), ALU, writes CCR;
        Tsubcc = "tsubcc", arith(0x21), ALU, writes CCR;
        Mulscc = "mulscc", arith(0x24), ALU, reads CCR Y, writes CCR Y;
        Sll = "sll", arith(0x25), SHIFT32;
        Srl = "srl", arith(0x26), SHIFT32;
        Sra = "sra", arith(0x27), SHIFT32;
        RdY = "rd", arith(0x28), [Literal("%y"), rd(Int)], reads Y;
        WrY = "wr", arith(0x30), [rs1(Int), SOURCE, Literal("%y")], writes Y;
    }
    [V7, MayTrap] {
        Taddcctv = "taddcctv", arith(0x22), ALU, writes CCR;
        Tsubcctv = "tsubcctv", arith(0x23), ALU, writes CCR;
    }
    [MUL_DIV, Pure] {
        Umul = "umul", arith(0x0a), ALU, writes Y;
        Smul = "smul", arith(0x0b), ALU, writes Y;
        Umulcc = "umulcc", arith(0x1a), ALU, writes CCR Y;
        Smulcc = "smulcc", arith(0x1b), ALU, writes CCR Y;
    }
    [MUL_DIV, MayTrap] {
        Udiv = "udiv", arith(0x0e), ALU, reads Y;
        Sdiv = "sdiv", arith(0x0f), ALU, reads Y;
        Udivcc = "udivcc", arith(0x1e), ALU, reads Y, writes CCR;
        Sdivcc = "sdivcc", arith(0x1f), ALU, reads Y, writes CCR;
    }
    [LEON_MAC, Barrier] {
        Umac = "umac", arith(0x3e), ALU, reads Y, writes Y;
        Smac = "smac", arith(0x3f), ALU, reads Y, writes Y;
    }
    [V9, Pure] {
        Mulx = "mulx", arith(0x09), ALU;
        Sllx = "sllx", arith(0x25) | 1 << 12, SHIFT64;
        Srlx = "srlx", arith(0x26) | 1 << 12, SHIFT64;
        Srax = "srax", arith(0x27) | 1 << 12, SHIFT64;
        Popc = "popc", arith(0x2e), [SOURCE, rd(Int)];
    }
    [V9, MayTrap] {
        Udivx = "udivx", arith(0x0d), ALU;
        Sdivx = "sdivx", arith(0x2d), ALU;
    }
    // Conditional moves.
    [V9, Pure] {
        MovIcc = "mov", arith(0x2c) | 1 << 18, move_if(Family::Int, Int), reads CCR;
        MovFcc = "mov", arith(0x2c), move_if(Family::Float, Int), reads FCC;
        Movr = "movr", arith(0x2f), move_if(Family::Register, Int);
        FmovsIcc = "fmovs", fpop2(0x101), move_if(Family::Int, Single), reads CCR;
        FmovsFcc = "fmovs", fpop2(0x001), move_if(Family::Float, Single), reads FCC;
        Fmovrs = "fmovrs", fpop2(0x005), move_if(Family::Register, Single);
        FmovdIcc = "fmovd", fpop2(0x102), move_if(Family::Int, Double), reads CCR;
        FmovdFcc = "fmovd", fpop2(0x002), move_if(Family::Float, Double), reads FCC;
        Fmovrd = "fmovrd", fpop2(0x006), move_if(Family::Register, Double);
        FmovqIcc = "fmovq", fpop2(0x103), move_if(Family::Int, Quad), reads CCR;
        FmovqFcc = "fmovq", fpop2(0x003), move_if(Family::Float, Quad), reads FCC;
        Fmovrq = "fmovrq", fpop2(0x007), move_if(Family::Register, Quad);
    }
    // Control.
    [V7, Transfer] {
        Bicc = "b", format2(2), branch(Family::Int), reads CCR;
        Fbfcc = "fb", format2(6), branch(Family::Float), reads FCC0;
        Call = "call", 1 << 30, [Displacement(Bits::DISP30)], writes O7;
        Jmpl = "jmpl", arith(0x38), [SUM, rd(Int)];
    }
    [V9, Transfer] {
        Bpcc = "b", format2(1), predicted(Family::Int, BRANCH_ICC, Bits::DISP19), reads CCR;
        Fbpfcc = "fb", format2(5), predicted(Family::Float, BRANCH_FCC, Bits::DISP19), reads FCC;
        Bpr = "br", format2(3), predicted(Family::Register, rs1(Int), Bits::DISP16);
        Return = "return", arith(0x39), [SUM];
    }
    [PRE_V9, Transfer] {
        Cbccc = "cb", format2(7), branch(Family::Coprocessor);
        Rett = "rett", arith(0x39), [SUM];
    }
    [V7, Barrier] {
        Unimp = "unimp illtrap", format2(0), [Number(Bits::IMM22)];
        Ticc = "t", arith(0x3a), [when(Family::Int), TRAP_NUMBER], reads CCR;
        Save = "save", arith(0x3c), ALU;
        Restore = "restore", arith(0x3d), ALU;
        Flush = "flush iflush", arith(0x3b), [SUM];
    }
    [V8, Barrier] {
        Stbar = "stbar", arith(0x28) | in_rs1(15), [];
    }
    [V9, Barrier] {
        Tcc = "t", arith(0x3a), [when(Family::Int), TRAP_CODES, TRAP_NUMBER], reads CCR;
        Flushw = "flushw", arith(0x2b), [];
        Membar = "membar", arith(0x28) | in_rs1(15) | I, [Number(Bits::unsigned(0, 7))];
        Sir = "sir", arith(0x30) | in_rd(15) | I, [Number(Bits::SIMM13)];
        Saved = "saved", arith(0x31), [];
        Restored = "restored", arith(0x31) | in_rd(1), [];
        Done = "done", arith(0x3e), [];
        Retry = "retry", arith(0x3e) | in_rd(1), [];
    }
    [UA2005, Barrier] {
        Allclean = "allclean", arith(0x31) | in_rd(2), [];
        Otherw = "otherw", arith(0x31) | in_rd(3), [];
        Normalw = "normalw", arith(0x31) | in_rd(4), [];
        Invalw = "invalw", arith(0x31) | in_rd(5), [];
        Rdhpr = "rdhpr", arith(0x29), [Special(Bank::Hyperprivileged, IN_RS1), rd(Int)];
        Wrhpr = "wrhpr", arith(0x33), [rs1(Int), SOURCE, Special(Bank::Hyperprivileged, IN_RD)];
    }
    // Special registers. Those with rows of their own come before the rows for any number.
    [V9, Barrier] {
        RdCcr = "rd", arith(0x28) | in_rs1(2), [Literal("%ccr"), rd(Int)], reads CCR;
        WrCcr = "wr", arith(0x30) | in_rd(2), [rs1(Int), SOURCE, Literal("%ccr")], writes CCR;
        RdAsi = "rd", arith(0x28) | in_rs1(3), [Literal("%asi"), rd(Int)];
        WrAsi = "wr", arith(0x30) | in_rd(3), [rs1(Int), SOURCE, Literal("%asi")];
        RdTick = "rd", arith(0x28) | in_rs1(4), [Literal("%tick"), rd(Int)];
        RdPc = "rd", arith(0x28) | in_rs1(5), [Literal("%pc"), rd(Int)];
        RdFprs = "rd", arith(0x28) | in_rs1(6), [Literal("%fprs"), rd(Int)];
        WrFprs = "wr", arith(0x30) | in_rd(6), [rs1(Int), SOURCE, Literal("%fprs")];
        Rdpr = "rdpr", arith(0x2a), [Special(Bank::Privileged, IN_RS1), rd(Int)];
        Wrpr = "wrpr", arith(0x32), [rs1(Int), SOURCE, Special(Bank::Privileged, IN_RD)];
    }
    [VIS, Barrier] {
        RdGsr = "rd", arith(0x28) | in_rs1(19), [Literal("%gsr"), rd(Int)], reads GSR;
        WrGsr = "wr", arith(0x30) | in_rd(19), [rs1(Int), SOURCE, Literal("%gsr")], writes GSR;
        Shutdown = "shutdown", vis(0x080), [];
    }
    [V8, Barrier] {
        RdAsr = "rd", arith(0x28), [Special(Bank::State, IN_RS1), rd(Int)];
        WrAsr = "wr", arith(0x30), [rs1(Int), SOURCE, Special(Bank::State, IN_RD)];
    }
    [PRE_V9, Barrier] {
        RdPsr = "rd", arith(0x29), [Literal("%psr"), rd(Int)], reads CCR;
        WrPsr = "wr", arith(0x31), [rs1(Int), SOURCE, Literal("%psr")], writes CCR;
        RdWim = "rd", arith(0x2a), [Literal("%wim"), rd(Int)];
        WrWim = "wr", arith(0x32), [rs1(Int), SOURCE, Literal("%wim")];
        RdTbr = "rd", arith(0x2b), [Literal("%tbr"), rd(Int)];
        WrTbr = "wr", arith(0x33), [rs1(Int), SOURCE, Literal("%tbr")];
    }
    [LEON_PWR, Barrier] {
        Pwr = "pwr", arith(0x31) | in_rd(1), [rs1(Int), SOURCE, Literal("%psr")];
    }
    // Memory.
    [V7, Load] {
        Ld = "ld lduw", memory(0x00), [Address, rd(Int)];
        Ldub = "ldub", memory(0x01), [Address, rd(Int)];
        Lduh = "lduh", memory(0x02), [Address, rd(Int)];
        Ldd = "ldd ldtw", memory(0x03), [Address, rd(IntPair)];
        Ldsb = "ldsb", memory(0x09), [Address, rd(Int)];
        Ldsh = "ldsh", memory(0x0a), [Address, rd(Int)];
        Ldf = "ld", memory(0x20), [Address, rd(Single)];
        Lddf = "ldd", memory(0x23), [Address, rd(Double)];
    }
    [V9, Load] {
        Ldsw = "ldsw", memory(0x08), [Address, rd(Int)];
        Ldx = "ldx", memory(0x0b), [Address, rd(Int)];
        Ldqf = "ldq", memory(0x22), [Address, rd(Quad)];
        Prefetch = "prefetch", memory(0x2d), [Address, Number(IN_RD)];
    }
    [V7, Store] {
        St = "st stw stuw stsw", memory(0x04), [stored(Int), Address];
        Stb = "stb stub stsb", memory(0x05), [stored(Int), Address];
        Sth = "sth stuh stsh", memory(0x06), [stored(Int), Address];
        Std = "std sttw", memory(0x07), [stored(IntPair), Address];
        Stf = "st", memory(0x24), [stored(Single), Address];
        Stdf = "std", memory(0x27), [stored(Double), Address];
        Ldstub = "ldstub", memory(0x0d), [Address, rd(Int)];
        Swap = "swap", memory(0x0f), [Address, modified(Int)];
    }
    [V9, Store] {
        Stx = "stx", memory(0x0e), [stored(Int), Address];
        Stqf = "stq", memory(0x26), [stored(Quad), Address];
        Casxa = "casxa", memory(0x3e), [SwapAddress, rs2(Int), modified(Int)];
    }
    [V9 LEON_CASA, Store] {
        Casa = "casa", memory(0x3c), [SwapAddress, rs2(Int), modified(Int)];
    }
    [V7, Barrier] {
        Lda = "lda lduwa", memory(0x10), [AlternateAddress, rd(Int)];
        Lduba = "lduba", memory(0x11), [AlternateAddress, rd(Int)];
        Lduha = "lduha", memory(0x12), [AlternateAddress, rd(Int)];
        Ldda = "ldda ldtwa", memory(0x13), [AlternateAddress, rd(IntPair)];
        Ldsba = "ldsba", memory(0x19), [AlternateAddress, rd(Int)];
        Ldsha = "ldsha", memory(0x1a), [AlternateAddress, rd(Int)];
        Sta = "sta stwa stuwa stswa", memory(0x14), [stored(Int), AlternateAddress];
        Stba = "stba stuba stsba", memory(0x15), [stored(Int), AlternateAddress];
        Stha = "stha stuha stsha", memory(0x16), [stored(Int), AlternateAddress];
        Stda = "stda sttwa", memory(0x17), [stored(IntPair), AlternateAddress];
        Ldstuba = "ldstuba", memory(0x1d), [AlternateAddress, rd(Int)];
        Swapa = "swapa", memory(0x1f), [AlternateAddress, modified(Int)];
        Ldfsr = "ld", memory(0x21), [Address, Literal("%fsr")], writes FCC0;
        Stfsr = "st", memory(0x25), [Literal("%fsr"), Address], reads FCC0;
    }
    [V9, Barrier] {
        Ldswa = "ldswa", memory(0x18), [AlternateAddress, rd(Int)];
        Ldxa = "ldxa", memory(0x1b), [AlternateAddress, rd(Int)];
        Ldqfa = "ldqa", memory(0x32), [AlternateAddress, rd(Quad)];
        Ldfa = "lda", memory(0x30), [AlternateAddress, rd(Single)];
        Lddfa = "ldda", memory(0x33), [AlternateAddress, rd(Double)];
        Stxa = "stxa", memory(0x1e), [stored(Int), AlternateAddress];
        Stqfa = "stqa", memory(0x36), [stored(Quad), AlternateAddress];
        Stfa = "sta", memory(0x34), [stored(Single), AlternateAddress];
        Stdfa = "stda", memory(0x37), [stored(Double), AlternateAddress];
        Prefetcha = "prefetcha", memory(0x3d), [AlternateAddress, Number(IN_RD)];
        Ldxfsr = "ldx", memory(0x21) | in_rd(1), [Address, Literal("%fsr")], writes FCC;
        Stxfsr = "stx", memory(0x25) | in_rd(1), [Literal("%fsr"), Address], reads FCC;
    }
    [PRE_V9, Barrier] {
        Stdfq = "std", memory(0x26), [Literal("%fq"), Address];
        Ldc = "ld", memory(0x30), [Address, Special(Bank::Coprocessor, IN_RD)];
        Ldcsr = "ld", memory(0x31), [Address, Literal("%csr")];
        Lddc = "ldd", memory(0x33), [Address, Special(Bank::Coprocessor, IN_RD)];
        Stc = "st", memory(0x34), [Special(Bank::Coprocessor, IN_RD), Address];
        Stcsr = "st", memory(0x35), [Literal("%csr"), Address];
        Stdcq = "std", memory(0x36), [Literal("%cq"), Address];
        Stdc = "std", memory(0x37), [Special(Bank::Coprocessor, IN_RD), Address];
    }
    // Floats.
    [V7, Pure] {
        Fmovs = "fmovs", fpop1(0x001), unary(Single, Single);
        Fnegs = "fnegs", fpop1(0x005), unary(Single, Single);
        Fabss = "fabss", fpop1(0x009), unary(Single, Single);
    }
    [V9, Pure] {
        Fmovd = "fmovd", fpop1(0x002), unary(Double, Double);
        Fmovq = "fmovq", fpop1(0x003), unary(Quad, Quad);
        Fnegd = "fnegd", fpop1(0x006), unary(Double, Double);
        Fnegq = "fnegq", fpop1(0x007), unary(Quad, Quad);
        Fabsd = "fabsd", fpop1(0x00a), unary(Double, Double);
        Fabsq = "fabsq", fpop1(0x00b), unary(Quad, Quad);
    }
    [V8, MayTrap] {
        Fsmuld = "fsmuld", fpop1(0x069), binary(Single, Double);
        Fdmulq = "fdmulq", fpop1(0x06e), binary(Double, Quad);
    }
    [V7, MayTrap] {
        Fsqrts = "fsqrts", fpop1(0x029), unary(Single, Single);
        Fsqrtd = "fsqrtd", fpop1(0x02a), unary(Double, Double);
        Fsqrtq = "fsqrtq", fpop1(0x02b), unary(Quad, Quad);
        Fadds = "fadds", fpop1(0x041), SINGLES;
        Faddd = "faddd", fpop1(0x042), DOUBLES;
        Faddq = "faddq", fpop1(0x043), binary(Quad, Quad);
        Fsubs = "fsubs", fpop1(0x045), SINGLES;
        Fsubd = "fsubd", fpop1(0x046), DOUBLES;
        Fsubq = "fsubq", fpop1(0x047), binary(Quad, Quad);
        Fmuls = "fmuls", fpop1(0x049), SINGLES;
        Fmuld = "fmuld", fpop1(0x04a), DOUBLES;
        Fmulq = "fmulq", fpop1(0x04b), binary(Quad, Quad);
        Fdivs = "fdivs", fpop1(0x04d), SINGLES;
        Fdivd = "fdivd", fpop1(0x04e), DOUBLES;
        Fdivq = "fdivq", fpop1(0x04f), binary(Quad, Quad);
        Fitos = "fitos", fpop1(0x0c4), unary(Single, Single);
        Fdtos = "fdtos", fpop1(0x0c6), unary(Double, Single);
        Fqtos = "fqtos", fpop1(0x0c7), unary(Quad, Single);
        Fitod = "fitod", fpop1(0x0c8), unary(Single, Double);
        Fstod = "fstod", fpop1(0x0c9), unary(Single, Double);
        Fqtod = "fqtod", fpop1(0x0cb), unary(Quad, Double);
        Fitoq = "fitoq", fpop1(0x0cc), unary(Single, Quad);
        Fstoq = "fstoq", fpop1(0x0cd), unary(Single, Quad);
        Fdtoq = "fdtoq", fpop1(0x0ce), unary(Double, Quad);
        Fstoi = "fstoi", fpop1(0x0d1), unary(Single, Single);
        Fdtoi = "fdtoi", fpop1(0x0d2), unary(Double, Single);
        Fqtoi = "fqtoi", fpop1(0x0d3), unary(Quad, Single);
        Fcmps = "fcmps", fpop2(0x051), [rs1(Single), rs2(Single)], writes FCC0;
        Fcmpd = "fcmpd", fpop2(0x052), [rs1(Double), rs2(Double)], writes FCC0;
        Fcmpq = "fcmpq", fpop2(0x053), [rs1(Quad), rs2(Quad)], writes FCC0;
        Fcmpes = "fcmpes", fpop2(0x055), [rs1(Single), rs2(Single)], writes FCC0;
        Fcmped = "fcmped", fpop2(0x056), [rs1(Double), rs2(Double)], writes FCC0;
        Fcmpeq = "fcmpeq", fpop2(0x057), [rs1(Quad), rs2(Quad)], writes FCC0;
    }
    [V9, MayTrap] {
        Fstox = "fstox", fpop1(0x081), unary(Single, Double);
        Fdtox = "fdtox", fpop1(0x082), unary(Double, Double);
        Fqtox = "fqtox", fpop1(0x083), unary(Quad, Double);
        Fxtos = "fxtos", fpop1(0x084), unary(Double, Single);
        Fxtod = "fxtod", fpop1(0x088), unary(Double, Double);
        Fxtoq = "fxtoq", fpop1(0x08c), unary(Double, Quad);
        FcmpsOn = "fcmps", fpop2(0x051), compare_on(Single), reads FCC, writes FCC;
        FcmpdOn = "fcmpd", fpop2(0x052), compare_on(Double), reads FCC, writes FCC;
        FcmpqOn = "fcmpq", fpop2(0x053), compare_on(Quad), reads FCC, writes FCC;
        FcmpesOn = "fcmpes", fpop2(0x055), compare_on(Single), reads FCC, writes FCC;
        FcmpedOn = "fcmped", fpop2(0x056), compare_on(Double), reads FCC, writes FCC;
        FcmpeqOn = "fcmpeq", fpop2(0x057), compare_on(Quad), reads FCC, writes FCC;
    }
    [UA2007, MayTrap] {
        Fmadds = "fmadds", arith(0x37) | 1 << 5, fused(Single);
        Fmaddd = "fmaddd", arith(0x37) | 2 << 5, fused(Double);
        Fmsubs = "fmsubs", arith(0x37) | 5 << 5, fused(Single);
        Fmsubd = "fmsubd", arith(0x37) | 6 << 5, fused(Double);
        Fnmsubs = "fnmsubs", arith(0x37) | 9 << 5, fused(Single);
        Fnmsubd = "fnmsubd", arith(0x37) | 10 << 5, fused(Double);
        Fnmadds = "fnmadds", arith(0x37) | 13 << 5, fused(Single);
        Fnmaddd = "fnmaddd", arith(0x37) | 14 << 5, fused(Double);
    }
    [VIS3, MayTrap] {
        Fnadds = "fnadds", fpop1(0x051), SINGLES;
        Fnaddd = "fnaddd", fpop1(0x052), DOUBLES;
        Fnmuls = "fnmuls", fpop1(0x059), SINGLES;
        Fnmuld = "fnmuld", fpop1(0x05a), DOUBLES;
        Fhadds = "fhadds", fpop1(0x061), SINGLES;
        Fhaddd = "fhaddd", fpop1(0x062), DOUBLES;
        Fhsubs = "fhsubs", fpop1(0x065), SINGLES;
        Fhsubd = "fhsubd", fpop1(0x066), DOUBLES;
        Fnhadds = "fnhadds", fpop1(0x071), SINGLES;
        Fnhaddd = "fnhaddd", fpop1(0x072), DOUBLES;
        Fnsmuld = "fnsmuld", fpop1(0x079), binary(Single, Double);
    }
    // The Visual Instruction Set.
    [VIS, Pure] {
        Edge8 = "edge8 edge8cc", vis(0x000), INTS, writes CCR;
        Edge8l = "edge8l edge8lcc", vis(0x002), INTS, writes CCR;
        Edge16 = "edge16 edge16cc", vis(0x004), INTS, writes CCR;
        Edge16l = "edge16l edge16lcc", vis(0x006), INTS, writes CCR;
        Edge32 = "edge32 edge32cc", vis(0x008), INTS, writes CCR;
        Edge32l = "edge32l edge32lcc", vis(0x00a), INTS, writes CCR;
        Array8 = "array8", vis(0x010), INTS;
        Array16 = "array16", vis(0x012), INTS;
        Array32 = "array32", vis(0x014), INTS;
        Alignaddr = "alignaddr", vis(0x018), INTS, reads GSR, writes GSR;
        Alignaddrl = "alignaddrl", vis(0x01a), INTS, reads GSR, writes GSR;
        Faligndata = "faligndata", vis(0x048), DOUBLES, reads GSR;
        Fcmple16 = "fcmple16 fpcmple16", vis(0x020), binary(Double, Int);
        Fcmple32 = "fcmple32 fpcmple32", vis(0x024), binary(Double, Int);
        Fcmpne16 = "fcmpne16 fpcmpne16", vis(0x022), binary(Double, Int);
        Fcmpne32 = "fcmpne32 fpcmpne32", vis(0x026), binary(Double, Int);
        Fcmpgt16 = "fcmpgt16 fpcmpgt16", vis(0x028), binary(Double, Int);
        Fcmpgt32 = "fcmpgt32 fpcmpgt32", vis(0x02c), binary(Double, Int);
        Fcmpeq16 = "fcmpeq16 fpcmpeq16", vis(0x02a), binary(Double, Int);
        Fcmpeq32 = "fcmpeq32 fpcmpeq32", vis(0x02e), binary(Double, Int);
        Fmul8x16 = "fmul8x16", vis(0x031), [rs1(Single), rs2(Double), rd(Double)];
        Fmul8x16au = "fmul8x16au", vis(0x033), binary(Single, Double);
        Fmul8x16al = "fmul8x16al", vis(0x035), binary(Single, Double);
        Fmul8sux16 = "fmul8sux16", vis(0x036), DOUBLES;
        Fmul8ulx16 = "fmul8ulx16", vis(0x037), DOUBLES;
        Fmuld8sux16 = "fmuld8sux16", vis(0x038), binary(Single, Double);
        Fmuld8ulx16 = "fmuld8ulx16", vis(0x039), binary(Single, Double);
        Fpack32 = "fpack32", vis(0x03a), DOUBLES, reads GSR;
        Fpack16 = "fpack16", vis(0x03b), unary(Double, Single), reads GSR;
        Fpackfix = "fpackfix", vis(0x03d), unary(Double, Single), reads GSR;
        Pdist = "pdist", vis(0x03e), [rs1(Double), rs2(Double), modified(Double)];
        Fpmerge = "fpmerge", vis(0x04b), binary(Single, Double);
        Fexpand = "fexpand", vis(0x04d), unary(Single, Double);
        Fpadd16 = "fpadd16", vis(0x050), DOUBLES;
        Fpadd16s = "fpadd16s", vis(0x051), SINGLES;
        Fpadd32 = "fpadd32", vis(0x052), DOUBLES;
        Fpadd32s = "fpadd32s", vis(0x053), SINGLES;
        Fpsub16 = "fpsub16", vis(0x054), DOUBLES;
        Fpsub16s = "fpsub16s", vis(0x055), SINGLES;
        Fpsub32 = "fpsub32", vis(0x056), DOUBLES;
        Fpsub32s = "fpsub32s", vis(0x057), SINGLES;
        Fzero = "fzero fzerod", vis(0x060), [rd(Double)];
        Fzeros = "fzeros", vis(0x061), [rd(Single)];
        Fnor = "fnor fnord", vis(0x062), DOUBLES;
        Fnors = "fnors", vis(0x063), SINGLES;
        Fandnot2 = "fandnot2 fandnot2d", vis(0x064), DOUBLES;
        Fandnot2s = "fandnot2s", vis(0x065), SINGLES;
        Fnot2 = "fnot2 fnot2d", vis(0x066), unary(Double, Double);
        Fnot2s = "fnot2s", vis(0x067), unary(Single, Single);
        Fandnot1 = "fandnot1 fandnot1d", vis(0x068), DOUBLES;
        Fandnot1s = "fandnot1s", vis(0x069), SINGLES;
        Fnot1 = "fnot1 fnot1d", vis(0x06a), [rs1(Double), rd(Double)];
        Fnot1s = "fnot1s", vis(0x06b), [rs1(Single), rd(Single)];
        Fxor = "fxor fxord", vis(0x06c), DOUBLES;
        Fxors = "fxors", vis(0x06d), SINGLES;
        Fnand = "fnand fnandd", vis(0x06e), DOUBLES;
        Fnands = "fnands", vis(0x06f), SINGLES;
        Fand = "fand fandd", vis(0x070), DOUBLES;
        Fands = "fands", vis(0x071), SINGLES;
        Fxnor = "fxnor fxnord", vis(0x072), DOUBLES;
        Fxnors = "fxnors", vis(0x073), SINGLES;
        Fsrc1 = "fsrc1 fsrc1d", vis(0x074), [rs1(Double), rd(Double)];
        Fsrc1s = "fsrc1s", vis(0x075), [rs1(Single), rd(Single)];
        Fornot2 = "fornot2 fornot2d", vis(0x076), DOUBLES;
        Fornot2s = "fornot2s", vis(0x077), SINGLES;
        Fsrc2 = "fsrc2 fsrc2d", vis(0x078), unary(Double, Double);
        Fsrc2s = "fsrc2s", vis(0x079), unary(Single, Single);
        Fornot1 = "fornot1 fornot1d", vis(0x07a), DOUBLES;
        Fornot1s = "fornot1s", vis(0x07b), SINGLES;
        For = "for ford", vis(0x07c), DOUBLES;
        Fors = "fors", vis(0x07d), SINGLES;
        Fone = "fone foned", vis(0x07e), [rd(Double)];
        Fones = "fones", vis(0x07f), [rd(Single)];
    }
    [VIS2, Pure] {
        Edge8n = "edge8n", vis(0x001), INTS;
        Edge8ln = "edge8ln", vis(0x003), INTS;
        Edge16n = "edge16n", vis(0x005), INTS;
        Edge16ln = "edge16ln", vis(0x007), INTS;
        Edge32n = "edge32n", vis(0x009), INTS;
        Edge32ln = "edge32ln", vis(0x00b), INTS;
        Bmask = "bmask", vis(0x019), INTS, reads GSR, writes GSR;
        Bshuffle = "bshuffle", vis(0x04c), DOUBLES, reads GSR;
    }
    [VIS2, Barrier] {
        Siam = "siam", vis(0x081), [Number(Bits::unsigned(0, 3))], reads GSR, writes GSR;
    }
    [VIS3, Pure] {
        Addxc = "addxc", vis(0x011), INTS, reads CCR;
        Addxccc = "addxccc", vis(0x013), INTS, reads CCR, writes CCR;
        Umulxhi = "umulxhi", vis(0x016), INTS;
        Xmulx = "xmulx", vis(0x115), INTS;
        Xmulxhi = "xmulxhi", vis(0x116), INTS;
        Lzcnt = "lzcnt lzd", vis(0x017), unary(Int, Int);
        Cmask8 = "cmask8", vis(0x01b), [rs2(Int)], reads GSR, writes GSR;
        Cmask16 = "cmask16", vis(0x01d), [rs2(Int)], reads GSR, writes GSR;
        Cmask32 = "cmask32", vis(0x01f), [rs2(Int)], reads GSR, writes GSR;
        Fsll16 = "fsll16", vis(0x021), DOUBLES;
        Fsll32 = "fsll32", vis(0x025), DOUBLES;
        Fsrl16 = "fsrl16", vis(0x023), DOUBLES;
        Fsrl32 = "fsrl32", vis(0x027), DOUBLES;
        Fslas16 = "fslas16", vis(0x029), DOUBLES;
        Fslas32 = "fslas32", vis(0x02d), DOUBLES;
        Fsra16 = "fsra16", vis(0x02b), DOUBLES;
        Fsra32 = "fsra32", vis(0x02f), DOUBLES;
        Pdistn = "pdistn", vis(0x03f), binary(Double, Int);
        Fmean16 = "fmean16", vis(0x040), DOUBLES;
        Fpadd64 = "fpadd64", vis(0x042), DOUBLES;
        Fchksm16 = "fchksm16", vis(0x044), DOUBLES;
        Fpsub64 = "fpsub64", vis(0x046), DOUBLES;
        Fpadds16 = "fpadds16", vis(0x058), DOUBLES;
        Fpadds16s = "fpadds16s", vis(0x059), SINGLES;
        Fpadds32 = "fpadds32", vis(0x05a), DOUBLES;
        Fpadds32s = "fpadds32s", vis(0x05b), SINGLES;
        Fpsubs16 = "fpsubs16", vis(0x05c), DOUBLES;
        Fpsubs16s = "fpsubs16s", vis(0x05d), SINGLES;
        Fpsubs32 = "fpsubs32", vis(0x05e), DOUBLES;
        Fpsubs32s = "fpsubs32s", vis(0x05f), SINGLES;
        Movdtox = "movdtox", vis(0x110), unary(Double, Int);
        Movstouw = "movstouw", vis(0x111), unary(Single, Int);
        Movstosw = "movstosw", vis(0x113), unary(Single, Int);
        Movxtod = "movxtod", vis(0x118), unary(Int, Double);
        Movwtos = "movwtos", vis(0x119), unary(Int, Single);
        Fucmple8 = "fucmple8 fpcmpule8", vis(0x120), binary(Double, Int);
        Fucmpne8 = "fucmpne8 fpcmpune8", vis(0x122), binary(Double, Int);
        Fucmpgt8 = "fucmpgt8 fpcmpugt8", vis(0x128), binary(Double, Int);
        Fucmpeq8 = "fucmpeq8 fpcmpueq8", vis(0x12a), binary(Double, Int);
        Flcmps = "flcmps", vis(0x151), compare_on(Single), reads FCC, writes FCC;
        Flcmpd = "flcmpd", vis(0x152), compare_on(Double), reads FCC, writes FCC;
    }
}
