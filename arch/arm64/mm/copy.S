/* SPDX-License-Identifier: MIT */
/*
 * Copies of pages and of user memory.
 *
 * A user copy moves blocks of 256 bytes with LDP and STP, which are privileged: it checks the range
 * first and lifts PAN only meanwhile. The rest goes by unprivileged words, in one piece for each
 * bit of the size. A piece that faults is done again by words and then bytes, so that the count of
 * bytes left undone is exact.
 */
#include <asm/assembler.h>
#include <asm/memory.h>

	.arch_extension pan

/* See struct exception_entry. */
	.macro	may_fault start, end, fixup
	.pushsection ex_table, "a"
	.balign	4
	.long	\start - ., \end - ., \fixup - .
	.popsection
	.endm

	.macro	user fixup, instruction:vararg
.Laccess\@:
	\instruction
	may_fault .Laccess\@, .Laccess\@ + 4, \fixup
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

/* Three ways to move the 16 bytes at @offset. */
	.macro	pair_privileged offset
	ldp	x3, x4, [x1, #\offset]
	stp	x3, x4, [x0, #\offset]
	.endm

	.macro	pair_from_user offset
	ldtr	x3, [x1, #\offset]
	ldtr	x4, [x1, #\offset + 8]
	stp	x3, x4, [x0, #\offset]
	.endm

	.macro	pair_to_user offset
	ldp	x3, x4, [x1, #\offset]
	sttr	x3, [x0, #\offset]
	sttr	x4, [x0, #\offset + 8]
	.endm

	.macro	advance size
	add	x0, x0, #\size
	add	x1, x1, #\size
	.endm

	.macro	piece pair, size
	.set	.Loffset, 0
	.rept	\size / 16
	\pair	.Loffset
	.set	.Loffset, .Loffset + 16
	.endr
	advance	\size
	.endm

/* x0 = to, x1 = from, x2 = size. @pointer is the user's one of x0 and x1; x14 is its end. */
	.macro	copy_user pointer, pair, from, load, load_byte, to, store, store_byte
	add	x14, \pointer, x2
	tst	x2, #~255
	b.ne	10f

	/* Less than a block. */
1:	.irp	bit, 7, 6, 5, 4
	tbz	x2, #\bit, 2f
	piece	\pair, (1 << \bit)
2:
	.endr
	tbz	x2, #3, 3f
	\load	x3, [x1]
	\store	x3, [x0]
	advance	8
3:	may_fault 1b, 3b, 21f
	ands	x2, x2, #7
	b.eq	5f
4:	\from	5f, \load_byte w3, [x1]
	\to	5f, \store_byte w3, [x0]
	advance	1
	subs	x2, x2, #1
	b.ne	4b
5:	mov	x0, x2
	ret

	/* Whole blocks, unless the range leaves user space. */
10:	sub	x13, x14, #1
	orr	x13, x13, \pointer
	orr	x13, x13, x2
	tst	x13, #~(USER_END - 1)
	b.ne	21f
	load_cpu_has_pan
	set_pan	0
	sub	x13, x14, #256
11:	piece	pair_privileged, 256
12:	may_fault 11b, 12b, 20f
	cmp	\pointer, x13
	b.ls	11b
	set_pan	1
	b	1b

	/* Word by word, up to the fault. */
20:	set_pan	1
21:	sub	x2, x14, \pointer
22:	cbz	x2, 5b
	cmp	x2, #8
	b.lo	4b
	\from	4b, \load x3, [x1]
	\to	4b, \store x3, [x0]
	advance	8
	sub	x2, x2, #8
	b	22b
	.endm

	.text

function raw_copy_from_user
	copy_user x1, pair_from_user, user, ldtr, ldtrb, kernel, str, strb
end raw_copy_from_user

function raw_copy_to_user
	copy_user x0, pair_to_user, kernel, ldr, ldrb, user, sttr, sttrb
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
1:	piece	pair_privileged, 256
	cmp	x1, x2
	b.ne	1b
	ret
end copy_page
