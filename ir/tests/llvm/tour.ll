; Much of the syntax in one program, which returns 1 + 20 + 300 + 4000 + 50000 + 600000.
source_filename = "tour;.c"
target datalayout = "e-m:e-p270:32:32-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

%outer = type { i8, %"inner é", x86_fp80, [2 x i16] }
%"inner é" = type <{ i8, i32 }>
%unused = type { half, <vscale x 4 x i32>, %hidden* }
%hidden = type opaque
$pick = comdat any

@value = internal global %outer { i8 9, %"inner é" <{ i8 8, i32 20 }>, x86_fp80 zeroinitializer, [2 x i16] [i16 -1, i16 300] }, align 16, !dbg !0
@"\01started" = dso_local local_unnamed_addr global i32 0, section ".data.started"
@last = alias i16, getelementptr inbounds (%outer, ptr @value, i64 0, i32 3, i64 1)
@again = internal alias i16, ptr @last
@numbers = private constant [2 x i32] [i32 7, i32 4000]
@relative = private constant [1 x i32] [i32 trunc (i64 sub (i64 ptrtoint (ptr getelementptr (i8, ptr @numbers, i64 4) to i64), i64 ptrtoint (ptr @relative to i64)) to i32)]
@labels = internal constant [2 x ptr] [ptr blockaddress(@pick, %"no"), ptr blockaddress(@pick, %yes)]
@never = external thread_local(initialexec) global i32
@llvm.used = appending global [1 x ptr] [ptr @pick], section "llvm.metadata"
@llvm.global_ctors = appending global [2 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 200, ptr @second, ptr null }, { i32, ptr, ptr } { i32 100, ptr @first, ptr null }]

define internal void @first() section ".text.startup" {
  store i32 3, ptr @started
  ret void
}

define internal void @second() personality ptr @absent {
  %1 = atomicrmw sub ptr @started, i32 2 syncscope("agent") acq_rel, align 4
  ret void
}

define linkonce_odr hidden fastcc noundef range(i32 0, 50001) i32 @pick(ptr noundef readonly captures(none) initializes((0, 4)) "own"="thing" %table, i64) unnamed_addr #0 comdat align 16 !dbg !0 {
  %entry = getelementptr inbounds nuw [2 x ptr], ptr %table, i64 0, i64 %0
  %target = load ptr, ptr %entry, align 8, !tbaa !1, !noundef !{}
  indirectbr ptr %target, [label %yes, label %no, label %yes]
"no":
  ret i32 0
yes:                                              ; preds = %1
  ret i32 50000
}

define { i32, [2 x i64] } @pair(i32 %count) {
entry:
  br label %test
done:
  ret { i32, [2 x i64] } %state
step:
  %old = extractvalue { i32, [2 x i64] } %state, 1, 1
  %new = add nuw nsw i64 %old, 100000
  %grown = insertvalue { i32, [2 x i64] } %state, i64 %new, 1, 1
  %stepped = add i32 %index, 1
  %next = insertvalue { i32, [2 x i64] } %grown, i32 %stepped, 0
  switch i32 %index, label %test [
    i32 1, label %test
    i32 2, label %test
  ]
test:
  %state = phi { i32, [2 x i64] } [ zeroinitializer, %entry ], [ %next, %step ], [ %next, %step ], [ %next, %step ]
  %index = extractvalue { i32, [2 x i64] } %state, 0
  %more = icmp samesign ult i32 %index, %count
  br i1 %more, label %step, label %done, !prof !2
}

define i32 @main() {
  %slot = alloca i32, align 4
    #dbg_declare(ptr %slot, !0, !DIExpression(DW_OP_plus_uconst, 4), !1)
  call void @llvm.lifetime.start.p0(ptr nonnull %slot) #0
  call void @llvm.dbg.value(metadata <2 x i32> <i32 1, i32 2>, metadata !0, metadata !DIExpression()), !dbg !1
  call void @llvm.assume(i1 true) [ "align"(ptr %slot, i64 4) ]
  %a = load atomic volatile i32, ptr @started unordered, align 4
  %b = load i32, i32* bitcast (i8* getelementptr nusw inrange(-2, 4) (i8, i8* bitcast (%outer* @value to i8*), i64 2) to i32*), align 1
  %short = load i16, ptr @again
  %c = zext nneg i16 %short to i32
  %place = call ptr @llvm.load.relative.i32(ptr @relative, i32 0)
  %d = load i32, ptr %place
  %e = tail call fastcc i32 @pick(ptr @labels, i64 1)
  %both = notail call { i32, [2 x i64] } @pair(i32 6) nounwind
  %wide = extractvalue { i32, [2 x i64] } %both, 1, 1
  %f = trunc nuw nsw i64 %wide to i32
  %ab = or disjoint i32 %a, %b
  %abc = add i32 %ab, %c
  %abcd = add i32 %abc, %d
  %abcde = add i32 %abcd, %e
  %sum = add i32 %abcde, %f
  ret i32 %sum
}

declare !dbg !0 x86_stdcallcc x86_fp80 @unused(ptr inalloca(%hidden), fp128, ...)
declare void @llvm.dbg.value(metadata, metadata, metadata) #0
declare token @llvm.unheard.of()

attributes #0 = { nounwind memory(argmem: read) alignstack=16 uwtable(sync) "frame-pointer"="all" "odd" }

!llvm.ident = !{!1}
!0 = distinct !DISubprogram(name: "pick(", line: 1)
!1 = !{!"a ; b",
       i32 1} ; on two lines
!2 = !{!"branch_weights", !"expected", i32 2000, i32 1}
