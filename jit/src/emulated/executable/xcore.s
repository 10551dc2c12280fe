# No register has a known value at the start. The word at sp is the callee's.
    .globl _start
_start:
    ldap r11, .Lpointers
    ldw r0, r11[0]
    set sp, r0
    ldw r0, r11[1]
    set dp, r0
    ldw r0, r11[2]
    set cp, r0
    ldap r11, __sedge_exceptions
    set kep, r11
    bl __sedge_start
    .balign 4
.Lpointers:
    .long __sedge_stack_end - 4, _dp, _cp

# An exception enters at the start, and `kcall` halfway.
    .balign 128
__sedge_exceptions:
    bu _DoException
    .balign 64
    bu _DoException
