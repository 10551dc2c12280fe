; targets: x86_64 interpreter
; error: 9:3: error: the module's triple has another `va_list`
target triple = "riscv64-unknown-linux-gnu"

declare void @llvm.va_start(ptr)

define void @f(i32 %count, ...) {
  %list = alloca ptr
  call void @llvm.va_start(ptr %list)
  ret void
}
