; A shift split over several registers is wrong when the count is zero or a multiple of the register width.
; Same kind of fault as bytecodealliance/wasmtime#2679; this program is original.
; main: 0 = right, otherwise 1 + row*3 + the index of the failing function.

define i128 @up(i128 %x, i32 %n) noinline {
  %c = zext i32 %n to i128
  %r = shl i128 %x, %c
  ret i128 %r
}

define i128 @down(i128 %x, i32 %n) noinline {
  %c = zext i32 %n to i128
  %r = lshr i128 %x, %c
  ret i128 %r
}

define i128 @down_signed(i128 %x, i32 %n) noinline {
  %c = zext i32 %n to i128
  %r = ashr i128 %x, %c
  ret i128 %r
}

; Each row holds the operands, then the wanted result of each function.
%row = type { i128, i32, i128, i128, i128 }
@rows = global [8 x %row] [
  %row { i128 -147361169452706406822351698067810274491, i32 0, i128 -147361169452706406822351698067810274491, i128 -147361169452706406822351698067810274491, i128 -147361169452706406822351698067810274491 },
  %row { i128 -147361169452706406822351698067810274491, i32 1, i128 45560028015525649818671211296147662474, i128 96460598734116028320511454681978968482, i128 -73680584726353203411175849033905137246 },
  %row { i128 -147361169452706406822351698067810274491, i32 32, i128 -157286071846365421955303219027979010048, i128 44917966581003753617644056064, i128 -34310195933260583975899894272 },
  %row { i128 -147361169452706406822351698067810274491, i32 63, i128 -41870864406259987482330872425029304320, i128 20916558141356219359, i128 -15976930006062883873 },
  %row { i128 -147361169452706406822351698067810274491, i32 64, i128 -83741728812519974964661744850058608640, i128 10458279070678109679, i128 -7988465003031441937 },
  %row { i128 -147361169452706406822351698067810274491, i32 65, i128 -167483457625039949929323489700117217280, i128 5229139535339054839, i128 -3994232501515720969 },
  %row { i128 -147361169452706406822351698067810274491, i32 96, i128 22774453891166753698165672164307501056, i128 2435007847, i128 -1859959449 },
  %row { i128 -147361169452706406822351698067810274491, i32 127, i128 -170141183460469231731687303715884105728, i128 1, i128 -1 }
]

define i32 @main() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i1, %next ]
  %p0 = getelementptr %row, ptr @rows, i32 %i, i32 0
  %v0 = load volatile i128, ptr %p0
  %p1 = getelementptr %row, ptr @rows, i32 %i, i32 1
  %v1 = load volatile i32, ptr %p1
  %p2 = getelementptr %row, ptr @rows, i32 %i, i32 2
  %v2 = load volatile i128, ptr %p2
  %p3 = getelementptr %row, ptr @rows, i32 %i, i32 3
  %v3 = load volatile i128, ptr %p3
  %p4 = getelementptr %row, ptr @rows, i32 %i, i32 4
  %v4 = load volatile i128, ptr %p4
  %r2 = call i128 @down_signed(i128 %v0, i32 %v1)
  %ne2 = icmp ne i128 %r2, %v4
  %e2 = select i1 %ne2, i32 3, i32 0
  %r1 = call i128 @down(i128 %v0, i32 %v1)
  %ne1 = icmp ne i128 %r1, %v3
  %e1 = select i1 %ne1, i32 2, i32 %e2
  %r0 = call i128 @up(i128 %v0, i32 %v1)
  %ne0 = icmp ne i128 %r0, %v2
  %e0 = select i1 %ne0, i32 1, i32 %e1
  %ok = icmp eq i32 %e0, 0
  br i1 %ok, label %next, label %wrong
next:
  %i1 = add i32 %i, 1
  %more = icmp ult i32 %i1, 8
  br i1 %more, label %loop, label %right
right:
  ret i32 0
wrong:
  %base = mul i32 %i, 3
  %code = add i32 %base, %e0
  ret i32 %code
}
; run: @main() == 0
