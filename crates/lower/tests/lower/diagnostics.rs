//! Each fault is reported once, at its place, and the rest of the function is still checked.

use expect_test::expect;

use crate::check;

#[test]
fn names() {
    check(
        "
            define i32 @f(i32 %x) {
              %x = add i32 1, 2
              %y = add i32 %missing, 1
              %z = add i32 %y, %y
              %nothing = store i32 %z, ptr @nowhere
              %void = call void @f(i32 0)
              br label %x
            }
            define void @g(i32) {
              %0 = add i32 1, 2
              ret void
            }
        ",
        expect![[r#"
            `%x` is defined twice
                «%x» = add i32 1, 2
                define i32 @f(i32 «%x») { (first defined here)
            `%missing` is not defined in this function
                %y = add i32 «%missing», 1
            `@nowhere` is neither defined nor declared in this file
                %nothing = store i32 %z, ptr «@nowhere»
            this instruction gives no value to name
                «%void» = call void @f(i32 0)
            `%x` is a value, not a block
                br label «%x»
            `%0` is defined twice
                «%0» = add i32 1, 2
                define void @g(«»i32) { (this has no name, so it takes that number)
        "#]],
    );
}

#[test]
fn types() {
    check(
        "
            define i32 @f(i64 %wide, ptr %p) {
              %a = add i32 %wide, 1
              %b = fadd i32 1, 2
              %c = zext i64 %wide to i32
              %d = getelementptr { i8 }, ptr %p, i64 0, i32 1
              %e = select i64 %wide, i8 1, i8 2
              %f = call i32 (i32, ...) %p()
              %g = load atomic i24, ptr %p acquire, align 4
              %h = shufflevector <2 x i8> undef, <2 x i8> undef, <1 x i32> <i32 4>
              %i = fadd float 0.1, 1.0
              %j = add i8 %later, 1
              %later = add i16 1, 1
              ret i64 %wide
            }
        ",
        expect![[r#"
            `%wide` has type `i64`, but is used as `i32`
                %a = add i32 «%wide», 1
                define i32 @f(i64 «%wide», ptr %p) { (defined here)
            expected a floating-point type or a vector of one, found `i32`
                %b = fadd «i32» 1, 2
            `zext` cannot make `i32` of `i64`: the result must be wider
                %c = zext «i64 %wide to i32»
            `{ i8 }` has no such field
                %d = getelementptr { i8 }, ptr %p, i64 0, «i32 1»
            `i64` cannot choose between values of `i8`
                %e = select «i64 %wide», i8 1, i8 2
            the call's type has 1 parameter, but the call passes 0
                %f = call i32 (i32, ...) «%p»()
            expected an atomic type of 8, 16, 32 or a higher power of two bits, found `i24`
                «%g = load atomic i24, ptr %p» acquire, align 4
            a mask holds `poison` and numbers below 4
                %h = shufflevector <2 x i8> undef, <2 x i8> undef, «<1 x i32> <i32 4>»
            this type cannot hold the number exactly; its nearest is 0x3FB99999A0000000
                %i = fadd float «0.1», 1.0
            `%later` has type `i16`, but is used as `i8`
                %j = add i8 «%later», 1
                «%later» = add i16 1, 1 (defined here)
            this function returns `i32`, not `i64`
                ret «i64» %wide
        "#]],
    );
}

#[test]
fn uses_that_their_definition_does_not_dominate() {
    check(
        "
            define i32 @f(i1 %c, ptr %g) personality ptr @f {
              %own = add i32 %own, 1
              br i1 %c, label %left, label %join
            left:
              %got = invoke i32 %g() to label %join unwind label %pad
            pad:
              landingpad { ptr, i32 } cleanup
              ret i32 %got
            join:
              %fine = phi i32 [ %got, %left ], [ 0, %0 ]
              ret i32 %got
            dead:
              %anything = add i32 %anything, %got
              ret i32 %anything
            }
        ",
        expect![[r#"
            `%own` is not defined on every path to this use
                %own = add i32 «%own», 1
                «%own» = add i32 %own, 1 (defined here)
            `%got` is not defined on every path to this use
                ret i32 «%got»
                «%got» = invoke i32 %g() to label %join unwind label %pad (defined here)
            `%got` is not defined on every path to this use
                ret i32 «%got»
                «%got» = invoke i32 %g() to label %join unwind label %pad (defined here)
        "#]],
    );
}

#[test]
fn phis() {
    check(
        "
            define void @f(i1 %c) {
            entry:
              br i1 %c, label %side, label %join
            side:
              br label %join
            join:
              %short = phi i32 [ 0, %entry ]
              %stranger = phi i32 [ 0, %entry ], [ 1, %side ], [ 2, %join ]
              %torn = phi i32 [ 0, %entry ], [ 1, %entry ]
              fence seq_cst
              %late = phi i32 [ 0, %entry ], [ 1, %side ]
              ret void
            }
        ",
        expect![[r#"
            this phi needs a value for each predecessor
                «%short = phi i32 [ 0, %entry ]»
                «side:» (it has none for this one)
            `%join` does not branch to this block
                %stranger = phi i32 [ 0, %entry ], [ 1, %side ], [ 2, «%join» ]
            this phi has two values for one block
                %torn = phi i32 [ 0, %entry ], [ «1», %entry ]
                %torn = phi i32 [ «0», %entry ], [ 1, %entry ] (the other value)
            a phi must come before every other instruction of its block
                %late = «phi» i32 [ 0, %entry ], [ 1, %side ]
        "#]],
    );
}

#[test]
fn control_flow() {
    check(
        "
            define void @f(i8 %x) {
            entry:
              br label %entry
            cases:
              switch i8 %x, label %open [ i8 -1, label %open  i8 255, label %open ]
            open:
              %y = add i8 %x, 1
            unwinds:
              invoke void @f(i8 0) to label %open unwind label %open
            pad:
              landingpad { ptr, i32 } cleanup
              br label %pad
            }
            define void @empty() {
            }
        ",
        expect![[r#"
            nothing may branch to a function's first block
                br label «%entry»
            this `switch` has this case already
                switch i8 %x, label %open [ i8 -1, label %open  «i8 255», label %open ]
            a block must end with a terminator, such as `br` or `ret`
                «%y = add i8 %x, 1»
            an `invoke` must unwind to a block that starts with `landingpad`
                invoke void @f(i8 0) to label %open unwind label «%open»
            a function with a `landingpad` needs a `personality`
                «landingpad» { ptr, i32 } cleanup
            only unwinding may reach a block that starts with `landingpad`
                br label «%pad»
            a function's body needs at least one instruction
                define void «@empty»() {
        "#]],
    );
}

#[test]
fn intrinsics_and_assembly() {
    check(
        r#"
            define void @f(i32 %x, ptr %p) {
              call i32 @llvm.x86.rdtsc()
              call i32 @llvm.smax.i32(i32 %x)
              call i32 @llvm.smax.i32(i32 %x, i64 0)
              call i64 @llvm.ctpop.i32(i32 %x)
              call ptr @llvm.frameaddress.p0(i32 %x)
              call void @llvm.va_start.p0(ptr %p)
              call void asm "", "r,r"(i32 %x)
              call void %p() [ "deopt"() ]
              ret void
            }
        "#,
        expect![[r#"
            the intrinsic `llvm.x86.rdtsc` is not supported
                call i32 «@llvm.x86.rdtsc»()
            this intrinsic has 2 parameters, but the call passes 1
                call i32 «@llvm.smax.i32»(i32 %x)
            expected `i32`, found `i64`
                call i32 @llvm.smax.i32(i32 %x, «i64 0»)
            this intrinsic cannot give `i64` for these arguments
                call i64 «@llvm.ctpop.i32»(i32 %x)
            this argument must be a constant
                call ptr @llvm.frameaddress.p0(«i32 %x»)
            this function has no variadic arguments
                call void «@llvm.va_start.p0»(ptr %p)
            these constraints do not match the call's arguments
                call void asm "", «"r,r"»(i32 %x)
            operand bundles are not supported, except on `llvm.assume`
                call void %p() «[» "deopt"() ]
        "#]],
    );
}

#[test]
fn half_typed_instructions() {
    check(
        "
            define i32 @f(i32 %x) {
              %a = add i32 %x,
              %b = ad i32 %a, 1
              %c = mul i32 %a %b
              %e = load i8, ptr blockaddress(
              %d =
              ret i32 %c
            }
        ",
        expect![[r#"
            expected a value of type `i32` after this
                %a = add i32 %x«,»
            expected an instruction, found `ad`
                %b = «ad» i32 %a, 1
            expected `,`, found `%b`
                %c = mul i32 %a «%b»
            expected a name such as `@x` after this
                %e = load i8, ptr blockaddress«(»
            expected an instruction after this
                %d «=»
        "#]],
    );
}

#[test]
fn limits_and_globals() {
    check(
        r#"
            %loop = type { %loop }
            @wide = global i99999 0
            @huge = global [1099511627777 x i8] zeroinitializer
            @short = global [2 x i8] [i8 1]
            @foreign = global x86_fp80 zeroinitializer
            target datalayout = "e-p:64:64"
            define void @f([5000 x i8] %x) {
              ret void
            }
        "#,
        expect![[r#"
            the type `%loop` contains itself
                %loop = type { «%loop» }
            an integer may have from 1 to 16384 bits
                @wide = global «i99999» 0
            an object may have at most 1099511627776 bytes
                @huge = global «[1099511627777 x i8]» zeroinitializer
            a constant of type `[2 x i8]` needs exactly 2 elements
                @short = global [2 x i8] [i8 1«]»
            the type `x86_fp80` is not supported
                @foreign = global «x86_fp80» zeroinitializer
            this data layout is little-endian, and IR is specific to its target; make it again with `clang --target=sparc64-linux-gnu -S -emit-llvm` or `rustc --target=sparc64-unknown-linux-gnu --emit=llvm-ir`
                «target datalayout = "e-p:64:64"»
            a value may have at most 4096 members; keep a larger aggregate in memory
                define void @f(«[5000 x i8]» %x) {
        "#]],
    );
}

#[test]
fn numbered_conventions() {
    check(
        "declare cc 8 void @fast()  declare cc 10 void @haskell()  declare cc11 void @erlang()",
        expect![[r#"
            extern fn fast
            the calling convention `cc 10` is not supported
                declare «cc 10» void @haskell()
            the calling convention `cc11` is not supported
                declare «cc11» void @erlang()
        "#]],
    );
}

#[test]
fn attributes_that_ask_for_other_code() {
    check(
        r#"
            attributes #0 = { "split-stack" }
            attributes #1 = { "patchable-function-entry"="0" "zero-call-used-regs"="all" }
        "#,
        expect![[r#"
            the attribute `split-stack` is not supported
                attributes #0 = { «"split-stack"» }
            the attribute `zero-call-used-regs` is not supported
                attributes #1 = { "patchable-function-entry"="0" «"zero-call-used-regs"="all"» }
        "#]],
    );
}

#[test]
fn a_chain_of_types_is_refused_only_where_it_is_used() {
    let chain = String::from_iter((1..20_000).map(|link| format!("%t{link} = type {{ %t{} }}\n", link - 1)));
    check(
        &format!(
            "%t0 = type i8 {chain}
             %lanes = type <2 x %t0>  %ping = type {{ %pong }}  %pong = type {{ %ping }}
             @deep = global %t19999 zeroinitializer
             @endless = global %ping zeroinitializer"
        ),
        expect![[r#"
            in the definition of `%t19999`: this is nested more than 256 levels deep
                @deep = global «%t19999» zeroinitializer
            in the definition of `%ping`: the type `%ping` contains itself
                @endless = global «%ping» zeroinitializer
        "#]],
    );
}

#[test]
fn lanes_count_towards_the_size_of_a_function() {
    let stores = "store <16384 x i8> zeroinitializer, ptr %p\n".repeat(20_000);
    check(
        &format!("define void @f(ptr %p) {{\n{stores}ret void }}"),
        expect![[r#"
        a function may have at most 16777216 operators and operands
            «store <16384 x i8> zeroinitializer, ptr %p»
    "#]],
    );
}
