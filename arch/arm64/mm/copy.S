/* SPDX-License-Identifier: MIT */
/*
 * Copies of pages and of user memory.
 *
 * A user copy moves blocks of 64 bytes with LDP and STP, which are privileged: it checks the range
 * first and lifts PAN only meanwhile. What is left, or follows a fault, goes by unprivileged words
 * and then bytes, so the count of bytes left undone is exact.
 */
#include <asm/memory.h>

	.arch_extension pan

	.macro	function name
	.global	\name
	.type	\name, %function
	.balign	16
\name:
	.endm

	.macro	end name
	.size	\name, . - \name
	.endm

/* Goes on at @fixup if @instruction faults. See struct exception_entry. */
	.macro	user fixup, instruction:vararg
.Laccess\@:
	\instruction
	.pushsection ex_table, "a"
	.balign	4
	.long	.Laccess\@ - ., \fixup - .
	.popsection
	.endm

	.macro	kernel fixup, instruction:vararg
	\instruction
	.endm

/* The instruction is undefined on a CPU without PAN. w15 holds cpu_has_pan. */
	.macro	set_pan value
	cbz	w15, .Lno_pan\@
	msr	pan, #\value
.Lno_pan\@:
	.endm

	.macro	load_cpu_has_pan
	adrp	x15, cpu_has_pan
	ldrb	w15, [x15, :lo12:cpu_has_pan]
	.endm

/* x0 = to, x1 = from, x2 = size. @pointer is whichever of x0 and x1 is the user's. */
	.macro	copy_user pointer, from, load, load_byte, to, store, store_byte
	cmp	x2, #64
	b.lo	4f
	add	x3, \pointer, x2
	sub	x3, x3, #1
	orr	x3, x3, \pointer
	orr	x3, x3, x2
	tst	x3, #~(USER_END - 1)
	b.ne	4f

	load_cpu_has_pan
	set_pan	0
	add	x14, x1, x2
	sub	x13, x14, #64
1:	\from	2f, ldp x3, x4, [x1]
	\from	2f, ldp x5, x6, [x1, #16]
	\from	2f, ldp x7, x8, [x1, #32]
	\from	2f, ldp x9, x10, [x1, #48]
	\to	2f, stp x5, x6, [x0, #16]
	\to	2f, stp x7, x8, [x0, #32]
	\to	2f, stp x9, x10, [x0, #48]
	\to	2f, stp x3, x4, [x0], #64
	add	x1, x1, #64
	cmp	x1, x13
	b.ls	1b
2:	set_pan	1
	sub	x2, x14, x1
	b	4f

3:	\from	5f, \load x3, [x1]
	\to	5f, \store x3, [x0]
	add	x0, x0, #8
	add	x1, x1, #8
4:	subs	x2, x2, #8
	b.hs	3b
5:	adds	x2, x2, #8
	b.eq	7f
6:	\from	7f, \load_byte w3, [x1]
	\to	7f, \store_byte w3, [x0]
	add	x0, x0, #1
	add	x1, x1, #1
	subs	x2, x2, #1
	b.ne	6b
7:	mov	x0, x2
	ret
	.endm

	.text

function raw_copy_from_user
	copy_user x1, user, ldtr, ldtrb, kernel, str, strb
end raw_copy_from_user

function raw_copy_to_user
	copy_user x0, kernel, ldr, ldrb, user, sttr, sttrb
end raw_copy_to_user

/* int cmpxchg_user_word(u32 __user *address, u32 old, u32 new, u32 *found), after a range check */
function cmpxchg_user_word
	load_cpu_has_pan
	set_pan	0
	mov	w6, #-14 /* EFAULT */
1:	user	3f, ldxr w4, [x0]
	cmp	w4, w1
	b.ne	2f
	user	3f, stlxr w5, w2, [x0]
	cbnz	w5, 1b
2:	dmb	ish
	str	w4, [x3]
	mov	w6, #0
3:	set_pan	1
	mov	w0, w6
	ret
end cmpxchg_user_word

/* DC ZVA zeroes a block whose size the CPU chooses: at most 2 KiB, so two fit in a page. */
function clear_page
	add	x3, x0, #PAGE_SIZE
	mrs	x1, dczid_el0
	tbnz	x1, #4, 2f /* prohibited */
	mov	x2, #4
	lsl	x2, x2, x1
1:	.rept	2
	dc	zva, x0
	add	x0, x0, x2
	.endr
	cmp	x0, x3
	b.ne	1b
	ret
2:	stp	xzr, xzr, [x0], #16
	cmp	x0, x3
	b.ne	2b
	ret
end clear_page

function copy_page
	add	x2, x1, #PAGE_SIZE
1:	.irp	offset, 0, 64, 128, 192
	ldp	x3, x4, [x1, #\offset]
	ldp	x5, x6, [x1, #\offset + 16]
	ldp	x7, x8, [x1, #\offset + 32]
	ldp	x9, x10, [x1, #\offset + 48]
	stp	x3, x4, [x0, #\offset]
	stp	x5, x6, [x0, #\offset + 16]
	stp	x7, x8, [x0, #\offset + 32]
	stp	x9, x10, [x0, #\offset + 48]
	.endr
	add	x0, x0, #256
	add	x1, x1, #256
	cmp	x1, x2
	b.ne	1b
	ret
end copy_page
