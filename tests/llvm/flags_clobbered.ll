; A flag-writing instruction (such as making a zero) is placed between an overflow result and its reader.
; Same kind of fault as llvm/llvm-project#54369; this program is original.
; main: 0 = right, otherwise 1 + row*2 + the index of the failing function.

declare { i32, i1 } @llvm.ssub.with.overflow.i32(i32, i32)
declare { i32, i1 } @llvm.uadd.with.overflow.i32(i32, i32)

define i32 @code_or_zero(i32 %a, i32 %b) noinline {
  %d = call { i32, i1 } @llvm.ssub.with.overflow.i32(i32 %a, i32 %b)
  %over = extractvalue { i32, i1 } %d, 1
  %r = select i1 %over, i32 61, i32 0
  ret i32 %r
}

define i32 @two_flags(i32 %a, i32 %b) noinline {
  %d = call { i32, i1 } @llvm.ssub.with.overflow.i32(i32 %a, i32 %b)
  %s = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %a, i32 %b)
  %diff = extractvalue { i32, i1 } %d, 0
  %over = extractvalue { i32, i1 } %d, 1
  %carry = extractvalue { i32, i1 } %s, 1
  %x = select i1 %over, i32 0, i32 %diff
  %y = select i1 %carry, i32 1280, i32 0
  %r = xor i32 %x, %y
  ret i32 %r
}

; Each row holds the operands, then the wanted result of each function.
%row = type { i32, i32, i32, i32 }
@rows = global [5 x %row] [
  %row { i32 9, i32 4, i32 0, i32 5 },
  %row { i32 -2147483648, i32 1, i32 61, i32 0 },
  %row { i32 2147483647, i32 -1, i32 61, i32 1280 },
  %row { i32 -1, i32 2147483647, i32 0, i32 -2147482368 },
  %row { i32 0, i32 -2147483648, i32 61, i32 0 }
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
  %r1 = call i32 @two_flags(i32 %v0, i32 %v1)
  %ne1 = icmp ne i32 %r1, %v3
  %e1 = select i1 %ne1, i32 2, i32 0
  %r0 = call i32 @code_or_zero(i32 %v0, i32 %v1)
  %ne0 = icmp ne i32 %r0, %v2
  %e0 = select i1 %ne0, i32 1, i32 %e1
  %ok = icmp eq i32 %e0, 0
  br i1 %ok, label %next, label %wrong
next:
  %i1 = add i32 %i, 1
  %more = icmp ult i32 %i1, 5
  br i1 %more, label %loop, label %right
right:
  ret i32 0
wrong:
  %base = mul i32 %i, 2
  %code = add i32 %base, %e0
  ret i32 %code
}
; run: @main() == 0
