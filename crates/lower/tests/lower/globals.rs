//! What everything but a function becomes.

use expect_test::expect;

use crate::check;

#[test]
fn data_is_big_endian_and_padded() {
    check(
        r#"
            @mixed = global { i8, i32, double, i17 } { i8 -1, i32 258, double 1.0, i17 -1 }
            @packed = internal global <{ i8, i16 }> <{ i8 1, i16 2 }>, align 1
            @bits = constant <4 x i3> <i3 1, i3 2, i3 3, i3 -1>
            @quad = hidden global fp128 0xL00000000000000013FFF000000000000
            @text = private unnamed_addr constant [3 x i8] c"h\C3\00"
            @zeros = common global [1000000 x i64] zeroinitializer
        "#,
        expect![[r#"
            export data mixed @align(16) = {
                "\xff\0\0\0\0\0\x01\x02?\xf0\0\0\0\0\0\0\x01\xff\xff\0\0\0\0\0",
            }
            data packed = { "\x01\0\x02" }
            export const data bits @align(2) = { "\x02\x9f" }
            export hidden data quad @align(16) = { "?\xff\0\0\0\0\0\0\0\0\0\0\0\0\0\x01" }
            private const data text @mergeable @element_bytes(1) = { "h\xc3\0" }
            common data zeros @align(16) @element_bytes(8) = { zeros(8000000) }
        "#]],
    );
}

#[test]
fn constant_expressions_fold_to_relocations() {
    check(
        "
            @table = global [4 x i32] zeroinitializer
            @end = global ptr getelementptr ([4 x i32], ptr @table, i64 1)
            @gap = global i32 trunc (i64 sub (i64 ptrtoint (ptr @end to i64),
                                              i64 ptrtoint (ptr @gap to i64)) to i32)
            @scaled = global i64 mul (i64 ptrtoint (ptr @end to i64), i64 2)
        ",
        expect![[r#"
            export data table @align(4) @element_bytes(4) = { zeros(16) }
            export data end = { i64(&table + 16) }
            export data gap @align(4) = { i32(&end - &gap) }
            data can hold only a number, an address plus a number, or the distance between two addresses
                @scaled = global i64 «mul (i64 ptrtoint (ptr @end to i64), i64 2)»
        "#]],
    );
}

#[test]
fn symbols_keep_their_linkage() {
    check(
        r#"
            $group = comdat any
            @shared = linkonce_odr protected global i8 1, section ".mine", comdat($group)
            @local = thread_local(initialexec) global i32 0
            @maybe = extern_weak global i32
            @inner = weak alias i8, getelementptr (i8, ptr @shared, i64 1)
            @chosen = ifunc void (), ptr @start
            declare void @start()
            declare token @llvm.coro.id(i32, ptr, ptr, ptr)
            @llvm.global_ctors = appending global [1 x { i32, ptr, ptr }]
                [{ i32, ptr, ptr } { i32 101, ptr @start, ptr @shared }]
            @llvm.used = appending global [1 x ptr] [ptr @local], section "llvm.metadata"
            module asm ".text"
        "#,
        expect![[r#"
            weak protected data shared @section(".mine") @comdat(group) = { "\x01" }
            export thread_local data local @align(4) = { zeros(4) }
            extern weak data maybe
            weak alias data inner = &shared + 1
            export alias indirect fn chosen = &start
            extern fn start
            constructors { &start @priority(101) @associated(shared) }
            retain { &local }
            asm(".text")
        "#]],
    );
}

#[test]
fn lanes_have_no_padding_and_arrays_prefer_their_elements_alignment() {
    check(
        "
            @pairs = global [2 x { i8, i8 }] zeroinitializer
            @lane = global ptr getelementptr (<4 x i24>, ptr @pairs, i64 0, i64 1)
        ",
        expect![[r#"
            export data pairs = { zeros(4) }
            export data lane = { i64(&pairs + 3) }
        "#]],
    );
}
