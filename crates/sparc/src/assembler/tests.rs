use std::fmt::Write;

use expect_test::{Expect, expect};

use super::{UNIQUE, inline, module};
use crate::isa::decode;
use crate::target::{RelocationModel, Target};

fn target(word_bits: u32) -> Target {
    Target::new(rtl::Platform { word_bits, os: rtl::Os::Linux })
}

/// Shows a statement's instructions, relocations, names, fragments and symbols.
fn check(target: Target, text: &str, expected: Expect) {
    let code = inline(text, &target).unwrap();
    let mut out = String::new();
    let describe = |each: &elf::Relocation| format!("{:?} {:?}{:+}", each.kind, each.target, each.addend);
    for (&word, offset) in code.words.iter().zip((0..).step_by(4)) {
        let inst = decode(word, target.features()).unwrap().to_string();
        let relocation = code.relocations.iter().find(|each| each.offset == offset).map(describe);
        _ = writeln!(out, "{}", format!("{inst:28}{}", relocation.unwrap_or_default()).trim_end());
    }
    code.names.iter_enumerated().for_each(|(id, name)| _ = writeln!(out, "{id} = {name}"));
    let directives = code.directives.unwrap_or_default();
    for fragment in &directives.fragments {
        let section =
            fragment.section.as_ref().map_or("after the function".into(), |each| each.name.to_string());
        let relocations: Vec<_> = fragment.relocations.iter().map(|(each, _)| describe(each)).collect();
        _ = writeln!(out, "{section}: {} bytes, {relocations:?}", fragment.bytes.len());
    }
    directives.symbols.iter().for_each(|symbol| _ = writeln!(out, "{symbol:?}"));
    expected.assert_eq(&out);
}

/// Shows each text with `»` where its error points.
fn check_errors(target: Target, texts: &[&str], expected: Expect) {
    let mut out = String::new();
    for text in texts {
        let error = inline(text, &target).expect_err(text);
        let (before, after) = text.split_at(error.offset);
        _ = writeln!(out, "{before}»{after}\n    {}", error.message);
    }
    expected.assert_eq(&out);
}

#[test]
fn operands_become_relocations_and_local_branches_do_not() {
    let text = "1: sethi %hi({sym3}+8), %g1; ld [%g1+%lo({sym3}+8)], %o0
                brz,pn %o0, 1b; ba,a 1f; bne %xcc, {label2}; 1: call helper; mov limit, %o0";
    check(
        target(64),
        text,
        expect![[r#"
        sethi %hi(0x0), %g1         Hi22 Symbol(sym3)+8
        ld [%g1+0], %o0             Lo10 Symbol(sym3)+8
        brz,pn %o0, .-8
        ba,a .+8
        bne,pt %xcc, .+0            Wdisp19 Label(2)+0
        call .+0                    Wdisp30 Named(name0)+0
        mov 0, %o0                  Simm13 Named(name1)+0
        name0 = helper
        name1 = limit
    "#]],
    );
    let mut position_independent = target(64);
    position_independent.relocation_model = RelocationModel::Pic;
    check(
        position_independent,
        text,
        expect![[r#"
        sethi %hi(0x0), %g1         Got22 Symbol(sym3)+8
        ld [%g1+0], %o0             Got10 Symbol(sym3)+8
        brz,pn %o0, .-8
        ba,a .+8
        bne,pt %xcc, .+0            Wdisp19 Label(2)+0
        call .+0                    Wplt30 Named(name0)+0
        mov 0, %o0                  Got13 Named(name1)+0
        name0 = helper
        name1 = limit
    "#]],
    );
}

#[test]
fn other_sections_become_fragments() {
    let text = r#"
        1: ld [%o0], %o1
        2: .subsection 1
        3: ba 2b
           mov -14, %o1
           .previous
           .pushsection table, "a"
           .word 1b - ., 3b - ., {label0}
           .popsection
           .data
        counter: .word 0
           .text
           nop"#;
    check(
        target(64),
        text,
        expect![[r#"
        ld [%o0], %o1
        nop
        name0 = counter
        table: 12 bytes, ["Disp32 Code(0)+0", "Disp32 Fragment { fragment: 2, offset: 0 }+0", "Data32 Label(0)+0"]
        .data: 4 bytes, []
        after the function: 8 bytes, ["Wdisp22 Code(4)+0"]
        (name0, Define { target: Fragment { fragment: 1, offset: 0 }, addend: 0 })
    "#]],
    );
}

#[test]
fn unique_labels_stay_in_their_statement() {
    check(
        target(64),
        &format!("again{UNIQUE}: ba again{UNIQUE}; {UNIQUE}: ba {UNIQUE}b; shared:"),
        expect![[r#"
            ba .+0
            ba .+0
            name0 = shared
            (name0, Define { target: Code(8), addend: 0 })
        "#]],
    );
}

#[test]
fn line_ends_and_comments_change_nothing() {
    let clean = inline("mov ';', %o0\nadd %o0, '!', %o1\n", &target(64)).unwrap();
    let saved = "\u{feff}# né\r\n\tmov\t';' , %o0 ! one; two\r\n/* a\r\nb */ add %o0,/**/'!,%o1 // last";
    assert_eq!(inline(saved, &target(64)), Ok(clean));
    assert_eq!(inline(" ! nothing\n", &target(64)), Ok(elf::Code::default()));
}

#[test]
fn errors_point_at_their_cause() {
    #[rustfmt::skip]
    let texts = [
        "nop; frob %o0", "add %o0, %o1", "add %o0, 4096, %o1", "add %o0, %x1, %o1", "sll %o0, 32, %o0",
        "faddd %f1, %f2, %f4", "ld [%o0+4, %o1", "lda [%o0+4] 0x80, %o1", "lda [%o0+%o1] %asi, %o1",
        "add,a %o0, 1, %o0", "ba 1b", "ba 1f", "ba 64", "brz %o0, .+0x20000", "ba .+2", "mov %hi(x), %o0",
        "mov %lo(x)+4, %o0", "mov x*2, %o0", "mov 1/0, %o0", "set 1<<32, %o0", "setx x, %o0, %o0",
        "call f, %tgd_call(x)", "x: x:", "a = b; b = a; .word a", ".byte 1; nop", ".byte 256", ".byte 1",
        ".word a-b", ".data", ".popsection", ".section x, \"q\"", ".align 3", ".skip later; later = 4",
        ".ascii \"open", "nop /* open", ".incbin \"file\"", ".rept 2; nop", ".endif", ".ifdef elsewhere; .endif",
        ".macro m a:req; .endm; m", ".macro m; frob; .endm; nop; m", ".cfi_startproc", ".error \"too old\"",
    ];
    check_errors(
        target(64),
        &texts,
        expect![[r#"
            nop; »frob %o0
                unknown instruction `frob`
            »add %o0, %o1
                wrong number of operands for `add`
            add %o0, »4096, %o1
                4096 is not between -4096 and 4095
            add %o0, »%x1, %o1
                `%x1` cannot be used here
            sll %o0, »32, %o0
                32 is not between 0 and 31
            faddd »%f1, %f2, %f4
                expected an even float register
            ld [%o0+4», %o1
                expected `]`
            lda [%o0+4] »0x80, %o1
                an address in a numbered space cannot have an offset
            lda [%o0+%o1] »%asi, %o1
                an address in `%asi` cannot have a second register
            »add,a %o0, 1, %o0
                with these operands, `add` takes no such suffix
            ba »1b
                no label `1` comes before this
            ba »1f
                `1f` must be defined in the same piece of assembly, and is not
            ba »64
                expected a label or a symbol, with at most a number added
            brz %o0, ».+0x20000
                131072 is beyond a field of 16 bits
            ba ».+2
                a branch by 2 bytes misses every instruction
            mov »%hi(x), %o0
                no relocation can put this value in this field
            mov »%lo(x)+4, %o0
                no relocation can do this arithmetic on an address
            mov »x*2, %o0
                no relocation can do this arithmetic on an address
            mov »1/0, %o0
                division by zero
            set »1<<32, %o0
                4294967296 does not fit in 32 bits
            setx x, »%o0, %o0
                `setx` needs a temporary register of its own
            call f, »%tgd_call(x)
                this operand belongs to `call __tls_get_addr`
            x: »x:
                `x` is defined more than once
            a = b; b = »a; .word a
                `a` is defined through itself, or through over 200 symbols
            .byte 1; »nop
                the data before this instruction leaves it misaligned
            .byte »256
                256 is beyond a field of 8 bits
            ».byte 1
                the data in this statement leaves the instructions after it misaligned
            .word »a-b
                among a function's instructions, only a label of this statement can be subtracted
            ».data
                inline assembly must return to its function's section
            ».popsection
                `.popsection` has no `.pushsection`
            .section x, »"q"
                the section flag `q` is not supported
            .align »3
                the alignment 3 is not a power of two
            .skip »later; later = 4
                expected a number that is known by this point
            .ascii »"open
                this string is never closed
            nop »/* open
                this comment is never closed
            .incbin »"file"
                the file `file` cannot be read
            ».rept 2; nop
                `.rept` has no `.endr`
            ».endif
                `.endif` is outside any block that it could belong to
            ».ifdef elsewhere; .endif
                inline assembly can test only for symbols that it defines itself
            .macro m a:req; .endm; »m
                `m` needs an argument for `a`
            .macro m; frob; .endm; nop; »m
                unknown instruction `frob`
            ».cfi_startproc
                inline assembly cannot divide its function's unwind table
            ».error "too old"
                too old
        "#]],
    );
}

#[test]
fn what_the_processor_lacks_is_refused() {
    let v8 = [
        "ldx [%o0], %o1",
        "be %icc, .",
        "faddd %f32, %f0, %f0",
        "lda [%o0] %asi, %o1",
        "cas [%o0], %o1, %o2",
    ];
    check_errors(
        target(32),
        &v8,
        expect![[r#"
        »ldx [%o0], %o1
            the target's processor does not have this form of `ldx`
        »be %icc, .
            the target's processor does not have this form of `be`
        »faddd %f32, %f0, %f0
            the target's processor does not have this form of `faddd`
        »lda [%o0] %asi, %o1
            the target's processor does not have this form of `lda`
        »cas [%o0], %o1, %o2
            the target's processor does not have this form of `cas`
    "#]],
    );
    check_errors(
        target(64),
        &["fzero %f0", "rd %psr, %o0"],
        expect![[r#"
        »fzero %f0
            the target's processor does not have this form of `fzero`
        »rd %psr, %o0
            the target's processor does not have this form of `rd`
    "#]],
    );
}

#[test]
fn text_past_a_limit_is_refused() {
    let texts = [
        ".macro m; m; .endm; m",
        ".rept 1<<40; .endr",
        ".rept 1<<62; .err; .endr",
        ".skip 1<<40",
        ".data; .skip 1<<40",
        ".fill 1<<62, 8",
    ];
    check_errors(
        target(64),
        &texts,
        expect![[r#"
        .macro m; m; .endm; »m
            blocks and macros may nest only 64 deep
        ».rept 1<<40; .endr
            blocks and macros may expand to only 4 MiB of text
        ».rept 1<<62; .err; .endr
            blocks and macros may expand to only 4 MiB of text
        ».skip 1<<40
            assembly text may make only 256 MiB of contents
        .data; ».skip 1<<40
            assembly text may add less than 4 GiB to a section
        ».fill 1<<62, 8
            assembly text may make only 256 MiB of contents
    "#]],
    );
    let error = module(&format!(".word {}", "(".repeat(100_000)), &target(64)).unwrap_err();
    assert_eq!(error.message, "an expression may nest only 100 deep");
    assert!(module(&format!(".word 0{}", "+1".repeat(100_000)), &target(64)).is_ok());
}

#[test]
fn damaged_text_gives_an_object_or_an_error_inside_it() {
    let source = include_str!("../../testdata/directives.s");
    let lines: Vec<_> = source.lines().chain(include_str!("../../testdata/synthetic.s").lines()).collect();
    let splices =
        [",", "\"", "'", "\\", "é", "-", "1f", ".", "%hi(", "(", "[", ":", ";", "=", "x", "-1", "99"];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..5000 {
        let start = random.usize(..lines.len() - 8);
        let mut text = lines[start..start + 8].join("\n");
        let at = text.floor_char_boundary(random.usize(..text.len()));
        let end = text.floor_char_boundary(at + random.usize(..4));
        text.replace_range(at..end, splices[random.usize(..splices.len())]);

        match module(&text, &target(64)) {
            Ok(code) => {
                let options = elf::Options {
                    platform: target(64).platform,
                    v9: true,
                    position_independent: false,
                    function_sections: false,
                    data_sections: false,
                    stores_zeros: false,
                    use_ctors: false,
                };
                let unit = elf::Unit {
                    options,
                    functions: vec![],
                    globals: vec![],
                    assembly: Some(&code),
                    dwarf: None,
                };
                assert!(elf::object(&unit).is_ok() || crate::listing::unit(&unit).is_err(), "{text}");
            }
            Err(error) => assert!(text.is_char_boundary(error.offset), "{text}"),
        }
    }
}
