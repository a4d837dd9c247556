//! One text, assembled by us and by GNU as.

use resparc_sparc::target::RelocationModel::{Pic, Static};

use crate::digest::assert_same;
use crate::sample::{Sample, global, target};
use crate::tools::Folder;

fn check(word_sizes: &[u32], text: &str) {
    for target in word_sizes.iter().flat_map(|&bits| [target(bits, Static), target(bits, Pic)]) {
        let (folder, mut sample) = (Folder::new(), Sample::for_target(target));
        sample.assembly(text);
        sample.write(&folder, "ours.o");
        folder.gnu_as(&target, &format!("{text}\n.section .note.GNU-stack\n"), "theirs.o");
        assert_same(&folder, "ours.o", "theirs.o");
    }
}

#[test]
fn synthetic_instructions_and_relocation_operators() {
    check(&[64, 32], include_str!("../../testdata/synthetic.s"));
}

#[test]
fn v9_spellings() {
    check(&[64], include_str!("../../testdata/synthetic-v9.s"));
}

#[test]
fn directives_and_expressions() {
    check(&[64, 32], include_str!("../../testdata/directives.s"));
}

#[test]
fn the_header_of_a_v8plus_object_names_the_extensions_that_it_uses() {
    let folder = Folder::new();
    let flags = |file| folder.read(file)[36..40].to_vec();
    for text in ["ldx [%o0], %o0", "fzero %f0", "bshuffle %f0, %f2, %f4; fzero %f0", "lzcnt %o0, %o0"] {
        let mut sample = Sample::for_target(target(32, Static).with_cpu("niagara4").unwrap());
        sample.function(global("f"), text);
        sample.write(&folder, "ours.o");
        assert_eq!(flags("ours.o"), flags("listed.o"), "{text}");
    }
}

#[test]
fn declared_registers_identification_and_long_padding() {
    check(
        &[64, 32],
        ".register %g2, #ignore; .register %g3, #scratch; .register %g7, #scratch; mov %g2, %g7",
    );
    check(&[64, 32], ".ident \"one\"; nop; .ident \"two\"; .proc 04; .empty; .extern absent");
    check(&[64, 32], "nop; .align 32; unimp 1; .align 16; unimp 2; unimp 3; .align 16; .fill 8, 4, 4");
}
