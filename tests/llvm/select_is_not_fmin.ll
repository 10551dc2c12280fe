; Compare-and-select is matched to a hardware min/max whose NaN or signed-zero rule differs.
; Same kind of fault as llvm/llvm-project#210132; this program is original.
; main: 0 = right, otherwise 1 + row*2 + the index of the failing function.

define i32 @lesser(i32 %xb, i32 %yb) noinline {
  %x = bitcast i32 %xb to float
  %y = bitcast i32 %yb to float
  %c = fcmp olt float %x, %y
  %m = select i1 %c, float %x, float %y
  %r = bitcast float %m to i32
  ret i32 %r
}

define i32 @greater(i32 %xb, i32 %yb) noinline {
  %x = bitcast i32 %xb to float
  %y = bitcast i32 %yb to float
  %c = fcmp oge float %x, %y
  %m = select i1 %c, float %x, float %y
  %r = bitcast float %m to i32
  ret i32 %r
}

; Each row holds the operands, then the wanted result of each function.
%row = type { i32, i32, i32, i32 }
@rows = global [6 x %row] [
  %row { i32 1069547520, i32 1082130432, i32 1069547520, i32 1082130432 },
  %row { i32 1082130432, i32 1069547520, i32 1069547520, i32 1082130432 },
  %row { i32 2143289344, i32 1082130432, i32 1082130432, i32 1082130432 },
  %row { i32 1082130432, i32 2143289344, i32 2143289344, i32 2143289344 },
  %row { i32 0, i32 -2147483648, i32 -2147483648, i32 0 },
  %row { i32 -2147483648, i32 0, i32 0, i32 -2147483648 }
]

define i32 @main() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i1, %next ]
  %p0 = getelementptr %row, ptr @rows, i32 %i, i32 0
  %v0 = load volatile i32, ptr %p0
  %p1 = getelementptr %row, ptr @rows, i32 %i, i32 1
  %v1 = load volatile i32, ptr %p1
  %p2 = getelementptr %row, ptr @rows, i32 %i, i32 2
  %v2 = load volatile i32, ptr %p2
  %p3 = getelementptr %row, ptr @rows, i32 %i, i32 3
  %v3 = load volatile i32, ptr %p3
  %r1 = call i32 @greater(i32 %v0, i32 %v1)
  %ne1 = icmp ne i32 %r1, %v3
  %e1 = select i1 %ne1, i32 2, i32 0
  %r0 = call i32 @lesser(i32 %v0, i32 %v1)
  %ne0 = icmp ne i32 %r0, %v2
  %e0 = select i1 %ne0, i32 1, i32 %e1
  %ok = icmp eq i32 %e0, 0
  br i1 %ok, label %next, label %wrong
next:
  %i1 = add i32 %i, 1
  %more = icmp ult i32 %i1, 6
  br i1 %more, label %loop, label %right
right:
  ret i32 0
wrong:
  %base = mul i32 %i, 2
  %code = add i32 %base, %e0
  ret i32 %code
}
; run: @main() == 0
