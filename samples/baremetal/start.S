/* SPDX-License-Identifier: MIT */
/* The entry point, one interrupt vector and a loop of known length. The MMU stays off. */

#define FRAME_SIZE (22 * 8)	/* struct pt_regs, and the registers that C may change */

	.section .text.start, "ax"
	.global _start
_start:
	adr	x0, stack_top
	mov	sp, x0
	adr	x0, vectors
	msr	vbar_el1, x0
	isb
	bl	main
	.global power_off
power_off:
	ldr	w0, =0x84000008		/* PSCI SYSTEM_OFF */
	hvc	#0

/* void spin(u64 turns): two instructions a turn. */
	.global spin, spin_end
spin:
	subs	x0, x0, #1
	b.ne	spin
	ret
spin_end:

.macro	scratch_registers, pair
	\pair	x0, x1, [sp, #16]
	\pair	x2, x3, [sp, #32]
	\pair	x4, x5, [sp, #48]
	\pair	x6, x7, [sp, #64]
	\pair	x8, x9, [sp, #80]
	\pair	x10, x11, [sp, #96]
	\pair	x12, x13, [sp, #112]
	\pair	x14, x15, [sp, #128]
	\pair	x16, x17, [sp, #144]
	\pair	x18, x30, [sp, #160]
.endm

	.balign	0x800
vectors:
	.org	vectors + 0x200		/* a fault at EL1 */
	b	fault

	.org	vectors + 0x280		/* an interrupt at EL1 */
	sub	sp, sp, #FRAME_SIZE
	scratch_registers stp
	mrs	x0, elr_el1
	str	x0, [sp]
	mov	x0, sp
	bl	interrupt
	scratch_registers ldp
	add	sp, sp, #FRAME_SIZE
	eret

	.bss
	.balign	16
	.space	16384
stack_top:
