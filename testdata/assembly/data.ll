; Sections, linkage, visibility and addresses in data.
$shared = comdat any

@zeros = global [4096 x i8] zeroinitializer, align 16
@text = private unnamed_addr constant [8 x i8] c"a \22b\22\5C\0A\00"
@record = internal global { i8, i32, ptr } { i8 1, i32 -2, ptr getelementptr (i8, ptr @text, i64 2) }
@shared = linkonce_odr hidden global double 1.5, comdat
@tentative = common global i32 0, align 4
@"with space" = protected global i16 7, section ".mine"
@other = weak alias i8, ptr @zeros
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 101, ptr @start, ptr null }]

define internal void @start() nounwind {
  ret void
}
