/* SPDX-License-Identifier: MIT */
/* The context switch: the registers that C expects a call to keep, and the FP and SIMD ones. */
#include <asm/assembler.h>

	.arch_extension simd
	.text

/* struct task *cpu_switch(struct task *prev, struct task *next, unsigned long *prev_sp, next_sp) */
function cpu_switch
	stp	x29, x30, [sp, #-12 * 8]!	/* a struct switch_frame */
	stp	x19, x20, [sp, #2 * 8]
	stp	x21, x22, [sp, #4 * 8]
	stp	x23, x24, [sp, #6 * 8]
	stp	x25, x26, [sp, #8 * 8]
	stp	x27, x28, [sp, #10 * 8]
	mov	x9, sp
	str	x9, [x2]

	mov	sp, x3
	mov	x18, x1
	ldp	x19, x20, [sp, #2 * 8]
	ldp	x21, x22, [sp, #4 * 8]
	ldp	x23, x24, [sp, #6 * 8]
	ldp	x25, x26, [sp, #8 * 8]
	ldp	x27, x28, [sp, #10 * 8]
	ldp	x29, x30, [sp], #12 * 8
	ret
end cpu_switch

/* Where a new task's first cpu_switch() returns to. x19: the function to run. */
function thread_entry
	bl	sched_first_run
	blr	x19
	msr	daifset, #0xf
	b	return_to_user_in_full
end thread_entry

.macro each_vector operation
	\operation {v0.2d - v3.2d}, [x0], #64
	\operation {v4.2d - v7.2d}, [x0], #64
	\operation {v8.2d - v11.2d}, [x0], #64
	\operation {v12.2d - v15.2d}, [x0], #64
	\operation {v16.2d - v19.2d}, [x0], #64
	\operation {v20.2d - v23.2d}, [x0], #64
	\operation {v24.2d - v27.2d}, [x0], #64
	\operation {v28.2d - v31.2d}, [x0], #64
.endm

function fpsimd_save
	each_vector st1
	mrs	x1, fpsr
	mrs	x2, fpcr
	stp	w1, w2, [x0]
	ret
end fpsimd_save

function fpsimd_load
	each_vector ld1
	ldp	w1, w2, [x0]
	msr	fpsr, x1
	mrs	x3, fpcr			/* writing FPCR is slow, and it rarely differs */
	cmp	x2, x3
	b.eq	1f
	msr	fpcr, x2
1:	ret
end fpsimd_load
