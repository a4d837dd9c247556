//! What instructions become.

use expect_test::expect;

use crate::check;

#[test]
fn phis_become_parallel_copies_on_their_edges() {
    check(
        r#"
            define i64 @swap(i64 %n) nounwind {
            entry:
              br label %loop
            loop:
              %a = phi i64 [ 0, %entry ], [ %b, %loop ]
              %b = phi i64 [ %n, %entry ], [ %a, %loop ]
              %again = icmp ult i64 %a, %b
              br i1 %again, label %loop, label %done, !prof !0
            done:
              ret i64 %a
            }
            !0 = !{!"branch_weights", !"expected", i32 2000, i32 1}
        "#,
        expect![[r#"
            export fn swap(n: i64) -> i64 {
                a.in: i64, b: i64 := 0, n
              loop:
                a: i64 := a.in
                again: i1 := a <u b
                a.in, b := b, a
                if again goto loop  @branch_prob(2000/2001)
              done:
                return a
            }
        "#]],
    );
}

#[test]
fn a_computed_jump_leaves_live_phis_alone() {
    check(
        "
            define i32 @hop(ptr %to) nounwind {
            entry:
              br label %again
            again:
              %n = phi i32 [ 0, %entry ], [ %next, %again ]
              %next = add i32 %n, 1
              indirectbr ptr blockaddress(@hop, %done), [label %again, label %done]
            done:
              ret i32 %n
            }
        ",
        expect![[r#"
            export fn hop(to: i64) -> i32 noext {
                label done as done
                label again as again
                n.in: i32 := 0
              again:
                n: i32 := n.in
                next: i32 := n + 1
                n.in := next
                goto (&&done) in again, done
              done:
                return n
            }
        "#]],
    );
}

#[test]
fn a_wide_switch_tests_its_large_cases_first() {
    check(
        "
            define void @pick(i128 %x) nounwind {
              switch i128 %x, label %other [ i128 -1, label %hit  i128 18446744073709551616, label %hit ]
            hit:
              unreachable
            other:
              ret void
            }
        ",
        expect![[r#"
            export fn pick(x: i128) {
                if x == 0x10000000000000000 goto hit else goto b3
              hit:
                unreachable
              other:
                return
              b3:
                if sext.i128(trunc.i64(x)) != x goto other
              b4:
                switch trunc.i64(x) {
                    -1 goto hit
                    else goto other
                }
            }
        "#]],
    );
}

#[test]
fn aggregates_are_flattened_by_the_abi_layout() {
    check(
        "
            %pair = type { i8, [2 x double] }
            define %pair @second(ptr %p, i32 %i) nounwind {
              %at = getelementptr inbounds %pair, ptr %p, i32 %i, i32 1, i64 1
              %x = load volatile double, ptr %at
              %whole = load %pair, ptr %p, align 16
              %new = insertvalue %pair %whole, double %x, 1, 0
              ret %pair %new
            }
        ",
        expect![[r#"
            export fn second(p: i64, i: i32 noext) -> i8 noext, f64, f64 {
                at: i64 := p + sext.i64(i) * 24 + 16
                x: f64 := mem.f64[at; volatile]
                whole: i8 := mem.i8[p; align 16]
                c5: f64 := mem.f64[p + 8]
                c6: f64 := mem.f64[p + 16; align 16]
                return whole, x, c6
            }
        "#]],
    );
}

#[test]
fn calls_keep_what_the_convention_needs() {
    check(
        "
            declare signext i8 @f(ptr, i16 zeroext, ...) cold
            define void @caller(ptr sret(i64) %out, { float, float } inreg %z, i64 %n) nounwind {
              %exact = sdiv exact i64 %n, 24
              br label %next
            next:
              tail call signext i8 (ptr, i16, ...) @f(ptr byval([3 x i32]) %out, i16 1, i64 %exact)
              ret void
            }
        ",
        expect![[r#"
            extern fn f
            export fn caller(out: i64 result_address(8), z: f32 packed, c2: f32 packed, n: i64) @no_unwind_table {
                exact: i64 := n /nw 24
              next:  @execution_freq(0.00024414063)
                c5: i8 := call f(out copied(12; align 4), 1_i16 zext, ..., exact; tail) -> i8 sext
                return
            }
        "#]],
    );
}

#[test]
fn landings_share_one_table_of_types() {
    check(
        "
            @int = external constant ptr
            declare i32 @personality(...)
            define i32 @try(ptr %f) personality ptr @personality {
              %got = invoke i32 %f() to label %done unwind label %pad
            pad:
              %caught = landingpad { ptr, i32 } cleanup catch ptr null filter [1 x ptr] [ptr @int]
              %id = call i32 @llvm.eh.typeid.for.p0(ptr @int)
              resume { ptr, i32 } %caught
            done:
              ret i32 %got
            }
        ",
        expect![[r#"
            extern data int
            extern fn personality
            export fn try(f: i64) -> i32 noext @unwind_table {
                personality &personality
                catch_types any, &int
                landing landing0(v11: i64, v12: i32) catch(any), filter(&int), cleanup
                got: i32 := call (f)() goto b3 unwind b4 by landing0
              pad:
                call _Unwind_Resume(caught)
                unreachable
              done:
                return got
              b3:
                goto done
              b4:
                caught: i64, c2: i32 := v11, v12
                goto pad
            }
        "#]],
    );
}

#[test]
fn assembly_operands_find_their_places() {
    check(
        r#"
            define i32 @operands(ptr %p, i32 %x) nounwind {
              %r = call i32 asm "", "=&r,=*imr,=*m,1,2,m,~{cc}"(ptr elementtype(i32) %p,
                  ptr elementtype(i32) %p, i32 %x, i32 7, i32 %x)
              callbr void asm "ba ${0:l}", "!i"() to label %on [label %off]
            on:
              ret i32 %r
            off:
              ret i32 0
            }
        "#,
        expect![[r#"
            export fn operands(p: i64, x: i32 noext) -> i32 noext {
                slot slot0[4] align 4
                mem.i32[p; align 1], mem.i32[slot0] := 7, x
                asm("", early_out("r") r: i32, out("imr") v11: i32, mem[p], tied(1) x, mem[p], mem[slot0]; clobbers "cc")
                mem.i32[p] := v11
                asm("ba ${0:l}", goto b4) goto b3
              on:
                return r
              off:
                return 0
              b3:
                goto on
              b4:
                goto off
            }
        "#]],
    );
}

#[test]
fn only_objects_that_are_never_alive_together_share_a_slot() {
    check(
        "
            define void @scopes(i1 %again) nounwind {
              %first = alloca [32 x i8]
              %second = alloca i64
              %carried = alloca i32
              %unmarked = alloca i16
              br label %loop
            loop:
              call void @llvm.lifetime.start.p0(ptr %first)
              call void @llvm.lifetime.end.p0(ptr %first)
              call void @llvm.lifetime.start.p0(i64 8, ptr %second)
              call void @llvm.lifetime.end.p0(i64 8, ptr %second)
              call void @llvm.lifetime.start.p0(ptr %carried)
              br label %loop
            }
        ",
        expect![[r#"
            export fn scopes(again: i1 noext) {
                slot slot0[32] align 8
                slot slot1[4] align 4
                slot slot2[2] align 2
              loop:
                goto loop
            }
        "#]],
    );
}

#[test]
fn the_stack_protector_guards_only_what_can_be_overrun() {
    check(
        "
            define void @plain() nounwind sspstrong {
              %x = alloca i32
              store i32 0, ptr %x
              ret void
            }
            define void @escapes(ptr %out) nounwind sspstrong {
              %x = alloca i32
              store ptr %x, ptr %out
              ret void
            }
        ",
        expect![[r#"
            export fn plain() {
                slot slot0[4] align 4
                mem.i32[slot0] := 0
                return
            }
            export fn escapes(out: i64) @no_unwind_table {
                guard slot slot0[8] align 8
                slot slot1[4] align 4
                v6: i64 := thread_pointer()
                mem.i64[slot0; volatile] := mem.i64[v6 + 40; volatile]
                mem.i64[out] := slot1
                v14: i64 := mem.i64[slot0; volatile]
                v15: i64 := thread_pointer()
                if v14 != mem.i64[v15 + 40; volatile] goto b1 else goto b2
              b1:
                call __stack_chk_fail()
                unreachable
              b2:
                return
            }
        "#]],
    );
}

#[test]
fn overflow_checks_use_the_cheapest_test() {
    check(
        "
            define void @checks(i32 %a, i64 %b) nounwind {
              %narrow = call { i32, i1 } @llvm.smul.with.overflow.i32(i32 %a, i32 %a)
              %step = call { i64, i1 } @llvm.sadd.with.overflow.i64(i64 %b, i64 1)
              %size = call { i64, i1 } @llvm.umul.with.overflow.i64(i64 %b, i64 4294967296)
              ret void
            }
        ",
        expect![[r#"
            export fn checks(a: i32 noext, b: i64) {
                v5: i64 := sext.i64(a) * sext.i64(a)
                narrow: i32 := trunc.i32(v5)
                c3: i1 := sext.i64(trunc.i32(v5)) != v5
                step: i64 := b + 1
                c5: i1 := step < b
                size: i64 := b * 0x100000000
                c7: i1 := b >u 0xffffffff
                return
            }
        "#]],
    );
}

#[test]
fn the_thirty_two_bit_target_has_narrow_words() {
    check(
        r#"
            target triple = "sparc-unknown-netbsd"
            define i64 @address(ptr %p, i64 %i) nounwind sspreq {
              %at = getelementptr { ptr, fp128 }, ptr %p, i64 %i, i32 1
              %bits = ptrtoint ptr %at to i64
              ret i64 %bits
            }
        "#,
        expect![[r#"
            export fn address(p: i32 noext, i: i64) -> i64 @no_unwind_table {
                guard slot slot0[4] align 4
                mem.i32[slot0; volatile] := mem.i32[&__stack_chk_guard; volatile]
                at: i32 := p + trunc.i32(i) * 24 + 8
                bits: i64 := zext.i64(at)
                if mem.i32[slot0; volatile] != mem.i32[&__stack_chk_guard; volatile] goto b1 else goto b2
              b1:
                call __stack_chk_fail()
                unreachable
              b2:
                return bits
            }
        "#]],
    );
}

#[test]
fn attributes_name_routines_to_call() {
    check(
        r#"
            define void @f() #0 {
              call void @llvm.trap() "trap-func-name"="stop"
              call void @llvm.ubsantrap(i8 200) "trap-func-name"="stop"
              ret void
            }
            attributes #0 = { nounwind "instrument-function-entry-inlined"="mcount"
              "instrument-function-entry"="enter" "instrument-function-exit"="__cyg_profile_func_exit" }
        "#,
        expect![[r#"
            export fn f() @no_unwind_table {
                call mcount()
                call enter()
                call stop()
                call stop(200_i32 sext)
                v11: i64 := return_address(0)
                call __cyg_profile_func_exit(&f, v11)
                return
            }
        "#]],
    );
}
