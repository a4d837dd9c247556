//! How listings read, and what has no object or no listing.

use elf::{Constant, Relocation, RelocationKind, Target};
use expect_test::expect;
use resparc_sparc::listing;
use resparc_sparc::target::RelocationModel;
use rtl::unit::{Global, Header, Linkage, Name, Piece};

use crate::sample::{Sample, global, header, in_comdat, long, pointer, symbol, target};
use crate::tools::Folder;

fn function_with_tables() -> Sample {
    let mut sample = Sample::new();
    let text = "save %sp, -176, %sp; 1: sethi 0, %g2; sethi 0, %g1; brnz %i0, 1b; dec %i0; call puts; nop; ret; restore";
    let (.., code) = sample.function(global("choose"), text);
    let constant = Target::Constant(
        code.constants.push(Constant { bytes: 1.5f64.to_be_bytes().into(), align: rtl::Align::of(8) }),
    );
    let table = Target::JumpTable(code.jump_tables.push(vec![4, 28]));
    for (offset, target) in [(4, constant), (8, table)] {
        code.relocations.push(Relocation { offset, kind: RelocationKind::GotdataOpHix22, target, addend: 0 });
    }
    sample
}

#[test]
fn a_unit() {
    let mut sample = function_with_tables();
    sample.globals.push(Global::SourceFile(Name::new("démo \"1\".c")));
    sample.string(".str", "say \"hi\"\n");
    sample.variable(in_comdat("table", "table"), vec![long(-2), pointer(".str", 4), Piece::Zeros(16)]);
    let distance =
        Piece::Address { bytes: 4, target: symbol("choose"), minus: Some(symbol("packed")), addend: 0 };
    sample.variable(global("packed"), vec![Piece::Bytes(vec![1]), pointer("table", 0), distance]);
    sample.write(&Folder::new(), "unit.o");
    expect![[r#"
        	.file "d\303\251mo \"1\".c"
        	.register %g2, #scratch

        	.text
        	.align 8, 0
        	.global choose
        	.type choose, @function
        choose:
        	.cfi_startproc
        	save %sp, -176, %sp
        	.cfi_window_save
        	.cfi_register 15, 31
        	.cfi_def_cfa_register 30
        .L0_0:
        	sethi %gdop_hix22(.L2_0), %g2
        	sethi %gdop_hix22(.L1_0), %g1
        	brnz,pt %i0, .L0_0
        	 sub %i0, 1, %i0
        	call puts
        	 nop
        .L0_1:
        	ret
        	 restore
        	.cfi_endproc
        	.size choose, .-choose

        	.section .rodata, "a", @progbits
        	.align 4
        .L1_0:
        	.word .L0_0-.L1_0
        	.word .L0_1-.L1_0

        	.section .rodata.cst8, "aM", @progbits, 8
        	.align 8
        .L2_0:
        	.xword 0x3ff8000000000000

        	.section .rodata.str1.1, "aMS", @progbits, 1
        .L.str:
        	.asciz "say \"hi\"\n"

        	.section .data.table, "awG", @progbits, table, comdat
        	.align 8
        	.global table
        	.type table, @object
        table:
        	.xword 0xfffffffffffffffe
        	.xword .L.str+4
        	.skip 16
        	.size table, 32

        	.data
        	.align 8
        	.global packed
        	.type packed, @object
        packed:
        	.byte 1
        	.uaxword table
        	.uaword %r_disp32(choose+9)
        	.size packed, 13

        	.global puts
        	.section ".note.GNU-stack", "", @progbits
    "#]]
    .assert_eq(&listing::unit(&sample.unit()).unwrap());
}

#[test]
fn one_function_with_the_offsets_of_its_lines() {
    let sample = function_with_tables();
    let unit = sample.unit();
    let lines = listing::function(unit.functions[0], unit.options).into_iter().map(|line| {
        format!("{:>2}|{}\n", line.offset.map(|offset| offset.to_string()).unwrap_or_default(), line.text)
    });
    expect![[r#"
          |choose:
          |	.cfi_startproc
         0|	save %sp, -176, %sp
          |	.cfi_window_save
          |	.cfi_register 15, 31
          |	.cfi_def_cfa_register 30
          |.L0_0:
         4|	sethi %gdop_hix22(.L2_0), %g2
         8|	sethi %gdop_hix22(.L1_0), %g1
        12|	brnz,pt %i0, .L0_0
        16|	 sub %i0, 1, %i0
        20|	call puts
        24|	 nop
          |.L0_1:
        28|	ret
        32|	 restore
          |	.cfi_endproc
          |.L1_0:
          |	.word .L0_0-.L1_0
          |	.word .L0_1-.L1_0
          |.L2_0:
          |	.xword 0x3ff8000000000000
    "#]]
    .assert_eq(&lines.collect::<String>());
}

#[test]
fn awkward_names_stay_names() {
    let mut sample = Sample::new();
    for name in [
        "a b",
        "naïve",
        "x; .word 1",
        "say \"!\"",
        "back\\slash",
        "1st",
        "%o0",
        "a-b",
        "#x",
        "a,b",
        "a)",
        "a]",
        ".Lx",
        "/*",
        "$x",
        "nop",
    ] {
        let section = Some(Name::new(format!("in {name}")));
        sample.variable(Header { section, ..in_comdat(name, name) }, vec![pointer(name, 0)]);
        let (_, bindings, _) = sample.function(
            global(&format!("{name}()")),
            "call {sym0}; sethi %hi({sym0}), %o0; ld [%o0+%lo({sym0})], %o0",
        );
        bindings.symbols.push(symbol(name));
        sample.string(&format!("{name}\n"), name);
    }
    sample.write(&Folder::new(), "names.o");
}

#[test]
fn faults_name_their_symbols() {
    let alias = |name, target| Global::Alias { header: global(name), target: Name::new(target), offset: 0 };
    let mut sample = Sample::new();
    sample.assembly("twice: nop");
    sample.function(global("twice"), "n = 1; ba .Lnowhere");
    sample.function(global("far"), "n = 2; brz %o0, 1f; .subsection 1; .skip 1<<17; 1: .previous");
    sample.function(global("unsure"), "mov n, %o0");
    sample.variable(Header { section: Some(Name::new(".bss")), ..global("full") }, vec![long(1)]);
    sample.variable(header("huge", Linkage::Internal), vec![long(1), Piece::Zeros(1 << 40)]);
    sample.variable(global("line\nbreak"), vec![long(1)]);
    sample.globals.extend([alias("egg", "hen"), alias("hen", "egg"), alias("dangling", "absent")]);
    let errors = listing::unit(&sample.unit()).unwrap_err();
    assert_eq!(elf::object(&sample.unit()).unwrap_err(), errors[..errors.len() - 1]);
    expect![[r#"
        in `twice`: `twice` is defined more than once
        in `full`: section `.bss` can hold only zeros
        in `huge`: the object would exceed its limit of 2147483648 bytes
        in `egg`: `egg` is defined in terms of itself
        in `dangling`: `absent` must be defined in this unit, and is not
        in `twice`: `.Lnowhere` must be defined in this unit, and is not
        in `far`: 131076 is beyond a field of 16 bits
        in `unsure`: `n` is defined more than once
        in `line
        break`: the name "line\nbreak" cannot be written in assembly, only in an object file
    "#]]
    .assert_eq(&errors.iter().map(|error| format!("{error}\n")).collect::<String>());
}

#[test]
fn what_does_not_fit_its_field_is_not_cut_short() {
    let mut sample = Sample::for_target(target(32, RelocationModel::Static).with_cpu("v9").unwrap());
    sample.assembly(".comm vast, 1<<32; wide = 1024; negative = -1");
    sample.function(global("moves"), "move %icc, wide, %o0");
    sample.function(global("shifts"), "sll %o0, negative, %o0");
    let align = rtl::Align::of(1 << 32);
    sample.variable(Header { align, ..global("aligned") }, vec![long(0)]);
    sample.variable(Header { align, ..header("common", Linkage::Common) }, vec![long(0)]);
    let errors = elf::object(&sample.unit()).unwrap_err();
    expect![[r#"
        in module-level assembly: the object would exceed its limit of 4294967296 bytes
        in `aligned`: the object would exceed its limit of 4294967296 bytes
        in `common`: the object would exceed its limit of 4294967296 bytes
        in `moves`: 1024 is beyond a field of 11 bits
        in `shifts`: -1 is beyond a field of 5 bits
    "#]]
    .assert_eq(&errors.iter().map(|error| format!("{error}\n")).collect::<String>());
}

#[test]
fn a_symbol_with_a_sections_name_has_only_an_object() {
    let mut sample = Sample::new();
    sample
        .variable(Header { section: Some(Name::new("table")), ..global("entry") }, vec![pointer("table", 0)]);
    assert!(elf::object(&sample.unit()).is_ok());
    let errors = listing::unit(&sample.unit()).unwrap_err();
    assert_eq!(errors[0].kind, elf::ErrorKind::Unspellable(Name::new("table")));
}
