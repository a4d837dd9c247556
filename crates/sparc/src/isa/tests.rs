use std::path::Path;
use std::process::Command;

use elf::RelocationKind;
use expect_test::expect;

use super::*;
use crate::assembler;
use crate::target::Target;

#[test]
fn every_v9_form_agrees_with_gnu_as() {
    check_against_gnu_as(Features::ANY_V9, target(64, "niagara4"), &["-64", "-Av9m"]);
}

#[test]
fn every_v8_form_agrees_with_gnu_as() {
    check_against_gnu_as(Features::ANY_V8, target(32, "gr740"), &["-32", "-Aleon"]);
}

#[test]
fn every_instruction_asks_for_the_capabilities_that_gnu_as_records() {
    let mut random = fastrand::Rng::with_seed(1);
    let target = target(64, "niagara4");
    let mut lines: Vec<String> = ["rd %pcr, %o0", "rd %stick, %o0", "rd %cfr, %o0", "wr %o0, 0, %pause"]
        .into_iter()
        .chain(["wr %o0, 0, %set_softint", "rd %asr24, %o0", "fpcmpule8 %f0, %f2, %o0"])
        .map(String::from)
        .collect();
    for &op in Op::ALL.iter().filter(|&&op| target.supports(op)) {
        let mut insts = std::iter::repeat_with(|| decode(random_word(op, &mut random), Features::ANY_V9));
        let inst =
            insts.find_map(|inst| inst.filter(|inst| inst.op == op && !inst.to_string().ends_with("%hver")));
        lines.extend(inst.map(|inst| inst.to_string()));
    }
    for line in lines {
        let folder = tempfile::tempdir().unwrap();
        run_gnu_as(folder.path(), &format!("{line}\nnop\n"), &["-64", "-Av9m"]);
        let theirs = std::fs::read(folder.path().join("forms.o")).unwrap();
        let start = theirs.windows(4).position(|bytes| bytes == b"gnu\0");
        let ours = assembler::inline(&line, &target).unwrap().capabilities;
        let is_same = match start {
            Some(start) => theirs[start - 5..].starts_with(&ours.attributes()),
            None => ours == elf::Capabilities::NONE,
        };
        assert!(is_same, "{line}: {ours:x?}");
    }
}

#[test]
fn the_spellings_of_leon_system_code_agree_with_gnu_as() {
    let source =
        "mov %psr, %o0; mov %o0, %psr; wr %o0, %psr; wr 5, %wim; mov %tbr, %l0; mov 0, %y; mov %asr17, %o0
        wr %g0, %asr19; pwr 32, %psr; pwr %o0, %psr; jmp %l1; rett %l2 + 4; flush; flush %o0 + 8; iflush %o0
        lda [%g0] 2, %o1; sta %g0, [%o0 + %o1] (0x10 + 1); casa [%o0]0xb, %o1, %o2
        casa [%o0] %asi, %o1, %o2; umac 5, %o0, %o2
        ld [%o0 + 4], %fsr; st %fsr, [%sp - 4]; std %fq, [%o0]; ta 0x83; set 0xfffff000, %o0\n";
    let leon = target(32, "gr740");
    assert_eq!(assembler::inline(source, &leon).unwrap().words, assemble(source, &["-32", "-Aleon"]));
    assert!(assembler::inline("cas [%o0], %o1, %o2", &leon).is_err());
}

fn target(word_bits: u32, cpu: &str) -> Target {
    Target::new(rtl::Platform { word_bits, os: rtl::Os::Linux }).with_cpu(cpu).unwrap()
}

/// Checks the encoder, the decoder, the printer and our own assembler.
fn check_against_gnu_as(features: Features, target: Target, flags: &[&str]) {
    let mut random = fastrand::Rng::with_seed(1);
    let mut samples = Vec::new();
    for &op in Op::ALL.iter().filter(|op| features.has(op.description().needs)) {
        let words = (0..200).map(|_| random_word(op, &mut random));
        let decoded = words.filter_map(|word| Some((word, decode(word, features)?)));
        let before = samples.len();
        samples.extend(decoded.filter(|(_, inst)| inst.op == op).take(60));
        assert!(samples.len() > before, "{op:?} never decodes");
    }

    // GNU as refuses to write the read-only `%hver`.
    samples.retain(|(_, inst)| !inst.to_string().ends_with("%hver"));

    let source: String = samples.iter().map(|(_, inst)| format!("{inst}\nnop\n")).collect();
    let theirs = assemble(&source, flags);
    let mut faults = Vec::new();
    for (&(word, inst), &assembled) in samples.iter().zip(theirs.iter().step_by(2)) {
        assert_eq!(inst.encode(), word, "{inst}");
        assert_eq!(
            assembler::inline(&inst.to_string(), &target).map(|code| code.words),
            Ok(vec![word]),
            "{inst}"
        );
        if assembled != word {
            faults.push(format!("{inst}: ours {word:08x}, theirs {assembled:08x}"));
        }
    }
    assert_eq!(theirs.len(), samples.len() * 2);
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Fields are often zero, since that is where synthetic forms begin.
fn random_word(op: Op, random: &mut fastrand::Rng) -> u32 {
    let row = op.description();
    let mut word = random.u32(..);
    for field in [Position::Rd.bits(), Position::Rs1.bits(), Bits::SIMM13] {
        if random.u8(..4) == 0 {
            word &= !field.mask();
        }
    }
    row.opcode | word & row.operand_masks[Bits::I.get(word) as usize]
}

fn assemble(source: &str, flags: &[&str]) -> Vec<u32> {
    let folder = tempfile::tempdir().unwrap();
    run_gnu_as(folder.path(), source, flags);
    run(folder.path(), "objcopy", &["-O", "binary", "-j", ".text", "forms.o", "forms.bin"]);
    let bytes = std::fs::read(folder.path().join("forms.bin")).unwrap();
    bytes.as_chunks().0.iter().map(|&word| u32::from_be_bytes(word)).collect()
}

/// Makes `forms.o`.
fn run_gnu_as(folder: &Path, source: &str, flags: &[&str]) {
    std::fs::write(folder.join("forms.s"), source).unwrap();
    run(folder, "as", &[flags, &["forms.s", "-o", "forms.o"]].concat());
}

fn run(folder: &Path, tool: &str, arguments: &[&str]) {
    let program = format!("sparc64-linux-gnu-{tool}");
    let output = Command::new(&program).args(arguments).current_dir(folder).output().expect(&program);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn constructors_and_their_effects() {
    let (o0, o1, f2, f40) = (Reg::o(0), Reg::o(1), Reg::f(2), Reg::f(40));
    let symbol = |kind| Symbolic::new(kind, elf::Target::Symbol(rtl::Symbol::new(3)));
    let insts = [
        Inst::mov(Simm13::of(-5), o0),
        Inst::compare(Op::Subcc, o0, o1),
        Inst::sethi(0x1234_5678, o0),
        Inst::sethi_symbolic(Symbolic { addend: 8, ..symbol(RelocationKind::Hi22) }, o0),
        Inst::load(Op::Ldd, o0, symbol(RelocationKind::Lo10), o0),
        Inst::load(Op::Ldx, o0, o1, o1).marked(symbol(RelocationKind::GotdataOp)),
        Inst::store(Op::Stdf, f40, Reg::FP, Simm13::of(-8)),
        Inst::store(Op::Stb, Reg::G0, o0, Simm13::ZERO),
        Inst::binary(Op::Smul, o0, o1, o0),
        Inst::compare(Op::Fcmpd, f2, f40),
        Inst::move_if(Class::Int, Test::Int(IntCond::LtU, Codes::Xcc), Simm13::of(1), o0),
        Inst::move_if(Class::Double, Test::Register(RegCond::Ge, o1), f2, f40),
        Inst::compare_swap(Op::Casxa, o0, o1, Reg::l(0), Features::ANY_V9),
        Inst::trap(IntCond::Overflow, Codes::Xcc, 5),
        Inst::branch(Test::Float(FloatCond::Ule), Features::ANY_V8),
        Inst::prefetch(o0, o1, 2),
        Inst::membar(15),
    ];
    let text: String =
        insts.iter().map(|inst| format!("{inst:36}{:?} -> {:?}\n", inst.reads(), inst.writes())).collect();
    expect![[r#"
        mov -5, %o0                         {} -> {%o0}
        cmp %o0, %o1                        {%o0, %o1} -> {%ccr}
        sethi %hi(0x12345400), %o0          {} -> {%o0}
        sethi %hi(sym3+8), %o0              {} -> {%o0}
        ldd [%o0+%lo(sym3)], %o0            {%o0} -> {%o0, %o1}
        ldx [%o0+%o1], %o1, %gdop(sym3)     {%o0, %o1} -> {%o1}
        std %f40, [%fp-8]                   {%fp, %f40, %f41} -> {}
        stb %g0, [%o0]                      {%o0} -> {}
        smul %o0, %o1, %o0                  {%o0, %o1} -> {%o0, %y}
        fcmpd %f2, %f40                     {%f2, %f3, %f40, %f41} -> {%fcc}
        movlu %xcc, 1, %o0                  {%o0, %ccr} -> {%o0}
        fmovrdgez %o1, %f2, %f40            {%o1, %f2, %f3, %f40, %f41} -> {%f40, %f41}
        casx [%o0], %o1, %l0                {%o0, %o1, %l0} -> {%l0}
        tvs %xcc, 5                         {%ccr} -> {}
        fbule .+0                           {%fcc} -> {}
        prefetch [%o0+%o1], 2               {%o0, %o1} -> {}
        membar 15                           {} -> {}
    "#]]
    .assert_eq(&text);
}
