// What LLVM's code for Hexagon calls, and IR cannot say.

// At -Os. The callee-saved pairs are below the frame pointer, and each entry falls through to the next.
    .weak __save_r16_through_r27, __save_r16_through_r25, __save_r16_through_r23
    .weak __save_r16_through_r21, __save_r16_through_r19, __save_r16_through_r17
__save_r16_through_r27:
    { memd(r30+#-48) = r27:26 }
__save_r16_through_r25:
    { memd(r30+#-40) = r25:24 }
__save_r16_through_r23:
    { memd(r30+#-32) = r23:22 }
__save_r16_through_r21:
    { memd(r30+#-24) = r21:20 }
__save_r16_through_r19:
    { memd(r30+#-16) = r19:18 }
__save_r16_through_r17:
    { memd(r30+#-8) = r17:16; jumpr r31 }

// A function jumps to one of these, which returns for it.
    .weak __restore_r16_through_r27_and_deallocframe, __restore_r16_through_r25_and_deallocframe
    .weak __restore_r16_through_r23_and_deallocframe, __restore_r16_through_r21_and_deallocframe
    .weak __restore_r16_through_r19_and_deallocframe, __restore_r16_through_r17_and_deallocframe
__restore_r16_through_r27_and_deallocframe:
    { r27:26 = memd(r30+#-48) }
__restore_r16_through_r25_and_deallocframe:
    { r25:24 = memd(r30+#-40) }
__restore_r16_through_r23_and_deallocframe:
    { r23:22 = memd(r30+#-32) }
__restore_r16_through_r21_and_deallocframe:
    { r21:20 = memd(r30+#-24) }
__restore_r16_through_r19_and_deallocframe:
    { r19:18 = memd(r30+#-16) }
__restore_r16_through_r17_and_deallocframe:
    { r17:16 = memd(r30+#-8); dealloc_return }

// These are called, and come back to the address that r31 held before the frame was popped.
    .weak __restore_r16_through_r27_and_deallocframe_before_tailcall
    .weak __restore_r16_through_r25_and_deallocframe_before_tailcall
    .weak __restore_r16_through_r23_and_deallocframe_before_tailcall
    .weak __restore_r16_through_r21_and_deallocframe_before_tailcall
    .weak __restore_r16_through_r19_and_deallocframe_before_tailcall
    .weak __restore_r16_through_r17_and_deallocframe_before_tailcall
__restore_r16_through_r27_and_deallocframe_before_tailcall:
    { r27:26 = memd(r30+#-48) }
__restore_r16_through_r25_and_deallocframe_before_tailcall:
    { r25:24 = memd(r30+#-40) }
__restore_r16_through_r23_and_deallocframe_before_tailcall:
    { r23:22 = memd(r30+#-32) }
__restore_r16_through_r21_and_deallocframe_before_tailcall:
    { r21:20 = memd(r30+#-24) }
__restore_r16_through_r19_and_deallocframe_before_tailcall:
    { r19:18 = memd(r30+#-16) }
__restore_r16_through_r17_and_deallocframe_before_tailcall:
    { r17:16 = memd(r30+#-8); deallocframe; jumpr r31 }

// For processors before V67, which lack these instructions.
    .weak __hexagon_adddf3, __hexagon_subdf3, __hexagon_muldf3
__hexagon_adddf3:
    { r1:0 = dfadd(r1:0,r3:2); jumpr r31 }
__hexagon_subdf3:
    { r1:0 = dfsub(r1:0,r3:2); jumpr r31 }
__hexagon_muldf3:
    { r5:4 = dfmpyfix(r1:0,r3:2); r7:6 = dfmpyfix(r3:2,r1:0) }
    { r1:0 = dfmpyll(r5:4,r7:6) }
    { r1:0 += dfmpylh(r5:4,r7:6) }
    { r1:0 += dfmpylh(r7:6,r5:4) }
    { r1:0 += dfmpyhh(r5:4,r7:6); jumpr r31 }
