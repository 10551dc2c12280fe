; An 8- or 16-bit rotate is done at register width, or its count is not reduced modulo the narrow width.
; Same kind of fault as bytecodealliance/wasmtime#3610; this program is original.
; main: 0 = right, otherwise 1 + row*3 + the index of the failing function.

declare i8 @llvm.fshl.i8(i8, i8, i8)
declare i16 @llvm.fshr.i16(i16, i16, i16)

define i32 @left8(i32 %x, i32 %n) noinline {
  %b = trunc i32 %x to i8
  %c = trunc i32 %n to i8
  %t = call i8 @llvm.fshl.i8(i8 %b, i8 %b, i8 %c)
  %r = zext i8 %t to i32
  ret i32 %r
}

define i32 @right16(i32 %x, i32 %n) noinline {
  %h = trunc i32 %x to i16
  %c = trunc i32 %n to i16
  %t = call i16 @llvm.fshr.i16(i16 %h, i16 %h, i16 %c)
  %r = zext i16 %t to i32
  ret i32 %r
}

define i32 @left8_by11(i32 %x, i32 %n) noinline {
  %b = trunc i32 %x to i8
  %t = call i8 @llvm.fshl.i8(i8 %b, i8 %b, i8 11)
  %r = zext i8 %t to i32
  ret i32 %r
}

; Each row holds the operands, then the wanted result of each function.
%row = type { i32, i32, i32, i32, i32 }
@rows = global [6 x %row] [
  %row { i32 1515897729, i32 0, i32 129, i32 50049, i32 12 },
  %row { i32 1515897729, i32 3, i32 12, i32 14448, i32 12 },
  %row { i32 -65130, i32 8, i32 150, i32 38401, i32 180 },
  %row { i32 305430529, i32 13, i32 32, i32 12, i32 8 },
  %row { i32 2004332557, i32 16, i32 13, i32 45069, i32 104 },
  %row { i32 252681317, i32 285, i32 172, i32 58156, i32 43 }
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
  %p4 = getelementptr %row, ptr @rows, i32 %i, i32 4
  %v4 = load volatile i32, ptr %p4
  %r2 = call i32 @left8_by11(i32 %v0, i32 %v1)
  %ne2 = icmp ne i32 %r2, %v4
  %e2 = select i1 %ne2, i32 3, i32 0
  %r1 = call i32 @right16(i32 %v0, i32 %v1)
  %ne1 = icmp ne i32 %r1, %v3
  %e1 = select i1 %ne1, i32 2, i32 %e2
  %r0 = call i32 @left8(i32 %v0, i32 %v1)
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
  %base = mul i32 %i, 3
  %code = add i32 %base, %e0
  ret i32 %code
}
; run: @main() == 0
