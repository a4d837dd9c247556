; Lanes chosen at run time, reductions, memory under a mask, and atomic updates that need a loop.
; output: 6
; output: 1020304056307f8
; output: f80100000000f807
; output: 14
; output: fffffffffffffff8
; output: 4018000000000000
; output: 100000400000700
; output: 100000200000300
; output: 104070000000000
; output: 104070400000700
; output: 4
; output: 40200000
; output: 1
; output: 5
target triple = "sparc64-unknown-linux-gnu"

@format = private constant [6 x i8] c"%llx\0A\00"
@bytes = global <8 x i8> <i8 1, i8 2, i8 3, i8 4, i8 5, i8 6, i8 7, i8 -8>
@doubles = global <3 x double> <double 1.0, double 2.0, double 0x7FF8000000000000>
@five = global i32 5
@mask = global i8 146
@out = global i64 0
@single = global float 1.5
@counter = global i16 5

declare i32 @printf(ptr, ...)

define void @show(i64 %value) {
  call i32 (ptr, ...) @printf(ptr @format, i64 %value)
  ret void
}

define void @show_lane(i8 %lane) {
  %value = sext i8 %lane to i64
  call void @show(i64 %value)
  ret void
}

define void @show_lanes(<8 x i8> %lanes) {
  %value = bitcast <8 x i8> %lanes to i64
  call void @show(i64 %value)
  ret void
}

define void @lanes(<8 x i8> %bytes, i32 %five) {
  %sixth = extractelement <8 x i8> %bytes, i32 %five
  call void @show_lane(i8 %sixth)
  %changed = insertelement <8 x i8> %bytes, i8 99, i32 %five
  call void @show_lanes(<8 x i8> %changed)
  %shuffled = shufflevector <8 x i8> %bytes, <8 x i8> zeroinitializer,
      <8 x i32> <i32 7, i32 0, i32 8, i32 9, i32 14, i32 15, i32 7, i32 6>
  call void @show_lanes(<8 x i8> %shuffled)
  ret void
}

define void @reductions(<8 x i8> %bytes) {
  %sum = call i8 @llvm.vector.reduce.add.v8i8(<8 x i8> %bytes)
  call void @show_lane(i8 %sum)
  %least = call i8 @llvm.vector.reduce.smin.v8i8(<8 x i8> %bytes)
  call void @show_lane(i8 %least)
  %doubles = load volatile <3 x double>, ptr @doubles
  %numbers = call <3 x double> @llvm.maxnum.v3f64(<3 x double> %doubles, <3 x double> splat (double 1.5))
  %total = call double @llvm.vector.reduce.fadd.v3f64(double 1.0, <3 x double> %numbers)
  %bits = bitcast double %total to i64
  call void @show(i64 %bits)
  ret void
}

define void @masked(<8 x i8> %bytes, <8 x i1> %mask, i32 %five) {
  %kept = call <8 x i8> @llvm.masked.load.v8i8.p0(ptr @bytes, <8 x i1> %mask, <8 x i8> zeroinitializer)
  call void @show_lanes(<8 x i8> %kept)
  %spread = call <8 x i8> @llvm.masked.expandload.v8i8(ptr @bytes, <8 x i1> %mask, <8 x i8> zeroinitializer)
  call void @show_lanes(<8 x i8> %spread)
  call void @llvm.masked.compressstore.v8i8(<8 x i8> %bytes, ptr @out, <8 x i1> %mask)
  %packed = load i64, ptr @out
  call void @show(i64 %packed)
  call void @llvm.masked.store.v8i8.p0(<8 x i8> %bytes, ptr @out, i32 8, <8 x i1> %mask)
  %merged = load i64, ptr @out
  call void @show(i64 %merged)

  ; The disabled lane points at no memory.
  %offsets = insertelement <2 x i32> <i32 3, i32 poison>, i32 %five, i32 1
  %places = getelementptr i8, <2 x ptr> <ptr @bytes, ptr null>, <2 x i32> %offsets
  %enabled = icmp ne <2 x i32> %offsets, splat (i32 5)
  %gathered = call <2 x i8> @llvm.masked.gather.v2i8.v2p0(<2 x ptr> %places, <2 x i1> %enabled, <2 x i8> poison)
  %fourth = extractelement <2 x i8> %gathered, i32 0
  call void @show_lane(i8 %fourth)
  ret void
}

define void @atomics() {
  atomicrmw fadd ptr @single, float 1.0 seq_cst
  %old = atomicrmw fmax ptr @single, float 9.0 monotonic
  %bits = bitcast float %old to i32
  %wide = zext i32 %bits to i64
  call void @show(i64 %wide)
  atomicrmw uinc_wrap ptr @counter, i16 5 acquire
  atomicrmw uinc_wrap ptr @counter, i16 5 release
  %one = atomicrmw udec_wrap ptr @counter, i16 5 seq_cst
  %one.low = trunc i16 %one to i8
  call void @show_lane(i8 %one.low)
  atomicrmw udec_wrap ptr @counter, i16 5 seq_cst
  atomicrmw usub_cond ptr @counter, i16 6 seq_cst
  %five = atomicrmw usub_sat ptr @counter, i16 6 seq_cst
  %five.low = trunc i16 %five to i8
  call void @show_lane(i8 %five.low)
  ret void
}

define i32 @main() {
  %bytes = load volatile <8 x i8>, ptr @bytes
  %five = load volatile i32, ptr @five
  %mask = load volatile <8 x i1>, ptr @mask
  call void @lanes(<8 x i8> %bytes, i32 %five)
  call void @reductions(<8 x i8> %bytes)
  call void @masked(<8 x i8> %bytes, <8 x i1> %mask, i32 %five)
  call void @atomics()
  ret i32 0
}
