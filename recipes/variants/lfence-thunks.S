/* The external thunks of -mindirect-branch=thunk-extern and -mretpoline-external-thunk, in the form
   that AMD once recommended. They are hidden: in a shared library a visible thunk would be reached
   through the PLT, by a plain indirect jump. */

        .text
        .irp reg, rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15
        .p2align 4
        .weak __x86_indirect_thunk_\reg
        .hidden __x86_indirect_thunk_\reg
        .type __x86_indirect_thunk_\reg, @function
__x86_indirect_thunk_\reg:
        .cfi_startproc
        lfence
        jmp *%\reg
        int3
        .cfi_endproc
        .size __x86_indirect_thunk_\reg, . - __x86_indirect_thunk_\reg
        .endr

        .section .note.GNU-stack, "", @progbits
