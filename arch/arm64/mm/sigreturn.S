/* SPDX-License-Identifier: MIT */
/*
 * What a signal handler returns to. Unwinders know a signal frame by these two instructions, and
 * look up the one before a return address, which must therefore be mapped too.
 */
	.section .rodata
	.balign	4
	.global	sigreturn_code, sigreturn_entry, sigreturn_code_end
sigreturn_code:
	nop
sigreturn_entry:
	mov	x8, #139 /* rt_sigreturn */
	svc	#0
sigreturn_code_end:
