// External thunks. The branch thunks are retpolines, or with -DLFENCE or -DBARE what those say.
// -DEXPORTED leaves them visible to other files.
	.text
	.macro begin name
	.p2align 4
	.globl \name
#ifndef EXPORTED
	.hidden \name
#endif
	.type \name, @function
\name:
	.endm

	.macro trap_speculation
	call 2f
1:	pause
	lfence
	jmp 1b
2:
	.endm

	.irp reg, rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15
	begin __x86_indirect_thunk_\reg
#if defined(LFENCE)
	lfence
	jmp *%\reg
#elif defined(BARE)
	jmp *%\reg
#else
	trap_speculation
	mov %\reg, (%rsp)
	ret
#endif
	int3
	.endr

	begin __x86_return_thunk
#ifndef BARE
	trap_speculation
	lea 8(%rsp), %rsp
#endif
	ret
	int3

	.section .note.GNU-stack, "", @progbits
